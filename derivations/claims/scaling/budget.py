"""How many bits a budget should buy, when each one is charged for."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.scaling import limits
from sgdlaws.derivations.claims.scaling.bits import BACKWARD_EXTRA, EXACT_COST
from sgdlaws.derivations.claims.scaling.phases import below_its_root, logarithm_below, with_logarithm
from sgdlaws.derivations.claims.scaling.plans import Plan, Powers, plan_claim
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel.terms import Disj, Log, Power, Term
from sgdlaws.derivations.lemma import Steps, lemma
from sgdlaws.derivations.model.power_law import a, b, bit_cost, omega, rho_b, shortfall
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import backward_bits, forward_bits
from sgdlaws.derivations.quantity import BACKWARD_ONLY, RUN
from sgdlaws.derivations.tactics import le
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.log_forms import log_form
from sgdlaws.derivations.tactics.orders import Orders

WORTH = bit_cost() / Log(bit_cost())  # what a budget is worth, once the bits are paid for
_BUDGET_POWER = 13  # of ω
_BUDGETED = le(4, bit_cost())
_BITS = forward_bits(0) + backward_bits(0)


def _budgeted(known: Orders) -> Orders:
    known = known.given(_BUDGETED).knowing(_BUDGETED, le(1, forward_bits(0)), le(1, backward_bits(0)))
    return with_logarithm(known.knowing(bit_cost.definition), bit_cost())


@claim("budget-limit", "Charged by the bit, the average's error is at least of order (𝓑/log 𝓑)^−r")
@lemma(
    le(Power(WORTH, (1 - b) / EXACT_COST) / omega**_BUDGET_POWER, shortfall()),
    limits.assumed(BACKWARD_ONLY),
    one_bit=le(1, forward_bits(0)),
    budgeted=_BUDGETED,
)
@witness(two_modes(), false_variant=le(shortfall(), 1 / bit_cost()), mistake="the error falls like 1/budget")
def budget_limit(one_bit: Term) -> Steps:
    """Either the backward pass has about log 𝓑 bits, and they must be paid for, or its noise dominates."""
    known = _budgeted(limits.every_plan(BACKWARD_ONLY).given(one_bit, _BUDGETED))
    proof, size, gap, whole = known.proof, Log(bit_cost()), BACKWARD_EXTRA / 2, log_form(formal(WORTH))
    log_x = formal(Log(WORTH) / EXACT_COST)
    half = proof.by(le(size, 2 * Log(WORTH)), whole.equation, below_its_root(proof, bit_cost()))
    proof.note(proof.by(le(0, Log(WORTH)), half, proof.positive(size)))
    undone = proof.times(proof.inverse(EXACT_COST), Log(WORTH))
    wide = proof.by(le(1, omega * gap), le(2, omega * (a - 1)), le(2, omega * (b - 1)), theory="real")
    proof.note(wide)
    yield "logarithm", proof.positive(size)
    yield "small", (below := logarithm_below(proof, bit_cost(), log_x, 2 * EXACT_COST, gap, half, undone))
    fine, coarse = le(gap * log_x, 2 * backward_bits(0)), le(2 * backward_bits(0), gap * log_x)

    paid = known.given(fine)
    many = paid.proof.by(le(size, 12 * omega**2 * backward_bits(0)), below, paid.proof.times(fine, omega**2))
    yield "many bits", many
    rough, power = known.given(coarse), Power(WORTH, gap / EXACT_COST)
    small = proof.times(logs.log_below_power(WORTH, gap / EXACT_COST), omega**2), proof.nonnegative(omega**2)
    logged = (
        logs.log_power(WORTH, gap / EXACT_COST),
        logs.log_power(4, -backward_bits(0)),
        proof.times(logs.log_product(2, 2), backward_bits(0)),
        proof.times(logs.log_tangent(2), backward_bits(0)),
    )
    few = rough.proof.by(
        le(1, power * Power(4, -backward_bits(0))),
        coarse,
        *logged,
        logs.log_product(power, Power(4, -backward_bits(0))),
        logs.log_order(1, power * Power(4, -backward_bits(0))),
        logs.log_one(),
    )
    few = rough.proof.by(le(1, power * rho_b()), few, proof.times(rho_b.definition, power))
    yield "few bits", few
    known = known.knowing(proof.by(le(size, 6 * omega**2 * power), below, *small))
    known = (
        known.supposing(fine, paid.knowing(many))
        .supposing(coarse, rough.knowing(few))
        .noting(proof.by(Disj(fine, coarse)))
    )
    yield "limit", limits.no_better(known, WORTH, EXACT_COST, _BUDGET_POWER)


_PLAN = Plan(RUN, WORTH, EXACT_COST).features(1, 1)
BUDGET_PLAN = plan_claim(
    "budget-plan",
    "One forward bit and about log 𝓑 backward bits attain (𝓑/log 𝓑)^−r",
    _PLAN.asking(_BUDGETED, le(rho_b(), omega * _PLAN.x(1 - a)), le(_BITS, omega * Log(bit_cost()))),
    Powers(gain=8, error=17),
    two_modes(bits=(1, 2), share="1/3"),
    _budgeted,
)
CLAIMS = claims_on("budget", budget_limit, BUDGET_PLAN)
