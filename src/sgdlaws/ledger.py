"""The ledger: for each claim, what the checker decided and what the simulations found."""

import re
import runpy
import sys
import traceback
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from sgdlaws.conjectures import Conjecture, Outcome, search
from sgdlaws.derivations.checker import Status, Verdict, check
from sgdlaws.derivations.checker.verdicts import OwnClaim, trusts_enclosures
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.display.dependence import rests_on
from sgdlaws.derivations.display.in_full import Notation, in_text, notation_of
from sgdlaws.derivations.kernel import KernelError, formula
from sgdlaws.evidence.findings import Evidence, Findings
from sgdlaws.evidence.gathering import SEED, Gathering, find_claim
from sgdlaws.evidence.weighing import is_about_chance
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.storage import legal_name, require_room
from sgdlaws.sim.validation.fields import checked, whole
from sgdlaws.sim.validation.limits import Progress

_PROOFS_SHARE = 0.8  # of the progress bar


@dataclass(frozen=True)
class Entry:
    """One claim's line in the ledger."""

    id: str
    topic: str
    title: str
    status: Status
    reason: str  # for the status
    axioms: tuple[str, ...] = ()
    mistake: str = ""  # the false variant in words
    variant_refuted: bool | None = None  # None if it has no false variant
    counterexample: str = ""  # to the false variant, or why there is none
    evidence: tuple[Evidence, ...] = ()
    obstacles: tuple[str, ...] = ()  # why a simulation that was due could not be made
    search: Outcome | None = None  # for a conjecture
    as_read: tuple[str, str] | None = None  # the statement and the assumptions of a claim made by `claim`
    statement: str = ""
    assumptions: tuple[str, ...] = ()
    notation: tuple[Notation, ...] = ()
    false_variant: str = ""
    rests_on: tuple[str, ...] = ()  # the claims that establish the ranges of α, β and χ that it assumes

    @property
    def by_enclosure(self) -> bool:
        """Whether its own proof trusts the enclosures, besides the kernel."""
        return trusts_enclosures(self.axioms)

    @property
    def slack(self) -> float | None:
        """The ratio of bound to measurement, in the simulation where it is least."""
        return min((piece.slack for piece in self.evidence), default=None)

    @property
    def tested(self) -> bool:
        """Whether a simulation was close enough to the statement to test it."""
        return any(piece.tests or not piece.agrees for piece in self.evidence)

    @property
    def failures(self) -> list[str]:
        found = [f"{self.status}: {self.reason}"] if self.status in ("refuted", "undecided") else []
        if self.variant_refuted is False:
            found.append(f"its false variant is not refuted: {self.counterexample}")
        return found + [
            f"the simulation disagrees, z = {piece.z:+.1f} ({piece.setting})"
            for piece in self.evidence
            if not piece.agrees
        ]


class Listed(NamedTuple):
    topic: str
    claim: Claim | Conjecture
    file: Path | None


def listing(names: Sequence[str]) -> list[Listed]:
    """What ids, and Python files that define `CLAIMS`, stand for. No names means every claim."""
    chosen: dict[str, Listed] = {}
    for name in dict.fromkeys(names or CLAIMS):
        file = Path(name) if name.lower().endswith(".py") else None
        if file:
            found = [Listed(file.stem, claim, file) for claim in _claims_in(file)]
        else:
            found = [Listed((ours := find_claim(name)).topic, ours, None)]
        for listed in found:
            if chosen.setdefault(listed.claim.id, listed).claim is not listed.claim:
                raise InputError(name, f"two different claims are called {listed.claim.id!r}")
    return list(chosen.values())


def select(names: Sequence[str]) -> list[tuple[str, Claim]]:
    """The topics and the claims of a `listing`, without its conjectures."""
    return [(topic, claim) for topic, claim, _ in listing(names) if isinstance(claim, Claim)]


def _mistake_in(path: Path, error: BaseException) -> InputError:
    """What went wrong in a file of claims, and on which of its lines."""
    lines = [
        frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)
    ]
    place = f"{path}, line {lines[-1]}" if lines else str(path)
    if isinstance(error, InputError | KernelError):
        return InputError(place, str(error))
    cause = f"running it raised {type(error).__name__}: {' '.join(str(error).split())}"
    if "truth value of Relational" in cause:
        cause += ". Write 0 <= x <= 1 as two relations, and use & and | for `and` and `or`"
    return InputError(place, cause)


def _claims_in(path: Path) -> list[Claim | Conjecture]:
    if not path.is_file():
        raise InputError(str(path), "there is no such file")
    try:
        with redirect_stdout(sys.stderr):
            found = runpy.run_path(str(path)).get("CLAIMS")
    except (Exception, SystemExit) as error:  # the file is the user's own program, and may raise anything
        raise _mistake_in(path, error) from None
    claims = list(found.values()) if isinstance(found, Mapping) else found
    if not (isinstance(claims, list | tuple) and claims):
        raise InputError(str(path), "must define CLAIMS, a list or tuple of at least one claim")
    for place, claim in enumerate(claims, 1):
        if not isinstance(claim, Claim | Conjecture):
            what = f"entry {place} is of type {type(claim).__name__}"
            raise InputError(str(path), f"must define CLAIMS from claim(...) and Conjecture(...), but {what}")
        try:
            for part in (
                (claim.statement, claim.false_variant, *claim.given) if isinstance(claim, Claim) else ()
            ):
                formula(part)
        except KernelError as error:
            raise InputError(str(path), f"claim {claim.id}: {error}") from None
    return list(claims)


def _searched(topic: str, conjecture: Conjecture, folder: Path, seed: int) -> Entry:
    outcome = search(conjecture, seed=seed)
    if outcome.status == "refuted":
        # Escaped and not dropped, so that two ids never share a file.
        name = re.sub(r"[^A-Za-z0-9_-]", lambda match: f"+{ord(match[0]):x}+", conjecture.id)
        try:
            outcome.save(target := folder / legal_name(f"{topic}.{name}", ".toml"))
            outcome = replace(outcome, file=str(target))
        except InputError as error:  # the verdicts are worth more than the file
            outcome = replace(outcome, notes=(*outcome.notes, f"not saved: {error}"))
    title = conjecture.title or str(conjecture.statement)
    entry = Entry(conjecture.id, topic, title, outcome.status, outcome.reason, search=outcome)
    return replace(entry, statement=str(conjecture.statement), assumptions=tuple(map(str, conjecture.given)))


def _checked(topic: str, claim: Claim, verdict: Verdict, found: Findings) -> Entry:
    entry = Entry(claim.id, topic, claim.title, verdict.status, verdict.reason, verdict.axioms)
    entry = replace(
        entry,
        evidence=found.evidence,
        obstacles=found.obstacles,
        as_read=getattr(claim, "as_read", None),
        statement=in_text(claim.statement),
        assumptions=tuple(dict.fromkeys(map(in_text, claim.assumptions))),
        notation=notation_of(claim),
        rests_on=rests_on(claim),
    )
    if isinstance(claim, OwnClaim) and not (claim.has_own_variant or verdict.passed):
        return entry  # nobody asked for this variant, so it cannot fail the claim
    return replace(
        entry,
        mistake=claim.mistake,
        false_variant=in_text(claim.false_variant),
        variant_refuted=verdict.variant_refuted,
        counterexample=verdict.counterexample,
    )


def verify(
    *names: str,
    seed: int = SEED,
    workers: int = 1,
    save: Path | None = None,
    progress: Progress = lambda _: None,
) -> list[Entry]:
    """Prove the named claims, refute their false variants and simulate both. See `listing` for the names.

    A conjecture is searched instead, and a counterexample is saved in the folder `save`, or else beside its
    file. The proofs share lemmas, so they run here while the `workers` simulate. The result does not depend
    on how many there are.
    """
    seed = checked("seed", whole(0), seed)
    if save is not None:
        if not Path(save).is_dir():
            raise InputError("save", f"{save} is not a folder")
        require_room(Path(save), "save")
    chosen = listing(names)
    claims = [(topic, claim) for topic, claim, _ in chosen if isinstance(claim, Claim)]
    # A claim with no point that meets its assumptions has nowhere to be simulated.
    placed = [claim for _, claim in claims if claim.witness or not isinstance(claim, OwnClaim)]
    verdicts, entries = {}, {}
    with Gathering(placed, seed, workers) as gathering:
        for done, (topic, claim, file) in enumerate(chosen, 1):
            with redirect_stdout(sys.stderr):  # a proof may print, and stdout may be for JSON
                if isinstance(claim, Claim):
                    verdicts[claim.id] = check(claim)
                else:
                    entries[claim.id] = _searched(topic, claim, Path(save or (file or Path()).parent), seed)
            progress(_PROOFS_SHARE * done / len(chosen))
        findings = gathering.finish(lambda done: progress(_PROOFS_SHARE + (1 - _PROOFS_SHARE) * done))
    by_id = {found.id: found for found in findings}
    for topic, claim in claims:
        unplaced = Findings(claim.id, (), ("it has no witness",) * is_about_chance(claim))
        entries[claim.id] = _checked(topic, claim, verdicts[claim.id], by_id.get(claim.id, unplaced))
    return [entries[claim.id] for _, claim, _ in chosen]
