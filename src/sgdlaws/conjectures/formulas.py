"""A conjecture's formulas in ball arithmetic: its tables, cut-offs, cases and sums with any limits."""

import math
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any

import mpmath
import numpy as np
import sympy
from sympy.core.relational import Relational

from sgdlaws.conjectures.symbols import Cutoff
from sgdlaws.derivations.evaluation import Evaluation
from sgdlaws.derivations.evaluation.balls import Ball, Balls, ball_arithmetic, choose, constant, negated
from sgdlaws.sim.experiments import InputError

_FUNCTIONS = (sympy.exp, sympy.log, sympy.Abs, sympy.Min, sympy.Max, sympy.floor, sympy.ceiling)
_STRUCTURE = (sympy.Add, sympy.Mul, sympy.Pow, sympy.Sum, sympy.Piecewise, sympy.Tuple, Cutoff)
_LEAVES = (sympy.Symbol, sympy.Indexed, sympy.IndexedBase, sympy.Rational, sympy.Float, sympy.NumberSymbol)
_LOGIC = (Relational, sympy.And, sympy.Or, type(sympy.true))
_MOST_TERMS = 2**20
Indices = Mapping[Any, Ball]


def require_known_functions(field: str, formula: Any) -> None:
    for part in sympy.preorder_traversal(formula):
        if not isinstance(part, _FUNCTIONS + _STRUCTURE + _LEAVES + _LOGIC):
            what = part if part.is_Atom else type(part).__name__
            known = ", ".join(function.__name__ for function in _FUNCTIONS)
            raise InputError(field, f"cannot evaluate {what}; use finite sums, powers, Piecewise, {known}")


@lru_cache(maxsize=4096)
def _free(formula: Any) -> frozenset[Any]:
    return frozenset(formula.free_symbols)


@lru_cache(maxsize=4096)
def _is_flat(summand: Any) -> bool:
    return not summand.has(sympy.Sum, Cutoff)


class Formulas(Evaluation[Ball]):
    """Evaluates formulas in the quantities that `look_up` gives by name."""

    def __init__(self, look_up: Callable[[str], Ball], balls: Balls) -> None:
        super().__init__(ball_arithmetic(balls), lambda symbol: look_up(symbol.name))
        self._look_up, self.balls = look_up, balls
        self._known: dict[Any, Ball] = {}

    def where(self, symbol: Any, value: Ball) -> "Formulas":
        """The same with one more symbol given. What is known and does not depend on it is kept."""
        other = Formulas(lambda name: value if name == symbol.name else self._look_up(name), self.balls)
        other._known = {part: ball for part, ball in self._known.items() if symbol not in _free(part)}
        return other

    def value(self, formula: Any, indices: Indices | None = None) -> Ball:
        if indices and not _free(formula).isdisjoint(indices):
            return self._compute(formula, indices)
        if (known := self._known.get(formula)) is None:
            known = self._known[formula] = self._compute(formula, {})
        return known

    def holds(self, condition: Any, indices: Indices | None = None) -> Ball:
        """1 or 0, or NaN where a side is undefined. The error is infinite where it is too close to call."""
        if condition is sympy.true:
            return Ball(1.0, 0.0)
        if isinstance(condition, sympy.And | sympy.Or):
            parts = [self.holds(part, indices) for part in condition.args]
            pick = np.minimum if isinstance(condition, sympy.And) else np.maximum
            return Ball(reduce(pick, (part.value for part in parts)), sum(part.error for part in parts))
        lead, error = self.lead(condition, indices)
        truth = {"==": lead == 0, "!=": lead != 0, "<": lead > 0, ">": lead > 0}.get(condition.rel_op)
        truth = lead >= 0 if truth is None else truth
        return Ball(choose(lead != lead, math.nan, choose(truth, 1.0, 0.0)), error)

    def lead(self, relation: Any, indices: Indices | None = None) -> Ball:
        """By what share the side that should be the larger is so."""
        left, right = self.value(relation.lhs, indices), self.value(relation.rhs, indices)
        return self.balls.lead(*((right, left) if relation.rel_op in ("<", "<=") else (left, right)))

    def _compute(self, formula: Any, indices: Indices) -> Ball:
        if formula.is_Number or formula.is_NumberSymbol:
            return constant(formula, self.balls)
        if isinstance(formula, sympy.Indexed):
            return self._entry(formula.base.name, [self.value(index, indices) for index in formula.indices])
        if isinstance(formula, sympy.Sum):
            return self._sum(formula.function, formula.limits, indices)
        if isinstance(formula, sympy.Piecewise):
            return self._piecewise(formula, indices)
        if isinstance(formula, Cutoff):
            return self._cutoff(self.value(formula.args[0], indices))
        return super().value(formula, indices)

    def _cutoff(self, threshold: Ball) -> Ball:
        lead, error = self.balls.lead(self._look_up("lambda"), threshold)
        count = math.nan if threshold.value != threshold.value else int(np.sum(lead >= 0))
        return Ball(self.balls.number(count), np.max(error))

    def _entry(self, name: str, indices: list[Ball]) -> Ball:
        table = self._look_up(name)
        size, places = len(table.value), [np.asarray(index.value, dtype=float) for index in indices]
        valid = reduce(np.logical_and, [(place >= 1) & (place % 1 == 0) for place in places])
        inside = reduce(np.logical_and, [place <= size for place in places], valid)
        where = tuple(np.where(inside, place - 1, 0).astype(int) for place in places)
        outside = choose(valid, self.balls.number(0), self.balls.number(math.nan))
        error = choose(inside, table.error[where], 0.0)
        for index in indices:
            error = choose(index.error < 0.5, error, math.inf)
        return Ball(choose(inside, table.value[where], outside), error)

    def _sum(self, summand: Any, limits: tuple[Any, ...], indices: Indices) -> Ball:
        """A sum that would run backwards is empty."""
        balls, (*inner, (index, *ends)) = self.balls, limits
        low, high = (self.value(end, indices) for end in ends)
        if low.value != low.value or high.value != high.value:
            return Ball(balls.number(math.nan), 0.0)
        if not (low.error + high.error < 0.5 and high.value - low.value < _MOST_TERMS):
            return Ball(balls.number(0), math.inf)
        places = range(-int(balls.floor(negated(low)).value), int(balls.floor(high).value) + 1)
        if not places:
            return balls.exact(0)
        if inner or not _is_flat(summand):
            scopes = ({**indices, index: balls.exact(place)} for place in places)
            terms = (self._sum(summand, (*inner,), at) if inner else self.value(summand, at) for at in scopes)
            return reduce(balls.add, terms)
        array = (
            np.array([*map(mpmath.mpf, places)]) if balls.digits else np.arange(places[0], places.stop, 1.0)
        )
        value, error = self.value(summand, {**indices, index: Ball(array, 0.0)})
        zeros = array * 0  # a summand may lack the index
        error = zeros + error + abs(value) * (balls.roundoff * len(places).bit_length())
        return Ball((zeros + value).sum(), error.sum())

    def _piecewise(self, formula: Any, indices: Indices) -> Ball:
        value, error = self.balls.number(math.nan), 0.0
        for branch, condition in reversed(formula.args):
            (truth, doubt), here = self.holds(condition, indices), self.value(branch, indices)
            value = choose(truth != truth, self.balls.number(math.nan), choose(truth == 1, here.value, value))
            error = choose(truth == 1, here.error, error) + doubt
        return Ball(value, error)
