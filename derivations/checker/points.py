"""Reading numbers from a point, and refusing a point that is not one."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from numbers import Rational
from typing import Any

import sympy as sp
from flint import fmpq
from sympy.core.function import AppliedUndef, UndefinedFunction

from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.evaluation import NoValueError, reachable
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term


class PointError(ValueError):
    """A point gives something a value that it cannot have."""


@dataclass(frozen=True)
class Table:
    """A function that equals `default` except at finitely many arguments, so that ∀ over it is decidable."""

    entries: Mapping[tuple[Term, ...], Term] = field(default_factory=dict)
    default: Term = 0

    def __call__(self, *arguments: Term) -> Term:
        return self.entries.get(arguments, self.default)


@dataclass(frozen=True)
class Recurrence:
    """A sequence that is `table` before `start`, and from there on is `step`, a term in `index`."""

    table: Table
    start: int
    index: Term
    step: Term


@tm.remembered
def _admitted(shape: Term) -> tuple[list[Term], Term]:
    """The variables and the body of a sympy `Lambda`, in the kernel's terms."""
    places = [tm.reserved("variable", n, tm.is_integer(x)) for n, x in enumerate(shape.variables)]
    return places, formal(shape.expr.xreplace(dict(zip(shape.variables, places, strict=True))))


def _is_shape(function: Term, entry: Any) -> bool:
    """Whether the function is given as a sympy `Lambda`, which may use nothing but its own variables."""
    if not (isinstance(function, UndefinedFunction) and isinstance(entry, sp.Lambda)):
        return False
    if tuple(entry.signature) != tuple(entry.variables):
        raise PointError(f"the formula for {function} must take its variables one by one, not in a tuple")
    places, body = _admitted(entry)
    if tm.free(body) - set(places) or any(type(x) not in tm.BUILT_IN for x in body.atoms(sp.Function)):
        raise PointError(f"the formula for {function} may use only its own variables and numbers")
    return True


def applied(function: Term, shape: Term, arguments: Sequence[Term]) -> Term:
    """The value of a function that a point gives as a sympy `Lambda`."""
    places, body = _admitted(shape)
    if len(places) != len(arguments):
        raise PointError(f"{function} takes {len(arguments)} arguments, but is given as {shape}")
    value = tm.substitute(body, dict(zip(places, arguments, strict=True)))
    if tm.is_integer(function(0)) and not tm.is_integer(value):
        raise PointError(f"the formula for {function} may leave the integers")
    return value


def written_out(term: Term, point: Point) -> Term:
    """`term` with its formula for each function that has one, as a constant table does."""
    if not term.has(AppliedUndef):
        return term
    parts, entry = [written_out(x, point) for x in term.args], point.get(type(term))
    if not isinstance(term, AppliedUndef):
        return tm.rebuild(term, parts)
    if isinstance(entry, Table) and all(x == entry.default for x in entry.entries.values()):
        return sp.S(entry.default)
    return applied(type(term), entry, parts) if isinstance(entry, sp.Lambda) else tm.rebuild(term, parts)


def _require_well_founded(point: Point) -> None:
    """Recurrences define something only if each value depends on earlier ones alone."""
    recurrences = {f: x for f, x in point.items() if isinstance(x, Recurrence)}
    same_time: dict[Term, list[Term]] = {f: [] for f in recurrences}
    for function, each in recurrences.items():
        if tm.is_integer(function(0)) and not tm.is_integer(each.step):
            raise PointError(f"the recurrence for {function} may leave the integers")
        for other, lag in _lags(each.step, each.index, recurrences):
            if not (lag.is_Integer and lag >= 0):
                raise PointError(f"the recurrence for {function} may look ahead")
            same_time[function] += [other] * (lag == 0)
    try:
        TopologicalSorter(same_time).prepare()
    except CycleError:
        raise PointError("some recurrences go round in a circle") from None


def _lags(term: Term, now: Term, sequences: Collection[Term]) -> Iterator[tuple[Term, Term]]:
    """How far before `now` the latest entries are that `term` reads of the `sequences`."""
    if isinstance(term, tm.Total):
        body, index, _, last = term.args
        for function, lag in _lags(body, index, sequences):
            yield function, lag + now - last if lag.is_Integer and index != now else sp.nan
    elif type(term) in sequences:
        yield type(term), now - term.args[0]
    elif role := tm.role(type(term)):
        hidden = (x for part in (role.body, role.base) if part is not None for x in reachable(part))
        yield from ((type(x), sp.nan) for x in hidden if type(x) in sequences)
    for part in term.args[2:] if isinstance(term, tm.Total) else term.args:
        yield from _lags(part, now, sequences)


def to_sympy(number: fmpq) -> Term:
    return sp.Rational(int(number.p), int(number.q))


def _rational(name: object, value: object, whole: bool) -> fmpq:
    if isinstance(value, bool) or not isinstance(value, Rational):
        raise PointError(f"the point gives {name} the value {value!r}, which is not an exact rational")
    if whole and value.denominator != 1:
        raise PointError(f"{name} is an integer, but the point gives it the value {value}")
    return fmpq(int(value.numerator), int(value.denominator))


def _is_positive_semidefinite(rows: list[list[fmpq]]) -> bool:
    while rows:
        (pivot, *top), *rest = rows
        if pivot < 0 or (pivot == 0 and any(top)):
            return False
        rows = [
            [x - row[0] * y / pivot if pivot else x for x, y in zip(row[1:], top, strict=True)]
            for row in rest
        ]
    return True


class Reader:
    """A point, with a record of all that has been read from it."""

    def __init__(self, point: Point) -> None:
        _require_well_founded(point)
        self.point = point
        self.shapes: dict[Term, Term] = {f: x for f, x in point.items() if _is_shape(f, x)}
        self.by_formula: dict[tuple[Term, tuple[Term, ...]], None] = {}  # where those were read, in order
        self.symbols: dict[Term, fmpq] = {}
        self.tables: dict[Term, dict[tuple[fmpq, ...], fmpq]] = {}
        self._features: dict[Term, list[int]] = {}

    def _entry(self, key: Term) -> Term:
        if key not in self.point:
            raise NoValueError(f"the point gives no value for {key}")
        return self.point[key]

    def symbol(self, symbol: Term) -> fmpq:
        if symbol not in self.symbols:
            self.symbols[symbol] = _rational(symbol, self._entry(symbol), tm.is_integer(symbol))
        return self.symbols[symbol]

    def call(self, function: Term, arguments: tuple[fmpq, ...], whole: bool = False) -> fmpq:
        table = self.tables.setdefault(function, {})
        if arguments not in table:
            name = f"{function.__name__}({', '.join(map(str, arguments))})"
            entry = self._entry(function)
            if not callable(entry := entry.table if isinstance(entry, Recurrence) else entry):
                raise PointError(f"the point must give {function.__name__} as a Python function")
            try:
                value = entry(*(int(x.p) if x.q == 1 else to_sympy(x) for x in arguments))
            except LookupError:
                raise NoValueError(f"the point gives no value for {name}") from None
            table[arguments] = _rational(name, value, whole)
        return table[arguments]

    def features(self, covariance: Term) -> list[int]:
        """The features at which a covariance has been read."""
        return self._features.get(covariance, [])

    def covariance(self, function: Term, row: int, column: int) -> fmpq:
        """An entry, once the matrix over all the features met so far is known to be a covariance."""
        known = self.features(function)
        if row not in known or column not in known:
            features = sorted({*known, row, column})
            rows = [[self.call(function, (fmpq(a), fmpq(b))) for b in features] for a in features]
            if rows != [list(line) for line in zip(*rows, strict=True)]:
                raise PointError(f"{function.__name__} is not symmetric at this point")
            if not _is_positive_semidefinite(rows):
                raise PointError(f"{function.__name__} is not positive semidefinite at this point")
            self._features[function] = features
        return self.tables[function][fmpq(row), fmpq(column)]

    def __str__(self) -> str:
        parts = sorted(f"{symbol} = {value}" for symbol, value in self.symbols.items())
        for function, table in sorted(self.tables.items(), key=lambda item: str(item[0].__name__)):
            for arguments in sorted(table):
                if function not in self._features or arguments[0] <= arguments[1]:
                    parts.append(
                        f"{function.__name__}({', '.join(map(str, arguments))}) = {table[arguments]}"
                    )
        return ", ".join([*parts, *(f"{name} = {shape}" for name, shape in self.shapes.items())])
