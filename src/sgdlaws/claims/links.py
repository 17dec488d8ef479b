"""The links of a chain, from the forms in which a reader may write them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import sympy as sp

from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel.terms import Conj, Term, relation
from sgdlaws.derivations.reading.decided import refuse_decided
from sgdlaws.derivations.reading.text import PREVIOUS, Parsed, parse

SIGNS = {"=": sp.Eq, "==": sp.Eq, "<=": sp.Le, "≤": sp.Le, "<": sp.Lt, ">=": sp.Ge, "≥": sp.Ge, ">": sp.Gt}
_REVERSE = {sp.Eq: sp.Eq, sp.Le: sp.Ge, sp.Lt: sp.Gt, sp.Ge: sp.Le, sp.Gt: sp.Lt}


class Link(NamedTuple):
    relation: Term
    because: str


def _term(value: Any) -> Term:
    if not isinstance(value, sp.Basic | sp.MatrixBase | int | float) or isinstance(value, bool):
        raise KernelError(f"expected a sympy expression, got {type(value).__name__}")
    return sp.sympify(value, strict=True)


def _parts(item: Any, number: int) -> tuple[Term, Any, str]:
    """The sign, if it is given apart; what is to be read; and the reason."""
    parts = list(item) if isinstance(item, tuple | list) else [item]
    sign = SIGNS[parts.pop(0)] if parts[1:] and isinstance(parts[0], str) and parts[0] in SIGNS else None
    if len(parts) not in (1, 2) or not all(isinstance(x, str) for x in parts[1:]):
        raise KernelError(f"item {number} must be a relation, or a relation and its reason in words")
    return sign, parts[0], "".join(parts[1:])


def _refuse_decided(written: Any, number: int) -> None:
    refuse_decided(written, f"link {number}", 'as ("<=", right side) after the term before it, ')


def _restored(end: Term, start: Term, reasons: Sequence[str], number: int) -> list[Link]:
    """Links that sympy made True, from the terms on either side, for the kernel to prove as any other.

    One at an end of the chain is refused, since half of the conclusion is lost with it.
    """
    signs = () if end is None or start == PREVIOUS else (sp.Eq, sp.Lt, sp.Gt, sp.Le, sp.Ge)
    sign = None
    with suppress(TypeError):  # sympy does not order matrices
        sign = next((x for x in signs if x(end, start) is sp.true), None)
    if sign is None:
        _refuse_decided(sp.true, number)
    rest = (Link(relation(sp.Eq, start, start), because) for because in reasons[1:])
    return [Link(relation(sign, end, start), reasons[0]), *rest]


def _as_written(items: Iterable[tuple[Term, Any, str]]) -> list[Link]:
    links, end, lost = list[Link](), None, list[str]()
    for sign, written, because in items:
        if written is sp.true and not sign:
            lost.append(because)
            continue
        _refuse_decided(written, number := len(links) + len(lost) + 1)
        written = relation(sign, PREVIOUS, _term(written)) if sign else _term(written)
        if end is None and not lost and isinstance(written, sp.Expr):
            end = written
            continue
        for each in written.args if isinstance(written, Conj) and written.args else [written]:  # a <= b <= c
            if type(each) not in _REVERSE:
                raise KernelError(f"link {number} is not one relation by =, <=, <, >= or >: {plain(each)}")
            if lost:
                links, lost = links + _restored(end, each.lhs, lost, len(links) + 1), []
            if each.lhs == PREVIOUS and end is None:
                raise KernelError("link 1 has no left side: put the first term before it")
            left, end = end if each.lhs == PREVIOUS else each.lhs, each.rhs
            links.append(Link(relation(type(each), left, end), because))
    if lost:
        _refuse_decided(sp.true, len(links) + 1)
    return links


def links_in(items: Sequence[Any], given: Sequence[Any]) -> tuple[list[Link], Parsed]:
    """Python turns `0 <= a` into `a >= 0`, so a link that ends on a number is turned back if it then fits."""
    parts = [_parts(item, number) for number, item in enumerate(items, 1)]
    parsed = parse([written for _, written, _ in parts], given, as_links=True)
    links = _as_written((sign, x, why) for (sign, _, why), x in zip(parts, parsed.statements, strict=True))
    if not links:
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
    return links, parsed


def overall(links: Sequence[Link]) -> Term:
    """The first term against the last."""
    signs = [type(link.relation) for link in links]
    rising, falling = ([x for x in signs if x in pair] for pair in ((sp.Le, sp.Lt), (sp.Ge, sp.Gt)))
    if rising and falling:
        first, second = sorted(signs.index(x[0]) + 1 for x in (rising, falling))
        raise KernelError(f"links {first} and {second} point in opposite directions, so nothing follows")
    sign = next(x for x in (sp.Lt, sp.Gt, sp.Le, sp.Ge, sp.Eq) if x in signs)
    return relation(sign, links[0].relation.lhs, links[-1].relation.rhs)
