"""What `compare` returns."""

from dataclasses import dataclass

from sgdlaws.sim.experiments import describe_bits
from sgdlaws.sim.simulators import Estimate


@dataclass(frozen=True)
class Cause:
    """A departure from the theory that was lifted, on the same draws, and was found to do harm."""

    kind: str  # "shared copy", "clipping", "underflow", "bias" or "noise"; they are lifted in this order
    sites: tuple[str, ...]  # where it does the harm, named as in `where`
    measure: str  # "added" or "distance"
    before: float  # that measure over the ideal's, with the earlier kinds lifted
    after: float  # and with this kind lifted too
    runs: int


@dataclass(frozen=True)
class Outcome:
    """Of one format. Its ideal has as many bits, an unbounded exponent, and unbiased, independent copies."""

    format: str
    bits: int | None  # of the significand, the leading one included
    theory: float | None  # the exact rounding variance of the ideal, where `risk` gives one
    ideal: Estimate  # the same, simulated on these runs
    distance: Estimate  # the mean squared distance from the unrounded run
    ratio: Estimate | None  # distance / ideal, from which the luck of the runs largely cancels
    added: Estimate  # the excess less the unrounded run's; it is the distance if the rounding is unbiased
    excess: Estimate
    versus_first: Estimate  # the excess less the first format's, of the served copy where there is one
    served: Estimate | None  # these three as in `Simulation`
    changed: Estimate | None
    lag: Estimate | None
    causes: tuple[Cause, ...] = ()  # of doing far worse than the ideal; for each measure, the largest first

    @property
    def label(self) -> str:
        return describe_bits(self.bits) if self.format.isdecimal() else self.format


@dataclass(frozen=True)
class Comparison:
    outcomes: tuple[Outcome, ...]
    where: str
    engine: str
    runs: int
    seed: int
    notes: tuple[str, ...]
