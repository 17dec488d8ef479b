"""The rows in the eigenbasis of their covariance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sgdlaws.sim.numerics.arithmetic import Array

_ZERO = 1e-13  # of the largest eigenvalue; below this one is roundoff


@dataclass(frozen=True)
class Modes:
    eigenvalues: Array  # descending, and without those that are zero
    scores: Array  # each row's coordinate on each mode; every column has a mean square of 1

    @classmethod
    def of(cls, features: Array) -> Self:
        """Through the smaller Gram matrix, so that a wide table needs no more memory than itself."""
        rows, columns = features.shape
        gram = features.T @ features if columns <= rows else features @ features.T
        eigenvalues, vectors = np.linalg.eigh(gram / rows)
        real = np.flatnonzero(eigenvalues > _ZERO * eigenvalues[-1])[::-1][: rows - 1]
        eigenvalues, vectors = eigenvalues[real], vectors[:, real]
        scores = features @ (vectors / eigenvalues**0.5) if columns <= rows else vectors * rows**0.5
        return cls(eigenvalues, scores)

    @property
    def rows(self) -> int:
        return len(self.scores)

    @property
    def fitted(self) -> int:
        """How many modes are worth fitting. Past half the rows, they mostly describe the sample."""
        return min(len(self.eigenvalues), (self.rows - 1) // 2)
