"""The recursion in the eigenbasis of K, and the three cases where its diagonal evolves alone."""

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.moments.second_moment import recursion
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.assumptions import (
    BASIC,
    DIAGONAL,
    EIGENBASIS,
    FLAT,
    HADAMARD,
    ORTHONORMAL,
    ROW_PRODUCT,
    SPECTRAL,
    xor,
)
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.modes import N, R, U, c, mode, mu, norm, trace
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
    beta,
    beta_b,
    beta_f,
    joint,
    loss,
    p2,
    r,
    typical,
)
from sgdlaws.derivations.model.process import K, rate, saw
from sgdlaws.derivations.model.scenes import ALIGNED, ROTATED, TILTED
from sgdlaws.derivations.quantity import UNROUNDED, define, sigma, switched
from sgdlaws.derivations.tactics import Proof, eq, over
from sgdlaws.derivations.tactics.writing import B, M, j, k, m, n, t

PASSES = (F, alpha_f, beta_f, alpha_b, beta_b, X)  # unfolding these shows which passes are switched off
mean_joint = define("mean_X", [t], over(j, X(t, j, 1)) / M, r"\bar X_{{{0}}}", "mean of a column of X")


def next_moment(moment: Term, noise: Term, index: Term = m) -> Term:
    """Every scalar recursion has this shape: contract, then add noise."""
    return (1 - rate(t) * mu(index)) ** 2 * moment + rate(t) ** 2 / B * noise


@Derivation
def eigenvector() -> Steps:
    yield (
        "eigenvector",
        Proof(*EIGENBASIS).equal(over(k, K(j, k) * U(k, m)), mu(m) * U(j, m), SPECTRAL, ORTHONORMAL),
    )


@Derivation
def risk_in_modes() -> Steps:
    yield "risk", Proof(*EIGENBASIS).equal(r(t), over(m, mu(m) * c(t, m)), r, C, c, mode, SPECTRAL)


@Derivation
def mode_step() -> Steps:
    proof = Proof(*EIGENBASIS)
    projected = proof.equal(c(t, m), over(j, k, U(j, m) * C(t, j, k) * U(k, m)), c, mode, C)
    yield "project", projected
    yield "eigenvector", eigenvector()
    step = proof.rewrite(c(t + 1, m), projected, recursion())
    yield "step", proof.equal(step, next_moment(c(t, m), N(t, m)), projected, N, KCK, C, eigenvector())


@Derivation
def noise_in_modes() -> Steps:
    """The gradient noise of a mode is sampling noise, label noise and rounding noise."""
    split = mu(m) ** 2 * c(t, m) + mu(m) * loss(t) + R(t, m)
    rules = (N, R, Gamma, KCK, C, c, mode, eigenvector(), ORTHONORMAL)
    yield "noise", Proof(*EIGENBASIS).equal(N(t, m), split, *rules)


@Derivation
def unrounded() -> Steps:
    proof = Proof(*EIGENBASIS)
    yield "step", (step := proof.at(mode_step(), switched(UNROUNDED)))
    step = proof.rewrite(step, noise_in_modes(), proof.equal(R(t, m, run=UNROUNDED), 0, R, *PASSES))
    yield "noise", step
    yield "closed", proof.equal(step, UNROUNDED_CLOSES.statement.rhs, loss, risk_in_modes())


@Derivation
def aligned() -> Steps:
    proof = Proof(*ALIGNED_CLOSES.given)
    yield "entry", (step := proof.at(recursion(), {k: j}))
    yield "closed", proof.equal(step, ALIGNED_CLOSES.statement.rhs, Gamma, KCK, DIAGONAL)


@Derivation
def hadamard_symmetry() -> Steps:
    """On the rotated layer all features have one variance, and each column of K permutes the first."""
    proof = Proof(*EIGENBASIS, *HADAMARD)
    yield "variance", proof.note(proof.equal(K(j, j), trace() / M, SPECTRAL, FLAT, trace))
    yield "column", proof.note(proof.equal(K(xor(j, k), k), K(j, 1), SPECTRAL, ROW_PRODUCT))

    def moved(body: Term, exchange: dict[Term, Term]) -> kernel.Theorem:
        return proof.settle(kernel.same_law(body, {typical(a): typical(b) for a, b in exchange.items()}))

    laws = [moved(typical(j) ** power * saw(p, typical(j)), {j: 1}) for power in (0, 2)]
    yield "alpha", proof.equal(alpha(p, j), alpha(p, 1), alpha, *laws)
    yield "beta", proof.equal(beta(p, j), beta(p, 1), beta, alpha, *laws, proof.by(eq(K(j, j), K(1, 1))))
    pair = moved(saw(p, typical(xor(j, k))) * saw(p2, typical(k)), {xor(j, k): j, k: 1})
    unfolded = [proof.rewrite(joint(p, p2, *at), joint) for at in ((xor(j, k), k), (j, 1))]
    pair = proof.by(eq(joint(p, p2, xor(j, k), k), joint(p, p2, j, 1)), pair, *unfolded)
    column = proof.reindexed(joint(p, p2, j, k), j, xor(j, k))
    yield "joint", proof.rewrite(column, pair)


@Derivation
def rotated_noise() -> Steps:
    proof = Proof(*EIGENBASIS, *HADAMARD)
    yield "flat", (noise := proof.simplify(R(t, m), R, FLAT))
    sampling = proof.equal(
        over(j, KCK(t, j, j)), over(n, mu(n) ** 2 * c(t, n)), KCK, C, c, mode, SPECTRAL, ORTHONORMAL
    )
    yield "trace", sampling
    same = [hadamard_symmetry[name] for name in ("alpha", "beta", "joint")]
    yield "symmetric", proof.equal(noise, _ROTATED_NOISE, *PASSES, mean_joint, norm, *same, sampling)


@Derivation
def rotated() -> Steps:
    proof = Proof(*ROTATED_CLOSES.given)
    yield "step", (step := proof.rewrite(mode_step(), noise_in_modes()))
    yield "closed", proof.rewrite(step, rotated_noise())


_PLAIN = c(t, m, run=UNROUNDED)
_PLAIN_LOSS = sigma**2 + over(n, mu(n) * c(t, n, run=UNROUNDED))
_ROTATED_FORWARD = (alpha_f(t, 1) * mu(m) + beta_f(t, 1) * mu(m) ** 2 / M + mean_joint(t)) * norm(t)
_ROTATED_NOISE = _ROTATED_FORWARD + alpha_b(t, 1) * loss(t) + beta_b(t, 1) * over(n, mu(n) ** 2 * c(t, n)) / M
_SAMPLING = mu(m) ** 2 * c(t, m) + mu(m) * loss(t)
_ALIGNED_REST = (
    mu(j) ** 2 * ((1 + beta_b(t, j)) * C(t, j, j) + beta_f(t, j) * V(t, j))
    + mu(j) * (loss(t) + F(t))
    + over(k, X(t, j, k) * V(t, k))
)

MODE_STEP = Claim(
    "mode-step",
    "Each mode contracts and gains noise",
    EIGENBASIS,
    eq(c(t + 1, m), next_moment(c(t, m), N(t, m))),
    mode_step,
    TILTED,
    eq(c(t + 1, m), (1 - 2 * rate(t) * mu(m)) * c(t, m) + rate(t) ** 2 / B * N(t, m)),
    "the contraction is 1 − 2ημ",
    topic="diagonal",
)
UNROUNDED_CLOSES = Claim(
    "diagonal-unrounded",
    "Without rounding the diagonal evolves alone",
    EIGENBASIS,
    eq(c(t + 1, m, run=UNROUNDED), next_moment(_PLAIN, mu(m) ** 2 * _PLAIN + mu(m) * _PLAIN_LOSS)),
    unrounded,
    TILTED,
    eq(c(t + 1, m, run=UNROUNDED), next_moment(_PLAIN, mu(m) * sigma**2)),
    "label noise is the only noise",
    topic="diagonal",
)
ALIGNED_CLOSES = Claim(
    "diagonal-aligned",
    "With rounding, the diagonal evolves alone on the aligned layer",
    (*BASIC, DIAGONAL),
    eq(C(t + 1, j, j), next_moment(C(t, j, j), _ALIGNED_REST + alpha_b(t, j) * loss(t), j)),
    aligned,
    ALIGNED,
    eq(C(t + 1, j, j), next_moment(C(t, j, j), mu(j) ** 2 * C(t, j, j) + mu(j) * loss(t), j)),
    "rounding is harmless on this layer",
    topic="diagonal",
)
ROTATED_CLOSES = Claim(
    "diagonal-rotated",
    "With rounding, the diagonal evolves alone on the rotated layer",
    (*EIGENBASIS, *HADAMARD),
    eq(c(t + 1, m), next_moment(c(t, m), _SAMPLING + _ROTATED_NOISE)),
    rotated,
    {**ROTATED, m: 4},
    eq(c(t + 1, m), next_moment(c(t, m), _SAMPLING + _ROTATED_FORWARD)),
    "the backward pass adds nothing",
    topic="diagonal",
)
CLAIMS = (MODE_STEP, UNROUNDED_CLOSES, ALIGNED_CLOSES, ROTATED_CLOSES)
