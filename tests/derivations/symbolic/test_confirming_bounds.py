"""`confirm` takes the relations of a claim, and none that is nearly one."""

import pytest
import sympy as sp

from sgdlaws import calc
from sgdlaws.derivations.kernel import KernelError
from sgdlaws.symbolic import confirm

M, B, T, W, H, P, m = sp.symbols("M B T W H P m", positive=True, integer=True)
eta, sigma, trace, mu_max = sp.symbols("eta sigma trace mu_max", positive=True)
variance, bias, gain, norm = sp.symbols("variance bias gammahat kernel_norm", real=True)
mu, lam, theta = sp.IndexedBase("mu", positive=True), sp.IndexedBase("lambda"), sp.IndexedBase("theta")
pace = eta * mu[m]


def total(term):
    return sp.Sum(term, (m, 1, M))


FLOOR = sigma**2 * total(pace * lam[T, m]) / B
SAFE = 2 * B / (trace + (B + 1) * mu_max)


def test_a_relation_is_found_whichever_way_it_is_written():
    assert "relation 1 of" in repr(confirm("last-variance", variance >= FLOOR / 2))
    assert "relation 2 of" in repr(confirm("last-variance", variance <= FLOOR / (1 - gain)))
    assert confirm("last-variance", (variance >= FLOOR / 2) & (variance <= FLOOR / (1 - gain)))


@pytest.mark.parametrize(
    "wrong",
    [
        variance >= FLOOR,  # tighter
        variance >= FLOOR / 4,  # looser
        variance <= FLOOR / 2,  # the wrong way
        bias >= FLOOR / 2,
        sp.Eq(variance, FLOOR / 2),
        [variance >= FLOOR / 2, variance <= FLOOR],
        eta > 0,  # sympy makes it True
    ],
    ids=range(7),
)
def test_a_near_miss_is_not_confirmed(wrong):
    assert not confirm("last-variance", wrong)


def test_a_weak_inequality_is_not_a_strict_one():
    assert confirm("batch-safe-rate", norm < 1)
    assert not confirm("batch-safe-rate", norm <= 1)


def test_what_is_given_must_be_assumed():
    assert confirm("batch-safe-rate", norm < 1, given=[eta < SAFE])
    assert confirm("batch-safe-rate", norm < 1, given=[eta < SAFE, sp.true])
    assert not confirm("batch-safe-rate", norm < 1, given=[eta < 2 * SAFE])


def test_a_chain_counts_only_if_it_is_proved():
    linear = sp.Min(B, 2 + trace / mu_max) * SAFE.subs(B, 1)
    assert confirm("critical-batch", calc([SAFE, ("<=", linear)]))
    broken = calc([SAFE, ("<=", linear / 2), ("<=", linear)])
    assert "not proved" in repr(confirm("critical-batch", broken))


@pytest.mark.parametrize(("power", "is_right"), [(2, True), (1, False)])
def test_sums_of_minima_are_compared_term_by_term(power, is_right):
    left = (1 - lam[T - W, m]) * theta[m] / (pace * W)
    term = mu[m] * left**2 * sp.Min(1, pace * W) ** power
    assert bool(confirm("zou-bias", total(term) / 4 <= bias)) is is_right


@pytest.mark.parametrize(("base", "is_right"), [(2, True), (4, False)])
def test_a_power_of_a_half_is_read_as_sympy_writes_it(base, is_right):
    term = sp.Min(1 / (2 * P) + 2 * pace / base**H, 4 * P * pace**2 / 3)
    bound = sigma**2 * total(term) / (B * (1 - gain))
    assert bool(confirm("step-decay-variance", variance <= bound)) is is_right


@pytest.mark.parametrize(
    ("value", "given"), [("eta < 1", []), ([], []), (norm < 1, [eta]), (sp.Ne(norm, 1), [])]
)
def test_what_is_no_formula_is_refused(value, given):
    with pytest.raises(KernelError):
        confirm("batch-safe-rate", value, given=given)
