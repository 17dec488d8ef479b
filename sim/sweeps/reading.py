"""Sweep files, as they were written or as an editor or a spreadsheet has saved them again."""

import io
import os
import re
import reprlib
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice, zip_longest
from typing import Any

from sgdlaws.sim.experiments.problems import TYPICAL
from sgdlaws.sim.storage import open_text, read_bytes, read_cells
from sgdlaws.sim.sweeps.table import (
    ADDED_IN,
    CHECK_LENGTH,
    COLUMNS,
    FORMAT_NAME,
    RESULTS,
    SETTINGS,
    VERSION,
    Row,
    Table,
    check,
    unguarded,
)
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import spelling

MAX_MEGABYTES, _MAX_TITLE_LINES = 512, 20
_NEEDED = ("format", *SETTINGS, *RESULTS, "check")
_KINDS = COLUMNS | ADDED_IN[VERSION]
_PRECISIONS = tuple(name for name in _KINDS if name.endswith("_bits"))
_SCHEDULED = ("lr", "batch", "momentum", "weight_decay", "beta", "alpha", *_PRECISIONS)
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none")
_FLAGS = {"true": True, "false": False, "1": True, "0": False}


def read_sweep(path: str | os.PathLike[str], *, verify: bool = True) -> Table:
    """Every finished point in a sweep's file. With `verify`, a row whose values were changed is refused."""
    return parse(read_bytes(path, MAX_MEGABYTES), str(path), verify)


def parse(content: bytes, name: str, verify: bool = True) -> Table:
    if content.endswith(b"\0\0"):  # a power cut can leave zeros where the last line was to go
        content = content.rstrip(b"\0")
    text = open_text(name, content, newline="", if_binary="is not a sweep's table").read().rstrip("\0\x1a")
    if not text.strip():
        return Table([])
    # In an older file, a column such as "Optimizer" is the user's own.
    ours = [*ADDED_IN[4 if f"{FORMAT_NAME}-4" in text.lower() else 2]]
    delimiter, header, records = _find_header(text, name, ours)
    lines, rows = list(records), []
    for number, cells in lines:
        if len(cells) > len(header) and cells[header.index("format") + 1].startswith(FORMAT_NAME):
            cells.pop(0)  # R's write.table gives its row names no heading
        elif not header[0] and cells and cells[0].isdecimal():
            cells[0] = ""  # and pandas gives its index a blank one
        record, place = dict(zip(header, cells, strict=False)), f"{name}, line {number}"
        stamp, written = record.get("format", "").strip().lower(), record.get("check", "").strip().lower()
        if not stamp.startswith(FORMAT_NAME) and not re.fullmatch("c[0-9a-f]{8}", written):
            continue  # a blank line, a comment or a total
        version = stamp.removeprefix(f"{FORMAT_NAME}-")
        if version.isdecimal() and version not in map(str, ADDED_IN):
            raise InputError(
                place, f"has format version {version[:9]}; upgrade sgdlaws, which reads up to {VERSION}"
            )
        new = list(ADDED_IN[int(version)]) if version.isdecimal() else []
        if absent := [column for column in (*_NEEDED, *new) if column not in header]:
            raise InputError(name, f"has lost the column {absent[0]}")
        if len(written) < CHECK_LENGTH and number == lines[-1][0] and not text.endswith(("\n", "\r")):
            break  # the writer was stopped in the middle of this line
        if any(cell.strip() for column, cell in zip_longest(header, cells, fillvalue="") if not column):
            raise InputError(place, "has a cell with no heading; name its column, or delete it")
        rows.append(_read_row(record, header, delimiter, place, new, ours))
        if verify and written != check(rows[-1]):
            raise InputError(
                place,
                "its values are not those that were written: edited, or rounded by a spreadsheet. "
                "Delete the line to run it again, or open the file with read_sweep(path, verify=False)",
            )
    if not rows and not set(_NEEDED) <= set(header):
        raise InputError(name, "is not a sweep's table")
    return Table(rows)


def _find_header(
    text: str, name: str, ours: list[str]
) -> tuple[str, list[str], Iterator[tuple[int, list[str]]]]:
    our_name = {spelling(column): column for column in ("format", *COLUMNS, *ours, "check")}
    for delimiter in ",;\t|":
        records = read_cells(name, io.StringIO(text, newline=""), delimiter=delimiter)
        for _, cells in islice(records, _MAX_TITLE_LINES):
            header = [our_name.get(spelling(cell), unguarded(cell.strip())) for cell in cells]
            if "format" in header and len(header) > 1:
                if twice := [column for column in header if column and header.count(column) > 1]:
                    raise InputError(name, f"has two columns named {twice[0]}")
                return delimiter, header, records
    raise InputError(name, "is not a sweep's table: no line at its top has the heading format")


def _read_row(
    record: dict[str, str], header: list[str], delimiter: str, place: str, new: list[str], ours: list[str]
) -> Row:
    row: Row = {}
    for column in dict.fromkeys([*COLUMNS, *header]):
        cell = record.get(column, "")
        if column in ("", "format", "check"):
            continue
        if column not in (*_NEEDED, "release", *new):
            if cell.strip() or column not in ours:
                row[column] = unguarded(cell) if cell.strip() else None
            continue
        try:
            row[column] = _read_cell(column, cell, delimiter)
        except (ValueError, KeyError):
            wanted = {int: "a whole number in plain digits", float: "a number", bool: "true or false"}
            cause = f"{column} must be {wanted[_KINDS[column]]}, not {reprlib.repr(cell)}"
            raise InputError(place, cause) from None
    return row


def _read_cell(column: str, cell: str, delimiter: str) -> Any:
    kind, cell = _KINDS[column], cell.strip()
    if cell.lower() in _MISSING:
        return None
    if kind is str or (column in _SCHEDULED and cell.startswith(("[", "{", "sha256:"))):
        return cell.lower()
    if column in _PRECISIONS and (cell[0].isalpha() or ":" in cell):
        return cell.lower()
    if column == "layer_seed" and cell.lower() == TYPICAL:
        return TYPICAL
    if kind is bool:
        return _FLAGS[cell.lower()]
    cell = cell if delimiter == "," else cell.replace(",", ".")
    if kind is float:
        return float(cell)
    # pandas writes 4 as 4.0, but 1.000 may be a thousand.
    if not re.fullmatch(r"\d+(\.00?)?|\d(\.\d+)?[eE]\+?\d\d?", cell) or Decimal(cell) != int(Decimal(cell)):
        raise ValueError(cell)
    return int(Decimal(cell))
