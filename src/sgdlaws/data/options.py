"""How data is to be read. The same options always give the same rows."""

import codecs
from collections.abc import Sequence
from numbers import Integral
from typing import Annotated, Any

from pydantic import BeforeValidator

from sgdlaws.data.limits import MAX_EXPERIMENT_FEATURES
from sgdlaws.sim.validation.description import Description
from sgdlaws.sim.validation.fields import is_list, list_of, optional, refusal, whole

Column = str | int
"""A name in any letter case, or a position: 1 is the first and −1 the last."""

_MARKS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "point": ".", "dot": "."}


def _column(value: Any) -> Column:
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise refusal("a column's name or number", value)
    return value if isinstance(value, str) else int(value)


def _columns(value: Any) -> tuple[Column, ...]:
    return list_of(_column)(value if is_list(value) else [value])


def _delimiter(value: Any) -> str:
    mark = _MARKS.get(str(value).lower(), str(value))
    if len(mark) != 1 or mark.isalnum() or mark in '"\r\n\0.+-':
        raise refusal("one separating character, tab or space", value)
    return mark


def _decimal(value: Any) -> str:
    mark = _MARKS.get(str(value).lower(), str(value))
    if mark not in (".", ","):
        raise refusal("point or comma", value)
    return mark


def _encoding(value: Any) -> str:
    try:
        "1".encode(value).decode(value)  # this also refuses codecs that are not for text, such as zlib
    except (LookupError, TypeError, ValueError):
        raise refusal("a text encoding, such as utf-8 or cp1252", value) from None
    return codecs.lookup(value).name


class Options(Description):
    target: Annotated[Column | None, BeforeValidator(optional(_column))] = None
    drop: Annotated[Sequence[Column], BeforeValidator(_columns)] = ()
    keep: Annotated[Sequence[Column], BeforeValidator(_columns)] = ()
    features: Annotated[int | None, BeforeValidator(optional(whole(1, MAX_EXPERIMENT_FEATURES)))] = None
    standardise: bool = False
    array: str | None = None
    delimiter: Annotated[str | None, BeforeValidator(optional(_delimiter))] = None
    decimal: Annotated[str | None, BeforeValidator(optional(_decimal))] = None
    header: bool | None = None
    row_names: bool = False
    skip_rows: Annotated[int, BeforeValidator(whole(0, 10**9))] = 0
    encoding: Annotated[str | None, BeforeValidator(optional(_encoding))] = None
