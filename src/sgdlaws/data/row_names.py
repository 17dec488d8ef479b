"""Whether a first column names the rows, as in R's tables, which give it no heading."""

import re
from itertools import pairwise

from sgdlaws.data.cells import is_number, is_whole, is_word
from sgdlaws.data.text import Record, Text

_COUNTER = re.compile(r"(.*[ _.])?(id|idx|index|name|row|no|step|epoch|iter|iteration|year)", re.IGNORECASE)


def has_row_names(text: Text, delimiter: str, header: Record, body: list[Record]) -> bool:
    """Under a header that is one cell short. It may also have lost its last heading, so this needs a sign."""
    if are_quoted_apart(text, delimiter, body):
        return True
    names = [record.cells[0] for record in body]
    if header.filled < 2 or not _is_short(text, delimiter, header, body[0]) or not _are_names(names):
        return False
    seconds = [cell for record in body for cell in record.cells[1:2]]
    if _COUNTER.fullmatch(header.cells[0]) and any(is_number(x) and not is_whole(x) for x in seconds):
        return False  # the heading suits the first column, and not the second
    if not all(map(is_whole, names)):
        return 2 * sum(map(is_word, names)) > len(names)
    # R's own numbers, after rows were left out or sorted.
    numbers = list(map(int, names))
    rising = all(a < b for a, b in pairwise(numbers))
    return len(numbers) > 1 and min(numbers) >= 0 and (rising or max(numbers) <= len(numbers))


def has_blank_last_column(text: Text, delimiter: str, header: Record, body: list[Record]) -> bool:
    """Then R's header looks as long as the rows, and every heading would name the column before its own."""
    numbered = is_whole(body[0].cells[0]) and are_quoted_apart(text, delimiter, body)
    return numbered and _is_short(text, delimiter, header, body[0])


def are_quoted_apart(text: Text, delimiter: str, body: list[Record]) -> bool:
    """R puts row names in quotes even if they are numbers, and no other number."""
    line, (name, *others) = next(text.lines(body[0].row - 1)), body[0].cells
    quoted = re.match(rf'"{re.escape(name)}"(.*)', line)
    if not quoted or (is_number(name) and delimiter in name):  # a decimal comma has to be in quotes
        return False
    bare = any(is_number(cell) and f'"{cell}"' not in quoted[1] for cell in others)
    return bare and _are_names([record.cells[0] for record in body])


def _is_short(text: Text, delimiter: str, header: Record, below: Record) -> bool:
    """As they were saved, with any blank cells at the end."""
    above, under = (next(text.records(delimiter, x.row - 1, strict=False)).cells for x in (header, below))
    return len(above) < len(under)


def _are_names(cells: list[str]) -> bool:
    return all(cells) and len(set(cells)) == len(cells)
