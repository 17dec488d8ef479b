"""The fast engine's real formats, scales and served weights."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from sgdlaws.sim import compiled
from sgdlaws.sim.experiments.precisions import Precision, as_rounding, read_rounding
from sgdlaws.sim.experiments.roundings import Rounding
from sgdlaws.sim.experiments.training import PLACES, Training
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import timetable
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked


class Unlimited(Rounding):
    """A format that keeps its scale but loses an end of its range, to measure what that end costs.

    Only this engine knows the two fields, and no file holds them.
    """

    clips: bool = True
    underflows: bool = True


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
    draws = np.zeros_like(tensor)
    draws[...] = 0 if uniforms is None else uniforms
    rounded = round_each(tensor.reshape(1, -1), tensor.shape[-1], _rule(precision), draws.reshape(1, -1))
    return rounded.reshape(tensor.shape)


def round_each(tensors: Array, width: int, rule: Array, uniforms: Array) -> Array:
    """Each row is one tensor, laid out in lines of this width."""
    if rule[0] == compiled.scaling.EXACT:
        return tensors
    out, room = np.empty(tensors.shape), np.empty(tensors.shape[1])
    compiled.blocks.round_each(tensors, width, rule, np.ascontiguousarray(uniforms), room, out)
    return out


class ServedCopies:
    """The rounded copies of some runs' masters, and the kernels' room for rounding a batch of this size."""

    def __init__(self, training: Training, start: Array, batch: int = 1) -> None:
        self._steps, M = training.steps, start.shape[1]
        self.arrays = compiled.real_descent.Serving(*np.zeros((6, *start.shape)))
        self.arrays.copies[:], self.arrays.outputs[:] = start, start * timetable.first_weight(training)
        self.bench = compiled.real_descent.Bench(*np.zeros((3, batch * M)), *np.zeros((3, M)))

    def export(self, masters: Array, rule: Array, uniforms: Array, weight: float) -> None:
        compiled.blocks.export_each(masters, rule, uniforms, weight, self.arrays, self.bench)

    @property
    def counts(self) -> dict[str, Array]:
        """Each finished run's `changed` and `lag`."""
        totals = {"changed": self.arrays.changes, "lag": self.arrays.total_ages}
        return {term: total.mean(axis=1) / self._steps for term, total in totals.items()}


def timetables(training: Training, length: int) -> Iterator[compiled.real_descent.Timetable]:
    """The schedules of a run, so many steps at a time."""
    precisions = list(dict.fromkeys(value for place in PLACES for value in training.distinct(place)))
    number_of = {precision: number for number, precision in enumerate(precisions)}
    rules = np.array([_rule(precision) for precision in precisions])
    for first in range(0, training.steps, length):
        steps = range(first, min(first + length, training.steps))
        rates, weights = timetable.rates(training, steps), timetable.weights(training, steps)
        choices = timetable.choices(training, steps, number_of)
        yield compiled.real_descent.Timetable(first, rates, weights, choices, rules)


def draws_exports(training: Training) -> bool:
    """Whether rounding its vectors takes random numbers."""
    return any(_is_random(x) for site in training.rounded_vectors for x in training.distinct(site.field))


def _is_random(precision: Precision) -> bool:
    return precision is not None and as_rounding(precision).mode == "stochastic"


def _rule(precision: Precision) -> Array:
    scaling = compiled.scaling
    if precision is None:
        return np.array(scaling.Rule(), dtype=float)
    rounding = as_rounding(precision)
    size, scale = rounding.block_size, "float32" if rounding.scale == "tensor" else rounding.scale
    tall, wide = (0, 0) if size is None else (size, 1) if rounding.along == "batch" else (1, size)
    clips, underflows = (getattr(rounding, end, True) for end in ("clips", "underflows"))
    rule = scaling.Rule(
        method=getattr(scaling, (rounding.scheme if rounding.random_bits else rounding.mode).upper()),
        epsilon=timetable.spacing(rounding.bits),
        least_normal=max(rounding.grid.least_normal * underflows, scaling.TINY),
        largest=rounding.grid.largest,
        levels=2.0 ** (rounding.random_bits or 0),
        scale=getattr(scaling, (scale or "unscaled").upper()),
        tall=tall,
        wide=wide,
        ceiling=rounding.grid.largest if clips else np.inf,
    )
    return np.array(rule, dtype=float)
