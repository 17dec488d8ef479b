"""Rounding a torch tensor, by the same kernels as arrays and experiments use."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from sgdlaws.sim.experiments import InputError, Rounding
from sgdlaws.sim.rounding import round_to
from sgdlaws.sim.simulators.fast_formats import round_tensor

Seed = int | np.random.Generator | None
_SHORT = {torch.float16: "float16", torch.bfloat16: "bfloat16"}


def rounded(x: Tensor, rounding: Rounding, seed: Seed = None) -> Tensor:
    """A rounded copy in x's dtype, on its device. The features are its last axis, and the rest the batch."""
    if not x.is_floating_point():
        raise InputError("input", f"must be of a real floating-point type, not {x.dtype}")
    if x.is_meta or not x.numel():
        return x
    values = (x if x.dtype == torch.float64 else x.float()).numpy(force=True)
    if isinstance(rounding.format, int):
        result = _unscaled(values, rounding, seed)
    else:
        # A format saturates, which must not hide a divergence, or the overflow that a loss scaler looks for.
        finite = np.isfinite(values)
        method = _scaled if rounding.scale else _unscaled
        result = np.where(finite, method(np.where(finite, values, 0), rounding, seed), values)
    # The product casts the copy to nearest, which must neither bias it nor make it overflow.
    autocast = x.dtype != torch.float64 and torch.is_autocast_enabled(x.device.type)
    dtype = torch.get_autocast_dtype(x.device.type) if autocast else x.dtype
    copy, fits, largest = torch.from_numpy(result), x.to(dtype).isfinite().cpu(), torch.finfo(dtype).max
    copy = torch.where(fits, copy.clamp(-largest, largest), copy)
    if rounding.mode == "stochastic" and dtype in _SHORT and (copy.to(dtype) != copy)[fits].any():
        fresh = seed + 1 if isinstance(seed, int) else seed
        again = round_to(copy.numpy(), _SHORT[dtype], "stochastic", fresh)
        copy = torch.where(fits, torch.from_numpy(again), copy)
    return copy.to(x)


def _unscaled(values: NDArray[Any], rounding: Rounding, seed: Seed) -> NDArray[Any]:
    few_bits: dict[str, Any] = {"scheme": rounding.scheme, "random_bits": rounding.random_bits}
    saturate = isinstance(rounding.format, str)
    return round_to(values, rounding.format, rounding.mode, seed, saturate, **few_bits)


def _scaled(values: NDArray[Any], rounding: Rounding, seed: Seed) -> NDArray[Any]:
    rows = values.reshape(-1, values.shape[-1])
    uniforms = np.random.default_rng(seed).random(rows.shape) if rounding.mode == "stochastic" else None
    return round_tensor(rows, rounding, uniforms).reshape(values.shape)
