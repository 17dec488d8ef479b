"""Two kinds of number behind one interface, so that each formula is written once.

Throughout the package, `digits=None` asks for float64 arrays and `digits=50` for NumPy object arrays of
mpmath numbers with 50 digits. A float in an experiment stands for its exact binary value in both.

Write `array * scalar`, not `scalar * array`: mpmath is slow to find out that it has been given an array.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import mpmath
import numpy as np
from numpy.typing import NDArray

from sgdlaws.sim.validation.fields import checked, whole
from sgdlaws.sim.validation.limits import MAX_DIGITS
from sgdlaws.turns import TURN

Array: TypeAlias = NDArray[Any]
Real: TypeAlias = Any  # a float or an mpmath.mpf


@dataclass(frozen=True)  # so that two of a kind are one key in a cache
class Arithmetic:
    """float64. Functions act on every entry of an array."""

    @property
    def bits(self) -> int:
        return 53

    def number(self, value: Any) -> Real:
        return float(value)

    def array(self, values: Any) -> Array:
        return np.asarray(values, dtype=np.float64)

    def complex_array(self, values: Any) -> Array:
        return np.asarray(values, dtype=np.complex128)

    def zeros(self, *shape: int) -> Array:
        return self.array(np.zeros(shape))

    def log2(self, values: Array) -> Array:
        return self.array(np.log2(values))

    def half_turns(self, values: Array) -> Array:
        """exp(iπx)."""
        return self.complex_array(np.exp(1j * np.pi * values))

    def real_part(self, values: Array) -> Array:
        return values.real

    def cholesky(self, matrix: Array) -> Array:
        return np.linalg.cholesky(matrix)

    def svd(self, matrix: Array) -> tuple[Array, Array, Array]:
        """U, s and Vᵀ of the thin decomposition, with s descending."""
        return np.linalg.svd(matrix, full_matrices=False)


class _Multiprecision(Arithmetic):
    """mpmath at its current working precision."""

    @property
    def bits(self) -> int:
        return int(mpmath.mp.prec)

    def number(self, value: Any) -> Real:
        return +mpmath.mpmathify(value)

    def array(self, values: Any) -> Array:
        return self._map(self.number, values)

    def complex_array(self, values: Any) -> Array:
        return self._map(mpmath.mpc, values)

    def log2(self, values: Array) -> Array:
        return self._map(lambda x: mpmath.log(x, 2), values)

    def half_turns(self, values: Array) -> Array:
        return self._map(mpmath.expjpi, values)

    def real_part(self, values: Array) -> Array:
        return self._map(mpmath.re, values)

    def cholesky(self, matrix: Array) -> Array:
        return self.array(mpmath.cholesky(mpmath.matrix(matrix.tolist()), tol=0).tolist())

    def svd(self, matrix: Array) -> tuple[Array, Array, Array]:
        # mpmath works in a square as wide as its argument, so hand it the tall transpose.
        right, values, left = mpmath.svd_r(mpmath.matrix(matrix.T.tolist()))
        return self.array(left.T.tolist()), self.array(list(values)), self.array(right.T.tolist())

    @staticmethod
    def _map(function: Any, values: Any) -> Array:
        entries = np.asarray(values, dtype=object)
        return np.array([function(x) for x in entries.flat], dtype=object).reshape(entries.shape)


def checked_digits(digits: int) -> int:
    return checked("digits", whole(15, MAX_DIGITS), digits)


def seconds_per_operation(digits: int) -> float:
    """Roughly what one mpmath multiplication and addition cost, for the limits on work."""
    return 3e-6 * (1 + checked_digits(digits) / 400)


@contextmanager
def arithmetic(digits: int | None) -> Iterator[Arithmetic]:
    """float64, or mpmath with this many digits until the block ends."""
    if digits is None:
        yield Arithmetic()
    else:
        with TURN, mpmath.workdps(checked_digits(digits)):
            yield _Multiprecision()
