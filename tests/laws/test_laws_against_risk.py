"""Each derived constant and exponent against the exact risk."""

import numpy as np
import pytest
from matplotlib import pyplot as plt

from sgdlaws import InputError, laws, risk
from sgdlaws.derivations.model import leading
from sgdlaws.figures import laws as figures
from sgdlaws.laws.predictions import laws_of, symbols_of, value_of

OUTPUTS = ("uniform", "last")
HUGE = {"features": 2**60}


def errors(experiment, terms=None):
    exact = risk(experiment, method="leap")
    return {term: getattr(exact, term) / x - 1 for term, x in laws.leading_terms(experiment, terms).items()}


@pytest.mark.parametrize("output", OUTPUTS)
@pytest.mark.parametrize("noise", [0, 2])
@pytest.mark.parametrize(("lr", "batch"), [(0.4, 1), (1.0, 8)])  # high, so that the feedback counts
@pytest.mark.parametrize(("a", "b", "k"), [(2, 1.5, 1e9), (2, 2, 1e9), (1.5, 2.1, 1e10), (2.5, 1.6, 1e8)])
def test_every_constant_has_three_digits(a, b, k, lr, batch, noise, output):
    experiment = laws.experiment_at(k, a=a, b=b, lr=lr, batch=batch, noise=noise, output=output, **HUGE)
    found = errors(experiment)
    assert len(found) == 6
    assert found == pytest.approx(dict.fromkeys(found, 0), abs=1e-3)


@pytest.mark.parametrize(
    ("output", "term", "name", "k", "settings"),
    [
        *((output, "forward", "learned", 1e6, {}) for output in OUTPUTS),
        *((output, "forward", "label noise", 1e6, {"b": 2.8}) for output in OUTPUTS),
        *((output, "cross", "walk, along", 1e6, {"b": 2.5, "features": 2**46}) for output in OUTPUTS),
        ("uniform", "cross", "learned, flat", 1e6, {"features": 2**30, "b": 1.6}),
        ("uniform", "cross", "walk, flat", 1e9, {"features": 2**40, "b": 2.5}),
        ("last", "cross", "learned, along", 1e9, {"features": 2**40, "b": 1.6, "noise": 0}),
    ],
)
def test_a_law_is_right_where_it_is_most_of_its_term(output, term, name, k, settings):
    experiment = laws.experiment_at(k, output=output, **HUGE | settings)
    share = (
        value_of(laws_of(experiment)[term][name], symbols_of(experiment))
        / laws.leading_terms(experiment)[term]
    )
    assert share > 0.3
    assert errors(experiment)[term] == pytest.approx(0, abs=3e-3)


def test_the_bias_keeps_its_law_through_the_removable_singularity():
    assert errors(laws.experiment_at(1e6, b=3, **HUGE), ["bias"])["bias"] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize("output", OUTPUTS)
def test_local_slopes_are_the_exponents(output):
    experiment = laws.experiment_at(1e6, features=2**50, lr=1e-3, output=output)
    measured, expected = laws.local_slopes(experiment), laws.exponents(experiment)
    for term, slopes in measured.items():
        assert slopes == pytest.approx(expected[term], abs=0.01)
    assert "| backward | 3.00 (3) | −1.00 (−1) | −1.00 (−1) |" in repr(laws.slope_table(experiment))


def test_a_run_meets_its_laws_between_the_first_mode_and_the_last():
    run = laws.along_run(laws.experiment_at(1), [1, 1e5, 2**33, 2**34])
    assert all(abs(ratio[1] - 1) < 0.02 for ratio in run.ratios.values())
    assert run.ratios["variance"][[0, -1]].max() < 0.3
    assert run.slopes["backward"][-1] == pytest.approx(-2, abs=0.02)  # as 1/N


def test_steep_targets_saturate():
    bs = (2, 3.5, 4.5, 6)
    expected = laws.saturated_powers(2, bs)
    for name, powers in laws.powers_against_b(2, bs).items():
        assert powers == pytest.approx(expected[name], abs=0.02)
    for values in laws.logarithms(2, [1e3, 1e6]).values():
        assert values[1] - values[0] == pytest.approx(np.log(1e3), rel=1e-3)


@pytest.mark.parametrize("output", OUTPUTS)
def test_the_cross_term_grows_at_the_derived_rate(output):
    growth = laws.cross_growth(laws.experiment_at(1, output=output, **HUGE), [1e-3, 100, 200, 400])
    assert growth.ratio[0] == pytest.approx(1, abs=1e-3)
    # ln(ratio) is a multiple of g less one of ln g, and a second difference at doublings removes that.
    assert np.diff(np.log(growth.ratio[1:]), 2)[0] == pytest.approx(100, rel=0.01)


def test_backward_rounding_is_harmless_only_on_the_aligned_layer():
    shares = laws.backward_shares(laws.experiment_at(1, features=2**20), [1e2, 1e4, 1e5])
    assert shares["aligned"].max() < 0.5
    assert shares["rotated"][2] / shares["rotated"][1] == pytest.approx(100, rel=0.1)


def test_a_gaussian_layer_obeys_the_power_laws_by_bands_only():
    spectra = laws.gaussian_spectra(2, 1.5, 64, 512, range(10))
    for ratios in (spectra.eigenvalues, spectra.banded_target, spectra.approximation):
        assert 1 / 3 < ratios.min() < ratios.max() < 3
    assert spectra.target.min() < 1e-3
    assert spectra.diagonal.max() > 3


def test_a_gaussian_layer_follows_the_rates_up_to_constants():
    run = laws.gaussian_runs(laws.experiment_at(1, features=128), [4, 8, 16], range(3))
    for ratios in run.ratios.values():
        assert ratios.shape == (3, 3)
        assert 1 / 8 < ratios.min() < ratios.max() < 8


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"b": 3}, "problem.b"),
        ({"lr": 1.0}, "training.lr"),
        ({"lr": {"schedule": "cosine", "peak": 0.1}}, "training.lr"),
        ({"output": "ema", "decay": 0.5}, "training.output"),
        ({"layer": "aligned"}, "problem.layer"),
        ({"forward_bits": {"values": [4, 8], "at": [5], "schedule": "piecewise"}}, "training.forward_bits"),
    ],
)
def test_an_experiment_outside_the_laws_is_refused(changes, field):
    with pytest.raises(InputError, match=field):
        laws.leading_terms(laws.experiment_at(10).with_(**changes))


def test_the_tables_have_a_row_for_each_law():
    assert len(laws.constants_table("last").rows) == 6
    assert r"\Gamma" in laws.law_table(leading.NORM)._repr_markdown_()


def test_each_figure_draws_its_data():
    example, ks, bs = laws.experiment_at(1, features=32), np.array([2, 4, 8]), np.array([2, 5])
    runs = {"rotated": laws.along_run(example, ks)}
    drawings = [
        (figures.draw_ratios, runs | {"gaussian": laws.gaussian_runs(example, ks, range(2))}, 32),
        (figures.draw_run_slopes, runs, 32),
        (figures.draw_local_slopes, laws.slopes_along(example, ks)),
        (figures.draw_logarithms, ks, laws.logarithms(2, ks)),
        (figures.draw_gaussian_spectra, laws.gaussian_spectra(2, 1.5, 16, 64, range(2))),
        (figures.draw_backward_shares, laws.backward_shares(example, ks), 32),
        (figures.draw_saturation, bs, laws.saturated_powers(2, bs), laws.saturated_powers(2, bs)),
        (figures.draw_cross_growth, {"uniform": laws.cross_growth(example.with_(**HUGE), [1, 2])}),
    ]
    for draw, *arguments in drawings:
        drawn = np.atleast_1d(draw(*arguments)).tolist()
        assert drawn == plt.gcf().axes
        assert all(np.isfinite(axes.lines[0].get_ydata()).all() for axes in drawn)
        plt.close()


def test_the_slopes_along_a_run_are_the_local_ones():
    last = laws.experiment_at(8, features=32)
    slopes = laws.slopes_along(last, [2, 8])
    assert slopes.k == pytest.approx([2, 8])
    assert slopes.measured["bias"]["k"][-1] == laws.local_slopes(last)["bias"]["k"]
    assert slopes.expected == laws.exponents(last)
