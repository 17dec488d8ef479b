"""The Mellin integral and its steps against quadrature, and Γ in the checker."""

import mpmath
import numpy as np
import pytest
import sympy as sp

import sgdlaws
from sgdlaws.derivations.checker import Evaluator, check
from sgdlaws.derivations.claims.scaling.leading import CLAIMS
from sgdlaws.derivations.display import show
from sgdlaws.derivations.kernel import KernelError, formal
from sgdlaws.derivations.model import leading
from sgdlaws.derivations.model import mode_sums as sums
from sgdlaws.derivations.model.power_law import a, b
from sgdlaws.evidence.interpreter import Interpreter

SUMS = {name: each for name, each in vars(sums).items() if isinstance(each, sums.ModeSum)}
AT = {a: sp.Rational(5, 2), b: sp.Rational(9, 4)}
x = sp.Symbol("x", real=True)


def by_quadrature(side):
    """In the logarithm of the variable, where the powers at both ends decay exponentially."""

    def value(integrand, limits):
        function = sp.lambdify(limits[0], integrand, "mpmath")
        last = 60 if limits[2] == sp.oo else 0
        edges = [edge for edge in (-60, -15, -3, 0, 3, 15, 60) if edge <= last]
        return mpmath.quad(lambda u: function(mpmath.exp(u)) * mpmath.exp(u), edges, maxdegree=4)

    return float(side.xreplace(AT).replace(sp.Integral, value))


@pytest.mark.parametrize("name", SUMS)
def test_every_step_of_a_derivation_keeps_the_value(name):
    with mpmath.workdps(30):
        values = [by_quadrature(step.rhs) for step in SUMS[name].steps().values()]
    assert len(values) >= 3
    assert values == pytest.approx([float(sums.value_at(SUMS[name].constant, 2.5, 2.25))] * len(values), 1e-6)


def test_the_integral_over_time_is_a_beta_function():
    step = leading.time_integral(leading.NORM["learned"], leading.Law.of(sums.DIMENSION))
    assert by_quadrature(step.lhs) == pytest.approx(by_quadrature(step.rhs), 1e-6)


def test_a_removable_singularity_is_removed():
    constant = sums.AVERAGED_RISK.constant
    assert constant.xreplace({a: 2, b: 3}) is sp.nan
    assert sums.value_at(constant, 2, 3) == sp.log(2)
    there, nearby = (float(sums.value_at(constant, 1.7, each)) for each in (2.7, 2.700001))
    assert there == pytest.approx(nearby, rel=1e-5)


def test_a_true_singularity_is_kept():
    assert sums.value_at(sums.UNLEARNED_RISK.constant, 2, 1) == sp.zoo


@pytest.mark.parametrize("claim", CLAIMS, ids=lambda claim: claim.id)
def test_a_claim_is_checked_and_holds_away_from_its_instances(claim):
    verdict = check(claim)
    assert (verdict.status, verdict.variant_refuted) == ("checked", True)
    random, statement = np.random.default_rng(0), [formal(side) for side in claim.statement.args]
    for _ in range(12):
        steep, features, rate = (
            random.uniform(1.05, 4),
            int(random.integers(2, 60)),
            random.uniform(0.01, 0.5),
        )
        steps = int(np.ceil(random.uniform(1, features * 0.8) ** steep / rate))
        values = [steep, 1 + steep * random.uniform(0.02, 0.98), rate, steps, features]
        point = Interpreter(dict(zip(claim.witness, values, strict=True)), {}, precise=False)
        assert point.value(statement[0], {}) <= point.value(statement[1], {})


def test_gamma_is_enclosed_and_interpreted():
    term, at = sp.gamma(x), Evaluator({x: sp.Rational(1, 2)})
    ball = at.enclosure(term)
    assert (float(ball.mid()), float(ball.rad())) == pytest.approx((np.pi**0.5, 0), abs=1e-15)
    for precise in (False, True):
        assert Interpreter({x: 0.5}, {}, precise).value(formal(term), {}) == pytest.approx(np.pi**0.5)
    assert r"\Gamma(x)" in show(term).latex


def test_gamma_is_defined_only_for_positive_arguments_and_has_no_axiom():
    at = Evaluator({x: sp.Rational(-1, 2)})
    assert (at.truth(sp.gamma(x) < 0), at.undefined) == (None, True)
    with pytest.raises(KernelError, match="Gamma function of a number that is not positive"):
        sgdlaws.prove(sp.gamma(x) < sp.gamma(x) + x**2 + 1)
    assert sgdlaws.prove(sp.gamma(x) < sp.gamma(x) + x, given=[x > 0]).status == "proved"
    assert sgdlaws.prove(sp.gamma(x) > 1, given=[x > 0]).status == "refuted"
    assert sgdlaws.prove(sp.gamma(x) > 0, given=[x > 0]).status == "undecided"
