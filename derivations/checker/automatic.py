"""The tactic behind `prove`. Like any tactic it is untrusted: it can only fail to find a proof."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import instances, sums
from sgdlaws.derivations.checker.instances import atoms_of, gap, relations
from sgdlaws.derivations.checker.selection import Family, Selection
from sgdlaws.derivations.kernel import KernelError, Theorem, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import Proof, eq, le, lt, specialise
from sgdlaws.derivations.tactics.context import assuming
from sgdlaws.derivations.tactics.matching import open_sum

_SECONDS_A_QUERY = 2


class Automatic(Proof):
    """A context that tries harder on every goal, its side conditions included."""

    def _search(self, goal: Term) -> Theorem:
        check_time()
        if isinstance(goal, tm.ForAll) or (isinstance(goal, tm.Imp) and goal.args[1] != tm.FALSE):
            return super()._search(goal)
        if isinstance(goal, tm.Conj):
            return kernel.arith(goal, *map(self.obvious, goal.args))
        for tactic in (self._linearly, self._by_library, self._by_sums, self._by_integers):
            with suppress(KernelError):
                return tactic(goal)
        return self._by_structure(goal)

    def _by_structure(self, goal: Term) -> Theorem:
        # The library has covered signs of plain products, and would be asked again for every factor.
        if any(isinstance(x, (tm.Total, tm.Mean)) or tm.role(type(x)) for x in atoms_of(goal)):
            return super()._by_structure(goal)
        raise KernelError("no tactic shows that", goal)

    def _holds(self, condition: Term) -> bool:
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

    def _by_library(self, goal: Term, *hints: Theorem) -> Theorem:
        facts = self._known(goal, *hints)
        present = atoms_of(goal, *(fact.conclusion for fact in facts))
        equations = instances.equations(present)
        known = list(dict.fromkeys([*present, *atoms_of(*(each.statement for each in equations))]))
        families: list[Family] = [partial(instances.signs, known), *instances.inequalities(known, present)]
        return self.settle(Selection(goal, facts, self._holds).prove(equations, families))

    def _successes(self, attempts: Iterable[Callable[[], Theorem]]) -> Iterator[Theorem]:
        for attempt in attempts:
            with suppress(KernelError):
                yield self.settle(attempt())

    def _by_sums(self, goal: Term) -> Theorem:
        """Use what can be learned of the goal's sums, the cheapest first."""
        totals = [atom for atom in atoms_of(goal) if isinstance(atom, tm.Total)]
        others = atoms_of(goal, *(fact.conclusion for fact in self.facts))
        shorter = (tm.Total(*whole.args[:3], whole.args[3] - 1) for whole in totals)
        stages: list[Iterable[Callable[[], Theorem]]] = [
            [partial(self.split, x, y.args[3]) for x, y in zip(totals, shorter, strict=True) if y in others],
            (attempt for whole in totals for attempt in sums.attempts(self, whole)),
            (partial(self._termwise, x, type(r)) for r in relations(goal) for x in self._gathered(gap(r))),
            [partial(self.split, whole, whole.args[3] - 1) for whole in totals],
        ]
        hints: list[Theorem] = []
        for stage in stages if totals else ():
            if added := list(self._successes(stage)):
                hints += added
                with suppress(KernelError):
                    return self._by_library(goal, *hints)
        raise KernelError("nothing known of its sums shows that", goal)

    def _gathered(self, difference: Term) -> Iterator[Term]:
        """The sums in a term, joined into one for each range, and then with its other terms shared out."""
        index = sp.Dummy(integer=True)
        bodies: dict[tuple[Term, ...], Term] = defaultdict(lambda: sp.S.Zero)
        rest = sp.S.Zero
        for monomial in sp.Add.make_args(difference):
            totals = [factor for factor in tm.factors(monomial) if isinstance(factor, tm.Total)]
            if len(totals) == 1:
                body = tm.substitute(totals[0].args[0], {totals[0].args[1]: index})
                bodies[totals[0].args[2:]] += body * monomial / totals[0]
            else:
                rest += monomial
        for (first, last), body in bodies.items():
            yield tm.Total(body, index, first, last)
            if rest != 0 and (count := last - first + 1) != 0:
                yield tm.Total(body + _share(rest, count), index, first, last)

    def _termwise(self, whole: Term, relation: Term) -> Theorem:
        """⊢ a sum is zero, not negative or positive, because each of its terms is."""
        limits, body = open_sum(formal(whole), self.taken())
        summed = sums.termwise(self, eq(0, body) if relation is sp.Eq else le(0, body), limits)
        if relation in (sp.Lt, sp.Ne):
            with suppress(KernelError):
                final = self.obvious(lt(0, tm.substitute(body, {limits[0]: limits[2]})))
                return self.by(lt(0, whole), final, self.one_term(whole, limits[2]))
        return summed

    def prove(self, goal: Term, lemmas: Sequence[Theorem] = ()) -> Theorem:
        """Prove `goal` directly, or else by induction on an exponent, the end of a sum or an index."""
        goal, here = formula(goal), self._knowing(lemmas)
        with suppress(KernelError):
            return here.settle(here.obvious(goal))
        if isinstance(goal, tm.ForAll):
            symbol = tm.fresh(goal.args[0], self.taken(goal))
            return kernel.generalise(
                symbol, self.prove(tm.substitute(goal.args[1], {goal.args[0]: symbol}), lemmas)
            )
        if isinstance(goal, tm.Imp) and goal.args[1] != tm.FALSE:
            return kernel.discharge(goal.args[0], self.given(goal.args[0]).prove(goal.args[1], lemmas))
        for index in _counters(goal):
            if begun := next(
                self._successes(partial(self.by, le(x, index)) for x in self._starts(index)), None
            ):
                with suppress(KernelError):
                    return self._by_induction(goal, begun, lemmas)
        raise KernelError("no tactic finds a proof")

    def _knowing(self, lemmas: Iterable[Theorem]) -> Automatic:
        """This context, with those of the `lemmas` whose hypotheses hold in it."""
        here = self.given()
        here.facts += self._successes(partial(self.settle, lemma) for lemma in lemmas)
        return here

    def _starts(self, index: Term) -> list[Term]:
        """Where an induction might begin, the latest first: a bound that is assumed, or else 1 or 0."""
        bounds = (
            relation.args[0] + isinstance(relation, sp.Lt)
            for assumption in self.assumed
            for relation in relations(assumption)
            if isinstance(relation, (sp.Le, sp.Lt)) and relation.args[1] == index
        )
        starts = {sp.S.Zero, sp.S.One, *(x for x in bounds if tm.is_integer(x) and index not in tm.free(x))}
        numbers = sorted((x for x in starts if x.is_Integer), reverse=True)
        return [*sorted(starts - set(numbers), key=tm.ORDER), *numbers]

    def _by_induction(self, goal: Term, begun: Theorem, lemmas: Sequence[Theorem]) -> Theorem:
        """Assumptions about the index, such as n·x ≤ 1, go along as premises of what is proved."""
        start, index = begun.conclusion.args
        assumed = sorted(self.assumed, key=tm.ORDER)
        outer = Automatic(*(x for x in assumed if index not in tm.free(x)))
        premises = [x for x in assumed if index in tm.free(x) and x != begun.conclusion]

        def at(place: Term, context: Automatic, *known: Theorem) -> Theorem:
            moved = [formula(tm.substitute(x, {index: place})) for x in premises]
            context = context.given(*moved)
            context = context._knowing([*known, *(specialise(x, {index: place}) for x in lemmas)])
            theorem = context.settle(context.obvious(tm.substitute(goal, {index: place})))
            for premise in moved:
                theorem = kernel.discharge(premise, theorem)
            return theorem

        base, statement = at(start, outer), goal
        for premise in premises:
            statement = tm.Imp(premise, statement)
        here = outer.given(begun.conclusion)
        here.assumed |= {statement := formula(statement)}
        step = at(index + 1, here, assuming(kernel.assume(statement), len(premises)), *lemmas)
        step = kernel.generalise(index, kernel.discharge(begun.conclusion, kernel.discharge(statement, step)))
        rule = kernel.apply(kernel.apply(kernel.induction(statement, index, start), base), step)
        return assuming(kernel.apply(kernel.instantiate(rule, index), begun), len(premises))


def _share(term: Term, count: Term) -> Term:
    """term/count, cancelled if it can be, so that it holds of an empty sum too."""
    hidden = {atom: sp.Dummy() for atom in atoms_of(le(0, term), le(0, count))}
    top, bottom = sp.fraction(sp.cancel(term.xreplace(hidden) / count.xreplace(hidden)))
    if not bottom.is_Rational:
        return term * tm.Inv(count)
    return (top / bottom).xreplace({name: atom for atom, name in hidden.items()})


def _counters(goal: Term) -> list[Term]:
    """The integer variables in an exponent, at the end of a sum, or in the first argument of a function."""
    places = [
        atom.args[-1 if isinstance(atom, (tm.Power, tm.Total)) else 0]
        for atom in atoms_of(goal)
        if atom.args and (isinstance(atom, (tm.Power, tm.Total)) or type(atom) not in tm.BUILT_IN)
    ]
    symbols = frozenset().union(*map(tm.free, places))
    return sorted((x for x in symbols if tm.is_integer(x) and not isinstance(x, tm.Parameter)), key=tm.ORDER)
