"""Weights that are kept exact and served from a rounded copy. The master's path is an input."""

from collections.abc import Callable

import sympy as sp

from sgdlaws.derivations.kernel import Parameter
from sgdlaws.derivations.kernel.terms import Delta, Floor, Term
from sgdlaws.derivations.model.grid import above, below, chance, p, spacing, x
from sgdlaws.derivations.model.modes import U, mu
from sgdlaws.derivations.model.process import K, optimum
from sgdlaws.derivations.quantity import Quantity, define, given, recur
from sgdlaws.derivations.tactics import over
from sgdlaws.derivations.tactics.writing import M, T, j, k, m, t, u

HALF = sp.Rational(1, 2)
y, update = sp.symbols("y Delta", real=True)
E, count = sp.symbols("E l", integer=True)  # the exponent of a power of two, and a number of weights
N = Parameter("N", real=True)  # the steps in which a drifting master crosses one cell

# Round-to-nearest. With one bit every significand is odd and formats break ties by the exponent,
# so the claims assume two bits or more.
_CELLS = x / spacing(p, x)
place = define(
    "place",
    [p, x],
    Floor(_CELLS + HALF) - Delta(_CELLS, 2 * Floor(_CELLS / 2) + HALF),
    r"\mathrm{{cell}}_{{{0}}}({1})",
    "whole number of spacings nearest to x, ties to even",
)
nearest = define(
    "nearest", [p, x], spacing(p, x) * place(p, x), r"\mathrm{{rn}}_{{{0}}}({1})", "x rounded to nearest"
)

# M masters, spread evenly over the cell of numbers that round as x does.
spread = define(
    "spread",
    [p, x, j],
    nearest(p, x) + spacing(p, x) * ((j - HALF) / M - HALF),
    r"\mathrm{{spread}}_{{{0},{2}}}({1})",
    "master j of M that are spread evenly over the cell of x",
)
share = define(
    "share",
    [p, x, update],
    over(j, 1 - Delta(nearest(p, spread(p, x, j) + update), nearest(p, spread(p, x, j)))) / M,
    r"\mathrm{{share}}_{{{0}}}({1},{2})",
    "share of those masters whose copy an update changes",
)

# One weight through time.
master = given("master", r"\mathrm{{master}}_{{{0}}}", "one exact weight after u steps")
copy = define(
    "copy", [u, p], nearest(p, master(u)), r"\mathrm{{copy}}_{{{0},{1}}}", "that weight, rounded to nearest"
)
moved = define(
    "moved",
    [t, p],
    1 - Delta(copy(t + 1, p), copy(t, p)),
    r"\mathrm{{moved}}_{{{0},{1}}}",
    "1 if step t changes the copy, else 0",
)
changed = define(
    "changed", [p], over(t, moved(t, p)) / T, r"\mathrm{{changed}}_{{{0}}}", "share of steps that change it"
)
_age, _residue = sp.Function("age"), sp.Function("residue")
age = recur(
    _age(t, p),
    0,
    (1 - moved(t, p)) * (_age(t, p) + 1),
    r"\mathrm{{age}}_{{{0},{1}}}",
    "steps since the copy last changed",
)
lag = define("lag", [p], over(t, age(t + 1, p)) / T, r"\mathrm{{lag}}_{{{0}}}", "mean age of the copy")
phase = define(
    "phase",
    [u, p],
    N * (master(u) / spacing(p, master(u)) - place(p, master(u)) + HALF),
    r"\mathrm{{phase}}_{{{0},{1}}}",
    "how far the master is into its cell, from 0 to N",
)

_WANTED = master(t + 1) + _residue(t, p)
residue = recur(
    _residue(t, p),
    0,
    _WANTED - nearest(p, _WANTED),
    r"\mathrm{{res}}_{{{0},{1}}}",
    "what error feedback still owes after t steps",
)
fed = define(
    "fed",
    [u, p],
    nearest(p, master(u) + residue(u - 1, p)),
    r"\mathrm{{fed}}_{{{0},{1}}}",
    "the copy under error feedback",
)

# All the weights at one time, exported by stochastic rounding.
held = given("held", r"\mathrm{{v}}_{{{0}}}", "exact weight j at the time of an export")


def _mean_over_exports(
    name: str, index: Term, entry: Callable[[Term], Term], of: Term, what: str
) -> Quantity:
    """The mean of `of` at y + Σ entry(j) (q_j − v*_j), where q_j is weight j ≤ l after its own coin.

    Each level branches on one more coin, so level M sums over all 2^M copies, each with its chance.
    """
    mean, new = sp.Function(name), count + 1
    up, down = (
        mean(count, index, p, y + entry(new) * (side(p, held(new)) - optimum(new))) for side in (above, below)
    )
    step = chance(p, held(new)) * up + (1 - chance(p, held(new))) * down
    latex = rf"\mathrm{{{{{name}}}}}_{{{{{{0}},{{1}},{{2}}}}}}({{3}})"
    return recur(mean(count, index, p, y), of, step, latex, f"{what}, averaged over the first l coins")


pull = _mean_over_exports("pull", j, lambda other: K(j, other), y, "y plus the copy's gradient j")
miss = _mean_over_exports("miss", m, lambda other: U(other, m), y**2, "square of y plus its error in mode m")
served_gradient = define(
    "served_gradient",
    [j, p],
    pull(M, j, p, 0),
    r"\mathrm{{grad}}_{{{0},{1}}}",
    "mean gradient at a stochastic copy",
)
served_risk = define(
    "served_risk",
    [p],
    over(m, mu(m) * miss(M, m, p, 0)),
    r"\mathrm{{served}}_{{{0}}}",
    "mean excess risk of a stochastic copy",
)
held_risk = define(
    "held_risk",
    [],
    over(j, k, K(j, k) * (held(j) - optimum(j)) * (held(k) - optimum(k))),
    r"\mathrm{{unserved}}",
    "excess risk of the exact weights",
)
