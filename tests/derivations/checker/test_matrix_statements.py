"""`prove` and `calc` on matrices of any size."""

from random import Random

import pytest
import sympy as sp
from sympy import Eq, Identity, MatrixSymbol, Q, Trace

from sgdlaws import calc, prove
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.reading.matrices import MatrixReading
from sgdlaws.derivations.reading.symmetry import symmetric_symbols
from sgdlaws.symbolic import dot, loewner, orthogonal, psd

n, m = sp.symbols("n m", integer=True, positive=True)
c, L = sp.symbols("c L", positive=True)
r = sp.Symbol("r", real=True)
A, B, C = (MatrixSymbol(name, n, n) for name in "ABC")
X, x, y = MatrixSymbol("X", n, m), MatrixSymbol("x", n, 1), MatrixSymbol("y", n, 1)
ONE, U, pd = Identity(n), orthogonal("U", n), Q.positive_definite


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (Eq(Trace(A * B * C), Trace(C * A * B)), []),
        (Eq(Trace(U.T * A * U), Trace(A)), []),
        (2 * (x.T * y)[0, 0] <= c * dot(x, x) + dot(y, y) / c, []),
        (Trace(A * B) <= Trace(A) * Trace(B), [pd(A), pd(B)]),
        (psd(X.T * A * X), [psd(A)]),
        (pd(ONE - c * A), [psd(A), c * Trace(A) < 1]),
        (Trace(A**2) <= L * Trace(A), [psd(A), loewner(A, L * ONE)]),
        (Trace(A) * Trace(A.inv()) >= n**2, [pd(A)]),
        (sp.Implies(Eq(A * B, B * A), Eq((A + B) * (A - B), A**2 - B**2)), []),
    ],
)
def test_true_lemmas_are_proved_with_no_axiom(statement, given):
    answer = prove(statement, given, seconds=120)
    assert (answer.status, answer.axioms) == ("proved", ())


def written_out(term, point):
    return term.xreplace(point).replace(Identity, lambda size: sp.ImmutableMatrix(sp.eye(size))).doit()


def holds(statement, point):
    """By sympy's own explicit matrices."""

    def value(term):
        return written_out(term, point)

    if isinstance(statement, sp.assumptions.AppliedPredicate):
        matrix = value(statement.arguments[0])
        return matrix.is_symmetric() and (statement.function == Q.symmetric or matrix.is_positive_definite)
    if not statement.lhs.is_Matrix:
        return bool(statement.func(value(statement.lhs), value(statement.rhs)))
    left, right = (value(side).as_explicit() for side in statement.args)
    gap = right - left if isinstance(statement, sp.Le) else left - right
    return gap.is_zero_matrix if isinstance(statement, Eq) else gap == gap.T and gap.is_positive_semidefinite


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (Eq(A * B, B * A), [psd(A), psd(B)]),
        (Eq(Trace(A * B), Trace(A * B.T)), []),
        (Trace(A**2) >= 0, []),
        (psd(A), [psd(A + A.T)]),  # its quadratic form is not negative, but it need not be symmetric
        (Q.symmetric(B), [loewner(A, B)]),
        (Q.symmetric(A), [psd(r * A)]),
        (pd(A), [psd(A)]),
        (pd(Trace(A) * ONE - A), [pd(A)]),  # only in one dimension
        (loewner(A**2, B**2), [psd(A), loewner(A, B)]),
        (Trace(A) ** 2 <= 5 * Trace(A**2), [pd(A)]),  # only from six
        (Trace(A.inv()) > 0, [Q.symmetric(A), Eq(A.inv(), B)]),
    ],
)
def test_a_counterexample_meets_every_hypothesis(statement, given):
    answer = prove(statement, given, seconds=120)
    assert answer.status == "refuted"
    assert all(holds(each, answer.counterexample) for each in given)
    assert not holds(statement, answer.counterexample)


@pytest.mark.parametrize(
    ("statement", "given", "message"),
    [
        (Trace(A.inv()) >= 0, [psd(A)], r"undefined at .* Q.invertible\(A\)"),
        (1 / Trace(A) > 0, [psd(A)], "undefined at"),
        (psd(A / r**2), [psd(A)], "undefined at .*r = 0"),
        (A[0, 1] ** 2 >= 0, [], "undefined at n = 1"),
        (Trace(A) > 0, [psd(A), Trace(A) < 0], "no witness"),
        (sp.Not(loewner(A, B)), [], "ambiguous"),
        (sp.Or(psd(A), psd(-A)), [], "only by And"),
        (Trace(sp.sqrt(A)) >= 0, [psd(A)], "must be an integer"),
        (Eq(sp.Sum(A[m - 1, m - 1], (m, 1, n - 1)), Trace(A)), [], "only if it is a trace"),
        (Trace(A) >= Trace(MatrixSymbol("A", m, m)), [], "both named A"),
        ("x^T A x >= 0", [], "no transposes"),
        ("(A B)^{T} = A^{T} B^{T}", ["A > 0", "B > 0"], "no transposes"),
    ],
)
def test_what_is_undefined_or_unreadable_is_refused(statement, given, message):
    with pytest.raises(ValueError, match=message):
        prove(statement, given, seconds=120)


def test_the_statement_is_shown_in_matrices_with_its_size():
    k = sp.Symbol("k")
    v, S = MatrixSymbol("v", k, 1), MatrixSymbol("S", k, k)
    verdict, given, _ = repr(prove((v.T * S * v)[0, 0] >= 0, [psd(S)])).splitlines()
    assert verdict.startswith("proved: Trace(v.T*S*v) >= 0")
    assert given == "  given: k integer; k >= 1; S >= 0"


def test_a_chain_in_the_semidefinite_order():
    links = [(x + y) * (x + y).T, ("=", x * x.T + x * y.T + y * x.T + y * y.T)]
    chain = calc([*links, ("<=", 2 * x * x.T + 2 * y * y.T)], seconds=120)
    assert chain.status == "proved"
    assert r"\preceq" in chain._repr_latex_()
    assert calc([*links, ("<=", x * x.T + y * y.T)]).reason.startswith("link 2 is false at")


def test_symmetry_is_inferred_only_where_it_follows():
    assert symmetric_symbols([loewner(A, B), loewner(c * A, L * ONE)]) == {A, B}
    assert symmetric_symbols([loewner(A, B), psd(r * C), psd(A + A.T), psd(X.T * C * X), Eq(A, B.T)]) == set()


@pytest.mark.parametrize("seed", range(8))
def test_the_kernel_is_given_the_number_that_sympy_computes(seed):
    random = Random(seed)
    point = {n: 3, m: 2, c: sp.Rational(2, 3)}
    for matrix in (A, B, X, x, y):
        point[matrix] = sp.ImmutableMatrix(3, point.get(matrix.cols, 1), lambda *_: random.randint(-3, 3))
    pieces = [A, B.T, ONE - c * A, X * X.T, x * y.T, A**2, Trace(B) * A]
    whole = random.choice(pieces) * random.choice(pieces) + random.choice(pieces).T / c
    written = (x.T * whole * y)[0, 0] if seed % 2 else Trace(whole)
    expected = written_out(Trace(x.T * whole * y) if seed % 2 else written, point)

    reading = MatrixReading([written], [])
    term = reading.term(written)
    for name, definition in reversed(reading.definitions.items()):
        term = term.xreplace({name: definition.rhs})
    at = {ours: point[theirs] for ours, theirs in reading.written.items()}
    for function, letter in reading.entries.sources.items():
        at[function] = lambda j, k, value=point[reading.letters[letter]]: value[j - 1, k - 1]
    assert Evaluator(at).rational(term) == expected
