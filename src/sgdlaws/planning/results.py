"""What a plan reports."""

from dataclasses import dataclass
from math import nan
from typing import Any

from sgdlaws.planning.family import with_peak
from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.experiments.precisions import describe_bits
from sgdlaws.sim.moments import Risk

# The precisions that accelerators and processors multiply in.
HARDWARE_BITS = (2, 3, 4, 8, 11, 24, 53)


@dataclass(frozen=True)
class Alternative:
    """One bit more or less, or another format, on one pass. The rest is chosen again for the same budget."""

    rounded: str  # "forward" or "backward"
    more_bits: int  # of the significand: −1 or 1, unless formats were named
    forward_bits: Any
    backward_bits: Any
    features: int
    steps: int
    change: float  # of the error, as a fraction of the plan's
    format: str | None = None  # of that pass, if formats were named


@dataclass(frozen=True)
class Plan(Risk):
    """The best run for a budget, with the terms of its risk."""

    features: int
    steps: int
    batch: int
    lr: float  # of a schedule, its highest rate
    forward_bits: Any  # a number of bits, None for no rounding, or a piecewise schedule
    backward_bits: Any
    error: float  # approximation + excess, which is total − σ²
    cost: str  # "steps" charges M·B·T, and "bits" M·B·T·(p_f + p_b)/2, with a named format's width as p
    compute: int | float  # what the run costs
    budget: int | float  # what it was allowed; for a tolerance, the same as `compute`
    threshold: float  # of stability at this size, with no rounding
    capped: bool  # whether a limit on the features binds
    hardware: dict[str, tuple[str, ...]]  # for each rounded pass, the nearest formats
    alternatives: tuple[Alternative, ...]
    notes: tuple[str, ...]
    experiment: Experiment  # the run itself
    stability_limit: float = nan  # the `lr` at which this run, with its rounding, becomes unstable
    share_of_limit: float = nan  # lr / stability_limit
    safe_lr: float = nan  # `lr`, or 90% of the limit if that is lower
    safe_error: float = nan  # of the same run at that rate
    safe_change: float = nan  # safe_error / error − 1
    forward_format: str | None = None  # these two are chosen among the formats that were named, if any were
    backward_format: str | None = None

    @property
    def safe_experiment(self) -> Experiment:
        """The run at `safe_lr`."""
        return at_rate(self.experiment, self.safe_lr)


def at_rate(run: Experiment, lr: float) -> Experiment:
    return run.with_(lr=with_peak(run.training.lr, lr))


def nearest_hardware(levels: tuple[int, ...]) -> tuple[str, ...]:
    """For each precision, the format that has it, or else the nearest with fewer bits and with more."""
    nearest = set()
    for bits in levels:
        nearest.update([known for known in HARDWARE_BITS if known <= bits][-1:])
        nearest.update([known for known in HARDWARE_BITS if known >= bits][:1])
    return tuple(describe_bits(bits) for bits in sorted(nearest))
