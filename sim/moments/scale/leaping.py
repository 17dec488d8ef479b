"""A whole stage at a constant rate in a few equal panels, when only its end is wanted.

The moments, the squared means among them, obey one linear recursion. Collocation gets a fast mode's decay
wrong within a long panel, but damps it, and keeps what it passes on to the slow modes. The next few panels
damp the error away. That needs the means by collocation too, where marching has them exactly.
"""

from collections.abc import Iterator

import numpy as np

from sgdlaws.sim.moments.scale.dynamics import Dynamics, Moments
from sgdlaws.sim.moments.scale.panels import Recursion, solver
from sgdlaws.sim.numerics.arithmetic import Array

PANELS = 7
_RESOLVED = 3.0  # e-folds in a panel, below which the exact mean is the polynomial


def leap(
    dynamics: Dynamics, start: Moments, rate: float, length: int, lost: Array
) -> Iterator[tuple[Moments, Moments]]:
    """The moments at the nodes and at the end of each of PANELS panels. Only the last are meaningful."""
    pull = dynamics.eigenvalues * rate
    (shape, factor), (square_shape, square_factor) = (_decay(d, length) for d in (pull, pull * (2 - pull)))
    error, square, optimum = start.error, start.error**2, start.learned - start.error
    resolved, solvers = pull * float(length) < _RESOLVED, dynamics.solvers(rate, length, abrupt=True)
    for _ in range(PANELS):
        (_, error_after), (learned, learned_after) = dynamics.means(start, rate, length)
        errors, squares = error * shape, square * square_shape
        learned_squares = np.where(resolved, learned**2, optimum * (optimum + 2 * errors) + squares)
        parts, after = dynamics.variances(start.parts, squares, learned_squares, rate, solvers, lost)
        start, error, square = (
            Moments(error_after, learned_after, after),
            error * factor,
            square * square_factor,
        )
        yield Moments(errors, learned, parts), start


def _decay(decay: Array, length: int) -> tuple[Array, Array]:
    """(1 − decay)^t as collocation has it, at the nodes and after the panel."""
    return solver(Recursion.diagonal(decay), length, abrupt=True)(np.ones_like(decay), np.zeros_like(decay))
