"""The parameters, switches and indices on the page of a claim."""

from collections.abc import Iterable
from dataclasses import dataclass

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.display.catalogue import equations_of, quantity_named
from sgdlaws.derivations.display.glossary import letters_in
from sgdlaws.derivations.quantity import OTHER
from sgdlaws.publishing.accounts import Step
from sgdlaws.publishing.displays import names
from sgdlaws.publishing.symbols import Symbol


@dataclass(frozen=True)
class Letter:
    latex: str
    meaning: str


def letters_of(claim: Claim, symbols: Iterable[Symbol], steps: Iterable[Step] = ()) -> list[Letter]:
    """The claim's free variables, and then the parameters and switches in its `symbols` and `steps`."""
    functions = (quantity_named(symbol.name).function for symbol in symbols if symbol.of_model)
    proof = " ".join(text for step in steps for text in (step.formula, *step.conditions))
    compared = [switch for switch in OTHER if names([switch])[0] in proof]  # a proof may compare two runs
    found = letters_in(claim, (x for function in functions for x in equations_of(function)), compared)
    return [Letter(names([letter])[0], meaning) for letter, meaning in found.items()]
