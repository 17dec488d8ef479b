"""Published bounds on the excess risk of averaged SGD, with their printed constants and conditions.

All are for single samples, a constant rate and no rounding, and are doubled, since our risk has no factor ½.
As in the papers, μ_1 is the largest eigenvalue. Zou et al.'s upper bounds are proved in
claims/bounds/published.py. The other three are only checked numerically, and no proof uses them.
"""

from typing import Literal, NamedTuple

import sympy as sp

from sgdlaws.derivations.kernel.terms import Floor, Min, Power, Term
from sgdlaws.derivations.model.closed_forms import W
from sgdlaws.derivations.model.modes import mu, theta, trace
from sgdlaws.derivations.model.moments import excess
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.published import (
    PUBLISHED_SLACK,
    published_upper,
    zou_bias,
    zou_dimension,
    zou_norm,
    zou_variance,
)
from sgdlaws.derivations.quantity import UNROUNDED, sigma
from sgdlaws.derivations.tactics import le, lt, over
from sgdlaws.derivations.tactics.writing import M, T, m


class Published(NamedTuple):
    """One side of the excess risk of the mean of the last `window` iterates: T of them, or any number W."""

    title: str
    side: Literal["lower", "upper"]
    window: Term
    bound: Term
    conditions: dict[str, Term]  # by what each says in words

    @property
    def statement(self) -> Term:
        risk = excess(run=UNROUNDED)
        return le(self.bound, risk) if self.side == "lower" else le(risk, self.bound)


def _root(square: Term) -> Term:
    return Power(square, sp.S.Half)


def _zou_upper(number: str, window: Term) -> Published:
    small = {"lr × 3 tr K below 1": lt(1 - PUBLISHED_SLACK, 1)}
    return Published(f"Zou et al.'s Theorem {number}", "upper", window, published_upper(window), small)


def _zou_lower(number: str, window: Term, sampling: Term, noise: Term) -> Published:
    conditions = {
        "at least 500 iterates in the average": le(500, window),
        "lr × largest eigenvalue below 1": lt(eta * mu(1), 1),
    }
    printed = zou_bias(window) / 100 + sampling * zou_dimension(window) + sigma**2 * noise
    return Published(f"Zou et al.'s Theorem {number}", "lower", window, 2 * printed, conditions)


# The initial risk in the modes with ημT < 1. Gaussian data has Zou et al.'s β = 1.
UNLEARNED_RISK = over(m, mu(m) * theta(m) ** 2 * (1 - Min(1, Floor(eta * mu(m) * T))))
# The least R² with E |z|² z zᵀ ⪯ R² K, for Gaussian z.
RADIUS_SQUARED = trace() + 2 * mu(1)
_NOISE = sigma * _root(M) / (1 - _root(eta * RADIUS_SQUARED))
_START = _root(over(m, theta(m) ** 2) / eta)

PUBLISHED = {
    "zou-2.1": _zou_upper("2.1", T),
    "zou-2.2": _zou_lower("2.2", T, zou_norm() / (1000 * T * eta), zou_dimension(T) / 50),
    "zou-5.1": _zou_upper("5.1", W),
    "zou-5.2": _zou_lower("5.2", W, UNLEARNED_RISK / 16000, zou_variance(W) / 600),
    "bach-moulines": Published(
        "Bach and Moulines' Theorem 1",
        "upper",
        T,
        (_NOISE + _START) ** 2 / T,
        {"lr × (tr K + 2 × largest eigenvalue) below 1": lt(eta * RADIUS_SQUARED, 1)},
    ),
}
