"""The measurements behind the figures are the simulator's own, and their checks can fail."""

import numpy as np
import pytest

import sgdlaws
from sgdlaws.derivations.model.grid import p, x
from sgdlaws.derivations.model.process import saw
from sgdlaws.series.predicted import closed_form_bands, tabulate
from sgdlaws.series.simulated import Measured, rounding_errors, simulate_curve

EXPERIMENT = sgdlaws.Experiment(
    problem=sgdlaws.PowerLaw(a=2, b=1.5, features=2, noise=1),
    training=sgdlaws.Training(steps=6, lr=0.1, forward_bits=2, backward_bits=113, output="uniform"),
)


@pytest.mark.parametrize("output", ["last", "uniform"])
def test_a_point_of_a_curve_is_the_simulation_that_stops_there(output):
    experiment = EXPERIMENT.with_(output=output)
    curve = simulate_curve(experiment, [3, 6], runs=5, split=True)
    for place, steps in enumerate([3, 6]):
        whole = sgdlaws.simulate(experiment.with_(steps=steps), "mpmath", runs=5, split=True)
        for term, estimate in whole.estimates.items():
            found = curve[term].mean[place], curve[term].stderr[place]
            assert found == pytest.approx((estimate.mean, estimate.stderr), rel=1e-9, abs=0)


def test_an_output_that_cannot_stop_early_is_refused():
    with pytest.raises(sgdlaws.InputError, match="stop early"):
        simulate_curve(EXPERIMENT.with_(output="tail", tail_from=3), [6], runs=2)


def test_agreement_tells_the_sawtooth_from_a_value_a_tenth_off():
    measured = Measured.of([1.3], [rounding_errors(1.3, 2, 2000) ** 2])
    exact = tabulate(saw(p, x), x, [1.3], {p: 2})
    assert exact == pytest.approx([0.06])
    assert measured.agrees_with(exact)
    assert not measured.agrees_with(1.1 * exact)
    assert not measured.agrees_with(exact / 1.1)
    assert not measured.agrees_with(np.nan)


def test_samples_with_no_spread_must_agree_exactly():
    assert Measured.of([0], [[2, 2]]).agrees_with(2)
    assert not Measured.of([0], [[2, 2]]).agrees_with(2.001)


def test_a_band_is_blank_where_no_bound_holds():
    lower, upper = closed_form_bands(EXPERIMENT, [6, 60])["variance"]
    assert np.all(lower < upper)
    assert np.isnan(closed_form_bands(EXPERIMENT.with_(lr=0.6), [60])["variance"][1]).all()
