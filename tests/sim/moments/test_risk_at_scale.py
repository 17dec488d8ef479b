"""The methods at scale against the step-by-step recursions, and at their edges."""

import math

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
from sgdlaws.sim.experiments import Cosine, Linear, Piecewise, Step
from sgdlaws.sim.moments.recursion import PARTS
from sgdlaws.sim.stability import stability_threshold

BASE = Experiment(
    problem=PowerLaw(a=2, b=1.5, features=256, noise=1),
    training=Training(steps=700, lr=0.1, forward_bits=4, backward_bits=4),
)
GAUSSIAN = BASE.with_(layer="gaussian", features=24, dimension=192)
HUGE = BASE.with_(features=2**60, steps=1e40, forward_bits=None)
OUTPUTS = [{"output": "last"}, {"output": "uniform"}, {"output": "tail", "tail_from": 300}]
SCHEDULES = [
    0.2,
    [0.1] * 200 + [0.0] * 100 + [0.3] * 400,
    Piecewise(values=[0.3, 0.01], at=[0.5]),
    Step(peak=0.3, every=0.3, factor=0.1, warmup=5),
    Linear(peak=0.3),
    Linear(peak=0.01, final=0.3),
    Cosine(peak=0.3, warmup=0.3),
    {"schedule": "power", "peak": 0.3, "exponent": 0.4},
    {"schedule": "wsd", "peak": 0.3, "decay": 0.4, "final": 0.01},
]


def parts(result):
    return np.array([getattr(result, part) for part in PARTS])


def assert_curves_agree(experiment, method="collocation", reference="diagonal"):
    """To the reported accuracy, which is returned."""
    found, exact = (learning_curve(experiment, method=name) for name in (method, reference))
    how = found.risks[-1].method
    assert how.name == method
    for part in PARTS:
        accuracy = how.cross_accuracy if part == "cross" else how.accuracy
        np.testing.assert_allclose(
            found.term(part), exact.term(part), rtol=accuracy, atol=1e-250, err_msg=part
        )
    return how


@settings(max_examples=20)
@given(
    a=st.sampled_from([1.1, 2, 5]),
    b=st.sampled_from([1.1, 2.5, 12]),
    features=st.sampled_from([1, 16, 300, 1024]),
    layer=st.sampled_from(["rotated", "aligned"]),
    noise=st.sampled_from([0, 1]),
    bits=st.lists(st.sampled_from([None, 4, Piecewise(values=[4, None], at=[0.4])]), min_size=2, max_size=2),
    output=st.sampled_from(OUTPUTS),
)
def test_collocation_follows_the_steps_along_the_whole_curve(bits, output, **problem):
    how = assert_curves_agree(BASE.with_(**problem, **output, forward_bits=bits[0], backward_bits=bits[1]))
    assert how.accuracy < 1e-6


@pytest.mark.parametrize(("index", "lr"), list(enumerate(SCHEDULES)))
def test_every_schedule_follows_the_steps(index, lr, capfd):
    layer = ("rotated", "aligned")[index % 2]
    how = assert_curves_agree(BASE.with_(lr=lr, layer=layer, **OUTPUTS[index % 3]))
    assert how.accuracy < 1e-6
    assert how.cross_accuracy < 1e-2
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("lr", SCHEDULES)
def test_spans_hold_the_rate_of_every_step(lr):
    training = BASE.training.with_(lr=lr)
    spans = training.rate_spans()
    rates = [span.rate(step) for span in spans for step in range(span.length)]
    assert rates == pytest.approx(training.rates(), rel=1e-9, abs=0)
    assert training.peak_rate == pytest.approx(max(rates))
    assert sum(span.steps_at_or_above(0.1234) for span in spans) == sum(rate >= 0.1234 for rate in rates)


@pytest.mark.parametrize("output", OUTPUTS)
def test_a_mean_that_changes_sign_at_every_step_is_followed(output):
    assert_curves_agree(BASE.with_(batch=10**4, lr=1.9, features=16, **output))


def test_a_bias_that_decays_exponentially_keeps_its_digits():
    converged = BASE.with_(a=1.1, features=32, steps=6000, lr=0.3, forward_bits=None, backward_bits=None)
    assert 0 < risk(converged).bias < 1e-30
    assert_curves_agree(converged)


def test_a_term_far_below_the_others_keeps_its_digits():
    fine = BASE.with_(layer="aligned", forward_bits=53, backward_bits=53, output="uniform")
    assert 0 < risk(fine).cross < 1e-60
    assert_curves_agree(fine)


def test_the_correlations_of_a_wide_layer_come_from_its_leading_modes():
    how = assert_curves_agree(BASE.with_(a=1.5, features=2**16, steps=40))
    assert how.cross_accuracy < 1e-2


@pytest.mark.parametrize(
    "changes",
    [
        {"b": 9, "steps": 1e36},
        {"layer": "aligned", "forward_bits": 4, "output": "uniform"},
        {"features": 64, "forward_bits": 4},
        {"features": 2**30, "steps": 1e14, "forward_bits": 4, "output": "tail", "tail_from": 3e13},
        {"steps": 1e15, "lr": Piecewise(values=[0.1, 1e-4], at=[0.5]), "output": "uniform"},
    ],
)
def test_a_leap_lands_where_marching_does(changes):
    panels = {"leap": [], "collocation": []}
    leapt, marched = (
        risk(HUGE.with_(**changes), method=m, progress=done.append) for m, done in panels.items()
    )
    np.testing.assert_allclose(parts(leapt), parts(marched), rtol=leapt.method.accuracy)
    assert 2 * len(panels["leap"]) < len(panels["collocation"])


def test_a_leap_that_does_not_resolve_the_bias_falls_back_on_marching():
    converged = BASE.with_(features=8, steps=1e5)
    leapt, marched = (risk(converged, method=method) for method in ("leap", "collocation"))
    assert 0 < marched.bias < 1e-100
    np.testing.assert_allclose(parts(leapt), parts(marched), rtol=leapt.method.accuracy)


def test_without_rounding_any_covariance_is_exact():
    plain = GAUSSIAN.with_(forward_bits=None, backward_bits=None, output="uniform")
    assert assert_curves_agree(plain, reference="dense").accuracy < 1e-6


@pytest.mark.parametrize("output", OUTPUTS)
def test_the_estimate_is_as_near_the_dense_recursion_as_it_says(output):
    assert "estimate" in assert_curves_agree(GAUSSIAN.with_(seed=99, **output), "estimate", "dense").notes[0]


def test_the_estimate_is_exact_for_independent_features_and_one_rounded_pass():
    independent = Explicit(covariance=np.diag([1, 0.3, 0.01]), optimum=[1, -2, 3], noise=0.1)
    for exact_pass in ("forward_bits", "backward_bits"):
        experiment = BASE.with_(problem=independent, **{exact_pass: None})
        np.testing.assert_allclose(parts(risk(experiment, method="estimate")), parts(risk(experiment)), 1e-7)


@pytest.mark.parametrize(
    ("experiment", "name"),
    [
        (BASE, "diagonal"),
        (BASE.with_(steps=1e6), "collocation"),
        (BASE.with_(features=2**40, steps=3), "collocation"),
        (GAUSSIAN, "dense"),
        (GAUSSIAN.with_(steps=1e20), "estimate"),
        (GAUSSIAN.with_(steps=1e20, forward_bits=None, backward_bits=None), "collocation"),
    ],
)
def test_the_method_is_chosen_by_size(experiment, name):
    result = risk(experiment)
    assert result.method.name == name
    assert 0 < result.excess < math.inf


def test_the_default_curve_ends_on_the_last_step_of_the_longest_run():
    done = []
    curve = learning_curve(HUGE, progress=done.append)
    assert (curve.steps[0], len(curve.steps), curve.steps[-1]) == (1, 100, 10**40)
    assert done == sorted(done)
    assert done[-1] == 1
    middle = risk(HUGE.with_(steps=curve.steps[60]), method="leap")
    np.testing.assert_allclose(parts(curve.risks[60]), parts(middle), rtol=1e-6)


@pytest.mark.parametrize("changes", [{"lr": 0}, {"steps": 1, "output": "uniform"}])
def test_a_run_that_learns_nothing_has_the_whole_signal_as_its_bias(changes):
    result = risk(HUGE.with_(b=2, **changes))
    assert parts(result) == pytest.approx([math.pi**2 / 6, 0, 0, 0, 0], rel=1e-8, abs=0)


def test_the_steepest_spectrum_does_not_underflow():
    wide, narrow = (risk(HUGE.with_(a=20, layer="aligned", features=M)) for M in (2**60, 2**12))
    # A mode that is never learned acts as noise, whether or not it is among the features.
    assert wide.total == pytest.approx(narrow.total, rel=1e-6)


def test_readouts_of_very_different_sizes_add_no_noise():
    """Noise would show as short panels."""
    lopsided = BASE.with_(a=3, b=2.5, features=2**45, noise=0, steps=1e17, batch=1000, lr=0.006)
    panels = []
    risk(lopsided, progress=panels.append)
    assert len(panels) < 100


def test_the_threshold_of_a_wide_layer_solves_its_equation():
    wide = BASE.with_(a=1.2, features=10**5, batch=3)
    pull = stability_threshold(wide) * wide.problem.spectrum().eigenvalues
    assert np.sum(pull / (6 - 4 * pull)) == pytest.approx(1, abs=1e-10)


@pytest.mark.parametrize(
    "lr", [0.9, 1e30, Linear(peak=1.5), {"schedule": "constant", "peak": 1.5, "warmup": 0.5}]
)
def test_divergence_at_scale_is_infinite_and_warned_of(lr):
    with pytest.warns(StabilityWarning) as caught:
        result = risk(HUGE.with_(features=64, dimension=64, noise=0, lr=lr, output="uniform"))
    assert "stability threshold" in str(caught[0].message)
    assert "overflowed" in str(caught[-1].message)
    assert parts(result).tolist() == [math.inf, 0, 0, math.inf, 0]


def test_growth_past_the_threshold_follows_the_steps():
    with pytest.warns(StabilityWarning):
        assert_curves_agree(BASE.with_(lr=1.05 * stability_threshold(BASE), output="uniform"))


def test_when_only_the_cross_term_overflows_the_others_are_kept():
    both = HUGE.with_(forward_bits=4, steps=1e34)
    with pytest.warns(StabilityWarning, match="overflowed"):
        result = risk(both, method="leap")
    assert result.cross == result.total == math.inf
    assert result.backward == pytest.approx(risk(both.with_(forward_bits=None)).backward, rel=1e-6)


@pytest.mark.parametrize(
    ("experiment", "options", "message"),
    [
        (HUGE.with_(steps=1e41), {}, "training.steps: 1e+41 is past the limit of 1e+40"),
        (HUGE.with_(features=2**61), {}, "problem.features: 2.31e+18 is past the limit"),
        (HUGE.with_(lr=Step(peak=0.1, every=1, factor=0.999999)), {}, "limit of 10,000 changes of rate"),
        (HUGE.with_(lr=2.0, batch=1e30), {}, "the limit is 30 minutes"),
        (HUGE.with_(lr=stability_threshold(HUGE)), {}, "within the limit of 1e-08 of the stability"),
        (HUGE.with_(output="ema", decay=0.5), {}, 'limit of 10,000,000 for "ema"'),
        (BASE.with_(output="ema", decay=0.5), {"method": "leap"}, 'leap has no "ema"'),
        (BASE, {"method": "collocation", "digits": 30}, "digits: collocation works in float64"),
        (BASE, {"method": "estimate"}, "collocation is exact here"),
        (GAUSSIAN, {"method": "collocation"}, "closes only"),
        (GAUSSIAN.with_(features=5000, dimension=5000), {}, "limit of 4,096"),
        (GAUSSIAN.with_(steps=1e20, dimension=1e9), {}, "limit of 33,554,432"),
    ],
)
def test_what_cannot_be_done_is_refused(experiment, options, message):
    with pytest.raises(InputError) as caught:
        risk(experiment, **options)
    assert message in str(caught.value)
