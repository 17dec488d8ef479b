"""Which exact method to use, and its cost. That is counted from the input, and never timed."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from sgdlaws.conjectures.schedules import Shaped
from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.experiments.problems import has_closed_spectrum
from sgdlaws.sim.moments import Risk, risk
from sgdlaws.sim.moments.powers import is_dense, matrix_size, risk_by_powers

_STEP = 3e-5  # seconds, as are the other figures here
_MPMATH_STEP = 6e-5


class Job(NamedTuple):
    seconds: float
    run: Callable[[], Risk]


def overhead(experiment: Experiment) -> float:
    """Of building an experiment and reading a conjecture in it."""
    size = experiment.problem.features
    return 1e-3 + (
        2e-7 * size if has_closed_spectrum(experiment.problem) else 2e-6 * size**2 + 1e-9 * size**3
    )


def _passes(experiment: Experiment) -> int:
    return 1 + bool(experiment.training.forward_levels) + bool(experiment.training.backward_levels)


def in_float64(experiment: Experiment) -> Job:
    training, size, passes = experiment.training, experiment.problem.features, _passes(experiment)
    steps, setup = training.steps, 4e-4 * passes

    def by(method: str, seconds: float) -> Job:
        return Job(setup + passes * seconds, partial(risk, experiment, method=method))

    if is_dense(experiment):
        jobs = [by("dense", steps * (1.3 * _STEP + 6e-8 * size**2))]
    else:
        jobs = [by("diagonal", steps * (_STEP + 4e-8 * size))]
        if training.output != "ema" and not isinstance(training.lr, Shaped):  # which need not be smooth
            jobs.append(by("collocation", 2e-2 if isinstance(training.lr, float) else 4e-2))
    if (rows := matrix_size(experiment)) and steps <= 10**7:  # its roundoff grows with the steps
        seconds = setup + 5e-6 * rows * (passes - 1) + steps.bit_length() * (1e-5 + 7e-11 * rows**3)
        jobs.append(Job(seconds, partial(risk_by_powers, experiment)))
    return min(jobs, key=lambda job: job.seconds)


def in_mpmath(experiment: Experiment, digits: int) -> Job:
    """Step by step where that is quick, since it is then a second method as well as a second arithmetic."""
    steps, size, passes = experiment.training.steps, experiment.problem.features, _passes(experiment)
    entries = size**2 + size**3 / 8 if is_dense(experiment) else size
    setup = 0.0 if has_closed_spectrum(experiment.problem) else 3e-5 * size**3
    stepping = Job(
        setup + _MPMATH_STEP * passes * steps * (1 + entries), partial(risk, experiment, digits=digits)
    )
    if stepping.seconds < 0.5 or not (rows := matrix_size(experiment)):
        return stepping
    seconds = setup + 3e-6 * rows**3 * steps.bit_length()
    powers = Job(seconds, partial(risk_by_powers, experiment, digits + 2 * len(str(steps))))
    return min(stepping, powers, key=lambda job: job.seconds)
