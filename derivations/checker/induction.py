"""Induction on an exponent, the end of a sum or an index."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.instances import atoms_of, relations
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import le, specialise
from sgdlaws.derivations.tactics.context import assuming

if TYPE_CHECKING:
    from sgdlaws.derivations.checker.automatic import Automatic


def by_induction(proof: Automatic, goal: Term, lemmas: Sequence[Theorem] = ()) -> Theorem:
    for index in _counters(goal):
        if begun := next(
            proof.successes(partial(proof.by, le(x, index)) for x in _starts(proof, index)), None
        ):
            with suppress(KernelError):
                return _induct(proof, goal, begun, lemmas)
    raise KernelError("no induction shows that", goal)


def _starts(proof: Automatic, index: Term) -> list[Term]:
    """Where an induction might begin, the latest first: a bound that is assumed, or else 1 or 0."""
    bounds = (
        relation.args[0] + int(isinstance(relation, sp.Lt))
        for assumption in proof.assumed
        for relation in relations(assumption)
        if isinstance(relation, (sp.Le, sp.Lt)) and relation.args[1] == index
    )
    starts = {sp.S.Zero, sp.S.One, *(x for x in bounds if tm.is_integer(x) and index not in tm.free(x))}
    numbers = sorted((x for x in starts if x.is_Integer), reverse=True)
    return [*sorted(starts - set(numbers), key=tm.ORDER), *numbers]


def _induct(proof: Automatic, goal: Term, begun: Theorem, lemmas: Sequence[Theorem]) -> Theorem:
    """Assumptions about the index, such as n·x ≤ 1, go along as premises of what is proved."""
    start, index = begun.conclusion.args
    assumed = sorted(proof.assumed, key=tm.ORDER)
    outer = type(proof)(*(x for x in assumed if index not in tm.free(x)))
    premises = [x for x in assumed if index in tm.free(x) and x != begun.conclusion]

    def at(place: Term, context: Automatic, *known: Theorem) -> Theorem:
        moved = [formula(tm.substitute(x, {index: place})) for x in premises]
        context = context.given(*moved)
        context = context.knowing([*known, *(specialise(x, {index: place}) for x in lemmas)])
        theorem = context.settle(context.obvious(tm.substitute(goal, {index: place})))
        for premise in moved:
            theorem = kernel.discharge(premise, theorem)
        return theorem

    base, statement = at(start, outer), goal
    for premise in premises:
        statement = tm.Imp(premise, statement)
    here = outer.given(begun.conclusion)
    here.assumed |= {statement := formula(statement)}
    step = at(index + 1, here, assuming(kernel.assume(statement), len(premises)), *lemmas)
    step = kernel.generalise(index, kernel.discharge(begun.conclusion, kernel.discharge(statement, step)))
    rule = kernel.apply(kernel.apply(kernel.induction(statement, index, start), base), step)
    return assuming(kernel.apply(kernel.instantiate(rule, index), begun), len(premises))


def _counters(goal: Term) -> list[Term]:
    """The integer variables in an exponent, at the end of a sum, or in the first argument of a function."""
    places = [
        atom.args[-1 if isinstance(atom, (tm.Power, tm.Total)) else 0]
        for atom in atoms_of(goal)
        if atom.args and (isinstance(atom, (tm.Power, tm.Total)) or type(atom) not in tm.BUILT_IN)
    ]
    symbols = frozenset().union(*map(tm.free, places))
    return sorted((x for x in symbols if tm.is_integer(x) and not isinstance(x, tm.Parameter)), key=tm.ORDER)
