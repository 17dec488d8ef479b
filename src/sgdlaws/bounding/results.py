"""What `bounds` returns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

TERMS = ("bias", "variance", "forward", "backward", "rounding", "excess")
ROUNDED_TERMS = TERMS[2:]


@dataclass(frozen=True)
class Interval:
    """The bounds on one term, and the claim that proves them. A side is None where no bound holds."""

    lower: float | None
    upper: float | None
    claim: str

    @property
    def ratio(self) -> float:
        """Upper over lower, or infinity if either is missing or zero."""
        return self.upper / self.lower if self.lower and self.upper else math.inf


@dataclass(frozen=True)
class Condition:
    """A hypothesis of the bounds: `value` must stay under `limit`, or the listed `terms` lose a bound."""

    name: str
    value: float
    limit: float
    holds: bool
    terms: tuple[str, ...]


def all_hold(conditions: Iterable[Condition], term: str) -> bool:
    """Whether those that concern this term hold."""
    return all(condition.holds for condition in conditions if term in condition.terms)


@dataclass(frozen=True)
class Bounds:
    """Bounds on each term of the excess risk."""

    bias: Interval
    variance: Interval
    forward: Interval
    backward: Interval
    rounding: Interval
    excess: Interval
    conditions: tuple[Condition, ...]
    method: str
    notes: tuple[str, ...]

    @property
    def intervals(self) -> dict[str, Interval]:
        return {term: getattr(self, term) for term in TERMS}
