"""The value of a term in any arithmetic, found by unfolding its definitions down to what can be read."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Role, Term

V = TypeVar("V")
_STRIDE = 16  # steps of a recursion that are taken on Python's stack at once


class NoValueError(ArithmeticError):
    """The evaluator cannot give a term a value."""


class UndefinedError(NoValueError):
    """The term has no value to give."""


def _itself(value: Any) -> Any:
    return value


@dataclass(frozen=True)
class Arithmetic(Generic[V]):
    """What a value is, and how to compute with values."""

    rational: Callable[[int, int], V]  # from a numerator and a denominator
    add: Callable[[Iterable[V]], V]
    multiply: Callable[[Iterable[V]], V]
    functions: Mapping[Term, Callable[..., V]]  # by the head of the term: Pow, Exp, Min, ...
    integer: Callable[[V], int]  # of a value that is an index
    key: Callable[[V], Hashable] = _itself  # under which a call with this argument is remembered


class Evaluation(Generic[V]):
    """Evaluates terms in `arithmetic`, with `symbol` for the values of the free symbols.

    A subclass says what its inputs are, in `read`, and what a `Mean` is.
    """

    undefined: type[Exception] = UndefinedError

    def __init__(self, arithmetic: Arithmetic[V], symbol: Callable[[Term], V]) -> None:
        self.arithmetic, self.symbol = arithmetic, symbol
        # sympy is slow to hash a function, so keys hold identities, and what they name is kept alive.
        self._built_in = {id(head): function for head, function in arithmetic.functions.items()}
        self._calls: dict[Hashable, tuple[V, Term, tuple[V, ...]]] = {}

    def value(self, term: Term, scope: Mapping[Term, V]) -> V:
        """`scope` has the values of the bound variables."""
        if term.is_Symbol:
            return scope[term] if term in scope else self.symbol(term)
        if term.is_Rational:
            return self.arithmetic.rational(term.p, term.q)
        if isinstance(term, tm.Mean):
            return self.mean(term.args[0], scope)
        if isinstance(term, tm.Total):
            return self.total(*term.args, scope=scope)
        arguments = tuple([self.value(part, scope) for part in term.args])
        if term.is_Add or term.is_Mul:
            return self.arithmetic.add(arguments) if term.is_Add else self.arithmetic.multiply(arguments)
        if function := self._built_in.get(id(type(term))):
            return function(*arguments)
        return self.call(type(term), arguments)

    def span(self, first: Term, last: Term, scope: Mapping[Term, V]) -> range:
        """The values that an index takes between two limits."""
        low, high = (self.arithmetic.integer(self.value(limit, scope)) for limit in (first, last))
        return range(low, high + 1)

    def total(self, body: Term, index: Term, first: Term, last: Term, *, scope: Mapping[Term, V]) -> V:
        places = map(self._whole, self.span(first, last, scope))
        return self.arithmetic.add(self.value(body, {**scope, index: place}) for place in places)

    def mean(self, body: Term, scope: Mapping[Term, V]) -> V:
        raise self.undefined(f"the mean of {body} has no value here")

    def read(self, function: Term, arguments: tuple[V, ...]) -> V | None:
        """The value of an input, or None to leave a function to its definition."""
        return None

    def call(self, function: Term, arguments: tuple[V, ...]) -> V:
        if (key := self._key(function, arguments)) not in self._calls:
            found = self.read(function, arguments)
            found = self.unfold(function, arguments) if found is None else found
            self._calls[key] = found, function, arguments
        return self._calls[key][0]

    def definition(self, function: Term) -> Role:
        if (role := tm.role(function)) is None or role.body is None:
            raise self.undefined(f"nothing gives {function.__name__} a value")
        return role

    def unfold(self, function: Term, arguments: tuple[V, ...]) -> V:
        role = self.definition(function)
        scope = dict(zip(role.variables, arguments, strict=True))
        if role.start is None:
            return self.value(role.body, scope)
        start, now = map(self.arithmetic.integer, (self.value(role.start, scope), arguments[0]))
        if now < start:
            raise self.undefined(f"{function.__name__} starts at {start}, and is wanted at {now}")
        if now == start:
            return self.value(role.base, scope)

        def at(time: int) -> tuple[V, ...]:
            return self._whole(time), *arguments[1:]

        if now - start > _STRIDE and self._key(function, at(now - _STRIDE)) not in self._calls:
            with suppress(self.undefined):  # these values may not be needed
                for earlier in self.span(sp.Integer(start), sp.Integer(now - 1), {}):
                    self.call(function, at(earlier))
        return self.value(role.body, {**scope, role.variables[0]: self._whole(now - 1)})

    def _whole(self, number: int) -> V:
        return self.arithmetic.rational(number, 1)

    def _key(self, function: Term, arguments: tuple[V, ...]) -> Hashable:
        return id(function), *map(self.arithmetic.key, arguments)


@cache
def reachable(term: Term, opaque: frozenset[Term] = frozenset()) -> frozenset[Term]:
    """Every part of `term` and of the definitions under it, except those of the `opaque` functions."""
    found: set[Term] = set()
    waiting = [term]
    while waiting:
        if (part := waiting.pop()) not in found:
            found.add(part)
            waiting += part.args
            if type(part) not in opaque and (role := tm.role(type(part))):
                waiting += [x for x in (role.body, role.base) if isinstance(x, sp.Basic)]
    return frozenset(found)
