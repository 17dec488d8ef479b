"""Values: polynomials, with rational coefficients, in irrational constants and in random quantities.

A constant stays a symbol until a sign or a number is wanted, so whatever cancels, cancels exactly.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from flint import arb, ctx, fmpq

from sgdlaws.derivations.evaluation import NoValueError
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.turns import TURN

PRECISION = 256  # bits in the midpoint of a ball
LARGEST_PRODUCT = 1_000_000  # pairs of monomials
LARGEST_EXACT = 400  # monomials, beyond which a fixed value is kept as one ball
TALLEST_EXACT = 50_000  # likewise, bits of a coefficient

Monomial = frozenset[tuple[Hashable, int]]
UNIT: Monomial = frozenset()


@contextmanager
def working_precision() -> Iterator[None]:
    """python-flint's precision is global, so it is put back for whoever else uses it."""
    with TURN, ctx.workprec(PRECISION):
        yield


@dataclass(frozen=True, eq=False)
class Constant:
    """A real number that is known to lie in a ball."""

    ball: arb


def merge(left: Monomial, right: Monomial) -> Monomial:
    """The product of two monomials."""
    if not left or not right:
        return left or right
    exponents = dict(left)
    for symbol, exponent in right:
        if total := exponents.pop(symbol, 0) + exponent:
            exponents[symbol] = total
    return frozenset(exponents.items())


class Value:
    """An immutable polynomial. Only a `Constant` may have a negative exponent."""

    __slots__ = ("_hash", "rational", "terms")

    def __init__(self, terms: Mapping[Monomial, fmpq]) -> None:
        self.terms = {monomial: factor for monomial, factor in terms.items() if factor}
        self.rational: fmpq | None = None
        if len(self.terms) <= 1:
            self.rational = self.terms.get(UNIT) if self.terms else fmpq(0)
        self._hash: int | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Value) and self.terms == other.terms

    def __hash__(self) -> int:
        if self._hash is None:
            self._hash = hash(frozenset((key, int(x.p), int(x.q)) for key, x in self.terms.items()))
        return self._hash

    def __add__(self, other: Value) -> Value:
        return add([self, other])

    def __neg__(self) -> Value:
        return Value({monomial: -factor for monomial, factor in self.terms.items()})

    def __sub__(self, other: Value) -> Value:
        return self + -other

    def __mul__(self, other: Value) -> Value:
        if len(self.terms) * len(other.terms) > LARGEST_PRODUCT:
            raise NoValueError(f"a product of {len(self.terms)} by {len(other.terms)} terms is too large")
        terms: dict[Monomial, fmpq] = {}
        for left, a in self.terms.items():
            check_time()
            for right, b in other.terms.items():
                monomial = merge(left, right)
                terms[monomial] = terms[monomial] + a * b if monomial in terms else a * b
        return Value(terms)

    @property
    def is_random(self) -> bool:
        return any(not isinstance(symbol, Constant) for monomial in self.terms for symbol, _ in monomial)

    def ball(self) -> arb:
        """An enclosure of a value that is not random."""
        total = arb(0)
        for monomial, factor in self.terms.items():
            product = arb(factor)
            for symbol, exponent in monomial:
                if not isinstance(symbol, Constant):
                    raise NoValueError("a random quantity has no single value")
                product *= symbol.ball**exponent
            total += product
        return total

    def signs(self) -> set[int]:
        """The signs, among −1, 0 and 1, that cannot be ruled out."""
        x = self.ball() if self.rational is None else self.rational
        return {sign for sign, excluded in ((-1, x >= 0), (0, x < 0 or x > 0), (1, x <= 0)) if not excluded}

    def integer(self) -> int:
        if self.rational is None or self.rational.q != 1:
            raise NoValueError("an index is not exactly an integer")
        return int(self.rational.p)

    def compact(self) -> Value:
        """The same number, as one ball if its exact form has grown unwieldy."""
        tall = any(factor.height_bits() > TALLEST_EXACT for factor in self.terms.values())
        if (tall or len(self.terms) > LARGEST_EXACT) and not self.is_random:
            return enclosed(self.ball())
        if tall:
            raise NoValueError("the coefficients of a random quantity are too large")
        return self


def exact(number: int | fmpq) -> Value:
    return Value({UNIT: fmpq(number)})


def symbolic(symbol: Hashable, exponent: int = 1) -> Value:
    return Value({frozenset({(symbol, exponent)}): fmpq(1)})


def enclosed(ball: arb) -> Value:
    return symbolic(Constant(ball))


def add(values: Iterable[Value]) -> Value:
    terms: dict[Monomial, fmpq] = {}
    for value in values:
        check_time()
        for monomial, factor in value.terms.items():
            terms[monomial] = terms[monomial] + factor if monomial in terms else factor
    return Value(terms)


ZERO, ONE = exact(0), exact(1)


def multiply(values: Iterable[Value]) -> Value:
    product = ONE
    for value in values:
        product = value if product is ONE else product * value
    return product
