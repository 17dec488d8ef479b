"""Rounding as hardware does it: a real format's range, a scale, another mode, or few random bits."""

import math
import re
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import BeforeValidator, model_serializer, model_validator

from sgdlaws.sim.rounding.formats import BLOCK_FORMATS, FORMAT_SPELT, Grid, format_of, is_name, read_name
from sgdlaws.sim.validation.description import Description
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, one_of, optional, refusal, spelling, whole
from sgdlaws.sim.validation.limits import MAX_BITS, MAX_FEATURES

Mode: TypeAlias = Literal["stochastic", "nearest", "toward_zero", "error_feedback"]
Scheme: TypeAlias = Literal["corrected", "fast", "fastest"]
Scale: TypeAlias = Literal["tensor", "float32", "e8m0", "e8m0_up", "e4m3"]

MODES, SCHEMES, SCALES = get_args(Mode), get_args(Scheme), get_args(Scale)
MAX_RANDOM_BITS = 32  # what the fast engine draws for each rounding
_KEY_OF_WORD = {
    spelling(word): key
    for key, words in (("mode", MODES), ("scheme", SCHEMES), ("scale", SCALES))
    for word in words
}
_WIDEST_SCALED = 2.0**16  # with a larger range than this, the scale itself would underflow
_read_scale, _read_block = optional(one_of(*SCALES)), optional(whole(1, MAX_FEATURES))


def _read_format(value: Any) -> int | str:
    if not is_name(value):
        return whole(1, MAX_BITS)(value)
    if (name := read_name(value)) in BLOCK_FORMATS:
        return name
    format = format_of(name)
    if format.lowest >= 0:
        raise InputError("", f"{name} has no sign, so it can hold neither features nor weights")
    return name if format.grid.largest < math.inf else format.grid.bits


def is_nickname(name: str) -> bool:
    """Whether this name, alone in a pass, is only its format's bits. A name like float8_e4m3fn is not."""
    format = FORMAT_SPELT.get(spelling(name))
    return format is not None and not ("_" in format.name and spelling(name) == spelling(format.name))


class Rounding(Description):
    """One way to round a tensor. A value past the format's largest saturates.

    A name is always a real format here, and a number of bits has an unbounded exponent.
    """

    format: Annotated[int | str, BeforeValidator(_read_format)]
    scale: Annotated[Scale | None, BeforeValidator(_read_scale)] = None
    block: Annotated[int | None, BeforeValidator(_read_block)] = None
    along: Annotated[Literal["features", "batch"], BeforeValidator(one_of("features", "batch"))] = "features"
    mode: Annotated[Mode, BeforeValidator(one_of(*MODES))] = "stochastic"
    random_bits: Annotated[int | None, BeforeValidator(optional(whole(1, MAX_RANDOM_BITS)))] = None
    scheme: Annotated[Scheme, BeforeValidator(one_of(*SCHEMES))] = "corrected"

    @model_validator(mode="before")
    @classmethod
    def _spelt_out(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """So that two spellings of one rounding are equal."""
        if "format" in fields:
            format = checked("format", _read_format, fields["format"])
            preset = BLOCK_FORMATS.get(str(format), {"format": format})
            fields = fields | preset | ({"scale": fields["scale"]} if fields.get("scale") is not None else {})
        scale = checked("scale", _read_scale, fields.get("scale"))
        block = checked("block", _read_block, fields.get("block"))
        return fields | {"block": None} if block == _usual_block(scale) else fields

    @model_validator(mode="after")
    def _settings_fit(self) -> Self:
        if self.scale and self.grid.largest > _WIDEST_SCALED:
            raise InputError("scale", f"is for a format with a narrow exponent, which {self.format} is not")
        if self.scale in (None, "tensor") and (self.block or self.along != "features"):
            raise InputError(
                "block" if self.block else "along", f"needs a scale for each block: {', '.join(SCALES[1:])}"
            )
        if self.random_bits and self.mode != "stochastic":
            raise InputError("random_bits", f"is for stochastic rounding, not {self.mode}")
        if self.scheme != "corrected" and not self.random_bits:
            raise InputError("scheme", "needs random_bits")
        return self

    @classmethod
    def parse(cls, text: str) -> Self:
        """From a format and its settings, joined by colons: "fp4:e8m0:block=16:nearest"."""
        format, *words = (word.strip() for word in text.split(":"))
        fields: dict[str, Any] = {"format": format}
        for word in words:
            if pair := re.fullmatch(r"([^=]*?)\s*=\s*(.*)", word, re.DOTALL):
                key, value = pair[1].casefold().replace("-", "_"), pair[2]
            elif spelling(word) in _KEY_OF_WORD:
                key, value = _KEY_OF_WORD[spelling(word)], word
            else:
                raise refusal("a mode, a scale, a scheme or KEY=VALUE after each colon", word)
            if key in fields:
                raise InputError(key, "is given twice")
            fields[key] = value
        return cls(**fields)

    @model_serializer
    def __str__(self) -> str:
        """The one spelling that files and tables use. An experiment reads it back as this rounding."""
        words = [str(self.format), *([self.scale] if self.scale else [])]
        for name, preset in BLOCK_FORMATS.items():
            if words == list(preset.values()):
                words = [name]
        words += [f"block={self.block}"] if self.block else []
        words += [f"along={self.along}"] if self.along != "features" else []
        words += [f"random_bits={self.random_bits}", self.scheme] if self.random_bits else []
        needs_mode = self.mode != "stochastic" or (len(words) == 1 and is_nickname(words[0]))
        return ":".join([*words, self.mode] if needs_mode else words)

    @property
    def grid(self) -> Grid:
        return format_of(self.format).grid

    @property
    def bits(self) -> int:
        return self.grid.bits

    @property
    def block_size(self) -> int | None:
        """How many values share a scale, if that is not all of them."""
        return self.block or _usual_block(self.scale)

    @property
    def departure(self) -> str | None:
        """The first way in which this is not the rounding of the theory."""
        if self.mode != "stochastic":
            return f"the theory needs unbiased rounding, and {self} is biased"
        if self.random_bits:
            return f"the theory needs unbiased rounding, and with so few random bits {self} is biased"
        if isinstance(self.format, str):
            return f"the theory needs an unbounded exponent, and {self} has a bounded one"
        return None


def _usual_block(scale: str | None) -> int | None:
    return None if scale in (None, "tensor") else 16 if scale == "e4m3" else 32
