"""The logarithm of a positive term, as a linear form in the logarithms of its atoms.

A sum or a minimum counts as an atom, and comes with side facts that tie it to its parts.
"""

from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Conj, Disj, Log, Term
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.context import cut, rhs
from sgdlaws.derivations.tactics.rewriting import join, same
from sgdlaws.derivations.tactics.signs import multiply_signs
from sgdlaws.derivations.tactics.writing import eq, le, lt

_TWO = sp.Integer(2)


class LogForm(NamedTuple):
    """Its theorems assume only that the atoms are positive."""

    positive: Theorem  # 0 < term
    equation: Theorem  # log term = the form
    side: tuple[Theorem, ...] = ()

    @property
    def form(self) -> Term:
        return rhs(self.equation)


def side_facts(parts: Iterable[LogForm], *more: Theorem) -> tuple[Theorem, ...]:
    return tuple(dict.fromkeys(chain(*(part.side for part in parts), more)))


def _known_positive(law: Theorem, *parts: LogForm) -> Theorem:
    for part in parts:
        if part.positive.conclusion in law.hypotheses - part.positive.hypotheses:
            law = cut(law, part.positive)
    return law


def same_order(left: Term, right: Term) -> tuple[Theorem, ...]:
    """Facts from which left ≤ right and the same between their forms each follow from the other."""
    sides = log_form(left), log_form(right)
    return _known_positive(logs.log_order(left, right), *sides), *(side.equation for side in sides)


def _through(law: Theorem, *parts: LogForm) -> Theorem:
    """Put the forms of the `parts` for their logarithms on the right of `law`."""
    holes = {tm.reserved("log", place, False): part.equation for place, part in enumerate(parts)}
    template = rhs(law).xreplace({equation.conclusion.lhs: hole for hole, equation in holes.items()})
    return join(_known_positive(law, *parts), kernel.congruence(template, holes))


def _product(first: Term, rest: Term) -> LogForm:
    parts = log_form(first), log_form(rest)
    equation = _through(logs.log_product(first, rest), *parts)
    return LogForm(multiply_signs(parts[0].positive, parts[1].positive), equation, side_facts(parts))


def _number(number: Term) -> LogForm:
    alone = LogForm(kernel.arith(lt(0, number)), same(Log(number)))
    if number in (1, 2):
        return alone if number == 2 else alone._replace(equation=logs.log_one())
    bits = number.p.bit_length() - number.q.bit_length()
    bits -= bool(_TWO**bits > number)
    if number == _TWO**bits:
        smaller = number / 2 if bits > 0 else number
        law = kernel.arith(lt(0, smaller))
        known = log_form(smaller if bits > 0 else 2 * number).equation
        halved = _known_positive(logs.log_product(2, smaller), log_form(_TWO), alone._replace(positive=law))
        return alone._replace(equation=kernel.arith(eq(Log(number), bits * Log(2)), halved, known))
    ends = [log_form(_TWO**power) for power in (bits, bits + 1)]
    below = _known_positive(logs.log_order(_TWO**bits, number), alone, ends[0])
    above = _known_positive(logs.log_order(number, _TWO ** (bits + 1)), alone, ends[1])
    between = le(ends[0].form, Log(number), ends[1].form)
    return alone._replace(side=(kernel.arith(between, below, above, *(end.equation for end in ends)),))


def _near_a_part(term: Term) -> LogForm:
    """A sum is at least each part and at most a multiple of one; a minimum is at most each, and is one."""
    parts = [log_form(part) for part in term.args]
    signs = [part.positive for part in parts]
    whole = LogForm(kernel.arith(lt(0, term), *signs), same(Log(term)))
    spread = _TWO ** (len(parts) - 1).bit_length() if term.is_Add else sp.S.One
    order = -1 if isinstance(term, tm.Min) else 1
    each, some, reasons = list[Term](), list[Term](), list(signs)
    for part in term.args:
        for facts, pair in ((each, (part, term)), (some, (term, spread * part))):
            forms = [whole if x == term else log_form(x) for x in pair][::order]
            facts.append(le(*(x.form for x in forms)))
            reasons += [_known_positive(logs.log_order(*pair[::order]), *forms), *(x.equation for x in forms)]
    multiples = [log_form(spread * part) for part in term.args]
    tied = kernel.arith(Conj(*each, Disj(*some)), *reasons)
    return whole._replace(side=side_facts(parts + multiples, tied))


@cache
def log_form(term: Term) -> LogForm:
    if term.is_Rational:
        return _number(term)
    if term.is_Mul:
        return _product(*term.as_two_terms())
    if term.is_Pow:
        return _product(term.base, term.base ** (term.exp - 1))
    if isinstance(term, tm.Inv):
        inner = log_form(term.args[0])
        equation = _through(logs.log_inverse(*term.args), inner)
        return LogForm(kernel.arith(lt(0, term), inner.positive), equation, inner.side)
    if isinstance(term, tm.Power):
        base = log_form(term.args[0])
        sign = _known_positive(logs.power_positive(*term.args), base)
        return LogForm(sign, _through(logs.log_power(*term.args), base), base.side)
    if isinstance(term, tm.Exp):
        return LogForm(logs.exp_positive(*term.args), logs.log_exp(*term.args))
    is_sum = term.is_Add and not any(part.as_coeff_Mul()[0] < 0 for part in term.args)
    if is_sum or isinstance(term, (tm.Min, tm.Max)):
        return _near_a_part(term)
    return LogForm(kernel.assume(lt(0, term)), same(Log(term)))
