"""The claims' formulas along the path of a master, with an entry for each run. They never see the copy."""

import numpy as np

from sgdlaws.serving.paths import Paths
from sgdlaws.sim.numerics.arithmetic import Array


def spacing(values: Array, bits: int) -> Array:
    """As in the claims, zero has the spacing of 1."""
    return np.asarray(np.ldexp(1.0, np.frexp(values + (values == 0))[1] - bits))


def position(values: Array, bits: int) -> Array:
    """How far each value is from its lower neighbour to its upper one, in [0, 1)."""
    return np.asarray(values / spacing(values, bits) % 1)


def _shares(paths: Paths) -> Array:
    """For each run and weight, the mean of update/spacing. A step changes a copy at most once."""
    cells = abs(np.diff(paths.master, axis=0)) / spacing(paths.master[1:], paths.bits)
    return np.asarray(np.minimum(cells, 1).mean(axis=0))


def predicted_share(paths: Paths) -> Array:
    """`changed` under round-to-nearest, if the masters are spread evenly over their cells."""
    return np.asarray(_shares(paths).mean(axis=1))


def predicted_lag(paths: Paths) -> Array:
    """`lag` under round-to-nearest, if each master drifts steadily. Infinite if one never moves."""
    with np.errstate(divide="ignore"):
        return np.asarray((1 / _shares(paths) - 1).mean(axis=1) / 2)


def export_variance(paths: Paths) -> Array:
    """What a stochastic export adds to the risk: Σ K_jj s_p(v_j), as a mean over the steps."""
    master, variances = paths.master[1:], paths.features.squared_norms(np.eye(paths.master.shape[-1]))
    place = position(master, paths.bits)
    return np.asarray((place * (1 - place) * spacing(master, paths.bits) ** 2 @ variances).mean(axis=0))
