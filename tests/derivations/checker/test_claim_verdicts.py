"""`check` gives a status only on the evidence that the status names."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import check, verdicts
from sgdlaws.derivations.checker.__main__ import main
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.tactics import eq, le, lt, ne

x, y = sp.symbols("x y", real=True)
GIVEN, STATEMENT = le(1, x), le(x, x**2)


def derivation(*theorems):
    return Derivation(lambda: ((str(place), theorem) for place, theorem in enumerate(theorems)))


def from_facts(goal, *facts):
    return kernel.arith(goal, *map(kernel.assume, facts), theory="real")


CLAIM = Claim(
    id="square",
    title="A square is larger",
    given=(GIVEN,),
    statement=STATEMENT,
    proof=derivation(from_facts(STATEMENT, GIVEN)),
    witness={x: 2, y: 0},
    false_variant=le(3 * x, x**2),
    mistake="three times",
)
LOOK_ALIKE = SimpleNamespace(conclusion=kernel.formula(STATEMENT), hypotheses=frozenset(), axioms=frozenset())
NEVER_NEGATIVE = le(0, tm.Inv(x - 3) ** 2)


def test_a_sound_claim_passes():
    verdict = check(CLAIM)
    assert (verdict.status, verdict.variant_refuted, verdict.passed) == ("proved", True, True)
    assert verdict.counterexample == "x = 2; where it would say 6 <= 4"


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"proof": derivation(from_facts(le(0, x**2)))}, "another statement"),
        ({"proof": derivation(CLAIM.proof(), from_facts(le(0, x**2)))}, "another statement"),
        ({"proof": derivation(from_facts(STATEMENT, le(2, x)))}, "not assumed"),
        ({"proof": derivation(kernel.assume(STATEMENT))}, "not assumed"),
        ({"proof": derivation(LOOK_ALIKE)}, "not a theorem"),
        ({"proof": derivation()}, "the proof fails"),
        ({"proof": Derivation(lambda: [("step", from_facts(STATEMENT))])}, "test_claim_verdicts.py, line"),
        ({"given": (GIVEN, lt(x, 0))}, "an assumption is false"),
        ({"given": (GIVEN, kernel.ForAll(y, le(y**2, 1000)))}, "cannot be confirmed"),
        ({"given": (GIVEN, le(0, sp.Symbol("x", integer=True)))}, "both named x"),
        ({"witness": {}}, "no value for x"),
        ({"witness": {x: 2.0}}, "not an exact rational"),
        ({"statement": NEVER_NEGATIVE, "proof": derivation(from_facts(NEVER_NEGATIVE))}, "may be undefined"),
        ({"statement": NEVER_NEGATIVE, "witness": {x: 3}}, "undefined at the witness"),
        ({"proof": None}, "neither a proof nor instances"),
        ({"proof": None, "instances": ({x: 1}, {x: 0})}, "at instance 2, an assumption is false"),
        ({"proof": None, "instances": ({x: 2},), "statement": eq(sp.sqrt(x) * sp.sqrt(x + 6), 4)}, "overlap"),
    ],
)
def test_a_flawed_claim_is_undecided(changes, reason):
    verdict = check(replace(CLAIM, **changes))
    assert (verdict.status, verdict.passed) == ("undecided", False)
    assert reason in verdict.reason


def test_a_step_of_the_derivation_may_show_that_the_statement_is_defined():
    divisor = x**2 - 3 * x + 3
    statement = le(0, tm.Inv(divisor) ** 2)
    bare = replace(CLAIM, statement=statement, proof=derivation(from_facts(statement)))
    assert check(bare).status == "undecided"
    for step in (ne(divisor, 0), lt(0, divisor)):
        assert check(replace(bare, proof=derivation(from_facts(step), bare.proof()))).status == "proved"
    assumed = derivation(kernel.assume(ne(divisor, 0)), bare.proof())
    assert check(replace(bare, proof=assumed)).status == "undecided"


def test_the_witness_overrules_a_faulty_kernel(monkeypatch):
    monkeypatch.setattr(verdicts, "mismatch", lambda *_: None)
    false = replace(CLAIM, statement=le(3 * x, x**2))
    assert check(replace(false, witness={x: 3})).status == "proved"
    assert check(false).status == "refuted"


def test_a_claim_without_a_proof_is_checked_or_refuted_at_its_instances():
    unproved = replace(CLAIM, proof=None, statement=le(x, 10))
    assert check(replace(unproved, instances=({x: 1}, {x: 10}))).status == "checked"
    verdict = check(replace(unproved, instances=({x: 1}, {x: 11})))
    assert verdict.status == "refuted"
    assert "x = 11" in verdict.reason


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"counterexample": {x: 5}}, "it is true"),
        ({"counterexample": {x: sp.S.Half}}, "an assumption is false"),
        ({"false_variant": lt(0, tm.Inv(x - 2))}, "divides by zero"),
    ],
)
def test_a_variant_must_be_false_where_the_assumptions_hold(changes, reason):
    verdict = check(replace(CLAIM, **changes))
    assert (verdict.status, verdict.variant_refuted, verdict.passed) == ("proved", False, False)
    assert reason in verdict.counterexample


def test_a_time_out_is_undecided():
    endless = Derivation(lambda: [("step", kernel.algebra((x + y + x * y + x**7 + 1) ** 250))])
    verdict = check(replace(CLAIM, proof=endless), seconds=0.2)
    assert verdict.status == "undecided"
    assert "time limit" in verdict.reason


def test_the_developers_command(capsys):
    assert main(["rounding-mean"]) == 0
    assert "rounding-mean: proved" in capsys.readouterr().out
    assert main(["rounding-mean", "--seconds", "1e-9"]) == 1
    with pytest.raises(SystemExit, match="2"):
        main(["no-such-claim"])
