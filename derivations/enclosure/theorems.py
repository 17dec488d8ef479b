"""The only theorems made outside the kernel. Each takes no argument, so none can be told what to conclude."""

from collections.abc import Callable
from functools import cache

import sympy as sp
from flint import arb

from sgdlaws.derivations.checker.values import working_precision
from sgdlaws.derivations.enclosure.integrals import MANY_BITS, Integrals, cover
from sgdlaws.derivations.kernel.terms import Conj, KernelError, Term, relation
from sgdlaws.derivations.kernel.theorem import Theorem, _derive
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.moments import alpha, beta, joint, p2
from sgdlaws.derivations.model.process import K

j, k = sp.symbols("j k", integer=True)
ONE_FEATURE = (relation(sp.Le, 1, p), relation(sp.Lt, 0, K(j, j)))
TWO_FEATURES = (*ONE_FEATURE, relation(sp.Le, 1, p2), relation(sp.Lt, 0, K(k, k)))
_UNIT = 10_000  # the ends are rounded outwards to four decimals


@cache
def _whole_cover() -> list[Integrals]:
    return [piece for bits in range(1, MANY_BITS + 1) for piece in cover(bits)]


def _integer(ball: arb) -> int:
    if (value := ball.unique_fmpz()) is None:
        raise KernelError(f"an enclosure ends at {ball}, which bounds nothing")
    return int(value)


def _enclosed(term: Term, scale: Term, ratio: Callable[[Integrals], arb]) -> Theorem:
    """⊢ least × scale ≤ term ≤ most × scale, where the scale is positive and `ratio` is term/scale."""
    with working_precision():
        balls = [ratio(piece) * _UNIT for piece in _whole_cover()]
        least = sp.Rational(min(_integer(ball.lower().floor()) for ball in balls), _UNIT)
        most = sp.Rational(max(_integer(ball.upper().ceil()) for ball in balls), _UNIT)
    axioms = "ball arithmetic", "Fourier series"
    between = Conj(relation(sp.Le, least * scale, term), relation(sp.Le, term, most * scale))
    return _derive("enclosure", between, needs=ONE_FEATURE, axioms=axioms)


@cache
def mean_enclosed() -> Theorem:
    return _enclosed(alpha(p, j), 4**-p * K(j, j), lambda g: g.mean)


@cache
def slope_enclosed() -> Theorem:
    return _enclosed(beta(p, j) * K(j, j), alpha(p, j), lambda g: g.weighted / g.mean - 1)


@cache
def square_enclosed() -> Theorem:
    return _enclosed(joint(p, p, j, j), alpha(p, j) ** 2, lambda g: g.square / g.mean**2)


def higher_orders(bits: Term, feature: Term) -> Term:
    """The squares of the sawtooth's Hermite coefficients, summed from order 4 on.

    The sawtooth is even, so it has none of odd order. That of order 0 is α, and that of order 2 is βK/√2.
    """
    second = beta(bits, feature) * K(feature, feature)
    return joint(bits, bits, feature, feature) - alpha(bits, feature) ** 2 - second**2 / 2


SECOND_ORDER = beta(p, j) * beta(p2, k) * K(j, k) ** 2 / 2
REMAINDER = joint(p, p2, j, k) - alpha(p, j) * alpha(p2, k) - SECOND_ORDER


@cache
def mehler() -> Theorem:
    """⊢ χ is its terms of order 0 and 2, plus a remainder that Cauchy-Schwarz bounds.

    Each later term has a power of the correlation r, which is at most r² in size. This holds of any two even
    functions with finite variance.
    """
    bound = K(j, k) ** 4 * higher_orders(p, j) * higher_orders(p2, k)
    law = relation(sp.Le, (REMAINDER * K(j, j) * K(k, k)) ** 2, bound)
    return _derive("axiom", law, needs=TWO_FEATURES, axioms=["Mehler's formula"])
