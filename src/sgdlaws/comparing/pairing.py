"""Several experiments on the same draws, as one simulator whose samples are paired."""

import math
from collections.abc import Sequence

import numpy as np

from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import Estimate, PreciseSimulator
from sgdlaws.sim.simulators.fast import FastSimulator
from sgdlaws.sim.simulators.workers import Tallies
from sgdlaws.sim.validation.limits import Progress

Pair = tuple[Experiment, Experiment]
"""An experiment and its ideal."""


class Panel:
    """A simulator's draws depend on neither the precisions nor the modes, but do on mpmath's digits."""

    def __init__(self, pairs: Sequence[Pair], digits: int | None) -> None:
        self.digits, self._pairs = digits, pairs
        self._simulators = {
            experiment: PreciseSimulator(experiment, digits=digits) if digits else FastSimulator(experiment)
            for experiment in dict.fromkeys(experiment for pair in pairs for experiment in pair)
        }
        self.runs_per_block = min(simulator.runs_per_block for simulator in self._simulators.values())

    def measure(self, seed: int, runs: range, progress: Progress | None = None) -> dict[str, Array]:
        """The samples of pair n are named "n TERM"."""
        samples = {}
        for done, (experiment, simulator) in enumerate(self._simulators.items()):
            samples[experiment] = simulator.measure(seed, runs, _part(progress, done, len(self._simulators)))
        first = _deployed(samples[self._pairs[0][0]])
        paired: dict[str, Array] = {}
        for number, (experiment, ideal) in enumerate(self._pairs):
            own, reference = samples[experiment], samples[ideal]["rounding"]
            with np.errstate(invalid="ignore"):  # both overflowed
                gaps = {"gap": own["rounding"] - reference, "versus_first": _deployed(own) - first}
                gaps["surplus"] = own["excess"] - samples[ideal]["excess"]
            # Within the theory the distance has the same mean as what is added, and far less noise.
            terms = {"added": own["rounding"], **own, "ideal": reference, **gaps}
            paired |= {f"{number} {term}": values for term, values in terms.items()}
        return paired


def estimates_of(tallies: Tallies) -> list[dict[str, Estimate]]:
    """Each pair's terms, from the tallies of a `Panel`."""
    pairs: dict[str, dict[str, Estimate]] = {}
    for key, tally in tallies.items():
        number, term = key.split()
        pairs.setdefault(number, {})[term] = Estimate(*tally.mean_and_stderr)
    return list(pairs.values())


def ratio_of(top: Estimate, bottom: Estimate, gap: Estimate) -> Estimate | None:
    """By the delta method. The error of `gap`, the paired difference of the two, gives their covariance."""
    if not (0 < bottom.mean < math.inf and top.mean < math.inf):
        return None
    ratio = top.mean / bottom.mean
    a, b, d = (estimate.stderr / bottom.mean for estimate in (top, bottom, gap))
    variance = ratio * d * d + (1 - ratio) * (a * a - ratio * b * b)
    return Estimate(ratio, math.sqrt(max(variance, 0)))


def _deployed(samples: dict[str, Array]) -> Array:
    return samples.get("served", samples["excess"])


def _part(progress: Progress | None, done: int, count: int) -> Progress | None:
    return progress and (lambda fraction: progress((done + fraction) / count))
