"""The truth of a sympy statement at a point, in fractions. It shares no code with the checker."""

import math
import operator
from fractions import Fraction

import mpmath
import sympy as sp
from sympy.core.function import AppliedUndef

from sgdlaws.derivations.kernel import terms as tm

WINDOW = range(-12, 25)  # stands for every index
_CLOSE, _LARGE, _TERMS = Fraction(1, 10**25), 10**20, 120
_RELATIONS = {
    sp.Eq: operator.eq, sp.Ne: operator.ne, sp.Le: operator.le,
    sp.Lt: operator.lt, sp.Ge: operator.ge, sp.Gt: operator.gt,
}  # fmt: skip


class UndefinedError(Exception):
    """A part of the statement has no value."""


class UnsureError(Exception):
    """Rounding could change the answer, or this arithmetic cannot give one."""


class Numbers:
    """`point` maps the name of each symbol to a fraction, and that of each sequence to a function."""

    def __init__(self, point):
        self._point, self._is_rounded = point, False

    def _apart(self, a, b):
        if self._is_rounded and abs(a - b) < _CLOSE:
            raise UnsureError

    def _rounded(self, function, *arguments):
        self._is_rounded = True
        if max(map(abs, arguments)) > 1000:
            raise UnsureError
        with mpmath.workdps(80):
            value = function(*(mpmath.mpf(x.numerator) / x.denominator for x in arguments))
            if value and not 1 / _LARGE < abs(value) < _LARGE:
                raise UnsureError
            return Fraction(int(value * 2**250), 2**250)

    def _floor(self, x):
        self._apart(x, round(x))
        return Fraction(math.floor(x))

    def _log(self, x):
        self._apart(x, 0)
        if x <= 0:
            raise UndefinedError
        return self._rounded(mpmath.log, x)

    def _power(self, base, exponent, written):
        if not (written.is_Integer and written >= 0):
            self._apart(base, 0)
        if base == 0 and exponent < 0:
            raise UndefinedError
        if exponent.denominator == 1 and abs(exponent) <= 2 * _TERMS:
            return base**exponent
        if base < 0:
            raise UnsureError if self._is_rounded or exponent.denominator == 1 else UndefinedError
        return self._rounded(mpmath.power, base, exponent)

    def _repeated(self, node, scope):
        *inner, (index, first, last) = node.limits
        body = node.func(node.function, *inner) if inner else node.function
        start = int(self.value(first, scope))
        stop = start + _TERMS if last == sp.oo else int(self.value(last, scope)) + 1
        if stop < start:
            raise UndefinedError
        parts = [self.value(body, {**scope, index.name: Fraction(n)}) for n in range(start, stop)]
        if last == sp.oo:
            self._is_rounded = True
            if isinstance(node, sp.Product) or any(abs(x) > _CLOSE**2 * 10**20 for x in parts[-10:]):
                raise UnsureError
        return Fraction(sum(parts) if isinstance(node, sp.Sum) else math.prod(parts))

    def value(self, node, scope):
        if node.is_Rational:
            return Fraction(node.p, node.q)
        if node.is_Symbol and node.name in self._point | scope:
            return (self._point | scope)[node.name]
        if isinstance(node, sp.Indexed):
            return self._point[node.base.name](*(self.value(x, scope) for x in node.indices))
        if isinstance(node, sp.Sum | sp.Product) and not any(x[1].is_infinite for x in node.limits):
            return self._repeated(node, scope)
        rules = {
            sp.Add: lambda *xs: sum(xs),
            sp.Mul: lambda *xs: math.prod(xs),
            sp.Pow: lambda base, exponent: self._power(base, exponent, node.exp),
            sp.exp: lambda x: self._rounded(mpmath.exp, x),
            type(sp.E): lambda: self._rounded(mpmath.exp, Fraction(1)),
            sp.log: self._log,
            sp.Abs: abs,
            sp.Min: min,
            sp.Max: max,
            sp.floor: self._floor,
            sp.ceiling: lambda x: -self._floor(-x),
        }
        rule = self._point[node.name] if isinstance(node, AppliedUndef) else rules.get(type(node))
        if rule is None:
            raise UnsureError
        value = rule(*(self.value(x, scope) for x in node.args))
        if value.denominator.bit_length() > 20_000 or abs(value) > (_LARGE if self._is_rounded else 10**400):
            raise UnsureError
        return value

    def truth(self, node, scope):
        if node in (sp.true, sp.false):
            return bool(node)
        if type(node) in _RELATIONS:
            self._is_rounded = False
            self._apart(*(sides := [self.value(x, scope) for x in node.args]))
            return _RELATIONS[type(node)](*sides)
        if isinstance(node, sp.Implies | tm.Imp):
            return not self.truth(node.args[0], scope) or self.truth(node.args[1], scope)
        if isinstance(node, tm.ForAll):
            index, body = node.args
            if not index.is_integer:
                raise UnsureError
            return all(self.truth(body, {**scope, index.name: Fraction(n)}) for n in WINDOW)
        rules = {sp.And: all, tm.Conj: all, sp.Or: any, tm.Disj: any, sp.Not: lambda ps: not ps[0]}
        if type(node) not in rules:
            raise UnsureError
        return rules[type(node)]([self.truth(x, scope) for x in node.args])
