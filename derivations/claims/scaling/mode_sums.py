"""Each sum over the modes of a power law, between two closed forms."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.claims.bounds.steady import X, learning
from sgdlaws.derivations.claims.scaling.band_sums import from_above
from sgdlaws.derivations.claims.scaling.power_law_facts import BANDED, STEADY, modes_learned, power_law
from sgdlaws.derivations.claims.scaling.shares import (
    BEFORE_THEN,
    BY_THEN,
    left,
    lefts,
    share_bounds,
    squares,
    summed_lefts,
    summed_shares,
)
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Floor, Min, Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma, provided
from sgdlaws.derivations.model import envelopes as env
from sgdlaws.derivations.model.bands import (
    COUNT,
    EIGENVALUE,
    HEAD,
    NO_LARGE_MODE,
    NORM,
    RISK,
    TAIL,
    TARGET_RISK,
    WEIGHTS,
    Band,
    Weight,
    bands_at_least,
)
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.envelopes import NORM_POWER, k, q, w
from sgdlaws.derivations.model.modes import mu, theta, trace
from sgdlaws.derivations.model.power_law import GENTLE_RATE, NEARLY, SPECTRUM, STARTED, a, omega
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rate_bounds import WALK, learned_trace
from sgdlaws.derivations.quantity import define
from sgdlaws.derivations.tactics import Proof, le, lhs, lt, over, power_sums, rhs
from sgdlaws.derivations.tactics.writing import B, M, T, m, s, t, u, u2

response = define(
    "response",
    [u, m],
    Min(env.settled() / mu(m), u * eta**2 / B),
    "h^+_{{{0},{1}}}",
    "bound on the fluctuation that u steps of a unit noise leave in mode m",
)
head_risk = define(
    "r_head",
    [t],
    over(HEAD, RISK * left(t)),
    r"\bar r_{{\mathrm{{head}},{0}}}",
    "the learned modes' part of r̄",
)


@lemma(
    {
        "head sign": le(0, env.head_most(q)),
        "tail sign": le(0, env.tail_most(q)),
    },
    STEADY,
    STARTED,
    positive=lt(0, q),
    context=power_law,
)
def closed_signs(proof: Proof, goal: Goals) -> Steps:
    """Each closed form bounds a sum of positive terms from above."""
    for label, quantity, bound in (
        ("head sign", env.head_most, power_sums.head_upper(k, q)),
        ("tail sign", env.tail_most, power_sums.tail_upper(k, M, q)),
    ):
        yield label, proof.by(goal[label], quantity.definition, bound, proof.nonnegative(lhs(bound)))


def with_signs(*assumptions: Term) -> Proof:
    """A `power_law` that knows the closed forms' signs, and what a law for each mode says of bands."""
    proof = power_law(*assumptions).noting(*closed_signs.steps.values())
    return proof.settling(*from_above.steps.values()) if SPECTRUM in assumptions else proof


def band_sum(proof: Proof, weight: Weight, part: str, rates: Term = None) -> Theorem:
    """⊢ the band obeys its closed form, since it is assumed to with no more slack."""
    band = Band(weight, part, rates)
    assumed = band._replace(weight=next(x for x in WEIGHTS[part] if x.power == weight.power))
    gap = sp.cancel((band.limit - assumed.limit) / (omega - 1)) * (1 if rates is None else -1)
    return proof.by(band.obeys, assumed.obeys, proof.times(NEARLY, sp.factor(gap)))


def if_in_bands(goal: Term, *given: Term) -> Term:
    """A lower bound, provided that the sums behind its closed forms obey the power laws."""
    return provided(goal, *given, bands_at_least(goal.lhs))


def in_bands(proof: Proof, goal: Term, *given: Term) -> Proof:
    """Where `if_in_bands` puts that goal."""
    return proof.given(*given, *bands_at_least(goal.lhs))


def _in_tail(proof: Proof) -> Proof:
    """At a mode of the tail, knowing that the run has then not learned them all."""
    there = proof.inside(*TAIL)
    there.having(there.by(le(eta * T, Power(k, a)), modes_learned["unsaturated"], le(Floor(k) + 1, m, M)))
    return there


def _slowly(there: Proof) -> Theorem:
    """⊢ ημT ≤ k^a μ in the tail."""
    return there.times(le(eta * T, Power(k, a)), mu(m))


def squared(proof: Proof, order: Theorem) -> Theorem:
    """From 0 ≤ x ≤ y, conclude x² ≤ y²."""
    return proof.by(le(lhs(order) ** 2, rhs(order) ** 2), proof.times(order, lhs(order) + rhs(order)))


def in_two(proof: Proof, goal: Goal, head: Theorem, tail: Theorem, *facts: Term) -> Theorem:
    """A bound on a sum, from bounds on its terms in the head and in the tail."""
    halves = proof.total(head, HEAD), proof.total(tail, TAIL)
    return proof.by(goal, proof.split(over(m, lhs(head)), Floor(k)), *halves, *facts)


@cache
def learned_sums(weight: Weight) -> Lemma:
    """Σ weight · λ² at one time, and summed over time."""
    size, power, slow = weight.size, weight.power, weight.in_the_tail

    @lemma(
        {
            "upper": le(over(m, size * lam(T, m) ** 2), env.learned_most(power)),
            "summed upper": le(over(m, size * squares(T)), T * env.averaged_most(power)),
            "lower": if_in_bands(le(env.learned_least(power, w), over(m, size * lam(u, m) ** 2)), BY_THEN),
            "summed lower": if_in_bands(
                le(w * env.averaged_least(power, w), over(m, size * squares(u))), BEFORE_THEN
            ),
        },
        BANDED,
        context=with_signs,
    )
    def between(proof: Proof, goal: Goals) -> Steps:
        """Split the modes into the head, where λ is near 1, and the tail, where it is near ημu. Each part
        is then a sum that the assumed power laws bound.
        """
        there, reach = _in_tail(proof), Power(k, a) ** 2
        head, tail = band_sum(proof, weight, "head"), proof.times(band_sum(proof, slow, "tail"), reach)
        small = squared(there, _slowly(there))
        full = proof.times(squared(proof, proof.obvious(le(lam(T, m), 1))), size)
        begun = there.by(
            le(lam(T, m) ** 2, rhs(small)), squared(proof, proof.at(learning["at most"], {u: T})), small
        )
        closed = proof.at(env.learned_most.definition, {q: power})
        yield "upper", in_two(proof, goal["upper"], full, there.times(begun, size), head, tail, closed)

        full, begun = (proof.at(summed_shares[part], {u: T}) for part in ("head", "tail"))
        begun = there.by(le(squares(T), T * rhs(small) / 3), begun, there.times(small, T / 3))
        closed = proof.at(env.averaged_most.definition, {q: power})
        facts = proof.times(head, T), proof.times(tail, T / 3), proof.times(closed, T)
        terms = proof.times(full, size), there.times(begun, size)
        yield "summed upper", in_two(proof, goal["summed upper"], *terms, *facts)

        for label, steps, each, closed_form, times, cuts in (
            ("lower", BY_THEN, share_bounds["learned"], env.learned_least, 1, (sp.Rational(4, 3), 1, 1)),
            (
                "summed lower",
                BEFORE_THEN,
                summed_shares["lower"],
                env.averaged_least,
                w,
                (sp.Rational(2, 3), sp.Rational(3, 4), sp.Rational(1, 3)),
            ),
        ):
            here, (early, late, share) = in_bands(proof, goal[label], *steps), cuts
            facts = (
                here.times(band_sum(here, weight, "head", early * eta * w), times),
                here.times(band_sum(here, slow, "tail", late * eta * w), times * share * (eta * w) ** 2),
                here.times(here.at(closed_form.definition, {q: power}), times),
            )
            yield label, here.by(goal[label], here.total(here.times(each, size), m), *facts)

    return between


@lemma(
    {
        "norm": le(over(m, theta(m) ** 2 * lam(u, m) ** 2), env.learned_most(NORM_POWER)),
        "lasting": le(over(m, RISK * left(t)), env.lasting_risk() + head_risk(t)),
        "fading": le(over((s, 0, u - 1), head_risk(s)), T * env.fading_risk()),
        "late": le((t + 1) * head_risk(t), T * env.fading_risk()),
        "fluctuation": le(over(m, mu(m) * response(u, m)), env.spread_most()),
        "walk": le(over(m, response(u, m)), M * WALK),
    },
    BANDED,
    GENTLE_RATE,
    context=with_signs,
)
def sums_upper(proof: Proof, goal: Goals) -> Steps:
    """Split each sum into the head, whose modes have settled, and the tail, whose modes have barely moved.
    The assumed power laws bound each part.
    """
    sooner = proof.at(learning["rises"], {u: T, u2: u})
    sooner = proof.total(proof.times(squared(proof, sooner), theta(m) ** 2), m)
    yield "norm", proof.by(goal["norm"], sooner, learned_sums(NORM)["upper"])

    whole = proof.by(le(left(t), 1), proof.nonnegative(lam(t, m) * (2 - lam(t, m))))
    unlearned = proof.total(proof.times(whole, RISK), TAIL), band_sum(proof, TARGET_RISK, "tail")
    parts = proof.split(goal["lasting"].lhs, Floor(k)), head_risk.definition, env.lasting_risk.definition
    yield "lasting", proof.by(goal["lasting"], *parts, *unlearned)

    room = 2 - eta * omega
    gentle = proof.times(gentle_steps(proof), X * lefts(u))
    each = proof.by(le(X * lefts(u) * room, 1), summed_lefts["geometric"], gentle, proof.nonnegative(left(u)))
    each = proof.times(proof.divided(each, room), theta(m) ** 2 / eta)
    most = proof.times(band_sum(proof, NORM, "head"), 1 / (eta * room))
    named = proof.times(env.fading_risk.definition, T)
    total = le(over(HEAD, RISK * lefts(u)), T * env.fading_risk())
    total = proof.by(total, proof.total(each, HEAD), most, named)
    yield "fading", proof.by(goal["fading"], proof.simplify(goal["fading"].lhs, head_risk), total)
    falls = proof.total(proof.times(summed_lefts["falls"], RISK), HEAD)
    named = proof.times(head_risk.definition, t + 1)
    yield "late", proof.by(goal["late"], named, falls, proof.at(total, {u: t + 1}))

    there = _in_tail(proof)
    full = proof.by(le(mu(m) * response(u, m), env.settled()), proof.times(response_size["settled"], mu(m)))
    slow = there.times(response_size["walk"], mu(m)), there.times(_slowly(there), eta / B)
    begun = there.by(le(mu(m) * response(u, m), eta / B * Power(k, a) * mu(m)), *slow)
    tail = proof.times(band_sum(proof, EIGENVALUE, "tail"), eta / B * Power(k, a))
    facts = proof.times(le(Floor(k), k), env.settled()), tail, env.spread_most.definition
    yield "fluctuation", in_two(proof, goal["fluctuation"], full, begun, *facts)
    yield "walk", proof.by(goal["walk"], proof.total(response_size["walk"], m))


def gentle_steps(proof: Proof) -> Theorem:
    """⊢ ημ ≤ ηω."""
    return proof.times(proof.at(NO_LARGE_MODE, m), eta)


@lemma(
    {
        "settled": le(response(u, m), env.settled() / mu(m)),
        "walk": le(response(u, m), WALK),
        "start": le(0, response(0, m)),
        "step": le((1 - X) ** 2 * response(t, m) + eta**2 / B, response(t + 1, m)),
    },
    STEADY,
    NO_LARGE_MODE,
    GENTLE_RATE,
    context=power_law,
)
def response_size(proof: Proof, goal: Goals) -> Steps:
    """A mode gains η²/B a step, until it loses as much as it gains."""
    yield "settled", (full := proof.by(goal["settled"], response.definition))
    yield "walk", proof.by(goal["walk"], response.definition, proof.times(le(u, T), eta**2 / B))
    yield "start", proof.nonnegative(response(0, m))
    unit = env.settled() / mu(m)
    balance = (
        proof.times(env.settled.definition, eta * (2 - eta * omega)),
        proof.times(proof.inverse(2 - eta * omega), eta**2 / B),
    )
    facts = (
        *(proof.at(response.definition, {u: time}) for time in (t, t + 1)),
        proof.times(proof.at(full, {u: t}), (1 - X) ** 2),
        proof.times(gentle_steps(proof), X * unit),
        proof.nonnegative(X * (2 - X) * response(t, m)),
    )
    yield "step", proof.by(goal["step"], *balance, *facts)


@lemma(
    le(over(m, mu(m) ** 2 * response(u, m)), env.settled() * trace()),
    STEADY,
    NO_LARGE_MODE,
    GENTLE_RATE,
    context=power_law,
)
def response_to_shaped(proof: Proof, goal: Goal) -> Steps:
    """Bound each mode's response by the level at which it settles. What is left is the trace."""
    each = proof.times(response_size["settled"], mu(m) ** 2)
    yield "trace", proof.by(goal, proof.total(each, m), proof.times(trace.definition, env.settled()))


@lemma(
    {
        "norm": if_in_bands(
            le(env.learned_least(NORM_POWER, w), over(m, theta(m) ** 2 * lam(u, m) ** 2)), BY_THEN
        ),
        "fluctuation": if_in_bands(le(env.spread_least(w), eta / (2 * B) * over(m, 1 - left(u))), BY_THEN),
        "trace": provided(le(learned_trace(w), over(m, mu(m) * (1 - left(u)))), BY_THEN),
        "early": if_in_bands(le(env.early_risk(w), over(m, RISK * (lefts(u) - u * left(u)))), BY_THEN),
        "final": if_in_bands(le(env.final_risk(), over(m, RISK * left(T)))),
        "walk": le(env.slow_modes(), over(m, left(T))),
    },
    BANDED,
    context=with_signs,
)
def sums_lower(proof: Proof, goal: Goals) -> Steps:
    """Bound each mode's share from below by a simple function of ημu, which vanishes on one side of a cut.
    The assumed power laws bound the sums of those functions.
    """
    yield "norm", learned_sums(NORM)["lower"]
    here = in_bands(proof, goal["fluctuation"], *BY_THEN)
    plain = band_sum(here, COUNT, "head", 5 * eta * w)
    facts = tuple(here.times(fact, eta / (2 * B)) for fact in (plain, here.total(share_bounds["settled"], m)))
    yield "fluctuation", here.by(goal["fluctuation"], env.spread_least.definition, *facts)

    here, gone = proof.given(*BY_THEN), lam(u, m) * (2 - lam(u, m))
    full = here.by(
        le(mu(m) * left(u), 1 / (5 * eta * w)), here.times(share_bounds["faded"], 1 / (5 * eta * w))
    )
    begun = here.by(le(mu(m) * left(u), mu(m)), here.nonnegative(mu(m) * gone))
    facts = here.times(le(Floor(k), k), 1 / (5 * eta * w)), band_sum(here, EIGENVALUE, "tail")
    defined = learned_trace.definition, trace.definition, here.nonnegative(over(m, mu(m) * gone))
    yield "trace", in_two(here, goal["trace"], full, begun, *facts, *defined)

    here = in_bands(proof, goal["early"], *BY_THEN)
    each = here.total(here.times(summed_lefts["early"], theta(m) ** 2 / (2 * eta)), m)
    plain = here.times(band_sum(here, NORM, "head", 2 * eta * w), 1 / (2 * eta))
    yield "early", here.by(goal["early"], env.early_risk.definition, each, plain)

    here, remains = in_bands(proof, goal["final"]), proof.at(share_bounds["left"], {u: T})
    facts = proof.total(proof.times(remains, RISK), m), band_sum(here, TARGET_RISK, "tail", 2 * eta * T)
    yield "final", here.by(goal["final"], env.final_risk.definition, *facts)

    there = _in_tail(proof)
    full = proof.by(le(1 - left(T), 1), proof.nonnegative(left(T)))
    begun = there.by(le(1 - left(T), 2 * Power(k, a) * mu(m)), remains, _slowly(there))
    tail = proof.times(band_sum(proof, EIGENVALUE, "tail"), 2 * Power(k, a))
    facts = tail, le(Floor(k), k), env.slow_modes.definition, proof.nonnegative(over(m, left(T)))
    yield "walk", in_two(proof, goal["walk"], full, begun, *facts)
