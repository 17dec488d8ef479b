"""The source of every inequality: tr(Pᵀ S Q T) is an inner product of P and Q for semidefinite S and T."""

from dataclasses import dataclass
from functools import cache, partial

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.library import Fact
from sgdlaws.derivations.checker.matrices.polynomials import Polynomial, identity
from sgdlaws.derivations.checker.matrices.traces import Traces, indices, summed
from sgdlaws.derivations.kernel import Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import eq, le, lt, specialise
from sgdlaws.derivations.tactics.signs import square

_A, _B, _FIRST, _CROSS, _SECOND = (sp.Dummy(real=True) for _ in range(5))
_NINE = [sp.Dummy(real=True) for _ in range(9)]


def _combinations(first: Term, cross: Term, second: Term) -> list[tuple[Term, Term]]:
    return [(second, -cross), (cross, -first), (sp.S.One, -cross)]


@cache
def _discriminant() -> Theorem:
    """A quadratic form that is not negative at those three points has cross² ≤ first · second."""
    values = (
        a**2 * _FIRST + 2 * a * b * _CROSS + b**2 * _SECOND for a, b in _combinations(_FIRST, _CROSS, _SECOND)
    )
    premises = tm.Conj(le(0, _FIRST), le(0, _SECOND), *(le(0, x) for x in values))
    return kernel.arith(tm.Imp(premises, le(_CROSS**2, _FIRST * _SECOND)), theory="real")


@cache
def _commuting() -> Theorem:
    """The argument of `Form.commuting`, in numbers."""
    a, b, c, norm, first, second, product, up, down = _NINE
    signs = [le(0, x) for x in (norm, first, second, up, down)]
    sums = eq(c * norm, a * first + b * second), eq(c * product, b * up + a * down)
    premises = tm.Conj(lt(0, a), lt(0, b), *signs, *sums, le(product**2, first * up))
    cases = [tm.Imp(premises, tm.Imp(x, le(0, product))) for x in (lt(c, 0), eq(c, 0), lt(0, c))]
    return kernel.arith(tm.Imp(premises, le(0, product)), *(kernel.arith(x, theory="real") for x in cases))


@dataclass(frozen=True)
class Semidefinite:
    """`matrix` is F Fᵀ for its `factor` F. With an `inner` H, it is F (tr(H Hᵀ) I − H Hᵀ) Fᵀ."""

    matrix: Polynomial
    factor: Polynomial
    inner: Polynomial | None = None

    def seen_through(self, outer: Polynomial) -> "Semidefinite":
        return Semidefinite(outer @ self.matrix @ outer.T, outer @ self.factor)

    def less(self, other: "Semidefinite", trace: Term) -> "Semidefinite":
        """tr(S X) S − S X S, where this is S, the `other` is X, and tr(S X) is given."""
        matrix = self.matrix * trace + self.matrix @ other.matrix @ self.matrix * -1
        return Semidefinite(matrix, self.factor, self.factor.T @ other.factor)


def unit(size: Term) -> Semidefinite:
    return Semidefinite(identity(size), identity(size))


@dataclass(frozen=True)
class Form:
    traces: Traces
    left: Semidefinite
    right: Semidefinite  # which has no `inner`

    def value(self, first: Polynomial, second: Polynomial) -> Term:
        product = first.T @ self.left.matrix @ second @ self.right.matrix
        return self.traces.of(product)

    def cross(self, first: Polynomial, second: Polynomial) -> Term:
        return (self.value(first, second) + self.value(second, first)) / 2

    def _sum_of_squares(self, matrix: Polynomial) -> Theorem:
        entry, literal = self.traces.entries.entry, self.traces.literal
        root, inner = self.left.factor.T @ matrix @ self.right.factor, self.left.inner
        value, sizes = literal(root.T @ root), [root.rows, root.cols]
        if inner is None:
            term = entry(root.matrix(), *(places := indices(*sizes)))
        else:  # Lagrange's identity
            sizes += [inner.rows, inner.cols]
            (j, a, k, b), x, y = (places := indices(*sizes)), root.matrix(), inner.matrix()
            term = entry(x, j, a) * entry(y, k, b) - entry(x, k, a) * entry(y, j, b)
            value = value * literal(inner.T @ inner) - literal(root.T @ inner @ inner.T @ root)
        total = summed(square(kernel.formal(term)), list(zip(places, sizes, strict=True)))
        return kernel.arith(le(0, self.value(matrix, matrix)), total, *self.traces.links(value))

    def nonnegative(self, matrix: Polynomial) -> Fact:
        return Fact(formula(le(0, self.value(matrix, matrix))), partial(self._sum_of_squares, matrix))

    def cauchy_schwarz(self, first: Polynomial, second: Polynomial) -> Fact:
        gram = self.value(first, first), self.cross(first, second), self.value(second, second)
        statement = formula(le(gram[1] ** 2, gram[0] * gram[2]))

        def proof() -> Theorem:
            general = self._sum_of_squares(first * _A + second * _B)
            points = [(sp.S.One, sp.S.Zero), (sp.S.Zero, sp.S.One), *_combinations(*gram)]
            signs = (specialise(general, {_A: a, _B: b}) for a, b in points)
            law = specialise(_discriminant(), dict(zip((_FIRST, _CROSS, _SECOND), gram, strict=True)))
            return kernel.arith(statement, law, *signs)

        return Fact(statement, proof)

    def commuting(self, other: Semidefinite, weights: tuple[Term, Term, Term], matrix: Polynomial) -> Fact:
        """S S' is semidefinite if aS + bS' = cI for positive a and b, since cSS' = b S'SS' + a SS'S."""
        plain, beside = (Form(self.traces, x, self.right) for x in (unit(matrix.rows), other))
        up, down = other.matrix @ matrix, self.left.matrix @ matrix
        squares = [(plain, matrix), (self, matrix), (beside, matrix), (self, up), (beside, down)]
        product = self.cross(matrix, up)
        statement = formula(tm.Imp(tm.Conj(lt(0, weights[0]), lt(0, weights[1])), le(0, product)))

        def proof() -> Theorem:
            values = [form.value(x, x) for form, x in squares]
            numbers = [*weights, *values[:3], product, *values[3:]]
            law = specialise(_commuting(), dict(zip(_NINE, numbers, strict=True)))
            signs = [form.nonnegative(x).proof() for form, x in squares]
            return kernel.arith(statement, law, *signs, self.cauchy_schwarz(matrix, up).proof())

        return Fact(statement, proof)
