"""Statements that have fooled sympy, z3 or a simpler kernel, each with its right verdict."""

import pytest
import sympy as sp
from sympy import Eq, Ne, Sum

from sgdlaws import prove
from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import ForAll, KernelError, Parameter, formal
from sgdlaws.derivations.kernel.terms import substitute
from sgdlaws.derivations.tactics import le

x = sp.Symbol("x", real=True)
i, j, k, n, t, M = sp.symbols("i j k n t M", integer=True)
f, mu = sp.Function("f"), sp.IndexedBase("mu", real=True)
DIAGONAL_SUM = Eq(Sum(sp.KroneckerDelta(i, k), (i, 1, n), (k, 1, n)), n)
CANCELLED = Eq((x**2 - 1) / (x - 1), x + 1)


@pytest.mark.parametrize(
    ("statement", "given", "cause"),
    [
        (Eq(x / x, 1), [], "bare True"),
        (Eq(sp.exp(sp.log(x)), x), [], "bare True"),
        (sp.Symbol("p", positive=True) > 0, [], "bare True"),
        (sp.Symbol("p", irrational=True) > x, [], "p is declared irrational=True"),
        (Eq(x + 1e-20 + 1, x + 1, evaluate=False), [], "float"),
        (Eq(x + 1e-20 + 1, x + 1), [], "float|bare True"),
        (x**2 > 0, [x != 0], "Ne"),
        (CANCELLED, [], "undefined at x = 1: it divides by zero"),
        ((1 / x) ** 2 >= 0, [], "divides by zero"),
        (sp.sqrt(x) >= 0, [], "fractional power of a negative number"),
        (Sum(i**2, (i, 3, 0)) >= 0, [], "bare False"),
        (le(0, Sum(i**2, (i, 3, 0))), [], "runs backwards, from 3 to 0"),
        (DIAGONAL_SUM, [], "runs backwards"),
        (Eq(x, sp.Symbol("x", integer=True)), [], "both named x"),
        (x > 0, [sp.Symbol("x", integer=True) > 0], "both named x"),
        (Eq(f(x), sp.Function("f", real=True)(x)), [], "both named f"),
        (x > 0, [M >= 1, ForAll(j, mu[j] > 0), Sum(mu[j], (j, 1, M)) < 0], "no witness"),
    ],
)
def test_an_error_names_its_cause(statement, given, cause):
    with pytest.raises(ValueError, match=cause):
        prove(statement, given)


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (CANCELLED, [Ne(x, 1)]),
        (DIAGONAL_SUM, [n >= 0]),
        (n**2 >= n, []),
        (x**t >= 0, [x >= 0, t >= 0]),
        (Eq(f(i), f(j)), [Eq(i, j)]),
    ],
)
def test_a_true_statement_is_proved(statement, given):
    assert prove(statement, given).status == "proved"


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (Eq(0**t, 0), [t >= 0]),
        (Eq(k / 2, 0), [Eq(k, 1)]),
        (1 - (1 - x) ** n <= n * x / 2, [n >= 1, x > 0, x < 1]),
    ],
)
def test_a_false_statement_is_refuted_at_a_point_that_meets_what_is_given(statement, given):
    answer = prove(statement, given)
    assert answer.status == "refuted"
    assert statement.subs(answer.counterexample) is sp.false
    assert all(condition.subs(answer.counterexample) is sp.true for condition in given)


def test_substitution_does_not_capture():
    put = substitute(kernel.terms.Total(j * f(i), i, sp.S.One, n), {j: i})
    assert kernel.algebra(put, i * Sum(f(k), (k, 1, n))).hypotheses == frozenset()
    with pytest.raises(KernelError, match="differ"):
        kernel.algebra(put, formal(Sum(i * f(i), (i, 1, n))))


def test_a_definition_cannot_depend_on_what_may_be_generalised():
    c = sp.Function("c")
    with pytest.raises(KernelError, match="depends on eta"):
        kernel.recursion(c(t), 0, sp.Symbol("eta", real=True), c(t))
    eta = Parameter("eta", real=True)
    with pytest.raises(KernelError, match="cannot be bound or generalised"):
        kernel.generalise(eta, kernel.initial_value(kernel.recursion(c(t), 0, eta, c(t))))


@pytest.mark.parametrize("assign", [setattr, object.__setattr__])
@pytest.mark.parametrize("field", ["conclusion", "hypotheses", "axioms"])
def test_a_theorem_cannot_be_changed(assign, field):
    with pytest.raises(AttributeError):
        assign(kernel.assume(x > 0), field, kernel.terms.FALSE)
