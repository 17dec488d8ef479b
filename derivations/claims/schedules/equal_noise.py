"""If a step's noise fades as a power of the rates still to come, the best schedule is a power too."""

from collections.abc import Callable

import sympy as sp

from sgdlaws.derivations.claims.scaling.mode_sums import squared
from sgdlaws.derivations.claims.scaling.plans import undone
from sgdlaws.derivations.claims.schedules.tangents import above_tangent, by_logarithms, logarithm_of
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Log, Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma
from sgdlaws.derivations.model.assumptions import SIZES
from sgdlaws.derivations.model.process import rate
from sgdlaws.derivations.model.schedules import (
    RATES_NOT_NEGATIVE,
    decays_as,
    least_cost,
    pace,
    power,
    power_schedule,
    rate_cost,
    steepness,
    to_come,
)
from sgdlaws.derivations.tactics import Proof, eq, le, lt, over, square
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.context import cut
from sgdlaws.derivations.tactics.products import Products
from sgdlaws.derivations.tactics.writing import T, s, t, u, u2

# Under η ∝ (T − t)^ϰ we have τ ∝ (T − t)^(ϰ + 1), so every step leaves the same η² τ^−ϑ exactly if:
BALANCE = eq(2 * power, steepness * (power + 1))
BALANCED = (*SIZES, lt(0, power), BALANCE)
_SLACK = Power(1 + pace, 2 * power)


def best_power(fading: Term) -> Term:
    """The power of the decay under which every step leaves the same noise."""
    (solution,) = sp.solve(BALANCE.lhs - BALANCE.rhs.subs(steepness, fading), power)
    return sp.factor(solution)


@lemma(
    {
        "sign": le(0, to_come(u)),
        "end": eq(to_come(T), 0),
        "step": eq(to_come(t), rate(t) + to_come(t + 1)),
        "falls": le(to_come(t + 1), to_come(0)),
    },
    SIZES,
    RATES_NOT_NEGATIVE,
)
def rates_to_come(proof: Proof, goal: Goals) -> Steps:
    """Each fact splits the sum of the rates at one step."""
    yield "sign", proof.note(proof.nonnegative(to_come(u)))
    yield "end", proof.by_rewriting(goal["end"], to_come)
    whole, now, later = (proof.at(to_come.definition, {u: time}) for time in (0, t, t + 1))
    yield "step", proof.by(goal["step"], proof.split(now.conclusion.rhs, t), now, later)
    earlier = proof.nonnegative(over((s, 0, t), rate(s)))
    yield "falls", proof.by(goal["falls"], proof.split(whole.conclusion.rhs, t), earlier, whole, later)


def telescope(proof: Proof, height: Callable[[Term], Term], first: Term, last: Term = T) -> Theorem:
    """⊢ the falls of `height` from `first` to `last` add up to its whole fall."""
    walk = proof.induction(
        eq(over((s, first, u2 - 1), height(s) - height(s + 1)), height(first) - height(u2)), u2, start=first
    )
    return proof.at(walk.by(step=[walk.last_term(walk.following.lhs)]), {u2: last})


def root(time: Term, decay: Term = power) -> Term:
    """What falls at an even pace under a decay with this power."""
    return Power(1 + to_come(time), 1 / (decay + 1))


@lemma(le(least_cost(power), rate_cost(steepness)), BALANCED, RATES_NOT_NEGATIVE)
def least(proof: Proof, goal: Goal) -> Steps:
    """The square root of each step's noise is at least the fall in a root of the rates still to come, and
    these falls telescope. Cauchy–Schwarz turns that into a bound on the sum of the noises.
    """
    proof.note(rates_to_come["sign"])
    ahead = 1 + to_come(t + 1)
    fade = Power(ahead, -steepness / 2)
    known = undone(undone(Products(proof), 1 + to_come(t), power + 1), ahead, power + 1)
    raised = [known.shows(eq(Power(root(time), power + 1), 1 + to_come(time))) for time in (t, t + 1)]
    slope = Power(root(t + 1), power)
    half = proof.by(eq(power / (power + 1), steepness / 2), BALANCE, lt(0, power), theory="real")
    cancels = by_logarithms(proof, eq(slope * fade, 1), proof.times(half, Log(ahead)))
    fall = (power + 1) * (root(t) - root(t + 1))
    tangent = above_tangent(root(t), root(t + 1), power + 1)
    tangent = proof.by(le(slope * fall, rate(t)), tangent, *raised, rates_to_come["step"])
    each = proof.by(le(fall, rate(t) * fade), proof.times(tangent, fade), proof.times(cancels, fall))
    yield "one step", each

    whole, roots = (power + 1) * (root(0) - 1), over(t, rate(t) * fade)
    nothing_left = proof.equal(1 + to_come(T), 1, rates_to_come["end"])
    ended = Products(proof).knowing(nothing_left, powers=(1 / (power + 1),)).shows(eq(root(T), 1))
    ended = proof.times(ended, power + 1)
    yield "end", ended
    falls = proof.times(telescope(proof, root, 0), power + 1)
    yield "all steps", (summed := proof.by(le(whole, roots), proof.total(each, t), falls, ended))

    mean = roots / T
    noise = proof.times(by_logarithms(proof, eq(fade**2, Power(ahead, -steepness))), rate(t) ** 2)
    spread = proof.total(square(rate(t) * fade - mean), t), proof.total(noise, t)
    schwarz = proof.by(le(roots**2 / T, rate_cost(steepness)), *spread, rate_cost.definition)
    yield "Cauchy-Schwarz", schwarz

    above = Products(proof).knowing(le(1, 1 + to_come(0)), powers=(1 / (power + 1),)).shows(le(1, root(0)))
    proof.having(proof.by(le(0, whole + roots), proof.times(above, power + 1), summed))
    yield "least", proof.by(goal, proof.times(squared(proof, summed), 1 / T), schwarz, least_cost.definition)


def _left(time: Term) -> Term:
    return 1 + pace * (T - time)


@lemma(
    {"sign": RATES_NOT_NEGATIVE, "attained": le(rate_cost(steepness), _SLACK * least_cost(power))},
    BALANCED,
    power_schedule(power),
)
def attained(proof: Proof, goal: Goals) -> Steps:
    """Under the power schedule every step leaves nearly the same noise, so Cauchy–Schwarz is nearly an
    equality.
    """
    for time in (t, t + 1, u):
        proof.facts.append(proof.by(le(1, _left(time)), proof.times(le(time, T), pace)))
    now = proof.at(decays_as(power), t)
    sign = proof.by(le(0, rate(t)), now, proof.nonnegative(now.conclusion.rhs))
    yield "sign", (signs := proof.every(sign, t))

    def mass(time: Term) -> Term:
        return Power(_left(time), power + 1)

    each = proof.by(le(mass(t) - mass(t + 1), rate(t)), now, above_tangent(_left(t + 1), _left(t), power + 1))
    later = proof.total(proof.inside(t, u, T - 1).at(each), (t, u, T - 1))
    parts = later, telescope(proof, mass, u), logs.power_of_one(power + 1), to_come.definition
    yield "mass", (enough := proof.by(le(mass(u), 1 + to_come(u)), *parts))
    proof.note(cut(rates_to_come["sign"], signs))

    ahead, height = 1 + to_come(t + 1), (power + 1) * pace
    close = proof.by(le(_left(t), (1 + pace) * _left(t + 1)), proof.times(le(t + 1, T), pace**2))
    proof.note(proof.by(lt(0, steepness), BALANCE, lt(0, power), theory="real"))
    known = (
        logarithm_of(proof, close, 2 * power),
        logarithm_of(proof, proof.at(enough, {u: t + 1}), steepness),
        proof.times(BALANCE, Log(_left(t + 1))),
    )
    fade = Power(ahead, -steepness)
    even = by_logarithms(proof, le(Power(_left(t), power) ** 2 * fade, _SLACK), *known)
    noise = proof.once(rate(t) ** 2 * fade, now)
    even = proof.by(le(rate(t) ** 2 * fade, _SLACK * height**2), noise, proof.times(even, height**2))
    yield "even", even

    grown = Products(proof).knowing(proof.at(enough, {u: 0}), powers=(1 / (power + 1),))
    first = undone(grown, _left(0), power + 1).shows(le(_left(0), root(0)))
    first = proof.by(le(pace * T, root(0) - 1), first)
    proof.having(proof.by(le(0, pace * T + root(0) - 1), first, proof.nonnegative(pace * T)))
    squares = proof.times(squared(proof, first), (power + 1) ** 2 / T)
    lowest = proof.by(le(T * height**2, least_cost(power)), squares, least_cost.definition)
    known = proof.total(even, t), proof.times(lowest, _SLACK), rate_cost.definition
    yield "attained", proof.by(goal["attained"], *known)
