"""Numbers from the very terms that the claims state, so that no formula is typed again to be drawn."""

from collections.abc import Iterable

import numpy as np
import sympy as sp

from sgdlaws.bounding import bounds
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel.terms import Term, substitute
from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.numerics.arithmetic import Array


def tabulate(term: Term, variable: Term, values: Iterable[float], point: Point) -> Array:
    """`term` at each of the `values` of `variable`, by the checker's evaluator. `point` fixes the rest."""
    evaluator = Evaluator(point)
    instances = (substitute(formal(term), {variable: sp.Rational(value)}) for value in values)
    return np.array([float(evaluator.enclosure(instance).mid()) for instance in instances])


def closed_form_bands(experiment: Experiment, horizons: Iterable[int]) -> dict[str, tuple[Array, Array]]:
    """Each term's lower and upper bound after each number of steps. NaN stands for a missing bound."""
    found = [bounds(experiment.with_(steps=steps), method="closed-form").intervals for steps in horizons]

    def side(term: str, name: str) -> Array:
        return np.array([getattr(intervals[term], name) for intervals in found], dtype=float)

    return {term: (side(term, "lower"), side(term, "upper")) for term in found[0]}
