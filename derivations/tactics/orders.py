"""Inequalities up to a power of one constant, settled as linear arithmetic on logarithms."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import z3

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, Theorem, formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.procedures import COMPARISONS, CONNECTIVES
from sgdlaws.derivations.kernel.terms import Log, Term
from sgdlaws.derivations.tactics.context import is_equation, lhs, rhs
from sgdlaws.derivations.tactics.log_forms import log_form, same_order, side_facts
from sgdlaws.derivations.tactics.proof import Proof
from sgdlaws.derivations.tactics.rewriting import flip, same
from sgdlaws.derivations.tactics.writing import le


@cache
def _unknown(key: Term, sort: Any = z3.FreshReal) -> Any:
    return sort()


@cache
def _linear(term: Term) -> Any:
    """A term or a formula for the search, with every product opaque. The kernel checks what is found."""
    if type(term) in CONNECTIVES:
        return CONNECTIVES[type(term)](*map(_linear, term.args))
    if type(term) in COMPARISONS:
        return COMPARISONS[type(term)](_linear(term.lhs - term.rhs), 0)
    parts = normal(term, set()).as_coefficients_dict().items()
    return z3.Sum([z3.RealVal(str(size)) * (1 if part == 1 else _unknown(part)) for part, size in parts])


def _least_power(facts: Sequence[Theorem], gap: Term, unit: Term) -> tuple[int, list[Theorem]] | None:
    """The least n for which gap ≤ n · unit follows, and facts enough to show it, the same in every run."""
    solver, switches = z3.SimpleSolver(), [_unknown(place, z3.FreshBool) for place in range(len(facts))]
    solver.set(ctrl_c=False)  # an interrupt is for Python
    solver.add(*(z3.Implies(on, _linear(fact.conclusion)) for on, fact in zip(switches, facts, strict=True)))
    gap, unit = _linear(gap), _linear(unit)

    def follows(power: int) -> bool:
        return bool(solver.check(*switches, gap > power * unit) == z3.unsat)

    if (power := bisect_left(range(tm.LARGEST_DEGREE), True, key=follows)) == tm.LARGEST_DEGREE:
        return None
    solver.add(gap > power * unit)
    solver.check(*switches)
    kept, core = dict(enumerate(switches)), {x.get_id() for x in solver.unsat_core()}
    for place, switch in enumerate(switches):
        del kept[place]
        if switch.get_id() in core:
            if solver.check(*kept.values()) == z3.unsat:
                core = {x.get_id() for x in solver.unsat_core()}
            else:
                kept[place] = switch
    return power, [facts[place] for place in sorted(kept)]


@dataclass(frozen=True)
class Orders:
    """A proof, and what it knows about the logarithms of positive terms."""

    proof: Proof
    unit: Term  # the constant, which is at least 1
    exponents: tuple[Term, ...] = ()  # none is negative
    known: tuple[Theorem, ...] = ()

    def given(self, *assumptions: Term) -> Orders:
        return replace(self, proof=self.proof.given(*assumptions))

    def noting(self, *facts: Theorem) -> Orders:
        """With these facts about logarithms too."""
        return replace(self, known=tuple(dict.fromkeys((*self.known, *facts))))

    def in_logarithms(self, fact: Term) -> Theorem:
        """⊢ log a ≤ log b as a sum of logarithms, from a ≤ b."""
        link = self.proof.at(fact)
        goal = le(log_form(lhs(link)).form, log_form(rhs(link)).form)
        return self.proof.settle(kernel.arith(goal, link, *same_order(lhs(link), rhs(link))))

    def knowing(self, *facts: Term, raised: bool = False) -> Orders:
        """With these comparisons of positive terms too, and if `raised`, their powers to the `exponents`."""
        found: list[Theorem] = []
        for fact in map(self.proof.at, facts):
            if isinstance(fact.conclusion, tm.Conj):
                links = [self.proof.part(fact, place) for place in range(len(fact.conclusion.args))]
            else:
                links = [fact, flip(fact)] if is_equation(fact) else [fact]
            for link in links:
                logged = self.in_logarithms(link)
                found += side_facts((log_form(lhs(link)), log_form(rhs(link))), logged)
                found += [self.proof.times(logged, power) for power in self.exponents if raised]
        return self.noting(*found)

    def supposing(self, condition: Term, inner: Orders) -> Orders:
        """With all that `inner` knows, for the case that `condition` holds. `inner` must assume no more."""
        found = [inner.proof.settle(fact) for fact in inner.known if fact not in self.known]
        condition = kernel.formula(condition)
        return self.noting(
            *(kernel.discharge(condition, x) if condition in x.hypotheses else x for x in found)
        )

    def _compare(self, small: Term, large: Term, power: int | None) -> Theorem:
        """⊢ small ≤ unitⁿ · large, for the least n unless `power` gives one."""
        sides = log_form(small), log_form(large)
        gap = sides[0].form - sides[1].form
        facts = self.noting(*side_facts(sides)).known
        if not (found := _least_power(facts, gap, Log(self.unit))):
            raise KernelError("nothing known here bounds", small, "by a multiple of", large)
        if power is not None and power < found[0]:
            raise KernelError(f"it takes power {found[0]} of {self.unit}, not {power}, to bound", small)
        power = found[0] if power is None else power
        grows = self.proof.times(self.known[0], power - found[0])
        scaled = self.unit**power * large
        logged = kernel.arith(le(gap, power * Log(self.unit)), *found[1], grows)
        return self.proof.settle(kernel.arith(le(small, scaled), logged, *same_order(small, scaled)))

    def at_most(self, source: Term, size: Term, power: int | None = None) -> Theorem:
        """From x ≤ y for a positive y, or from y alone, conclude x ≤ unitⁿ · size."""
        source = source if isinstance(source, Theorem) else same(formal(source))
        step = self._compare(rhs(source), formal(size), power)
        return self.proof.settle(kernel.arith(le(lhs(source), rhs(step)), source, step))

    def at_least(self, source: Term, size: Term, power: int | None = None) -> Theorem:
        """From y ≤ x for a positive y, or from x = y, conclude size/unitⁿ ≤ x."""
        source = source if isinstance(source, Theorem) else same(formal(source))
        source = flip(source) if is_equation(source) else source
        step = self._compare(size := formal(size), lhs(source), power)
        shrink = formal(lhs(source) / rhs(step))
        goal = le(size * shrink, rhs(source))
        return self.proof.settle(kernel.arith(goal, source, self.proof.times(step, shrink)))

    def upper(self, source: Term, *facts: Term) -> Theorem:
        """`Proof.upper`, passing over the facts that bound no part."""
        return self._move(source, facts, 0)

    def lower(self, source: Term, *facts: Term) -> Theorem:
        """`Proof.lower`, passing over the facts that bound no part."""
        return self._move(source, facts, 1)

    def _move(self, source: Term, facts: Sequence[Term], side: int) -> Theorem:
        proof, theorem = self.proof, self.proof._start(source)
        if is_equation(theorem):
            theorem = kernel.arith(le(*theorem.conclusion.args[:: -1 if side else 1]), theorem)
        for fact in facts:
            sides = list(theorem.conclusion.args)
            if fact is EXPAND:
                step = kernel.algebra(sides[1 - side])
                sides[1 - side] = rhs(step)
            elif moved := proof._move(sides[1 - side], proof._rules([fact], side), side):
                step, sides[1 - side] = moved, moved.conclusion.args[1 - side]
            else:
                continue
            theorem = kernel.arith(le(*sides), theorem, step)
        return proof.settle(theorem)


EXPAND = object()  # among the facts of `upper` or `lower`: multiply out, and take constants out of sums


def orders(proof: Proof, unit: Term, *exponents: Term) -> Orders:
    """Start from 1 ≤ unit, which `proof` must see."""
    return Orders(proof, unit, exponents).knowing(le(1, unit))
