"""The answers for the notebooks on real data, real formats, served weights and networks."""

import sympy as sp

from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.teaching.questions import question
from sgdlaws.teaching.questions.instances import instance

eta, hi, kappa, kurt, lo, x = sp.symbols("eta hi kappa kurt lo x", real=True)
B, D, N, patterns, rests = sp.symbols("B D N patterns rests", integer=True)


@question("kurtosis-threshold", B >= 1, kappa >= 1)
def kurtosis_threshold() -> Term:
    # No claim covers data that is not Gaussian. A batch's mean of z² has mean 1 and variance (κ − 1)/B.
    growth = (1 - eta) ** 2 + eta**2 * (kappa - 1) / B
    (rate,) = sp.solve(sp.cancel((growth - 1) / eta), eta)
    return rate


@question("heavy-tail-threshold", B >= 1, kurt >= 1)
def heavy_tail_threshold() -> Term:
    return kurtosis_threshold.solve().subs(kappa, kurt)


@question("truncation-bias", N >= 1, D >= N)
def truncation_bias() -> Term:
    return instance(CLAIMS["fastest-bias"].statement.rhs, L=2**N, R=2 ** (D - N))


@question("eager-bias", patterns >= 1, rests >= 1)
def eager_bias() -> Term:
    # At every position, one pattern more carries than under the fastest scheme.
    return instance(CLAIMS["fastest-bias"].statement.rhs, L=patterns, R=rests) + 1 / patterns


@question("flicker", x >= 0, x <= 1)
def flicker() -> Term:
    # Two copies differ by 0 or 1 spacing, so their mean squared difference is the chance of a change.
    return 2 * instance(CLAIMS["rounding-variance"].statement.rhs, lo=0, hi=1, x=x)


@question("activation-bias", lo <= x, x < hi)
def activation_bias() -> Term:
    return instance(CLAIMS["rounding-variance"].statement.rhs, lo=lo, hi=hi, x=x)
