"""The compute-optimal exponents, as the solution of a linear programme that is read off the table of rates.

To reach an error of x^(1 − b), give every size as a power of x. Each rate, and each limit on the step, is
then linear in those powers. Nothing here is trusted: the claims prove what it finds, for all a and b.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import sympy as sp

from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.power_law import a, b, learned_modes, rho_b, rho_f
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import APPROXIMATION_RATE, UNIFORM_OUTPUT, loop_gain
from sgdlaws.derivations.quantity import Run, sigma
from sgdlaws.derivations.tactics.writing import B, M, T

UNKNOWNS = modes, features, samples = sp.symbols("x_k x_M x_N", real=True)  # the powers of x in k, M and BT

# Only η/B and BT matter, so B may be 1. The precisions and the noise are fixed.
_POWERS = {learned_modes(): modes, M: features, T: samples, eta: a * modes - samples}
_FIXED = (B, sigma, rho_f(), rho_b())
_PHASES = ({a: sp.Rational(23, 10), b: sp.Rational(17, 10)}, {a: sp.Rational(17, 10), b: sp.Rational(23, 10)})


def powers(rate: Term) -> list[Term]:
    """The power of x in each summand of a rate."""
    if rate in _POWERS or rate in _FIXED or rate.is_Rational:
        return [_POWERS.get(rate, sp.S.Zero)]
    if rate.is_Add:
        return [power for part in rate.args for power in powers(part)]
    if rate.is_Mul:
        first, rest = map(powers, rate.as_two_terms())
        return [sp.expand(one + other) for one in first for other in rest]
    if rate.is_Pow or isinstance(rate, (tm.Power, tm.Inv)):
        (base,) = powers(rate.args[0])
        return [sp.expand(base * (-1 if isinstance(rate, tm.Inv) else rate.args[1]))]
    if (role := tm.role(type(rate))) is None:
        raise ValueError(f"{rate} is not a rate")
    return powers(role.body)


def programme(forward: bool, backward: bool) -> dict[str, list[Term]]:
    """By its source, each linear form that must not be positive. The cost is x_M + x_N."""
    terms = {
        "approximation": APPROXIMATION_RATE,
        **UNIFORM_OUTPUT.terms(Run(int(forward), int(backward), sigma)),
    }
    limits = {"modes": learned_modes() / M, "step": eta / B}
    limits |= {"loop": loop_gain()} if forward and backward else {}
    return {
        **{
            name: [sp.expand(power - (1 - b)) for power in powers(formal(rate))]
            for name, rate in terms.items()
        },
        **{name: powers(formal(size)) for name, size in limits.items()},
    }


class Optimum(NamedTuple):
    """Powers of x, the number of modes learned."""

    cost: Term  # of the least compute
    fewest: Term  # the features that attain it run from this power
    most: Term  # to this one


def _solved(forms: list[Term], phase: dict[Term, Term]) -> Optimum:
    """Find the best vertices at one point of a phase, then solve their equations for symbolic a and b."""
    left, right = (np.array(x.xreplace(phase), float) for x in sp.linear_eq_to_matrix(forms, UNKNOWNS))
    vertices = {}
    for active in map(list, combinations(range(len(forms)), len(UNKNOWNS))):
        if abs(np.linalg.det(left[active])) > 1e-9:
            point = np.linalg.solve(left[active], right[active])
            if (left @ point <= right + 1e-9).all():
                vertices[round(point[1:].sum(), 9), round(point[1, 0], 9)] = active
    best = sorted(key for key in vertices if key[0] == min(vertices)[0])
    ends = [next(iter(sp.linsolve([forms[n] for n in vertices[best[end]]], UNKNOWNS))) for end in (0, -1)]
    return Optimum(*(sp.cancel(x) for x in (ends[0][1] + ends[0][2], ends[0][1], ends[1][1])))


@cache
def optimum(forward: bool, backward: bool) -> Optimum:
    """The solution for b < a and the one for b > a, joined by a minimum or a maximum."""
    forms = list(dict.fromkeys(form for row in programme(forward, backward).values() for form in row))

    def joined(below: Term, above: Term) -> Term:
        slope = sp.expand(below - above).coeff(a)
        return sp.expand(below - abs(slope) * (a if slope > 0 else b)) + abs(slope) * (
            sp.Max if slope > 0 else sp.Min
        )(a, b)

    return Optimum(*map(joined, *(_solved(forms, phase) for phase in _PHASES)))


def exponent(spectrum: Term, target: Term, forward: bool, backward: bool) -> Term:
    """The r in total − σ² ≍ C^−r, for a = `spectrum` and b = `target`, with those passes rounded."""
    return ((b - 1) / optimum(forward, backward).cost).xreplace({a: sp.S(spectrum), b: sp.S(target)})
