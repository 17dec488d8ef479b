"""A best schedule that comes near the stability limit says so."""

import re

import pytest

from sgdlaws import Experiment, StabilityWarning
from sgdlaws.scheduling import best_bits, best_power, best_rates
from sgdlaws.scheduling.rates import with_power
from sgdlaws.sim.moments.edge import share_of_limit
from sgdlaws.sim.stability import stability_threshold

BRISK = Experiment(
    problem={"a": 3, "b": 2, "features": 16, "noise": 1e4}, training={"steps": 100, "batch": 8, "lr": 0.7}
)


@pytest.mark.parametrize(
    "search", [best_rates, lambda run, term: with_power(run, best_power(run, term))], ids=["rates", "power"]
)
def test_the_warning_gives_a_factor_that_restores_the_margin(search):
    with pytest.warns(StabilityWarning, match="of its stability limit") as caught:
        rates = search(BRISK, "variance").training.rates()
    factor = float(re.search(r"by ([\d.]+)$", str(caught[-1].message))[1])
    assert factor * rates.max() / stability_threshold(BRISK) == pytest.approx(0.9, abs=0.005)


def test_few_bits_can_use_up_the_margin_that_a_rate_had():
    run = BRISK.with_(a=1.5, features=4, batch=1, steps=300)
    run = run.with_(lr=0.87 * stability_threshold(run))
    with pytest.warns(StabilityWarning, match="at the best bits"):
        assert share_of_limit(best_bits(run, 2)) > 0.95
    assert share_of_limit(best_bits(run.with_(lr=0.3), 2)) < 0.9
