"""The simulators' rounding of one tensor, against `round_to`, gfloat, ml_dtypes and values worked by hand."""

from itertools import product

import ml_dtypes
import numpy as np
import pytest
from mpmath import mpf, workdps

from sgdlaws import round_to
from sgdlaws.sim.experiments import Rounding
from sgdlaws.sim.experiments.roundings import SCHEMES
from sgdlaws.sim.rounding.formats import format_of
from sgdlaws.sim.simulators import round_rows, round_tensor


def in_mpmath(values, rounding, uniforms=0):
    rows, draws = (np.atleast_2d(x).astype(float) for x in np.broadcast_arrays(values, uniforms))
    numbers = [[list(map(mpf, row)) for row in x.tolist()] for x in (rows, draws)]
    with workdps(40):
        rounded = round_rows(numbers[0], Rounding.parse(rounding), numbers[1])
    return np.array(rounded, dtype=float).reshape(np.shape(values))


@pytest.fixture(params=[round_tensor, in_mpmath], ids=["fast", "mpmath"])
def rounded(request):
    return request.param


@pytest.mark.parametrize(
    "format", [1, 3, "float4_e2m1fn", "float6_e3m2fn", "float8_e4m3fn", "float16", "tf32"]
)
def test_without_a_scale_it_is_round_to(rounded, format):
    grid = format_of(format).grid
    # Ties, subnormals, zero and overflows.
    units = [grid.least_normal or 1, 2.0, 2.0 ** np.floor(np.log2(min(grid.largest, 100_000)))]
    x = np.outer(units, np.arange(-36, 37) / 16).ravel()
    for mode in ("nearest", "toward_zero"):
        assert rounded(x, f"{format}:{mode}").tolist() == round_to(x, format, mode, saturate=True).tolist()
    for scheme, n in product(SCHEMES, range(4)):
        expected = round_to(x, format, saturate=True, scheme=scheme, random_bits=2, random=n)
        uniforms = (np.where(x < 0, n, 3 - n) + 0.5) / 4
        assert rounded(x, f"{format}:random_bits=2:{scheme}", uniforms).tolist() == expected.tolist()


def test_stochastic_rounding_is_unbiased_until_it_saturates(rounded):
    uniforms = np.arange(16) / 16
    means = [rounded(np.full(16, x), "fp4:stochastic", uniforms).mean() for x in (0.125, -0.625, 5.5, -7)]
    assert means == [0.125, -0.625, 5.5, -6]


@pytest.mark.parametrize("name", ["mxfp4", "mxfp8"])
def test_mx_is_gfloats(rounded, name):
    gfloat = pytest.importorskip("gfloat")
    formats = pytest.importorskip("gfloat.formats")
    info = formats.format_info_mxfp4_e2m1 if name == "mxfp4" else formats.format_info_mxfp8_e4m3
    x = np.random.default_rng(0).standard_normal((6, 32)) * np.geomspace(1e-9, 1e9, 6)[:, None]
    expected = [gfloat.quantize_block(info, block, gfloat.compute_scale_amax) for block in x]
    assert rounded(x.reshape(3, 64), f"{name}:nearest").reshape(6, 32).tolist() == np.array(expected).tolist()


def test_nvfp4_has_an_e4m3_scale_for_each_16_under_one_in_float32(rounded):
    blocks = np.random.default_rng(0).standard_normal((6, 16)) * np.geomspace(1e-3, 10, 6)[:, None]
    overall = float(np.float32(np.abs(blocks).max() / (448 * 6)))
    scales = (np.abs(blocks).max(axis=1, keepdims=True) / 6 / overall).astype(ml_dtypes.float8_e4m3fn)
    scales = scales.astype(float) * overall
    expected = (blocks / scales).astype(ml_dtypes.float4_e2m1fn).astype(float) * scales
    assert rounded(blocks.reshape(2, 48), "nvfp4:nearest").reshape(6, 16).tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("tensor", [[24, 6, 2], [0, 0, 8]]),
        ("float32:block=2", [[24, 6, 1.5], [0.75, 0.125, 7.5]]),
        ("e8m0:block=2", [[24, 6, 1.5], [0.75, 0.125, 6]]),
        ("e8m0_up:block=2", [[24, 6, 1.5], [0.75, 0.125, 8]]),
        ("e8m0:block=2:along=batch", [[24, 6, 1.5], [0, 0, 6]]),
        ("e8m0:block=1", [[24, 6, 1.5], [0.75, 0.125, 6]]),
    ],
)
def test_scales_by_hand(rounded, settings, expected):
    assert rounded([[24, 5.5, 1.5], [0.75, 0.125, 7.5]], f"fp4:{settings}:nearest").tolist() == expected


@pytest.mark.parametrize("scale", ["tensor", "float32", "e8m0", "e8m0_up", "e4m3"])
def test_zeros_and_values_below_every_scale_become_zero(rounded, scale):
    for x in (0.0, 1e-60):
        assert rounded([x, -x], f"fp4:{scale}:nearest").tolist() == [0, 0]
