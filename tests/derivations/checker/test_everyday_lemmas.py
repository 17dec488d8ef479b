"""`prove` on the inequalities of the field, as people write them, and on their near misses."""

from collections import Counter
from contextlib import suppress
from itertools import product
from random import Random

import pytest
import sympy as sp
from sympy import E, Eq, Min, Ne, Sum, exp, log, sqrt

from sgdlaws import prove
from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import Evaluator, library
from sgdlaws.derivations.checker.automatic import Automatic
from sgdlaws.derivations.kernel import ForAll, KernelError, formula
from sgdlaws.derivations.tactics import le

x, y, a, eta, mu, L = sp.symbols("x y a eta mu L", real=True)
k, m, n, d = sp.symbols("k m n d", integer=True)
r, lam = sp.Function("r"), sp.IndexedBase("lambda", real=True)
UNIT, OPEN = [n >= 0, x >= 0, x <= 1], [n >= 1, x > 0, x <= 1]
RATE = [n >= 1, eta > 0, mu > 0, mu <= L, eta <= 1 / L]
MODES = [n >= 1, d >= 1, eta > 0, ForAll(k, (lam[k] > 0) & (eta * lam[k] <= 1))]
CONTRACTS = ForAll(k, sp.Implies((k >= 0) & (k < n), r(k + 1) <= (1 - x) * r(k) + y))
LEFT, STEPS = (1 - x) ** n, (k, 0, n - 1)

TRUE = [
    (1 / (1 + 2 * n * eta * mu) >= (1 - eta * mu) ** (2 * n), RATE),
    (mu * (1 - eta * mu) ** (2 * n) <= 1 / (2 * eta * n), RATE),
    (1 - (1 - eta * mu) ** n <= Min(1, n * eta * mu), RATE),
    (Min(1, n * eta * mu) / 2 <= 1 - (1 - eta * mu) ** n, RATE),
    ((1 - (1 - eta * mu) ** n) ** 2 / mu <= n * eta, RATE),
    ((1 - eta * mu) ** n <= exp(-n * eta * mu), RATE),
    ((1 - eta * L) ** n <= (1 - eta * mu) ** n, RATE),
    (eta * Sum((1 - eta * mu) ** k, STEPS) <= 1 / mu, RATE),
    (Sum(eta**2 * mu * (1 - eta * mu) ** (2 * (n - 1 - k)), STEPS) <= eta, RATE),
    (Min(1, n * x) / 2 <= 1 - LEFT, UNIT),
    ((1 - 1 / E) * Min(1, n * x) <= 1 - LEFT, UNIT),
    (exp(-n * x) >= LEFT, UNIT),
    (exp(-2 * n * x) <= LEFT, [n >= 0, x >= 0, 2 * x <= 1]),
    (1 - n * x / 2 >= LEFT, [*UNIT, n * x <= 1]),
    (y >= LEFT, [*OPEN, y > 0, n * x >= log(1 / y)]),
    (x * LEFT <= 1 / (E * n), OPEN),
    (x**2 * LEFT <= 4 / n**2, OPEN),
    (x * (1 - x) ** (n - 1) <= 1 / n, OPEN),
    ((1 - x) ** m >= LEFT, [*UNIT, m >= 0, m <= n]),
    ((1 - x) ** (2 * n) <= 1, [n >= 0, x >= 0, x <= 2]),
    ((1 + x / n) ** n <= exp(x), [n >= 1, x >= 0]),
    ((1 - 1 / n) ** n <= 1 / E, [n >= 1]),
    ((1 + x) ** a >= 1 + a * x, [x >= -1, a >= 1]),
    ((1 + x) ** a <= 1 + a * x, [x >= -1, a >= 0, a <= 1]),
    (2**n >= n**2, [n >= 4]),
    (1 + x <= exp(x), []),
    (exp(-x) <= 1 - x + x**2 / 2, [x >= 0]),
    (exp(x) <= 1 + x + x**2, [x <= 1]),
    (x**2 * exp(-x) <= 4 / E**2, [x >= 0]),
    (exp(-x) <= 1 - x / 2, [x >= 0, x <= 1]),
    (x * exp(-n * x) <= 1 / n, [n >= 1]),
    (log(1 + x) <= x, [x > -1]),
    (log(1 + x) >= x / (1 + x), [x > -1]),
    (log(x) <= 2 * sqrt(x), [x > 0]),
    (Eq(log(x * y**2), log(x) + 2 * log(y)), [x > 0, y > 0]),
    (Eq(Sum((1 - x) ** k, STEPS), (1 - LEFT) / x), [n >= 0, Ne(x, 0)]),
    (Eq(Sum((1 - x) ** (2 * k), STEPS), (1 - LEFT**2) / (x * (2 - x))), OPEN),
    (Eq(Sum(x**k, (k, m, n)), (x**m - x ** (n + 1)) / (1 - x)), [m >= 0, n >= m, Ne(x, 1)]),
    (Eq(Sum(k**2, (k, 1, n)), n * (n + 1) * (2 * n + 1) / 6), [n >= 0]),
    (Sum(k**2, STEPS) <= n**3 / 3, [n >= 0]),
    (Sum((1 - x) ** k, STEPS) <= Min(n, 1 / x), OPEN),
    (Sum((1 - x) ** k, STEPS) >= Min(n, 1 / x) / 2, OPEN),
    (Sum((1 - x) ** (2 * k), (k, 0, n)) <= 1 / x, OPEN),
    (Sum(k * (1 - x) ** k, STEPS) <= 1 / x**2, OPEN),
    (Sum(exp(-k * x), (k, 1, n)) <= 1 / x, [n >= 0, x > 0]),
    (Sum(2**-k, (k, 0, n)) < 2, [n >= 0]),
    (Sum(1 / k, (k, 1, n)) <= 1 + log(n), [n >= 1]),
    (Sum(1 / k**2, (k, 1, n)) <= 2, [n >= 1]),
    (Sum(1 / sqrt(k), (k, 1, n)) <= 2 * sqrt(n), [n >= 1]),
    (Sum(k**-a, (k, m + 1, n)) <= m ** (1 - a) / (a - 1), [a > 1, m >= 1, n >= m]),
    (Sum(lam[k] * (1 - eta * lam[k]) ** n, (k, 1, d)) <= d / (eta * n), MODES),
    (r(n) <= LEFT * r(0) + y / x, [n >= 0, x > 0, x <= 1, y >= 0, CONTRACTS]),
]
FALSE = [
    (1 / (1 + n * x) >= LEFT, [n >= 0, x >= 0]),
    (1 / (1 + 2 * n * x) >= LEFT, UNIT),
    (1 / (1 + n * x) > LEFT, UNIT),
    (exp(-n * x) >= LEFT, [n >= 0, x >= 0]),
    (exp(-2 * n * x) <= LEFT, UNIT),
    (x * LEFT <= 1 / (3 * n), OPEN),
    (x * exp(-n * x) <= 1 / (3 * n), [n >= 1]),
    (2 * Min(1, n * x) / 3 <= 1 - LEFT, UNIT),
    (mu * (1 - eta * mu) ** (2 * n) <= 1 / (6 * eta * n), RATE),
    ((1 - eta * mu) ** n <= exp(-n * eta * mu), [n >= 1, eta > 0, mu > 0]),
    ((1 + x) ** n >= 1 + n * x, [n >= 0]),
    ((1 + x) ** a >= 1 + a * x, [x >= -1, a >= 0]),
    (1 + x < exp(x), []),
    (exp(x) >= 1 + x + x**2 / 2, []),
    (exp(x) <= 1 + x + x**2, [x <= 2]),
    (log(1 + x) <= x - x**2 / 2, [x > -1]),
    (Eq(Sum((1 - x) ** k, (k, 0, n)), (1 - LEFT) / x), OPEN),
    (Sum((1 - x) ** (2 * k), STEPS) <= 1 / (2 * x), OPEN),
    (Sum(k**2, (k, 1, n)) <= n**3 / 3, [n >= 0]),
    (Sum(1 / k**2, (k, 1, n)) <= sp.Rational(8, 5), [n >= 1]),
    (2**n >= n**2, [n >= 0]),
    (r(n) <= LEFT * r(0) + y, [n >= 0, x > 0, x <= 1, y >= 0, CONTRACTS]),
]


@pytest.mark.parametrize(("statement", "given"), TRUE, ids=str)
def test_an_everyday_lemma_is_proved(statement, given):
    answer = prove(statement, given, seconds=120)
    assert answer.status == "proved"
    if not statement.has(sp.Indexed):
        assert answer.theorem.conclusion == formula(statement)
        assert answer.theorem.hypotheses <= set(map(formula, given))


@pytest.mark.parametrize(("statement", "given"), FALSE, ids=str)
def test_a_near_miss_is_refuted_at_a_point_that_sympy_confirms(statement, given):
    answer = prove(statement, given, seconds=120)
    assert answer.status == "refuted"
    symbols = {key: value for key, value in answer.counterexample.items() if key.is_Symbol}
    sides = (side.subs(symbols).doit().subs(answer.counterexample) for side in statement.args)
    assert statement.func(*sides) is sp.false


@pytest.mark.parametrize(
    "name", [x for x, y in vars(library).items() if getattr(y, "__name__", "") == "instance"]
)
def test_a_fact_of_the_library_is_a_theorem_with_no_hypothesis(name):
    for arguments in ((), (x,), (x, n), (x, m, n)):
        with suppress(ValueError):  # it takes another number of them
            fact = getattr(library, name)(*arguments)
    assert (fact.proof().conclusion, fact.proof().hypotheses) == (fact.statement, frozenset())


def test_no_bound_on_a_power_is_both_proved_and_false_at_a_point():
    """The tactics are run with no search for a counterexample, which would hide a faulty rule."""
    random, seen = Random(6), Counter()
    rates = [sp.Rational(top, 8) for top in (-12, -1, 0, 1, 4, 7, 8, 12, 28)]
    points = [Evaluator({x: rate, n: count}) for rate, count in product(rates, (0, 1, 2, 3, 8, 40))]
    for _ in range(40):
        count, c = random.choice([n, n, 2 * n, n + 1]), random.choice([1, 1, 1, 2, sp.S.Half])
        power, total = (1 - x) ** count, Sum((1 - x) ** (random.choice([1, 2]) * k), (k, 0, count - 1))
        small = [power, power, x * total, 1 - power, exp(-count * x), 1 - count * x]
        large = [exp(-c * count * x), 1 / (1 + c * count * x), c * count * x, sp.S(c), power]
        goal = le(random.choice(small), random.choice(large))
        given = [n >= 0, *(condition for condition in (x >= 0, x <= 1) if random.random() < 0.85)]
        false = any(all(map(at.truth, given)) and at.truth(goal) is False for at in points)
        seen["false"] += false
        with suppress(KernelError, TimeoutError), kernel.time_limit(0.3 if false else 10):
            Automatic(*given).prove(goal)
            seen["proved"] += 1
            assert not false, (goal, given)
    assert min(seen["proved"], seen["false"]) > 10
