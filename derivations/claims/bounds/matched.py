"""Matched bounds on every term, for any covariance, schedules, batch size and output."""

from collections.abc import Callable

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.noise import (
    RANGED,
    around_the_mean_path,
    bounding,
    fluctuation_step,
    least_rounding_noise,
    rounding_noise,
    sandwich,
)
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.claims.moments.differences import LABEL_NOISE, ROUNDING_NOISE
from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Term, substitute
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma, sides
from sgdlaws.derivations.model import feedback as fb
from sgdlaws.derivations.model.assumptions import AVERAGED, EIGENBASIS, QUIETER_ROUNDING, SAWTOOTH_RANGES
from sgdlaws.derivations.model.feedback import A, L, Lambda, d, gain, gamma, kappa_one, nu, unit_response
from sgdlaws.derivations.model.modes import N, mean_part, mu
from sgdlaws.derivations.model.moments import backward, bias, excess, forward, loss, rounding, variance
from sgdlaws.derivations.model.scenes import GENTLE
from sgdlaws.derivations.quantity import (
    BACKWARD_ONLY,
    FORWARD_ONLY,
    NOISELESS,
    OTHER,
    RUN,
    UNROUNDED,
    Quantity,
    Run,
    sigma,
    switched,
)
from sgdlaws.derivations.tactics import Proof, le, lhs, lt, over, rhs, square
from sgdlaws.derivations.tactics.writing import B, m, s, t, u


def small_steps(run: Run = RUN) -> Term:
    """The step-size condition: the feedback has a gain below one."""
    return lt(gamma(run=run), 1)


def at_time(term: Term, time: Term) -> Term:
    return substitute(term, {t: formal(time)})


def before(term: Term, time: Term) -> Term:
    return over((s, 0, time - 1), at_time(term, s))


def one_more(proof: Proof, term: Term, time: Term, factor: Term = 1) -> Theorem:
    """⊢ the sum before time + 1 is that before `time`, and one term."""
    return proof.times(proof.split(before(term, time + 1), time - 1), factor)


def stays_below(
    proof: Proof,
    step: Theorem,
    highest: Term,
    *rules: Term,
    feedback: Callable[[Proof, Theorem], Theorem] | None = None,
) -> Theorem:
    """From y(t + 1) ≤ …, conclude y ≤ `highest` at all times. The `rules` start and advance both.

    Where the step's noise depends on y, `feedback` bounds that noise from a bound on y.
    """
    walk = proof.induction(le(at_time(lhs(step), u - 1), at_time(highest, u)), u, m)
    bound = walk.here.upper(step, feedback(walk.here, walk.hypothesis)) if feedback else step
    bound = walk.here.upper(bound, walk.hypothesis)
    base = proof.by(walk.first, proof.by_rewriting(walk.first, *rules))
    return walk.conclude(base, walk.here.equal(bound, walk.following.rhs, *rules))


def geometric_tail(proof: Proof, peak: Term, ratio: Term, each: Theorem, unit: Theorem) -> Theorem:
    """From a ≤ peak and b ≤ ratio < 1, conclude a + b·S ≤ S, where S = peak/(1 − ratio)."""
    total = peak / (1 - ratio)
    goal = le(lhs(each) + lhs(unit) * total, total)
    return proof.by(goal, each, proof.times(unit, total), proof.times(proof.inverse(1 - ratio), peak))


@claim("one-condition", "The condition with both passes rounded implies the others")
@lemma(
    {"each step": le(kappa_one(t, run=OTHER), gamma()), "gain": le(gamma(run=OTHER), gamma())},
    EIGENBASIS,
    QUIETER_ROUNDING,
    context=bounding,
)
@witness(
    GENTLE,
    false_variant=le(gamma(), gamma(run=OTHER)),
    mistake="the condition does not depend on the precisions",
)
def quieter_feedback(proof: Proof) -> Steps:
    """The gain γ is built from sums and products of terms that are not negative, and switching a pass off
    can only lower each. Induction carries that order through the recursion for the response to a unit of
    noise.
    """
    for mine, other, same in zip(RUN, OTHER, QUIETER_ROUNDING, strict=False):
        proof.note(proof.by(le(other**2, mine**2), same, square(mine - other)))
    smaller = {}
    passes = (nu, d, RUN.backward, OTHER.backward), (gain, A, RUN.forward, OTHER.forward)
    for outer, inner, mine, other in passes:
        most = proof.upper(proof.rewrite(outer(t, m, run=OTHER), outer, inner), le(other**2, mine**2))
        smaller[outer] = proof.equal(most, outer(t, m), outer, inner)
    step = proof.upper(proof.at(unit_response.definition, switched(OTHER)), smaller[nu])
    less = stays_below(proof, step, unit_response(t, m), unit_response, unit_response.initial_value)
    yield "response", less
    proof.note(unit_response_sign())
    unit = proof.upper(proof.at(kappa_one.definition, switched(OTHER)), smaller[gain], less)
    yield "each step", (unit := proof.upper(proof.equal(unit, kappa_one(t), kappa_one), gamma.bounds_each))
    proof.note(gamma.sign)
    yield "gain", gamma.at_most(proof, unit, run=OTHER)


@lemma(le(0, unit_response(u, m)), EIGENBASIS, context=bounding)
def unit_response_sign(proof: Proof, goal: Goal) -> Steps:
    """Each step multiplies the response by a square and adds a noise that is not negative."""
    walk = proof.induction(goal, u, m)
    step = unit_response.definition, walk.here.nonnegative(rhs(unit_response.definition))
    yield "sign", walk.by([unit_response.initial_value], step)


def _recursions(*responses: Quantity) -> list[Theorem]:
    return [rule for response in responses for rule in (response.definition, response.initial_value)]


@lemma(
    {"effective noise": le(L(t), Lambda(t)), "fluctuation": le(fb.fluctuation(u, m), fb.top_response(u, m))},
    RANGED,
    small_steps(),
    context=bounding,
)
def L_bound(proof: Proof, goal: Goals) -> Steps:
    """The effective noise obeys a renewal inequality, L ≤ L̄ + κL, and κ shrinks a constant by the factor
    γ. So Λ keeps the first few rounds of feedback exactly and bounds the rest by a geometric series.
    """
    proof.note(fb.last_round.sign)
    yield "renewal", around_the_mean_path["effective noise"]
    yield "step", (step := proof.upper(fluctuation_step(), sandwich["upper"]))
    rest = fb.last_round() / (1 - gamma())
    tail = geometric_tail(proof, fb.last_round(), gamma(), fb.last_round.bounds_each, gamma.bounds_each)
    yield "tail", tail
    highest = sum(response(t, m) for response in fb.responses) + rest * unit_response(t, m)

    def L_from(here: Proof, below: Theorem) -> Theorem:
        rounds = sum(x(t) for x in fb.L_rounds) + kappa_one(t) * rest
        fed = here.upper(around_the_mean_path["effective noise"], below)
        fed = here.equal(fed, rounds, *fb.kappas, kappa_one)
        return here.by(goal["effective noise"], fed, tail, Lambda.definition)

    rules = (*_recursions(*fb.responses, unit_response), Lambda, fluctuation_step["start"])
    below = stays_below(proof, step, highest, *rules, feedback=L_from)
    yield "effective noise", (bound := L_from(proof, below))
    rules = (*_recursions(fb.top_response), fluctuation_step["start"])
    yield "fluctuation", stays_below(proof, proof.upper(step, bound), fb.top_response(t, m), *rules)


@claim("matched-excess", "Matched bounds on the excess risk")
@lemma(
    sides(le(fb.excess_lower(), excess(), fb.excess_upper())),
    AVERAGED,
    SAWTOOTH_RANGES,
    small_steps(),
    context=bounding,
)
@witness(GENTLE, false_variant=le(excess(), mean_part()), mistake="the output is as good as its mean")
def excess_bounds(proof: Proof, goal: Goals) -> Steps:
    """The excess is that of the mean output plus a sum of the steps' noises, with weights that are not
    negative. From below, use the noise of the mean path. From above, use νΛ, where Λ solves the renewal
    inequality for the effective noise by a geometric series in the gain γ.
    """
    yield "formula", weighted_average()
    upper = proof.upper(weighted_average(), sandwich["upper"], L_bound["effective noise"])
    yield "upper", (upper := proof.equal(upper, fb.excess_upper(), fb.excess_upper))
    path = around_the_mean_path["r lower"], around_the_mean_path["f lower"]
    least = proof.lower(proof.rewrite(lhs(sandwich["lower"]), loss), *path)
    lowest = le(mu(m) * (sigma**2 + fb.mean_r(t)) + fb.low_R(t, m), N(t, m))
    lowest = proof.by(lowest, least, sandwich["lower"], fb.low_R.definition)
    lower = proof.by(goal["lower"], proof.lower(weighted_average(), lowest), fb.excess_lower.definition)
    yield "lower", lower
    yield "both", proof.by(goal["both"], lower, upper)


@claim("matched-bias", "Matched bounds on the bias")
@lemma(
    le(fb.excess_lower(run=NOISELESS), bias(), fb.excess_upper(run=NOISELESS)),
    AVERAGED,
    small_steps(UNROUNDED),
)
@witness(
    GENTLE, false_variant=le(bias(), mean_part()), mistake="without label noise, SGD is gradient descent"
)
def bias_bounds(proof: Proof, goal: Goal) -> Steps:
    """The bias is the excess of the run with no rounding and no label noise, so put that run into the
    bounds on the excess.
    """
    yield "both", proof.by(goal, proof.at(excess_bounds(), switched(NOISELESS)), bias.definition)


def label_noise_L(proof: Proof, ratio: Term, unit: Theorem) -> Theorem:
    """From κ1 ≤ ratio < 1 without rounding, conclude that σ² and its feedback stay below σ²/(1 − ratio)."""
    facts, total = LABEL_NOISE.facts, sigma**2 / (1 - ratio)
    response, plain = unit_response(t, m, run=UNROUNDED), (gain, nu, A, d)
    tail = geometric_tail(proof, sigma**2, ratio, proof.by(le(sigma**2, sigma**2)), unit)

    def L_from(here: Proof, below: Theorem) -> Theorem:
        fed = here.equal(
            here.upper(LABEL_NOISE.L, below), total * kappa_one(t, run=UNROUNDED), kappa_one, *plain
        )
        return here.by(le(LABEL_NOISE.L, total - sigma**2), fed, tail)

    rules = (*_recursions(unit_response), *plain, facts["start"])
    return L_from(proof, stays_below(proof, facts["step"], total * response, *rules, feedback=L_from))


@claim("matched-variance", "Matched bounds on the variance")
@lemma(
    sides(le(fb.variance_lower(), variance(), fb.variance_upper())),
    AVERAGED,
    small_steps(UNROUNDED),
    context=bounding,
)
@witness(GENTLE, false_variant=le(variance(), fb.variance_lower() / B), mistake="the batch divides it twice")
def variance_bounds(proof: Proof, goal: Goals) -> Steps:
    """The variance is the response to label noise and to the sampling noise that it causes later. Dropping
    the second gives the lower bound. Each round of feedback is at most γ times the last, so keeping it
    costs at most the factor 1/(1 − γ).
    """
    facts = LABEL_NOISE.facts
    yield "formula", facts["formula"]
    lower = proof.by(goal["lower"], facts["lower"], fb.variance_lower.definition)
    yield "lower", lower
    fed = label_noise_L(proof, gamma(run=UNROUNDED), proof.at(gamma.bounds_each, switched(UNROUNDED)))
    yield "effective noise", fed
    upper = proof.upper(facts["upper"], fed)
    yield "upper", (upper := proof.equal(upper, fb.variance_upper(), fb.variance_upper, fb.variance_lower))
    yield "both", proof.by(goal["both"], lower, upper)


_TIGHT = "the lower bound is attained"


@claim("matched-rounding", "Matched bounds on the rounding variance")
@lemma(
    sides(le(fb.rounding_lower(), rounding(), fb.rounding_upper())),
    AVERAGED,
    SAWTOOTH_RANGES,
    small_steps(),
    context=bounding,
)
@witness(GENTLE, false_variant=le(rounding(), fb.rounding_lower()), mistake=_TIGHT)
def rounding_bounds(proof: Proof, goal: Goals) -> Steps:
    """What rounding adds obeys the recursion of plain SGD, driven by the rounding noise R. From below, take
    R on the mean path and drop the feedback. From above, bound R through Λ, keep the first rounds of
    feedback and bound the rest by a geometric series.
    """
    facts = ROUNDING_NOISE.facts
    proof.note(fb.Y_max.sign)
    yield "formula", facts["formula"]
    lower = proof.lower(facts["lower"], least_rounding_noise())
    yield "lower", (lower := proof.by(goal["lower"], lower, fb.rounding_lower.definition))
    forward_noise = proof.upper(around_the_mean_path["f upper"], L_bound["fluctuation"])
    source = proof.upper(rounding_noise["upper"], forward_noise, L_bound["effective noise"])
    yield "source", (source := proof.equal(source, fb.top_R(t, m), fb.top_R, fb.top_F))

    rest, plain = fb.Y_max() / (1 - gamma()), (gain, nu, A, d)
    unit = proof.at(quieter_feedback["each step"], switched(UNROUNDED, OTHER))
    tail = geometric_tail(proof, fb.Y_max(), gamma(), fb.Y_max.bounds_each, unit)
    highest = fb.rounding_response(t, m) + fb.Y_response(t, m) + rest * unit_response(t, m, run=UNROUNDED)

    def L_from(here: Proof, below: Theorem) -> Theorem:
        rounds = fb.Y_0(t) + fb.Y_1(t) + rest * kappa_one(t, run=UNROUNDED)
        fed = here.equal(here.upper(ROUNDING_NOISE.L, below), rounds, fb.Y_0, fb.Y_1, kappa_one, *plain)
        return here.by(le(ROUNDING_NOISE.L, fb.Y_top(t)), fed, tail, fb.Y_top.definition)

    responses = _recursions(fb.rounding_response, fb.Y_response, unit_response)
    rules = (*responses, fb.Y_top, *plain, facts["start"])
    below = stays_below(proof, proof.upper(facts["step"], source), highest, *rules, feedback=L_from)
    yield "feedback", (fed_back_noise := L_from(proof, below))
    upper = proof.upper(facts["upper"], source, fed_back_noise)
    yield "upper", (upper := proof.equal(upper, fb.rounding_upper(), fb.rounding_upper))
    yield "both", proof.by(goal["both"], lower, upper)


def _one_pass(name: str, term: Quantity, run: Run) -> Lemma:
    """The bounds on the rounding variance, with the other pass switched off."""
    least, most = fb.rounding_lower(run=run), fb.rounding_upper(run=run)

    @claim(f"matched-{name}", f"Matched bounds on the {name} rounding variance")
    @lemma(le(least, term(), most), AVERAGED, SAWTOOTH_RANGES, small_steps(run))
    @witness(GENTLE, false_variant=le(term(), least), mistake=_TIGHT)
    def one_pass(proof: Proof, goal: Goal) -> Steps:
        """This pass's term is the rounding variance of the run in which the other pass is exact, so put
        that run into the bounds on the rounding variance.
        """
        both = proof.at(rounding_bounds(), switched(run))
        yield "both", proof.by(goal, both, term.definition, proof.at(rounding.definition, switched(run)))

    return one_pass


FORWARD, BACKWARD = (
    _one_pass("forward", forward, FORWARD_ONLY),
    _one_pass("backward", backward, BACKWARD_ONLY),
)
CLAIMS = claims_on(
    "matched",
    bias_bounds,
    variance_bounds,
    FORWARD,
    BACKWARD,
    rounding_bounds,
    excess_bounds,
    quieter_feedback,
)
