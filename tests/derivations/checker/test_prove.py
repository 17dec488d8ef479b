"""`prove` on ordinary sympy input, and the page that documents it."""

import pytest
import sympy as sp
from sympy import Eq, Ne, Sum

from sgdlaws import prove
from sgdlaws.derivations.kernel import ForAll, formula
from sgdlaws.derivations.tactics import le

x, y, a, b = sp.symbols("x y a b", real=True)
i, j, n = sp.symbols("i j n", integer=True)
f, g, mu = sp.Function("f"), sp.Function("g"), sp.IndexedBase("mu", real=True)
UNIT = [n >= 0, x >= 0, x <= 1]
SHARES = ForAll(i, sp.Implies((i >= 1) & (i <= n), (mu[i] >= 0) & (mu[i] <= 1)))


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        ((1 - x) ** n <= 1 / (1 + n * x), UNIT),
        (1 - (1 - x) ** n <= n * x, UNIT),
        (x * (1 - x) ** n <= 1 / (n + 1), UNIT),
        ((1 + x) ** n >= 1 + n * x, [n >= 0, x >= -1]),
        (Eq(Sum(x**i, (i, 0, n - 1)), (1 - x**n) / (1 - x)), [n >= 0, Ne(x, 1)]),
        (Eq(Sum(i, (i, 1, n)), n * (n + 1) / 2), [n >= 0]),
        (Sum(2 * f(i) * g(i), (i, 1, n)) <= Sum(f(i) ** 2 + g(i) ** 2, (i, 1, n)), [n >= 0]),
        (Sum(f(i), (i, 1, n)) <= n, [n >= 0, ForAll(i, f(i) <= 1)]),
        (Sum(mu[i] ** 2, (i, 1, n)) <= Sum(mu[i], (i, 1, n)), [n >= 1, SHARES]),
        (Sum(mu[j], (j, 1, n)) > 0, [n >= 1, ForAll(j, mu[j] > 0)]),
        (Eq(x ** (a + b), x**a * x**b), [x > 0]),
        (sp.sqrt(x * y) <= (x + y) / 2, [x > 0, y > 0]),
        (sp.sqrt(x) >= 0, [x >= 0]),
        (1 / (x**2 - x + 1) > 0, []),
        (ForAll(x, sp.Or(x > 0, x <= y, y < 0)), []),
    ],
    ids=str,
)
def test_the_theorem_is_the_statement_under_what_is_given(statement, given):
    answer = prove(statement, given)
    assert answer.status == "proved"
    assert answer.statement == statement
    if not statement.has(sp.Indexed):  # the theorem has mu(i) for mu[i]
        assert answer.theorem.conclusion == formula(statement)
        assert answer.theorem.hypotheses <= set(map(formula, given))


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (Sum(mu[i] ** 2, (i, 1, n)) <= 1, [n >= 1, Eq(Sum(mu[i], (i, 1, n)), 1)]),
        (Sum(f(i), (i, 1, n)) ** 2 <= Sum(f(i) ** 2, (i, 1, n)), [n >= 1]),
        (Eq(f(i), f(j)), []),
        (Ne(1234 * x, 5678), []),
        (Eq(x, y), [x > 0, Eq(x * y, 1)]),
        (j >= 1, []),  # the tactics give this letter a range, which a user has not assumed
        (le(x, x ** (10**9)), [x > 0, x < 1]),
    ],
    ids=str,
)
def test_a_counterexample_is_one(statement, given):
    answer = prove(statement, given)
    assert (answer.status, bool(answer)) == ("refuted", False)

    def at_the_point(relation):
        gap = (relation.lhs - relation.rhs).subs(n, answer.counterexample.get(n, 0)).doit()
        indices = {k: v for k, v in answer.counterexample.items() if k.is_Symbol and k.is_integer}
        return relation.func(gap.subs(indices).evalf(subs=answer.counterexample, chop=True), 0)

    assert at_the_point(statement) is sp.false
    assert all(at_the_point(condition) is sp.true for condition in given)


def test_a_counterexample_names_a_quantified_variable():
    assert set(prove(ForAll(x, x**2 > x)).counterexample) == {x}


def test_what_is_neither_proved_nor_refuted_is_undecided():
    answer = prove(sp.gamma(x) > 0, x > 0)  # no axiom speaks of it
    assert (answer.status, answer.counterexample, answer.theorem) == ("undecided", None, None)


def test_a_statement_that_may_be_undefined_is_not_proved():
    answer = prove(le(0, 1 / (x**2 - 2) ** 2))  # undefined only where no rational point can show it
    assert answer.status == "undecided"
    assert "defined only if" in answer.reason


@pytest.mark.parametrize(
    "statement",
    [
        le(-1, (x + y + a + b + 1) ** 200),
        le(Sum(f(i) ** 2 * f(j) ** 2, (i, 1, 10**5), (j, 1, 10**5)), x**2),
    ],
)
def test_a_time_out_is_undecided(statement):
    answer = prove(statement, seconds=0.3)
    assert answer.status == "undecided"
    assert "limit" in answer.reason


def test_a_huge_power_is_never_multiplied_out():
    assert prove(x**n >= 1, [Eq(x, 3), Eq(n, 10**12)]).status == "proved"


def test_a_witness_may_be_supplied_and_is_checked():
    given = [Eq(f(x), sp.exp(y) - 1), Eq(mu[1], 7)]
    point = {x: 0, y: 0, f: lambda _: 0, mu: lambda _: 7}
    assert prove(f(x) > -1, given, witness=point).witness == {x: 0, y: 0, f(0): 0, mu[1]: 7}
    with pytest.raises(ValueError, match="not known to meet"):
        prove(f(x) > -1, given, witness={**point, y: 1})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"statement": "x >"}, "ends too soon"),
        ({"statement": x + 1}, "not a relation"),
        ({"statement": sp.sin(x) <= x}, "sin is not a number that the checker knows"),
        ({"statement": sp.Symbol("z", prime=True) > x}, "z is declared prime=True"),
        ({"statement": le(x, sp.IndexedBase("w", complex=True)[i])}, "w is declared complex=True"),
        ({"statement": le(0, Sum(f(i), (i, -sp.oo, 1)))}, "must run from an integer up to oo"),
        ({"statement": le(0, 10**5000 * x)}, "too large"),
        ({"statement": x > 0, "given": None}, "expected a sympy expression"),
        ({"statement": x > 0, "seconds": 0}, "seconds"),
        ({"statement": x > 0, "seconds": float("nan")}, "seconds"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        prove(**arguments)
