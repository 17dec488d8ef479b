"""Student's interval for a mean over a few seeds."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import stats

LEVEL = 0.99  # of each interval on its own


def interval(values: Iterable[float], is_ratio: bool = True) -> tuple[float, float, float]:
    """The mean and its interval. They are NaN if a run diverged, and the interval is for a single seed."""
    with np.errstate(all="ignore"):
        sample = np.log(list(values)) if is_ratio else np.array(list(values))
        if not np.isfinite(sample).all():
            return math.nan, math.nan, math.nan
        count = len(sample)
        reach = stats.t.ppf((1 + LEVEL) / 2, count - 1) * stats.sem(sample) if count > 1 else math.nan
        ends = sample.mean() + np.array([0, -reach, reach])
        mean, low, high = (np.exp(ends) if is_ratio else ends).tolist()
    return mean, low, high
