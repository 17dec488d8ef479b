"""The tactic behind `prove`. Like any tactic it is untrusted: it can only fail to find a proof."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial

from sympy.core.function import AppliedUndef

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import instances
from sgdlaws.derivations.checker.combinations import by_combination
from sgdlaws.derivations.checker.induction import by_induction
from sgdlaws.derivations.checker.instances import atoms_of
from sgdlaws.derivations.checker.invariants import by_invariant, entries_in
from sgdlaws.derivations.checker.scalars import StuckError, by_calculus
from sgdlaws.derivations.checker.selection import Family, Selection
from sgdlaws.derivations.checker.sums import by_sequences, by_sums, is_about_sequences
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time, time_limit
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import Proof

_SECONDS_A_QUERY = 2


class Automatic(Proof):
    """A context that tries harder on every goal, its side conditions included."""

    _is_differentiating = False

    def _search(self, goal: Term) -> Theorem:
        check_time()
        if isinstance(goal, tm.ForAll) or (isinstance(goal, tm.Imp) and goal.args[1] != tm.FALSE):
            return super()._search(goal)
        if isinstance(goal, tm.Conj):
            return kernel.arith(goal, *map(self.obvious, goal.args))
        for tactic in self._tactics():
            with suppress(KernelError):
                return tactic(goal)
        return self._by_structure(goal)

    def _tactics(self) -> Sequence[Callable[[Term], Theorem]]:
        return self._linearly, partial(by_sums, self), self.by_library, self.by_calculus, self._by_integers

    def _by_structure(self, goal: Term) -> Theorem:
        # The library has covered signs of plain products, and would be asked again for every factor.
        if any(isinstance(x, (tm.Total, tm.Mean)) or tm.role(type(x)) for x in atoms_of(goal)):
            return super()._by_structure(goal)
        raise KernelError("no tactic shows that", goal)

    def holds(self, condition: Term) -> bool:
        with suppress(KernelError):
            return bool(self.obvious(condition))
        return False

    def _known(self, goal: Term, *hints: Theorem) -> list[Theorem]:
        """The facts here, and the instances of quantified assumptions that speak of the same atoms."""
        facts = [*self.facts, *hints]
        if not self.lemmas:
            return facts
        known = atoms_of(goal, *(fact.conclusion for fact in facts))
        known += atoms_of(*(each.statement for each in instances.equations(known)))
        found = (fact for atom in dict.fromkeys(known) for fact in self._instances(atom))
        return list({fact.conclusion: fact for fact in (*facts, *found)}.values())

    def _linearly(self, goal: Term) -> Theorem:
        if self.lemmas:  # whose own side conditions come here, and seldom need them
            with suppress(KernelError):
                return self.settle(kernel.arith(goal, *self.facts, seconds=_SECONDS_A_QUERY))
        return self.settle(kernel.arith(goal, *self._known(goal), seconds=_SECONDS_A_QUERY))

    def _by_integers(self, goal: Term) -> Theorem:
        known = atoms_of(goal)
        if not known or not all(map(tm.is_integer, known)):
            raise KernelError("this is not about integers alone")
        return self.settle(kernel.arith(goal, *self._known(goal), theory="integer", seconds=_SECONDS_A_QUERY))

    def by_library(self, goal: Term, *hints: Theorem) -> Theorem:
        facts = self._known(goal, *hints)
        present = atoms_of(goal, *(fact.conclusion for fact in facts))
        equations = instances.equations(present)
        known = list(dict.fromkeys([*present, *atoms_of(*(each.statement for each in equations))]))
        families: list[Family] = [partial(instances.signs, known), *instances.inequalities(known, present)]
        return self.settle(Selection(goal, facts, self.holds).prove(equations, families))

    def by_calculus(self, goal: Term, *hints: Theorem) -> Theorem:
        if self._is_differentiating:  # it asks for the signs of entries, and would do so for ever
            raise KernelError("calculus is already at work here")
        try:
            self._is_differentiating = True
            return by_calculus(self, goal, self._known(goal, *hints))
        except StuckError as error:
            self._advice[goal] = str(error)
            raise
        finally:
            self._is_differentiating = False

    @cached_property
    def _advice(self) -> dict[Term, str]:
        """For each goal on which calculus failed here, what to tell the reader."""
        return {}

    def _failure(self, goal: Term) -> KernelError:
        parts = goal.args if isinstance(goal, tm.Conj) else [goal]
        general = (
            "polynomial arithmetic, known bounds and induction were tried. "
            "Supply the cases or the steps between the two sides, as links of `calc`"
        )
        return KernelError(next((self._advice[x] for x in parts if x in self._advice), general))

    def successes(self, attempts: Iterable[Callable[[], Theorem]]) -> Iterator[Theorem]:
        for attempt in attempts:
            with suppress(KernelError):
                yield self.settle(attempt())

    def prove(self, goal: Term, lemmas: Sequence[Theorem] = ()) -> Theorem:
        """Prove `goal` directly, or else by induction on an exponent, the end of a sum or an index."""
        goal, here = formula(goal), self.knowing(lemmas)
        is_compound = isinstance(goal, tm.ForAll) or (isinstance(goal, tm.Imp) and goal.args[1] != tm.FALSE)
        if (has_system := bool(entries_in(goal))) and not is_compound:
            with suppress(KernelError, TimeoutError), time_limit(check_time() / 2):
                return by_invariant(_Stepping(*sorted(self.assumed, key=tm.ORDER)), goal, lemmas)
        at_reals = not all(tm.is_integer(x) for call in goal.atoms(AppliedUndef) for x in call.args)
        if is_about_sequences(goal) and not ((has_system or at_reals) and is_compound):
            with suppress(KernelError):
                if goal.is_Relational and not goal.has(tm.Total):
                    return by_induction(_Elementary(*sorted(self.assumed, key=tm.ORDER)), goal, lemmas)
            return by_sequences(here, goal)
        with suppress(KernelError):
            return here.settle(here.obvious(goal))
        if isinstance(goal, tm.ForAll):
            symbol = tm.fresh(goal.args[0], self.taken(goal))
            return kernel.generalise(
                symbol, self.prove(tm.substitute(goal.args[1], {goal.args[0]: symbol}), lemmas)
            )
        if isinstance(goal, tm.Imp) and goal.args[1] != tm.FALSE:
            return kernel.discharge(goal.args[0], self.given(goal.args[0]).prove(goal.args[1], lemmas))
        with suppress(KernelError):
            return by_induction(self, goal, lemmas)
        raise here._failure(goal)

    def knowing(self, lemmas: Iterable[Theorem]) -> Automatic:
        """This context, with those of the `lemmas` whose hypotheses hold in it."""
        here = self.given()
        here.facts += self.successes(partial(self.settle, lemma) for lemma in lemmas)
        return here


class _Elementary(Automatic):
    """Arithmetic and known bounds alone. That is quick, and enough for most inductions on a recurrence."""

    def _tactics(self) -> Sequence[Callable[[Term], Theorem]]:
        return self._linearly, self.by_library


class _Stepping(Automatic):
    """The same, for the entries of a system."""

    def _tactics(self) -> Sequence[Callable[[Term], Theorem]]:
        return self._linearly, lambda goal: by_combination(self, goal, self._known(goal)), self.by_library
