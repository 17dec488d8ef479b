"""How many bits a budget should buy, when each one is charged for."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.scaling import limits
from sgdlaws.derivations.claims.scaling.mode_sums import with_signs
from sgdlaws.derivations.claims.scaling.plans import (
    SOME_BUDGET,
    TOO_GOOD,
    budgeted,
    kept,
    one_mode_learned,
    small_share,
    too_good,
    undone,
)
from sgdlaws.derivations.claims.scaling.unlearned import any_run, sizes
from sgdlaws.derivations.kernel.terms import Conj, Log, Power, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model import plans
from sgdlaws.derivations.model.plans import BACKWARD_COST, EXACT_COST, budget
from sgdlaws.derivations.model.power_law import FORWARD_ALPHA, NEARLY, a, bit_cost, compute, rho_b, shortfall
from sgdlaws.derivations.model.process import backward_bits, forward_bits
from sgdlaws.derivations.model.rates import UNIFORM_OUTPUT
from sgdlaws.derivations.quantity import BACKWARD_ONLY, RUN
from sgdlaws.derivations.tactics import Proof, le
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.products import log_form, logarithm

BITS = forward_bits(0) + backward_bits(0)
WORTH = budget / Log(budget)  # the compute that a budget buys at about ln(budget) bits
WITHIN_BUDGET = le(bit_cost(), budget)
_SPARE = (
    (BACKWARD_COST - EXACT_COST) / EXACT_COST / 4
)  # below this many bits for each e-fold, noise dominates
_MODES = plans.limit_modes(2 * plans.limit_scale() * WORTH / _SPARE, EXACT_COST)


def with_logarithm(proof: Proof) -> Proof:
    """Knowing that 1 ≤ ln(budget)."""
    facts = logs.log_order(4, budget), logs.log_product(2, 2), logs.log_chord(2), SOME_BUDGET
    return proof.having(proof.by(le(1, Log(budget)), *facts))


@claim("budget-limit", "Charged by the bit, the average's error is at least of order (budget/ln budget)^−r")
@lemma(
    le(plans.least_error(_MODES), shortfall()),
    limits.assumed(UNIFORM_OUTPUT, BACKWARD_ONLY),
    FORWARD_ALPHA.one_bit,
    WITHIN_BUDGET,
    SOME_BUDGET,
    context=any_run,
)
@witness(
    {**limits.well_trained(), budget: 96}, false_variant=limits.too_slow(_MODES), mistake=limits.TOO_SLOW
)
def budget_limit(proof: Proof) -> Steps:
    """There are two cases. If the backward pass has at least a fixed multiple of ln(budget) bits, paying
    for them leaves a compute of order budget/ln(budget), and the limit of exact arithmetic applies. If it
    has fewer, its noise is so large that the limit for backward rounding is no better.
    """
    size, (base, _), gap = Log(budget), _MODES.args, BACKWARD_COST - EXACT_COST
    yield "logarithm", with_logarithm(proof).positive(size)
    proof.having(proof.positive(gap), proof.positive(EXACT_COST))
    known = limits.with_scales(sizes(proof)).knowing(
        WITHIN_BUDGET, bit_cost.definition, le(2, BITS), le(backward_bits(0), BITS)
    )
    known = known.knowing(le(gap, EXACT_COST), le(1, size), le(1, budget))
    proof.having(known.shows(le(4 * _SPARE, 1)))
    # ln 𝓑 is below any power of 𝓑, so the base is nearly the budget itself.
    slow = proof.by(le(_SPARE * size, Power(budget, _SPARE)), logs.log_below_power(budget, _SPARE))
    known = undone(known.knowing(slow), base, EXACT_COST).noting(proof.times(le(4 * _SPARE, 1), size))
    fine, coarse = le(_SPARE * size, backward_bits(0)), le(backward_bits(0), _SPARE * size)

    paid = known.given(fine).knowing(fine)
    yield "many bits", paid.shows(le(compute(), 2 * WORTH / _SPARE))
    many = limits.at_root(paid, limits.exact_limit, _MODES)

    rough = known.given(coarse)
    here, nearly = rough.proof, known.shows(le(plans.limit_scale() * Power(budget, 1 - _SPARE), base))
    short = here.times(here.by(le(Log(2), plans.Q(3, 4)), *three_quarters()), backward_bits(0))
    rough = rough.knowing(rho_b.definition).noting(short, here.at(coarse))
    yield "few bits", rough.shows(le(Power(budget, -3 * _SPARE / 2), rho_b()))
    rough = rough.knowing(nearly, known.shows(le(1, plans.limit_scale())), powers=(4 * _SPARE,))
    rough = rough.noting(here.times(le(4 * _SPARE, 1), _SPARE * size), here.nonnegative(_SPARE * size))
    rough = rough.noting(here.times(here.inverse(EXACT_COST), logarithm(base)))
    yield "limit", proof.cases(many, limits.at_root(rough, limits.backward_limit, _MODES), fine, coarse)


def three_quarters() -> tuple[Term, ...]:
    """What shows that ln 2 ≤ 3/4: 2 is below (9/8)⁶."""
    return (
        logs.log_order(2, plans.Q(9, 8) ** 6),
        *(log_form(x).equation for x in (plans.Q(9, 8) ** 6, plans.Q(9, 8))),
        logs.log_tangent(plans.Q(9, 8)),
    )


PLAN = budgeted(RUN, UNIFORM_OUTPUT, EXACT_COST, 1, 1, spent=WORTH)


@claim("budget-plan", "One forward bit and ln(budget) backward bits attain (budget/ln budget)^−r")
@lemma(
    Conj(WITHIN_BUDGET, le(shortfall(), plans.promised(UNIFORM_OUTPUT, PLAN.modes, RUN))),
    PLAN.given,
    enough=le(Log(budget), backward_bits(0)),
    few=le(BITS, 2 * Log(budget)),
    context=with_signs,
)
@witness({**one_mode_learned(bits=(1, 5)), budget: 91}, false_variant=too_good(PLAN), mistake=TOO_GOOD)
def budget_plan(proof: Proof, goal: Goal, enough: Term, few: Term) -> Steps:
    """Take the compute-optimal plan of exact arithmetic for a compute of order budget/ln(budget). With
    ln(budget) bits, 4⁻ᵖ is a negative power of the budget, which makes backward rounding harmless, and the
    bits multiply the cost by just that logarithm.
    """
    size, (charged, promise) = Log(budget), goal.args
    yield "logarithm", with_logarithm(proof).positive(size)
    known = PLAN.known(proof).knowing(le(1, size), rho_b.definition, le(1, BITS))
    yield "cost", (cost := known.shows(charged, bit_cost.definition, few))
    bits = proof.times(logs.log_chord(2), backward_bits(0)), proof.at(enough)
    known = known.noting(*bits).knowing(small_share(), NEARLY, le(1, plans.Q(35, 12)))
    yield "backward", (fine := known.shows(le(4 * rho_b(), Power(PLAN.modes, 1 - a))))
    steps = dict(kept(PLAN, known.knowing(fine), promise))
    yield from steps.items()
    yield "both", proof.by(goal, cost, steps["promise"])


CLAIMS = claims_on("budget", budget_limit, budget_plan)
