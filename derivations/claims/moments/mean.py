"""The mean of one step: unbiased with two rounded copies, and a ridge with one."""

import sympy as sp

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel.terms import Power
from sgdlaws.derivations.model.assumptions import BASIC, CONSTANT_BITS, CONSTANT_RATE, DIAGONAL
from sgdlaws.derivations.model.expectation import OVER_DATA, OVER_ROUNDING, independence
from sgdlaws.derivations.model.modes import mu
from sgdlaws.derivations.model.moments import alpha, alpha_f
from sgdlaws.derivations.model.process import (
    FORWARD,
    K,
    epsilon,
    error,
    eta,
    forward_bits,
    gradient,
    optimum,
    rate,
    rounded_backward,
    v,
    v_shared,
    xi,
    z,
)
from sgdlaws.derivations.model.scenes import ALIGNED, TILTED
from sgdlaws.derivations.quantity import phi, sigma
from sgdlaws.derivations.tactics import Proof, eq, flip, over
from sgdlaws.derivations.tactics.powers import successor
from sgdlaws.derivations.tactics.writing import B, i, j, k, t, u

_PULL = over(k, K(j, k) * E(error(t, k)))
_RIDGE = alpha_f(0, j)
_SHRUNK = mu(j) * optimum(j) * (1 - Power(1 - eta * (mu(j) + _RIDGE), u))


@Derivation
def gradient_in_errors() -> Steps:
    """The residual is the features against the error, plus forward rounding, less the label noise."""
    slip = phi * over(k, xi(t, i, k, FORWARD, forward_bits(t)) * v(t, k))
    residual = over(k, z(t, i, k) * error(t, k)) + slip - sigma * epsilon(t, i)
    yield "gradient", Proof(*BASIC).equal(gradient(t, i, j), rounded_backward(j) * residual, gradient, error)


@Derivation
def error_step() -> Steps:
    step = error(t, j) - rate(t) / B * over(i, gradient(t, i, j))
    yield "update", Proof(*BASIC).equal(error(t + 1, j), step, error, v, gradient)


@Derivation
def unbiased_gradient() -> Steps:
    proof = Proof(*BASIC)
    yield "gradient", gradient_in_errors()
    mean = proof.simplify(E(gradient(t, i, j)), gradient_in_errors(), independence(t))
    yield "independence", mean
    yield "rounding", (mean := proof.simplify(mean, OVER_ROUNDING))
    yield "data", proof.equal(mean, _PULL, OVER_DATA)


@Derivation
def ridge_step() -> Steps:
    proof = Proof(*BASIC)
    yield "update", v_shared.definition
    mean = proof.simplify(E(v_shared(t + 1, j)), v_shared, independence(t), OVER_ROUNDING)
    yield "rounding", mean
    yield "data", proof.equal(mean, RIDGE.statement.rhs, OVER_DATA, alpha_f, flip(alpha.definition))


@Derivation
def ridge_path() -> Steps:
    proof = Proof(*RIDGE_PATH.given)
    walk = proof.induction(RIDGE_PATH.statement, u)
    one_step = walk.here.simplify(ridge_step(), DIAGONAL, CONSTANT_RATE, alpha_f, CONSTANT_BITS[0])
    yield "step", one_step
    factor = 1 - eta * (mu(j) + _RIDGE)
    carried = walk.here.times(walk.hypothesis, factor)
    named = walk.here.equal(one_step, factor * E(v_shared(t, j)) + eta * mu(j) * optimum(j), alpha_f)
    power = walk.here.times(walk.here.at(successor(factor, t)), mu(j) * optimum(j))
    step = walk.here.by(walk.following, walk.here.times(named, mu(j) + _RIDGE), carried, power)
    yield "path", walk.conclude(proof.equal(*walk.first.args, v_shared.initial_value), step)


UNBIASED = Claim(
    "unbiased-gradient",
    "Two independent copies give an unbiased gradient",
    BASIC,
    eq(E(gradient(t, i, j)), _PULL),
    unbiased_gradient,
    TILTED,
    eq(E(gradient(t, i, j)), _PULL + alpha_f(t, j) * E(v(t, j))),
    "two copies bring a ridge too",
    topic="mean",
)
_SHARED_PULL = over(k, K(j, k) * (E(v_shared(t, k)) - optimum(k)))
_SHARED = {**TILTED, t: 1, j: 2, rate.function: lambda _: sp.S.One, forward_bits.function: lambda _: sp.S.One}
RIDGE = Claim(
    "hidden-ridge",
    "One shared copy adds a ridge penalty",
    BASIC,
    eq(
        E(v_shared(t + 1, j)),
        E(v_shared(t, j)) - rate(t) * (_SHARED_PULL + alpha_f(t, j) * E(v_shared(t, j))),
    ),
    ridge_step,
    _SHARED,
    eq(E(v_shared(t + 1, j)), E(v_shared(t, j)) - rate(t) * _SHARED_PULL),
    "a shared copy is unbiased too",
    topic="mean",
)
RIDGE_PATH = Claim(
    "hidden-ridge-path",
    "With a shared copy the mean tends to μ v*/(μ + α), not to v*",
    (*BASIC, DIAGONAL, CONSTANT_RATE, CONSTANT_BITS[0]),
    eq((mu(j) + _RIDGE) * E(v_shared(u, j)), _SHRUNK),
    ridge_path,
    ALIGNED,
    eq(mu(j) * E(v_shared(u, j)), _SHRUNK),
    "the ridge changes the speed but not the limit",
    topic="mean",
)
CLAIMS = (UNBIASED, RIDGE, RIDGE_PATH)
