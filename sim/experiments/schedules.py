"""Named schedules for the learning rate, the optimiser's settings, the batch and the precisions.

A duration of 1 or more is a number of steps. One below 1 is a fraction of the run, which follows the run
when its length changes.
"""

import math
import sys
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Annotated, Any, Literal, Self, TypeAlias

import numpy as np
from pydantic import BeforeValidator, model_validator

from sgdlaws.sim.numerics.arithmetic import Arithmetic, Array, Real
from sgdlaws.sim.numerics.sequences import RateSpan, countdown
from sgdlaws.sim.validation.description import Description, described
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import (
    Reader,
    checked,
    is_list,
    list_of,
    non_negative,
    one_of,
    positive,
    real,
    whole,
)
from sgdlaws.sim.validation.limits import MAX_SPANS, require_at_most

_as_float = real("a whole number of steps, or a fraction below 1", lambda x: x >= 0 and (x < 1 or x % 1 == 0))


def in_steps(duration: float, steps: int) -> int:
    written = Fraction(str(duration))
    return int(written * steps + Fraction(1, 2) if duration < 1 else written)


def _duration(value: Any) -> float:
    """A float, as files store it, unless it is a count with more digits than a float holds."""
    if (number := _as_float(value)) < 2**53:
        return number
    count = whole(1, int(sys.float_info.max))(value)
    return number if in_steps(number, 1) == count else count


Duration = Annotated[float | int, BeforeValidator(_duration)]
Rate = Annotated[float, BeforeValidator(non_negative)]


class Schedule(Description):
    schedule: str

    @abstractmethod
    def require_fits(self, steps: int) -> None:
        """Refuse a run that this schedule does not fit."""


class _Shaped(Schedule):
    """A linear warm-up that reaches `peak` on its last step, then a shape that is flat by default."""

    peak: Rate
    warmup: Duration = 0

    def _after_warmup(self, count: int, steps: int, numbers: Arithmetic) -> Array:
        """The rates of the last `count` of the `steps` steps."""
        return numbers.zeros(count) + self.peak

    def _spans_after_warmup(self, count: int, steps: int) -> list[RateSpan]:
        return [RateSpan(count, self.peak)]

    def require_fits(self, steps: int) -> None:
        if in_steps(self.warmup, steps) > steps:
            raise InputError("warmup", f"{in_steps(self.warmup, steps)} steps do not fit in a run of {steps}")

    def rates(self, steps: int, numbers: Arithmetic) -> Array:
        warmup = in_steps(self.warmup, steps)
        rising = countdown(warmup, numbers)[::-1] * self.peak
        return np.concatenate([rising, self._after_warmup(steps - warmup, steps, numbers)])

    def spans(self, steps: int) -> list[RateSpan]:
        warmup = in_steps(self.warmup, steps)
        rising = RateSpan(warmup, lambda done, _: (done + 1) / float(warmup) * self.peak)
        return [rising, *self._spans_after_warmup(steps - warmup, steps)]


class _Decaying(_Shaped):
    """Falls from `peak` towards `final`, which it would reach on the step after the last."""

    final: Rate = 0

    def _falling_steps(self, count: int, steps: int) -> int:
        return count

    def _height(self, left: Real) -> Real:
        """1 at `peak` and 0 at `final`, with this fraction of the fall still to come."""
        return left

    def _heights(self, left: Array, numbers: Arithmetic) -> Real:
        """The same in any arithmetic."""
        return self._height(left)

    def _after_warmup(self, count: int, steps: int, numbers: Arithmetic) -> Array:
        falling = self._heights(countdown(self._falling_steps(count, steps), numbers), numbers)
        heights = np.concatenate([numbers.zeros(count - len(falling)) + 1, falling])
        return np.asarray(heights * (numbers.number(self.peak) - self.final) + self.final)

    def _spans_after_warmup(self, count: int, steps: int) -> list[RateSpan]:
        length = self._falling_steps(count, steps)

        def falling(_: Real, left: Real) -> Real:
            height = self._height(np.maximum(left, 1) / float(length))
            return height * self.peak + (1 - height) * self.final

        return [RateSpan(count - length, self.peak), RateSpan(length, falling)]


class Constant(_Shaped):
    schedule: Literal["constant"] = "constant"


class Linear(_Decaying):
    """peak · (1 − t/T)."""

    schedule: Literal["linear"] = "linear"


class Cosine(_Decaying):
    """peak · (1 + cos(πt/T)) / 2."""

    schedule: Literal["cosine"] = "cosine"

    def _height(self, left: Real) -> Real:
        return np.sin(np.pi / 2 * left) ** 2

    def _heights(self, left: Array, numbers: Arithmetic) -> Real:
        # As the square of a half angle's cosine, which does not cancel near the end.
        return numbers.real_part(numbers.half_turns((1 - left) / 2)) ** 2


class Power(_Decaying):
    """peak · (1 − t/T)^exponent."""

    schedule: Literal["power"] = "power"
    exponent: Annotated[float, BeforeValidator(non_negative)]

    def _height(self, left: Real) -> Real:
        return left**self.exponent


class WarmupStableDecay(_Decaying):
    """Stays at `peak`, then falls linearly over the last `decay` of the run."""

    schedule: Literal["warmup-stable-decay"] = "warmup-stable-decay"
    decay: Duration

    def require_fits(self, steps: int) -> None:
        needed = in_steps(self.warmup, steps) + in_steps(self.decay, steps)
        if needed > steps:
            raise InputError("decay", f"warmup and decay take {needed} steps, but the run has {steps}")

    def _falling_steps(self, count: int, steps: int) -> int:
        return in_steps(self.decay, steps)


class Step(_Shaped):
    """Multiplies the rate by `factor` after each stretch of `every`."""

    schedule: Literal["step"] = "step"
    every: Annotated[float | int, BeforeValidator(lambda value: positive(value) and _duration(value))]
    factor: Annotated[float, BeforeValidator(real("above 0 and at most 1", lambda x: 0 < x <= 1))] = 0.5

    def _after_warmup(self, count: int, steps: int, numbers: Arithmetic) -> Array:
        drops = np.arange(count) // min(max(in_steps(self.every, steps), 1), steps)
        return (numbers.zeros(count) + self.factor) ** drops * self.peak

    def _spans_after_warmup(self, count: int, steps: int) -> list[RateSpan]:
        every = max(in_steps(self.every, steps), 1)
        # Once the factor's power has underflowed, the rate stays at zero.
        changes = 0 if self.factor == 1 else math.ceil(-1076 / math.log2(self.factor))
        drops = min(max(count - 1, 0) // every, changes)
        require_at_most("training.lr", drops, MAX_SPANS, "changes of rate")
        lengths = [every] * drops + [count - every * drops]
        return [RateSpan(length, self.factor**drop * self.peak) for drop, length in enumerate(lengths)]


class Piecewise(Schedule):
    """Starts with values[0], and moves to the next value at each time in `at`. For any setting."""

    schedule: Literal["piecewise"] = "piecewise"
    values: Annotated[Sequence[Any], BeforeValidator(list_of(lambda value: value))]
    at: Annotated[Sequence[float | int], BeforeValidator(list_of(_duration))]

    @model_validator(mode="after")
    def _one_change_between_values(self) -> Self:
        if len(self.values) != len(self.at) + 1:
            count = len(self.at)
            raise InputError("values", f"needs {count + 1} entries, one more than at, not {len(self.values)}")
        return self

    def require_fits(self, steps: int) -> None:
        if min(self._lengths(steps)) < 0:
            raise InputError("at", f"must be in order and within the run's {steps} steps")

    def _lengths(self, steps: int) -> list[int]:
        starts = [0, *(in_steps(time, steps) for time in self.at), steps]
        return [end - start for start, end in pairwise(starts)]

    def runs(self, steps: int) -> list[tuple[int, Any]]:
        """The length and the value of each piece."""
        return list(zip(self._lengths(steps), self.values, strict=True))

    def spans(self, steps: int) -> list[RateSpan]:
        return [RateSpan(*run) for run in self.runs(steps)]

    def per_step(self, steps: int) -> list[Any]:
        return [value for length, value in self.runs(steps) for _ in range(length)]

    def rates(self, steps: int, numbers: Arithmetic) -> Array:
        return numbers.array(self.per_step(steps))


RateSchedule: TypeAlias = Constant | Linear | Cosine | Power | WarmupStableDecay | Step | Piecewise
_NAMED: dict[str, type[Schedule]] = {
    kind.model_fields["schedule"].default: kind
    for kind in (Constant, Linear, Cosine, Step, Power, WarmupStableDecay, Piecewise)
}
_read_name = one_of(*_NAMED, wsd="warmup-stable-decay")


def _read_schedule(value: Mapping[str, Any] | Schedule) -> Schedule:
    if isinstance(value, Schedule):
        return value
    if "schedule" not in value:
        raise InputError("schedule", f"is missing; choose from {', '.join(_NAMED)}")
    name = checked("schedule", _read_name, value["schedule"])
    return described(_NAMED[name], {**value, "schedule": name})


def read_scheduled(value: Any, read_one: Any) -> Any:
    """One value, a list with one for each step, or a named schedule of them."""
    if is_list(value):
        return list_of(read_one)(value)
    if not isinstance(value, Mapping | Schedule):
        return read_one(value)
    schedule = _read_schedule(value)
    if isinstance(schedule, Piecewise):
        return schedule.with_(values=checked("values", list_of(read_one), schedule.values))
    for key, entry in schedule:
        if key in ("peak", "final"):  # every value lies between these and 0
            checked(key, read_one, entry)
    return schedule


def scheduled(read_one: Reader[float]) -> BeforeValidator:
    return BeforeValidator(lambda value: read_scheduled(value, read_one))


def read_batches(value: Any) -> Any:
    _require_piecewise(value, "batch sizes")
    return read_scheduled(value, whole(1))


def read_precisions(value: Any, read_one: Any) -> Any:
    """A precision, a list of precisions or a piecewise schedule."""
    if isinstance(value, Mapping) and not value.keys() & Piecewise.model_fields.keys():
        return read_one(value)
    _require_piecewise(value, "bits")
    return read_scheduled(value, read_one)


def _require_piecewise(value: Any, what: str) -> None:
    if isinstance(value, Mapping | Schedule) and isinstance(_read_schedule(value), _Shaped):
        raise InputError("schedule", f"{what} are whole numbers, so their only named schedule is piecewise")


def per_step(values: Any, steps: int, numbers: Arithmetic) -> Array:
    """A real setting at each step."""
    if isinstance(values, _Shaped | Piecewise):
        return values.rates(steps, numbers)
    return numbers.array(np.broadcast_to(values, steps))
