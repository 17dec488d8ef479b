"""A claim in full, as plain text and LaTeX formulas. The export and the book lay it out."""

import inspect
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

from sgdlaws.derivations.checker import Status
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.display.catalogue import lemmas_of
from sgdlaws.derivations.display.matrix_form import matrix_form
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.publishing.dependence import nearest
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
    idea: str = ""  # the proof's docstring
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
        integers=names(x for x in free if x.is_integer),
        reals=names(x for x in free if not x.is_integer),
        assumptions=listed(assumed),
        statement=displayed(statement),
        in_matrices=matrix_form(statement, assumed),
        false_variant=compact(variant, assumed),
        idea=" ".join(inspect.cleandoc(proof.__doc__ or "").split()) if proof else "",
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


def _lemmas(proof: Derivation) -> dict[Theorem, str]:
    """A name for the theorem of each lemma that a proof may use, and for each step on the way to one."""
    # One that has never run is no premise, and may be slow to prove.
    run = {name: lemma for name, lemma in lemmas_of(proof).items() if vars(lemma).get("steps")}
    named = [(lemma(), name) for name, lemma in run.items()]
    named += [(x, f"{name} ({label})") for name, lemma in run.items() for label, x in lemma.steps.items()]
    lemma_of: dict[Theorem, str] = {}
    for theorem, name in named:
        lemma_of.setdefault(theorem, name.strip("_").replace("_", " "))
    return lemma_of


def _step(label: str, theorem: Theorem, assumed: Iterable[Term]) -> Step:
    return Step(label, compact(theorem.conclusion, theorem.hypotheses), conditions(theorem, assumed))


def _proof(
    proof: Derivation, assumed: Iterable[Term]
) -> tuple[tuple[Step, ...], tuple[Step, ...], list[Theorem]]:
    """The lemmas, the steps, and the theorems of both."""
    lemma_of = _lemmas(proof)
    steps: list[Step] = []
    number_of: dict[Theorem, int] = {}
    cited: set[Theorem] = set()
    for number, (label, theorem) in enumerate(proof.steps.items(), 1):
        landmarks = lemma_of.keys() | number_of.keys()
        used = {theorem} if theorem in landmarks else nearest(theorem, landmarks)
        earlier = tuple(sorted(number_of[x] for x in used if x in number_of))
        lemmas = tuple(name for x, name in lemma_of.items() if x in used and x not in number_of)
        steps.append(replace(_step(str(label), theorem, assumed), steps=earlier, lemmas=lemmas))
        cited |= used
        number_of.setdefault(theorem, number)

    # A lemma that is itself a step is stated there.
    apart = [x for x in lemma_of if x in cited and x not in number_of]
    stated = tuple(_step(lemma_of[x], x, assumed) for x in apart)
    return stated, tuple(steps), [*apart, *number_of]
