"""The gradient noise of each mode lies between two multiples of one scalar effective noise."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.foundations.sawtooth_signs import knowing_signs
from sgdlaws.derivations.claims.moments.averaging import mean_path, squared_norm, start
from sgdlaws.derivations.claims.moments.diagonal import mode_step, next_moment, noise_in_modes, risk_in_modes
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, provided, sides
from sgdlaws.derivations.model.assumptions import (
    BACKWARD_RANGE,
    BETA_LIMIT,
    COMPLETE,
    EIGENBASIS,
    FORWARD_RANGE,
    JOINT_LIMIT,
    JOINT_LOWER,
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
from sgdlaws.derivations.model.modes import BOTH_PASSES, N, R, U, c, decay, mode, mu, norm, theta
from sgdlaws.derivations.model.moments import KCK, C, F, V, alpha_b, alpha_f, beta_b, beta_f, loss, r
from sgdlaws.derivations.model.process import K, error, forward_bits, v
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.quantity import phi, sigma
from sgdlaws.derivations.tactics import Proof, eq, flip, le, lhs, over
from sgdlaws.derivations.tactics.writing import j, k, m, n, t, u

RANGED = (*EIGENBASIS, *SAWTOOTH_RANGES)
_ALONG = over(k, K(j, k) * error(t, k))
UNEXPLAINED = K(j, j) * mode(t, m) - U(j, m) * _ALONG
_SQUARES = over(m, mu(m) * E(UNEXPLAINED**2))


@lemma({"r": le(0, r(t)), "KCK": le(0, KCK(t, j, j))}, EIGENBASIS)
def moment_signs(proof: Proof, goal: Goals) -> Steps:
    """Each is the mean of a square, or a sum of such means with positive weights."""
    yield "r", proof.by(goal["r"], risk_in_modes(), proof.nonnegative(risk_in_modes().conclusion.rhs))
    root = E(_ALONG**2)
    yield "KCK", proof.by(goal["KCK"], proof.equal(KCK(t, j, j), root, KCK, C), proof.nonnegative(root))


def bounding(*assumptions: object) -> Proof:
    """A proof that knows the signs of everything that the noise is made of."""
    return knowing_signs(Proof(*assumptions)).noting(*moment_signs.steps.values(), largest_alpha.sign)


@lemma(
    {
        "squares": eq(_SQUARES, K(j, j) * (K(j, j) * r(t) - KCK(t, j, j))),
        "bound": le(KCK(t, j, j), K(j, j) * r(t)),
    },
    EIGENBASIS,
)
def cauchy_schwarz(proof: Proof, goal: Goals) -> Steps:
    """This is Cauchy–Schwarz in the inner product that K defines: the gap between the two sides is a
    weighted sum of mean squares.
    """
    gap = proof.by_rewriting(goal["squares"], mode, r, KCK, C, flip(proof.at(SPECTRAL, k, n)))
    yield "squares", gap
    scaled = proof.by(le(KCK(t, j, j) * K(j, j), K(j, j) ** 2 * r(t)), gap, proof.nonnegative(_SQUARES))
    yield "bound", proof.by(goal["bound"], proof.divided(scaled, K(j, j)))


_MAIN = mu(m) * F(t) + d(t, m) * loss(t)
FORWARD_SLOPE = mu(m) ** 2 * over(j, U(j, m) ** 2 * beta_f(t, j) * V(t, j))
_BACKWARD = over(j, U(j, m) ** 2 * beta_b(t, j) * KCK(t, j, j))


@lemma(
    {
        "parts": eq(R(t, m), _MAIN + FORWARD_SLOPE + _BACKWARD + BOTH_PASSES),
        "lower": le(_MAIN, R(t, m)),
        "slope": le(mu(m) * U(j, m) ** 2 * beta_f(t, j), BETA_LIMIT * alpha_f(t, j)),
        "forward": le(FORWARD_SLOPE, BETA_LIMIT * mu(m) * F(t)),
        "backward": le(_BACKWARD, BETA_LIMIT * d(t, m) * r(t)),
        "both": le(BOTH_PASSES, JOINT_LIMIT * d(t, m) * F(t)),
        "both lower": provided(le(d(t, m) * F(t), BOTH_PASSES), JOINT_LOWER),
        "upper": le(R(t, m), FORWARD_COST * mu(m) * F(t) + BACKWARD_COST * d(t, m) * L(t)),
    },
    RANGED,
    context=bounding,
)
def rounding_noise(proof: Proof, goal: Goals) -> Steps:
    """R is its α terms plus β and X terms that are not negative. The ranges of β and X, with
    Cauchy–Schwarz, bound those by fixed multiples of the α terms.
    """
    yield "parts", (parts := proof.by_rewriting(goal["parts"], R, d, alpha_b))
    yield "lower", proof.by(goal["lower"], parts, proof.nonnegative(FORWARD_SLOPE + _BACKWARD + BOTH_PASSES))

    variance = proof.at(SPECTRAL, j, j)
    share = proof.by(le(mu(m) * U(j, m) ** 2, K(j, j)), variance, proof.one_term(variance.conclusion.rhs, m))
    yield "slope", (slope := proof.upper(proof.times(share, beta_f(t, j)), FORWARD_RANGE))
    inside = proof.total(proof.times(slope, mu(m) * V(t, j)), j)
    yield "forward", (first := proof.by(goal["forward"], proof.equal(inside, goal["forward"].rhs, F)))
    second = proof.upper(_BACKWARD, cauchy_schwarz(), BACKWARD_RANGE)
    yield "backward", (second := proof.equal(second, BETA_LIMIT * d(t, m) * r(t), d, alpha_b))
    third = proof.equal(proof.upper(BOTH_PASSES, JOINT_RANGE), JOINT_LIMIT * d(t, m) * F(t), d, alpha_b, F)
    yield "both", third
    here = proof.given(JOINT_LOWER)
    least = here.lower(BOTH_PASSES, JOINT_LOWER)
    product = here.equal(lhs(least), d(t, m) * F(t), d, alpha_b, F)
    yield "both lower", here.by(goal["both lower"], least, product)
    definitions = [proof.times(x.definition, d(t, m)) for x in (L, loss)]
    spare = [proof.nonnegative(d(t, m) * x) for x in (sigma**2, F(t))]
    yield "upper", proof.by(goal["upper"], parts, first, second, third, *definitions, *spare)


_LEAST = mu(m) * (loss(t) + F(t)) + d(t, m) * loss(t)


@claim("noise-sandwich", "The noise of a mode lies between two multiples of the effective noise")
@lemma({"sign": le(0, N(t, m)), **sides(le(_LEAST, N(t, m), nu(t, m) * L(t)))}, RANGED, context=bounding)
@witness(TILTED, false_variant=le(N(t, m), _LEAST), mistake="the lower side is exact")
def sandwich(proof: Proof, goal: Goals) -> Steps:
    """Start from the exact noise of a mode. For the lower bound, drop the mode's own sampling term and the
    β and X terms. For the upper bound, one mode's risk is at most the whole risk, and the β and X terms are
    at most fixed multiples of the α terms.
    """
    yield "noise", noise_in_modes()
    own = proof.by(
        le(mu(m) * c(t, m), r(t)), risk_in_modes(), proof.one_term(risk_in_modes().conclusion.rhs, m)
    )
    yield "sampling", own
    upper = proof.upper(noise_in_modes(), own, rounding_noise["upper"])
    yield "upper", (upper := proof.equal(upper, nu(t, m) * L(t), nu, L, loss))
    lower = proof.by(
        goal["lower"], noise_in_modes(), rounding_noise["lower"], proof.nonnegative(mu(m) ** 2 * c(t, m))
    )
    yield "lower", lower
    yield "sign", proof.by(goal["sign"], lower, proof.nonnegative(lower.conclusion.lhs))
    yield "both", proof.by(goal["both"], lower, upper)


@lemma(
    {
        "start": eq(fluctuation(0, m), 0),
        "sign": le(0, fluctuation(u, m)),
        "step": eq(fluctuation(t + 1, m), next_moment(fluctuation(t, m), N(t, m))),
    },
    EIGENBASIS,
)
def fluctuation_step(proof: Proof, goal: Goals) -> Steps:
    """Subtract the squared mean from the recursion of the second moment. Both contract by the same factor,
    so the variance obeys the same recursion, from zero.
    """
    yield "start", proof.by_rewriting(goal["start"], fluctuation, c, start(), decay.initial_value)
    centred = E((mode(u, m) + theta(m) * decay(u, 0, m)) ** 2)
    spread = proof.equal(fluctuation(u, m), centred, fluctuation, c, mean_path())
    yield "sign", proof.by(goal["sign"], spread, proof.nonnegative(centred))
    yield "step", proof.by_rewriting(goal["step"], fluctuation, mode_step(), decay)


@lemma(
    {
        "learned": eq(learned(u, m), 1 - decay(u, 0, m)),
        "r lower": le(mean_r(t), r(t)),
        "spread": le(0, V(t, j) - mean_weight(t, j) ** 2),
        "mean norm": eq(over(j, mean_weight(t, j) ** 2), over(m, theta(m) ** 2 * learned(t, m) ** 2)),
        "f lower": le(mean_F(t), F(t)),
        "largest": le(alpha_f(t, j), A(t)),
        "f upper": le(F(t), mean_F(t) + A(t) * over(m, fluctuation(t, m))),
        "effective noise": le(L(t), L_mean(t) + over(m, gain(t, m) * fluctuation(t, m))),
    },
    EIGENBASIS,
    context=bounding,
)
def around_the_mean_path(proof: Proof, goal: Goals) -> Steps:
    """Write each second moment as a squared mean plus a variance. Then r, f and L are their values on the
    mean path, plus at most a multiple of the fluctuation.
    """
    proof.note(fluctuation_step["sign"])
    walk = proof.induction(goal["learned"], u)
    share = walk.by_rewriting(base=[learned.initial_value, decay.initial_value], step=[learned, decay])
    yield "learned", share
    extra_r = over(m, mu(m) * fluctuation(t, m))
    yield "r", (risk := proof.equal(r(t), mean_r(t) + extra_r, risk_in_modes(), mean_r, fluctuation))
    yield "r lower", proof.by(goal["r lower"], risk, proof.nonnegative(extra_r))

    turned = proof.equal(v(t, j), over(m, U(j, m) * (mode(t, m) + theta(m))), mode, theta, error, COMPLETE)
    mean = proof.equal(E(v(t, j)), mean_weight(t, j), turned, mean_path(), mean_weight, share)
    spread, centred = V(t, j) - mean_weight(t, j) ** 2, E((v(t, j) - mean_weight(t, j)) ** 2)
    a_square = proof.equal(spread, centred, V, mean)
    yield "spread", proof.note(proof.by(goal["spread"], a_square, proof.nonnegative(centred)))
    mean_norm = proof.by_rewriting(goal["mean norm"], mean_weight, ORTHONORMAL)
    yield "mean norm", mean_norm
    rules = flip(norm.definition), squared_norm(), mean_norm, fluctuation, share
    total = proof.equal(over(j, spread), over(m, fluctuation(t, m)), *rules)
    extra_F = over(j, alpha_f(t, j) * spread)
    split = proof.equal(F(t), mean_F(t) + extra_F, F, mean_F)
    yield "f lower", proof.by(goal["f lower"], split, proof.nonnegative(extra_F))
    largest = proof.times(proof.at(largest_alpha.bounds_each, {p: forward_bits(t)}), phi**2)
    yield "largest", (largest := proof.by(goal["largest"], largest, alpha_f.definition, A.definition))
    f_upper = proof.by(goal["f upper"], split, proof.upper(extra_F, largest), proof.times(total, A(t)))
    yield "f upper", f_upper
    fed = proof.upper(proof.rewrite(L.definition, risk), f_upper)
    yield "effective noise", proof.equal(fed, goal["effective noise"].rhs, L_mean, gain)


@lemma(le(low_R(t, m), R(t, m)), RANGED, context=bounding)
def least_rounding_noise(proof: Proof, goal: Goal) -> Steps:
    """Keep only the α terms of R, and lower r and f to their values on the mean path."""
    path = around_the_mean_path["f lower"], around_the_mean_path["r lower"]
    lower = proof.lower(proof.rewrite(_MAIN, loss), *path)
    yield "lower", proof.by(goal, lower, low_R.definition, rounding_noise["lower"])


CLAIMS = claims_on("noise", sandwich)
