"""The search for the proof of a reader's claim, along the steps and the claims that it names."""

from collections.abc import Sequence
from contextlib import suppress

from sgdlaws.derivations.checker.questions import Question, listed
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.derivation import Steps
from sgdlaws.derivations.display.formulas import inline
from sgdlaws.derivations.display.hypotheses import summary
from sgdlaws.derivations.display.styles import Text
from sgdlaws.derivations.kernel import KernelError, Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.statements import conjuncts


def theorems_of(cited: Sequence[Claim]) -> list[Theorem]:
    theorems: list[Theorem] = []
    for claim in cited:
        with suppress(KernelError):
            theorems += [claim.proof()] if claim.proof else []
    return theorems


class Prover:
    """Proves the steps in turn, each from those before, and then the statement."""

    def __init__(self, question: Question, steps: dict[str, Term], cited: Sequence[Claim]) -> None:
        self._question, self._steps, self._cited = question, steps, cited
        self._proved: dict[str, Theorem] = {}
        self._theorems = theorems_of(cited)  # here, so that their proofs take nothing of this claim's time
        self.advice = ""  # where it got stuck

    def __call__(self) -> Theorem | None:
        for label, goal in {**self._steps, "result": self._question.goal}.items():
            if theorem := self._question.theorem(goal, [*self._proved.values()], self._theorems):
                self._proved[label] = theorem
            else:
                self.advice = f"; {self._stuck_at(label, goal)}"
                return None
        return self._proved["result"]

    def _stuck_at(self, label: str, goal: Term) -> str:
        question = self._question
        if label in self._steps:
            at = question.search.find(goal)
            return f"{label} is " + (f"false at {listed(question.values(at))}" if at else "not proved")
        for claim in self._cited:
            if claim.proof is None:
                return f"{claim.id} has no proof to use"
            given = set(conjuncts(*question.given))
            unmet = (x for x in claim.proof().hypotheses if not given.issuperset(conjuncts(x)))
            phrases, others = summary(unmet, standing=True)
            if missing := [*phrases, *(inline(x, Text()) for x in others)]:
                return f"{claim.id} also assumes {missing[0]}"
        return "`steps` and `using` can lead the way"

    def derivation(self) -> Steps:
        yield from self._proved.items()
