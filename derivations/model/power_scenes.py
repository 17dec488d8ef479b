"""Small power laws, in exact rationals, that serve as witnesses and counterexamples for the rates."""

import sympy as sp

from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.power_law import a, approximation, b, delta, omega
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.model.scenes import TURN, last_weights, scene, tail_weights

Q = sp.Rational


def two_modes(
    output: Output = UNIFORM_OUTPUT, bits: tuple[int, int] = (2, 2), noise: Term = 1, share: Term = "1/4"
) -> Point:
    """μ = m⁻² and θ = 1, trained for four steps: just long enough to learn the first mode."""
    weights = (last_weights if output == LAST_OUTPUT else tail_weights)(4)
    problem = scene(
        TURN, [1, "1/4"], ["-1/5", "7/5"], weights=weights, lr="1/4", batch=2, bits=bits, noise=noise
    )
    return {**problem, a: 2, b: 2, omega: 4, approximation: Q(2, 5), delta: Q(share)}
