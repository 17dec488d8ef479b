"""Comparing products of real powers, as linear arithmetic on their logarithms."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import Theorem, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Log, Term
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.context import cut, lhs, rhs
from sgdlaws.derivations.tactics.proof import Proof
from sgdlaws.derivations.tactics.rewriting import join, same
from sgdlaws.derivations.tactics.signs import multiply_signs
from sgdlaws.derivations.tactics.writing import eq, lt

_SMALL_PRIMES = (2, 3, 5)


class LogForm(NamedTuple):
    """The logarithm of a term, linear in those of its atoms. It assumes only that they are positive."""

    positive: Theorem  # 0 < term
    equation: Theorem  # log term = the form

    @property
    def form(self) -> Term:
        return rhs(self.equation)


def _known_positive(law: Theorem, *parts: LogForm) -> Theorem:
    for part in parts:
        if part.positive.conclusion in law.hypotheses - part.positive.hypotheses:
            law = cut(law, part.positive)
    return law


def _through(law: Theorem, *parts: LogForm) -> Theorem:
    """Put the forms of the `parts` for their logarithms on the right of `law`."""
    holes = {tm.reserved("log", place, False): part.equation for place, part in enumerate(parts)}
    template = rhs(law).xreplace({equation.conclusion.lhs: hole for hole, equation in holes.items()})
    return join(_known_positive(law, *parts), kernel.congruence(template, holes))


def _product(first: Term, rest: Term) -> LogForm:
    parts = log_form(first), log_form(rest)
    return LogForm(
        multiply_signs(*(x.positive for x in parts)), _through(logs.log_product(first, rest), *parts)
    )


def _number(number: Term) -> LogForm:
    """In the logarithms of primes."""
    positive = kernel.arith(lt(0, number))
    if number == 1 or number.is_prime:
        return LogForm(positive, logs.log_one() if number == 1 else same(Log(number)))
    if number.q == 1:
        prime = sp.Integer(min(sp.primefactors(number)))
        return _product(prime, number / prime)
    above, below = log_form(sp.Integer(number.p)), log_form(sp.Integer(number.q))
    law = cut(_known_positive(logs.log_product(number, number.q), below), positive)
    return LogForm(
        positive, kernel.arith(eq(Log(number), above.form - below.form), law, above.equation, below.equation)
    )


@cache
def log_form(term: Term) -> LogForm:
    if term.is_Rational:
        return _number(term)
    if term.is_Mul:
        return _product(*term.as_two_terms())
    if term.is_Pow:
        return _product(term.base, term.base ** (term.exp - 1))
    if isinstance(term, tm.Inv):
        inner = log_form(term.args[0])
        return LogForm(
            kernel.arith(lt(0, term), inner.positive), _through(logs.log_inverse(*term.args), inner)
        )
    if isinstance(term, tm.Power):
        base = log_form(term.args[0])
        sign = _known_positive(logs.power_positive(*term.args), base)
        return LogForm(sign, _through(logs.log_power(*term.args), base))
    if isinstance(term, tm.Exp):
        return LogForm(logs.exp_positive(*term.args), logs.log_exp(*term.args))
    return LogForm(kernel.assume(lt(0, term)), same(Log(term)))


@cache
def _above_one(number: int) -> Theorem:
    return Proof().positive(Log(number))


def logarithm(term: Term) -> Term:
    """log term, written out in the logarithms of its atoms."""
    return log_form(formal(term)).form


def _logged(comparison: Term) -> tuple[Term, list[Theorem]]:
    """The same comparison of logarithms, and facts from which either follows from the other."""
    left, right = comparison.args
    sides = log_form(left), log_form(right)
    pairs = [(left, right)] if isinstance(comparison, sp.Le) else [(left, right), (right, left)]
    orders = [_known_positive(logs.log_order(*pair), *sides) for pair in pairs]
    return tm.rebuild(comparison, [x.form for x in sides]), [*orders, *(x.equation for x in sides)]


@dataclass(frozen=True)
class Products:
    """A proof, and what it knows about the logarithms of positive terms."""

    proof: Proof
    known: tuple[Theorem, ...] = ()

    def given(self, *assumptions: Term) -> Products:
        return replace(self, proof=self.proof.given(*assumptions))

    def noting(self, *facts: Theorem) -> Products:
        """With these facts about logarithms too."""
        return replace(self, known=(*self.known, *facts))

    def in_logarithms(self, fact: Term) -> Theorem:
        fact = self.proof.at(fact)
        goal, reasons = _logged(fact.conclusion)
        return self.proof.settle(kernel.arith(goal, fact, *reasons))

    def knowing(self, *facts: Term, powers: tuple[Term, ...] = ()) -> Products:
        """With these comparisons of positive terms too, as they are and raised to each of the `powers`."""
        links: list[Theorem] = []
        for fact in map(self.proof.at, facts):
            links += self.proof.links(fact) if isinstance(fact.conclusion, tm.Conj) else [fact]
        logged = list(map(self.in_logarithms, links))
        return self.noting(*logged, *(self._raised(link, power) for link in logged for power in powers))

    def _raised(self, link: Theorem, power: Term) -> Theorem:
        if not isinstance(link.conclusion, sp.Lt):
            return self.proof.times(link, power)
        gap = kernel.arith(lt(0, rhs(link) - lhs(link)), link)
        return multiply_signs(gap, self.proof.positive(power))

    def shows(self, goal: Term, *facts: Term) -> Theorem:
        """Prove a comparison of two products, from what is known and from further comparisons."""
        logged, reasons = _logged(goal := formula(goal))
        return self.proof.settle(kernel.arith(goal, self.knowing(*facts)._follows(logged), *reasons))

    def _follows(self, logged: Term) -> Theorem:
        return kernel.arith(logged, *self.known, *map(_above_one, _SMALL_PRIMES))

    def root(self, goal: Term, power: Term) -> Theorem:
        """Prove a comparison of which what is known shows only a positive power."""
        proof, (logged, _) = self.proof, _logged(formula(goal))
        gap = logged.args[1] - logged.args[0]
        raised = self._follows(tm.rebuild(logged, [sp.S.Zero, formal(gap * power)]))
        size, factor = sp.symbols("size_3 factor", real=True)
        signs = lt(0, factor), tm.rebuild(logged, [sp.S.Zero, size * factor])
        law = Proof(*signs).by(tm.rebuild(logged, [sp.S.Zero, size]), *signs, theory="real")
        return self.noting(proof.given().having(raised).at(law, {size: gap, factor: power})).shows(goal)
