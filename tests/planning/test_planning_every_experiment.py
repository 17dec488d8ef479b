"""What a plan keeps of each kind of experiment, what it says, and what it refuses."""

import math
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import sgdlaws
from sgdlaws.figures import planning as figures
from sgdlaws.planning import frontier, save
from sgdlaws.planning.results import nearest_hardware
from sgdlaws.sim.experiments import Cosine, Linear, Piecewise
from sgdlaws.sim.moments import TERMS

EXAMPLES = Path(__file__).parents[2] / "examples"
PLAIN = sgdlaws.load(EXAMPLES / "plan.toml").with_(forward_bits=None, backward_bits=None)
EXPLICIT = sgdlaws.load(EXAMPLES / "explicit.toml")
KINDS = {
    "aligned": PLAIN.with_(layer="aligned", backward_bits=2, noise=0),
    "gaussian": PLAIN.with_(layer="gaussian", features=4, dimension=24, seed=3),
    "explicit": EXPLICIT.with_(forward_bits=None),
    "cosine": PLAIN.with_(lr=Cosine(peak=0.1, final=0.01, warmup=100), output="last"),
    "listed": PLAIN.with_(steps=4, lr=[0.2, 0.2, 0.1, 0], forward_bits=[2, 2, None, 2]),
    "no plateau": PLAIN.with_(lr={"schedule": "wsd", "peak": 0.1, "warmup": 500, "decay": 500}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_plan_gives_the_same_numbers(kind, tmp_path):
    planned = sgdlaws.plan(KINDS[kind], compute=60)
    save(planned, tmp_path / "plan.toml")
    run = sgdlaws.load(tmp_path / "plan.toml")
    assert run == planned.experiment
    risk = sgdlaws.risk(run)
    assert [getattr(risk, term) for term in TERMS] == [getattr(planned, term) for term in TERMS]
    assert run.problem.features * run.training.batch * run.training.steps == planned.compute <= 60
    assert run.training.peak_rate == pytest.approx(planned.lr)


def test_shapes_and_fractions_are_kept():
    def training(kind):
        return frontier(KINDS[kind], [96], features=3).plans[0].experiment.training

    cosine, listed, tail = training("cosine").lr, training("listed"), training("explicit")
    assert (cosine.warmup, cosine.final) == (0.1, pytest.approx(cosine.peak / 10))
    assert listed.rates() / listed.peak_rate == pytest.approx(np.repeat([1, 1, 0.5, 0], 8))
    assert listed.forward_bits == Piecewise(values=[2, None, 2], at=[0.5, 0.75])
    assert (tail.steps, tail.tail_from) == (16, 8)
    assert isinstance(training("no plateau").lr, Linear)


@pytest.mark.parametrize(
    ("changes", "features", "cause"),
    [({"dimension": 100}, 100, "dimension"), ({"a": 1.05, "b": 1.05}, 2**60, "2^60")],
)
def test_a_cap_that_binds_is_named(changes, features, cause):
    planned = sgdlaws.plan(PLAIN.with_(**changes), compute=1e40)
    assert (planned.features, planned.capped) == (features, True)
    assert cause in planned.notes[0]


def test_an_error_far_below_the_noise_keeps_its_digits():
    planned = sgdlaws.plan(PLAIN.with_(dimension=64), compute=64e30)
    assert planned.total == 1
    assert planned.error == pytest.approx(64 / 1e30, rel=1e-3, abs=0)  # σ² M / T
    assert not any("power of two" in note for note in planned.notes)


def test_an_error_that_underflows_is_said_to():
    planned = sgdlaws.plan(PLAIN.with_(dimension=64, noise=0, output="last"), compute=1e30)
    assert planned.error < 1e-230
    assert "too small" in planned.notes[-1]


def test_an_alternative_is_the_plan_at_that_precision():
    given = PLAIN.with_(backward_bits=1)
    planned = sgdlaws.plan(given, compute=1e8)
    (other,) = planned.alternatives
    assert (other.rounded, other.more_bits, other.backward_bits) == ("backward", 1, 2)
    replanned = frontier(given.with_(backward_bits=2), [1e8]).plans[0]
    assert other.change == pytest.approx(replanned.error / planned.error - 1, rel=0.02)
    assert any("no power of two" in note for note in planned.notes)


@pytest.mark.parametrize(
    ("bits", "names"), [(1, ["FP4"]), (4, ["e4m3"]), (6, ["e4m3", "bfloat16"]), (113, ["float64"])]
)
def test_the_nearest_hardware_lies_on_each_side(bits, names):
    assert all(name in found for name, found in zip(names, nearest_hardware((bits,)), strict=True))


@pytest.mark.parametrize(
    ("given", "request_", "message"),
    [
        (PLAIN, {}, "compute: give either"),
        (PLAIN, {"compute": 10, "tolerance": 1}, "not both"),
        (PLAIN, {"compute": 1.1e40}, "compute: 1.1e.40 is past the limit"),
        (PLAIN, {"compute": math.nan}, "compute: must be a finite"),
        (PLAIN.with_(batch=8), {"compute": 7}, "does not pay for one step, which costs 8"),
        (PLAIN.with_(batch=1e41), {"tolerance": 1}, "training.batch"),
        (PLAIN, {"tolerance": 0}, "tolerance: must be at least"),
        (PLAIN, {"tolerance": 1e-9, "features": 4}, r"1e-09 cannot be reached; the best is \d"),
        (PLAIN, {"compute": 10, "cost": "bit"}, "did you mean bits"),
        (PLAIN.with_(dimension=64), {"compute": 1e4, "features": 65}, "features: 65 is past"),
        (EXPLICIT, {"compute": 1e4, "features": 2}, "keeps its 3"),
        (PLAIN.with_(output="ema", decay=0.9), {"compute": 10}, 'use output = "tail"'),
        (
            PLAIN.with_(lr=np.linspace(0.1, 0, 1000)),
            {"compute": 10},
            "training.lr: has 1,000 constant pieces",
        ),
        (PLAIN.with_(lr={"schedule": "step", "peak": 1, "every": 1}), {"compute": 10}, "constant pieces"),
        (PLAIN.with_(lr=Cosine(peak=0)), {"compute": 10}, "no shape"),
        (PLAIN.with_(forward_bits="mxfp4"), {"compute": 10, "cost": "bits"}, "forward_bits"),
        ("examples/plan.toml", {"compute": 10}, "experiment: must be an Experiment"),
    ],
)
def test_the_impossible_is_refused(given, request_, message):
    with pytest.raises(sgdlaws.InputError, match=message):
        sgdlaws.plan(given, **request_)


def test_the_figures_draw_the_frontier_that_they_are_given():
    curve = frontier(PLAIN.with_(forward_bits=1, backward_bits=2), [1e3, 10, 100, 100])
    assert curve.computes.tolist() == [10, 100, 1000]
    error, (middles, slopes) = curve.term("error"), curve.slopes()
    assert (middles[0], slopes[0]) == pytest.approx((1000**0.5, math.log10(error[0] / error[1])))
    assert curve.fitted_slope(100) == pytest.approx(slopes[1])

    assert figures.draw_frontier(curve, Figure().subplots()).lines[0].get_ydata() == pytest.approx(error)
    local, limit, fit = figures.draw_slopes({"$x": curve}, {"$x": 0.125}, axes=Figure().subplots()).lines
    assert local.get_ydata() == pytest.approx(slopes)
    assert (limit.get_ydata()[0], fit.get_ydata()[0]) == pytest.approx((0.125, curve.fitted_slope()))
    assert [line.get_ydata()[0] for line in figures.draw_bits(curve, Figure().subplots()).lines] == [1, 2]
