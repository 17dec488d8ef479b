"""The gradient noise of each mode lies between two multiples of one scalar effective noise."""

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.foundations.sawtooth_signs import knowing_signs
from sgdlaws.derivations.claims.moments.averaging import mean_path, squared_norm, start
from sgdlaws.derivations.claims.moments.diagonal import mode_step, next_moment, noise_in_modes, risk_in_modes
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.model.assumptions import (
    BACKWARD_RANGE,
    BETA_LIMIT,
    COMPLETE,
    EIGENBASIS,
    FORWARD_RANGE,
    JOINT_LIMIT,
    JOINT_RANGE,
    ORTHONORMAL,
    SAWTOOTH_RANGES,
    SPECTRAL,
)
from sgdlaws.derivations.model.feedback import (
    BACKWARD_COST,
    FORWARD_COST,
    A,
    L,
    L_mean,
    d,
    fluctuation,
    gain,
    largest_alpha,
    learned,
    low_R,
    mean_F,
    mean_r,
    mean_weight,
    nu,
)
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.modes import N, R, U, c, decay, mode, mu, norm, theta
from sgdlaws.derivations.model.moments import KCK, C, F, V, X, alpha_b, alpha_f, beta_b, beta_f, loss, r
from sgdlaws.derivations.model.process import K, error, forward_bits, v
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.quantity import phi, sigma
from sgdlaws.derivations.tactics import Proof, eq, flip, le, over
from sgdlaws.derivations.tactics.writing import j, k, m, n, t, u

RANGED = (*EIGENBASIS, *SAWTOOTH_RANGES)


@Derivation
def moment_signs() -> Steps:
    proof = Proof(*EIGENBASIS)
    yield "r", proof.by(le(0, r(t)), risk_in_modes(), proof.nonnegative(risk_in_modes().conclusion.rhs))
    root = E(over(k, K(j, k) * error(t, k)) ** 2)
    yield (
        "KCK",
        proof.by(le(0, KCK(t, j, j)), proof.equal(KCK(t, j, j), root, KCK, C), proof.nonnegative(root)),
    )


def bounding(*assumptions: object) -> Proof:
    """A proof that knows the signs of everything that the noise is made of."""
    proof = knowing_signs(Proof(*assumptions))
    for theorem in (*moment_signs.steps.values(), largest_alpha.sign):
        proof.note(theorem)
    return proof


@Derivation
def cauchy_schwarz() -> Steps:
    """Feature j explains at most all of the risk: (KCK)_jj ≤ K_jj r."""
    proof = Proof(*EIGENBASIS)
    along = over(k, K(j, k) * error(t, k))
    squares = over(m, mu(m) * E((K(j, j) * mode(t, m) - U(j, m) * along) ** 2))
    gap = proof.equal(
        squares, K(j, j) * (K(j, j) * r(t) - KCK(t, j, j)), mode, r, KCK, C, flip(proof.at(SPECTRAL, k, n))
    )
    yield "squares", gap
    scaled = proof.by(le(KCK(t, j, j) * K(j, j), K(j, j) ** 2 * r(t)), gap, proof.nonnegative(squares))
    yield "bound", proof.by(le(KCK(t, j, j), K(j, j) * r(t)), proof.divided(scaled, K(j, j)))


@Derivation
def rounding_noise() -> Steps:
    """R is at least its α terms. Its β and X terms are at most fixed multiples of them."""
    proof = bounding(*RANGED)
    main = mu(m) * F(t) + d(t, m) * loss(t)
    forward = mu(m) ** 2 * over(j, U(j, m) ** 2 * beta_f(t, j) * V(t, j))
    backward = over(j, U(j, m) ** 2 * beta_b(t, j) * KCK(t, j, j))
    both = over(j, k, U(j, m) ** 2 * X(t, j, k) * V(t, k))
    yield "parts", (parts := proof.equal(R(t, m), main + forward + backward + both, R, d, alpha_b))
    yield "lower", proof.by(le(main, R(t, m)), parts, proof.nonnegative(forward + backward + both))

    variance = proof.at(SPECTRAL, j, j)
    share = proof.by(le(mu(m) * U(j, m) ** 2, K(j, j)), variance, proof.one_term(variance.conclusion.rhs, m))
    inside = proof.upper(mu(m) * over(j, mu(m) * U(j, m) ** 2 * beta_f(t, j) * V(t, j)), share, FORWARD_RANGE)
    yield "forward", (first := proof.equal(inside, BETA_LIMIT * mu(m) * F(t), F))
    second = proof.upper(backward, cauchy_schwarz(), BACKWARD_RANGE)
    yield "backward", (second := proof.equal(second, BETA_LIMIT * d(t, m) * r(t), d, alpha_b))
    third = proof.equal(proof.upper(both, JOINT_RANGE), JOINT_LIMIT * d(t, m) * F(t), d, alpha_b, F)
    yield "both", third
    highest = FORWARD_COST * mu(m) * F(t) + BACKWARD_COST * d(t, m) * L(t)
    definitions = [proof.times(x.definition, d(t, m)) for x in (L, loss)]
    spare = [proof.nonnegative(d(t, m) * x) for x in (sigma**2, F(t))]
    yield "upper", proof.by(le(R(t, m), highest), parts, first, second, third, *definitions, *spare)


@Derivation
def sandwich() -> Steps:
    proof = bounding(*RANGED)
    yield "noise", noise_in_modes()
    own = proof.by(
        le(mu(m) * c(t, m), r(t)), risk_in_modes(), proof.one_term(risk_in_modes().conclusion.rhs, m)
    )
    yield "sampling", own
    upper = proof.upper(noise_in_modes(), own, rounding_noise["upper"])
    yield "upper", (upper := proof.equal(upper, nu(t, m) * L(t), nu, L, loss))
    lower = SANDWICH.statement.args[0]
    lower = proof.by(
        lower, noise_in_modes(), rounding_noise["lower"], proof.nonnegative(mu(m) ** 2 * c(t, m))
    )
    yield "lower", lower
    yield "sign", proof.by(le(0, N(t, m)), lower, proof.nonnegative(lower.conclusion.lhs))
    yield "both", proof.by(SANDWICH.statement, lower, upper)


@Derivation
def fluctuation_step() -> Steps:
    proof = Proof(*EIGENBASIS)
    yield "start", proof.equal(fluctuation(0, m), 0, fluctuation, c, start(), decay.initial_value)
    centred = E((mode(u, m) + theta(m) * decay(u, 0, m)) ** 2)
    spread = proof.equal(fluctuation(u, m), centred, fluctuation, c, mean_path())
    yield "sign", proof.by(le(0, fluctuation(u, m)), spread, proof.nonnegative(centred))
    yield (
        "step",
        proof.equal(
            fluctuation(t + 1, m), next_moment(fluctuation(t, m), N(t, m)), fluctuation, mode_step(), decay
        ),
    )


@Derivation
def around_the_mean_path() -> Steps:
    """r, f and L are their values on the mean path, plus at most a multiple of the fluctuation."""
    proof = bounding(*EIGENBASIS)
    proof.note(fluctuation_step["sign"])
    walk = proof.induction(eq(learned(u, m), 1 - decay(u, 0, m)), u)
    base = proof.equal(*walk.first.args, learned.initial_value, decay.initial_value)
    share = walk.conclude(base, walk.here.equal(*walk.following.args, learned, decay, walk.hypothesis))
    yield "learned", share
    extra_r = over(m, mu(m) * fluctuation(t, m))
    yield "r", (risk := proof.equal(r(t), mean_r(t) + extra_r, risk_in_modes(), mean_r, fluctuation))
    yield "r lower", proof.by(le(mean_r(t), r(t)), risk, proof.nonnegative(extra_r))

    turned = proof.equal(v(t, j), over(m, U(j, m) * (mode(t, m) + theta(m))), mode, theta, error, COMPLETE)
    mean = proof.equal(E(v(t, j)), mean_weight(t, j), turned, mean_path(), mean_weight, share)
    spread, centred = V(t, j) - mean_weight(t, j) ** 2, E((v(t, j) - mean_weight(t, j)) ** 2)
    proof.note(proof.by(le(0, spread), proof.equal(spread, centred, V, mean), proof.nonnegative(centred)))
    mean_norm = proof.equal(
        over(j, mean_weight(t, j) ** 2),
        over(m, theta(m) ** 2 * learned(t, m) ** 2),
        mean_weight,
        ORTHONORMAL,
    )
    yield "mean norm", mean_norm
    total = proof.equal(
        over(j, spread),
        over(m, fluctuation(t, m)),
        flip(norm.definition),
        squared_norm(),
        mean_norm,
        fluctuation,
        share,
    )
    extra_F = over(j, alpha_f(t, j) * spread)
    split = proof.equal(F(t), mean_F(t) + extra_F, F, mean_F)
    yield "f lower", proof.by(le(mean_F(t), F(t)), split, proof.nonnegative(extra_F))
    largest = proof.times(proof.at(largest_alpha.bounds_each, {p: forward_bits(t)}), phi**2)
    yield "largest", (largest := proof.by(le(alpha_f(t, j), A(t)), largest, alpha_f.definition, A.definition))
    goal = le(F(t), mean_F(t) + A(t) * over(m, fluctuation(t, m)))
    f_upper = proof.by(goal, split, proof.upper(extra_F, largest), proof.times(total, A(t)))
    yield "f upper", f_upper
    fed = proof.upper(proof.rewrite(L.definition, risk), f_upper)
    yield (
        "effective noise",
        proof.equal(fed, L_mean(t) + over(m, gain(t, m) * fluctuation(t, m)), L_mean, gain),
    )


@Derivation
def least_rounding_noise() -> Steps:
    proof = bounding(*RANGED)
    lower = proof.lower(
        mu(m) * F(t) + d(t, m) * (sigma**2 + r(t)),
        around_the_mean_path["f lower"],
        around_the_mean_path["r lower"],
    )
    yield (
        "lower",
        proof.by(
            le(low_R(t, m), R(t, m)),
            lower,
            low_R.definition,
            rounding_noise["lower"],
            proof.times(loss.definition, d(t, m)),
        ),
    )


_LEAST = mu(m) * (loss(t) + F(t)) + d(t, m) * loss(t)
SANDWICH = Claim(
    "noise-sandwich",
    "The noise of a mode lies between two multiples of the effective noise",
    RANGED,
    le(_LEAST, N(t, m), nu(t, m) * L(t)),
    sandwich,
    TILTED,
    le(N(t, m), _LEAST),
    "the lower side is exact",
    topic="noise",
)
CLAIMS = (SANDWICH,)
