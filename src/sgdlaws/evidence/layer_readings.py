"""Inputs and label noise for the claims about a first layer, drawn in mpmath from the point's H."""

import mpmath
import numpy as np

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import layer
from sgdlaws.derivations.model.power_law import ambient
from sgdlaws.evidence.errors import NotSimulableError
from sgdlaws.evidence.interpreter import Value
from sgdlaws.evidence.readings import Readings, require_enough_runs
from sgdlaws.evidence.setups import lookup
from sgdlaws.sim.simulators import RandomSource
from sgdlaws.turns import TURN

INPUTS = frozenset({layer.inputs.function, layer.label_error.function})


def from_inputs(symbols: dict[Term, Value], given: Readings, runs: int, seed: int) -> Readings:
    """One sample for each run."""
    if ambient not in symbols or layer.H.function not in given:
        raise NotSimulableError("nothing gives the inputs a dimension and a covariance")
    require_enough_runs(runs)
    directions, source = range(1, symbols[ambient] + 1), RandomSource(seed)
    covariance = [
        [float(given[layer.H.function](row, column)) for column in directions] for row in directions
    ]
    with TURN, mpmath.workdps(20):
        *white, errors = np.array([source.gaussians(runs) for _ in range(len(directions) + 1)], dtype=float)
    coloured = np.linalg.cholesky(covariance) @ np.array(white)
    return {
        layer.inputs.function: lookup(coloured[None, None], 0, 1, 1),
        layer.label_error.function: lookup(errors[None, None], 0, 1),
    }
