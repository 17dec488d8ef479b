"""Comparisons of products of powers, and the closed forms around a sum of powers."""

from random import Random

import pytest
import sympy as sp

from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.kernel import KernelError, formal, formula
from sgdlaws.derivations.kernel.terms import Exp, Min, Power
from sgdlaws.derivations.tactics import Proof, le, power_sums
from sgdlaws.derivations.tactics.products import Products, log_form

x, y, c, e = sp.symbols("x y c e", real=True)
Q = sp.Rational


@pytest.fixture(scope="module")
def known():
    facts = le(2, c), le(1, x), le(x, c * y), le(1, y)
    return Products(Proof(*facts, le(0, e))).knowing(*facts, powers=(e,))


@pytest.mark.parametrize(
    "goal",
    [le(x**2, c**2 * y**2), le(4 * x, c**2 * x), le(Power(x, e), Power(c * y, e)), le(x, x * Power(y, e))],
)
def test_it_shows_what_follows_in_logarithms(known, goal):
    assert known.shows(goal).conclusion == formula(goal)


@pytest.mark.parametrize(
    "goal", [le(y, c * x), le(x**2, c * y**2), le(Power(x, e), c * Power(y, e)), le(5 * x, c**2 * x)]
)
def test_it_refuses_what_does_not(known, goal):
    with pytest.raises(KernelError):
        known.shows(goal)


@pytest.mark.parametrize("term", [x / (8 * y**2), Q(153, 100) * Power(x + 3 * y, e), Exp(e) * Min(x, 5 * y)])
def test_a_logarithm_equals_its_form_at_random_points(term):
    random, found = Random(1), log_form(formal(term))
    for _ in range(10):
        at = Evaluator({symbol: Q(random.randint(1, 99), 7) for symbol in (x, y, e)})
        sides = found.equation.conclusion
        assert at.enclosure(sides.lhs - sides.rhs).abs_upper() < 1e-60
        assert False not in map(at.truth, found.equation.hypotheses)


@pytest.mark.parametrize("power", [Q(1, 10), Q(1, 2), Q(5, 2)])
def test_the_bounds_on_sums_of_powers_hold_and_are_not_slack(power):
    for theorem, least in ((power_sums.head(400, power), 0.2), (power_sums.tail(10, 4000, power), 0.4)):
        at, sides = Evaluator({}), theorem.conclusion
        assert least < at.enclosure(sides.lhs) / at.enclosure(sides.rhs) < 1


@pytest.mark.parametrize("power", [Q(1, 10), Q(1, 2), Q(5, 2)])
@pytest.mark.parametrize("border", [Q(3, 2), Q(41, 4), Q(301, 2)])
def test_the_closed_forms_lie_on_their_sides_of_the_sums(power, border):
    def value(term):
        return float(Evaluator({}).enclosure(formal(term)))

    q, k, head, tail = float(power), float(border), range(1, int(border) + 1), range(int(border) + 1, 5001)
    assert sum(m ** (q - 1) for m in head) <= value(power_sums.head_at_most(border, power))
    assert sum(m ** (-q - 1) for m in tail) <= value(power_sums.tail_at_most(border, 5000, power))
    faded = sum(m ** (q - 1) * (1 - (m / k) ** 2) for m in head)
    assert value(power_sums.head_at_least(border, power, sp.S(2))) <= faded
