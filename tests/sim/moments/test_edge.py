"""The stability limit under rounding, against the growth of the exact risk."""

import math

import pytest

from sgdlaws import Experiment, risk
from sgdlaws.sim.moments import edge, learning_curve
from sgdlaws.sim.stability import stability_threshold

COARSE = Experiment(
    problem={"a": 1.5, "b": 1.8, "features": 4, "noise": 0},
    training={"steps": 400, "lr": 0.1, "forward_bits": 1, "backward_bits": 1},
)


def limit_of(run):
    return run.training.peak_rate / edge.share_of_limit(run)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"layer": "aligned", "batch": 4},
        {"forward_bits": None},
        {"layer": "gaussian", "dimension": 16, "seed": 1},
        {"layer": "gaussian", "dimension": 16, "seed": 1, "features": 1, "backward_bits": None},
        {"layer": "gaussian", "dimension": 512, "seed": "typical", "features": 64, "steps": 10**6},
        {"a": 3, "features": 64, "steps": 10**12},
    ],
)
def test_at_the_limit_the_risk_grows_by_an_e_fold_in_a_run(changes):
    run = COARSE.with_(**changes)
    limit, T = limit_of(run), run.training.steps
    assert limit < 0.99 * stability_threshold(run)
    earlier, later = learning_curve(run.with_(lr=limit, steps=8 * T), [7 * T, 8 * T]).term("excess")
    assert math.log(later / earlier) == pytest.approx(1, abs=0.01)


def test_without_rounding_the_limit_is_the_threshold():
    exact = COARSE.with_(forward_bits=None, backward_bits=None, lr={"schedule": "cosine", "peak": 0.3})
    assert limit_of(exact) == pytest.approx(stability_threshold(exact))


def test_growth_that_the_run_is_too_short_for_does_not_count():
    wide = COARSE.with_(a=3, features=1024)
    limit = limit_of(wide)
    assert limit > 100 * limit_of(wide.with_(steps=10**12))
    assert risk(wide.with_(lr=0.8 * limit)).excess < risk(wide.with_(lr=0)).excess


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize("late", [0.05, 0.099])
def test_each_rate_is_held_against_its_own_precisions(late, listed):
    def halves(first, second):
        pieces = {"schedule": "piecewise", "values": [first, second], "at": [0.5]}
        return [first] * 200 + [second] * 200 if listed else pieces

    run = COARSE.with_(lr=halves(0.1, late), forward_bits=halves(None, 1), backward_bits=halves(None, 1))
    expected = max(0.1 / stability_threshold(run), late / limit_of(COARSE))
    assert edge.share_of_limit(run) == pytest.approx(expected)


def test_the_estimate_for_a_large_matrix_is_near_the_dense_limit(monkeypatch):
    run = COARSE.with_(layer="gaussian", features=16, dimension=64, seed=1)
    dense, was_estimated = limit_of(run), edge.is_estimated(run)
    monkeypatch.setattr(edge, "_MOST_DENSE_FEATURES", 8)
    assert (was_estimated, edge.is_estimated(run)) == (False, True)
    assert limit_of(run) == pytest.approx(dense, rel=0.01)
