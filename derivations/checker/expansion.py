"""One way to write a term with powers, exp and log, so that equal terms become equal rational functions.

A logarithm is taken of an irreducible polynomial or a prime, and an exponent is a single monomial. Abs, Min
and Max go where the hypotheses decide them. Proofs are made only on demand, since the search drops most.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import library as lib
from sgdlaws.derivations.checker.quotients import factored, identity, summands, whole_power
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.terms import Exp, Inv, Log, Power, Term
from sgdlaws.derivations.tactics import eq, le, lt
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.context import assuming

_LARGEST_MULTIPLE = 12  # exp(12x) is written as the twelfth power of exp(x)
_LARGEST_FACTORED = 10**6


class Rewritten(NamedTuple):
    """What a term equals, and the way to that equation, whose side conditions are still hypotheses."""

    term: Term
    proof: Callable[[], Theorem]


class _Law(NamedTuple):
    """What one application of a function equals, by linear arithmetic from the `reasons`."""

    term: Term
    reasons: Callable[[], Iterable[Theorem]]
    is_final: bool = False


def _through(function: Term, old: Term, new: Term, law: _Law) -> _Law:
    """A law for function(new), used on function(old)."""
    return law._replace(reasons=lambda: [logs.applied(function, identity(old, new)), *law.reasons()])


class Expansion:
    """Rewrites terms where `holds` says which relations can be proved."""

    def __init__(self, holds: Callable[[Term], bool]) -> None:
        self._holds = holds
        self.of = cache(self._of)

    def _of(self, term: Term) -> Rewritten:
        parts = [self.of(arg) for arg in term.args]
        inner = term.func(*(part.term for part in parts)) if parts else term

        def inside() -> Theorem:
            holes = [
                old if old == new.term else tm.reserved("argument", place, False)
                for place, (old, new) in enumerate(zip(term.args, parts, strict=True))
            ]
            changed = {x: new.proof() for x, new in zip(holes, parts, strict=True) if x not in term.args}
            return kernel.congruence(term.func(*holes) if changed else term, changed)

        if (law := self._law(inner)) is None:
            return Rewritten(inner, cache(inside))
        rest = [] if law.is_final else [self.of(law.term)]
        if (result := rest[0].term if rest else law.term) == inner:
            return Rewritten(inner, cache(inside))
        return Rewritten(
            result,
            cache(
                lambda: kernel.arith(eq(term, result), inside(), *law.reasons(), *(x.proof() for x in rest))
            ),
        )

    def _law(self, term: Term) -> _Law | None:
        if isinstance(term, (tm.Abs, tm.Min, tm.Max)):
            return self._piece(term)
        if term.is_Pow and isinstance(root := term.base, Power):
            base, share = root.args
            if share.is_Rational and share.p == 1 and share.q <= term.exp and self._holds(lt(0, base)):
                rest, law = root ** (term.exp - share.q), lib.whole_root(share.q)(base)
                return _Law(base * rest, lambda: [logs.applied(lambda x: x * rest, assuming(law.proof()))])
        if isinstance(term, Power):
            return self._power(*term.args)
        if isinstance(term, (Exp, Log)):
            return self._exp(*term.args) if isinstance(term, Exp) else self._log(*term.args)
        return None

    def _piece(self, term: Term) -> _Law | None:
        a, b = term.args if len(term.args) == 2 else (term.args[0], -term.args[0])
        for low, high in ((a, b), (b, a)):
            if self._holds(order := le(low, high)):
                return _Law(low if isinstance(term, tm.Min) else high, lambda: [kernel.assume(order)], True)
        return None

    def _power(self, base: Term, exponent: Term) -> _Law | None:
        if (plain := normal(Power(base, exponent), set())) == 1 or exponent == 1:
            return _Law(plain, lambda: [])
        if factored(base).number == 0 and self._holds(lt(0, exponent)):
            return _Law(sp.S.Zero, lambda: [assuming(lib.zero_base(base, exponent).proof())])
        if self._holds(lt(0, base)):
            return _Law(Exp(exponent * Log(base)), lambda: [logs.power_as_exp(base, exponent)])
        return None

    def _exp(self, exponent: Term) -> _Law:
        parts = summands(exponent)
        whole = sp.Add(*parts)
        number, monomial = whole.as_coeff_Mul() if len(parts) == 1 else (sp.S.One, whole)
        logarithms = (x for x in tm.factors(monomial) if isinstance(x, Log))
        if not parts:
            law = _Law(sp.S.One, lambda: [logs.exp_zero()])
        elif len(parts) > 1 or 1 < number.p <= _LARGEST_MULTIPLE:
            first = parts[0] if len(parts) > 1 else monomial / number.q
            law = _Law(Exp(first) * Exp(whole - first), lambda: [logs.exp_sum(first, whole - first)])
        elif number < 0:
            law = _Law(Inv(Exp(-whole)), lambda: [lib.exp_negative(-whole).proof()])
        elif logarithm := next((x for x in logarithms if self._holds(lt(0, x.args[0]))), None):
            power = logarithm.args[0], whole / logarithm
            law = _Law(normal(Power(*power), set()), lambda: [logs.power_as_exp(*power)], True)
        else:
            law = _Law(Exp(whole), lambda: [], True)
        return _through(Exp, exponent, whole, law)

    def _log(self, argument: Term) -> _Law | None:
        whole = factored(argument)
        if not self._holds(lt(0, argument)):
            return None
        if whole.term == 1:
            return _through(Log, argument, whole.term, _Law(sp.S.Zero, lambda: [logs.log_one()]))
        size = abs(whole.number)
        primes = sp.factorrat(size).items() if max(size.p, size.q) < _LARGEST_FACTORED else ()
        for factor, count in (*whole.powers, *((sp.S(prime), n) for prime, n in sorted(primes))):
            if base := next((x for x in (factor, -factor) if self._holds(lt(0, x))), None):
                return self._log_of_factor(argument, base, 1 if count > 0 else -1)
        return None

    def _log_of_factor(self, argument: Term, base: Term, direction: int) -> _Law:
        first = whole_power(base, direction)
        rest = factored(argument * whole_power(base, -direction)).term
        if rest != 1:
            law = _Law(Log(first) + Log(rest), lambda: [logs.log_product(first, rest)])
        elif direction < 0:
            law = _Law(-Log(base), lambda: [logs.log_inverse(base)])
        elif isinstance(base, Power) and self._holds(lt(0, base.args[0])):
            law = _Law(base.args[1] * Log(base.args[0]), lambda: [logs.log_power(*base.args)])
        elif isinstance(base, Exp):
            law = _Law(base.args[0], lambda: [logs.log_exp(*base.args)])
        else:
            law = _Law(Log(base), lambda: [], True)
        return _through(Log, argument, first * rest, law)
