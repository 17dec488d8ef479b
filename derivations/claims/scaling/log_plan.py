"""With both passes rounded and b < a, the best plan lets the loop grow, and gains a logarithm."""

import sympy as sp

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.growth import folds, growing_gamma, growing_L, growing_saturation
from sgdlaws.derivations.claims.scaling.lower_rates import UNSATURATED
from sgdlaws.derivations.claims.scaling.mode_sums import sums_upper
from sgdlaws.derivations.claims.scaling.phases import at_least_one, logarithm_below, with_logarithm
from sgdlaws.derivations.claims.scaling.plans import Plan, Powers, attained
from sgdlaws.derivations.claims.scaling.power_law_facts import (
    LAW,
    STARTED,
    at_a_mode,
    backward_size,
    forward_size,
    noisy,
    rounds,
)
from sgdlaws.derivations.claims.scaling.upper_rates import L_path_upper, mean_upper, responses, sized
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel.terms import Log, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.closed_forms import saturation
from sgdlaws.derivations.model.exponents import loop_cost
from sgdlaws.derivations.model.feedback import gain, nu
from sgdlaws.derivations.model.modes import mu
from sgdlaws.derivations.model.power_law import NOISY, a, b, compute, lesssim, omega, shortfall
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import UNIFORM_OUTPUT, loop_gain
from sgdlaws.derivations.quantity import RUN, define
from sgdlaws.derivations.tactics import eq, le, lhs
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.log_forms import log_form
from sgdlaws.derivations.tactics.orders import EXPAND
from sgdlaws.derivations.tactics.writing import B, M, m

BASE, SPARE = compute() * Log(compute()), (a - b) / 2
PLAN = Plan(RUN, BASE, loop_cost()).features(1 + a - b, 1 + a - b).asking(UNSATURATED)
allowed_folds = define(
    "folds_allowed",
    [],
    1 + SPARE * Log(BASE) / PLAN.cost,
    r"\Theta^*",
    "the e-folds of growth that the best plan allows",
)
_POWERS = Powers(gain=14, error=18)  # of ω


@lemma(
    lesssim(growing_gamma(folds), eta / B + loop_gain() / folds),
    LAW,
    STARTED,
    rounds(RUN),
    NOISY,
    UNSATURATED,
    one_fold=le(1, folds),
)
def growing_gain(goal: Goal, one_fold: Term) -> Steps:
    """Allowing Θ e-folds divides the gain of the loop by Θ."""
    known = noisy(RUN).given(one_fold, UNSATURATED).knowing(one_fold, UNSATURATED)
    proof, here = known.proof, at_a_mode(known)
    here = here.knowing(saturation.definition)
    each = proof.rewrite(gain(0, m) * nu(0, m) * growing_saturation(folds, m), gain, nu, growing_saturation)
    each = here.upper(each, forward_size["upper"], backward_size["upper"])
    each = here.at_most(each, (mu(m) + 1 / M) * mu(m) * saturation(m) + loop_gain() / (folds * M))
    total = proof.total(each, m)
    total = proof.by(le(growing_gamma(folds), total.conclusion.rhs), total, growing_gamma.definition)
    yield "gain", known.at_most(known.upper(total, EXPAND, *sums_upper.steps.values()), goal.rhs)


@claim("plan-both-log", "With both passes rounded and b < a, a plan gains the logarithm")
@lemma(
    PLAN.promise(growing_gamma(allowed_folds()), _POWERS),
    PLAN.given,
    apart=le(2, omega * (a - b)),
    some_compute=le(4, compute()),
)
@witness(
    {**two_modes(share="1/5"), b: sp.Rational(7, 4), omega: 8},
    false_variant=le(shortfall(), 1 / compute()),
    mistake="the error falls like 1/compute",
)
def gains_a_logarithm(apart: Term, some_compute: Term) -> Steps:
    known = PLAN.known(
        lambda known: with_logarithm(known.given(apart, some_compute).knowing(some_compute), compute())
    )
    proof, size, allowed = known.proof, Log(compute()), allowed_folds()
    yield "logarithm", proof.positive(size)
    log_x, whole = formal(Log(BASE) / PLAN.cost), log_form(formal(BASE))
    longer = proof.by(
        le(size, Log(BASE)),
        whole.equation,
        logs.log_order(1, size),
        logs.log_one(),
        at_least_one(known, compute()),
    )
    proof.note(proof.by(le(0, Log(BASE)), longer, proof.positive(size)))
    proof.note(proof.by(le(0, a - b), apart, le(4, omega), theory="real"))
    signs = proof.nonnegative(log_x), le(0, a - b)
    yield "folds", proof.note(proof.by(le(1, allowed), allowed_folds.definition, *signs, theory="real"))
    spare, bias = (logarithm_below(proof, compute(), log_x, PLAN.cost, gap, longer) for gap in (SPARE, b - 1))
    known = known.knowing(
        proof.by(
            le(size, 6 * omega**2 * allowed),
            spare,
            proof.times(allowed_folds.definition, omega**2),
            proof.nonnegative(omega**2),
        )
    )
    for gap, below in ((SPARE, spare), (b - 1, bias)):
        power = proof.times(logs.log_below_power(BASE, gap / PLAN.cost), omega**2)
        known = known.knowing(
            proof.by(le(size, 6 * omega**2 * PLAN.x(gap)), below, power, proof.nonnegative(omega**2))
        )
    linear = eq(allowed, 1 + SPARE * whole.form / PLAN.cost)
    known = known.noting(
        proof.by(linear, allowed_folds.definition, proof.times(whole.equation, SPARE / PLAN.cost)),
        proof.at(le(0, a - b)),
    )
    gamma = proof.at(growing_gain(), {folds: allowed})

    here = known.given(le(lhs(gamma), sp.S.Half))
    slack = here.proof.by(le(1 / (1 - lhs(gamma)), 2), le(lhs(gamma), sp.S.Half), theory="real")
    start = here.proof.at(growing_L(), {folds: allowed})
    most = sized(here, start, slack, L_path_upper(RUN), mean_upper(UNIFORM_OUTPUT), run=RUN)
    yield from attained(
        known, PLAN, gamma, here.upper(most, *responses(UNIFORM_OUTPUT).steps.values()), _POWERS
    )


CLAIMS = claims_on("log plan", gains_a_logarithm)
