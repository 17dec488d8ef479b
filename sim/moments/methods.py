"""Which recursion to run, whether it is affordable, and how accurate it is."""

import math
from dataclasses import dataclass

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.problems import PowerLaw, has_closed_spectrum
from sgdlaws.sim.experiments.training import Training
from sgdlaws.sim.moments.forms import Aligned, Dense, Form, Rotated, nearest_power_of_two
from sgdlaws.sim.moments.scale.solution import Solution, seconds_to_solve
from sgdlaws.sim.moments.scale.stages import stages_of
from sgdlaws.sim.numerics.arithmetic import Arithmetic, seconds_per_operation
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, one_of
from sgdlaws.sim.validation.limits import (
    MAX_FEATURES,
    MAX_MATRIX_FEATURES,
    MAX_SCALE_FEATURES,
    MAX_SCALE_STEPS,
    MAX_STEPS,
    require_affordable,
    require_at_most,
)

STEPWISE = ("diagonal", "dense")
_METHODS = ("auto", *STEPWISE, "collocation", "leap", "estimate")
# Work of up to so many seconds is done step by step. The wait is longer where the alternative is not exact.
_PATIENCE, _PATIENCE_FOR_EXACTNESS = 1.5, 60


@dataclass(frozen=True)
class Method:
    """How a risk was computed. The accuracies are estimates of relative error, on the safe side."""

    name: str  # "diagonal", "dense", "collocation", "leap" or "estimate"
    arithmetic: str
    accuracy: float  # of bias, variance, forward and backward
    cross_accuracy: float  # of cross, and of its share in the sums
    notes: tuple[str, ...]


def choose_method(experiment: Experiment, method: str, digits: int | None) -> str:
    """The method named, or the best one for "auto". Refuses what it cannot do, or not within the limits."""
    experiment.training.require_covered()
    method = checked("method", one_of(*_METHODS), method)
    closes = not experiment.training.is_rounded or has_closed_spectrum(experiment.problem)
    if method in ("diagonal", "collocation", "leap") and not closes:
        raise InputError(
            "method", "under rounding the diagonal closes only on the rotated and aligned layers"
        )
    if method == "estimate" and closes:
        raise InputError("method", "collocation is exact here, and as quick as an estimate")
    if method == "auto":
        method = _best_method(experiment, closes, digits)
    if method in STEPWISE:
        _require_within_limits(experiment, method == "dense", digits)
    else:
        _require_within_limits_at_scale(experiment, method, digits)
    return method


def _best_method(experiment: Experiment, closes: bool, digits: int | None) -> str:
    stepwise, at_scale = ("diagonal", "collocation") if closes else ("dense", "estimate")
    training = experiment.training
    if digits is not None or training.output == "ema":
        return stepwise
    try:
        _require_within_limits(experiment, not closes, None)
    except InputError:
        return at_scale
    stepping = _seconds_to_step(experiment, not closes, None)
    if stepping <= (_PATIENCE if closes else _PATIENCE_FOR_EXACTNESS):
        return stepwise
    try:
        solving = seconds_to_solve(experiment, stages_of(training), not closes)
    except InputError:  # too many stages
        return stepwise
    return at_scale if solving < stepping else stepwise


def choose_form(experiment: Experiment, method: str, digits: int | None) -> Form:
    """The form for one of the STEPWISE methods."""
    problem, training = experiment.problem, experiment.training
    if method == "dense":
        return Dense(problem, digits)
    if isinstance(problem, PowerLaw) and training.is_rounded:
        return Rotated(problem, digits) if problem.layer == "rotated" else Aligned(problem, digits)
    return Form(problem, digits)


def describe_method(experiment: Experiment, form: Form, numbers: Arithmetic) -> Method:
    """Call this after the run, when the form knows how far its series were cut short."""
    problem, eigenvalues = experiment.problem, form.eigenvalues
    # Sums of positive numbers lose a few units of roundoff a step; a decomposition loses √cond(K).
    conditioning = 0.0 if has_closed_spectrum(problem) else float(eigenvalues[0] / eigenvalues[-1]) ** 0.5
    roundoffs = 16 * (experiment.training.steps + problem.features + 100 + 10 * conditioning)
    accuracy = max(math.ldexp(roundoffs, -numbers.bits), math.ulp(0))

    return Method(
        name="dense" if isinstance(form, Dense) else "diagonal",
        arithmetic="float64" if form.digits is None else f"mpmath, {form.digits} digits",
        accuracy=accuracy,
        cross_accuracy=accuracy + 2 * form.mehler_error,
        notes=_notes(experiment, form.mehler_error),
    )


def describe_solution(experiment: Experiment, method: str, solution: Solution) -> Method:
    notes = _notes(experiment, solution.mehler_error)
    if method == "estimate":
        notes += (
            "Bias and variance are exact. The rounding terms are an estimate, whose stated error is the "
            "worst measured against the dense recursion on smaller problems, and is no bound.",
        )
    return Method(method, "float64", solution.accuracy, solution.cross_accuracy, notes)


def _notes(experiment: Experiment, mehler_error: float) -> tuple[str, ...]:
    problem, notes = experiment.problem, list(experiment.training.caveats)
    if isinstance(problem, PowerLaw) and not problem.has_matrix and experiment.training.is_rounded:
        notes.append(
            f"There is no Sylvester-Hadamard matrix of size {problem.features}. Every feature is given the "
            f"variance tr K / M, and the correlations of size {nearest_power_of_two(problem.features)}."
        )
    if mehler_error > 1e-3:
        notes.append("Some features are almost perfectly correlated, which limits the accuracy of cross.")
    return tuple(notes)


def _require_within_limits_at_scale(experiment: Experiment, method: str, digits: int | None) -> None:
    problem, training = experiment.problem, experiment.training
    if digits is not None:
        raise InputError("digits", f"{method} works in float64; only diagonal and dense take digits")
    if training.output == "ema":
        raise InputError("training.output", f'{method} has no "ema"; only diagonal and dense have')
    require_at_most("training.steps", training.steps, MAX_SCALE_STEPS)
    require_at_most("problem.features", problem.features, MAX_SCALE_FEATURES)
    if not has_closed_spectrum(problem):
        scope = "where the covariance is a full matrix"
        require_at_most("problem.features", problem.features, MAX_MATRIX_FEATURES, scope)
    require_affordable(
        "training",
        "change the rate and the precisions less often, and keep lr × the top eigenvalue away from 2",
        seconds=seconds_to_solve(experiment, stages_of(training), method == "estimate"),
    )


def _seconds_to_step(experiment: Experiment, dense: bool, digits: int | None) -> float:
    """The steps alone, without the rounding integrals."""
    M, training = experiment.problem.features, experiment.training
    passes = bool(training.forward_levels) + bool(training.backward_levels)
    elementwise = (40 + 20 * passes) * (M * M if dense else M)
    products = (0, 4, 10)[passes] * M**3 if dense else 0
    if digits is None:
        return training.steps * (4e-5 * (1 + passes) + 2e-9 * elementwise + 5e-11 * products)
    return training.steps * seconds_per_operation(digits) * (100 + elementwise + products)


def _pairs_of_precisions(training: Training) -> int:
    """At most how many a run uses, without listing its steps."""
    forward, backward = training.precision_runs()
    kinds = len({bits for _, bits in forward}) * len({bits for _, bits in backward})
    return min(kinds, len(forward) + len(backward) - 1)


def _require_within_limits(experiment: Experiment, dense: bool, digits: int | None) -> None:
    M, training = experiment.problem.features, experiment.training
    scope = "for work in mpmath" if digits else 'for "ema"' if training.output == "ema" else "step by step"
    require_at_most("training.steps", training.steps, MAX_STEPS, scope)
    require_at_most("problem.features", M, MAX_FEATURES, scope)

    entries = M * M if dense else M
    tables = _pairs_of_precisions(training) if training.is_rounded else 0
    series = 1000 * entries * tables if training.forward_levels and training.backward_levels else 0
    each, number_size = (3e-9, 8) if digits is None else (seconds_per_operation(digits), 300 + digits)
    advice = "use fewer steps or features"
    if dense and not has_closed_spectrum(experiment.problem):
        advice += ", or the rotated layer, which costs O(M) a step"
    require_affordable(
        "training.steps and problem.features",
        advice,
        seconds=_seconds_to_step(experiment, dense, digits) + each * series + tables * (digits or 15) / 15,
        size=((50 + 3 * tables) * entries + training.steps) * number_size,
    )
