"""The public interface for a reader's claims, in Python."""

import pytest
import sympy as sp
from sympy import Eq, Sum

from sgdlaws import InputError
from sgdlaws.claims import (
    Proof,
    claim,
    constants,
    define,
    derive,
    evaluate,
    for_all,
    integers,
    model,
    reals,
    recurrence,
    sequence,
)
from sgdlaws.derivations.quantity import QUANTITIES
from sgdlaws.evidence import evidence_for

x, y = reals("x y")
k, n, t = integers("k n t")
gamma, g = constants("gamma"), sequence("g")
z = recurrence("z", 0, lambda z, t: z - gamma * g(t))


def test_a_statement_and_its_assumptions_are_enough():
    stated = claim("mine", x * (1 - x) ** n <= 1 / (n + 1), [n >= 0, [x >= 0, x <= 1]])
    assert (stated.status, bool(stated), stated.verdict.passed) == ("proved", True, True)
    assert stated.verdict.axioms == ("real powers",)


@pytest.mark.parametrize("statement", [n >= 1, t >= 0, k * k > 0])
def test_a_letter_has_no_range_but_what_is_given(statement):
    assert claim("mine", statement).status == "refuted"


def test_a_letter_that_indexes_nothing_of_the_model_has_no_range_either():
    assert claim("mine", n * model.mu(model.m) > 0, model.EIGENBASIS).status == "refuted"
    assert claim("mine", model.mu(n) > 0, model.EIGENBASIS).status == "proved"


def by_contradiction():
    yield "anything", Proof(x > 1, x < 0).by(x > 5, x > 1, x < 0)


@pytest.mark.parametrize("more", [{}, {"proof": by_contradiction}, {"witness": {x: 2}}])
def test_contradictory_assumptions_prove_nothing(more):
    stated = claim("mine", x > 5, [x > 1, x < 0], **more)
    assert (stated.status, bool(stated)) == ("undecided", False)
    assert "contradictory" in stated.verdict.reason


def test_a_statement_that_is_undefined_somewhere_is_not_proved():
    stated = claim("mine", 1 / x**2 >= 0)
    assert (stated.status, "undefined at x = 0" in stated.verdict.reason) == ("undecided", True)


def test_definedness_may_need_the_library():
    assert claim("mine", sp.log(sp.exp(x) - x) >= 0).status == "proved"


def test_a_proof_by_hand_is_the_one_that_is_judged():
    def proof():
        yield "square", Proof(x >= 1).by(x <= x**2, x >= 1, theory="real")

    assert claim("mine", x <= x**2, [x >= 1], proof=proof).status == "proved"
    assert "another statement" in claim("mine", x <= x**3, [x >= 1], proof=proof).verdict.reason
    assert "not assumed" in claim("mine", x <= x**2, [x >= 2], proof=proof).verdict.reason
    assert claim("mine", x <= x**2, [x >= 0], proof=proof).status == "refuted"


def test_a_step_is_proved_and_never_assumed():
    stated = claim("mine", x**2 >= 2 * x - 1, steps=[x > 0])
    assert (stated.status, "step 1 is false at" in stated.verdict.reason) == ("undecided", True)


def test_a_claim_that_is_used_lends_none_of_its_assumptions():
    lemma = claim("lemma", sp.gamma(x) > 0, [sp.gamma(x) > 1, x > 0])
    stated = claim("mine", sp.gamma(x) > 0, [x > 0], using=[lemma])
    assert (stated.status, "lemma also assumes" in stated.verdict.reason) == ("undecided", True)


def test_a_recurrence_is_followed_by_induction():
    unrolled = Eq(z(t), -gamma * Sum(g(k), (k, 0, t - 1)))
    stated = claim(
        "mine", z(t) <= 0, [t >= 0, gamma > 0, for_all((k, 0, t - 1), g(k) >= 0)], steps=[unrolled]
    )
    assert stated.status == "proved"
    assert list(derive(stated).derivation.steps) == ["step 1", "result"]
    assert claim("mine", Eq(z(t), -gamma * Sum(g(k), (k, 0, t))), [t >= 0]).status == "refuted"
    assert evaluate([z(3)], {gamma: sp.S.Half, g: lambda t: t}) == [-1.5]
    assert z.function not in QUANTITIES  # which is the library's own table of notation


def test_a_counterexample_calls_a_bound_index_by_its_name():
    assert " k = " in claim("mine", for_all((k, 1, 5), x**k <= x / 2), [x >= 0, x <= 1]).verdict.reason


def test_a_witness_may_be_partial():
    stated = claim("mine", y > 0, [Eq(x * y, 7), x > 0], witness={x: 3})
    assert (stated.status, stated.witness[x], stated.witness[y]) == ("proved", 3, sp.Rational(7, 3))


def test_a_false_variant_that_is_true_does_not_pass():
    assert not claim("mine", x <= 2, [x <= 1], false_variant=x <= 1).verdict.passed
    assert claim("mine", x <= 2, [x <= 1], false_variant=x <= sp.Rational(999, 1000)).verdict.passed


def test_a_claim_about_the_process_is_refuted_exactly_and_by_simulation():
    stated = claim("mine", model.variance() <= model.bias(), model.AVERAGED)
    assert stated.status == "refuted"
    (piece,) = evidence_for(stated).evidence
    assert not piece.agrees


def test_a_definition_may_use_the_quantities_of_the_model():
    both = define("both", lambda m: model.c(0, m) + model.c(1, m))
    so_far = recurrence("so_far", 0, lambda total, t: total + model.c(t, 1))
    assert claim("mine", Eq(so_far(2), both(1)), model.EIGENBASIS).status == "proved"


def test_assumptions_that_no_usual_problem_meets_need_a_witness():
    arguments = "mine", model.c(model.u, model.m) >= 0, [model.EIGENBASIS, Eq(model.M, 1)]
    assert "no witness" in claim(*arguments).verdict.reason
    assert claim(*arguments, witness=model.small_problem([1], [2], lr="1/4")).status == "proved"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: claim(x > 0, []), "first argument is a name"),
        (lambda: claim("mine", "x >"), "ends too soon"),
        (lambda: claim("mine", x == 0), "Write Eq"),
        (lambda: claim("mine", x < 0.1 * 3), "float"),
        (lambda: claim("mine", sp.Symbol("q", prime=True) > x), "prime=True"),
        (lambda: claim("mine", x > 0, None), "expected a sympy expression"),
        (lambda: claim("mine", x > 0, false_variant=x), "not a relation"),
        (lambda: claim("mine", x > 0, steps={"result": x > 0}), "no step may be called"),
        (lambda: claim("mine", x > 0, witness={x: 0.5}), "exact rationals"),
        (lambda: claim("mine", x > 0, witness={y: 1}), "which the claim lacks"),
        (lambda: claim("mine", x > 0, using=["splat"]), "did you mean split"),
        (lambda: claim("mine", x > 0, using=[x > 0]), "takes claims"),
        (lambda: claim("mine", x > 0, proof=by_contradiction, steps=[x > 0]), "stands in for"),
        (lambda: claim("mine", x > 0, seconds=0), "positive number"),
        (lambda: recurrence("a", 0, lambda a, t: x * a), "declare that with constants"),
        (lambda: recurrence("a", 0, lambda a: a), "present value and the time"),
        (lambda: define("a", x), "must be a function"),
        (lambda: for_all(k, x > 0), "first, last"),
        (lambda: evaluate([z(1)], {}), "no value"),
        (lambda: model.small_problem([1], [1, 2], lr=1), "one entry for each"),
        (lambda: model.small_problem([1], [1], lr="fast"), "small_problem"),
    ],
)
def test_a_mistake_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
