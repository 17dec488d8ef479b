"""Which instances of the inequalities in `forms.py` may bear on a goal."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, product
from operator import add
from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations.checker.library import Fact
from sgdlaws.derivations.checker.matrices.forms import Form, Semidefinite, unit
from sgdlaws.derivations.checker.matrices.polynomials import (
    Polynomial,
    identity,
    monomial,
    polynomial,
    rotations,
)
from sgdlaws.derivations.checker.matrices.traces import Traces
from sgdlaws.derivations.kernel.terms import Term

_MOST_PAIRED = 12  # matrices of one form, between which Cauchy-Schwarz is tried
_MOST_NEW = 2  # traces that one inequality may bring in


class Candidate(NamedTuple):
    fact: Fact
    new: frozenset[Term]  # the traces in it that were not known
    capped: frozenset[Term]  # those that it may bound from above


def _useful(candidates: list[Candidate]) -> list[Candidate]:
    """An inequality says nothing if one of its new traces could be as large as it likes."""
    while True:
        capped = frozenset().union(*(x.capped for x in candidates))
        if len(kept := [x for x in candidates if x.new <= capped]) == len(candidates):
            return kept
        candidates = kept


def _completed_squares(value: Term, basis: list[Polynomial], form: Form) -> Iterator[Polynomial]:
    """The combinations of `basis` that Gaussian elimination finds in `value`, read as a quadratic form."""
    words = form.traces.words
    own = {square: x for x in reversed(basis) if (square := form.value(x, x)) in words and value.has(square)}
    basis, size = list(own.values()), len(own)
    if size < 2 or size > 5:
        return
    crosses = {(a, b): form.cross(basis[a], basis[b]) for a in range(size) for b in range(size)}
    rows = [
        [value.coeff(x) / (1 + (a != b)) if (x := crosses[a, b]) in words else sp.S.Zero for b in range(size)]
        for a in range(size)
    ]
    for place in range(size - 1):
        top = rows[place]
        if sum(x != 0 for x in top) > 1 and not any(form.traces.variables(x) for x in top):
            yield reduce(add, (x * scale for x, scale in zip(basis, top, strict=True)))
            rows = [
                [sp.expand(x * top[place] - row[place] * y) for x, y in zip(row, top, strict=True)]
                for row in rows
            ]


class Candidates:
    """`values` are the polynomials in traces that the goal speaks of, and `written` are matrices in it."""

    def __init__(self, traces: Traces, values: Sequence[Term], written: Sequence[Polynomial]) -> None:
        self._traces, self._values, self._written = traces, values, written
        self.known = list(dict.fromkeys(x for value in values for x in traces.variables(value)))
        factors = traces.assumptions.factors.items()
        self._given = [Semidefinite(polynomial(x), polynomial(factor)) for x, factor in factors]
        self._degree = max((len(traces.words[x]) for x in self.known), default=0)

    def _new(self, value: Term) -> frozenset[Term]:
        return frozenset(self._traces.variables(value)).difference(self.known)

    def _parts_of_words(self) -> list[Polynomial]:
        words = [x for variable in self.known for x in rotations(self._traces.words[variable])]
        parts = sorted(dict.fromkeys(x[:end] for x in words for end in range(1, len(x) + 1)), key=len)
        parts = [x for x in parts if 2 * len(x) <= self._degree + 2 and all(y.rows != 1 for y in x[1:])]
        sizes = dict.fromkeys([*(x[0].rows for x in words), *(x.matrix.rows for x in self._given)])
        return [*(identity(x) for x in sizes if x != 1), *map(monomial, parts)]

    def _forms(self, parts: list[Polynomial]) -> Iterator[Form]:
        sizes = dict.fromkeys(side for x in parts for side in (x.rows, x.cols))
        plain = [*map(unit, sizes), *self._given]
        for place, left in enumerate(plain):
            yield from (Form(self._traces, left, right) for right in plain[: place + 1])
        seen = (x.seen_through(outer) for x, outer in product(plain, parts) if outer.cols == x.matrix.rows)
        wholes = {x.matrix: x for x in seen if x.matrix.degree and x.matrix.rows != 1}
        for outer, whole in product(plain, wholes.values()):
            if outer.matrix.rows == whole.matrix.rows:
                trace = self._traces.of(outer.matrix @ whole.matrix)
                if not self._new(trace) or (whole in plain and not outer.matrix.degree):
                    yield from (Form(self._traces, outer.less(whole, trace), right) for right in plain)

    def _basis(self, form: Form, parts: list[Polynomial], others: list[Polynomial]) -> dict[Polynomial, Term]:
        """The matrices whose squares bring in little, each with its square."""
        left, right = form.left.matrix, form.right.matrix
        room = (self._degree + 2 - left.degree - right.degree) // 2
        words, others = (
            [x for x in matrices if (x.rows, x.cols) == (left.rows, right.rows) and x.degree <= room]
            for matrices in (parts, others)
        )
        if form.left.inner is None:
            others += [x for value in self._values for x in _completed_squares(value, words, form)]
        squares = {x: form.value(x, x) for x in dict.fromkeys([*words, *others])}
        return {x: value for x, value in squares.items() if len(self._new(value)) <= _MOST_NEW}

    def _products(self, parts: list[Polynomial]) -> Iterator[Candidate]:
        """Of two matrices that bound a third from above and from below, as A − μI and LI − A do."""
        for first, second in combinations(self._given, 2):
            word, b = max(first.matrix.terms, key=lambda x: len(x[0]), default=((), 0))
            a = -dict(second.matrix.terms).get(word, sp.S.Zero)
            a, b = (-a, -b) if sp.S(b).as_coeff_Mul()[0] < 0 else (a, b)
            if a.as_coeff_Mul()[0] <= 0 or (total := first.matrix * a + second.matrix * b).degree:
                continue
            weights = a, b, dict(total.terms).get((), sp.S.Zero)
            for matrix in (x for x in parts if x.rows == total.rows):
                for right in (unit(matrix.cols), *(x for x in self._given if x.matrix.rows == matrix.cols)):
                    fact = Form(self._traces, first, right).commuting(second, weights, matrix)
                    if len(new := self._new(fact.statement)) <= 1:
                        yield Candidate(fact, new, new)

    def _of_form(self, form: Form, basis: dict[Polynomial, Term]) -> Iterator[Candidate]:
        for matrix, value in basis.items():
            falling = [x for x in sp.Add.make_args(value) if x.as_coeff_Mul()[0] < 0]
            yield Candidate(form.nonnegative(matrix), self._new(value), self._new(sp.Add(*falling)))
        paired = sorted(basis, key=lambda x: len(self._new(basis[x])))[:_MOST_PAIRED]
        for first, second in combinations(paired, 2):
            cross = self._new(value := form.cross(first, second))
            new = cross | self._new(basis[first]) | self._new(basis[second])
            if value != 0 and len(new) <= _MOST_NEW:
                yield Candidate(form.cauchy_schwarz(first, second), new, cross)

    def facts(self) -> list[Fact]:
        """The simplest first. The traces that they bring in are known from then on."""
        parts = self._parts_of_words()
        sums = [x.matrix for x in self._given if len(x.matrix.terms) > 1] + list(self._written)
        sums += [x.T for x in self._written]
        others = [a @ b for a, b in product(sums, parts) if a.cols == b.rows and b.degree <= 1] + sums
        found = list(self._products(parts))
        for form in self._forms(parts):
            found += self._of_form(form, self._basis(form, parts, others))
        found = _useful(list({x.fact.statement: x for x in reversed(found)}.values())[::-1])
        found.sort(key=lambda x: (len(x.new), sum(1 for _ in sp.preorder_traversal(x.fact.statement))))
        self.known += self._traces.variables(sp.Add(*frozenset().union(*(x.new for x in found))))
        return [x.fact for x in found]
