"""Any kind of data as a table. A file is known by its content, and not by its name."""

import io
import os
from pathlib import Path
from typing import Any

from sgdlaws.data.archives import read_npy, read_npz
from sgdlaws.data.arrays import read_array, with_labels
from sgdlaws.data.columns import Table
from sgdlaws.data.delimited import read_delimited
from sgdlaws.data.limits import MAX_TEXT_MEGABYTES
from sgdlaws.data.options import Options
from sgdlaws.sim.experiments import InputError

_TEXT_OPTIONS = ("delimiter", "decimal", "header", "row_names", "skip_rows", "encoding")
_OTHER_KINDS = {
    b"\x1f\x8b": "is compressed; unpack it first",
    b"\xd0\xcf\x11\xe0": "is a workbook; save it as CSV",
    b"PAR1": "is Parquet; save it as CSV or NPY",
    b"\x89HDF": "is HDF5; save it as NPY",
    **{
        bytes([0x80, protocol]): "is a pickle, which is never loaded; save it as NPY"
        for protocol in range(2, 6)
    },
}


def read_table(data: Any, labels: Any, options: Options) -> Table:
    """`data` is a path or an array. `labels` are for data that has none of its own."""
    if isinstance(data, str | os.PathLike):
        try:
            table = _read_file(Path(data), options)
        except OSError as error:
            raise InputError(str(data), f"cannot be read: {error.strerror}") from None
    else:
        _refuse(options, (*_TEXT_OPTIONS, "array"), "an array in memory")
        table = read_array("data", data, options)
    return table if labels is None else with_labels(table, "labels", labels)


def _read_file(path: Path, options: Options) -> Table:
    source, limit = str(path), MAX_TEXT_MEGABYTES * 10**6
    too_large = InputError(source, f"is past the limit of {MAX_TEXT_MEGABYTES} MB for text; save it as NPY")
    with path.open("rb") as opened:
        file = opened if opened.seekable() else io.BytesIO(opened.read(limit + 1))
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        start = file.read(8)
        file.seek(0)
        if start.startswith(b"\x93NUMPY"):
            _refuse(options, (*_TEXT_OPTIONS, "array"), "an NPY file")
            return read_npy(source, file, size, options)
        if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
            _refuse(options, _TEXT_OPTIONS, "an NPZ file")
            return read_npz(source, file, size, options)
        for signature, cause in _OTHER_KINDS.items():
            if start.startswith(signature):
                raise InputError(source, cause)
        if path.suffix.lower() in (".npy", ".npz"):
            raise InputError(source, "is not in NumPy's format, in spite of its name")
        if size > limit:
            raise too_large
        _refuse(options, ("array",), "a text file")
        return read_delimited(source, file.read(size), options)


def _refuse(options: Options, fields: tuple[str, ...], kind: str) -> None:
    for field in fields:
        if getattr(options, field) != Options.model_fields[field].default:
            raise InputError(field, f"does not apply to {kind}")
