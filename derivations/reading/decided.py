"""Relations that sympy or Python turned into True or False before the checker saw them."""

from collections.abc import Iterable
from typing import Any

import sympy as sp
from sympy.logic.boolalg import BooleanAtom

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import KernelError, Term

_CONNECTIVES = (tm.ForAll, tm.Imp, tm.Conj, tm.Disj, sp.And, sp.Or, sp.Implies, sp.Not)


def is_group(item: Any) -> bool:
    is_term = isinstance(item, sp.Basic | sp.MatrixBase) and not isinstance(item, sp.Tuple | sp.FiniteSet)
    return isinstance(item, Iterable) and not (is_term or isinstance(item, str))


def flattened(items: Any) -> list[Any]:
    """One item, or groups of them within groups, as one list."""
    return [x for item in items for x in flattened(item)] if is_group(items) else [items]


def refuse_decided(statement: object, name: str = "the statement", other_way: str = "") -> None:
    """Raise if it is a bare truth value, or has one as a part."""
    decided, pending = None, [statement]
    while pending and not isinstance(decided := pending.pop(), bool | BooleanAtom):
        pending += decided.args if isinstance(decided, _CONNECTIVES) else ()
    if not isinstance(decided, bool | BooleanAtom):
        return
    what = f"{name} {'is' if decided is statement else 'has a part that is'} a bare {decided}"
    if isinstance(decided, bool):
        raise KernelError(
            f"{what}: Python decided it before the checker saw it. "
            "Write Eq and Ne for == and !=, or pass it as text"
        )
    if decided is sp.false:
        raise KernelError(
            f"{what}: sympy found that it can never hold. To have the checker judge it, pass it "
            f"{other_way}as text, or unevaluated, as in Lt(x**2, 0, evaluate=False)"
        )
    raise KernelError(
        f"{what}: sympy decided it before the checker saw it. "
        f'Pass it {other_way}as text, such as "x^2 >= 0", or unevaluated, '
        "as in Ge(x**2, 0, evaluate=False)"
    )


def _pruned(claim: Any) -> Any:
    """Without its parts that are True, which sympy leaves in place within a ∀."""
    if not isinstance(claim, _CONNECTIVES):
        return claim
    parts = [_pruned(x) for x in claim.args]
    if all(new is old and new is not sp.true for new, old in zip(parts, claim.args, strict=True)):
        return claim
    if isinstance(claim, tm.Conj):
        return tm.Conj(*rest) if (rest := [x for x in parts if x is not sp.true]) else sp.true
    if isinstance(claim, tm.ForAll | tm.Imp | tm.Disj) and any(x is sp.true for x in parts):
        return parts[-1] if isinstance(claim, tm.Imp) else sp.true
    return claim.func(*parts)


def still_open(named: Iterable[tuple[str, Any]]) -> list[tuple[str, Term]]:
    """Hypotheses or steps, by name, less what sympy knows to be true. Leaving that out proves nothing new.

    Python's own True is refused, since it is what `x != 0` gives.
    """
    kept = [(name, claim) for name, each in named if (claim := _pruned(each)) is not sp.true]
    for name, claim in kept:
        refuse_decided(claim, name)
    return kept


def to_assume(given: Any) -> list[Term]:
    """One hypothesis or groups of them, as a list. A refusal counts them as they were written."""
    named = (
        (f"{'a part of ' * is_group(item)}hypothesis {number}", each)
        for number, item in enumerate(given if is_group(given) else [given], 1)
        for each in flattened(item)
    )
    return [claim for _, claim in still_open(named)]
