"""One quantity over a family of experiments: a formula, its bounds, its exact value or its simulation."""

from collections.abc import Iterable, Sequence

import numpy as np
from mpmath import workdps
from numpy.typing import ArrayLike

from sgdlaws.bounding import bounds, evaluate
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.figures.measurements import Measured
from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.moments import risk
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import coupled_runs, working_digits
from sgdlaws.sim.simulators.coupling import squared_errors

Band = tuple[Array, Array]


def formula_values(term: Term, experiments: Iterable[Experiment]) -> Array:
    return np.array([evaluate(term, experiment) for experiment in experiments])


def exact_values(term: str, experiments: Iterable[Experiment]) -> Array:
    return np.array([float(getattr(risk(experiment), term)) for experiment in experiments])


def statement_band(statement: Term, experiments: Sequence[Experiment]) -> Band:
    """The outer sides of lower ≤ term ≤ upper. The statement's conditions are the caller's to meet."""
    below, above = statement.args
    return formula_values(below.lhs, experiments), formula_values(above.rhs, experiments)


def matched_bands(experiments: Iterable[Experiment]) -> dict[str, Band]:
    """Each term's matched bounds. NaN stands for a side whose condition fails."""
    found = [bounds(experiment, method="matched").intervals for experiment in experiments]

    def side(term: str, name: str) -> Array:
        return np.array([getattr(intervals[term], name) for intervals in found], dtype=float)

    return {term: (side(term, "lower"), side(term, "upper")) for term in found[0]}


def inside(values: ArrayLike, band: Band) -> bool:
    """Whether every value lies in the band. A missing side fails."""
    return bool(np.all((band[0] <= np.asarray(values)) & (np.asarray(values) <= band[1])))


def simulate_each(at: ArrayLike, experiments: Iterable[Experiment], runs: int) -> dict[str, Measured]:
    """The terms from the mpmath simulator. Each experiment has its own seed, so errors are independent."""
    samples = [_samples(experiment, runs, seed) for seed, experiment in enumerate(experiments)]
    return {term: Measured.of(at, [each[term] for each in samples]) for term in samples[0]}


def _samples(experiment: Experiment, runs: int, seed: int) -> dict[str, Array]:
    outputs = [run.outputs for run in coupled_runs(experiment, runs, seed)]
    by_process = {name: np.array([each[name] for each in outputs]) for name in outputs[0]}
    geometry = experiment.problem.geometry(digits := working_digits(experiment, split=False))
    with workdps(digits):
        return squared_errors(by_process, geometry.optimum, geometry.factor)
