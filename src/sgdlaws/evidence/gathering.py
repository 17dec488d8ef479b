"""Evidence for claims: choose where to simulate each, share the simulations, and weigh them."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Self

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.evidence.catalogue import SETUPS
from sgdlaws.evidence.errors import NotSimulableError
from sgdlaws.evidence.findings import Findings
from sgdlaws.evidence.recordings import Recordings
from sgdlaws.evidence.setups import Setup, setup_at
from sgdlaws.evidence.weighing import is_about_chance, recorder_for, require_assumptions, weigh
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.validation.fields import checked, whole
from sgdlaws.sim.validation.limits import Progress

SEED = 0


def find_claim(name: str, claims: Mapping[str, Claim] = CLAIMS) -> Claim:
    if name in claims:
        return claims[name]
    near = (
        difflib.get_close_matches(name.lower(), claims, n=1) or [x for x in claims if name.lower() in x][:1]
    )
    advice = f"did you mean {near[0]}?" if near else "`sgdlaws verify --list` names them all"
    raise InputError("claim", f"there is no {name!r}; {advice}")


def setups_for(claim: Claim) -> tuple[Setup, ...]:
    """Those of the catalogue, or else the point at which the claim's false variant fails."""
    if not is_about_chance(claim):
        return ()
    if claim.id in SETUPS and claim.statement == CLAIMS[claim.id].statement:
        return SETUPS[claim.id]
    return (setup_at(claim.counterexample or claim.witness),)


class Gathering:
    """Starts the simulations of some claims, in their own setups unless `setups` is given."""

    def __init__(
        self, claims: Sequence[Claim], seed: int = SEED, workers: int = 1, setups: Sequence[Setup] = ()
    ) -> None:
        self._claims, self._seed = claims, checked("seed", whole(0), seed)
        self._setups: dict[str, Sequence[Setup]] = {claim.id: () for claim in claims}
        self._obstacles: dict[str, list[str]] = {claim.id: [] for claim in claims}
        for claim in claims:
            try:
                self._setups[claim.id] = setups or setups_for(claim)
            except NotSimulableError as error:
                self._obstacles[claim.id].append(str(error))
        requests = [
            (recorder, setup.runs)
            for claim in claims
            for setup in self._setups[claim.id]
            if (recorder := recorder_for(claim, setup, self._seed))
        ]
        self._recordings = Recordings(requests, checked("workers", whole(1, 256), workers))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._recordings.cancel()

    def finish(self, progress: Progress = lambda _: None, *, assume: bool = True) -> list[Findings]:
        self._recordings.wait(lambda done: progress(0.8 * done))
        findings = []
        for claim in self._claims:
            evidence, obstacles = [], list(self._obstacles[claim.id])
            for setup in self._setups[claim.id]:
                recorder = recorder_for(claim, setup, self._seed)
                recording = self._recordings[recorder, setup.runs] if recorder else None
                try:
                    if assume and not setup.is_witness:
                        require_assumptions(claim, setup)
                    evidence.append(weigh(claim, setup, self._seed, recording))
                except NotSimulableError as error:
                    obstacles.append(str(error))
            findings.append(Findings(claim.id, tuple(evidence), tuple(obstacles)))
            progress(0.8 + 0.2 * len(findings) / len(self._claims))
        return findings


def evidence_for(
    claim: Claim | str, *setups: Setup, seed: int = SEED, workers: int = 1, assume: bool = True
) -> Findings:
    """Simulate one claim, given by itself or by its id: as `sgdlaws verify` does, or in your own `setups`.

    Those must meet the claim's assumptions. Pass `assume=False` to see what happens where they do not.
    """
    claim = find_claim(claim) if isinstance(claim, str) else claim
    for setup in setups if assume else ():
        require_assumptions(claim, setup)
    with Gathering([claim], seed, workers, setups) as gathering:
        return gathering.finish(assume=assume and not setups)[0]
