"""Outputs that are mostly words: a claim with its verdict, and the table of notation."""

from collections.abc import Sequence
from dataclasses import dataclass

from sgdlaws.derivations.checker import check
from sgdlaws.derivations.checker.verdicts import OwnClaim
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.display.catalogue import quantity_named
from sgdlaws.derivations.display.formulas import Formula, inline
from sgdlaws.derivations.display.hypotheses import summary
from sgdlaws.derivations.display.letters import usual_call
from sgdlaws.derivations.display.styles import Latex, Text
from sgdlaws.derivations.kernel import formula
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import QUANTITIES, Quantity


@dataclass(frozen=True, repr=False)
class Card:
    """The same content as Markdown and as plain text."""

    markdown: str
    text: str

    def _repr_markdown_(self) -> str:
        return self.markdown

    def __repr__(self) -> str:
        return self.text


def in_words(phrases: Sequence[str], others: Sequence[Term], *, markdown: bool) -> str:
    """A `summary` of assumptions as one line."""
    formulas = (f"${inline(x, Latex())}$" if markdown else inline(x, Text()) for x in others)
    return "; ".join([*phrases, *formulas]) or "nothing"


def claim_card(claim: Claim, *, statement: bool = True) -> Card:
    """Check `claim`, and report its status, what that rests on, and the fate of its false variant."""
    verdict = check(claim)
    phrases, others = summary(claim.given, standing=True, ranges=isinstance(claim, OwnClaim))
    fate = "Refuted" if verdict.variant_refuted else f"NOT refuted ({verdict.counterexample})"

    def written(markdown: bool) -> str:
        def block(term: Term) -> str:
            shown = Formula(formula(term))
            return f"$${shown.latex}$$" if markdown else repr(shown)

        bold, code = ("**", "`") if markdown else ("", "")
        grounds = [
            f"Given: {in_words(phrases, others, markdown=markdown)}.",
            f"Axioms: {', '.join(verdict.axioms) or 'none'}."
            if verdict.status == "proved"
            else f"Why: {verdict.reason}.",
        ]
        paragraphs = [
            f"{bold}{claim.title}{bold} ({code}{claim.id}{code}): {bold}{verdict.status}{bold}.",
            *([block(claim.statement)] if statement else []),
            " ".join(grounds),
            f"{fate}: the false variant “{claim.mistake}”,",
            block(claim.false_variant),
        ]
        return ("\n\n" if markdown else "\n").join(paragraphs)

    return Card(written(markdown=True), written(markdown=False))


def notation(*quantities: Quantity | str) -> Card:
    """A table of these quantities, or of all: each symbol, its name in the code and its meaning."""
    rows, plain = ["| symbol | name | meaning |", "|---|---|---|"], []
    for quantity in map(quantity_named, quantities or QUANTITIES.values()):
        call = usual_call(quantity)
        rows.append(f"| ${inline(call, Latex())}$ | `{quantity.function.__name__}` | {quantity.meaning} |")
        plain.append(f"{inline(call, Text())}: {quantity.meaning}")
    return Card("\n".join(rows), "\n".join(plain))
