"""How far the eigenvalues of a sample lie from those of a power law, found by sampling Gaussian data.

With few rows the leading eigenvalues come out too large and the later ones too small, so that the spectrum
looks steeper than it is. With many more columns than rows it looks flatter.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.special import digamma

from sgdlaws.sim.numerics.arithmetic import Array

# Past the last of these the distortion hardly changes, and float64 would lose the smallest eigenvalues.
EXPONENTS = np.array([0, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.3, 1.7, 2.2, 3, 4])
_LARGEST_SAMPLED = 192


@dataclass(frozen=True)
class Shrinkage:
    logs: Array  # the mean of log(sample eigenvalue / true one), by exponent and mode
    variance_share: float  # of a fitted slope, that sampling these means may add

    def at(self, exponent: float | Array) -> Array:
        return np.asarray(PchipInterpolator(EXPONENTS, self.logs)(np.clip(exponent, 0, EXPONENTS[-1])))


@lru_cache(maxsize=4)
def shrinkage(rows: int, columns: int, modes: int) -> Shrinkage:
    """Of the first `modes`. A power law has no scale, so a large problem is sampled as a smaller likeness."""
    factor = max(min(rows - 1, columns) / _LARGEST_SAMPLED, 1)
    freedom, size = round((rows - 1) / factor), round(columns / factor)
    rank = min(freedom, size)
    repeats = 64 if rank <= 64 else 16
    random, index = np.random.default_rng(0), np.arange(1.0, size + 1)
    logs = np.zeros((len(EXPONENTS), rank))
    for _ in range(repeats):
        # Bartlett's triangle has the Gram matrix of `freedom` Gaussian rows, at a cost that is free of them.
        triangle = np.triu(random.standard_normal((rank, size)), 1)
        np.fill_diagonal(triangle, random.chisquare(freedom - np.arange(rank)) ** 0.5)
        # A leading eigenvalue follows its own column's variance. Taking that out leaves the same mean, and
        # much less sampling error.
        logs -= (np.log(np.square(triangle[:, :rank]).sum(axis=0) / 2) - digamma(freedom / 2)) / repeats
        for total, exponent in zip(logs, EXPONENTS, strict=True):
            scaled = triangle * index ** (-exponent / 2)
            eigenvalues = np.linalg.eigvalsh(scaled @ scaled.T)[::-1] / (freedom + 1)
            total += np.log(np.maximum(eigenvalues, 1e-300) * index[:rank] ** exponent) / repeats
    places = (np.arange(1, modes + 1) - 0.5) / factor + 0.5
    return Shrinkage(np.array([np.interp(places, index[:rank], row) for row in logs]), factor / repeats)
