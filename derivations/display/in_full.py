"""A claim in plain text, with every assumption written out and every symbol explained."""

import re
from dataclasses import dataclass
from functools import cache

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.display.catalogue import equations_of, functions_in
from sgdlaws.derivations.display.formulas import inline
from sgdlaws.derivations.display.glossary import UNEXPLAINED, letters_in
from sgdlaws.derivations.display.letters import usual_call
from sgdlaws.derivations.display.runs import NAMES
from sgdlaws.derivations.display.styles import Text
from sgdlaws.derivations.kernel import formula
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import QUANTITIES
from sgdlaws.derivations.tactics.writing import B, M, T


@dataclass(frozen=True)
class Notation:
    symbol: str
    meaning: str
    definition: tuple[str, ...] = ()  # given where the claim names it, or the reader defined it


_USUAL_RANGES = Notation(
    "∀ and Σ",
    "with no range, over features j, k, l and modes m, n from 1 to M, samples i from 1 to B, steps s, t from "
    "0 to T − 1, or iterates u from 0 to T",
)


@cache
def in_text(term: Term) -> str:
    return inline(formula(term), Text())


def notation_of(claim: Claim) -> tuple[Notation, ...]:
    """First the quantities that the claim names, then those in their definitions, and then the letters."""
    stated = frozenset().union(*(functions_in(formula(x)) for x in (claim.statement, *claim.assumptions)))
    definitions = [x for function in stated for x in equations_of(function)]
    others = frozenset().union(*map(functions_in, definitions))
    own = sorted((stated | others) - QUANTITIES.keys(), key=lambda x: x.__name__)
    letters = letters_in(claim, definitions)
    written = " ".join(map(in_text, (claim.statement, *claim.assumptions, *definitions)))
    return (
        *(_of_quantity(x, defined=True) for x in QUANTITIES if x in stated),
        *(Notation(x.__name__, "defined by", tuple(map(in_text, equations_of(x)))) for x in own),
        *(_of_quantity(x, defined=False) for x in QUANTITIES if x in others - stated),
        *(Notation(inline(x, Text()), meaning) for x, meaning in letters.items() if meaning != UNEXPLAINED),
        *(
            Notation(f"@{run.label}", run.phrase)
            for run in NAMES.values()
            if run.label and f"@{run.label}" in written
        ),
        *(
            [_USUAL_RANGES]
            if re.search(r"∀\w'*:|Σ_\{[^=}]*\}", written) and letters.keys() & {M, B, T}
            else []
        ),
    )


@cache
def _of_quantity(function: Term, *, defined: bool) -> Notation:
    quantity = QUANTITIES[function]
    definition = tuple(map(in_text, equations_of(function))) if defined else ()
    return Notation(inline(usual_call(quantity), Text()), quantity.meaning, definition)
