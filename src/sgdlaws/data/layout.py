"""Where a table starts, what separates its cells, and whether it has a header. A doubt is refused."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from sgdlaws.data.cells import is_number, is_whole, is_word
from sgdlaws.data.options import Options
from sgdlaws.data.row_names import are_quoted_apart, has_blank_last_column, has_row_names
from sgdlaws.data.text import Record, Text
from sgdlaws.sim.experiments import InputError

# A tie goes to the first: a comma or a space may also stand inside a number.
_DELIMITERS = ("\t", ";", "|", ",", " ")
_SAMPLE_ROWS, _SAMPLE_CELLS, _LEAST_SAMPLE = 200, 20_000, 30


@dataclass(frozen=True)
class Layout:
    delimiter: str
    headings: list[str]  # all blank if there is no header
    skip: int  # the lines before the first row of data
    blank: set[int]  # columns with no heading and, so far as was seen, no values
    index: set[int]  # columns that only name the rows
    row_names: bool  # each row starts with one more cell, which is no column
    notes: list[str]


def find_layout(text: Text, options: Options) -> Layout:
    skip, delimiter = options.skip_rows, options.delimiter
    if excel := re.fullmatch(r'"?sep=([^\w"])"?[,;\s]*', next(text.lines(skip), ""), re.IGNORECASE):
        skip, delimiter = skip + 1, delimiter or (None if excel[1] == "\n" else excel[1])
    delimiter, sample = _best_split(text, (delimiter,) if delimiter else _DELIMITERS, skip)
    if not sample:
        raise InputError(text.source, "is empty" if not skip else f"has nothing after row {skip}")
    if delimiter == " ":  # numpy.savetxt puts "# " before a header
        sample = [Record(row, cells[1:] if cells[0] == "#" else cells) for row, cells in sample]
    numeric = [record for record in sample if any(map(is_number, record.cells))]
    if not numeric:
        raise InputError(text.source, f"has no numbers in rows {sample[0].row} to {sample[-1].row}")

    width = Counter(record.width for record in reversed(numeric)).most_common(1)[0][0]
    first = _first_data(sample, numeric, width)
    header = _short_header(text, delimiter, sample, first, width, options)
    if row_names := header is not None:
        first = header + 1
        sample[first:] = [Record(row, cells[1:]) for row, cells in sample[first:]]
    else:
        header, first = _find_header(text.source, sample, first, width, options.header)
    if first == len(sample):
        raise InputError(text.source, "has a header but no rows under it")
    headings = [""] * width if header is None else sample[header].cells[: sample[header].width]
    headings[0] = re.sub(r"^#\s+", "", headings[0])

    body, notes = sample[first:], []
    if header is not None and not any(map(is_number, body[0].cells)) and any(map(is_word, body[0].cells)):
        raise InputError(
            text.source,
            f"row {body[0].row}, column 1: this row and row {sample[header].row} both look like the header; "
            f"pass --skip-rows {body[0].row - 1} if it is this one, or else delete it",
        )
    joined = (",".join(cells) for _, cells in body)
    if (delimiter, width, header, options.delimiter) == (",", 2, None, None) and all(map(is_number, joined)):
        raise InputError(
            text.source,
            f"row {body[0].row}, column 1: {','.join(body[0].cells)} could be two numbers or one; "
            "pass --delimiter comma for two, or --delimiter semicolon for one",
        )
    if titles := sample[: first if header is None else header]:
        rows = (
            f"Row {titles[0].row} is" if len(titles) == 1 else f"Rows {titles[0].row} to {titles[-1].row} are"
        )
        notes.append(f"{rows} taken for a title, and skipped.")
    if header is None:
        notes.append("There is no header, so the columns go by number.")
    elif all(map(is_number, filter(None, headings))):
        notes.append(f"The numbers in row {sample[header].row} are taken for the header.")
    blank = {
        n for n, name in enumerate(headings) if not name and not any(any(r.cells[n : n + 1]) for r in body)
    }
    filled, index = [n for n in range(len(headings)) if n not in blank], set[int]()
    if row_names:
        notes.append("The header is one cell short, so each row's first cell is taken for its name, as in R.")
    elif options.row_names or (header is None and are_quoted_apart(text, delimiter, body)):
        index = set(filled[:1])
    elif any(headings):  # pandas writes a blank heading for each level of an index
        index = set(takewhile(lambda n: not headings[n], filled))
    return Layout(delimiter, headings, body[0].row - 1, blank, index, row_names, notes)


def _best_split(text: Text, delimiters: tuple[str, ...], skip: int) -> tuple[str, list[Record]]:
    """The delimiter that leaves the most characters in numbers, and the first records."""
    samples, errors = {}, []
    for delimiter in delimiters:
        try:
            samples[delimiter] = _sample(text, delimiter, skip)
        except InputError as error:  # it may only show that this is the wrong delimiter
            errors.append(error)

    def score(delimiter: str) -> tuple[bool, float]:
        later = samples[delimiter][len(samples[delimiter]) // 2 :][:5]
        cells = [cell for record in later for cell in record.cells if cell]
        characters = sum(len(cell) for cell in cells if is_number(cell))
        return characters > 0 and len(cells) > 1.5 * len(later), characters / max(len(later), 1)

    if "\t" in samples and score("\t")[0]:
        words = (cell for record in samples["\t"][-5:] for cell in record.cells if is_word(cell))
        if not any(all(map(is_number, word.split())) for word in words):
            samples.pop(" ", None)  # it would only gain the 12 of a name such as "sample 12"
    best = max(samples, key=score, default="")
    if errors and not (best and score(best)[0]):
        raise min(errors, key=lambda error: "stray quote" in error.cause)
    return best, samples[best]


def _sample(text: Text, delimiter: str, skip: int) -> list[Record]:
    sample, cells = [], 0
    for record in islice(text.records(delimiter, skip, strict=False), _SAMPLE_ROWS):
        sample.append(Record(record.row, record.cells[: record.width]))
        cells += record.width
        if cells > _SAMPLE_CELLS and len(sample) >= _LEAST_SAMPLE:
            break
    return sample


def _first_data(sample: list[Record], numeric: list[Record], width: int) -> int:
    """The place in the sample of the first row that could be data."""
    votes = Counter(n for record in numeric[-20:] for n, cell in enumerate(record.cells) if is_number(cell))
    of_numbers = {n for n, count in votes.items() if 2 * count >= len(numeric[-20:])}

    def is_data(record: Record) -> bool:
        words = any(is_word(cell) for n, cell in enumerate(record.cells) if n in of_numbers)
        return not words and (record.width >= width or any(map(is_number, record.cells)))

    return next((n for n, record in enumerate(sample) if is_data(record)), len(sample) - 1)


def _short_header(
    text: Text, delimiter: str, sample: list[Record], first: int, width: int, options: Options
) -> int | None:
    """The place of a header that has no cell for a column of row names."""
    if options.header is False:
        return None
    top = next((n for n in range(first) if sample[n].width == width), first)
    if top < first and has_blank_last_column(text, delimiter, sample[top], sample[top + 1 :]):
        return top
    if top and sample[top - 1].width == width - 1:
        # A full row with words in it is the header, under a title, unless it starts with a row's number.
        place, is_header = top - 1, top == first or is_whole(sample[top].cells[0])
    elif top < first:
        return None
    elif sample[first].width == width - 1 and (below := sample[first + 1 :]):  # headings such as years
        quoted = next(text.lines(sample[first].row - 1)).rstrip().endswith('"')
        place, is_header = first, bool(options.header or quoted or _is_header(sample[first], below, False))
    else:
        return None
    if (options.row_names and top == first) or (
        is_header and has_row_names(text, delimiter, sample[place], sample[place + 1 :])
    ):
        return place
    return None


def _find_header(
    source: str, sample: list[Record], first: int, width: int, has_header: bool | None
) -> tuple[int | None, int]:
    """The places in the sample of the header, if there is one, and of the first row of data."""
    # All that follows the first full row is read as data, so that a mistyped row is never taken for a title.
    full = [n for n in range(first) if sample[n].width >= width and sample[n].filled >= min(2, width - 1)]
    top = next((n for n in full if sample[n].width == width), full[0] if full else first)
    record = sample[top]
    if top == first and first and sample[first - 1].filled > 1 and has_header is not False:
        above = sample[first - 1]
        hint = "pass --row-names if their first cells are names, " * (above.width == width - 1)
        raise InputError(
            source,
            f"row {above.row} has {above.width} cells, but the rows under it have {width}; "
            f"{hint}give every column a heading, or pass --skip-rows {above.row} if it is a title",
        )
    if has_header is None:
        has_header = _is_header(record, sample[top + 1 :], has_words=top < first)
    if has_header is None:
        column = next(n for n, cell in enumerate(record.cells) if is_word(cell) or top == first) + 1
        raise InputError(
            source,
            f"row {record.row}, column {column}: this row could be a header or data; "
            "pass --header or --no-header",
        )
    return (top, top + 1) if has_header else (None, top)


def _is_header(record: Record, below: list[Record], has_words: bool) -> bool | None:
    """None if it could be either."""
    numbers = [cell for cell in record.cells if is_number(cell)]
    whole = [int(cell) for cell in numbers if is_whole(cell)]
    steps = {b - a for a, b in pairwise(whole)} if len(whole) == len(numbers) else set()
    if has_words:
        return True if 2 * len(numbers) < record.filled or steps == {1} else None
    fractions = all(any(is_number(cell) and not is_whole(cell) for cell in row.cells) for row in below)
    if steps == {1} and whole[0] == 0:  # what pandas writes for columns with no names
        return True if fractions or len(whole) > 5 or not record.cells[0] else None
    # Years or wavelengths, above measurements.
    return None if steps and min(steps) > 0 and fractions and below else False
