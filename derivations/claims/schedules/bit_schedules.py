"""When bits matter: what each step's precision costs, and the best schedule under a budget."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.schedules import adjoint, sensitivities, when
from sgdlaws.derivations.claims.schedules.sensitivities import LOW, NARROW, first_order, knowing_sensitivities
from sgdlaws.derivations.claims.schedules.tangents import above_chord, by_logarithms
from sgdlaws.derivations.kernel.terms import Log, Max, Power
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model import schedules as sc
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.moments import rounding
from sgdlaws.derivations.model.process import backward_bits, forward_bits
from sgdlaws.derivations.model.scenes import TURN, scene, tail_weights
from sgdlaws.derivations.model.schedules import best_cost, bit_cost, coarseness, multiplier, overspent
from sgdlaws.derivations.tactics import Proof, eq, every, le, lt, over
from sgdlaws.derivations.tactics.products import log_form
from sgdlaws.derivations.tactics.writing import T, t

omega, chosen = sp.Symbol("Omega", real=True), sp.Symbol("phat", integer=True)
_PASSES = (
    (sc.forward_sensitivity, forward_bits, sc.best_forward),
    (sc.backward_sensitivity, backward_bits, sc.best_backward),
)


@lemma(
    le(omega * coarseness(chosen) + 3 * multiplier * chosen, omega * coarseness(p) + 3 * multiplier * p),
    sensitive=le(0, omega),
    charged=lt(0, multiplier),
    one_bit=le(1, p),
    by_the_rule=eq(chosen, sc.whole_bits(omega)),
)
def one_step(proof: Proof, goal: Goal) -> Steps:
    """Charge a fixed price for a bit. Each further bit saves a quarter of what the one before did, so it is
    best to stop where the saving falls below the price, as the rule does.
    """
    ratio, left = Max(1, omega / multiplier), omega * coarseness(chosen)
    exact, unit = Log(ratio) / Log(4), multiplier * coarseness(chosen)
    proof.note(proof.positive(Log(4)))

    twice = log_form(sp.S(4)).equation  # products are compared in the logarithms of primes
    four = twice, proof.times(twice, chosen)
    scaled = proof.times(proof.by(le(exact, chosen + 1)), Log(4))
    enough = proof.times(by_logarithms(proof, le(ratio * coarseness(chosen), 4), scaled, *four), multiplier)
    enough = proof.by(le(left, 4 * multiplier), enough, proof.times(le(omega / multiplier, ratio), unit))
    yield "enough", enough

    # Above one bit, the last bit saved more than it cost.
    raised = proof.given(le(2, chosen))
    scaled = raised.times(raised.by(le(chosen, exact)), Log(4))
    large = by_logarithms(raised, le(4, ratio), scaled, raised.times(le(1, chosen), Log(4)), *four)
    worth = raised.times(by_logarithms(raised, le(1, ratio * coarseness(chosen)), scaled, *four), multiplier)
    same = raised.times(raised.by(eq(ratio, omega / multiplier), large), unit)
    yield "worth", (worth := raised.by(le(multiplier, left), worth, same))

    fewer = chosen - p
    factor = Power(4, fewer)
    moved = proof.times(by_logarithms(proof, eq(coarseness(chosen) * factor, coarseness(p))), omega)
    down = proof.given(le(1, fewer))
    saved = down.by(goal, moved, down.times(above_chord(fewer), left), down.times(worth, fewer))
    up = proof.given(le(fewer, 0))
    shifted = up.times(by_logarithms(proof, eq(Power(4, fewer + 1), 4 * factor)), left)
    spent = up.by(goal, moved, shifted, up.times(above_chord(fewer + 1), left), up.times(enough, -fewer))
    yield "cheapest", proof.cases(saved, spent, le(1, fewer), le(fewer, 0))


_CHARGED = best_cost() - 3 * multiplier * overspent()
_EVEN = sum(over(t, weight(t)) * Power(4, -over(t, bits(t)) / T) for weight, bits, _ in _PASSES)


@claim(
    "best-bits", "No schedule of whole bits beats half the logarithm of the sensitivity, on the same budget"
)
@lemma(
    le(LOW * _CHARGED, rounding()),
    NARROW,
    charged=lt(0, multiplier),
    one_bit=[every(t, le(1, bits(t))) for bits in (forward_bits, backward_bits)],
    context=knowing_sensitivities,
)
@witness(
    {
        **scene(TURN, [1, "1/4"], [1, -2], weights=tail_weights(2), lr="1/2", batch=2, bits=(1, [3, 1])),
        multiplier: sp.Rational(1, 2000),
    },
    false_variant=le(LOW * _EVEN, rounding()),
    mistake="bits are best spread evenly",
)
def best_schedule(proof: Proof, goal: Goal) -> Steps:
    """Use a Lagrange multiplier: charge a price for each bit, so that the steps can be optimised one by
    one. Each further bit saves a quarter of what the one before did, so the best number is half the binary
    logarithm of the sensitivity over the price. Sum over the steps, and use that the first-order cost
    bounds the rounding variance from below.
    """
    totals = []
    for weight, bits, best in _PASSES:
        rule = proof.at(one_step(), {omega: weight(t), p: bits(t), chosen: sc.whole_bits(weight(t))})
        least, actual = (weight(t) * coarseness(x(t)) + 3 * multiplier * x(t) for x in (best, bits))
        each = proof.by(le(least, actual), rule, proof.once(least, best))
        totals.append(proof.total(each, t))
    yield "each step", each
    definitions = bit_cost.definition, best_cost.definition, proof.times(overspent.definition, multiplier)
    yield "all steps", (least := proof.by(le(_CHARGED, bit_cost()), *totals, *definitions))
    within = proof.given(le(overspent(), 0))
    cheapest = within.by(le(best_cost(), bit_cost()), least, within.times(le(overspent(), 0), multiplier))
    yield "budget", kernel.discharge(le(overspent(), 0), cheapest)
    yield "risk", proof.by(goal, least, first_order["lower"])


CLAIMS = claims_on(
    "bit schedules",
    adjoint.adjoint,
    first_order,
    sensitivities.closed_upper,
    best_schedule,
    when.rising,
    when.fading,
)
