"""A table of numbers, and how a user points at its columns."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sgdlaws.data.options import Column, Options
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.numerics.arithmetic import Array

_LONGEST_NAME, _MOST_LISTED = 60, 6


@dataclass(frozen=True)
class Dropped:
    column: str
    reason: str  # "asked", "index", "constant", "copy of the target", "collinear" or "surplus"


@dataclass(frozen=True)
class Table:
    """Finite numbers as they were saved, without the columns that are not to be read."""

    source: str
    features: Array
    labels: Array | None
    names: tuple[str, ...]
    target: str | None
    kept: frozenset[int]  # the features that are never to be taken for an index
    dropped: tuple[Dropped, ...]
    notes: tuple[str, ...]


def printable(text: str) -> str:
    """Users' text on one line, with no terminal codes."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def shortened(text: str) -> str:
    return printable(text if len(text) <= _LONGEST_NAME else text[: _LONGEST_NAME - 3] + "...")


def listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else ""
    return ", ".join(map(shortened, names[:_MOST_LISTED])) + more


def plain(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


class Columns:
    """The headings of a table. One that is blank or repeated is shown by its position."""

    def __init__(self, headings: Sequence[str]) -> None:
        self.headings = [" ".join(heading.split()) for heading in headings]
        self.repeated = [name for name, count in Counter(self.headings).items() if name and count > 1]
        self.names = [
            f"{name} (column {n})" if name in self.repeated else name or f"column {n}"
            for n, name in enumerate(self.headings, start=1)
        ]

    def place(self, index: int) -> str:
        heading = self.headings[index]
        return f"column {index + 1}" + (f" ({shortened(heading)})" if heading else "")

    def find(self, field: str, column: Column) -> int:
        """A name comes before a number, since a heading may be one."""
        if isinstance(column, str):
            if found := self._named(column):
                if len(found) > 1:
                    places = listed(str(index + 1) for index in found)
                    raise InputError(field, f"{shortened(column)} names the columns {places}; give a number")
                return found[0]
            if not re.fullmatch(r"\s*[+-]?\d{1,9}\s*", column):
                raise InputError(field, f'no column is named "{shortened(column)}"; {self._advice(column)}')
        number, count = int(column), len(self.names)
        if not 1 <= abs(number) <= count:
            raise InputError(
                field, f"there is no column {number}; they count from 1 to {count}, or back from -1"
            )
        return number - 1 if number > 0 else count + number

    def find_all(self, field: str, columns: Iterable[Column]) -> set[int]:
        """Text that names no column may list several, with commas between."""
        found = set()
        for column in columns:
            parts = column.split(",") if isinstance(column, str) and not self._named(column) else [column]
            found |= {self.find(field, part) for part in parts}
        return found

    def _named(self, name: str) -> list[int]:
        exact = [n for n, heading in enumerate(self.headings) if heading and heading == name]
        wanted = plain(name)
        return exact or [
            n
            for n, heading in enumerate(self.headings)
            if wanted and wanted in (plain(heading), plain(self.names[n]), f"column {n + 1}")
        ]

    def _advice(self, name: str) -> str:
        if not any(self.headings):
            return f"there is no header, so give a number from 1 to {len(self.names)}"
        known = {plain(each): each for each in self.names}
        close = difflib.get_close_matches(plain(name), known, n=1, cutoff=0.7)
        return f"did you mean {shortened(known[close[0]])}?" if close else f"there are {listed(self.names)}"


class Choice:
    """Which columns are the target and the features. `unwanted` ones are left out unless they are named."""

    def __init__(self, columns: Columns, options: Options, unwanted: dict[int, str | None]) -> None:
        self.columns = columns
        self.target = None if options.target is None else columns.find("target", options.target)
        asked = columns.find_all("drop", options.drop)
        self._kept = columns.find_all("keep", options.keep)
        if self.target in asked:
            raise InputError("drop", f"{columns.place(self.target)} is the target")
        if both := asked & self._kept:
            raise InputError("drop", f"{columns.place(min(both))} is also to be kept")
        self._reasons = {n: why for n, why in unwanted.items() if n != self.target and n not in self._kept}
        self._reasons |= dict.fromkeys(asked, "asked")
        self.features = [n for n in range(len(columns.names)) if n != self.target and n not in self._reasons]
        self.read = self.features + ([] if self.target is None else [self.target])

    def table(self, source: str, values: Array, notes: Iterable[str]) -> Table:
        """From the values of the columns in `read`."""
        names, count, repeated = self.columns.names, len(self.features), self.columns.repeated
        if repeated:
            notes = [*notes, f"Headings that are repeated are told apart by position: {listed(repeated)}."]
        return Table(
            source=source,
            features=values[:, :count],
            labels=None if self.target is None else values[:, count],
            names=tuple(names[n] for n in self.features),
            target=None if self.target is None else names[self.target],
            kept=frozenset(place for place, n in enumerate(self.features) if n in self._kept),
            dropped=tuple(Dropped(names[n], why) for n, why in sorted(self._reasons.items()) if why),
            notes=tuple(notes),
        )
