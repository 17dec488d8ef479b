"""α, β and X against integrals that visit the sawtooth's cells one by one."""

import math
from itertools import pairwise

import mpmath
import numpy as np
import pytest
from flint import fmpq, fmpq_poly
from hypothesis import given, settings
from hypothesis import strategies as st

from sgdlaws import InputError
from sgdlaws.sim.moments import alpha, beta, cross_matrix, product_mean, sawtooth, square_mean
from sgdlaws.sim.moments.harmonics import binade_moments


def sawtooth_at(z, bits):
    spacing = 2.0 ** (np.floor(np.log2(np.abs(z))) + 1 - bits)
    above = np.abs(z) % spacing
    return above * (spacing - above)


def cell_quadrature(bits, variance, points=12, binades=range(-22, 5)):
    """Nodes z > 0 and weights for E f(|z|), with Gauss-Legendre points in each cell of the p-bit grid."""
    cells = 2 ** (bits - 1)
    edges = np.concatenate([2.0**e * (1 + np.arange(cells) / cells) for e in binades] + [[2.0**binades.stop]])
    nodes, weights = np.polynomial.legendre.leggauss(points)
    half = np.diff(edges)[:, None] / 2
    z = (edges[:-1, None] + half * (1 + nodes)).ravel()
    return z, (half * weights).ravel() * 2 * np.exp(-z * z / (2 * variance)) / math.sqrt(
        2 * math.pi * variance
    )


@pytest.mark.parametrize("precisions", [(1,), (3,), (2, 2), (1, 4), (3, 5)])
def test_the_moments_over_a_binade_are_exact(precisions):
    z, cells = fmpq_poly([0, 1]), 2 ** (max(precisions) - 1)
    expected = [fmpq(0)] * 9
    for left, right in pairwise(1 + fmpq(j, cells) for j in range(cells + 1)):
        product = fmpq_poly([1])
        for bits in precisions:
            spacing = fmpq(2, 2**bits)
            lo = (left / spacing).floor() * spacing
            product *= (z - lo) * (lo + spacing - z)
        for m in range(9):
            antiderivative = (product * (2 * z - 3) ** m).integral()
            expected[m] += antiderivative(right) - antiderivative(left)
    assert binade_moments(precisions, 9) == expected


@pytest.mark.parametrize("bits", [1, 2, 3, 5, 8, 11])
@pytest.mark.parametrize("variance", [0.3, 1.0, 2.7])
def test_one_dimensional_integrals(bits, variance):
    z, weights = cell_quadrature(max(bits, 5), variance)
    s = sawtooth_at(z, bits)
    assert alpha(variance, bits) == pytest.approx(weights @ s, rel=1e-12, abs=0)
    assert beta(variance, bits) == pytest.approx(
        weights @ (s * (z * z - variance)) / variance**2, rel=1e-12, abs=0
    )
    assert square_mean(variance, bits) == pytest.approx(weights @ s**2, rel=1e-12, abs=0)
    assert product_mean(variance, bits, 2) == pytest.approx(
        weights @ (s * sawtooth_at(z, 2)), rel=1e-12, abs=0
    )


@pytest.mark.parametrize("bits", [1, 4])
def test_alpha_has_fifty_digits(bits):
    with mpmath.workdps(130):  # the closed form on a cell cancels heavily near zero
        total = 0
        for exponent in range(-62, 5):
            grid = mpmath.linspace(mpmath.ldexp(1, exponent), mpmath.ldexp(2, exponent), 2 ** (bits - 1) + 1)
            for lo, hi in pairwise(grid):
                mass = mpmath.ncdf(hi) - mpmath.ncdf(lo)
                total += 2 * (hi * mpmath.npdf(lo) - lo * mpmath.npdf(hi) - (1 + lo * hi) * mass)
        assert abs(alpha(1, bits, digits=50) / total - 1) < 1e-49


@pytest.mark.parametrize("bits", [53, 113, 237])
def test_at_many_bits_a_binade_has_the_mean_of_a_parabola(bits):
    z, weights = cell_quadrature(5, 0.7)
    spacing_squared = 4.0 ** (np.floor(np.log2(z)) + 1 - bits)
    assert alpha(0.7, bits) == pytest.approx(weights @ spacing_squared / 6, rel=1e-12, abs=0)
    assert square_mean(0.7, bits) == pytest.approx(weights @ spacing_squared**2 / 30, rel=1e-12, abs=0)


@settings(max_examples=30)
@given(st.sampled_from([1, 2, 4, 8, 53]), st.floats(-100, 100))
def test_float64_agrees_with_mpmath_at_any_scale(bits, log_variance):
    for integral in (alpha, beta):
        precise = float(integral(2**log_variance, bits, digits=30))
        assert integral(2**log_variance, bits) == pytest.approx(precise, rel=1e-13, abs=0)


def off_diagonal_by_quadrature(rho, forward_bits, backward_bits):
    """E s_backward(z_0) s_forward(z_1) for variances 1 and 0.6."""
    (x, wx), (y, wy) = (cell_quadrature(6, v, points=5, binades=range(-11, 4)) for v in (1.0, 0.6))
    g, h = x[:, None], y / math.sqrt(0.6)
    exponents = [(2 * sign * rho * g * h - rho**2 * (g * g + h * h)) / (2 * (1 - rho**2)) for sign in (1, -1)]
    density_ratio = (np.exp(exponents[0]) + np.exp(exponents[1])) / (2 * math.sqrt(1 - rho**2))
    return (wx * sawtooth_at(x, backward_bits)) @ density_ratio @ (wy * sawtooth_at(y, forward_bits))


def covariance_with(rho):
    return [[1.0, rho * math.sqrt(0.6)], [rho * math.sqrt(0.6), 0.6]]


@pytest.mark.parametrize(("rho", "forward_bits", "backward_bits"), [(0, 1, 2), (-0.5, 1, 3), (0.98, 3, 2)])
def test_cross_matrix(rho, forward_bits, backward_bits):
    X, error = cross_matrix(covariance_with(rho), forward_bits, backward_bits)
    expected = off_diagonal_by_quadrature(rho, forward_bits, backward_bits)
    assert X[0, 1] == pytest.approx(expected, rel=1e-8, abs=0)
    assert X[1, 1] == pytest.approx(product_mean(0.6, forward_bits, backward_bits), rel=1e-14, abs=0)
    assert error < 1e-15


def test_the_remainder_bound_covers_a_series_cut_short(monkeypatch):
    monkeypatch.setattr(sawtooth, "MAX_MEHLER_ORDER", 8)
    X, error = cross_matrix(covariance_with(0.95), 2, 2)
    assert 1e-4 < abs(off_diagonal_by_quadrature(0.95, 2, 2) / X[0, 1] - 1) < error < 0.5


def test_cross_matrix_keeps_its_digits_when_the_precision_doubles():
    coarse, fine = (cross_matrix(covariance_with(0.4), 2, 3, digits).value for digits in (25, 50))
    assert np.abs((fine - coarse) / fine).max() < 1e-24


@pytest.mark.parametrize(("variance", "bits"), [(0, 4), (-1, 4), (math.nan, 4), (1, 0), (1, 2.5)])
def test_impossible_arguments_are_refused(variance, bits):
    with pytest.raises(InputError):
        alpha(variance, bits)
