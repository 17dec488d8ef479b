"""Finding claims, quantities and lemmas by name."""

import inspect
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from types import CodeType
from typing import TypeVar

import sympy as sp

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import QUANTITIES, Quantity
from sgdlaws.derivations.tactics import recursions
from sgdlaws.moved import RENAMED

Entry = TypeVar("Entry")


def look_up(name: str, entries: Mapping[str, Entry], kind: str) -> Entry:
    if name not in entries:
        near = get_close_matches(name, entries) or entries
        raise KeyError(f"there is no {kind} {name!r}; try {', '.join(map(repr, near)) or 'another proof'}")
    return entries[name]


def claim_named(claim: Claim | str) -> Claim:
    return look_up(claim, CLAIMS, "claim") if isinstance(claim, str) else claim


def quantity_named(quantity: Quantity | str) -> Quantity:
    if isinstance(quantity, Quantity):
        return quantity
    known = {each.function.__name__: each for each in QUANTITIES.values()}
    return known.get(quantity) or look_up(RENAMED["quantity"].get(quantity, quantity), known, "quantity")


@cache
def functions_in(term: Term) -> frozenset[Term]:
    """The named quantities in a term, and the functions that a reader defined."""
    heads = set(map(type, sp.preorder_traversal(term)))
    return frozenset(head for head in heads if head in QUANTITIES or equations_of(head))


def equations_of(function: Term) -> tuple[Term, ...]:
    """Its definition: nothing for an input, and for a recursion its start and its step."""
    if (role := recursions.role_of(function)) is None or role.body is None:
        return ()
    start = () if role.start is None else (recursions.initial_value(function).conclusion,)
    return (*start, recursions.definition(function).conclusion)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def lemmas_of(derivation: Derivation) -> dict[str, Derivation]:
    """The derivations that a proof names, those that they name, and so on, nearest first."""
    lemmas: dict[str, Derivation] = {}
    functions = derivation.functions
    for function in functions:
        for name in _names(function.__code__):
            found = function.__globals__.get(name)
            if isinstance(found, Derivation) and found is not derivation:
                lemmas.setdefault(name, found)
                functions += [x for x in found.functions if x not in functions]
            is_ours = inspect.isfunction(found) and ".tactics" not in found.__module__
            if is_ours and found not in functions:
                functions.append(found)  # type: ignore[arg-type]
    return lemmas
