"""Goals about sums: their closed forms where they telescope, and bounds on them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.instances import atoms_of, gap, relations
from sgdlaws.derivations.kernel import KernelError, Theorem, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.terms import Exp, Inv, Power, Term
from sgdlaws.derivations.tactics import Proof, eq, le, lt, power_sums
from sgdlaws.derivations.tactics.context import assuming
from sgdlaws.derivations.tactics.matching import open_sum

if TYPE_CHECKING:
    from sgdlaws.derivations.checker.automatic import Automatic

_LARGEST_DEGREE = 8


def _at(term: Term, index: Term, place: Term) -> Term:
    return formal(tm.substitute(term, {index: place}))


def termwise(proof: Proof, relation: Term, limits: tm.Range) -> Theorem:
    """Sum both sides of a relation that `proof` can show at each index."""
    inside = proof.inside(*limits)
    return proof.settle(kernel.compare_sums(inside.settle(inside.obvious(relation)), *limits))


def _collapsed(primitive: Term, limits: tm.Range) -> Theorem:
    """first − 1 ≤ last ⊢ Σ (F(k + 1) − F(k)) = F(last + 1) − F(first)."""
    (index, first, last), end = limits, sp.Dummy("end", integer=True)
    step_of = _at(primitive, index, index + 1) - primitive
    whole = tm.Total(step_of, index, first, end)
    claim = formula(eq(whole, _at(primitive, index, end + 1) - _at(primitive, index, first)))
    begun = formula(le(first - 1, end))
    here, following = Proof(begun), tm.substitute(claim, {end: end + 1})
    split = kernel.split_sum(following.args[0], end)
    step = kernel.discharge(begun, here.settle(kernel.arith(tm.Imp(claim, following), split)))
    rule = kernel.induction(claim, end, first - 1)
    rule = kernel.apply(rule, kernel.arith(tm.substitute(claim, {end: first - 1})))
    rule = kernel.instantiate(kernel.apply(rule, kernel.generalise(end, step)), last)
    return assuming(rule)


def _telescoped(proof: Proof, relation: Term, term: Term, primitive: Term, limits: tm.Range) -> Theorem:
    """From term = F(k + 1) − F(k) at each index, or ≤, the same of the sum and the ends of F."""
    index, first, last = limits
    summed = termwise(proof, relation(term, _at(primitive, index, index + 1) - primitive), limits)
    ends = _at(primitive, index, last + 1) - _at(primitive, index, first)
    goal = relation(summed.conclusion.args[0], ends)
    return proof.settle(kernel.arith(goal, summed, _collapsed(primitive, limits)))


def _geometric(factor: Term, index: Term) -> tuple[Term, int] | None:
    """The ratio of neighbouring values of a factor, and the direction in which it multiplies them."""
    ratio, directions = sp.S.One, set()
    for part in tm.factors(factor):
        if not isinstance(part, (Power, Exp)) or any(index in tm.free(x) for x in part.args[:-1]):
            return None
        slope = normal(_at(part.args[-1], index, index + 1) - part.args[-1], set())
        if index in tm.free(slope):
            return None
        direction = -1 if isinstance(part, Power) and slope.could_extract_minus_sign() else 1
        ratio *= part.func(*part.args[:-1], direction * slope)
        directions.add(direction)
    return (normal(ratio, set()), directions.pop()) if len(directions) == 1 else None


def _closed_forms(proof: Proof, body: Term, limits: tm.Range) -> Iterator[Callable[[], Theorem]]:
    """For a power of the index, a geometric term, or the product of the two."""
    index = limits[0]
    degree = tm.factors(body).count(index)
    if degree > _LARGEST_DEGREE:
        return
    if (rest := body / index**degree) == 1:
        place = sp.Dummy(integer=True)
        primitive = sp.expand(sp.summation(place**degree, (place, 0, index - 1)))
        yield partial(_telescoped, proof, eq, body, primitive, limits)
    elif found := _geometric(rest, index):
        # Summation by parts, multiplied through so that nothing is divided by 1 − ratio.
        (ratio, direction), weight, difference = found, sp.S.Zero, index**degree
        for order in range(degree + 1):
            weight += ratio**order * (1 - ratio) ** (degree - order) * difference
            difference = sp.expand(_at(difference, index, index + direction) - difference)
        primitive = -weight * rest if direction > 0 else _at(weight * rest, index, index - 1)
        yield partial(_telescoped, proof, eq, (1 - ratio) ** (degree + 1) * body, primitive, limits)


def _power_sums(proof: Proof, whole: Term, body: Term, limits: tm.Range) -> Iterator[Callable[[], Theorem]]:
    """What comparison with an integral would give."""
    index, first, last = limits
    if body.is_Pow and body.base == Inv(index):
        primitive = -(Inv(index - sp.S.Half) ** (body.exp - 1)) / (body.exp - 1)
        yield partial(_telescoped, proof, le, body, primitive, limits)
    if isinstance(body, Power) and body.args[0] == index and index not in tm.free(power := body.args[1]):
        yield partial(power_sums.head, last, power + 1)
        yield partial(power_sums.tail, first - 1, last, -power - 1)
        yield partial(power_sums.tail, first, last, -power - 1)
        yield partial(proof.split, whole, first)


def attempts(proof: Proof, whole: Term) -> Iterator[Callable[[], Theorem]]:
    """Ways to learn something of a sum in normal form. Each raises `KernelError` if it does not apply."""
    limits, body = open_sum(whole, proof.taken())
    if closed := list(_closed_forms(proof, body, limits)):
        yield from closed
    if closed and body.has(Power, Exp):
        # The closed form says nothing where the ratio is 1.
        yield partial(termwise, proof, le(body, 1), limits)
    yield from _power_sums(proof, whole, body, limits)
    yield partial(termwise, proof, le(0, body), limits)


def by_sums(proof: Automatic, goal: Term) -> Theorem:
    """Use what can be learned of the goal's sums, the cheapest first."""
    totals = [atom for atom in atoms_of(goal) if isinstance(atom, tm.Total)]
    others = atoms_of(goal, *(fact.conclusion for fact in proof.facts))
    shorter = (tm.Total(*whole.args[:3], whole.args[3] - 1) for whole in totals)
    stages: list[Iterable[Callable[[], Theorem]]] = [
        [partial(proof.split, x, y.args[3]) for x, y in zip(totals, shorter, strict=True) if y in others],
        (attempt for whole in totals for attempt in attempts(proof, whole)),
        (partial(_termwise, proof, x, type(r)) for r in relations(goal) for x in _gathered(gap(r))),
        [partial(proof.split, whole, whole.args[3] - 1) for whole in totals],
    ]
    hints: list[Theorem] = []
    for stage in stages if totals else ():
        if added := list(proof.successes(stage)):
            hints += added
            with suppress(KernelError):
                return proof.by_library(goal, *hints)
    raise KernelError("nothing known of its sums shows that", goal)


def _gathered(difference: Term) -> Iterator[Term]:
    """The sums in a term, joined into one for each range, and then with its other terms shared out."""
    index = sp.Dummy(integer=True)
    bodies: dict[tuple[Term, ...], Term] = defaultdict(lambda: sp.S.Zero)
    rest = sp.S.Zero
    for monomial in sp.Add.make_args(difference):
        totals = [factor for factor in tm.factors(monomial) if isinstance(factor, tm.Total)]
        if len(totals) == 1:
            body = tm.substitute(totals[0].args[0], {totals[0].args[1]: index})
            bodies[totals[0].args[2:]] += body * monomial / totals[0]
        else:
            rest += monomial
    for (first, last), body in bodies.items():
        yield tm.Total(body, index, first, last)
        if rest != 0 and (count := last - first + 1) != 0:
            yield tm.Total(body + _share(rest, count), index, first, last)


def _termwise(proof: Automatic, whole: Term, relation: Term) -> Theorem:
    """⊢ a sum is zero, not negative or positive, because each of its terms is."""
    limits, body = open_sum(formal(whole), proof.taken())
    summed = termwise(proof, eq(0, body) if relation is sp.Eq else le(0, body), limits)
    if relation in (sp.Lt, sp.Ne):
        with suppress(KernelError):
            final = proof.obvious(lt(0, tm.substitute(body, {limits[0]: limits[2]})))
            return proof.by(lt(0, whole), final, proof.one_term(whole, limits[2]))
    return summed


def _share(term: Term, count: Term) -> Term:
    """term/count, cancelled if it can be, so that it holds of an empty sum too."""
    hidden = {atom: sp.Dummy() for atom in atoms_of(le(0, term), le(0, count))}
    top, bottom = sp.fraction(sp.cancel(term.xreplace(hidden) / count.xreplace(hidden)))
    if not bottom.is_Rational:
        return term * tm.Inv(count)
    return (top / bottom).xreplace({name: atom for atom, name in hidden.items()})
