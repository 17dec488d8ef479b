"""What is learned: Gaussian features z ~ N(0, K), and labels y = z·v* + a Gaussian residual."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeGuard

import mpmath
import numpy as np
from pydantic import BeforeValidator, model_validator

from sgdlaws.sim.numerics.arithmetic import Arithmetic, Array, Real, arithmetic, seconds_per_operation
from sgdlaws.sim.validation.description import Description, described
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import (
    finite,
    list_of,
    non_negative,
    one_of,
    optional,
    real,
    spelling,
    whole,
)
from sgdlaws.sim.validation.limits import (
    MAX_FEATURES,
    MAX_LAYER_ENTRIES,
    MAX_MATRIX_FEATURES,
    require_affordable,
    require_at_most,
)

Layer: TypeAlias = Literal["rotated", "aligned", "gaussian"]
_Exponent = Annotated[float, BeforeValidator(real("above 1 and at most 20", lambda x: 1 < x <= 20))]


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


class _Problem(Description):
    noise: Annotated[float, BeforeValidator(non_negative)]

    @abstractmethod
    def spectrum(self, digits: int | None = None) -> Spectrum: ...

    @abstractmethod
    def geometry(self, digits: int | None = None) -> Geometry: ...


def _read_dimension(value: Any) -> int | None:
    infinite = value is None or (isinstance(value, float) and value == math.inf)
    return None if infinite else whole(1)(value)


class PowerLaw(_Problem):
    """Data with covariance H = diag(i^-a) and teacher w*_i = i^((a−b)/2), seen through a fixed layer S."""

    a: _Exponent
    b: _Exponent
    features: Annotated[int, BeforeValidator(whole(1))]
    layer: Annotated[Layer, BeforeValidator(one_of("rotated", "aligned", "gaussian"))] = "rotated"
    dimension: Annotated[int | None, BeforeValidator(_read_dimension)] = None
    seed: Annotated[int | None, BeforeValidator(optional(whole(0)))] = None

    @model_validator(mode="after")
    def _layer_is_complete(self) -> Self:
        if self.layer == "gaussian" and self.dimension is None:
            raise InputError("dimension", "the gaussian layer needs a finite one")
        if self.layer != "gaussian" and self.seed is not None:
            raise InputError("seed", f"is only for the gaussian layer; the {self.layer} one is not random")
        if self.dimension is not None and self.dimension < self.features:
            raise InputError("dimension", f"must be at least features, {self.features}, not {self.dimension}")
        return self

    def with_(self, **changes: Any) -> Self:
        """A checked copy with some fields changed. A new layer drops the old one's seed."""
        if spelling(str(changes.get("layer", self.layer))) != self.layer:
            changes = {"seed": None} | changes
        return super().with_(**changes)

    @property
    def has_matrix(self) -> bool:
        """False for a rotated layer of a size that has no Sylvester-Hadamard matrix."""
        return self.layer != "rotated" or self.features.bit_count() == 1

    def spectrum(self, digits: int | None = None) -> Spectrum:
        if self.layer == "gaussian":
            return _decompose(self, digits)[0]
        require_at_most("problem.features", self.features, MAX_FEATURES)
        with arithmetic(digits) as numbers:
            index, a = numbers.array(np.arange(1, self.features + 1)), numbers.number(self.a)
            unseen = numbers.number(power_sum(self.b, self.features, self.dimension, numbers.bits))
            return Spectrum(index**-a, index ** ((a - self.b) / 2), unseen, unseen + self.noise)

    def geometry(self, digits: int | None = None) -> Geometry:
        M = self.features
        _require_matrices(M, M, digits)
        if not self.has_matrix:
            raise InputError(
                "problem.features",
                f"the rotated layer's Hadamard matrix needs a power of two, such as "
                f"{1 << (M.bit_length() - 1)} or {1 << M.bit_length()}, not {M}",
            )
        spectrum = self.spectrum(digits)
        with arithmetic(digits) as numbers:
            if self.layer == "gaussian":
                basis = _decompose(self, digits)[1]
            elif self.layer == "rotated":
                basis = numbers.array(hadamard_transform(np.eye(M))) / numbers.number(M) ** 0.5
            else:
                basis = numbers.array(np.eye(M))
            return Geometry(
                covariance=(basis * spectrum.eigenvalues) @ basis.T,
                optimum=basis @ spectrum.target,
                approximation=spectrum.approximation,
                effective_noise=spectrum.effective_noise,
                factor=basis * spectrum.eigenvalues**0.5,
                eigenvectors=basis,
            )


class Explicit(_Problem):
    """Any Gaussian problem, given by K and v*."""

    covariance: Annotated[Sequence[Sequence[float]], BeforeValidator(list_of(list_of(finite)))]
    optimum: Annotated[Sequence[float], BeforeValidator(list_of(finite))]

    @model_validator(mode="after")
    def _is_a_problem(self) -> Self:
        M = self.features
        require_at_most("covariance", M, MAX_MATRIX_FEATURES, "rows")
        if M == 0:
            raise InputError("covariance", "is empty")
        for index, row in enumerate(self.covariance):
            if len(row) != M:
                raise InputError(f"covariance[{index}]", f"has {len(row)} entries, but there are {M} rows")
        if len(self.optimum) != M:
            raise InputError("optimum", f"has {len(self.optimum)} entries, but the covariance has {M} rows")
        _require_covariance(np.array(self.covariance))
        return self

    @property
    def features(self) -> int:
        return len(self.covariance)

    def spectrum(self, digits: int | None = None) -> Spectrum:
        return _decompose(self, digits)[0]

    def geometry(self, digits: int | None = None) -> Geometry:
        spectrum, basis = _decompose(self, digits)
        with arithmetic(digits) as numbers:
            K = _symmetric(self.covariance, numbers)
            optimum, noise = numbers.array(self.optimum), spectrum.effective_noise
            return Geometry(K, optimum, spectrum.approximation, noise, numbers.cholesky(K), basis)


Problem: TypeAlias = PowerLaw | Explicit


def has_closed_spectrum(problem: Problem) -> TypeGuard[PowerLaw]:
    """Whether formulas give its modes, as on the rotated and aligned layers, with no matrix to decompose."""
    return isinstance(problem, PowerLaw) and problem.layer != "gaussian"


def read_problem(value: Any) -> Problem:
    """Either kind of problem, told apart by its keys."""
    if isinstance(value, Explicit):
        return value
    if not (isinstance(value, Mapping) and {"covariance", "optimum"} & value.keys()):
        return described(PowerLaw, value)
    for key in value:
        if key in PowerLaw.model_fields and key not in Explicit.model_fields:
            raise InputError(key, "is for a power law; give either that, or a covariance and an optimum")
    return described(Explicit, value)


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
    with mpmath.workprec(bits + math.ceil(b * math.log2(after + 1)) + 80):
        return mpmath.zeta(b, after + 1) - (0 if through is None else mpmath.zeta(b, through + 1))


def _symmetric(rows: Sequence[Sequence[float]], numbers: Arithmetic) -> Array:
    matrix = numbers.array(rows)
    return numbers.array((matrix + matrix.T) / 2)


def _require_covariance(K: Array) -> None:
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


def _require_matrices(rows: int, columns: int, digits: int | None) -> None:
    require_at_most("problem.features", rows, MAX_MATRIX_FEATURES, "where the covariance is a full matrix")
    require_at_most("problem.dimension × features", rows * columns, MAX_LAYER_ENTRIES)
    if digits is not None:
        seconds, size = (
            30 * rows**2 * columns * seconds_per_operation(digits),
            rows * columns * (1000 + digits),
        )
        require_affordable("problem.features", "use fewer, or float64", seconds=seconds, size=size)


@lru_cache(maxsize=2)
def _decompose(problem: Problem, digits: int | None) -> tuple[Spectrum, Array]:
    """The spectrum and eigenvectors of a K that has no closed form.

    They come from the singular values of a factor of K, which lose half as many digits as its eigenvalues.
    """
    M = problem.features
    with arithmetic(digits) as numbers:
        if isinstance(problem, Explicit):
            _require_matrices(M, M, digits)
            basis, roots, _ = numbers.svd(numbers.cholesky(_symmetric(problem.covariance, numbers)))
            target, approximation = basis.T @ numbers.array(problem.optimum), numbers.number(0)
        else:
            d = problem.dimension or M
            _require_matrices(M, d, digits)
            # The layer is this float64 matrix at every working precision.
            S = numbers.array(np.random.default_rng(problem.seed or 0).standard_normal((M, d)) / np.sqrt(M))
            index = numbers.array(np.arange(1, d + 1))
            basis, roots, seen = numbers.svd(S * index ** (-problem.a / 2))
            teacher = index ** (-problem.b / 2)  # H^½ w*, of which the features see a projection
            target, unseen = seen @ teacher / roots, teacher - (seen @ teacher) @ seen
            approximation = numbers.number(unseen @ unseen if d > M else 0)
        if roots[-1] < roots[0] * numbers.number(2) ** (13 - numbers.bits):
            field = "problem.covariance" if isinstance(problem, Explicit) else "problem.a"
            raise InputError(
                field, f"the eigenvalues span too many decades for {numbers.bits}-bit arithmetic"
            )
        spectrum = Spectrum(roots**2, target, approximation, approximation + problem.noise)
    for shared in (spectrum.eigenvalues, spectrum.target, basis):
        shared.flags.writeable = False
    return spectrum, basis
