"""`round_to` against gfloat, ml_dtypes, mpmath and the inputs that libraries have got wrong."""

import json
import math
from fractions import Fraction
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from gfloat import FormatInfo, RoundMode, formats, round_ndarray
from gfloat.types import Domain
from hypothesis import given
from hypothesis import strategies as st
from mpmath import mpf
from scipy import stats

from sgdlaws import InputError, round_to
from sgdlaws.sim.rounding.arrays import _draw_bits
from sgdlaws.sim.simulators import neighbours

REFERENCE = json.loads((Path(__file__).parents[2] / "reference" / "rounding.json").read_text("utf-8"))


def eight_bits(precision, bias, ieee):
    """An IEEE-like format, or one whose only NaN takes the place of −0."""
    return FormatInfo(
        name="",
        k=8,
        precision=precision,
        bias=bias,
        has_nz=ieee,
        domain=Domain.Extended if ieee else Domain.Finite,
        num_high_nans=2 ** (precision - 1) - 1 if ieee else 0,
        has_subnormals=True,
        is_signed=True,
        is_twos_complement=False,
    )


PEERS = {
    "float4_e2m1fn": formats.format_info_ocp_e2m1,
    "float6_e2m3fn": formats.format_info_ocp_e2m3,
    "float6_e3m2fn": formats.format_info_ocp_e3m2,
    "float8_e4m3fn": formats.format_info_ocp_e4m3,
    "float8_e5m2": formats.format_info_ocp_e5m2,
    "float8_e3m4": eight_bits(5, 3, ieee=True),
    "float8_e4m3": eight_bits(4, 7, ieee=True),
    "float8_e4m3fnuz": eight_bits(4, 8, ieee=False),
    "float8_e4m3b11fnuz": eight_bits(4, 11, ieee=False),
    "float8_e5m2fnuz": eight_bits(3, 16, ieee=False),
    "float8_e8m0fnu": formats.format_info_ocp_e8m0,
    "float16": formats.format_info_binary16,
    "bfloat16": formats.format_info_bfloat16,
}
MODES = {"nearest": RoundMode.TiesToEven, "toward_zero": RoundMode.TowardZero}
SCHEMES = {
    "corrected": RoundMode.Stochastic,
    "fast": RoundMode.StochasticFast,
    "fastest": RoundMode.StochasticFastest,
}
NAMES = [name for name in dir(ml_dtypes) if name.startswith(("float", "bfloat"))]


def assert_same_bits(found, expected):
    assert found.shape == expected.shape
    found, expected = (np.where(np.isnan(x), np.nan, x).astype(float) for x in (found, expected))
    np.testing.assert_array_equal(found.view(np.uint64), expected.view(np.uint64))


def magnitudes(name):
    dtype = np.dtype(name)
    with np.errstate(invalid="ignore"):
        values = np.arange(2 ** ml_dtypes.finfo(dtype).bits, dtype=f"u{dtype.itemsize}").view(dtype)
        values = values.astype(float)
    return np.unique(np.abs(values[np.isfinite(values)]))


def probes(name, parts):
    """Each cell of the format and two past its end, cut in equal parts, with the floats beside each cut."""
    ends = magnitudes(name)
    ends = np.append(ends, ends[-1] + (ends[-1] - ends[-2]) * np.array([1, 2]))
    cuts = (ends[:-1, None] + np.diff(ends)[:, None] * np.arange(parts) / parts).ravel()
    x = np.concatenate([cuts, np.nextafter(cuts, 0), np.nextafter(cuts, np.inf), [1e300, np.inf, np.nan]])
    # Below e8m0's least value, gfloat returns numbers that the format does not have.
    return x[~(x < ends[0])] if ends[0] else np.concatenate([x, -x])


def peer(name, x, mode, saturate, *random):
    # gfloat raises on an overflow in a format that has neither infinity nor NaN.
    return round_ndarray(PEERS[name], x, mode, saturate or PEERS[name].k < 8, *random)


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["why"])
def test_inputs_that_libraries_have_got_wrong(case):
    if case["mode"] != "stochastic":
        found = round_to(case["x"], case["format"], case["mode"], saturate=case.get("saturate", False))
        assert found == case["result"]
        return
    x, chance = np.full(2**16, case["x"]), case["chance_of_upper"]
    each = round_to(x, case["format"], random=np.arange(2**16), random_bits=16)
    drawn = round_to(x, case["format"], seed=0)
    assert set(each) == set(drawn) == {case["lower"], case["upper"]}
    assert np.sum(each > case["lower"]) == round(chance * 2**16)
    assert stats.binomtest(int(np.sum(drawn > case["lower"])), 2**16, chance).pvalue > 1e-5


@pytest.mark.parametrize("saturate", [False, True])
@pytest.mark.parametrize("name", PEERS)
def test_every_cell_is_rounded_as_gfloat_rounds_it(name, saturate):
    x = probes(name, 4)
    for mode, theirs in MODES.items():
        assert_same_bits(round_to(x, name, mode, saturate=saturate), peer(name, x, theirs, saturate))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("name", [name for name in PEERS if PEERS[name].k <= 8])
def test_every_cell_with_every_pattern_of_few_bits_matches_gfloat(name, scheme):
    for count, saturate in [(1, False), (2, True), (3, False), (4, False)]:
        x, random = (a.ravel() for a in np.meshgrid(probes(name, 2 ** (count + 1)), np.arange(2**count)))
        found = round_to(x, name, saturate=saturate, scheme=scheme, random_bits=count, random=random)
        assert_same_bits(found, peer(name, x, SCHEMES[scheme], saturate, random, count))


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("name", "count"), [("bfloat16", 8), ("float16", 32), ("float8_e4m3fn", 62)])
def test_many_bits_match_gfloat(name, count, scheme):
    x = probes(name, 3)
    random = np.random.default_rng(0).integers(2**count, size=x.size)
    found = round_to(x, name, scheme=scheme, random_bits=count, random=random)
    assert_same_bits(found, peer(name, x, SCHEMES[scheme], False, random, count))


def test_the_default_kernel_is_the_corrected_scheme_on_the_seeds_bits():
    x = probes("float8_e5m2", 7)
    expected = peer("float8_e5m2", x, RoundMode.Stochastic, False, _draw_bits(5, 52, x.size), 52)
    assert_same_bits(round_to(x, "e5m2", seed=5), expected)


@pytest.mark.parametrize("name", [name for name in NAMES if "e8m0" not in name])
def test_nearest_is_the_cast_of_ml_dtypes_from_float32(name):
    with np.errstate(over="ignore", invalid="ignore"):
        x = probes(name, 4).astype(np.float32)
        x = x[~np.isnan(x)]
        assert_same_bits(round_to(x, name, "nearest"), x.astype(name).astype(float))


def test_e8m0_has_no_sign_and_no_zero():
    found = round_to([-1, 0, 1e-300, 2.0**127, 2.0**128], "e8m0", seed=0)
    assert_same_bits(found, np.array([np.nan, np.nan, 2.0**-127, 2.0**127, np.nan]))


@given(st.floats(-1e307, 1e307) | st.floats(-1e-305, 1e-305), st.integers(1, 60))
def test_a_number_of_bits_has_an_unbounded_exponent(x, bits):
    inner, outer = sorted((float(end) for end in neighbours(mpf(x), bits)), key=abs)
    assert round_to(x, bits, "toward_zero") == inner
    assert round_to([x, x], bits, random=[0, 2**60 - 1], random_bits=60).tolist() == [inner, outer]
    nearest = float(round_to(x, bits, "nearest"))
    assert nearest in (inner, outer)
    assert 2 * abs(Fraction(nearest) - Fraction(x)) <= abs(Fraction(outer) - Fraction(inner))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_number_of_bits_overflows_only_where_the_dtype_does(dtype):
    x = np.array([np.finfo(dtype).max, -np.inf, np.nan, -0.0], dtype)
    top = math.ldexp(1.5, np.finfo(dtype).maxexp - 1)
    assert_same_bits(round_to(x, 2, "nearest"), np.array([np.inf, -np.inf, np.nan, -0.0]))
    assert_same_bits(round_to(x, 2, "nearest", saturate=True), np.array([top, -top, np.nan, -0.0]))
    assert_same_bits(round_to(x, 113), x)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_no_random_bits_move_a_value_that_is_on_the_grid(scheme):
    assert round_to(1.5, 4, scheme=scheme, random=2**62 - 1, random_bits=62) == 1.5


@pytest.mark.parametrize(("scheme", "bias"), [("corrected", 0), ("fast", 0), ("fastest", -1 / 8)])
def test_two_seeded_bits_have_the_published_mean_bias(scheme, bias):
    x = np.random.default_rng(1).uniform(1, 2, 10**6)
    errors = round_to(x, 1, seed=0, scheme=scheme, random_bits=2) - x
    assert abs(errors.mean() - bias) < 4.5 * stats.sem(errors) < 0.003


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", ">f8", ">f4", np.longdouble, "bfloat16", "float8_e5m2"])
def test_the_result_depends_on_the_values_and_not_on_their_storage(dtype):
    stored = np.random.default_rng(0).standard_normal((6, 50, 4)).astype(dtype)
    before = stored.copy()
    for x in (stored, stored.T, stored[::-2, 1::3], np.broadcast_to(stored[0, 0], (9, 4)), stored[:0]):
        found = round_to(x, 2, seed=1)
        assert_same_bits(found, round_to(np.array(x, float, order="C"), 2, seed=1))
        assert found.dtype == (np.float32 if stored.itemsize <= 4 else np.float64)
    assert stored.flags.writeable
    assert np.array_equal(stored, before)


def test_lists_integers_masks_and_dtypes():
    assert round_to([[5, 7]], np.int64(2), "toward_zero").tolist() == [[4, 6]]
    assert round_to(np.ma.array([441.0, 3], mask=[0, 1]), ml_dtypes.float8_e4m3fn, "nearest").tolist() == [
        448,
        None,
    ]


@pytest.mark.skipif(np.finfo(np.longdouble).nmant <= 52, reason="a long double is a double here")
def test_a_long_double_is_not_rounded_twice():
    hair = np.longdouble(2) ** -60
    assert round_to(1 + 2.0**-8 + hair, "bfloat16", "nearest") == 1 + 2.0**-7
    assert round_to(2 - hair, "bfloat16", "toward_zero") == 2 - 2.0**-7
    with pytest.raises(InputError, match="at most 51 bits"):
        round_to(hair, 52)


def test_only_the_same_seed_gives_the_same_stream():
    x, generator = np.full(20_000, 1.5), np.random.default_rng(0)
    assert np.array_equal(round_to(x, 1, seed=7), round_to(x, 1, seed=7))
    coins = [round_to(x, 1, seed=seed) for seed in (None, None, generator, generator, 1, 2)]
    # Seven standard errors, since two of these are not seeded.
    assert np.abs(np.corrcoef(coins) - np.eye(6)).max() < 7 / math.sqrt(x.size)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"format": "bfloat"}, "format: 'bfloat' is unknown; did you mean bfloat16"),
        ({"format": 0}, "format: must be at least 1"),
        ({"format": 2.5}, "format: must be a whole number"),
        ({"format": None}, "format: must be a number of bits or a name"),
        ({"format": np.int8}, "format: 'int8' is unknown"),
        ({"mode": "up"}, "mode: 'up' is unknown"),
        ({"seed": -1}, "seed: must be at least 0"),
        ({"saturate": "no"}, "saturate: must be True or False"),
        ({"x": [1j]}, "x: must be real numbers"),
        ({"x": ["1.5"]}, "x: must be real numbers"),
        ({"x": [[1], [1, 2]]}, "x: must be an array"),
        ({"x": [2**53 + 1]}, r"x: has integers past 2\^53"),
        ({"random_bits": 63}, "random_bits: must be at most 62"),
        ({"random_bits": 2, "mode": "nearest"}, "mode: .* are for stochastic rounding"),
        ({"random": [0, 1]}, "random: needs random_bits"),
        ({"random": [0, 4], "random_bits": 2}, "random: 2 random bits run from 0 to 3"),
        ({"random": [0.5, 0.5], "random_bits": 2}, "random: must be integers"),
        ({"random": [0, 1, 2], "random_bits": 2}, "random: its shape"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(InputError, match=message):
        round_to(**({"x": [1.1, 2.2], "format": 4} | changes))
