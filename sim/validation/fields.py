"""Readers for single values: generous about spelling, strict about meaning.

Each takes whatever a file or a caller gave, and returns a plain value or raises `InputError`.
"""

import difflib
import math
import reprlib
import unicodedata
from collections.abc import Callable, Collection, Sequence
from decimal import Decimal
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from sgdlaws.sim.validation.errors import InputError

T = TypeVar("T")
Reader = Callable[[Any], T]


def refusal(wanted: str, value: object) -> InputError:
    return InputError("", f"must be {wanted}, not {reprlib.repr(value)}")


def readable(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"{count:.3g}"


def joined(outer: str, inner: str) -> str:
    """The path of a field within another, such as training.lr[3]."""
    return f"{outer}.{inner}" if outer and inner and not inner.startswith("[") else outer + inner


def checked(field: str, reader: Reader[T], value: Any) -> T:
    """Read a value, and name its field in any error."""
    try:
        return reader(value)
    except InputError as error:
        raise InputError(joined(field, error.field), error.cause) from None


def finite(value: Any) -> float:
    if isinstance(value, bool | np.bool_ | np.complexfloating) or is_list(value):
        raise refusal("a number", value)
    try:
        number = float(value)
    except (TypeError, ValueError):
        raise refusal("a number", value) from None
    except OverflowError:
        number = math.inf
    if not math.isfinite(number):
        raise refusal("a finite number", value)
    return number


def real(wanted: str, holds: Callable[[float], bool]) -> Reader[float]:
    def read(value: Any) -> float:
        number = finite(value)
        if not holds(number):
            raise refusal(wanted, number)
        return number

    return read


non_negative = real("zero or more", lambda x: x >= 0)
positive = real("more than zero", lambda x: x > 0)
below_one = real("at least 0 and below 1", lambda x: 0 <= x < 1)


def whole(least: int, most: int = 10**60) -> Reader[int]:
    def read(value: Any) -> int:
        number = finite(value)
        if not number.is_integer():
            raise refusal("a whole number", number)
        # Through its decimal form, so that 1e40 is 10^40 and not the float nearest to that.
        count = int(value if isinstance(value, Integral) or str(value).isdecimal() else Decimal(repr(number)))
        if count < least:
            raise refusal(f"at least {least}", count)
        if count > most:
            raise refusal(f"at most {readable(most)}", value)
        return count

    return read


def flag(value: Any) -> bool:
    if str(value).strip().lower() not in ("true", "false"):
        raise refusal("true or false", value)
    return str(value).strip().lower() == "true"


def optional(reader: Reader[T]) -> Reader[T | None]:
    return lambda value: None if value is None else reader(value)


def is_list(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, Sequence) and not isinstance(value, str | bytes)


def list_of(reader: Reader[T]) -> Reader[tuple[T, ...]]:
    def read(values: Any) -> tuple[T, ...]:
        if not is_list(values):
            raise refusal("a list", values)
        return tuple(checked(f"[{index}]", reader, value) for index, value in enumerate(values))

    return read


def spelling(word: str) -> str:
    """A name without its case, spaces, hyphens and underscores."""
    plain = unicodedata.normalize("NFKC", word).casefold()
    return "".join(c for c in plain if c not in "-_" and not c.isspace())


def suggestion(word: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(word.casefold(), known, n=1, cutoff=0.7)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"


def one_of(*names: str, **synonyms: str) -> Reader[str]:
    meanings = {spelling(name): name for name in names} | {spelling(k): v for k, v in synonyms.items()}

    def read(value: Any) -> str:
        if not isinstance(value, str):
            raise refusal(f"one of {', '.join(names)}", value)
        if spelling(value) not in meanings:
            raise InputError("", f"{reprlib.repr(value)} is unknown; {suggestion(value, names)}")
        return meanings[spelling(value)]

    return read
