"""With constant precisions and rates of at most η, the output matters only through its noise gain Σ q."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.matched import (
    geometric_tail,
    label_noise_L,
    stays_below,
    unit_response_sign,
)
from sgdlaws.derivations.claims.bounds.noise import around_the_mean_path, bounding, fluctuation_step, sandwich
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.claims.moments.differences import LABEL_NOISE
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, provided, sides
from sgdlaws.derivations.model.assumptions import (
    AVERAGED,
    CONSTANT_BACKWARD_BITS,
    CONSTANT_BITS,
    CONSTANT_FORWARD_BITS,
    EIGENBASIS,
    SAWTOOTH_RANGES,
)
from sgdlaws.derivations.model.closed_forms import (
    NO_OVERSHOOT,
    RATE_AT_MOST,
    STEADY_ROUNDING,
    L_path,
    L_worst,
    lam,
    learned_norm,
    noise_gain,
    plain_gamma,
    saturation,
)
from sgdlaws.derivations.model.feedback import (
    A,
    L,
    L_mean,
    d,
    gain,
    gamma,
    kappa_one,
    learned,
    mean_F,
    mean_r,
    nu,
    unit_response,
)
from sgdlaws.derivations.model.modes import N, decay, mean_part, mu, theta
from sgdlaws.derivations.model.moments import F, excess, loss, r, variance
from sgdlaws.derivations.model.process import eta, rate
from sgdlaws.derivations.model.scenes import CALM
from sgdlaws.derivations.quantity import RUN, UNROUNDED, Run, sigma, switched
from sgdlaws.derivations.tactics import Proof, eq, le, lt, over, powers
from sgdlaws.derivations.tactics.writing import B, T, m, s, t, u, u2

X = eta * mu(m)
CAPPED = (*EIGENBASIS, *NO_OVERSHOOT, RATE_AT_MOST)
STEADY_RUN = (*AVERAGED, *SAWTOOTH_RANGES, *NO_OVERSHOOT, RATE_AT_MOST, *CONSTANT_BITS)


def plainly_small_steps(run: Run = RUN) -> Term:
    """The step-size condition in closed form."""
    return lt(plain_gamma(run=run), 1)


@lemma(
    {
        "start": eq(lam(0, m), 0),
        "step": eq(lam(t + 1, m), (1 - X) * lam(t, m) + X),
        "range": le(0, lam(u, m), 1),
        "at most": le(lam(u, m), u * X),
        "at least": le(u * X, (1 + u * X) * lam(u, m)),
        "rises": provided(le(lam(u2, m), lam(u, m)), le(u2, u)),
        "concave": provided(le(u2 * lam(u, m), u * lam(u2, m)), le(u2, u)),
    },
    EIGENBASIS,
    NO_OVERSHOOT,
)
def learning(proof: Proof, goal: Goals) -> Steps:
    """λ(u) = 1 − (1 − ημ)ᵘ rises from 0 towards 1, ever more slowly. Each fact is one about powers of a
    number between 0 and 1, such as Bernoulli's inequality.
    """
    at = {count: proof.at(lam.definition, {u: count}) for count in (t, t + 1, u2, u)}
    yield "start", proof.by(goal["start"], proof.at(lam.definition, {u: 0}))
    yield "step", proof.by(goal["step"], at[t + 1], proof.times(at[t], 1 - X), powers.successor(1 - X, t))
    yield "range", proof.by(goal["range"], at[u], powers.in_unit_interval(u, X))
    yield "at most", proof.by(goal["at most"], at[u], powers.bernoulli(u, X))
    yield "at least", proof.by(goal["at least"], proof.times(at[u], 1 + u * X), powers.reciprocal(u, X))
    later = proof.given(le(u2, u))
    yield "rises", later.by(goal["rises"], at[u], at[u2], powers.decreasing(u2, u, X))
    scaled = proof.times(at[u], u2), proof.times(at[u2], u)
    yield "concave", later.by(goal["concave"], *scaled, powers.concave(u2, u, X))


def steady(*assumptions: Term) -> Proof:
    """A proof that knows the range of λ, and that constant precisions make A and d constant."""
    proof = bounding(*assumptions).noting(learning["range"])
    if CONSTANT_FORWARD_BITS in assumptions:
        proof.note(proof.equal(A(t), A(0), A, CONSTANT_FORWARD_BITS))
        proof.note(proof.equal(d(t, m), d(0, m), d, CONSTANT_BACKWARD_BITS))
    return proof


def by_the_end(proof: Proof, end: Term = T) -> Theorem:
    """⊢ λ(t) ≤ λ(end)."""
    return proof.given(le(t, end)).at(learning["rises"], {u2: t, u: end})


def _capped(proof: Proof) -> tuple[Term, ...]:
    """What shows that a step removes between 0 and ημ of a mode, which is at most all of it."""
    return proof.times(le(rate(t), eta), mu(m)), proof.nonnegative(rate(t) * mu(m)), le(X, 1)


def constants(proof: Proof) -> list[Theorem]:
    """Rules that put ν and ρ of any step at step 0."""
    return [proof.equal(x(t, m), x(0, m), x, *STEADY_ROUNDING) for x in (nu, gain)]


@lemma(
    {
        "response": le(unit_response(t, m), nu(0, m) * eta * lam(T, m) / (B * mu(m))),
        "each step": le(kappa_one(t), plain_gamma()),
        "gain": le(gamma(), plain_gamma()),
    },
    CAPPED,
    STEADY_ROUNDING,
    context=steady,
)
def plain_gain(proof: Proof) -> Steps:
    """By induction, the fluctuation that a unit of noise leaves under any rates up to η is at most ηλ/(Bμ)
    times that noise. Sum this over the modes.
    """
    proof.note(unit_response_sign())
    now, share = rate(t) * mu(m), lam(t, m)
    known = *_capped(proof), le(0, share, 1), learning["step"]
    scalar = proof.by(le((1 - now) ** 2 * share * X + now**2, X * lam(t + 1, m)), *known, theory="real")
    walk = proof.induction(le(unit_response(u, m), nu(0, m) * eta * lam(u, m) / (B * mu(m))), u)
    step = walk.here.upper(walk.here.rewrite(unit_response.definition, *constants(proof)), walk.hypothesis)
    base = proof.by_rewriting(walk.first, unit_response.initial_value, learning["start"])
    response = walk.by([base], [step, proof.times(scalar, nu(0, m) / (B * mu(m) ** 2))])
    response = proof.upper(proof.at(response, {u: t}), by_the_end(proof))
    yield "response", response
    unit = proof.upper(proof.rewrite(kappa_one.definition, *constants(proof)), response)
    yield "each step", (unit := proof.equal(unit, plain_gamma(), plain_gamma, saturation))
    yield "gain", gamma.at_most(proof, unit)


@claim("gain-closed-form", "The gain of the feedback, in closed form")
@lemma(le(gamma(), plain_gamma()), CAPPED, CONSTANT_BITS, context=steady)
@witness(
    CALM, false_variant=le(gamma(), plain_gamma() / 8), mistake="the closed form is loose by a factor of 8"
)
def gain_in_closed_form(proof: Proof) -> Steps:
    """The gain is the effective noise that a steady unit of it feeds back. By induction, the fluctuation
    that this unit leaves in a mode is at most νηλ/(Bμ), under any rates up to η. The weighted sum of these
    bounds over the modes is γ̂.
    """
    yield "gain", proof.at(plain_gain())


@lemma(
    {
        "left": le(0, decay(u, 0, m), 1),
        "learned": le(0, learned(u, m), 1),
        "f": le(mean_F(t), A(t) * over(m, theta(m) ** 2 * learned(t, m) ** 2)),
    },
    CAPPED,
    context=steady,
)
def mean_path_shrinks(proof: Proof, goal: Goals) -> Steps:
    """With no overshoot, every step multiplies the mean error by a number between 0 and 1."""
    walk = proof.induction(goal["left"], u)
    known = *_capped(proof), proof.at(decay.definition, {s: 0})
    left = walk.by(base=[proof.at(decay.initial_value, {s: 0})], step=known, theory="real")
    yield "left", left
    yield "learned", proof.by(goal["learned"], left, around_the_mean_path["learned"])
    path = proof.upper(mean_F.definition, around_the_mean_path["largest"])
    yield "f", proof.equal(path, goal["f"].rhs, around_the_mean_path["mean norm"])


@lemma(le(learned(u, m), lam(u, m)), CAPPED, context=steady)
def slower_than_constant(proof: Proof, goal: Goal) -> Steps:
    """By induction: a smaller rate removes a smaller share of what is left, so it never catches up with η."""
    walk = proof.induction(goal, u)
    left = proof.at(around_the_mean_path["learned"], {u: t})
    known = left, proof.at(mean_path_shrinks["left"], {u: t}), *_capped(proof)
    base, step = [learned.initial_value, learning["start"]], [learned.definition, learning["step"], *known]
    yield "slower", walk.by(base, step, theory="real")


@lemma(le(L_mean(t), L_path()), CAPPED, STEADY_ROUNDING, context=steady)
def mean_path_L(proof: Proof) -> Steps:
    """On the mean path the risk is at most its value at the start, and the squared norm at most what the
    rate η learns by the end.
    """
    left = mean_path_shrinks["left"]
    proof.noting(left, mean_path_shrinks["learned"])
    bounds = mean_path_shrinks["f"], left, slower_than_constant(), by_the_end(proof)
    path = proof.upper(proof.rewrite(L_mean.definition, mean_r), *bounds)
    yield "effective noise", proof.equal(path, L_path(), L_path, learned_norm, *STEADY_ROUNDING)


@lemma(le(L(t), L_worst()), CAPPED, SAWTOOTH_RANGES, STEADY_ROUNDING, plainly_small_steps(), context=steady)
def worst_case_L(proof: Proof, goal: Goal) -> Steps:
    """If the effective noise has stayed below a constant so far, its feedback is at most γ̂ times that
    constant. So induction keeps it below the mean path's bound divided by 1 − γ̂.
    """
    peak = L_path()
    yield "mean path", (path := mean_path_L())
    tail = geometric_tail(proof, peak, plain_gamma(), path, plain_gain["each step"])
    total = peak / (1 - plain_gamma())

    def L_from(here: Proof, below: Theorem) -> Theorem:
        fed = here.upper(around_the_mean_path["effective noise"], below)
        fed = here.equal(fed, L_mean(t) + kappa_one(t) * total, kappa_one)
        return here.by(le(L(t), total), fed, tail)

    step = proof.upper(fluctuation_step(), sandwich["upper"])
    rules = unit_response, unit_response.initial_value, fluctuation_step["start"]
    bound = L_from(proof, stays_below(proof, step, total * unit_response(t, m), *rules, feedback=L_from))
    yield "effective noise", proof.by(goal, bound, L_worst.definition)


def variance_between(least: Term, most: Term) -> Term:
    """The bounds on the variance when the noise gain of mode m lies between `least` and `most`."""
    lower, upper = (sigma**2 * over(m, mu(m) * side) for side in (least, most))
    return le(lower, variance(), upper / (1 - plain_gamma(run=UNROUNDED)))


@claim("steady-variance", "The variance, through the noise gain of each mode")
@lemma(
    sides(variance_between(noise_gain(m), noise_gain(m))),
    AVERAGED,
    NO_OVERSHOOT,
    RATE_AT_MOST,
    plainly_small_steps(UNROUNDED),
    context=steady,
)
@witness(
    CALM,
    false_variant=le(variance(), sigma**2 * over(m, mu(m) ** 2 * noise_gain(m)) / 2),
    mistake="a factor ½ in the risk, and one μ too many",
)
def steady_variance(proof: Proof, goal: Goals) -> Steps:
    """Label noise puts the same noise σ²μ into a mode at every step, so the weights q sum to the noise
    gain. Its feedback through the sampling noise is not negative, and adds at most a geometric series of
    ratio γ̂.
    """
    facts = LABEL_NOISE.facts
    lower = proof.by(goal["lower"], facts["lower"], proof.simplify(goal["lower"].lhs, noise_gain))
    yield "lower", lower
    fed = label_noise_L(
        proof, plain_gamma(run=UNROUNDED), proof.at(plain_gain["each step"], switched(UNROUNDED))
    )
    yield "upper", (upper := proof.equal(proof.upper(facts["upper"], fed), goal["upper"].rhs, noise_gain))
    yield "both", proof.by(goal["both"], lower, upper)


def excess_between(least: Term, most: Term, mean: Term) -> Term:
    lower = mean + sigma**2 * over(m, (mu(m) + d(0, m)) * least)
    return le(lower, excess(), mean + L_worst() * over(m, nu(0, m) * most))


@claim("steady-excess", "The excess, through the noise gain of each mode")
@lemma(
    sides(excess_between(noise_gain(m), noise_gain(m), mean_part())),
    STEADY_RUN,
    plainly_small_steps(),
    context=steady,
)
@witness(CALM, false_variant=le(excess(), mean_part()), mistake="the output is as good as its mean")
def steady_excess(proof: Proof, goal: Goals) -> Steps:
    """Bound the noise of each mode by constants: below by the part that the labels make, and above through
    the worst effective noise of the run. A constant comes out of the sum over steps, and leaves the noise
    gain.
    """
    spare = proof.nonnegative((mu(m) + d(t, m)) * r(t) + mu(m) * F(t))
    known = sandwich["lower"], spare, proof.times(loss.definition, mu(m) + d(t, m))
    lowest = proof.by(le(sigma**2 * (mu(m) + d(t, m)), N(t, m)), *known)
    lowest = proof.lower(weighted_average(), lowest)
    same = proof.equal(lowest.conclusion.lhs, goal["lower"].lhs, noise_gain, *STEADY_ROUNDING)
    yield "lower", (lower := proof.by(goal["lower"], lowest, same))
    yield "effective noise", worst_case_L()
    highest = proof.upper(weighted_average(), sandwich["upper"], worst_case_L())
    yield "upper", (upper := proof.equal(highest, goal["upper"].rhs, noise_gain, *constants(proof)))
    yield "both", proof.by(goal["both"], lower, upper)


CLAIMS = claims_on("steady", gain_in_closed_form, steady_variance, steady_excess)
