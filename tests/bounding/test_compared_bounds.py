"""The comparison: its numbers are the claims' own, and they stay close far from the standard grid."""

import numpy as np
import pytest
from benchmarks.off_the_grid import TARGET, drawn, ratios

import sgdlaws
from sgdlaws.bounding.compared import SIDES
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel.terms import substitute
from sgdlaws.derivations.model.comparison import LOWER, UPPER
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, RUN, switched
from sgdlaws.evidence import Setup, readings
from sgdlaws.evidence.interpreter import Interpreter
from sgdlaws.evidence.weighing import require_assumptions
from sgdlaws.sim.moments import alpha
from sgdlaws.sim.moments.comparison import compared_risk
from sgdlaws.sim.moments.methods import choose_method

LAYERS = {"rotated": {}, "aligned": {}, "gaussian": {"dimension": 16}}


def experiment(layer="rotated", **changes):
    problem = {"a": 1.5, "b": 2.2, "features": 4, "noise": 1, "layer": layer, **LAYERS[layer]}
    training = {"steps": 4, "batch": 2, "lr": 0.2, "forward_bits": 1, "backward_bits": 2, "output": "uniform"}
    return sgdlaws.Experiment(problem=problem, training=training).with_(**changes)


@pytest.mark.parametrize("layer", LAYERS)
def test_the_numbers_are_the_sides_of_the_claims(layer):
    case = experiment(layer, lr=[0.3, 0.2, 0.25, 0.1], forward_bits=[1, 3, 2, 1])

    def reads(extreme):
        def at(step, feature):
            alphas = alpha(case.problem.geometry().covariance.diagonal(), case.training.forward_bits[step])
            return alphas[feature - 1] if layer == "aligned" else extreme(alphas)

        return at

    setup = Setup(case, 30, {LOWER.reads.function: reads(np.min), UPPER.reads.function: reads(np.max)})
    require_assumptions(CLAIMS["compared-rounding"], setup)
    symbols, functions = readings.from_point(setup.point(None), precise=False)
    functions |= readings.from_integrals(functions[readings.process.K.function])
    value, found = (
        Interpreter(symbols, functions, precise=False).value,
        sgdlaws.bounds(case, method="compared"),
    )
    for term, run in {
        "excess": RUN,
        "rounding": RUN,
        "forward": FORWARD_ONLY,
        "backward": BACKWARD_ONLY,
    }.items():
        interval = found.intervals[term]
        below, above = substitute(CLAIMS[interval.claim].statement, switched(run)).args
        sides = [value(formal(side), {}) for side in (below.lhs, above.rhs)]
        assert (interval.lower, interval.upper) == pytest.approx(sides, rel=1e-9)


@pytest.mark.parametrize("layer", LAYERS)
@pytest.mark.parametrize("side", SIDES, ids=["lower", "upper"])
def test_the_engine_at_scale_solves_the_same_recursion(layer, side):
    case = experiment(layer, features=16, steps=3000, lr={"schedule": "linear", "peak": 0.1}, noise=10)
    stepped, scaled = (
        compared_risk(case, side, choose_method(case, method, None, closes=True), None)
        for method in ("diagonal", "collocation")
    )
    for term in ("bias", "variance", "forward", "backward", "cross"):
        assert getattr(scaled, term) == pytest.approx(getattr(stepped, term), rel=2e-7, abs=0)


_LAST = experiment(steps=4000, batch=1, output="last")
_K = experiment("gaussian", features=8).problem.geometry().covariance


@pytest.mark.parametrize(
    "case",
    [
        _LAST.with_(b=2.4, noise=100, features=128, dimension=128, lr=0.1, forward_bits=2, backward_bits=8),
        _LAST.with_(noise=1e-6, features=8, dimension=8, lr=0.13, forward_bits=8, backward_bits=8),
        _LAST.with_(noise=0, features=8, dimension=8, lr=0.13, steps=500),
        _LAST.with_(
            problem=sgdlaws.Explicit(covariance=_K.tolist(), optimum=[0] * 8, noise=1), lr=0.1, steps=300
        ),
        _LAST.with_(features=2**60, steps=10**30, lr={"schedule": "cosine", "peak": 0.05}, backward_bits=24),
    ],
    ids=["loud", "quiet", "silent", "no target", "huge"],
)
def test_every_term_is_enclosed_closely(case):
    exact = sgdlaws.risk(case)
    for term, interval in sgdlaws.bounds(case).intervals.items():
        assert interval.lower <= getattr(exact, term) <= interval.upper <= 10 * interval.lower, term


@pytest.mark.parametrize("layer", LAYERS)
def test_random_experiments_meet_the_target(layer):
    assert max(ratio for seed in range(8) for ratio in ratios(drawn(layer, seed)).values()) <= TARGET


def test_a_run_longer_than_any_risk_has_the_closed_forms():
    assert sgdlaws.bounds(experiment(steps=10**50)).method == "closed-form"
