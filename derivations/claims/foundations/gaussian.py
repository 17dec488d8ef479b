"""The two moments of Gaussian features that every recursion needs."""

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.model.assumptions import NO_DEAD_FEATURE
from sgdlaws.derivations.model.expectation import OVER_DATA
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.moments import alpha, beta
from sgdlaws.derivations.model.process import K, saw, z
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.tactics import Proof, eq, flip
from sgdlaws.derivations.tactics.writing import i, j, j2, k, k2, t

_FOURTH = E(z(t, i, j) * z(t, i, k) * z(t, i, j2) * z(t, i, k2))
_WEIGHTED = E(z(t, i, k) * z(t, i, k2) * saw(p, z(t, i, j)))
_POINT = {**TILTED, p: 2, j2: 1, k2: 2}


@Derivation
def fourth_moment() -> Steps:
    yield "pairings", Proof().equal(*FOURTH.statement.args, OVER_DATA)


@Derivation
def weighted_covariance() -> Steps:
    proof = Proof(NO_DEAD_FEATURE)
    regressed = proof.simplify(_WEIGHTED, OVER_DATA)
    yield "regress", regressed
    yield "name", proof.equal(regressed, WEIGHTED.statement.rhs, beta, flip(alpha.definition))


FOURTH = Claim(
    "gaussian-fourth-moment",
    "The fourth moment of the features",
    (),
    eq(_FOURTH, K(j, k) * K(j2, k2) + K(j, j2) * K(k, k2) + K(j, k2) * K(k, j2)),
    fourth_moment,
    _POINT,
    eq(_FOURTH, K(j, k) * K(j2, k2) + K(j, j2) * K(k, k2)),
    "one of the three pairings is left out",
    topic="gaussian",
)
WEIGHTED = Claim(
    "gaussian-sawtooth",
    "The features' covariance, weighted by a rounding variance",
    (NO_DEAD_FEATURE,),
    eq(_WEIGHTED, alpha(p, j) * K(k, k2) + beta(p, j) * K(k, j) * K(j, k2)),
    weighted_covariance,
    _POINT,
    eq(_WEIGHTED, alpha(p, j) * K(k, k2)),
    "the rounding variance is independent of the features",
    topic="gaussian",
)
CLAIMS = (FOURTH, WEIGHTED)
