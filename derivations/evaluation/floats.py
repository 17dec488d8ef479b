"""Arithmetic in float64, or in mpmath at its working precision. A value is a number or a NumPy array."""

import operator
from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from scipy import special

from sgdlaws.derivations.evaluation.evaluator import Arithmetic
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term

# Each of the kernel's functions in NumPy, for float64 arrays, and in mpmath, for all else.
BUILT_IN: dict[Term, tuple[Callable[..., Any], Callable[..., Any]]] = {
    tm.Inv: (
        lambda x: np.divide(1, x, np.zeros(len(x)), where=x != 0),
        lambda x: mpmath.fdiv(1, x) if x else 0,
    ),
    tm.Exp: (np.exp, mpmath.exp),
    tm.Log: (np.log, mpmath.log),
    tm.GammaFunction: (special.gamma, mpmath.gamma),
    tm.Floor: (np.floor, lambda x: int(mpmath.floor(x))),
    tm.Abs: (np.abs, abs),
    tm.Delta: (lambda a, b: 1.0 * (a == b), lambda a, b: int(a == b)),
    tm.Min: (np.minimum, min),
    tm.Max: (np.maximum, max),
    tm.Power: (np.float_power, mpmath.power),
}


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray)


def _combine(operation: Callable[[Any, Any], Any], empty: int, values: Iterable[Any]) -> Any:
    # The array goes first, since mpmath is slow to find out that it has been given one.
    return reduce(lambda a, b: operation(b, a) if is_array(b) else operation(a, b), values, empty)


def floats(precise: bool, undefined: type[Exception]) -> Arithmetic[Any]:
    """float64, or if `precise` mpmath. Whole numbers stay Python's, so that they can be indices."""
    one = mpmath.mp.one if precise else 1.0

    def apply(function: Term, *arguments: Any) -> Any:
        on_arrays, on_numbers = BUILT_IN[function]
        if any(map(is_array, arguments)):
            return (np.frompyfunc(on_numbers, len(arguments), 1) if precise else on_arrays)(*arguments)
        result = on_numbers(*arguments)
        if isinstance(result, mpmath.mpc):
            raise undefined(f"{function.__name__}{arguments} is not a real number")
        return result if precise or isinstance(result, int) else float(result)

    return Arithmetic(
        rational=lambda p, q: p if q == 1 else one * p / q,
        add=partial(_combine, operator.add, 0),
        multiply=partial(_combine, operator.mul, 1),
        functions={sp.Pow: operator.pow} | {function: partial(apply, function) for function in BUILT_IN},
        integer=int,
        key=lambda value: ("array", id(value)) if is_array(value) else value,
    )
