"""NPY and NPZ files. A header is held to the file's size before any allocation. Nothing is unpickled."""

import io
import math
import tokenize
import warnings
import zipfile
import zlib
from dataclasses import replace
from typing import IO

from numpy.lib import format as npy

from sgdlaws.data.arrays import read_array, table_shape, with_labels
from sgdlaws.data.columns import Table, listed, plain, shortened
from sgdlaws.data.limits import FREE_VALUES, MAX_VALUES, VALUES_PER_BYTE, require_size
from sgdlaws.data.options import Options
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.numerics.arithmetic import Array

_LONGEST_HEADER = 2**18
_FEATURE_NAMES = ("x", "features", "data", "inputs", "activations", "x_train")
_LABEL_NAMES = ("y", "labels", "label", "target", "targets", "y_train")


def read_npy(source: str, file: IO[bytes], size: int, options: Options) -> Table:
    return read_array(source, _load(source, file, size, MAX_VALUES), options)


def read_npz(source: str, file: IO[bytes], size: int, options: Options) -> Table:
    try:
        with zipfile.ZipFile(file) as archive:
            return _read_members(source, archive, FREE_VALUES + VALUES_PER_BYTE * size, options)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError) as error:
        raise InputError(source, f"is a damaged or encrypted NPZ file: {error}") from None


def _read_members(source: str, archive: zipfile.ZipFile, allowance: int, options: Options) -> Table:
    members = {each.filename[:-4]: each for each in archive.infolist() if each.filename.endswith(".npy")}
    if not members:
        raise InputError(
            source, "is an archive with no arrays in it; save a workbook or a tensor as CSV or NPY"
        )

    def load(name: str) -> Array:
        member = members[name]
        # The other methods unpack a whole block at once, however large it turns out.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(source, "is not compressed as NumPy does it; save it with numpy.savez")
        with archive.open(member) as stream:
            return _load(f"{source}, array {shortened(name)}", stream, member.file_size, allowance)

    names = list(members)
    labels = _named(names, str(options.target)) if options.target is not None else None
    features = _features(source, [name for name in names if name != labels], options.array)
    others = [name for name in names if name != features]
    notes = [f"The features are the array {shortened(features)}."]
    if options.target is None:
        labels = next(filter(None, (_named(others, name) for name in _LABEL_NAMES)), None)
        if labels:
            notes.append(f"The labels are the array {shortened(labels)}.")
    if unread := [name for name in others if name != labels]:
        notes.append(f"Arrays that are not read: {listed(unread)}.")
    try:
        table = read_array(source, load(features), options.with_(target=None) if labels else options)
    except InputError as error:
        if error.field == "target":
            raise InputError("target", f"{error.cause}, or one of the arrays {listed(names)}") from None
        raise
    table = replace(table, notes=(*notes, *table.notes))
    return with_labels(table, labels, load(labels)) if labels else table


def _named(names: list[str], wanted: str) -> str | None:
    alike = [name for name in names if plain(name) == plain(wanted)]
    if wanted not in alike and len(alike) > 1:
        raise InputError(wanted, f"could be any of the arrays {listed(alike)}; give its exact name")
    return wanted if wanted in alike else alike[0] if alike else None


def _features(source: str, names: list[str], asked: str | None) -> str:
    if not names:
        raise InputError(source, "has no array of features beside the target")
    if asked is not None:
        if found := _named(names, asked):
            return found
        raise InputError("array", f"{shortened(asked)} is not among the arrays {listed(names)}")
    usual = [name for name in names if plain(name) in _FEATURE_NAMES]
    likely = usual or [name for name in names if plain(name) not in _LABEL_NAMES] or names
    if len(likely) > 1:
        raise InputError(source, f"has the arrays {listed(names)}; choose with --array and --target")
    return likely[0]


def _load(source: str, stream: IO[bytes], size: int, allowance: int) -> Array:
    with warnings.catch_warnings(action="ignore"):  # of headers that old versions wrote
        _require_loadable(source, io.BytesIO(stream.read(_LONGEST_HEADER)), size, allowance)
        stream.seek(0)
        try:
            return npy.read_array(stream, allow_pickle=False, max_header_size=_LONGEST_HEADER)
        except ValueError as error:
            raise InputError(source, f"is damaged: {error}") from None


def _require_loadable(source: str, head: IO[bytes], size: int, allowance: int) -> None:
    """NumPy allocates whatever a header asks for, so the header is judged first."""
    try:
        is_old = npy.read_magic(head) == (1, 0)
        read_header = npy.read_array_header_1_0 if is_old else npy.read_array_header_2_0
        shape, _, dtype = read_header(head, max_header_size=_LONGEST_HEADER)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, tokenize.TokenError):
        raise InputError(source, "has a damaged NPY header") from None
    if dtype.hasobject:
        raise InputError(source, "holds pickled objects, which are never loaded; save plain numbers")
    if not shape or min(shape) < 1 or not dtype.itemsize or dtype.shape:
        raise InputError(source, f"has the shape {shape}, and no rows of numbers")
    count = math.prod(shape)
    spare = size - head.tell() - count * dtype.itemsize
    if spare < 0:
        raise InputError(
            source, f"is cut short: its header promises {shape} values of {dtype.itemsize} bytes"
        )
    require_size(source, *((count, len(dtype.names)) if dtype.names else table_shape(shape)))
    if count * max(len(dtype.names or ()), dtype.itemsize / 8, 1) > allowance:
        raise InputError(
            source,
            f"would unpack to more than the limit of {allowance:,} values; save it without compression",
        )
    if spare:
        raise InputError(source, "has more bytes than its header promises; save one array in a file")
