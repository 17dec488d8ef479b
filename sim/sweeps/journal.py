"""The file of a running sweep. Each point reaches the disk as it finishes, and nothing there is lost."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from sgdlaws.sim.storage import append, legal_name, read_bytes, require_writable, write_whole, writing
from sgdlaws.sim.sweeps.reading import MAX_MEGABYTES, parse
from sgdlaws.sim.sweeps.table import FORMAT_NAME, Row, added_by, header_line, row_line
from sgdlaws.sim.validation.errors import InputError


class Journal:
    def __init__(self, path: Path, new_columns: Sequence[str] = ()) -> None:
        self._path = path
        found = read_bytes(path, MAX_MEGABYTES) if path.exists() else b""
        table = parse(found, str(path))
        self.rows, self._columns = table.rows, table.columns
        # Another program may have saved it with what the table cannot hold, such as a title.
        if found and not _is_ours(found, self._content(self.rows)):
            _back_up(path, found)
        if theirs := [c for c in new_columns for row in self.rows if c in row and c not in added_by([row])]:
            raise InputError(str(path), f"has a column of your own named {theirs[0]}; rename it")
        self._columns = list(dict.fromkeys([*self._columns, *new_columns]))
        self.replace(self.rows)

    def append(self, row: Row) -> None:
        with writing(self._path):
            append(self._path, row_line(row, self._columns))

    def replace(self, rows: list[Row]) -> None:
        write_whole(self._path, self._content(rows))

    def _content(self, rows: list[Row]) -> bytes:
        return header_line(self._columns) + b"".join(row_line(row, self._columns) for row in rows)


@contextmanager
def open_journal(name: str | os.PathLike[str], new_columns: Sequence[str] = ()) -> Iterator[Journal]:
    """Only one sweep at a time may hold a file. The lock goes with its process, however that ends."""
    require_writable(Path(name))
    path = Path(name).resolve()
    if path.exists() and not path.is_file():
        raise InputError(str(name), "is not a file that can be written")
    lock = FileLock(path.with_name(legal_name(f".{path.name}", ".lock")), timeout=0)
    with writing(path):
        try:
            lock.acquire()
        except Timeout:
            raise InputError(str(path), "another sweep is writing to it") from None
    try:
        yield Journal(path, new_columns)
    finally:
        lock.release()


def _back_up(path: Path, content: bytes) -> None:
    names = (path.with_name(legal_name(path.name, f".{number}.bak")) for number in count(1))
    with writing(path):
        write_whole(backup := next(name for name in names if not name.exists()), content)
        shutil.copystat(path, backup)


def _is_ours(found: bytes, content: bytes) -> bool:
    """Whether a file is this content, and at most an unfinished line after it."""
    rest, stamp = found[len(content) :].rstrip(b"\0"), FORMAT_NAME.encode()
    return found.startswith(content) and b"\n" not in rest and stamp.startswith(rest[: len(stamp)])
