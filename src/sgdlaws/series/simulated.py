"""Means of simulations, with their standard errors. Nothing here knows a formula."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from typing import Self

import numpy as np
from mpmath import mpf, workdps
from numpy.typing import ArrayLike

from sgdlaws.evidence.statistics import Spread, leave_one_out
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import Estimate, RandomSource, Run, coupled_runs, round_stochastic, working_digits
from sgdlaws.sim.simulators.coupling import differences, samples_of
from sgdlaws.sim.simulators.estimates import simulate_rows
from sgdlaws.sim.simulators.fast import FastSimulator
from sgdlaws.sim.simulators.options import require_runnable
from sgdlaws.sim.simulators.rows import Rows
from sgdlaws.sim.simulators.workers import tally_runs
from sgdlaws.turns import TURN

TOLERANCE = 4  # standard errors


@dataclass(frozen=True)
class Measured:
    """A mean and its standard error at each place in `at`."""

    at: Array
    mean: Array
    stderr: Array
    skewness: Array  # of each mean

    @classmethod
    def of(cls, at: ArrayLike, samples: ArrayLike) -> Self:
        """From one row of independent samples for each place."""
        rows = np.asarray(samples, dtype=float)
        stderr, skewness = np.transpose([Spread.of(leave_one_out(row)[1:]) for row in rows])
        return cls(np.asarray(at, dtype=float), rows.mean(1), stderr, skewness)

    def __truediv__(self, unit: ArrayLike) -> Self:
        scale = np.asarray(unit, dtype=float)
        return type(self)(self.at, self.mean / scale, self.stderr / scale, self.skewness)

    def moved(self, at: ArrayLike, added: ArrayLike) -> Self:
        """The same means at other places, each plus a known amount."""
        return type(self)(np.asarray(at, dtype=float), self.mean + added, self.stderr, self.skewness)

    def agrees_with(self, expected: ArrayLike) -> bool:
        """Whether every mean is within four standard errors of what is expected, allowing for skewness.

        Without that allowance, a mean of 60 squares would raise a false alarm up to one time in twelve.
        """
        gaps = self.mean - np.asarray(expected, dtype=float)
        return all(
            abs(Spread(stderr, skewness).z(gap)) <= TOLERANCE if stderr else gap == 0
            for gap, stderr, skewness in zip(gaps, self.stderr, self.skewness, strict=True)
        )


def points_of(at: ArrayLike, estimates: Sequence[Estimate]) -> Measured:
    """From an estimate for each place. An estimate has no skewness."""
    means, errors = np.transpose([(estimate.mean, estimate.stderr) for estimate in estimates])
    return Measured(np.asarray(at, dtype=float), means, errors, np.zeros_like(means))


def rounding_errors(
    value: float | Callable[[RandomSource], mpf], bits: int, count: int, seed: int = 0
) -> Array:
    """The errors of `count` stochastic roundings of a number, or of fresh draws `value(source)`."""
    errors = []
    with TURN, workdps(30 + bits // 3):
        source = RandomSource(seed, bits)
        for _ in range(count):
            x = value(source) if callable(value) else mpf(value)
            errors.append(float(round_stochastic(x, bits, source.uniform()) - x))
    return np.array(errors)


def _outputs(iterates: Array, output: str, horizons: Sequence[int]) -> Array:
    """The output after each number of steps."""
    if output == "last":
        return iterates[list(horizons)]
    sums = np.cumsum(iterates, axis=0)
    return np.array([sums[steps - 1] / steps for steps in horizons])


def sample_terms(experiment: Experiment, horizons: Sequence[int], runs: Iterable[Run]) -> dict[str, Array]:
    """Each term's sample from each run, had it stopped after each of `horizons`: a row a horizon."""
    output, digits = experiment.training.output, working_digits(experiment, split=True)
    if output not in ("last", "uniform"):
        raise InputError("training.output", "only the last iterate and the uniform average can stop early")
    geometry = experiment.problem.geometry(digits)
    factor = geometry.factor.astype(float)

    def sample(run: Run) -> dict[str, Array]:
        with TURN, workdps(digits):
            outputs = {name: _outputs(np.array(v), output, horizons) for name, v in run.iterates.items()}
            gaps = differences(outputs, geometry.optimum)
        return {term: ((gap.astype(float) @ factor) ** 2).sum(1) for term, gap in gaps.items()}

    samples = list(map(sample, runs))
    return {term: np.array([each[term] for each in samples]).T for term in samples[0]}


def simulate_curve(
    experiment: Experiment, horizons: Sequence[int], runs: int, seed: int = 0, *, split: bool = False
) -> dict[str, Measured]:
    """The terms of the risk along the same runs, so the errors at different horizons are correlated."""
    samples = sample_terms(experiment, horizons, coupled_runs(experiment, runs, seed, split=split))
    return {term: Measured.of(horizons, rows) for term, rows in samples.items()}


def _need_split(terms: Sequence[str]) -> bool:
    return not {"forward", "backward", "cross"}.isdisjoint(terms)


def _stopped(experiment: Experiment, steps: int) -> Experiment:
    start = experiment.training.tail_from
    return experiment.with_(steps=steps, tail_from=start and min(start, steps - 1))


def simulate_reused(experiment: Experiment, horizons: Sequence[int], runs: int, batches: int) -> Measured:
    """The variance after each of `horizons`, if each run cycles through its first few `batches`."""
    data, rows = list(islice(FastSimulator(experiment).draw(0, range(runs)), batches)), []
    for steps in horizons:
        simulator = FastSimulator(_stopped(experiment, steps))
        outputs = simulator.run(islice(cycle(data), steps), runs)
        rows.append(simulator.features.squared_norms(outputs["unrounded"] - outputs["noiseless"]))
    return Measured.of(horizons, rows)


def simulate_stopped(
    experiment: Experiment, horizons: Sequence[int], runs: int, terms: Sequence[str] = ("rounding", "excess")
) -> dict[str, Measured]:
    """By the fast engine, with fresh runs of each length. A schedule is fitted to each.

    As in `learning_curve`, the output of a tail that has not yet started is the latest iterate.
    """
    split = _need_split(terms)
    samples: dict[str, list[Array]] = {term: [] for term in terms}
    for seed, steps in enumerate(horizons):
        require_runnable(stopped := _stopped(experiment, steps), "fast", runs, split, False, None)
        tallies = tally_runs(FastSimulator(stopped, split=split), runs, seed, 1, lambda _: None, keep=True)
        for term in terms:
            samples[term].append(np.concatenate(tallies[term].kept))
    return {term: Measured.of(horizons, rows) for term, rows in samples.items()}


def simulate_each(at: ArrayLike, experiments: Iterable[Experiment], runs: int) -> dict[str, Measured]:
    """The terms from the mpmath simulator. Each experiment has its own seed, so errors are independent."""
    samples = [_samples(experiment, runs, seed) for seed, experiment in enumerate(experiments)]
    return {term: Measured.of(at, [each[term] for each in samples]) for term in samples[0]}


def _samples(experiment: Experiment, runs: int, seed: int) -> dict[str, Array]:
    outputs = [run.outputs for run in coupled_runs(experiment, runs, seed)]
    by_process = {name: np.array([each[name] for each in outputs]) for name in outputs[0]}
    geometry = experiment.problem.geometry(digits := working_digits(experiment, split=False))
    with TURN, workdps(digits):
        return samples_of(by_process, geometry.optimum, geometry.squared_norms, added=False)


def measure_rows(
    at: ArrayLike, experiments: Iterable[Experiment], rows: Rows, terms: Sequence[str], runs: int = 200
) -> dict[str, Measured]:
    """The terms on real rows, of one experiment for each place in `at`, each with its own seed."""
    split = _need_split(terms)
    results = [
        simulate_rows(experiment, rows, runs=runs, seed=seed, split=split).estimates
        for seed, experiment in enumerate(experiments)
    ]
    return {term: points_of(at, [result[term] for result in results]) for term in terms}
