"""A sum over indices as a product of matrices. Nothing here is trusted: the kernel confirms what it finds.

The indices are the nodes of a graph and the matrices are its edges. Summing over a node with two edges
multiplies them, and edges side by side make a Hadamard product.
"""

from dataclasses import dataclass, field
from functools import reduce
from operator import mul

import sympy as sp

from sgdlaws.derivations.kernel.terms import Term, substitute
from sgdlaws.derivations.matrices.entries import new_index
from sgdlaws.derivations.matrices.symbols import Diagonal, DiagonalEntries


class NoMatrixFormError(Exception):
    """Matrix notation cannot write this sum."""


def _entrywise(parts: list[Term]) -> Term:
    return sp.HadamardProduct(*parts).doit(deep=False) if len(parts) > 1 else parts[0]


def _diagonal(columns: list[Term]) -> list[Term]:
    """The factors of the diagonal matrix that scales by all of the columns."""
    return [Diagonal(_entrywise(columns))] if len(set(columns)) > 1 else list(map(Diagonal, columns))


@dataclass
class Network:
    sizes: dict[Term, Term]  # of each index, free or summed
    edges: list[tuple[Term, Term, Term]] = field(default_factory=list)  # a matrix, its row and its column
    columns: list[tuple[Term, Term]] = field(default_factory=list)  # a vector and its index
    numbers: list[Term] = field(default_factory=list)
    summed: list[Term] = field(default_factory=list)  # the indices that `contract` has yet to sum over
    is_diagonal: bool = False  # whether δ of the two free indices is a factor

    def inside(self, total: Term, size: Term) -> Term:
        """The body of a sum, at a new index of this network."""
        self.summed.append(index := new_index())
        self.sizes[index] = size
        return substitute(total.args[0], {total.args[1]: index})

    def add(self, matrix: Term, row: Term | None, column: Term | None) -> None:
        """An index is None along a side of length 1."""
        if row is not None and row == column:
            self.columns.append((DiagonalEntries(matrix), row))
        elif row is not None and column is not None:
            self.edges.append((matrix, row, column))
        else:
            self.columns.append((matrix, row) if column is None else (matrix.T, column))

    def _edges_to(self, index: Term) -> list[tuple[Term, Term]]:
        """Each matrix that meets `index`, turned so that this counts its columns, with its other index."""
        return [(x, a) if b == index else (x.T, b) for x, a, b in self.edges if index in (a, b)]

    def _columns_at(self, index: Term) -> list[Term]:
        return [vector for vector, place in self.columns if place == index]

    def _column(self, index: Term, vectors: list[Term]) -> Term:
        return _entrywise(vectors) if vectors else sp.OneMatrix(self.sizes[index], 1)

    def _sum_over(self, index: Term) -> None:
        edges, vectors = self._edges_to(index), self._columns_at(index)
        self.edges = [edge for edge in self.edges if index not in edge[1:]]
        self.columns = [column for column in self.columns if column[1] != index]
        if len(edges) == 2:
            (left, row), (right, column) = edges
            self.add(reduce(mul, [left, *_diagonal(vectors), right.T]), row, column)
        elif edges:
            self.add(edges[0][0] * self._column(index, vectors), edges[0][1], None)
        elif square := next((x for x in vectors if isinstance(x, DiagonalEntries)), None):
            vectors.remove(square)
            self.numbers.append(sp.Trace(reduce(mul, [*_diagonal(vectors), square.arg])))
        elif not vectors:
            raise NoMatrixFormError
        else:
            self.numbers.append(sp.Trace(self._column(index, vectors[:-1]).T * vectors[-1]))

    def _merge_parallel_edges(self) -> None:
        bundles: dict[tuple[Term, Term], list[Term]] = {}
        for matrix, a, b in self.edges:
            key, turned = ((b, a), matrix.T) if (b, a) in bundles else ((a, b), matrix)
            bundles.setdefault(key, []).append(turned)
        self.edges = [(_entrywise(parts), *ends) for ends, parts in bundles.items()]

    def _awkwardness(self, index: Term) -> tuple[bool, int, int]:
        """A chain of plain products reads better than one with diag or ∘ in it."""
        edges, vectors = len(self._edges_to(index)), len(self._columns_at(index))
        return edges > 2, abs(edges + vectors - 2), edges

    def contract(self) -> None:
        while self.summed:
            if all(len(self._edges_to(index)) > 2 for index in self.summed):
                self._merge_parallel_edges()
            index = min(self.summed, key=self._awkwardness)
            if len(self._edges_to(index)) > 2:
                raise NoMatrixFormError
            self.summed.remove(index)
            self._sum_over(index)

    def matrix(self, row: Term, column: Term) -> Term:
        """What is left after `contract`."""
        left, right = self._columns_at(row), self._columns_at(column)
        between = [matrix for matrix, _ in self._edges_to(column)]
        if self.is_diagonal:
            scales = _diagonal([*left, *right, *map(DiagonalEntries, between)])
            return reduce(mul, scales, sp.Identity(self.sizes[row]))
        if between:
            return reduce(mul, [*_diagonal(left), _entrywise(between), *_diagonal(right)])
        sides = [(row, self._column(row, left)), (column, self._column(column, right).T)]
        return reduce(mul, [side for index, side in sides if self.sizes[index] != 1])
