"""Traces as polynomials in one variable for the trace of each word, simplified by the given equations."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.matrices.polynomials import (
    Polynomial,
    Word,
    monomial,
    polynomial,
    rotations,
    transposed,
)
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import ONE, new_index
from sgdlaws.derivations.reading.matrices import Assumptions
from sgdlaws.derivations.tactics import eq, rhs, specialise
from sgdlaws.derivations.tactics.context import assuming, cut

_FACTOR_WEIGHT = 10**6  # so that G Gᵀ is always replaced by what it equals
Step = tuple[Polynomial, Polynomial, Term]  # a law D = 0, a cofactor C, and what tr(DC) = 0 solves to


def _letter(factor: Term) -> Term:
    return factor.arg if isinstance(factor, sp.Transpose) else factor


def summed(theorem: Theorem, ranges: Sequence[tuple[Term, Term]]) -> Theorem:
    """Both sides, summed over each index from 1 to its size."""
    for index, size in ranges:
        theorem = theorem if size == 1 else kernel.compare_sums(theorem, index, ONE, size)
    return theorem


def indices(*sizes: Term) -> list[Term]:
    return [ONE if size == 1 else new_index() for size in sizes]


class Traces:
    """The theorems assume that each variable is its trace, until `closed` puts the traces for them."""

    def __init__(self, assumptions: Assumptions) -> None:
        self.assumptions, self.entries = assumptions, assumptions.reading.entries
        self.words: dict[Term, Word] = {}
        self._variables: dict[Word, Term] = {}
        self._factors = set(assumptions.factors.values())
        self._laws: dict[
            Polynomial, list[Term]
        ] = {}  # what vanishes, and the given matrices that it combines
        self._weights = dict.fromkeys(self._factors, _FACTOR_WEIGHT)
        self._ranks: dict[Term, int] = {}
        laws = {matrix: polynomial(matrix) for matrix in assumptions.zeros}
        for law in laws.values():
            self._weigh(law)
        self._order = cache(self._place_in_order)  # now that the weights are fixed
        for matrix, law in laws.items():
            self._add(law, [matrix])
        self._of_word, self._step = cache(self._product_of_variables), cache(self._first_step)
        self._simplest, self._proof = cache(self._simplest_value), cache(self._proof_of_simplest)
        self._definition = cache(self._assumed_definition)

    def _weigh(self, law: Polynomial) -> None:
        """A letter that an equation defines counts as longer than its definition."""
        letters = [_letter(x) for word, _ in law.terms for x in word]
        for word, coefficient in law.terms if self._factors.isdisjoint(letters) else ():
            letter = _letter(word[0]) if len(word) == 1 else None
            if coefficient.is_Rational and letters.count(letter) == 1 and letter not in self._weights:
                self._weights[letter] = 1 + max(self._place_in_order(other)[0] for other, _ in law.terms)
                return

    def _add(self, law: Polynomial, sources: list[Term]) -> None:
        """Two laws that would replace the same word also say that their replacements are equal."""
        if not law.terms or law in self._laws:
            return
        earlier, self._laws[law] = list(self._laws), sources
        word, scale = max(law.terms, key=lambda x: self._order(x[0]))
        for other in earlier:
            theirs, other_scale = max(other.terms, key=lambda x: self._order(x[0]))
            if word and word == theirs and (ratio := scale / other_scale).is_Rational:
                self._add(law + other * -ratio, [*sources, *self._laws[other]])
                return

    def _place_in_order(self, word: Word) -> tuple[int, int, list[tuple[int, bool]]]:
        ranks = [(self._ranks.setdefault(_letter(x), len(self._ranks)), x != _letter(x)) for x in word]
        return sum(self._weights.get(_letter(x), 1) for x in word), sum(x for _, x in ranks), ranks

    def _variable(self, *equal: Word) -> Term:
        word = min(equal, key=self._order)
        if word not in self._variables:
            self._variables[word] = sp.Dummy("word", real=True)
            self.words[self._variables[word]] = word
        return self._variables[word]

    def _product_of_variables(self, word: Word) -> Term:
        """tr(x xᵀ y yᵀ) falls apart into numbers, wherever the product has a side of 1."""
        cuts = [place for place, x in enumerate(word) if x.rows == 1]
        if not cuts:
            return self._variable(*rotations(word))
        pieces = [(word + word)[a:b] for a, b in pairwise([*cuts, cuts[0] + len(word)])]
        return sp.Mul(*(self._variable(x, transposed(x)) for x in pieces))

    def literal(self, matrix: Polynomial) -> Term:
        return sp.Add(*(x * (self._of_word(word) if word else matrix.rows) for word, x in matrix.terms))

    def variables(self, value: Term) -> list[Term]:
        return sorted(tm.free(value) & self.words.keys(), key=lambda x: self._order(self.words[x]))

    def _cofactors(self, word: Word) -> Iterator[tuple[Polynomial, Polynomial]]:
        factors = self._factors.intersection(word + transposed(word))
        for law in self._laws:
            for start, coefficient in law.terms:
                is_wanted = start and coefficient.is_Rational and (not factors or factors.intersection(start))
                for turned in rotations(word) if is_wanted else ():
                    if turned[: len(start)] == start:
                        yield law, monomial(turned[len(start) :], law.rows)

    def _first_step(self, variable: Term) -> Step | None:
        word = self.words[variable]
        for law, cofactor in dict.fromkeys(self._cofactors(word)):
            zero = sp.expand(self.literal(law @ cofactor))
            if (scale := zero.coeff(variable)).is_Rational and scale != 0:
                value = variable - zero / scale
                if all(self._order(self.words[x]) < self._order(word) for x in self.variables(value)):
                    return law, cofactor, value
        return None

    def _simplest_value(self, variable: Term) -> Term:
        return self._simplified(step[2]) if (step := self._step(variable)) else variable

    def _simplified(self, value: Term) -> Term:
        return tm.substitute(value, {x: self._simplest(x) for x in tm.free(value) & self.words.keys()})

    def of(self, matrix: Polynomial) -> Term:
        """The trace, simplified."""
        return sp.expand(self._simplified(self.literal(matrix)))

    def _assumed_definition(self, variable: Term) -> Theorem:
        return kernel.assume(
            eq(variable, self.entries.number(sp.Trace(monomial(self.words[variable]).matrix())))
        )

    def _written_out(self, value: Term) -> Theorem:
        """⊢ value = the same with sums of entries for its variables."""
        return kernel.congruence(value, {x: self._definition(x) for x in self.variables(value)})

    def _simplification(self, value: Term) -> Theorem:
        return kernel.congruence(value, {x: self._proof(x) for x in self.variables(value) if self._step(x)})

    def _traced(self, matrix: Term, cofactor: Polynomial) -> Theorem:
        """⊢ tr(matrix · cofactor) = 0, for a matrix that is given to vanish."""
        zero, (j, k) = kernel.assume(self.assumptions.zeros[matrix]), indices(*matrix.shape)
        for index in (x for x in (j, k) if x != 1):
            zero = assuming(kernel.instantiate(zero, index))
        factor = sp.Dummy(real=True)
        zero = kernel.congruence(factor * self.entries.entry(cofactor.matrix(), k, j), {factor: zero})
        return summed(zero, [(k, matrix.cols), (j, matrix.rows)])

    def _proof_of_simplest(self, variable: Term) -> Theorem:
        step = self._step(variable)
        assert step is not None
        law, cofactor, value = step
        zeros, (written, rest) = (self._traced(x, cofactor) for x in self._laws[law]), self.links(value)
        return kernel.arith(eq(variable, rhs(rest)), *zeros, written, rest, self._definition(variable))

    def links(self, value: Term) -> list[Theorem]:
        """Equations that join a `literal` value to its sums of entries, and to its simplest form."""
        return [self._written_out(value), self._simplification(value)]

    def closed(self, theorem: Theorem) -> Theorem:
        used = self.variables(tm.Conj(*theorem.hypotheses))
        values = {x: rhs(self._definition(x)) for x in used}
        theorem = specialise(theorem, values)
        for value in values.values():
            theorem = cut(theorem, kernel.congruence(value, {}))
        return theorem
