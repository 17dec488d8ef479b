"""`compare` measures why a format does far worse than the theory, and is silent when it does not."""

import json
import re

import numpy as np
import pytest

from sgdlaws import Experiment, StabilityWarning, compare
from sgdlaws.cli import main
from sgdlaws.comparing.causes import measures_in_excess
from sgdlaws.sim.experiments import save
from sgdlaws.sim.simulators import Estimate, round_tensor
from sgdlaws.sim.simulators.fast_formats import Unlimited

BASE = Experiment(
    problem={"a": 1.5, "b": 1.8, "features": 64, "noise": 0.1},
    training={"steps": 100, "batch": 64, "lr": {"schedule": "cosine", "peak": 1.5}},
)
LARGE = Experiment(  # features far past FP4's 6
    problem={"covariance": [[400, 0], [0, 400]], "optimum": [0.05, 0.05], "noise": 0.1},
    training={"steps": 100, "batch": 8, "lr": 2e-4},
)


# A large batch averages the noise away, and leaves the bias.
WIDE = BASE.with_(batch=512, steps=20)


def causes_of(experiment, format, runs=8, measure="distance", **options):
    result = compare(experiment, [format], runs=runs, theory=False, **options)
    causes = [(x.kind, *x.sites) for x in result.outcomes[0].causes if x.measure == measure]
    return causes, " ".join(result.notes)


def test_each_end_of_the_range_is_lifted_alone():
    def rounded(values, **fields):
        return round_tensor(values, Unlimited(mode="nearest", **fields)).tolist()

    assert rounded([0.1, 12], format="fp4") == [0, 6]
    assert rounded([0.1, 12], format="fp4", clips=False) == [0, 12]
    assert rounded([0.1, 12], format="fp4", underflows=False) == [0.09375, 6]
    assert rounded([1, 7.5], format="mxfp4", clips=False) == [1, 8]
    assert rounded([2.0**-30, 1], format="nvfp4", block=1)[0] == 0
    assert rounded([2.0**-30, 1], format="nvfp4", block=1, underflows=False)[0] == 2.0**-30


def test_mxfp8_adds_risk_by_clipping_one_pass_and_distance_by_clipping_the_other(tmp_path, capsys):
    save(WIDE.with_(forward_bits="e4m3", backward_bits="fp4"), file := tmp_path / "in.toml")
    assert main(["compare", str(file), "--formats", "mxfp8", "--runs", "16", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    causes = printed["outcomes"][0]["causes"]
    assert [(x["measure"], x["kind"], *x["sites"]) for x in causes] == [
        ("added", "clipping", "backward"),
        ("distance", "clipping", "forward"),
    ]
    assert [x["after"] for x in causes] == pytest.approx([1, 1], abs=0.1)
    assert "never clips, as in float8_e4m3fn:e8m0_up" in printed["notes"][0]

    save(LARGE, file)
    for flags in ([], ["--no-causes"]):
        assert main(["compare", str(file), "--formats", "fp4", "--runs", "8", *flags]) == 0
        assert ("is clipping (overflow) in the" in " ".join(capsys.readouterr().out.split())) == (not flags)


@pytest.mark.parametrize(
    ("experiment", "format", "where", "expected"),
    [
        (BASE, "mxfp4", "forward", ("clipping", "forward")),
        (LARGE, "fp4", "backward", ("clipping", "backward")),
        (BASE, "fp4", "both", ("underflow", "forward", "backward")),
        (BASE, "fp4", "gradient", ("underflow", "gradient")),
        (BASE.with_(momentum=0.5, lr=0.5), "fp4", "backward", ("underflow", "backward")),
    ],
)
def test_a_narrow_range_is_named_and_the_advice_cures_it(experiment, format, where, expected):
    causes, notes = causes_of(experiment, format, where=where)
    assert causes == [expected]
    advised = re.search(r"as in (\S+)\.", notes)[1]
    before, after = compare(experiment, [format, advised], where=where, runs=8, causes=False).outcomes
    assert after.ratio.mean < before.ratio.mean / 2


def test_a_bias_is_not_taken_for_the_range():
    assert causes_of(BASE, "e5m2:toward_zero", where="forward")[0] == [("bias", "forward")]
    assert causes_of(BASE.with_(batch=256), "2:nearest")[0] == [("bias", "forward")]
    causes, notes = causes_of(BASE, "2:random_bits=1:fastest", where="forward")
    assert causes == [("bias", "forward")]
    assert "more random bits" in notes
    assert causes_of(BASE.with_(shared_copy=True), 1)[0] == [("shared copy", "forward", "backward")]


def test_the_cause_may_lie_in_a_schedule_that_is_not_compared():
    late = {"schedule": "piecewise", "values": [None, "float4_e2m1fn"], "at": [0.5]}
    assert causes_of(BASE.with_(backward_bits=late), "bf16", where="forward")[0] == [
        ("underflow", "backward")
    ]


def test_formats_that_agree_with_the_theory_get_no_word():
    result = compare(BASE, [2, "exact", "bf16", "e4m3:tensor", "fp4:e8m0_up"], runs=20)
    assert result.notes == ()
    assert not any(outcome.causes for outcome in result.outcomes)


def test_the_luck_of_the_runs_is_no_cause():
    def measure(ratio, surplus):
        return measures_in_excess(
            {"ideal": Estimate(1, 0.1), "surplus": Estimate(*surplus)}, Estimate(*ratio), 10
        )

    assert measure((3, 1), (40, 20)) == []
    assert measure((3, 0.1), (40, 20)) == ["distance"]
    assert measure((1, 0.1), (40, 2)) == ["added"]


def test_added_risk_is_traced_where_the_distance_agrees_with_the_theory():
    (outcome,) = compare(WIDE, ["mxfp8"], where="backward", runs=8).outcomes
    assert outcome.ratio.mean < 2
    assert [(x.measure, x.kind, *x.sites) for x in outcome.causes] == [("added", "clipping", "backward")]


def test_a_format_that_overflows_where_its_ideal_does_not_has_a_cause():
    tiny = LARGE.with_(covariance=(1e-3 * np.eye(16)).tolist(), optimum=[1] * 16, lr=60, batch=1, steps=3000)
    with pytest.warns(StabilityWarning):
        causes, notes = causes_of(tiny, "fp4", runs=2)
    assert causes[0][0] == "underflow"
    assert "overflows, and ideal rounding does not" in notes


def test_what_the_fast_engine_cannot_resolve_is_said_to_be_unmeasured():
    small = LARGE.with_(steps=30, batch=16, lr=1e-3)
    causes, notes = causes_of(small, "40:toward_zero", engine="mpmath", where="forward")
    assert causes == []
    assert "was not measured" in notes
