"""The entries of a matrix expression, as terms of the kernel. This translation is trusted.

Rows and columns count from 1, as the ledger's do. What is not built from sums and products, such as an
inverse or a sine, becomes a function about which nothing is known, and `writing.py` puts it back.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import count

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.diagonal import DiagMatrix, DiagonalMatrix, DiagonalOf
from sympy.matrices.expressions.matexpr import MatrixElement

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.symbols import FlatMatrix, OrthogonalMatrix, SymmetricMatrix, is_matrix

ONE = sp.S.One
LARGEST_POWER = 16  # of a matrix; a higher one is not multiplied out
KEPT = {sp.exp: tm.Exp, sp.log: tm.Log, sp.Abs: tm.Abs, sp.floor: tm.Floor, sp.KroneckerDelta: tm.Delta}
_SERIAL = count()


@cache
def _variable(source: Term, integer: bool) -> Term:
    return sp.Dummy(f"v_{source}", **{"integer" if integer else "real": True})


@cache
def _function(source: Term, symmetric: bool) -> Term:
    name = f"{source}#{next(_SERIAL)}"  # sympy tells undefined functions apart by name alone
    return kernel.gaussian_vectors(name, name)[1] if symmetric else sp.Function(name, real=True)


def new_index() -> Term:
    return sp.Dummy("index", integer=True)


def _counting(expression: Term) -> Iterator[Term]:
    """The symbols that stand for sizes and places, which are integers however they were declared."""
    for part in sp.preorder_traversal(expression):
        places = part.shape if is_matrix(part) else part.args[1:] if isinstance(part, MatrixElement) else ()
        for place in part.limits if isinstance(part, sp.Sum) else places:
            yield from sp.S(place).free_symbols


class Entries:
    """Translates expressions, and gathers the `conditions` under which they are defined."""

    def __init__(self, *expressions: Term) -> None:
        self.integers = {symbol for expression in expressions for symbol in _counting(expression)}
        self.symmetric: set[Term] = set()  # plain matrix symbols that are known to be symmetric
        self.sources: dict[Term, Term] = {}  # what each of the kernel's variables and functions stands for
        self.conditions: dict[Term, None] = {}
        self.identities: dict[Term, None] = {}  # of the orthogonal matrices
        self._bound: dict[Term, Term] = {}
        self._ranges: list[tm.Range] = []

    def require(self, condition: Term) -> None:
        ranges = self._ranges if any(x[0] in tm.free(condition) for x in self._ranges) else []
        self.conditions[kernel.formula(tm.for_each(ranges, condition))] = None

    def size(self, size: Term) -> Term:
        self.integers |= sp.S(size).free_symbols
        self.require(tm.relation(sp.Le, ONE, found := self.number(size)))
        return found

    @contextmanager
    def _inside(self, limits: tm.Range) -> Iterator[None]:
        self._ranges.append(limits)
        yield
        self._ranges.pop()

    @contextmanager
    def _binding(self, values: dict[Term, Term]) -> Iterator[None]:
        outer, self._bound = self._bound, self._bound | values
        yield
        self._bound = outer

    def over(self, size: Term, body: Callable[[Term], Term]) -> Term:
        """The sum of `body` over 1, …, size."""
        if size == 1:
            return body(ONE)
        limits = (new_index(), ONE, self.size(size))
        with self._inside(limits):
            return tm.total([limits], body(limits[0]))

    def number(self, value: Term) -> Term:
        value = sp.S(value)
        head, args = type(value), value.args
        if value.is_Rational or value in self._bound:
            return self._bound.get(value, value)
        if value.is_Float:  # left as a symbol, 0.5 + 0.5 would not be 1
            return sp.Rational(str(value))
        if is_matrix(value) or not isinstance(value, sp.Expr):
            raise KernelError(f"expected a number, got {value}")
        if head in (sp.Add, sp.Mul):
            return head(*map(self.number, args))
        if head is sp.Pow and args[1].is_negative and args[1].is_Integer:
            self.require(tm.relation(sp.Ne, base := self.number(args[0]), 0))
            return formal(tm.Inv(base) ** -args[1])
        if head in (sp.Pow, sp.Min, sp.Max, *KEPT):
            parts = list(map(self.number, args))
            return formal(KEPT[head](*parts) if head in KEPT else head(*parts, evaluate=False))
        if head is sp.Trace:
            return self.over(args[0].rows, lambda j: self.entry(args[0], j, j))
        if head is MatrixElement:
            return self.entry(args[0], *map(self._place, args[1:], args[0].shape))
        if head is sp.Sum and all(len(x) == 3 and not x.has(sp.oo, -sp.oo) for x in value.limits):
            return self._sum(value.function, list(value.limits))
        if head is sp.Indexed:
            return self.leaf(value.base, *map(self.number, value.indices))
        if isinstance(value, AppliedUndef):
            return self.leaf(head, *map(self.number, args))
        return self.leaf(value)

    def _place(self, index: Term, size: Term) -> Term:
        self.require(tm.within(place := self.number(index + 1), ONE, self.size(size)))
        return place

    def _sum(self, body: Term, limits: list[Term]) -> Term:
        if not limits:
            return self.number(body)
        symbol, first, last = limits[-1]
        # sympy counts the entries of a matrix from 0, so such a sum is moved to count from 1.
        shift = int(any(symbol in element.args[1:] for element in body.atoms(MatrixElement)))
        index, first, last = new_index(), self.number(first + shift), self.number(last + shift)
        self.require(tm.relation(sp.Le, first - 1, last))
        with self._inside((index, first, last)), self._binding({symbol: index - shift}):
            return tm.total([(index, first, last)], self._sum(body, limits[:-1]))

    def entry(self, matrix: Term, j: Term, k: Term) -> Term:
        args = matrix.args
        if isinstance(matrix, sp.MatAdd | sp.HadamardProduct):
            combine = sp.Add if isinstance(matrix, sp.MatAdd) else sp.Mul
            return combine(*(self.entry(part, j, k) for part in args))
        if isinstance(matrix, sp.MatMul):
            scale = sp.Mul(*(self.number(x) for x in args if not is_matrix(x)))
            return scale * self._product([x for x in args if is_matrix(x)], j, k)
        if type(matrix) is sp.MatPow and args[1].is_Integer and 0 < args[1] <= LARGEST_POWER:
            return self._product([args[0]] * args[1], j, k)
        if isinstance(matrix, sp.HadamardPower) and is_matrix(args[0]) and args[1].is_Integer and args[1] > 0:
            return self.entry(args[0], j, k) ** args[1]
        if isinstance(matrix, sp.Transpose):
            return self.entry(args[0], k, j)
        if isinstance(matrix, sp.Identity | sp.ZeroMatrix | sp.OneMatrix):
            return tm.Delta(j, k) if matrix.is_Identity else sp.S(int(isinstance(matrix, sp.OneMatrix)))
        if isinstance(matrix, DiagMatrix):
            return tm.Delta(j, k) * self.entry(args[0], *((j, ONE) if args[0].cols == 1 else (ONE, j)))
        if isinstance(matrix, DiagonalOf) or (isinstance(matrix, DiagonalMatrix) and matrix.is_square):
            return self.entry(args[0], j, j) * (1 if isinstance(matrix, DiagonalOf) else tm.Delta(j, k))
        if isinstance(matrix, sp.MatrixSlice) and args[1][2] == args[2][2] == 1:
            starts = zip((j, k), args[1:], matrix.parent.shape, strict=True)
            return self.entry(args[0], *(x + self._place(cut[0], size) - 1 for x, cut, size in starts))
        if isinstance(matrix, sp.FunctionMatrix):
            with self._binding(dict(zip(matrix.lamda.variables, (j - 1, k - 1), strict=True))):
                return self.number(matrix.lamda.expr)
        if isinstance(matrix, sp.MatrixSymbol) and isinstance(args[0], sp.IndexedBase):
            return self.leaf(args[0], j)
        if isinstance(matrix, OrthogonalMatrix):
            self._orthogonality(matrix)
        return self.leaf(matrix, j, k)

    def _product(self, factors: list[Term], j: Term, k: Term) -> Term:
        first, *rest = factors
        if not rest:
            return self.entry(first, j, k)
        return self.over(first.cols, lambda n: self.entry(first, j, n) * self._product(rest, n, k))

    def _orthogonality(self, matrix: Term) -> None:
        size = self.size(matrix.rows)
        a, b, n = (tm.reserved("orthogonal", place, True) for place in range(3))
        laws = [
            (tm.total([(n, ONE, size)], self.leaf(matrix, *x) * self.leaf(matrix, *y)), tm.Delta(a, b))
            for x, y in (((n, a), (n, b)), ((a, n), (b, n)))
        ]
        laws += [(self.leaf(matrix, a, b) ** 2, 1 / size)] if isinstance(matrix, FlatMatrix) else []
        for law in laws:
            both = [(a, ONE, size), (b, ONE, size)]
            self.identities[kernel.formula(tm.for_each(both, tm.relation(sp.Eq, *law)))] = None

    def leaf(self, source: Term, *indices: Term) -> Term:
        """A symbol, an entry of a matrix or an array, a call, or something that is not taken apart."""
        is_compound = isinstance(source, sp.Basic) and not isinstance(source, sp.IndexedBase)
        if is_compound and source.free_symbols & self._bound.keys():
            raise KernelError(f"{source} cannot be read inside a sum over an index that it depends on")
        if not indices:
            is_whole = source.is_Symbol and (source.is_integer or source in self.integers)
            head = _variable(source, bool(is_whole))
        else:
            head = _function(source, isinstance(source, SymmetricMatrix) or source in self.symmetric)
        self.sources[head] = source
        return head(*indices) if indices else head
