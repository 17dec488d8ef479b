"""The sensitivities against the exact risk, and the best bits against brute force."""

from itertools import product

import numpy as np
import pytest

from sgdlaws import Experiment, InputError, StabilityWarning, risk
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.model import scenes, schedules
from sgdlaws.evidence.setups import setup_at
from sgdlaws.scheduling import best_bits, sensitivity
from sgdlaws.scheduling.bits import share_out

LAW = {"a": 2, "b": 1.5, "features": 8, "noise": 0.5}
PROBLEMS = {
    "rotated": LAW,
    "aligned": {**LAW, "layer": "aligned"},
    "gaussian": {**LAW, "layer": "gaussian", "dimension": 32, "seed": 0},
    "explicit": {"covariance": [[1, 0.6], [0.6, 0.5]], "optimum": [1, -2], "noise": 0.1},
}
OUTPUTS = [
    {"output": "last"},
    {"output": "uniform"},
    {"output": "tail", "tail_from": 3},
    {"output": "ema", "decay": 0.6},
]


def run(problem=LAW, **training):
    return Experiment(problem=problem, training={"steps": 200, "batch": 2, "lr": 0.2, **training})


@pytest.mark.parametrize("output", OUTPUTS, ids=lambda each: each["output"])
@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_sensitivity_is_what_rounding_that_step_alone_adds(problem, output):
    experiment = run(PROBLEMS[problem], steps=6, lr=[0.5, 0.2, 0.7, 0.4, 0.1, 0.3], **output)
    found = sensitivity(experiment, bits=2)
    for name, step in product(("forward", "backward"), range(6)):
        alone = experiment.with_(**{f"{name}_bits": [2 if t == step else None for t in range(6)]})
        assert getattr(found, name)[step] / 16 == pytest.approx(risk(alone).rounding, rel=1e-12, abs=0)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_sensitivities_add_up_to_the_rounding_variance_to_first_order(problem):
    bits = np.random.default_rng(0).integers(14, 17, (2, 30))
    experiment = run(
        PROBLEMS[problem], steps=30, forward_bits=bits[0].tolist(), backward_bits=bits[1].tolist()
    )
    found = sensitivity(experiment, bits=15)
    first_order = found.forward @ 4.0 ** -bits[0] + found.backward @ 4.0 ** -bits[1]
    assert first_order == pytest.approx(risk(experiment).rounding, rel=1e-6, abs=0)


def test_the_sensitivities_are_those_of_the_claims():
    """They differ only in α and β, which the claims fix at their usual values."""
    point = scenes.scene(scenes.TURN, [1, "1/4"], [1, -2], weights=scenes.last_weights(2), lr=["3/5", "1/2"])
    found, evaluator = sensitivity(setup_at(point).experiment), Evaluator(point)
    for numbers, omega in (
        (found.forward, schedules.forward_sensitivity),
        (found.backward, schedules.backward_sensitivity),
    ):
        assert numbers == pytest.approx([float(evaluator.rational(omega(t))) for t in (0, 1)], rel=0.01)


def test_where_the_backward_sensitivity_peaks():
    noisy = run({**LAW, "noise": 100})
    assert sensitivity(noisy).backward.argmax() == 199
    average = sensitivity(noisy.with_(output="uniform")).backward
    assert average.argmax() < 20
    assert average[-1] == 0
    assert sensitivity(noisy.with_(lr={"schedule": "linear", "peak": 0.2})).backward.argmax() < 100


@pytest.mark.parametrize("seed", range(6))
def test_sharing_out_matches_brute_force_at_every_budget(seed):
    generator = np.random.default_rng(seed)
    omegas = np.exp(generator.normal(0, 3, 4)) * [1, 1, 1, seed % 2]
    if seed >= 4:
        omegas = 4.0 ** generator.integers(-2, 2, 4)  # ties
    every = np.array(list(product(range(1, 11), repeat=4)))
    for budget in range(4, 14):
        bits = share_out(omegas, budget)
        assert bits.min() >= 1
        assert bits.sum() == budget
        assert omegas @ 4.0**-bits == pytest.approx(
            (4.0 ** -every[every.sum(axis=1) <= budget] @ omegas).min()
        )


def test_sharing_out_respects_the_ends_of_the_range():
    assert share_out(np.zeros(3), 12).tolist() == [1, 1, 1]
    assert share_out(np.array([5e-324, 1e308, 0]), 3 * 237).tolist() == [237, 237, 1]
    assert share_out(np.array([5e-324, 1e308]), 2).tolist() == [1, 1]


@pytest.mark.parametrize("output", ["last", "uniform"])
def test_the_best_bits_have_the_least_exact_risk_of_all_schedules(output):
    experiment = run(PROBLEMS["explicit"], steps=4, lr=0.6, output=output)
    every = (bits for bits in product(range(1, 14), repeat=4) if sum(bits) == 16)
    least = min(risk(experiment.with_(backward_bits=bits)).rounding for bits in every)
    assert risk(best_bits(experiment, 4, passes="backward")).rounding == pytest.approx(least, rel=1e-12)


@pytest.mark.parametrize(("problem", "output"), list(product(PROBLEMS, ["last", "uniform"])))
def test_the_best_bits_beat_a_constant_precision(problem, output):
    experiment = run(PROBLEMS[problem], steps=60, forward_bits=4, backward_bits=4, output=output)
    best = best_bits(experiment, 4)
    assert np.sum(best.training.precisions()) == 2 * 4 * 60
    assert risk(best).rounding < 0.9 * risk(experiment).rounding


def test_one_pass_leaves_the_other_alone_and_reads_the_budget_as_written():
    best = best_bits(run(steps=10, forward_bits=11), 2.3, passes="Backward").training
    assert best.forward_bits == 11
    assert sum(best.backward_bits) == 23


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda: best_bits(run(), 0.5), "mean_bits"),
        (lambda: best_bits(run(), float("nan")), "mean_bits"),
        (lambda: best_bits(run(), 4, passes="sideways"), "passes"),
        (lambda: sensitivity(run(), bits=0), "bits"),
        (lambda: sensitivity(run(), bits=None), "bits"),
        (lambda: sensitivity(run(steps=10**12)), "training.steps"),
        (
            lambda: sensitivity(run({**LAW, "features": 1024}, steps=10**6)),
            "training.steps and problem.features",
        ),
    ],
)
def test_bad_input_is_refused(call, field):
    with pytest.raises(InputError) as caught:
        call()
    assert caught.value.field == field


def test_a_run_that_overflows_is_refused():
    with pytest.warns(StabilityWarning), pytest.raises(InputError, match="overflows"):
        sensitivity(run(lr=100))
