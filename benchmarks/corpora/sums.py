"""Lemmas on sums, products and recurrences, of the kinds in SGD papers, as (name, statement, given).

A model wrote them from memory.
"""

from sympy import (
    Abs,
    Eq,
    Function,
    IndexedBase,
    Max,
    Min,
    Product,
    Rational,
    Sum,
    exp,
    log,
    oo,
    sqrt,
    symbols,
)

x, c, d, q, p, G, D, gamma, sigma = symbols("x c d q p G D gamma sigma", positive=True)
n, k, N = symbols("n k N", integer=True, positive=True)
i, j, t = symbols("i j t", integer=True, nonnegative=True)
a, b = IndexedBase("a", real=True), IndexedBase("b", real=True)
w, eta = IndexedBase("w", positive=True), IndexedBase("eta", positive=True)
u, r = Function("u", real=True), Function("r", nonnegative=True)
ALL, STEPS = (i, 1, n), (i, 0, n - 1)
SO_FAR, SQUARES = Sum(w[j], (j, 1, i)), Sum(a[j] ** 2, (j, 1, i))
LATER = Product(1 - eta[j], (j, i + 1, n))
DESCENT = r(t + 1) <= r(t) - gamma * w[t] + gamma**2 * sigma
CHUNG = r(t + 1) <= (1 - 2 / (t + 3)) * r(t) + d / (t + 3) ** 2

_TRUE = [
    # Against an integral.
    ("inverse-squares-lower", Sum(1 / i**2, (i, k, N)) >= 1 / k - 1 / (N + 1), [k <= N]),
    ("harmonic-upper", Sum(1 / (i + 1), STEPS) <= 1 + log(n), []),
    ("harmonic-window", Sum(1 / i, (i, k + 1, N)) <= log(N / k), [k <= N]),
    ("roots-lower", Sum(1 / sqrt(i), ALL) >= 2 * (sqrt(n + 1) - 1), []),
    ("head-power", Sum(i**-p, ALL) <= n ** (1 - p) / (1 - p), [p < 1]),
    ("growing-power", Sum(i**p, ALL) >= n ** (p + 1) / (p + 1), []),
    ("zeta-partial", Sum(i**-p, ALL) <= p / (p - 1), [p > 1]),
    ("three-halves", Sum(1 / (i * sqrt(i)), ALL) <= 3, []),
    ("shifted-squares", Sum(1 / (i + c) ** 2, ALL) <= 1 / c, []),
    # Geometric and infinite.
    ("geometric-noise", Sum(gamma**2 * (1 - gamma * c) ** (2 * i), STEPS) <= gamma / c, [gamma * c <= 1]),
    ("geometric-series", Eq(Sum(q**i, (i, 0, oo)), 1 / (1 - q)), [q < 1]),
    ("weighted-series", Sum(i * q**i, (i, 1, oo)) <= 1 / (1 - q) ** 2, [q < 1]),
    ("zeta-series", Sum(i**-p, (i, 1, oo)) <= 1 + 1 / (p - 1), [p > 1]),
    ("tail-series-lower", Sum(i**-p, (i, k, oo)) >= k ** (1 - p) / (p - 1), [p > 1]),
    ("exponential-series", Sum(exp(-c * i), (i, 1, oo)) <= 1 / c, []),
    ("momentum-bounded", Sum(q ** (n - i) * a[i], ALL) <= G / (1 - q), [q < 1, a[i] <= G]),
    # Telescoping and term by term.
    ("descent-average", Sum(w[i], STEPS) / n <= r(0) / (gamma * n) + gamma * sigma, [DESCENT]),
    ("abel", Eq(Sum(i * (a[i] - a[i + 1]), ALL), Sum(a[i], ALL) - n * a[n + 1]), []),
    ("positive-sum", Sum(a[i], ALL) > 0, [a[i] > 0]),
    (
        "regret",
        Sum((r(i) - r(i + 1)) / eta[i], ALL) <= D / eta[n],
        [r(t) <= D, eta[t + 1] <= eta[t]],
    ),
    ("last-is-least", n * a[n] <= Sum(a[i], ALL), [a[i + 1] <= a[i]]),
    ("effective-dimension", Sum(w[i] / (w[i] + c), ALL) <= Min(n, Sum(w[i], ALL) / c), []),
    ("triangle", Abs(Sum(a[i], ALL)) <= Sum(Abs(a[i]), ALL), []),
    ("bias-modes", Sum(w[i] * (1 - w[i]) ** k * a[i] ** 2, ALL) <= Sum(a[i] ** 2, ALL) / k, [w[i] <= 1]),
    # Cauchy-Schwarz and Jensen.
    ("mean-square", (Sum(a[i], ALL) / n) ** 2 <= Sum(a[i] ** 2, ALL) / n, []),
    ("weighted-cauchy", Sum(w[i] * a[i], ALL) ** 2 <= Sum(w[i], ALL) * Sum(w[i] * a[i] ** 2, ALL), []),
    ("harmonic-mean", Sum(w[i], ALL) * Sum(1 / w[i], ALL) >= n**2, []),
    ("jensen-exp", exp(Sum(a[i], ALL) / n) <= Sum(exp(a[i]), ALL) / n, []),
    ("jensen-weights", Sum(w[i] * a[i], ALL) ** 2 <= Sum(w[i] * a[i] ** 2, ALL), [Eq(Sum(w[i], ALL), 1)]),
    ("jensen-log", Sum(log(w[i]), ALL) / n <= log(Sum(w[i], ALL) / n), []),
    ("roots-concave", Sum(sqrt(w[i]), ALL) <= sqrt(n * Sum(w[i], ALL)), []),
    # AdaGrad.
    ("adagrad-log", Sum(a[i] ** 2 / (c + SQUARES), ALL) <= log(1 + Sum(a[i] ** 2, ALL) / c), []),
    ("adagrad-lower", Sum(w[i] / sqrt(SO_FAR), ALL) >= sqrt(Sum(w[i], ALL)), []),
    ("adagrad-square", Sum(w[i] / (c + SO_FAR) ** 2, ALL) <= 1 / c, []),
    # Products.
    ("weierstrass", Product(1 - eta[i], ALL) >= 1 - Sum(eta[i], ALL), [eta[i] <= 1]),
    ("growth-exp", Product(1 + eta[i] ** 2, ALL) <= exp(Sum(eta[i] ** 2, ALL)), []),
    ("weights-sum-to-one", Sum(eta[i] * LATER, ALL) <= 1, [eta[i] <= 1]),
    ("product-power", Product(1 - c / (i + 1), ALL) <= (2 / (n + 2)) ** c, [c <= 1]),
    ("product-lower", Product(1 - eta[i], ALL) >= exp(-2 * Sum(eta[i], ALL)), [2 * eta[i] <= 1]),
    # Recurrences.
    ("chung", r(n) <= Max(d, 3 * r(0)) / (n + 2), [CHUNG]),
    ("quadratic-decrease", r(n) <= 1 / (c * n), [r(t + 1) <= r(t) - c * r(t) ** 2]),
    ("contraction-exp", r(n) <= exp(-c * n) * r(0) + d / c, [c <= 1, r(t + 1) <= (1 - c) * r(t) + d]),
    ("affine-exact", Eq(u(n), q**n * u(0) + d * (1 - q**n) / (1 - q)), [q < 1, Eq(u(t + 1), q * u(t) + d)]),
    (
        "unrolled",
        u(n) <= q**n * u(0) + Sum(q ** (n - 1 - i) * b[i], STEPS),
        [u(t + 1) <= q * u(t) + b[t]],
    ),
    (
        "gronwall",
        r(n) <= exp(Sum(eta[i], STEPS)) * (r(0) + Sum(w[i], STEPS)),
        [r(t + 1) <= (1 + eta[t]) * r(t) + w[t]],
    ),
]

_FALSE = [
    ("harmonic-no-one", Sum(1 / i, ALL) <= log(n + 1) + Rational(57, 100), []),
    ("roots-too-low", Sum(1 / sqrt(i), ALL) >= 2 * sqrt(n) - Rational(7, 5), []),
    ("head-power-any", Sum(i**-p, ALL) <= (n ** (1 - p) - 1) / (1 - p), [p < 1]),
    ("basel-short", Sum(1 / i**2, ALL) <= Rational(164, 100), []),
    ("zeta-no-first", Sum(i**-p, (i, 1, oo)) <= 1 / (p - 1), [p > 1]),
    ("series-from-one", Eq(Sum(q**i, (i, 1, oo)), 1 / (1 - q)), [q < 1]),
    ("tail-series-high", Sum(1 / i**2, (i, k + 1, oo)) >= 1 / k, []),
    ("geometric-half", Sum((1 - x) ** (2 * i), STEPS) <= 1 / (2 * x), [x <= 1]),
    ("descent-no-noise", Sum(w[i], STEPS) / n <= r(0) / (gamma * n) + gamma * sigma / 2, [DESCENT]),
    ("regret-any-rate", Sum((r(i) - r(i + 1)) / eta[i], ALL) <= D / eta[n], [r(t) <= D]),
    ("first-is-least", n * a[1] <= Sum(a[i], ALL), [a[i + 1] <= a[i]]),
    ("square-no-count", Sum(a[i], ALL) ** 2 <= 10 * Sum(a[i] ** 2, ALL), []),
    ("jensen-reversed", Sum(sqrt(w[i]), ALL) / n >= sqrt(Sum(w[i], ALL) / n), []),
    ("jensen-heavy", Sum(w[i] * a[i], ALL) ** 2 <= Sum(w[i] * a[i] ** 2, ALL), [Eq(Sum(w[i], ALL), 2)]),
    ("adagrad-constant", Sum(w[i] / sqrt(SO_FAR), ALL) <= Rational(9, 5) * sqrt(Sum(w[i], ALL)), []),
    ("adagrad-late", Sum(w[i] / sqrt(c + Sum(w[j], (j, 1, i - 1))), ALL) <= 2 * sqrt(c + Sum(w[i], ALL)), []),
    ("product-no-cap", Product(1 - eta[i], ALL) <= exp(-Sum(eta[i], ALL)), []),
    ("product-lower-one", Product(1 - eta[i], ALL) >= exp(-2 * Sum(eta[i], ALL)), [eta[i] <= 0.9]),
    ("chung-square", r(n) <= 20 * Max(d, r(0)) / (n + 2) ** 2, [CHUNG]),
    ("contraction-no-cap", u(n) <= (1 - c) ** n * u(0) + d / c, [c <= 2, u(t + 1) <= (1 - c) * u(t) + d]),
    ("affine-off-by-one", Eq(u(n), q**n * u(0) + d * Sum(q**i, ALL)), [q < 1, Eq(u(t + 1), q * u(t) + d)]),
    (
        "slow-chung",
        r(n) <= 5 * d / (n + 1),
        [r(0) <= d, r(t + 1) <= (1 - 1 / (t + 2)) * r(t) + d / (t + 1) / (t + 2)],
    ),
    ("root-rate", r(n) <= 3 / sqrt(n), [r(0) <= 1, r(t + 1) <= (1 - 1 / (3 * t + 3)) * r(t)]),
    ("quadratic-fast", r(n) <= 1 / (2 * c * n), [r(t + 1) <= r(t) - c * r(t) ** 2]),
    ("source-sharp", x**p * (1 - x) ** n <= (p / (3 * n)) ** p, [x <= 1]),
    ("log-near-one", log(1 - x) >= -2 * x, [x <= 0.8]),
    ("bernoulli-second", (1 - x) ** n <= 1 - n * x + (n * x) ** 2 / 3, [x <= 1]),
]

TRUE, HELD_OUT = [x for place, x in enumerate(_TRUE) if place % 3 != 2], _TRUE[2::3]
FALSE, HELD_OUT_FALSE = [x for place, x in enumerate(_FALSE) if place % 3 != 2], _FALSE[2::3]
