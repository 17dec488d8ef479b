"""Evaluating a term without expectations in float64, with one array axis for each index."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from sgdlaws.derivations.evaluation import Arithmetic, Evaluation, reachable
from sgdlaws.derivations.evaluation.floats import BUILT_IN
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.process import rate
from sgdlaws.derivations.tactics.writing import M, T
from sgdlaws.sim.numerics.arithmetic import Array

Span = tuple[int, int]  # the first and last value of an index
TABLE_CELLS = 2**20  # a sum over the features takes as many at once as keep steps × features to this
_KEPT_CELLS = 2**25  # past this, the oldest tables of steps × features are forgotten


class Field(NamedTuple):
    """An array, and the index that each of its axes runs over."""

    values: Array
    axes: tuple[Term, ...] = ()

    def on(self, axes: tuple[Term, ...]) -> Array:
        """The values, laid out to broadcast against `axes`."""
        order = sorted(range(len(self.axes)), key=lambda n: axes.index(self.axes[n]))
        return self.values.transpose(order)[tuple(slice(None) if x in self.axes else None for x in axes)]


Scope = Mapping[Term, Field]


def _constant(number: float) -> Field:
    return Field(np.array(float(number)))


def _scope(indices: Mapping[Term, float | Span]) -> dict[Term, Field]:
    return {
        x: Field(np.arange(at[0], at[1] + 1, dtype=float), (x,)) if isinstance(at, tuple) else _constant(at)
        for x, at in indices.items()
    }


def _pointwise(operation: Callable[..., Any], *fields: Field) -> Field:
    axes = _axes(fields)
    return Field(np.asarray(operation(*(field.on(axes) for field in fields)), dtype=float), axes)


_ON_ARRAYS: dict[Term, Callable[..., Any]] = {head: on_arrays for head, (on_arrays, _) in BUILT_IN.items()}
_ON_ARRAYS |= {sp.Pow: np.power, tm.Power: np.power, tm.Inv: np.reciprocal}  # so 1/0 is inf, and shows
FIELDS: Arithmetic[Field] = Arithmetic(
    rational=lambda p, q: _constant(p / q),
    add=partial(reduce, partial(_pointwise, np.add)),
    multiply=partial(reduce, partial(_pointwise, np.multiply)),
    functions={head: partial(_pointwise, operation) for head, operation in _ON_ARRAYS.items()},
    integer=lambda field: int(field.values),
)


class Tables(Evaluation[Field]):
    """Evaluates terms from `numbers` for the symbols, `inputs` for the functions, and the definitions.

    `shortcuts` gives some defined functions another body, equal to theirs but cheaper to evaluate.
    """

    undefined = ValueError

    def __init__(
        self,
        numbers: Mapping[Term, float],
        inputs: Mapping[Term, Callable[..., Any]],
        shortcuts: Mapping[Term, Term],
    ) -> None:
        super().__init__(FIELDS, lambda symbol: _constant(numbers[symbol]))
        self._numbers, self._inputs, self._shortcuts = numbers, inputs, shortcuts
        self._counts = {x: sp.Integer(n) for x, n in numbers.items() if isinstance(n, int)}
        self._known: dict[tuple[Term, ...], Field] = {}

    def __call__(self, term: Term) -> float:
        with np.errstate(all="ignore"):  # past the stability threshold the tables overflow, to inf
            return float(self.value(formal(term), {}).values)

    def with_input(self, function: Term, table: Callable[..., Any]) -> "Tables":
        """An evaluator with one input changed, which keeps every table that does not depend on it."""
        changed = Tables(self._numbers, {**self._inputs, function: table}, self._shortcuts)
        for key, field in self._known.items():
            if not _depends(key[0](*self.definition(key[0]).variables), function):
                changed._known[key] = field
        return changed

    def value(self, term: Term, scope: Scope) -> Field:
        """Each special case is a form in which float64 would lose every digit."""
        if term.is_Add and not term.atoms(sp.Function) and term.free_symbols <= self._counts.keys() - scope:
            return _constant(term.xreplace(self._counts))  # T − W, past 2^53 steps
        if isinstance(term, tm.Power) and (1 - term.args[0]).is_Mul:  # (1 − x)ⁿ, for x below 1e-16
            return self._geometric(_left, term, scope)
        if term.is_Add and isinstance(rest := 1 - term, tm.Power):
            return self._geometric(_learned, rest, scope)
        if term.is_Add and type(rest) is lam.function:  # 1 − λ, once a mode is nearly learned
            role = self.definition(lam.function)
            return self.value(
                1 - tm.substitute(role.body, dict(zip(role.variables, rest.args, strict=True))), scope
            )
        return super().value(term, scope)

    def _geometric(self, formula: Callable[[Array, Array], Array], power: Term, scope: Scope) -> Field:
        return _pointwise(formula, self.value(1 - power.args[0], scope), self.value(power.args[1], scope))

    def total(self, body: Term, index: Term, first: Term, last: Term, *, scope: Scope) -> Field:
        places = self.span(first, last, scope)
        width = len(places)
        if last == M and _depends(body, rate.function):  # unlike a closed form, it follows the steps
            width = max(1, TABLE_CELLS // int(self._numbers[T]))
        spans = ((start, min(start + width, places.stop) - 1) for start in places[::width])
        parts = (self._contract(body, index, span, scope) for span in spans)
        return reduce(lambda done, part: Field(done.values + part.values, done.axes), parts)

    def _contract(self, body: Term, index: Term, span: Span, scope: Scope) -> Field:
        inner = {**scope, **_scope({index: span})}
        fields = [self.value(factor, inner) for factor in sp.Mul.make_args(body)]
        if index not in (axes := _axes(fields)):
            fields.append(_constant(span[1] - span[0] + 1))
        operands = [part for field in fields for part in (field.values, [axes.index(x) for x in field.axes])]
        kept = tuple(x for x in axes if x != index)
        return Field(
            np.asarray(np.einsum(*operands, [axes.index(x) for x in kept], optimize=len(axes) > 2)), kept
        )

    def call(self, function: Term, arguments: tuple[Field, ...]) -> Field:
        """Tabulate a defined function over the values that its arguments take, and look them up."""
        if read := self._inputs.get(function):
            return _pointwise(lambda *at: read(*(x.astype(int) for x in at)), *arguments)
        role = self.definition(function)
        args = dict(zip(role.variables, arguments, strict=True))
        inner: dict[Term, Any] = {
            x: (int(arg.values.min()), int(arg.values.max())) if arg.axes else float(arg.values)
            for x, arg in args.items()
        }
        if role.start is not None:
            start = int(self.value(role.start, _scope(inner)).values)
            inner[role.variables[0]] = (start, int(args[role.variables[0]].values.max()))
        if (key := (function, *inner.values())) not in self._known:
            if role.start is None:
                self._known[key] = self.value(formal(self._shortcuts.get(function, role.body)), _scope(inner))
            else:
                self._known[key] = self._recursion(function, role, inner)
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

    def _recursion(self, function: Term, role: tm.Role, indices: dict[Term, Any]) -> Field:
        """A running maximum, or y ← slope · y + offset, at every time at once."""
        time, itself = role.variables[0], function(*role.variables)
        first, last = indices[time]
        spans = {x: span for x in role.variables if isinstance(span := indices[x], tuple)}
        axes, shape = tuple(spans), [high - low + 1 for low, high in spans.values()]

        def laid_out(term: Term, count: int) -> Array:
            field = self.value(term, _scope({**indices, time: (first, last - 1)})) if count else _constant(0)
            return np.broadcast_to(field.on(axes), (count, *shape[1:]))

        base, steps = laid_out(role.base, 1), last - first
        if isinstance(role.body, tm.Max):
            (other,) = set(role.body.args) - {itself}
            return Field(np.maximum.accumulate(np.concatenate([base, laid_out(other, steps)])), axes)
        offset, slope = role.body.as_independent(itself, as_Add=True)
        return Field(_scan(base, laid_out(slope / itself, steps), laid_out(offset, steps)), axes)


@cache
def _depends(term: Term, function: Term) -> bool:
    return any(type(part) is function for part in reachable(term))


def _axes(fields: Iterable[Field]) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(axis for field in fields for axis in field.axes))


def _counts_up(place: Field, size: int) -> bool:
    return len(place.axes) == 1 and np.array_equal(place.values, np.arange(size))


def _left(share: Array, count: Array) -> Array:
    return np.asarray(np.where(share < 1, np.exp(count * np.log1p(-share)), (1 - share) ** count))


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
