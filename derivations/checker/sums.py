"""The way into the search for proofs about sums and sequences, and what it says when it fails."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.alignment import is_recursion, opaque_parts
from sgdlaws.derivations.checker.instances import gap, relations
from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.checker.sequences import DEEPEST, Prover, Record
from sgdlaws.derivations.checker.sum_facts import gathered
from sgdlaws.derivations.kernel import KernelError, Theorem
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import eq, le

if TYPE_CHECKING:
    from sgdlaws.derivations.checker.automatic import Automatic

_AS_WRITTEN = {tm.Inv: lambda x: 1 / x, tm.Power: sp.Pow, tm.Exp: sp.exp, tm.Log: sp.log}


def _is_fixed(goal: Term) -> bool:
    return not (tm.is_random(goal) or goal.has(tm.Mean))


def is_about_sequences(goal: Term) -> bool:
    """Whether it has a sum, a product or an entry of a sequence, and nothing random."""
    calls = (x for x in goal.atoms(tm.Total, sp.Function) if type(x) not in tm.BUILT_IN)
    return _is_fixed(goal) and any(
        not tm.role(type(x)) or is_recursion(x) or tm.kind(x) == "series" for x in calls
    )


def by_sums(proof: Automatic, goal: Term) -> Theorem:
    """A side condition, such as the sign of a sum. Sums of random terms are only compared term by term."""
    if not any(
        isinstance(x, tm.Total) or is_recursion(x) or tm.kind(x) == "series" for x in opaque_parts(goal)
    ):
        raise KernelError("there is no sum in", goal)
    here = Prover(proof, Record())
    if _is_fixed(goal):
        return here.solve(goal)
    hints = []
    for relation in relations(goal):
        for limits, body, _ in gathered(here, gap(relation)):
            with suppress(KernelError):
                each = here.inside(*limits).proof.obvious((eq if relation.is_Equality else le)(0, body))
                hints.append(proof.settle(kernel.compare_sums(each, *limits)))
    return proof.by_library(goal, *hints)


def as_written(term: Term) -> Term:
    if not term.args:
        return term
    parts = [as_written(x) for x in term.args]
    return _AS_WRITTEN[type(term)](*parts) if type(term) in _AS_WRITTEN else tm.rebuild(term, parts)


def _advice(record: Record) -> str:
    tried = f"tried {', '.join(record.tried)}. " if record.tried else ""
    if record.open_steps:
        step = plain(as_written(min(record.open_steps, key=sp.count_ops)))
        return f"{tried}This step seems true, and would help: {step}"
    return f"{tried}Supply a bound on one sum or entry, or a stronger statement that induction carries on"


def by_sequences(proof: Automatic, goal: Term) -> Theorem:
    """The whole search, deeper and deeper."""
    here = Prover(proof, Record())
    for depth in range(DEEPEST + 1):
        with suppress(KernelError):
            return here.solve(goal, depth=depth)
    with suppress(KernelError):  # a theorem that was cited may speak of a whole sum
        return proof.settle(proof.by_library(goal))
    raise KernelError(_advice(here.record))
