"""A run as stages, within each of which the moments are smooth in time."""

import math
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate, pairwise

from sgdlaws.sim.experiments.training import Bits, Training
from sgdlaws.sim.numerics.arithmetic import Real
from sgdlaws.sim.numerics.sequences import RateSpan
from sgdlaws.sim.validation.limits import MAX_SPANS, require_at_most

HUGE = 1e290  # a moment past this has overflowed
_RUNG_OUT = 1e-10


@dataclass(frozen=True)
class Stage:
    start: int
    stop: int
    span: RateSpan
    span_start: int
    bits: tuple[Bits, Bits]  # forward and backward

    @property
    def is_constant(self) -> bool:
        return not callable(self.span.shape)

    def rate(self, step: int, ahead: Real = 0.0) -> Real:
        return self.span.rate(step - self.span_start, ahead)

    def ringing_steps(self, top: float) -> int:
        """How long a mode whose mean changes sign at every step takes to die out or to overflow.

        No polynomial follows that, so these steps are taken one by one.
        """
        factor = self.rate(self.start) * top - 1
        if factor <= 0:
            return 0
        folds = math.log(_RUNG_OUT if factor < 1 else HUGE) / math.log(factor) if factor != 1 else math.inf
        return math.ceil(min(folds, self.stop - self.start))


def stages_of(training: Training) -> list[Stage]:
    """A stage ends where the rate jumps or has a kink, a precision changes, or the tail starts."""
    spans, (forward, backward) = training.rate_spans(), training.precision_runs()
    span_starts = [0, *accumulate(span.length for span in spans)]
    forward_starts, backward_starts = ([0, *accumulate(n for n, _ in runs)] for runs in (forward, backward))
    cuts = sorted({*span_starts, *forward_starts, *backward_starts, training.tail_from or 0})
    require_at_most("training", len(cuts) - 2, MAX_SPANS, "changes of rate or precision")
    stages = []
    for start, stop in pairwise(cuts):
        s, f, b = (
            bisect_right(starts, start) - 1 for starts in (span_starts, forward_starts, backward_starts)
        )
        stages.append(Stage(start, stop, spans[s], span_starts[s], (forward[f][1], backward[b][1])))
    return stages
