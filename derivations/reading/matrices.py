"""Statements about matrices of any size, as formulas of the kernel about their entries.

Each trace is a real variable, with a hypothesis that defines it. A symmetric X is positive semidefinite

- as a hypothesis, if X = G Gᵀ for some G, and definite if also X − εI = H Hᵀ for some H and ε > 0;
- as a conclusion, if vᵀXv ≥ 0 for a v of which nothing is known, and definite if vᵀXv > 0 whenever vᵀv > 0.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import sympy as sp
from sympy.assumptions import AppliedPredicate
from sympy.matrices.expressions.matexpr import MatrixElement

from sgdlaws.derivations.kernel import KernelError, formula, obligations
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import LARGEST_POWER, ONE, Entries, new_index
from sgdlaws.derivations.matrices.symbols import OrthogonalMatrix, RandomVector, SymmetricMatrix, is_matrix
from sgdlaws.derivations.reading.assumptions import Facts
from sgdlaws.derivations.reading.quadratic_forms import in_traces, is_sum_of_entries
from sgdlaws.derivations.reading.symmetry import is_symmetric, symmetric_symbols
from sgdlaws.derivations.reading.translation import Reading
from sgdlaws.derivations.tactics.writing import eq, le, lt

LARGEST_SIZE = 64  # of a side that is a number, since a witness is written out
_SIZED = (sp.MatrixSymbol, sp.Identity, sp.ZeroMatrix)


class Condition(NamedTuple):
    """What is said of a whole matrix. A semidefinite or definite one is symmetric."""

    kind: Literal["zero", "semidefinite", "definite"]
    matrix: Term


Part = Condition | Term  # or a formula of the kernel


def has_matrices(*written: object) -> bool:
    """Whether this reading is needed. Matrices with their entries written out are read as numbers."""
    found = [x for each in written if isinstance(each, sp.Basic) for x in each.atoms(sp.MatrixExpr)]
    is_explicit = any(isinstance(x, sp.MatrixBase) for x in found)
    return any(isinstance(x, sp.MatrixSymbol) for x in found) if is_explicit else bool(found)


def minus(left: Term, right: Term) -> Term:
    """Unevaluated, so that nothing cancels before it is known to be defined."""
    return left if isinstance(right, sp.ZeroMatrix) else sp.MatAdd(left, sp.MatMul(-ONE, right))


def new_matrix(rows: Term, columns: Term) -> Term:
    return sp.MatrixSymbol(sp.Dummy("G"), rows, columns)


class _Entries(Entries):
    """Of matrices that have been read, whose numbers are the kernel's already."""

    def number(self, value: Term) -> Term:
        return super().number(value) if isinstance(value, sp.Trace) else sp.S(value)


class MatrixReading(Reading):
    """A matrix that has been read is made of letters by sums, products and transposes, and nothing else."""

    def __init__(self, statements: Sequence[Term], given: Sequence[Term]) -> None:
        named = {x for each in (*statements, *given) for x in each.atoms(*_SIZED)}
        self.sizes = {side for x in named for side in x.shape if side.is_Symbol}
        super().__init__(self.sizes)
        self.entries = _Entries()
        self.letters: dict[Term, Term] = {}  # the reader's matrix for each letter
        self.meanings: dict[
            Term, Term
        ] = {}  # of each variable for a trace, and letter for an inverse or power
        self.shown: dict[Term, Term] = {}  # the reader's own form of those
        self.definitions: dict[Term, Term] = {}  # the hypothesis that defines each such variable
        self.duties: list[Term] = []  # what keeps defined all that has been read
        self.inverses: list[Term] = []  # the letters for those in all that has been read
        self._symmetric = symmetric_symbols(given)
        self._names: dict[Term, Term] = {}
        self._vectors: dict[Term, tuple[Term, Term]] = {}

    def _renamed(self, symbol: Term, sort: Facts) -> Term:
        """The tactics give letters such as n a range of their own, so they must not see the reader's."""
        self.own(symbol)
        return sp.Dummy(symbol.name, **sort)

    def _named(self, meaning: Term, shown: Term) -> Term:
        if meaning not in self._names:
            name = new_matrix(*meaning.shape) if is_matrix(meaning) else sp.Dummy("trace", real=True)
            if is_matrix(meaning) and is_symmetric(shown.base, self._symmetric):  # so is any power of it
                name = SymmetricMatrix(*name.args)
            self._names[meaning], self.meanings[name], self.shown[name] = name, meaning, shown
            if isinstance(meaning, MatrixElement):
                value = self.entries.entry(meaning.parent, meaning.i + 1, meaning.j + 1)
                self.definitions[name] = formula(eq(name, value))
            elif not is_matrix(meaning):
                self.definitions[name] = formula(eq(name, self.entries.number(meaning)))
        return self._names[meaning]

    def trace(self, *factors: Term) -> Term:
        """The variable for the trace of a product of matrices that have been read."""
        product = sp.Trace(sp.MatMul(*factors) if factors[1:] else factors[0])
        return self._named(product, product)

    def _translated(self, node: object) -> object:
        if is_sum_of_entries(node):  # as one trace, since the search learns from how the terms are grouped
            return self._named(
                sp.Trace(sp.MatMul(self.number(whole := in_traces(node)), sp.Identity(1))), whole
            )
        if isinstance(node, sp.Trace):
            return self._named(sp.Trace(self.matrix(node.arg)), node)
        if isinstance(node, MatrixElement):
            matrix, places = self.matrix(node.parent), [self.number(x) for x in node.args[1:]]
            if not all(map(tm.is_integer, places)):
                raise KernelError(f"the row and the column of {node} must be declared integers")
            self.duties += [le(0, x, side - 1) for x, side in zip(places, matrix.shape, strict=True)]
            return self._named(
                sp.Trace(matrix) if matrix.shape == (1, 1) else MatrixElement(matrix, *places), node
            )
        if is_matrix(node):
            if (matrix := self.matrix(node)).shape != (1, 1):
                raise KernelError(
                    f"the matrix {node} stands where a number should. A relation between matrices may be "
                    "joined to others only by And"
                )
            return self._named(sp.Trace(matrix), node)
        if isinstance(node, tm.Mean):
            raise KernelError(f"beside matrices, write expect(...) in place of {node}")
        if isinstance(node, tm.ForAll | tm.Total | sp.Product) and node.has(sp.MatrixExpr):
            raise KernelError(f"the checker reads no matrix inside {type(node).__name__}")
        return super()._translated(node)

    def call(self, thing: Term, function: Term, facts: Facts, arguments: tuple[Term, ...]) -> Term:
        raise KernelError(
            f"{thing} is an array or a function, which cannot be mixed with matrices: use a symbol"
        )

    def number(self, node: Term) -> Term:
        self.duties += obligations(term := self.term(node))
        return term

    def _side(self, side: Term) -> Term:
        if side not in self.sizes and not (side.is_Integer and 1 <= side <= LARGEST_SIZE):
            raise KernelError(
                f"the side of a matrix must be a symbol, or from 1 to {LARGEST_SIZE}, not {side}"
            )
        return self.term(side)

    def matrix(self, node: Term) -> Term:
        if issubclass(head := type(node), RandomVector):
            raise KernelError(f"{node} is random, so it can stand only inside expect(...)")
        if head in (sp.MatAdd, sp.MatMul, sp.Transpose):
            return head(*(self.matrix(x) if is_matrix(x) else self.number(x) for x in node.args))
        if head in (sp.Identity, sp.ZeroMatrix):
            return head(*map(self._side, node.args))
        if head in (sp.MatPow, sp.Inverse):
            return self._power(node.base, node.exp)
        if head in (sp.MatrixSymbol, SymmetricMatrix, OrthogonalMatrix) and not node.has(sp.IndexedBase):
            kind = SymmetricMatrix if head is SymmetricMatrix or node in self._symmetric else sp.MatrixSymbol
            letter = kind(node.name, *map(self._side, node.shape))
            if any(x.name == node.name and x != node for x in self.letters.values()):
                raise KernelError(f"two different matrices are both named {node.name}")
            self.letters[letter] = node
            return letter
        raise KernelError(
            f"the checker reads no {head.__name__} in a statement: {node}. It knows MatrixSymbol, Identity, "
            "sums, products, transposes, traces, entries and integer powers"
        )

    def _power(self, base: Term, exponent: Term) -> Term:
        if base.shape == (1, 1):
            return sp.MatMul(self.number(sp.Pow(sp.Trace(base), exponent, evaluate=False)), sp.Identity(1))
        if isinstance(base, sp.Transpose):
            return sp.Transpose(self._power(base.arg, exponent))
        matrix, count = self.matrix(base), self.number(exponent)
        if not tm.is_integer(count):
            raise KernelError(f"the power of a matrix must be an integer, and {exponent} may not be one")
        if not count.is_Integer or abs(count) > LARGEST_POWER:
            self.duties.append(le(0, count))
            return self._named(sp.MatPow(matrix, count), sp.MatPow(base, exponent))
        if count < 0:
            self.inverses.append(matrix := self._named(sp.Inverse(matrix), sp.Inverse(base)))
        return sp.MatMul(*[matrix] * abs(count)) if count else sp.Identity(matrix.rows)

    def inverse_laws(self, letter: Term) -> list[Condition]:
        """What may be assumed once the matrix is known to have an inverse."""
        pair = (letter, self.meanings[letter].arg)
        return [Condition("zero", minus(sp.MatMul(*x), sp.Identity(letter.rows))) for x in (pair, pair[::-1])]

    def _predicate(self, name: Term, written: Term, *, assumed: bool) -> list[Condition]:
        if not is_matrix(written) or written.rows != written.cols:
            raise KernelError(f"{name} takes a square matrix, not {written}")
        matrix = self.matrix(written)
        if name == sp.Q.symmetric:
            return [Condition("zero", minus(matrix, sp.Transpose(matrix)))]
        if name == sp.Q.positive_definite:
            self.note("a positive definite matrix is read as symmetric too")
            return [Condition("definite", matrix)]
        if name == sp.Q.orthogonal:
            products = (sp.MatMul(matrix, sp.Transpose(matrix)), sp.MatMul(sp.Transpose(matrix), matrix))
            return [Condition("zero", minus(x, sp.Identity(matrix.rows))) for x in products]
        if name == sp.Q.invertible and assumed:
            return [Condition("zero", sp.MatMul(sp.S.Zero, self._power(written, -ONE)))]
        raise KernelError(
            f"the checker does not read {name}. It knows Q.symmetric, Q.positive_definite, Q.orthogonal, "
            "and Q.invertible as a hypothesis"
        )

    def parts(self, written: Term, *, assumed: bool) -> Sequence[Part]:
        """One conjunct of a statement or of a hypothesis."""
        if isinstance(written, AppliedPredicate) and has_matrices(written):
            return self._predicate(written.function, written.arguments[0], assumed=assumed)
        shapes = [x.shape for x in written.args if is_matrix(x)] if written.is_Relational else []
        if set(shapes) <= {(1, 1)}:
            self.duties += obligations(found := self.formula(written))
            return [found]
        sides = [sp.ZeroMatrix(*shapes[0]) if x == 0 else x for x in written.args]
        if not all(is_matrix(x) and x.shape == shapes[0] for x in sides):
            raise KernelError(f"the two sides of {written} have different shapes")
        gap = minus(*map(self.matrix, sides if isinstance(written, sp.Ge) else sides[::-1]))
        if isinstance(written, sp.Eq):
            return [Condition("zero", gap)]
        if isinstance(written, sp.Ne):
            return [formula(lt(0, self.trace(sp.Transpose(gap), gap)))]
        if isinstance(written, sp.Lt | sp.Gt):  # which is also what sympy makes of Not(A <= B)
            raise KernelError(
                f"{written} is ambiguous between matrices: write Q.positive_definite of the gap"
            )
        if gap.rows != gap.cols:
            raise KernelError(f"the semidefinite order is between square matrices, and {written} is not")
        self.note("between matrices, A <= B says that B - A is symmetric and positive semidefinite")
        return [Condition("semidefinite", gap)]

    def vanishing(self, matrix: Term) -> Term:
        """The formula that every entry is 0. It has one ∀ for each side that is not 1."""
        j, k = (ONE if side == 1 else new_index() for side in matrix.shape)
        ranges = [(x, ONE, side) for x, side in zip((j, k), matrix.shape, strict=True) if side != 1]
        return formula(tm.for_each(ranges, eq(self.entries.entry(matrix, j, k), 0)))

    def vectors(self, size: Term) -> tuple[Term, Term]:
        """Two columns that no hypothesis speaks of."""
        return self._vectors.setdefault(size, (new_matrix(size, 1), new_matrix(size, 1)))

    def conclusion(self, part: Part) -> Term:
        """The formula to prove."""
        if not isinstance(part, Condition):
            return part
        matrix, u, v = part.matrix, self.vectors(part.matrix.rows)[0], self.vectors(part.matrix.cols)[1]

        def form(left: Term, right: Term) -> Term:
            return self.trace(left.T, matrix, right)

        if part.kind == "zero":  # the first says it all; the others let an equation join a chain of ≤
            pairs = [(u, v), (v, u), (v, v)] if matrix.rows == matrix.cols else [(u, v)]
            return formula(tm.Conj(*(eq(form(*pair), 0) for pair in pairs)))
        sign = le(0, form(v, v))
        if part.kind == "definite":
            sign = tm.Imp(lt(0, self.trace(v.T, v)), lt(0, form(v, v)))
        return formula(tm.Conj(eq(form(u, v), form(v, u)), sign))


class Assumptions:
    """Hypotheses, in the forms in which the kernel may use them."""

    def __init__(self, reading: MatrixReading) -> None:
        self.reading = reading
        self.formulas: list[Term] = []  # about numbers
        self.zeros: dict[Term, Term] = {}  # each matrix that vanishes, and the formula that says so
        self.factors: dict[Term, Term] = {}  # the G of each matrix that is G Gᵀ

    def add(self, part: Part) -> None:
        if not isinstance(part, Condition):
            self.formulas.append(part)
        elif part.kind == "zero":
            self.zeros[part.matrix] = self.reading.vanishing(part.matrix)
        elif part.matrix.shape == (1, 1):
            self.add(formula((lt if part.kind == "definite" else le)(0, self.reading.trace(part.matrix))))
        else:
            self.add(Condition("zero", minus(part.matrix, sp.Transpose(part.matrix))))
            self._factor(part.matrix)
            if part.kind == "definite":
                self.add(formula(lt(0, margin := sp.Dummy("margin", real=True))))
                self._factor(minus(part.matrix, sp.MatMul(margin, sp.Identity(part.matrix.rows))))

    def _factor(self, matrix: Term) -> None:
        factor: Term = self.factors.setdefault(matrix, new_matrix(*matrix.shape))
        self.add(Condition("zero", minus(sp.MatMul(factor, factor.T), matrix)))

    @property
    def everything(self) -> list[Term]:
        return [*self.formulas, *self.zeros.values(), *self.reading.definitions.values()]
