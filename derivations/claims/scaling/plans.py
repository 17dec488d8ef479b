"""The plans that attain the compute-optimal exponents."""

from __future__ import annotations

from typing import NamedTuple

from sgdlaws.derivations.claim import Point, claim, claims_on, witness
from sgdlaws.derivations.claims.scaling.affordable import SWITCHES, affordable, cheap, gentle
from sgdlaws.derivations.claims.scaling.mode_sums import with_signs
from sgdlaws.derivations.claims.scaling.power_law_facts import LAWFUL_RUN, modes_learned, rounds
from sgdlaws.derivations.kernel.terms import Conj, Floor, Log, Max, Min, Power, Term, substitute
from sgdlaws.derivations.lemma import Goal, Lemma, Steps, lemma
from sgdlaws.derivations.model import plans
from sgdlaws.derivations.model.envelopes import NORM_POWER, k
from sgdlaws.derivations.model.exponents import optimum
from sgdlaws.derivations.model.plans import NEARLY_ALL, budget, safe_share, x, y, z
from sgdlaws.derivations.model.power_law import (
    BACKWARD_ALPHA,
    FINITE_TRACE,
    FORWARD_ALPHA,
    GENTLE_RATE,
    MIXING,
    NEARLY,
    a,
    b,
    compute,
    learned_modes,
    omega,
    rho_b,
    rho_f,
    shortfall,
)
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import backward_bits, eta, forward_bits
from sgdlaws.derivations.model.rates import BIAS_RATE, LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, RUN, UNROUNDED, Run, phi, psi, switched
from sgdlaws.derivations.tactics import Proof, eq, le, lt
from sgdlaws.derivations.tactics.products import Products, logarithm
from sgdlaws.derivations.tactics.writing import B, M, T

# No exponent in this list is negative, and each comparison of two powers of x is a sum of them.
GAPS = (a - 1, b - 1, a + 1 - b, Max(a, b) - a, Max(a, b) - b)
SOME_BUDGET = le(4, budget)
ONE_BIT = {phi: (eq(phi, 1), FORWARD_ALPHA.one_bit), psi: (eq(psi, 1), BACKWARD_ALPHA.one_bit)}


def really_rounds(run: Run) -> tuple[Term, ...]:
    """The passes of `run` are switched on, and keep at least one bit. The layer mixes."""
    mixing = (MIXING,) if rounds(run) else ()
    one_bit = (x for switch, assumed in ONE_BIT.items() if switch in run for x in assumed)
    return *rounds(run), *mixing, *one_bit


def with_precisions(known: Products, run: Run) -> Products:
    """Knowing that 4ρ ≤ 1 for each pass of `run`."""
    proof = known.proof
    for switch, rho, bits in ((phi, rho_f, forward_bits(0)), (psi, rho_b, backward_bits(0))):
        if switch in run:
            more = Products(proof).knowing(le(1, 4), powers=(bits - 1,))
            known = known.knowing(more.shows(le(4 * rho(), 1), rho.definition))
    return known


def undone(known: Products, base: Term, cost: Term, *factors: Term) -> Products:
    """Knowing that the power `cost` undoes the root base^(1/cost), also inside a further power."""
    whole = known.proof.times(known.proof.inverse(cost), logarithm(base))
    return known.noting(whole, *(known.proof.times(whole, factor) for factor in factors))


def with_modes(known: Products, spent: Term, cost: Term, *factors: Term) -> Products:
    """Knowing that x^cost is the share of what is `spent`, for the planned x."""
    named = known.proof.at(plans.planned_modes.definition, {y: spent, z: cost})
    return undone(
        known.knowing(named, powers=(cost, *(cost * x for x in factors))), plans.SHARE * spent, cost, *factors
    )


class Plan(NamedTuple):
    """Conditions on a run, in terms of the number of modes that it sets out to learn."""

    run: Run
    output: Output
    modes: Term
    conditions: tuple[Term, ...]  # comparisons of positive terms
    spent: Term = None  # the compute that gives those modes, if x modes cost x^cost
    cost: Term = None

    @property
    def tuning(self) -> tuple[Term, ...]:
        return le(1, self.modes), le(NEARLY_ALL * Power(self.modes, a), eta * T, Power(self.modes, a))

    @property
    def given(self) -> tuple[Term, ...]:
        some_budget = () if self.cost is None else (SOME_BUDGET,)
        return (
            *LAWFUL_RUN,
            *some_budget,
            *self.output.weights,
            *really_rounds(self.run),
            *plans.PROBLEM,
            *self.tuning,
            *self.conditions,
        )

    def known(self, proof: Proof, *gaps: Term) -> Products:
        """With all that the plan says of the sizes, in logarithms."""
        modes, root = self.modes, Power(eta * T, 1 / a)
        known = with_precisions(Products(proof), self.run).knowing(compute.definition, *self.conditions)
        known = known.knowing(le(1, modes), le(1, k), powers=(*GAPS, *gaps)).knowing(
            *self.tuning, powers=(1 / a, (b - 1) / a)
        )
        known = known.knowing(le(NEARLY_ALL, 1), powers=(NORM_POWER / a,)).knowing(
            modes_learned["power"], le(k, M)
        )
        known = known.noting(proof.times(eq(Min(a, b), a + b - Max(a, b)), Log(modes)))
        known = with_modes(known, self.spent, self.cost) if self.cost is not None else known
        exact = proof.by(eq(k, root), learned_modes.definition, known.shows(le(root, M)))
        known = known.knowing(exact, powers=(a, b - 1))
        return known.knowing(known.shows(le(k, modes)), powers=GAPS)


def budgeted(
    run: Run, output: Output, cost: Term, fewest: Term, most: Term, spent: Term = budget, gained: Term = 1
) -> Plan:
    """The plan that spends a budget on a width from x^fewest to twice x^most."""
    modes = plans.planned_modes(spent * gained, cost)
    conditions = le(NEARLY_ALL * spent, compute(), spent), le(Power(modes, fewest), M, 2 * Power(modes, most))
    return Plan(run, output, modes, conditions, spent * gained, cost)


def meet(known: Products, run: Run, *conditions: dict[Term, Term]) -> None:
    """Show the conditions of the passes that `run` rounds, for the proof to find later."""
    proof, values = known.proof, switched(run)
    for switch, condition in (pair for each in conditions for pair in each.items()):
        if substitute(switch, values) != 0:
            proof.having(proof.times(known.shows(condition), switch**2))
    for switch, bounded in zip(RUN, SWITCHES, strict=False):
        if switch in run:
            proof.having(proof.by(bounded, eq(switch, 1), theory="real"))


def kept(plan: Plan, known: Products, goal: Goal) -> Steps:
    """The steps that show the plan's promise."""
    proof, output, values = known.proof, plan.output, switched(plan.run)
    meet(known, plan.run, gentle(), cheap(output, safe_share() * BIAS_RATE))
    yield "bias", (bias := known.shows(le(NEARLY_ALL * BIAS_RATE, Power(plan.modes, 1 - b))))
    share = plans.PATH_COUNTS[output] * plans.path_constant() / NEARLY_ALL
    proof.having(proof.times(bias, share))
    values[z] = share * Power(plan.modes, 1 - b)
    yield "gain", proof.at(affordable(output)["gain"], values)
    yield "error", (error := proof.at(affordable(output)["error"], values))
    constant = plans.PLAN_CONSTANTS[output](values[z], run=plan.run)
    yield "promise", proof.by(goal, error, proof.times(bias, constant))


def too_good(plan: Plan) -> Term:
    return le(shortfall(run=plan.run), 1 / compute())


TOO_GOOD = "the error falls like 1/compute"


def plan_claim(name: str, title: str, plan: Plan, point: Point) -> Lemma:
    @claim(name, title)
    @lemma(
        le(shortfall(run=plan.run), plans.promised(plan.output, plan.modes, plan.run)),
        plan.given,
        context=with_signs,
    )
    @witness(point, false_variant=too_good(plan), mistake=TOO_GOOD)
    def promise_kept(proof: Proof, goal: Goal) -> Steps:
        """Tune the rate so that the run learns x modes, and check by comparing powers of x that the gain is
        at most ½ and each noise at most a multiple of the bias.
        """
        yield from kept(plan, plan.known(proof), goal)

    return promise_kept


def one_mode_learned(output: Output = UNIFORM_OUTPUT, **changes: Term) -> Point:
    """The least budget that a plan takes."""
    return {**two_modes(output, **{"steps": 10, "lr": "1/10", "noise": 2, **changes}), budget: 20}


def _best(name: str, words: str, run: Run) -> Lemma:
    plan = budgeted(run, UNIFORM_OUTPUT, *optimum(run.forward != 0, run.backward != 0))
    return plan_claim(f"plan-{name}", f"The compute-optimal plan with {words}", plan, one_mode_learned())


def _last(name: str, words: str, run: Run, width: Term) -> Lemma:
    plan = budgeted(run, LAST_OUTPUT, a + b - 1 + width, width, width)
    return plan_claim(
        f"plan-{name}", f"The last iterate's best plan with {words}", plan, one_mode_learned(LAST_OUTPUT)
    )


@lemma(le(21 * omega * safe_share(), 4), FINITE_TRACE, NEARLY)
def small_share(proof: Proof, goal: Goal) -> Steps:
    """Put in the definitions of the safe share and of the bound on the trace, which is at least ω²."""
    size = plans.trace_bound()
    known = Products(proof).knowing(NEARLY, le(a - 1, a), plans.trace_bound.definition, safe_share.definition)
    yield "share", known.shows(goal, proof.by(le(42, size + 42), proof.positive(size)))


_WIDTH, _STEPS = Floor(y) + 1, Floor(budget / M)


@claim("plan-exists", "Every budget that pays for two modes has a plan, with one sample a step")
@lemma(
    Conj(le(y, _WIDTH, 2 * y), le(NEARLY_ALL * budget, compute(), budget), le(1, eta * T), GENTLE_RATE),
    FINITE_TRACE,
    NEARLY,
    two_modes=(le(2, x), le(1, y)),
    paid_for=le(y * Power(x, a), plans.SHARE * budget),
    width=le(y, M, 2 * y),
    run=(eq(B, 1), eq(T, _STEPS), eq(eta * T, Power(x, a))),
)
@witness(
    {a: 2, omega: 1, x: 2, y: 2, budget: 400, M: 3, B: 1, T: 133, eta: plans.Q(4, 133)},
    false_variant=eq(compute(), budget),
    mistake="a plan can spend all of its budget",
)
def exists(proof: Proof, goal: Goal, paid_for: Term, width: Term, run: tuple[Term, ...]) -> Steps:
    """Here x is the plan's number of modes and y its least width. Round the width up and the number of
    steps down. The budget pays for so many steps that this wastes little of it, and that the rate which
    learns x modes is gentle.
    """
    rates, (one_sample, steps, tuned) = Power(x, a), run
    proof.having(proof.by(lt(0, M), width, le(1, y)))
    known = Products(proof).knowing(le(1, x), powers=(a - 1,)).knowing(NEARLY)
    yield "share", (small := small_share())
    signs = proof.positive(y * rates), proof.positive(safe_share())
    proof.having(
        proof.by(lt(0, budget), paid_for, *signs, theory="real"), known.shows(le(2, omega * rates), le(2, x))
    )
    room = (
        proof.times(paid_for, omega),
        proof.times(small, budget),
        proof.scaled(proof.at(width), omega * rates).upper,
    )
    yield "steps", (enough := proof.by(le(5 * M * omega * rates, budget), *room, lt(0, budget)))
    whole = proof.scaled(proof.by(le(budget / M - 1, T, budget / M), steps), M)
    many = proof.times(le(2, omega * rates), M)
    long = proof.divided(proof.by(le(omega * rates * M, T * M), enough, *whole, many), M)
    proof.having(proof.by(lt(0, T), long, le(2, omega * rates)))
    gentle_rate = proof.divided(proof.by(le(eta * omega * T, T), long, proof.times(tuned, omega)), T)
    spent = compute.definition, proof.times(one_sample, M * T), *whole, enough, many
    yield "both", proof.by(goal, *spent, gentle_rate, tuned, known.shows(le(1, rates), le(1, x)), le(1, y))


CLAIMS = claims_on(
    "plans",
    _best("unrounded", "no rounding", UNROUNDED).prefaced(
        "Learning x modes takes a width of x and xᵃ steps, and xᵇ samples keep their variance below the bias."
    ),
    _best("forward", "forward rounding", FORWARD_ONLY).prefaced(
        "Forward noise is the squared norm over the width, and the samples of exact arithmetic pay for it."
    ),
    _best("backward", "backward rounding", BACKWARD_ONLY).prefaced(
        "Backward noise costs x¹⁺ᵃ over the compute, so keeping it below the bias takes a compute of xᵃ⁺ᵇ."
    ),
    _best("both", "both passes rounded and a bounded loop", RUN).prefaced(
        "Backward noise asks for a compute of xᵃ⁺ᵇ, and a bounded loop between the two passes for x²ᵃ."
    ),
    _last("last", "backward rounding", BACKWARD_ONLY, 1).prefaced(
        "The last iterate keeps a variance of order η/B, which xᵃ⁺ᵇ⁻¹ samples hold below the bias."
    ),
    _last("last-both", "both passes rounded", RUN, 1 + Max(a, b) - b).prefaced(
        "The last iterate needs xᵃ⁺ᵇ⁻¹ samples, and forward rounding a width as large as the squared norm."
    ),
    exists,
)
