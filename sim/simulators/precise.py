"""Mini-batch training with real stochastic rounding, in mpmath. This is the reference simulator.

It sets mpmath's working precision, and restores the caller's before it returns or yields.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np
from mpmath import mpf, workdps

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.optimizers import State
from sgdlaws.sim.experiments.problems import Problem
from sgdlaws.sim.experiments.sites import SERVED, SITES
from sgdlaws.sim.numerics.arithmetic import Array, checked_digits, seconds_per_operation
from sgdlaws.sim.numerics.scaled import Scaled
from sgdlaws.sim.simulators.coupling import (
    bits_to_resolve,
    coupled_processes,
    may_be_biased,
    rounded_slots,
    samples_of,
)
from sgdlaws.sim.simulators.precise_formats import ServedCopy
from sgdlaws.sim.simulators.precise_samples import Batch, Rows, Vector, draw_batch, rounded_copies
from sgdlaws.sim.simulators.precise_steps import optimizer_step, rounded_in_place, sgd_step
from sgdlaws.sim.simulators.randomness import RandomSource
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.limits import Progress, require_affordable
from sgdlaws.turns import TURN

DEFAULT_DIGITS = 50


class Inputs(NamedTuple):
    """What one step of the rounded process was given."""

    batch: Batch
    forward: Rows
    backward: Rows
    labels: Vector


@dataclass(frozen=True)
class Run:
    """One run of each process: "noiseless", "unrounded", "rounded" and, if split, "forward", "backward".

    With weight_bits, "rounded" is the master and "served" its rounded copy.
    """

    iterates: dict[str, list[Vector]]  # v_0..v_T
    outputs: dict[str, Vector]  # v̄
    changed: float | None = None  # these two as in `Simulation`
    lag: float | None = None
    states: dict[str, list[State]] = field(default_factory=dict)  # the optimiser's, unless it is plain SGD


def working_digits(experiment: Experiment, split: bool = False, digits: int | None = None) -> int:
    """By default 50, or 25 more than the rounding keeps if that is more. Fewer than 10 more are refused."""
    kept = math.ceil(bits_to_resolve(experiment, split) * math.log10(2))
    if digits is None:
        return max(DEFAULT_DIGITS, kept + 25)
    if checked_digits(digits) < kept + 10:
        raise InputError("digits", f"{digits} cannot resolve this rounding; use at least {kept + 10}")
    return checked_digits(digits)


class PreciseSimulator:
    """An experiment laid out at the working precision, ready to run on any data."""

    runs_per_block = 1

    def __init__(
        self,
        experiment: Experiment,
        *,
        split: bool = False,
        shared_copy: bool = False,
        digits: int | None = None,
        on: Problem | None = None,
    ) -> None:
        self.digits = working_digits(experiment, split, digits)
        self.require_affordable(experiment, 1, split, self.digits)
        self.processes = coupled_processes(experiment, split, shared_copy)
        self.geometry = experiment.problem.geometry(self.digits)
        self._task = self.geometry if on is None else on.geometry(self.digits)
        self._training = experiment.training
        self._shared_copy = shared_copy or experiment.training.shared_copy
        self._biased = may_be_biased(experiment, shared_copy)
        self._rates = self._training.rates(self.digits).tolist()
        self._weights = self._training.weights(self.digits).tolist()
        self._precisions, self._slots = self._training.roundings(), rounded_slots(self._training)
        self._optimizer = None if self._training.takes_plain_steps else self._training.rule(self.digits)

    @staticmethod
    def require_affordable(experiment: Experiment, runs: int, split: bool, digits: int) -> None:
        M, training = experiment.problem.features, experiment.training
        processes = 5 if split else 3
        B, vectors = training.samples / training.steps, 1 if training.is_plain else training.states + 1
        operations = B * (M + 1) * (M / 30 + 6 + processes / 8) + processes * M * (5 * vectors - 4)
        operations += 0 if training.rounds_as_in_theory else 20 * M * (B + 1)
        require_affordable(
            "runs, training.steps, training.batch and problem.features",
            "use fewer, or the fast engine",
            seconds=runs * training.steps * operations * seconds_per_operation(digits),
            size=(training.steps * processes * vectors + 6 * training.batch_sizes[-1]) * M * (250 + digits),
        )

    def run(
        self,
        batches: Iterable[Batch],
        watch: Callable[[Inputs], None] | None = None,
        keep: bool = True,
        exports: Iterable[Vector] | None = None,
    ) -> Run:
        """Train every process on the same batches, one a step. `watch` is shown each step's inputs.

        Without `keep`, only the last iterate is kept. `exports` has each step's uniforms for all of the
        `rounded_slots`, one after another.
        """
        for site, _ in self._slots if exports is None else ():
            raise InputError("exports", f"{site.field} needs a uniform for each step and weight")
        export_uniforms, optimizer = iter(exports if self._slots and exports else repeat(())), self._optimizer
        with TURN, workdps(self.digits):
            optimum, size = Scaled.of(self.geometry.optimum), len(self.geometry.optimum)
            start: Vector = list(map(mpf, self._training.start or [0] * size))
            first = (
                tuple(x.tolist() for x in optimizer.first_state(np.array(start))) if optimizer else (start,)
            )
            paths = {process: [first] for process in self.processes.values()}
            current = dict.fromkeys(paths, Scaled.of(start))
            outputs = dict.fromkeys(paths, Scaled.of(self._weights[:1]) * Scaled.of(start))
            served = ServedCopy(size, keep, start, self._weights[0]) if self._training.weight_levels else None
            steps = zip(batches, self._rates, self._precisions, islice(self._weights, 1, None), strict=True)
            for t, (batch, rate, precisions, weight) in enumerate(steps):
                exact, uniforms = Scaled.of(batch.features), next(export_uniforms)
                forward, backward = rounded_copies(batch, *precisions[:2])
                if self._shared_copy:
                    backward = forward
                clean_labels = (exact @ optimum).rounded()
                labels = [y + residual for y, residual in zip(clean_labels, batch.residuals, strict=True)]
                if watch:
                    watch(Inputs(batch, forward, backward, labels))
                forward_copy, backward_copy = (
                    exact if rows is batch.features else Scaled.of(rows) for rows in (forward, backward)
                )
                share = Scaled.of([weight])
                for process, path in paths.items():
                    seen = (
                        forward_copy if process.forward else exact,
                        backward_copy if process.backward else exact,
                        labels if process.residual else clean_labels,
                    )
                    copy = served.path[-1] if served and process.weights else None
                    if optimizer:
                        rounded = partial(
                            rounded_in_place, self._slots if process.weights else (), precisions, uniforms
                        )
                        state = optimizer_step(optimizer, path[-1], seen, rate, t, copy, rounded)
                    else:
                        state = (sgd_step(current[process], *seen, rate, copy),)
                    current[process] = Scaled.of(state[0])
                    if not keep:
                        path.clear()
                    path.append(state)
                    if served and process.weights:
                        served.export(state[0], precisions[SITES.index(SERVED)], uniforms[:size], weight)
                    if weight:
                        outputs[process] += share * current[process]
            averages: dict[str, Vector] = {
                name: outputs[process].rounded() for name, process in self.processes.items()
            }
        states = {name: paths[process] for name, process in self.processes.items()}
        iterates = {name: [state[0] for state in path] for name, path in states.items()}
        run = Run(iterates, averages, states=states if optimizer else {})
        if served is None:
            return run
        iterates["served"], averages["served"] = served.path, served.output
        return replace(run, changed=served.changed, lag=served.lag)

    def draw(self, seed: int, run: int, progress: Progress | None = None) -> Iterator[Batch]:
        """The batches of one run."""
        source, steps = RandomSource(seed, run), self._training.steps
        for t, size in enumerate(self._training.batches()):
            with TURN, workdps(self.digits):
                batch = self._draw_batch(source, size)
            yield batch
            if progress:
                progress((t + 1) / steps)

    def _draw_batch(self, source: RandomSource, size: int) -> Batch:
        return draw_batch(source, self.geometry, size)

    def draw_exports(self, seed: int, run: int) -> Iterator[Vector]:
        """The uniforms that round one run's vectors. They are a stream apart from the data."""
        source = RandomSource(seed, -1 - run)
        for _ in range(self._training.steps):
            with TURN, workdps(self.digits):
                uniforms = source.uniforms(max(len(self._slots), 1) * len(self.geometry.optimum))
            yield uniforms

    def measure(self, seed: int, runs: range, progress: Progress | None = None) -> dict[str, Array]:
        """Each term's sample from each of these runs."""
        results = [
            self.run(self.draw(seed, run, progress), keep=False, exports=self.draw_exports(seed, run))
            for run in runs
        ]
        outputs = {name: np.array([r.outputs[name] for r in results]) for name in results[0].outputs}
        with TURN, workdps(self.digits):
            samples = samples_of(outputs, self._task.optimum, self._task.squared_norms, self._biased)
        if "served" in outputs:
            samples |= {term: np.array([getattr(r, term) for r in results]) for term in ("changed", "lag")}
        return {term: np.array([float(x) for x in values]) for term, values in samples.items()}


def coupled_runs(
    experiment: Experiment,
    runs: int | range,
    seed: int = 0,
    *,
    split: bool = False,
    shared_copy: bool = False,
    digits: int | None = None,
) -> Iterator[Run]:
    """The very runs that `simulate` measures with this seed. A range picks out some of them by number."""
    numbers = runs if isinstance(runs, range) else range(runs)
    PreciseSimulator.require_affordable(
        experiment, len(numbers), split, working_digits(experiment, split, digits)
    )
    simulator = PreciseSimulator(experiment, split=split, shared_copy=shared_copy, digits=digits)
    return (
        simulator.run(simulator.draw(seed, run), exports=simulator.draw_exports(seed, run)) for run in numbers
    )
