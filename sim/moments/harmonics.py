"""The sawtooth as a Fourier series in log z.

Rounding z to p bits has the variance s_p(z) = (z − lo)(hi − z), and s_p(2z) = 4 s_p(z). So a product w of
r sawtooths, divided by z^2r, is periodic in log z:

    w(z) = Σ_k c_k |z|^(2r + ikω),    ω = 2π / ln 2,    c_k = (1 / ln 2) ∫_1^2 w(z) z^(−2r − 1 − ikω) dz.

Powers have Gaussian moments in closed form, which is why this is useful. The integral runs over 2^(p−1)
cells, too many to visit. But the moments of w over the binade are rational and cheap at any p, and the
power's Taylor series about z = 3/2 turns them into c_k.
"""

import math
from functools import lru_cache

import mpmath
from flint import acb, acb_mat, arb, ctx, fmpq, fmpq_poly

from sgdlaws.sim.numerics.arithmetic import Real
from sgdlaws.turns import TURN

FREQUENCY = 2 * math.pi / math.log(2)


@lru_cache(maxsize=1024)
def gaussian_harmonics(precisions: tuple[int, ...], count: int, bits: int) -> tuple[tuple[Real, Real], ...]:
    """The pairs (λ_k, c_k E|g|^λ_k) for k = 0..count−1 and a standard Gaussian g, to `bits` bits.

    c_−k is the conjugate of c_k, so each k > 0 is counted twice and only real parts mean anything:
    E w(σg) = Re Σ_k σ^λ_k c_k E|g|^λ_k.
    """
    top = FREQUENCY * count
    # By Cauchy's estimate on a circle of radius 0.7, term m is below e^(0.78 top + 7) / 2.1^m.
    length = bits + math.ceil(1.05 * top) + 20
    # The terms reach 1.5^top before they cancel.
    working = bits + math.ceil(0.6 * top) + 30
    with TURN, mpmath.workprec(working), ctx.workprec(working):
        powers, weights = _weights(2 * len(precisions), count, length, working)
        moments = acb_mat([[moment] for moment in binade_moments(precisions, length)[::2]])
        return tuple(
            zip(map(_to_mpmath, powers), map(_to_mpmath, (weights * moments).entries()), strict=True)
        )


@lru_cache(maxsize=8)
def _weights(degree: int, count: int, length: int, working: int) -> tuple[list[acb], acb_mat]:
    """The powers λ_k, and the matrix that takes the even moments of any w to its harmonics.

    With x = −λ − 1, it comes from z^x = (3/2)^x Σ_m binomial(x, m) (u/3)^m.
    """
    ln2, pi = arb(2).log(), arb.pi()
    powers, rows = [acb(degree, 2 * pi * k / ln2) for k in range(count)], []
    for k, power in enumerate(powers):
        x, gaussian_moment = -power - 1, 2 ** (power / 2) * ((power + 1) / 2).gamma() / pi.sqrt()
        row = [(2 if k else 1) * gaussian_moment * acb(1.5) ** x / ln2]
        for m in range(0, length - 2, 2):
            # Only midpoints are used, and a radius left to grow would cost them digits.
            row.append((row[-1] * (x - m) * (x - m - 1) / (9 * (m + 1) * (m + 2))).mid())
        rows.append(row)
    return powers, acb_mat(rows)


def _to_mpmath(value: acb) -> Real:
    return mpmath.mpc(
        *(mpmath.mpf(tuple(map(int, part.mid().man_exp()))) for part in (value.real, value.imag))
    )


def binade_moments(precisions: tuple[int, ...], length: int) -> list[fmpq]:
    """∫_1^2 w(z) u^m dz for m < length, exactly, where u = 2z − 3 and w is the product of the sawtooths.

    The shape is built from the finest grid outwards, and held as its generating function: the mean of
    shape(u) e^(xu) over −1 < u < 1. A cell is its own parabola times a row of finer cells.
    """
    terms = length + 2 * len(precisions)
    finest_first = sorted(precisions, reverse=True)
    shape = _flat(terms)
    for bits, coarser in zip(finest_first, [*finest_first[1:], 1], strict=True):
        # The parabola is h² (1 − u²)/4 with h = 2^(1−p), and a factor u is a derivative in x.
        shape = (shape - shape.derivative().derivative()) / 4**bits
        if bits > coarser:
            shape = _side_by_side(shape, 2 ** (bits - coarser), terms)
    return [shape[m] * math.factorial(m) for m in range(length)]


@lru_cache(maxsize=8)
def _flat(terms: int) -> fmpq_poly:
    """sinh(x)/x, the generating function of the constant 1."""
    return fmpq_poly([fmpq(1 - m % 2, math.factorial(m + 1)) for m in range(terms)])


@lru_cache(maxsize=8)
def _over_flat(terms: int) -> fmpq_poly:
    return fmpq_poly([fmpq.bernoulli(m) * (2 - 2**m) / math.factorial(m) for m in range(terms)])


def _side_by_side(shape: fmpq_poly, copies: int, terms: int) -> fmpq_poly:
    """A row of n narrowed copies has the generating function shape(x/n) flat(x) / flat(x/n).

    The Bernoulli numbers of 1/flat make this the Euler-Maclaurin formula, which is exact on polynomials.
    """
    narrowed = _cut(shape * _over_flat(terms), terms)(fmpq_poly([0, fmpq(1, copies)]))
    return _cut(narrowed * _flat(terms), terms)


def _cut(series: fmpq_poly, terms: int) -> fmpq_poly:
    return fmpq_poly(series.numer().coeffs()[:terms], series.denom())
