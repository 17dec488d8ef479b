"""Where a limit passes what a plan attains: rounding provably costs, and so do too many bits."""

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.scaling import budget as charged
from sgdlaws.derivations.claims.scaling import limits
from sgdlaws.derivations.claims.scaling.plans import (
    SOME_BUDGET,
    one_mode_learned,
    undone,
    with_modes,
    with_precisions,
)
from sgdlaws.derivations.claims.scaling.unlearned import any_run, sizes
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Conj, Imp, Log, Max, Power, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model import plans
from sgdlaws.derivations.model.plans import BACKWARD_COST, EXACT_COST, MANY_MODES, budget, margin
from sgdlaws.derivations.model.power_law import (
    BACKWARD_ALPHA,
    FORWARD_ALPHA,
    b,
    bit_cost,
    compute,
    rho_b,
    shortfall,
)
from sgdlaws.derivations.model.rates import UNIFORM_OUTPUT
from sgdlaws.derivations.quantity import BACKWARD_ONLY, RUN, UNROUNDED, Run, define, switched
from sgdlaws.derivations.tactics import Proof, le, lhs, lt, rhs
from sgdlaws.derivations.tactics.products import Products

_CONSTANT = plans.PLAN_CONSTANTS[UNIFORM_OUTPUT]


def _beats(known: Products, run: Run, planned: Term, limit: Term) -> Theorem:
    """⊢ the plan's promise is below the limit, if both have many modes and the plan more by the margin."""
    proof, path = known.proof, plans.PATH_COUNTS[UNIFORM_OUTPUT] * plans.path_constant() / plans.NEARLY_ALL
    constant, error = _CONSTANT(1, run=run), Power(planned, 1 - b)
    known = undone(undone(known, path, b - 1), constant / plans.LIMIT_CONSTANT, b - 1)
    known = known.knowing(
        known.shows(le(MANY_MODES, planned)), known.shows(lt(margin(run) * limit, planned)), powers=(b - 1,)
    )
    nearly = proof.by(le(1 + limit, 11 * limit / 10), known.shows(le(10, limit)))
    known = known.knowing(nearly, powers=(b - 1,))
    ends = [proof.at(_CONSTANT.definition, {plans.z: size, **switched(run)}) for size in (path * error, 1)]
    slope = proof.simplify(_CONSTANT(1, run=run) - _CONSTANT(0, run=run), _CONSTANT)
    small = proof.times(known.shows(le(path * error, 1)), rhs(slope))
    smaller = proof.by(le(_CONSTANT(path * error, run=run), constant), *ends, small)
    below = known.shows(lt(constant * error, plans.least_error(limit)))
    promised = plans.promised(UNIFORM_OUTPUT, planned, run)
    return proof.by(lt(promised, plans.least_error(limit)), proof.times(smaller, error), below)


_EXACT_MODES = plans.planned_modes(budget, EXACT_COST)
_ROUNDED_MODES = plans.limit_modes(plans.limit_scale() * budget / rho_b(), BACKWARD_COST)


@claim(
    "backward-crossover",
    "From a stated compute on, no run with backward rounding matches the plan without it",
)
@lemma(
    lt(plans.promised(UNIFORM_OUTPUT, _EXACT_MODES, UNROUNDED), shortfall()),
    limits.assumed(UNIFORM_OUTPUT, BACKWARD_ONLY),
    within_budget=le(compute(), budget),
    large=lt(plans.crossover(), budget),
    context=any_run,
)
@witness(
    {**one_mode_learned(), budget: 10**60},
    false_variant=le(shortfall(), plans.promised(UNIFORM_OUTPUT, _EXACT_MODES, UNROUNDED)),
    mistake="rounding leaves the law of exact arithmetic within reach",
)
def rounding_costs(proof: Proof, goal: Goal, within_budget: Term, large: Term) -> Steps:
    """Compare two proved bounds at the same budget: what the claim plan-unrounded attains, on the left, and
    the lower limit for any run with backward rounding. The number of modes learned grows with a larger
    power of the compute in the first, so beyond the stated compute it wins by more than the constants can
    undo.
    """
    yield "budget", (some := proof.by(lt(0, budget), within_budget, proof.positive(compute())))
    proof.having(some)
    known = with_precisions(limits.with_scales(sizes(proof)), BACKWARD_ONLY).knowing(within_budget)
    yield "limit", (limit := limits.at_root(known, limits.backward_limit, _ROUNDED_MODES))
    gap, both = BACKWARD_COST - EXACT_COST, BACKWARD_COST * EXACT_COST
    passes, many, ten = (
        proof.by(lt(size, budget), large, plans.crossover.definition) for size in plans.CROSSOVERS
    )
    passes = proof.by(lt(rhs(plans.passing.definition), budget), passes, plans.passing.definition)
    (afforded, _), (apart, _) = _ROUNDED_MODES.args, lhs(passes).args
    known = undone(known.knowing(many, ten), afforded, BACKWARD_COST, EXACT_COST)
    known = with_modes(known, budget, EXACT_COST, BACKWARD_COST)
    known = undone(known.knowing(passes, powers=(gap,)), apart, gap)
    known = known.knowing(
        known.root(lt(margin(UNROUNDED) * _ROUNDED_MODES, _EXACT_MODES), both),
        known.root(le(MANY_MODES, _EXACT_MODES), EXACT_COST),
        known.root(le(10, _ROUNDED_MODES), BACKWARD_COST),
    )
    yield "apart", (apart := _beats(known, UNROUNDED, _EXACT_MODES, _ROUNDED_MODES))
    yield "both", proof.by(goal, apart, limit)


bits_multiple = define(
    "bits_multiple",
    [],
    2 * plans.limit_scale() * Power(2 * margin(RUN), EXACT_COST) / plans.SHARE,
    r"\bar p",
    "the multiple of ln(budget) past which the two precisions together are provably too many",
)
_PLANNED = charged.PLAN.modes
_AT_THESE_BITS = plans.limit_modes(2 * plans.limit_scale() * budget / charged.BITS, EXACT_COST)
_FEWER = _PLANNED / (2 * margin(RUN))
TOO_MANY = Conj(
    le(Max(MANY_MODES, 20 * margin(RUN)), _PLANNED), le(bits_multiple() * Log(budget), charged.BITS)
)


@claim(
    "too-many-bits", "At every large budget, a run with too many bits is beaten by the plan with ln(budget)"
)
@lemma(
    Conj(
        le(plans.least_error(_AT_THESE_BITS), shortfall()),
        Imp(TOO_MANY, lt(plans.promised(UNIFORM_OUTPUT, _PLANNED, RUN), shortfall())),
    ),
    limits.assumed(UNIFORM_OUTPUT, UNROUNDED),
    FORWARD_ALPHA.one_bit,
    BACKWARD_ALPHA.one_bit,
    charged.WITHIN_BUDGET,
    SOME_BUDGET,
    context=any_run,
)
@witness(
    {**limits.well_trained(), budget: 96},
    false_variant=limits.too_slow(_AT_THESE_BITS),
    mistake=limits.TOO_SLOW,
)
def too_many_bits(proof: Proof, goal: Goal) -> Steps:
    """Each bit is paid for with compute, so a run with many bits is held to the limit of exact arithmetic
    at the budget divided by its bits. The plan of the claim budget-plan divides it only by ln(budget). Once
    the bits exceed a large multiple of that logarithm, the limit lies above what the plan attains.
    """
    yield "logarithm", charged.with_logarithm(proof).positive(Log(budget))
    known = limits.with_scales(sizes(proof)).knowing(charged.WITHIN_BUDGET, bit_cost.definition)
    yield "limit", (limit := limits.at_root(known, limits.exact_limit, _AT_THESE_BITS))
    known = with_modes(known.given(TOO_MANY), charged.WORTH, EXACT_COST).knowing(bits_multiple.definition)
    here = known.proof
    large = (here.by(le(size, _PLANNED), TOO_MANY) for size in (MANY_MODES, 20 * margin(RUN)))
    known = known.knowing(*large, here.links(here.at(TOO_MANY)).upper)
    least = limits.at_modes(known, limits.exact_limit, _FEWER)
    beats = _beats(known, RUN, _PLANNED, _FEWER)
    yield "beaten", (beaten := here.by(lt(lhs(beats), shortfall()), beats, least))
    yield "both", proof.by(goal, limit, kernel.discharge(TOO_MANY, beaten))


CLAIMS = claims_on("overtaking", rounding_costs, too_many_bits)
