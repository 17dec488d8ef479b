"""A problem as the fast engine needs it: with no matrix, where the layer has a structure."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sgdlaws.sim.experiments.problems import PowerLaw, Problem, has_closed_spectrum
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.numerics.spectra import hadamard_transform
from sgdlaws.sim.validation.limits import MAX_LAYER_ENTRIES, require_at_most


def require_matrix(problem: Problem) -> None:
    if isinstance(problem, PowerLaw) and not problem.has_matrix:
        problem.geometry()  # refuses at once, and names the sizes that would do
    if isinstance(problem, PowerLaw) and problem.layer == "gaussian":
        entries = problem.features * (problem.dimension or 0)
        require_at_most("problem.dimension × features", entries, MAX_LAYER_ENTRIES)


@dataclass(frozen=True)
class Features:
    """K = A Aᵀ, where A is `dense`ᵀ if that is not empty, else diag(scales), after Hadamard if `rotated`."""

    scales: Array
    rotated: bool
    dense: Array
    optimum: Array
    variances: Array
    residual_variance: float

    @classmethod
    def of(cls, problem: Problem) -> Self:
        require_matrix(problem)
        if not has_closed_spectrum(problem):
            geometry = problem.geometry()
            factor, variances = np.array(geometry.factor.T, order="C"), geometry.covariance.diagonal().copy()
            optimum = np.array(geometry.optimum)
            return cls(np.empty(0), False, factor, optimum, variances, float(geometry.effective_noise))
        spectrum, M, none = problem.spectrum(), problem.features, np.empty((0, 0))
        eigenvalues, noise = spectrum.eigenvalues, float(spectrum.effective_noise)
        if problem.layer == "aligned":
            return cls(eigenvalues**0.5, False, none, np.array(spectrum.target), eigenvalues, noise)
        optimum = hadamard_transform(spectrum.target) / M**0.5
        return cls((eigenvalues / M) ** 0.5, True, none, optimum, np.full(M, eigenvalues.mean()), noise)

    def squared_norms(self, rows: Array) -> Array:
        """‖Aᵀx‖² of each row x. einsum avoids BLAS, whose last bits may depend on its number of threads."""
        if self.dense.size:
            whitened = np.einsum("rj,kj->rk", rows, self.dense)
        else:
            whitened = (hadamard_transform(rows.T).T if self.rotated else rows) * self.scales
        return np.asarray(np.square(whitened, order="C").sum(axis=1))
