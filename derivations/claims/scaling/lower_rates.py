"""The lower half of the table of rates. None of it needs a step-size condition."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.claims.bounds.interaction import (
    READ,
    WALK,
    cross_noise,
    cross_recursion,
    cross_sources,
)
from sgdlaws.derivations.claims.bounds.noise import rounding_noise, sandwich
from sgdlaws.derivations.claims.bounds.noise_gains import LAST_MEAN, last_iterate, window_average, window_mean
from sgdlaws.derivations.claims.bounds.steady import X
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.claims.moments.diagonal import mode_step, next_moment
from sgdlaws.derivations.claims.moments.differences import LABEL_NOISE, ROUNDING_NOISE
from sgdlaws.derivations.claims.moments.split import each_pass_adds
from sgdlaws.derivations.claims.scaling.build_up import (
    HALF,
    LONG_ENOUGH,
    QUARTER,
    builds_up,
    felt_late,
    late_noise_gain,
    least_norm,
    noise_gains,
)
from sgdlaws.derivations.claims.scaling.mode_sums import STEP, block, sum_at_least, sums_lower
from sgdlaws.derivations.claims.scaling.power_law_facts import (
    LAW,
    RUN_OF,
    STARTED,
    TERMS,
    any_run,
    backward_size,
    forward_size,
    noisy,
    one_mode,
    one_pass,
    rounds,
    started,
)
from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Exp, Inv, Log, Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma, provided
from sgdlaws.derivations.model.assumptions import JOINT_LOWER, SAWTOOTH_RANGES
from sgdlaws.derivations.model.closed_forms import STEADY_ROUNDING, lam, learned_norm, saturation
from sgdlaws.derivations.model.feedback import d
from sgdlaws.derivations.model.modes import N, mean_part, mu, norm, theta
from sgdlaws.derivations.model.moments import F, bias, excess, loss, r
from sgdlaws.derivations.model.power_law import NOISY, a, b, lesssim, omega, rho_b, rho_f
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import (
    BACKWARD_NOISE,
    BIAS_RATE,
    FORWARD_NOISE,
    LAST_OUTPUT,
    NORM_RATE,
    UNIFORM_OUTPUT,
    Output,
    k,
    norm_rate,
)
from sgdlaws.derivations.quantity import (
    BACKWARD_ONLY,
    FORWARD_ONLY,
    NOISELESS,
    RUN,
    UNROUNDED,
    Run,
    sigma,
    switched,
)
from sgdlaws.derivations.tactics import Proof, eq, every, flip, le, lhs, over, rhs
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.orders import EXPAND, Orders
from sgdlaws.derivations.tactics.writing import M, T, m, t, u

UNSATURATED = le(eta * T, Power(M, a))  # so k is (ηT)^(1/a)
GENTLE_RATE = every(m, le(X, sp.S.Half))
LAST_LEFT = Exp(-4 * omega**2)  # at least this share of mode k is left in the last iterate


_AFTER_A_QUARTER = le(QUARTER, t)


def long_run(run: Run) -> tuple[Term, ...]:
    """What `_long` assumes."""
    return *LAW, STARTED, *rounds(run), *NOISY, LONG_ENOUGH


@cache
def _long(run: Run) -> Orders:
    known = noisy(run).given(LONG_ENOUGH)
    known.proof.note(ROUNDING_NOISE.facts["sign"])
    return known


@cache
def late_responses(output: Output) -> Lemma:
    @lemma(
        {
            "shaped": lesssim(output.shaped, over(m, mu(m) * late_noise_gain(m))),
            "flat": lesssim(output.flat, over(m, late_noise_gain(m))),
        },
        LAW,
        STARTED,
        output.weights,
        LONG_ENOUGH,
    )
    def at_least(goal: Goals) -> Steps:
        proof, late = started().proof.given(*output.weights, LONG_ENOUGH), noise_gains(output)["lower"]
        for name, weight, cut in (
            ("shaped", mu(m), sp.S.One if output == LAST_OUTPUT else k),
            ("flat", 1, k),
        ):
            least = sum_at_least(lesssim(goal[name].lhs, over(m, weight * output.noise_gain)), cut)
            total, share = proof.total(proof.times(late, weight), m), lhs(late) / formal(output.noise_gain)
            yield name, proof.by(le(share * lhs(least), goal[name].rhs), total, least)

    return at_least


@lemma(
    {"any run": provided(le(mean_part(), excess()), SAWTOOTH_RANGES), "bias": le(mean_part(), bias())}, LAW
)
def mean_part_below(goal: Goals) -> Steps:
    proof = any_run().proof.given(*SAWTOOTH_RANGES)
    proof.note(sandwich["sign"])
    noise = rhs(weighted_average()) - mean_part()
    least = proof.by(goal["any run"], weighted_average(), proof.nonnegative(noise))
    yield "any run", least
    quiet = any_run().proof
    yield "bias", quiet.by(goal["bias"], quiet.at(least, switched(NOISELESS)), bias.definition)


@lemma(lesssim(Power(k, 1 + 2 * a - b) / (eta * T) ** 2, mean_part()), LAW, STARTED, UNIFORM_OUTPUT.weights)
def average_mean_lower(goal: Goal) -> Steps:
    """This one holds when k has reached M too."""
    proof, mean = started().proof.given(*UNIFORM_OUTPUT.weights), window_average(T)["mean"]
    least = sum_at_least(lesssim(goal.lhs, window_mean(T)))
    yield "mean", proof.by(le(lhs(least), mean_part()), least, mean)


@lemma(
    lesssim(LAST_LEFT * BIAS_RATE, mean_part()), LAW, STARTED, LAST_OUTPUT.weights, UNSATURATED, GENTLE_RATE
)
def last_mean_lower(goal: Goal) -> Steps:
    here = block(k).given(UNSATURATED, GENTLE_RATE).knowing(UNSATURATED)
    proof = here.proof
    fast = here.at_most(T * X, 1, power=2)
    slope = proof.by(le(-2 * X, 1 - Inv(1 - X)), le(0, X, sp.S.Half), theory="real")
    logged = proof.times(proof.by(le(-2 * X, Log(1 - X)), slope, logs.log_chord(1 - X)), T)
    as_exp = logs.power_as_exp(1 - X, T), logs.exp_order(-2 * omega**2, T * Log(1 - X))
    left = proof.by(
        le(Exp(-2 * omega**2), 1 - lam(T, m)), proof.at(lam.definition, {u: T}), *as_exp, logged, fast
    )
    yield "left", left
    both = logs.exp_sum(-2 * omega**2, -2 * omega**2), logs.exp_positive(-2 * omega**2)
    squared = proof.by(le(LAST_LEFT, (1 - lam(T, m)) ** 2), left, *both, theory="real")
    each = here.lower(proof.times(squared, mu(m) * theta(m) ** 2), one_mode["target lower"])
    least = sum_at_least(lesssim(goal.lhs, LAST_MEAN), each=each, given=(UNSATURATED, GENTLE_RATE))
    whole = started().proof.given(UNSATURATED, GENTLE_RATE, *LAST_OUTPUT.weights)
    yield "mean", whole.by(le(lhs(least), mean_part()), least, last_iterate["mean"])


def _norm_rate(run: Run) -> Term:
    return NORM_RATE if run == RUN else norm_rate()


@cache
def norm_lower(run: Run) -> Theorem:
    """After a quarter of the run. The lower bound for forward rounding holds whatever the other pass does."""

    @lemma(lesssim(_norm_rate(run), norm(t)), long_run(run), _AFTER_A_QUARTER)
    def at_least(goal: Goal) -> Steps:
        known = _long(run).given(_AFTER_A_QUARTER)
        proof, walk = known.proof, sigma**2 / 21 * over(m, d(0, m) * saturation(m))
        least = least_norm["norm"]
        if run != RUN:
            least = proof.by(le(lhs(least) - walk, norm(t)), least, proof.nonnegative(walk))
        sizes = [backward_size["lower"]] if run == RUN else []
        least = known.lower(
            least, EXPAND, learned_norm.definition, *sizes, EXPAND, *sums_lower.steps.values()
        )
        yield "lower", known.at_least(least, goal.lhs)

    return at_least()


@cache
def forward_lower(run: Run) -> Theorem:
    @lemma(lesssim(rho_f() * _norm_rate(run) / M, F(t)), long_run(run), _AFTER_A_QUARTER)
    def at_least() -> Steps:
        known = _long(run).given(_AFTER_A_QUARTER)
        proof, least = known.proof, forward_size["lower"]
        read = proof.lower(F.definition, least)
        scaled = (proof.times(fact, lhs(least)) for fact in (norm.definition, norm_lower(run)))
        yield "lower", proof.by(le(lhs(least) * lhs(norm_lower(run)), F(t)), read, *scaled)

    return at_least()


def _rounding_lower(proof: Proof, run: Run) -> Theorem:
    """⊢ a lower bound on R in the second half of a run that rounds one pass."""
    lower = proof.at(rounding_noise["lower"], switched(run))
    shaped, flat = mu(m) * F(t, run=run), d(t, m, run=run) * loss(t, run=run)
    proof.note(proof.by(le(0, rhs(lower)), lower, *map(proof.nonnegative, (shaped, flat))))
    if run == FORWARD_ONLY:
        late = proof.given(le(HALF, t))
        least = late.times(late.at(forward_lower(run), switched(run)), mu(m))
        return late.by(le(lhs(least), rhs(lower)), least, lower, proof.nonnegative(flat))
    least = proof.times(backward_size["lower"], sigma**2)
    known = (
        proof.times(proof.at(loss.definition, switched(run)), d(t, m)),
        proof.times(eq(d(t, m), d(0, m)), sigma**2),
    )
    spare = proof.nonnegative(shaped + d(t, m) * r(t, run=run))
    return proof.by(le(lhs(least), rhs(lower)), least, lower, *known, spare)


_WALK_RATE = rho_b() * (sigma**2 + FORWARD_NOISE) * STEP * Power(k, a)


@lemma(
    lesssim(rho_f() / M * (mu(m) * _WALK_RATE + BACKWARD_NOISE * NORM_RATE), cross_noise(t, m)),
    long_run(RUN),
    JOINT_LOWER,
    second_half=le(HALF, t),
)
def cross_lower(second_half: Term) -> Steps:
    known = _long(RUN).given(JOINT_LOWER)
    proof = known.proof
    proof.noting(cross_recursion["sign"], each_pass_adds["V"])
    begun, late = known.given(_AFTER_A_QUARTER), known.given(second_half)
    flat = begun.lower(
        begun.proof.rewrite(d(t, m) * F(t), *STEADY_ROUNDING), forward_lower(RUN), backward_size["lower"]
    )
    yield "flat", flat
    source = begun.proof.by(
        le(lhs(flat), cross_noise(t, m)), flat, cross_sources["lower"], proof.nonnegative(READ)
    )
    yield "cross walk", (first := builds_up(proof, cross_recursion["step"], source, QUARTER, HALF))

    moment, facts = ROUNDING_NOISE.moment, ROUNDING_NOISE.facts
    added = N(t, m, run=BACKWARD_ONLY) - N(t, m, run=UNROUNDED)
    following = next_moment(moment(t, m, run=BACKWARD_ONLY), added)
    step = proof.equal(moment(t + 1, m, run=BACKWARD_ONLY), following, moment, mode_step())
    own, parts = _rounding_lower(proof, BACKWARD_ONLY), proof.at(facts["noise"], switched(BACKWARD_ONLY))
    source = proof.by(le(lhs(own), added), own, parts, proof.nonnegative(rhs(parts) - rhs(own)))
    yield "backward walk", (second := builds_up(proof, step, source, 0, QUARTER))

    walk = late.lower(WALK, first, second, EXPAND, sums_lower["walk"])
    yield "norm", (walk := late.at_least(walk, _WALK_RATE))
    least = forward_size["lower"]
    scale = mu(m) * lhs(least)
    shaped = (
        proof.lower(READ, least),
        proof.times(cross_sources["norm"], scale),
        late.proof.times(walk, scale),
    )
    lowest = le(scale * lhs(walk) + lhs(flat), cross_noise(t, m))
    yield "noise", late.proof.by(lowest, cross_sources["lower"], flat, *shaped)


def lower_conditions(output: Output, term: str) -> tuple[Term, ...]:
    """What the lower bound on a term assumes."""
    own: tuple[Term, ...]
    if term == "bias":
        own = (UNSATURATED, GENTLE_RATE) if output == LAST_OUTPUT else (UNSATURATED,)
    else:
        own = (*NOISY, LONG_ENOUGH, JOINT_LOWER) if term == "cross" else (*NOISY, LONG_ENOUGH)
    return *LAW, *output.weights, STARTED, *rounds(RUN_OF[term]), *own


def least_rate(output: Output, term: str) -> Term:
    return output.rates[term] * (LAST_LEFT if (output, term) == (LAST_OUTPUT, "bias") else 1)


@cache
def lower_rate(output: Output, term: str) -> Theorem:
    run, given = RUN_OF[term], lower_conditions(output, term)

    @lemma(lesssim(least_rate(output, term), TERMS[term]()), given)
    def at_least(goal: Goal) -> Steps:
        if term == "bias":
            known = started().given(*given).knowing(UNSATURATED)
            mean = (last_mean_lower if output == LAST_OUTPUT else average_mean_lower)()
            least = known.proof.by(le(lhs(mean), bias()), mean, mean_part_below["bias"])
        else:
            known = _long(run).given(*output.weights, *([JOINT_LOWER] if term == "cross" else []))
            late = felt_late(known.proof, *_total_and_source(known.proof, term))
            least = known.lower(late, EXPAND, *late_responses(output).steps.values())
        yield "lower", known.at_least(least, goal.lhs)

    return at_least()


def _total_and_source(proof: Proof, term: str) -> tuple[Theorem, Theorem]:
    """⊢ Σ q · noise ≤ the term, and ⊢ a lower bound on that noise."""
    if term == "variance":
        return LABEL_NOISE.facts["lower"], proof.by(le(mu(m) * sigma**2, mu(m) * sigma**2))
    if term == "cross":
        proof.note(cross_sources["sign"])
        return flip(cross_recursion["formula"]), cross_lower()
    alone = proof.at(ROUNDING_NOISE.facts["lower"], switched(RUN_OF[term]))
    total = proof.by(le(lhs(alone), TERMS[term]()), alone, one_pass(proof, term))
    return total, _rounding_lower(proof, RUN_OF[term])
