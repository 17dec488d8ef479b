"""The exercises on rates, compute and bits. Answers are read off the table of rates and its programme."""

import sympy as sp

from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import power_law
from sgdlaws.derivations.model.exponents import features, modes, optimum, powers, samples
from sgdlaws.derivations.model.gaussian_phases import Setting, solved_at
from sgdlaws.derivations.model.mode_sums import DIMENSION, LEARNED, ModeSum
from sgdlaws.derivations.model.rates import BIAS_RATE, LAST_OUTPUT, UNIFORM_OUTPUT
from sgdlaws.teaching.questions import bound, flaw, question

a, b, x, eta, zeta, mu, theta, lam = sp.symbols("a b x eta zeta mu theta lambda", real=True)
T, p, other = sp.symbols("T p p'", integer=True)
_PLAIN = {power_law.a: a, power_law.b: b}
_EXPONENTS = (a > 1, b > 1, b < a + 1)


# --- Power-law rates.
@question("backward-takes-over", a > 1)
def backward_takes_over() -> Term:
    (backward,), (variance,) = (
        powers(formal(UNIFORM_OUTPUT.rates[term])) for term in ("backward", "variance")
    )
    (crossing,) = sp.solve((backward - variance).xreplace({features: sp.S.One}), modes)
    return crossing.xreplace(_PLAIN)


@question("partly-mixed-noise", a > 1, x >= 0, x <= 1)
def partly_mixed_noise() -> Term:
    return (ModeSum(power_law.a * (1 - x), LEARNED**2).growth - DIMENSION.growth).xreplace(_PLAIN)


bound("dimension-below-trace", (1 - (1 - zeta) ** T) ** 2 <= zeta * T, given=[zeta > 0, zeta <= 1, T >= 1])

flaw(
    "bias-falls-too-fast",
    [
        theta**2 * lam**2 / (eta**2 * T**2 * mu),
        ("<=", theta**2 / (eta**2 * T**2 * mu), "a share is at most 1"),
        ("<=", theta**2 / (eta**2 * T**2), "no eigenvalue exceeds 1"),
        ("<=", theta**2 / (eta * T), "the first mode is learned"),
    ],
    given=[mu > 0, mu <= 1, lam >= 0, lam <= 1, eta > 0, T >= 1, eta * T >= 1],
)


# --- Compute-optimal scaling.
def _below_the_diagonal(power: Term) -> Term:
    return power.xreplace({sp.Max(*_PLAIN): a, sp.Min(*_PLAIN): b}).xreplace(_PLAIN)


@question("samples-for-features", b > 1, b < a)
def samples_for_features() -> Term:
    best = optimum(False, False)
    return _below_the_diagonal((best.cost - best.fewest) / best.fewest)


@question("dearer-features", *_EXPONENTS)
def dearer_features() -> Term:
    """The narrowest of the best runs is still the best when the width is paid for twice."""
    best = optimum(forward=False, backward=True)
    return (b - 1) / (best.cost + best.fewest).xreplace(_PLAIN)


bound("no-run-escapes", sp.Le(1, 1 / x + x**3), given=[x > 0])

flaw(
    "loop-costs-little",
    [
        2 * a,
        ("<=", a + sp.Max(a, b), "a maximum is at least each of its arguments"),
        ("<=", a + b + sp.Abs(a - b), "it exceeds b by at most the gap between them"),
        ("<=", a + b + 1, "we assume that b < a + 1"),
        ("<=", a + 2 * b, "we assume that b > 1"),
    ],
    given=_EXPONENTS,
)


# --- Where, when and how many bits.
@question("bits-per-doubling", b > 1, b < a)
def bits_per_doubling() -> Term:
    exact, rounded = optimum(False, False).cost, optimum(False, True).cost
    return _below_the_diagonal((rounded - exact) / (2 * exact))


@question("last-iterate-bits", b > 1, b < a)
def last_iterate_bits() -> Term:
    """All sizes are powers of M. The variance sets the samples, and each bit divides the rest by 2²."""
    (error,), (variance,) = (powers(formal(rate)) for rate in (BIAS_RATE, LAST_OUTPUT.rates["variance"]))
    (needed,) = sp.solve(variance - error, samples)
    gaps = [
        (power - error).subs(samples, needed).subs({modes: 1, features: 1})
        for power in powers(formal(LAST_OUTPUT.rates["forward"]))
    ]
    return sp.Max(*gaps).xreplace(_PLAIN) / 2


bound("two-steps-share-bits", sp.Le(8, 16 / x + x), given=[x > 0])

flaw(
    "only-the-mean-precision",
    [
        (4**-p + 4**-other) / 2,
        ("=", (2**-p - 2**-other) ** 2 / 2 + 2 ** (-p - other), "complete the square"),
        ("<=", 2 ** (-p - other), "a square is never negative"),
        ("=", 4 ** (-(p + other) / 2), "4 is the square of 2"),
    ],
    given=[p >= 1, other >= 1],
)


# --- The Gaussian layer.
@question("width-against-leakage", a > 1, b > a + 1)
def width_against_leakage() -> Term:
    return sp.S(solved_at(Setting(noisy=True), 2, 3.5).width).xreplace(_PLAIN)
