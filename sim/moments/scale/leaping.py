"""A whole stage in a few equal panels, when only its end is wanted.

The moments, the squared means among them, obey one linear recursion. Collocation gets a fast mode's decay
wrong within a long panel, but damps it, and keeps what it passes on to the slow modes. The next few panels
damp the error away. That needs the means by collocation too, where marching has them exactly.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from sgdlaws.sim.moments.scale.dynamics import Dynamics, Moments
from sgdlaws.sim.moments.scale.panels import Recursion, solver
from sgdlaws.sim.numerics.arithmetic import Array, Real

PANELS = 7
_RESOLVED = 3.0  # e-folds in a panel, below which the exact mean is the polynomial


def leap(
    dynamics: Dynamics, start: Moments, each_rates: Iterable[Real], length: int, lost: Array
) -> Iterator[tuple[Real, Moments, Moments]]:
    """Each panel's rates, and the moments at its nodes and at its end. Only the last are meaningful."""
    error, square, optimum, before = start.error, start.error**2, start.learned - start.error, None
    for rates in each_rates:
        if rates is not before:
            pull, before = dynamics.eigenvalues * rates, rates
            (shape, factor), (square_shape, square_factor) = (
                _decay(decay, length) for decay in (pull, pull * (2 - pull))
            )
            resolved, solvers = pull * float(length) < _RESOLVED, dynamics.solvers(rates, length, abrupt=True)
        (_, error_after), (learned, learned_after) = dynamics.means(start, rates, length)
        errors, squares = error * shape, square * square_shape
        learned_squares = np.where(resolved, learned**2, optimum * (optimum + 2 * errors) + squares)
        parts, after = dynamics.variances(start.parts, squares, learned_squares, rates, solvers, lost)
        start = Moments(error_after, learned_after, after)
        error, square = error * factor, square * square_factor
        yield rates, Moments(errors, learned, parts), start


def _decay(decay: Array, length: int) -> tuple[Array, Array]:
    """(1 − decay)^t as collocation has it, at the nodes and after the panel."""
    return solver(Recursion.diagonal(decay), length, abrupt=True)(
        np.ones((len(decay), 1)), np.zeros_like(decay)
    )
