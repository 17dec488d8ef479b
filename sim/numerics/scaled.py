"""Exact sums and products of arrays of mpmath numbers, which are then rounded once.

Most of the cost of mpmath's arithmetic is in rounding each result. With a common exponent there is none.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from mpmath import mp
from mpmath.libmp import from_man_exp, round_nearest

from sgdlaws.sim.numerics.arithmetic import Array


@dataclass(slots=True)
class Scaled:
    """The numbers `integers` × 2^`exponent`."""

    integers: Array
    exponent: int

    @classmethod
    def of(cls, numbers: Any) -> Scaled:
        """From a vector of finite mpf numbers, or from the rows of a matrix."""
        if isinstance(numbers, Scaled):
            return numbers
        is_vector = hasattr(numbers[0], "_mpf_")
        flat = numbers if is_vector else chain.from_iterable(numbers)
        signs, sizes, exponents, lengths = zip(*[x._mpf_ for x in flat], strict=True)
        if min(lengths) < 0:  # mpmath's mark of an infinity or a NaN
            raise ValueError("every number must be finite")
        least = min(exponents)
        parts = zip(signs, sizes, exponents, strict=True)
        integers = np.fromiter([(-n if sign else n) << e - least for sign, n, e in parts], object, len(signs))
        return cls(integers if is_vector else integers.reshape(len(numbers), -1), least)

    def __add__(self, other: Scaled) -> Scaled:
        low, high = (self, other) if self.exponent < other.exponent else (other, self)
        return Scaled(low.integers + (high.integers << high.exponent - low.exponent), low.exponent)

    def __mul__(self, other: Scaled) -> Scaled:
        return Scaled(self.integers * other.integers, self.exponent + other.exponent)

    def __matmul__(self, other: Scaled) -> Scaled:
        return Scaled(self.integers @ other.integers, self.exponent + other.exponent)

    def rounded(self) -> list[Any]:
        """To the working precision, as a vector or as rows."""
        if self.integers.ndim > 1:
            return [Scaled(row, self.exponent).rounded() for row in self.integers]
        make, bits, exponent = mp.make_mpf, mp.prec, self.exponent
        return [make(from_man_exp(n, exponent, bits, round_nearest)) for n in self.integers.tolist()]
