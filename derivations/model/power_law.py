"""Problems that obey the power laws, exactly if ω = 1 and otherwise up to that factor."""

from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations.kernel import Parameter
from sgdlaws.derivations.kernel.terms import Min, Power, Term
from sgdlaws.derivations.model.modes import mu, theta, trace
from sgdlaws.derivations.model.moments import alpha, excess
from sgdlaws.derivations.model.process import K, backward_bits, eta, forward_bits
from sgdlaws.derivations.quantity import define
from sgdlaws.derivations.tactics import every, le, lt
from sgdlaws.derivations.tactics.writing import B, M, T, j, m

a, b = Parameter("a", real=True), Parameter("b", real=True)  # how fast the spectrum and the target decay
omega = Parameter("omega", real=True)  # how far the problem may be from the power laws
approximation = Parameter("approximation", real=True)  # the error of the best second layer
ambient = Parameter("d", integer=True)  # the dimension of the data

FINITE_TRACE = lt(1, a)
EXPONENTS = (FINITE_TRACE, lt(1, b), lt(b, a + 1))  # a rate gains a logarithm at each of these edges
NEARLY = le(1, omega)


def roughly(value: Term, size: Term, slack: Term = omega) -> Term:
    return le(size / slack, value, slack * size)


SPECTRUM = every(m, roughly(mu(m), Power(m, -a)))
TARGET = every(m, roughly(mu(m) * theta(m) ** 2, Power(m, -b)))
POWER_LAW = (*EXPONENTS, NEARLY, SPECTRUM, TARGET)
MIXING = every(j, roughly(K(j, j), trace() / M))

STARTED = le(1, eta * T)  # the first mode is learned
GENTLE_RATE = le(eta * omega, 1)
LONG_ENOUGH = le(9, T)  # so that a quarter of the run is more than two steps

rho_f = define("rho_f", [], Power(4, -forward_bits(0)), r"\rho_\mathrm{{f}}", "4⁻ᵖ for the forward pass")
rho_b = define("rho_b", [], Power(4, -backward_bits(0)), r"\rho_\mathrm{{b}}", "4⁻ᵖ for the backward pass")
learned_modes = define(
    "k_learned", [], Min(M, Power(eta * T, 1 / a)), r"k_*", "how many modes a constant rate learns"
)
compute = define("compute", [], M * B * T, r"\mathcal{{C}}", "compute: features times samples")
bit_cost = define(
    "bit_cost",
    [],
    compute() * (forward_bits(0) + backward_bits(0)) / 2,
    r"\mathcal{{B}}",
    "compute, charged by the bit",
)

shortfall = define(
    "shortfall", [], approximation + excess(), r"\mathcal{{E}}", "the risk above the labels' own noise"
)

ALPHA_LIMITS = sp.Rational(325, 1000), sp.Rational(363, 1000)


class AlphaRange(NamedTuple):
    """What is assumed of one pass's α."""

    one_bit: Term
    each_feature: Term


def _alpha_range(bits: Term, rho: Term) -> AlphaRange:
    least, most = (limit * rho * K(j, j) for limit in ALPHA_LIMITS)
    return AlphaRange(le(1, bits), every(j, le(least, alpha(bits, j), most)))


FORWARD_ALPHA, BACKWARD_ALPHA = (
    _alpha_range(forward_bits(0), rho_f()),
    _alpha_range(backward_bits(0), rho_b()),
)
