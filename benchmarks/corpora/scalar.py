"""Inequalities in a few numbers, of the kinds in the appendices of SGD papers, as (name, statement, given).

A model wrote them from memory. Every third true one is in `HELD_OUT`, and was not run to tune the search.
"""

from sympy import Abs, E, Eq, Max, Min, Rational, exp, floor, log, sqrt, symbols

x, y, a, b, c, p, q, s, t, theta, eta, mu, L, eps = symbols("x y a b c p q s t theta eta mu L eps", real=True)
n, k, T = symbols("n k T", integer=True)
HALF = Rational(1, 2)
UNIT, STEPS = [x > 0, x <= 1], [n >= 1]
RATE = [n >= 1, eta > 0, mu > 0, eta * mu <= 1]

_ALL = [
    # Contractions.
    ("contraction-exp", (1 - x) ** n <= exp(-n * x), UNIT + STEPS),
    ("saturation-min", (1 - (1 - x) ** n) / x <= Min(n, 1 / x), UNIT + STEPS),
    ("saturation-squared", (1 - (1 - x) ** n) ** 2 / x <= Min(n**2 * x, 1 / x), UNIT + STEPS),
    ("source-condition", x**s * (1 - x) ** n <= (s / (E * n)) ** s, [*UNIT, *STEPS, s > 0]),
    ("source-exp", x**s * exp(-t * x) <= (s / (E * t)) ** s, [x > 0, s > 0, t > 0]),
    ("source-rate", mu**s * (1 - eta * mu) ** (2 * n) <= (s / (2 * eta * n)) ** s, [*RATE, s > 0]),
    ("source-sharp", x * (1 - x) ** n <= 1 / (n + 1), UNIT + STEPS),
    ("saturation-power", 1 - (1 - x) ** n <= (n * x) ** s, [*UNIT, *STEPS, s >= 0, s <= 1]),
    ("source-root", sqrt(x) * (1 - x) ** n <= 1 / sqrt(2 * n), UNIT + STEPS),
    ("saturation-lower", 1 - (1 - x) ** n >= n * x / (1 + n * x), UNIT + STEPS),
    ("contraction-lower", (1 - x) ** n >= exp(-n * x / (1 - x)), [x >= 0, x < 1, n >= 1]),
    ("quarter", (1 - 1 / n) ** n >= Rational(1, 4), [n >= 2]),
    ("euler-from-above", (1 - 1 / n) ** (n - 1) >= 1 / E, [n >= 2]),
    ("log-step", (1 - log(T) / T) ** T <= 1 / T, [T >= 1]),
    ("iterations", a * (1 - x) ** n <= eps, [x > 0, x < 1, a > 0, eps > 0, n >= 0, n >= log(a / eps) / x]),
    ("accelerated", ((sqrt(c) - 1) / (sqrt(c) + 1)) ** n <= exp(-2 * n / sqrt(c)), [c > 1, n >= 1]),
    ("growth", (1 + x) ** n <= 1 + 2 * n * x, [x >= 0, n >= 1, n * x <= 1]),
    ("inverse-contraction", (1 + x) ** -n <= exp(-n * x / 2), UNIT + STEPS),
    # Logarithms.
    ("log-lower", log(1 - x) >= -2 * x, [x > 0, x <= HALF]),
    ("log-second-order", log(1 + x) >= x - x**2 / 2, [x >= 0]),
    ("log-quadratic", log(1 - x) >= -x - x**2, [x >= 0, x <= HALF]),
    ("log-pade-lower", log(1 + x) >= 2 * x / (2 + x), [x >= 0]),
    ("log-root", log(1 + x) <= x / sqrt(1 + x), [x >= 0]),
    ("log-pade-upper", log(1 + x) <= x * (2 + x) / (2 * (1 + x)), [x >= 0]),
    ("log-half", log(1 + x) >= x / 2, [x >= 0, x <= 2]),
    ("harmonic-step", 1 / (n + 1) <= log(n + 1) - log(n), STEPS),
    ("log-chord", log(1 + x) >= x * log(2), [x >= 0, x <= 1]),
    ("log-power", log(x) <= x**s / (E * s), [x > 0, s > 0]),
    ("entropy", x * log(x) >= -1 / E, [x > 0]),
    ("log-ratio-falls", log(y) / y <= log(x) / x, [x >= E, y >= x]),
    ("log-squared", log(x) ** 2 <= 4 * x / E**2, [x >= 1]),
    ("self-bounding", x >= a * log(x), [a >= 1, x > 0, x >= 2 * a * log(a), a >= 3]),
    ("adagrad-log-step", b / (a + b) <= log(a + b) - log(a), [a > 0, b >= 0]),
    ("log-shift", 1 + log(n) <= 3 * log(n + 1), STEPS),
    ("bennett", (1 + x) * log(1 + x) - x >= x**2 / (2 + 2 * x / 3), [x >= 0]),
    ("kl-lower", x * log(x / y) - x + y >= (sqrt(x) - sqrt(y)) ** 2, [x > 0, y > 0]),
    # Exponentials.
    ("exp-chord", 1 - exp(-x) >= (1 - 1 / E) * x, [x >= 0, x <= 1]),
    ("exp-third-order", exp(x) >= 1 + x + x**2 / 2 + x**3 / 6, []),
    ("exp-freedman", exp(x) <= 1 + x + (E - 2) * x**2, [x >= 0, x <= 1]),
    ("exp-bernstein", exp(x) - 1 - x <= x**2 / (2 * (1 - x / 3)), [x >= 0, x < 3]),
    ("cosh", (exp(x) + exp(-x)) / 2 <= exp(x**2 / 2), []),
    ("geometric-tail", 1 / (1 - exp(-x)) <= 1 + 1 / x, [x > 0]),
    ("exp-convex", exp(t * x + (1 - t) * y) <= t * exp(x) + (1 - t) * exp(y), [t >= 0, t <= 1]),
    ("exp-lipschitz", Abs(exp(-x) - exp(-y)) <= Abs(x - y), [x >= 0, y >= 0]),
    ("softplus", log(1 + exp(x)) <= Max(x, 0) + log(2), []),
    ("logistic-smooth", log(1 + exp(x)) <= log(2) + x / 2 + x**2 / 8, []),
    ("exp-min", 1 - exp(-x) >= Min(x, 1) / 2, [x >= 0]),
    ("exp-beats-power", exp(-x) <= (s / x) ** s, [x > 0, s > 0]),
    # Powers of the step number.
    ("tail-step", (n + 1) ** -p <= (n ** (1 - p) - (n + 1) ** (1 - p)) / (p - 1), [p > 1, n >= 1]),
    ("head-step", (n + 1) ** (1 - p) - n ** (1 - p) <= (1 - p) * n**-p, [p > 0, p < 1, n >= 1]),
    ("head-step-lower", (n + 1) ** (1 - p) - n ** (1 - p) >= (1 - p) * (n + 1) ** -p, [p > 0, p < 1, n >= 1]),
    ("step-difference", n**-p - (n + 1) ** -p <= p * n ** (-p - 1), [p > 0, n >= 1]),
    ("chung-step", (1 - c / n) * n**-p <= (n + 1) ** -p, [p > 0, c >= p, n >= 1]),
    ("shifted-power", (n + 1) ** p <= 2**p * n**p, [p >= 0, n >= 1]),
    ("half-horizon", n ** (1 - p) - (n / 2) ** (1 - p) >= (1 - p) * n ** (1 - p) / 2, [p > 0, p < 1, n >= 1]),
    ("box-cox", (t**b - 1) / b <= t**b * log(t), [t >= 1, b > 0]),
    ("root-step", 1 / sqrt(n) <= 2 * (sqrt(n) - sqrt(n - 1)), STEPS),
    ("adagrad-step", b / sqrt(a + b) <= 2 * sqrt(a + b) - 2 * sqrt(a), [a >= 0, b > 0]),
    ("three-halves-step", (n + 1) ** (-3 * HALF) <= 2 / sqrt(n) - 2 / sqrt(n + 1), STEPS),
    ("adagrad-power-step", b / (a + b) ** p <= ((a + b) ** (1 - p) - a ** (1 - p)) / (1 - p),
     [a >= 0, b > 0, p > 0, p < 1]),
    # Convexity.
    ("weighted-am-gm", x**theta * y ** (1 - theta) <= theta * x + (1 - theta) * y,
     [x > 0, y > 0, theta >= 0, theta <= 1]),
    ("young", x * y <= x**p / p + y**q / q, [x >= 0, y >= 0, p > 1, q > 1, Eq(1 / p + 1 / q, 1)]),
    ("power-mean", (x + y) ** p <= 2 ** (p - 1) * (x**p + y**p), [x > 0, y > 0, p >= 1]),
    ("subadditive", (x + y) ** p <= x**p + y**p, [x >= 0, y >= 0, p > 0, p <= 1]),
    ("min-interpolates", Min(x, y) <= x**theta * y ** (1 - theta), [x > 0, y > 0, theta >= 0, theta <= 1]),
    ("ridge-source", x**s / (x + t) <= t ** (s - 1), [x > 0, t > 0, s >= 0, s <= 1]),
    ("bernoulli-negative", (1 + x) ** -p >= 1 - p * x, [x > -1, p >= 0]),
    ("holder-root", Abs(sqrt(x) - sqrt(y)) <= sqrt(Abs(x - y)), [x >= 0, y >= 0]),
    ("fenchel", x * y <= exp(x) + y * log(y) - y, [y > 0]),
    # Tuning a step size, and rounding a horizon.
    ("tuned-step", a / eta + b * eta >= 2 * sqrt(a * b), [a > 0, b > 0, eta > 0]),
    ("capped-step", a / (Min(1 / L, sqrt(a / (b * T))) * T) + b * Min(1 / L, sqrt(a / (b * T)))
     <= L * a / T + 2 * sqrt(a * b / T), [a > 0, b > 0, L > 0, T >= 1]),
    ("quadratic-root", x <= a + b**2 + b * sqrt(a), [a >= 0, b >= 0, x >= 0, x <= a + b * sqrt(x)]),
    ("cube-root", a / eta + b * eta**2 >= a ** Rational(2, 3) * b ** Rational(1, 3), [a > 0, b > 0, eta > 0]),
    ("halvings", 2 ** -floor(log(T) / log(2)) <= 2 / T, [T >= 1]),
    ("floor-half", (1 - x) ** floor(n / 2) <= exp(-x * (n - 1) / 2), UNIT + STEPS),
    ("adam-correction", (1 - b) / (1 - b**n) <= 1 / (n * b ** (n - 1)), [b > 0, b < 1, n >= 1]),
    ("momentum-weight", n * b**n <= 1 / (E * log(1 / b)), [b > 0, b < 1, n >= 1]),
    ("stich-step", a * exp(-mu * T * (log(Max(2, a * T)) / (mu * T))) <= 1 / T, [a > 0, mu > 0, T >= 1]),
]  # fmt: skip
TRUE = [lemma for place, lemma in enumerate(_ALL) if place % 3 != 2]
HELD_OUT = _ALL[2::3]

FALSE = [
    ("contraction-exp-no-cap", (1 - x) ** n <= exp(-n * x), [x > 0, x <= 2, n >= 1]),
    ("source-too-sharp", x**s * (1 - x) ** n <= (s / (3 * n)) ** s, [*UNIT, *STEPS, s > 0]),
    ("quarter-from-one", (1 - 1 / n) ** n >= Rational(1, 4), STEPS),
    ("growth-no-cap", (1 + x) ** n <= 1 + 2 * n * x, [x >= 0, n >= 1, n * x <= 2]),
    ("log-lower-too-far", log(1 - x) >= -2 * x, [x > 0, x <= Rational(4, 5)]),
    ("log-pade-both-sides", log(1 + x) >= 2 * x / (2 + x), [x > -1]),
    ("log-ratio-from-two", log(y) / y <= log(x) / x, [x >= 2, y >= x]),
    ("cosh-too-sharp", (exp(x) + exp(-x)) / 2 <= exp(x**2 / 3), []),
    ("tail-step-shifted", n**-p <= (n ** (1 - p) - (n + 1) ** (1 - p)) / (p - 1), [p > 1, n >= 1]),
    ("chung-step-small", (1 - c / n) * n**-p <= (n + 1) ** -p, [p > 0, c >= p / 2, n >= 1]),
    ("am-gm-no-cap", x**theta * y ** (1 - theta) <= theta * x + (1 - theta) * y, [x > 0, y > 0, theta >= 0]),
    ("subadditive-no-cap", (x + y) ** p <= x**p + y**p, [x >= 0, y >= 0, p > 0]),
    ("adagrad-step-halved", b / sqrt(a + b) <= sqrt(a + b) - sqrt(a), [a >= 0, b > 0]),
    ("halvings-too-sharp", 2 ** -floor(log(T) / log(2)) <= 1 / T, [T >= 1]),
]
