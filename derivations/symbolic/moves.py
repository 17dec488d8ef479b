"""What follows an expectation: multiply out and name the parts, go to the eigenbasis, take the diagonal."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import ONE, Entries, new_index
from sgdlaws.derivations.matrices.symbols import OrthogonalMatrix, is_matrix, shape_of
from sgdlaws.derivations.matrices.writing import written
from sgdlaws.derivations.symbolic.computing import Computation, as_expression
from sgdlaws.derivations.tactics import eq, rhs
from sgdlaws.turns import TURN

Equations = Mapping[Term, Term] | None


def _rules(entries: Entries, using: Equations) -> Iterator[Term]:
    """Each equation entry by entry, solved for the longest term of its left side."""
    for left, right in (map(as_expression, pair) for pair in (using or {}).items()):
        if (shape := shape_of(left)) != shape_of(right):
            raise KernelError(f"{left} and {right} have different shapes")
        places = [ONE if side == 1 else new_index() for side in shape]
        old, new = (entries.entry(x, *places) if shape else entries.number(x) for x in (left, right))
        old = rhs(kernel.algebra(old))
        scale, longest = max(sp.Add.make_args(old), key=lambda x: (tm.depth(x), len(str(x)))).as_coeff_Mul()
        ranges = [(x, ONE, entries.size(side)) for x, side in zip(places, shape, strict=True) if x != 1]
        yield tm.for_each(ranges, eq(longest, (new - old) / scale + longest))


def _simplified(work: Computation, using: Equations) -> Term:
    rules = list(_rules(work.entries, using))
    return work.simplified(work.term, rules, [], rules)


def _entries(expression: Term, using: Equations) -> Entries:
    return Entries(expression, *(as_expression(x) for pair in (using or {}).items() for x in pair))


@TURN
def tidy(expression: Term, using: Equations = None) -> Term:
    """The expression multiplied out, with like terms collected and orthogonal matrices cancelled.

    `using={sigma**2 + Trace(K * C): ell}` replaces each left side by its right one, taking them to be equal.
    """
    expression = as_expression(expression)
    work = Computation(_entries(expression, using), expression)
    return work.in_matrices(_simplified(work, using))


@TURN
def to_eigenbasis(expression: Term, U: Term, names: Mapping[Term, Term]) -> Term:
    """Uᵀ A U for a square matrix A, Uᵀ v for a column, and a number as it is.

    `names` says what each symbol is in the basis: `{K: diag(mu), C: D, e: x}` means K = U diag(mu) Uᵀ,
    C = U D Uᵀ and e = U x.
    """
    if not isinstance(U, OrthogonalMatrix):
        raise KernelError(f"make the basis {U} with orthogonal(name, size)")

    def turned(value: Term, by: Term) -> Term:
        if not is_matrix(value):
            return value
        if value.rows != U.rows or value.cols not in (1, U.rows):
            raise KernelError(f"{value} is neither a column nor a square matrix of the size of {U}")
        return sp.MatMul(by, value) if value.cols == 1 else sp.MatMul(by, value, by.T)

    old = {symbol: turned(as_expression(new), U) for symbol, new in names.items()}
    return tidy(turned(as_expression(expression).xreplace(old), U.T))


@TURN
def diagonal(
    expression: Term,
    m: Term,
    names: Mapping[Term, Callable[[Term], Term]] | None = None,
    using: Equations = None,
    *,
    over: Sequence[Term] = (),
) -> Term:
    """Entry (m, m) of a square matrix or entry m of a column, counted from 1, with sums for the traces.

    An entry of a matrix D is written `IndexedBase("D")[m, n]`. With `names={D: c}`, one on the diagonal is
    `c[m]`, or `c(m)` if c is a function. `using` is as in `tidy`. Sums take their indices from `over`.
    """
    expression = as_expression(expression)
    for index in (m, *over):
        if not (isinstance(index, sp.Symbol) and index.is_integer):
            raise KernelError(f"the index {index} must be a symbol with integer=True")
    if is_matrix(expression) and expression.cols not in (1, expression.rows):
        raise KernelError(f"{expression} is neither a column nor a square matrix")
    entries = _entries(expression, using)
    work = Computation(entries, expression, *[entries.number(m)] * 2)

    def element(matrix: Term, j: Term, k: Term) -> Term:
        if matrix in (names or {}) and (j == k or matrix.cols == 1):
            name = (names or {})[matrix]
            return name[j] if isinstance(name, sp.IndexedBase) else name(j)
        if not isinstance(matrix, sp.MatrixSymbol):
            return matrix[j - 1, k - 1]
        return sp.IndexedBase(matrix.name)[j if matrix.cols == 1 else (j, k)]

    # No sum may take as its index a letter that a name brings in.
    brought = {
        sp.Dummy(): name if isinstance(name, sp.IndexedBase) else sp.S(name(m))
        for name in (names or {}).values()
    }
    return written(_simplified(work, using), entries.sources | brought, element, over)
