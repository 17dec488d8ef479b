"""Seeded points that meet some hypotheses. They tell the search which steps are false, and prove nothing."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term

Array = Any
Estimate = tuple[Array, Array]  # values, and bounds on their rounding errors
COUNT = 600
_ROUNDING, _LARGEST_EXPONENT, _MOVES = 1e-13, 300, 4


def _draws(random: np.random.RandomState, count: int) -> Array:
    """Numbers of all sizes, with many near 0 and 1, where inequalities tend to be tight."""
    plain = random.uniform(size=count)
    sizes = [plain, plain, 4 * plain, 1e3 ** (2 * plain - 1), 1 - 1e-3**plain, 1 + 1e-3**plain, 1e5**plain]
    return np.choose(random.randint(len(sizes), size=count), sizes) * random.choice([1, 1, -1], size=count)


def _product(a: Estimate, b: Estimate) -> Estimate:
    return a[0] * b[0], abs(a[0]) * b[1] + abs(b[0]) * a[1] + a[1] * b[1]


def _log(a: Estimate) -> Estimate:
    return np.log(a[0]), a[1] / abs(a[0])


def _exp(a: Estimate) -> Estimate:
    value = np.where(abs(a[0]) < _LARGEST_EXPONENT, np.exp(a[0]), np.nan)
    return value, value * a[1]


def _apply(term: Term, args: list[Estimate]) -> Estimate:
    (a, error), (b, other_error) = args[0], args[-1]
    if term.is_Add:
        return sum(x[0] for x in args), sum(x[1] for x in args)
    if term.is_Mul or term.is_Pow:
        return reduce(_product, args if term.is_Mul else [args[0]] * int(term.exp))
    if isinstance(term, tm.Power):
        value, error = _exp(_product(_log(args[0]), args[1]))
        at_zero = (a == 0) & (b >= 0)
        return np.where(at_zero, b == 0, value), np.where(at_zero, 0, error)
    if isinstance(term, (tm.Exp, tm.Log)):
        return _exp(args[0]) if isinstance(term, tm.Exp) else _log(args[0])
    if isinstance(term, tm.Inv):
        return 1 / a, error / a**2
    if isinstance(term, tm.Abs):
        return abs(a), error
    return (np.minimum if isinstance(term, tm.Min) else np.maximum)(a, b), np.maximum(error, other_error)


class Samples:
    """A column of floats for each variable."""

    def __init__(self, columns: dict[Term, Estimate], count: int = COUNT) -> None:
        self.columns, self.count = columns, count
        self._known = dict(columns)

    def _estimate(self, term: Term) -> Estimate:
        if term not in self._known:
            value, error = (
                (np.full(self.count, float(term)), 0)
                if term.is_Rational
                else _apply(term, [self._estimate(arg) for arg in term.args])
            )
            error = error + _ROUNDING * abs(value)
            value = np.where(abs(value) <= error, 0, value)
            self._known[term] = np.where(np.isfinite(value + error), value, np.nan), error
        return self._known[term]

    def estimate(self, term: Term) -> Estimate:
        with np.errstate(all="ignore"):
            return self._estimate(term)

    def values(self, term: Term) -> Array:
        """0 where rounding hides the sign, and NaN where the term is undefined or out of range."""
        return self.estimate(term)[0]

    def sign(self, term: Term) -> int:
        """1 if the term is negative nowhere, else -1 if it is positive nowhere, else 0."""
        values = self.values(term)
        return 1 if not (values < 0).any() else -1 if not (values > 0).any() else 0

    def at(self, variable: Term, column: Estimate) -> Samples:
        return Samples({**self.columns, variable: column}, self.count)

    def between(self, variable: Term, start: Term, end: Term) -> Samples:
        """These points, with `variable` anywhere between two terms."""
        share = np.random.RandomState(len(self.columns)).beta(0.6, 0.6, self.count).clip(1e-3, 1 - 1e-3)
        (a, error), (b, other_error) = self.estimate(start), self.estimate(end)
        return self.at(variable, (a + share * (b - a), (1 - share) * error + share * other_error))

    def meets(self, claims: Iterable[Term]) -> Array:
        met = np.full(self.count, True)
        for claim in claims:
            gap = self.values(claim.args[1] - claim.args[0])
            met &= {sp.Le: gap >= 0, sp.Lt: gap > 0, sp.Eq: gap == 0, sp.Ne: abs(gap) > 0}[type(claim)]
        return met

    def where(self, claims: Sequence[Term]) -> Samples:
        """The points that meet `claims`, made up to the full count by moving copies of them at random."""
        (kept,) = np.nonzero(self.meets(claims))
        rows = np.resize(kept, COUNT) if len(kept) else kept
        table = {x: column[0][rows] for x, column in self.columns.items()}
        random = np.random.RandomState(len(claims))
        for _ in range(_MOVES if 0 < len(kept) < COUNT * 3 // 4 else 0):
            moved = {}
            for x, column in table.items():
                options = [column, column * np.exp(random.normal(size=COUNT) / 3), _draws(random, COUNT)]
                moved[x] = np.choose(random.randint(3, size=COUNT), options)
            accepted = _exact(moved, COUNT).meets(claims)
            table = {x: np.where(accepted, moved[x], column) for x, column in table.items()}
        return _exact(table, len(rows))


def _exact(table: dict[Term, Array], count: int) -> Samples:
    return Samples({x: (column, _ROUNDING * abs(column)) for x, column in table.items()}, count)


def sampled(variables: Iterable[Term], claims: Sequence[Term]) -> Samples:
    """Points that meet the relations in `claims`; none if they are too rare."""
    random = np.random.RandomState(0)
    points = _exact({x: _draws(random, COUNT) for x in sorted(variables, key=tm.ORDER)}, COUNT)
    for met in range(len(claims)):
        points = points.where(claims[: met + 1])
    return points
