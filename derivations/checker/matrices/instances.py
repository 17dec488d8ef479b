"""A statement at explicit rational matrices, in exact arithmetic. `refuted` trusts this, and no theorem."""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import add, mul
from typing import cast

import sympy as sp
from flint import fmpq, fmpq_mat

from sgdlaws.derivations.checker.evaluator import Evaluator
from sgdlaws.derivations.checker.points import to_sympy
from sgdlaws.derivations.evaluation import NoValueError, UndefinedError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.symbols import is_matrix
from sgdlaws.derivations.reading.matrices import Condition, MatrixReading, Part

_LARGEST_EXPONENT = 1000


def diagonal(entries: Sequence[fmpq | int]) -> fmpq_mat:
    return fmpq_mat([[x if j == k else 0 for j in range(len(entries))] for k, x in enumerate(entries)])


def explicit(matrix: fmpq_mat) -> Term:
    return sp.ImmutableMatrix([[to_sympy(x) for x in row] for row in matrix.tolist()])


def _meets(kind: str, matrix: fmpq_mat) -> bool:
    """The eigenvalues of a symmetric X are real, so their signs show in the coefficients of det(tI + X)."""
    if kind == "zero":
        return not any(matrix.entries())
    if matrix != matrix.transpose():
        return False
    return all(x > 0 if kind == "definite" else x >= 0 for x in (-matrix).charpoly().coeffs())


class Instance:
    """`choose` gives the value of a letter, the first time that it is needed."""

    def __init__(
        self,
        reading: MatrixReading,
        numbers: dict[Term, Term],
        choose: Callable[["Instance", Term], fmpq_mat],
    ) -> None:
        self.reading, self.numbers, self._choose = reading, dict(numbers), choose
        self.matrices: dict[Term, fmpq_mat] = {}
        self._evaluator = Evaluator(self.numbers)

    def _with_traces(self, term: Term) -> Term:
        for name, meaning in self.reading.meanings.items():
            if name in tm.free(term) and name not in self.numbers:
                matrix = self.matrix(meaning.args[0])
                places = [tuple(int(self.number(x)) for x in meaning.args[1:])]
                if isinstance(meaning, sp.Trace):
                    places = [(j, j) for j in range(matrix.nrows())]
                elif not (0 <= places[0][0] < matrix.nrows() and 0 <= places[0][1] < matrix.ncols()):
                    raise UndefinedError("an entry lies outside its matrix")
                self.numbers[name] = to_sympy(sum((matrix[j, k] for j, k in places), fmpq()))
        return term

    def number(self, term: Term) -> fmpq:
        value = term if term.is_Rational else self.numbers.get(term)
        if value is None and (value := self._evaluator.rational(self._with_traces(term))) is None:
            raise NoValueError("a matrix is not rational")
        return fmpq(value.p, value.q)

    def shape(self, matrix: Term) -> tuple[int, int]:
        return int(self.number(sp.S(matrix.rows))), int(self.number(sp.S(matrix.cols)))

    def matrix(self, node: Term) -> fmpq_mat:
        """Raises `UndefinedError` at the inverse of a singular matrix."""
        if isinstance(node, sp.MatAdd | sp.MatMul):
            parts = (self.matrix(x) if is_matrix(x) else self.number(x) for x in node.args)
            return cast(fmpq_mat, reduce(add if isinstance(node, sp.MatAdd) else mul, parts))
        if isinstance(node, sp.Transpose):
            return self.matrix(node.arg).transpose()
        if isinstance(node, sp.Identity | sp.ZeroMatrix):
            return diagonal([1] * self.shape(node)[0]) if node.is_Identity else fmpq_mat(*self.shape(node))
        if node not in self.matrices:
            power = self.reading.meanings.get(node)
            self.matrices[node] = self._choose(self, node) if power is None else self._power(power)
        return self.matrices[node]

    def _power(self, power: Term) -> fmpq_mat:
        base, exponent = self.matrix(power.base), int(self.number(power.exp))
        if abs(exponent) > _LARGEST_EXPONENT:
            raise NoValueError("a power is too high")
        if exponent < 0 and base.det() == 0:
            raise UndefinedError("a singular matrix has no inverse")
        return (base if exponent >= 0 else base.inv()) ** abs(exponent)

    def truth(self, part: Part) -> bool | None:
        """None if it is undefined or cannot be decided."""
        try:
            if isinstance(part, Condition):
                return _meets(part.kind, self.matrix(part.matrix))
            return self._evaluator.truth(self._with_traces(part))
        except (NoValueError, UndefinedError):
            return None
