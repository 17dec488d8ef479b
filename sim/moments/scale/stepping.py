"""Weighted modes and their lines, in the form that the step-by-step recursion takes."""

from functools import lru_cache

import numpy as np

from sgdlaws.sim.moments.forms import RoundedForm
from sgdlaws.sim.moments.scale.lines import LOSS, Line, Lines
from sgdlaws.sim.moments.scale.solution import Model
from sgdlaws.sim.numerics.arithmetic import Array, Real


class WeightedForm(RoundedForm):
    def __init__(self, model: Model) -> None:
        self.spectrum, lines_at = model
        self._lines = lru_cache(maxsize=256)(lines_at)
        self.digits, self.mehler_error, self.eigenvalues = None, 0.0, self.spectrum.eigenvalues
        plain = self._lines(None, None)
        self.K, self._KK = plain.sampling.feeds[LOSS], plain.sampling.own
        self.risk_weights = plain.readouts[LOSS]

    def forward(self, V: Array, bits: int) -> Array:
        lines = self._lines(bits, None)
        return _applied(lines, lines.forward, V)

    def backward(self, C: Array, noise: Real, bits: int) -> Array:
        lines = self._lines(None, bits)
        return _applied(lines, lines.backward, C, noise)

    def both(self, V: Array, forward_bits: int, backward_bits: int) -> Array:
        lines = self._lines(forward_bits, backward_bits)
        return _applied(lines, lines.both, V)


def _applied(lines: Lines, line: Line | None, moment: Array, noise: Real = 0) -> Array:
    assert line is not None
    fed = (
        feed * (lines.readouts[name] @ moment + noise * (name == LOSS)) for name, feed in line.feeds.items()
    )
    return np.asarray(sum(fed, line.own * moment))
