"""Replacing parts of a term by equals, or by bounds, under sums and expectations."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, Theorem, formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics.context import atoms, is_equation, lhs, rhs, specialise
from sgdlaws.derivations.tactics.matching import heads, matches, occurrences, open_sum
from sgdlaws.derivations.tactics.signs import Signs, unfolded
from sgdlaws.derivations.tactics.writing import eq, le

_X, _Y, _Z = (tm.reserved("hole", number, False) for number in range(3))
_SYMMETRY = kernel.arith(tm.Imp(eq(_X, _Y), eq(_Y, _X)))
_SYMMETRY = kernel.generalise(_X, kernel.generalise(_Y, _SYMMETRY))
_TRANSITIVITY = kernel.arith(tm.Imp(eq(_X, _Y), tm.Imp(eq(_Y, _Z), eq(_X, _Z))))
_TRANSITIVITY = kernel.generalise(_X, kernel.generalise(_Y, kernel.generalise(_Z, _TRANSITIVITY)))
_ROUNDS = 40


def _use(law: Theorem, values: Iterable[Term], *premises: Theorem) -> Theorem:
    for value in values:
        law = kernel.instantiate(law, value)
    for premise in premises:
        law = kernel.apply(law, premise)
    return law


def flip(equation: Theorem) -> Theorem:
    """From a = b, conclude b = a."""
    return _use(_SYMMETRY, equation.conclusion.args, equation)


def join(first: Theorem, second: Theorem) -> Theorem:
    """From a = b and b = c, conclude a = c."""
    return _use(_TRANSITIVITY, (*first.conclusion.args, rhs(second)), first, second)


def same(term: Term) -> Theorem:
    """⊢ term = term."""
    return kernel.congruence(term, {})


@dataclass(frozen=True)
class Conversion:
    """A rule that computes its equation from the term, for terms of one kind."""

    head: Term
    convert: Callable[[Term], Theorem | None]


@dataclass(frozen=True)
class _Rule:
    theorem: Theorem
    pattern: Term
    unknown: frozenset[Term]


class Rewriting(Signs):
    """A context that rewrites. A rule is a theorem, an assumption, a definition or a `Conversion`."""

    def _by_structure(self, goal: Term) -> Theorem:
        # A quantity of a pass that is switched off is zero by its definition.
        if isinstance(goal, sp.Rel):
            definitions = filter(None, map(unfolded, sorted(atoms(goal), key=tm.ORDER)))
            if zeros := [definition for definition in definitions if rhs(definition) == 0]:
                gap = self.rewrite(goal.args[1] - goal.args[0], *zeros)
                return self.by(goal, gap, self.obvious(tm.rebuild(goal, [sp.S.Zero, rhs(gap)])))
        return super()._by_structure(goal)

    def _rules(self, sources: Iterable[Term], side: int = 0) -> list[_Rule | Conversion]:
        rules: list[_Rule | Conversion] = []
        for source in sources:
            if isinstance(source, Conversion):
                rules.append(source)
                continue
            theorem, varying = self.scheme(getattr(source, "definition", source))
            if isinstance(theorem.conclusion, tm.Conj):  # a chain a ≤ b ≤ c is a rule about b
                theorem = self.part(theorem, 1 - side)
            pattern = theorem.conclusion.args[0 if is_equation(theorem) else side]
            # A pattern of bare symbols would match anything, so it stands for itself.
            rules.append(
                _Rule(theorem, pattern, varying & tm.free(pattern) if heads(pattern) else frozenset())
            )
        return rules

    def _instance(self, term: Term, rules: list[_Rule | Conversion]) -> tuple[Theorem, Term] | None:
        """An instance of a rule about a factor of `term`, and the cofactor."""
        for rule in rules:
            if isinstance(rule, Conversion):
                if isinstance(term, rule.head) and (found := rule.convert(term)):
                    return self.settle(found), sp.S.One
            elif heads(rule.pattern) <= heads(term):
                # Of the ways to match, the one that renames least reads best.
                ways = occurrences(rule.pattern, term, rule.unknown)
                for values, cofactor in sorted(ways, key=lambda way: sum(x != y for x, y in way[0].items())):
                    with suppress(KernelError):
                        found = self.settle(specialise(rule.theorem, values))
                        if lhs(found) != rhs(found):
                            return found, cofactor
        return None

    def _rewrite(self, term: Term, rules: list[_Rule | Conversion], regroup: bool = True) -> Theorem | None:
        if not any(
            heads(term) >= ({r.head} if isinstance(r, Conversion) else heads(r.pattern)) for r in rules
        ):
            return None
        if found := self._instance(term, rules):
            equation = found[0] if found[1] == 1 else self.times(*found)
            return equation if lhs(equation) == term else join(kernel.algebra(term, lhs(equation)), equation)
        if isinstance(term, tm.Total):
            grouped = self._regroup(term, rules) if regroup else None
            if grouped is not None and (inner := self._rewrite(grouped, rules, regroup=False)):
                return join(kernel.algebra(term, grouped), inner)
            bounds, body = open_sum(term, self.taken())
            context = self.inside(*bounds)
            inner = context._rewrite(body, rules, regroup)
            return kernel.compare_sums(context.settle(inner), *bounds) if inner else None
        parts = [self._rewrite(arg, rules, regroup) for arg in term.args]
        if not any(parts):
            return None
        if isinstance(term, tm.Mean):
            return kernel.compare_means(*filter(None, parts))
        holes = [tm.reserved("part", n, tm.is_integer(arg)) for n, arg in enumerate(term.args)]
        template = term.func(
            *(h if part else arg for h, part, arg in zip(holes, parts, term.args, strict=True))
        )
        return kernel.congruence(template, {h: part for h, part in zip(holes, parts, strict=True) if part})

    def _regroup(self, whole: Term, rules: list[_Rule | Conversion]) -> Term | None:
        """Reorder nested sums so that a sum which some rule speaks of stands innermost."""
        wanted = [r for r in rules if isinstance(r, _Rule) and isinstance(r.pattern, tm.Total)]
        ranges: list[tm.Range] = []
        body, taken = whole, self.taken(whole)
        while wanted and isinstance(body, tm.Total) and not any(tm.free(x) - taken for x in body.args[2:]):
            bounds, body = open_sum(body, taken | {index for index, _, _ in ranges})
            ranges.append(bounds)
        for rule in wanted:
            for inner in permutations(ranges, tm.depth(rule.pattern)):
                indices = {index for index, _, _ in inner}
                mine = sp.Mul(*(f for f in tm.factors(body) if tm.free(f) & indices))
                if not heads(rule.pattern) <= heads(mine) | {tm.Total}:
                    continue
                candidate = tm.canonical(tm.total(inner, mine))
                if any(True for _ in matches(rule.pattern, candidate, rule.unknown, {})):
                    rest = sp.Mul(*(f for f in tm.factors(body) if not tm.free(f) & indices))
                    return formal(tm.total([r for r in ranges if r not in inner], rest * candidate))
        return None

    def _start(self, source: Term) -> Theorem:
        return self.at(source) if isinstance(source, Theorem) else same(source)

    def _continue(self, theorem: Theorem, equation: Theorem) -> Theorem:
        if is_equation(theorem):
            return join(theorem, equation)
        return kernel.arith(tm.rebuild(theorem.conclusion, [lhs(theorem), rhs(equation)]), theorem, equation)

    def rewrite(self, source: Term, *rules: Term) -> Theorem:
        """Rewrite a term, or the right side of a theorem, until no rule applies. Nothing is expanded."""
        return self._repeat(source, rules, expand=False)

    def simplify(self, source: Term, *rules: Term) -> Theorem:
        """Like `rewrite`, but bring the term to normal form before each round."""
        return self._repeat(source, rules, expand=True)

    def once(self, source: Term, *rules: Term) -> Theorem:
        """One round of `rewrite`, for rules whose result they would match again."""
        theorem = self._start(source)
        if not (equation := self._rewrite(rhs(theorem), self._rules(rules))):
            raise KernelError(f"no rule applies to {rhs(theorem)}")
        return self.settle(self._continue(theorem, equation))

    def _repeat(self, source: Term, sources: Iterable[Term], expand: bool) -> Theorem:
        theorem, rules = self._start(source), self._rules(sources)
        chain = same(rhs(theorem))
        for _ in range(_ROUNDS):
            if expand:
                chain = join(chain, kernel.algebra(rhs(chain)))
            if not (equation := self._rewrite(rhs(chain), rules)):
                return self.settle(self._continue(theorem, chain))
            chain = join(chain, equation)
        raise KernelError(f"rewriting does not end, at {rhs(chain)}")

    def equal(self, left: Term, right: Term, *rules: Term) -> Theorem:
        """⊢ left = right, by simplifying their difference to 0. `left` may be a theorem to carry on."""
        theorem = self._start(left)
        difference = self.simplify(rhs(theorem) - formal(right), *rules)
        if rhs(difference) != 0:
            raise KernelError(f"the two sides differ by {rhs(difference)}")
        return self.settle(
            kernel.arith(tm.rebuild(theorem.conclusion, [lhs(theorem), right]), theorem, difference)
        )

    def by_rewriting(self, goal: Term, *rules: Term) -> Theorem:
        """Prove an equation, as `equal` does of its two sides."""
        return self.equal(goal.lhs, goal.rhs, *rules)

    def upper(self, source: Term, *facts: Term) -> Theorem:
        """⊢ a ≤ b, where b is `source` with each part that a fact bounds above replaced by that bound.

        Given a theorem a = c or a ≤ c, it is c that is bounded. The facts are used in turn, once each.
        """
        theorem = self._start(source)
        for fact in facts:
            step = self._bound(rhs(theorem), fact, 0)
            theorem = kernel.arith(le(lhs(theorem), rhs(step)), theorem, step)
        return self.settle(theorem)

    def lower(self, source: Term, *facts: Term) -> Theorem:
        """⊢ b ≤ a: the mirror of `upper`. Given a theorem a = c or c ≤ a, it is c that is bounded."""
        theorem = self._start(source)
        theorem = flip(theorem) if is_equation(theorem) else theorem
        for fact in facts:
            step = self._bound(lhs(theorem), fact, 1)
            theorem = kernel.arith(le(lhs(step), rhs(theorem)), theorem, step)
        return self.settle(theorem)

    def _bound(self, term: Term, fact: Term, side: int) -> Theorem:
        if not (found := self._move(term, self._rules([fact], side), side)):
            raise KernelError(f"{getattr(fact, 'conclusion', fact)} bounds no part of {term}")
        return found

    def _move(self, term: Term, rules: list[_Rule | Conversion], side: int) -> Theorem | None:
        """term ≤ something if `side` is 0, and something ≤ term if it is 1."""

        def conclude(new: Term, *reasons: Theorem) -> Theorem:
            return kernel.arith(le(new, term) if side else le(term, new), *reasons)

        if not any(isinstance(rule, _Rule) and heads(rule.pattern) <= heads(term) for rule in rules):
            return None
        if found := self._instance(term, rules):
            fact, cofactor = found
            return conclude(
                fact.conclusion.args[is_equation(fact) or 1 - side] * cofactor, self.times(*found)
            )
        if isinstance(term, tm.Total):
            bounds, body = open_sum(term, self.taken())
            context = self.inside(*bounds)
            inner = context._move(body, rules, side)
            return kernel.compare_sums(context.settle(inner), *bounds) if inner else None
        if not (term.is_Add or term.is_Mul or term.is_Pow):
            return None
        parts, reasons = list(tm.factors(term) if term.is_Pow else term.args), []
        for place, part in enumerate(parts):
            if bound := self._move(part, rules, side):
                others = sp.Mul(*parts[:place], *parts[place + 1 :])
                reasons.append(bound if term.is_Add else self.times(bound, others))
                parts[place] = bound.conclusion.args[1 - side]
        return conclude((sp.Add if term.is_Add else sp.Mul)(*parts), *reasons) if reasons else None
