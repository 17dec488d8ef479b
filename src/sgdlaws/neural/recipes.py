"""What a layer rounds in each pass, and at which steps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from sgdlaws.sim.experiments import InputError, Rounding, describe_bits
from sgdlaws.sim.experiments.precisions import as_rounding, read_rounding
from sgdlaws.sim.validation.fields import checked, refusal, whole

PASSES = ("forward", "backward", "gradient")

Fixed: TypeAlias = Rounding | int | str | None
Scheduled: TypeAlias = Fixed | Mapping[int, Fixed] | Callable[[int], Fixed]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Each pass takes a number of bits, a `Rounding` or its spelling, None for no rounding, or a schedule.

    A name, such as "fp4" or "e4m3:tensor:nearest", is the real format with its range.
    A schedule is a dict from the step at which each of those starts, or a function of the step.
    """

    forward: Scheduled = None  # the input, in the product that makes the output
    backward: Scheduled = None  # the input again, independently, in the weight's gradient
    gradient: Scheduled = None  # the output's gradient, in the input's and the weight's
    in_eval: bool = False  # the risk is defined with exact features, so by default `eval()` rounds nothing

    def __post_init__(self) -> None:
        for name in PASSES:
            object.__setattr__(self, name, checked(name, _read_scheduled, getattr(self, name)))
        if not isinstance(self.in_eval, bool):
            raise InputError("in_eval", refusal("True or False", self.in_eval).cause)

    def __repr__(self) -> str:
        def spelt(value: Any) -> Any:
            if isinstance(value, Mapping):
                return {start: spelt(each) for start, each in value.items()}
            return describe_bits(read_rounding(value)) if isinstance(value, Rounding) else value

        return f"Recipe({', '.join(f'{name}={spelt(value)}' for name, value in vars(self).items() if value)})"

    def at(self, step: int | None) -> tuple[Rounding | None, ...]:
        """The rounding of each pass at this step."""
        return tuple(self._pass_at(name, step) for name in PASSES)

    def _pass_at(self, name: str, step: int | None) -> Rounding | None:
        value = getattr(self, name)
        if value is None or isinstance(value, Rounding):
            return value
        if step is None:
            raise InputError(name, "follows a schedule, so call set_step(model, step) before each step")
        chosen = value(step) if callable(value) else value[max(start for start in value if start <= step)]
        return checked(f"{name}[{step}]", _read_fixed, chosen)


def read_recipe(value: Any) -> Recipe:
    if value is not None and not isinstance(value, Recipe):
        raise refusal("a Recipe, such as Recipe(forward=4, backward=4), or None", value)
    return value or Recipe()


def _read_fixed(value: Any) -> Rounding | None:
    if (precision := read_rounding(value)) is None:
        return None
    rounding = as_rounding(precision)
    if rounding.mode == "error_feedback":
        raise InputError("mode", "error_feedback is for served weights; each step's features are new")
    return rounding


def _read_scheduled(value: Any) -> Scheduled:
    if isinstance(value, Mapping):
        pieces = {
            checked("step", whole(0), start): checked(f"[{start}]", _read_fixed, each)
            for start, each in value.items()
        }
        if 0 not in pieces:
            raise InputError("", "a schedule must say what happens from step 0")
        return pieces
    return value if callable(value) and not isinstance(value, type) else _read_fixed(value)
