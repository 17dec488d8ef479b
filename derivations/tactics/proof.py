"""`Proof`: the context in which the claims are derived, with induction and the handling of sums."""

from __future__ import annotations

from collections.abc import Sequence

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import Theorem, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.procedures import Theory
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics.context import Links, assuming, rhs
from sgdlaws.derivations.tactics.rewriting import Conversion, Rewriting
from sgdlaws.derivations.tactics.writing import T, eq, every, le, limits, over, t


class Proof(Rewriting):
    """Assumptions, and the tactics that work under them. Only the kernel's rules make the theorems."""

    def induction(
        self, goal: Term, index: Term, *others: Term, start: Term = 0, stop: Term = T, step: Term = t
    ) -> Induction:
        """Set out to prove `goal` for start ≤ index ≤ stop, and for all values of the `others` at once."""
        return Induction(self, formula(goal), index, others, formal(start), formal(stop), step)

    def scaled(self, chain: Theorem, factor: Term) -> Links:
        """Both links of a ≤ b ≤ c, multiplied by a factor that is not negative."""
        return Links(*(self.times(link, factor) for link in self.links(chain)))

    def split(self, whole: Term, cut: Term) -> Theorem:
        """⊢ a sum is its terms up to `cut` plus the rest."""
        return self.settle(kernel.split_sum(whole, cut))

    def peel(self, last: Term) -> Conversion:
        """A rule that takes the final term off each sum that ends at `last`."""

        def convert(whole: Term) -> Theorem | None:
            body, index, first, end = whole.args
            if end != last or first == last:
                return None
            parts = tm.Total(body, index, first, last - 1) + tm.substitute(body, {index: last})
            return kernel.arith(eq(whole, parts), kernel.split_sum(whole, last - 1))

        return Conversion(tm.Total, convert)

    def one_term(self, whole: Term, place: Term) -> Theorem:
        """⊢ a term of a sum is at most the sum, where no term is negative."""
        (body, index, first, last), place = formal(whole).args, formal(place)
        before, after = tm.Total(body, index, first, place - 1), tm.Total(body, index, place + 1, last)
        splits = self.split(whole, place), self.split(tm.Total(body, index, first, place), place - 1)
        goal = le(tm.substitute(body, {index: place}), whole)
        return self.by(goal, *splits, self.nonnegative(before), self.nonnegative(after))

    def closed_sum(self, body: Term, index: Term, count: Term) -> Theorem:
        """⊢ the sum of a polynomial over 0 ≤ index < count, in the closed form that sympy finds."""
        size, done = sp.Dummy("size", integer=True), sp.Dummy("done", integer=True)
        value = sp.factor(sp.summation(sp.expand(body), (index, 0, size - 1)))
        walk = self.induction(eq(over((index, 0, size - 1), body), value), size, stop=count, step=done)
        return self.at(walk.by(step=[walk.last_term(walk.following.lhs)]), {size: count})

    def reversed_sum(self, body: Term, index: Term, count: Term) -> Theorem:
        """⊢ Σ body(index) = Σ body(count − 1 − index), both over 0 ≤ index < count."""
        return self.reindexed(body, (index, 0, count - 1), count - 1 - index)

    def reindexed(self, body: Term, index: Term, image: Term) -> Theorem:
        """⊢ Σ body(index) = Σ body(image), where index ↦ image is its own inverse on the range."""
        symbol, first, last = limits(index)
        a, b = sp.Dummy("a", integer=True), sp.Dummy("b", integer=True)
        there, back = (tm.substitute(formal(image), {symbol: x}) for x in (a, b))
        here = self.inside(a, first, last).inside(b, first, last)
        mutual = []
        for source, target, moved in ((a, b, there), (b, a, back)):
            hole, guess = sp.Dummy("hole", integer=True), eq(target, moved)
            carried = kernel.congruence(
                tm.substitute(formal(image), {symbol: hole}), {hole: kernel.assume(guess)}
            )
            mutual.append(
                kernel.discharge(
                    guess,
                    here.given(guess).by(
                        eq(source, carried.conclusion.args[0]), carried, eq(rhs(carried), source)
                    ),
                )
            )
        swap = here.by(eq(tm.Delta(a, back), tm.Delta(b, there)), *mutual)
        both = self.total(
            here.times(swap, tm.substitute(formal(body), {symbol: b})), (a, first, last), (b, first, last)
        )
        moved_body = tm.substitute(formal(body), {symbol: formal(image)})
        return self.by(eq(over(index, body), over(index, moved_body)), both)


class Induction:
    """An induction under way: `here` assumes the goal at `step`, and `following` is to be shown there."""

    def __init__(
        self,
        proof: Proof,
        goal: Term,
        index: Term,
        others: tuple[Term, ...],
        start: Term,
        stop: Term,
        step: Term,
    ) -> None:
        self._proof, self._goal, self._others = proof, goal, others
        self._index, self._start, self._stop, self._step = index, start, stop, step
        self.first, self.following = (formula(tm.substitute(goal, {index: at})) for at in (start, step + 1))
        self._assumed = formula(every(*others, tm.substitute(goal, {index: step})))
        self.here = proof.inside(step, start, stop - 1).given(self._assumed)
        self.here.facts = [
            fact for fact in self.here.facts if fact.conclusion != self._assumed
        ]  # only on request
        self.here.held |= {self._assumed}
        self.hypothesis = self.here.at(self._assumed, *(limits(other)[0] for other in others))

    def by(self, base: Sequence[Term] = (), step: Sequence[Term] = (), theory: Theory = "linear") -> Theorem:
        """The goal by arithmetic: at the start from `base`, and then from the hypothesis and `step`."""
        following = self.here.by(self.following, self.hypothesis, *step, theory=theory)
        return self.conclude(self._proof.by(self.first, *base), following)

    def by_rewriting(self, base: Sequence[Term] = (), step: Sequence[Term] = ()) -> Theorem:
        """An equation by rewriting: at the start with `base`, and then with `step` and the hypothesis."""
        following = self.here.by_rewriting(self.following, *step, self.hypothesis)
        return self.conclude(self._proof.by_rewriting(self.first, *base), following)

    def last_term(self, whole: Term) -> Theorem:
        """⊢ a sum up to the step under way is its earlier terms plus its last."""
        return self.here.split(whole, formal(whole).args[3] - 1)

    def conclude(self, base: Theorem, step: Theorem) -> Theorem:
        """The goal under start ≤ index ≤ stop, from proofs of `first` and `following`."""
        proof, start, stop, counter = self._proof, self._start, self._stop, sp.Dummy("count", integer=True)
        general = formula(every(*self._others, self._goal))
        statement = tm.Imp(le(counter, stop), tm.substitute(general, {self._index: counter}))
        base = kernel.discharge(le(start, stop), proof.every(proof.at(base), *self._others))
        step = kernel.discharge(self._assumed, self.here.every(self.here.at(step), *self._others))
        between = proof.given(le(start, counter), le(counter + 1, stop))
        so_far = kernel.apply(kernel.assume(statement), between.by(le(counter, stop)))
        step = kernel.apply(between.at(step, {self._step: counter}), so_far)
        for hypothesis in (le(counter + 1, stop), statement, le(start, counter)):
            step = kernel.discharge(hypothesis, step)
        result = kernel.apply(kernel.induction(statement, counter, start), base)
        result = kernel.instantiate(kernel.apply(result, kernel.generalise(counter, step)), self._index)
        result = assuming(result, 2)  # that the index lies between start and stop
        for other in self._others:
            result = assuming(kernel.instantiate(result, limits(other)[0]))
        return proof.inside(self._index, start, stop).settle(result)
