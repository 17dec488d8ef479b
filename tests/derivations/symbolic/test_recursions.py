"""`unroll` and `sum_geometric`, against the recursions and sums worked out term by term."""

import pytest
import sympy as sp
from sympy import Eq, Ne, Rational, Sum, exp

from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.symbolic import recursions
from sgdlaws.derivations.symbolic.recursions import sum_geometric, unroll

t, s, m, k = sp.symbols("t s m k", integer=True, nonnegative=True)
M, N = sp.symbols("M N", integer=True, positive=True)
eta, c = sp.symbols("eta c", positive=True)
q, r = sp.symbols("q r", real=True)
x, b, lam = sp.IndexedBase("x"), sp.IndexedBase("b"), sp.IndexedBase("lambda", positive=True)
u = sp.Function("u")
POINT = {eta: Rational(1, 7), c: Rational(2, 3), q: Rational(-3, 5), r: Rational(5, 2), M: 3, N: 4}


def written_out(term):
    if isinstance(term, (Sum, sp.Product)):
        *inner, (index, first, last) = term.limits
        body = term.func(term.function, *inner) if inner else term.function
        parts = (written_out(body.subs(index, place)) for place in range(first, last + 1))
        return (sp.Add if isinstance(term, Sum) else sp.Mul)(*parts)
    return term.func(*map(written_out, term.args)) if term.has(Sum, sp.Product) else term


def value(term, **more):
    term = written_out(term.subs(POINT).subs({x: more[x.name] for x in (t, m) if x.name in more}))
    return term.replace(lambda e: isinstance(e, sp.Indexed), lambda e: Rational(1, 2 + sum(e.indices)))


@pytest.mark.parametrize(
    ("entry", "a", "source"),
    [
        (x[t], 1 - eta * c, c),
        (x[t], q, 0),
        (x[t], sp.S.One, b[t]),
        (u(t), 1 - 2 / (t + 2), c / (t + 2) ** 2),
        (x[t, m], (1 - eta * lam[m]) ** 2, eta**2 * lam[m] * Sum(lam[k] * b[t, k], (k, 1, M))),
        (x[t, m], 1 - b[t] * lam[m], Sum(b[m], (m, 0, t))),
        (x[t], exp(-c) / c, r**t * c),
    ],
)
def test_an_unrolled_recursion_has_the_values_of_its_steps(entry, a, source):
    solution, expected = unroll(Eq(entry.subs(t, t + 1), a * entry + source), start=r), POINT[r]
    for now in range(4):
        assert sp.expand(value(solution, t=now, m=2) - expected) == 0
        expected = value(a, t=now, m=2) * expected + value(sp.S(source), t=now, m=2)


def test_the_forms_are_those_of_a_paper():
    assert (
        str(unroll(Eq(x[t + 1], q * x[t] + b[t]))) == "q**t*x[0] + Sum(q**(-s + t - 1)*b[s], (s, 0, t - 1))"
    )
    settled = sum_geometric(unroll(Eq(x[t + 1], (1 - eta * c) * x[t] + 1), start=0))
    assert settled == (1 - (1 - eta * c) ** t) / (eta * c)


@pytest.mark.parametrize(
    ("whole", "given"),
    [
        (Sum(q**s, (s, 0, t - 1)), [Ne(q, 1)]),
        (Sum(s * q**s + 3, (s, 1, t)), [q < 1]),
        (Sum(q ** (t - s) * r**s, (s, 0, t)), [q < r]),
        (Sum((1 - q**s) ** 2, (s, 0, t)), [q > -1, q < 1]),
        (Sum(q ** (t - s) * (1 - q**s), (s, 0, t)), [q < 1]),
        (Sum(exp(-c * s) + 2**-s, (s, 0, t)), []),
        (Sum(q ** (t - 1 - s), (s, 0, t - 1), (t, N, 2 * N - 1)) / N, [q < 1]),
        (Sum(lam[m] * Sum((1 - eta * lam[m]) ** (2 * s), (s, 0, t - 1)), (m, 1, M)), [eta * lam[m] < 1]),
    ],
)
def test_a_closed_form_has_the_value_of_its_sum(whole, given):
    closed = sum_geometric(whole, given)
    assert all(x.variables == [m] for x in closed.atoms(Sum))
    for now in (0, 1, 4):
        assert abs(sp.N(value(closed, t=now) - value(whole, t=now), 30, maxn=60)) < 1e-25


def test_other_sums_stay():
    whole = Sum(b[s] * q**s, (s, 0, t))
    assert sum_geometric(whole) == whole


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: sum_geometric(Sum(q**s, (s, 0, t))), r"might be 1: give Ne\(1 - q, 0\)"),
        (lambda: sum_geometric(Sum(2**s, (s, k, t))), "might run backwards: give -k . t . 1 >= 0"),
        (lambda: sum_geometric(Sum(q ** (s - 3), (s, 0, t)), [q < 1]), "needs a positive base"),
        (lambda: unroll(Eq(x[t + 1], x[t] ** 2)), "not of the form"),
        (lambda: unroll(Eq(x[t + 2], x[t])), "symbol plus 1"),
        (lambda: unroll(Eq(x[t + 1], 2 * x[t]), start=t), "cannot depend on t"),
    ],
)
def test_a_refusal_names_its_cause(attempt, message):
    with pytest.raises(ValueError, match=message):
        attempt()


def test_the_kernel_refuses_a_wrong_primitive(monkeypatch):
    right = recursions.geometric_primitive
    monkeypatch.setattr(recursions, "geometric_primitive", lambda *xs: (*right(*xs)[:2], 2 * right(*xs)[2]))
    with pytest.raises(ValueError, match="not confirmed") as refusal:
        sum_geometric(Sum(2**s, (s, 0, t)))
    assert isinstance(refusal.value.__cause__, KernelError)


def test_a_ratio_that_varies_may_be_a_square():
    moment, rate, source = map(sp.IndexedBase, "cab")
    time = sp.Symbol("t", integer=True, nonnegative=True)
    found = unroll(sp.Eq(moment[time + 1], (1 - rate[time]) ** 2 * moment[time] + source[time]), 0)
    assert sp.expand(written_out(found.subs(time, 2)) - (1 - rate[1]) ** 2 * source[0] - source[1]) == 0
