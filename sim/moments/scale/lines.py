"""The lines of the gradient's covariance Γ, each as a diagonal plus a low-rank map on the modes' variances.

`sgdlaws.sim.moments.forms` has the formula. On the rotated and aligned layers this shape is exact.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sgdlaws.sim.experiments.problems import PowerLaw
from sgdlaws.sim.experiments.training import Bits
from sgdlaws.sim.moments.sawtooth import alpha, beta, product_mean
from sgdlaws.sim.moments.scale.correlations import mean_product
from sgdlaws.sim.moments.scale.modes import Modes
from sgdlaws.sim.numerics.arithmetic import Array

LOSS = "loss"


@dataclass(frozen=True)
class Line:
    """c ↦ own·c + Σ feeds[name] (readouts[name] @ c), with the readouts of the `Lines` that it is in."""

    own: Array
    feeds: dict[str, Array]
    # What a mean m adds, where that is more than the map's value on m². It takes columns of means.
    of_mean: Callable[[Array], Array] | None = None


@dataclass
class Lines:
    """Γ at one pair of precisions. Label noise enters wherever the loss is fed."""

    readouts: dict[str, Array]
    sampling: Line
    forward: Line | None = None
    backward: Line | None = None
    both: Line | None = None
    cross_error: float = 0.0  # the relative error of `both`
    variance_read: Array | None = None  # how the forward pass weighs label noise's part of V beside the rest


def unrounded_lines(modes: Modes) -> Lines:
    mu = modes.eigenvalues
    return Lines({LOSS: modes.counts * mu}, Line(mu**2, {LOSS: mu}))


def aligned_lines(modes: Modes, forward_bits: Bits, backward_bits: Bits) -> Lines:
    lines, mu = unrounded_lines(modes), modes.eigenvalues
    if forward_bits:
        alpha_f = alpha(mu, forward_bits)
        lines.readouts["rounding"] = modes.counts * alpha_f
        lines.forward = Line(mu**2 * beta(mu, forward_bits), {"rounding": mu})
    if backward_bits:
        alpha_b = alpha(mu, backward_bits)
        lines.backward = Line(mu**2 * beta(mu, backward_bits), {LOSS: alpha_b})
    if forward_bits and backward_bits:
        same_feature = product_mean(mu, forward_bits, backward_bits)
        lines.both = Line(same_feature - alpha_b * alpha_f, {"rounding": alpha_b})
    return lines


def rotated_lines(problem: PowerLaw, modes: Modes, forward_bits: Bits, backward_bits: Bits) -> Lines:
    lines, mu, M = unrounded_lines(modes), modes.eigenvalues, float(problem.features)
    variance, none, every = float(modes.counts @ mu) / M, np.zeros_like(mu), np.ones_like(mu)
    if forward_bits:
        lines.readouts["norm"] = modes.counts
        spread = mu * alpha(variance, forward_bits) + mu**2 * (beta(variance, forward_bits) / M)
        lines.forward = Line(none, {"norm": spread})
    if backward_bits:
        lines.readouts["gradient"] = modes.counts * mu**2
        alpha_b, beta_b = alpha(variance, backward_bits), beta(variance, backward_bits)
        lines.backward = Line(none, {LOSS: every * alpha_b, "gradient": every * (beta_b / M)})
    if forward_bits and backward_bits:
        mean, lines.cross_error = mean_product(
            problem.a, problem.features, variance, forward_bits, backward_bits
        )
        lines.both = Line(none, {"norm": every * mean})
    return lines
