"""Bytes become the text that was saved, and a file is replaced whole or not at all."""

import os
import sys

import pytest

from sgdlaws import InputError
from sgdlaws.sim.storage import open_text, read_bytes, read_cells, write_whole

DIGITS = "1.5,-2,0.25\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize(
    "text",
    ["µ\t°C\t€\n1\t2\t3\n", "ÄÖÜ,ß,§\n" + DIGITS, "x,y,é\n" + DIGITS * 500, DIGITS * 20_000 + "café\n"],
    ids=["signs", "capitals", "one letter", "late letter"],
)
def test_a_few_letters_among_digits_come_back(text, encoding):
    assert open_text("", text.encode(encoding)).read() == text


def test_a_record_has_the_line_that_it_starts_on():
    records = read_cells("", ['a;"b\n', 'c"\n', "d;e\n"], first_row=3, delimiter=";")
    assert list(records) == [(3, ["a", "b\nc"]), (5, ["d", "e"])]


def test_a_file_past_the_limit_is_refused(tmp_path):
    (path := tmp_path / "file").write_bytes(bytes(10**6))
    assert len(read_bytes(path, 1)) == 10**6
    path.write_bytes(bytes(10**6 + 1))
    with pytest.raises(InputError, match="past the limit of 1 MB"):
        read_bytes(path, 1)


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_whole(path := tmp_path / "file", ["old"])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match=r"out: .* cannot be written: No space"):
        write_whole(path, ["new"], "out")
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old\n")]


@pytest.mark.skipif(sys.platform == "win32", reason="its permissions are not modes")
def test_a_private_file_stays_private(tmp_path):
    (path := tmp_path / "file").touch(0o600)
    write_whole(path, b"new\r\n")
    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new\r\n", 0o600)
