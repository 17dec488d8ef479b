"""The search for proofs about sums, products and sequences.

It removes them from the goal one by one, until a step about plain numbers is left. Numerical points rule out
most steps before the kernel sees them, and the effort is counted in goals.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import chain, islice, product
from typing import TYPE_CHECKING, TypeVar

import sympy as sp
from sympy.core.function import AppliedUndef

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import product_facts, sum_facts
from sgdlaws.derivations.checker.abstraction import Abstraction, consequences, tidied
from sgdlaws.derivations.checker.alignment import Alignment, at, opaque_parts
from sgdlaws.derivations.checker.elimination import eliminated, pivots
from sgdlaws.derivations.checker.induction import along, inductions
from sgdlaws.derivations.checker.library import Fact, fact
from sgdlaws.derivations.checker.series_facts import Series
from sgdlaws.derivations.checker.trials import guide, linear_in
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.series import bounded
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.products import factor_of
from sgdlaws.derivations.tactics import le, lt

if TYPE_CHECKING:
    from sgdlaws.derivations.checker.automatic import Automatic

DEEPEST = 3  # facts and inductions along one line of reasoning
_MOST_GOALS, _MOST_HARD_STEPS, _MOST_ELIMINATIONS, _MOST_INSTANCES = 400, 6, 5, 16
T = TypeVar("T")
Attempt = Callable[[], Theorem]


@dataclass
class Record:
    """What all the contexts of one search share."""

    goals_left: int = _MOST_GOALS
    tried: dict[str, None] = field(default_factory=dict)  # methods, for the reader
    open_steps: list[Term] = field(
        default_factory=list
    )  # about plain numbers: they seem true, and have no proof
    scalar_steps: set[tuple[Term, frozenset[Term]]] = field(default_factory=set)
    signing: set[Term] = field(default_factory=set)  # the products whose sign is being sought


class Prover:
    """The search within one context."""

    def __init__(self, proof: Automatic, record: Record) -> None:
        self.proof, self.record = proof, record
        self._proofs: dict[Term, Theorem] = {}
        self._failed: dict[tuple[Term, frozenset[Term]], int] = {}  # at which depth
        self._children: dict[tuple[Term, ...], Prover] = {}
        self._signs: dict[Term, list[Fact]] = {}
        self._known = [x for theorem in proof.facts for x in consequences(fact(theorem))]
        self.allows, self._instance = cache(self._allows), cache(self._new_instance)

    def given(self, *conditions: Term) -> Prover:
        if (conditions := tuple(map(formula, conditions))) not in self._children:
            self._children[conditions] = Prover(self.proof.given(*conditions), self.record)
        return self._children[conditions]

    def inside(self, index: Term, first: Term, last: Term) -> Prover:
        return self.given(tm.within(index, first, last))

    def fresh(self, *terms: Term) -> Term:
        """An integer variable that no rule of the kernel or the tactics picks for itself."""
        taken = self.proof.taken(*terms)
        return next(x for n in range(len(taken) + 1) if (x := tm.reserved("k", n, True)) not in taken)

    def opened(self, whole: Term) -> tuple[tm.Range, Term]:
        index = self.fresh(whole)
        return (index, *whole.args[2:]), at(whole.args[0], whole.args[1], index)

    def _allows(self, claim: Term) -> bool:
        if claim.is_Relational and all(x.is_Rational for x in claim.args):
            return bool(claim.func(*claim.args))
        return guide(self.proof.assumed).allows(formula(claim))

    def fact(self, claim: Term, reasons: Callable[..., Iterable[Theorem]]) -> Fact:
        """A claim that follows by linear arithmetic from some theorems, which are made once and on demand."""
        claim = tidied(formula(claim))

        @cache
        def outcome() -> Theorem | None:
            with suppress(KernelError):
                return self.proof.settle(kernel.arith(claim, *reasons()))
            return None

        def proof() -> Theorem:
            if (theorem := outcome()) is None:
                raise KernelError("nothing known here shows that", claim)
            return theorem

        return Fact(claim, proof)

    def inductive(self, claim: Term, index: Term, start: Term, stop: Term) -> Fact:
        return self.fact(at(claim, index, stop), lambda: [along(self, claim, index, start, stop, 0)])

    def _new_instance(self, lemma: Theorem, values: tuple[tuple[Term, Term], ...]) -> list[Fact]:
        guards = [tm.substitute(x, dict(values)) for x in lemma.hypotheses - self.proof.assumed]
        with suppress(KernelError):
            if all(map(self.allows, guards)):
                return list(consequences(fact(self.proof.at(lemma, dict(values)))))
        return []

    def instances(self, *terms: Term) -> Iterator[Fact]:
        """The hypotheses for every index, at each index where they speak of the entries in `terms`."""
        entries = [x for x in opaque_parts(*terms) if not isinstance(x, tm.Total)]
        for lemma, varying in self.proof.lemmas:
            places: dict[Term, dict[Term, None]] = {x: {} for x in sorted(varying, key=tm.ORDER)}
            for pattern, entry in product(opaque_parts(lemma.conclusion), entries):
                for ours, theirs in (
                    zip(pattern.args, entry.args, strict=False) if entry.func == pattern.func else ()
                ):
                    offset, variable = ours.as_coeff_Add()
                    if variable in places and (tm.is_integer(theirs) or not tm.is_integer(variable)):
                        places[variable][theirs - offset] = None
            for values in islice(product(*places.values()), _MOST_INSTANCES):
                for found in self._instance(lemma, tuple(zip(places, values, strict=True))):
                    if not any(x > 0 for x in _leads(found.statement, entries)):
                        yield found

    def signs(self, part: Term) -> list[Fact]:
        """The sign of a sum or a product, if its terms show one."""
        if part not in self._signs:
            self._signs[part], options = [], iter(list[Fact]())
            if isinstance(part, tm.Total):
                limits, body = self.opened(part)
                options = (x for less in (sp.Lt, sp.Le) for x in sum_facts.summed(self, less, body, limits))
            elif tm.kind(part) == "series":
                options = Series(self, part).signs()
            elif factor_of(type(part)) is not None and type(part) not in self.record.signing:
                options = product_facts.signs(self, part)
            is_new = type(part) not in self.record.signing
            self.record.signing.add(type(part))
            try:
                proved = self.proof.successes(x.proof for x in options)
                self._signs[part] = [x for theorem in islice(proved, 1) for x in consequences(fact(theorem))]
            finally:
                self.record.signing -= {type(part)} if is_new else set()
        return self._signs[part]

    def facts_of(self, part: Term, polynomial: Term) -> Iterator[Fact]:
        """What might help to remove `part` from the claim that `polynomial` is not negative."""
        others = opaque_parts(polynomial)
        if isinstance(part, tm.Total):
            yield from self._noted(
                "telescoping and integrals", (x.fact for x in sum_facts.bounds(self, part))
            )
            yield from sum_facts.rearranged(self, part, others)
            yield from sum_facts.from_terms(self, part)
            yield from self._noted("Jensen", sum_facts.jensen(self, part, others))
            yield from self._noted("exchanging sums", sum_facts.exchanged(self, part))
        elif tm.kind(part) == "series":
            yield from self._noted("limits of partial sums", Series(self, part).facts(polynomial, others))
        elif isinstance(part, (tm.Min, tm.Max, tm.Abs)):
            for side in _alternatives(part):
                yield self.fact(le(part, side) if isinstance(part, tm.Min) else le(side, part), list)
        elif factor_of(type(part)) is not None:
            yield from self._noted("bounds on products", product_facts.facts(self, part))

    def _noted(self, method: str, found: Iterable[T]) -> Iterator[T]:
        for each in found:
            self.record.tried[method] = None
            yield each

    def solve(self, goal: Term, hints: Sequence[Fact] = (), depth: int = 0) -> Theorem:
        """A proof of `goal`, from what is known here and the `hints`."""
        goal = formula(goal)
        known = [x for x in self._known if x.statement.is_Relational and opaque_parts(x.statement)]
        return self._solve(goal, [*hints, *reversed(known)], depth, _MOST_ELIMINATIONS)

    def _solve(self, goal: Term, hints: Sequence[Fact], depth: int, eliminations: int) -> Theorem:
        check_time()
        if goal in self._proofs:
            return self._proofs[goal]
        key = goal, frozenset(x.statement for x in hints)
        if self._failed.get(key, -1) < depth and self.record.goals_left > 0 and self.allows(goal):
            self._failed[key] = depth  # from now on, so that no search goes round in a circle
            for attempt in self._attempts(goal, hints, depth, eliminations):
                with suppress(KernelError):
                    self._proofs[goal] = self.proof.settle(attempt())
                    return self._proofs[goal]
        raise KernelError("nothing known here shows that", goal)

    def _attempts(
        self, goal: Term, hints: Sequence[Fact], depth: int, eliminations: int
    ) -> Iterator[Attempt]:
        def via(*claims: Term, depth: int = depth) -> Theorem:
            return kernel.arith(goal, *(self._solve(formula(x), hints, depth, eliminations) for x in claims))

        if not isinstance(goal, (sp.Le, sp.Lt, sp.Eq)):
            yield from self._by_logic(goal, depth, via)
            return
        if not opaque_parts(goal):
            yield partial(kernel.arith, goal, *self.proof.facts, seconds=2)
        if opaque_parts(goal) or tidied(goal) != goal:
            aligned, reasons, hints = self._aligned(goal, hints)
            if aligned != goal:
                yield lambda: kernel.arith(goal, self._solve(aligned, hints, depth, eliminations), *reasons)
                return
        self.record.goals_left -= 1
        polynomial, steps_back = goal.args[1], list[Attempt]()

        def lag(known: Fact) -> Term:
            return -min(_leads(known.statement, opaque_parts(goal)), default=0)

        for known in chain(hints, sorted(self.instances(goal), key=lag)) if eliminations else ():
            if known.statement.is_Relational and known.statement.args[1].is_Add:
                rest = [x for x in hints if x is not known]
                found = self._eliminations(goal, known, pivots(polynomial), rest, depth, eliminations - 1)
                # A recurrence can be unwound for ever, so induction on the goal as it stands comes first.
                if lag(known) > (0 if depth else 1):
                    steps_back += found
                else:
                    yield from found
        yield partial(self._by_scalars, goal, hints)
        if depth and opaque_parts(goal):
            yield from self._methods(goal, hints, depth - 1)
            if goal.is_Equality:
                yield partial(via, le(0, polynomial), le(polynomial, 0))
        yield from steps_back

    def _by_logic(self, goal: Term, depth: int, via: Callable[..., Theorem]) -> Iterator[Attempt]:
        if isinstance(goal, tm.ForAll):
            for call in goal.atoms(tm.Operation):
                if tm.kind(call) == "series" and goal == bounded(call, call):
                    yield Series(self, call).converges
                    return
            new = self.fresh(goal) if tm.is_integer(goal.args[0]) else sp.Dummy(real=True)
            yield lambda: kernel.generalise(new, self.solve(at(goal.args[1], goal.args[0], new), depth=depth))
        elif isinstance(goal, tm.Imp) and goal.args[1] != tm.FALSE:
            premise, conclusion = goal.args
            yield lambda: kernel.discharge(premise, self.given(premise).solve(conclusion, depth=depth))
        elif isinstance(goal, tm.Conj):
            yield partial(via, *goal.args)
        elif isinstance(goal, (sp.Ne, tm.Disj)):
            options = goal.args if isinstance(goal, tm.Disj) else (lt(*goal.args[::-1]), lt(*goal.args))
            yield from (partial(via, x) for x in options)

    def _aligned(self, goal: Term, hints: Sequence[Fact]) -> tuple[Term, list[Theorem], list[Fact]]:
        """The goal and the hints, tidied, with each sum or product that is a step ahead written out."""
        alignment = Alignment([goal, *(x.statement for x in hints)])
        aligned, reasons = alignment.formula(self.proof, goal)
        moved = []
        for hint in hints:
            claim, steps = alignment.formula(self.proof, hint.statement)
            is_same = tidied(claim) == hint.statement
            moved.append(hint if is_same else self.fact(claim, lambda x=hint, y=steps: [x.proof(), *y]))
        return tidied(aligned), reasons, moved

    def _eliminations(
        self,
        goal: Term,
        known: Fact,
        parts: Iterable[Term],
        hints: Sequence[Fact],
        depth: int,
        eliminations: int,
    ) -> Iterator[Attempt]:
        def attempt(rest: Term, signs: Sequence[Term], law: Attempt) -> Theorem:
            reasons = [self._solve(rest, hints, depth, eliminations), *map(self.solve, signs), known.proof()]
            return kernel.arith(goal, law(), *reasons)

        for part in parts:
            if found := eliminated(goal, known.statement, part, self.allows):
                yield partial(attempt, *found)

    def _by_scalars(self, goal: Term, hints: Sequence[Fact]) -> Theorem:
        """First with the facts about the goal's own parts, and then with those that bring in others."""
        parts = set(opaque_parts(goal))
        for is_wide in (False, True) if parts else (False,):
            if is_wide:
                near = (opaque_parts(x.statement) for x in (*hints, *self.instances(goal)))
                parts = parts.union(*(x for x in near if parts.intersection(x)))
            ordered = sorted(parts, key=tm.ORDER)
            plain = (x for x in self._known if not opaque_parts(x.statement))
            found = chain(plain, hints, self.instances(*ordered), *map(self.signs, ordered))
            facts = {x.statement: x for x in found if parts.issuperset(opaque_parts(x.statement))}
            step = Abstraction(goal, list(facts.values()))
            if (step.goal, step.given) in self.record.scalar_steps or not step.is_plausible():
                continue
            if len(self.record.open_steps) < _MOST_HARD_STEPS:
                with suppress(KernelError):
                    return step.proof(self.proof)
                self.record.scalar_steps.add((step.goal, step.given))
                self.record.open_steps.append(goal)
        raise KernelError("no step about plain numbers shows that", goal)

    def _methods(self, goal: Term, hints: Sequence[Fact], depth: int) -> Iterator[Attempt]:
        polynomial, parts = goal.args[1], opaque_parts(goal)
        factors = pivots(polynomial)
        for piece in (x for x in factors if isinstance(x, (tm.Min, tm.Max, tm.Abs))):
            cases = [tm.rebuild(goal, [0, polynomial.xreplace({piece: x})]) for x in _alternatives(piece)]
            if all(map(self.allows, cases)):
                yield partial(self._from_claims, goal, cases, [], depth + 1)
                return
        for known in self._noted("comparing terms", sum_facts.termwise(self, goal, depth)):
            yield from islice(self._eliminations(goal, known, factors, hints, depth, _MOST_ELIMINATIONS), 1)
        sums = [x for x in parts if isinstance(x, tm.Total)]
        if squares := list(self._noted("Cauchy-Schwarz", sum_facts.cauchy_schwarz(self, sums))):
            yield partial(self._solve, goal, [*squares, *hints], 0, _MOST_ELIMINATIONS)
        by_induction = self._noted("induction", inductions(self, goal, depth))
        if len(sums) < len(parts) and not any(tm.kind(x) == "series" for x in parts):
            yield from by_induction
        for part in dict.fromkeys([*parts, *factors]):
            for known in self.facts_of(part, polynomial):
                if part in factors and linear_in(polynomial, part):
                    yield from self._eliminations(goal, known, [part], hints, depth, _MOST_ELIMINATIONS)
                elif line := linear_in(known.statement.args[1], part):
                    bound = polynomial.xreplace({part: -line[1] * tm.Inv(line[0])})
                    yield partial(self._from_claims, goal, [tm.rebuild(goal, [0, bound])], [known], depth)
                elif part not in factors:
                    yield from self._eliminations(goal, known, factors, hints, depth, _MOST_ELIMINATIONS)
        yield from by_induction

    def _from_claims(self, goal: Term, claims: Sequence[Term], facts: Sequence[Fact], depth: int) -> Theorem:
        proved = [x for claim in claims for x in consequences(fact(self.solve(claim, depth=depth)))]
        return self._by_scalars(goal, [*proved, *facts])


def _alternatives(piece: Term) -> tuple[Term, ...]:
    return (piece.args[0], -piece.args[0]) if isinstance(piece, tm.Abs) else piece.args


def _leads(claim: Term, entries: Sequence[Term]) -> Iterator[Term]:
    """For each entry of one of these sequences that it brings in, how far that is past the latest."""
    for new in opaque_parts(claim):
        if isinstance(new, AppliedUndef) and new not in entries:
            steps = [new.args[0] - x.args[0] for x in entries if x.func == new.func]
            if near := [x for x in steps if x.is_Integer]:
                yield min(near)
