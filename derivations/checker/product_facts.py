"""What may be said of a product: its sign, and how it compares with the sum of its factors."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from sgdlaws.derivations.checker.alignment import at, start_of
from sgdlaws.derivations.checker.library import Fact
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Exp, Log, Term
from sgdlaws.derivations.reading.products import factor_of
from sgdlaws.derivations.tactics import eq, le, lt

if TYPE_CHECKING:
    from sgdlaws.derivations.checker.sequences import Prover


def _opened(here: Prover, call: Term) -> tuple[tm.Range, Term, Term]:
    """The range of a product, its factor at the index, and the product up to the index."""
    index, role = here.fresh(call), tm.role(type(call))
    assert role is not None
    values = dict(zip(role.variables, (index, *call.args[1:]), strict=True))
    limits = index, start_of(call), call.args[0] - 1
    return limits, tm.substitute(factor_of(type(call)), values), call.func(index + 1, *call.args[1:])


def signs(here: Prover, call: Term) -> Iterator[Fact]:
    (index, first, last), factor, so_far = _opened(here, call)
    for less in (lt, le):
        if here.inside(index, first, last).allows(less(0, factor)):
            yield here.inductive(less(0, so_far), index, first - 1, last)


def facts(here: Prover, call: Term) -> Iterator[Fact]:
    (index, first, last), factor, so_far = _opened(here, call)
    inner = here.fresh(call, index)
    excess, logarithm = (
        tm.Total(at(x, index, inner), inner, first, index) for x in (factor - 1, Log(factor))
    )
    claims = [le(so_far, 1), le(1, so_far), le(so_far, Exp(excess)), le(1 + excess, so_far)]
    for claim in (*claims, eq(Log(so_far), logarithm), eq(so_far, Exp(logarithm))):
        if here.inside(index, first - 1, last).allows(claim):
            yield here.inductive(claim, index, first - 1, last)
