"""The links of a chain, from the forms in which a reader may write them."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import sympy as sp

from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel.terms import Term, relation
from sgdlaws.derivations.reading.statements import refuse_decided

SIGNS = {"=": sp.Eq, "==": sp.Eq, "<=": sp.Le, "≤": sp.Le, "<": sp.Lt, ">=": sp.Ge, "≥": sp.Ge, ">": sp.Gt}
_REVERSE = {sp.Eq: sp.Eq, sp.Le: sp.Ge, sp.Lt: sp.Gt, sp.Ge: sp.Le, sp.Gt: sp.Lt}


class Link(NamedTuple):
    relation: Term
    because: str


def _term(value: Any) -> Term:
    if not isinstance(value, sp.Basic | sp.MatrixBase | int | float) or isinstance(value, bool):
        raise KernelError(f"expected a sympy expression, got {type(value).__name__}")
    return sp.sympify(value, strict=True)


def _as_written(items: Sequence[Any]) -> Iterator[Link]:
    end, number = None, 1
    for item in items:
        parts = list(item) if isinstance(item, tuple | list) else [item]
        if len(parts) > 1 and isinstance(parts[0], str) and parts[0] in SIGNS:
            if end is None:
                raise KernelError(f"link 1 has no left side: put the first term before ({parts[0]!r}, ...)")
            parts[:2] = [relation(SIGNS[parts[0]], end, _term(parts[1]))]
        if len(parts) not in (1, 2) or not all(isinstance(x, str) for x in parts[1:]):
            raise KernelError(f"link {number} must be a relation, or a relation and its reason in words")
        refuse_decided(parts[0], f"link {number}", 'as ("<=", right side) after the term before it, ')
        if end is None and len(parts) == 1 and isinstance(first := _term(parts[0]), sp.Expr):
            end = first
            continue
        if type(parts[0]) not in SIGNS.values():
            raise KernelError(f"link {number} is not one relation by =, <=, <, >= or >: {parts[0]}")
        yield Link(parts[0], "".join(parts[1:]))
        end, number = parts[0].rhs, number + 1


def links_in(items: Sequence[Any]) -> list[Link]:
    """Python turns `0 <= a` into `a >= 0`, so a link that ends on a number is turned back if it then fits."""
    if not (links := list(_as_written(items))):
        raise KernelError("it needs at least one link, such as a <= b")
    for place, link in enumerate(links):
        left, right = link.relation.args
        if place:
            fits_turned = links[place - 1].relation.rhs == right != left
        else:
            fits_turned = (
                len(links) > 1 and left == links[1].relation.lhs and right not in links[1].relation.args
            )
        if right.is_Number and fits_turned:
            links[place] = Link(relation(_REVERSE[type(link.relation)], right, left), link.because)
    return links


def overall(links: Sequence[Link]) -> Term:
    """The first term against the last."""
    signs = [type(link.relation) for link in links]
    rising, falling = ([x for x in signs if x in pair] for pair in ((sp.Le, sp.Lt), (sp.Ge, sp.Gt)))
    if rising and falling:
        first, second = sorted(signs.index(x[0]) + 1 for x in (rising, falling))
        raise KernelError(f"links {first} and {second} point in opposite directions, so nothing follows")
    sign = next(x for x in (sp.Lt, sp.Gt, sp.Le, sp.Ge, sp.Eq) if x in signs)
    return relation(sign, links[0].relation.lhs, links[-1].relation.rhs)
