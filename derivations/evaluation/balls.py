"""Numbers that carry an estimate of their error, in float64 or mpmath, singly or as arrays.

A value that is NaN is undefined. An error that is not finite means that the arithmetic cannot tell.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial, reduce
from typing import Any, NamedTuple

import mpmath
import numpy as np
import sympy as sp

from sgdlaws.derivations.evaluation.evaluator import Arithmetic


class Ball(NamedTuple):
    value: Any
    error: Any


def _real_valued(function: Callable[..., Any], arguments: int) -> Any:
    """An mpmath function over arrays, which gives NaN where NumPy's would."""

    def guarded(*values: Any) -> Any:
        try:
            result = function(*map(mpmath.mpmathify, values))
        except (ZeroDivisionError, ValueError):
            return mpmath.nan
        return result if isinstance(result, mpmath.mpf) else mpmath.nan

    return np.frompyfunc(guarded, arguments, 1)


_FLOAT = {"power": np.power, "exp": np.exp, "log": np.log, "floor": np.floor}
_MPMATH = {name: _real_valued(getattr(mpmath, name), 1 + (name == "power")) for name in _FLOAT}


def choose(condition: Any, chosen: Any, other: Any) -> Any:
    if isinstance(condition, np.ndarray):
        return np.where(condition, chosen, other)
    return chosen if condition else other


@dataclass(frozen=True)
class Balls:
    """The operations. With `digits`, use them inside `mpmath.workdps(digits)`."""

    digits: int | None

    @property
    def roundoff(self) -> float:
        return 2.0**-52 if self.digits is None else 10.0**-self.digits

    @property
    def tie(self) -> float:
        """Two numbers within their errors count as equal, if those are below this share of them."""
        return 1e-10 if self.digits is None else 1e-13

    def number(self, value: Any) -> Any:
        return np.float64(value) if self.digits is None else mpmath.mpf(value)

    def exact(self, value: int) -> Ball:
        number = self.number(value)
        return Ball(number, 0.0 if abs(value) < 2**53 else abs(number) * self.roundoff)

    def within(self, value: Any, share: float) -> Ball:
        return Ball(value, abs(value) * share)

    def _call(self, name: str, *values: Any) -> Any:
        return (_FLOAT if self.digits is None else _MPMATH)[name](*values)

    def add(self, x: Ball, y: Ball) -> Ball:
        value = x.value + y.value
        return Ball(value, x.error + y.error + abs(value) * self.roundoff)

    def multiply(self, x: Ball, y: Ball) -> Ball:
        value = x.value * y.value
        spread = abs(x.value) * y.error + (abs(y.value) + y.error) * x.error
        return Ball(value, spread + abs(value) * self.roundoff)

    def power(self, x: Ball, y: Ball) -> Ball:
        size = abs(x.value)
        pole = (size <= x.error) & (y.value < 0)
        size = choose(pole, size + 1, size)
        value = self._call("power", choose(pole, size, x.value), y.value)
        # The base moves it furthest at one end of its interval.
        ends = size + x.error, choose(size > x.error, size - x.error, size * 0)
        up, down = (abs(self._call("power", end, y.value) - abs(value)) for end in ends)
        slope = abs(self._call("log", choose(size > 0, size, size + 1)))
        error = choose(up > down, up, down) + abs(value) * (slope * y.error + 2 * self.roundoff)
        # Roundoff may be all that put the base at a pole, or below zero.
        unsure = (abs(x.value) <= x.error) & (x.error > 0) & (pole | (value != value))
        value = choose(unsure, size, choose(pole, size * math.nan, value))
        return Ball(value, choose(unsure, math.inf, error))

    def exp(self, x: Ball) -> Ball:
        value = self._call("exp", x.value)
        return Ball(value, self._call("exp", x.value + x.error) - value + value * (2 * self.roundoff))

    def log(self, x: Ball) -> Ball:
        clear, unsure = x.value > x.error, (abs(x.value) <= x.error) & (x.error > 0)
        value = self._call("log", choose(clear, x.value, 1))
        error = x.error / choose(clear, x.value - x.error, 1) + abs(value) * self.roundoff
        return Ball(choose(clear | unsure, value, value * math.nan), choose(unsure, math.inf, error))

    def floor(self, x: Ball) -> Ball:
        nearest = self._call("floor", x.value + 0.5)
        close = abs(x.value - nearest) <= x.error
        unsure = close & (x.error > (abs(x.value) + 1) * self.tie)
        return Ball(choose(close, nearest, self._call("floor", x.value)), choose(unsure, x.error + 1, 0.0))

    def larger(self, x: Ball, y: Ball) -> Ball:
        first = (x.value >= y.value) | (x.value != x.value)
        apart = abs(x.value - y.value) > x.error + y.error
        error = choose(apart, choose(first, x.error, y.error), x.error + y.error)
        return Ball(choose(first, x.value, y.value), error)

    def lead(self, x: Ball, y: Ball) -> Ball:
        """(x − y)/(|x| + |y|), which is exactly 0 for a tie. Its error is 0 if its sign is sure, else ∞."""
        gap, error, size = x.value - y.value, x.error + y.error, abs(x.value) + abs(y.value)
        tied = (abs(gap) <= error) & (error <= size * self.tie) & (size < math.inf)
        share = gap / choose(size > 0, size, 1)
        return Ball(choose(tied, share * 0, share), choose(tied | (abs(gap) > error), 0.0, math.inf))


def negated(x: Ball) -> Ball:
    return Ball(-x.value, x.error)


@lru_cache(maxsize=1024, typed=True)
def constant(number: Any, balls: Balls) -> Ball:
    """A sympy number, to every digit that the arithmetic has."""
    if number.is_Integer:
        return balls.exact(int(number))
    if number.is_Float:  # Python's 1/3 and 0.1 stand for the fractions that were typed
        fraction = Fraction(float(number)).limit_denominator(10**6)
        if abs(fraction - float(number)) > 4e-16 * abs(fraction):
            return balls.within(balls.number(float(number)), 1e-15)
        return constant(sp.Rational(fraction), balls)
    value = balls.number(mpmath.mpf(number.evalf((balls.digits or 15) + 10)))
    return balls.within(value, 0 if number.is_Rational and number.q == 2 else balls.roundoff)


@cache
def ball_arithmetic(balls: Balls) -> Arithmetic[Ball]:
    return Arithmetic(
        rational=lambda p, q: constant(sp.Rational(p, q), balls),
        add=partial(reduce, balls.add),
        multiply=partial(reduce, balls.multiply),
        functions={
            sp.Pow: balls.power,
            sp.exp: balls.exp,
            sp.log: balls.log,
            sp.Abs: lambda x: Ball(abs(x.value), x.error),
            sp.Min: lambda *parts: negated(reduce(balls.larger, map(negated, parts))),
            sp.Max: lambda *parts: reduce(balls.larger, parts),
            sp.floor: balls.floor,
            sp.ceiling: lambda x: negated(balls.floor(negated(x))),
        },
        integer=lambda x: int(x.value),
    )
