"""Balls that hold the sawtooth's Gaussian integrals, at every precision p ≥ 1 and every variance.

The sawtooth is s(z) = (z − lo)(hi − z). It is even, and s(2z) = 4 s(z). So w = (4^p s(z)/z²)^m lies in [0, 1]
and has period log 2 in log |z|. Let w_k be its Fourier coefficients, with frequencies ω = 2πk/log 2. Then for
z = σx with a standard normal x,

    E x^n (4^p s(z)/σ²)^m  =  Σ_k w_k σ^(iω) E |x|^(n + 2m + iω).

The variance enters only through the phase of σ^(iω), and the precision only through w_k.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from flint import acb, arb, fmpq

from sgdlaws.derivations.kernel.clock import check_time

MANY_BITS = 10  # one ball holds w_k for this precision and all higher ones
HARMONICS = 3  # on each side of the mean; the rest are only bounded
PHASES = 512  # balls that cover one period
_MEAN_SHAPE = {1: fmpq(2, 3), 2: fmpq(8, 15)}  # of (4u(1 − u))^m over 0 ≤ u ≤ 1


class Integrals(NamedTuple):
    """Of g = 4^p s(z)/σ²."""

    mean: arb  # E g
    weighted: arb  # E x² g
    square: arb  # E g²


def _frequency(k: int) -> arb:
    return 2 * arb.pi() * k / arb.const_log2()


def _integrand(low: fmpq, high: fmpq, m: int, exponent: acb, z: acb, analytic: bool) -> acb:
    """(4u(1 − u))^m z^−exponent on one cell of the grid, across which u goes from 0 to 1."""
    return (4 / (high - low) ** 2 * (z - low) * (high - z)) ** m * z.pow(-exponent, analytic=analytic)


def _on_a_cell(low: fmpq, high: fmpq, m: int, exponent: acb) -> acb:
    check_time()
    return acb.integral(partial(_integrand, low, high, m, exponent), low, high, abs_tol=1e-12, rel_tol=1e-12)


def coefficient(bits: int, m: int, k: int) -> acb:
    """w_k, as an integral over the binade from 1 to 2. There 4^p s = 4u(1 − u) on each of 2^(p−1) cells."""
    exponent, cells = acb(2 * m + 1, _frequency(k)), 2 ** (bits - 1)
    if bits < MANY_BITS:
        edges = [1 + fmpq(n, cells) for n in range(cells + 1)]
        total = sum((_on_a_cell(edges[n], edges[n + 1], m, exponent) for n in range(cells)), acb(0))
    else:
        # The shape less its mean is at most 1 in size. By symmetry it integrates to 0 against a line, and on
        # a cell of width h, z^−exponent is within h²/8 times its second derivative of its middle tangent.
        error = abs(exponent * (exponent + 1)) / (8 * cells**2) * arb(0, 1)
        total = _MEAN_SHAPE[m] * (1 - acb(2) ** (1 - exponent)) / (exponent - 1) + acb(error, error)
    return total / arb.const_log2()


def _absolute_moment(order: acb) -> acb:
    """E |x|^order."""
    return acb(2) ** (order / 2) * ((order + 1) / 2).gamma() / arb.pi().sqrt()


def _later_harmonics(order: int) -> arb:
    """A ball around 0 that holds all the terms past `HARMONICS`, where n + 2m is 2 or 4.

    No w_k exceeds 1. A moment has size |1 + iω| |3 + iω|/√cosh(πω/2), or that without its second factor,
    which more than halves from each k ≥ 1 to the next. So each side adds up to at most twice its first.
    """
    return 4 * abs(_absolute_moment(acb(order, _frequency(HARMONICS + 1)))) * arb(0, 1)


def _over_a_period(bits: int, n: int, m: int) -> Iterator[arb]:
    """E x^n g^m on each ball of phases. The terms for k and −k are conjugate."""
    moments = (_absolute_moment(acb(n + 2 * m, _frequency(k))) for k in range(HARMONICS + 1))
    mean, *waves = (coefficient(bits, m, k) * moment for k, moment in enumerate(moments))
    rest = _later_harmonics(n + 2 * m)
    for place in range(PHASES):
        turns = arb(fmpq(place, PHASES)).union(arb(fmpq(place + 1, PHASES)))
        swing = sum(wave * acb(2 * k * turns).exp_pi_i() for k, wave in enumerate(waves, 1))
        yield (mean + 2 * swing).real + rest


def cover(bits: int) -> list[Integrals]:
    """Whatever the variance, one of these holds all three integrals. `MANY_BITS` stands for any more, too."""
    orders = (0, 1), (2, 1), (0, 2)
    return [Integrals(*balls) for balls in zip(*(_over_a_period(bits, *x) for x in orders), strict=True)]
