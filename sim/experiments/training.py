"""How a model is trained: the length, the batch, the optimiser, the rounding and the output."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Annotated, Any, Literal, Self, TypeAlias

from pydantic import BeforeValidator, SkipValidation, model_validator

from sgdlaws.sim.experiments import sites
from sgdlaws.sim.experiments.named_optimizers import (
    SETTINGS,
    SGD,
    AnyOptimizer,
    NamedOptimizer,
    ScheduleFree,
    fields_of,
    read_optimizer,
)
from sgdlaws.sim.experiments.optimizers import Optimizer
from sgdlaws.sim.experiments.precisions import Nickname, Precision, bits_of
from sgdlaws.sim.experiments.roundings import Rounding
from sgdlaws.sim.experiments.schedules import (
    Piecewise,
    RateSchedule,
    Schedule,
    Step,
    per_step,
    read_batches,
    read_precisions,
    scheduled,
)
from sgdlaws.sim.numerics.arithmetic import Array, arithmetic
from sgdlaws.sim.numerics.sequences import RateSpan, mean_weights, moving_average_weights, runs_of
from sgdlaws.sim.validation.description import Description
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import (
    below_one,
    checked,
    finite,
    flag,
    list_of,
    non_negative,
    one_of,
    optional,
    spelling,
    whole,
)
from sgdlaws.sim.validation.limits import MAX_STEPS, require_at_most

Bits: TypeAlias = int | None
"""Significand bits with the leading one, or None for no rounding."""

Output: TypeAlias = Literal["last", "uniform", "tail", "ema"]
Precisions: TypeAlias = Precision | Sequence[Precision] | Piecewise
PLACES = tuple(site.field for site in sites.SITES)
_SETTING_OF = {"tail": "tail_from", "ema": "decay"}
# The readers check everything, and pydantic's own validation would turn a `Nickname` into a plain number.
_Precisions = Annotated[Precisions, SkipValidation]


def _at(site: sites.Site) -> BeforeValidator:
    return BeforeValidator(lambda value: read_precisions(value, site.read))


class Training(Description):
    """From v_0 = `start`, or zero, each step t = 0..steps−1 draws `batch` fresh samples. Their gradient is

        g(v) = (1/B) Σ_i Q_backward(z_i) (Q_forward(z_i)·v − y_i)

    where the two Q round every coordinate stochastically and independently. Plain SGD takes
    v_{t+1} = v_t − η_t g(v_t), and an `optimizer` takes any other step. The simulators also take any
    `Rounding` for Q, one `shared_copy` of the features for both passes, and the other `sites` of rounding.
    """

    steps: Annotated[int, BeforeValidator(whole(1))]
    batch: Annotated[int | Sequence[int] | Piecewise, BeforeValidator(read_batches)] = 1
    lr: Annotated[float | Sequence[float] | RateSchedule, scheduled(non_negative)]
    forward_bits: Annotated[_Precisions, _at(sites.FORWARD)] = None
    backward_bits: Annotated[_Precisions, _at(sites.BACKWARD)] = None
    weight_bits: Annotated[_Precisions, _at(sites.SERVED)] = None
    shared_copy: Annotated[bool, BeforeValidator(flag)] = False
    output: Annotated[Output, BeforeValidator(one_of("last", "uniform", "tail", "ema"))] = "last"
    tail_from: Annotated[int | None, BeforeValidator(optional(whole(0)))] = None
    decay: Annotated[float | None, BeforeValidator(optional(below_one))] = None
    gradient_bits: Annotated[_Precisions, _at(sites.GRADIENT)] = None
    master_bits: Annotated[_Precisions, _at(sites.MASTER)] = None
    state_bits: Annotated[_Precisions, _at(sites.STATE)] = None
    start: Annotated[Sequence[float] | None, BeforeValidator(optional(list_of(finite)))] = None
    optimizer: Annotated[AnyOptimizer, BeforeValidator(read_optimizer)] = SGD()

    @model_validator(mode="after")
    def _schedules_fit(self) -> Self:
        schedules = {field: getattr(self, field) for field in ("lr", "batch", *PLACES)}
        if isinstance(self.optimizer, NamedOptimizer):
            schedules |= {f"optimizer.{key}": value for key, value in self.optimizer.settings.items()}
        for field, schedule in schedules.items():
            if isinstance(schedule, Schedule):
                checked(field, schedule.require_fits, self.steps)
            elif isinstance(schedule, Sequence) and len(schedule) != self.steps:
                raise InputError(field, f"has {len(schedule)} entries, but there are {self.steps} steps")
        return self

    @model_validator(mode="after")
    def _sites_exist(self) -> Self:
        optimizer = self.optimizer
        has_none = optimizer.momentum == 0 if isinstance(optimizer, SGD) else self.states == 1
        if has_none and self.levels("state_bits"):
            raise InputError("state_bits", "this optimizer has no state but the weights; see master_bits")
        if isinstance(optimizer, ScheduleFree) and self.weight_levels:
            raise sites.not_at_model(optimizer.name, "weight_bits")
        return self

    @model_validator(mode="after")
    def _one_copy_suits_both_passes(self) -> Self:
        if self.shared_copy and not self.passes_are_alike:
            raise InputError("shared_copy", "one copy needs equal bits and settings in both passes")
        return self

    @model_validator(mode="after")
    def _output_is_complete(self) -> Self:
        for output, setting in _SETTING_OF.items():
            if self.output == output and getattr(self, setting) is None:
                raise InputError(setting, f'is missing, and output = "{output}" needs it')
            if self.output != output and getattr(self, setting) is not None:
                raise InputError(setting, f'is only for output = "{output}", not "{self.output}"')
        if self.tail_from is not None and self.tail_from >= self.steps:
            last = self.steps - 1
            raise InputError("tail_from", f"{self.tail_from} is past the end; the tail's last step is {last}")
        return self

    def with_(self, **changes: Any) -> Self:
        """A checked copy with some fields, or settings of a named optimiser, changed.

        A new output drops the old one's setting.
        """
        if settings := {key: changes.pop(key) for key in SETTINGS if key in changes}:
            given = changes.get("optimizer", self.optimizer)
            if isinstance(given, Optimizer):
                raise InputError(min(settings), f"is for a named optimizer, and {given.name} is your own")
            changes["optimizer"] = {**checked("optimizer", fields_of, given), **settings}
        if spelling(str(changes.get("output", self.output))) != self.output:
            changes = dict.fromkeys(_SETTING_OF.values()) | changes
        return super().with_(**changes)

    def rates(self, digits: int | None = None) -> Array:
        """η_0..η_{T−1}."""
        self.require_steppable()
        with arithmetic(digits) as numbers:
            return per_step(self.lr, self.steps, numbers)

    def batches(self) -> Sequence[int]:
        """B_0..B_{T−1}."""
        self.require_steppable()
        return self._per_step(self.batch)

    def rule(self, digits: int | None = None) -> Optimizer:
        """The optimiser's step, with any settings in place."""
        if isinstance(self.optimizer, Optimizer):
            return self.optimizer
        self.require_steppable()
        with arithmetic(digits) as numbers:
            return self.optimizer.laid_out(self.steps, numbers)

    def precisions(self) -> list[tuple[Bits, Bits]]:
        """The forward and backward bits of each step. Refused unless they say all about the training."""
        self.require_covered()
        self.require_steppable()
        forward, backward = (map(bits_of, self._per_step(getattr(self, place))) for place in PLACES[:2])
        return list(zip(forward, backward, strict=True))

    def roundings(self) -> list[tuple[Precision, ...]]:
        """How each step rounds at each of `PLACES`."""
        self.require_steppable()
        return list(zip(*(self._per_step(getattr(self, place)) for place in PLACES), strict=True))

    def weights(self, digits: int | None = None) -> Array:
        """w_0..w_T, which sum to 1. The output is Σ w_t v_t."""
        self.require_steppable()
        T = self.steps
        with arithmetic(digits) as numbers:
            if self.decay is not None:
                return moving_average_weights(T + 1, self.decay, numbers)
            start, stop = (T, T + 1) if self.output == "last" else (self.tail_from or 0, T)
            return mean_weights(T + 1, start, stop, numbers)

    def rate_spans(self) -> list[RateSpan]:
        """The rates of a run of any length, as its constant and its smooth stretches in order."""
        if isinstance(self.lr, Schedule):
            return [span for span in self.lr.spans(self.steps) if span.length]
        return [RateSpan(*run) for run in self._runs(self.lr)]

    def precision_runs(self) -> tuple[list[tuple[int, Bits]], list[tuple[int, Bits]]]:
        """The forward and the backward bits of a run of any length, as pairs of a length and a precision."""
        self.require_rounding_of_theory()
        return self._runs(self.forward_bits), self._runs(self.backward_bits)

    def distinct(self, place: str) -> list[Precision]:
        """The precisions that one of `PLACES` is given, in order and without repeats."""
        return list(dict.fromkeys(_values(getattr(self, place))))

    def levels(self, place: str) -> tuple[int, ...]:
        """The numbers of bits that one of `PLACES` is rounded to, ascending. Empty if it is exact."""
        counts = map(bits_of, set(_values(getattr(self, place))))
        return tuple(sorted({int(count) for count in counts if count is not None}))

    @property
    def peak_rate(self) -> float:
        if isinstance(self.lr, Step):
            return self.lr.peak
        if isinstance(self.lr, Sequence):
            return max(self.lr)
        return max(span.peak for span in self.rate_spans())

    @property
    def forward_levels(self) -> tuple[int, ...]:
        return self.levels("forward_bits")

    @property
    def backward_levels(self) -> tuple[int, ...]:
        return self.levels("backward_bits")

    @property
    def weight_levels(self) -> tuple[int, ...]:
        return self.levels("weight_bits")

    @property
    def is_rounded(self) -> bool:
        return any(map(self.levels, PLACES))

    @property
    def rounded_vectors(self) -> list[sites.Site]:
        """The sites in use, other than the two passes."""
        return [site for site in sites.SITES if site.departure and self.levels(site.field)]

    @property
    def states(self) -> int:
        """How many vectors the optimiser keeps."""
        return (self.optimizer if isinstance(self.optimizer, Optimizer) else self.optimizer.function).states

    @property
    def batch_sizes(self) -> tuple[int, ...]:
        """Those in use, ascending."""
        return tuple(sorted({size for _, size in self._runs(self.batch)}))

    @property
    def batch_size(self) -> int:
        """The batch, for whatever needs a constant one."""
        size, *others = self.batch_sizes
        if others:
            raise InputError("training.batch", "this holds for a constant batch only")
        return size

    @property
    def samples(self) -> int:
        return sum(length * size for length, size in self._runs(self.batch))

    @property
    def passes_are_alike(self) -> bool:
        forward, backward = (
            [(sum(n for n, _ in group), value) for value, group in groupby(runs, key=lambda run: run[1])]
            for runs in (self._runs(self.forward_bits), self._runs(self.backward_bits))
        )
        return forward == backward

    @property
    def is_plain(self) -> bool:
        """Whether this is plain SGD from zero with a constant batch, however it rounds."""
        return next(self._elaborations(), None) is None

    @property
    def takes_plain_steps(self) -> bool:
        """Whether it is plain, and rounds neither its gradient nor its weights in place."""
        return self.is_plain and not any(site.vectors for site in self.rounded_vectors)

    @property
    def is_covered(self) -> bool:
        """Whether this is the process of the bounds and the laws."""
        return self.is_plain and self.rounds_as_in_theory

    @property
    def rounds_as_in_theory(self) -> bool:
        return next(self._departures(), None) is None

    @property
    def caveats(self) -> tuple[str, ...]:
        """A sentence for each narrow format whose short name was taken for its bits alone."""
        values = (*_values(self.forward_bits), *_values(self.backward_bits))
        nicknames = {value.name: value for value in values if isinstance(value, Nickname)}
        return tuple(filter(None, (nickname.caveat for nickname in nicknames.values())))

    def require_covered(self) -> None:
        """Refuse all but the process of the bounds and the laws."""
        self.require_plain()
        self.require_rounding_of_theory()

    def require_plain(self, what: str = "this") -> None:
        for field, scope in self._elaborations():
            instead = "risk, simulate, compare and sweep take any optimizer, start and batch"
            raise InputError(f"training.{field}", f"{what} holds for plain SGD {scope}; {instead}")

    def _elaborations(self) -> Iterator[tuple[str, str]]:
        optimizer = self.optimizer
        if not (isinstance(optimizer, SGD) and optimizer.momentum == optimizer.weight_decay == 0):
            yield "optimizer", "only"
        if any(self.start or ()):
            yield "start", "from zero only"
        if not isinstance(self.batch, int) and len(self.batch_sizes) > 1:
            yield "batch", "with a constant batch only"

    def require_rounding_of_theory(self) -> None:
        """Refuse what only the simulators can run."""
        for field, why, instead in self._departures():
            raise InputError(f"training.{field}", f"{why}; use simulate or compare, or {instead}")

    def _departures(self) -> Iterator[tuple[str, str, str]]:
        for place in PLACES[:2]:
            for value in self.distinct(place):
                if isinstance(value, Rounding):
                    yield place, str(value.departure), f"write {value.bits} for the theory at as many bits"
        for site in self.rounded_vectors:
            yield site.field, str(site.departure), "leave it out"
        if self.shared_copy and self.forward_levels:
            why = "the theory needs two independent copies, and one biases the gradient"
            yield "shared_copy", why, "leave it out"

    def require_steppable(self) -> None:
        require_at_most("training.steps", self.steps, MAX_STEPS)

    def _runs(self, values: Any) -> list[tuple[int, Any]]:
        if isinstance(values, Piecewise):
            return [run for run in values.runs(self.steps) if run[0]]
        return runs_of(values) if isinstance(values, Sequence) else [(self.steps, values)]

    def _per_step(self, values: Any) -> Sequence[Any]:
        if isinstance(values, Piecewise):
            return values.per_step(self.steps)
        return values if isinstance(values, Sequence) else [values] * self.steps


def _values(bits: Precisions) -> Sequence[Precision]:
    return bits.values if isinstance(bits, Piecewise) else bits if isinstance(bits, Sequence) else [bits]
