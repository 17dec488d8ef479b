"""A least-squares problem as numbers: its covariance K and optimum v*, and the same in K's eigenbasis."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import mpmath
import numpy as np

from sgdlaws.sim.numerics.arithmetic import Arithmetic, Array, Real, arithmetic
from sgdlaws.sim.numerics.scaled import Scaled
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.turns import TURN

_Matrix = Sequence[Sequence[float]]
_Rows = Sequence[Sequence[mpmath.mpf]]


@dataclass(frozen=True)
class Spectrum:
    """A problem in the eigenbasis of K."""

    eigenvalues: Array  # μ, descending
    target: Array  # v*
    approximation: Real  # the error of v* above σ²
    effective_noise: Real  # σ² + approximation, the variance of the residual


@dataclass(frozen=True)
class Geometry:
    """A problem in the coordinates that are rounded."""

    covariance: Array  # K
    optimum: Array  # v*
    approximation: Real
    effective_noise: Real
    factor: Array  # a square A with K = A Aᵀ
    eigenvectors: Array  # as columns, in the order of the spectrum
    is_rotated: bool = False  # the eigenvectors are then the normalised Sylvester-Hadamard matrix

    @cached_property
    def _exact_factor(self) -> Scaled:
        # The first row of that matrix is constant, so the first row of A is what scales its columns.
        return Scaled.of(self.factor[0] if self.is_rotated else self.factor)

    def coloured(self, white: _Rows) -> _Rows:
        """A g for each row g of mpmath numbers, which makes N(0, K) of N(0, I)."""
        factor, rows = self._exact_factor, Scaled.of(white)
        if not self.is_rotated:
            return (rows @ Scaled(factor.integers.T, factor.exponent)).rounded()
        modes = rows * factor
        return Scaled(hadamard_transform(modes.integers.T).T, modes.exponent).rounded()

    def squared_norms(self, errors: Array) -> Array:
        """eᵀ K e for each row e of mpmath numbers."""
        factor, rows = self._exact_factor, Scaled.of(errors)
        if self.is_rotated:
            whitened = Scaled(hadamard_transform(rows.integers.T).T, rows.exponent) * factor
        else:
            whitened = rows @ factor
        return np.array(Scaled((whitened.integers**2).sum(axis=1), 2 * whitened.exponent).rounded())


def power_law(
    a: float, b: float, features: int, dimension: int | None, noise: float, digits: int | None
) -> Spectrum:
    """The leading modes of H = diag(i^-a) and w*_i = i^((a−b)/2). The others are out of sight."""
    with arithmetic(digits) as numbers:
        index, exponent = numbers.array(np.arange(1, features + 1)), numbers.number(a)
        unseen = numbers.number(power_sum(b, features, dimension, numbers.bits))
        return Spectrum(index**-exponent, index ** ((exponent - b) / 2), unseen, unseen + noise)


@lru_cache(maxsize=2)
def through_gaussian_layer(
    a: float, b: float, shape: tuple[int, int], seed: int, noise: float, digits: int | None
) -> tuple[Spectrum, Array]:
    """The spectrum and the eigenvectors of that power law, seen through a random matrix of this shape."""
    M, d = shape
    with arithmetic(digits) as numbers:
        # The layer is this float64 matrix at every working precision.
        S = numbers.array(np.random.default_rng(seed).standard_normal(shape) / np.sqrt(M))
        index = numbers.array(np.arange(1, d + 1))
        basis, roots, seen = _singular_values("problem.a", S * index ** (-a / 2), numbers)
        teacher = index ** (-b / 2)  # H^½ w*, of which the features see a projection
        target, unseen = seen @ teacher / roots, teacher - (seen @ teacher) @ seen
        return _shared(roots, target, numbers.number(unseen @ unseen if d > M else 0), noise, basis)


@lru_cache(maxsize=2)
def decomposed(
    K: _Matrix, optimum: Sequence[float], noise: float, digits: int | None
) -> tuple[Spectrum, Array]:
    """The spectrum and the eigenvectors of any problem."""
    with arithmetic(digits) as numbers:
        factor = numbers.cholesky(_symmetric(K, numbers))
        basis, roots, _ = _singular_values("problem.covariance", factor, numbers)
        return _shared(roots, basis.T @ numbers.array(optimum), numbers.number(0), noise, basis)


def geometry_of(K: _Matrix, optimum: Sequence[float], noise: float, digits: int | None) -> Geometry:
    spectrum, basis = decomposed(K, optimum, noise, digits)
    with arithmetic(digits) as numbers:
        covariance, errors = _symmetric(K, numbers), (spectrum.approximation, spectrum.effective_noise)
        return Geometry(covariance, numbers.array(optimum), *errors, numbers.cholesky(covariance), basis)


def geometry_in(spectrum: Spectrum, basis: Array, digits: int | None, rotated: bool = False) -> Geometry:
    """Where the columns of `basis` are the eigenvectors."""
    with arithmetic(digits):
        scaled = basis * spectrum.eigenvalues
        return Geometry(
            covariance=hadamard_transform(scaled.T) * basis[0, 0] if rotated else scaled @ basis.T,
            optimum=basis @ spectrum.target,
            approximation=spectrum.approximation,
            effective_noise=spectrum.effective_noise,
            factor=basis * spectrum.eigenvalues**0.5,
            eigenvectors=basis,
            is_rotated=rotated,
        )


def fixed_basis(size: int, rotated: bool, digits: int | None) -> Array:
    """The normalised Sylvester-Hadamard matrix, or the identity."""
    with arithmetic(digits) as numbers:
        if rotated:
            return np.asarray(numbers.array(hadamard_transform(np.eye(size))) / numbers.number(size) ** 0.5)
        return numbers.array(np.eye(size))


def hadamard_transform(values: Array) -> Array:
    """The Sylvester-Hadamard matrix times `values`, whose length is a power of two, in M log M additions."""
    size, shape = len(values), values.shape
    for level in range(size.bit_length() - 1):
        upper, lower = values.reshape(1 << level, 2, -1).swapaxes(0, 1)
        values = np.stack([upper + lower, upper - lower], axis=1)
    return values.reshape(shape)


@lru_cache(maxsize=256)
def power_sum(b: float, after: int, through: int | None, bits: int) -> Real:
    """Σ i^-b over after < i ≤ through, to `bits` bits."""
    # mpmath's Hurwitz zeta has a small absolute error, not a small relative one. 80 more bits cover b near 1.
    with TURN, mpmath.workprec(bits + math.ceil(b * math.log2(after + 1)) + 80):
        return mpmath.zeta(b, after + 1) - (0 if through is None else mpmath.zeta(b, through + 1))


def require_covariance(rows: _Matrix) -> None:
    K = np.array(rows)
    for j, variance in enumerate(K.diagonal()):
        if not 1e-50 <= variance <= 1e50:
            wanted = "positive" if variance <= 0 else "between 1e-50 and 1e50"
            raise InputError(f"covariance[{j}][{j}]", f"is a variance and must be {wanted}, not {variance:g}")
    # Judge the correlations, so that the features' units do not matter. Any past ±1 fail, clipped or not.
    scale = np.sqrt(np.outer(K.diagonal(), K.diagonal()))
    correlation = np.clip(K, -1e6 * scale, 1e6 * scale) / scale
    asymmetry = np.abs(correlation - correlation.T)
    if asymmetry.max() > 1e-12:
        j, k = np.unravel_index(asymmetry.argmax(), K.shape)
        raise InputError("covariance", f"is not symmetric: [{j}][{k}] is {K[j, k]}, [{k}][{j}] is {K[k, j]}")
    least = np.linalg.eigvalsh(correlation)[0]
    if least < 1e-14 * len(K):
        why = (
            f"have the eigenvalue {least:.3g}" if least < -1e-12 else "are singular; drop a redundant feature"
        )
        raise InputError("covariance", f"is not positive definite: its correlations {why}")


def _symmetric(rows: _Matrix, numbers: Arithmetic) -> Array:
    matrix = numbers.array(rows)
    return numbers.array((matrix + matrix.T) / 2)


def _singular_values(field: str, factor: Array, numbers: Arithmetic) -> tuple[Array, Array, Array]:
    """Those of a factor of K lose half as many digits as K's own eigenvalues."""
    basis, roots, right = numbers.svd(factor)
    if roots[-1] < roots[0] * numbers.number(2) ** (13 - numbers.bits):
        raise InputError(field, f"the eigenvalues span too many decades for {numbers.bits}-bit arithmetic")
    return basis, roots, right


def _shared(roots: Array, target: Array, unseen: Real, noise: float, basis: Array) -> tuple[Spectrum, Array]:
    """Read-only, since a cache hands the same arrays to every caller."""
    spectrum = Spectrum(roots**2, target, unseen, unseen + noise)
    for array in (spectrum.eigenvalues, spectrum.target, basis):
        array.flags.writeable = False
    return spectrum, basis
