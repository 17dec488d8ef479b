"""Precisions, and the number formats that have them.

A precision counts significand bits with the leading one, so FP4 has 2 and it is FP8's e4m3 that has 4.
"""

from collections.abc import Mapping
from typing import Any, TypeAlias

from sgdlaws.sim.experiments.roundings import FORMATS, NAMES, SHORT_NAMES, Rounding, grid_of
from sgdlaws.sim.validation.description import described
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import refusal, spelling, suggestion, whole
from sgdlaws.sim.validation.limits import MAX_BITS

Precision: TypeAlias = int | Rounding | None
"""A number of bits, rounded as the theory assumes; any other rounding; or None for no rounding."""

_FORMAT_WITH = {
    1: "e8m0",
    2: "FP4 e2m1",
    3: "FP8 e5m2",
    4: "FP8 e4m3",
    5: "FP8 e3m4",
    8: "bfloat16",
    11: "float16",
    24: "float32",
    53: "float64",
    64: "x87 extended",
    113: "binary128",
    237: "binary256",
}
_BITS_OF: dict[str, int | None] = {
    **{spelling(name): bits for bits, name in _FORMAT_WITH.items()},
    **{"fp4": 2, "e2m1": 2, "e3m2": 3, "e5m2": 3, "e2m3": 4, "e4m3": 4, "e3m4": 5},
    **{"bf16": 8, "fp16": 11, "tf32": 11, "fp32": 24, "fp64": 53, "exact": None, "none": None},
}
_REAL_FORMAT_OF = {
    **{spelling(name): name for name in FORMATS},
    **SHORT_NAMES,
    **{spelling(name): SHORT_NAMES[name[4:]] for name in _FORMAT_WITH.values() if name.startswith("FP")},
}


class Nickname(int):
    """A number of bits that was given by a format's short name. It remembers that, so that results can say
    that they leave out the format's range."""

    name: str

    @property
    def caveat(self) -> str | None:
        format = _REAL_FORMAT_OF.get(spelling(self.name))
        if format is None or grid_of(format).largest > 1e38:  # no feature leaves so wide a range
            return None
        return (
            f'"{self.name}" stands for its {self} significand bits alone, with an unbounded exponent. '
            f'For the real format, simulate "{Rounding(format=format)}".'
        )


def read_bits(value: Any) -> int | None:
    """A number of bits, or the short name of a format that has them. None means no rounding."""
    if value is None:
        return None
    if not _is_name(value):
        return whole(1, MAX_BITS)(value)
    if spelling(value) not in _BITS_OF:
        raise refusal('a number of bits, "exact", or one format such as "e4m3" or "bfloat16"', value)
    if (count := _BITS_OF[spelling(value)]) is None:
        return None
    bits = Nickname(count)
    bits.name = value.strip()
    return bits


def read_rounding(value: Any) -> Precision:
    """A precision in which every name is the real format."""
    if isinstance(value, str) and ":" in value:
        rounding = Rounding.parse(value)
    elif isinstance(value, Mapping | Rounding):
        rounding = described(Rounding, value)
    elif not _is_name(value):
        return read_bits(value)
    elif spelling(value) in _REAL_FORMAT_OF or spelling(value) in NAMES:
        rounding = Rounding(format=_REAL_FORMAT_OF.get(spelling(value), value))
    elif _BITS_OF.get(spelling(value), 0) is None:
        return None
    else:
        wanted = 'a number of bits, "exact", or one format such as "float8_e4m3fn" or "mxfp4"'
        hint = suggestion(value, NAMES)
        raise InputError("", refusal(wanted, value).cause + (f"; {hint}" if hint.endswith("?") else ""))
    return rounding if rounding.departure else rounding.bits


def read_pass_precision(value: Any) -> Precision:
    """The precision of the forward or the backward pass. There a short name alone is only its bits."""
    if isinstance(value, Nickname):
        return value
    if _is_name(value) and spelling(value) in _BITS_OF:
        return read_bits(value)
    precision = read_rounding(value)
    if isinstance(precision, Rounding) and precision.mode == "error_feedback":
        raise InputError("mode", "error_feedback is for weight_bits; each step's features are new")
    return precision


def read_weight_precision(value: Any) -> Precision:
    precision = read_rounding(value)
    if isinstance(precision, Rounding) and precision.along == "batch":
        raise InputError("along", "the weights have no batch")
    return precision


def as_rounding(precision: int | Rounding) -> Rounding:
    return precision if isinstance(precision, Rounding) else Rounding(format=precision)


def bits_of(precision: Precision) -> int | None:
    return precision.bits if isinstance(precision, Rounding) else precision


def describe_bits(bits: Precision | str) -> str:
    """A precision as it is printed, such as "4 bits (FP8 e4m3)"."""
    if bits is None:
        return "exact"
    if not isinstance(bits, int):
        return str(bits)
    return f"{bits} bit{'s' if bits > 1 else ''} ({_FORMAT_WITH.get(bits, 'no standard format')})"


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value.strip()[:1].isalpha()
