"""The recursions against each other, against their definitions, and at their edges."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgdlaws import (
    Experiment,
    Explicit,
    InputError,
    PowerLaw,
    StabilityWarning,
    Training,
    learning_curve,
    risk,
)
from sgdlaws.sim.moments import TERMS, alpha, beta, cross_matrix, moment_path
from sgdlaws.sim.stability import stability_threshold

CORRELATED = Explicit(
    covariance=[[1, 0.3, -0.2], [0.3, 0.5, 0.1], [-0.2, 0.1, 0.3]], optimum=[1, -2, 1.5], noise=0.3
)
ROTATED = PowerLaw(a=1.5, b=1.8, features=4, noise=0.5)
TRAINING = Training(steps=9, batch=2, lr=0.25, forward_bits=2, backward_bits=1)
OUTPUTS = [
    {"output": "last"},
    {"output": "uniform"},
    {"output": "tail", "tail_from": 3},
    {"output": "ema", "decay": 0.7},
]


def experiment(problem, **changes):
    return Experiment(problem=problem, training=TRAINING).with_(**changes)


def terms(result):
    return {term: float(getattr(result, term)) for term in TERMS}


def close_to(expected, rel=1e-11):
    return pytest.approx(expected, rel=rel, abs=0)


def textbook_moments(experiment):
    """E e_t and C_t, by the whole recursion in the features' own coordinates, with no split into terms."""
    geometry, training = experiment.problem.geometry(), experiment.training
    K, optimum = geometry.covariance, geometry.optimum
    path = [(-optimum, np.outer(optimum, optimum))]
    for rate, (forward, backward) in zip(training.rates(), training.precisions(), strict=True):
        e, C = path[-1]
        V = np.diag(C) + 2 * e * optimum + optimum**2
        loss = geometry.effective_noise + np.trace(K @ C)
        gamma = K @ C @ K + loss * K
        if forward:
            gamma += alpha(np.diag(K), forward) @ V * K + K @ np.diag(beta(np.diag(K), forward) * V) @ K
        if backward:
            gamma += np.diag(
                alpha(np.diag(K), backward) * loss + beta(np.diag(K), backward) * np.diag(K @ C @ K)
            )
        if forward and backward:
            gamma += np.diag(cross_matrix(K, forward, backward).value @ V)
        step = np.eye(len(K)) - rate * K
        path.append((step @ e, step @ C @ step + rate**2 / training.batch * gamma))
    return path


def test_the_moment_path_is_the_unsplit_recursion():
    scheduled = experiment(
        CORRELATED,
        steps=4,
        lr=[0.3, 0.1, 0.4, 0.2],
        forward_bits=[1, None, 2, 2],
        backward_bits=[2, 1, None, 1],
    )
    path = moment_path(scheduled)
    means, seconds = zip(*textbook_moments(scheduled), strict=True)
    np.testing.assert_allclose(path.mean, means, rtol=1e-12)
    np.testing.assert_allclose(path.second, seconds, rtol=1e-12)
    at_the_end = {part: np.trace(CORRELATED.covariance @ C[-1]) for part, C in path.parts.items()}
    assert at_the_end == close_to({part: getattr(risk(scheduled), part) for part in path.parts})


@pytest.mark.parametrize("output", OUTPUTS)
def test_an_average_is_the_double_sum_over_its_iterates(output):
    averaged = experiment(CORRELATED, lr={"schedule": "linear", "peak": 0.5}, **output)
    K, rates, w = np.array(CORRELATED.covariance), averaged.training.rates(), averaged.training.weights()
    excess = 0
    for s, (_, C) in enumerate(textbook_moments(averaged)):
        excess += w[s] ** 2 * np.trace(K @ C)
        for t in range(s + 1, len(w)):
            C = C - rates[t - 1] * K @ C
            excess += 2 * w[s] * w[t] * np.trace(K @ C)
    assert risk(averaged).excess == close_to(excess)


@pytest.mark.parametrize("problem", [CORRELATED, ROTATED, ROTATED.with_(layer="aligned")])
def test_each_term_is_the_difference_that_defines_it(problem):
    both = experiment(problem, output="uniform")
    result, plain = risk(both), risk(both.with_(forward_bits=None, backward_bits=None)).excess
    assert result.bias + result.variance == close_to(plain)
    assert result.forward == close_to(risk(both.with_(backward_bits=None)).excess - plain, 1e-10)
    assert result.backward == close_to(risk(both.with_(forward_bits=None)).excess - plain, 1e-10)
    assert result.total == close_to(problem.noise + result.approximation + plain + result.rounding)


def test_the_bias_is_the_excess_without_noise():
    noiseless = risk(experiment(CORRELATED, noise=0, forward_bits=None, backward_bits=None))
    assert noiseless.excess == noiseless.bias == close_to(risk(experiment(CORRELATED)).bias)


@settings(max_examples=25)
@given(
    layer=st.sampled_from(["rotated", "aligned"]),
    features=st.sampled_from([1, 2, 8]),
    b=st.floats(1.1, 3),
    batch=st.integers(1, 5),
    bits=st.lists(st.sampled_from([None, 1, 3, 53]), min_size=4, max_size=4),
    output=st.sampled_from(OUTPUTS),
)
def test_the_diagonal_closes_under_rounding(layer, features, b, batch, bits, output):
    changes = {"forward_bits": bits[:2] * 3, "backward_bits": bits[2:] * 3, **output}
    varied = experiment(ROTATED, layer=layer, features=features, b=b, batch=batch, steps=6, **changes)
    diagonal, dense = risk(varied), risk(varied, method="dense")
    assert (diagonal.method.name, dense.method.name) == ("diagonal", "dense")
    assert terms(diagonal) == close_to(terms(dense))


def test_on_other_layers_the_diagonal_closes_only_without_rounding():
    rounded = experiment(ROTATED, layer="gaussian", dimension=12)
    plain = rounded.with_(forward_bits=None, backward_bits=None)
    assert (risk(rounded).method.name, risk(plain).method.name) == ("dense", "diagonal")
    assert terms(risk(plain)) == close_to(terms(risk(plain, method="dense")))
    with pytest.raises(InputError, match="closes only"):
        risk(rounded, method="diagonal")


@pytest.mark.parametrize(
    "problem",
    [
        CORRELATED,
        ROTATED,
        ROTATED.with_(layer="aligned", a=12),
        ROTATED.with_(layer="gaussian", dimension=9, a=4),
        Explicit(covariance=[[1, 3e-5], [3e-5, 1e-8]], optimum=[1, 1e4], noise=0.1),
    ],
)
def test_float64_is_as_accurate_as_it_reports(problem):
    long = experiment(problem, steps=60, lr=0.02, output="uniform")
    quick, precise = risk(long), risk(long, digits=20)
    assert quick.method.accuracy < 1e-8
    for term in TERMS:
        accuracy = quick.method.cross_accuracy if term == "cross" else quick.method.accuracy
        assert getattr(quick, term) == close_to(float(getattr(precise, term)), accuracy)


def test_mpmath_keeps_its_digits_in_both_forms():
    small = experiment(ROTATED, features=2, output="ema", decay=0.5)
    diagonal, dense = risk(small, digits=40), risk(small, digits=55, method="dense")
    assert diagonal.method.cross_accuracy < 1e-35
    for term in TERMS:
        assert abs(getattr(diagonal, term) - getattr(dense, term)) < 1e-38 * getattr(dense, term)
    assert mpmath.mp.dps == 15


def test_a_rate_too_small_to_change_one_still_rounds_what_it_learns():
    """After one step v = ηz², whose square is 3η². The second step adds η² α E v² to the forward term."""
    unit = Explicit(covariance=[[1]], optimum=[1], noise=0)
    result = risk(experiment(unit, steps=2, batch=1, lr=1e-30, backward_bits=None))
    assert result.forward == close_to(3e-120 * (alpha(1, 2) + beta(1, 2)))


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_learning_curve_is_the_risk_of_shorter_runs(output):
    whole = experiment(ROTATED, **output)
    curve = learning_curve(whole, [9, 4, 6])
    assert curve.steps == (4, 6, 9)
    for steps, point in zip(curve.steps, curve.risks, strict=True):
        assert terms(point) == close_to(terms(risk(whole.with_(steps=steps))))


def test_the_default_curve_spans_the_run_and_reports_progress():
    done = []
    curve = learning_curve(experiment(ROTATED, steps=333), progress=done.append)
    assert (curve.steps[0], curve.steps[-1]) == (1, 333)
    assert done == sorted(done)
    assert done[-1] == 1


def test_a_rotated_layer_between_powers_of_two_interpolates_and_says_so():
    results = [risk(experiment(ROTATED, features=M)) for M in (16, 20, 24, 32)]
    for term in ("forward", "backward", "cross"):
        values = [getattr(result, term) for result in results]
        assert values == sorted(values, reverse=True)
    assert [len(result.method.notes) for result in results] == [0, 1, 1, 0]


def test_nearly_equal_features_lower_the_stated_accuracy_of_cross():
    twins = Explicit(covariance=[[1, 0.99999], [0.99999, 1]], optimum=[1, 1], noise=1)
    method = risk(experiment(twins, backward_bits=8, forward_bits=8)).method
    assert method.accuracy < 1e-9 < 1e-2 < method.cross_accuracy < 1
    assert "correlated" in method.notes[0]


@pytest.mark.parametrize("batch", [1, 4, 1000])
@pytest.mark.parametrize("problem", [CORRELATED, ROTATED.with_(features=1), ROTATED.with_(features=50)])
def test_the_threshold_is_where_the_recursion_has_spectral_radius_one(problem, batch):
    pull = stability_threshold(experiment(problem, batch=batch)) * problem.spectrum().eigenvalues
    step = np.diag((1 - pull) ** 2 + pull**2 / batch) + np.outer(pull, pull) / batch
    assert np.linalg.eigvalsh(step)[-1] == pytest.approx(1, abs=1e-10)


def test_a_rate_past_the_threshold_is_warned_of_at_the_callers_line():
    threshold = stability_threshold(experiment(CORRELATED))
    risk(experiment(CORRELATED, lr=0.999 * threshold))  # any warning would be an error
    with pytest.warns(StabilityWarning, match=f"threshold {threshold:.6g} for 1 of 2 steps") as caught:
        risk(experiment(CORRELATED, steps=2, lr=[1.001 * threshold, 0.1]))
    assert caught[0].filename == __file__


def test_overflow_is_infinite_and_leaves_absent_terms_at_zero():
    with pytest.warns(StabilityWarning) as caught:
        result = risk(experiment(CORRELATED, steps=2000, lr=5, noise=0, forward_bits=None, output="uniform"))
    assert "overflowed" in str(caught[-1].message)
    assert (result.bias, result.backward, result.total) == (math.inf,) * 3
    assert (result.variance, result.forward, result.cross) == (0, 0, 0)
