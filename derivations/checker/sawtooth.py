"""Rigorous Gaussian integrals of the sawtooth s_p(z) = (z − lo)(hi − z), for p ≥ 1.

On the binade from 2^e to 2^(e+1) it is h² u(1 − u), where h = 2^(e+1−p) and u is the fractional part
of z/h. It is even, and at most 4^−p z². All the work is done in x = z/σ, with density φ.
"""

from functools import cache, lru_cache
from itertools import pairwise
from math import factorial, prod

from flint import arb, arb_poly, fmpq, fmpq_poly
from sympy import hermite_prob_poly

from sgdlaws.derivations.checker.values import ZERO, Value, enclosed
from sgdlaws.derivations.evaluation import NoValueError
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term

# The noise variances that are this sawtooth. Whoever defines one adds it here.
FUNCTIONS: set[Term] = set()
MOST_BITS_BY_CELL = 6  # beyond this the cells are too many to visit
_BINADES = range(-16, 5)  # counted from that of σ; the two tails are only bounded
_PARTS = 12  # integrations by parts on each binade
_MEHLER_ORDER = 8
_X = fmpq_poly([0, 1])


def _tail_moments(a: arb, degree: int) -> list[arb]:
    """∫ x^k φ from a to infinity, for k = 0 .. degree."""
    density = _density(a)
    moments = [(a / arb(2).sqrt()).erfc() / 2, density]
    for k in range(2, degree + 1):
        density *= a
        moments.append((k - 1) * moments[k - 2] + density)
    return moments


def _density(x: arb) -> arb:
    return (-x * x / 2).exp() / (2 * arb.pi()).sqrt()


def _integral(coefficients: list[arb], left: list[arb], right: list[arb]) -> arb:
    """∫ polynomial × φ between two points, from their tail moments."""
    return sum((c * (a - b) for c, a, b in zip(coefficients, left, right, strict=False)), arb(0))


def _by_cells(n: int, levels: tuple[int, ...], start: arb) -> arb:
    """One binade, on each of whose finest cells the integrand is a polynomial times φ."""
    cells, total = 2 ** (max(levels) - 1), arb(0)
    edges = [_tail_moments(start + start * cell / cells, n + 2 * len(levels)) for cell in range(cells + 1)]
    for cell, (left, right) in enumerate(pairwise(edges)):
        integrand = arb_poly([0] * n + [1])
        for p in levels:
            spacing = start / 2 ** (p - 1)
            low = start + spacing * (cell >> (max(levels) - p))
            integrand *= arb_poly([-low, 1]) * arb_poly([low + spacing, -1])
        total += _integral(integrand.coeffs(), left, right)
    return total


@cache
def _periodic_antiderivatives(count: int) -> tuple[fmpq, list[fmpq]]:
    """The mean of (u(1 − u))^count, and at 0 the successive zero-mean antiderivatives of the rest."""
    shape = (_X * (1 - _X)) ** count
    mean, at_zero = shape.integral()(1), []
    shape -= mean
    for _ in range(_PARTS):
        shape = shape.integral()
        shape -= shape.integral()(1)
        at_zero.append(shape(0))
    return mean, at_zero


def _by_parts(n: int, levels: tuple[int, ...], start: arb) -> arb:
    """One binade by Euler-Maclaurin, for a power of a single sawtooth."""
    spacing, end = start * arb(2) ** (1 - levels[0]), 2 * start
    mean, at_zero = _periodic_antiderivatives(len(levels))
    left, right = _tail_moments(start, n + _PARTS), _tail_moments(end, n + _PARTS)
    total, derivative = mean * (left[n] - right[n]), _X**n  # of x^n φ, divided by φ
    for order, height in enumerate(at_zero):
        smooth = arb_poly(derivative.coeffs())
        change = smooth(end) * _density(end) - smooth(start) * _density(start)
        total += (-1) ** order * spacing ** (order + 1) * height * change
        derivative = derivative.derivative() - _X * derivative
    # The shape is within 1 of its mean, and each zero-mean antiderivative is at most a quarter as tall.
    remainder = (spacing / 4) ** _PARTS * _integral([arb(abs(c)) for c in derivative.coeffs()], left, right)
    return spacing ** (2 * len(levels)) * (total + remainder.union(-remainder))


@lru_cache(maxsize=1 << 12)
def _standard_moment(n: int, levels: tuple[int, ...], variance: fmpq) -> arb:
    """E x^n Π s_p(σx)/σ², for even n."""
    if min(levels) < 1:
        raise NoValueError("the sawtooth is integrated only for one bit or more")
    binade = _by_cells if max(levels) <= MOST_BITS_BY_CELL else _by_parts
    scale = arb(2) ** ((variance.p.bit_length() - variance.q.bit_length()) // 2) / arb(variance).sqrt()
    total = arb(0)
    for exponent in _BINADES:
        check_time()
        total += binade(n, levels, scale * arb(2) ** exponent)
    degree, low, high = n + 2 * len(levels), scale * arb(2) ** _BINADES.start, scale * 2**_BINADES.stop
    tails = arb(4) ** -sum(levels) * (low ** (degree + 1) + _tail_moments(high, degree)[degree])
    return 2 * (total + tails.union(arb(0)))


def has_moment(levels: tuple[int, ...]) -> bool:
    """Whether `moment` can integrate this product of sawtooths."""
    return max(levels) <= MOST_BITS_BY_CELL or len(set(levels)) == 1


@lru_cache(maxsize=1 << 12)
def moment(n: int, levels: tuple[int, ...], variance: fmpq) -> Value:
    """E z^n Π s_p(z) over the precisions in `levels`, for z ~ N(0, variance)."""
    if not has_moment(levels):
        raise NoValueError(f"a product of sawtooths at {levels} bits is beyond the evaluator")
    if n % 2 or variance == 0:
        return ZERO
    return enclosed(_standard_moment(n, levels, variance) * variance ** (n // 2 + len(levels)))


def _hermite_coefficients(p: int, variance: fmpq) -> tuple[list[arb], arb]:
    """The sawtooth's first even coefficients in the orthonormal Hermite basis, and the norm of the rest."""
    coefficients = []
    for order in range(0, _MEHLER_ORDER + 1, 2):
        hermite = hermite_prob_poly(order, polys=True).terms()
        terms = (_standard_moment(n, (p,), variance) * int(factor) for (n,), factor in hermite)
        coefficients.append(sum(terms, arb(0)) / arb(factorial(order)).sqrt())
    rest = _standard_moment(0, (p, p), variance) - sum((c * c for c in coefficients), arb(0))
    return coefficients, rest.abs_upper().sqrt()


@lru_cache(maxsize=1 << 12)
def joint(first: tuple[int, fmpq], second: tuple[int, fmpq], squared_correlation: fmpq) -> Value:
    """E s_p(y) s_q(z), given (p, var y) and (q, var z): Mehler's series, and Cauchy-Schwarz on its tail."""
    (left, left_rest), (right, right_rest) = _hermite_coefficients(*first), _hermite_coefficients(*second)
    terms = (prod(pair) * squared_correlation**k for k, pair in enumerate(zip(left, right, strict=True)))
    tail = left_rest * right_rest * squared_correlation ** len(left)
    return enclosed((sum(terms, arb(0)) + tail.union(-tail)) * first[1] * second[1])
