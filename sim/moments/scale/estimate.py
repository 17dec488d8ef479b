"""Γ under rounding for a K whose diagonal does not close: an estimate.

The mean's share is kept exactly. The covariance is cut down to its diagonal in the eigenbasis, and each map
between diagonals to its own diagonal plus rank one. Extra modes carry what matters off the diagonal.
"""

from functools import cached_property

import numpy as np

from sgdlaws.sim.experiments.problems import Explicit, PowerLaw
from sgdlaws.sim.experiments.training import Bits
from sgdlaws.sim.moments.sawtooth import alpha, beta, cross_matrix
from sgdlaws.sim.moments.scale.extra_modes import ExtraModes
from sgdlaws.sim.moments.scale.lines import LOSS, Line, Lines
from sgdlaws.sim.moments.scale.modes import Modes
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.numerics.spectra import Geometry

# The worst errors against the dense recursion that benchmarks/risk_accuracy.py finds, rounded up:
# of forward and backward, then of cross.
MEASURED_ERRORS: dict[type, tuple[float, float]] = {PowerLaw: (0.1, 0.4), Explicit: (0.5, 0.5)}
_MEHLER_ORDER = 64
_LEADING = 2


class Estimator:
    def __init__(self, geometry: Geometry, modes: Modes) -> None:
        self._covariance, self._basis = geometry.covariance, geometry.eigenvectors
        self._shares = self._basis**2  # of each feature in each mode
        self._mu = mu = modes.eigenvalues
        self._extra = ExtraModes(modes, mu[0], mu[-1])
        self.modes, self._padded = self._extra.modes, self._extra.padded

    def lines(self, forward_bits: Bits, backward_bits: Bits) -> Lines:
        mu = self._padded(self._mu)
        lines = Lines({LOSS: mu}, Line(mu**2, {LOSS: mu}))
        if forward_bits:
            lines.forward = self._forward(lines.readouts, forward_bits)
        if backward_bits:
            lines.backward = self._backward(lines.readouts, backward_bits)
        if forward_bits and backward_bits:
            lines.both = self._both(lines.readouts, forward_bits, backward_bits)
        return lines

    def _forward(self, readouts: dict[str, Array], bits: int) -> Line:
        mu, alphas, betas = self._mu, *self._integrals(bits)
        own, feed, readout = _diagonal_and_rank_one(self._shares.T * betas @ self._shares)
        readouts["rounding"], readouts["spread"] = self._reading(alphas), self._padded(readout)

        def of_mean(learned: Array) -> Array:
            squares = self._per_feature(learned)
            spread = self._shares.T @ (betas[:, None] * squares)
            return self._padded(np.outer(mu, alphas @ squares) + mu[:, None] ** 2 * spread)

        feeds = {"rounding": self._padded(mu), "spread": self._padded(mu**2 * feed)}
        # A leading mode lies along the features of most variance, so its β term reads the extra modes too.
        for i in range(min(_LEADING, len(mu))):
            readouts[f"mode {i}"] = self._reading(betas * self._shares[:, i])
            readouts[f"mode {i}"][: len(mu)] = 0
            feeds[f"mode {i}"] = self._padded(mu**2 * (np.arange(len(mu)) == i))
        return Line(self._padded(mu**2 * own), feeds, of_mean)

    def _backward(self, readouts: dict[str, Array], bits: int) -> Line:
        mu, alphas, betas = self._mu, *self._integrals(bits)
        own, feed, readout = _diagonal_and_rank_one(self._shares.T * betas @ self._shares)
        readouts["gradient"], by_loss = self._padded(mu**2 * readout), self._feeding(alphas)

        def of_mean(error: Array) -> Array:
            squares = self._per_feature(self.modes.eigenvalues[:, None] * error)
            spread = self._shares.T @ (betas[:, None] * squares)
            return np.asarray(np.outer(by_loss, readouts[LOSS] @ error**2) + self._padded(spread))

        return Line(self._padded(mu**2 * own), {LOSS: by_loss, "gradient": self._padded(feed)}, of_mean)

    def _both(self, readouts: dict[str, Array], forward_bits: int, backward_bits: int) -> Line:
        X = cross_matrix(self._covariance, forward_bits, backward_bits, most=_MEHLER_ORDER).value
        into_modes = self._shares.T @ X
        own, feed, readout = _diagonal_and_rank_one(into_modes @ self._shares)
        # The extra modes see X through its margins, in the same units.
        rows, columns = X.sum(axis=1), X.sum(axis=0)
        extra_feed = self._feeding(rows * (feed.sum() / rows.sum()))[len(feed) :]
        extra_readout = self._reading(columns * (readout.sum() / columns.sum()))[len(feed) :]
        readouts["both"], unit = np.append(readout, extra_readout), self._feeding(rows / rows.sum())[-1]

        def of_mean(learned: Array) -> Array:
            squares = self._per_feature(learned)
            return np.vstack(
                [into_modes @ squares, np.tile(columns @ squares * unit, (self._extra.count, 1))]
            )

        return Line(self._padded(own), {"both": np.append(feed, extra_feed)}, of_mean)

    def _integrals(self, bits: int) -> tuple[Array, Array]:
        return alpha(self._covariance.diagonal(), bits), beta(self._covariance.diagonal(), bits)

    def _per_feature(self, means: Array) -> Array:
        return np.asarray((self._basis @ means[: len(self._mu)]) ** 2)

    def _feeding(self, entries: Array) -> Array:
        """diag(entries) in each mode. The extra modes take it as a multiple of diag K, which it nearly is."""
        return np.append(entries @ self._shares, np.full(self._extra.count, entries.sum() / self._mu.sum()))

    @cached_property
    def _noise_shape(self) -> Array:
        """diag K in the eigenbasis, off the diagonal."""
        shape: Array = self._basis.T * self._covariance.diagonal() @ self._basis
        np.fill_diagonal(shape, 0)
        return shape

    def _reading(self, weights: Array) -> Array:
        """Σ_j weights_j V_jj as weights on the modes."""
        products = (self._basis.T * weights @ self._basis) * self._noise_shape
        return np.append(weights @ self._shares, np.maximum(self._extra.binned(products), 0))


def _diagonal_and_rank_one(matrix: Array) -> tuple[Array, Array, Array]:
    """d, u and v, none negative, such that diag(d) + u vᵀ has about the diagonal and margins of `matrix`."""
    diagonal = matrix.diagonal()
    off = matrix - np.diag(diagonal)
    rows, columns = off.sum(axis=1), off.sum(axis=0)
    if not rows.sum() > 0:
        return diagonal, np.zeros_like(diagonal), np.zeros_like(diagonal)
    own = diagonal
    for _ in range(20):
        feed, readout = rows + (diagonal - own), columns + (diagonal - own)
        own = np.maximum(diagonal - feed * (readout / readout.sum()), 0)
    feed, readout = rows + (diagonal - own), columns + (diagonal - own)
    return own, feed, readout / readout.sum()
