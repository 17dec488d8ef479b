"""Both simulators on real formats, scales, modes and served weights."""

import numpy as np
import pytest

from sgdlaws import Experiment, InputError, PowerLaw, Training, risk, simulate
from sgdlaws.sim.simulators import PreciseSimulator, coupled_runs, fast
from sgdlaws.sim.simulators.fast import Batches, FastSimulator
from sgdlaws.sim.simulators.recording import Recorder

BASE = Experiment(
    problem=PowerLaw(a=3, b=1.5, features=5, layer="aligned", noise=0.5),
    training=Training(steps=12, batch=3, lr=0.3, output="tail", tail_from=4),
)
MIXED = ["mxfp4", None, 3, "2:nearest", "nvfp4:toward_zero", "fp4:tensor"] * 2
SETTINGS = [
    {"forward_bits": "float8_e4m3fn", "backward_bits": "float4_e2m1fn"},
    {"forward_bits": "fp4:tensor:nearest", "backward_bits": "e5m2:float32:block=2"},
    {"forward_bits": "mxfp4:block=2", "backward_bits": "fp4:e8m0_up:block=2:along=batch"},
    {"forward_bits": "nvfp4:block=3", "backward_bits": "nvfp4:block=3", "shared_copy": True},
    {"forward_bits": "2:random_bits=1:fastest", "backward_bits": "fp4:tensor:random_bits=2:fast"},
    {"forward_bits": "1:random_bits=3", "backward_bits": MIXED},
    {"weight_bits": 3},
    {"weight_bits": "3:nearest", "forward_bits": 2},
    {"weight_bits": "fp4:error_feedback", "backward_bits": "mxfp8"},
    {"weight_bits": ["2:error_feedback", "2:error_feedback", None, "nvfp4:block=2"] * 3},
]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_on_the_same_draws_the_fast_engine_follows_mpmath(settings):
    experiment = BASE.with_(**settings)
    reference, seen = PreciseSimulator(experiment), []
    batches, exports = list(reference.draw(0, 0)), list(reference.draw_exports(0, 0))
    expected = reference.run(batches, exports=exports)
    steps = (Batches(*(np.array([field], dtype=float) for field in batch)) for batch in batches)
    outputs = FastSimulator(experiment).run(steps, 1, seen.append, np.array(exports, dtype=float)[:, None])
    assert outputs.keys() == expected.outputs.keys()
    assert not np.allclose(outputs["rounded"], outputs["unrounded"])
    for name, output in outputs.items():
        np.testing.assert_allclose(output[0], np.array(expected.outputs[name], dtype=float), 0, 1e-14)
        path = np.array(expected.iterates[name][1:], dtype=float)
        np.testing.assert_allclose([iterates[name][0] for iterates in seen], path, 0, 1e-14)


def changed_and_lag(path):
    """From the definitions, for copies q_0..q_T."""
    moved, t = np.diff(path, axis=0) != 0, np.arange(1, len(path))[:, None]
    return moved.mean(), (t - np.maximum.accumulate(np.where(moved, t, 0))).mean()


@pytest.mark.parametrize("batch", [1, 7, 500])
def test_a_seeded_run_is_the_run_on_its_own_draws(batch, monkeypatch):
    monkeypatch.setattr(fast, "_CALL_SAMPLES", 1)  # so that batches straddle both chunks and calls
    steps = 4 if batch == 500 else 450 // batch + 6
    experiment = BASE.with_(steps=steps, batch=batch, forward_bits="nvfp4", weight_bits=3, output="last")
    simulator, runs, seen = FastSimulator(experiment), range(3, 5), []
    outputs = simulator.run(simulator.draw(1, runs), 2, seen.append, simulator.draw_exports(1, runs))
    samples, norms, optimum = (
        simulator.measure(1, runs),
        simulator.features.squared_norms,
        simulator.features.optimum,
    )
    assert samples["served"].tolist() == norms(outputs["served"] - optimum).tolist()
    assert samples["export"].tolist() == norms(outputs["served"] - outputs["rounded"]).tolist()
    added = norms(outputs["rounded"] - optimum) - norms(outputs["unrounded"] - optimum)
    assert samples["added"].tolist() == added.tolist()
    path = np.array([np.zeros(5), *(iterates["served"][1] for iterates in seen)])
    assert (samples["changed"][1], samples["lag"][1]) == pytest.approx(changed_and_lag(path))


def test_mpmath_counts_changes_and_lag_as_defined():
    experiment = BASE.with_(weight_bits="2:nearest")
    runs = list(coupled_runs(experiment, 3))
    expected = np.mean(
        [changed_and_lag(np.array(run.iterates["served"], dtype=float)) for run in runs], axis=0
    )
    result = simulate(experiment, "mpmath", runs=3)
    assert (result.changed.mean, result.lag.mean) == pytest.approx(tuple(expected))
    recorded = Recorder(experiment).record(range(3))["served iterates"]
    assert recorded[..., 2].tolist() == np.array(runs[2].iterates["served"], dtype=float).tolist()


def test_the_gradient_is_taken_at_the_copy_and_moves_the_master():
    experiment = BASE.with_(weight_bits="2:error_feedback")
    simulator = PreciseSimulator(experiment)
    (run,), residue = coupled_runs(experiment, 1), np.zeros(5)
    master, copy = (np.array(run.iterates[name], dtype=float) for name in ("rounded", "served"))
    for t, batch in enumerate(simulator.draw(0, 0)):
        z = np.array(batch.features, dtype=float)
        labels = z @ experiment.problem.geometry().optimum + np.array(batch.residuals, dtype=float)
        np.testing.assert_allclose(master[t + 1], master[t] - 0.3 * z.T @ (z @ copy[t] - labels) / 3)
        fraction, exponent = np.frexp(master[t + 1] + residue)
        assert copy[t + 1].tolist() == np.ldexp(np.rint(4 * fraction) / 4, exponent).tolist()
        residue += master[t + 1] - copy[t + 1]


def test_a_wide_real_format_is_the_theorys_rounding_on_the_same_draws():
    ideal = simulate(BASE.with_(forward_bits=8, backward_bits=8), runs=50, split=True)
    wide = "bfloat16:stochastic"
    real = simulate(BASE.with_(forward_bits=wide, backward_bits=wide), runs=50, split=True)
    for term, estimate in ideal.estimates.items():
        assert real.estimates[term].mean == pytest.approx(estimate.mean, rel=1e-6)
    assert (ideal.added, ideal.served, real.served) == (None, None, None)


def test_added_is_the_distance_only_if_the_rounding_is_unbiased():
    ideal = BASE.with_(forward_bits=2, backward_bits=2)
    unbiased = simulate(ideal.with_(forward_bits="e4m3:e8m0_up", backward_bits="fp4:e8m0_up"), runs=100_000)
    assert abs(unbiased.added.mean - unbiased.rounding.mean) < 4 * unbiased.added.stderr
    assert unbiased.added.stderr < 0.15 * unbiased.rounding.mean
    biased = simulate(ideal.with_(backward_bits="2:toward_zero"), runs=20_000)
    assert abs(biased.added.mean - biased.rounding.mean) > 10 * biased.added.stderr
    exact = risk(ideal)
    assert (
        abs(biased.excess.mean - biased.added.mean - exact.bias - exact.variance) < 4 * biased.excess.stderr
    )
    assert "only the squared distance" in biased.notes[0]


@pytest.mark.parametrize("engine", ["fast", "mpmath"])
def test_a_shared_copy_in_the_experiment_is_the_option(engine):
    experiment = BASE.with_(forward_bits=1, backward_bits=[1] * 12)
    shared = simulate(experiment.with_(shared_copy=True), engine, 2)
    assert shared == simulate(experiment, engine, 2, shared_copy=True)
    assert shared.rounding != simulate(experiment, engine, 2).rounding


def test_workers_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(fast, "_BLOCK_ENTRIES", 20)
    experiment = BASE.with_(forward_bits="mxfp4", weight_bits=4)
    assert simulate(experiment, runs=30, workers=2) == simulate(experiment, runs=30)


@pytest.mark.parametrize(
    ("settings", "options", "message"),
    [
        ({"weight_bits": 4}, {"split": True}, "split: is by pass"),
        ({"weight_bits": "float64"}, {}, "training.weight_bits: asks for 53 bits"),
        ({"forward_bits": "mxfp4", "batch": 2e7, "steps": 5}, {"runs": 2}, "the limit is 4 GB"),
    ],
)
def test_what_cannot_be_simulated_is_refused(settings, options, message):
    with pytest.raises(InputError, match=message):
        simulate(BASE.with_(**settings), **options)


def test_stochastic_weights_add_just_their_distance():
    """The gradient is linear in the copy, so an unbiased copy leaves the mean path as it is."""
    result = simulate(BASE.with_(weight_bits=1, lr=0.6, output="last"), runs=100_000)
    assert (
        abs(result.added.mean - result.rounding.mean) < 4 * result.added.stderr < 0.5 * result.rounding.mean
    )
