"""How many bits each pass needs, to keep the scaling law of exact arithmetic."""

import sympy as sp

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.scaling import limits
from sgdlaws.derivations.claims.scaling.plans import Plan, Powers, plan_claim
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel.terms import Conj, Log, Max, Min, Power, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.exponents import loop_cost, optimum
from sgdlaws.derivations.model.power_law import a, b, compute, delta, omega, rho_b, rho_f, shortfall
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import LAST_OUTPUT
from sgdlaws.derivations.quantity import RUN
from sgdlaws.derivations.tactics import le, lt
from sgdlaws.derivations.tactics.log_forms import log_form
from sgdlaws.derivations.tactics.writing import B, M, T

EXACT_COST, BACKWARD_COST = optimum(False, False).cost, optimum(False, True).cost
BACKWARD_EXTRA = Min(a, b) - 1  # by how much the second exceeds the first

_SIZED = Plan(RUN, M, sp.S.One)
ENOUGH = (
    plan_claim(
        "bits-uniform",
        "The bits with which the average keeps the law of exact arithmetic",
        _SIZED.asking(
            le(Power(M, EXACT_COST - 1), B * T),
            le(rho_b(), omega * Power(M, -BACKWARD_EXTRA)),
            le(rho_f() * rho_b(), omega * Power(M, 1 - a)),
        ),
        Powers(gain=8, error=16),
        two_modes(),
    ),
    plan_claim(
        "bits-last",
        "The bits with which the last iterate keeps its law",
        _SIZED._replace(output=LAST_OUTPUT).asking(
            le(eta / B, delta * Power(M, 1 - b)), le(rho_f(), omega * Power(M, b - Max(a, b)))
        ),
        Powers(gain=7, error=14),
        two_modes(LAST_OUTPUT),
    ),
)

# How far a plan's error lies above the law of exact arithmetic.
EXCESS_FACTOR = shortfall() * Power(compute(), (b - 1) / EXACT_COST)


def _needed(limit: str, size: Term, cost: Term) -> Term:
    """The limit, solved for the precision."""
    slack = Power(omega ** limits.POWERS[limit] * EXCESS_FACTOR, cost / (b - 1))
    return le(size, slack * Power(compute(), 1 - cost / EXACT_COST))


_NEEDS = (
    ("limit-backward", rho_b(), BACKWARD_COST),
    ("limit-both", rho_f() * rho_b() / Log(limits.EFFECTIVE), loop_cost()),
)


@claim("bits-needed", "The bits without which the average loses the law of exact arithmetic")
@lemma(Conj(*(_needed(*need) for need in _NEEDS)), limits.assumed(RUN))
@witness(
    two_modes(bits=(113, 113)),
    false_variant=le(
        Power(EXCESS_FACTOR, BACKWARD_COST / (b - 1)) * Power(compute(), 1 - BACKWARD_COST / EXACT_COST),
        rho_b(),
    ),
    mistake="enough backward bits make any plan optimal",
)
def bits_needed(goal: Goal) -> Steps:
    start = limits.any_plan(RUN)
    proof, found = start.proof, []
    yield "logarithm", proof.positive(Log(limits.EFFECTIVE))
    yield "error", proof.positive(shortfall())
    for (name, _, cost), limit, need in zip(_NEEDS, (limits.BACKWARD, limits.BOTH), goal.args, strict=True):
        yield name, limit()
        known = start.knowing(limit())
        solved = proof.times(known.in_logarithms(limit()), cost / (b - 1))
        small, large = (log_form(formal(side)).form for side in need.args)
        logged = proof.by(le(small, large), solved, lt(1, a), lt(1, b), theory="real")
        found.append(known.noting(logged).at_most(need.lhs, need.rhs, power=0))
    yield "both", proof.by(goal, *found)


CLAIMS = claims_on("bits", *ENOUGH, bits_needed)
