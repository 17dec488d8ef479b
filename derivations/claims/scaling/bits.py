"""How many bits each pass needs, to keep the scaling law of exact arithmetic."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.scaling import limits
from sgdlaws.derivations.claims.scaling.plans import Plan, one_mode_learned, plan_claim, undone
from sgdlaws.derivations.claims.scaling.unlearned import any_run, sizes
from sgdlaws.derivations.kernel.terms import Conj, Max, Min, Power
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.plans import BACKWARD_COST, LIMIT_CONSTANT, limit_scale, loop_scale, safe_share
from sgdlaws.derivations.model.power_law import a, b, compute, rho_b, rho_f, shortfall
from sgdlaws.derivations.model.power_scenes import one_feature
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT
from sgdlaws.derivations.quantity import RUN, define
from sgdlaws.derivations.tactics import Proof, le, lhs, lt
from sgdlaws.derivations.tactics.writing import B, M, T

ENOUGH = (
    plan_claim(
        "bits-uniform",
        "The bits with which the average keeps the law of exact arithmetic",
        Plan(
            RUN,
            UNIFORM_OUTPUT,
            M,
            (
                le(Power(M, Max(a, b)), safe_share() * B * T),
                le(4 * rho_b(), Power(M, 1 - Min(a, b))),
                le(16 * rho_f() * rho_b(), Power(M, 1 - a)),
            ),
        ),
        one_feature(UNIFORM_OUTPUT),
    ).prefaced("With x the width, these precisions keep backward noise below the bias and the loop bounded."),
    plan_claim(
        "bits-last",
        "The bits with which the last iterate keeps its law",
        Plan(
            RUN,
            LAST_OUTPUT,
            M,
            (le(eta / B, safe_share() * Power(M, 1 - b)), le(4 * rho_f(), Power(M, b - Max(a, b)))),
        ),
        one_feature(LAST_OUTPUT),
    ).prefaced("With x the width, this precision keeps forward noise within a constant of the label noise."),
)

implied_modes = define(
    "x_error",
    [],
    Power(LIMIT_CONSTANT / shortfall(), 1 / (b - 1)) / 2,
    r"x_\mathcal{{E}}",
    "how many modes a run must have learned, to have its error",
)
_NEEDS = {
    limits.BACKWARD: (rho_b(), BACKWARD_COST, limit_scale(), limits.BACKWARD_MODES),
    limits.BOTH: (rho_f() * rho_b(), 2 * a, loop_scale() * limits.FOLDS, limits.LOOP_MODES),
}


@claim("bits-needed", "The bits without which the average cannot reach its error")
@lemma(
    Conj(
        *(
            le(rho * Power(implied_modes(), cost), scale * compute())
            for rho, cost, scale, _ in _NEEDS.values()
        )
    ),
    limits.assumed(UNIFORM_OUTPUT, RUN),
    context=any_run,
)
@witness(
    one_mode_learned(),
    false_variant=le(compute(), rho_b() * Power(implied_modes(), BACKWARD_COST)),
    mistake="the inequality is the other way round",
)
def bits_needed(proof: Proof, goal: Goal) -> Steps:
    """Read the lower limits backwards. An error this small implies that the run has learned at least so
    many modes, and each limit says how many the compute can afford at a given precision. Solve that for the
    precision.
    """
    known, found = limits.with_folds(limits.with_scales(sizes(proof))), []
    yield "logarithm", proof.positive(limits.FOLDS)
    least = proof.at(limits.BACKWARD())
    yield "error", (positive := proof.by(lt(0, shortfall()), least, proof.positive(lhs(least))))
    proof.having(positive)
    known = undone(
        known.knowing(implied_modes.definition, powers=(b - 1,)), LIMIT_CONSTANT / shortfall(), b - 1
    )
    for (limit, (_, cost, _, modes)), need in zip(_NEEDS.items(), goal.args, strict=True):
        here = limits.with_root(known, modes)
        doubled = proof.by(le(1 + modes, 2 * modes), here.shows(le(1, modes)))
        here = here.knowing(doubled, powers=(b - 1,)).knowing(limit())
        fewer = here.root(le(implied_modes(), modes), b - 1)
        found.append(here.knowing(fewer, powers=(cost,)).shows(need))
    yield "both", proof.by(goal, *found)


CLAIMS = claims_on("bits", *ENOUGH, bits_needed)
