"""Relations between real variables, and the signs that follow from them by algebra.

To show 0 ≤ f, a region expands f, splits into cases where that needs it, and factors. What is left is an
irreducible polynomial in variables, logarithms and powers, which goes to z3 and then to the `Method`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, reduce

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import instances
from sgdlaws.derivations.checker import library as lib
from sgdlaws.derivations.checker.expansion import Expansion
from sgdlaws.derivations.checker.instances import atoms_of, gap
from sgdlaws.derivations.checker.quotients import collected, factored, generators, identity, whole_power
from sgdlaws.derivations.checker.samples import Samples, sampled
from sgdlaws.derivations.checker.selection import Selection
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Exp, Inv, Log, Power, Term
from sgdlaws.derivations.tactics import eq, le, lt, ne, rhs, square
from sgdlaws.derivations.tactics.context import atoms, cut
from sgdlaws.derivations.tactics.signs import multiply_signs

_SIDE_DEPTH = 2  # for side conditions
_MOST_OPERATIONS = 40  # in an open goal that is shown to a reader
Step = Callable[[int], Theorem]  # a way to prove a goal, by a search of at most this depth
Method = Callable[["Region", Term], Iterable[Step]]  # the ways worth trying on a goal, the best first


class ExhaustedError(Exception):
    """The search has looked at as many goals as it may."""


class OpenGoalError(KernelError):
    """Where the likeliest route stopped: a relation that holds at every sample of its region."""

    def __init__(self, goal: Term) -> None:
        super().__init__("nothing known here shows that", goal)
        self.goal = goal


@dataclass
class Effort:
    """What all regions of one search share. Work is counted in goals, so that no clock decides a result."""

    method: Method
    goals_left: int


def is_transcendental(atom: Term) -> bool:
    is_root = isinstance(atom, Power) and atom.args[1].is_Rational
    return isinstance(atom, (Exp, Log, Power)) and not is_root and bool(tm.free(atom))


def with_gap(claim: Term, term: Term) -> Term:
    """The relation of `claim`, between 0 and `term`."""
    return formula(tm.rebuild(claim, [sp.S.Zero, term]))


def trichotomy(term: Term) -> list[Term]:
    return [lt(0, term), eq(0, term), lt(term, 0)]


class Region:
    """Hypotheses, with points that meet them."""

    def __init__(
        self, hypotheses: Sequence[Term], samples: Samples, effort: Effort, parent: Region | None = None
    ) -> None:
        self.hypotheses = list(dict.fromkeys(map(formula, hypotheses)))
        self.samples, self.effort, self._parent = samples, effort, parent
        self.stands_for: dict[Term, Term] = dict(parent.stands_for) if parent else {}  # a new variable's old
        self._facts: list[Theorem] = [*(parent._facts if parent else ())]
        self._facts += map(kernel.assume, self.hypotheses[len(parent.hypotheses) if parent else 0 :])
        self._proofs = {x: kernel.assume(x) for x in self.hypotheses}
        self._failed: dict[Term, tuple[int, KernelError]] = {}  # at which depth, and why
        self._pending: set[Term] = set()
        self._children: dict[tuple[Term, ...], Region] = {}
        self.expanded = Expansion(self.holds).of
        self._directly, self._linearly = cache(self._by_bounds), cache(self._by_linear_arithmetic)
        self._steps = cache(lambda goal: list(effort.method(self, goal)))

    def given(self, *conditions: Term, samples: Samples | None = None) -> Region:
        if conditions not in self._children:
            claims = [*self.hypotheses, *map(formula, conditions)]
            self._children[conditions] = Region(
                claims, samples or self.samples.where(claims), self.effort, self
            )
        return self._children[conditions]

    def expand_hypotheses(self) -> Region:
        """Also know each hypothesis in the form that goals are put in."""
        for claim in self.hypotheses:
            with suppress(KernelError):
                if (new := self.expanded(old := gap(claim))).term != old:
                    restated = with_gap(claim, gap(with_gap(claim, new.term)))
                    self._facts.append(self.by(restated, kernel.assume(claim), new.proof()))
        return self

    def settle(self, theorem: Theorem) -> Theorem:
        """Prove away each hypothesis that is not one of the region's."""
        for hypothesis in sorted(theorem.hypotheses.difference(self.hypotheses), key=tm.ORDER):
            theorem = cut(theorem, self.prove(hypothesis))
        return theorem

    def by(self, goal: Term, *facts: Theorem) -> Theorem:
        return self.settle(kernel.arith(goal, *facts))

    def holds(self, claim: Term, depth: int = _SIDE_DEPTH) -> bool:
        with suppress(KernelError):
            return bool(self.prove(claim, depth))
        return False

    def prove(self, goal: Term, depth: int = _SIDE_DEPTH) -> Theorem:
        check_time()
        goal, region = formula(goal), self
        while goal not in region._proofs and region._parent:
            region = region._parent
        if goal in region._proofs:
            return region._proofs[goal]
        if goal in self._failed and self._failed[goal][0] >= depth:
            raise self._failed[goal][1].with_traceback(None)
        if goal in self._pending or self.is_false(goal):
            raise KernelError("nothing known here shows that", goal)
        self._pending.add(goal)
        try:
            self._proofs[goal] = self._linearly(goal) or self._search(goal, depth)
        except KernelError as error:
            self._failed[goal] = depth, error
            raise
        finally:
            self._pending.discard(goal)
        return self._proofs[goal]

    def is_false(self, goal: Term) -> bool:
        if not isinstance(goal, (sp.Le, sp.Lt)):
            return False
        values = self.samples.values(goal.args[1] - goal.args[0])
        return bool((values < 0).any() or (isinstance(goal, sp.Lt) and len(values) and (values == 0).all()))

    def _by_linear_arithmetic(self, goal: Term) -> Theorem | None:
        with suppress(KernelError):
            return self.by(goal, *self._facts)
        return None

    def _by_bounds(self, goal: Term) -> Theorem | None:
        """z3, with the signs and the tangents of the atoms."""
        if (left := self.effort.goals_left) <= 0:
            raise ExhaustedError
        self.effort.goals_left = left - 1
        known = atoms_of(goal, *(fact.conclusion for fact in self._facts))
        with suppress(KernelError):
            selection = Selection(goal, self._facts, self.holds)
            return self.settle(selection.prove(*instances.for_expanded(known)))
        return None

    def _search(self, goal: Term, depth: int) -> Theorem:
        if self._eliminated:
            return self._by_elimination(goal, depth)
        if isinstance(goal, (sp.Le, sp.Lt)) and self.samples.count:
            return self._sign(goal, depth)
        if isinstance(goal, tm.Conj):
            return self.by(goal, *(self.prove(part, depth) for part in goal.args))
        if isinstance(goal, sp.Eq) and self.samples.count:
            return self.by(goal, self.prove(le(*goal.args), depth), self.prove(le(*goal.args[::-1]), depth))
        options = [lt(*goal.args[::-1]), lt(*goal.args)] if isinstance(goal, sp.Ne) else []
        for option in goal.args if isinstance(goal, tm.Disj) else options:
            with suppress(KernelError):
                return self.by(goal, self.prove(option, depth))
        if theorem := self._directly(goal):
            return theorem
        raise KernelError("nothing known here shows that", goal)

    def cases(self, goal: Term, conditions: Iterable[Term], proof: Callable[[Region], Theorem]) -> Theorem:
        """`goal` from its `proof` under each of some `conditions`, of which one must hold."""
        parts = []
        for condition in map(formula, conditions):
            denial = {sp.Le: lt, sp.Lt: le, sp.Eq: ne}[type(condition)](*condition.args[::-1])
            if self.holds(denial):
                parts.append(self.prove(denial))
            else:
                here = self if self.holds(condition) else self.given(condition)
                parts.append(kernel.discharge(condition, proof(here)))
                parts += [self.prove(condition)] if here is self else []
        return self.by(goal, *parts)

    def split(self, goal: Term, conditions: Sequence[Term], depth: int) -> Theorem:
        """`goal` by a search in each case."""
        return self.cases(goal, conditions, lambda here: here.prove(goal, depth))

    def _sign(self, goal: Term, depth: int) -> Theorem:
        term = goal.args[1] - goal.args[0]
        new = self.expanded(term)
        if conditions := next(self._undecided_pieces(new.term), None):
            return self.split(goal, conditions, depth)
        number, powers = factored(new.term)
        if goal.args[0] == 0 and new.term == term and any(term in (x, -x) for x, _ in powers):
            return self._irreducible(goal, depth)
        parts = []
        for factor, count in powers:
            if (sign := self.samples.sign(factor)) == 0 and (count % 2 or isinstance(goal, sp.Lt)):
                return self.split(goal, trichotomy(factor), depth)
            if count % 2 == 0 and isinstance(goal, sp.Le):
                parts.append(square(whole_power(factor, count // 2)))
                continue
            number *= sign ** abs(count)
            part = self.prove(with_gap(goal, sign * factor), depth)
            parts += [part if count > 0 else self.by(with_gap(goal, Inv(rhs(part))), part)] * abs(count)
        product = reduce(multiply_signs, parts, kernel.arith(with_gap(goal, number)))
        return self.by(goal, new.proof(), identity(new.term, rhs(product)), product)

    def _undecided_pieces(self, term: Term) -> Iterator[list[Term]]:
        """The cases that would let an Abs, Min or Max, or a power whose base may be 0, be expanded."""
        for atom in sorted(atoms(term), key=lambda x: (len(atoms(x)), tm.ORDER(x))):
            if isinstance(atom, (tm.Abs, tm.Min, tm.Max)):
                difference = gap(le(atom.args[1] if atom.args[1:] else 0, atom.args[0]))
                yield [le(0, difference), lt(difference, 0)]
            elif isinstance(atom, Power) and not self.holds(lt(0, atom.args[0])):
                base = factored(atom.args[0])
                for factor, _ in base.powers if base.number else factored(atom.args[1]).powers:
                    if not self.holds(ne(factor, 0)):
                        yield trichotomy(factor)

    def _irreducible(self, goal: Term, depth: int) -> Theorem:
        term = goal.args[1]
        if isinstance(term, Exp):
            return self.by(goal, lib.exp_positive(*term.args).proof())
        if isinstance(term, Power) and self.holds(lt(0, term.args[0])):
            return self.by(goal, lib.positive(*term.args).proof(), self.prove(lt(0, term.args[0])))
        if theorem := self._directly(goal):
            return theorem
        stop = OpenGoalError(self._in_first_variables(goal))
        if depth and any(x.has(Exp, Log, Power) and tm.free(x) for x in atoms_of(goal, *self.hypotheses)):
            # A step further down the list leaves less depth for what follows it.
            for rank, step in enumerate(self._steps(goal)[:depth]):
                try:
                    return step(depth - 1 - rank)
                except KernelError as error:
                    if not rank and isinstance(error, OpenGoalError) and self._is_readable(error.goal):
                        stop = error
        raise stop

    def _in_first_variables(self, goal: Term) -> Term:
        for new, old in reversed(self.stands_for.items()):
            goal = goal if old in tm.free(goal) else tm.substitute(goal, {new: old})
        return goal

    def _is_readable(self, goal: Term) -> bool:
        return tm.free(goal) <= self.samples.columns.keys() and sp.count_ops(goal) <= _MOST_OPERATIONS

    @cached_property
    def _eliminated(self) -> tuple[Theorem, Region] | None:
        """⊢ x = value, from an equation among the hypotheses, and the region that is left without x."""
        for equation in (x for x in self.hypotheses if isinstance(x, sp.Eq)):
            with suppress(KernelError):
                for factor, x in (
                    (y, x) for y, n in factored(gap(equation)).powers if n > 0 for x in generators(y)[::-1]
                ):
                    groups = collected(factor, lambda atom: x in tm.free(atom))  # noqa: B023
                    if not x.is_Symbol or set(groups) - {sp.S.One} != {x}:
                        continue
                    value = factored(-groups.get(1, sp.S.Zero) * Inv(groups[x])).term
                    self.__dict__["_eliminated"] = None  # while its side conditions are proved
                    if solved := self._linearly(eq(x, value)) or self._directly(eq(x, value)):
                        rest = [y for y in self.hypotheses if y != equation]
                        return solved, self.changed(rest, {x: value}, self.samples.columns.keys() - {x})
        return None

    def changed(self, claims: Iterable[Term], values: dict[Term, Term], variables: Iterable[Term]) -> Region:
        """A region of its own, in which `claims` hold with `values` put for some variables."""
        moved = [with_gap(x, gap(tm.substitute(x, values))) for x in claims]
        return Region(moved, sampled(variables, moved), self.effort).expand_hypotheses()

    def _by_elimination(self, goal: Term, depth: int) -> Theorem:
        assert self._eliminated
        solved, rest = self._eliminated
        x, value = solved.conclusion.args

        def carried(claim: Term) -> list[Theorem]:
            return [kernel.congruence(y.args[1] - y.args[0], {x: solved}) for y in instances.relations(claim)]

        theorem = kernel.arith(goal, rest.prove(tm.substitute(goal, {x: value}), depth), *carried(goal))
        for old in self.hypotheses:
            new = with_gap(old, gap(tm.substitute(old, {x: value})))
            if new in theorem.hypotheses and new not in self.hypotheses:
                theorem = cut(theorem, kernel.arith(new, kernel.assume(old), *carried(old)))
        return self.settle(theorem)
