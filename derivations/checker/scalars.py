"""The way into the search by calculus: a goal is restated about real variables alone, and proved there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from math import ceil

import numpy as np
import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.calculus import steps
from sgdlaws.derivations.checker.instances import gap
from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.checker.regions import Effort, ExhaustedError, OpenGoalError, Region, with_gap
from sgdlaws.derivations.checker.samples import sampled
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Exp, Inv, Log, Power, Term
from sgdlaws.derivations.tactics import Proof, eq, le, lt, specialise
from sgdlaws.derivations.tactics.context import cut

_DEPTHS, _MOST_GOALS, _MOST_VARIABLES = (1, 2, 3, 4, 6, 8), 100, 10
_MOST_FIRST_VALUES = 12  # of an integer, each a case of its own
_UNDERSTOOD = (sp.Add, sp.Mul, sp.Pow, Inv, Exp, Log, Power, tm.Abs, tm.Min, tm.Max, sp.Rel)


class StuckError(KernelError):
    """Calculus applied and found no proof. The text is for the reader."""


def _unknowns(term: Term) -> Iterator[Term]:
    """Symbols, and whatever else is to be treated as one: sums, floors, entries of sequences."""
    if isinstance(term, _UNDERSTOOD):
        for arg in term.args:
            yield from _unknowns(arg)
    elif not term.is_Rational:
        yield term


def _tidied(claim: Term) -> Iterator[Term]:
    """The relations that `claim` asserts, in normal form. Between integers, a < b is a + 1 ≤ b."""
    if isinstance(claim, tm.Conj):
        for part in claim.args:
            yield from _tidied(part)
    elif claim.is_Relational and not tm.is_random(claim):
        is_whole = isinstance(claim, sp.Lt) and tm.is_integer(gap(claim))
        yield formula(le(0, gap(claim) - 1)) if is_whole else with_gap(claim, gap(claim))


def _hypotheses(proof: Proof, goal: Term, facts: Sequence[Theorem]) -> dict[Term, list[Theorem]]:
    """What bears on the unknowns of `goal`, each with the facts that it follows from."""
    known = {claim: [fact] for fact in facts for claim in _tidied(fact.conclusion)}
    unknowns, chosen = list(dict.fromkeys(_unknowns(goal))), {}
    for unknown in unknowns:
        if isinstance(unknown, tm.Floor):
            inside = unknown.args[0]
            scale = sp.ilcm(1, *(x.q for x in inside.as_coefficients_dict().values()))  # ⌊n/2⌋ ≥ (n − 1)/2
            bounds = tm.Conj(le(unknown, inside), lt(scale * inside, scale * (unknown + 1)))
            known |= {claim: [] for claim in _tidied(formula(bounds))}
        for sign in () if unknown.is_Symbol else (lt(0, unknown), le(0, unknown)):
            with suppress(KernelError):
                known |= {claim: [proof.obvious(sign)] for claim in _tidied(formula(sign))}
                break
        for claim in known:
            if unknown in (own := list(_unknowns(claim))) and len({*unknowns, *own}) <= _MOST_VARIABLES:
                chosen[claim] = known[claim]
                unknowns += [x for x in dict.fromkeys(own) if x not in unknowns]
    return chosen


def by_calculus(proof: Proof, goal: Term, facts: Sequence[Theorem]) -> Theorem:
    """Prove a relation with powers, exp or log in it, from `facts` that hold in the context `proof`."""
    if not goal.is_Relational or tm.is_random(goal):
        raise KernelError("calculus is for relations between numbers")
    tidy = with_gap(goal, gap(goal))
    if not any(x.has(Exp, Log, Power) for x in (tidy, *(fact.conclusion for fact in facts))):
        raise KernelError("there is nothing to differentiate")
    reasons = _hypotheses(proof, tidy, facts)
    unknowns = dict.fromkeys(x for claim in (tidy, *reasons) for x in _unknowns(claim))
    names = {x: tm.reserved("real", place, False) for place, x in enumerate(sorted(unknowns, key=tm.ORDER))}
    general, *claims = (formula(tm.rebuild(x, [y.xreplace(names) for y in x.args])) for x in (tidy, *reasons))
    region = Region(claims, sampled(names.values(), claims), Effort(steps, _MOST_GOALS))
    back = {name: x for x, name in names.items()}
    try:
        cases = [_deepening(region, general, x) for x in _cases(region, general, back)]
    except KernelError as error:
        raise StuckError(_advice(region, general, error, back)) from error
    theorem = kernel.arith(tm.Conj(*(x.conclusion for x in cases)), *cases) if cases[1:] else cases[0]
    theorem = specialise(theorem, back)
    sources = list(dict.fromkeys(fact for each in reasons.values() for fact in each))
    for hypothesis in sorted(theorem.hypotheses, key=tm.ORDER):
        theorem = cut(theorem, kernel.arith(hypothesis, *sources))
    return proof.settle(kernel.arith(goal, theorem, *(sources if cases[1:] else ())))


def _cases(region: Region, goal: Term, meanings: dict[Term, Term]) -> Sequence[Term | None]:
    """If `goal` fails only between the first few values of an integer, those values and the rest."""
    if region.is_false(goal):
        for n in (name for name, x in meanings.items() if tm.is_integer(x)):
            values = region.samples.values(n)
            first = ceil(values.min() - 0.5)
            last = ceil(values[region.samples.values(gap(goal)) < 0].max(initial=first))
            if last - first <= _MOST_FIRST_VALUES and region.holds(lt(first - 1, n), 0):
                rest = (y for y in range(last, last + 3) if not region.given(le(y, n)).is_false(goal))
                if (start := next(rest, None)) is not None:
                    return [le(start, n), *(eq(n, y) for y in range(first, start))]
    return [None]


def _deepening(region: Region, goal: Term, case: Term | None) -> Theorem:
    if case is not None:
        return kernel.discharge(case, _deepening(region.given(case), goal, None))
    failure = KernelError("no derivative shows that", goal)
    with suppress(ExhaustedError):
        if not region.is_false(goal):
            region.expand_hypotheses()
        for depth in _DEPTHS:
            try:
                return region.prove(goal, depth)
            except KernelError as error:
                failure = error
    raise failure


def _advice(region: Region, goal: Term, error: KernelError, meanings: dict[Term, Term]) -> str:
    if not region.samples.count:
        return "the hypotheses leave too little room to sample: solve any equation among them for a variable"
    if region.is_false(goal):
        if loose := [x for x in meanings.values() if tm.is_integer(x) or not x.is_Symbol]:
            return (
                f"it fails if {', '.join(map(plain, loose))} may be any real that the hypotheses allow, "
                "so calculus does not apply. Supply the fact about that which the proof needs"
            )
        row = np.nanargmin(region.samples.values(gap(goal)))
        near = (f"{plain(x)} = {region.samples.values(name)[row]:.6g}" for name, x in meanings.items())
        return f"in floating point it fails near {', '.join(near)}. Pass a point there as the witness"
    advice = "known bounds, cases, logarithms and derivatives were tried"
    if isinstance(error, OpenGoalError) and tm.free(error.goal) <= meanings.keys():
        advice += f", and the likeliest route stops at {plain(tm.substitute(error.goal, meanings))}"
    return f"{advice}. Supply a simpler term that lies between the two sides, as a link of `calc`"
