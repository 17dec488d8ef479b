"""Evaluating a term without expectations in float64, with one array axis for each index."""

import math
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.process import rate
from sgdlaws.derivations.tactics.writing import M, T
from sgdlaws.sim.numerics.arithmetic import Array

Span = tuple[int, int]  # the first and last value of an index
Scope = Mapping[Term, float | Span]
TABLE_CELLS = 2**20  # a sum over the features takes as many at once as keep steps × features to this
_KEPT_CELLS = 2**25  # past this, the oldest tables of steps × features are forgotten
_POINTWISE: dict[Term, Callable[..., Any]] = {
    sp.Add: lambda *parts: reduce(np.add, parts),
    sp.Mul: lambda *parts: reduce(np.multiply, parts),
    sp.Pow: np.power,
    tm.Power: np.power,
    tm.Inv: np.reciprocal,
    tm.Min: np.minimum,
    tm.Max: np.maximum,
    tm.Floor: np.floor,
}


class Field(NamedTuple):
    """An array, and the index that each of its axes runs over."""

    values: Array
    axes: tuple[Term, ...] = ()

    def on(self, axes: tuple[Term, ...]) -> Array:
        """The values, laid out to broadcast against `axes`."""
        order = sorted(range(len(self.axes)), key=lambda n: axes.index(self.axes[n]))
        return self.values.transpose(order)[tuple(slice(None) if x in self.axes else None for x in axes)]


class Tables:
    """Evaluates terms from `numbers` for the symbols, `inputs` for the functions, and the definitions.

    `shortcuts` gives some defined functions another body, equal to theirs but cheaper to evaluate.
    """

    def __init__(
        self,
        numbers: Mapping[Term, float],
        inputs: Mapping[Term, Callable[..., Any]],
        shortcuts: Mapping[Term, Term],
    ) -> None:
        self._numbers, self._inputs, self._shortcuts = numbers, inputs, shortcuts
        self._known: dict[tuple[Term, ...], Field] = {}

    def __call__(self, term: Term) -> float:
        with np.errstate(all="ignore"):  # past the stability threshold the tables overflow, to inf
            return float(self._field(formal(term), self._numbers).values)

    def with_input(self, function: Term, table: Callable[..., Any]) -> "Tables":
        """An evaluator with one input changed, which keeps every table that does not depend on it."""
        changed = Tables(self._numbers, {**self._inputs, function: table}, self._shortcuts)
        changed._known = {key: x for key, x in self._known.items() if not _depends(key[0], function)}
        return changed

    def _field(self, term: Term, scope: Scope) -> Field:
        if term.is_Rational:
            return Field(np.array(float(term)))
        if term.is_Symbol:
            value = scope[term]
            if isinstance(value, tuple):
                return Field(np.arange(value[0], value[1] + 1, dtype=float), (term,))
            return Field(np.array(float(value)))
        if isinstance(term, tm.Total):
            return self._total(term, scope)
        if term.is_Add and isinstance(power := 1 - term, tm.Power):
            # 1 − (1 − x)ⁿ loses every digit once x is below 1e-16.
            return self._pointwise(_learned, (1 - power.args[0], power.args[1]), scope)
        if type(term) in _POINTWISE:
            return self._pointwise(_POINTWISE[type(term)], term.args, scope)
        if type(term) in self._inputs:
            table = self._inputs[type(term)]
            return self._pointwise(lambda *at: table(*(x.astype(int) for x in at)), term.args, scope)
        return self._call(term, scope)

    def _pointwise(self, operation: Callable[..., Any], args: tuple[Term, ...], scope: Scope) -> Field:
        fields = [self._field(arg, scope) for arg in args]
        axes = _axes(fields)
        return Field(np.asarray(operation(*(field.on(axes) for field in fields)), dtype=float), axes)

    def _total(self, whole: Term, scope: Scope) -> Field:
        body, index, *ends = whole.args
        first, last = (int(self._field(end, scope).values) for end in ends)
        width = last - first + 1
        if ends[1] == M and _follows_the_steps(body):
            width = max(1, TABLE_CELLS // int(self._numbers[T]))
        spans = ((start, min(start + width - 1, last)) for start in range(first, last + 1, width))
        parts = (self._contract(body, index, span, scope) for span in spans)
        return reduce(lambda done, part: Field(done.values + part.values, done.axes), parts)

    def _contract(self, body: Term, index: Term, span: Span, scope: Scope) -> Field:
        fields = [self._field(factor, {**scope, index: span}) for factor in sp.Mul.make_args(body)]
        if index not in (axes := _axes(fields)):
            fields.append(Field(np.array(float(span[1] - span[0] + 1))))
        operands = [part for field in fields for part in (field.values, [axes.index(x) for x in field.axes])]
        kept = tuple(x for x in axes if x != index)
        return Field(
            np.asarray(np.einsum(*operands, [axes.index(x) for x in kept], optimize=len(axes) > 2)), kept
        )

    def _call(self, call: Term, scope: Scope) -> Field:
        """Tabulate a defined function over the values that its arguments take, and look them up."""
        function, role = type(call), tm.role(type(call))
        if role is None or role.body is None:
            raise ValueError(f"{call} has no value: it is random, or not a quantity of the experiment")
        args = dict(zip(role.variables, (self._field(arg, scope) for arg in call.args), strict=True))
        inner: dict[Term, Any] = {
            x: (int(arg.values.min()), int(arg.values.max())) if arg.axes else float(arg.values)
            for x, arg in args.items()
        }
        if role.start is not None:
            start = int(self._field(role.start, {**self._numbers, **inner}).values)
            inner[role.variables[0]] = (start, int(args[role.variables[0]].values.max()))
        if (key := (function, *inner.values())) not in self._known:
            inner_scope = {**self._numbers, **inner}
            if role.start is None:
                self._known[key] = self._field(formal(self._shortcuts.get(function, role.body)), inner_scope)
            else:
                self._known[key] = self._recursion(function, role, inner_scope)
        table = self._known[key] = self._known.pop(key)  # the newest goes last
        if table.values.ndim > 1:
            self._forget()
        places = [Field((args[x].values - inner[x][0]).astype(int), args[x].axes) for x in table.axes]
        axes = _axes(places)
        if len(axes) == len(places) and all(
            _counts_up(p, n) for p, n in zip(places, table.values.shape, strict=True)
        ):
            return Field(table.values, axes)
        return Field(np.asarray(table.values[tuple(place.on(axes) for place in places)]), axes)

    def _forget(self) -> None:
        large = [key for key, table in self._known.items() if table.values.ndim > 1]
        excess = sum(self._known[key].values.size for key in large) - _KEPT_CELLS
        for key in large:
            if excess > 0:
                excess -= self._known.pop(key).values.size

    def _recursion(self, function: Term, role: tm.Role, scope: dict[Term, Any]) -> Field:
        """A running maximum, or y ← slope · y + offset, at every time at once."""
        time, itself = role.variables[0], function(*role.variables)
        first, last = scope[time]
        spans = {x: span for x in role.variables if isinstance(span := scope[x], tuple)}
        axes, shape = tuple(spans), [high - low + 1 for low, high in spans.values()]

        def laid_out(term: Term, count: int) -> Array:
            field = self._field(term, {**scope, time: (first, last - 1)}) if count else Field(np.zeros(()))
            return np.broadcast_to(field.on(axes), (count, *shape[1:]))

        base, steps = laid_out(role.base, 1), last - first
        if isinstance(role.body, tm.Max):
            (other,) = set(role.body.args) - {itself}
            return Field(np.maximum.accumulate(np.concatenate([base, laid_out(other, steps)])), axes)
        offset, slope = role.body.as_independent(itself, as_Add=True)
        return Field(_scan(base, laid_out(slope / itself, steps), laid_out(offset, steps)), axes)


@cache
def _follows_the_steps(term: Term) -> bool:
    """Whether `term` reads the rate of each step, unlike a closed form."""
    bodies = {
        role.body
        for call in term.atoms(sp.Function)
        if (role := tm.role(type(call))) and role.body is not None
    }
    return term.has(rate.function) or any(_follows_the_steps(body) for body in bodies - {term})


@cache
def _depends(function: Term, given: Term) -> bool:
    role = tm.role(function)
    parts = [part for part in (role.body, role.base) if part is not None] if role else []
    called: set[Term] = {type(node) for part in parts for node in sp.preorder_traversal(part)}
    return any(other == given or _depends(other, given) for other in called - {function})


def _axes(fields: list[Field]) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(axis for field in fields for axis in field.axes))


def _counts_up(place: Field, size: int) -> bool:
    return len(place.axes) == 1 and np.array_equal(place.values, np.arange(size))


def _learned(share: Array, count: Array) -> Array:
    return np.asarray(np.where(share < 1, -np.expm1(count * np.log1p(-share)), 1 - (1 - share) ** count))


def _scan(base: Array, slope: Array, offset: Array) -> Array:
    """All of y_0 = base, y_{t+1} = slope_t y_t + offset_t, in about 2√T array operations."""
    values, carried = np.concatenate([base, offset]), np.concatenate([np.zeros_like(base), slope])
    block = math.isqrt(len(values))
    for place in range(1, block):  # every block at once, as if it started from zero
        before = slice(place - 1, len(values) - 1, block)
        values[place::block] += carried[place::block] * values[before]
        carried[place::block] *= carried[before]
    for start in range(block, len(values), block):
        values[start : start + block] += carried[start : start + block] * values[start - 1]
    return np.asarray(values)
