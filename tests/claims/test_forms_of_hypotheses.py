"""However a hypothesis or a step is written, and whatever sympy has made of it, it means the same."""

import pytest
import sympy as sp
from sympy import And, Eq, Implies, IndexedBase, Lambda, MatrixSymbol, Sum, Trace, exp

from sgdlaws import calc, prove
from sgdlaws.claims import Proof, claim, for_all, integers, reals, sequence
from sgdlaws.derivations.checker import Evaluator, PointError, Table
from sgdlaws.derivations.checker.soundness import mismatch
from sgdlaws.derivations.kernel import ForAll, assume
from sgdlaws.derivations.kernel.terms import Conj, Disj
from sgdlaws.symbolic import psd

(x, y, z), (i, k, n) = reals("x y z"), integers("i k n")
f, g, a = sequence("f"), sequence("g"), IndexedBase("a", real=True)
YOUNG = 2 * x * y <= x**2 + y**2
SQUARES = for_all((k, 1, n), f(k) ** 2 >= 0)


@pytest.mark.parametrize("obvious", [(x - y) ** 2 >= 0, SQUARES, ForAll(z, Conj(z**2 >= 0, SQUARES))])
def test_what_sympy_knows_to_be_true_stops_nothing(obvious):
    assert claim("young", YOUNG, [obvious], steps=[obvious])
    assert claim("young", YOUNG, steps={"a square": obvious})
    assert prove(YOUNG, [[obvious], obvious])
    assert calc([YOUNG], obvious)
    A = MatrixSymbol("A", 2, 2)
    assert prove(Trace(A) >= 0, [psd(A), obvious])


@pytest.mark.parametrize("given", [And(x > 0, SQUARES), Conj(SQUARES, x > 0), Implies(SQUARES, x > 0)])
def test_the_rest_of_such_a_hypothesis_is_kept(given):
    assert [prove(x > bound, [given]).status for bound in (-1, 1)] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: claim("c", YOUNG, steps=[x**2 >= 0, x**2 < 0]), "step 2 is a bare False: sympy found"),
        (lambda: claim("c", YOUNG, steps={"sign": x**2 < 0}), "the step 'sign' is a bare False"),
        (lambda: claim("c", YOUNG, false_variant=x**2 < 0), "`false_variant` is a bare False"),
        (lambda: prove(YOUNG, ["x > 0, y > 0", x**2 < 0]), "hypothesis 2 is a bare False"),
        (lambda: calc([YOUNG], [x > 0, (y > 0, x**2 < 0)]), "a part of hypothesis 2 is a bare False"),
        (lambda: calc([YOUNG, x**2 < 0]), "link 2 is a bare False: sympy found"),
        (lambda: prove(YOUNG, [ForAll(z, z**2 < 0)]), "hypothesis 1 has a part that is a bare False"),
        (lambda: prove(for_all((k, 1, n), Eq(x / x, 1))), "the statement has a part that is a bare True"),
        (lambda: prove(x**2 > 0, [bool(x)]), "hypothesis 1 is a bare True: Python decided"),
        (lambda: claim("c", YOUNG, steps=[for_all((k, 1, n), bool(x))]), "step 1 has .* Python decided"),
        (lambda: calc([YOUNG, bool(x)]), "link 2 is a bare True: Python decided"),
        (lambda: calc([x <= y, y < y + 1, ("<=", z)]), "link 2 is a bare True"),
        (lambda: calc([2 * x * y - 1 < 2 * x * y, YOUNG]), "link 1 is a bare True"),
        (lambda: calc([x <= y, y < y + 1, z <= 1]), "link 2 is a bare True"),
    ],
)
def test_any_other_bare_truth_value_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_link_that_sympy_made_true_is_rebuilt_from_its_neighbours():
    chain = calc([x <= y, (y < y + 1, "add 1"), y + 1 < y + 2, y + 2 <= z], [x <= y, y + 2 <= z])
    assert (chain.status, chain.statement) == ("proved", x < z)
    assert calc([x, x < x + 1, x + 1 <= z], [x + 1 <= z]).statement == (x < z)
    assert chain.steps[1].because == "add 1"
    assert calc([x <= y, y < y + 1, y + 1 <= z], [x <= y]).reason.startswith("link 3 is false")


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (Sum(1 / i**2, (i, k, n)) >= 1 / k - 1 / (n + 1), [k >= 1, n >= k]),
        (a[n] > 0, [ForAll(k, a[k] > x), x > 0]),
        (Sum(a[i], (i, 1, n)) > 0, [for_all((k, 1, n), a[k] > 0), n >= 1]),
        (f(n) <= f(0), [ForAll(k, f(k + 1) <= f(k)), n >= 0]),
        (a[1] <= x, [ForAll(k, a[k] <= 1 / k), x >= 1]),
        (1 / f(n) > 0, [ForAll(k, f(k) > x), x > 0]),
    ],
)
def test_hypotheses_serve_apart_and_together(statement, given):
    assert prove(statement, given)
    assert claim("together", statement, [And(*given)])


def test_a_premise_may_be_a_conjunction_with_a_quantifier():
    assert prove(Implies(And(ForAll(k, a[k] > x), x > 0), a[n] > 0))


@pytest.mark.parametrize("order", [1, -1])
def test_a_proof_by_hand_or_a_cited_claim_may_group_its_hypotheses_otherwise(order):
    theirs, ours = [[And(x > 0, y > 0)], [x > 0, y > 0]][::order]

    def proof():
        yield "product", Proof(*theirs, x**2 >= 0).by(x * y > 0, y**2 >= 0, theory="real")

    assert claim("by-hand", x * y > 0, ours, proof=proof)
    assert "rests on 0 < y" in claim("short", x * y > 0, [x > 0, y >= 1], proof=proof).verdict.reason


def test_an_alternative_is_no_conjunct():
    assert mismatch(assume(x > 0), x > 0, [Disj(x > 0, y > 0)])
    assert mismatch(assume(And(x > 0, y > 0)), And(x > 0, y > 0), [x > 0])


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (f(x) > 0, [ForAll(y, f(y) > 0)]),
        (f(2) >= 4, [ForAll(y, f(y) >= y**2)]),
        (f(1) > 1, [ForAll(y, f(y) >= exp(y))]),
        (f(2) >= 4, [ForAll(k, Eq(f(k), k**2))]),
        (f(2) > f(1), [ForAll(k, f(k + 1) > f(k))]),
        (f(1) <= g(1), [ForAll(y, f(y) <= y), ForAll(y, g(y) >= y)]),
        (f(2) >= f(1), [ForAll(x, ForAll(y, Implies(x <= y, f(x) <= f(y))))]),
        (a[1] <= 1, [ForAll(k, a[k] <= 1 / k)]),
        (YOUNG, [ForAll(z, x <= z**2)]),
        (Implies(ForAll(y, f(y) > 0), f(x) > 0), []),
        ("f(2) >= 2", ["f(y) >= y for all y > 0"]),
    ],
)
def test_a_hypothesis_for_all_values_has_a_witness(statement, given):
    assert prove(statement, given).status == "proved"


def test_a_counterexample_may_need_a_formula():
    answer = prove(f(1) >= 5, [ForAll(y, f(y) >= y)])
    ((function, shape),) = answer.counterexample.formulas
    assert (answer.status, function, shape(y) >= y, shape(1) < 5) == ("refuted", f, True, True)
    assert answer.statement.subs(answer.counterexample) is sp.false


def test_a_witness_may_give_a_formula_or_leave_it_out():
    given = [ForAll(y, f(y) >= x * y**4), x >= 1]
    assert prove(f(1) >= 1, given, witness={x: 1, f: Lambda(y, y**4)})
    assert claim("partial", f(1) >= 1, given, witness={x: 2})
    with pytest.raises(ValueError, match="not known to meet"):
        prove(f(1) >= 1, given, witness={x: 1, f: Lambda(y, 10**9 * y**2)})
    with pytest.raises(PointError, match="only its own variables"):
        prove(f(1) >= 1, given, witness={x: 1, f: Lambda(y, x * y**4)})


@pytest.mark.parametrize(
    ("hypothesis", "entry"),
    [
        (ForAll(y, f(y) > 0), Lambda(y, (y - 7) ** 2)),
        (ForAll(y, f(y) > 0), Table({(sp.Rational(7, 3),): 0}, 1)),
        (ForAll(y, f(y) > 0), lambda t: 1),
        (ForAll(y, f(y) >= 0), Lambda(y, 1 / (y - 7) ** 2)),
        (ForAll(k, f(k) < 10**6), Lambda(k, k)),
    ],
)
def test_trying_values_confirms_no_quantifier(hypothesis, entry):
    assert Evaluator({f: entry}).truth(hypothesis) is None


def test_contradictory_quantifiers_still_have_no_witness():
    with pytest.raises(ValueError, match=r"no witness.*Lambda"):
        prove(f(1) > 5, [ForAll(y, f(y) > 0), ForAll(y, f(y) < 0)])


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ("g(a) = 0", "g(y) = (f(y) - f(a))/(y - a) for all y"),
        ("f(7) = 0", "f(y) = c/(y - 7) for all y"),
        (Eq(f(7), 0), ForAll(n, Eq(f(n), x / (n - 7)))),
    ],
    ids=["at a parameter", "at a number", "at an integer"],
)
def test_a_hypothesis_says_nothing_at_its_pole(statement, given):
    answer = prove(statement, given)
    assert answer.status != "proved"
    assert any("only where it is defined" in note for note in answer.notes)


def test_a_hypothesis_with_a_pole_serves_elsewhere():
    assert prove("f(8) = c", "f(y) = c/(y - 7) for all y")


@pytest.mark.parametrize("index", [n, z])
def test_a_point_cannot_cancel_a_pole(index):
    hypothesis = ForAll(index, Eq(f(index), x / (index - y)))
    zero = Lambda(index, 0)
    assert Evaluator({x: 0, y: 7, f: zero}).truth(hypothesis) is None
    assert Evaluator({x: 0, y: -7, f: zero}).truth(ForAll(index, Implies(index >= 0, hypothesis.args[1])))


def test_a_pole_in_one_part_of_a_hypothesis_costs_no_other():
    assert prove("u(0) >= 0", "0 <= u(n) <= 1/n^2 for all n")
    nested = for_all((n, 1, 3), for_all((k, 0, 3), g(n, k) >= 1 / k))
    assert prove(g(1, 1) >= 1, [nested])
    with pytest.raises(ValueError, match="no witness"):
        prove(g(1, 1) < 1, [nested, g(1, 1) < 0])


def test_hypotheses_may_come_in_a_tuple_of_sympys():
    assert prove(x + y > 0, sp.Tuple(x > 0, y > 0))


def test_a_formula_may_hold_a_sum_or_a_pole():
    given = [ForAll(n, Implies(n >= 0, Eq(f(n + 1), f(n) + n + 1))), Eq(f(0), 0)]
    assert prove(f(1) >= 0, given, witness={f: Lambda(n, Sum(k, (k, 1, n)))})
    assert prove(f(0) >= 0, [f(1) > 0], witness={f: Lambda(y, sp.Max(1 / y, 0))}).status == "refuted"


@pytest.mark.parametrize(
    ("shape", "cause"), [(Lambda(y, x * y), "only its own variables"), (Lambda(((y, z),), y), "one by one")]
)
def test_a_faulty_formula_is_refused_with_its_cause(shape, cause):
    with pytest.raises(ValueError, match=cause):
        claim("mine", f(0) >= 0, [ForAll(y, f(y) >= x * y**2), x > 0], witness={x: 1, f: shape})
