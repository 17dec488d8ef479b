"""A full disk, a name that is too long, a closed pipe and a killed command."""

import errno
import io
import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest

import sgdlaws
from sgdlaws.cli import main
from sgdlaws.sim.sweeps import running

resource = pytest.importorskip("resource", reason="the failures are made with POSIX's means")

ROOT = Path(__file__).parents[2]
FILE = "[problem]\na=2\nb=1.5\nfeatures=4\nnoise=1\n[training]\nsteps=5\nlr=0.1\nforward_bits=4\n"
SWEEP = "sweep e.toml --runs 2 --vary seed=1,2"
# Each command that writes a file, the suffix of that file, and the function that does its work.
WRITERS = [
    (f"{SWEEP} --out", ".csv", "sgdlaws.sim.sweeps.running.simulate"),
    ("fit data.npz --out", ".toml", "sgdlaws.data.fitting.read_table"),
    ("plan e.toml --compute 100 --features 4 --save", ".toml", "sgdlaws.cli.plan.plan"),
    ("export rounding-variance --out", ".tex", "sgdlaws.cli.export.export"),
    ("risk e.toml --plot", ".svg", "sgdlaws.cli.risk.learning_curve"),
]
writers = pytest.mark.parametrize(
    ("words", "suffix", "work"), WRITERS, ids=[x[0].split()[0] for x in WRITERS]
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, capsys):
    """Under `room_for`, output must stay in memory, and an import must not leave half a .pyc file."""
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.chdir(tmp_path)
    Path("e.toml").write_text(FILE)
    values = np.random.default_rng(0).standard_normal((12, 3))
    np.savez("data.npz", X=values[:, :2], y=values[:, 2])


def run(words, *more):
    """The status, and the lines on stderr."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "stderr", errors := io.StringIO())
        return main([*words.split(), *more]), errors.getvalue().splitlines()


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


@contextmanager
def room_for(size):
    """No file can grow past this size. As on a full disk, a write is cut short and the next one fails."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@writers
def test_the_longest_name_is_written_and_then_survives_a_full_disk(words, suffix, work):
    name = "é" * 100 + suffix.rjust(55, "n")
    assert run(words, name) == (0, [])
    before = files()
    with room_for(100):
        status, (line,) = run(words, name)
    assert status == 2
    assert line.endswith("cannot be written: File too large")
    assert name in line
    assert files() == before


@writers
def test_a_path_that_cannot_be_written_is_refused_before_the_work(words, suffix, work, monkeypatch):
    monkeypatch.setattr(work, lambda *_, **__: pytest.fail("the work was started"))
    before = files()
    with room_for(0):
        assert "File too large" in run(words, f"new{suffix}")[1][0]
    assert files() == before
    Path(f"loop{suffix}").symlink_to(f"loop{suffix}")
    for name, cause in [
        ("n" * 300, os.strerror(errno.ENAMETOOLONG)),
        ("n" * 300 + "/x", os.strerror(errno.ENAMETOOLONG)),
        ("e.toml/x", os.strerror(errno.ENOTDIR)),
        ("loop", os.strerror(errno.ELOOP)),
        ("absent/x", "the folder absent does not exist"),
    ]:
        status, (line,) = run(words, name + suffix)
        assert (status, name + suffix in line, line.endswith(cause)) == (2, True, True)


@pytest.mark.parametrize("words", ["risk", "fit", "fit --out e2.toml", "verify", "export", "verify --save"])
def test_any_other_name_that_is_too_long_gives_one_line(words):
    status, (line,) = run(words, name := "n" * 300 + ".py")
    assert (status, name in line) == (2, True)


def test_a_folder_for_counterexamples_is_tried_before_the_proofs():
    with room_for(0):
        assert run("verify rounding-variance --save .") == (
            2,
            ["error: save: . cannot be written: File too large"],
        )


def test_a_folder_that_is_a_loop_of_links_gives_one_line():
    Path("loop").symlink_to("loop")
    status, (line,) = run("student loop --notebooks", str(ROOT / "notebooks"))
    assert (status, "cannot write loop" in line) == (2, True)


def test_a_sweep_that_fills_the_disk_keeps_whole_rows_and_resumes():
    assert run(f"{SWEEP} --out whole.csv")[0] == 0
    whole = Path("whole.csv").read_bytes()
    with room_for(len(whole) - 20):
        assert run(f"{SWEEP} --out cut.csv")[0] == 2
    assert Path("cut.csv").read_bytes() == whole[: whole.rindex(b"sgdlaws-sweep")]
    assert run(f"{SWEEP} --out cut.csv")[0] == 0
    assert Path("cut.csv").read_bytes() == whole


def test_a_backup_is_whole_or_absent_even_under_the_longest_name():
    path = Path(".csv".rjust(255, "n"))
    path.write_bytes(content := b"A title\n" + (ROOT / "tests/reference/sweep-1.csv").read_bytes())
    with room_for(100):
        assert run(f"{SWEEP} --out {path}")[0] == 2
    assert (path.read_bytes(), list(Path().glob("*.bak"))) == (content, [])
    assert run(f"{SWEEP} --out {path}")[0] == 0
    assert [backup.read_bytes() for backup in Path().glob("*.1.bak")] == [content]


def test_a_link_stays_a_link_and_a_pipe_stays_a_pipe():
    experiment = sgdlaws.load("e.toml")
    Path("link").symlink_to("saved.toml")
    sgdlaws.save(experiment, "link")
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        sgdlaws.save(experiment, "pipe")
        assert reader.read() == Path("saved.toml").read_bytes()
    assert (Path("link").is_symlink(), Path("pipe").is_fifo()) == (True, True)


PRINTERS = ["--help", "risk e.toml", "risk e.toml --json", "verify --list", "export rounding-variance"]


@pytest.mark.parametrize("words", PRINTERS)
def test_a_closed_pipe_ends_every_kind_of_output_quietly(words, monkeypatch):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        monkeypatch.setattr(sys, "stdout", pipe)
        assert run(words) == (141, [])


@pytest.mark.parametrize("buffering", [-1, 0], ids=["buffered", "unbuffered"])
@pytest.mark.parametrize("words", PRINTERS)
def test_output_that_does_not_fit_is_an_error(words, buffering, monkeypatch):
    with Path("out").open("wb", buffering) as file, room_for(100):
        monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(file, "utf-8", write_through=True))
        assert run(words) == (2, ["error: standard output: cannot be written: File too large"])


def test_a_process_with_no_reader_on_either_stream_still_writes_its_files():
    Path("e.toml").write_text(FILE.replace("lr=0.1", "lr=9"))  # which gives a warning
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as pipe:
        command = [sys.executable, "-m", "sgdlaws", "risk", "e.toml", "--plot", "curve.svg"]
        assert subprocess.run(command, stdout=pipe, stderr=pipe, check=False).returncode == 141
    assert Path("curve.svg").read_text(encoding="utf-8").endswith("</svg>\n")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=lambda how: how.name)
def test_the_workers_of_a_killed_sweep_end_and_it_resumes(how, monkeypatch):
    """At the end, one worker is idle and the other has minutes to go."""
    sweep = "sweep e.toml --engine mpmath --out s.csv --vary runs=2"
    command = [sys.executable, "-m", "sgdlaws", *f"{sweep},40000 --workers 2".split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, **pipes, start_new_session=True) as process:
        try:
            while not (Path("s.csv").exists() and sgdlaws.read_sweep("s.csv").rows):
                assert process.poll() is None
                time.sleep(0.05)
            process.send_signal(how)
            process.communicate(timeout=60)  # the pipes stay open for as long as any worker lives
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == -how
    ran = []
    monkeypatch.setattr(running, "simulate", lambda e, **x: ran.append(x["runs"]) or sgdlaws.simulate(e, **x))
    assert (run(f"{sweep},3"), ran) == ((0, []), [3])


def test_every_pool_of_workers_is_made_in_one_place():
    sources = [path for part in ("src", "sim", "derivations") for path in (ROOT / part).rglob("*.py")]
    assert [x.name for x in sources if "Parallel(" in x.read_text(encoding="utf-8")] == ["workers.py"]
