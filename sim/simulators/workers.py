"""Sharing the runs among joblib's workers, with a result that does not depend on how many there are."""

import multiprocessing
import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, reduce
from typing import Any, Protocol

from joblib import Parallel, delayed

from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators.tally import Tally
from sgdlaws.sim.validation.limits import Progress
from sgdlaws.turns import TURN

Tallies = dict[str, Tally]
MAX_WORKERS = 256


class Simulator(Protocol):
    @property
    def digits(self) -> int | None: ...

    @property
    def runs_per_block(self) -> int: ...

    def measure(self, seed: int, runs: range, progress: Progress | None = None) -> dict[str, Array]: ...


def parallel(workers: int, **options: Any) -> Parallel:
    """joblib's `Parallel`, with worker processes that end when this one does, even if it is killed."""
    return Parallel(workers, initializer=_end_with_parent, initargs=(_lifeline()[0],), **options)


@cache
def _lifeline() -> tuple[Any, Any]:
    """A pipe that nothing is sent down. The system closes our end of it, however this process ends."""
    return multiprocessing.Pipe(duplex=False)


def _end_with_parent(lifeline: Any) -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def tally_runs(
    simulator: Simulator, runs: int, seed: int, workers: int, progress: Progress, keep: bool = False
) -> Tallies:
    """The tasks depend on the experiment alone and are added in order, so even the roundoff is the same."""
    blocks = -(-runs // simulator.runs_per_block)
    size = -(-blocks // MAX_WORKERS) * simulator.runs_per_block
    tasks = [range(first, min(first + size, runs)) for first in range(0, runs, size)]

    def here() -> Iterator[Tallies]:
        for task in tasks:
            yield _tally_task(simulator, seed, task, _within(task, range(runs), progress), keep)

    def shared() -> Iterator[Tallies]:
        # The kernels release the GIL, so threads will do. A backend that the caller chose comes first.
        prefer = "threads" if simulator.digits is None else "processes"
        share = parallel(min(workers, len(tasks)), prefer=prefer, return_as="generator", max_nbytes=None)
        results = share(delayed(_tally_task)(simulator, seed, task, None, keep) for task in tasks)
        for done, tallies in enumerate(results, start=1):
            progress(done / len(tasks))
            yield tallies

    return _total(here() if workers == 1 else shared())


def _tally_task(
    simulator: Simulator, seed: int, task: range, progress: Progress | None, keep: bool
) -> Tallies:
    def tally(block: range) -> Tallies:
        samples = simulator.measure(seed, block, progress and _within(block, task, progress))
        return {term: Tally.of(values, keep=keep) for term, values in samples.items()}

    size = simulator.runs_per_block
    blocks = (task[first : first + size] for first in range(0, len(task), size))
    if simulator.digits is None:
        return _total(map(tally, blocks))
    with TURN:
        return _total(map(tally, blocks))


def _within(part: range, runs: range, progress: Progress) -> Progress:
    return lambda fraction: progress((part.start - runs.start + fraction * len(part)) / len(runs))


def _total(parts: Iterable[Tallies]) -> Tallies:
    return reduce(lambda total, part: {term: total[term] + part[term] for term in total}, parts)
