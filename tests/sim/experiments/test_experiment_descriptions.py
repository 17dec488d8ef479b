"""Problems, schedules and outputs give the numbers that their definitions say."""

import math
import pickle

import mpmath
import numpy as np
import pytest
from scipy.linalg import hadamard

from sgdlaws import Experiment, Explicit, InputError, PowerLaw, Training
from sgdlaws.sim.experiments import Cosine, Piecewise, describe_bits

PROBLEM = PowerLaw(a=2, b=1.5, features=4, dimension=20, noise=0.5)
EXPERIMENT = Experiment(problem=PROBLEM, training=Training(steps=10, lr=0.1, forward_bits=4))
LAYERS = {
    "aligned": np.eye(4, 20),
    "rotated": hadamard(4) @ np.eye(4, 20) / 2,
    "gaussian": np.random.default_rng(0).standard_normal((4, 20)) / 2,
}


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_reduces_to_its_least_squares_problem(layer, digits):
    S, index = LAYERS[layer], np.arange(1.0, 21)
    H, teacher = np.diag(index**-2), index**0.25
    K = S @ H @ S.T
    optimum = np.linalg.solve(K, S @ H @ teacher)
    missed = teacher - S.T @ optimum

    problem = PROBLEM.with_(layer=layer)
    geometry, spectrum = problem.geometry(digits), problem.spectrum(digits)
    U = geometry.eigenvectors
    for computed, expected in [
        (geometry.covariance, K),
        (geometry.factor @ geometry.factor.T, K),
        (U * spectrum.eigenvalues @ U.T, K),
        (geometry.optimum, optimum),
        (U @ spectrum.target, optimum),
        (geometry.effective_noise, 0.5 + missed @ H @ missed),
    ]:
        np.testing.assert_allclose(np.array(computed, dtype=float), expected, rtol=0, atol=1e-13)


@pytest.mark.parametrize(("b", "features"), [(1.0000001, 3), (1.5, 64), (20, 49)])
def test_the_approximation_has_all_its_digits(b, features):
    problem = PROBLEM.with_(b=b, features=features, dimension=features + 30)
    with mpmath.workdps(60):
        direct = mpmath.fsum(mpmath.mpf(i) ** -mpmath.mpf(b) for i in range(features + 1, features + 31))
        assert abs(problem.spectrum(50).approximation / direct - 1) < 1e-49


def test_an_infinite_dimension_leaves_the_tail_of_zeta():
    problem = PROBLEM.with_(b=2, features=2, dimension=math.inf)
    assert problem.spectrum().approximation == pytest.approx(math.pi**2 / 6 - 1.25, rel=1e-14)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_square_layer_misses_nothing(layer):
    assert PROBLEM.with_(layer=layer, dimension=4).spectrum().approximation == 0


def test_a_covariance_may_mix_very_different_units():
    problem = Explicit(covariance=[[1e8, 0.5], [0.5, 1e-8]], optimum=[1, 1], noise=0)
    assert problem.spectrum().eigenvalues == pytest.approx([1e8, 0.75e-8], rel=1e-7, abs=0)


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize(
    ("lr", "expected"),
    [
        (0.5, [0.5] * 4),
        (np.array([4, 3, 2, 0]), [4, 3, 2, 0]),
        ({"schedule": "constant", "peak": 2, "warmup": 2}, [1, 2, 2, 2]),
        ({"schedule": "linear", "peak": 4}, [4, 3, 2, 1]),
        ({"schedule": "linear", "peak": 4, "final": 2, "warmup": 0.5}, [2, 4, 4, 3]),
        ({"schedule": "linear", "peak": 4, "warmup": 4}, [1, 2, 3, 4]),
        ({"schedule": "Cosine", "peak": 2}, [2, 1 + 0.5**0.5, 1, 1 - 0.5**0.5]),
        ({"schedule": "power", "peak": 16, "exponent": 2}, [16, 9, 4, 1]),
        ({"schedule": "step", "peak": 8, "every": 1}, [8, 4, 2, 1]),
        ({"schedule": "step", "peak": 8, "every": 0.5, "factor": 0.1}, [8, 8, 0.8, 0.8]),
        ({"schedule": "warm-up-stable-decay", "peak": 2, "warmup": 2, "decay": 2}, [1, 2, 2, 1]),
        ({"schedule": "WSD", "peak": 3, "decay": 0.75}, [3, 3, 2, 1]),
        ({"schedule": "piecewise", "values": [3, 2, 1], "at": [1, 0.75]}, [3, 2, 2, 1]),
    ],
)
def test_rates(lr, expected, digits):
    rates = Training(steps=4, lr=lr).rates(digits)
    assert all(isinstance(rate, mpmath.mpf if digits else float) for rate in rates)
    assert rates.astype(float) == pytest.approx(expected, rel=1e-14)


def test_a_schedule_is_evaluated_at_the_working_precision():
    with mpmath.workdps(60):
        assert abs(Training(steps=3, lr=Cosine(peak=1)).rates(50)[1] - 0.75) < 1e-49


def test_precisions_by_number_name_and_schedule():
    pieces = Piecewise(values=["FP4", "exact"], at=[0.34])
    training = Training(steps=3, lr=1, forward_bits=pieces, backward_bits=[np.int64(3), "bfloat16", 4.0])
    assert training.precisions() == [(2, 3), (None, 8), (None, 4)]
    assert (training.forward_levels, training.backward_levels) == ((2,), (3, 4, 8))
    assert [describe_bits(bits) for bits in (2, 7, None)] == [
        "2 bits (FP4 e2m1)",
        "7 bits (no standard format)",
        "exact",
    ]


@pytest.mark.parametrize("digits", [None, 30])
@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ({}, [0, 0, 0, 0, 1]),
        ({"output": "uniform"}, [0.25, 0.25, 0.25, 0.25, 0]),
        ({"output": "tail", "tail_from": 2}, [0, 0, 0.5, 0.5, 0]),
        ({"output": "ema", "decay": 0.5}, [1 / 16, 1 / 16, 1 / 8, 1 / 4, 1 / 2]),
        ({"output": "ema", "decay": 0}, [0, 0, 0, 0, 1]),
    ],
)
def test_weights(output, expected, digits):
    assert Training(steps=4, lr=1, **output).weights(digits).tolist() == expected


def test_varying_an_experiment_leaves_it_as_it_was():
    varied = EXPERIMENT.with_(steps=20, forward_bits=None, noise=0)
    assert varied == Experiment(problem=PROBLEM.with_(noise=0), training={"steps": 20, "lr": 0.1})
    assert EXPERIMENT.training.steps == 10
    with pytest.raises(ValueError, match="frozen"):
        EXPERIMENT.training.steps = 5
    with pytest.raises(InputError, match=r"^training\.steps: must be at least 1"):
        EXPERIMENT.with_(steps=0)
    with pytest.raises(InputError, match="did you mean noise"):
        EXPERIMENT.with_(nosie=0)


def test_a_new_output_or_layer_drops_the_old_ones_setting():
    there = EXPERIMENT.with_(output="tail", tail_from=3, layer="gaussian", seed=5)
    assert there.with_(output="last", layer="rotated") == EXPERIMENT
    assert there.with_(output="Tail", layer="Gaussian") == there


def test_experiments_and_errors_survive_hashing_pickling_and_dumping():
    pieces = {"schedule": "piecewise", "values": [2, 4], "at": [5]}
    explicit = Explicit(covariance=np.eye(2), optimum=np.ones(2), noise=1)
    experiment = EXPERIMENT.with_(
        problem=explicit, lr=Cosine(peak=0.1), backward_bits=pieces, forward_bits=[3] * 10
    )
    assert {experiment, pickle.loads(pickle.dumps(experiment)), Experiment(**experiment.model_dump())} == {
        experiment
    }
    assert str(pickle.loads(pickle.dumps(InputError("field", "cause")))) == "field: cause"


def test_sizes_in_scientific_notation_are_exact():
    assert EXPERIMENT.with_(steps=1e40).training.steps == 10**40
