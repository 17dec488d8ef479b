"""The rounding variance through the noise gain of each mode, for constant precisions and any output."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.matched import geometric_tail, stays_below
from sgdlaws.derivations.claims.bounds.noise import (
    around_the_mean_path,
    fluctuation_step,
    least_rounding_noise,
    rounding_noise,
    sandwich,
)
from sgdlaws.derivations.claims.bounds.steady import (
    CAPPED,
    STEADY_RUN,
    by_the_end,
    mean_path_shrinks,
    plain_gain,
    plainly_small_steps,
    slower_than_constant,
    steady,
    worst_case_L,
)
from sgdlaws.derivations.claims.moments.differences import ROUNDING_NOISE
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, sides
from sgdlaws.derivations.model.closed_forms import (
    STEADY_ROUNDING,
    L_worst,
    learned_norm,
    noise_gain,
    plain_gamma,
    saturation,
    worst_backward,
    worst_F,
    worst_forward,
)
from sgdlaws.derivations.model.feedback import (
    BACKWARD_COST,
    FORWARD_COST,
    A,
    d,
    fluctuation,
    gain,
    low_R,
    mean_F,
    mean_r,
    nu,
    unit_response,
)
from sgdlaws.derivations.model.modes import mu
from sgdlaws.derivations.model.moments import F, rounding
from sgdlaws.derivations.model.scenes import CALM
from sgdlaws.derivations.quantity import UNROUNDED, sigma, switched
from sgdlaws.derivations.tactics import Proof, eq, le, lhs, over
from sgdlaws.derivations.tactics.writing import m, t, u

PLAIN_PART = over(m, 2 * mu(m) ** 2 * saturation(m))


@lemma(le(PLAIN_PART, plain_gamma()), CAPPED, context=steady)
def plain_part(proof: Proof, goal: Goal) -> Steps:
    """γ̂ is this sum plus terms that come from rounding, none of which is negative."""
    extra = over(m, (FORWARD_COST * A(0) * nu(0, m) + 2 * mu(m) * BACKWARD_COST * d(0, m)) * saturation(m))
    whole = proof.equal(plain_gamma(), PLAIN_PART + extra, plain_gamma, gain, nu)
    yield "smaller", proof.by(goal, whole, proof.nonnegative(extra))


def rounding_between(least: Term, most: Term) -> Term:
    """The bounds on the rounding variance when the noise gain of mode m lies between `least` and `most`."""
    noise = mu(m) * worst_forward() + worst_backward(m)
    return le(sigma**2 * over(m, d(0, m) * least), rounding(), over(m, noise * most))


@claim("steady-rounding", "The rounding variance, through the noise gain of each mode")
@lemma(
    {
        "fluctuation": le(fluctuation(u, m), L_worst() * unit_response(u, m)),
        "f": le(F(t), worst_F()),
        "moments": le(
            ROUNDING_NOISE.moment(t, m), saturation(m) * (mu(m) * worst_forward() + worst_backward(m))
        ),
        **sides(rounding_between(noise_gain(m), noise_gain(m))),
    },
    STEADY_RUN,
    plainly_small_steps(),
    context=steady,
)
@witness(
    CALM,
    false_variant=le(rounding(), sigma**2 * over(m, d(0, m) * noise_gain(m))),
    mistake="only backward rounding of the label noise counts",
)
def steady_rounding(proof: Proof, goal: Goals) -> Steps:
    """From below, keep only the backward rounding of the label noise. From above, the worst effective noise
    bounds the fluctuation, then f, then the rounding noise, and a geometric series bounds its feedback.
    These bounds do not depend on the step, so the sum over steps leaves the noise gain.
    """
    facts = ROUNDING_NOISE.facts
    proof.note(mean_path_shrinks["learned"])
    spare = proof.nonnegative(mu(m) * mean_F(t) + d(t, m) * mean_r(t))
    steady_d = proof.times(eq(d(t, m), d(0, m)), sigma**2)
    lowest = proof.by(le(sigma**2 * d(0, m), low_R(t, m)), low_R.definition, spare, steady_d)
    lowest = proof.lower(facts["lower"], least_rounding_noise(), lowest)
    yield "lower", (lower := proof.by(goal["lower"], lowest, proof.simplify(goal["lower"].lhs, noise_gain)))

    step = proof.upper(fluctuation_step(), sandwich["upper"], worst_case_L())
    rules = unit_response, unit_response.initial_value, fluctuation_step["start"]
    spread = stays_below(proof, step, L_worst() * unit_response(t, m), *rules)
    yield "fluctuation", spread
    proof.note(proof.by(le(0, L_worst()), worst_case_L(), proof.nonnegative(lhs(worst_case_L()))))
    path = mean_path_shrinks["f"], slower_than_constant(), by_the_end(proof)
    forward = proof.upper(around_the_mean_path["f upper"], *path, spread, plain_gain["response"])
    forward = proof.equal(forward, worst_F(), worst_F, learned_norm, saturation, *STEADY_ROUNDING)
    yield "f", forward
    source = proof.upper(rounding_noise["upper"], forward, worst_case_L())
    own = worst_backward(m)
    source = proof.equal(source, FORWARD_COST * mu(m) * worst_F() + own, worst_backward, *STEADY_ROUNDING)
    yield "source", source

    # All the noise in mode m is μ times a common part, plus its own backward part.
    direct = FORWARD_COST * worst_F() + over(m, 2 * mu(m) * saturation(m) * own)
    common = direct / (1 - plain_gamma())
    tail = geometric_tail(proof, direct, plain_gamma(), proof.by(le(direct, direct)), plain_part())
    response = proof.rewrite(proof.at(plain_gain["response"], switched(UNROUNDED)), nu, d)

    def fed_back_noise(here: Proof, below: Theorem) -> Theorem:
        fed = here.upper(ROUNDING_NOISE.L, below, response)
        fed = here.equal(fed, PLAIN_PART * common + direct - FORWARD_COST * worst_F(), saturation)
        return here.by(le(ROUNDING_NOISE.L, common - FORWARD_COST * worst_F()), fed, tail)

    highest = (common + own / mu(m)) * unit_response(t, m, run=UNROUNDED)
    plain = unit_response, unit_response.initial_value, nu, d, facts["start"]
    below = stays_below(proof, proof.upper(facts["step"], source), highest, *plain, feedback=fed_back_noise)
    yield "feedback", (fed := fed_back_noise(proof, below))
    moments = proof.upper(proof.at(below, {u: t}), response)
    yield "moments", proof.equal(moments, goal["moments"].rhs, saturation, worst_forward)
    upper = proof.upper(facts["upper"], source, fed)
    yield "upper", (upper := proof.equal(upper, goal["upper"].rhs, noise_gain, worst_forward))
    yield "both", proof.by(goal["both"], lower, upper)


CLAIMS = claims_on("steady rounding", steady_rounding)
