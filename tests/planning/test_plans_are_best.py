"""No independent search beats the planner by 1 %, and its frontier has the derived exponents."""

import itertools
import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import sgdlaws
from sgdlaws.planning import frontier
from sgdlaws.planning.descent import Line
from sgdlaws.sim.stability import stability_threshold

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
brute = SimpleNamespace(**runpy.run_path(str(BENCHMARKS / "planner.py")))
laws = SimpleNamespace(**runpy.run_path(str(BENCHMARKS / "exponents.py")))
every_kind = pytest.mark.parametrize(
    ("regime", "output"), list(itertools.product(brute.REGIMES, ("last", "uniform")))
)


def best(experiment, compute, **options):
    return frontier(experiment, [compute], **options).plans[0]


def error(experiment):
    risk = sgdlaws.risk(experiment, method="leap")
    return risk.approximation + risk.excess


@every_kind
def test_no_whole_number_of_features_is_better_on_a_small_budget(regime, output):
    given = brute.experiment(1.5, 1.3, regime, output, noise=0.1, batch=2)
    # Two-sided, so that a search that finds nothing cannot pass.
    assert best(given, 91).error == pytest.approx(brute.exhaustive(given, 91), rel=2e-3)


@every_kind
def test_no_grid_finds_better_on_a_large_budget(regime, output):
    given = brute.experiment(3, 1.4, regime, output)
    planned = best(given, 1e15)
    assert planned.error == pytest.approx(brute.zoomed(given, 1e15, points=5, finest=0.1), rel=0.01)
    assert planned.compute == planned.features * planned.steps <= 10**15


def test_the_rate_is_best_where_a_gap_in_the_spectrum_makes_several_minima():
    problem = sgdlaws.Explicit(covariance=np.diag([1, 1e-3, 1e-6]), optimum=[3e-4, 0, 0.1], noise=1)
    given = sgdlaws.Experiment(problem=problem, training={"steps": 1, "lr": 0.1, "output": "uniform"})
    planned = best(given, 3e9)
    errors = np.array([error(planned.experiment.with_(lr=lr)) for lr in np.geomspace(1e-9, 0.6, 50)])
    assert np.sum((errors[1:-1] < errors[:-2]) & (errors[1:-1] < errors[2:])) > 1
    assert planned.error == pytest.approx(errors.min(), rel=0.01, abs=0)


def test_a_large_batch_takes_the_rate_to_the_edge():
    given = brute.experiment(2, 1.5, "nothing", "uniform", batch=10**6)
    planned = best(given, 1e14)
    assert 0.99 < planned.lr / stability_threshold(planned.experiment) < 1
    assert any("highest that is tried" in note for note in planned.notes)


def test_no_pair_of_precisions_is_better():
    given = brute.experiment(3, 1.4, "both", "uniform", noise=0.01)
    planned = best(given, 200, cost="bits")
    errors = [
        brute.exhaustive(
            given.with_(forward_bits=forward, backward_bits=backward),
            400 // (forward + backward),
            12,
            rates=60,
        )
        for forward, backward in itertools.product((1, 2, 3), repeat=2)
    ]
    assert max(errors) > 1.03 * planned.error
    assert planned.error == pytest.approx(min(errors), rel=2e-3)
    assert (
        planned.compute
        == planned.features * planned.steps * (planned.forward_bits + planned.backward_bits) / 2
    )


@pytest.mark.parametrize(("cost", "features"), [("steps", None), ("bits", 16)])
def test_a_tolerance_is_met_and_a_cheaper_run_misses_it(cost, features):
    given = brute.experiment(2, 1.5, "nothing", "last")
    planned = sgdlaws.plan(given, tolerance=0.9, cost=cost, features=features)
    assert planned.approximation + planned.excess == planned.error <= 0.9
    assert best(given, 0.99 * planned.compute, cost=cost, features=features).error > 0.9


@pytest.mark.parametrize(
    ("a", "b", "regime"),
    [("3", "1.4", "forward"), ("3", "1.4", "both"), ("1.5", "2.2", "backward")],
)
def test_the_frontier_has_the_derived_exponent(a, b, regime):
    late = frontier(laws.experiment(a, b, 2, regime), laws.LATE)
    slope = late.fitted_slope(logarithm=laws.has_logarithm(a, b, regime))
    assert slope == pytest.approx(laws.formula(a, b, regime), abs=laws.TARGET)
    assert not any(plan.capped for plan in late.plans)


@pytest.mark.parametrize("start", [-30, 0, 2.9])
def test_the_descent_finds_the_foot_of_a_cliff(start):
    def terms(x):
        return [math.exp(-x / 5), 1e-9 * math.exp(math.exp(2 * x)) if x < 3 else math.inf]

    line = Line(terms, -40, 10)
    found = line.value(line.descend(start, 0.1))
    assert found == pytest.approx(min(math.log(sum(terms(x))) for x in np.linspace(0, 2, 4001)), abs=2e-4)
    assert len(line.known) < 30
