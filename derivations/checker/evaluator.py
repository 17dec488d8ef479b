"""Rigorous truth at a point: true, false, or not known. Only a ∀ with no end is confirmed by a proof."""

from collections.abc import Iterable

import sympy as sp
from flint import arb, fmpq

from sgdlaws.derivations.checker.expectation import in_draws
from sgdlaws.derivations.checker.points import Reader, to_sympy
from sgdlaws.derivations.checker.quantifiers import (
    about_numbers,
    deciding_values,
    hides_a_pole,
    is_theorem,
    values_before_induction,
)
from sgdlaws.derivations.checker.tails import DivergentError
from sgdlaws.derivations.checker.terms import Outcome, Scope, Terms
from sgdlaws.derivations.checker.values import Value, exact, working_precision
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.evaluation import NoValueError, UndefinedError
from sgdlaws.derivations.kernel import formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.series import bounded
from sgdlaws.derivations.kernel.terms import Term

Truth = bool | None
_ALLOWED_SIGNS = {sp.Eq: {0}, sp.Ne: {-1, 1}, sp.Le: {-1, 0}, sp.Lt: {-1}}
_OUTCOMES = 4  # tried in search of one at which a random formula fails
_PROBES = (0, 1, -1, 2, -2, 3, 10, -10)  # likewise, for a ∀ with no end
_FURTHER = (100, -100, fmpq(1, 2), fmpq(-1, 2), fmpq(1, 100), fmpq(-1, 100))  # before a proof is sought
_TOO_DEEP = "a recursion is too long for the evaluator"


def _all(truths: Iterable[Truth]) -> Truth:
    seen = set(truths)
    return False if False in seen else None if None in seen else True


def _not(truth: Truth) -> Truth:
    return None if truth is None else not truth


def _converges(statement: Term, terms: Terms, scope: Scope) -> Truth:
    """False if `statement` is the condition that an infinite sum converges, and it does not."""
    for call in statement.atoms(tm.Operation):
        if tm.kind(call) == "series" and statement == bounded(call, call):
            try:
                terms.value(call, scope)
            except DivergentError:
                return False
    return None


class Evaluator:
    """Terms and formulas at one point. Values are remembered, so keep it for as long as the point."""

    def __init__(self, point: Point) -> None:
        self.reader = Reader(point)
        self.doubt = ""  # why the last formula was neither true nor false
        self.undefined = False  # whether that is because a part of it has no value
        self._terms = Terms(self.reader)

    def _value(self, term: Term) -> Value:
        try:
            return self._terms.value(formal(term), {})
        except RecursionError:
            raise NoValueError(_TOO_DEEP) from None

    def enclosure(self, term: Term) -> arb:
        """A ball that holds the value of `term`. Raises `NoValueError` if none can be given."""
        with working_precision():
            return self._value(term).ball()

    def rational(self, term: Term) -> Term:
        """The value of `term` as a sympy rational, or None if it is not known to be one."""
        with working_precision():
            number = self._value(term).rational
        return None if number is None else to_sympy(number)

    def truth(self, statement: Term, sought: Truth = None) -> Truth:
        """Whether `statement` holds here, for every outcome of the draws. If None, `doubt` says why.

        If only one answer is `sought`, no proof is attempted that could only give the other.
        """
        statement, self.doubt, self.undefined = formula(statement), "", False
        seeds = range(_OUTCOMES if tm.is_random(statement) else 0)
        try:
            with working_precision():
                outcomes = (Outcome(self._terms, seed) for seed in seeds)
                if any(self._truth(statement, outcome, {}, False) is False for outcome in outcomes):
                    return False
                return self._truth(statement, self._terms, {}, sought)
        except UndefinedError as error:
            self.doubt, self.undefined = str(error), True
        except RecursionError:
            self.doubt = _TOO_DEEP
        return None

    def _truth(self, statement: Term, terms: Terms, scope: Scope, sought: Truth) -> Truth:
        try:
            return self._decide(statement, terms, scope, sought)
        except UndefinedError:
            raise
        except NoValueError as error:
            self.doubt = str(error)
            return None

    def _for_all(self, statement: Term, terms: Terms, scope: Scope, sought: Truth) -> Truth:
        index, body = statement.args

        def at_each(values: Iterable[int | fmpq], sought: Truth) -> Truth:
            return _all(self._truth(body, terms, {**scope, index: exact(n)}, sought) for n in values)

        if (converges := _converges(statement, terms, scope)) is not None:
            return converges
        if (values := deciding_values(statement, terms, scope)) is not None:
            return at_each(values, sought)
        if at_each(_PROBES, False) is False:
            return False
        if sought is not False:
            for values in values_before_induction(statement, terms, scope):
                if not hides_a_pole(statement, terms, scope):
                    return at_each(values, sought)
            closed = about_numbers(statement, terms, scope)
            further = (x for x in _FURTHER if isinstance(x, int) or not tm.is_integer(index))
            seems_true = closed is not None and at_each(further, False) is not False
            if seems_true and is_theorem(closed) and not hides_a_pole(statement, terms, scope):
                return True
        raise NoValueError("a ∀ over infinitely many values cannot be confirmed by trying them")

    def _decide(self, statement: Term, terms: Terms, scope: Scope, sought: Truth) -> Truth:
        parts = statement.args
        if isinstance(statement, tm.Conj):
            return _all(self._truth(part, terms, scope, sought) for part in parts)
        if isinstance(statement, tm.Disj):
            return _not(_all(_not(self._truth(part, terms, scope, sought)) for part in parts))
        if isinstance(statement, tm.Imp):
            if (premise := self._truth(parts[0], terms, scope, _not(sought))) is False:
                return True
            return _not(_all([premise, _not(self._truth(parts[1], terms, scope, sought))]))
        if isinstance(statement, tm.ForAll):
            return self._for_all(statement, terms, scope, sought)
        signs = in_draws(terms.value(parts[0], scope) - terms.value(parts[1], scope)).signs()
        allowed = _ALLOWED_SIGNS[type(statement)]
        if signs & allowed and signs - allowed:
            raise NoValueError("the enclosures of the two sides overlap")
        return signs <= allowed

    def describe(self, statement: Term = None) -> str:
        """All that has been read from the point, and the sides of `statement` if it is a plain relation."""
        sides = ""
        if statement is not None and type(statement := formula(statement)) in _ALLOWED_SIGNS:
            if tm.is_random(statement):
                sides = "at some outcomes of the draws"
            else:
                left, right = map(self._digits, statement.args)
                sides = f"where it would say {left} {statement.rel_op.replace('==', '=')} {right}"
        return "; ".join(filter(None, [str(self.reader), sides]))

    def _digits(self, term: Term) -> str:
        number = self.rational(term)
        if number is not None and max(abs(number.p), number.q) < 10**6:
            return str(number)
        return str(self.enclosure(term).str(8, radius=False))
