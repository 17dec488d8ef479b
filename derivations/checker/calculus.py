"""Inequalities in a few numbers, proved as on paper: take logarithms, differentiate, and check one point.

Floats say which of the possible steps are true, so the kernel is asked only about those.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import count

import numpy as np
import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.instances import gap
from sgdlaws.derivations.checker.quotients import collected, factored, generators, identity, zeros
from sgdlaws.derivations.checker.regions import Region, Step, is_transcendental, trichotomy, with_gap
from sgdlaws.derivations.checker.samples import Array
from sgdlaws.derivations.kernel import KernelError, Theorem
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.calculus import derivative
from sgdlaws.derivations.kernel.terms import Exp, Inv, Log, Power, Term
from sgdlaws.derivations.tactics import le, lt, rhs, specialise
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.context import atoms, cut
from sgdlaws.derivations.tactics.signs import multiply_signs

Rated = tuple[float, Step]  # a step, after a guess at how hard the goals are that it leaves
_RECIPROCAL = "reciprocal"


def steps(region: Region, goal: Term) -> list[Step]:
    """Ways to show 0 ≤ p or 0 < p, for an irreducible polynomial p in expanded atoms."""
    found = [*_logarithms(region, goal), *_exponentials(region, goal), *_middles(region, goal)]
    for x in sorted(tm.free(goal), key=tm.ORDER):
        for divisor in _divisors(region, goal.args[1], x):
            with suppress(KernelError):
                found += _Slope(region, goal, x, divisor).steps()
    return [step for _, step in sorted(found, key=lambda pair: pair[0])]


def _difficulty(term: Term) -> float:
    """Mostly the number of logarithms and powers in the factors whose sign is not plain."""
    factors = [x for x, _ in factored(term).powers if x.is_Add]
    hard = sum(is_transcendental(y) for x in factors for y in atoms(x))
    return hard + sum(len(x.args) for x in factors) / 50


def _where_positive(
    region: Region, goal: Term, terms: Sequence[Term], proof: Callable[[Region, int], Theorem], depth: int
) -> Theorem:
    """`goal` by `proof` where all of `terms` are positive, and by a search in the other cases."""
    for term in terms:
        if not region.holds(lt(0, term)):
            factor = next(
                (x for x, _ in factored(term).powers if not region.holds(sp.Ne(x, 0, evaluate=False))), None
            )
            if factor is None:
                return region.prove(goal, depth)
            return region.cases(
                goal,
                trichotomy(factor),
                lambda here: (
                    _where_positive(here, goal, terms, proof, depth)
                    if here.samples.count
                    else here.prove(goal, depth + 1)
                ),
            )
    return proof(region, depth)


def _is_exponential(atom: Term) -> bool:
    return isinstance(atom, (Exp, Power)) and is_transcendental(atom)


def _logarithms(region: Region, goal: Term) -> Iterator[Rated]:
    """Put one power or exponential on a side of its own, and compare the logarithms of the sides."""
    polynomial, seen = goal.args[1], set()
    kinds = len(collected(polynomial, _is_exponential))
    for atom in filter(_is_exponential, generators(polynomial)):
        groups = [x * y for x, y in collected(polynomial, atom.__eq__).items()]
        if len(groups) != 2:
            continue
        high, low = sorted(groups, key=lambda x: (region.samples.values(x) < 0).sum())
        if (high, low) not in seen:
            seen.add((high, low))
            signed = region.samples.sign(high) == 1 and region.samples.sign(low) == -1
            difficulty = (0 if kinds == 2 else _difficulty(polynomial)) + (0 if signed else 2.5)
            proof = partial(_by_logarithms, goal, -low, high)
            yield difficulty, partial(_where_positive, region, goal, [high, -low], proof)


def _by_logarithms(goal: Term, low: Term, high: Term, region: Region, depth: int) -> Theorem:
    compared = region.prove(with_gap(goal, Log(high) - Log(low)), depth + 1 if depth else 0)
    return region.by(goal, compared, logs.log_order(low, high), logs.log_order(high, low))


def _exponentials(region: Region, goal: Term) -> Iterator[Rated]:
    """A sum of logarithms is the logarithm of a product."""
    polynomial = goal.args[1]

    def proof(depth: int) -> Theorem:
        raised = region.prove(with_gap(goal, Exp(polynomial) - 1), depth)
        orders = logs.exp_order(0, polynomial), logs.exp_order(polynomial, 0)
        return region.by(goal, raised, logs.exp_zero(), *orders)

    if all(isinstance(x, Log) or x == 1 for x in polynomial.as_coefficients_dict()):
        yield -1, proof


def _middles(region: Region, goal: Term) -> Iterator[Rated]:
    """Go by way of exp(e(1 − 1/b)) ≤ bᵉ ≤ exp(e(b − 1)), where that loses little enough."""
    polynomial = goal.args[1]

    def proof(middle: Term, depth: int) -> Theorem:
        rest = region.prove(with_gap(goal, middle), depth)
        return region.by(goal, rest, region.prove(le(middle, polynomial), max(depth, 2)))

    for atom in generators(polynomial):
        if not isinstance(atom, Power) or not atom.args[0].is_Add or not tm.free(atom.args[1]):
            continue
        base, exponent = atom.args
        for bound in (Exp(exponent * (base - 1)), Exp(exponent * (1 - Inv(base)))):
            middle = sp.Add(
                *(y * key.xreplace({atom: bound}) for key, y in collected(polynomial, atom.__eq__).items())
            )
            if region.samples.sign(middle) == region.samples.sign(polynomial - middle) == 1:
                yield 0.5, partial(proof, middle)


def _divisors(region: Region, polynomial: Term, x: Term) -> list[Term]:
    """Positive terms to divide by, so that the derivative loses a logarithm or one kind of power."""
    varying = [atom for atom in generators(polynomial) if x in tm.free(atom) and is_transcendental(atom)]
    options = [sp.S.One]
    for atom in (y for y in varying if isinstance(y, Log)):
        groups = collected(polynomial, atom.__eq__)
        options += [y for key, y in groups.items() if key != 1 or atom not in groups]
    groups = collected(polynomial, lambda atom: atom in varying and _is_exponential(atom))
    options += [key * y for key, y in groups.items()] if len(groups) > 1 else []
    options += [key for key in groups if key != 1]
    found = []
    for option in options:
        factors = [(y, n) for y, n in factored(option).powers if x in tm.free(y)]
        if all(region.samples.sign(y) for y, _ in factors):
            found.append(sp.Mul(*((region.samples.sign(y) * y) ** n for y, n in factors)))
    return list(dict.fromkeys(found))


class _Slope:
    """What the derivative in `x` can show of a goal 0 ≤ p, as 0 ≤ p/divisor."""

    def __init__(self, region: Region, goal: Term, x: Term, divisor: Term) -> None:
        self.region, self.goal, self.x, self.divisor = region, goal, x, divisor
        self.function = goal.args[1] if divisor == 1 else goal.args[1] * Inv(divisor)
        self.slope = derivative(self.function, x)
        self.earlier = [x]  # x, and the variables whose intervals it runs through
        while self.earlier[-1] in region.stands_for:
            self.earlier.append(region.stands_for[self.earlier[-1]])

    def _starts(self) -> list[Term]:
        """Where to start from: ends of the range of x, zeros of the slope, 0, 1, and the other variables."""
        found: list[Term] = []
        for y in self.earlier:
            for claim in self.region.hypotheses:
                with suppress(KernelError):
                    found += zeros(gap(claim), y) if y in tm.free(claim) else ()
        found += [sp.S.Zero, sp.S.One, *zeros(self.slope, self.x), *sorted(tm.free(self.goal), key=tm.ORDER)]
        later = {y for y, old in self.region.stands_for.items() if old in self.earlier} - {*self.earlier}
        return [y for y in dict.fromkeys(found) if not tm.free(y) & {self.x, *later}]

    def _rises_from(self, start: Term) -> tuple[Array, bool]:
        """At which samples f(start) ≥ 0 and f rises from there to x, and whether f(start) is always 0."""
        samples, x = self.region.samples, self.x
        first = samples.at(x, samples.estimate(start)).values(self.function)
        side = np.sign(samples.values(x - start))
        slopes = [points.values(self.slope) * side for points in (samples, samples.between(x, start, x))]
        fails = (first < 0) | (slopes[0] < 0) | (slopes[1] < 0)
        return ~fails & (np.isfinite(first).sum() > samples.count / 4), not (abs(first) > 0).any()

    def _falls_to_a_limit(self) -> bool:
        samples, x = self.region.samples, self.x
        if x.name.startswith(_RECIPROCAL) or samples.sign(x) != 1 or samples.sign(self.slope) != -1:
            return False
        far, further = (
            samples.at(x, samples.estimate(10**n * (1 + x))).values(self.function) for n in (8, 12)
        )
        return bool((abs(far - further) < 0.1).sum() > samples.count / 2 and not (further < 0).any())

    def steps(self) -> Iterator[Rated]:
        samples, x, region = self.region.samples, self.x, self.region
        rest = _difficulty(self.goal.args[1])
        seen: list[Term] = []
        difficulty = _difficulty(self.slope)
        difficulty += 2 * (difficulty >= rest)  # it has become no simpler
        covered = np.full(samples.count, False)
        for start in self._starts():
            if any(not (abs(samples.values(start - other)) > 0).any() for other in seen):
                continue
            rises, is_tight = self._rises_from(start)
            is_known = start in self.earlier and region.holds(self._at(start, self.goal), 0)
            if not rises.any() or (start in self.earlier and not is_known):
                continue
            seen.append(start)
            covered |= rises
            side, total = samples.values(x - start), difficulty + (0 if is_tight or is_known else rest * 0.6)
            if rises.all():
                proof, needs = partial(self._from, start), [self.divisor, *self._bases_at(start)]
                yield total, partial(_where_positive, region, self.goal, needs, proof)
            elif not samples.sign(x - start) and (rises[side > 0].all() or rises[side < 0].all()):
                yield total + rest + 2, partial(self._split, x - start)
        turning = [y for y, n in factored(self.slope).powers if n % 2 and not samples.sign(y)]
        if covered.all() and len(turning) == 1:
            yield difficulty + rest + 1, partial(self._split, turning[0])
        if self._falls_to_a_limit():
            yield difficulty + 0.5, self._in_reciprocal

    def _bases_at(self, start: Term) -> list[Term]:
        """Arguments of logarithms that are positive at `start`, except perhaps on an edge of the region."""
        logarithms = (y for y in generators(self.function) if isinstance(y, Log) and self.x in tm.free(y))
        bases = (self._at(start, y.args[0]) for y in logarithms)
        return [y for y in bases if (self.region.samples.values(y) > 0).any()]

    def _at(self, place: Term, term: Term) -> Term:
        return tm.substitute(term, {self.x: place})

    def _split(self, term: Term, depth: int) -> Theorem:
        term = gap(le(0, self.region.expanded(term).term))
        return self.region.split(self.goal, [le(0, term), lt(term, 0)], depth + 1 if depth else 0)

    def _in_reciprocal(self, depth: int) -> Theorem:
        """With 1/x for a variable, the limit at infinity is a value at 0."""
        region, x = self.region, self.x
        new = tm.reserved(f"{_RECIPROCAL} of {x.name}", 0, False)

        def proof(here: Region, depth: int) -> Theorem:
            variables = {new, *here.samples.columns} - {x}
            there = here.changed([lt(0, Inv(x)), *here.hypotheses], {x: Inv(new)}, variables)
            theorem = there.prove(self._at(Inv(new), self.goal), depth + 1 if depth else 0)
            return here.by(self.goal, specialise(theorem, {new: Inv(x)}))

        return _where_positive(region, self.goal, [x], proof, depth)

    def _from(self, start: Term, region: Region, depth: int) -> Theorem:
        start = factored(region.expanded(start).term).term
        if sign := region.samples.sign(self.x - start):
            proved = self._along(start, sign, depth, region)
        else:
            proved = region.cases(
                with_gap(self.goal, self.function),
                [le(start, self.x), le(self.x, start)],
                lambda here: self._along(start, here.samples.sign(self.x - start), depth, here),
            )
        product = multiply_signs(proved, region.prove(with_gap(self.goal, self.divisor)))
        return region.by(self.goal, product, identity(self.goal.args[1], rhs(product)))

    def _along(self, start: Term, sign: int, depth: int, region: Region) -> Theorem:
        """⊢ 0 ≤ f(x), since 0 ≤ f(start) and f rises towards x, which is on the side that `sign` gives."""
        x, first = self.x, self._at(start, self.function)
        t = next(y for n in count() if (y := tm.reserved("between", n, False)) not in region.samples.columns)
        strict = isinstance(self.goal, sp.Lt) and not (region.samples.values(first) > 0).any()
        ends = (start, x) if sign > 0 else (x, start)
        rule = kernel.increasing(sign * self._at(t, self.function), t, *ends, strict)
        rule = kernel.apply(rule, region.prove(rule.conclusion.args[0], max(depth, 2)))
        for allowed in (2, depth):  # for continuity, and then for the slope
            interval, claim = kernel.instantiate(kernel.assume(rule.conclusion.args[0]), t).conclusion.args
            inside = region.given(*interval.args, samples=region.samples.between(t, *ends))
            inside.stands_for[t] = x
            shown = inside.prove(claim, allowed)
            for bound in interval.args:
                shown = cut(shown, kernel.arith(bound, kernel.assume(interval)))
            rule = kernel.apply(rule, kernel.generalise(t, kernel.discharge(interval, shown)))
        begun = region.prove(le(0, first) if strict else with_gap(self.goal, first), depth)
        return region.by(with_gap(self.goal, self.function), rule, begun)
