"""What is known at a point in a proof, and the side conditions that follow from it unaided."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, wraps
from typing import NamedTuple, Self

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, Parameter, Theorem, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.procedures import Theory
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics.matching import matches
from sgdlaws.derivations.tactics.writing import RANGES, limits


def variables(term: Term) -> frozenset[Term]:
    return frozenset(x for x in tm.free(term) if not isinstance(x, Parameter))


@tm.remembered
def atoms(term: Term) -> frozenset[Term]:
    """The largest parts of `term` that are not arithmetic or logic, and what built-ins are applied to."""
    if term.is_Symbol or isinstance(term, (tm.Total, tm.Mean, tm.ForAll)):
        return frozenset({term})
    if term.is_Function and type(term) not in tm.BUILT_IN:
        return frozenset({term})
    return frozenset({term} if term.is_Function else ()).union(*map(atoms, term.args))


@cache
def usual_range(index: Term) -> Theorem:
    return kernel.assume(tm.within(*limits(index)))


def cut(theorem: Theorem, proof: Theorem) -> Theorem:
    """Remove from `theorem` the hypothesis that `proof` proves."""
    return kernel.apply(kernel.discharge(proof.conclusion, theorem), proof)


def assuming(theorem: Theorem, count: int = 1) -> Theorem:
    """Make hypotheses of the first `count` premises of an implication."""
    for _ in range(count):
        theorem = kernel.apply(theorem, kernel.assume(theorem.conclusion.args[0]))
    return theorem


def specialise(theorem: Theorem, values: Mapping[Term, Term]) -> Theorem:
    """Put values for variables in a theorem, in its hypotheses too."""
    changes = tuple((x, value) for x, value in values.items() if x != value)
    return _specialised(theorem, changes) if changes else theorem


@tm.remembered
def _specialised(theorem: Theorem, changes: tuple[tuple[Term, Term], ...]) -> Theorem:
    values = dict(changes)
    touched = sorted((h for h in theorem.hypotheses if tm.free(h) & values.keys()), key=tm.ORDER)
    for hypothesis in touched:
        theorem = kernel.discharge(hypothesis, theorem)
    for symbol in reversed(list(values)):
        theorem = kernel.generalise(symbol, theorem)
    for value in values.values():
        theorem = kernel.instantiate(theorem, value)
    return assuming(theorem, len(touched))


def reusable(*symbols: Term) -> Callable[[Callable[[], Theorem]], Callable[..., Theorem]]:
    """Prove a fact once. Calling it with terms for the `symbols` then gives that instance."""

    def wrap(proof: Callable[[], Theorem]) -> Callable[..., Theorem]:
        once = cache(proof)

        @wraps(proof)
        def instance(*values: Term) -> Theorem:
            return specialise(once(), dict(zip(symbols, map(formal, values), strict=False)))

        return instance

    return wrap


@tm.remembered
def unquantified(theorem: Theorem) -> tuple[Theorem, frozenset[Term]]:
    """Open the leading ∀ and →: the body under new hypotheses, and the variables that were opened."""
    opened: frozenset[Term] = frozenset()
    while isinstance(claim := theorem.conclusion, (tm.ForAll, tm.Imp)) and tm.FALSE not in claim.args:
        if isinstance(claim, tm.Imp):
            theorem = assuming(theorem)
        else:
            symbol = tm.reserved("any", len(opened), tm.is_integer(claim.args[0]))
            theorem, opened = kernel.instantiate(theorem, symbol), opened | {symbol}
    return theorem, opened


class Links(NamedTuple):
    """The two halves of a ≤ b ≤ c."""

    lower: Theorem
    upper: Theorem


class Context:
    """Assumptions and the facts drawn from them. Each index letter is taken to lie in its usual range."""

    def __init__(self, *assumptions: Term) -> None:
        self.parent: Self | None = None
        self.assumed: frozenset[Term] = frozenset()
        self.facts: list[Theorem] = []  # about the variables as they are here
        self.lemmas: list[tuple[Theorem, frozenset[Term]]] = []  # with the variables that may vary
        self.held: frozenset[Term] = frozenset()  # hypotheses whose variables may not vary
        self.proofs: dict[Term, Theorem] = {}
        self._failed: set[Term] = set()
        self._pending: set[Term] = set()  # shared with inner contexts, so no search goes round in a circle
        self._assume(assumptions)

    def _assume(self, assumptions: tuple[Term, ...]) -> None:
        for theorem in (kernel.assume(x) for x in assumptions if x is not sp.true):
            self.assumed |= theorem.hypotheses
            self._learn(theorem)

    def _learn(self, theorem: Theorem) -> None:
        claim = theorem.conclusion
        self.proofs[claim] = theorem
        body, opened = unquantified(theorem) if isinstance(claim, tm.ForAll) else (theorem, None)
        if opened:
            self.lemmas.append((body, opened))
        else:
            self.facts.append(theorem)
        for part in claim.args if isinstance(claim, tm.Conj) else ():
            if part.has(tm.ForAll):  # arithmetic takes a conjunction apart, but does not look into a ∀
                self._learn(kernel.arith(part, theorem))

    def given(self, *assumptions: Term) -> Self:
        """This context with more assumptions."""
        child = type(self)()
        child.parent, child.assumed, child.held = self, self.assumed, self.held
        child.facts, child.lemmas = list(self.facts), list(self.lemmas)
        child._pending = self._pending
        child._assume(assumptions)
        return child

    def inside(self, index: Term, first: Term, last: Term) -> Self:
        return self.given(tm.within(index, first, last))

    def note(self, theorem: Theorem) -> Theorem:
        """Remember a fact, for all the values of its variables, to settle later side conditions."""
        body, varying = self.scheme(theorem)
        if varying and any(x.is_Function and varying <= tm.free(x) for x in atoms(body.conclusion)):
            self.lemmas.append((body, varying))
        else:
            self.facts.append(self.settle(body))
        self._failed.clear()
        return theorem

    def noting(self, *theorems: Theorem) -> Self:
        """This same context, after a `note` of each."""
        for theorem in theorems:
            self.note(theorem)
        return self

    def having(self, *theorems: Theorem) -> Self:
        """This same context, knowing these facts about the variables as they are here."""
        self.facts += map(self.at, theorems)
        self._failed.clear()
        return self

    def settling(self, *theorems: Theorem) -> Self:
        """This same context, in which each theorem settles a hypothesis that is its very conclusion."""
        self.proofs |= {theorem.conclusion: self.settle(theorem) for theorem in theorems}
        return self

    def scheme(self, source: Term) -> tuple[Theorem, frozenset[Term]]:
        """A theorem or an assumption, with the variables for which other values may be put."""
        if not isinstance(source, Theorem):
            return unquantified(self.obvious(source))
        body, _ = unquantified(source)
        held = frozenset().union(*map(tm.free, body.hypotheses & self.held))
        return body, variables(body.conclusion) - held

    def at(self, source: Term, *positional: Term) -> Theorem:
        """Use a theorem here. A mapping puts values for its variables; terms instantiate its leading ∀."""
        theorem = source if isinstance(source, Theorem) else self.obvious(source)
        for value in positional:
            if isinstance(value, Mapping):
                theorem = specialise(theorem, {x: formal(y) for x, y in value.items()})
                continue
            theorem = kernel.instantiate(theorem, value)
            if isinstance(theorem.conclusion, tm.Imp):
                theorem = assuming(theorem)
        return self.settle(theorem)

    def settle(self, theorem: Theorem) -> Theorem:
        """Prove away each hypothesis that is not an assumption here."""
        for hypothesis in sorted(theorem.hypotheses - self.assumed, key=tm.ORDER):
            if (proof := self.obvious(hypothesis)).rule != "assume":
                theorem = cut(theorem, proof)
        return theorem

    def by(self, goal: Term, *facts: Term, theory: Theory = "linear") -> Theorem:
        """Prove `goal` by arithmetic from the `facts` and what is known about its atoms."""
        goal, used = formula(goal), [self.at(fact) for fact in facts if fact is not sp.true]
        if used:
            with suppress(KernelError):
                return self.settle(kernel.arith(goal, *used, theory=theory, seconds=2))
        mentioned = tm.Conj(goal, *(fact.conclusion for fact in used))
        return self.settle(kernel.arith(goal, *used, *self.relevant(mentioned), theory=theory))

    def relevant(self, goal: Term) -> list[Theorem]:
        """The facts, ranges and instances of lemmas that speak of the atoms of `goal`."""
        chosen = [found for atom in sorted(atoms(goal), key=tm.ORDER) for found in self._instances(atom)]
        seen, letters = atoms(goal).union(*(atoms(fact.conclusion) for fact in chosen)), variables(goal)
        ranges = [usual_range(index) for index in RANGES]
        while True:
            more = [
                fact
                for fact in self.facts + ranges
                if fact not in chosen
                and atoms(fact.conclusion) & seen
                and (variables(fact.conclusion) & letters or not variables(fact.conclusion))
            ]
            if not more:
                return chosen
            chosen += more
            seen = seen.union(*(atoms(fact.conclusion) for fact in more))
            letters = letters.union(*(variables(fact.conclusion) for fact in more))

    def _instances(self, atom: Term) -> Iterator[Theorem]:
        for lemma, varying in self.lemmas:
            for trigger in sorted(atoms(lemma.conclusion), key=tm.ORDER):
                if trigger.func == atom.func and not trigger.is_Symbol and varying <= tm.free(trigger):
                    for values in matches(trigger, atom, varying, {}):
                        with suppress(KernelError):
                            yield self.at(lemma, values)
                        break

    def obvious(self, goal: Term) -> Theorem:
        """Prove a side condition, or raise `KernelError`."""
        goal, context = formula(goal), self
        while goal not in context.proofs and context.parent:
            context = context.parent
        if goal in context.proofs:
            return context.proofs[goal]
        if goal in self._failed or goal in self._pending:
            raise KernelError("nothing known here shows that", goal)
        self._pending.add(goal)
        try:
            proof = self._search(goal)
        except KernelError:
            self._failed.add(goal)
            raise
        finally:
            self._pending.discard(goal)
        self._remember(proof)
        return proof

    def _remember(self, proof: Theorem) -> None:
        """Keep a proof in the outermost context where it stands, so that siblings find it."""
        context = self
        while context.parent and not proof.hypotheses & (context.assumed - context.parent.assumed):
            context = context.parent
        context.proofs[proof.conclusion] = proof

    def _search(self, goal: Term) -> Theorem:
        if isinstance(goal, tm.ForAll):
            symbol = tm.fresh(goal.args[0], self.taken(goal))
            return kernel.generalise(
                symbol, self.obvious(tm.substitute(goal.args[1], {goal.args[0]: symbol}))
            )
        if isinstance(goal, tm.Imp) and goal.args[1] != tm.FALSE:
            return kernel.discharge(goal.args[0], self.given(goal.args[0]).obvious(goal.args[1]))
        for index in RANGES.keys() & tm.free(goal):
            if goal == usual_range(index).conclusion:
                return usual_range(index)
        try:
            return self.by(goal)
        except KernelError:
            if isinstance(goal, tm.Conj):
                return kernel.arith(goal, *map(self.obvious, goal.args))
            if isinstance(goal, sp.Ne) and goal.args[0].is_Symbol:
                # A fact with x/x in it cannot be read until this is known, so try those about x alone.
                with suppress(KernelError):
                    own = (fact for fact in self.facts if atoms(fact.conclusion) == atoms(goal))
                    return kernel.arith(goal, *own)
            return self._by_structure(goal)

    def _by_structure(self, goal: Term) -> Theorem:
        raise KernelError("nothing known here shows that", goal)

    def taken(self, *terms: Term) -> frozenset[Term]:
        """The symbols that a fresh variable must avoid."""
        return frozenset().union(*map(tm.free, (*self.assumed, *terms)))

    def _bind(self, theorem: Theorem, index: Term) -> tuple[Theorem, tm.Range]:
        """Restate a theorem so that all it assumes of `index` is that it lies in the given range."""
        symbol, first, last = limits(index)
        inside = formula(tm.within(symbol, first, last))
        if all(symbol not in tm.free(h) or h == inside for h in theorem.hypotheses):
            return theorem, (symbol, first, last)
        new = tm.fresh(symbol, self.taken(theorem.conclusion, *theorem.hypotheses))
        return self.inside(new, first, last).at(theorem, {symbol: new}), (new, first, last)

    def total(self, theorem: Theorem, *indices: Term) -> Theorem:
        """Sum both sides of an equation or an inequality."""
        for index in reversed(indices):
            theorem, bounds = self._bind(theorem, index)
            theorem = kernel.compare_sums(theorem, *bounds)
        return self.settle(theorem)

    def every(self, theorem: Theorem, *indices: Term) -> Theorem:
        """State a theorem for every value of the indices."""
        for index in reversed(indices):
            theorem, bounds = self._bind(theorem, index)
            theorem = kernel.generalise(bounds[0], kernel.discharge(tm.within(*bounds), theorem))
        return theorem

    def cases(self, first: Theorem, second: Theorem, either: Term, other: Term) -> Theorem:
        """Join two proofs of one goal, made under assumptions of which one must hold."""
        return self.by(first.conclusion, kernel.discharge(either, first), kernel.discharge(other, second))

    def part(self, theorem: Theorem, place: int) -> Theorem:
        """One link of a chain of inequalities, or one part of any conjunction."""
        return kernel.arith(theorem.conclusion.args[place], theorem)

    def links(self, chain: Theorem) -> Links:
        """The two links of a ≤ b ≤ c, by name."""
        return Links(*(kernel.arith(link, chain) for link in chain.conclusion.args))


def lhs(theorem: Theorem) -> Term:
    return theorem.conclusion.args[0]


def rhs(theorem: Theorem) -> Term:
    return theorem.conclusion.args[1]


def is_equation(theorem: Theorem) -> bool:
    return isinstance(theorem.conclusion, sp.Eq)
