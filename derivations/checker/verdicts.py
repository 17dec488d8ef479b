"""`check`: the status of a claim, computed from its proof and from the points that come with it."""

import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sgdlaws.derivations.checker.evaluator import Evaluator
from sgdlaws.derivations.checker.points import PointError
from sgdlaws.derivations.checker.soundness import definedness, mismatch, name_clash
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.kernel import KernelError, Theorem, time_limit
from sgdlaws.derivations.kernel.axioms import OF_ENCLOSURES
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import LemmaError

Status = Literal["proved", "checked", "refuted", "undecided"]


@dataclass(frozen=True, repr=False)
class OwnClaim(Claim):
    """A reader's claim. It assumes what is given and no more, whatever its indices are called."""

    doubt: str = ""  # why it is undecided, if that is known before the check
    defined: tuple[Theorem, ...] = ()  # proofs that the statement is defined, which are no steps for a reader
    has_own_variant: bool = True  # else the false variant is just the opposite of the statement

    @property
    def assumptions(self) -> tuple[Term, ...]:
        return self.given


@dataclass(frozen=True)
class Verdict:
    """What the checker found out about one claim."""

    id: str
    status: Status
    axioms: tuple[str, ...]
    reason: str  # for the status
    variant_refuted: bool
    counterexample: str  # to the false variant, or why there is none
    seconds: float

    @property
    def passed(self) -> bool:
        """Whether the claim stands, and its check has been shown able to fail."""
        return self.status in ("proved", "checked") and self.variant_refuted


def trusts_enclosures(axioms: Iterable[str]) -> bool:
    """Whether a theorem with these axioms comes in part from derivations/enclosure/."""
    return not OF_ENCLOSURES.keys().isdisjoint(axioms)


class _UndecidedError(Exception):
    """Ends a check with its reason."""


_REFUSALS = (_UndecidedError, KernelError, PointError, TimeoutError)


def _require_assumptions(claim: Claim, at: Evaluator, name: str) -> None:
    for assumption in claim.assumptions:
        if (truth := at.truth(assumption)) is not True:
            why = "is false" if truth is False else f"cannot be confirmed ({at.doubt})"
            raise _UndecidedError(f"at {name}, an assumption {why}: {assumption}")


def _proved(claim: Claim) -> tuple[str, ...]:
    """The axioms that the claim's proof uses, if it is a proof of the claim."""
    assert claim.proof is not None
    try:
        theorem = claim.proof()
    except LemmaError as error:
        raise _UndecidedError(f"the lemma {error}") from error
    except (Exception, SystemExit) as error:  # whatever stops anyone's proof leaves the claim undecided
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).parent.name not in ("kernel", "tactics")]
        place = f"{Path(own[-1].filename).name}, line {own[-1].lineno}"
        raise _UndecidedError(f"the proof fails at {place}: {type(error).__name__}: {error}") from error
    if problem := mismatch(theorem, claim.statement, claim.assumptions):
        raise _UndecidedError(problem)
    axioms, steps = set(theorem.axioms), list(claim.proof.steps.values())
    steps += claim.defined if isinstance(claim, OwnClaim) else ()
    for duty, proof in definedness(claim.statement, claim.assumptions, steps).items():
        if proof is None:
            raise _UndecidedError(f"the statement may be undefined: nothing shows that {duty}")
        axioms |= proof.axioms
    return tuple(sorted(axioms, key=str.lower))


def _status(claim: Claim, witness: Evaluator) -> tuple[Status, tuple[str, ...], str]:
    if clash := name_clash(claim.statement, *claim.assumptions):
        raise _UndecidedError(clash)
    if isinstance(claim, OwnClaim) and claim.doubt:
        raise _UndecidedError(claim.doubt)
    _require_assumptions(claim, witness, "the witness")
    if (truth := witness.truth(claim.statement)) is False:
        return "refuted", (), f"it is false at {witness.describe(claim.statement)}"
    if witness.undefined:
        raise _UndecidedError(f"the statement is undefined at the witness: {witness.doubt}")
    seen = "true at the witness" if truth else f"not decided at the witness: {witness.doubt}"
    doubts = []
    for number, instance in enumerate(claim.instances, 1):
        _require_assumptions(claim, at := Evaluator(instance), f"instance {number}")
        if (truth := at.truth(claim.statement)) is False:
            return "refuted", (), f"it is false at {at.describe(claim.statement)}"
        if truth is None:
            doubts.append(f"instance {number} is not decided: {at.doubt}")
    if claim.proof is not None:
        axioms = _proved(claim)
        source = " from the enclosures of the sawtooth's integrals" if trusts_enclosures(axioms) else ""
        return "proved", axioms, f"derived by the kernel{source}; {seen}"
    if doubts or not claim.instances:
        raise _UndecidedError(doubts[0] if doubts else "it has neither a proof nor instances")
    return "checked", (), f"rigorously true at each stated instance, {len(claim.instances)} in all"


def _counterexample(claim: Claim, witness: Evaluator) -> str:
    at = witness if claim.counterexample is None else Evaluator(claim.counterexample)
    _require_assumptions(claim, at, "the counterexample")
    if (truth := at.truth(claim.false_variant)) is not False:
        raise _UndecidedError("it is true at its point" if truth else f"it is not decided: {at.doubt}")
    return at.describe(claim.false_variant)


def check(claim: Claim, seconds: float = 120) -> Verdict:
    """Give `claim` its status and try to refute its false variant, within `seconds` for both."""
    if not seconds > 0:
        raise ValueError(f"seconds must be positive, got {seconds}")
    with time_limit(seconds):
        started, witness = time.monotonic(), Evaluator(claim.witness)
        try:
            status, axioms, reason = _status(claim, witness)
        except _REFUSALS as error:
            status, axioms, reason = "undecided", (), str(error)
        try:
            refuted, counterexample = True, _counterexample(claim, witness)
        except _REFUSALS as error:
            refuted, counterexample = False, str(error)
    return Verdict(claim.id, status, axioms, reason, refuted, counterexample, time.monotonic() - started)
