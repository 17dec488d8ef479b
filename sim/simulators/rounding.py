"""Stochastic rounding of mpmath numbers to `bits` significand bits, the leading one included.

The exponent is unbounded, so nothing overflows or is subnormal.
"""

from gmpy2 import f_divmod_2exp
from mpmath import mp, mpf
from mpmath.libmp import from_man_exp, mpf_pos, round_ceiling, round_floor


def _raw(z: mpf) -> tuple[int, int, int, int]:
    """The sign, the odd integer, its power of two and its length in bits."""
    return (z if type(z) is mpf else mp.convert(z))._mpf_  # type: ignore[no-any-return]


def neighbours(z: mpf, bits: int) -> tuple[mpf, mpf]:
    """The nearest numbers lo ≤ z ≤ hi with that many bits. Both are z if it has no more."""
    if bits < 1:
        raise ValueError(f"a number needs at least one bit, not {bits}")
    raw = _raw(z)
    return mp.make_mpf(mpf_pos(raw, bits, round_floor)), mp.make_mpf(mpf_pos(raw, bits, round_ceiling))


def round_stochastic(z: mpf, bits: int, uniform: mpf) -> mpf:
    """Up with probability (z − lo)/(hi − lo) and otherwise down, if `uniform` is uniform on [0, 1)."""
    sign, size, exponent, length = _raw(z)
    if bits < 1 or length <= bits:
        return neighbours(z, bits)[0]
    dropped = length - bits  # hi − lo is 2^dropped units of z's last bit
    lo, rest = f_divmod_2exp(-size if sign else size, dropped)
    _, draw, power, _ = _raw(uniform)
    up = draw << dropped < rest << -power  # uniform × (hi − lo) < z − lo
    return mp.make_mpf(from_man_exp(lo + 1 if up else lo, exponent + dropped))
