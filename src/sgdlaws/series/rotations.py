"""The rounding noise in each mode, measured in mpmath with eigenvectors that are uniformly random."""

import numpy as np
from mpmath import mpf, workdps
from numpy.typing import ArrayLike

from sgdlaws.series.simulated import Measured
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import RandomSource, neighbours
from sgdlaws.turns import TURN

_DIGITS = 20


def random_rotation(source: RandomSource, size: int) -> Array:
    """Gram-Schmidt on Gaussian rows."""
    rows: list[Array] = []
    for _ in range(size):
        row = np.array(source.gaussians(size), dtype=object)
        for earlier in rows:
            row = row - earlier * (earlier @ row)
        rows.append(row / (row @ row) ** 0.5)
    return np.array(rows)


def noise_over_rotations(
    eigenvalues: ArrayLike,
    weights: ArrayLike,
    error: ArrayLike,
    *,
    noise: float,
    bits: int,
    rotations: int,
    samples: int = 10,
    seed: int = 0,
) -> dict[str, Measured]:
    """What the "forward" pass, the "backward" one and "both" add to one sample's gradient, mode by mode.

    The weights v and their error v − v* are given in the eigenbasis. Each sample of the features is put on
    the real grid, whose two neighbours give the variance of its rounding.
    """
    rows: dict[str, list[Array]] = {"forward": [], "backward": [], "both": []}
    with TURN, workdps(_DIGITS):
        mu, v, e = (np.array([mpf(x) for x in np.ravel(each)]) for each in (eigenvalues, weights, error))
        source, size, deviations = RandomSource(seed), len(mu), mu**0.5
        for _ in range(rotations):
            basis = random_rotation(source, size)
            shares, squares, each = basis**2, (basis @ v) ** 2, []
            for _ in range(samples):
                along = deviations * np.array(source.gaussians(size), dtype=object)
                variances = np.array([_rounding_variance(z, bits) for z in basis @ along])
                predicted, felt = variances @ squares, variances @ shares
                each.append([along**2 * predicted, felt * ((along @ e) ** 2 + noise), felt * predicted])
            for row, mean in zip(rows.values(), np.mean(np.array(each, dtype=float), axis=0), strict=True):
                row.append(mean)
    return {name: Measured.of(np.arange(1, size + 1), np.transpose(row)) for name, row in rows.items()}


def _rounding_variance(z: mpf, bits: int) -> mpf:
    low, high = neighbours(z, bits)
    return (z - low) * (high - z)
