"""`round_to`: its options, and which kernel they call for."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from sgdlaws.sim.compiled import quantising
from sgdlaws.sim.compiled.streams import LANES, fill_words, key_of, new_stream, open_stream
from sgdlaws.sim.compiled.words import Words
from sgdlaws.sim.rounding.formats import Format, read_format
from sgdlaws.sim.rounding.inputs import flat, read_random, read_values
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, one_of, optional, refusal, whole

_SCHEMES = {"corrected": quantising.CORRECTED, "fast": quantising.FAST, "fastest": quantising.FASTEST}
_DEFAULT_RANDOM_BITS, _MAX_RANDOM_BITS = 52, 62
# Smaller values are scaled up, exactly, while they are rounded.
_LEAST_NORMAL, _LIFT = 2.0**-900, 2.0**200
_read_mode = one_of("stochastic", "nearest", "toward_zero")
_read_scheme = one_of(*_SCHEMES)


def round_to(
    x: ArrayLike,
    format: int | str | DTypeLike,
    mode: str = "stochastic",
    seed: int | np.random.Generator | None = None,
    saturate: bool = False,
    *,
    scheme: str = "corrected",
    random_bits: int | None = None,
    random: ArrayLike | None = None,
) -> NDArray[Any]:
    """A new array of x's shape with each value rounded: float32 if x is that or narrower, else float64.

    `format` is a name such as "bfloat16" or "float8_e4m3fn", or a number of significand bits, the leading
    one included, with an unbounded exponent. `mode` is "stochastic", "nearest" (ties to even) or
    "toward_zero". `saturate` gives the largest finite value in place of an overflow or an infinity.

    Stochastic rounding spends `random_bits` on each value, 52 by default, by the `scheme` "corrected",
    "fast" or "fastest". They come from `seed`, or from `random`: your own integers below 2**random_bits.
    """
    target = checked("format", read_format, format)
    mode = checked("mode", _read_mode, mode)
    saturate = checked("saturate", _read_flag, saturate)
    scheme = checked("scheme", _read_scheme, scheme)
    random_bits = checked("random_bits", optional(whole(1, _MAX_RANDOM_BITS)), random_bits)
    if not isinstance(seed, np.random.Generator):
        seed = checked("seed", optional(whole(0)), seed)
    if mode != "stochastic" and (scheme != "corrected" or random_bits or random is not None):
        raise InputError("mode", f"scheme, random_bits and random are for stochastic rounding, not {mode}")
    if random is not None and (random_bits is None or seed is not None):
        raise InputError("random", "needs random_bits, to say how many bits each integer has, and no seed")
    values = checked("x", lambda value: read_values(value, target), x)
    count = random_bits or _DEFAULT_RANDOM_BITS
    bits = checked("random", optional(lambda value: read_random(value, count, values.shape)), random)

    result = np.empty(values.shape, values.dtype)
    source, out = flat(values), result.reshape(-1)
    grid, tiny = _grid(target, values.dtype, mode, saturate), _below_the_grid(source, target)
    if tiny is not None:
        source = source.copy()
        source[tiny] *= _LIFT
        source = flat(source)
    if mode == "nearest":
        quantising.round_nearest(source, grid, out)
    elif mode == "toward_zero":
        quantising.round_toward_zero(source, grid, out)
    elif bits is None and (scheme, count) == ("corrected", _DEFAULT_RANDOM_BITS):
        quantising.round_at_random(source, grid, _stream(seed), np.empty(8 * LANES, np.uint64), out)
    else:
        bits = _draw_bits(seed, count, out.size) if bits is None else bits
        quantising.round_with_bits(source, grid, _SCHEMES[scheme], count, flat(bits), out)
    if tiny is not None:
        out[tiny] /= _LIFT
    if target.lowest >= 0:  # a format with no sign, and perhaps no zero
        np.maximum(result, target.lowest, out=result)
        result[(values <= 0) if target.lowest else (values < 0)] = np.nan
    return np.ma.array(result, mask=x.mask, copy=True) if isinstance(x, np.ma.MaskedArray) else result


def _read_flag(value: Any) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise refusal("True or False", value)
    return bool(value)


def _stream(seed: int | np.random.Generator | None) -> Words:
    open_stream(key_of(seed), 0, 0, stream := new_stream())
    return stream


def _draw_bits(seed: int | np.random.Generator | None, count: int, size: int) -> NDArray[np.int64]:
    fill_words(_stream(seed), words := np.empty(size, np.uint64))
    words >>= np.uint64(64 - count)
    return words.view(np.int64)


def _below_the_grid(values: NDArray[Any], target: Format) -> NDArray[np.bool_] | None:
    """Where an unbounded exponent makes the spacing too small for the kernels, if it does anywhere."""
    if target.grid.least_normal >= _LEAST_NORMAL or not quantising.count_below(values, _LEAST_NORMAL):
        return None
    return np.asarray(np.abs(values) < _LEAST_NORMAL)


def _grid(target: Format, dtype: np.dtype[Any], mode: str, saturate: bool) -> quantising.Grid:
    carrier = np.finfo(dtype)
    epsilon = 2.0 ** (1 - min(target.grid.bits, carrier.nmant + 1))
    largest = min(target.grid.largest, math.ldexp(2 - epsilon, carrier.maxexp - 1))
    beyond = largest if saturate else target.overflow
    return quantising.Grid(
        epsilon=epsilon,
        least_normal=max(target.grid.least_normal, _LEAST_NORMAL),
        largest=largest,
        overflow=largest if mode == "toward_zero" else beyond,
        infinity=beyond,
        zero=-0.0 if target.negative_zero else 0.0,
    )
