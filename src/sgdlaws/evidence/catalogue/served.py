"""Where the claims about served weights are simulated. Only a stochastic export needs more than one run."""

import sympy as sp

from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.claims.served.cells import c
from sgdlaws.derivations.claims.served.drift import steady
from sgdlaws.derivations.claims.served.error_feedback import COLLAPSING
from sgdlaws.derivations.claims.served.export import TWO_WEIGHTS
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.grid import p, x
from sgdlaws.derivations.model.process import optimum
from sgdlaws.derivations.model.served import E, held, master, update
from sgdlaws.derivations.tactics.writing import M, T, u
from sgdlaws.evidence.setups import Setup

Q = sp.Rational
_FLOAT32 = Q(1, 2**23)  # its spacing above 1


def _once(*points: Point) -> tuple[Setup, ...]:
    return tuple(Setup(None, 1, point) for point in points)


def _sweeping(now: int) -> Term:
    """From −2 to 2 and round again, through every binade between."""
    return Q(37 * now % 401 - 200, 100)


_FEEDBACK = _once(COLLAPSING, {p: 8, E: 1, T: 500, u: 500, master.function: _sweeping})
_TILTED = Setup(None, 3000, TWO_WEIGHTS)
# The master is the optimum, so the export makes all the risk, and coins that were not independent would show.
_AT_OPTIMUM = Setup(None, 2000, {**TWO_WEIGHTS, p: 24, optimum.function: TWO_WEIGHTS[held.function]})

SETUPS: dict[str, tuple[Setup, ...]] = {
    "nearest-drops": _once(
        {p: 3, x: Q(11, 10), update: Q(1, 20)},  # a small update gets through
        {p: 24, x: -1 - 7 * _FLOAT32 / 10, update: -3 * _FLOAT32 / 4},  # and a large one is dropped
    ),
    "nearest-ties": _once({p: 3, x: Q(13, 8), c: 6}, {p: 8, x: Q(-259, 256), c: -130}),
    "nearest-mirror": _once({p: 3, x: Q(13, 8)}),
    "nearest-at-power": _once(
        {p: 8, E: 0, update: Q(-3, 1024)}, {p: 8, E: 0, update: Q(3, 1024)}, {p: 8, E: 5, update: Q(-1, 32)}
    ),
    "share-changed": _once({p: 8, x: Q(-7, 10), update: Q(1, 7000), M: 200}),
    "drift-changes": _once(steady(8, "7/2", 400), steady(24, "101/3", 300)),
    "drift-lag": _once(steady(8, "7/2", 400), steady(24, "21/2", 300)),
    "export-mean": (_TILTED,),
    "export-variance": (_TILTED, _AT_OPTIMUM),
    "export-bound": (_TILTED, _AT_OPTIMUM),
    "feedback-sum": _FEEDBACK,
    "feedback-bound": _FEEDBACK,
}
