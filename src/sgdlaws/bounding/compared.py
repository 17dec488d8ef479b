"""The bounds from the two comparison recursions, which the engines of the exact risk solve at any size."""

import math
import sys
import warnings

import numpy as np

from sgdlaws.bounding.conditions import matrix_notes, sawtooth_ranges
from sgdlaws.bounding.results import ROUNDED_TERMS, TERMS, Bounds, Condition, Interval
from sgdlaws.derivations.model.comparison import LOWER, UPPER
from sgdlaws.sim.experiments import Experiment, StabilityWarning
from sgdlaws.sim.moments import Risk
from sgdlaws.sim.moments.comparison import Comparison, compared_risk, variances_of
from sgdlaws.sim.moments.methods import choose_method
from sgdlaws.sim.moments.scale.modes import modes_of
from sgdlaws.sim.stability import stability_threshold
from sgdlaws.sim.validation.limits import Progress

SIDES = (
    Comparison(float(LOWER.slope), float(LOWER.joint), np.min),
    Comparison(float(UPPER.slope), float(UPPER.joint), np.max),
)
_CLAIMS = {"bias": "compared-unrounded", "variance": "compared-unrounded", "excess": "compared-excess"}
_ROUNDOFF = 1e-11  # covers that of the rounding integrals


def compared_bounds(experiment: Experiment, progress: Progress | None) -> Bounds:
    choice, sides = (
        choose_method(experiment, "auto", None, closes=True),
        SIDES[: 1 + experiment.training.is_rounded],
    )
    conditions = _conditions(experiment)

    def solved(place: int) -> Risk:
        share = progress and (lambda part: progress((place + part) / len(sides)))
        return compared_risk(experiment, sides[place], choice, share)

    with warnings.catch_warnings(action="ignore", category=StabilityWarning):  # a condition says it
        risks = list(map(solved, range(len(sides))))
    margin = _ROUNDOFF + max(risk.method.accuracy for risk in risks)

    def interval(term: str) -> Interval:
        least, most = (float(getattr(risk, term)) for risk in (risks[0], risks[-1]))
        holds = all(condition.holds for condition in conditions if term in condition.terms)
        # Below the least normal number a float has no relative accuracy.
        lower, upper = least * (1 - margin) * (least >= sys.float_info.min), most * (1 + margin)
        has_lower = math.isfinite(lower) and all(x.holds for x in conditions[1:] if term in x.terms)
        return Interval(
            lower if has_lower else None,
            upper if holds and math.isfinite(upper) else None,
            _CLAIMS.get(term, "compared-rounding"),
        )

    intervals = {term: interval(term) for term in TERMS}
    return Bounds(**intervals, conditions=conditions, method="compared", notes=matrix_notes(experiment))


def _conditions(experiment: Experiment) -> tuple[Condition, ...]:
    """The claims need no stable rate. But past it the recursions magnify float64's error without limit."""
    training, modes = experiment.training, modes_of(experiment)
    pace = training.peak_rate / stability_threshold(experiment)
    variances = variances_of(experiment.problem, modes.eigenvalues, modes.counts)
    precisions = {*training.forward_levels, *training.backward_levels}
    stable = Condition("lr over the stability threshold", pace, 1.0, bool(pace < 1), TERMS)
    return stable, *sawtooth_ranges(variances, precisions, ROUNDED_TERMS)
