"""What the last iterate and the uniform average keep of the mean path, and of a steady noise."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.claims.bounds.noise_gains import last_iterate, window_average
from sgdlaws.derivations.claims.bounds.steady import X, learning
from sgdlaws.derivations.claims.scaling.mode_sums import (
    band_sum,
    if_in_bands,
    in_bands,
    in_two,
    learned_sums,
    squared,
    sums_lower,
    with_signs,
)
from sgdlaws.derivations.claims.scaling.power_law_facts import BANDED, STEADY
from sgdlaws.derivations.claims.scaling.shares import (
    BEFORE_THEN,
    left,
    lefts,
    less_left,
    share_bounds,
    squares,
    summed_lefts,
)
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goals, Lemma, Steps, lemma
from sgdlaws.derivations.model import envelopes as env
from sgdlaws.derivations.model.assumptions import CONSTANT_RATE
from sgdlaws.derivations.model.bands import AVERAGED_RISK, EIGENVALUE, INVERSE, ONE, RISK, TARGET_RISK
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.envelopes import w
from sgdlaws.derivations.model.modes import G, mean_part, mu, q
from sgdlaws.derivations.model.power_law import LONG_ENOUGH
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rate_bounds import EARLY_GAINS, RESPONSES
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.tactics import Proof, eq, le, lhs, over
from sgdlaws.derivations.tactics.writing import B, T, m, s, t, u

AVERAGING = 1 / (mu(m) * B * T**2)  # q is this times λ² under the average
PEAK = AVERAGING * lam(T, m) ** 2


def late_gain(count: Term) -> Term:
    """The noise gain of the last `count` steps."""
    return over((s, T - count, T - 1), q(s, m))


@cache
def step_weights(output: Output) -> Lemma:
    last = output == LAST_OUTPUT
    unit, share, summed = (
        (eta**2 * mu(m) / B, left, lefts) if last else (AVERAGING, lambda n: lam(n, m) ** 2, squares)
    )

    @lemma(
        {"one step": eq(q(s, m), unit * share(T - 1 - s)), "last steps": eq(late_gain(u), unit * summed(u))},
        STEADY,
        output.weights,
        context=with_signs,
    )
    def weights(proof: Proof, goal: Goals) -> Steps:
        """Put the output's impulse response into the definition of q, and sum over the last steps by
        induction.
        """
        impulse = last_iterate["G"] if last else window_average(T)["inside"]
        yield "one step", (each := proof.by_rewriting(goal["one step"], q, G, CONSTANT_RATE, impulse))
        walk = proof.induction(goal["last steps"], u)
        grown = (
            walk.here.split(late_gain(t + 1), T - 1 - t),
            walk.here.times(walk.last_term(summed(t + 1)), unit),
        )
        yield "last steps", walk.by(step=[*grown, walk.here.at(each, {s: T - 1 - t})])

    return weights


def last_gain_at_least(proof: Proof) -> Theorem:
    """⊢ the last iterate keeps at least η/2B times what its last u steps remove of a mode's risk."""
    geometric = proof.times(summed_lefts["geometric"], eta / B), proof.nonnegative(X**2 * lefts(u) * eta / B)
    return proof.by(le(eta / (2 * B) * (1 - left(u)), late_gain(u)), step_weights(LAST_OUTPUT)(), *geometric)


@cache
def mean_output(output: Output) -> Lemma:
    """The head is learned, and the tail is nearly untouched."""
    response = RESPONSES[output]

    @lemma(
        {
            "lower": if_in_bands(le(response.mean_least, mean_part())),
            "upper": le(mean_part(), response.mean_most),
        },
        BANDED,
        output.weights,
        context=with_signs,
    )
    def between(proof: Proof, goal: Goals) -> Steps:
        """The output has learned the modes of the head, and has barely touched those of the tail. Bound
        each part by its power law.
        """
        here, share, rates = in_bands(proof, goal["lower"]), lam(T, m), 1 / (T * X) ** 2
        if output == LAST_OUTPUT:
            mean, part = last_iterate["mean"], sp.Rational(1, 5)
            head = proof.times(proof.at(share_bounds["faded twice"], {u: T}), RISK * rates * part)
            tail = proof.times(proof.by(le(left(T), 1), proof.nonnegative(share * (2 - share))), RISK)
            least = [sums_lower["final"]]
        else:
            mean, part = window_average(T)["mean"], 1
            head = proof.times(squared(proof, proof.obvious(le(share, 1))), RISK * rates)
            tail = proof.times(squared(proof, proof.at(learning["at most"], {u: T})), RISK * rates)
            each = proof.times(proof.at(share_bounds["left on average"], {u: T}), RISK * rates)
            least = [proof.total(each, m), band_sum(here, TARGET_RISK, "tail", eta * T)]
        yield "lower", here.by(goal["lower"], mean, *least)
        first = band_sum(proof, AVERAGED_RISK, "head")
        facts = proof.times(first, part / (eta * T) ** 2), band_sum(proof, TARGET_RISK, "tail")
        yield "upper", in_two(proof, goal["upper"], head, tail, mean, env.lasting_risk.definition, *facts)

    return between


_AVERAGE = RESPONSES[UNIFORM_OUTPUT].gains


@lemma(
    {
        "shaped": le(over(s, m, mu(m) * q(s, m)), _AVERAGE.shaped),
        "flat": le(over(s, m, q(s, m)), _AVERAGE.flat),
        "peak": le(q(s, m), PEAK),
        "early shaped": le(T * over(m, mu(m) * PEAK), EARLY_GAINS.shaped),
        "early flat": le(T * over(m, PEAK), EARLY_GAINS.flat),
    },
    BANDED,
    UNIFORM_OUTPUT.weights,
    context=with_signs,
)
def average_gains(proof: Proof, goal: Goals) -> Steps:
    """Under the uniform average, q is λ²/(μBT²), at the step's age. So each sum is one of λ², which the
    power laws bound.
    """
    whole = proof.at(step_weights(UNIFORM_OUTPUT)(), {u: T})
    shapes = ("shaped", ONE, mu(m)), ("flat", INVERSE, 1)
    for label, weight, noise in shapes:
        closed = proof.times(learned_sums(weight)["summed upper"], 1 / (B * T**2))
        yield label, proof.by(goal[label], proof.total(proof.times(whole, noise), m), closed)
    yield "peak", proof.by(goal["peak"], window_average(T)["peak"])
    for label, weight, _ in shapes:
        closed = proof.times(learned_sums(weight)["upper"], 1 / (B * T))
        yield f"early {label}", proof.by(goal[f"early {label}"], closed)


@cache
def least_gains(output: Output) -> Lemma:
    response = RESPONSES[output]
    gains = response.late_gains(w)

    @lemma(
        {
            "shaped": if_in_bands(le(gains.shaped, over(m, mu(m) * late_gain(u))), BEFORE_THEN),
            "flat": if_in_bands(le(gains.flat, over(m, late_gain(u))), BEFORE_THEN),
            "early": if_in_bands(
                le(response.early_gain, over(m, q(s, m))), le(s, response.early), LONG_ENOUGH
            ),
        },
        BANDED,
        output.weights,
        context=with_signs,
    )
    def at_least(proof: Proof, goal: Goals) -> Steps:
        """Sum the weights q over the last steps in each mode, and bound the sum over the modes from below
        by the power laws.
        """
        weights, age = step_weights(output), T - 1 - s
        shaped, flat = (in_bands(proof, goal[label], *BEFORE_THEN) for label in ("shaped", "flat"))
        early = in_bands(proof, goal["early"], le(s, response.early), LONG_ENOUGH)
        if output == LAST_OUTPUT:
            each = last_gain_at_least(proof)
            closed = [shaped.times(sums_lower["trace"], eta / (2 * B)), sums_lower["fluctuation"]]
            remains = proof.at(share_bounds["left"], {u: T})
            fades = proof.by(le(lhs(remains), left(age)), remains, less_left(proof, age, T))
            first = [
                proof.total(proof.times(fades, eta**2 * mu(m) / B), m),
                early.times(band_sum(early, EIGENVALUE, "tail", 2 * eta * T), eta**2 / B),
            ]
        else:
            each, scale = weights(), 1 / (B * T**2)
            closed = [
                x.times(learned_sums(y)["summed lower"], scale) for x, y in ((shaped, ONE), (flat, INVERSE))
            ]
            first = [early.times(early.at(learned_sums(INVERSE)["lower"], {u: age, w: 3 * T / 4 - 1}), scale)]
        shapes = ("shaped", shaped, mu(m)), ("flat", flat, 1)
        for (label, here, noise), bound in zip(shapes, closed, strict=True):
            yield label, here.by(goal[label], proof.total(proof.times(each, noise), m), bound)
        yield "early", early.by(goal["early"], proof.total(weights["one step"], m), *first)

    return at_least
