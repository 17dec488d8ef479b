"""Powers of one step's matrix give the same risk as the recursion that takes every step."""

import math

import numpy as np
import pytest

from sgdlaws import Experiment, StabilityWarning, risk
from sgdlaws.sim.moments import TERMS
from sgdlaws.sim.moments.powers import risk_by_powers

DENSE = {"covariance": [[1, 0.4, 0], [0.4, 0.5, -0.1], [0, -0.1, 0.2]], "optimum": [1, -2, 3], "noise": 0.3}
LAW = {"a": 2, "b": 1.5, "features": 4, "noise": 0.3}


@pytest.mark.parametrize("problem", [DENSE, LAW, LAW | {"layer": "aligned"}])
@pytest.mark.parametrize("bits", [(None, None), (2, None), (None, 2), (1, 2)])
@pytest.mark.parametrize("output", [{}, {"output": "uniform"}, {"output": "tail", "tail_from": 20}])
def test_every_term_agrees_with_stepping(problem, bits, output):
    training = {"steps": 45, "lr": 0.3, "batch": 2, "forward_bits": bits[0], "backward_bits": bits[1]}
    experiment = Experiment(problem=problem, training=training | output)
    stepped, powered = risk(experiment), risk_by_powers(experiment)
    for term in TERMS:
        assert getattr(powered, term) == pytest.approx(getattr(stepped, term), rel=1e-11, abs=0)


@pytest.mark.parametrize("bits", [None, 2])
def test_in_mpmath_too(bits):
    training = {"steps": 5, "lr": 0.3, "backward_bits": bits, "output": "uniform"}
    experiment = Experiment(problem=LAW | {"features": 1}, training=training)
    assert abs(risk_by_powers(experiment, 30).excess / risk(experiment, digits=30).excess - 1) < 1e-26


def test_a_term_that_overflows_does_not_spoil_the_others():
    experiment = Experiment(problem=DENSE | {"noise": 0}, training={"steps": 3000, "lr": 3.0})
    with np.errstate(all="ignore"), pytest.warns(StabilityWarning):
        stepped, powered = risk(experiment), risk_by_powers(experiment)
    assert (powered.bias, powered.variance) == (stepped.bias, stepped.variance) == (math.inf, 0)
