"""The one table of formats: its numbers, and that every reader of a precision knows every name in it."""

import math
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest

from sgdlaws import Experiment, InputError, PowerLaw, Rounding, Training, load, round_to, save, simulate
from sgdlaws.sim.experiments import describe_bits
from sgdlaws.sim.experiments.precisions import as_rounding, describe_precisions, read_rounding
from sgdlaws.sim.rounding.formats import BLOCK_FORMATS, FORMATS, read_format

BASE = Experiment(problem=PowerLaw(a=2, b=1.5, features=4, noise=1), training=Training(steps=3, lr=0.1))
TYPES = {name: getattr(ml_dtypes, name) for name in dir(ml_dtypes)} | {
    kind.__name__: kind for kind in (np.float16, np.float32, np.float64)
}
NAMED = [(name, f) for f in FORMATS for name in dict.fromkeys((f.name, f.label, *f.short_names)) if name]
# What stored files mean by these names in forward_bits and backward_bits.
NICKNAMES = {
    1: "e8m0",
    2: "fp4 e2m1 FP4-e2m1",
    3: "e3m2 e5m2 FP8-e5m2",
    4: "e2m3 e4m3 FP8-e4m3",
    5: "e3m4 FP8-e3m4",
    8: "bfloat16 bf16",
    11: "float16 fp16 tf32",
    24: "float32 fp32",
    53: "float64 fp64",
    64: "x87-extended",
    113: "binary128",
    237: "binary256",
}


@pytest.mark.parametrize("format", [f for f in FORMATS if f.name in TYPES], ids=lambda f: f.name)
def test_the_numbers_are_those_of_ml_dtypes(format):
    info = ml_dtypes.finfo(TYPES[format.name])
    assert format.grid == (info.nmant + 1, 2.0 ** int(info.minexp), float(info.max))
    with np.errstate(all="ignore"):
        overflow, zero = np.array([math.inf, -0.0]).astype(TYPES[format.name]).astype(float)
    np.testing.assert_equal(format.overflow, overflow)
    assert format.negative_zero == (zero == 0 and np.signbit(zero))
    assert format.lowest == (float(info.min) if float(info.min) >= 0 else -math.inf)


def test_tf32_is_float32_with_thirteen_bits_dropped():
    words = np.random.default_rng(0).integers(0x7F800000, size=10_000, dtype=np.uint32)
    words[:2] = 1 << 13, 0x7F7FFFFF  # its least number, and float32's largest
    expected = (words >> 13 << 13).view(np.float32)
    assert np.array_equal(round_to(words.view(np.float32), "tf32", "toward_zero"), expected)
    assert round_to([1e39], "tf32", "toward_zero") == expected[1]


@pytest.mark.parametrize(("name", "format"), NAMED, ids=[name for name, _ in NAMED])
def test_every_name_is_known_everywhere(name, format, tmp_path):
    assert read_format(name) is format
    if format.lowest >= 0:
        with pytest.raises(InputError, match=f"{format.name} has no sign"):
            BASE.with_(weight_bits=name)
        return
    experiment = BASE.with_(forward_bits=name, backward_bits=f"{name}:nearest", weight_bits=name)
    training = experiment.training
    assert training.forward_levels == (format.grid.bits,)
    for real in (training.backward_bits, training.weight_bits, read_rounding(name), Rounding(format=name)):
        assert as_rounding(real).grid == format.grid
    save(experiment, tmp_path / "saved.toml")
    assert load(tmp_path / "saved.toml") == experiment


@pytest.mark.parametrize(("bits", "names"), NICKNAMES.items())
def test_a_short_name_in_a_pass_keeps_its_stored_meaning(bits, names):
    for name in names.split():
        assert BASE.with_(forward_bits=name).training.forward_bits == bits


def test_no_name_or_label_is_given_twice():
    assert len({name for name, _ in NAMED} | set(BLOCK_FORMATS)) == len(NAMED) + len(BLOCK_FORMATS)
    for format in FORMATS:
        assert not format.label or describe_bits(format.grid.bits).endswith(f"({format.label})")


@pytest.mark.parametrize("name", BLOCK_FORMATS)
def test_round_to_says_what_rounds_a_block_format(name):
    with pytest.raises(InputError, match=f"format: {name} scales each block.*round_tensor"):
        round_to([1.0], name)


def test_a_result_says_which_meaning_of_a_name_was_used():
    assert simulate(BASE.with_(forward_bits="fp4", weight_bits="fp4"), runs=2).formats == {
        "forward_bits": "2 bits (FP4 e2m1), unbounded exponent",
        "weight_bits": "float4_e2m1fn, real range",
    }
    assert describe_precisions([None]) == "exact"
    assert describe_precisions([2, Rounding(format="fp4")]) == (
        "a schedule of 2 bits (FP4 e2m1), float4_e2m1fn; a number of bits has an unbounded exponent"
    )


def test_reading_a_real_format_loads_no_kernel():
    code = "import sys, sgdlaws; sgdlaws.Rounding(format='mxfp4'); sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
