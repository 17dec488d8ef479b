"""Lemmas on traces, quadratic forms and the semidefinite order, as (name, statement, given).

A model wrote them from memory. Every third true one is in `HELD_OUT`, and was not run to tune the search.
"""

from sympy import Eq, Identity, MatrixSymbol, Q, Trace, sqrt, symbols

from sgdlaws.symbolic import dot, loewner, psd

n, m = symbols("n m", integer=True, positive=True)
c, gamma, mu, L = symbols("c gamma mu L", positive=True)
A, B, C = (MatrixSymbol(name, n, n) for name in "ABC")
X, Y = (MatrixSymbol(name, n, m) for name in "XY")
x, y, z = (MatrixSymbol(name, n, 1) for name in "xyz")
ONE, pd = Identity(n), Q.positive_definite
STEP = ONE - gamma * A


def form(left, matrix, right):  # type: ignore[no-untyped-def]
    return (left.T * matrix * right)[0, 0]


def square(vector):  # type: ignore[no-untyped-def]
    return (vector.T * vector)[0, 0]


_ALL = [
    ("cyclic", Eq(Trace(A * B * C), Trace(C * A * B)), []),
    ("frobenius", Trace(X.T * X) >= 0, []),
    ("three-symmetric", Eq(Trace(A * B * C), Trace(A * C * B)), [Eq(A, A.T), Q.symmetric(B), psd(C)]),
    ("cauchy-schwarz", Trace(X.T * Y) ** 2 <= Trace(X.T * X) * Trace(Y.T * Y), []),
    ("young", 2 * (x.T * y)[0, 0] <= c * square(x) + square(y) / c, []),
    ("weighted-cauchy-schwarz", form(x, A, y) ** 2 <= form(x, A, x) * form(y, A, y), [pd(A)]),
    ("three-squares", square(x + y + z) <= 3 * (square(x) + square(y) + square(z)), []),
    ("congruence", loewner(X.T * A * X, X.T * B * X), [loewner(A, B)]),
    ("outer-young", loewner(x * y.T + y * x.T, c * x * x.T + y * y.T / c), []),
    ("trace-product", Trace(A * B) <= Trace(A) * Trace(B), [pd(A), pd(B)]),
    ("below-trace", loewner(A, Trace(A) * ONE), [psd(A)]),
    ("fourth-moment", loewner(A * B * A, Trace(A * B) * A), [psd(A), psd(B)]),
    ("trace-monotone", Trace(C * A) <= Trace(C * B), [psd(C), loewner(A, B)]),
    ("step-contracts", pd(ONE - STEP**2), [pd(A), gamma * Trace(A) < 2]),
    ("trace-operator-norm", Trace(A * B) <= L * Trace(B), [psd(B), loewner(A, L * ONE)]),
    ("co-coercive", square(A * x) <= L * form(x, A, x), [psd(A), loewner(A, L * ONE)]),
    ("triangle", sqrt(dot(x + y, x + y)) <= sqrt(dot(x, x)) + sqrt(dot(y, y)), []),
    ("descent", square(STEP * x) <= square(x) - gamma * form(x, A, x), [psd(A), loewner(gamma * A, ONE)]),
    ("dual-norm", dot(x, y) ** 2 <= form(x, A, x) * form(y, A.inv(), y), [pd(A)]),
    ("interleaved", Trace(A * B * A * B) <= Trace(A**2 * B**2), [Q.symmetric(A), Q.symmetric(B)]),
    ("submultiplicative", Trace((A * X).T * A * X) <= Trace(A.T * A) * Trace(X.T * X), []),
    (
        "linear-rate",
        loewner(STEP**2, (1 - gamma * mu) ** 2 * ONE),
        [loewner(mu * ONE, A), loewner(A, L * ONE), gamma * L <= 1],
    ),
    ("inverse-reverses", loewner(B.inv(), A.inv()), [pd(A), loewner(A, B)]),
    ("square-monotone-in-trace", Trace(A**2) <= Trace(B**2), [psd(A), loewner(A, B)]),
]
TRUE = [lemma for place, lemma in enumerate(_ALL, 1) if place % 3]
HELD_OUT = _ALL[2::3]

FALSE = [
    ("not-cyclic", Eq(Trace(A * B * C), Trace(A * C * B)), []),
    ("square-of-any", Trace(A**2) >= 0, []),
    ("binomial", Eq((A + B) ** 2, A**2 + 2 * A * B + B**2), [psd(A), psd(B)]),
    ("one-not-psd", Trace(A * B) <= Trace(A) * Trace(B), [pd(A)]),
    ("square-monotone", loewner(A**2, B**2), [psd(A), loewner(A, B)]),
    ("anticommutator", psd(A * B + B * A), [pd(A), pd(B)]),
    ("three-psd", Trace(A * B * C) >= 0, [pd(A), pd(B), pd(C)]),
    ("two-for-three", square(x + y + z) <= 2 * (square(x) + square(y) + square(z)), []),
    ("step-too-long", loewner(STEP**2, ONE), [pd(A), gamma * Trace(A) <= 3]),
    ("dimension-free", Trace(A) ** 2 <= 5 * Trace(A**2), [pd(A)]),
    ("rayleigh-mean", n * form(x, A, x) <= Trace(A), [pd(A), Eq(square(x), 1)]),
    ("sandwich", loewner(STEP * B * STEP, B), [psd(A), psd(B), loewner(gamma * A, ONE)]),
]
