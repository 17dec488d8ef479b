"""A step about sums and entries, restated about plain numbers for the scalar prover."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.alignment import opaque_parts
from sgdlaws.derivations.checker.instances import gap
from sgdlaws.derivations.checker.library import Fact
from sgdlaws.derivations.checker.regions import with_gap
from sgdlaws.derivations.checker.trials import guide
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import le, specialise
from sgdlaws.derivations.tactics.context import cut

if TYPE_CHECKING:
    from sgdlaws.derivations.checker.automatic import Automatic


def tidied(claim: Term) -> Term:
    """A relation between 0 and a normal form."""
    return with_gap(claim, gap(claim)) if claim.is_Relational else claim


def consequences(known: Fact) -> Iterator[Fact]:
    """Each part of a conjunction, tidied, and both sides of a bound on an absolute value."""

    def parts(claim: Term) -> Iterator[Term]:
        if isinstance(claim, tm.Conj):
            yield from (x for part in claim.args for x in parts(part))
            return
        yield claim
        if isinstance(claim, sp.Le) and isinstance(claim.args[0], tm.Abs):
            yield from (le(sign * claim.args[0].args[0], claim.args[1]) for sign in (1, -1))

    def derived(claim: Term) -> Fact:
        is_new = claim != known.statement
        return Fact(claim, cache(lambda: kernel.arith(claim, known.proof()) if is_new else known.proof()))

    return (derived(tidied(x)) for x in parts(known.statement))


def _renamed(term: Term, names: dict[Term, Term]) -> Term:
    if term in names or not term.args:
        return names.get(term, term)
    return tm.rebuild(term, [_renamed(x, names) for x in term.args])


class Abstraction:
    """A tidied goal and facts, with a variable for each sum, product and entry."""

    def __init__(self, goal: Term, facts: Sequence[Fact]) -> None:
        self._goal, self._facts = goal, facts
        parts = opaque_parts(goal, *(x.statement for x in facts))
        self._names = {x: tm.reserved("opaque", place, tm.is_integer(x)) for place, x in enumerate(parts)}
        self.goal = formula(_renamed(goal, self._names))
        self.given = frozenset(formula(_renamed(x.statement, self._names)) for x in facts)

    def is_plausible(self) -> bool:
        return guide(self.given).allows(self.goal)

    def proof(self, context: Automatic) -> Theorem:
        scalars = type(context)(*sorted(self.given, key=tm.ORDER))
        theorem = scalars.settle(scalars.obvious(self.goal))
        theorem = specialise(theorem, {name: x for x, name in self._names.items()})
        for fact in self._facts:
            if fact.statement in theorem.hypotheses:
                theorem = cut(theorem, fact.proof())
        if theorem.conclusion != self._goal:
            raise KernelError("the scalar step is about something else than", self._goal)
        return context.settle(theorem)
