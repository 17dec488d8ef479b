"""The recursion for C = E e eᵀ, for any covariance, batch size and schedule."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.foundations.gaussian import weighted_covariance
from sgdlaws.derivations.claims.moments.mean import error_step, gradient_in_errors
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel.terms import Delta
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import BASIC
from sgdlaws.derivations.model.expectation import OVER_DATA, OVER_ROUNDING, expectations, independence
from sgdlaws.derivations.model.moments import (
    KCK,
    C,
    F,
    Gamma,
    V,
    X,
    alpha,
    alpha_b,
    alpha_f,
    beta_b,
    beta_f,
    joint,
    loss,
    r,
)
from sgdlaws.derivations.model.process import K, error, gradient, rate
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.tactics import Proof, eq, flip, over
from sgdlaws.derivations.tactics.writing import B, i, i2, j, j2, k, t

# Unfolding these leaves only α, β, χ and plain moments of the process.
GAMMA_PARTS = (Gamma, KCK, loss, r, F, C, V, X, alpha_f, beta_f, alpha_b, beta_b)
_CONTRACTED = (
    C(t, j, k)
    - rate(t) * over(j2, K(j, j2) * C(t, j2, k) + C(t, j, j2) * K(j2, k))
    + rate(t) ** 2 * KCK(t, j, k)
)


@lemma(eq(E(gradient(t, i, j) * gradient(t, i2, k)), KCK(t, j, k) + Delta(i, i2) * Gamma(t, j, k)), BASIC)
def gradient_noise(proof: Proof, goal: Goal) -> Steps:
    """The second moment of the gradients of two samples, which may be the same one."""
    yield "independence", (moment := proof.simplify(goal.lhs, gradient_in_errors(), independence(t)))
    yield "rounding", (moment := proof.simplify(moment, OVER_ROUNDING))
    names = map(flip, (alpha.definition, joint.definition))
    yield "data", (moment := proof.simplify(moment, weighted_covariance(), OVER_DATA, *names))
    yield "collect", proof.equal(moment, goal.rhs, *GAMMA_PARTS)


@claim("second-moment", "The second-moment recursion")
@lemma(eq(C(t + 1, j, k), _CONTRACTED + rate(t) ** 2 / B * Gamma(t, j, k)), BASIC)
@witness(
    {**TILTED, k: 1},
    false_variant=eq(C(t + 1, j, k), _CONTRACTED + rate(t) ** 2 / B**2 * Gamma(t, j, k)),
    mistake="a batch divides the noise by B²",
)
def recursion(proof: Proof, goal: Goal) -> Steps:
    yield "update", error_step()
    yield "square", (moment := proof.simplify(proof.once(C(t + 1, j, k), C), error_step()))
    drift = proof.simplify(E(error(t, k) * gradient(t, i, j)), gradient_in_errors(), *expectations(t))
    yield "drift", drift
    yield "noise", gradient_noise()
    yield "batch", (moment := proof.simplify(moment, gradient_noise(), drift))
    yield "recursion", proof.equal(moment, goal.rhs, C)


CLAIMS = claims_on("second moment", recursion)
