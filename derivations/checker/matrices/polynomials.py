"""Polynomials in matrices that do not commute. The search computes with these, since the kernel is slow."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import add, matmul

import sympy as sp

from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term, remembered
from sgdlaws.derivations.matrices.symbols import is_matrix

Word = tuple[Term, ...]  # a product of letters and of their transposes


@remembered
def transposed(word: Word) -> Word:
    return tuple(letter.T for letter in reversed(word))


@remembered
def rotations(word: Word) -> tuple[Word, ...]:
    """The words with the same trace."""
    return tuple(x[place:] + x[:place] for x in (word, transposed(word)) for place in range(len(word)))


@dataclass(frozen=True)
class Polynomial:
    terms: tuple[tuple[Word, Term], ...]  # the empty word is the identity
    rows: Term
    cols: Term

    @staticmethod
    def collected(terms: Iterable[tuple[Word, Term]], rows: Term, cols: Term) -> Polynomial:
        sums: dict[Word, Term] = {}
        for word, coefficient in terms:
            check_time()
            sums[word] = sums.get(word, 0) + coefficient
        return Polynomial(tuple((word, x) for word, x in sums.items() if x != 0), rows, cols)

    def __add__(self, other: Polynomial) -> Polynomial:
        return self.collected((*self.terms, *other.terms), self.rows, self.cols)

    def __mul__(self, number: Term) -> Polynomial:
        return self.collected(((word, x * number) for word, x in self.terms), self.rows, self.cols)

    def __matmul__(self, other: Polynomial) -> Polynomial:
        products = ((a + b, x * y) for a, x in self.terms for b, y in other.terms)
        return self.collected(products, self.rows, other.cols)

    @property
    def T(self) -> Polynomial:
        return Polynomial(tuple((transposed(word), x) for word, x in self.terms), self.cols, self.rows)

    @property
    def degree(self) -> int:
        return max((len(word) for word, _ in self.terms), default=0)

    def matrix(self) -> Term:
        products = [sp.MatMul(x, *(word or [sp.Identity(self.rows)])) for word, x in self.terms]
        return sp.MatAdd(*products) if products else sp.ZeroMatrix(self.rows, self.cols)


def identity(size: Term) -> Polynomial:
    return Polynomial((((), sp.S.One),), size, size)


def monomial(word: Word, size: Term = None) -> Polynomial:
    """`size` is needed if the word is empty."""
    return Polynomial(((word, sp.S.One),), word[0].rows, word[-1].cols) if word else identity(size)


def polynomial(matrix: Term) -> Polynomial:
    """A matrix that has been read, multiplied out."""
    if isinstance(matrix, sp.MatAdd):
        return reduce(add, map(polynomial, matrix.args))
    if isinstance(matrix, sp.MatMul):
        product: Polynomial = reduce(matmul, (polynomial(x) for x in matrix.args if is_matrix(x)))
        product *= sp.Mul(*(x for x in matrix.args if not is_matrix(x)))
        return product
    if isinstance(matrix, sp.Transpose):
        return polynomial(matrix.arg).T
    if isinstance(matrix, sp.ZeroMatrix):
        return Polynomial((), *matrix.shape)
    return identity(matrix.rows) if isinstance(matrix, sp.Identity) else monomial((matrix,))
