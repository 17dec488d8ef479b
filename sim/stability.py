"""The highest stable rate, and the warnings for one that is too high. No risk is computed from this."""

import sys
import traceback
import warnings
from contextlib import suppress
from itertools import takewhile

import numpy as np
from scipy.optimize import brentq

from sgdlaws.sim.experiments.equivalents import equivalent_of
from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.problems import Problem, has_closed_spectrum, is_typical
from sgdlaws.sim.experiments.training import Training
from sgdlaws.sim.feedback import Feedback
from sgdlaws.sim.linearity import NotLinearError
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.numerics.quadrature import range_rule
from sgdlaws.sim.validation.errors import StabilityWarning
from sgdlaws.sim.validation.fields import checked, optional, readable, whole
from sgdlaws.sim.validation.limits import MAX_STEPS

_MOST_MODES_LISTED, _MOST_MODES_FED_BACK = 4096, 256
_STEPS_TRIED = 8


def stability_threshold(experiment: Experiment, step: int | None = None) -> float:
    """The constant rate below which the second moments stay bounded when nothing is rounded.

    For plain SGD it is the least η at which Σ_j ημ_j / (2B − (B+1)ημ_j) reaches 1. If the last steps of the
    run repeat in a cycle, it is that cycle's. Otherwise it is that of `step`, by default the last, repeated.
    """
    training = experiment.training
    step = checked("step", optional(whole(0, training.steps - 1)), step)
    if not _has_closed_form(training):
        feedback = Feedback(experiment, _counted_eigenvalues(experiment.problem, _MOST_MODES_FED_BACK))
        return feedback.threshold(feedback.cycle() if step is None else range(step, step + 1))
    (eigenvalues, counts), B = _counted_eigenvalues(experiment.problem), float(training.batch_size)
    top, rest, first = eigenvalues[0], eigenvalues[1:] / eigenvalues[0], counts[0]

    # In x = ημ_1, with the top mode's pole multiplied out. It alone reaches 1 at x = `alone`.
    def margin(x: float) -> float:
        others = np.sum(counts[1:] * x * rest / np.maximum(2 * B - (B + 1) * x * rest, x))
        return float((2 * B - (B + 1) * x) * (1 - others) - first * x)

    alone = 2 * B / (B + 1 + first)
    return float((alone if margin(alone) >= 0 else brentq(margin, 0, alone, xtol=1e-300)) / top)


def _has_closed_form(training: Training) -> bool:
    return (training.with_(start=None) if training.start else training).is_plain


def _counted_eigenvalues(problem: Problem, most: int = _MOST_MODES_LISTED) -> tuple[Array, Array]:
    """The eigenvalues, and how many modes each stands for."""
    M = problem.features
    if is_typical(problem):
        nodes = equivalent_of(problem)
        return nodes.eigenvalues, nodes.counts
    if most >= M or not has_closed_spectrum(problem):
        return problem.spectrum().eigenvalues, np.ones(M)
    index, counts = range_rule(1, M + 1, 1)
    return index**-problem.a, counts


def warn_if_unstable(experiment: Experiment) -> None:
    if not _has_closed_form(experiment.training):
        with suppress(NotLinearError):
            _warn_of_optimizer(experiment)
        return
    training, threshold = experiment.training, stability_threshold(experiment)
    peak, steps = training.peak_rate, training.steps
    if peak < threshold:
        return
    if steps <= MAX_STEPS:
        past = int(np.sum(training.rates() >= threshold))
    else:
        past = sum(span.steps_at_or_above(threshold) for span in training.rate_spans())
    when = "" if past == steps else f" for {readable(past)} of {readable(steps)} steps"
    warn(
        f"training.lr: {peak:.6g} is at or past the stability threshold {threshold:.6g}{when}; "
        "at such a rate the risk grows without bound"
    )


def _warn_of_optimizer(experiment: Experiment) -> None:
    """Tries a cycle at its highest rate. Otherwise it tries a few steps, each as if it were repeated."""
    feedback = Feedback(experiment, _counted_eigenvalues(experiment.problem, _MOST_MODES_FED_BACK))
    rates, cycle = experiment.training.rates(), feedback.cycle()
    spread = np.linspace(len(rates) - 1, 0, _STEPS_TRIED, endpoint=False).astype(int).tolist()
    steps = dict.fromkeys([len(rates) - 1 - int(rates[::-1].argmax()), *spread])
    trials = [(rates.max(), cycle)] if len(cycle) > 1 else [(rates[t], range(t, t + 1)) for t in steps]
    tried = []
    for rate, repeated in trials:
        if (step := feedback.described(rate, repeated[0])) in tried:  # as all are, if nothing changes
            continue
        tried.append(step)
        if feedback.kernel_norm(rate, repeated) >= 1:
            warn(
                f"training.lr: {rate:.6g} is at or past the stability threshold "
                f"{feedback.threshold(repeated):.6g} of this optimizer and batch at step "
                f"{readable(repeated[-1])}; at such a rate the risk grows without bound"
            )
            return


def warn_of_overflow(experiment: Experiment) -> None:
    message = "training.lr: some terms overflowed float64 and are reported as infinite"
    with suppress(NotLinearError):
        lower = ", and rounding lowers it" if experiment.training.is_rounded else ""
        message += f"; the stability threshold is {stability_threshold(experiment):.6g}{lower}"
    warn(message)


def warn(message: str) -> None:
    """Attribute the warning to the first caller outside this package."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe()))
    inside = sum(1 for _ in takewhile(lambda module: module.startswith("sgdlaws."), modules))
    warnings.warn(message, StabilityWarning, stacklevel=inside + 1)
