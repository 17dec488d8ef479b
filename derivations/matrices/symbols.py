"""The matrices that papers write and sympy lacks, or does not print as they do."""

from typing import Any

import sympy as sp
from sympy.matrices.expressions.diagonal import DiagMatrix, DiagonalOf

from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel.terms import Term


class SymmetricMatrix(sp.MatrixSymbol):
    """A matrix symbol that is its own transpose."""

    def _eval_transpose(self) -> Term:
        return self


class OrthogonalMatrix(sp.MatrixSymbol):
    """A matrix symbol U with UᵀU = UUᵀ = I."""


class FlatMatrix(OrthogonalMatrix):
    """An orthogonal matrix whose entries all have one size, as a scaled Hadamard matrix does."""


class _PrintedAsDiag:
    args: tuple[Term, ...]

    def _latex(self, printer: Any) -> str:
        return rf"\operatorname{{diag}}\left({printer._print(self.args[0])}\right)"

    def _sympystr(self, printer: Any) -> str:
        return f"diag({printer._print(self.args[0])})"

    def doit(self, **hints: Any) -> Term:
        return diag(self.args[0].doit(**hints) if hints.get("deep", True) else self.args[0])


class Diagonal(_PrintedAsDiag, DiagMatrix):
    """The diagonal matrix with a given vector on its diagonal."""


class DiagonalEntries(_PrintedAsDiag, DiagonalOf):
    """The diagonal of a square matrix, as a column."""


def symmetric(name: str, size: Term) -> Term:
    """A symbol for a symmetric matrix."""
    return SymmetricMatrix(name, size, size)


def orthogonal(name: str, size: Term, *, flat: bool = False) -> Term:
    """A symbol for an orthogonal matrix. If it is `flat`, each entry squared is 1/size."""
    return (FlatMatrix if flat else OrthogonalMatrix)(name, size, size)


def column(entries: Term) -> Term:
    """`IndexedBase(name, shape=(M,))` as a column vector, whose entries count from 1. A matrix is kept."""
    if not isinstance(entries, sp.IndexedBase):
        return sp.sympify(entries, strict=True)
    if entries.shape is None or len(entries.shape) != 1:
        raise KernelError(f"give {entries} a length, as in IndexedBase({entries.name!r}, shape=(M,))")
    return sp.MatrixSymbol(entries, entries.shape[0], 1)


def diag(value: Term) -> Term:
    """The diagonal matrix made of a column, or the column made of a square matrix's diagonal."""
    value = column(value)
    if not is_matrix(value) or value.cols not in (1, value.rows):
        raise KernelError(f"diag takes a column or a square matrix, not {value}")
    result = Diagonal(value) if value.cols == 1 else DiagonalEntries(value)
    return result.as_explicit() if isinstance(value, sp.MatrixBase) else result


def dot(left: Term, right: Term) -> Term:
    """The inner product of two columns, as a number. To sympy, `left.T * right` is a 1 × 1 matrix."""
    return sp.Trace(column(left).T * column(right))


class RandomVector(sp.MatrixSymbol):
    """What `sgdlaws.symbolic` declares. A statement must not take it for an arbitrary vector."""


def is_matrix(value: Term) -> bool:
    return isinstance(value, sp.MatrixExpr | sp.MatrixBase)


def shape_of(value: Term) -> tuple[Term, ...]:
    """Empty for a number. An entry of an array is one, though sympy gives it a `shape` or raises."""
    return tuple(value.shape) if is_matrix(value) else ()


def loewner(lower: Term, upper: Term) -> Term:
    """The statement that `upper - lower` is symmetric and positive semidefinite. sympy refuses `A <= B`."""
    if not (is_matrix(lower) and is_matrix(upper) and lower.shape == upper.shape == lower.shape[::-1]):
        raise KernelError(f"the semidefinite order is between square matrices of one size: {lower}, {upper}")
    return sp.Le(lower, upper, evaluate=False)


def psd(matrix: Term) -> Term:
    """The statement that a matrix is symmetric and positive semidefinite."""
    if not is_matrix(matrix) or matrix.rows != matrix.cols:
        raise KernelError(f"psd takes a square matrix, not {matrix}")
    return sp.Ge(matrix, sp.ZeroMatrix(*matrix.shape), evaluate=False)
