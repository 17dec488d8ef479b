"""`sgdlaws verify FILE.py` on files written with the public interface."""

import json
from pathlib import Path

import pytest

import sgdlaws
from sgdlaws.cli import main

HEADER = """from sgdlaws.claims import claim, model, reals
from sgdlaws.conjectures import Conjecture, symbols as paper
x = reals("x")
"""
FALSE_BOUND = (
    "CLAIMS = [Conjecture('../a', paper.variance <= paper.sigma2 / 100, [4 * paper.eta * paper.trace < 1])]"
)


def run(capsys, *arguments):
    status = main(["verify", "--workers", "1", *map(str, arguments)])
    return status, *capsys.readouterr()


@pytest.fixture
def write(tmp_path):
    def written(line):
        (tmp_path / "mine.py").write_text(HEADER + line, encoding="utf-8")
        return tmp_path / "mine.py"

    return written


def test_the_example_passes(capsys):
    status, out, _ = run(capsys, Path(__file__).parents[2] / "examples" / "my_claims.py", "--json")
    *proved, harm, conjecture = json.loads(out)["claims"]
    assert (status, {each["status"] for each in (*proved, harm)}) == (0, {"proved"})
    assert [(piece["agrees"], piece["sharp"]) for piece in harm["evidence"]] == [(True, True)]
    assert (conjecture["status"], conjecture["axioms"], conjecture["evidence"]) == ("checked", [], [])
    assert conjecture["search"]["points"] > 0


@pytest.mark.parametrize(
    ("arguments", "status", "failures"),
    [
        ("x**2 >= 2*x - 1", "proved", 0),
        ("x**2 > x", "refuted", 1),
        ("x > 5, [x > 1, x < 0]", "undecided", 1),
        ("model.bias() >= 0, [model.M < 0]", "undecided", 1),
        ("x**2 >= 2*x - 1, false_variant=x**2 > 2*x - 2", "proved", 1),
    ],
)
def test_the_exit_status_follows_the_verdict(capsys, write, arguments, status, failures):
    file = write(f"CLAIMS = [claim('[b]mine', {arguments}, title='[/x] :smile:')]")
    code, out, _ = run(capsys, file, "--json")
    (entry,) = json.loads(out)["claims"]
    assert (code, entry["status"], len(entry["failures"])) == (failures, status, failures)
    assert "[b]mine: [/x] :smile:" in run(capsys, file)[1]


def test_a_counterexample_is_saved_beside_the_file_and_replaces_nothing_else(capsys, write, tmp_path):
    file = write(FALSE_BOUND)
    code, out, _ = run(capsys, file, "--json")
    (entry,) = json.loads(out)["claims"]
    saved = Path(entry["search"]["file"])
    assert (code, entry["status"], saved.parent) == (1, "refuted", tmp_path)
    assert sgdlaws.risk(sgdlaws.load(saved)).variance == pytest.approx(
        entry["search"]["counterexample"]["left"]
    )
    saved.write_text("my notes", encoding="utf-8")
    code, out, _ = run(capsys, file)
    assert (code, "not saved" in out, saved.read_text(encoding="utf-8")) == (1, True, "my notes")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("CLAIMS = [claim('a', x < 0.1 * 3)]", "line 4: claim a: the float"),
        ("CLAIMS = [claim('a', x < 2, [0 <= x <= 1])]", "as two relations"),
        ("CLAIMS = [claim('a', y < 2)]", "line 4: running it raised NameError"),
        ("CLAIMS = [claim('a', x < 2]", "SyntaxError"),
        ("CLAIMS = [x < 2]", "entry 1 is of type"),
        ("CLAIMS = [Conjecture('a', 'bias < 1')]", "line 4: "),
    ],
)
def test_a_mistake_gets_one_line(capsys, write, line, message):
    status, out, err = run(capsys, write(line))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_the_folder_for_counterexamples_must_exist(capsys, write, tmp_path):
    status, _, err = run(capsys, write(FALSE_BOUND), "--save", tmp_path / "nowhere")
    assert (status, "not a folder" in err) == (2, True)
