"""No schedule of rates is the best against both label noise and backward noise."""

import sympy as sp

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.schedules import equal_noise
from sgdlaws.derivations.claims.schedules.equal_noise import rates_to_come, root, telescope
from sgdlaws.derivations.claims.schedules.rate_schedules import BACKWARD, LABEL, Noise, balanced
from sgdlaws.derivations.claims.schedules.tangents import above_tangent, by_logarithms
from sgdlaws.derivations.kernel.terms import Conj, Log, Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma
from sgdlaws.derivations.model.assumptions import SIZES
from sgdlaws.derivations.model.power_law import FINITE_TRACE, a
from sgdlaws.derivations.model.process import rate
from sgdlaws.derivations.model.schedules import (
    RATES_NOT_NEGATIVE,
    Q,
    least_cost,
    power,
    rate_cost,
    steepness,
    to_come,
)
from sgdlaws.derivations.quantity import define
from sgdlaws.derivations.tactics import Proof, eq, le, lt, over, square
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.products import Products
from sgdlaws.derivations.tactics.writing import B, M, T, s, t, u

SOME_RATE = lt(0, to_come(0))
time_left = define(
    "time_left",
    [power, u],
    (root(u) - 1) / (root(0) - 1),
    r"F_{{{0}}}({1})",
    "the share of the run that a decay with this power would have left, with the rates still to come at u",
)
_CLOCK = (T - u) / T  # the share that is really left


@lemma(
    {
        "rises": lt(1, root(0)),
        "between": le(1, root(u), root(0)),
        "share": eq(time_left(power, u) * (root(0) - 1), root(u) - 1),
        "range": le(0, time_left(power, u), 1),
    },
    SIZES,
    RATES_NOT_NEGATIVE,
    SOME_RATE,
    decays=lt(0, power),
)
def shares(proof: Proof, goal: Goals) -> Steps:
    """The sum of the rates still to come never rises and is never negative, and a root is increasing."""
    proof.note(rates_to_come["sign"])
    whole, later = (proof.at(to_come.definition, {u: time}) for time in (0, u))
    earlier = proof.nonnegative(over((s, 0, u - 1), rate(s)))
    falls = proof.by(
        le(to_come(u), to_come(0)), proof.split(whole.conclusion.rhs, u - 1), earlier, whole, later
    )
    known = Products(proof).knowing(
        le(1, 1 + to_come(u)),
        proof.by(le(1 + to_come(u), 1 + to_come(0)), falls),
        powers=(1 / (power + 1),),
    )
    started = Products(proof).knowing(lt(1, 1 + to_come(0)), powers=(1 / (power + 1),))
    yield "rises", (rises := started.shows(goal["rises"]))
    yield "between", (between := proof.by(goal["between"], *map(known.shows, goal["between"].args)))
    proof.having(rises)
    undone = proof.times(proof.inverse(root(0) - 1), root(u) - 1)
    yield "share", (share := proof.by(goal["share"], proof.times(time_left.definition, root(0) - 1), undone))
    yield "range", proof.by(goal["range"], share, rises, between, theory="real")


@lemma(
    le(least_cost(power) * (1 + 3 * (time_left(power, u) - _CLOCK) ** 2), rate_cost(steepness)),
    equal_noise.BALANCED,
    RATES_NOT_NEGATIVE,
    SOME_RATE,
)
def off_the_best(proof: Proof, goal: Goal) -> Steps:
    """A schedule that is ahead of the best decay at step u, or behind it, has unequal noises before and
    after. Cauchy–Schwarz on each part then gains the square of that lag.
    """
    proof.note(rates_to_come["sign"])
    lag, mean = time_left(power, u) - _CLOCK, (power + 1) * (root(0) - 1) / T
    fade = Power(1 + to_come(t + 1), -steepness / 2)
    squared = proof.times(
        by_logarithms(proof, eq(fade**2, Power(1 + to_come(t + 1), -steepness))), rate(t) ** 2
    )
    proof.having(shares["rises"])
    clock = proof.times(le(0, u), 1 / T), proof.times(le(u, T), 1 / T)
    parts = []
    for side, first, last in ((1 - lag, 0, u - 1), (1 + lag, u, T - 1)):
        proof.having(proof.by(le(0, side), shares["range"], *clock))
        level, fall = side * mean, (power + 1) * (root(t) - root(t + 1))
        each = proof.by(
            le(2 * level * fall - level**2, rate(t) ** 2 * Power(1 + to_come(t + 1), -steepness)),
            proof.times(proof.times(equal_noise.least["one step"], side), 2 * mean),
            square(rate(t) * fade - level),
            squared,
        )
        falls = proof.times(telescope(proof, root, first, last + 1), 2 * level * (power + 1))
        parts += [proof.total(proof.inside(t, first, last).at(each), (t, first, last)), falls]
    whole = proof.at(rate_cost.definition)
    known = (
        proof.split(whole.conclusion.rhs, u - 1),
        proof.times(equal_noise.least["end"], 2 * mean * (1 + lag)),
        proof.times(shares["share"], 4 * mean * lag * (power + 1)),
        proof.times(least_cost.definition, 1 + 3 * lag**2),
    )
    yield "cost", proof.by(goal, *parts, whole, *known)


_x, _y, _q = sp.symbols("x_3 x_4 x_5", real=True)


@lemma(
    le((Power(_x, _q) - 1) * (_y - 1), (Power(_y, _q) - 1) * (_x - 1)),
    convex=le(1, _q),
    ordered=(le(1, _x), le(_x, _y)),
)
def steeper_chords(proof: Proof, goal: Goal) -> Steps:
    """A power above 1 is convex, so its chords from 1 grow steeper."""
    below = proof.times(above_tangent(1, _x, _q), _y - _x)
    above = proof.times(above_tangent(_y, _x, _q), _x - 1)
    yield "chords", proof.by(goal, below, above, proof.times(logs.power_of_one(_q), _y - _x))


STEEP, FLAT = (time_left(noise.power, u) for noise in (LABEL, BACKWARD))
_START = root(0, LABEL.power)


def _over_least(noise: Noise) -> Term:
    return rate_cost(noise.steepness) / least_cost(noise.power)


@claim("decays-differ", "No schedule of rates is the best against both label noise and backward noise")
@lemma(
    Conj(
        le(STEEP * (1 - STEEP) * (_START - 1) / (_START + 1), STEEP - FLAT),
        le(2 + Q(3, 2) * (STEEP - FLAT) ** 2, _over_least(LABEL) + _over_least(BACKWARD)),
    ),
    SIZES,
    RATES_NOT_NEGATIVE,
    SOME_RATE,
    FINITE_TRACE,
)
@witness(
    {a: 2, M: 1, B: 1, T: 40, u: 30, rate.function: lambda step: Q(40 - step, 40)},
    false_variant=le(FLAT, STEEP / (a + 1)),
    mistake="the two clocks differ by the ratio of their exponents",
)
def decays_differ(proof: Proof, goal: Goal) -> Steps:
    """Each noise has a best decay, which says how much of the run should be left when a given sum of rates
    is still to come. A schedule that strays from it pays the square of the gap. By convexity the two decays
    disagree, so any schedule strays from at least one.
    """
    proof.note(rates_to_come["sign"])
    given, excesses = (RATES_NOT_NEGATIVE, SOME_RATE), []
    for noise in (LABEL, BACKWARD):
        proof.having(*(balanced(noise, step, *given) for step in shares.steps.values()))
        proof.having(proof.by(lt(0, noise.power), FINITE_TRACE, theory="real"))
        least = least_cost(noise.power)
        yield f"{noise.name} clock", balanced(noise, shares["rises"], *given)
        yield f"{noise.name} least", (sign := proof.positive(least))
        proof.having(sign)
        yield f"{noise.name} noise", (excess := proof.divided(balanced(noise, off_the_best(), *given), least))
        excesses.append(excess)

    half, now = (a + 1) / 2, root(u, LABEL.power)
    exponents = proof.by(
        eq(2 * half / (LABEL.power + 1), 1 / (BACKWARD.power + 1)), FINITE_TRACE, theory="real"
    )
    related = [
        by_logarithms(
            proof,
            eq(Power(root(time, LABEL.power) ** 2, half), root(time, BACKWARD.power)),
            proof.times(exponents, Log(1 + to_come(time))),
        )
        for time in (u, 0)
    ]
    facts = [
        balanced(x, shares[step], *given) for x in (LABEL, BACKWARD) for step in ("rises", "between", "share")
    ]
    proof.having(
        *(proof.by(order, *facts, theory="real") for order in (le(1, now**2), le(now**2, _START**2)))
    )
    yield "chords", (chords := proof.at(steeper_chords(), {_x: now**2, _y: _START**2, _q: half}))
    apart, costs = goal.args
    yield "clocks", (apart := proof.by(apart, chords, *related, *facts, theory="real"))
    yield "both", proof.by(goal, apart, proof.by(costs, *excesses, square(STEEP + FLAT - 2 * _CLOCK)))


CLAIMS = claims_on("rate schedules", decays_differ)
