"""The terms of an experiment at scale, what they cost, and how accurate they are."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.problems import PowerLaw, has_closed_spectrum
from sgdlaws.sim.experiments.training import Bits
from sgdlaws.sim.moments.scale import estimate
from sgdlaws.sim.moments.scale.dynamics import Dynamics
from sgdlaws.sim.moments.scale.lines import Lines, aligned_lines, rotated_lines, unrounded_lines
from sgdlaws.sim.moments.scale.marching import March, ringing_steps
from sgdlaws.sim.moments.scale.modes import Modes, modes_of
from sgdlaws.sim.moments.scale.panels import SHORTEST
from sgdlaws.sim.moments.scale.stages import Stage, stages_of
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.stability import stability_threshold
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.limits import Progress

_ACCURACY = 2e-7  # above the worst that benchmarks/risk_accuracy.py finds
_NEAREST = 1e-8  # to the threshold, as a fraction of it


class Solution(NamedTuple):
    rows: list[Array]  # the terms at each horizon, as in PARTS
    modes: Modes
    accuracy: float
    cross_accuracy: float
    mehler_error: float


def solve(experiment: Experiment, horizons: list[int], leaps: bool, progress: Progress | None) -> Solution:
    training = experiment.training
    margin = 1 - training.peak_rate / stability_threshold(experiment)
    # Near the threshold the feedback multiplies every error, though by no more than the number of steps.
    nearness = max(abs(margin), 1 / training.steps)
    if nearness < _NEAREST:
        raise InputError(
            "training.lr",
            f"is within the limit of {_NEAREST:g} of the stability threshold, where float64 cannot follow "
            "so long a run; lower it",
        )
    modes, lines_at, is_estimate = _model(experiment)
    cross_errors = [0.0]

    @lru_cache(maxsize=4)
    def dynamics_at(forward_bits: Bits, backward_bits: Bits) -> Dynamics:
        lines = lines_at(forward_bits, backward_bits)
        cross_errors.append(lines.cross_error)
        return Dynamics(modes, lines, training.batch)

    march = March(modes, training, horizons, leaps=leaps, stable=margin > 0)
    rows = march.run(stages_of(training), dynamics_at, progress)

    accuracy = _ACCURACY + 1e-10 / nearness
    # An error in the rate of an exponential growth counts once for each e-fold.
    if is_estimate:
        error, cross_error = estimate.MEASURED_ERRORS[type(experiment.problem)]
        growth = max(march.cross_elasticity / 4, 1)
        cross_accuracy = math.expm1(min(math.log1p(cross_error) * growth, 700))
        return Solution(rows, modes, accuracy + error, accuracy + cross_accuracy, 0.0)
    error = max(cross_errors)
    return Solution(rows, modes, accuracy, accuracy + error * (2 + march.cross_elasticity), error)


def _model(experiment: Experiment) -> tuple[Modes, Callable[[Bits, Bits], Lines], bool]:
    """The modes, their lines at given precisions, and whether those are only an estimate."""
    problem, modes = experiment.problem, modes_of(experiment)
    if not experiment.training.is_rounded:
        return modes, lambda *_: unrounded_lines(modes), False
    if isinstance(problem, PowerLaw) and problem.layer == "rotated":
        return modes, partial(rotated_lines, problem, modes), False
    if isinstance(problem, PowerLaw) and problem.layer == "aligned":
        return modes, partial(aligned_lines, modes), False
    estimator = estimate.Estimator(problem.geometry(), modes)
    return estimator.modes, estimator.lines, True


def seconds_to_solve(experiment: Experiment, stages: list[Stage], is_estimate: bool) -> float:
    """Roughly, on one core, and apart from decomposing K and from the rounding integrals."""
    problem = experiment.problem
    M = problem.features
    if has_closed_spectrum(problem):
        size, top = min(M, 12 * (1 + problem.a * math.log(M))), 1.0
    else:
        size, top = M, problem.spectrum().eigenvalues[0]
    step = 2e-4 + 2e-7 * size + 5e-9 * M**2 * is_estimate
    seconds = 1e-9 * M**3 * is_estimate * sum(a.bits != b.bits for a, b in pairwise(stages))
    for stage in stages:
        length = stage.stop - stage.start
        singly = min(length, max(SHORTEST, ringing_steps(stage, top)))
        panels = math.log(length / singly) * (1 if stage.is_constant else 8)
        seconds += step * (singly + 6 * panels)
    return float(seconds)
