"""The terms of Zou, Wu, Braverman, Gu and Kakade, for the mean of the last u of T iterates.

They split each sum at the last mode with ημu ≥ 1, or with ημT ≥ 1. A minimum does the same, and needs no
order on the modes.
"""

from sgdlaws.derivations.kernel.terms import Min, Term
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.modes import mu, theta, trace
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.quantity import define, sigma
from sgdlaws.derivations.tactics import over
from sgdlaws.derivations.tactics.writing import B, T, m, u

_PACE = eta * mu(m) * u
BIAS_TERM = (1 - lam(T - u, m)) ** 2 * mu(m) * theta(m) ** 2 * Min(1, 1 / _PACE**2)
VARIANCE_TERM = Min(1, Min(_PACE, eta * mu(m) * T * _PACE))

zou_bias = define("zou_B", [u], over(m, BIAS_TERM), r"\mathsf B({0})", "Zou et al.'s effective bias")
zou_dimension = define(
    "zou_D",
    [u],
    over(m, Min(1, _PACE**2)) / u,
    r"\mathsf D({0})",
    "their effective dimension, per iterate averaged",
)
zou_variance = define(
    "zou_Ds",
    [u],
    over(m, VARIANCE_TERM) / u,
    r"\mathsf D_s({0})",
    "the same, with the noise from before the average starts",
)
zou_norm = define(
    "zou_J",
    [],
    over(m, theta(m) ** 2 * Min(1, eta * mu(m) * T)),
    r"\mathsf J",
    "their norm of the initial error",
)

SLACK = 1 - 2 * eta * trace() / B  # what the simple derivation needs to be positive
PUBLISHED_SLACK = 1 - 3 * eta * trace()  # Gaussian data has their α = 3


def published_upper(window: Term) -> Term:
    """Their Theorem 2.1 if the window is T, and otherwise 5.1, doubled since our risk has no factor ½."""
    fed, noise = (6, zou_dimension(T)) if window == T else (12, zou_variance(window))
    sampling = fed * zou_norm() * zou_dimension(window) / (window * eta)
    return 4 * zou_bias(window) + 4 * (sampling + sigma**2 * noise) / PUBLISHED_SLACK
