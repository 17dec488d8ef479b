"""Which matrix symbols the hypotheses make symmetric. The kernel takes their indices in any order."""

from collections.abc import Collection, Sequence

import sympy as sp
from sympy.assumptions import AppliedPredicate

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.symbols import SymmetricMatrix, is_matrix


def is_symmetric(matrix: Term, known: Collection[Term]) -> bool:
    """Whether it is its own transpose as it is written, if the `known` symbols are."""
    turned = matrix.xreplace({x: SymmetricMatrix(*x.args) for x in known}).T
    return bool(turned == turned.T)


def _terms(hypothesis: Term) -> list[Term]:
    """Matrices that, with some signs, add up to one that the hypothesis says is symmetric."""
    sides: Sequence[Term] = []
    if isinstance(hypothesis, AppliedPredicate):
        sides = (
            hypothesis.arguments if hypothesis.function in (sp.Q.symmetric, sp.Q.positive_definite) else []
        )
    elif isinstance(hypothesis, sp.Le | sp.Ge):
        sides = hypothesis.args
    elif isinstance(hypothesis, sp.Eq) and is_matrix(hypothesis.lhs):
        sides = [
            x for x, y in (hypothesis.args, hypothesis.args[::-1]) if is_matrix(x) and y == sp.Transpose(x)
        ]
    return [x for side in sides if is_matrix(side) for x in (side.args if side.is_MatAdd else [side])]


def symmetric_symbols(given: Sequence[Term]) -> set[Term]:
    """If cA plus symmetric matrices is symmetric, and c is not 0, then A is symmetric."""
    known = set[Term]()
    positive = {x.gts for x in given if isinstance(x, sp.Lt | sp.Gt) and x.lts == 0}
    for hypothesis in [*given] * len(given):
        terms = _terms(hypothesis)
        if len(unknown := [x for x in terms if not is_symmetric(x, known)]) == 1:
            number, matrices = sp.MatMul(*sp.MatMul.make_args(unknown[0])).as_coeff_matrices()
            is_scaled = all(x.is_nonzero or x in positive for x in sp.Mul.make_args(number))
            if is_scaled and len(matrices) == 1 and type(symbol := matrices[0]) is sp.MatrixSymbol:
                known |= {symbol} if symbol.rows == symbol.cols else set()
    return known
