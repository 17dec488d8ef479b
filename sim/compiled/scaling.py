"""Rounding a whole tensor to a real format, with a scale for all of it or for each block."""

from typing import NamedTuple

import numpy as np

from sgdlaws.sim.compiled.jit import exact, kernel
from sgdlaws.sim.compiled.words import Floats, binade, word_of

EXACT, STOCHASTIC, NEAREST, TOWARD_ZERO, ERROR_FEEDBACK, CORRECTED, FAST, FASTEST = range(8)
UNSCALED, FLOAT32, E8M0, E8M0_UP, E4M3 = range(5)
TINY = 2.0**-960  # below any feature; it keeps the spacing of a zero from being zero

# The spacing in [1, 2), the least normal number and the largest, of the formats that hold scales.
_FLOAT32 = (2.0**-23, 2.0**-126, float(np.finfo(np.float32).max))
_E4M3 = (2.0**-3, 2.0**-6, 448.0)


class Rule(NamedTuple):
    """A kernel is given these as a row of floats, so that a schedule of them is an array."""

    method: float = EXACT
    epsilon: float = 0.0  # the spacing in [1, 2)
    least_normal: float = TINY
    largest: float = np.inf  # that a scale aims at
    levels: float = 0.0  # 2^N for N random bits
    scale: float = UNSCALED
    tall: float = 0.0  # the rows and columns of a block, where 0 is all of them
    wide: float = 0.0
    ceiling: float = np.inf  # where values are clipped


@exact
def _clipped(x: float, largest: float) -> float:
    """NaN stays NaN."""
    return largest if x > largest else -largest if x < -largest else x


@exact
def _nearest(x: float, grid: tuple[float, float, float]) -> float:
    epsilon, least_normal, largest = grid
    x = _clipped(x, largest)
    spacing = max(binade(x), least_normal) * epsilon
    cells = x / spacing
    # A tie goes to the even code. With one bit, the code's last bit is the exponent's.
    stays = (epsilon == 1) & (abs(cells) == 1.5) & ((word_of(spacing) & np.uint64(1 << 52)) == 0)
    return float((np.trunc(cells) if stays else np.rint(cells)) * spacing)


@exact
def _scale(kind: float, block_top: float, tensor_top: float, largest: float) -> float:
    """From the largest sizes in the block and in the tensor. Zero means that the whole block is lost."""
    if kind == FLOAT32:
        return _nearest(block_top / largest, _FLOAT32)
    if kind == E4M3:
        overall = _nearest(tensor_top / (largest * _E4M3[2]), _FLOAT32)
        return overall * _nearest(block_top / largest / overall, _E4M3) if overall else 0.0
    scale = binade(block_top) / binade(largest)
    if kind == E8M0_UP and block_top > largest * scale:
        scale *= 2
    return min(max(scale, 2.0**-127), 2.0**127)


@exact
def _top(values: Floats) -> float:
    top = 0.0
    for n in range(values.size):
        top = max(top, abs(values[n]))
    return top


@kernel
def fill_scales(values: Floats, width: int, rule: Floats, scales: Floats) -> None:
    """The scale of each value of a tensor that is laid out row after row."""
    height, largest, kind = values.size // width, rule[3], rule[5]
    tall, wide = int(rule[6]) or height, int(rule[7]) or width
    tensor_top = _top(values) if kind == E4M3 else 0.0
    for first in range(0, height, tall):
        last = min(first + tall, height)
        for left in range(0, width, wide):
            right, top = min(left + wide, width), 0.0
            for i in range(first, last):
                top = max(top, _top(values[i * width + left : i * width + right]))
            scale = _scale(kind, top, tensor_top, largest)
            if scale == 0 and rule[2] == TINY:  # without underflow no block is lost
                scale = 1.0
            for i in range(first, last):
                row = scales[i * width + left : i * width + right]
                for j in range(row.size):
                    row[j] = scale


@kernel
def round_in_place(values: Floats, rule: Floats, uniforms: Floats) -> None:
    """A low uniform rounds upwards in every method, as in `round_row`, so that paired runs stay close."""
    method, epsilon, least_normal, largest, levels = rule[0], rule[1], rule[2], rule[8], rule[4]
    if method == NEAREST or method == ERROR_FEEDBACK:  # noqa: SIM109  numba compares no float with a tuple
        for n in range(values.size):
            values[n] = _nearest(values[n], (epsilon, least_normal, largest))
    elif method == STOCHASTIC:
        for n in range(values.size):
            x = _clipped(values[n], largest)
            spacing = max(binade(x), least_normal) * epsilon
            lower = np.floor(x / spacing)
            values[n] = (lower + (1.0 if uniforms[n] < x / spacing - lower else 0.0)) * spacing
    elif method != EXACT:
        half = 0.5 if method == FAST else 0.0
        for n in range(values.size):
            x = _clipped(values[n], largest)
            spacing = max(binade(x), least_normal) * epsilon
            cell = np.floor(abs(x) / spacing)
            position, drawn = (abs(x) / spacing - cell) * levels, np.floor(uniforms[n] * levels)
            position = np.rint(position) if method == CORRECTED else position
            needed = (levels - drawn if x < 0 else drawn + 1) - half
            away = (method != TOWARD_ZERO) & (position >= needed)
            values[n] = np.copysign((cell + (1.0 if away else 0.0)) * spacing, x)


@kernel
def round_tensor(
    values: Floats, width: int, rule: Floats, uniforms: Floats, scales: Floats, out: Floats
) -> None:
    """`scales` is room for as many numbers as `values` has."""
    if rule[5] == UNSCALED:
        for n in range(out.size):
            out[n] = values[n]
        round_in_place(out, rule, uniforms)
        return
    fill_scales(values, width, rule, scales)
    for n in range(out.size):
        out[n] = values[n] / scales[n] if scales[n] else 0.0
    round_in_place(out, rule, uniforms)
    for n in range(out.size):
        out[n] *= scales[n]
