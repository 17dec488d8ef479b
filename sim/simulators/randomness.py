"""Random numbers that are random in every bit of the working precision.

A float64 Gaussian has only 53 bits, so rounding it to 53 or more would change nothing.
"""

import random

from gmpy2 import isqrt, mpz
from mpmath import mp, mpf
from mpmath.libmp import from_man_exp, mpf_log, round_nearest

_GUARD_BITS = 32


class RandomSource:
    """One reproducible stream, at the working precision of each call. Run r of a simulation is stream r."""

    def __init__(self, seed: int, stream: int = 0) -> None:
        # A text seed is hashed, so neighbouring seeds and streams are unrelated.
        self._bits = random.Random(f"{seed}/{stream}").getrandbits
        self._spare: list[mpf] = []  # Gaussians come in pairs
        self._spare_bits = 0

    def uniform(self) -> mpf:
        """Uniform on [0, 1)."""
        return self.uniforms(1)[0]

    def uniforms(self, count: int) -> list[mpf]:
        bits, draw, make = mp.prec, self._bits, mp.make_mpf
        return [make(from_man_exp(draw(bits), -bits)) for _ in range(count)]

    def gaussian(self) -> mpf:
        """Standard normal."""
        return self.gaussians(1)[0]

    def gaussians(self, count: int) -> list[mpf]:
        """By Marsaglia's polar method: (x, y) √(−2 ln s / s), for a point in the unit disc with s = x² + y².

        This is the largest part of a simulation's time, so it works on integers in units of 2^−width.
        """
        bits, draw, make = mp.prec, self._bits, mp.make_mpf
        width, found = bits + _GUARD_BITS, self._spare if self._spare_bits == bits else []
        offset, disc = mpz(1 - (1 << width)), mpz(1) << 2 * width
        while len(found) < count:
            x, y = offset + 2 * draw(width), offset + 2 * draw(width)
            if (s := x * x + y * y) < disc:
                _, size, exponent, _ = mpf_log(from_man_exp(s, -2 * width), width)  # of −ln s
                stretch = isqrt((size << exponent + 4 * width + 1) // s)
                found.append(make(from_man_exp(x * stretch, -2 * width, bits, round_nearest)))
                found.append(make(from_man_exp(y * stretch, -2 * width, bits, round_nearest)))
        self._spare, self._spare_bits = found[count:], bits
        return found[:count]
