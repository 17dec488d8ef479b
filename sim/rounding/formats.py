"""The formats that `round_to` knows. Their parameters are read from ml_dtypes."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any, cast

import ml_dtypes
import numpy as np

from sgdlaws.sim.validation.fields import one_of, refusal, whole

_TYPES: dict[str, Any] = {
    **{name: getattr(np, name) for name in ("float16", "float32", "float64")},
    **{name: getattr(ml_dtypes, name) for name in dir(ml_dtypes) if name.startswith(("bfloat", "float"))},
}
_read_name = one_of(
    *_TYPES,
    bf16="bfloat16",
    fp16="float16",
    fp32="float32",
    fp64="float64",
    e5m2="float8_e5m2",
    e4m3="float8_e4m3fn",
    e3m4="float8_e3m4",
    e8m0="float8_e8m0fnu",
    e3m2="float6_e3m2fn",
    e2m3="float6_e2m3fn",
    e2m1="float4_e2m1fn",
    fp4="float4_e2m1fn",
)


@dataclass(frozen=True)
class Format:
    """By default, one whose exponent is unbounded."""

    bits: int  # of the significand, the leading one included
    least_normal: float = 0.0
    largest: float = math.inf
    overflow: float = math.inf  # infinity, or else NaN, or else the largest value
    negative_zero: bool = True
    lowest: float = -math.inf  # 0 or more if there is no sign


def read_format(value: Any) -> Format:
    """A format from a number of bits, a name or a dtype."""
    if isinstance(value, type | np.dtype):
        value = np.dtype(value).name
    if isinstance(value, str) and value.strip()[:1].isalpha():
        return _named(_read_name(value))
    if value is None:
        raise refusal('a number of bits or a name such as "bfloat16"', value)
    return Format(whole(1)(value))


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind == "f" or dtype.name in _TYPES


@cache
def _named(name: str) -> Format:
    info = cast(Any, ml_dtypes).finfo(_TYPES[name])
    with np.errstate(all="ignore"):
        overflow, zero = np.array([math.inf, -0.0]).astype(_TYPES[name]).astype(float).tolist()
    return Format(
        bits=int(info.nmant) + 1,
        least_normal=2.0 ** int(info.minexp),
        largest=float(info.max),
        overflow=overflow,
        negative_zero=zero == 0 and math.copysign(1, zero) < 0,
        lowest=float(info.min),
    )
