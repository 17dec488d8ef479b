"""What the commands print with: tables, JSON and a progress bar."""

import dataclasses
import json
import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console, RenderableType
from rich.progress import Progress
from rich.table import Table

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.1


def console(*, stderr: bool = False) -> Console:
    """Markup is off, since users' text has brackets in it. Style with `rich.text.Text` or `style=`."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def table(*headings: str, numeric: tuple[str, ...] = ()) -> Table:
    """An empty table whose `numeric` columns are right-aligned and never cut short."""
    result = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for heading in headings:
        result.add_column(heading, justify="right" if heading in numeric else "left", overflow="fold")
    return result


def labelled_table(rows: Iterable[tuple[str, RenderableType]]) -> Table:
    """A bold label and its text on each line, with no headings."""
    result = Table.grid(padding=(0, 2))
    result.add_column(style="bold")
    result.add_column(overflow="fold")
    for row in rows:
        result.add_row(*row)
    return result


def scientific(value: Any, digits: int = 6) -> str:
    """A float or an mpmath number to `digits` significant digits."""
    return "0" if value == 0 else f"{float(value):.{digits - 1}e}"


def report(result: Any, lines: Iterable[RenderableType], *, as_json: bool) -> None:
    """Print a result as JSON, or else the tables and sentences that describe it."""
    if as_json:
        print_json(result)
    else:
        for line in lines:
            console().print(line)


def print_json(result: Any) -> None:
    """Print dataclasses, dicts and lists as strict JSON. It has no infinity, so that becomes null."""
    print(json.dumps(_plain(result), indent=2, allow_nan=False))


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: _plain(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    if value is None or isinstance(value, str | int):
        return value
    return float(value) if math.isfinite(value) else None


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[float], None]]:
    """Yields a function to call with the fraction done. Long work shows a bar, if stderr is a terminal."""
    stderr = console(stderr=True)
    bar = Progress(console=stderr, transient=True, redirect_stdout=False, disable=not stderr.is_terminal)
    task = bar.add_task(label, total=1)
    next_draw = time.monotonic() + _QUIET_SECONDS

    def report(fraction: float) -> None:
        nonlocal next_draw
        if time.monotonic() >= next_draw:
            next_draw = time.monotonic() + _REDRAW_SECONDS
            bar.start()
            bar.update(task, completed=fraction)

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()
