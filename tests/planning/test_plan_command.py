"""`sgdlaws plan`, as a user runs it."""

import dataclasses
import json
from pathlib import Path

import pytest

from sgdlaws.cli import main
from sgdlaws.planning import Plan
from sgdlaws.sim.moments import TERMS

ROOT = Path(__file__).parents[2]
FILE = """\
[problem]
a = 2.0
b = 1.5
features = 4
noise = 1.0

[training]
steps = 2
lr = 0.1
backward_bits = [2, "exact"]
"""


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.toml").write_text(FILE)

    def run(line):
        try:
            status = main(line.split())
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("flag", ["--save", "--out"])
def test_risk_gives_a_saved_plan_the_same_numbers(command, flag):
    Path("out.toml").write_text("# Written by sgdlaws plan, earlier")
    status, out, err = command(f"plan in.toml --compute 100 {flag} out.toml --json")
    planned, risk = json.loads(out), json.loads(command("risk out.toml --json")[1])
    assert (status, err) == (0, "")
    assert list(planned) == [field.name for field in dataclasses.fields(Plan)]
    assert [planned[term] for term in TERMS] == [risk[term] for term in TERMS]
    assert planned["backward_bits"] == {"schedule": "piecewise", "values": [2, None], "at": [0.5]}


def test_the_report_names_terms_and_formats_and_draws(command):
    status, out, err = command("plan in.toml --compute 300 --features 4 --plot frontier.png")
    assert (status, err) == (0, "")
    assert all(word in out for word in (*TERMS, "75 steps", "3 bits (FP8 e5m2)", "Nearest hardware"))
    assert Path("frontier.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "one of the arguments --compute --tolerance"),
        ("--compute lots", "compute: must be a number"),
        ("--compute 10 --save in.toml", "is the experiment itself"),
        ("--compute 10 --save mine.txt", "is not a saved plan"),
        ("--compute 10 --save .", "is not a saved plan"),
        ("--compute 10 --save nowhere/out.toml", "does not exist"),
        ("--compute 10 --plot out.toml", "picture's suffix"),
        ("--compute 10 --plot out.png --save out.png", "is also"),
    ],
)
def test_bad_input_gets_one_line_and_loses_nothing(command, arguments, message):
    Path("mine.txt").write_text("notes")
    status, out, err = command(f"plan in.toml {arguments}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert {path.name: path.read_text() for path in Path().iterdir()} == {
        "in.toml": FILE,
        "mine.txt": "notes",
    }
