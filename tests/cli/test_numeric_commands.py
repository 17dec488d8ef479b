"""`risk` and `simulate`, as a user runs them."""

import dataclasses
import json
import subprocess
import sys
from pathlib import Path

import pytest

import sgdlaws
from sgdlaws import console as output
from sgdlaws.cli import main
from sgdlaws.sim.stability import stability_threshold

EXAMPLES = Path(__file__).parents[2] / "examples"
FILE = """\
[problem]
a = 2.0  # σ² is below
b = 1.5
features = 4
noise = 1.0

[training]
steps = 20
lr = 0.1
forward_bits = 4
output = "uniform"
"""


@pytest.fixture
def command(capsys):
    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def write(tmp_path):
    def write(content=FILE):
        path = tmp_path / "[bold]experiment.toml"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def as_json(result):
    return json.loads(json.dumps(dataclasses.asdict(result)))


@pytest.mark.parametrize("example", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_every_example_runs_without_a_warning(command, example):
    status, out, err = command("risk", example)
    assert (status, err) == (0, "")
    assert f"{sgdlaws.risk(sgdlaws.load(example)).excess:.5e}" in out


def test_a_huge_run_is_summarised_and_plotted(command, write, tmp_path):
    huge = FILE.replace("features = 4", "features = 1e18").replace("steps = 20", "steps = 1e40")
    path = write(huge.replace("lr = 0.1", 'lr = { schedule = "step", peak = 0.1, every = 0.5 }'))
    status, out, err = command("risk", path, "--plot", tmp_path / "curve.png")
    assert (status, err) == (0, "")
    assert "1e+40 steps, batch 1, step lr with peak 0.1" in out
    assert "collocation" in out
    assert (tmp_path / "curve.png").stat().st_size


def test_json_has_the_fields_and_values_of_python(command, write):
    path = write()
    experiment = sgdlaws.load(path)
    assert json.loads(command("risk", path, "--json")[1]) == as_json(sgdlaws.risk(experiment))
    options = ["--engine", "mpmath", "--runs", "1e1", "--seed", "5", "--split", "--digits", "30", "--json"]
    expected = sgdlaws.simulate(experiment, engine="mpmath", runs=10, seed=5, split=True, digits=30)
    assert json.loads(command("simulate", path, *options)[1]) == as_json(expected)


def test_a_table_names_the_format_and_can_show_the_exact_values(command, write):
    path = write()
    status, out, _ = command("simulate", path, "--compare")
    assert status == 0
    assert "4 bits (FP8 e4m3)" in out
    assert f"{sgdlaws.risk(sgdlaws.load(path)).rounding:.3e}" in out


@pytest.mark.parametrize(
    "content",
    [
        FILE.encode("utf-8-sig"),
        FILE.encode("utf-16"),
        FILE.encode("cp1253"),
        FILE.replace("\n", "\r\n"),
        FILE.replace("steps = 20", "steps = 2e1"),
        FILE.replace("uniform", "Uniform"),
        FILE.replace("lr = 0.1", 'lr = "0.1"'),
        FILE.replace("forward_bits = 4", 'forward_bits = "E4M3"'),
        FILE.replace("= ", "=\N{NO-BREAK SPACE}"),
        FILE.replace("uniform", "ｕｎｉｆｏｒｍ"),
        "version = 1\n" + FILE,
    ],
    ids=range(11),
)
def test_files_as_people_save_them(write, content):
    expected = sgdlaws.load(write())
    assert sgdlaws.load(write(content)) == expected


@pytest.mark.parametrize("name", ["risk", "simulate"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FILE.replace("steps", "stpes"), "training.stpes: unknown key; did you mean steps?"),
        (FILE.replace("[training]", "[trainig]"), "trainig: unknown key; did you mean training?"),
        (FILE.replace("[training]", ""), "problem.steps: belongs under [training]"),
        (FILE.replace("[problem]", ""), "a: belongs under [problem]"),
        (FILE.replace('"uniform"', "uniform"), "line 11, column 10): output = uniform"),
        (FILE.replace("0.1", "nan"), "training.lr: must be a finite number"),
        (FILE.replace("20", "1e41"), "training.steps: 1e+41 is past the limit of 1"),
        ("version = 2\n" + FILE, "version: this sgdlaws reads version 1, not 2"),
        ("", "problem: is missing"),
        ("problem = 3", "problem: must be a table"),
        (b"\x89PNG\r\n\x1a\n", "[bold]experiment.toml: is not valid TOML"),
    ],
    ids=range(11),
)
def test_a_bad_file_gets_one_line_and_status_two(command, write, name, content, message):
    status, out, err = command(name, write(content), "--json")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_bad_arguments_get_one_line_and_status_two(command, write, tmp_path):
    for arguments, message in [
        (["risk", tmp_path / "absent.toml"], "absent.toml: cannot be read"),
        (["risk", tmp_path], "cannot be read"),
        (["risk"], "FILE"),
        (["risk", write(), "--plot", tmp_path / "curve.txt"], "--plot"),
        (["simulate", write(), "--plot", tmp_path / "absent" / "bars.png"], "does not exist"),
        (["simulate", write(), "--runs", "many"], "runs: must be a number, not 'many'"),
    ]:
        status, out, err = command(*arguments)
        assert (status, out, err.count("\n")) == (2, "", 1)
        assert message in err


@pytest.mark.parametrize("name", ["risk", "simulate"])
def test_divergence_warns_with_the_threshold_and_still_prints_and_plots(command, write, tmp_path, name):
    path = write(FILE.replace("0.1", "1e30"))
    status, out, err = command(name, path, "--json", "--plot", tmp_path / "figure.png")
    assert status == 0
    threshold = stability_threshold(sgdlaws.load(path))
    assert err.startswith(
        f"warning: training.lr: 1e+30 is at or past the stability threshold {threshold:.6g}"
    )
    assert json.loads(out)["excess"] in (None, {"mean": None, "stderr": None})
    assert "inf" in command(name, path)[1]


@pytest.mark.parametrize(
    "arguments", [["risk"], ["simulate", "--split"], ["simulate", "--split", "--compare"]]
)
def test_a_plot_shows_the_terms_that_are_present(command, write, tmp_path, arguments):
    status, out, _ = command(*arguments, write(), "--json", "--plot", tmp_path / "figure.svg")
    picture = (tmp_path / "figure.svg").read_text(encoding="utf-8")
    assert status == 0
    assert "forward" in json.loads(out)
    assert [term in picture for term in ("bias", "forward", "backward")] == [True, True, False]


def test_long_work_shows_its_progress_on_a_terminals_stderr(command, write, monkeypatch):
    monkeypatch.setattr(output, "_QUIET_SECONDS", 0)
    assert command("simulate", write(), "--json")[2] == ""
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    _, out, err = command("simulate", write(), "--json")
    assert "Simulating" in err
    assert json.loads(out)["runs"] == 200


def test_help_loads_nothing_heavy(tmp_path):
    arguments = [sys.executable, "-X", "importtime", "-m", "sgdlaws", "--help"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=True, cwd=tmp_path)
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "simulate" in done.stdout
    assert "sgdlaws.cli" in loaded
    assert not loaded & {"sympy", "z3", "numpy", "matplotlib"}


def test_every_public_name_is_the_thing_and_not_a_module():
    assert all(callable(getattr(sgdlaws, name)) for name in sgdlaws.__all__)
    assert not hasattr(sgdlaws, "no_such_name")


def test_a_name_with_two_meanings_is_printed_with_the_one_that_was_used(capsys, tmp_path):
    file = tmp_path / "fp4.toml"
    text = (EXAMPLES / "rotated.toml").read_text(encoding="utf-8").replace("steps = 1000", "steps = 4")
    file.write_text(text.replace("forward_bits = 4", 'forward_bits = "fp4"\nweight_bits = "fp4"'))
    assert main(["simulate", str(file), "--runs", "2", "--workers", "1"]) == 0
    printed = capsys.readouterr().out
    assert "2 bits (FP4 e2m1), unbounded exponent" in printed
    assert "float4_e2m1fn, real range" in printed
