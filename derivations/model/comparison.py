"""Two recursions on the modes alone, of which one has less rounding noise than the process and one more."""

from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.assumptions import BETA_LIMIT, JOINT_LIMIT
from sgdlaws.derivations.model.feedback import d, learned
from sgdlaws.derivations.model.modes import U, decay, mean_part, mu, q, theta
from sgdlaws.derivations.model.moments import alpha
from sgdlaws.derivations.model.process import forward_bits, rate
from sgdlaws.derivations.quantity import Quantity, define, given, phi, recur, sigma
from sgdlaws.derivations.tactics import eq, every, le, over
from sgdlaws.derivations.tactics.writing import B, j, m, n, s, t


class Side(NamedTuple):
    """One of the two recursions."""

    slope: Term  # stands for β K / α
    joint: Term  # and for X / (α α)
    reads: Quantity  # stands for the forward α
    fluctuation: Quantity
    noise: Quantity
    excess: Quantity

    def noise_of(self, fluctuation: Quantity) -> Term:
        return _noise(self.slope, self.joint, self.reads, fluctuation)


_labels = sp.Function("label_fluctuation")
_SAMPLED = mu(m) ** 2 * _labels(t, m) + mu(m) * (sigma**2 + over(n, mu(n) * _labels(t, n)))
label_fluctuation = recur(
    _labels(t, m),
    0,
    (1 - rate(t) * mu(m)) ** 2 * _labels(t, m) + rate(t) ** 2 / B * _SAMPLED,
    r"\Psi_{{{0},{1}}}",
    "the fluctuation that label noise makes without rounding",
)


def squared_weight(fluctuation: Quantity) -> Term:
    return theta(n) ** 2 * learned(t, n) ** 2 + fluctuation(t, n)


def predicted(reads: Quantity, fluctuation: Quantity) -> Term:
    """The variance that forward rounding adds to a prediction, with `reads` for α.

    The part of label noise keeps the true α, since it does not correlate the modes.
    """
    labels = over(n, j, U(j, n) ** 2 * alpha(forward_bits(t), j) * label_fluctuation(t, n))
    return phi**2 * (labels + over(n, reads(t, n) * (squared_weight(fluctuation) - label_fluctuation(t, n))))


def _noise(slope: Term, joint: Term, reads: Quantity, fluctuation: Quantity) -> Term:
    def moment(mode: Term) -> Term:
        return theta(mode) ** 2 * decay(t, 0, mode) ** 2 + fluctuation(t, mode)

    r, f = over(n, mu(n) * moment(n)), predicted(reads, fluctuation)
    rounding = (1 + slope) * (mu(m) * f + d(t, m) * r) + d(t, m) * (sigma**2 + joint * f)
    return mu(m) ** 2 * moment(m) + mu(m) * (sigma**2 + r) + rounding


def _side(name: str, sign: str, slope: Term, joint: Term) -> Side:
    reads = given(
        f"alpha_{name}", rf"\check\alpha^{sign}_{{{{{{0}},{{1}}}}}}", f"{name} bound on the forward α"
    )
    before = sp.Function(f"fluctuation_{name}")
    fluctuation = recur(
        before(t, m),
        0,
        (1 - rate(t) * mu(m)) ** 2 * before(t, m) + rate(t) ** 2 / B * _noise(slope, joint, reads, before),
        rf"\check\Phi^{sign}_{{{{{{0}},{{1}}}}}}",
        f"the fluctuation in the {name} comparison",
    )
    noise = define(
        f"N_{name}",
        [t, m],
        _noise(slope, joint, reads, fluctuation),
        rf"\check N^{sign}_{{{{{{0}},{{1}}}}}}",
        f"the gradient noise in the {name} comparison",
    )
    excess = define(
        f"compared_{name}",
        [],
        mean_part() + over(s, m, q(s, m) * noise(s, m)),
        rf"\check E^{sign}",
        f"the excess risk in the {name} comparison",
    )
    return Side(slope, joint, reads, fluctuation, noise, excess)


LOWER, UPPER = _side("lower", "-", sp.S.Zero, sp.S.One), _side("upper", "+", BETA_LIMIT, JOINT_LIMIT)


def commutes(side: Side) -> Term:
    """True of a bound that is the same for all features, and of any bound if the features are the modes."""
    return every(t, j, m, eq(U(j, m) * side.reads(t, j), U(j, m) * side.reads(t, m)))


NOT_NEGATIVE = every(t, j, le(0, LOWER.reads(t, j)))
AROUND_ALPHA = every(t, j, le(LOWER.reads(t, j), alpha(forward_bits(t), j), UPPER.reads(t, j)))
BRACKETED = (NOT_NEGATIVE, AROUND_ALPHA, commutes(LOWER), commutes(UPPER))
