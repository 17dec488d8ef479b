"""The same process in float64, in compiled loops. numba is loaded when the first simulator is made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sgdlaws.sim import compiled
from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.precisions import describe_bits
from sgdlaws.sim.experiments.problems import has_closed_spectrum
from sgdlaws.sim.experiments.training import PLACES
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.numerics.spectra import Geometry
from sgdlaws.sim.simulators import timetable
from sgdlaws.sim.simulators.coupling import bits_to_resolve, coupled_processes, may_be_biased, samples_of
from sgdlaws.sim.simulators.fast_formats import RealRuns, Space, export_uniforms, needs_real_runs
from sgdlaws.sim.simulators.features import Features
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.limits import Progress, require_affordable

# Leaves 21 of float64's 53 bits between the rounding under study and the arithmetic's own.
MAX_FAST_BITS = 32
# These sizes decide which numbers a seed draws.
_CHUNK_ENTRIES, _LEAST_CHUNK = 2**11, 16
# One call of a kernel cannot be interrupted, and holds this much of the schedules and of the iterates.
_CALL_ENTRIES, _CALL_SAMPLES, _BLOCK_ENTRIES = 2**21, 2**14, 2**14


class Batches(NamedTuple):
    """Everything that is random in one step of many runs, indexed by run, sample and feature."""

    features: Array
    residuals: Array
    forward_uniforms: Array
    backward_uniforms: Array


class FastSimulator:
    """An experiment laid out in float64, ready to run on any data. Ask `require_affordable` first."""

    digits = None

    def __init__(self, experiment: Experiment, *, split: bool = False, shared_copy: bool = False) -> None:
        self.processes = coupled_processes(experiment, split, shared_copy)
        self.features = Features.of(experiment.problem)
        self._problem, self._training = experiment.problem, experiment.training
        self._distinct = list(dict.fromkeys(self.processes.values()))

        features, M, B = self.features, experiment.problem.features, self._training.batch
        deviation = features.residual_variance**0.5
        self._law = compiled.sampling.Law(features.scales, features.rotated, features.dense, deviation)
        shared_copy = bool(shared_copy or self._training.shared_copy)
        self._setting = compiled.descent.Setting(features.optimum, np.array(self._distinct), B, shared_copy)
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
        """Refuse more time, memory or precision than this engine has."""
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
        _require_resolved(experiment, split)

    def measure(self, seed: int, runs: range, progress: Progress | None = None) -> dict[str, Array]:
        """Each term's sample from each of these runs. A run that overflowed gives NaN or infinity."""
        state = self._start(len(runs))
        real = self._real_runs(state, self.draw_exports(seed, runs))
        for fraction in self._train_real(real, seed, runs) if real else self._train(state, seed, runs):
            if progress:
                progress(fraction)
        outputs = self._by_name(state.outputs) | (real.served_outputs if real else {})
        with np.errstate(over="ignore", invalid="ignore"):
            samples = samples_of(outputs, self.features.optimum, self.features.squared_norms, self._biased)
        return samples | (real.counts if real else {})

    def _train(self, state: compiled.descent.State, seed: int, runs: range) -> Iterator[float]:
        """Draws the samples and learns them. Yields the fraction that is done."""
        key, setting = compiled.streams.key_of(seed), self._setting
        space = state, *self._space(), np.empty((2, len(self.features.optimum)))
        for stretch, start, stop in self._windows(self._window):
            compiled.descent.draw_and_learn(self._law, key, runs.start, setting, stretch, start, stop, *space)
            yield stop / self._samples

    def _train_real(self, real: RealRuns, seed: int, runs: range) -> Iterator[float]:
        steps, space = self._training.steps, self._space()
        length = max(self._window // self._training.batch, 1)
        for first in range(0, steps, length):
            real.draw_and_step(self._law, seed, runs.start, range(first, min(first + length, steps)), space)
            yield min(first + length, steps) / steps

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
        B, M, learn = self._training.batch, len(self.features.optimum), compiled.descent.learn
        state, copies = self._start(runs), np.empty((2, M))
        shapes = [(runs, B, M), (runs, B), (runs, B, M), (runs, B, M)]
        real = self._real_runs(state, exports)
        for t, batch in zip(range(self._training.steps), batches, strict=True):
            if [np.shape(field) for field in batch] != shapes:  # the kernel checks no bounds
                raise InputError("batches", f"their fields must have the shapes {shapes}")
            fields = [np.array(field, dtype=np.float64, order="C").reshape(runs, -1) for field in batch]
            each_run = [compiled.sampling.Samples(*samples) for samples in zip(*fields, strict=True)]
            if real:
                real.step(t, each_run)
            else:
                stretch = self._stretch(range(t, t + 1))
                for run, samples in enumerate(each_run):
                    learn(self._setting, stretch, samples, t * B, (t + 1) * B, state, run, copies)
            if watch:
                watch(self._by_name(state.iterates) | (real.served_copies if real else {}))
        return self._by_name(state.outputs) | (real.served_outputs if real else {})

    def draw(self, seed: int, runs: range) -> Iterator[Batches]:
        """The very batches that `measure` trains these runs on."""
        B, steps = self._training.batch, self._training.steps
        chunks = self._chunks(seed, runs)
        held = next(chunks)
        for _ in range(steps):
            while held[0].shape[1] < B:
                held = [np.concatenate(parts, axis=1) for parts in zip(held, next(chunks), strict=True)]
            yield Batches(*(field[:, :B] for field in held))
            held = [field[:, B:] for field in held]

    def draw_exports(self, seed: int, runs: range) -> Iterator[Array]:
        """The very uniforms that `measure` rounds these runs' weights with."""
        return (
            export_uniforms(seed, runs, t, len(self.features.optimum)) for t in range(self._training.steps)
        )

    def _chunks(self, seed: int, runs: range) -> Iterator[list[Array]]:
        key, (samples, room) = compiled.streams.key_of(seed), self._space()
        for chunk in range(-(-self._samples // self._chunk)):
            fields = [np.empty((len(runs), field.size)) for field in samples]
            for run, *rows in zip(runs, *fields, strict=True):
                drawn = compiled.sampling.Samples(*rows)
                compiled.sampling.draw_chunk(self._law, key, run, chunk, drawn, room)
            z, forward, backward = (fields[k].reshape(len(runs), self._chunk, -1) for k in (0, 2, 3))
            yield [z, fields[1], forward, backward]

    def _start(self, runs: int) -> compiled.descent.State:
        return compiled.descent.State(*np.zeros((3, runs, len(self._distinct), len(self.features.optimum))))

    def _real_runs(self, state: compiled.descent.State, exports: Iterable[Array] | None) -> RealRuns | None:
        return RealRuns(self._training, self._setting, state, exports) if self._is_real else None

    def _windows(self, size: int) -> Iterator[tuple[compiled.descent.Stretch, int, int]]:
        """A run's samples, so many at a time: their schedules, and where they start and stop."""
        B = self._training.batch
        for start in range(0, self._samples, size):
            stop = min(start + size, self._samples)
            yield self._stretch(range(start // B, -(-stop // B))), start, stop

    def _stretch(self, steps: range) -> compiled.descent.Stretch:
        training = self._training
        rates, weights = timetable.rates(training, steps), timetable.weights(training, steps)
        return compiled.descent.Stretch(steps.start, rates, *timetable.spacings(training, steps), weights)

    def _space(self) -> Space:
        return compiled.sampling.new_space(self._chunk, len(self.features.optimum))

    def _by_name(self, vectors: Array) -> dict[str, Array]:
        return {name: vectors[:, self._distinct.index(p)].copy() for name, p in self.processes.items()}


def _require_resolved(experiment: Experiment, split: bool) -> None:
    limit = f"the fast engine's float64 resolves at most {MAX_FAST_BITS}; use the mpmath engine"
    for place in PLACES:
        if (finest := max(experiment.training.levels(place), default=0)) > MAX_FAST_BITS:
            raise InputError(f"training.{place}", f"asks for {describe_bits(finest)}, but {limit}")
    if (bits := bits_to_resolve(experiment, split)) > MAX_FAST_BITS:
        raise InputError("split", f"the cross term needs both passes' bits together, {bits}, but {limit}")
