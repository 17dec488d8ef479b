"""CSV and TSV as a table of numbers. Whatever cannot be read for certain is refused, by row and column."""

import re
from array import array
from collections.abc import Iterator

import numpy as np

from sgdlaws.data.cells import OTHER_MARK, is_infinite, is_missing, is_word, number
from sgdlaws.data.columns import Choice, Columns, Table, shortened
from sgdlaws.data.layout import find_layout
from sgdlaws.data.limits import MAX_MAGNITUDE, require_size
from sgdlaws.data.options import Options
from sgdlaws.data.text import Record, Text
from sgdlaws.sim.experiments import InputError

_MARK_NAMES = {".": "point", ",": "comma"}
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|mean|average|gesamt):?", re.IGNORECASE)


def read_delimited(source: str, content: bytes, options: Options) -> Table:
    return _Reader(Text(source, content, options.encoding), options).table()


class _Reader:
    def __init__(self, text: Text, options: Options) -> None:
        self._text, self._layout = text, find_layout(text, options)
        headings = self._layout.headings
        unwanted: dict[int, str | None] = dict.fromkeys(self._layout.blank)
        unwanted |= dict.fromkeys(self._layout.index, "index")
        self._choice = Choice(Columns(headings), options, unwanted)
        self._mark = options.decimal or self._find_decimal_mark()
        # "1,234" is 1234 only if the user said so, or a cell such as "1,234.5" shows the habit.
        self._has_thousands = options.decimal is not None
        self._doubt: InputError | None = None
        self._guessed_code_page = options.encoding is None and text.encoding == "cp1252"

    def table(self) -> Table:
        values, rows, read = array("d"), 0, self._choice.read
        for rows, record in enumerate(self._records(), start=1):
            require_size(self._text.source, rows, len(read))
            values.extend(self._plain_values(record) or [self._value(record, n) for n in read])
        if self._doubt and not self._has_thousands:
            raise self._doubt
        self._refuse_summary(record.row)
        notes = [*self._layout.notes]
        if self._mark == ",":
            notes.append("The decimal mark is a comma.")
        if self._guessed_code_page:
            notes.append(
                "The file is not UTF-8, and is read as Windows-1252. Pass --encoding if names look wrong."
            )
        return self._choice.table(self._text.source, np.frombuffer(values).reshape(rows, len(read)), notes)

    def _refuse_summary(self, last_row: int) -> None:
        """In a row's name or a column that is not read, the word would go unseen."""
        last = next(self._text.records(self._layout.delimiter, last_row - 1, strict=True))
        for n, cell in enumerate(last.cells):
            if _SUMMARY.fullmatch(cell) and sum(each.cells[n] == cell for each in self._saved()) == 1:
                column = n - self._layout.row_names
                raise self._fault(last, column, f'"{cell}" marks a summary and not a sample; delete that row')

    def _saved(self) -> Iterator[Record]:
        return self._text.records(self._layout.delimiter, self._layout.skip, strict=True)

    def _records(self) -> Iterator[Record]:
        layout = self._layout
        width, besides = len(layout.headings), " after its name" * layout.row_names
        for saved in self._saved():
            record = Record(saved.row, saved.cells[1:]) if layout.row_names else saved
            if len(record.cells) < width or record.width > width:
                count = record.width if record.width > width else len(record.cells)
                raise InputError(
                    self._text.source,
                    f"row {record.row}, column {min(count, width) + 1}: the row has "
                    f"{count} cell{'s' * (count != 1)}{besides}, but the table has {width} columns",
                )
            for n in layout.blank:
                if record.cells[n]:
                    raise self._fault(record, n, "has a value, but the column is blank above it")
            yield record

    def _find_decimal_mark(self) -> str:
        """The mark of the first number that can be read in only one way."""
        doubt = None
        for record in self._records():
            for n in self._choice.read:
                if "." in (cell := record.cells[n]) or "," in cell:
                    marks = [mark for mark in OTHER_MARK if number(cell, mark) is not None]
                    if len(marks) == 1:
                        return marks[0]
                    # Where commas or spaces separate the cells, a point is a decimal point.
                    if marks and not doubt and ("," in cell or self._layout.delimiter in ";\t"):
                        doubt = self._ambiguity(record, n)
        if doubt:
            raise doubt
        return "."

    def _plain_values(self, record: Record) -> list[float] | None:
        """The quick way through a row that has nothing unusual in it."""
        cells = [record.cells[n] for n in self._choice.read]
        joined = "".join(cells)
        if OTHER_MARK[self._mark] in joined or "_" in joined:
            return None
        try:
            values = list(map(float, cells if self._mark == "." else (c.replace(",", ".") for c in cells)))
        except ValueError:
            return None
        return values if sum(map(abs, values)) <= MAX_MAGNITUDE else None

    def _value(self, record: Record, column: int) -> float:
        cell, other = record.cells[column], OTHER_MARK[self._mark]
        value = number(cell, self._mark)
        if value is None or abs(value) > MAX_MAGNITUDE:
            raise self._fault(record, column, self._why_unread(record, column))
        if other in cell:
            if number(cell, other) is None:
                self._has_thousands = True
            elif not self._doubt:
                self._doubt = self._ambiguity(record, column)
        return value

    def _why_unread(self, record: Record, column: int) -> str:
        cell = record.cells[column]
        shown, is_target = f'"{shortened(cell)}"', column == self._choice.target
        heading = self._choice.columns.headings[column]
        # By the name where it is safe to type. A number would be taken for a name, if some heading is that.
        name = heading if heading.isidentifier() and heading not in self._choice.columns.repeated else None
        name = name or (
            f'"column {column + 1}"' if str(column + 1) in self._layout.headings else str(column + 1)
        )
        drop = "" if is_target else f", or pass --drop {name}"
        if is_missing(cell):
            return f"the value is missing{f' ({shown})' if cell else ''}; fill it in or delete the row{drop}"
        if is_infinite(cell) or number(cell, self._mark) is not None:
            return f"{shown} is past the limit of {MAX_MAGNITUDE:g}"
        if not is_word(cell):
            return (
                f"{shown} does not fit the table's decimal {_MARK_NAMES[self._mark]}; write all numbers alike"
            )
        return f"{shown} is not a number; code it as one{drop}"

    def _ambiguity(self, record: Record, column: int) -> InputError:
        cell = record.cells[column]
        readings = f"{number(cell, '.'):.12g} or {number(cell, ','):.12g}"
        return self._fault(
            record, column, f'"{cell}" could be {readings}; pass --decimal point or --decimal comma'
        )

    def _fault(self, record: Record, column: int, cause: str) -> InputError:
        place = self._choice.columns.place(column) if column >= 0 else "its name"
        return InputError(self._text.source, f"row {record.row}, {place}: {cause}")
