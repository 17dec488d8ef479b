"""Mini-batch SGD with stochastically rounded features. Every recursion is derived from this file."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import sawtooth
from sgdlaws.derivations.kernel import Parameter
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.grid import DOWN, RELATIVE, UP, chance, fairness, p, x
from sgdlaws.derivations.quantity import define, given, named, phi, psi, recur, sigma
from sgdlaws.derivations.tactics import over
from sgdlaws.derivations.tactics.writing import B, i, j, k, t, u

optimum = given("optimum", "v^*_{{{0}}}", "best weight of feature j")
rate = given("rate", r"\eta_{{{0}}}", "learning rate of step t")
forward_bits = given("forward_bits", r"p^\mathrm{{f}}_{{{0}}}", "forward precision of step t", integer=True)
backward_bits = given(
    "backward_bits", r"p^\mathrm{{b}}_{{{0}}}", "backward precision of step t", integer=True
)
weight = given("weight", "w_{{{0}}}", "weight of iterate u in the output")
eta = Parameter("eta", real=True)  # the rate, where it is constant

_z, _K = kernel.gaussian_vectors("z", "K")
_xi, _saw = kernel.two_point_noise(
    ("xi", "saw"), _z, p, x, (chance(p, x), DOWN, UP), 4 * RELATIVE**2, fairness()
)
z = named(_z, "z_{{{0},{1},{2}}}", "feature j of sample i in step t")
K = named(_K, "K_{{{0}{1}}}", "covariance of the features")
epsilon = named(kernel.standard_normals("epsilon"), r"\varepsilon_{{{0},{1}}}", "standard normal residual")
xi = named(_xi, r"\xi^{{{3},{4}}}_{{{0},{1},{2}}}", "error in rounding that feature: f forward, b backward")
saw = named(_saw, "s_{{{0}}}({1})", "variance of the error in rounding x to p bits")
sawtooth.FUNCTIONS.add(saw.function)

FORWARD, BACKWARD = 0, 1  # the two independent copies


def rounded_forward(feature: Term) -> Term:
    return z(t, i, feature) + phi * xi(t, i, feature, FORWARD, forward_bits(t))


def rounded_backward(feature: Term) -> Term:
    return z(t, i, feature) + psi * xi(t, i, feature, BACKWARD, backward_bits(t))


def sample_gradient(weights: Term, saved: Term) -> Term:
    """Coordinate j of the gradient from sample i, where `saved` is the copy kept for the backward pass."""
    label = over(k, z(t, i, k) * optimum(k)) + sigma * epsilon(t, i)
    return saved * (over(k, rounded_forward(k) * weights(t, k)) - label)


def _update(weights: Term, saved: Term) -> Term:
    return weights(t, j) - rate(t) / B * over(i, sample_gradient(weights, saved))


_v, _shared = sp.Function("v"), sp.Function("v_shared")
v = recur(_v(t, j), 0, _update(_v, rounded_backward(j)), "v_{{{0},{1}}}", "weight j after t steps")
v_shared = recur(
    _shared(t, j),
    0,
    _update(_shared, rounded_forward(j)),
    r"\tilde v_{{{0},{1}}}",
    "v, if both passes share one copy",
)
gradient = define(
    "g", [t, i, j], sample_gradient(v, rounded_backward(j)), "g_{{{0},{1},{2}}}", "one sample's gradient"
)
error = define("e", [t, j], v(t, j) - optimum(j), "e_{{{0},{1}}}", "error of weight j")
output_error = define(
    "e_out", [j], over(u, weight(u) * v(u, j)) - optimum(j), r"\bar e_{{{0}}}", "error of the output"
)
