"""The error of one stochastic rounding: its mean, its variance and its size."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel.terms import Power
from sgdlaws.derivations.model.grid import (
    DOWN,
    RELATIVE,
    UP,
    above,
    below,
    chance,
    fairness,
    neighbours,
    p,
    spacing,
    x,
)
from sgdlaws.derivations.model.process import saw
from sgdlaws.derivations.tactics import Proof, eq, le, ne, square

_POINT = {p: 2, x: sp.Rational(-13, 10)}
_ON_AVERAGE = chance(p, x) * above(p, x) + (1 - chance(p, x)) * below(p, x)


@Derivation
def unbiased() -> Steps:
    yield "chance", fairness["chance"]
    yield "error", fairness["mean"]
    yield "mean", Proof().by(MEAN.statement, fairness["mean"])


@Derivation
def sawtooth() -> Steps:
    proof = Proof()
    yield "definition", saw.definition
    share = proof.by(eq(chance(p, x) * spacing(p, x), -DOWN), fairness["chance"])
    yield "variance", proof.by(VARIANCE.statement, saw.definition, share, above.definition, theory="real")


@Derivation
def relative_error() -> Steps:
    proof = Proof()
    h = spacing(p, x)
    quarter = proof.by(
        le(saw(p, x), h**2 / 4), sawtooth(), above.definition, square(UP + DOWN), theory="real"
    )
    yield "parabola", quarter
    yield "spacing", neighbours["spacing"]
    base = sp.Symbol("y", real=True)
    fourth = proof.at(kernel.power_law("product of bases"), {x: 2, base: 2, kernel.axioms.a: -p})
    fourth = proof.by(eq(RELATIVE**2, Power(4, -p)), fourth)
    goal = le(saw(p, x), Power(4, -p) * x**2)
    away = proof.given(ne(x, 0)).by(goal, quarter, fairness["squared spacing"], proof.times(fourth, x**2))
    zero = proof.given(eq(x, 0))
    on_grid = zero.equal(below(p, x), 0, below, eq(x, 0), _floor_of_zero())
    at_zero = zero.by(goal, sawtooth(), on_grid, eq(x, 0), theory="real")
    upper = proof.cases(away, at_zero, ne(x, 0), eq(x, 0))
    yield "bound", proof.by(BOUND.statement, upper, never_negative())


def _floor_of_zero() -> kernel.Theorem:
    return kernel.arith(eq(kernel.terms.Floor(0), 0))


@Derivation
def never_negative() -> Steps:
    yield "sign", Proof().by(le(0, saw(p, x)), sawtooth(), neighbours["between"], theory="real")


MEAN = Claim(
    "rounding-mean",
    "Stochastic rounding is unbiased",
    (),
    eq(_ON_AVERAGE, x),
    unbiased,
    _POINT,
    eq((above(p, x) + below(p, x)) / 2, x),
    "a fair coin picks the neighbour",
    topic="rounding",
)
VARIANCE = Claim(
    "rounding-variance",
    "The variance of a rounding is a sawtooth of parabolas",
    (),
    eq(saw(p, x), (x - below(p, x)) * (above(p, x) - x)),
    sawtooth,
    _POINT,
    eq(saw(p, x), spacing(p, x) ** 2 / 12),
    "the error is uniform over one spacing",
    topic="rounding",
)
BOUND = Claim(
    "rounding-bound",
    "The variance of a rounding is at most 4⁻ᵖ x²",
    (),
    le(0, saw(p, x), 4**-p * x**2),
    relative_error,
    _POINT,
    le(saw(p, x), 4 ** -(p + 1) * x**2),
    "p leaves out the leading bit",
    topic="rounding",
)
CLAIMS = (MEAN, VARIANCE, BOUND)
