"""Arrays in memory as a table."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from sgdlaws.data.columns import Choice, Columns, Table
from sgdlaws.data.limits import MAX_MAGNITUDE, require_size
from sgdlaws.data.options import Options
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.numerics.arithmetic import Array


def table_shape(shape: tuple[int, ...]) -> tuple[int, int]:
    """The last axis is the columns, and the others together are the rows. A vector is one column."""
    return (math.prod(shape[:-1]), shape[-1]) if len(shape) > 1 else (math.prod(shape), 1)


def read_array(source: str, data: Any, options: Options) -> Table:
    """From anything that NumPy can read. A data frame or a structured array gives its names."""
    values, notes = _as_array(source, data), []
    if fields := values.dtype.names:
        if any(values.dtype[field].shape or values.dtype[field].names for field in fields):
            raise InputError(source, "has fields that are arrays themselves; save one number a field")
        rows, headings = values.size, list(fields)
        require_size(source, rows, len(fields))
        vectors = [values[field].reshape(-1) for field in fields]
    else:
        rows, width = table_shape(values.shape)
        require_size(source, rows, width)
        headings, vectors = (
            list(map(str, getattr(data, "columns", [""] * width))),
            list(values.reshape(rows, width).T),
        )
        if values.ndim > 2:
            notes.append(
                f"The array has the shape {values.shape}. It is read as {rows:,} rows of {width:,} columns."
            )
    choice = Choice(Columns(headings), options, {})
    numbers = np.empty((rows, len(choice.read)), order="F")
    for place, n in enumerate(choice.read):
        numbers[:, place] = _numbers(source, vectors[n], choice.columns.place(n))
    return choice.table(source, numbers, notes)


def with_labels(table: Table, name: str, labels: Any) -> Table:
    values, rows = _as_array(name, labels), len(table.features)
    if values.size != rows:
        raise InputError(
            name,
            f"has the shape {values.shape}, but each of the {rows:,} rows needs one label",
        )
    return replace(table, labels=_numbers(table.source, values.reshape(-1), name), target=name)


def _as_array(source: str, data: Any) -> Array:
    if np.ma.is_masked(data):  # asarray would expose whatever lies under the mask
        return np.asarray(np.where(data.mask, None, data.data))
    try:
        values = np.asarray(data)
    except (ValueError, TypeError, RuntimeError) as error:
        raise InputError(source, f"is not an array with rows of equal length: {error}") from None
    if values.ndim == 0:
        raise InputError(source, "must be a file's path or an array of rows, not a single value")
    return values


def _numbers(source: str, vector: Array, place: str) -> Array:
    if vector.dtype == object:
        for row, value in enumerate(vector, start=1):
            if not isinstance(value, int | float | np.integer | np.floating | np.bool_):
                cause = (
                    "the value is missing" if value is None else f"a {type(value).__name__} is not a number"
                )
                raise InputError(source, f"row {row}, {place}: {cause}")
    elif not np.can_cast(vector.dtype, np.float64, "same_kind"):
        raise InputError(source, f"row 1, {place}: has the type {vector.dtype}, and not real numbers")
    with np.errstate(over="ignore", invalid="ignore"):
        numbers = vector.astype(np.float64)
    for row in np.flatnonzero(~(np.abs(numbers) <= MAX_MAGNITUDE))[:1]:
        past = f"{numbers[row]:g} is past the limit of {MAX_MAGNITUDE:g}"
        cause = "the value is missing (NaN)" if np.isnan(numbers[row]) else past
        raise InputError(source, f"row {row + 1}, {place}: {cause}")
    return numbers
