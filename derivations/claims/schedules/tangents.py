"""Convexity of real powers, and comparing products of powers through their logarithms."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Disj, Log, Power, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.tactics import Proof, eq, le, lt, specialise
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.powers import successor
from sgdlaws.derivations.tactics.products import Products

_x, _y, _r = sp.symbols("x_3 x_4 x_5", real=True)
_n, _size, _done = sp.symbols("n_1 size done", integer=True)


def by_logarithms(proof: Proof, goal: Term, *facts: Theorem) -> Theorem:
    """Prove a ≤ b or a = b for positive products of powers, from linear facts about their logarithms."""
    return Products(proof).noting(*facts).shows(goal)


def logarithm_of(proof: Proof, fact: Term, factor: Term) -> Theorem:
    """From a ≤ b, conclude log a ≤ log b with both sides expanded, times a `factor`."""
    return proof.times(Products(proof).in_logarithms(fact), factor)


@lemma(
    le(Power(_y, _r) + _r * Power(_y, _r - 1) * (_x - _y), Power(_x, _r)),
    positive=(lt(0, _x), lt(0, _y)),
    convex=Disj(le(_r, 0), le(1, _r)),
)
def _convex(goal: Goal, positive: Term, convex: Term) -> Steps:
    """Divide by y, and use the tangents of the exponential and the logarithm at 1."""
    proof, ratio = Proof(*positive), _x / _y
    gap = Log(ratio)
    near = proof.by(le(gap, ratio - 1), logs.log_tangent(ratio))
    far = proof.by(le(ratio - 1, ratio * gap), proof.times(logs.log_chord(ratio), ratio))
    at_one = le(1 + _r * (ratio - 1), Power(ratio, _r))
    falling, rising = proof.given(le(_r, 0)), proof.given(le(1, _r))
    down = falling.by(at_one, logs.log_below_power(ratio, _r), falling.times(near, -_r))
    steeper = rising.times(logs.log_below_power(ratio, _r - 1), ratio)
    up = rising.by(at_one, steeper, logs.power_sum(ratio, _r - 1), rising.times(far, _r - 1))
    either = proof.given(convex)
    scaled = either.times(either.cases(down, up, le(_r, 0), le(1, _r)), Power(_y, _r))
    whole = by_logarithms(proof, eq(Power(ratio, _r) * Power(_y, _r), Power(_x, _r)))
    slope = by_logarithms(proof, eq(Power(_y, _r) / _y, Power(_y, _r - 1)))
    yield "tangent", either.by(goal, scaled, whole, proof.times(slope, _r * (_x - _y)))


def above_tangent(x: Term, touching: Term, exponent: Term) -> Theorem:
    """For positive x and y, and r ≤ 0 or 1 ≤ r: y^r + r y^(r − 1) (x − y) ≤ x^r."""
    return specialise(_convex(), {_x: formal(x), _y: formal(touching), _r: formal(exponent)})


@lemma(le(1 + 3 * _n, Power(4, _n)))
def _chord(proof: Proof, goal: Goal) -> Steps:
    """Induction for n ≥ 0. For a negative n the left side is negative."""
    walk = proof.induction(goal, _n, stop=_size, step=_done)
    upwards = proof.given(le(0, _n)).at(walk.by(step=[successor(4, _done), le(0, _done)]), {_size: _n})
    yield "chord", proof.by(goal, kernel.discharge(le(0, _n), upwards), proof.positive(Power(4, _n)))


def above_chord(count: Term) -> Theorem:
    """⊢ 1 + 3n ≤ 4ⁿ for every whole n: no integer lies between 0 and 1, where the chord is above."""
    return specialise(_chord(), {_n: formal(count)})
