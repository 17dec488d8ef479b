"""The number that was typed, from the float that Python made of it."""

import sympy as sp

from sgdlaws.derivations.kernel.terms import LARGEST_HEIGHT, KernelError, Term

MOST_DIGITS = 12  # of the 15 that a float has. With more, it is likelier to be the result of a rounding.
_SMALL = 1000


def typed(number: Term) -> Term:
    """The short decimal, small multiple of a power of two or small fraction that rounds to `number`."""
    _, mantissa, exponent, _ = number._mpf_
    if number._prec >= 53 and abs(exponent) < LARGEST_HEIGHT:
        exact = sp.Rational(number)
        decimal = sp.Rational(str(sp.Float(exact, 30).n(MOST_DIGITS)))
        fraction = exact.limit_denominator(_SMALL)
        candidates = [decimal, *[exact] * (mantissa < _SMALL), *[fraction] * (abs(fraction.p) < _SMALL**2)]
        for candidate in candidates:
            if sp.Rational(sp.Float(candidate, precision=number._prec)) == exact:
                return candidate
    raise KernelError(
        f"the float {number} has been rounded, so what was meant is lost. Write it with Rational, or as text"
    )
