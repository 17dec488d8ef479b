"""How near a statement comes to failing at one point. Every error is counted in the statement's favour."""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import mpmath
import sympy
from scipy.optimize import brentq

from sgdlaws.conjectures.conjecture import Conjecture
from sgdlaws.conjectures.formulas import Formulas, require_known_functions
from sgdlaws.derivations.evaluation.balls import Ball
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.moments.powers import OVERFLOW

LIMIT = 200.0  # of a score, either way
_CONSTANTS = (-70.0, 70.0)  # the logarithms between which a free constant is sought


class UndefinedError(ArithmeticError):
    """A side has no real value."""


class UnsureError(ArithmeticError):
    """The arithmetic cannot tell whether the statement holds."""


class Judgement(NamedTuple):
    """The score is ln(smaller side / larger side), or with a free constant ±ln of its value at equality."""

    score: float
    is_false: bool
    direction: int = 0  # 1 if the free constant must be large enough, −1 if small enough
    is_plain: bool = True  # no negative term had to be moved across
    pair: int = 0  # which of the conjecture's sides come nearest


def free_constant(conjecture: Conjecture) -> Any:
    if "C" not in conjecture.names:
        return None
    return next(symbol for symbol in conjecture.statement.atoms(sympy.Symbol) if symbol.name == "C")


def _compare(formulas: Formulas, smaller: Any, larger: Any) -> tuple[float, bool]:
    balls, is_plain = formulas.balls, True
    sums = [balls.exact(0), balls.exact(0)]
    for side, formula in enumerate((smaller, larger)):
        for term in sympy.Add.make_args(formula):
            value, error = formulas.value(term)
            if value != value:
                raise UndefinedError
            place, is_plain = side ^ bool(value < 0), is_plain and not value < 0
            sums[place] = balls.add(sums[place], Ball(abs(value), error))
    (low, low_error), (high, high_error) = sums
    if math.inf in (low, high):  # a side overflowed
        finite = min(sums)
        if not finite.value + finite.error < OVERFLOW * 1e-20:
            raise UnsureError
        return (LIMIT if low > high else -LIMIT), is_plain
    error = low_error + high_error
    if not (abs(low - high) > error or error <= 1e-3 * high + 1e-150):
        raise UnsureError
    least, most = low - low_error, high + high_error
    if least <= 0 or most <= 0:
        return (-LIMIT if least <= 0 else LIMIT), is_plain
    log = mpmath.log if balls.digits else math.log
    return min(max(float(log(least) - log(most)), -LIMIT), LIMIT), is_plain


def _worst(formulas: Formulas, conjecture: Conjecture) -> Judgement:
    results = [_compare(formulas, *pair) for pair in conjecture.sides]
    # Rounded, so that the last bits, which differ between processors, do not steer the search.
    scores = [round(score, 9) for score, _ in results]
    score = max(scores)
    return Judgement(score, score > 0, 0, all(is_plain for _, is_plain in results), scores.index(score))


@lru_cache(maxsize=64)
def _coefficient(smaller: Any, larger: Any, constant: Any) -> Any:
    """A factor of the derivative by the constant. Where it is 0, no constant helps."""
    factor = sympy.factor_terms((larger - smaller).diff(constant)).as_independent(constant, as_Add=False)[0]
    try:
        require_known_functions("", factor)
    except InputError:
        return sympy.S.One
    return factor


def judge(formulas: Formulas, conjecture: Conjecture) -> Judgement:
    if (constant := free_constant(conjecture)) is None:
        return _worst(formulas, conjecture)
    latest = formulas

    def at(logarithm: float) -> Judgement:
        nonlocal latest
        latest = latest.where(constant, Ball(formulas.balls.number(math.exp(logarithm)), 0.0))
        return _worst(latest, conjecture)

    small, large = map(at, _CONSTANTS)
    if small.is_false and large.is_false:
        value, error = latest.value(_coefficient(*conjecture.sides[large.pair], constant))
        return Judgement(LIMIT, bool(value == 0 and error == 0), pair=large.pair)
    if not (small.is_false or large.is_false):
        return Judgement(-LIMIT, False)
    # A score of exactly 0 holds, and may do so over a whole stretch: the root sought is where it ends.
    root = brentq(lambda x: at(x).score - 5e-10, *_CONSTANTS, xtol=1e-7, disp=False)
    direction = 1 if small.is_false else -1
    return Judgement(round(direction * root, 6), False, direction, pair=at(root - direction * 1e-3).pair)
