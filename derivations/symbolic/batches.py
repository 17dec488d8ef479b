"""The mean of an expression over a batch of independent samples."""

from typing import Any

import sympy as sp

from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.symbols import is_matrix
from sgdlaws.turns import TURN


class BatchMean:
    args: tuple[Term, ...]

    def _latex(self, printer: Any) -> str:
        body, size = map(printer._print, self.args)
        return rf"\left(\frac{{1}}{{{size}}} \sum_{{i=1}}^{{{size}}} \left[{body}\right]_i\right)"

    def _sympystr(self, printer: Any) -> str:
        return f"batch_mean({printer.stringify(self.args, ', ')})"


class _NumberMean(BatchMean, sp.Expr):
    is_commutative, is_number = True, False


class _MatrixMean(BatchMean, sp.MatrixExpr):
    shape = property(lambda self: self.args[0].shape)


@TURN
def batch_mean(expression: Term, size: Term) -> Term:
    """The mean of `expression` over `size` samples. Each has its own draws, and all share the past.

    Two such means are over the same batch, and a draw outside them is that batch's first sample.
    """
    expression, size = sp.sympify(expression, strict=True), sp.sympify(size, strict=True)
    if is_matrix(size) or size.is_integer is False or size.is_positive is False or size.is_Float:
        raise KernelError(f"the size of a batch is a positive integer, not {size}")
    if any(isinstance(part, BatchMean) for part in sp.preorder_traversal(expression)):
        raise KernelError("a batch cannot hold batches")
    if isinstance(expression, sp.MatrixBase):
        return expression.applyfunc(lambda entry: _NumberMean(entry, size))
    return (_MatrixMean if is_matrix(expression) else _NumberMean)(expression, size)
