"""The table of rates: each term of each output, between two closed forms."""

import sympy as sp

from sgdlaws.derivations.claim import Point, claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.steady import X, learning
from sgdlaws.derivations.claims.scaling import lower_rates, upper_rates
from sgdlaws.derivations.claims.scaling.around_the_path import both_add
from sgdlaws.derivations.claims.scaling.feedback import RUNNING
from sgdlaws.derivations.claims.scaling.mode_sums import sums_lower, with_signs
from sgdlaws.derivations.claims.scaling.output_gains import least_gains
from sgdlaws.derivations.claims.scaling.power_law_facts import STEADY, TERMS, even_rounding, power_law, rounds
from sgdlaws.derivations.claims.scaling.shares import left
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goals, Lemma, Steps, lemma, sides
from sgdlaws.derivations.model import envelopes as env
from sgdlaws.derivations.model import rate_bounds as rb
from sgdlaws.derivations.model.assumptions import JOINT_LOWER
from sgdlaws.derivations.model.bands import bands_at_least
from sgdlaws.derivations.model.closed_forms import lam, plain_gamma, saturation
from sgdlaws.derivations.model.feedback import BACKWARD_COST, FORWARD_COST, A, d, gain, largest_alpha, nu
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.modes import mu, norm, trace
from sgdlaws.derivations.model.moments import alpha_f
from sgdlaws.derivations.model.power_law import FORWARD_ALPHA, omega, rho_b, rho_f
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import K, eta, forward_bits
from sgdlaws.derivations.model.rates import LAST_OUTPUT, OUTPUTS, Output
from sgdlaws.derivations.quantity import FORWARD_ONLY, RUN, phi, switched
from sgdlaws.derivations.tactics import Proof, le, lhs, over
from sgdlaws.derivations.tactics.writing import B, M, T, j, m, t, u

_NAMES = {"forward": "forward term", "backward": "backward term", "cross": "cross term"}
_SOURCES = {
    "bias": "The bias is the risk that the mean has yet to remove, plus the sampling noise that this causes.",
    "variance": "The source is label noise, which in each mode is in proportion to μ.",
    "forward": "The source is α times the squared norm of the weights, which acts like label noise.",
    "backward": "The source is α times the loss, which does not shrink with a mode's eigenvalue.",
    "cross": "The source is each pass's noise on what the other pass has added.",
}
FINE = 24, 24  # bits, where 2⁻ᵖ is far from 4⁻ᵖ


def _mistake(output: Output, term: str) -> tuple[Term, str, Point]:
    value, least = TERMS[term](), rb.least(output, term)
    if term == "bias":
        wrong = le(value, rb.most(output, term) / T)
        return wrong, "it falls faster by a factor T", two_modes(output, steps=14, lr="1/2", batch=4)
    if term == "variance":
        wrong = le(value, rb.most(output, term) / B)
        return wrong, "the batch divides it twice", two_modes(output, lr="1/2", batch=8)
    rho = {"forward": rho_f(), "backward": rho_b(), "cross": rho_f() * rho_b()}[term]
    steps = 20 if (output, term) == (LAST_OUTPUT, "cross") else 12  # where the lower bound is not zero
    point = two_modes(output, steps=steps, lr="1/2", batch=2, bits=FINE)
    return le(least / sp.sqrt(rho), value), "2⁻ᵖ for 4⁻ᵖ", point


def _entry(output: Output, term: str) -> Lemma:
    wrong, mistake, point = _mistake(output, term)
    run = rb.SOURCES[term].run

    @claim(f"rate-{output.name}-{term}", f"The rate of the {_NAMES.get(term, term)} of {output.title}")
    @lemma(
        sides(le(rb.least(output, term), TERMS[term](), rb.most(output, term))),
        RUNNING,
        lower_rates.assumed(output, term),
        rounds(run),
        rb.stable(run),
        context=with_signs,
    )
    @witness(point, false_variant=wrong, mistake=mistake)
    def rate(proof: Proof, goal: Goals) -> Steps:
        """From below drop the feedback, and from above let it settle at a fixed point. Both bounds are then
        sums over a power law, which split into the learned modes and the rest.
        """
        least, most = lower_rates.lower_rate(output, term), upper_rates.upper_rate(output, term)
        for label in ("shaped", "flat") if term != "bias" else ():
            yield f"{label} response", least_gains(output)[label]
        yield from (
            (label, step) for side in (least, most) for label, step in side.steps.items() if label not in goal
        )
        yield from upper_rates.stable_without(run)
        yield "lower", (lower := proof.at(least()))
        yield "upper", (upper := proof.at(most()))
        yield "both", proof.by(goal["both"], lower, upper)

    return rate.prefaced(_SOURCES[term])


@lemma(
    {"forward": le(rb.A_least(), A(0), rb.A_most()), "backward": le(rb.d_least(), d(0, m), rb.d_most())},
    STEADY,
    rounds(RUN),
    context=power_law,
)
def first_roundings(proof: Proof, goal: Goals) -> Steps:
    """The largest α is at least the first feature's, and at most what the largest variance allows."""
    widest = le(K(j, j), rb.MEAN_VARIANCE + rb.FORWARD_SPREAD.above())
    each = proof.links(proof.at(FORWARD_ALPHA.each_feature, j)).upper
    each = proof.upper(each, proof.by(widest, rb.FORWARD_SPREAD.above.bounds_each))
    largest = proof.times(largest_alpha.at_most(proof, each, at=(forward_bits(0),)), phi**2)
    first = proof.times(proof.at(largest_alpha.bounds_each, {p: forward_bits(0), j: 1}), phi**2)
    known = (
        proof.at(A.definition, {t: 0}),
        proof.at(alpha_f.definition, {t: 0, j: 1}),
        proof.at(even_rounding["forward"], {t: 0, j: 1}),
    )
    yield "forward", proof.by(goal["forward"], largest, first, *known, rb.A_most.definition)
    yield "backward", proof.at(even_rounding["backward"], {t: 0})


_LOOP = FORWARD_COST * BACKWARD_COST * rb.WALK


@claim("rate-gain", "The step-size condition asks for a small η/B and a small g")
@lemma(
    sides(
        le(
            eta / B * rb.learned_trace(T) + _LOOP * rb.A_least() * rb.d_least() * env.slow_modes(),
            plain_gamma(),
            2 * rb.feedback(),
        )
    ),
    RUNNING,
    rounds(RUN),
    context=with_signs,
)
@witness(
    two_modes(),
    false_variant=le(plain_gamma(), 2 * rb.feedback() / M**2),
    mistake="a wider layer is more stable",
)
def rate_of_gain(proof: Proof, goal: Goals) -> Steps:
    """Multiply out the definition of γ̂ in each mode. The sampling noise gives η/B times the learned part
    of the trace. The product of the two passes' α gives the loop, which counts in full in every mode that
    is too slow to forget.
    """
    forward, backward = map(proof.links, first_roundings.steps.values())
    share, step = lam(T, m), eta / B
    whole = proof.rewrite(gain(0, m) * nu(0, m) * saturation(m), gain, nu, saturation)

    slowly = proof.by(
        le(T * X * left(T), share),
        proof.at(learning["at least"], {u: T}),
        proof.nonnegative(T * X * share * (1 - share)),
    )
    loop = _LOOP * rb.A_least() * rb.d_least()
    facts = (
        proof.lower(whole, forward.lower, backward.lower),
        proof.times(slowly, loop / (T * X)),
        proof.nonnegative(step * share * (mu(m) * share + FORWARD_COST * (rb.A_least() + rb.d_least()))),
    )
    least = proof.by(le(step * mu(m) * (1 - left(T)) + loop * left(T), lhs(whole)), *facts)
    closed = (
        proof.times(proof.at(sums_lower["trace"], {u: T, env.w: T}), step),
        proof.times(sums_lower["walk"], loop),
    )
    yield "lower", (lower := proof.by(goal["lower"], proof.total(least, m), plain_gamma.definition, *closed))

    shaped, loop = 2 * mu(m) + FORWARD_COST * (rb.A_most() + rb.d_most()), _LOOP * rb.A_most() * rb.d_most()
    facts = (
        proof.upper(whole, forward.upper, backward.upper),
        proof.times(le(share, 1), step * shaped),
        proof.times(proof.at(learning["at most"], {u: T}), loop / (T * X)),
    )
    most = proof.by(le(lhs(whole), step * shaped + loop), *facts)
    halved = proof.by(
        le(step, 2 * env.settled()),
        proof.times(env.settled.definition, 2 - eta * omega),
        proof.times(proof.inverse(2 - eta * omega), step),
        proof.nonnegative(eta * omega * env.settled()),
    )
    summed = (
        proof.times(halved, over(m, shaped)),
        proof.nonnegative(M * loop),
        proof.times(trace.definition, env.settled()),
    )
    upper = proof.by(
        goal["upper"], proof.total(most, m), plain_gamma.definition, *summed, rb.feedback.definition
    )
    yield "upper", upper
    yield "both", proof.by(goal["both"], lower, upper)


@claim("rate-norm", "The rate of the squared norm of the weights")
@lemma(
    sides(le(rb.norm_least(t) + rb.walk_least(t), norm(t), rb.norm_at_most(RUN))),
    RUNNING,
    bands_at_least(rb.norm_least(t), rb.walk_least(t)),
    rounds(RUN),
    JOINT_LOWER,
    rb.stable(),
    two_steps=le(2, t),
    context=with_signs,
)
@witness(
    two_modes(LAST_OUTPUT, noise=10),
    false_variant=le(norm(t), env.learned_most(env.NORM_POWER)),
    mistake="the norm is only what the mean has learned",
)
def rate_of_norm(proof: Proof, goal: Goals) -> Steps:
    """The squared norm is what the mean has learned plus the fluctuation. From below, keep what label noise
    leaves, and the random walk that backward rounding drives in the slow modes. From above, the fluctuation
    stays under the fixed point of its feedback.
    """
    parts = (
        proof.at(lower_rates.least_norm(), {env.w: t, **switched(FORWARD_ONLY)}),
        proof.at(lower_rates.least_walk(), {env.w: t}),
    )
    yield "lower", (lower := proof.by(goal["lower"], both_add(), *parts))
    yield "upper", (upper := proof.at(upper_rates.norm_upper(RUN)()))
    yield "both", proof.by(goal["both"], lower, upper)


CLAIMS = claims_on(
    "rates", rate_of_gain, rate_of_norm, *(_entry(output, term) for output in OUTPUTS for term in TERMS)
)
