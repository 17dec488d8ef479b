"""A claim in full, as plain text and LaTeX formulas. The export and the book lay it out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from sgdlaws.derivations.checker import Status
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.display.dependence import rests_on
from sgdlaws.derivations.display.grounds import Citation, grounds_of
from sgdlaws.derivations.display.matrix_form import matrix_form
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.publishing.displays import compact, conditions, displayed, listed, names
from sgdlaws.publishing.symbols import Symbol, symbols_in


class Outcome(Protocol):
    """What the checker decided: its own `Verdict`, or an entry of the ledger."""

    @property
    def status(self) -> Status: ...
    @property
    def reason(self) -> str: ...
    @property
    def axioms(self) -> tuple[str, ...]: ...


@dataclass(frozen=True)
class Step:
    """A theorem of the kernel: a step of a proof, or a lemma."""

    label: str
    formula: str
    conditions: tuple[str, ...]  # what it assumes beyond the claim's assumptions and the ranges of indices
    steps: tuple[int, ...] = ()  # the earlier steps that it uses, counted from 1
    lemmas: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # the definitions, assumptions and axioms that it uses, in words
    method: str = ""  # such as induction
    idea: str = ""  # of its own proof, if it is a lemma


@dataclass(frozen=True)
class Account:
    """A claim in full. Only a proved one has steps."""

    id: str
    title: str
    status: Status
    reason: str
    assumptions: tuple[str, ...]
    statement: str
    setting: str = ""  # what else it assumes, in words
    integers: tuple[str, ...] = ()  # the free variables
    reals: tuple[str, ...] = ()
    false_variant: str = ""
    axioms: tuple[str, ...] = ()
    rests_on: tuple[str, ...] = ()  # the claims that establish the ranges of α, β and χ that it assumes
    idea: str = ""  # of the proof, or else how it is checked
    lemmas: tuple[Step, ...] = ()
    steps: tuple[Step, ...] = ()
    symbols: tuple[Symbol, ...] = ()
    in_matrices: str = ""  # the statement, if matrices can write it


def account_of(claim: Claim, outcome: Outcome) -> Account:
    statement, assumed = formula(claim.statement), list(dict.fromkeys(map(formula, claim.assumptions)))
    variant = formula(claim.false_variant)
    proof = claim.proof if outcome.status == "proved" else None
    lemmas, steps, theorems = _proof(proof, assumed) if proof else ((), (), [])
    shown = [term for theorem in theorems for term in (theorem.conclusion, *theorem.hypotheses)]
    free = frozenset().union(*map(tm.free, (statement, *assumed)))
    _refuse_lookalikes(free)
    return Account(
        id=claim.id,
        title=claim.title,
        status=outcome.status,
        reason=outcome.reason,
        axioms=tuple(outcome.axioms),
        rests_on=rests_on(claim),
        integers=names(x for x in free if x.is_integer),
        reals=names(x for x in free if not x.is_integer),
        assumptions=listed(assumed),
        statement=displayed(statement),
        in_matrices=matrix_form(statement, assumed),
        false_variant=compact(variant, assumed),
        idea=proof.idea if proof else claim.checked_by if outcome.status == "checked" else "",
        lemmas=lemmas,
        steps=steps,
        symbols=symbols_in(statement, [variant, *assumed, *shown]),
    )


def _refuse_lookalikes(symbols: Iterable[Term]) -> None:
    """x1 and x_1 are typeset alike, and a theorem would then seem to assume that x₁ < x₁."""
    seen: dict[tuple[str, ...], Term] = {}
    for symbol in sorted(symbols, key=str):
        if (other := seen.setdefault(names([symbol]), symbol)) != symbol:
            raise KernelError(f"{other} and {symbol} would be typeset alike, so rename one")


def _step(label: str, theorem: Theorem, assumed: Iterable[Term]) -> Step:
    return Step(label, compact(theorem.conclusion, theorem.hypotheses), conditions(theorem, assumed))


def _proof(
    proof: Derivation, assumed: Iterable[Term]
) -> tuple[tuple[Step, ...], tuple[Step, ...], list[Theorem]]:
    """The lemmas, the steps, and the theorems of both."""
    steps: list[Step] = []
    cited: dict[Theorem, Citation] = {}
    for label, grounds in grounds_of(proof, assumed).items():
        theorem = proof[label]
        cited |= {lemma.theorem: lemma for lemma in grounds.lemmas}
        step = replace(
            _step(str(label), theorem, assumed),
            steps=grounds.steps,
            lemmas=tuple(lemma.name for lemma in grounds.lemmas),
            sources=grounds.sources,
            method=grounds.method,
            idea=next((lemma.idea for lemma in grounds.lemmas if lemma.theorem is theorem), ""),
        )
        steps.append(step)

    # A lemma that is itself a step is stated there.
    own = list(proof.steps.values())
    apart = [lemma for theorem, lemma in cited.items() if theorem not in own]
    stated = [replace(_step(x.name, x.theorem, assumed), idea=x.idea) for x in apart]

    # The results of one lemma share its idea, which is told once.
    told = {proof.idea}
    for each in (steps, stated):
        for place, step in enumerate(each):
            if step.idea in told:
                each[place] = replace(step, idea="")
            told.add(step.idea)
    return tuple(stated), tuple(steps), [*(lemma.theorem for lemma in apart), *own]
