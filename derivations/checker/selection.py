"""Choosing the few facts that a goal needs, since polynomial arithmetic chokes on many.

z3 offers values of the atoms at which the goal fails. A fact that those values break is added, and z3 is
asked again. Nothing here is trusted: the kernel's `arith` then has to accept the facts that were chosen.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import z3

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.candidates import PIECEWISE
from sgdlaws.derivations.checker.library import Fact
from sgdlaws.derivations.kernel import KernelError, Theorem
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.procedures import (
    COMPARISONS,
    CONNECTIVES,
    LARGEST_PRODUCT,
    decide,
    new_context,
)
from sgdlaws.derivations.kernel.terms import Term

_SECONDS_A_QUERY = 1
_STEPS_A_QUERY = 150_000  # of z3's own count, which unlike the clock is the same on a busy machine
_MOST_ROUNDS, _MOST_STALLS = 60, 6
Family = Callable[[], Iterable[Fact]]


class _Polynomials:
    """Formulas for z3, with an unknown for each atom, as `arith` will see them."""

    def __init__(self) -> None:
        self.context = new_context()  # of its own, so that no earlier question changes the answer
        self.needs: dict[Term, set[Term]] = {}
        self._meanings: dict[Term, Any] = {}
        self.truth, self._value = cache(self._truth), cache(self._new_value)

    def _truth(self, claim: Term) -> Any:
        needs = self.needs.setdefault(claim, set())
        if type(claim) in COMPARISONS:
            gap = normal(claim.args[0], needs) - normal(claim.args[1], needs)
            value = self._value(gap)
            if tm.is_integer(gap):
                self._meanings[claim] = z3.Or(value <= -1, value == 0, value >= 1)
            return COMPARISONS[type(claim)](value, 0)
        if type(claim) not in CONNECTIVES:
            return z3.FreshBool(ctx=self.context)
        parts = [self.truth(part) for part in claim.args]
        needs.update(*(self.needs[part] for part in claim.args))
        return CONNECTIVES[type(claim)](*parts, self.context)

    def _new_value(self, term: Term) -> Any:
        check_time()
        if term.is_Rational:
            return z3.RealVal(str(kernel.formal(term)), self.context)
        if term.is_Add:
            return z3.Sum([self._value(part) for part in term.args])
        if 1 < len(tm.factors(term)) <= LARGEST_PRODUCT:
            return z3.Product([self._value(factor) for factor in tm.factors(term)])
        unknown = z3.FreshReal(ctx=self.context)
        if type(term) in PIECEWISE:
            a, b = self._value(term.args[0]), self._value(term.args[-1])
            self._meanings[term] = {
                tm.Inv: z3.If(a == 0, unknown == 0, a * unknown == 1),
                tm.Floor: z3.And(unknown <= a, a < unknown + 1),
                tm.Abs: unknown == z3.If(a < 0, -a, a),
                tm.Delta: z3.If(a == b, unknown == 1, unknown == 0),
                tm.Min: unknown == z3.If(a < b, a, b),
                tm.Max: unknown == z3.If(a < b, b, a),
            }[type(term)]
        return unknown

    def _parts(self, term: Term) -> Iterator[Term]:
        yield term
        if type(term) in COMPARISONS:
            yield from self._parts(normal(term.args[0], set()) - normal(term.args[1], set()))
        elif term.is_Add or term.is_Mul or term.is_Pow or type(term) in (*CONNECTIVES, *PIECEWISE):
            for part in term.args:
                yield from self._parts(part)

    def solve(self, claims: Sequence[Term]) -> tuple[Any, Any]:
        """z3's answer on whether all of `claims` can hold, and its values if they can."""
        solver = z3.Tactic("qfnra-nlsat", self.context).solver()
        solver.add([self.truth(claim) for claim in claims])
        parts = dict.fromkeys(part for claim in claims for part in self._parts(claim))
        solver.add([self._meanings[part] for part in parts if part in self._meanings])
        solver.set(rlimit=_STEPS_A_QUERY)
        answer = decide(solver, _SECONDS_A_QUERY)
        return answer, solver.model() if answer == z3.sat else None


def _denial(claim: Term) -> Term:
    return tm.Imp(claim, tm.FALSE)


class Selection:
    """The search for one goal. `allowed` says whether a side condition, such as x ≠ 0, can be proved."""

    def __init__(self, goal: Term, given: Sequence[Theorem], allowed: Callable[[Term], bool]) -> None:
        self._goal, self._given, self._allowed = goal, list(given), allowed
        self._z3 = _Polynomials()
        self._known = [theorem.conclusion for theorem in given]
        self._implied = cache(lambda claim: self._z3.solve([*self._known, _denial(claim)])[0] == z3.unsat)
        self._chosen: list[Fact] = []
        self._seen: set[Term] = set()

    def _is_unconditional(self, fact: Fact) -> bool:
        return isinstance(fact.statement, tm.Imp) and self._implied(fact.statement.args[0])

    def _content(self, fact: Fact) -> Term:
        """Without a premise that always holds, so that z3 can use an equation to remove an unknown."""
        return fact.statement.args[1] if self._is_unconditional(fact) else fact.statement

    def _theorem(self, fact: Fact) -> Theorem:
        theorem = fact.proof()
        if not self._is_unconditional(fact):
            return theorem
        return kernel.apply(theorem, self._arith(theorem.conclusion.args[0]))

    def _arith(self, goal: Term, *facts: Theorem) -> Theorem:
        return kernel.arith(goal, *self._given, *facts, theory="real", seconds=4 * _SECONDS_A_QUERY)

    def _solve(self, facts: Iterable[Fact]) -> tuple[Any, Any]:
        return self._z3.solve([_denial(self._goal), *self._known, *map(self._content, facts)])

    def _broken(self, facts: Iterable[Fact], model: Any) -> Iterator[Fact]:
        for fact in facts:
            check_time()
            if fact.statement in self._seen:
                continue
            if z3.is_false(model.eval(self._z3.truth(fact.statement), model_completion=True)):
                self._seen.add(fact.statement)
                if self._is_usable(fact):
                    yield fact

    def _is_usable(self, fact: Fact) -> bool:
        return all(map(self._allowed, sorted(self._z3.needs[fact.statement], key=tm.ORDER)))

    def _take(self, facts: Iterable[Fact]) -> None:
        for fact in facts:
            self._z3.truth(fact.statement)
            if not isinstance(fact.statement, tm.Imp) or self._is_unconditional(fact):
                self._seen.add(fact.statement)
                self._chosen += [fact] if self._is_usable(fact) else []

    def prove(self, equations: Sequence[Fact], families: Sequence[Family]) -> Theorem:
        """The goal from the `equations` and from facts of the `families`, the first ones if possible."""
        self._take(equations)
        lists = [cache(lambda family=family: list(family())) for family in (lambda: equations, *families)]
        answer, model = self._solve(self._chosen)
        stalls = 0
        for _ in range(_MOST_ROUNDS):
            if answer != z3.sat or stalls == _MOST_STALLS:
                break
            if (new := next((x for facts in lists for x in self._broken(facts(), model)), None)) is None:
                break
            if (outcome := self._solve([*self._chosen, new]))[0] == z3.unknown:
                stalls += 1
            else:
                answer, model = outcome
                self._chosen.append(new)
        if answer != z3.unsat:
            raise KernelError("the library does not show that", self._goal)
        return self._conclude()

    def _conclude(self) -> Theorem:
        """Facts that turned out idle are dropped, so that they are never proved and name no axiom."""
        needed = list(self._chosen)
        for fact in self._chosen:
            if self._solve(rest := [x for x in needed if x is not fact])[0] == z3.unsat:
                needed = rest
        with suppress(KernelError):
            return self._arith(self._goal, *map(self._theorem, needed))
        return self._arith(self._goal, *map(self._theorem, self._chosen))
