"""The `verify` command on single claims, on files of claims and on bad input."""

import json

import pytest

from sgdlaws.cli import main
from sgdlaws.derivations.claims import CLAIMS

HEADER = """
from dataclasses import replace
from sgdlaws.derivations.claims import CLAIMS as LEDGER
MEAN, VARIANCE = LEDGER["rounding-mean"], LEDGER["rounding-variance"]
"""


def run(capsys, *arguments):
    status = main(["verify", "--workers", "1", *map(str, arguments)])
    return status, *capsys.readouterr()


def file_of(tmp_path, line):
    (tmp_path / "mine.py").write_text(HEADER + line, encoding="utf-8")
    return tmp_path / "mine.py"


def test_a_named_claim_is_shown_in_detail(capsys):
    status, out, err = run(capsys, "rounding-variance")
    assert (status, err) == (0, "")
    for part in ("proved", CLAIMS["rounding-variance"].mistake, "20,000 mpmath runs", "seed 0", "99.998%"):
        assert part in out


def test_the_seed_changes_the_estimate(capsys):
    pieces = [
        json.loads(run(capsys, "rounding-mean", "--json", "--seed", seed)[1])["claims"][0]["evidence"][0]
        for seed in (0, 1)
    ]
    assert [piece["seed"] for piece in pieces] == [0, 1]
    assert pieces[0]["estimate"] != pieces[1]["estimate"]


def test_list_names_every_claim(capsys):
    assert [x["id"] for x in json.loads(run(capsys, "--list", "--json")[1])["claims"]] == list(CLAIMS)
    out = run(capsys, "--list")[1]
    assert all(claim.title in out for claim in CLAIMS.values())


@pytest.mark.parametrize(
    ("changes", "status", "failure"),
    [
        ("", "proved", None),
        ("statement=MEAN.false_variant", "refuted", "refuted: it is false at"),
        ("proof=VARIANCE.proof", "undecided", "undecided: "),
        ("false_variant=MEAN.statement", "proved", "its false variant is not refuted"),
    ],
)
def test_a_file_of_claims_passes_or_fails_on_its_merits(capsys, tmp_path, changes, status, failure):
    file = file_of(tmp_path, f"CLAIMS = [replace(MEAN, id='mine', {changes})]")
    code, out, _ = run(capsys, file, "--json")
    (claim,) = json.loads(out)["claims"]
    assert (code, claim["id"], claim["status"]) == (int(bool(failure)), "mine", status)
    assert not failure or f"FAILED mine: {failure}" in run(capsys, file)[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rounding-maen"], "did you mean rounding-mean?"),
        (["qqqq"], "--list"),
        (["missing.py"], "no such file"),
        (["rounding-mean", "--seed", "-1"], "seed"),
        (["rounding-mean", "--workers", "0"], "workers"),
        (["--plot", "z.txt"], "--plot"),
    ],
)
def test_bad_input_gets_one_line(capsys, arguments, message):
    status, out, err = run(capsys, *arguments)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "must define CLAIMS"),
        ("CLAIMS = [1]", "must define CLAIMS"),
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("CLAIMS = [replace(MEAN, given=(MEAN.statement))]", "needs a comma"),
        ("CLAIMS = [replace(MEAN, witness=None)]", "must be a dict"),
        ("CLAIMS = [replace(MEAN, proof=print)]", "@Derivation"),
        ("CLAIMS = [MEAN, replace(VARIANCE, id=MEAN.id)]", "two different claims"),
    ],
)
def test_a_bad_file_gets_one_line(capsys, tmp_path, line, message):
    status, out, err = run(capsys, file_of(tmp_path, line))
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_what_a_file_prints_stays_out_of_the_json(capsys, tmp_path):
    status, out, err = run(capsys, file_of(tmp_path, "print('hello'); CLAIMS = [MEAN]"), "--json")
    assert (status, json.loads(out)["passed"], err.strip()) == (0, True, "hello")


def test_a_named_claim_shows_what_it_states_and_assumes(capsys):
    out = run(capsys, "gaussian-sawtooth")[1]
    (claim,) = json.loads(run(capsys, "gaussian-sawtooth", "--json")[1])["claims"]
    assert claim["statement"].endswith("= K[k, k'] alpha[p, j] + K[j, k] K[j, k'] beta[p, j]")
    assert claim["assumptions"][:2] == ["∀j: 0 < K[j, j]", "1 ≤ j ≤ M"]
    assert (claim["rests_on"], claim["by_enclosure"]) == ([], False)
    notation = {x["symbol"]: x for x in claim["notation"]}
    assert notation["alpha[p, j]"]["definition"] == ["alpha[p, j] = E[saw[p, z[0, 1, j]]]"]
    assert notation["M"]["meaning"] == "number of features"
    assert "∀ and Σ" in notation
    shown = claim["statement"], *claim["assumptions"], *(x["meaning"] for x in claim["notation"])
    assert [part for part in shown if part not in " ".join(out.split())] == []


def test_a_readers_claim_shows_its_own_letters_and_what_it_rests_on(capsys, tmp_path):
    lines = """
from sgdlaws.claims import claim, reals
from sgdlaws.derivations.model.assumptions import BACKWARD_RANGE
a, b = reals("a b")
RANGE = replace(MEAN, id="mine", given=(BACKWARD_RANGE,))
CLAIMS = [claim("young", 2 * a * b <= a**2 + b**2, [a > 0]), RANGE]
"""
    young, mine = json.loads(run(capsys, file_of(tmp_path, lines), "--json")[1])["claims"]
    assert (young["statement"], young["assumptions"]) == ("2 a b ≤ a^2 + b^2", ["0 < a"])
    assert (young["notation"], young["rests_on"]) == ([], [])
    assert mine["rests_on"] == ["alpha-range", "beta-range"]


def test_a_proof_by_enclosure_says_what_it_trusts(capsys):
    out = run(capsys, "alpha-range")[1]
    assert "derived by the kernel from the enclosures" in out
    assert "‡ Proved by enclosure: 1. These trust python-flint" in out
