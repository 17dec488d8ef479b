import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mpmath import ldexp, mp, mpf, workdps
from scipy import stats

from sgdlaws.sim.compiled.descent import round_row
from sgdlaws.sim.experiments.precisions import read_bits
from sgdlaws.sim.simulators import RandomSource, neighbours, round_stochastic
from sgdlaws.sim.simulators.timetable import spacing

REFERENCE = json.loads(
    (Path(__file__).parents[2] / "reference" / "rounding.json").read_text(encoding="utf-8")
)
# The model's exponent is unbounded, so the cases about subnormals do not apply to it.
NORMAL = [case for case in REFERENCE if case["mode"] == "stochastic" and "subnormal" not in case["why"]]

values = st.floats(1e-200, 1e200) | st.floats(-1e200, -1e-200)


def round_array(z, bits, uniforms):
    """By the kernel of the fast engine."""
    round_row(np.ravel(z).astype(float), spacing(bits), np.ravel(uniforms), out := np.empty(z.size))
    return out.reshape(z.shape)


@pytest.mark.parametrize("case", NORMAL, ids=lambda case: case["why"])
def test_inputs_that_libraries_have_got_wrong(case):
    bits, uniforms = read_bits(case["format"]), np.arange(64) / 64
    ups = round(64 * case["chance_of_upper"])
    expected = [case["upper"]] * ups + [case["lower"]] * (64 - ups)
    assert neighbours(mpf(case["x"]), bits) == (case["lower"], case["upper"])
    assert [round_stochastic(mpf(case["x"]), bits, mpf(u)) for u in uniforms] == expected
    assert round_array(np.full(64, case["x"]), bits, uniforms).tolist() == expected


@given(values, st.integers(1, 52))
def test_neighbours_are_the_multiples_of_the_binades_spacing(z, bits):
    spacing = Fraction(2) ** (int(np.frexp(z)[1]) - bits)
    expected = (Fraction(z) // spacing * spacing, -(-Fraction(z) // spacing) * spacing)
    assert tuple(Fraction(float(end)) for end in neighbours(mpf(z), bits)) == expected


@given(values, st.integers(1, 32), st.floats(0, 1, exclude_max=True))
def test_both_engines_round_alike(z, bits, uniform):
    assert round_array(np.array(z), bits, np.array(uniform)) == float(
        round_stochastic(mpf(z), bits, mpf(uniform))
    )


def test_zero_stays_put():
    assert round_stochastic(mpf(0), 3, mpf(0)) == 0 == round_array(np.zeros(1), 3, np.zeros(1))[0]


def test_the_chance_of_going_up_is_exact_at_113_bits():
    with workdps(60):
        chance = mpf(3) / 8 + ldexp(1, -70)
        z = 1 + ldexp(chance, -112)
        assert round_stochastic(z, 113, chance - ldexp(1, -190)) == 1 + ldexp(1, -112)
        assert round_stochastic(z, 113, chance) == 1


@pytest.mark.parametrize(("kind", "law"), [("uniform", "uniform"), ("gaussian", "norm")])
def test_draws_have_their_law_and_are_random_in_their_last_bits(kind, law):
    with workdps(50):
        draw = getattr(RandomSource(0), kind)
        draws = [draw() for _ in range(10000)]
        last_bits = [float(mp.frac(ldexp(x, mp.prec - 20))) for x in draws]
    floats = np.array(draws, dtype=float)
    assert stats.kstest(floats, law).pvalue > 1e-4
    assert stats.kstest(last_bits, "uniform").pvalue > 1e-4
    for power in (1, 2):
        assert stats.pearsonr(floats[::2] ** power, floats[1::2] ** power).pvalue > 1e-4


def test_streams_are_reproducible_and_distinct():
    firsts = [RandomSource(seed, stream).uniform() for seed, stream in [(1, 23), (12, 3), (23, 1), (1, 23)]]
    assert firsts[0] == firsts[3]
    assert len(set(firsts)) == 3


def test_a_spare_gaussian_is_not_used_at_a_higher_precision():
    source = RandomSource(0)
    source.gaussian()
    with workdps(50):
        z = source.gaussian()
    assert z != float(z)
