"""What each symbol of a conjecture is worth in one experiment, and how accurately that is known."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from sgdlaws.conjectures.formulas import Formulas
from sgdlaws.derivations.evaluation.balls import Ball, Balls
from sgdlaws.sim.experiments import Experiment, Problem
from sgdlaws.sim.experiments.problems import has_closed_spectrum
from sgdlaws.sim.moments import TERMS, Risk

_TYPED = 2.0**-52  # a float stands for the decimal that is written in the file as well as for itself
_CAUTION = 10  # a method's accuracy is an estimate, not a bound
_UNDERFLOW = 1e-200  # in float64 a smaller term may have no correct digit
FIELD_OF = {"T": "steps", "B": "batch", "p_f": "forward_bits", "p_b": "backward_bits", "s": "tail_from"}
SCALARS = ("eta", "T", "B", "M", "s", "decay", "a", "b", "p_f", "p_b", "sigma^2", "label_noise")
TABLES = {"lambda": 1, "w": 1, "v": 1, "K": 2}  # and how many indices each takes


def peak(experiment: Experiment) -> float:
    lr = experiment.training.lr
    return float(getattr(lr, "peak", lr))  # type: ignore[arg-type]


@lru_cache(maxsize=16)
def _of_problem(problem: Problem, name: str, balls: Balls) -> Ball:
    spectrum, roundoff = problem.spectrum(balls.digits), 8 * balls.roundoff
    if name in ("sigma^2", "approximation"):
        value = spectrum.effective_noise if name == "sigma^2" else spectrum.approximation
        return balls.within(balls.number(value), _TYPED + roundoff)
    if name == "lambda":  # they are squares of singular values, each good to roundoff times the largest
        values = spectrum.eigenvalues
        decomposed = not has_closed_spectrum(problem)
        return Ball(
            values, values * _TYPED + ((values * values[0]) ** 0.5 if decomposed else values) * roundoff
        )
    if name == "w":
        values = abs(spectrum.target)
    else:
        geometry = problem.geometry(balls.digits)
        values = geometry.covariance if name == "K" else geometry.optimum
    return Ball(values, abs(values) * _TYPED + np.where(values == 0, 0, abs(values).max() * roundoff))


def read(experiment: Experiment, digits: int | None = None, **given: Ball) -> Formulas:
    """The formulas of one experiment. The terms of the risk and the free constant are `given`."""
    balls, problem, training = Balls(digits), experiment.problem, experiment.training

    def look_up(name: str) -> Ball:
        if name in given:
            return given[name]
        if name in FIELD_OF:
            return balls.exact(getattr(training, FIELD_OF[name]) or 0)
        if name == "M":
            return balls.exact(problem.features)
        if name in TABLES or name == "sigma^2":
            return _of_problem(problem, name, balls)
        if name in ("eta", "decay"):
            typed = peak(experiment) if name == "eta" else training.decay
        else:
            typed = getattr(problem, "noise" if name == "label_noise" else name)
        return balls.within(balls.number(typed), 0 if typed == int(typed or 0) else _TYPED)

    return Formulas(look_up, balls)


def terms_of(risk: Risk, half: bool, digits: int | None = None) -> dict[str, Ball]:
    """Each term, with the error that its method reports."""
    balls, method, terms = Balls(digits), risk.method, {}
    for name in TERMS:
        value: Any = balls.number(getattr(risk, name))
        error = value * (method.accuracy * _CAUTION) + (
            0 if digits or name == "approximation" else _UNDERFLOW
        )
        if name in ("cross", "rounding", "excess", "total") and risk.cross:
            error += risk.cross * method.cross_accuracy
        error = 0.0 if value == math.inf else error
        terms[name] = Ball(value / 2, error / 2) if half else Ball(value, error)
    return terms
