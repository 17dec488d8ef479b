"""Stochastic rounding to p significand bits, with an unbounded exponent."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import axioms
from sgdlaws.derivations.kernel.terms import Abs, Delta, Floor, Inv, Log, Power
from sgdlaws.derivations.lemma import Goals, Steps, lemma, provided
from sgdlaws.derivations.quantity import define
from sgdlaws.derivations.tactics import Proof, eq, le, lt, ne

x = sp.Symbol("x", real=True)
p = sp.Symbol("p", integer=True)

# Zero lies on every grid, so any spacing will do there: the delta gives it that of 1.
_binade = Floor(Log(Abs(x) + Delta(x, 0)) * Inv(Log(2)))
spacing = define(
    "spacing", [p, x], Power(2, _binade + 1 - p), "h_{{{0}}}({1})", "gap between the neighbours of x"
)
below = define(
    "lo",
    [p, x],
    spacing(p, x) * Floor(x / spacing(p, x)),
    r"\mathrm{{lo}}_{{{0}}}({1})",
    "neighbour at or below x",
)
above = define("hi", [p, x], below(p, x) + spacing(p, x), r"\mathrm{{hi}}_{{{0}}}({1})", "neighbour above x")
chance = define(
    "chance", [p, x], (x - below(p, x)) / spacing(p, x), r"\pi_{{{0}}}({1})", "chance that x rounds up"
)

DOWN, UP = below(p, x) - x, above(p, x) - x  # the two values that the rounding error can take
RELATIVE = Power(2, -p)


@lemma(
    {
        "between": le(below(p, x), x, above(p, x)),
        "spacing": provided(le(spacing(p, x), 2 * RELATIVE * Abs(x)), ne(x, 0)),
    }
)
def neighbours(proof: Proof, goal: Goals) -> Steps:
    """x lies between its neighbours, and their gap is at most 2^(1−p) |x|."""
    h = spacing(p, x)
    proof.note(proof.positive(h))
    whole = Floor(x / h)
    low, high = proof.times(proof.by(le(whole, x / h)), h), proof.times(proof.by(le(x / h, whole + 1)), h)
    yield "between", proof.by(goal["between"], low, high, below.definition, above.definition)

    nonzero = proof.given(ne(x, 0))
    size = Abs(x) + Delta(x, 0)
    exact = Log(size) * Inv(Log(2))
    law = {name: kernel.power_law(name) for name in ("monotone", "logarithm", "sum of exponents")}
    binade = nonzero.by(
        le(Power(2, _binade), Abs(x)),
        nonzero.at(law["monotone"], {x: 2, axioms.a: _binade, axioms.b: exact}),
        nonzero.at(law["logarithm"], {x: 2, axioms.y: size}),
    )
    yield "binade", binade
    scale = proof.by(
        eq(h, Power(2, _binade + 1) * RELATIVE),
        spacing.definition,
        proof.at(law["sum of exponents"], {x: 2, axioms.a: _binade + 1, axioms.b: -p}),
    )
    double = proof.at(law["sum of exponents"], {x: 2, axioms.a: _binade, axioms.b: 1})
    double = proof.by(eq(Power(2, _binade + 1), 2 * Power(2, _binade)), double)
    known = scale, proof.times(double, RELATIVE), nonzero.times(binade, RELATIVE)
    yield "spacing", nonzero.by(goal["spacing"], *known)


@lemma(
    {
        "chance": eq(chance(p, x) * spacing(p, x), x - below(p, x)),
        "mean": eq(chance(p, x) * UP + (1 - chance(p, x)) * DOWN, 0),
        "squared spacing": provided(le(spacing(p, x) ** 2, 4 * RELATIVE**2 * x**2), ne(x, 0)),
        "fair": kernel.fair_law(x, chance(p, x), DOWN, UP, 4 * RELATIVE**2),
    }
)
def fairness(proof: Proof, goal: Goals) -> Steps:
    """The rounding error has a law, its mean is zero, and it is no larger than a multiple of x."""
    h, up = spacing(p, x), chance(p, x)
    proof.note(proof.positive(h))
    between = neighbours["between"]
    share = proof.by_rewriting(goal["chance"], chance)
    yield "chance", share
    probability = proof.by(le(0, up, 1), share, between, above.definition, lt(0, h), theory="real")
    centred = proof.by_rewriting(goal["mean"], above, chance)
    yield "mean", centred

    nonzero = proof.given(ne(x, 0))
    nonzero.note(between)
    gap = nonzero.upper(h**2, neighbours["spacing"])
    gap = nonzero.by(goal["squared spacing"], gap, theory="real")
    yield "squared spacing", gap
    small = [nonzero.by(le(e**2, h**2), between, above.definition, theory="real") for e in (DOWN, UP)]
    away = (kernel.discharge(ne(x, 0), fact) for fact in (gap, *small))
    yield "fair", proof.by(goal["fair"], probability, centred, *away)
