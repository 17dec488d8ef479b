"""The kernel's built-in functions, on values. Equal arguments give the same constant, which can cancel."""

from collections.abc import Callable
from functools import lru_cache

from flint import arb, fmpq, fmpz

from sgdlaws.derivations.checker.values import ONE, TALLEST_EXACT, ZERO, Value, add, enclosed, exact, multiply
from sgdlaws.derivations.evaluation import NoValueError, UndefinedError
from sgdlaws.derivations.kernel import terms as tm

_remembered = lru_cache(maxsize=1 << 12)
_LARGEST_EXPANSION = 16  # the exponent up to which a power of a sum is multiplied out


def _sign(x: Value) -> int:
    if len(signs := x.signs()) > 1:
        raise NoValueError("a number is too close to zero for its sign to be known")
    return signs.pop()


@_remembered
def inverse(x: Value) -> Value:
    if _sign(x) == 0:
        raise UndefinedError("it divides by zero")
    if len(x.terms) > 1:
        return enclosed(1 / x.ball())
    ((monomial, factor),) = x.terms.items()
    return Value({frozenset((symbol, -exponent) for symbol, exponent in monomial): 1 / factor})


def whole_power(x: Value, exponent: int) -> Value:
    if exponent < 0:
        return whole_power(inverse(x), -exponent)
    if exponent == 0 or x == ZERO:
        return ZERO if exponent else ONE
    if x.rational in (1, -1):
        return x if exponent % 2 else ONE
    height = max(factor.height_bits() for factor in x.terms.values())
    if x.rational is not None and height * exponent <= TALLEST_EXACT:
        return exact(x.rational**exponent)
    if exponent <= _LARGEST_EXPANSION and (x.is_random or len(x.terms) ** exponent <= 10_000):
        return multiply([x] * exponent).compact()
    if x.is_random:
        raise NoValueError(f"power {exponent} of a random quantity is too large to expand")
    return _ball_power(x, exact(exponent))


@_remembered
def _ball_power(base: Value, exponent: Value) -> Value:
    return enclosed(base.ball() ** exponent.ball())


def power(base: Value, exponent: Value) -> Value:
    ratio = exponent.rational
    if ratio is not None and ratio.q == 1:
        return whole_power(base, int(ratio.p))
    if (sign := _sign(base)) < 0 or (sign == 0 and _sign(exponent) < 0):
        raise UndefinedError("it takes a fractional power of a negative number, or a negative power of zero")
    if base in (ZERO, ONE):
        return base if base == ONE or _sign(exponent) else ONE
    if ratio is not None and base.rational is not None and ratio.q <= 64:
        root = fmpq(base.rational.p.root(int(ratio.q)), base.rational.q.root(int(ratio.q)))
        if root ** int(ratio.q) == base.rational:
            return whole_power(exact(root), int(ratio.p))
    return _ball_power(base, exponent)


@_remembered
def exponential(x: Value) -> Value:
    return ONE if x == ZERO else enclosed(x.ball().exp())


@_remembered
def logarithm(x: Value) -> Value:
    if _sign(x) <= 0:
        raise UndefinedError("it takes the logarithm of a number that is not positive")
    if x.rational is None:
        return enclosed(x.ball().log())
    return _whole_logarithm(int(x.rational.p)) - _whole_logarithm(int(x.rational.q))


@_remembered
def _whole_logarithm(n: int) -> Value:
    """Split by factors, so that log 8 / log 2 is exactly 3 and has a floor."""
    twos = (n & -n).bit_length() - 1
    factors = fmpz(n).factor() if n < 1 << 40 else [(2, twos), (n >> twos, 1)]
    if factors == [(n, 1)] or factors == [(2, 0), (n, 1)]:
        return enclosed(arb(n).log())
    return add(exact(int(count)) * _whole_logarithm(int(factor)) for factor, count in factors)


@_remembered
def gamma(x: Value) -> Value:
    if _sign(x) <= 0:
        raise UndefinedError("it takes the Gamma function of a number that is not positive")
    return enclosed(x.ball().gamma())


def floor(x: Value) -> Value:
    if x.rational is not None:
        return exact(int(x.rational.floor()))
    if not abs(ball := x.ball()) < 2**200 or (whole := ball.floor().unique_fmpz()) is None:
        raise NoValueError("a number is too close to an integer for its floor to be known")
    return exact(int(whole))


def absolute(x: Value) -> Value:
    signs = x.signs()
    return x if -1 not in signs else -x if 1 not in signs else enclosed(abs(x.ball()))


BUILT_IN: dict[tm.Term, Callable[..., Value]] = {
    tm.Inv: inverse,
    tm.Exp: exponential,
    tm.Log: logarithm,
    tm.GammaFunction: gamma,
    tm.Floor: floor,
    tm.Abs: absolute,
    tm.Power: power,
    tm.Delta: lambda a, b: ZERO if _sign(a - b) else ONE,
    tm.Min: lambda a, b: (a + b - absolute(a - b)) * exact(fmpq(1, 2)),
    tm.Max: lambda a, b: (a + b + absolute(a - b)) * exact(fmpq(1, 2)),
}
