"""Reading numbers from a point, and refusing a point that is not one."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Rational

import sympy as sp
from flint import fmpq

from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.evaluation import NoValueError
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
        self.point = point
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
            if not callable(entry := self._entry(function)):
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
        return ", ".join(parts)
