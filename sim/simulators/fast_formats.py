"""The fast engine's runs with real formats, scales or served weights."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from sgdlaws.sim import compiled
from sgdlaws.sim.experiments.precisions import Precision, as_rounding, read_rounding
from sgdlaws.sim.experiments.roundings import Rounding
from sgdlaws.sim.experiments.training import PLACES, Training
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import timetable
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked

Space: TypeAlias = "tuple[compiled.sampling.Samples, compiled.sampling.Room]"


def needs_real_runs(training: Training) -> bool:
    """Plain numbers of bits in the two passes have a faster kernel of their own."""
    passes = (*training.distinct("forward_bits"), *training.distinct("backward_bits"))
    return bool(training.weight_levels) or any(isinstance(value, Rounding) for value in passes)


def round_tensor(values: Any, rounding: Any, uniforms: Any = None) -> Array:
    """The engine's rounding of a vector, or of a matrix with a row for each sample.

    Stochastic rounding needs `uniforms` on [0, 1), which broadcast to the values.
    """
    precision = checked("rounding", read_rounding, rounding)
    tensor = np.array(values, dtype=np.float64, order="C")
    if tensor.ndim not in (1, 2) or not tensor.size:
        raise InputError("values", f"must be a vector or a matrix, not of shape {tensor.shape}")
    if uniforms is None and _is_random(precision):
        raise InputError("uniforms", "is missing, and stochastic rounding needs it")
    draws, out = np.zeros((2, *tensor.shape))
    draws[...] = 0 if uniforms is None else uniforms
    flat, room, rule = tensor.reshape(-1), np.empty(tensor.size), _rule(precision)
    compiled.scaling.round_tensor(flat, tensor.shape[-1], rule, draws.reshape(-1), room, out.reshape(-1))
    return np.asarray(out)


def export_uniforms(seed: int, runs: range, step: int, size: int) -> Array:
    """Those that round the weights after one step, with a row for each run."""
    key, room = compiled.streams.key_of(seed), compiled.sampling.new_space(1, size)[1]
    uniforms = np.empty((len(runs), size))
    for run, row in zip(runs, uniforms, strict=True):
        compiled.real_descent.draw_export(key, run, step, room, row)
    return uniforms


class RealRuns:
    """Some runs under way. It moves `state` along, and holds what a step of `real_descent` needs besides."""

    def __init__(
        self,
        training: Training,
        setting: compiled.descent.Setting,
        state: compiled.descent.State,
        exports: Iterable[Array] | None = None,
    ) -> None:
        self._training, self._setting, self._state = training, setting, state
        precisions = list(dict.fromkeys(value for place in PLACES for value in training.distinct(place)))
        self._number_of = {precision: number for number, precision in enumerate(precisions)}
        self._rules = np.array([_rule(precision) for precision in precisions])
        self._serves, self._exports = bool(training.weight_levels), iter(() if exports is None else exports)
        self._draws_exports = any(map(_is_random, training.distinct("weight_bits")))

        runs, _, M = state.iterates.shape
        z, forward, backward, *copies_and_scales = np.zeros((6, training.batch * M))
        self._batch = compiled.sampling.Samples(z, np.zeros(training.batch), forward, backward)
        self._bench = compiled.real_descent.Bench(*copies_and_scales, *np.zeros((3, M)))
        self._serving = compiled.real_descent.Serving(*np.zeros((6, runs, M)))

    def draw_and_step(
        self, law: compiled.sampling.Law, seed: int, first_run: int, steps: range, room: Space
    ) -> None:
        key, table, draws = compiled.streams.key_of(seed), self._timetable(steps), self._draws_exports
        space = self._state, self._serving, *room, self._batch, self._bench
        compiled.real_descent.draw_and_step(law, key, first_run, self._setting, table, draws, *space)

    def step(self, t: int, batches: Sequence[compiled.sampling.Samples]) -> None:
        """Step t on the caller's data, with a batch for each run."""
        table, shape = self._timetable(range(t, t + 1)), self._serving.copies.shape
        uniforms = next(self._exports, np.empty(0)) if self._draws_exports else np.zeros(shape)
        if np.shape(uniforms) != shape:
            raise InputError("exports", f"stochastic weights need uniforms of shape {shape} for each step")
        state, serving, bench = self._state, self._serving, self._bench
        for run, batch in enumerate(batches):
            bench.uniforms[:] = uniforms[run]
            compiled.real_descent.step(self._setting, table, 0, batch, state, serving, run, bench)

    @property
    def served_copies(self) -> dict[str, Array]:
        return {"served": self._serving.copies.copy()} if self._serves else {}

    @property
    def served_outputs(self) -> dict[str, Array]:
        return {"served": self._serving.outputs.copy()} if self._serves else {}

    @property
    def counts(self) -> dict[str, Array]:
        """Each finished run's `changed` and `lag`."""
        totals = {"changed": self._serving.changes, "lag": self._serving.total_ages} if self._serves else {}
        return {term: total.mean(axis=1) / self._training.steps for term, total in totals.items()}

    def _timetable(self, steps: range) -> compiled.real_descent.Timetable:
        training = self._training
        rates, weights = timetable.rates(training, steps), timetable.weights(training, steps)
        choices = timetable.choices(training, steps, self._number_of)
        return compiled.real_descent.Timetable(steps.start, rates, weights, choices, self._rules)


def _is_random(precision: Precision) -> bool:
    return precision is not None and as_rounding(precision).mode == "stochastic"


def _rule(precision: Precision) -> Array:
    scaling = compiled.scaling
    if precision is None:
        return np.array(scaling.Rule(), dtype=float)
    rounding = as_rounding(precision)
    size, scale = rounding.block_size, "float32" if rounding.scale == "tensor" else rounding.scale
    tall, wide = (0, 0) if size is None else (size, 1) if rounding.along == "batch" else (1, size)
    rule = scaling.Rule(
        method=getattr(scaling, (rounding.scheme if rounding.random_bits else rounding.mode).upper()),
        epsilon=timetable.spacing(rounding.bits),
        least_normal=max(rounding.grid.least_normal, scaling.TINY),
        largest=rounding.grid.largest,
        levels=2.0 ** (rounding.random_bits or 0),
        scale=getattr(scaling, (scale or "unscaled").upper()),
        tall=tall,
        wide=wide,
    )
    return np.array(rule, dtype=float)
