"""Sweeps: their table, their file, and their workers."""

import csv
import io
import json
import math
import re
import shutil
import subprocess
import sys
from pathlib import Path

import joblib
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgdlaws import (
    Experiment,
    Explicit,
    InputError,
    PowerLaw,
    StabilityWarning,
    Training,
    read_sweep,
    simulate,
    sweep,
)
from sgdlaws.cli import main
from sgdlaws.sim.experiments.named_optimizers import SETTINGS as OPTIMIZER_SETTINGS
from sgdlaws.sim.sweeps import running
from sgdlaws.sim.sweeps.reading import parse
from sgdlaws.sim.sweeps.table import ADDED_IN, COLUMNS, SETTINGS, header_line, row_line

ROOT = Path(__file__).parents[3]
VERSION_1 = ROOT / "tests" / "reference" / "sweep-1.csv"  # never regenerate it: users have such files
BASE = Experiment(
    problem=PowerLaw(a=2, b=1.5, features=4, noise=1),
    training=Training(steps=6, batch=2, lr=0.1, forward_bits=2, backward_bits=3),
)
GRID = {"lr": [0.05, 0.1], ("forward_bits", "backward_bits"): [2, "e4m3", None]}
STORED_POINTS = [
    {},
    {"lr": {"schedule": "cosine", "peak": 0.1}, "forward_bits": [2, 2, 3, 3, None, 8], "split": True},
    {
        "problem": Explicit(covariance=[[1, 0.5], [0.5, 1]], optimum=[1, -1], noise=0),
        **{"engine": "mpmath", "output": "ema", "decay": 0.9},
    },
    {"lr": 1e3, "steps": 300, "layer": "gaussian", "dimension": 8, "layer_seed": 3},
]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "sweep.csv"


@pytest.fixture
def simulated(monkeypatch):
    """The experiments that sweeps have really run."""
    seen = []
    monkeypatch.setattr(running, "simulate", lambda e, **options: seen.append(e) or simulate(e, **options))
    return seen


def resaved(change, **dialect):
    text = io.StringIO()
    with VERSION_1.open(encoding="utf-8", newline="") as source:
        csv.writer(text, **dialect).writerows(change(list(csv.reader(source))))
    return text.getvalue()


def test_a_row_is_the_simulation_of_its_point(file):
    table = sweep(BASE, GRID, file, runs=30, seed=4, split=True)
    assert table.column("lr") == [0.05] * 3 + [0.1] * 3
    assert table.column("forward_bits") == table.column("backward_bits") == [2, 4, None] * 2
    expected = simulate(BASE.with_(forward_bits=4, backward_bits=4), runs=30, seed=4, split=True)
    for term, e in expected.estimates.items():
        assert (table.rows[4][f"{term}_mean"], table.rows[4][f"{term}_stderr"]) == (e.mean, e.stderr)
    assert read_sweep(file) == table
    frame = table.to_pandas()
    assert (list(frame), frame["cross_mean"].tolist()) == (table.columns, table.column("cross_mean"))


def test_every_field_of_an_experiment_has_a_column():
    """Or two different points would count as one. A new column needs a new version of the format."""
    fields = {*PowerLaw.model_fields, *Explicit.model_fields, *Training.model_fields, *OPTIMIZER_SETTINGS}
    assert fields <= {*SETTINGS, *ADDED_IN[4]}


def test_long_schedules_are_told_apart_by_their_digests():
    rates = [[0.1] * 399 + [last] for last in (0.1, 0.2)]
    first, second = sweep(BASE.with_(steps=400), {"lr": rates}, runs=2).column("lr")
    assert first != second
    assert re.fullmatch("sha256:[0-9a-f]{64}", first)


def test_a_file_of_version_1_opens_and_resumes(file, simulated):
    table = read_sweep(VERSION_1)
    assert table.column("label") == ["=1+1", 'café, "007"', "007", None]
    assert table.column("forward_bits") == [2, "[2,2,3,3,null,8]", 2, 2]
    assert table.column("digits") == [None, None, 50, None]
    assert table.rows[3]["excess_mean"] == math.inf
    shutil.copy(VERSION_1, file)
    assert sweep(BASE, STORED_POINTS, file, runs=4) == table
    assert simulated == []


def test_an_interrupted_sweep_resumes_where_it_stopped(file, tmp_path, simulated):
    def interrupt(fraction):
        if fraction > 0.6:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(BASE, GRID, file, progress=interrupt)
    assert len(read_sweep(file).rows) == len(simulated) == 4
    sweep(BASE, GRID, file)
    assert len(simulated) == 6
    sweep(BASE, GRID, tmp_path / "unbroken.csv")
    assert file.read_bytes() == (tmp_path / "unbroken.csv").read_bytes()


def test_a_process_that_dies_keeps_its_points_and_frees_the_file(file, simulated):
    code = f"""
import os, sgdlaws
base = sgdlaws.Experiment(**{BASE.model_dump()!r})
sgdlaws.sweep(base, {GRID!r}, {str(file)!r}, progress=lambda done: done >= 0.5 and os._exit(9))
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 9
    assert len(sweep(BASE, GRID, file).rows) == 6
    assert len(simulated) == 3


def test_a_line_cut_at_any_byte_loses_only_itself(file):
    whole = sweep(BASE, {"seed": [1, 2]}, file, runs=2, label='naïve, "ü"')
    content = file.read_bytes()
    start = content.rindex(b"sgdlaws-sweep")
    for end in range(start, len(content) - 2):
        assert parse(content[:end], "").rows == parse(content[:end] + b"\0\0", "").rows == whole.rows[:1]
    file.write_bytes(content[: start + 40])
    sweep(BASE, {"seed": [1, 2]}, file, runs=2, label='naïve, "ü"')
    assert file.read_bytes() == content
    assert not list(file.parent.glob("*.bak"))


def test_another_grid_adds_to_the_file_and_reuses_what_it_can(file, simulated):
    sweep(BASE, {"steps": [3, 4]}, file)
    assert sweep(BASE, {"steps": [5, "4"]}, file).column("steps") == [5, 4]
    sweep(BASE, {"steps": [3]}, file, runs=10)
    assert [e.training.steps for e in simulated] == [3, 4, 5, 3]
    assert read_sweep(file).column("steps") == [3, 5, 4, 3]


@given(st.text("=+-@' \t\n\",;1eé", min_size=1, max_size=6).filter(str.strip))
def test_text_comes_back_as_it_was_and_is_never_a_formula(text):
    row = read_sweep(VERSION_1).rows[0] | {"label": text}
    content = header_line(list(COLUMNS)) + row_line(row, list(COLUMNS))
    assert parse(content, "").rows == [row]
    cell = list(csv.reader(io.StringIO(content.decode(), newline="")))[1][1]
    assert not cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\n"))


def decimal_commas(rows):
    return [[c.replace(".", ",") if re.fullmatch(r"\d+\.[\de-]+", c) else c for c in row] for row in rows]


@pytest.mark.parametrize(
    "content",
    [
        resaved(decimal_commas, delimiter=";").encode("cp1252"),
        resaved(list, delimiter="\t").encode("utf-16"),
        resaved(lambda rows: [["My sweep"], [], *rows, [""] * 5]).encode("utf-8-sig"),
        resaved(lambda rows: [row[::-1] for row in rows], quoting=csv.QUOTE_ALL).rstrip().encode(),
        resaved(lambda rows: [[name.upper() for name in rows[0]], *rows[1:]]).encode(),
        resaved(lambda rows: [[n or "", *row] for n, row in enumerate(rows)]).encode(),
        resaved(lambda rows: [rows[0], *([n, *row] for n, row in enumerate(rows[1:], 1))]).encode(),
    ],
    ids=["semicolons", "unicode text", "title", "reordered", "capitals", "index", "row names"],
)
def test_a_file_saved_by_another_program_resumes_and_is_backed_up(file, content, simulated):
    file.write_bytes(content)
    assert sweep(BASE, STORED_POINTS, file, runs=4) == read_sweep(file) == read_sweep(VERSION_1)
    assert simulated == []
    assert file.with_name("sweep.csv.1.bak").read_bytes() == content


def test_a_users_own_column_survives(file):
    file.write_bytes(resaved(lambda rows: [[*rows[0], "seen by"], *([*r, "007"] for r in rows[1:])]).encode())
    sweep(BASE, {"steps": [2]}, file)
    assert read_sweep(file).column("seen by") == ["007"] * 4 + [None]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("sgdlaws-sweep-1", "sgdlaws-sweep-5", "line 2: has format version 5; upgrade"),
        (",0.1,2,3,", ",0.2,2,3,", "line 2: its values are not those that were written"),
        (",6,2,", ",6.000,2,", "line 2: steps must be a whole number in plain digits, not '6.000'"),
        ("bias_mean", "mean", "has lost the column bias_mean"),
        ("format,", "name,", "is not a sweep's table"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_and_left_alone(file, old, new, message):
    file.write_bytes(content := resaved(list).replace(old, new).encode())
    with pytest.raises(InputError, match=message):
        sweep(BASE, GRID, file)
    assert file.read_bytes() == content


def test_changed_values_can_still_be_read_on_request(file):
    file.write_bytes(resaved(list).replace(",0.1,2,3,", ",0.2,2,3,").encode())
    assert read_sweep(file, verify=False).rows[0]["lr"] == 0.2


def test_two_sweeps_cannot_write_one_file(file):
    with pytest.raises(InputError, match="another sweep is writing to it"):
        sweep(BASE, GRID, file, progress=lambda _: sweep(BASE, GRID, file))


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ({"stpes": [1]}, "stpes: unknown key; did you mean steps"),
        ({"lr": 0.1}, "grid.lr: must be a list"),
        ({"lr": []}, "grid.lr: must be a list"),
        ([1, 2], "grid: must be a dict"),
        ({"lr": [0.1, -1]}, r"training.lr: .* \(at point 2 "),
        ({"features": [4, 6]}, r"power of two.* \(at point 2 "),
        ({"forward_bits": [4, 53]}, r"mpmath engine \(at point 2 "),
        ({"batch": [1, 1e9]}, r"the limit is 30 minutes.* \(at point 2 "),
        ({"forward_bits": [4, "e4m3"]}, "points 1 and 2 are the same"),
        ({"lr": [0.1], ("lr", "noise"): [0.2]}, "grid.lr: is varied twice"),
        ({"seed": range(1000), "steps": range(1, 1000)}, "past the limit of 100,000 points"),
        ({"label": ["two\nlines"]}, "label: must be one line"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(file, grid, message, simulated):
    with pytest.raises(InputError, match=message):
        sweep(BASE, grid, file)
    assert (simulated, file.exists()) == ([], False)


def test_a_point_that_fails_late_does_not_stop_the_others(file):
    with pytest.raises(InputError, match=r"eigenvalues span.* \(at point 1 "):
        sweep(BASE.with_(layer="gaussian", features=64, dimension=64), {"a": [20, 2]}, file, runs=2)
    assert read_sweep(file).column("a") == [2]


def test_processes_write_the_same_file_and_pass_on_warnings(tmp_path):
    experiment = BASE.with_(layer="gaussian", features=16, dimension=64)
    for workers in (1, 2):
        with pytest.warns(StabilityWarning, match="at point 2"):
            sweep(experiment, {"lr": [0.1, 9, 0.05]}, tmp_path / f"{workers}.csv", workers=workers)
    assert (tmp_path / "1.csv").read_bytes() == (tmp_path / "2.csv").read_bytes()
    assert "stability threshold" in read_sweep(tmp_path / "2.csv").rows[1]["notes"]


def test_a_dask_cluster_gives_the_same_results(tmp_path):
    dask = pytest.importorskip("distributed", reason="needs the dask extra")
    grid = {"engine": ["fast", "mpmath"], "forward_bits": [2, 8]}
    calls = [
        lambda workers: sweep(BASE, grid, tmp_path / f"{workers}.csv", runs=10, workers=workers),
        lambda workers: simulate(BASE, "fast", 20_000, workers=workers),
        lambda workers: simulate(BASE, "mpmath", 20, workers=workers),
    ]
    with (
        dask.LocalCluster(
            n_workers=2,
            threads_per_worker=2,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=str(tmp_path),
        ) as cluster,
        dask.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        for call in calls:
            with dask.get_task_stream(client) as tasks:
                on_cluster = call(-1)
            assert len(tasks.data) > 1
            assert on_cluster == call(1)


def test_the_command(file, capsys):
    start = ["sweep", str(ROOT / "examples" / "rotated.toml"), "--runs", "3", "--out", str(file)]
    grid = ["--vary", "forward_bits,backward_bits=2,exact", "--vary", "steps = 5, 1e1"]
    assert main([*start, *grid, "--json"]) == 0
    rows = json.loads(capsys.readouterr().out)["rows"]
    assert rows == read_sweep(file).rows
    assert [(row["backward_bits"], row["steps"]) for row in rows] == [(2, 5), (2, 10), (None, 5), (None, 10)]
    assert main([*start, *grid]) == 0
    assert "FP4" in capsys.readouterr().out
    assert main([*start, "--vary", "lr"]) == 2
    assert "--vary: must look like" in capsys.readouterr().err
