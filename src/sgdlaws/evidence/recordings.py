"""Runs the simulations that claims ask for: each once, in pieces, on as many cores as are offered."""

import warnings
from collections.abc import Generator, Iterable
from dataclasses import replace
from functools import reduce
from itertools import islice

from joblib import delayed

from sgdlaws.sim.simulators.recording import Recorder, Recording, joined, seconds_per_run
from sgdlaws.sim.simulators.workers import parallel
from sgdlaws.sim.validation.limits import Progress, require_affordable

Request = tuple[Recorder, int]  # and the number of runs

_PIECE_SECONDS = 0.7
_KEPT = 32  # recordings, so that a notebook's claims share them from call to call
_RECORDINGS: dict[Request, Recording] = {}


def _serves(made: Request, wanted: Request) -> bool:
    """The extras change no draw, so a recording with more of them serves as well."""
    return _merged(wanted, made) == made


def _merged(request: Request, other: Request) -> Request:
    """`request`, with the extras of `other` too if that asks for the same runs."""
    (mine, runs), (theirs, their_runs) = request, other
    if runs != their_runs or mine != replace(theirs, gradients=mine.gradients, shared_copy=mine.shared_copy):
        return request
    gradients, shared_copy = mine.gradients or theirs.gradients, mine.shared_copy or theirs.shared_copy
    return replace(mine, gradients=gradients, shared_copy=shared_copy), runs


def _pieces(recorder: Recorder, runs: int) -> list[range]:
    size = max(1, int(_PIECE_SECONDS / seconds_per_run(recorder.experiment)))
    return [range(runs)[first : first + size] for first in range(0, runs, size)]


def _require_affordable(recorder: Recorder, runs: int) -> None:
    training, features = recorder.experiment.training, recorder.experiment.problem.features
    draws = 0 if recorder.iterates_only else 5 * max(training.batch_sizes)
    numbers = runs * training.steps * features * (6 + draws)
    require_affordable(
        "runs, training.steps, training.batch and problem.features",
        "use fewer",
        seconds=runs * seconds_per_run(recorder.experiment),
        size=numbers * (300 if recorder.kept_digits else 30),
    )


class Recordings:
    """With several workers the simulations start at once, and go on while the caller does other work."""

    def __init__(self, requests: Iterable[Request], workers: int) -> None:
        self._made = dict(_RECORDINGS)
        missing = [x for x in dict.fromkeys(requests) if not any(_serves(made, x) for made in self._made)]
        for request in missing:
            _require_affordable(*request)
        self._pieces = {reduce(_merged, missing, request): _pieces(*request) for request in missing}
        tasks = [
            delayed(recorder.record)(runs)
            for (recorder, _), pieces in self._pieces.items()
            for runs in pieces
        ]
        share = parallel(
            max(1, min(workers, len(tasks))), return_as="generator", pre_dispatch="all", batch_size=1
        )
        self._results: Generator[Recording, None, None] = share(tasks)

    def wait(self, progress: Progress) -> None:
        total, done = sum(map(len, self._pieces.values())), 0
        for request, pieces in self._pieces.items():
            parts = []
            for part in islice(self._results, len(pieces)):
                parts.append(part)
                progress((done := done + 1) / total)
            self._made[request] = _RECORDINGS[request] = joined(parts)
            if len(_RECORDINGS) > _KEPT:
                del _RECORDINGS[next(iter(_RECORDINGS))]
        next(self._results, None)  # lets joblib see that it has finished

    def cancel(self) -> None:
        """Stop what is still running. joblib would warn of the unused results, on top of the real error."""
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            self._results.close()

    def __getitem__(self, request: Request) -> Recording:
        return next(recording for made, recording in self._made.items() if _serves(made, request))
