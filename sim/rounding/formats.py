"""Every number format that has a name. To add one, add a line to `FORMATS` or to `BLOCK_FORMATS`."""

from math import frexp, inf, nan
from typing import Any, NamedTuple

import numpy as np

from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import one_of, refusal, spelling, whole


class Grid(NamedTuple):
    """The sizes of a format's numbers. By default its exponent is unbounded."""

    bits: int  # of the significand, the leading one included
    least_normal: float = 0.0  # below it the spacing stays the same
    largest: float = inf


class Format(NamedTuple):
    name: str
    grid: Grid
    short_names: tuple[str, ...] = ()
    label: str = ""  # also a name, and printed beside this number of bits; one format has it for each number
    overflow: float = inf  # infinity, or else NaN, or else the largest value
    negative_zero: bool = True
    lowest: float = -inf  # 0 or more if there is no sign

    @property
    def width(self) -> int:
        """The bits of a signed format with a bounded exponent: its sign, exponent and stored significand."""
        binades = frexp(self.grid.largest)[1] - frexp(self.grid.least_normal)[1] + 1
        return 1 + binades.bit_length() + self.grid.bits - 1  # one more code is for the subnormals


# The names are those of ml_dtypes and NumPy, where they have the format.
FORMATS = (
    Format("float4_e2m1fn", Grid(2, 1.0, 6.0), ("e2m1", "fp4"), "FP4 e2m1", overflow=6.0),
    Format("float6_e2m3fn", Grid(4, 1.0, 7.5), ("e2m3",), overflow=7.5),
    Format("float6_e3m2fn", Grid(3, 2**-2, 28.0), ("e3m2",), overflow=28.0),
    Format("float8_e3m4", Grid(5, 2**-2, 15.5), ("e3m4",), "FP8 e3m4"),
    Format("float8_e4m3", Grid(4, 2**-6, 240.0)),
    Format("float8_e4m3fn", Grid(4, 2**-6, 448.0), ("e4m3",), "FP8 e4m3", overflow=nan),
    Format("float8_e4m3fnuz", Grid(4, 2**-7, 240.0), overflow=nan, negative_zero=False),
    Format("float8_e4m3b11fnuz", Grid(4, 2**-10, 30.0), overflow=nan, negative_zero=False),
    Format("float8_e5m2", Grid(3, 2**-14, 57344.0), ("e5m2",), "FP8 e5m2"),
    Format("float8_e5m2fnuz", Grid(3, 2**-15, 57344.0), overflow=nan, negative_zero=False),
    Format("float8_e5m3fnu", Grid(4, 2**-14, 114688.0), overflow=nan, negative_zero=False, lowest=0.0),
    Format("float8_e8m0fnu", Grid(1, 2**-127, 2.0**127), (), "e8m0", nan, False, lowest=2**-127),
    Format("bfloat16", Grid(8, 2**-126, (2 - 2**-7) * 2**127), ("bf16",), "bfloat16"),
    Format("float16", Grid(11, 2**-14, 65504.0), ("fp16",), "float16"),
    Format("tf32", Grid(11, 2**-126, (2 - 2**-10) * 2**127)),
    Format("float32", Grid(24, 2**-126, (2 - 2**-23) * 2**127), ("fp32",), "float32"),
    Format("float64", Grid(53, 2**-1022, (2 - 2**-52) * 2**1023), ("fp64",), "float64"),
    # These reach past float64's range, so they are only their bits.
    Format("x87extended", Grid(64), label="x87 extended"),
    Format("binary128", Grid(113), label="binary128"),
    Format("binary256", Grid(237), label="binary256"),
)
# The format of the elements, and of the scale that each block of them shares.
BLOCK_FORMATS = {
    "mxfp4": {"format": "float4_e2m1fn", "scale": "e8m0"},
    "mxfp8": {"format": "float8_e4m3fn", "scale": "e8m0"},
    "nvfp4": {"format": "float4_e2m1fn", "scale": "e4m3"},
}

NAMES = (*(format.name for format in FORMATS), *BLOCK_FORMATS)
FORMAT_SPELT = {spelling(name): f for f in FORMATS for name in (f.name, f.label, *f.short_names) if name}
_FULL_NAME_OF = {spelt: format.name for spelt, format in FORMAT_SPELT.items()}
_FORMAT_NAMED = {format.name: format for format in FORMATS}
read_name, _read_unscaled_name = (one_of(*names, **_FULL_NAME_OF) for names in (NAMES, _FORMAT_NAMED))


def is_name(value: Any) -> bool:
    """As opposed to a number of bits, which may also be given as text."""
    return isinstance(value, str) and value.strip()[:1].isalpha()


def format_of(key: int | str) -> Format:
    """The format with this full name, or with this many bits and an unbounded exponent."""
    return _FORMAT_NAMED[key] if isinstance(key, str) else Format(str(key), Grid(key))


def read_format(value: Any) -> Format:
    """A format from a number of bits, a name or a dtype."""
    if isinstance(value, type | np.dtype):
        value = np.dtype(value).name
    if value is None:
        raise refusal('a number of bits or a name such as "bfloat16"', value)
    if not is_name(value):
        return format_of(whole(1)(value))
    if (name := spelling(value)) in BLOCK_FORMATS:
        raise InputError("", f"{name} scales each block of a tensor; use sgdlaws.sim.simulators.round_tensor")
    return format_of(_read_unscaled_name(value))
