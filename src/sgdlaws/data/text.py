"""A text file as the records that are not blank, within the limits of size."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from sgdlaws.data.limits import MAX_LINE, require_size
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.storage import open_text, read_cells


class Record(NamedTuple):
    row: int  # the line that it starts on, from 1
    cells: list[str]

    @property
    def width(self) -> int:
        """Without the blank cells at the end."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1]), 0)

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


class Text:
    """It is decoded a line at a time, as often as it is read."""

    def __init__(self, source: str, content: bytes, encoding: str | None) -> None:
        self.source, self._content = source, content
        cause = "is not text as far as can be told, nor NPY or NPZ; if it is text, pass --encoding"
        self.encoding = open_text(source, content, encoding, if_binary=cause).encoding

    def lines(self, skip: int = 0) -> Iterator[str]:
        return islice(self._lines(), skip, None)

    def _lines(self) -> Iterator[str]:
        with open_text(self.source, self._content, self.encoding) as stream:
            try:
                for row, line in enumerate(iter(lambda: stream.readline(MAX_LINE + 1), ""), start=1):
                    if "\0" in line:
                        raise InputError(self.source, f"is not CSV, TSV, NPY or NPZ: row {row} is not text")
                    if len(line) > MAX_LINE:
                        raise InputError(
                            self.source, f"row {row} is past the limit of {MAX_LINE:,} characters"
                        )
                    yield line.lstrip("\ufeff").rstrip("\x1a")
            except UnicodeError:
                raise InputError(self.source, f"is not in the encoding {self.encoding}") from None

    def records(self, delimiter: str, skip: int, strict: bool) -> Iterator[Record]:
        """Those after the first `skip` lines that are not blank."""
        lines = self.lines(skip)
        if delimiter == " ":
            lines = (line.replace("\t", " ").strip() for line in lines)
        dialect = {"delimiter": delimiter, "skipinitialspace": True, "strict": strict}
        for row, cells in read_cells(self.source, lines, skip + 1, **dialect):
            record = Record(row, [cell.strip() for cell in cells])
            if width := record.width:
                require_size(self.source, 1, width)
                yield record
