"""The argument behind every limit: a mode past x is either left unlearned, or costs as much in noise."""

from functools import cache

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claims.bounds.noise import sandwich
from sgdlaws.derivations.claims.bounds.noise_gains import last_iterate, window_average
from sgdlaws.derivations.claims.bounds.steady import X
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.claims.scaling.mode_sums import squared
from sgdlaws.derivations.claims.scaling.power_law_facts import LAW, power_law, trace_size
from sgdlaws.derivations.claims.scaling.shares import left, share_bounds
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Floor, Min, Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma, provided
from sgdlaws.derivations.model import plans
from sgdlaws.derivations.model.assumptions import SAWTOOTH_RANGES
from sgdlaws.derivations.model.bands import RISK
from sgdlaws.derivations.model.closed_forms import NO_MODE_OVERSHOOTS, lam, noise_gain
from sgdlaws.derivations.model.feedback import d
from sgdlaws.derivations.model.modes import N, mu, q
from sgdlaws.derivations.model.moments import F, excess, loss, r
from sgdlaws.derivations.model.plans import APPROXIMATION, PROBLEM, RESIDUAL, label_noise, x
from sgdlaws.derivations.model.power_law import (
    NEARLY,
    SPECTRUM,
    TARGET,
    a,
    approximation,
    b,
    compute,
    omega,
    shortfall,
)
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.tactics import Proof, le, lt, over, power_sums, rhs
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.products import Products
from sgdlaws.derivations.tactics.writing import B, M, T, m, s, t, u

ANY_RUN = (*LAW, *SAWTOOTH_RANGES, *PROBLEM)
WORTH = Power(m, -b) / (3 * omega)  # a third of the least risk that mode m carries
SLOW = {UNIFORM_OUTPUT: 1, LAST_OUTPUT: sp.Rational(1, 3)}  # up to this ημT, that much of a mode is left
_FIRST_BEYOND = Min(Floor(x), M) + 1
BEYOND = (m, _FIRST_BEYOND, M)
AVERAGE_KEEPS = sp.Rational(9, 200)  # of a learned mode's noise, times μBT, even in a run of two steps


def mean_in_mode(output: Output) -> Term:
    return RISK * (left(T) if output == LAST_OUTPUT else lam(T, m) ** 2 / (T * X) ** 2)


def cost_of_mode(output: Output) -> Term:
    return mean_in_mode(output) + over(s, q(s, m) * N(s, m))


def any_run(*assumptions: Term) -> Proof:
    proof = power_law(*assumptions).noting(sandwich["sign"])
    return proof.having(
        proof.by(lt(0, approximation), APPROXIMATION, proof.positive(Power(M + 1, 1 - b) / omega / (b - 1)))
    )


def sizes(proof: Proof) -> Products:
    """What any run's sizes are known to obey, in logarithms."""
    first = [proof.at(law, 1) for law in (SPECTRUM, NO_MODE_OVERSHOOTS)]
    known = Products(proof).knowing(
        *first, NEARLY, le(1, B), le(1, T), compute.definition, proof.links(trace_size()).lower
    )
    return known.knowing(le(1, M), powers=(a,)).noting(
        logs.log_one(), *(proof.times(logs.log_one(), power) for power in (a, b))
    )


@lemma(
    {
        "labels": le(label_noise, loss(t)),
        "noise": le(label_noise * (mu(m) + d(t, m)) + mu(m) * F(t), N(t, m)),
    },
    ANY_RUN,
    context=any_run,
)
def least_noise(proof: Proof, goal: Goals) -> Steps:
    """The loss is at least the label noise. Put that into the lower bound on a mode's noise."""
    labels = proof.by(goal["labels"], loss.definition, RESIDUAL, lt(0, approximation), le(0, r(t)))
    yield "labels", labels
    yield "noise", proof.by(goal["noise"], sandwich["lower"], proof.times(labels, mu(m) + d(t, m)))


@cache
def mode_by_mode(output: Output) -> Lemma:
    last = output == LAST_OUTPUT

    @lemma(
        {
            "cost": le(over(m, cost_of_mode(output)), excess()),
            "bias": provided(le(WORTH, mean_in_mode(output)), le(T * X, SLOW[output])),
        },
        ANY_RUN,
        output.weights,
        context=any_run,
    )
    def costs(proof: Proof, goal: Goals) -> Steps:
        """Read the risk of the output mode by mode. A mode with a small ημT has kept at least a third of
        its initial risk.
        """
        mean = (last_iterate if last else window_average(T))["mean"]
        yield "cost", proof.by(goal["cost"], weighted_average(), mean)
        here, third = proof.given(le(T * X, SLOW[output])), sp.Rational(1, 3)
        if last:
            kept = here.by(le(third, left(T)), here.at(share_bounds["left"], {u: T}), le(T * X, third))
        else:
            fast = here.at(share_bounds["exponential"], {u: T}), le(0, T * X, 1), le(0, lam(T, m))
            kept = here.times(
                here.by(le((T * X) ** 2 / 3, lam(T, m) ** 2), *fast, theory="real"), 1 / (T * X) ** 2
            )
        yield "bias", here.by(goal["bias"], here.times(kept, RISK), here.at(TARGET, m))

    return costs


@lemma(
    le(AVERAGE_KEEPS / (mu(m) * B * T), over(s, q(s, m))),
    ANY_RUN,
    UNIFORM_OUTPUT.weights,
    learned=lt(1, T * X),
    context=any_run,
)
def learned_mode_gain(proof: Proof, goal: Goal, learned: Term) -> Steps:
    """Once ημT exceeds 1 the mode is mostly learned, so the lower bound on the average's noise gain is a
    constant over μBT.
    """
    steps = proof.by(le(2, T), learned, proof.times(le(X, 1), T))
    fast = proof.at(share_bounds["exponential"], {u: T}), learned, le(lam(T, m), 1)
    share = proof.by(le(sp.Rational(3, 5), lam(T, m)), *fast, theory="real")
    ramp = proof.by(le(T / 8, (T - 1) * (2 * T - 1) / (6 * T)), steps, theory="real")
    unit = 1 / (mu(m) * B * T**2)
    facts = proof.times(ramp, unit * lam(T, m) ** 2), proof.times(squared(proof, share), unit * T / 8)
    yield "variance", proof.by(goal, window_average(T)["noise gain"], noise_gain.definition, *facts)


def none_worth_learning(proof: Proof, output: Output, each: Theorem) -> Theorem:
    """From WORTH ≤ a mode's cost for every mode past x, conclude that the error is at least `least_error`."""
    _, first, _ = BEYOND
    cost, scale = rhs(each), 1 / (3 * omega)
    known = Products(proof).knowing(le(first, 1 + x), powers=(b - 1,))
    later = known.shows(le(Power(1 + x, 1 - b), Power(first, 1 - b)))
    facts = (
        proof.split(over(m, cost), first - 1),
        proof.nonnegative(over((m, 1, first - 1), cost)),
        proof.total(each, BEYOND),
        proof.times(proof.links(proof.at(power_sums.tail_between(first - 1, M, b - 1))).lower, scale),
        proof.times(later, scale / (b - 1)),
        lt(0, approximation),
    )
    whole = mode_by_mode(output)["cost"], shortfall.definition, APPROXIMATION
    return proof.by(le(plans.least_error(x), shortfall()), *facts, *whole)


def beyond(proof: Proof) -> Products:
    """At a mode past x."""
    there = proof.inside(*BEYOND)
    there.having(there.by(le(x, m), le(_FIRST_BEYOND, m, M)))
    return sizes(there).knowing(there.at(SPECTRUM, m), le(m, M)).knowing(le(x, m), powers=(a, b))


def left_alone(there: Proof, output: Output, slow: Theorem) -> Theorem:
    """From ημT ≤ SLOW, conclude that the mode costs its WORTH."""
    there, noise = there.given().having(slow), cost_of_mode(output) - mean_in_mode(output)
    return there.by(le(WORTH, cost_of_mode(output)), mode_by_mode(output)["bias"], there.nonnegative(noise))


def if_learned(proof: Proof, output: Output, learned: Theorem) -> Theorem:
    """From the limit for a run that has more than x features and learns mode x, conclude it for any run."""
    slow = le(omega * eta * T, SLOW[output] * Power(x, a))
    cases = []
    for case in (slow, le(M, x)):
        here = proof.given(case)
        known = beyond(here)
        if case == slow:
            small = known.shows(le(T * X, SLOW[output]), case)
        else:
            small = known.proof.by(le(T * X, SLOW[output]), case, le(_FIRST_BEYOND, m, M))
        limit = none_worth_learning(here, output, left_alone(known.proof, output, small))
        cases.append(kernel.discharge(case, limit))
    for case in learning_x(output):
        learned = kernel.discharge(case, learned)
    return proof.by(le(plans.least_error(x), shortfall()), *cases, learned)


def learning_x(output: Output) -> tuple[Term, Term]:
    return le(SLOW[output] * Power(x, a), omega * eta * T), lt(x, M)


def from_one_term(proof: Proof, output: Output, noise: Theorem) -> list[Theorem]:
    """From a lower bound on Σ q N in the first mode, what shows it of the error."""
    whole = over(m, over(s, q(s, m) * N(s, m)))
    spare = proof.nonnegative(over(m, mean_in_mode(output))), lt(0, approximation)
    return [noise, proof.one_term(whole, 1), mode_by_mode(output)["cost"], shortfall.definition, *spare]
