"""`compare`, in Python and as a command."""

import dataclasses
import json

import numpy as np
import pytest

from sgdlaws import Experiment, InputError, PowerLaw, StabilityWarning, Training, compare, risk, simulate
from sgdlaws.cli import main
from sgdlaws.comparing.outliers import error_ratio
from sgdlaws.sim.experiments import save
from sgdlaws.sim.simulators import Estimate
from sgdlaws.sim.simulators.fast import FastSimulator

BASE = Experiment(
    problem=PowerLaw(a=2, b=1.5, features=4, layer="aligned", noise=1),
    training=Training(steps=10, batch=2, lr=0.2, backward_bits=3),
)


@pytest.fixture
def file(tmp_path):
    save(BASE, tmp_path / "experiment.toml")
    return str(tmp_path / "experiment.toml")


def test_each_outcome_is_its_own_simulation_beside_the_theory():
    first, real = compare(BASE, [2, "fp4"], where="forward", runs=300, seed=3).outcomes
    alone = simulate(BASE.with_(forward_bits="float4_e2m1fn"), runs=300, seed=3)
    assert (real.format, real.bits) == ("float4_e2m1fn", 2)
    assert (real.distance, real.added, real.excess) == (alone.rounding, alone.added, alone.excess)
    assert real.theory == first.theory == risk(BASE.with_(forward_bits=2)).rounding
    assert (real.ideal, first.ratio, first.versus_first) == (first.distance, Estimate(1, 0), Estimate(0, 0))

    ours, ideal = (
        FastSimulator(BASE.with_(forward_bits=bits)).measure(3, range(300)) for bits in ("float4_e2m1fn", 2)
    )
    ratio = ours["rounding"].mean() / ideal["rounding"].mean()
    spread = (ours["rounding"] - ratio * ideal["rounding"]).std(ddof=1) / ideal["rounding"].mean()
    assert dataclasses.astuple(real.ratio) == pytest.approx((ratio, spread / 300**0.5))
    gaps = ours["excess"] - ideal["excess"]
    assert dataclasses.astuple(real.versus_first) == pytest.approx((gaps.mean(), gaps.std(ddof=1) / 300**0.5))


def test_mpmath_runs_are_paired_even_if_the_formats_need_different_digits():
    exact, fine = compare(BASE, ["exact", 113], engine="mpmath", runs=3).outcomes
    assert (exact.ratio, exact.theory, fine.versus_first.mean) == (None, 0, 0)
    assert 1e-3 < fine.distance.mean / fine.theory < 1e3


def test_weights_are_compared_by_their_served_copies():
    result = compare(BASE, ["2:nearest", "2:error_feedback"], where="weights", runs=20)
    nearest, fed_back = result.outcomes
    assert fed_back.versus_first.mean == pytest.approx(fed_back.served.mean - nearest.served.mean)
    assert fed_back.changed.mean > nearest.changed.mean
    assert nearest.theory is None
    assert "keeps the weights exact" in result.notes[0]


@pytest.mark.parametrize(
    ("formats", "options", "message"),
    [
        ("mxfp4", {}, "formats: must be a list"),
        ([], {}, "formats: must be a list"),
        (["fp4", "e2m1"], {}, "formats: float4_e2m1fn is given twice"),
        (["fp4", "mxpf4"], {}, r"formats\[1\]: .*did you mean mxfp4"),
        (["8:error_feedback"], {}, "formats: 8:error_feedback in both: error_feedback is for weight_bits"),
        (list(range(1, 34)), {}, "past the limit of 32 formats"),
        ([2], {"where": "weight"}, "did you mean weights"),
        ([53], {}, "use the mpmath engine"),
        (list(range(1, 33)), {"engine": "mpmath", "runs": 1e5}, "the limit is 30 minutes"),
    ],
)
def test_bad_input_is_refused(formats, options, message):
    with pytest.raises(InputError, match=message):
        compare(BASE, formats, **options)


def test_the_command_prints_the_fields_of_python_and_draws_them(file, tmp_path, capsys):
    figure = tmp_path / "figure.png"
    assert main(["compare", file, "--formats", "mxfp4,4", "exact", "--json", "--plot", str(figure)]) == 0
    expected = dataclasses.asdict(compare(BASE, ["mxfp4", 4, "exact"]))
    assert json.loads(capsys.readouterr().out) == json.loads(json.dumps(expected))
    assert figure.read_bytes().startswith(b"\x89PNG")
    assert main(["compare", file, "--formats", "mxfp4", "4"]) == 0
    out = capsys.readouterr().out
    assert "4 bits (FP8 e4m3)" in out
    assert f"{expected['outcomes'][0]['theory']:.2e}" in out


def test_a_run_that_overflows_is_infinite_and_still_printed(file, tmp_path, capsys):
    wild = BASE.with_(lr=1e3, steps=300)
    with pytest.warns(StabilityWarning):
        (outcome,) = compare(wild, ["nvfp4"], runs=2).outcomes
    assert (outcome.excess.mean, outcome.added.mean, outcome.ratio) == (np.inf, np.inf, None)
    save(wild, file)
    assert (
        main(["compare", file, "--formats", "nvfp4", "--runs", "2", "--plot", str(tmp_path / "a.svg")]) == 0
    )
    assert "inf" in capsys.readouterr().out


def test_outliers_hurt_a_narrow_exponent_and_small_blocks_contain_them():
    tensor, blocks, fp8 = (error_ratio(100, name, 20) for name in ("fp4:tensor", "nvfp4", "e4m3:tensor"))
    assert tensor > 5 * blocks > 100
    assert fp8 == pytest.approx(1, abs=0.1)
