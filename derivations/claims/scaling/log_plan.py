"""With both passes rounded and b < a, the best plan lets the loop grow, and gains a logarithm."""

import sympy as sp

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.growth import folds, growing_gamma, growing_L, growing_saturation
from sgdlaws.derivations.claims.bounds.steady import X
from sgdlaws.derivations.claims.scaling.affordable import (
    HALF,
    STEP,
    all_gains,
    all_noise,
    cheap,
    doubled,
    error,
    gentle,
    half_gain,
    mean_cost,
    noise_cost,
    plain_gain,
    simply,
)
from sgdlaws.derivations.claims.scaling.feedback import Noise, read, written
from sgdlaws.derivations.claims.scaling.mode_sums import learned_sums, with_signs
from sgdlaws.derivations.claims.scaling.output_gains import average_gains, mean_output
from sgdlaws.derivations.claims.scaling.plans import TOO_GOOD, budgeted, meet, one_mode_learned, too_good
from sgdlaws.derivations.claims.scaling.power_law_facts import LAWFUL_RUN, converges, rounds
from sgdlaws.derivations.claims.scaling.rates import first_roundings
from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Exp, Log, Min, Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, provided
from sgdlaws.derivations.model import envelopes as env
from sgdlaws.derivations.model import plans
from sgdlaws.derivations.model import rate_bounds as rb
from sgdlaws.derivations.model.bands import NORM
from sgdlaws.derivations.model.closed_forms import L_path, learned_norm, noise_gain
from sgdlaws.derivations.model.envelopes import NORM_POWER
from sgdlaws.derivations.model.feedback import FORWARD_COST, A, gain, nu
from sgdlaws.derivations.model.modes import mu, trace
from sgdlaws.derivations.model.plans import SHARE, allowed_folds, budget, safe_share, z
from sgdlaws.derivations.model.power_law import TARGET, a, b, omega, shortfall
from sgdlaws.derivations.model.rates import BIAS_RATE, UNIFORM_OUTPUT
from sgdlaws.derivations.quantity import RUN
from sgdlaws.derivations.tactics import Proof, le, lt, over
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.products import Products, log_form
from sgdlaws.derivations.tactics.writing import B, T, m

Q = sp.Rational
PLAN = budgeted(RUN, UNIFORM_OUTPUT, 2 * a, NORM_POWER, NORM_POWER, gained=allowed_folds())
FIRST_RISK = 2 * omega * (1 + 1 / (b - 1))  # the most that the mean path ever adds to the effective noise


@lemma(
    {
        "gain": provided(le(growing_gamma(folds), plain_gain(STEP, folds)), lt(0, folds)),
        "noise": le(L_path(), all_noise(FIRST_RISK)),
        "gains": le(over(m, nu(0, m) * noise_gain(m)), all_gains(UNIFORM_OUTPUT)),
    },
    LAWFUL_RUN,
    rounds(RUN),
    UNIFORM_OUTPUT.weights,
    context=with_signs,
)
def while_growing(proof: Proof, goal: Goals) -> Steps:
    """Bound each part of the claim growing-excess by its closed form for a power law. Allowing Θ e-folds of
    growth divides the gain of the loop by Θ.
    """
    forward, backward = (proof.links(first_roundings[name]).upper for name in ("forward", "backward"))
    here, response = proof.given(lt(0, folds)), growing_saturation(folds, m)
    known = Products(here).knowing(
        growing_saturation.definition, *(le(part, folds + T * X) for part in (folds, T * X))
    )
    shaped = 2 * mu(m) + FORWARD_COST * (rb.A_most() + rb.d_most())
    facts = (
        here.upper(here.rewrite(gain(0, m) * nu(0, m) * response, gain, nu), forward, backward),
        here.times(known.shows(le(mu(m) * response, STEP)), shaped),
        here.times(known.shows(le(response, rb.WALK / folds)), read(RUN) * written(RUN)),
    )
    totals = [here.total(fact, m) for fact in facts]
    yield "gain", here.by(goal["gain"], growing_gamma.definition, *totals, here.times(trace.definition, STEP))

    risk = proof.total(proof.links(proof.at(TARGET, m)).upper, m), proof.times(converges(proof, b), omega)
    norm = proof.by(
        le(learned_norm(), env.learned_most(NORM_POWER)), learned_norm.definition, learned_sums(NORM)["upper"]
    )
    reads = proof.upper(A(0) * learned_norm(), forward, norm)
    yield "noise", proof.by(goal["noise"], L_path.definition, *risk, reads)

    each = proof.simplify(proof.upper(proof.rewrite(nu(0, m) * noise_gain(m), nu), backward), noise_gain)
    gains = Noise(sp.S.One, 0, RUN).weighed(proof, average_gains["shaped"], average_gains["flat"])
    lesser = (
        proof.times(proof.at(simply["averaged"], {env.q: power}), size / (B * T))
        for power, size in ((1, 1), (1 + a, written(RUN)))
    )
    yield "gains", proof.by(goal["gains"], proof.total(each, m), *gains, *lesser)


@claim("plan-both-log", "With both passes rounded and b < a, a plan gains the logarithm")
@lemma(
    le(shortfall(), 3 * plans.PLAN_CONSTANTS[UNIFORM_OUTPUT](FIRST_RISK) * Power(PLAN.modes, 1 - b)),
    PLAN.given,
    hard_target=lt(b, a),
    paid_for=le(1, SHARE * budget),
    context=with_signs,
)
@witness({**one_mode_learned(), b: sp.Rational(199, 50)}, false_variant=too_good(PLAN), mistake=TOO_GOOD)
def gains_a_logarithm(proof: Proof, goal: Goal, paid_for: Term) -> Steps:
    """Let the effective noise grow by Θ e-folds, with Θ a small multiple of the logarithm of the budget.
    That divides the gain of the rounding loop by Θ, so the same compute learns more modes. For b < a the
    noise is below the bias by a power of the number of modes, and that gap absorbs the factor exp(Θ).
    """
    allowed, modes, gap, size = allowed_folds(), PLAN.modes, Min(a - b, b - 1), SHARE * budget
    proof.having(proof.by(le(0, Log(size)), paid_for, logs.log_order(1, size), logs.log_one()))
    one = proof.by(le(1, allowed), allowed_folds.definition, proof.nonnegative(gap * Log(size) / a))
    yield "folds", one
    known = PLAN.known(proof.having(one), a - b, a - b - gap, b - 1 - gap).knowing(one)
    longer = proof.by(le(Log(size), 2 * a * Log(modes)), *known.known, log_form(formal(size)).equation)
    spare = proof.by(
        le(allowed - 1, gap * Log(modes) / 2), allowed_folds.definition, proof.times(longer, gap / (4 * a))
    )
    yield "growth", spare
    known = known.noting(spare, proof.at(logs.log_tangent(allowed)))
    cost = safe_share() * Power(modes, 1 - b) * Exp(1 - allowed)
    meet(known, RUN, gentle(allowed), cheap(UNIFORM_OUTPUT, cost))

    values = {folds: allowed}
    bounds = proof.at(while_growing["gain"], values), proof.at(half_gain(), values)
    yield "gain", (gain := proof.by(le(growing_gamma(allowed), HALF), *bounds))
    parts = mean_output(UNIFORM_OUTPUT)["upper"], while_growing["gains"], while_growing["noise"]
    excess = proof.upper(proof.having(gain).at(growing_L(), values), *parts, doubled(proof, gain))
    yield "excess", excess
    noise, error_rate = plans.noise_constant(UNIFORM_OUTPUT, FIRST_RISK), Power(modes, 1 - b)
    grown = proof.by(
        le(Exp(allowed) * Exp(1 - allowed), Q(10, 3)), logs.exp_sum(allowed, 1 - allowed), small_e(proof)
    )
    mean = omega / (b - 1) + plans.MEAN_CONSTANT
    facts = (
        proof.times(proof.at(noise_cost(UNIFORM_OUTPUT)(), {z: FIRST_RISK, error: cost}), Exp(allowed)),
        proof.times(grown, safe_share() * noise * error_rate),
        mean_cost(UNIFORM_OUTPUT)(),
        proof.times(known.shows(le(plans.NEARLY_ALL * BIAS_RATE, error_rate)), mean),
        proof.nonnegative(mean * error_rate),
        proof.times(proof.at(plans.PLAN_CONSTANTS[UNIFORM_OUTPUT].definition, {z: FIRST_RISK}), error_rate),
    )
    yield "promise", proof.by(goal, shortfall.definition, excess, *facts)


def small_e(proof: Proof) -> Theorem:
    """⊢ e ≤ (4/3)⁴."""
    quarter = Q(1, 4)
    facts = logs.exp_tangent(quarter, 0), logs.exp_zero(), logs.exp_positive(quarter)
    doubling = logs.exp_sum(quarter, quarter), logs.exp_sum(HALF, HALF)
    return proof.by(le(Exp(1), Q(4, 3) ** 4), *facts, *doubling, theory="real")


CLAIMS = claims_on("log plan", gains_a_logarithm)
