"""The formats that a user's hardware has, as the precisions that a plan may choose and their prices."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from sgdlaws.sim.experiments import InputError, Rounding
from sgdlaws.sim.experiments.precisions import read_rounding
from sgdlaws.sim.rounding.formats import BLOCK_FORMATS, FORMAT_SPELT, FORMATS, format_of, is_name
from sgdlaws.sim.validation.fields import is_list, list_of, refusal, spelling

_SIGNED = [x for x in FORMATS if x.lowest < 0 and x.grid.largest < math.inf]
_NAMES = [*(x.short_names[-1] if x.short_names else x.name for x in _SIGNED), *BLOCK_FORMATS]
_WIDTH_OF_SCALE = {"float32": 32, "e8m0": 8, "e8m0_up": 8, "e4m3": 8}


class Offer(NamedTuple):
    name: str  # as `compare` reads it
    width: Fraction  # in bits, with a value's share of its block's scale


Menu = dict[int, Offer]
"""By significand bits. The theory cannot tell two formats with as many apart, so the narrower is kept."""


def read_menu(formats: Any) -> Menu:
    """From a list of names, or one text with commas between them."""
    names = [name for name in formats.split(",") if name.strip()] if isinstance(formats, str) else formats
    if not is_list(names) or not len(names):
        raise refusal('a list of names such as ["bf16", "e4m3", "fp4"]', formats)
    menu: Menu = {}
    for bits, offer in sorted(list_of(_read_offer)(names), key=lambda pair: pair[1].width):
        menu.setdefault(bits, offer)
    return menu


def _read_offer(value: Any) -> tuple[int, Offer]:
    is_known = not is_name(value) or spelling(value.split(":")[0]) in (*FORMAT_SPELT, *BLOCK_FORMATS)
    rounding = read_rounding(value) if is_known and isinstance(value, str | Mapping | Rounding) else None
    if not isinstance(rounding, Rounding) or isinstance(rounding.format, int):
        raise refusal(f"the name of a format ({', '.join(_NAMES)})", value)
    if rounding.mode != "stochastic" or rounding.random_bits:
        raise InputError("", f"{rounding.departure}; plan without that setting, and then use compare")
    width = Fraction(format_of(rounding.format).width)
    if rounding.block_size:
        width += Fraction(_WIDTH_OF_SCALE[str(rounding.scale)], rounding.block_size)
    return rounding.bits, Offer(str(rounding).removesuffix(":stochastic"), width)
