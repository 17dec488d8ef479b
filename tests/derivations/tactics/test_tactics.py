"""The tactics reach what they should, and fail on what is false."""

import pytest
import sympy as sp

from sgdlaws.derivations.kernel import KernelError, formula
from sgdlaws.derivations.kernel.terms import Power
from sgdlaws.derivations.model.maximum import Maximum
from sgdlaws.derivations.tactics import Proof, eq, every, le, lt, over, powers
from sgdlaws.derivations.tactics.writing import M, T, j, k, m, s, u

f, g = sp.Function("f", real=True), sp.Function("g", real=True)
x = sp.Symbol("x", real=True)
SIZES = le(1, M), le(1, T)


def test_a_bound_passes_under_sums_and_products():
    proof = Proof(*SIZES, bound := every(j, le(f(j), g(j))))
    result = proof.upper(x**2 * over(j, k, f(j) * g(k) ** 2), bound)
    assert result.conclusion.rhs == formula(eq(x**2 * over(j, k, g(j) * g(k) ** 2), 0)).lhs


@pytest.mark.parametrize("factor", [x, -1, g(1)])
def test_a_bound_does_not_pass_a_factor_that_may_be_negative(factor):
    proof = Proof(*SIZES, bound := every(j, le(f(j), g(j))))
    with pytest.raises(KernelError):
        proof.upper(factor * over(j, f(j)), bound)


def test_a_fact_is_not_used_outside_its_range():
    proof = Proof(*SIZES, vanishes := every(j, eq(f(j), 0)))
    assert proof.equal(over(j, f(j)), 0, vanishes).conclusion.rhs == 0
    with pytest.raises(KernelError, match="differ"):
        proof.equal(over((j, 0, M), f(j)), 0, vanishes)


def test_an_induction_hypothesis_is_not_moved_to_the_next_step():
    proof = Proof(*SIZES, eq(f(0), 0))
    walk = proof.induction(eq(f(u), 0), u)
    with pytest.raises(KernelError, match="differ"):
        walk.here.equal(*walk.following.args, walk.hypothesis)


def test_an_induction_needs_the_step_that_it_asked_for():
    proof = Proof(*SIZES, eq(f(0), 0))
    walk = proof.induction(eq(f(u), 0), u)
    with pytest.raises(KernelError, match="expected a proof"):
        walk.conclude(proof.by(walk.first), walk.hypothesis)


def test_one_term_is_below_the_sum_only_if_none_is_negative():
    whole = over(j, f(j) ** 2)
    assert Proof(*SIZES).one_term(whole, m).conclusion == formula(le(f(m) ** 2, whole))
    with pytest.raises(KernelError):
        Proof(*SIZES).one_term(over(j, f(j)), m)


@pytest.mark.parametrize("power", [1, 2, 3, 4])
def test_closed_sums_have_the_right_values(power):
    value = Proof(*SIZES).closed_sum(s**power, s, T).conclusion.rhs
    assert value.subs(T, 7) == sum(step**power for step in range(7))


def test_a_sum_is_reindexed_only_by_an_involution():
    assert Proof(*SIZES).reversed_sum(f(s), s, T).conclusion == formula(
        eq(over(s, f(s)), over(s, f(T - 1 - s)))
    )
    with pytest.raises(KernelError):
        Proof(*SIZES).reindexed(f(s), s, s + 1)


def test_a_fact_about_powers_keeps_its_conditions():
    fact = Proof(le(0, x, 1), le(1, T)).at(powers.bernoulli(T, x))
    assert fact.conclusion == formula(le(1 - Power(1 - x, T), T * x))
    with pytest.raises(KernelError):
        Proof(lt(0, x), le(1, T)).at(powers.bernoulli(T, x))


def test_a_maximum_is_the_least_upper_bound(monkeypatch):
    monkeypatch.setattr("sgdlaws.derivations.quantity.QUANTITIES", {})
    largest = Maximum("largest", j, [], f(j), "f", "the largest f")
    proof = Proof(*SIZES, bound := every(j, le(f(j), 3)))
    assert largest.bounds_each.conclusion == formula(le(f(j), largest()))
    assert largest.at_most(proof, proof.at(bound, j)).conclusion == formula(le(largest(), 3))


def test_an_assumption_that_cancels_a_symbol_does_not_hide_that_it_is_not_zero():
    a, y = sp.symbols("a y", real=True)
    proof = Proof(lt(1, a), le((1 + a) / a, y))
    assert proof.by(lt(1, y)).conclusion == lt(1, y)
