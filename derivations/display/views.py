"""What a notebook calls: `show`, `definition` and `derive`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from typing import Any

import sympy as sp
from sympy.logic.boolalg import Boolean

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.display.cards import Card, claim_card, notation
from sgdlaws.derivations.display.catalogue import claim_named, lemmas_of, look_up, quantity_named
from sgdlaws.derivations.display.formulas import Formula, Stack
from sgdlaws.derivations.kernel import Theorem, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import Quantity, Run
from sgdlaws.moved import RENAMED


def _formula(thing: object) -> Formula:
    if isinstance(thing, Formula):
        return thing
    if isinstance(thing, Quantity):
        return Formula.of(thing.definition)
    if isinstance(thing, (Theorem, Derivation)):
        return Formula.of(thing if isinstance(thing, Theorem) else thing())
    is_formula = isinstance(thing, Boolean) and not isinstance(thing, sp.Symbol)
    return Formula(formula(thing) if is_formula else formal(thing))


def show(thing: Any, *more: Any) -> Formula | Stack | Card:
    """Display terms, theorems or quantities, one under another; or one claim, by itself or by its id."""
    if more:
        rows = (each.formulas if isinstance(each, Stack) else [each] for each in (thing, *more))
        return Stack(tuple(map(_formula, chain(*rows))))
    if isinstance(thing, (Claim, str)):
        return claim_card(claim_named(thing))
    if isinstance(thing, Quantity) and getattr(tm.role(thing.function), "body", None) is None:
        return notation(thing)
    return _formula(thing)


def definition(quantity: Quantity | str, *more: Quantity | str) -> Formula | Stack | Card:
    """Display the definitions of quantities, which may be given by name: see docs/reference/notation.md."""
    return show(*map(quantity_named, (quantity, *more)))


@dataclass(frozen=True, repr=False)
class Walkthrough:
    """The steps of a proof, by label, each a theorem of the kernel."""

    derivation: Derivation
    claim: Claim | None = None
    specialisations: tuple[Run | dict[Term, Term], ...] = ()

    def __getitem__(self, label: str) -> Formula:
        return reduce(Formula.at, self.specialisations, Formula.of(self.derivation[label]))

    @property
    def result(self) -> Formula:
        """The last step."""
        return self[[*self.derivation.steps][-1]]

    @property
    def verdict(self) -> Card:
        """The claim's status, its axioms and its false variant, without the statement."""
        if self.claim is None:
            raise TypeError("a lemma has no verdict of its own: ask the claim that uses it")
        return claim_card(self.claim, statement=False)

    def at(self, values: Run | dict[Term, Term]) -> Walkthrough:
        """The same proof, with every step specialised to a run or to values of its variables."""
        return replace(self, specialisations=(*self.specialisations, values))

    @property
    def lemmas(self) -> list[str]:
        """The names of the proofs that this one uses."""
        return sorted(lemmas_of(self.derivation))

    def lemma(self, name: str) -> Walkthrough:
        """A proof that this one uses, specialised as this one is."""
        found = look_up(RENAMED["lemma"].get(name, name), lemmas_of(self.derivation), "lemma")
        return replace(self, derivation=found, claim=None)

    def __repr__(self) -> str:
        return f"steps: {', '.join(self.derivation.steps)}\nlemmas: {', '.join(self.lemmas) or 'none'}"


def derive(source: Claim | Derivation | str) -> Walkthrough:
    """Open the proof of a claim, which may be given by its id, or any other derivation."""
    if isinstance(source, Derivation):
        return Walkthrough(source)
    claim = claim_named(source)
    if claim.proof is None:
        raise ValueError(f"{claim.id} is checked on instances and has no proof: use show({claim.id!r})")
    return Walkthrough(claim.proof, claim)
