"""A conjecture's schedule may be a formula in t and T."""

import pytest
from sympy import Piecewise, sqrt

import sgdlaws
from sgdlaws.conjectures import Conjecture, search
from sgdlaws.conjectures.symbols import T, bias, eta, norm2_K, sigma2, t, trace, variance

STABLE = [3 * eta * trace <= 1]


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        ("1/sqrt(t)", [1, 2**-0.5, 3**-0.5, 0.5]),
        (r"\frac{\eta}{\sqrt{t+1}}", [1, 2**-0.5, 3**-0.5, 0.5]),
        (1 / sqrt(t), [1, 2**-0.5, 3**-0.5, 0.5]),
        ("1 - t/T", [1, 0.75, 0.5, 0.25]),
        ("min(1, 2/t) 2^-floor(t/4)", [1, 1, 2 / 3, 0.25]),
        ("1/√T", [0.5] * 4),
        (Piecewise((1, 2 * t < T), (0.1, True)), [1, 1, 0.1, 0.1]),
    ],
    ids=str,
)
def test_the_rates_are_the_formula(schedule, rates):
    assert Conjecture("mine", bias <= 1, schedule=schedule).schedule.listed(4) == pytest.approx(rates)


@pytest.mark.parametrize(
    ("schedule", "cause"),
    [
        ("cosin", "must be constant, linear, cosine, or a formula"),
        ("1 - t", "negative or undefined at t = 2"),
        ("1/log(t)", "negative or undefined at t = 1"),
        ("eta/(1 + eta t)", "eta times a formula"),
        ("f(t)", "cannot evaluate f"),
        ("1/2t", "two ways"),
        (t > 1, "must be a formula"),
    ],
    ids=str,
)
def test_what_is_no_schedule_is_refused(schedule, cause):
    with pytest.raises(sgdlaws.InputError, match=cause):
        Conjecture("mine", bias <= 1, schedule=schedule)


def test_the_saved_counterexample_has_the_rates_and_the_risk(tmp_path):
    draft = Conjecture("mine", variance <= eta * sigma2 * trace / T, STABLE, schedule="1/sqrt(t)")
    outcome = search(draft, effort=0.1, save=tmp_path / "found.toml")
    case, saved = outcome.counterexample, sgdlaws.load(tmp_path / "found.toml")
    assert saved.training.steps > 1
    steps = range(1, saved.training.steps + 1)
    assert saved.training.lr == pytest.approx([case.values["eta"] / step**0.5 for step in steps])
    assert sgdlaws.risk(saved).variance == pytest.approx(case.left)
    assert "t = 1..T" in repr(outcome)
    safe = Conjecture("safe", bias <= 2 * norm2_K, STABLE, problems="isotropic", schedule="1/sqrt(t)")
    assert search(safe, effort=0.1).passed
