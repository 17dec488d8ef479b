"""The same process in float64, in compiled loops. numba is loaded when the first simulator is made."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.formats import describe_bits
from sgdlaws.sim.experiments.problems import Geometry, has_closed_spectrum
from sgdlaws.sim.experiments.training import Bits
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import timetable
from sgdlaws.sim.simulators.coupling import bits_to_resolve, coupled_processes, may_be_biased, samples_of
from sgdlaws.sim.simulators.fast_formats import RealRuns, export_uniforms, needs_real_runs
from sgdlaws.sim.simulators.features import Features
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.limits import Progress, require_affordable

if TYPE_CHECKING:
    from sgdlaws.sim.compiled.descent import State, Stretch
    from sgdlaws.sim.compiled.sampling import Room, Samples

# Leaves 21 of float64's 53 bits between the rounding under study and the arithmetic's own.
MAX_FAST_BITS = 32
# These sizes decide which numbers a seed draws.
_CHUNK_ENTRIES, _LEAST_CHUNK = 2**11, 16
# One call of a kernel cannot be interrupted, and holds this much of the schedules and of the iterates.
_CALL_ENTRIES, _CALL_SAMPLES, _BLOCK_ENTRIES = 2**21, 2**14, 2**14
_Arrays = dict[str, Array]


class Batches(NamedTuple):
    """Everything that is random in one step of many runs, indexed by run, sample and feature."""

    features: Array
    residuals: Array
    forward_uniforms: Array
    backward_uniforms: Array


def round_array(z: Array, bits: Bits, uniforms: Array) -> Array:
    """The engine's stochastic rounding, entry by entry: up where the uniform is below z's position."""
    from sgdlaws.sim.compiled.descent import round_row

    out = np.empty(np.shape(z))
    round_row(_flat(z), timetable.spacing(bits), _flat(np.broadcast_to(uniforms, out.shape)), out.reshape(-1))
    return out


class FastSimulator:
    """An experiment laid out in float64, ready to run on any data."""

    digits = None

    def __init__(self, experiment: Experiment, *, split: bool = False, shared_copy: bool = False) -> None:
        require_resolved(experiment, split)
        self.require_affordable(experiment, 1, split)
        self.processes = coupled_processes(experiment, split, shared_copy)
        self.features = Features.of(experiment.problem)
        self._problem, self._training = experiment.problem, experiment.training
        self._distinct = list(dict.fromkeys(self.processes.values()))

        from sgdlaws.sim.compiled.descent import Setting
        from sgdlaws.sim.compiled.sampling import Law

        features, M, B = self.features, experiment.problem.features, self._training.batch
        self._law = Law(features.scales, features.rotated, features.dense, features.residual_variance**0.5)
        shared_copy = bool(shared_copy or self._training.shared_copy)
        self._setting = Setting(features.optimum, np.array(self._distinct), B, shared_copy)
        self._is_real, self._biased = needs_real_runs(self._training), may_be_biased(experiment, shared_copy)
        self._samples = self._training.steps * B
        self._chunk = -(-min(max(_CHUNK_ENTRIES // M, _LEAST_CHUNK), self._samples) // 2) * 2
        self._window = max(min(_CALL_ENTRIES // M, _CALL_SAMPLES) // self._chunk, 1) * self._chunk
        self.runs_per_block = max(min(_CALL_ENTRIES // (self._samples * M), _BLOCK_ENTRIES // M), 1)

    @cached_property
    def geometry(self) -> Geometry:
        return self._problem.geometry()

    @staticmethod
    def require_affordable(experiment: Experiment, runs: int, split: bool) -> None:
        M, training = experiment.problem.features, experiment.training
        entry = (1e-8 if split else 8e-9) + (0 if has_closed_spectrum(experiment.problem) else 2e-10 * M)
        is_real = needs_real_runs(training)
        entry += 1.5e-8 if is_real else 0
        require_affordable(
            "runs, training.steps, training.batch and problem.features",
            "use fewer, or compute the risk exactly",
            seconds=runs * (training.steps * training.batch + _LEAST_CHUNK) * (M + 12) * entry,
            size=48 * training.batch * M if is_real else 0,  # a scale needs the whole batch at once
        )

    def measure(self, seed: int, runs: range, progress: Progress | None = None) -> dict[str, Array]:
        """Each term's sample from each of these runs. A run that overflowed gives NaN or infinity."""
        outputs, counts = (self._real_outputs if self._is_real else self._outputs)(seed, runs, progress)
        with np.errstate(over="ignore", invalid="ignore"):
            return (
                samples_of(outputs, self.features.optimum, self.features.squared_norms, self._biased) | counts
            )

    def _outputs(self, seed: int, runs: range, progress: Progress | None) -> tuple[_Arrays, _Arrays]:
        from sgdlaws.sim.compiled.descent import draw_and_learn
        from sgdlaws.sim.compiled.streams import key_of

        key, state, B = key_of(seed), self._start(len(runs)), self._training.batch
        space = *self._space(), np.empty((2, len(self.features.optimum)))
        for start in range(0, self._samples, self._window):
            stop = min(start + self._window, self._samples)
            stretch = self._stretch(range(start // B, -(-stop // B)))
            draw_and_learn(self._law, key, runs.start, self._setting, stretch, start, stop, state, *space)
            if progress:
                progress(stop / self._samples)
        return self._by_name(state.outputs), {}

    def _real_outputs(self, seed: int, runs: range, progress: Progress | None) -> tuple[_Arrays, _Arrays]:
        state, steps, space = self._start(len(runs)), self._training.steps, self._space()
        real, length = (
            RealRuns(self._training, self._setting, state),
            max(self._window // self._training.batch, 1),
        )
        for first in range(0, steps, length):
            real.draw_and_step(self._law, seed, runs.start, range(first, min(first + length, steps)), *space)
            if progress:
                progress(min(first + length, steps) / steps)
        return self._by_name(state.outputs) | real.served_outputs, real.counts

    def run(
        self,
        batches: Iterable[Batches],
        runs: int,
        watch: Callable[[dict[str, Array]], None] | None = None,
        exports: Iterable[Array] | None = None,
    ) -> dict[str, Array]:
        """Train every process on the same batches. Returns the outputs by process, with one row a run.

        `watch` is shown the iterates, in the same form, after each step. With weight_bits, "served" is
        the copy of "rounded", and `exports` has each step's uniforms for it, indexed by run and weight.
        """
        from sgdlaws.sim.compiled.descent import learn
        from sgdlaws.sim.compiled.sampling import Samples

        B, M = self._training.batch, len(self.features.optimum)
        state, copies = self._start(runs), np.empty((2, M))
        shapes = [(runs, B, M), (runs, B), (runs, B, M), (runs, B, M)]
        real = RealRuns(self._training, self._setting, state, exports) if self._is_real else None
        for t, batch in zip(range(self._training.steps), batches, strict=True):
            if [np.shape(field) for field in batch] != shapes:  # the kernel checks no bounds
                raise InputError("batches", f"their fields must have the shapes {shapes}")
            fields = [_flat(field).reshape(runs, -1) for field in batch]
            each_run = [Samples(*samples) for samples in zip(*fields, strict=True)]
            if real:
                real.step(t, each_run)
            else:
                stretch = self._stretch(range(t, t + 1))
                for run, samples in enumerate(each_run):
                    learn(self._setting, stretch, samples, t * B, (t + 1) * B, state, run, copies)
            if watch:
                watch(self._by_name(state.iterates) | (real.served_copies if real else {}))
        return self._by_name(state.outputs) | (real.served_outputs if real else {})

    def draw(self, seed: int, runs: range, progress: Progress | None = None) -> Iterator[Batches]:
        """The very batches that `measure` trains these runs on."""
        B, steps = self._training.batch, self._training.steps
        chunks = self._chunks(seed, runs)
        held = next(chunks)
        for t in range(steps):
            while held[0].shape[1] < B:
                held = [np.concatenate(parts, axis=1) for parts in zip(held, next(chunks), strict=True)]
            yield Batches(*(field[:, :B] for field in held))
            held = [field[:, B:] for field in held]
            if progress:
                progress((t + 1) / steps)

    def draw_exports(self, seed: int, runs: range) -> Iterator[Array]:
        """The very uniforms that `measure` rounds these runs' weights with."""
        return (
            export_uniforms(seed, runs, t, len(self.features.optimum)) for t in range(self._training.steps)
        )

    def _chunks(self, seed: int, runs: range) -> Iterator[list[Array]]:
        from sgdlaws.sim.compiled.sampling import Samples, draw_chunk
        from sgdlaws.sim.compiled.streams import key_of

        key, (samples, room) = key_of(seed), self._space()
        for chunk in range(-(-self._samples // self._chunk)):
            fields = [np.empty((len(runs), field.size)) for field in samples]
            for run, *rows in zip(runs, *fields, strict=True):
                draw_chunk(self._law, key, run, chunk, Samples(*rows), room)
            z, forward, backward = (fields[k].reshape(len(runs), self._chunk, -1) for k in (0, 2, 3))
            yield [z, fields[1], forward, backward]

    def _start(self, runs: int) -> "State":
        from sgdlaws.sim.compiled.descent import State

        return State(*np.zeros((3, runs, len(self._distinct), len(self.features.optimum))))

    def _stretch(self, steps: range) -> "Stretch":
        from sgdlaws.sim.compiled.descent import Stretch

        training = self._training
        rates, weights = timetable.rates(training, steps), timetable.weights(training, steps)
        return Stretch(steps.start, rates, *timetable.spacings(training, steps), weights)

    def _space(self) -> "tuple[Samples, Room]":
        from sgdlaws.sim.compiled.sampling import new_space

        return new_space(self._chunk, len(self.features.optimum))

    def _by_name(self, vectors: Array) -> dict[str, Array]:
        return {name: vectors[:, self._distinct.index(p)].copy() for name, p in self.processes.items()}


def _flat(values: Array) -> Array:
    return np.array(values, dtype=np.float64, order="C").reshape(-1)


def require_resolved(experiment: Experiment, split: bool) -> None:
    limit = f"the fast engine's float64 resolves at most {MAX_FAST_BITS}; use the mpmath engine"
    training = experiment.training
    for field, levels in (
        ("forward_bits", training.forward_levels),
        ("backward_bits", training.backward_levels),
        ("weight_bits", training.weight_levels),
    ):
        if levels and levels[-1] > MAX_FAST_BITS:
            raise InputError(f"training.{field}", f"asks for {describe_bits(levels[-1])}, but {limit}")
    if (bits := bits_to_resolve(experiment, split)) > MAX_FAST_BITS:
        raise InputError("split", f"the cross term needs both passes' bits together, {bits}, but {limit}")
