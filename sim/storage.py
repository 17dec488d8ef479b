"""Files: their bytes as text and as cells, and writing that loses nothing if it is interrupted."""

import csv
import errno
import io
import os
import shutil
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import chardet

from sgdlaws.sim.validation.errors import InputError

# A few names among digits cannot tell code pages apart, and a wrong one can only misspell those names.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_LONGEST_NAME = 255  # bytes


def read_bytes(path: str | os.PathLike[str], most_megabytes: int) -> bytes:
    limit = most_megabytes * 10**6
    try:
        with Path(path).open("rb") as file:
            # A pipe has no size until it is read.
            if Path(path).stat().st_size > limit or len(content := file.read(limit + 1)) > limit:
                raise InputError(str(path), f"is past the limit of {most_megabytes} MB")
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    return content


def open_text(
    source: str,
    content: bytes,
    encoding: str | None = None,
    *,
    newline: str | None = None,
    if_binary: str = "is not text",
) -> io.TextIOWrapper:
    """`content` as a text file, in the encoding that it seems to have unless one is given."""
    if encoding is None:
        length = len(content) + 1  # the first accent may be in the last row
        found = chardet.detect(content, max_bytes=length, include_encodings=_ENCODINGS, compat_names=False)
        encoding = found["encoding"]
    if encoding is None:
        raise InputError(source, if_binary)
    return io.TextIOWrapper(io.BytesIO(content), encoding, "replace", newline)


def read_cells(
    source: str, lines: Iterable[str], first_row: int = 1, **dialect: Any
) -> Iterator[tuple[int, list[str]]]:
    """Each record of delimited text, with the line that it starts on. `dialect` is for `csv.reader`."""
    reader, row = csv.reader(lines, **dialect), first_row
    try:
        for cells in reader:
            yield row, cells
            row = first_row + reader.line_num
    except csv.Error as error:
        raise InputError(source, f"row {row} has a stray quote or too long a cell ({error})") from None


@contextmanager
def writing(path: str | os.PathLike[str], option: str = "") -> Iterator[None]:
    """A failure of the disk is bad input. It names the `option` that gave the path, if any."""
    try:
        yield
    except OSError as error:
        cause = f"cannot be written: {error.strerror}"
        raise (InputError(option, f"{path} {cause}") if option else InputError(str(path), cause)) from None


def require_writable(path: Path, option: str = "") -> None:
    """Call this before the work. Only a trial shows a read-only or full disk, so it writes a byte."""
    with writing(path, option):
        mode = _mode(path)
        if mode is None and not (folder := _real(path).parent).is_dir():
            raise FileNotFoundError(errno.ENOENT, f"the folder {folder} does not exist")
        if mode is not None and (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):
            path.open("ab").close()
        if mode is None or stat.S_ISREG(mode):
            _try_writing(_real(path).parent)


def require_room(folder: Path, option: str) -> None:
    """The same for a folder, in which files are to be written."""
    with writing(folder, option):
        _try_writing(folder)


def _try_writing(folder: Path) -> None:
    with _draft(folder, b"\n"):
        pass


def require_replaceable(path: Path, option: str, is_ours: Callable[[bytes], bool], otherwise: str) -> None:
    """Call this before the work. A file is replaced only if it is empty, or its start shows it to be ours."""
    with writing(path, option):
        if path.exists() and not (path.is_file() and (not (start := read_start(path)) or is_ours(start))):
            raise InputError(option, f"{path} exists and {otherwise}; delete it, or choose another name")
    require_writable(path, option)


def legal_name(stem: str, ending: str) -> str:
    """The two joined. Where that is too long for a file, a checksum stands for most of the stem."""
    if len(os.fsencode(stem + ending)) > _LONGEST_NAME:
        stem = f"{stem[:40]}-{zlib.crc32(os.fsencode(stem)):08x}"
    return stem + ending


def read_start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2**20)


def write_whole(path: str | os.PathLike[str], lines: Iterable[str] | bytes, option: str = "") -> None:
    """The file appears complete or not at all, with the permissions of the one that it replaces."""
    content = lines if isinstance(lines, bytes) else "".join(f"{x}\n" for x in lines).encode()
    with writing(path, option):
        if (mode := _mode(path)) is not None and not stat.S_ISREG(mode):
            Path(path).write_bytes(content)  # a device or a pipe must not be replaced
            return
        with _draft((target := _real(path)).parent, content) as draft:
            if mode is not None:
                shutil.copymode(target, draft)
            draft.replace(target)


def append(path: Path, content: bytes) -> None:
    """It is on the disk when this returns. If the disk fills, the file is left as it was."""
    with path.open("ab", buffering=0) as file:
        end, rest = file.tell(), memoryview(content)
        try:
            while rest:
                rest = rest[file.write(rest) :]
            os.fsync(file.fileno())
        except OSError:
            file.truncate(end)
            raise


@contextmanager
def _draft(folder: Path, content: bytes) -> Iterator[Path]:
    """Its name is short and its own, since that of the finished file may be as long as any can be."""
    draft = folder / f".{uuid4().hex[:12]}.tmp"
    try:
        append(draft, content)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _mode(path: str | os.PathLike[str]) -> int | None:
    """None if there is no such file. `Path.exists` would also say so of a name that no file can have."""
    try:
        return Path(path).stat().st_mode
    except FileNotFoundError:
        return None


def _real(path: str | os.PathLike[str]) -> Path:
    """A link is written through, and stays a link."""
    return Path(path).resolve() if Path(path).is_symlink() else Path(path)
