"""Using a fact to remove from a goal a part in which both are linear."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.abstraction import tidied
from sgdlaws.derivations.checker.alignment import opaque_parts
from sgdlaws.derivations.checker.trials import linear_in
from sgdlaws.derivations.kernel import Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import le, lt, specialise
from sgdlaws.derivations.tactics.context import atoms

_LETTERS = GOAL, FACT, SCALE, MULTIPLE = [sp.Dummy(real=True) for _ in range(4)]


def pivots(polynomial: Term) -> list[Term]:
    """The factors of its terms that have a sum, a product or an entry in them, or are a Min or a Max."""
    factors = {x for monomial in sp.Add.make_args(polynomial) for x in sp.Mul.make_args(monomial)}
    wanted = (x for x in factors if opaque_parts(x) or isinstance(x, (tm.Min, tm.Max)))
    return sorted(wanted, key=lambda x: (not isinstance(x, tm.Total), tm.ORDER(x)))


@tm.remembered
def quotient(top: Term, bottom: Term) -> tuple[Term, Term]:
    """Two polynomials without their common factor."""
    hidden = {atom: sp.Dummy() for atom in sorted(atoms(top) | atoms(bottom), key=tm.ORDER)}
    above, below = sp.fraction(sp.cancel(top.xreplace(hidden) / bottom.xreplace(hidden)))
    back = {name: atom for atom, name in hidden.items()}
    return above.xreplace(back), below.xreplace(back)


@cache
def _law(goal: Term, fact: Term, is_strict: bool) -> Theorem:
    rest = tm.relation(sp.Le if is_strict else goal, 0, SCALE * GOAL - MULTIPLE * FACT)
    signs = [lt(0, SCALE), *[(lt if is_strict else le)(0, MULTIPLE)] * (fact is not sp.Eq)]
    premises = tm.Conj(rest, tm.relation(fact, 0, FACT), *signs)
    return kernel.arith(tm.Imp(premises, tm.relation(goal, 0, GOAL)), theory="real")


class Elimination(NamedTuple):
    """The goal follows by the `law` from the fact, the `rest` and the `signs`."""

    rest: Term
    signs: list[Term]
    law: Callable[[], Theorem]


def eliminated(goal: Term, fact: Term, pivot: Term, allows: Callable[[Term], bool]) -> Elimination | None:
    """For tidied relations. `allows` says what seems true, which the rest and the signs must."""
    if isinstance(fact, sp.Ne) or (goal.is_Equality and not fact.is_Equality):
        return None
    ours, theirs = linear_in(goal.args[1], pivot), linear_in(fact.args[1], pivot)
    if ours is None or theirs is None:
        return None
    multiple, scale = quotient(ours[0], theirs[0])
    if not allows(lt(0, scale)):
        multiple, scale = -multiple, -scale
    is_strict = type(goal) is type(fact) is sp.Lt and allows(lt(0, multiple))
    signs = [lt(0, scale), *[(lt if is_strict else le)(0, multiple)] * (not fact.is_Equality)]
    if not all(map(allows, signs)):
        return None
    relation = sp.Le if is_strict else type(goal)
    rest = tidied(tm.relation(relation, 0, scale * goal.args[1] - multiple * fact.args[1]))
    values = dict(zip(_LETTERS, (goal.args[1], fact.args[1], scale, multiple), strict=True))
    if not allows(rest):
        return None
    return Elimination(
        rest, [*map(formula, signs)], lambda: specialise(_law(goal.func, fact.func, is_strict), values)
    )
