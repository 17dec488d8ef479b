"""Lemmas of every kind that the appendices of SGD papers state, typed as a sympy user would.

A model wrote them from memory.
"""

from sympy import (
    E,
    Eq,
    Function,
    Identity,
    IndexedBase,
    MatrixSymbol,
    Max,
    Min,
    Product,
    Q,
    Rational,
    Sum,
    Trace,
    exp,
    log,
    oo,
    sqrt,
    symbols,
)

x, y, c, d, s, p, gamma, lam = symbols("x y c d s p gamma lambda", positive=True)
theta, z = symbols("theta z", real=True)
n, k, N = symbols("n k N", integer=True, positive=True)
i, j, t = symbols("i j t", integer=True, nonnegative=True)
a, b = IndexedBase("a", real=True), IndexedBase("b", real=True)
mu, eta = IndexedBase("mu", positive=True), IndexedBase("eta", positive=True)
u = Function("u", real=True)
A, B = MatrixSymbol("A", n, n), MatrixSymbol("B", n, n)
pd = Q.positive_definite

TRUE = [
    ("peak-of-contraction", x * (1 - x) ** n <= 1 / (E * n), [x <= 1]),
    ("squared-peak", x * (1 - x) ** (2 * n) <= 1 / (2 * n + 1), [x <= 1]),
    ("learned-share", 1 - (1 - x) ** n >= (1 - 1 / E) * Min(1, n * x), [x <= 1]),
    ("contraction-from-below", (1 - x) ** n >= exp(-2 * n * x), [x <= 0.5]),
    ("power-times-exp", x**s * exp(-c * x) <= (s / (c * E)) ** s, []),
    ("exp-quadratic", exp(z) <= 1 + z + z**2, [z <= 1]),
    ("log-pade", log(1 + x) >= 2 * x / (2 + x), []),
    ("young", x * y <= x**p / p + (p - 1) / p * y ** (p / (p - 1)), [p > 1]),
    ("subadditive-power", (x + y) ** p <= x**p + y**p, [p <= 1]),
    ("ridge-filter", lam * x**s / (x + lam) <= lam**s, [s <= 1]),
    ("quadratic-self-bound", x <= c**2 + 2 * d, [x <= c * sqrt(x) + d]),
    ("geometric-series", Sum((1 - gamma * lam) ** i, (i, 0, n - 1)) <= 1 / (gamma * lam), [gamma * lam <= 1]),
    ("geometric-infinite", Eq(Sum(x**i, (i, 0, oo)), 1 / (1 - x)), [x < 1]),
    ("weighted-geometric", Sum(i * x**i, (i, 0, n)) <= x / (1 - x) ** 2, [x < 1]),
    ("inverse-roots", Sum(1 / sqrt(i), (i, 1, n)) <= 2 * sqrt(n) - 1, []),
    ("head-of-power-law", Sum(i ** (-p), (i, 1, n)) <= n ** (1 - p) / (1 - p), [p < 1]),
    ("zeta-bound", Sum(i ** (-p), (i, 1, oo)) <= p / (p - 1), [p > 1]),
    ("growing-powers", Sum(i**p, (i, 1, n)) >= n ** (p + 1) / (p + 1), []),
    ("harmonic-window", Sum(1 / i, (i, k + 1, N)) <= log(N / k), [k <= N]),
    ("jensen-exp", exp(Sum(a[i], (i, 1, n)) / n) <= Sum(exp(a[i]), (i, 1, n)) / n, []),
    (
        "weighted-jensen",
        Sum(mu[i] * a[i], (i, 1, n)) ** 2 <= Sum(mu[i], (i, 1, n)) * Sum(mu[i] * a[i] ** 2, (i, 1, n)),
        [],
    ),
    (
        "descent-telescopes",
        Sum(mu[i], (i, 0, n - 1)) <= (u(0) - u(n)) / gamma + n * d,
        [u(t + 1) <= u(t) - gamma * mu[t] + gamma * d],
    ),
    (
        "chung",
        u(n) <= 4 * d / (n + 2),
        [u(0) <= 2 * d, u(t + 1) <= (1 - 2 / (t + 2)) * u(t) + 4 * d / (t + 2) ** 2],
    ),
    ("gronwall", u(n) <= exp(c * n) * u(0), [u(t) >= 0, u(t + 1) <= (1 + c) * u(t)]),
    ("weierstrass", Product(1 - eta[i], (i, 1, n)) >= 1 - Sum(eta[i], (i, 1, n)), [eta[i] <= 1]),
    ("shares-add-up", Sum(eta[i] * Product(1 - eta[j], (j, i + 1, n)), (i, 1, n)) <= 1, [eta[i] <= 1]),
    ("product-telescopes", Eq(Product(1 - 1 / (i + 1), (i, 1, n)), 1 / (n + 1)), []),
    (
        "adagrad-log",
        Sum(mu[i] / (1 + Sum(mu[j], (j, 1, i))), (i, 1, n)) <= log(1 + Sum(mu[i], (i, 1, n))),
        [],
    ),
    ("trace-cauchy-schwarz", Trace(A.T * B) ** 2 <= Trace(A.T * A) * Trace(B.T * B), []),
    ("trace-contracts", Trace((Identity(n) - gamma * A) * B) <= Trace(B), [pd(A), pd(B)]),
]

FALSE = [
    ("peak-too-low", x * (1 - x) ** n <= 1 / (3 * n), [x <= 1]),
    ("learned-share-too-high", 1 - (1 - x) ** n >= 0.64 * Min(1, n * x), [x <= 1]),
    ("from-below-no-cap", (1 - x) ** n >= exp(-2 * n * x), [x <= 0.9]),
    ("exp-quadratic-too-far", exp(z) <= 1 + z + z**2, [z <= 2]),
    ("subadditive-no-cap", (x + y) ** p <= x**p + y**p, [p <= 1.01]),
    ("inverse-roots-too-sharp", Sum(1 / sqrt(i), (i, 1, n)) >= 2 * sqrt(n) - Rational(145, 100), []),
    ("zeta-too-low", Sum(i ** (-p), (i, 1, oo)) <= 1 / (p - 1), [p > 1]),
    ("harmonic-off-by-one", Sum(1 / i, (i, k, N)) <= log(N / k), [k < N]),
    ("recursion-lost-factor", u(n) <= (1 - c) ** n * u(0) + d, [c <= 1, u(t + 1) <= (1 - c) * u(t) + d]),
    ("weierstrass-no-cap", Product(1 - eta[i], (i, 1, n)) >= 1 - Sum(eta[i], (i, 1, n)), []),
    ("max-for-min", (1 - (1 - x) ** n) / x >= Max(n, 1 / x) / 2, [x <= 1]),
    ("product-not-definite", pd(A * B + B * A), [pd(A), pd(B)]),
]
