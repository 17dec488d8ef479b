"""Inequalities up to a power of a constant, and the sums of powers behind them."""

from random import Random

import pytest
import sympy as sp

from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.kernel import KernelError, formal
from sgdlaws.derivations.kernel.terms import Exp, Min, Power
from sgdlaws.derivations.tactics import Proof, le, power_sums
from sgdlaws.derivations.tactics.log_forms import log_form
from sgdlaws.derivations.tactics.orders import orders

x, y, c, e = sp.symbols("x y c e", real=True)
Q = sp.Rational


@pytest.fixture(scope="module")
def known():
    facts = le(2, c), le(1, x), le(x, c * y), le(1, y)
    return orders(Proof(*facts, le(0, e)), c, e).knowing(le(1, 2), facts[0]).knowing(*facts[1:], raised=True)


@pytest.mark.parametrize(
    ("small", "large", "power"),
    [(x, y, 1), (x**2, y**2, 2), (x + y, y, 2), (3 * x, x, 2), (Min(x, y), y, 0), (x, x * Power(y, e), 0)],
)
def test_it_finds_the_least_power_that_it_can_show(known, small, large, power):
    assert known.at_most(small, large).conclusion == le(formal(small), formal(c**power * large))
    assert known.at_least(large, small).conclusion == le(formal(small / c**power), formal(large))


@pytest.mark.parametrize(("small", "large"), [(y, x), (x**2, y), (Power(x, e), Power(y, e)), (x + y, x)])
def test_a_ratio_with_no_bound_is_refused(known, small, large):
    with pytest.raises(KernelError, match="nothing known here bounds"):
        known.at_most(small, large)


def test_too_small_a_power_is_refused_with_the_one_that_is_needed(known):
    with pytest.raises(KernelError, match="it takes power 2 of c, not 1"):
        known.at_most(x**2, y**2, power=1)


@pytest.mark.parametrize("term", [x / (8 * y**2), Q(153, 100) * Power(x + 3 * y, e), Exp(e) * Min(x, 5 * y)])
def test_a_logarithm_equals_its_form_at_random_points(term):
    random, found = Random(1), log_form(formal(term))
    for _ in range(10):
        at = Evaluator({symbol: Q(random.randint(1, 99), 7) for symbol in (x, y, e)})
        sides = found.equation.conclusion
        assert at.enclosure(sides.lhs - sides.rhs).abs_upper() < 1e-60
        assert False not in [at.truth(fact.conclusion) for fact in found.side]


@pytest.mark.parametrize("power", [Q(1, 10), Q(1, 2), Q(5, 2)])
def test_the_bounds_on_sums_of_powers_hold_and_are_not_slack(power):
    for theorem, least in ((power_sums.head(400, power), 0.2), (power_sums.tail(10, 4000, power), 0.4)):
        at, sides = Evaluator({}), theorem.conclusion
        assert least < at.enclosure(sides.lhs) / at.enclosure(sides.rhs) < 1
