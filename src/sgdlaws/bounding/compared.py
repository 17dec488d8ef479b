"""The bounds from the two comparison recursions, which the engines of the exact risk solve at any size."""

import math
import sys
import warnings

import numpy as np

from sgdlaws.bounding.conditions import matrix_notes, pass_levels, sawtooth_ranges
from sgdlaws.bounding.results import ROUNDED_TERMS, TERMS, Bounds, Condition, Interval, all_hold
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
    choice = choose_method(experiment, "auto", None, closes=True)
    sides = SIDES if experiment.training.is_rounded else SIDES[:1]  # without rounding they are the same
    stable, ranges = _stable(experiment), _ranges(experiment)

    def solved(place: int) -> Risk:
        share = progress and (lambda part: progress((place + part) / len(sides)))
        return compared_risk(experiment, sides[place], choice, share)

    with warnings.catch_warnings(action="ignore", category=StabilityWarning):  # a condition says it
        risks = list(map(solved, range(len(sides))))
    margin = _ROUNDOFF + max(risk.method.accuracy for risk in risks)

    def interval(term: str) -> Interval:
        least, most = (float(getattr(risk, term)) for risk in (risks[0], risks[-1]))
        # Below the least normal number a float has no relative accuracy.
        lower, upper = least * (1 - margin) * (least >= sys.float_info.min), most * (1 + margin)
        in_range = all_hold(ranges, term)
        return Interval(
            lower if in_range and math.isfinite(lower) else None,
            upper if in_range and stable.holds and math.isfinite(upper) else None,
            _CLAIMS.get(term, "compared-rounding"),
        )

    intervals = {term: interval(term) for term in TERMS}
    return Bounds(
        **intervals, conditions=(stable, *ranges), method="compared", notes=matrix_notes(experiment)
    )


def _stable(experiment: Experiment) -> Condition:
    """The claims need no stable rate. But past it the recursions magnify float64's error without limit."""
    pace = experiment.training.peak_rate / stability_threshold(experiment)
    return Condition("lr over the stability threshold", pace, 1.0, bool(pace < 1), TERMS)


def _ranges(experiment: Experiment) -> list[Condition]:
    if not (precisions := pass_levels(experiment.training)):
        return []
    modes = modes_of(experiment)
    variances = variances_of(experiment.problem, modes.eigenvalues, modes.counts)
    return sawtooth_ranges(variances, precisions, ROUNDED_TERMS)
