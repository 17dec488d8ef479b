"""Python's ==, !=, and, or and not must not change a statement unseen."""

import runpy
import subprocess
import sys

import pytest

from sgdlaws.cli import main

HEADER = """from sympy import And, Eq, Implies, Ne, Not, Or, Piecewise
from sgdlaws import prove
from sgdlaws.claims import claim, define, for_all, integers, reals, recurrence
from sgdlaws.conjectures import Conjecture, symbols as paper
x, y = reals("x y")
k, n = integers("k n")
true = x**2 >= 2 * x - 1
"""


@pytest.fixture
def run(tmp_path):
    def ran(text):
        (file := tmp_path / "mine.py").write_text(HEADER + text, encoding="utf-8")
        return runpy.run_path(str(file))

    return ran


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("prove(And(x != 0, true))", "`x != 0`.*Write Ne.x, 0."),
        ("prove(true & (x != 0))", "Write Ne"),
        ("prove(And(Implies(x == 0, x > 1), true))", "Write Eq.x, 0."),
        ("prove(x > 0, given=[Or(x == 0, x > 1)])", "Write Eq"),
        ("prove(And(x > 0, y > 0) and true)", "Write And"),
        ("prove(Implies(x > 1, x > 0) or true)", "Write Or"),
        ("prove(Or(not And(x > 0, y > 0), true))", "Write Not"),
        ("prove(And(x != y != 0, true))", "separate relations"),
        ("prove(Piecewise((-1, x == 0), (x**2 + 1, True)) > x)", "Write Eq"),
        ("é = 'ü'; claim(é, for_all((k, 1, n), And(k != 1, k >= 1)))", "Write Ne"),
        ("claim(\n    'c',\n    true,\n    steps={'a': And(x != 0, true)},\n)", "Write Ne"),
        ("part = x != 0\nwhole = And(part, true)\nclaim('c', whole)", "Write Ne"),
        ("whole = And(x != 0, true)\nwhole &= true\nclaim('c', whole)", "Write Ne"),
        ("def whole(z):\n    return And(z != 0, true)\nclaim('c', whole(x))", "Write Ne"),
        ("claim('c', And(true, *[z != 0 for z in (x, y)]))", "Write Ne"),
        ("define('d', lambda t: -1 if t == 0 else 1)", "Write Eq.t, 0., and KroneckerDelta"),
        ("def f(z, t):\n    if t != 0:\n        return z\n    return 0\nrecurrence('r', 1, f)", "Write Ne"),
        ("Conjecture('c', paper.bias <= 1, [Or(paper.T == 1, paper.T > 9)])", "Write Eq"),
    ],
)
def test_it_is_refused_with_the_right_spelling(run, text, advice):
    with pytest.raises(ValueError, match=f"Python works out .*{advice}"):
        run(text)


@pytest.mark.parametrize(
    "text",
    [
        "answer = prove(Implies(Ne(x, 0), x**2 > 0))",
        "answer = prove(And(*[x**2 + i > x for i in range(3) if i != 0]))",
        "kind = 'a'\nanswer = prove(true if kind == 'a' else x > 0)",
        "extra = None\nanswer = prove(true, extra or [])",
        "whole = x != 0\nwhole = true\nanswer = prove(whole)",
        "whole = x != 0\ndef ask(whole):\n    return prove(whole)\nanswer = ask(true)",
        "def side(i):\n    return x if i == 0 else x**2 + 1\nanswer = prove(side(0) < side(1))",
        "up = 1\nd = define('d', lambda t: t if up == 1 else -t)\nanswer = claim('c', d(n) < n + 1)",
        "answer = eval('prove(true)')",
    ],
)
def test_python_logic_that_only_builds_the_statement_is_allowed(run, text):
    assert run(text)["answer"].status == "proved"


def test_it_is_refused_in_a_notebook_cell(tmp_path):
    cell = HEADER + "p = And(x != 0, true)\nclaim('c', p)"
    command = [sys.executable, "-m", "IPython", f"--ipython-dir={tmp_path}", "--colors=nocolor", "-c", cell]
    assert "Write Ne(x, 0)" in subprocess.run(command, capture_output=True, text=True, check=False).stdout


def test_an_edited_file_is_read_again(run):
    with pytest.raises(ValueError, match="Write Ne"):
        run("prove(And(x != 0, true))")
    assert run("prove(And(x > -1, true))\nanswer = prove(true)")["answer"].status == "proved"


def test_verify_names_the_line(tmp_path, capsys):
    (file := tmp_path / "mine.py").write_text(HEADER + "CLAIMS = [claim('c', And(x != 0, true))]")
    assert main(["verify", "--workers", "1", str(file)]) == 2
    assert "line 8: claim c: Python works out `x != 0`" in capsys.readouterr().err


@pytest.mark.parametrize(
    "text",
    [
        "recurrence('z', 1, lambda z, t: z if z.is_positive else 2 * z)",
        "recurrence('Z', eye(2), lambda Z, t: Z * Z.rank())",
        "def step(s, t):\n    a, b = s\n    return s if a.is_zero else (b, a)\nrecurrence('s', (0, 1), step)",
    ],
)
def test_a_rule_cannot_ask_sympy_about_its_state(run, text):
    with pytest.raises(ValueError, match="It is asked once, of symbols"):
        run("from sympy import eye\n" + text)
