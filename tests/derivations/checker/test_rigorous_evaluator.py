"""The evaluator against independent arithmetic, and what it declines to decide."""

import numpy as np
import pytest
import sympy as sp
from flint import arb, ctx, fmpq

from sgdlaws import Experiment, Explicit, Training, risk
from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import Evaluator, NoValueError, PointError, Table, UndefinedError, sawtooth
from sgdlaws.derivations.checker.values import working_precision
from sgdlaws.derivations.kernel import ForAll, Mean
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.model import grid, moments, scenes
from sgdlaws.derivations.model.process import K, epsilon, saw, v, xi, z
from sgdlaws.derivations.tactics import eq, le, lt

Q = sp.Rational
x = sp.Symbol("x", real=True)
i, j, n = sp.symbols("i j n", integer=True)
f = sp.Function("f")
draw = z(0, 1, 1)


def under(covariance):
    return Evaluator({K.function: lambda row, column: Q(covariance[row - 1][column - 1])})


def teeth(p, values):
    spacing = 2.0 ** (np.floor(np.log2(np.abs(values))) + 1 - p)
    return (values % spacing) * (spacing - values % spacing)


def normal_grid(count):
    nodes = (np.arange(count) + 0.5) * 20 / count - 10
    return nodes, np.exp(-(nodes**2) / 2) / np.sqrt(2 * np.pi) * 20 / count


@pytest.mark.parametrize("p", [1, 2, 5, 53])
def test_the_integrated_sawtooth_is_the_defined_one(p):
    for value in (0.25, -8.0, 1.3, -0.7, 1000.1, 2.0**-40 * 1.9):
        exact = Evaluator({}).rational(saw(p, Q(value)))
        assert float(exact) == pytest.approx(teeth(p, value), rel=1e-12, abs=0)


@pytest.mark.parametrize(("power", "levels"), [(0, (1,)), (2, (3,)), (4, (7,)), (0, (2, 4)), (0, (8, 8))])
def test_a_sawtooth_integral_matches_quadrature(power, levels):
    nodes, weights = normal_grid(2_000_000)
    values = nodes * 0.7**0.5
    expected = weights @ (values**power * np.prod([teeth(p, values) for p in levels], axis=0))
    ball = under([["7/10"]]).enclosure(Mean(draw**power * sp.Mul(*(saw(p, draw) for p in levels))))
    assert float(ball.mid()) == pytest.approx(expected, rel=1e-5, abs=0)
    assert ball.rad() < 1e-10 * ball.mid()


@pytest.mark.parametrize("levels", [(2,), (4,), (7,), (3, 3), (7, 7)])
def test_integration_by_parts_encloses_the_sum_over_cells(levels):
    with working_precision():
        for start in (arb(fmpq(1, 100)), arb(fmpq(7, 10)), arb(3)):
            assert sawtooth._by_parts(2, levels, start).contains(sawtooth._by_cells(2, levels, start))


@pytest.mark.parametrize(("shared", "width"), [("0", 1e-10), ("-1/2", 1e-3), ("13/10", 0.5)])
def test_the_joint_moment_encloses_quadrature(shared, width):
    nodes, weights = normal_grid(2000)
    slope = float(Q(shared))
    second = slope * nodes[:, None] + (2 - slope**2) ** 0.5 * nodes
    expected = (weights * teeth(1, nodes)) @ teeth(2, second) @ weights
    ball = under([[1, shared], [shared, 2]]).enclosure(moments.joint(1, 2, 1, 2))
    assert ball.overlaps(arb(expected, 2e-4 * expected))
    assert ball.rad() < width * expected


def test_the_terms_of_the_risk_match_the_numeric_side():
    point = scenes.scene(
        scenes.TURN, [1, "1/4"], [1, -2], weights=scenes.last_weights(4), lr="1/4", batch=2, bits=(2, 3)
    )
    problem = Explicit(covariance=[[0.52, 0.36], [0.36, 0.73]], optimum=[1, -2], noise=1)
    training = Training(steps=4, batch=2, lr=0.25, forward_bits=2, backward_bits=3)
    expected, at = risk(Experiment(problem=problem, training=training)), Evaluator(point)
    for name in ("bias", "variance", "forward", "backward", "cross"):
        ball = at.enclosure(getattr(moments, name)())
        assert float(ball.mid()) == pytest.approx(
            getattr(expected, name), rel=1e-3 if name == "cross" else 1e-6
        )


def test_exact_values():
    at = under([[2, 1], [1, 3]])
    assert at.rational(Mean(draw**2 * z(0, 1, 2) ** 2)) == 8
    assert at.rational(Mean(epsilon(0, 1) ** 6 + draw * z(0, 2, 1))) == 15
    assert at.rational(Mean(xi(0, 1, 1, 0, 2) ** 2 - saw(2, draw))) == 0
    assert at.rational(tm.Floor(tm.Log(Q(1, 8)) * tm.Inv(tm.Log(2)))) == -3
    assert at.rational(tm.Power(Q(4, 9), Q(-3, 2))) == Q(27, 8)
    assert at.rational(tm.Power(0, 0)) == 1
    assert at.rational(sp.sqrt(2)) is None
    assert at.rational(kernel.recursion(f(n), 0, 0, f(n) + n)(3000)) == 3000 * 2999 // 2


@pytest.mark.parametrize(
    "term",
    [tm.Inv(x), tm.Log(x), tm.Power(x, -1), tm.Power(x - 1, Q(1, 2)), tm.total([(i, 3, 1)], i), v(-1, 1)],
)
def test_an_undefined_term_has_no_value(term):
    at = Evaluator({**scenes.TILTED, x: 0})
    with pytest.raises(UndefinedError):
        at.enclosure(term)
    for statement in (eq(term, term), tm.Conj(lt(1, 0), eq(term, 0)), tm.Disj(lt(0, 1), eq(term, 0))):
        assert (at.truth(statement), at.undefined) == (None, True)
    assert at.truth(tm.Imp(lt(1, 0), eq(term, 0))) is True


@pytest.mark.parametrize(
    "term",
    [
        tm.total([(i, 1, 10**9)], i),
        Mean(draw**100),
        Mean(xi(0, 1, 1, 0, 2) ** 4),
        Mean(saw(0, draw)),
        tm.Floor(tm.Power(2, Q(1, 2)) * tm.Power(8, Q(1, 2))),
        draw,
    ],
)
def test_what_is_beyond_it_has_no_value(term):
    with pytest.raises(NoValueError):
        under([[1]]).enclosure(term)


def test_a_random_formula_must_hold_for_every_outcome():
    at, error = Evaluator(scenes.TILTED), xi(0, 1, 1, 0, 2)
    assert at.truth(eq((v(1, 1) + draw) ** 2, v(1, 1) ** 2 + 2 * draw * v(1, 1) + draw**2)) is True
    assert at.truth(eq(v(2, 1), v(1, 1))) is False
    assert at.truth(eq(error, 0)) is False
    assert at.truth(le(error**2, grid.RELATIVE.subs(grid.p, 1) ** 2 * draw**2)) is None
    assert under([[1, 1], [1, 1]]).truth(eq(draw, z(0, 1, 2))) is not False


@pytest.mark.parametrize(
    ("body", "truth"),
    [
        (le(-1, f(i)), True),
        (le(0, f(i)), False),
        (le(f(i), 0), False),
        (tm.Imp(lt(20, i), lt(0, f(i))), True),
        (tm.Imp(le(20, i), lt(0, f(i))), False),
        (le(i, 1000), False),
        (le(0, f(2 * i + 100)), None),
        (ForAll(j, le(f(i), f(j) + 2)), True),
        (ForAll(j, le(f(i), f(j) + 1)), False),
    ],
)
def test_a_quantifier_over_a_table(body, truth):
    assert Evaluator({f: Table({(20,): -1}, 1)}).truth(ForAll(i, body)) is truth


@pytest.mark.parametrize(
    ("covariance", "cause"),
    [([[1, 2], [2, 1]], "semidefinite"), ([[0, 1], [1, 5]], "semidefinite"), ([[1, 0], [1, 2]], "symmetric")],
)
def test_a_covariance_must_be_one(covariance, cause):
    with pytest.raises(PointError, match=cause):
        under(covariance).truth(le(0, K(1, 1) + K(2, 2)))


def test_an_integer_must_be_one():
    with pytest.raises(PointError, match="n is an integer"):
        Evaluator({n: Q(1, 2)}).truth(le(0, n))


def test_the_global_precision_is_left_alone():
    before = ctx.prec
    assert Evaluator({}).truth(lt(1 + Q(1, 10**30), sp.exp(Q(1, 10**30)))) is True
    assert ctx.prec == before
