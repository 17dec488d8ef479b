"""A proof is held to the statement and the assumptions above it, and the whole ledger is written so."""

import ast
from pathlib import Path

import pytest
import sympy as sp

from sgdlaws.derivations import claims, kernel
from sgdlaws.derivations.checker import check
from sgdlaws.derivations.claim import Claim, claim, claims_on, witness
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.lemma import Lemma, LemmaError, lemma, provided, sides
from sgdlaws.derivations.tactics import Proof, le

x, y = sp.symbols("x y", real=True)
LARGE, GOAL = le(1, x), le(1, 2 * x)
AT_TWO = witness({x: 2}, false_variant=le(5, 2 * x), mistake="five")
SOURCES = sorted(Path(claims.__file__).parent.rglob("*.py"))


def shown(goal, *facts):
    return kernel.arith(goal, *map(kernel.assume, facts), theory="real")


def stating(states, *given, **steps):
    def example():
        yield from steps.items()

    return lemma(states, *given)(example)


def test_a_proof_gets_its_goal_and_its_assumptions_by_name():
    @claim("double", "Twice as large")
    @lemma(GOAL, large=LARGE)
    @AT_TWO
    def double(large, goal, proof):
        yield "twice", proof.by(goal, large)

    (made,) = claims_on("mine", double)
    assert (made.id, made.topic, made.statement, made.assumptions) == ("double", "mine", GOAL, (LARGE,))
    assert check(made).status == "proved"
    assert check(made).passed


@pytest.mark.parametrize(
    ("steps", "fault"),
    [
        ({"weaker": shown(le(0, 2 * x), LARGE)}, r"states 1 <= 2\*x, but its step 'weaker' concludes 0 <="),
        ({"right": shown(GOAL, LARGE), "on": shown(le(0, x), LARGE)}, "its step 'on' concludes"),
        ({"stray": shown(GOAL, le(2, x))}, "does not assume 2 <= x"),
        ({"circular": kernel.assume(GOAL)}, r"does not assume 1 <= 2\*x"),
        ({"bare": GOAL}, "not a theorem"),
        ({}, "has no steps"),
    ],
)
def test_a_proof_that_strays_fails_and_so_does_a_claim_that_uses_it(steps, fault):
    wrong = stating(GOAL, LARGE, **steps)
    with pytest.raises(LemmaError, match=fault):
        wrong()

    @claim("user", "Uses it")
    @lemma(GOAL, LARGE)
    @AT_TWO
    def user(proof, goal):
        yield "cited", wrong()
        yield "own", proof.by(goal)

    verdict = check(*claims_on("mine", user))
    assert verdict.status == "undecided"
    assert verdict.reason.startswith("the lemma example (test_lemmas.py, line")


def test_each_of_several_results_is_checked_under_its_own_assumptions():
    states = {"first": provided(le(2, x), le(3, x)), "last": GOAL}
    first, last = shown(le(2, x), le(3, x)), shown(GOAL, LARGE)
    assert stating(states, LARGE, first=first, last=last)["first"] is first
    for steps, fault in (
        ({"first": last, "last": last}, "its step 'first' concludes"),
        ({"first": first, "last": shown(GOAL, le(3, x))}, "does not assume 3 <= x"),
        ({"last": last}, "no such step"),
        ({"last": last, "first": first}, "not its last result"),
    ):
        with pytest.raises(LemmaError, match=fault):
            stating(states, LARGE, **steps)["last"]


def test_the_halves_of_a_chain_have_names():
    chain = le(1, x, y)
    proof = Proof(chain)
    doubled = proof.scaled(proof.at(chain), 2)
    assert (doubled.lower.conclusion, doubled.upper.conclusion) == (le(2, 2 * x), le(2 * x, 2 * y))
    assert sides(chain) == {"lower": le(1, x), "upper": le(x, y), "both": chain}


@pytest.mark.parametrize(
    ("misuse", "advice"),
    [
        (lambda: lemma(lambda: None), "needs a statement"),
        (lambda: lemma({})(lambda: None), "states nothing"),
        (lambda: lemma(GOAL, large=LARGE)(lambda lage: None), "'lage', which is not one of"),
        (lambda: lemma(GOAL, goal=LARGE)(lambda: None), "cannot be called 'goal'"),
        (lambda: claim("a", "A")(lemma(GOAL)(lambda: None)), "in that order"),
        (lambda: claims_on("mine", stating(GOAL)), "not under @claim"),
    ],
)
def test_a_misplaced_decorator_is_explained(misuse, advice):
    with pytest.raises(TypeError, match=advice):
        misuse()


def test_a_claim_may_still_be_built_from_a_bare_derivation():
    proof = Derivation(lambda: iter([("twice", shown(GOAL, LARGE))]))
    assert check(Claim("double", "Twice", (LARGE,), GOAL, proof, {x: 2}, le(5, 2 * x), "five")).passed


def is_position(index):
    return isinstance(index, ast.Slice) or ast.unparse(index).lstrip("-").isdigit()


def faults_of_style(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Subscript) and is_position(node.slice):
            yield "picked by position", ast.unparse(node)
        elif isinstance(node, ast.Name) and node.id == "Derivation":
            yield "no statement", node.id
        elif isinstance(node, ast.Call):
            called = ast.unparse(node.func).rpartition(".")[2]
            if called == "part":
                yield "picked by position", ast.unparse(node)
            if called == "Claim" and node.args:
                yield "built by position", ast.unparse(node)
            for assumed in node.args[1:] if called == "lemma" else ():
                if ast.unparse(assumed).lstrip("(").startswith(("eq(", "ne(", "le(", "lt(", "every(")):
                    yield "no name", ast.unparse(assumed)


@pytest.mark.parametrize(
    "source",
    [
        "BASIC[1]",
        "BASIC[:2]",
        "x[-1]",
        "proof.part(x, 0)",
        "Derivation(f)",
        "Claim('a')",
        "lemma(g, le(0, x))",
    ],
)
def test_each_fault_of_style_is_seen(source):
    assert list(faults_of_style(source))


def test_the_ledger_has_no_fault_of_style():
    assert len(SOURCES) > 50
    found = [(path.name, *fault) for path in SOURCES for fault in faults_of_style(path.read_text("utf-8"))]
    assert found == []


def test_every_proof_in_the_ledger_states_its_claim():
    for each in claims.CLAIMS.values():
        if each.proof is not None:
            assert isinstance(each.proof, Lemma), each.id
            assert (each.proof.statement, each.proof.given) == (each.statement, each.given), each.id


def test_an_assumption_that_sympy_knows_is_left_out():
    @lemma(GOAL, LARGE, x**2 >= 0)
    def doubled(proof, goal):
        yield "double", proof.by(goal)

    assert doubled.given == (LARGE,)
    assert doubled().conclusion == GOAL
