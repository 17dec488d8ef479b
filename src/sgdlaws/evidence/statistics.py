"""From runs to an estimate, an interval and a z-score, at a level that is fixed in advance."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sgdlaws.sim.numerics.arithmetic import Array

FAMILY_LEVEL = 0.99  # that a whole ledger of true claims raises no alarm
FAMILY_SIZE = 500  # comparisons that the ledger may make; Bonferroni shares the risk among them
LEVEL = 1 - (1 - FAMILY_LEVEL) / FAMILY_SIZE
CRITICAL_Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


def leave_one_out(samples: Array) -> Array:
    """The mean of all n runs, followed by the n means that each leave out one run.

    Any formula of such arrays is then an estimate followed by its jackknife replicates.
    """
    mean = samples.sum(keepdims=True) / len(samples)
    return np.concatenate([mean, mean - (samples - mean) / (len(samples) - 1)])


def markov_z(means: Array, bound: float) -> float:
    """The z-score against "the mean is at most `bound`", from `leave_one_out` of samples ≥ 0.

    Runs that blow up have a standard error as large as their mean. Markov's inequality needs none.
    """
    mean, others = float(means[0]), means[1:].astype(float)
    samples = mean + (mean - others) * (len(others) - 1)
    if not mean > 2 * bound or samples.min() < -1e-9 * mean:
        return 0.0
    return -NormalDist().inv_cdf(max(bound / mean, 1e-300))


class Spread(NamedTuple):
    """The sampling distribution of an estimate."""

    stderr: float
    skewness: float

    @classmethod
    def of(cls, replicates: Array) -> "Spread":
        """For a formula that is linear in its means, exactly that of the mean of its per-run samples."""
        n = len(replicates)
        influence = ((replicates - replicates.sum(keepdims=True) / n) * (1 - n)).astype(float)
        if not (scale := float(np.abs(influence).max())):
            return cls(0.0, 0.0)
        influence /= scale  # lest a cube leave float64's range
        squares = float((influence**2).sum())
        return cls(scale * math.sqrt(squares / (n * (n - 1))), float((influence**3).sum()) / squares**1.5)

    def z(self, estimate: float) -> float:
        """How far the estimate is from zero: in standard errors, or less where skewness makes that too many.

        A mean of squares that misses its rare large samples is too low, and so is its standard error.
        Hall's cubic transformation of the t statistic removes that effect to first order.
        """
        t = estimate / self.stderr
        bent = self.skewness * t / 3
        corrected = t * (1 + bent + bent**2 / 3) + self.skewness / 6
        return 0.0 if corrected * t < 0 else min(t, corrected, key=abs)

    def interval(self, estimate: float) -> tuple[float, float]:
        """The values from which the estimate's `z` is at most `CRITICAL_Z`."""
        low, high = (estimate - self.stderr * self._t_at(z) for z in (CRITICAL_Z, -CRITICAL_Z))
        return low, high

    def _t_at(self, z: float) -> float:
        root = math.cbrt(1 + self.skewness * (z - self.skewness / 6))
        return max(z, 3 * (z - self.skewness / 6) / (root**2 + root + 1), key=abs)
