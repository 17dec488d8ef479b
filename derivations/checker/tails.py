"""An enclosure of the far terms of an infinite sum, from how fast its summand grows."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import sympy as sp
from flint import arb

from sgdlaws.derivations.evaluation import NoValueError, UndefinedError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term

_UNKNOWN = "nothing bounds the tail of an infinite sum"


class DivergentError(UndefinedError):
    """An infinite sum has no limit."""


class _Growth(NamedTuple):
    """At each index i of the tail, the term is c·iᵈ·exp(r·i) for some c in `size`."""

    size: arb
    degree: arb
    rate: arb

    def times(self, other: "_Growth") -> "_Growth":
        return _Growth(self.size * other.size, self.degree + other.degree, self.rate + other.rate)


class Tail:
    """The indices from `start` ≥ 1 on. `fixed` encloses a term that does not mention the index."""

    def __init__(self, index: Term, start: int, fixed: Callable[[Term], arb]) -> None:
        self._index, self._start, self._fixed = index, arb(start), fixed

    def _line(self, term: Term) -> tuple[arb, arb]:
        """The value at 0 and the slope of an exponent."""
        rest, varying = sp.expand(term, deep=False).as_independent(self._index, as_Add=True)
        slope = sp.Add(*(x / self._index for x in sp.Add.make_args(varying)))
        if slope.has(self._index):
            raise NoValueError(_UNKNOWN)
        return self._fixed(rest), self._fixed(slope)

    def _plus(self, a: _Growth, b: _Growth) -> _Growth:
        for large, small in ((a, b), (b, a)):
            degree, rate = small.degree - large.degree, small.rate - large.rate
            if degree == 0 and rate == 0:
                return large._replace(size=large.size + small.size)
            if rate <= 0 and degree + rate * self._start <= 0:  # so their ratio only falls
                ratio = self._start**degree * (rate * self._start).exp()
                return large._replace(size=large.size + (small.size * ratio).union(arb(0)))
        raise NoValueError(_UNKNOWN)

    def _growth(self, term: Term) -> _Growth:
        if self._index not in tm.free(term):
            return _Growth(self._fixed(term), arb(0), arb(0))
        if term == self._index:
            return _Growth(arb(1), arb(1), arb(0))
        if term.is_Add or term.is_Mul:
            return reduce(self._plus if term.is_Add else _Growth.times, map(self._growth, term.args))
        if isinstance(term, tm.Exp):
            at_zero, slope = self._line(term.args[0])
            return _Growth(at_zero.exp(), arb(0), slope)
        if term.is_Pow or isinstance(term, (tm.Inv, tm.Power)):
            base, exponent = (*term.args, sp.S.NegativeOne)[:2]
            if self._index not in tm.free(exponent):
                inner, power = self._growth(base), self._fixed(exponent)
                return _Growth(inner.size**power, inner.degree * power, inner.rate * power)
            if self._index not in tm.free(base) and (ratio := self._fixed(base)) > 0:
                at_zero, slope = self._line(exponent)
                return _Growth(ratio**at_zero, arb(0), slope * ratio.log())
        raise NoValueError(_UNKNOWN)

    def total(self, summand: Term) -> arb:
        size, degree, rate = self._growth(summand)
        start = self._start
        if size.is_finite() and rate == 0 and degree < -1:
            return size * (-degree).zeta(start)
        if size.is_finite() and rate < 0:
            # The ratio of neighbouring terms lies between its value at the start and its limit.
            first, ratios = start**degree * (rate * start).exp(), (1 + 1 / start) ** degree * rate.exp()
            if ratios < 1:
                return size * first * (1 / (1 - ratios)).union(1 / (1 - rate.exp()))
        if (size > 0 or size < 0) and (rate > 0 or (rate == 0 and degree >= -1)):
            raise DivergentError("an infinite sum diverges")
        raise NoValueError(_UNKNOWN)
