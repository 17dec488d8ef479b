"""The arrays that a caller gives `round_to`, checked and laid out for the kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sgdlaws.sim.rounding.formats import Format
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import refusal

_FLOAT64 = np.finfo(np.float64)


def read_values(x: Any, target: Format) -> NDArray[Any]:
    """x in float32 or float64, with no rounding on the way that could change the result."""
    values = _array(x, "real numbers")
    if values.dtype.kind in "iub":
        if values.size and max(int(values.max()), -int(values.min())) > 2**53:
            raise InputError("", "has integers past 2^53, which float64 would round first; convert them")
        return values.astype(np.float64)
    if not values.dtype.name.startswith(("float", "bfloat")):  # by name, to include those of ml_dtypes
        raise refusal("real numbers", x if values.ndim == 0 else values.dtype)
    if values.dtype.itemsize > 8:
        return _rounded_to_odd(values, target)
    with np.errstate(invalid="ignore"):  # a signalling NaN
        return values.astype(np.float64 if values.dtype.itemsize == 8 else np.float32, copy=False)


def read_random(random: Any, count: int, shape: tuple[int, ...]) -> NDArray[np.int64]:
    bits = _array(random, "integers")
    if bits.size and bits.dtype.kind not in "iub":
        raise refusal("integers", bits.dtype)
    if bits.size and not 0 <= int(bits.min()) <= int(bits.max()) < 2**count:
        span = f"{int(bits.min())} to {int(bits.max())}"
        raise InputError("", f"{count} random bits run from 0 to {2**count - 1}, but these run from {span}")
    try:
        return np.broadcast_to(bits.astype(np.int64, copy=False), shape)
    except ValueError:
        raise InputError("", f"its shape {bits.shape} does not broadcast to that of x, {shape}") from None


def flat(values: NDArray[Any]) -> NDArray[Any]:
    """In C order, and always read-only, since numba compiles anew for each kind of array."""
    view: NDArray[Any] = np.require(values, requirements=["C", "A"]).reshape(-1)
    view.flags.writeable = False
    return view


def _array(x: Any, wanted: str) -> NDArray[Any]:
    try:
        return np.asarray(x)
    except (TypeError, ValueError):
        raise refusal(f"an array of {wanted}", x) from None


def _rounded_to_odd(values: NDArray[Any], target: Format) -> NDArray[np.float64]:
    """A long double's odd float64 neighbour is on the same side of every value and tie of 51 bits or less."""
    if target.grid.bits > 51:
        raise InputError("", "a long double can be rounded to at most 51 bits")
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    if not target.grid.least_normal and np.any((sizes < _FLOAT64.smallest_normal) | (sizes > _FLOAT64.max)):
        raise InputError("", "has long doubles outside float64's normal range")
    with np.errstate(all="ignore"):
        nearest = values.astype(np.float64)
        other = np.nextafter(nearest, np.where(values > nearest, np.inf, -np.inf))
    return np.where((nearest == values) | (nearest.view(np.uint64) & 1 == 1), nearest, other)
