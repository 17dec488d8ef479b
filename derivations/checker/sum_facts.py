"""What may be said of a sum. Each fact is stated at once, and proved only if the search comes to need it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import combinations, product
from typing import TYPE_CHECKING, NamedTuple

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.alignment import at, opaque_parts
from sgdlaws.derivations.checker.elimination import pivots, quotient
from sgdlaws.derivations.checker.library import Fact
from sgdlaws.derivations.checker.primitives import bounding_primitives, exact_primitive
from sgdlaws.derivations.checker.telescoping import collapsed, exact_step, telescoped
from sgdlaws.derivations.checker.trials import linear_in
from sgdlaws.derivations.kernel import KernelError, Theorem, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.calculus import derivative
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.terms import Inv, Term
from sgdlaws.derivations.tactics import eq, le, lt, ne, specialise
from sgdlaws.derivations.tactics.context import cut
from sgdlaws.derivations.tactics.signs import multiply_signs

if TYPE_CHECKING:
    from sgdlaws.derivations.checker.sequences import Prover


class Bound(NamedTuple):
    """`scale` times a sum is at most `value` if `side` is 1, at least if −1, and equal to it if 0."""

    scale: Term
    side: int
    value: Term
    fact: Fact


def _compared(term: Term, side: int, value: Term) -> Term:
    return formula(le(term, value) if side > 0 else le(value, term) if side else eq(term, value))


def bounds(here: Prover, whole: Term) -> Iterator[Bound]:
    """A closed form, or else what comparison with an integral gives, perhaps after the first or last term."""
    (index, first, last), body = here.opened(whole)

    def ends(primitive: Term, low: Term, high: Term) -> Term:
        return at(primitive, index, high + 1) - at(primitive, index, low)

    def exactly(scale: Term, primitive: Term) -> Theorem:
        step = exact_step(here.inside(index, first, last).proof, scale * body, primitive, index)
        return telescoped(here.proof, step, primitive, (index, first, last))

    def roughly(step: Term, primitive: Term, low: Term, high: Term) -> Iterator[Theorem]:
        yield telescoped(here.proof, here.inside(index, low, high).solve(step), primitive, (index, low, high))
        if (low, high) != (first, last):
            yield kernel.split_sum(whole, first if low != first else high)

    if found := exact_primitive(body, index):
        value = ends(found[1], first, last)
        yield Bound(found[0], 0, value, here.fact(eq(found[0] * whole, value), lambda: [exactly(*found)]))
        return
    ranges = (first, last), (first + 1, last), (first, last - 1)
    for shifts, (low, high) in product(
        ((-1, 0), (-sp.S.Half,)), ranges
    ):  # the midpoint is sharper, and harder
        primitives = list(bounding_primitives(body, index, shifts))
        if not primitives or not here.allows(le(low - 1, high)):
            continue
        peeled = [at(body, index, x) for x, y in ((first, low), (last, high)) if x != y]
        for primitive, side in ((x, side) for x in primitives for side in (1, -1)):
            step = le(side * body, at(side * primitive, index, index + 1) - side * primitive)
            if here.inside(index, low, high).allows(step):
                value = sp.Add(ends(primitive, low, high), *peeled)
                reasons = partial(roughly, step, side * primitive, low, high)
                yield Bound(sp.S.One, side, value, here.fact(_compared(whole, side, value), reasons))


def summed(here: Prover, relation: Term, body: Term, limits: tm.Range, depth: int = 0) -> Iterator[Fact]:
    """That a sum is zero, not negative or positive, if each of its terms seems to be."""
    index, first, last = limits
    inside, whole = here.inside(*limits), tm.Total(body, *limits)
    weak = eq(0, body) if relation is sp.Eq else le(0, body)

    def reasons() -> Iterator[Theorem]:
        each = inside.solve(weak, depth=depth)
        if relation is not sp.Lt:
            yield kernel.compare_sums(each, *limits)
            return
        earlier = here.inside(index, first, last - 1).proof.settle(each)
        yield kernel.compare_sums(earlier, index, first, last - 1)
        yield here.solve(lt(0, at(body, index, last)), depth=depth)
        yield kernel.split_sum(whole, last - 1)

    if inside.allows(weak) and (
        relation is not sp.Lt or here.allows(tm.Conj(le(first, last), lt(0, at(body, index, last))))
    ):
        yield here.fact(tm.relation(relation, 0, whole), reasons)


def gathered(here: Prover, polynomial: Term) -> Iterator[tuple[tm.Range, Term, Term]]:
    """For each range, the one sum that those of a polynomial make, and its terms that have no sum."""
    bodies: dict[tm.Range, Term] = defaultdict(lambda: sp.S.Zero)
    rest, index = sp.S.Zero, here.fresh(polynomial)
    for monomial in sp.Add.make_args(polynomial):
        if totals := [x for x in tm.factors(monomial) if isinstance(x, tm.Total)]:
            body, inner, first, last = totals[0].args
            bodies[index, first, last] += at(body, inner, index) * (monomial / totals[0])
        else:
            rest += monomial
    return ((limits, body, rest) for limits, body in bodies.items())


def termwise(here: Prover, goal: Term, depth: int) -> Iterator[Fact]:
    """The sums of a goal compared term by term, alone or with an equal share of its other terms."""
    for limits, body, rest in gathered(here, goal.args[1]):
        options = [body]
        if rest != 0 and (count := normal(limits[2] - limits[1] + 1, set())) != 0:
            top, bottom = quotient(rest, count)
            options.append(body + top * Inv(bottom))
        for relation in dict.fromkeys([type(goal), sp.Eq if goal.is_Equality else sp.Le]):
            for option in options:
                yield from summed(here, relation, option, limits, depth)


def from_terms(here: Prover, whole: Term) -> Iterator[Fact]:
    """The sum of what is known of a factor of each term, such as a bound or a recurrence."""
    limits, body = here.opened(whole)
    inside, index = here.inside(*limits), limits[0]
    for pivot in pivots(body):
        if (own := linear_in(body, pivot)) is None:
            continue
        for known in (*inside.instances(pivot), *inside.facts_of(pivot, body)):
            if (line := linear_in(known.statement.args[1], pivot)) and line[1] != 0:
                weight = own[0] * Inv(line[0]) if index in tm.free(line[0]) else own[0]
                relation = sp.Eq if known.statement.is_Equality else sp.Le
                for sign in (1,) if relation is sp.Eq else (1, -1):
                    yield from summed(here, relation, sign * weight * known.statement.args[1], limits, 1)


def rearranged(here: Prover, whole: Term, others: Sequence[Term]) -> Iterator[Fact]:
    """Relations with the other parts of a goal: a shift of the index, a cut, or one of the terms."""
    (index, first, last), body = here.opened(whole)
    for other in others:
        if isinstance(other, tm.Total) and other != whole:
            theirs = at(other.args[0], other.args[1], index)
            if other.args[2:] == (first, last) and normal(at(theirs, index, index + 1), set()) == body:
                telescope = collapsed(theirs, (index, first, last))
                yield here.fact(telescope.conclusion, lambda x=telescope: [x])
            for middle in (other.args[3], other.args[2] - 1) if theirs == body else ():
                if middle not in (first - 1, last) and here.allows(tm.within(middle, first - 1, last)):
                    split = kernel.split_sum(whole, middle)
                    yield here.fact(split.conclusion, lambda x=split: [x])
    places = [x.args[0] for x in others if not isinstance(x, tm.Total) and body.has(type(x))]
    for place in dict.fromkeys([*filter(tm.is_integer, places), first, last]):
        claim = le(at(body, index, place), whole)
        if here.allows(tm.Conj(tm.within(place, first, last), claim)) and here.inside(
            index, first, last
        ).allows(le(0, body)):
            yield here.fact(claim, lambda x=place: [here.proof.one_term(whole, x)])


def exchanged(here: Prover, whole: Term) -> Iterator[Fact]:
    """A sum over a triangle, in the other order."""
    (index, first, last), body = here.opened(whole)
    for inner in (x for x in sp.Mul.make_args(body) if isinstance(x, tm.Total)):
        if index not in tm.free(inner.args[2]) and (lag := index - inner.args[3]).is_Integer:
            (other, low, _), term = here.opened(inner)
            end = here.fresh(index, other, whole)
            column = tm.Total(term * (body / inner), index, other + lag, end)
            claim = eq(tm.Total(body, index, first, end), tm.Total(column, other, low, end - lag))
            if normal(low + lag - first, set()) == 0:
                yield here.inductive(claim, end, first - 1, last)


@cache
def _discriminant() -> tuple[Sequence[Term], Theorem]:
    """0 ≤ p, 0 ≤ r and ∀x. 0 ≤ p·x² − 2q·x + r ⊢ q² ≤ p·r."""
    p, q, r, x = letters = [sp.Dummy(real=True) for _ in range(4)]
    never_negative = kernel.assume(tm.ForAll(x, le(0, p * x**2 - 2 * q * x + r)))
    goal, signs, cases = le(q**2, p * r), [kernel.assume(le(0, y)) for y in (p, r)], []
    for divisor, top, premise in ((p, q, ne(p, 0)), (q, r + 1, eq(p, 0))):
        tried = kernel.instantiate(never_negative, top * Inv(divisor))
        case = kernel.arith(tm.Imp(premise, goal), tried, *signs, theory="real")
        cases.append(kernel.discharge(ne(divisor, 0), case))
    return letters[:3], kernel.arith(goal, *cases, *signs, theory="real")


def cauchy_schwarz(here: Prover, sums: Sequence[Term]) -> Iterator[Fact]:
    """(Σq)² ≤ Σp·Σr for sums of the goal, or the number of their terms, where q² ≤ p·r in each term."""
    index, x = here.fresh(*sums), tm.reserved("slope", 0, False)

    def reasons(p: Term, q: Term, r: Term, limits: tm.Range) -> list[Theorem]:
        inside, (letters, law) = here.inside(*limits), _discriminant()
        law = specialise(
            law, {y: formal(tm.Total(z, *limits)) for y, z in zip(letters, (p, q, r), strict=True)}
        )
        for hypothesis in sorted(law.hypotheses, key=tm.ORDER):
            if isinstance(hypothesis, tm.ForAll):
                each = kernel.compare_sums(inside.solve(le(0, p * x**2 - 2 * q * x + r)), *limits)
                total = here.proof.settle(kernel.arith(at(hypothesis.args[1], hypothesis.args[0], x), each))
                law = cut(law, kernel.generalise(x, total))
        return [law]

    for first, last in dict.fromkeys(whole.args[2:] for whole in sums):
        limits = index, first, last
        terms = [sp.S.One, *(at(y.args[0], y.args[1], index) for y in sums if y.args[2:] == (first, last))]
        for q, (p, r) in product(terms, combinations(terms, 2)):
            if q not in (p, r) and here.inside(*limits).allows(tm.Conj(le(0, p), le(0, r), le(q**2, p * r))):
                P, Q, R = (tm.Total(y, *limits) for y in (p, q, r))
                yield here.fact(le(Q**2, P * R), partial(reasons, p, q, r, limits))


def jensen(here: Prover, whole: Term, others: Sequence[Term]) -> Iterator[Fact]:
    """For terms w·f(a), the sum of the tangents to f at the weighted mean of a."""
    limits, body = here.opened(whole)
    x = tm.reserved("tangent", 0, False)
    curved = [y for y in sp.Mul.make_args(body) if y.is_Pow or type(y) in (Inv, tm.Exp, tm.Log, tm.Power)]
    for factor in curved:
        varying = [y for y in factor.args if limits[0] in tm.free(y)]
        for argument in dict.fromkeys([*opaque_parts(factor), *varying]):
            function, weight = factor.xreplace({argument: x}), body / factor
            if limits[0] in tm.free(function) or not opaque_parts(argument):
                continue
            total, weights = (normal(tm.Total(y, *limits), set()) for y in (weight * argument, weight))
            for mean in (total * Inv(weights), total) if weights in others else (total * Inv(weights),):
                with suppress(KernelError):
                    tangent = at(function + derivative(function, x) * (argument - x), x, mean)
                    for sign in (1, -1):
                        yield from _tangents(here, sign * weight, factor - tangent, limits)


def _tangents(here: Prover, weight: Term, excess: Term, limits: tm.Range) -> Iterator[Fact]:
    inside = here.inside(*limits)

    def reasons() -> list[Theorem]:
        sign = 1 if inside.allows(le(0, weight)) else -1
        factors = (inside.solve(le(0, sign * y)) for y in (weight, excess))
        return [kernel.compare_sums(multiply_signs(*factors), *limits)]

    if inside.allows(le(0, weight * excess)):
        yield here.fact(le(0, tm.Total(weight * excess, *limits)), reasons)
