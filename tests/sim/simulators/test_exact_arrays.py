"""The mpmath engine's arithmetic on integers, against rationals and against mpmath's own."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
from mpmath import mp, mpf, workdps

from sgdlaws import PowerLaw
from sgdlaws.sim.numerics.scaled import Scaled
from sgdlaws.sim.simulators import RandomSource, neighbours, round_stochastic


def test_nothing_is_lost_between_numbers_of_any_size():
    random = Random(0)
    rows = [[random.choice([0, 1, -1]) * 10.0 ** random.uniform(-90, 90) for _ in range(6)] for _ in range(5)]
    matrix = Scaled.of([list(map(mpf, row)) for row in rows[:3]])
    x, y = (Scaled.of(list(map(mpf, row))) for row in rows[3:])
    fractions = np.array([list(map(Fraction, row)) for row in rows])
    expected, result = fractions[:3] @ (fractions[3] * fractions[4] + fractions[3]), matrix @ (x * y + x)
    assert [int(n) * Fraction(2) ** int(result.exponent) for n in result.integers] == list(expected)
    assert result.rounded() == list(map(float, expected))


@pytest.mark.parametrize("number", ["inf", "-inf", "nan"])
def test_a_number_that_is_not_finite_is_refused(number):
    with pytest.raises(ValueError, match="finite"):
        Scaled.of([mp.one, mpf(number)])


@pytest.mark.parametrize("layer", [{"layer": "rotated"}, {"layer": "gaussian", "dimension": 12}])
def test_features_and_norms_are_those_of_the_dense_matrices(layer):
    geometry = PowerLaw(a=1.5, b=2, features=8, noise=1, **layer).geometry(50)
    with workdps(50):
        white = np.array([RandomSource(row).gaussians(8) for row in range(3)])
        assert abs(geometry.factor @ geometry.factor.T - geometry.covariance).max() < 1e-45
        assert abs(geometry.coloured(white) - white @ geometry.factor.T).max() < 1e-45
        assert abs(geometry.squared_norms(white) - (white @ geometry.covariance * white).sum(1)).max() < 1e-45


@pytest.mark.parametrize("bits", [1, 4, 53, 113])
def test_rounding_on_integers_is_the_definition(bits):
    source = RandomSource(bits)
    with workdps(50):
        for z, uniform in zip(source.gaussians(300), source.uniforms(300), strict=True):
            lo, hi = neighbours(z, bits)
            assert round_stochastic(z, bits, uniform) == (hi if uniform * (hi - lo) < z - lo else lo)
