"""NPY, NPZ and arrays in memory. Loading runs no code, and allocates no more than a file justifies."""

import io
import os
import pickle
import tracemalloc
import zipfile

import numpy as np
import pandas as pd
import pytest

from sgdlaws import InputError
from sgdlaws.data.options import Options
from sgdlaws.data.reading import read_table

X, Y = np.arange(24.0).reshape(6, 4) ** 2, np.array([3.0, 1, 4, 1, 5, 9])


def read(data, labels=None, **options):
    return read_table(data, labels, Options(**options))


def npy(array):
    np.save(saved := io.BytesIO(), array)
    return saved.getvalue()


def npz(save=np.savez, **arrays):
    save(saved := io.BytesIO(), **arrays)
    return saved.getvalue()


def header(shape):
    fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(saved := io.BytesIO(), fields)
    return saved.getvalue()


def zipped(content, method=zipfile.ZIP_DEFLATED, name="X.npy"):
    with zipfile.ZipFile(saved := io.BytesIO(), "w", method) as archive:
        archive.writestr(name, content)
    return saved.getvalue()


@pytest.fixture
def file(tmp_path):
    def holding(content):
        (path := tmp_path / "DATA.NPZ").write_bytes(content)
        return path

    return holding


BOTH = np.column_stack([X, Y])


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (npy(BOTH), {"target": -1}),
        (npy(np.asfortranarray(BOTH.astype(">f4"))), {"target": "5"}),
        (npy(BOTH.astype(np.int16).reshape(2, 3, 5)), {"target": 5}),
        (npy(np.rec.fromarrays(BOTH.T, names="a,b,c,d,Label")), {"target": "label"}),
        (npz(X=X, y=Y), {}),
        (npz(np.savez_compressed, Features=X, Labels=Y[:, None], names=np.array(["a", None])), {}),
        (npz(hidden=X.reshape(2, 3, 4), loss=Y.reshape(2, 3)), {"target": "LOSS"}),
        (npz(first=-X, second=X, y=Y), {"array": "second"}),
        (npz(table=BOTH), {"target": -1}),
    ],
    ids=range(9),
)
def test_every_kind_of_array_gives_the_same_table(file, content, options):
    table = read(file(content), **options)
    assert (table.features.tolist(), table.labels.tolist()) == (X.tolist(), Y.tolist())


def test_fields_may_have_names_in_any_script(file):
    np.lib.format.write_array(saved := io.BytesIO(), np.rec.fromarrays(X.T, names="σ,вес,é,d"), (3, 0))
    table = read(file(saved.getvalue()))
    assert (table.names, table.features.tolist()) == (("σ", "вес", "é", "d"), X.tolist())


def test_a_data_frame_gives_its_names():
    frame = pd.DataFrame({"name": list("abcdef"), "x": X[:, 0], "on": Y > 2, "Y": Y})
    table = read(frame, target="y", drop="name")
    assert (table.names, table.labels.tolist()) == (("x", "on"), Y.tolist())
    with pytest.raises(InputError, match=r"row 1, column 1 \(name\): a str is not a number"):
        read(frame)


@pytest.mark.parametrize(
    ("data", "labels", "message"),
    [
        (np.where(X == 36, np.nan, X), None, "row 2, column 3: the value is missing"),
        (np.ma.masked_equal(X, 36), None, "row 2, column 3: the value is missing"),
        (X, np.where(Y == 4, np.inf, Y), "row 3, labels: inf is past the limit"),
        (X, Y[1:], "each of the 6 rows needs one label"),
        (X * 1j, None, "not real numbers"),
        ([[1, 2], [3]], None, "rows of equal length"),
        (None, None, "not a single value"),
    ],
)
def test_bad_values_are_refused(data, labels, message):
    with pytest.raises(InputError, match=message):
        read(data, labels)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (header((10**6, 40)) + bytes(64), "cut short"),
        (zipped(header((10**6, 40)) + bytes(64)), "cut short"),
        (header((-1, 4)) + bytes(64), "no rows of numbers"),
        (npy(X) + npy(X), "more bytes than its header promises"),
        (npy(X)[:40], "damaged NPY header"),
        (zipped(b"\x93NUMPY\x02\x00\xff\xff\xff\x7f" + bytes(10**7)), "damaged NPY header"),
        (npz(np.savez_compressed, X=np.zeros((10**5, 100), np.int8)), "would unpack to more than the limit"),
        (zipped(npy(X), zipfile.ZIP_BZIP2), "not compressed as NumPy does it"),
        (npy(np.zeros((3, 10**5), np.int8)), "100,000 columns, past the limit"),
        (npz(X=X, y=Y)[:-30], "damaged"),
        (npz(X=X, y=Y).replace(Y.tobytes(), Y[::-1].tobytes()), "damaged"),
        (npz(first=X, second=X), "choose with --array"),
        (zipped("<xml/>", name="xl/workbook.xml"), "no arrays in it"),
        (b"1,2\n3,4\n", "in spite of its name"),
    ],
    ids=range(14),
)
def test_a_false_or_huge_file_is_refused_in_little_memory(file, content, message):
    path = file(content)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            read(path)
        assert tracemalloc.get_traced_memory()[1] < 3e6
    finally:
        tracemalloc.stop()


def test_a_pickle_is_never_run(file, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    objects = np.array([[MakesAFolder()]])
    for content in (npy(objects), npz(X=objects), npz(X=X, y=objects), pickle.dumps(objects)):
        with pytest.raises(InputError, match="never loaded"):
            read(file(content))
    assert not (tmp_path / "ran").exists()


def test_an_option_for_text_is_not_ignored(file):
    with pytest.raises(InputError, match="skip_rows: does not apply to an NPY file"):
        read(file(npy(X)), skip_rows=2)
