"""A claim must not be proved because it means less than its author wrote."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sympy import And, Eq, Ge, Implies, Not, Or, sqrt

from sgdlaws import InputError, calc, prove
from sgdlaws.claims import claim, for_all, integers, model, reals, sequence
from sgdlaws.cli import main
from sgdlaws.derivations.kernel.terms import Mean
from sgdlaws.symbolic import noise

x, (k, n), g = reals("x"), integers("k n"), sequence("g")


@pytest.mark.parametrize(
    "statement",
    [
        k * model.c(k, model.m) <= model.M * model.c(k, model.m),
        model.mu(model.t) > 0,
        model.c(n + 1, model.m) >= 0,
    ],
)
def test_a_letter_in_the_wrong_kind_of_place_is_refused(statement):
    with pytest.raises(InputError, match="not the range of its place"):
        claim("slipped", statement, model.EIGENBASIS)


@pytest.mark.parametrize(
    ("statement", "given", "status"),
    [
        (for_all((k, n, 1), g(k) > g(k) ** 2 + 1), [n >= 2], "undecided"),
        (Implies(And(x > 1, x < 0), Eq(x, 7)), [], "undecided"),
        (And(x**2 >= x - 1, Implies(x < 0, Eq(x, 7))), [x > 1], "undecided"),
        (for_all((k, 1, n), g(k) < g(k) ** 2 + 1), [n >= 2], "proved"),
        (Implies(x > 100, x**2 > x), [], "proved"),
    ],
)
def test_a_premise_or_a_range_must_be_met_somewhere(statement, given, status):
    for answer in (claim("idle", statement, given).verdict, prove(statement, given)):
        assert answer.status == status
        assert ("vacuous" in answer.reason) == (status == "undecided")


def test_the_ranges_that_were_added_are_shown():
    assert "0 ≤ u ≤ T" in claim("square", model.c(model.u, model.m) >= 0, model.EIGENBASIS).as_read[1]


def test_verify_prints_the_statement_as_it_arrived(tmp_path, capsys):
    assert sqrt(x) ** 2 == x
    header = "from sympy import sqrt\nfrom sgdlaws.claims import claim, reals\nx = reals('x')\n"
    (file := tmp_path / "mine.py").write_text(header + "CLAIMS = [claim('r', sqrt(x)**2 < 9, [x < 3])]")
    assert main(["verify", "--workers", "1", str(file)]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[1:3] == ["statement x < 9", "given x < 3"]


@pytest.mark.parametrize("premise", [x**2 < x - 1, And(x > 1, x < 0)])
def test_an_implication_written_with_or_needs_its_premise_too(premise):
    answer = prove(Or(Not(premise), Eq(x, 7)))
    assert (answer.status, "vacuous" in answer.reason) == ("undecided", True)
    assert prove(Or(Not(x > 1), x**2 > x))


def test_the_mean_of_a_constant_is_named():
    statement = Mean(g(0) ** 2) <= Mean(g(0)) ** 2
    for answer in (prove(statement), claim("jensen", statement).verdict, calc([statement]).steps[0]):
        assert (answer.status, "nothing in Mean(g(0)" in answer.reason) == ("undecided", True)
    beside_noise = prove(Mean((x + noise("xi", variance=1)) ** 2) >= Mean(x) ** 2)
    assert (beside_noise.status, "nothing in Mean(x)" in repr(beside_noise)) == ("proved", True)


def test_what_sympy_has_decided_is_not_proved_on_its_word():
    with pytest.raises(ValueError, match=r"sympy decided it.*evaluate=False"):
        prove(x**2 >= 0)
    assert prove(Ge(x**2, 0, evaluate=False))
    assert claim("obvious", x**2 + 1 >= x, [x**2 >= 0], steps=[x**2 >= 0])


def test_threads_take_turns():
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda c: prove(x**2 + 4 >= c * x).status, range(1, 9))
    assert list(answers) == ["proved"] * 4 + ["refuted"] * 4
