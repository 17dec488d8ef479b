"""Sequences over the steps of a run: listed in any arithmetic, or as a few stretches if it is too long."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from sgdlaws.sim.numerics.arithmetic import Arithmetic, Array, Real


@dataclass(frozen=True)
class RateSpan:
    """Consecutive steps over which the rate is constant, or else smooth and monotone."""

    length: int
    # A shape takes the steps done and the steps left. In float64 neither can be had from the other.
    shape: float | Callable[[Real, Real], Real]

    def rate(self, done: int, ahead: Real = 0.0) -> Real:
        """The rate `ahead` steps after the span's step `done`. `ahead` may be an array, and not whole."""
        if not callable(self.shape):
            return self.shape
        return self.shape(float(done) + ahead, float(self.length - done) - ahead)

    @property
    def peak(self) -> float:
        return float(max(self.rate(0), self.rate(self.length - 1)))

    def steps_at_or_above(self, level: float) -> int:
        first, last = self.rate(0) >= level, self.rate(self.length - 1) >= level
        if first == last:
            return self.length if first else 0
        like_first, like_last = 0, self.length - 1
        while like_last - like_first > 1:
            middle = (like_first + like_last) // 2
            if (self.rate(middle) >= level) == first:
                like_first = middle
            else:
                like_last = middle
        return like_last if first else self.length - like_last


def runs_of(values: Iterable[Any]) -> list[tuple[int, Any]]:
    """Each run of equal values, as its length and the value."""
    return [(sum(1 for _ in run), value) for value, run in groupby(values)]


def countdown(count: int, numbers: Arithmetic) -> Array:
    """1 − t/count for t = 0..count−1."""
    return numbers.array(np.arange(count, 0, -1)) / max(count, 1)


def mean_weights(size: int, start: int, stop: int, numbers: Arithmetic) -> Array:
    """Those of the plain mean of entries start..stop−1."""
    weights = numbers.zeros(size)
    weights[start:stop] = numbers.number(1) / (stop - start)
    return weights


def moving_average_weights(size: int, decay: float, numbers: Arithmetic) -> Array:
    """Those of an exponential moving average that starts at the first entry."""
    weights: Array = (numbers.zeros(size) + decay) ** np.arange(size - 1, -1, -1)
    weights[1:] *= 1 - numbers.number(decay)
    return weights
