"""The lower half of the table of rates. None of it needs a step-size condition."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.claims.bounds.interaction import (
    WALK,
    cross_noise,
    cross_recursion,
    cross_sources,
    more,
)
from sgdlaws.derivations.claims.bounds.noise import rounding_noise, sandwich
from sgdlaws.derivations.claims.bounds.noise_gains import last_iterate, window_average
from sgdlaws.derivations.claims.bounds.steady import X
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.claims.moments.diagonal import mode_step, next_moment
from sgdlaws.derivations.claims.moments.differences import LABEL_NOISE, ROUNDING_NOISE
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
    RUN_OF,
    TERMS,
    any_run,
    backward_size,
    forward_size,
    noisy,
    one_mode,
    one_pass,
    started,
)
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Exp, Inv, Log, Power
from sgdlaws.derivations.model.assumptions import JOINT_LOWER, SAWTOOTH_RANGES
from sgdlaws.derivations.model.closed_forms import STEADY_ROUNDING, lam, learned_norm, saturation
from sgdlaws.derivations.model.feedback import d
from sgdlaws.derivations.model.modes import N, mean_part, mu, norm, theta
from sgdlaws.derivations.model.moments import (
    F,
    V,
    alpha_f,
    bias,
    excess,
    loss,
    r,
)
from sgdlaws.derivations.model.power_law import a, b, omega, rho_b
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import (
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
from sgdlaws.derivations.tactics.writing import M, T, j, m, t, u

UNSATURATED = le(eta * T, Power(M, a))  # so k is (ηT)^(1/a)
GENTLE_RATE = every(m, le(X, sp.S.Half))
LAST_LEFT = Exp(-4 * omega**2)  # at least this share of mode k is left in the last iterate


@cache
def _long(run: Run) -> Orders:
    known = noisy(run).given(LONG_ENOUGH)
    known.proof.note(ROUNDING_NOISE.facts["sign"])
    return known


@cache
def late_responses(output: Output) -> Derivation:
    def steps() -> Steps:
        proof = started().proof.given(*output.weights, LONG_ENOUGH)
        cut = sp.S.One if output == LAST_OUTPUT else k
        for name, weight, size, place in (("shaped", mu(m), output.shaped, cut), ("flat", 1, output.flat, k)):
            least = sum_at_least(weight * output.noise_gain, size, place)
            total = proof.total(proof.times(noise_gains(output)["lower"], weight), m)
            share = lhs(noise_gains(output)["lower"]) / formal(output.noise_gain)
            yield name, proof.by(le(share * lhs(least), over(m, weight * late_noise_gain(m))), total, least)

    return Derivation(steps)


@Derivation
def mean_part_below() -> Steps:
    proof = any_run().proof.given(*SAWTOOTH_RANGES)
    proof.note(sandwich["sign"])
    noise = rhs(weighted_average()) - mean_part()
    least = proof.by(le(mean_part(), excess()), weighted_average(), proof.nonnegative(noise))
    yield "any run", least
    quiet = any_run().proof
    yield "bias", quiet.by(le(mean_part(), bias()), quiet.at(least, switched(NOISELESS)), bias.definition)


@Derivation
def average_mean_lower() -> Steps:
    """This one holds when k has reached M too."""
    proof, mean = started().proof.given(*UNIFORM_OUTPUT.weights), window_average(T)["mean"]
    least = sum_at_least(
        theta(m) ** 2 * lam(T, m) ** 2 / (eta**2 * mu(m) * T**2), Power(k, 1 + 2 * a - b) / (eta * T) ** 2
    )
    yield "mean", proof.by(le(lhs(least), mean_part()), least, mean)


@Derivation
def last_mean_lower() -> Steps:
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
    body = mu(m) * theta(m) ** 2 * (1 - lam(T, m)) ** 2
    each = here.lower(proof.times(squared, mu(m) * theta(m) ** 2), one_mode["target lower"])
    least = sum_at_least(body, LAST_LEFT * BIAS_RATE, each=each, given=(UNSATURATED, GENTLE_RATE))
    whole = started().proof.given(UNSATURATED, GENTLE_RATE, *LAST_OUTPUT.weights)
    yield "mean", whole.by(le(lhs(least), mean_part()), least, last_iterate["mean"])


@cache
def norm_lower(run: Run) -> Theorem:
    """After a quarter of the run. The lower bound for forward rounding holds whatever the other pass does."""
    known = _long(run).given(le(QUARTER, t))
    proof, walk = known.proof, sigma**2 / 21 * over(m, d(0, m) * saturation(m))
    least = least_norm["norm"]
    if run != RUN:
        least = proof.by(le(lhs(least) - walk, norm(t)), least, proof.nonnegative(walk))
    least = known.lower(
        least,
        EXPAND,
        learned_norm.definition,
        *([backward_size["lower"]] if run == RUN else []),
        EXPAND,
        *sums_lower.steps.values(),
    )
    return known.at_least(least, NORM_RATE if run == RUN else norm_rate())


@cache
def forward_lower(run: Run) -> Theorem:
    known = _long(run).given(le(QUARTER, t))
    proof, least = known.proof, forward_size["lower"]
    read = proof.lower(F.definition, least)
    return proof.by(
        le(lhs(least) * lhs(norm_lower(run)), F(t)),
        read,
        proof.times(norm.definition, lhs(least)),
        proof.times(norm_lower(run), lhs(least)),
    )


def _rounding_lower(proof: Proof, run: Run) -> Theorem:
    """⊢ a lower bound on R in the second half of a run that rounds one pass."""
    lower = proof.at(rounding_noise["lower"], switched(run))
    parts = mu(m) * F(t, run=run), d(t, m, run=run) * loss(t, run=run)
    proof.note(proof.by(le(0, rhs(lower)), lower, *map(proof.nonnegative, parts)))
    if run == FORWARD_ONLY:
        late = proof.given(le(HALF, t))
        least = late.times(late.at(forward_lower(run), switched(run)), mu(m))
        return late.by(le(lhs(least), rhs(lower)), least, lower, proof.nonnegative(parts[1]))
    least = proof.times(backward_size["lower"], sigma**2)
    known = (
        proof.times(proof.at(loss.definition, switched(run)), d(t, m)),
        proof.times(eq(d(t, m), d(0, m)), sigma**2),
    )
    spare = proof.nonnegative(parts[0] + d(t, m) * r(t, run=run))
    return proof.by(le(lhs(least), rhs(lower)), least, lower, *known, spare)


@Derivation
def cross_lower() -> Steps:
    known = _long(RUN).given(JOINT_LOWER)
    proof = known.proof
    proof.note(cross_recursion["sign"])
    weights = more(proof, V, "V", FORWARD_ONLY, j)
    read = mu(m) * over(j, alpha_f(t, j) * weights)
    begun, late = known.given(le(QUARTER, t)), known.given(le(HALF, t))
    flat = begun.lower(
        begun.proof.rewrite(d(t, m) * F(t), *STEADY_ROUNDING), forward_lower(RUN), backward_size["lower"]
    )
    yield "flat", flat
    source = begun.proof.by(
        le(lhs(flat), cross_noise(t, m)), flat, cross_sources["lower"], proof.nonnegative(read)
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
    size = rho_b() * (sigma**2 + FORWARD_NOISE) * STEP * Power(k, a)
    yield "norm", (walk := late.at_least(walk, size))
    least = forward_size["lower"]
    scale = mu(m) * lhs(least)
    shaped = (
        proof.lower(read, least),
        proof.times(cross_sources["norm"], scale),
        late.proof.times(walk, scale),
    )
    lowest = le(scale * lhs(walk) + lhs(flat), cross_noise(t, m))
    yield "noise", late.proof.by(lowest, cross_sources["lower"], flat, *shaped)


@cache
def lower_rate(output: Output, term: str) -> Theorem:
    """⊢ the term ≳ its rate."""
    if term == "bias":
        extra = (UNSATURATED, *([GENTLE_RATE] if output == LAST_OUTPUT else []))
        known = started().given(*output.weights, *extra).knowing(UNSATURATED)
        mean = (last_mean_lower if output == LAST_OUTPUT else average_mean_lower)()
        least = known.proof.by(le(lhs(mean), bias()), mean, mean_part_below["bias"])
        return known.at_least(least, BIAS_RATE * (LAST_LEFT if output == LAST_OUTPUT else 1))
    run = RUN_OF[term]
    known = _long(run).given(*output.weights, *([JOINT_LOWER] if term == "cross" else []))
    proof = known.proof
    if term == "variance":
        total, source = LABEL_NOISE.facts["lower"], proof.by(le(mu(m) * sigma**2, mu(m) * sigma**2))
    elif term == "cross":
        proof.note(cross_sources["sign"])
        total, source = flip(cross_recursion["formula"]), cross_lower()
    else:
        alone = proof.at(ROUNDING_NOISE.facts["lower"], switched(run))
        total = proof.by(le(lhs(alone), TERMS[term]()), alone, one_pass(proof, term))
        source = _rounding_lower(proof, run)
    least = known.lower(felt_late(proof, total, source), EXPAND, *late_responses(output).steps.values())
    return known.at_least(least, output.rates[term])
