"""Gaussian moments of the rounding variance s_p(z) = (z − lo)(hi − z): integrals, not a noise model.

A variance may be one number or an array of them, and the result has the same shape.
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sgdlaws.sim.moments.harmonics import FREQUENCY, gaussian_harmonics
from sgdlaws.sim.numerics.arithmetic import Arithmetic, Array, Real, arithmetic
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, whole
from sgdlaws.sim.validation.limits import MAX_BITS

MAX_MEHLER_ORDER = 2048


class Truncated(NamedTuple):
    """The sum of a series, and a bound on the relative error of any entry from cutting it short."""

    value: Array
    error: float


def alpha(variance: Any, bits: int, digits: int | None = None) -> Real:
    """α = E s_p(z) for z ~ N(0, variance)."""
    with arithmetic(digits) as numbers:
        return _hermite_coefficients(variance, (bits,), 0, numbers)[0]


def beta(variance: Any, bits: int, digits: int | None = None) -> Real:
    """β = (E z² s_p(z) − variance·α) / variance²."""
    with arithmetic(digits) as numbers:
        second = _hermite_coefficients(variance, (bits,), 2, numbers)[1]
        return second * numbers.number(2) ** 0.5 / numbers.array(variance)[()]


def product_mean(variance: Any, bits: int, other_bits: int, digits: int | None = None) -> Real:
    """E s_p(z) s_q(z) on one and the same z: the diagonal of X."""
    with arithmetic(digits) as numbers:
        return _hermite_coefficients(variance, (bits, other_bits), 0, numbers)[0]


def square_mean(variance: Any, bits: int, digits: int | None = None) -> Real:
    """E s_p(z)²."""
    return product_mean(variance, bits, bits, digits)


def cross_matrix(
    covariance: Any,
    forward_bits: int,
    backward_bits: int,
    digits: int | None = None,
    most: int = MAX_MEHLER_ORDER,
) -> Truncated:
    """X_jk = E s_backward(z_j) s_forward(z_k) for z ~ N(0, covariance), by at `most` so many orders."""
    with arithmetic(digits) as numbers:
        K = numbers.array(covariance)
        variances = K.diagonal()
        correlations = K / np.outer(variances**0.5, variances**0.5)
        np.fill_diagonal(correlations, 0)
        X, error = mehler_sum(
            variances[:, None], variances, correlations, forward_bits, backward_bits, digits, most
        )
        np.fill_diagonal(X, product_mean(variances, forward_bits, backward_bits, digits))
        return Truncated(X, error)


def mehler_sum(
    backward_variances: Array,
    forward_variances: Array,
    correlations: Array,
    forward_bits: int,
    backward_bits: int,
    digits: int | None = None,
    most: int = MAX_MEHLER_ORDER,
) -> Truncated:
    """E s_backward(z) s_forward(z') for pairs with the given variances and correlations, which broadcast.

    Mehler's formula gives Σ_n b_n f_n ρ^n in the two Hermite series. By Cauchy-Schwarz, the terms past
    order N add at most |ρ|^(N+2) times the norms of the two tails, and Parseval's identity gives those.
    """
    with arithmetic(digits) as numbers:
        order = min(_mehler_order(float(np.abs(correlations).max()), numbers.bits), most)
        series, tails = zip(
            hermite_series(backward_variances, backward_bits, order, digits),
            hermite_series(forward_variances, forward_bits, order, digits),
            strict=True,
        )
        squares, total = correlations**2, numbers.zeros(*correlations.shape)
        for b, f in zip(series[0][::-1], series[1][::-1], strict=True):
            total = total * squares + b * f
        remainder = squares ** (order // 2 + 1) * tails[0] * tails[1]
        return Truncated(total, float((remainder / np.where(total > 0, total, 1)).max()))


def hermite_series(variance: Any, bits: int, order: int, digits: int | None = None) -> tuple[Array, Real]:
    """The sawtooth's even Hermite coefficients up to `order`, and the norm of all the later ones."""
    with arithmetic(digits) as numbers:
        coefficients = _hermite_coefficients(variance, (bits,), order, numbers)
        rest = square_mean(variance, bits, digits) - (coefficients**2).sum(axis=0)
        return coefficients, np.abs(rest) ** 0.5


def _mehler_order(correlation: float, bits: int) -> int:
    """Enough terms for the working precision, as a power of two so that few tables are ever made."""
    order = 2
    while order < MAX_MEHLER_ORDER and correlation and (order + 2) * math.log2(correlation) > -bits:
        order *= 2
    return order


def _hermite_coefficients(
    variance: Any, precisions: tuple[int, ...], order: int, numbers: Arithmetic
) -> Array:
    """E[w(σg) He_n(g)] / √n! for n = 0, 2, .., order along a new first axis; w is a product of sawtooths.

    Each harmonic of w is a power, and E|g|^λ He_n(g) = λ (λ − 2) ⋯ (λ − n + 2) E|g|^λ for even n.
    """
    precisions = tuple(sorted(checked("bits", whole(1, MAX_BITS), bits) for bits in precisions))
    variances = numbers.array(variance)
    if not np.all((variances > 0) & (variances < math.inf)):
        raise InputError("variance", "must be positive and finite")

    rows, scale = _harmonic_table(precisions, order, numbers, numbers.bits)
    flat = variances.reshape(-1)
    phases = numbers.half_turns(np.outer(np.arange(rows.shape[1]), numbers.log2(flat)))  # σ^(ikω)
    coefficients: Array = numbers.real_part(rows @ phases) * flat ** len(precisions) * scale
    return coefficients.reshape(len(rows), *variances.shape)


@lru_cache(maxsize=64)
def _harmonic_table(
    precisions: tuple[int, ...], order: int, numbers: Arithmetic, bits: int
) -> tuple[Array, Real]:
    """Each harmonic's share of each order at unit variance, and a scale, to `bits` bits."""
    # A harmonic of frequency τ adds about e^(−πτ/4) to a low order, and e^(−τ²/4n) to a high order n.
    nats = bits * math.log(2) + 15
    count = math.ceil((4 * nats / math.pi + 2 * math.sqrt(order * nats)) / FREQUENCY)
    powers, first_row = numbers.complex_array(gaussian_harmonics(precisions, count, bits)).T
    # Scaled to order 1, lest the high harmonics underflow on the way.
    scale = numbers.number(first_row[0].real)
    rows = [first_row / scale]
    for n in range(0, order, 2):
        rows.append(rows[-1] * (powers - n) / numbers.number((n + 1) * (n + 2)) ** 0.5)
    return np.array(rows), scale
