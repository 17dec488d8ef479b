"""What may be said of an infinite sum: the limit of a bound on its partial sums is a bound on it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial, reduce
from typing import TYPE_CHECKING

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.alignment import at
from sgdlaws.derivations.checker.library import Fact, fact
from sgdlaws.derivations.checker.sum_facts import Bound, bounds
from sgdlaws.derivations.checker.telescoping import geometric_primitive
from sgdlaws.derivations.checker.trials import linear_in
from sgdlaws.derivations.kernel import KernelError, Theorem, formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.series import bounded, least_bound, summand_of
from sgdlaws.derivations.kernel.terms import Inv, Power, Term
from sgdlaws.derivations.tactics import eq, le, lt, specialise
from sgdlaws.derivations.tactics.context import assuming

if TYPE_CHECKING:
    from sgdlaws.derivations.checker.sequences import Prover

_SMALL = sp.Dummy("small", real=True)


@cache
def _below_every_multiple() -> tuple[Term, Term, Term, Theorem]:
    """x, c, a term δ, and ⊢ (0 < δ → x ≤ c·δ) → x ≤ 0."""
    x, c = sp.Dummy(real=True), sp.Dummy(real=True)
    small = x * Inv(1 + c**2)
    return x, c, small, kernel.arith(tm.Imp(tm.Imp(lt(0, small), le(x, c * small)), le(x, 0)), theory="real")


class Series:
    """An infinite sum, and its partial sum up to a new variable."""

    def __init__(self, here: Prover, call: Term) -> None:
        self.here, self.call, self.last = here, call, here.fresh(call)
        self.term, self.begun = summand_of(call, self.last), le(call.args[0], self.last)
        self.partial = formal(tm.Total(self.term, self.last, call.args[0], self.last))
        self.inside = here.given(self.begun)

    def _limits(self) -> Iterator[tuple[Bound, Term, Term]]:
        """Each bound on the partial sums, with the part of it that stays and the part that should fade."""
        for bound in bounds(self.inside, self.partial):
            terms = sp.Add.make_args(normal(bound.value, set()))
            staying = sp.Add(*(x for x in terms if self.last not in tm.free(x)))
            yield bound, staying * Inv(bound.scale), (sp.Add(*terms) - staying) * Inv(bound.scale)

    def _at_most(self, limit: Term) -> Theorem:
        """⊢ it converges, and its sum is at most `limit`."""
        parts = self.inside.solve(le(0, self.term)), self.inside.solve(le(self.partial, limit), depth=2)
        both = kernel.arith(tm.Conj(*(x.conclusion for x in parts)), *parts)
        each = kernel.generalise(self.last, kernel.discharge(self.begun, both))
        return kernel.apply(least_bound(self.call, limit), each)

    def converges(self) -> Theorem:
        for _, limit, _ in self._limits():
            if self.inside.allows(le(self.partial, limit)):
                with suppress(KernelError):
                    return kernel.arith(bounded(self.call, self.call), self._at_most(limit))
        raise KernelError("no bound on its partial sums shows that the series converges")

    def _above(self, last: Term) -> Theorem:
        return assuming(kernel.instantiate(self.converges(), last))

    def _fades(self, term: Term) -> tuple[Term, Theorem]:
        """A threshold, and that `term` is at most `_SMALL` once the partial sums have passed it."""
        thresholds = [
            Power(_SMALL, Inv(x.args[1])) + self.last - x.args[0]
            for x in tm.factors(term)
            if isinstance(x, Power) and self.last in tm.free(x.args[0])
        ]
        if found := geometric_primitive(term, self.last):
            thresholds += [(found[1] * Inv(found[0])) ** found[1] * Inv(_SMALL)]
        for threshold in (*thresholds, *(n * Inv(_SMALL) for n in (1, 4, 100))):
            far = self.inside.given(lt(0, _SMALL), le(1, self.last), le(threshold, self.last))
            if self.last not in tm.free(threshold):
                with suppress(KernelError):
                    return threshold, far.solve(le(term, _SMALL))
        raise KernelError("nothing shows that this tends to 0:", term)

    def _at_least(self, bound: Bound, limit: Term, fading: Term) -> list[Theorem]:
        """A partial sum that is far enough out comes within any distance of `limit`."""
        inside, weights = self.inside, dict[Term, Term]()
        for monomial in sp.Add.make_args(normal(-fading, set())):
            weight, term = monomial.as_independent(self.last, as_Add=False)
            weights[term] = weights.get(term, 0) + weight
        weights = {x: weight for x, weight in weights.items() if not inside.allows(le(weight * x, 0))}
        fades = [self._fades(x) for x in weights]
        far = inside.given(lt(0, _SMALL), le(1, self.last), *(le(x, self.last) for x, _ in fades))
        total = sp.Add(*weights.values())
        steps = [inside.solve(le(limit + fading, self.partial), [bound.fact]), self._above(self.last)]
        steps += [far.proof.times(small, y) for (_, small), y in zip(fades, weights.values(), strict=True)]
        close = far.proof.settle(kernel.arith(le(limit - self.call, total * _SMALL), *steps))
        beyond = tm.Floor(reduce(tm.Max, (x for x, _ in fades), tm.Abs(self.call.args[0]))) + 1
        x, c, small, law = _below_every_multiple()
        values = {x: limit - self.call, c: total}
        close = self.here.given(lt(0, _SMALL)).proof.settle(specialise(close, {self.last: beyond}))
        close = specialise(kernel.discharge(lt(0, _SMALL), close), {_SMALL: tm.substitute(small, values)})
        return [kernel.apply(specialise(law, values), close)]

    def facts(self, polynomial: Term, others: Sequence[Term]) -> Iterator[Fact]:
        """`polynomial` is what the goal says is not negative, which suggests a bound too."""
        here, call = self.here, self.call
        for bound, limit, fading in self._limits():
            above = here.fact(le(call, limit), lambda x=limit: [self._at_most(x)])
            below = here.fact(le(limit, call), partial(self._at_least, bound, limit, fading))
            if bound.side == 0:
                yield here.fact(eq(call, limit), lambda x=above, y=below: [x.proof(), y.proof()])
            yield from (x for x, side in ((above, 1), (below, -1)) if bound.side != -side)
        if (line := linear_in(polynomial, call)) and self.inside.allows(
            le(self.partial, -line[1] * Inv(line[0]))
        ):
            limit = -line[1] * Inv(line[0])
            yield here.fact(le(call, limit), lambda: [self._at_most(limit)])
        for last in (call.args[0], *(x.args[3] for x in others if isinstance(x, tm.Total))):
            yield here.fact(le(at(self.partial, self.last, last), call), lambda x=last: [self._above(x)])

    def signs(self) -> Iterator[Fact]:
        with suppress(KernelError):
            first = self.here.proof.settle(self._above(self.call.args[0]))
            yield fact(kernel.arith(le(0, self.call), first))
