"""The largest of finitely many terms, as a running maximum that starts at zero."""

from collections.abc import Mapping, Sequence

import sympy as sp

from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Max, Term
from sgdlaws.derivations.quantity import RUN, Run, recur, switched
from sgdlaws.derivations.tactics import Proof, le, specialise
from sgdlaws.derivations.tactics.writing import limits
from sgdlaws.turns import cached_in_turn

_seen, _next = sp.symbols("seen next", integer=True)


class Maximum:
    """max(0, body) over the usual range of `index`, as a function of the `others`."""

    def __init__(
        self, name: str, index: Term, others: Sequence[Term], body: Term, latex: str, meaning: str
    ) -> None:
        self.index, self.first, self.last = limits(index)
        self.others, self.body = tuple(others), formal(body)
        call = sp.Function(name)(index, *others)
        self.running = recur(call, 0, Max(call, body), latex, meaning, start=self.first)

    def __call__(self, *others: Term, run: Run = RUN) -> Term:
        return self.running(self.last + 1, *others, run=run)

    def _until(self, count: Term) -> Term:
        return self.running(count, *self.others)

    def _induct(
        self,
        proof: Proof,
        goal: Term,
        start: Term,
        base: Theorem,
        *facts: Theorem,
        values: Mapping[Term, Term] | None = None,
    ) -> Theorem:
        walk = proof.induction(goal, _seen, start=start, stop=self.last + 1, step=_next)
        advance = specialise(self.running.definition, values or {})
        known = [walk.here.at(fact, {self.index: _next}) for fact in (advance, *facts)]
        step = walk.here.by(walk.following, walk.hypothesis, *known)
        return proof.at(walk.conclude(proof.by(walk.first, base), step), {_seen: self.last + 1})

    @cached_in_turn
    def sign(self) -> Theorem:
        """⊢ 0 ≤ the maximum."""
        proof = Proof(le(self.first, self.last))
        return self._induct(proof, le(0, self._until(_seen)), self.first, self.running.initial_value)

    @cached_in_turn
    def bounds_each(self) -> Theorem:
        """⊢ body ≤ the maximum."""
        return self._induct(
            Proof(), le(self.body, self._until(_seen)), self.index + 1, self.running.definition
        )

    def at_most(self, proof: Proof, bound: Theorem, run: Run = RUN, at: Sequence[Term] = ()) -> Theorem:
        """From body ≤ c for every index, where c is not negative, conclude that the maximum is ≤ c.

        `at` gives the other arguments, if they are not the variables themselves.
        """
        highest, others = bound.conclusion.rhs, at or self.others
        values = {**switched(run), **dict(zip(self.others, others, strict=True))}
        first, seen = (self.running(count, *others, run=run) for count in (self.first, _seen))
        zero = proof.at(self.running.initial_value, values)
        base = proof.by(le(first, highest), zero, proof.nonnegative(highest))
        return self._induct(proof, le(seen, highest), self.first, base, bound, values=values)
