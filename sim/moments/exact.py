"""The exact risk, its learning curve, and the moments of every iterate."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.moments.averaging import RunningOutput
from sgdlaws.sim.moments.methods import (
    STEPWISE,
    Method,
    choose_form,
    choose_method,
    describe_method,
    describe_solution,
)
from sgdlaws.sim.moments.recursion import PARTS, states
from sgdlaws.sim.moments.scale.solution import solve
from sgdlaws.sim.numerics.arithmetic import Array, Real, arithmetic
from sgdlaws.sim.stability import warn_if_unstable, warn_of_overflow
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, list_of, whole
from sgdlaws.sim.validation.limits import Progress, require_affordable

TERMS = ("approximation", *PARTS, "rounding", "excess", "total")


@dataclass(frozen=True)
class Risk:
    """E(y − z·v̄)² for the output v̄, term by term. No term is negative."""

    approximation: Real  # the error of the best second layer, above σ²
    bias: Real  # the excess with no rounding and no residual
    variance: Real  # what the residual adds to that
    forward: Real  # what rounding the forward pass alone adds
    backward: Real  # what rounding the backward pass alone adds
    cross: Real  # what rounding both adds beyond those two
    rounding: Real  # forward + backward + cross
    excess: Real  # bias + variance + rounding = E‖v̄ − v*‖²_K
    total: Real  # σ² + approximation + excess
    method: Method


@dataclass(frozen=True)
class LearningCurve:
    """The risk of one run, were it stopped after each of `steps`."""

    steps: tuple[int, ...]
    risks: tuple[Risk, ...]

    def term(self, name: str) -> Array:
        """One field of `Risk` along the curve."""
        return np.array([getattr(point, name) for point in self.risks])


@dataclass(frozen=True)
class MomentPath:
    """The moments of e_t = v_t − v* for t = 0..T, in the coordinates that are rounded."""

    mean: Array  # E e_t, of shape (T+1, M)
    second: Array  # C_t = E e_t e_tᵀ, of shape (T+1, M, M)
    parts: dict[str, Array]  # C_t split into bias, variance, forward, backward and cross


def risk(
    experiment: Experiment,
    *,
    method: str = "auto",
    digits: int | None = None,
    progress: Progress | None = None,
) -> Risk:
    """The exact risk under true stochastic rounding, in float64 or in mpmath with `digits` digits.

    "diagonal" costs O(M) a step and "dense" O(M³). "collocation" costs log T · log M in all, and "leap" is
    the same with fewer panels, for searches. "estimate" stands in for "dense" where that is too slow.
    "auto" chooses by size, and the result's `method` says which it took and how accurate that is.
    """
    return _curve(experiment, [experiment.training.steps], method, digits, progress).risks[0]


def learning_curve(
    experiment: Experiment,
    horizons: Iterable[int] | None = None,
    *,
    method: str = "auto",
    digits: int | None = None,
    progress: Progress | None = None,
) -> LearningCurve:
    """The risk after each number of steps in `horizons`, by default up to 100 spread over a log scale.

    It is one run, so a schedule keeps its full length. Until a tail starts, its output is the latest iterate.
    """
    steps = experiment.training.steps
    if horizons is None:
        # The last is exact, though float64 may not hold it.
        horizons = [*np.geomspace(1, float(steps), 100).round().tolist()[:-1], steps]
    stops = sorted(set(checked("horizons", list_of(whole(1, steps)), list(horizons))))
    if not stops:
        raise InputError("horizons", "is empty")
    return _curve(experiment, stops, method, digits, progress)


def _curve(
    experiment: Experiment, horizons: list[int], method: str, digits: int | None, progress: Progress | None
) -> LearningCurve:
    method = choose_method(experiment, method, digits)
    if method in STEPWISE:
        risks = _step_by_step(experiment, horizons, method, digits, progress)
    else:
        risks = _at_scale(experiment, horizons, method, progress)
    if any(point.total == math.inf for point in risks):
        warn_of_overflow(experiment)
    return LearningCurve(tuple(horizons), risks)


def _at_scale(
    experiment: Experiment, horizons: list[int], method: str, progress: Progress | None
) -> tuple[Risk, ...]:
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        solution = solve(experiment, horizons, method == "leap", progress)
    warn_if_unstable(experiment)  # after any refusal, which is to be the only message
    how, modes = describe_solution(experiment, method, solution), solution.modes
    return tuple(
        _assemble(row.tolist(), modes.approximation, modes.effective_noise, how) for row in solution.rows
    )


def _step_by_step(
    experiment: Experiment, horizons: list[int], method: str, digits: int | None, progress: Progress | None
) -> tuple[Risk, ...]:
    training = experiment.training
    with arithmetic(digits) as numbers, np.errstate(over="ignore", invalid="ignore"):
        form = choose_form(experiment, method, digits)
        warn_if_unstable(experiment)
        rates = training.rates(digits)
        output = RunningOutput(form, training, rates, numbers)
        wanted, last = {horizon - output.lag for horizon in horizons}, horizons[-1] - output.lag
        rows = []
        for t, state in zip(range(last + 1), states(form, training, rates, numbers), strict=False):
            output.include(t, state)
            if t in wanted:
                # Only an overflow makes a NaN, and what overflowed was positive.
                rows.append([numbers.number(x if x == x else math.inf) for x in output.terms()])
            if progress:
                progress((t + 1) / (last + 1))
        how = describe_method(experiment, form, numbers)
        approximation, floor = form.spectrum.approximation, form.spectrum.effective_noise
        return tuple(_assemble(row, approximation, floor, how) for row in rows)


def _assemble(parts: list[Real], approximation: Real, floor: Real, method: Method) -> Risk:
    bias, variance, forward, backward, cross = parts
    rounding = forward + backward + cross
    excess = bias + variance + rounding
    return Risk(
        approximation, bias, variance, forward, backward, cross, rounding, excess, floor + excess, method
    )


def moment_path(experiment: Experiment, *, digits: int | None = None) -> MomentPath:
    """E e_t and C_t at every step, by the dense recursion. For small cases: it stores them all."""
    problem, training = experiment.problem, experiment.training
    training.require_covered()
    size = 25 * (training.steps + 1) * problem.features**2 * (8 if digits is None else 300 + digits)
    require_affordable("training.steps and problem.features", "use fewer", seconds=0, size=size)
    with arithmetic(digits) as numbers, np.errstate(over="ignore", invalid="ignore"):
        form = choose_form(experiment, choose_method(experiment, "dense", digits), digits)
        warn_if_unstable(experiment)
        path = list(states(form, training, training.rates(digits), numbers))
        basis = problem.geometry(digits).eigenvectors
        mean = np.array([state.error for state in path]) @ basis.T
        covariances = basis @ np.stack([state.parts for state in path], axis=1) @ basis.T
        parts = dict(zip(PARTS, covariances, strict=True))
        parts["bias"] = parts["bias"] + mean[:, :, None] * mean[:, None, :]
        second = np.sum(list(parts.values()), axis=0)
    if digits is None and not np.isfinite(second).all():
        warn_of_overflow(experiment)
    return MomentPath(mean, second, parts)
