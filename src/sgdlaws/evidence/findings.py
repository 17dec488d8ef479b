"""What the simulations found. Text shows only digits that are the same on any processor."""

import math
from dataclasses import dataclass

from sgdlaws.evidence.comparisons import Comparison
from sgdlaws.sim.experiments import Experiment

MAX_SLACK = 20  # a bound that is further from the measurement would agree with a broken simulator too


@dataclass(frozen=True, repr=False)
class Evidence:
    """One claim against one simulation. The estimate, interval and z are of its least favourable relation."""

    setting: str
    experiment: Experiment | None
    runs: int
    seed: int
    digits: int  # of the simulator
    pooled: tuple[str, ...]  # for these two, see `Setup`
    terms: str
    estimate: float
    interval: tuple[float, float]
    level: float
    z: float
    agrees: bool
    variant_z: float
    sharp: bool  # whether the same runs reject the false variant
    comparisons: tuple[Comparison, ...]
    variant_comparisons: tuple[Comparison, ...]
    longest: int | None = None  # see `Setup`

    @property
    def _slacks(self) -> list[float]:
        sampled = [each for each in self.comparisons if each.stderr]
        return [each.slack for each in sampled or self.comparisons]

    @property
    def slack(self) -> float:
        """Of its loosest relation."""
        return max(self._slacks)

    @property
    def tests(self) -> bool:
        """Whether any of its relations is tight enough for agreement to mean something."""
        return min(self._slacks) <= MAX_SLACK

    def __repr__(self) -> str:
        terms = {"coupled": ", terms as coupled distances", "exact": ", terms from the exact recursion"}
        pooled = f", pooled over {' and '.join(self.pooled)}" if self.pooled else ""
        runs = f"{self.runs:,} mpmath {'run' if self.runs == 1 else 'runs'} at {self.digits} digits"
        runs += f", read along runs of {self.longest} steps" if self.longest else ""
        verdict = "rejected" if self.sharp else "NOT rejected, so this is not sharp"
        agreement = "agrees" if self.tests else f"holds, but is too loose to test: slack {self.slack:.2g}"
        return "\n".join(
            [
                f"{self.setting}{pooled}{terms.get(self.terms, '')}",
                f"  {runs}, seed {self.seed}, {self.level:.3%} intervals",
                f"  the claim {agreement if self.agrees else 'DISAGREES'}",
                *(f"    {_line(comparison)}" for comparison in self.comparisons),
                f"  its false variant is {verdict}",
                f"    {_line(least_favourable(self.variant_comparisons))}",
            ]
        )


@dataclass(frozen=True, repr=False)
class Findings:
    """All the evidence for one claim."""

    id: str
    evidence: tuple[Evidence, ...]
    obstacles: tuple[str, ...] = ()  # why a simulation that was due could not be made

    @property
    def agrees(self) -> bool:
        """Whether there is evidence, and all of it agrees."""
        return bool(self.evidence) and all(piece.agrees for piece in self.evidence)

    @property
    def sharp(self) -> bool:
        return any(piece.sharp for piece in self.evidence)

    def __repr__(self) -> str:
        parts = [*map(repr, self.evidence), *(f"not simulated: {reason}" for reason in self.obstacles)]
        return "\n".join(f"{self.id}: {part}" for part in parts or ["nothing in it is random"])


def least_favourable(comparisons: tuple[Comparison, ...]) -> Comparison:
    """The one nearest to rejection. A relation that holds identically says least, so it comes last."""
    return max(comparisons, key=lambda each: (each.rejected, each.stderr > 0, each.objection))


def _line(comparison: Comparison) -> str:
    sides = f"{_digits(comparison.left, 4)} {comparison.relation} {_digits(comparison.right, 4)}"
    if not math.isfinite(comparison.stderr):
        return f"{sides}: the runs overflowed"
    if not comparison.stderr:
        return f"{sides}: {'false' if comparison.rejected else 'true'}, with no sampling error"
    low, high = (_digits(end, 3) for end in comparison.interval)
    return f"{sides}: left - right in [{low}, {high}], z = {comparison.z:+.1f}"


def _digits(value: float, count: int) -> str:
    # Rounded twice, so that the last bit cannot decide a tie such as 0.0625.
    return f"{float(f'{value:.9g}'):.{count}g}"
