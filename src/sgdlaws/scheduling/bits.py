"""The schedule of whole bits with the least rounding variance, to first order, under a budget."""

import math
from bisect import bisect_left
from fractions import Fraction

import numpy as np

from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.moments.edge import warn_near_limit
from sgdlaws.sim.moments.sensitivity import sensitivity
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.validation.fields import checked, one_of, real
from sgdlaws.sim.validation.limits import MAX_BITS

_PASSES = {"both": ("forward", "backward"), "forward": ("forward",), "backward": ("backward",)}
_read_mean = real(f"from 1 to {MAX_BITS}", lambda bits: 1 <= bits <= MAX_BITS)


def best_bits(experiment: Experiment, mean_bits: float, *, passes: str = "both") -> Experiment:
    """The experiment with the best precision for each step, of at least 1 and on average `mean_bits`.

    With "both", the passes share one budget. With "forward" or "backward", the other is left as it is.
    """
    mean_bits = checked("mean_bits", _read_mean, mean_bits)
    names = _PASSES[checked("passes", one_of(*_PASSES), passes)]
    found = sensitivity(experiment)
    omegas = np.concatenate([getattr(found, name) for name in names])
    bits = share_out(omegas, math.floor(Fraction(repr(mean_bits)) * len(omegas)))
    schedules = zip(names, np.split(bits, len(names)), strict=True)
    best = experiment.with_(**{f"{name}_bits": schedule.tolist() for name, schedule in schedules})
    warn_near_limit(best, "at the best bits")
    return best


def share_out(omegas: Array, budget: int) -> Array:
    """The whole p from 1 to MAX_BITS that minimise Σ sensitivity · 4⁻ᵖ with Σ p ≤ `budget`.

    They are ½ log₂ sensitivity plus a constant, rounded down. A sensitivity of zero keeps one bit.
    """
    bits, live = np.ones(len(omegas), dtype=int), omegas > 0
    fractions, wholes = np.modf(np.log2(omegas[live]) / 2 + 1024)  # shifted, so that no fraction is negative
    spare = budget - np.count_nonzero(~live)

    def at(shift: int) -> Array:
        return np.asarray(np.clip(wholes.astype(int) - shift, 1, MAX_BITS))

    # The lowest whole shift that fits. What is left goes to the steps that are nearest to their next bit.
    shift = bisect_left(range(-MAX_BITS, 2048), True, key=lambda shift: at(shift).sum() <= spare) - MAX_BITS
    chosen = at(shift)
    growing = np.flatnonzero(at(shift - 1) > chosen)
    chosen[growing[np.argsort(-fractions[growing], kind="stable")[: spare - chosen.sum()]]] += 1
    bits[live] = chosen
    return bits
