"""The few-bit claims against the rounding code, over every position and every pattern of random bits."""

import numpy as np
import pytest
import sympy as sp
from mpmath import mpf, workdps

from sgdlaws import round_to
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.claims.foundations.few_bits import L, R, x
from sgdlaws.series.predicted import tabulate
from sgdlaws.sim.experiments import Rounding
from sgdlaws.sim.experiments.roundings import SCHEMES
from sgdlaws.sim.simulators import round_number, round_tensor


def by_round_to(values, scheme, count, n):
    return round_to(values, 1, scheme=scheme, random_bits=count, random=n)


def by_fast_engine(values, scheme, count, n):
    return round_tensor(values, f"1:random_bits={count}:{scheme}", n / 2**count)


def by_mpmath(values, scheme, count, n):
    rounding = Rounding(format=1, random_bits=count, scheme=scheme)
    return np.array([float(round_number(mpf(value), rounding, mpf(n) / 2**count)) for value in values])


def right_side(formula, point):
    """Every value here is a short binary fraction, so a float holds it exactly."""
    return tabulate(formula.args[1], L, [point[L]], point)[0]


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("count", "extra"), [(1, 1), (2, 3), (4, 2)])
def test_chances_and_biases_are_exactly_those_of_the_code(scheme, count, extra):
    size = 2 ** (count + extra)
    positions, chance, bias = np.arange(size) / size, CLAIMS[f"{scheme}-chance"], CLAIMS[f"{scheme}-bias"]
    points = [{L: 2**count, x: sp.Rational(k, size)} for k in range(size)]
    claimed, mistaken = ([right_side(f, p) for p in points] for f in (chance.statement, chance.false_variant))
    for code in (by_round_to, by_fast_engine, by_mpmath):
        for sign in (1, -1):  # with one bit, the neighbours of 1 + x are 1 and 2
            ups = (
                sign * np.mean([code(sign * (1 + positions), scheme, count, n) for n in range(2**count)], 0)
                - 1
            )
            assert claimed == ups.tolist() != mistaken
            mean, point = (ups - positions).mean(), {L: 2**count, R: 2**extra}
            assert right_side(bias.statement, point) == mean != right_side(bias.false_variant, point)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_bias_is_the_same_at_113_bits(scheme):
    rounding, spacing = Rounding(format=113, random_bits=2, scheme=scheme), mpf(2) ** -112
    with workdps(60):
        values = [1 + (5 + mpf(k) / 16) * spacing for k in range(16)]
        total = sum(round_number(value, rounding, mpf(n) / 4) - value for value in values for n in range(4))
        assert float(total / 64 / spacing) == right_side(CLAIMS[f"{scheme}-bias"].statement, {L: 4, R: 4})
