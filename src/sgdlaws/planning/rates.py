"""The best peak rate for a run of given size and length."""

import math
from dataclasses import dataclass
from itertools import pairwise

from scipy.special import expit, logit

from sgdlaws.planning.descent import Line
from sgdlaws.planning.family import Family, Precisions
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.moments import Risk
from sgdlaws.sim.moments.recursion import PARTS
from sgdlaws.sim.numerics.arithmetic import Array

NEAREST = 0.999  # the highest rate tried, as a fraction of the stability threshold
# As η μ_1 nears 2, which a large batch allows, the top mode rings for ever more steps, all taken singly.
# So a search stays below the first value, and only its winner goes on to the second.
BRISK, PATIENT = 1.8, 1.99
STEP, _LEAST_STEP = 0.12, 0.02
_GAP = 4  # between two eigenvalues; past it the risk may have a minimum for each


@dataclass(frozen=True)
class Trial:
    features: int
    steps: int
    lr: float
    bits: Precisions
    risk: Risk
    odds: float  # ln(η / (threshold − η)). Every term is nearly a power of these odds, at both ends.
    step: float  # in the odds, for a search that starts from this one
    at_ceiling: bool
    slopes: Array | None  # of its terms in the odds, if its own search found them

    @property
    def error(self) -> float:
        return error_of(self.risk)


def error_of(risk: Risk) -> float:
    """total − σ², which as that difference would have no digits left."""
    return float(risk.approximation + risk.excess)


def best_rate(
    family: Family,
    features: int,
    steps: int,
    bits: Precisions,
    odds: float,
    step: float = STEP,
    most_pull: float = BRISK,
    slack: float = 1.0,
    slopes: Array | None = None,
) -> Trial:
    """Searches from these odds, and from wherever a gap in the spectrum may hide another minimum.

    The `slopes` of a similar run save most of the trials.
    """
    threshold, eigenvalues = family.threshold(features), family.eigenvalues(features)
    highest = NEAREST * threshold
    if steps > 23 / (2 - most_pull):  # or else the whole run is no longer than that ringing
        highest = min(highest, most_pull / eigenvalues[0])
    lowest = min(1e-9 / (steps * eigenvalues[0]), highest)
    found: dict[float, tuple[float, Risk]] = {}

    def terms_at(x: float) -> list[float]:
        rate = float(f"{threshold * expit(x):.6g}")  # so that the rate which is printed is the plan's
        try:
            risk = family.trial(family.run(features, steps, rate, bits))
        except InputError as error:
            if "stability" not in error.cause:
                raise
            return [math.inf]  # on the edge of stability, which rounding has moved
        found[x] = rate, risk
        return [float(getattr(risk, term)) for term in ("approximation", *PARTS)]

    line = Line(terms_at, float(logit(lowest / threshold)), float(logit(highest / threshold)), slack)
    start = line.high if odds > line.high - step / 3 else max(odds, line.low)
    retreat = 4 * step
    while line.value(start) == math.inf and start > line.low:
        start, retreat = max(start - retreat, line.low), 2 * retreat
    followed = None if slopes is None else line.follow(start, slopes)
    best = line.descend(start, step) if followed is None else followed

    if rates := [rate for rate in _landmarks(family, eigenvalues, steps, found[best][0]) if rate < highest]:
        for x in sorted([*(float(logit(rate / threshold)) for rate in rates), line.high]):
            if line.value(x) == math.inf:
                break
        for x in sorted(line.known, key=line.value):
            if line.value(x) < line.value(line.best) + 0.2:
                line.descend(x, STEP)
        best = line.best

    # The next search should step no further than where the risk has risen by a thousandth or so.
    rises = [(abs(x - best), line.value(x) - line.value(best)) for x in line.beside(best) if x is not None]
    widths = [gap * math.sqrt(1e-3 / rise) for gap, rise in rises if 0 < rise < math.inf]
    next_step, at_ceiling = max(min([STEP, *widths]), _LEAST_STEP), best > line.high - _LEAST_STEP
    own = line.slopes(best) if followed is None else None
    return Trial(features, steps, found[best][0], bits, found[best][1], best, next_step, at_ceiling, own)


def _landmarks(family: Family, eigenvalues: list[float], steps: int, found: float) -> list[float]:
    """Rates that just learn a mode, a factor of 3 or more apart. Empty where the risk has one minimum."""
    if family.is_closed:
        modes = [mu for mu, after in pairwise(eigenvalues) if mu > _GAP * after]
        modes = eigenvalues[: len(modes) + 1] if modes and found * steps * modes[-1] < 1e3 else []
    elif family.is_random and all(mu < _GAP**2 * after for mu, after in pairwise(eigenvalues)):
        modes = []
    else:
        modes = eigenvalues
    rates: list[float] = []
    for mu in modes:
        if not rates or 3 / (steps * mu) >= 3 * rates[-1]:
            rates.append(3 / (steps * mu))
    return rates
