"""The way into the search by calculus: a goal is restated about real variables alone, and proved there."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.calculus import steps
from sgdlaws.derivations.checker.instances import gap
from sgdlaws.derivations.checker.regions import Effort, ExhaustedError, Region, with_gap
from sgdlaws.derivations.checker.samples import sampled
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Exp, Inv, Log, Power, Term
from sgdlaws.derivations.tactics import Proof, le, lt, specialise
from sgdlaws.derivations.tactics.context import cut

_DEPTHS, _MOST_GOALS, _MOST_VARIABLES = (1, 2, 3, 4, 6, 8), 100, 10
_UNDERSTOOD = (
    sp.Add,
    sp.Mul,
    sp.Pow,
    Inv,
    Exp,
    Log,
    Power,
    tm.Abs,
    tm.Min,
    tm.Max,
    sp.Le,
    sp.Lt,
    sp.Eq,
    sp.Ne,
)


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


def _hypotheses(proof: Proof, goal: Term, facts: Sequence[Theorem]) -> dict[Term, Sequence[Theorem]]:
    """What bears on the unknowns of `goal`, each with the facts that it follows from."""
    known = {claim: [fact] for fact in facts for claim in _tidied(fact.conclusion)}
    unknowns, chosen = list(dict.fromkeys(_unknowns(goal))), {}
    for unknown in unknowns:
        if isinstance(unknown, tm.Floor):
            bounds = tm.Conj(le(unknown, unknown.args[0]), lt(unknown.args[0], unknown + 1))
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
    theorem = specialise(_deepening(region, general), {name: x for x, name in names.items()})
    sources = list(dict.fromkeys(fact for each in reasons.values() for fact in each))
    for hypothesis in sorted(theorem.hypotheses, key=tm.ORDER):
        theorem = cut(theorem, kernel.arith(hypothesis, *sources))
    return proof.settle(kernel.arith(goal, theorem))


def _deepening(region: Region, goal: Term) -> Theorem:
    with suppress(ExhaustedError):
        if not region.is_false(goal):
            region.expand_hypotheses()
        for depth in _DEPTHS:
            with suppress(KernelError):
                return region.prove(goal, depth)
    raise KernelError("no derivative shows that", goal)
