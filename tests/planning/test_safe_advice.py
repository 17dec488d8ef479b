"""A plan says how near the edge its rate is, and chooses among the formats that it is given."""

import json
from itertools import product

import ml_dtypes
import pytest

import sgdlaws
from sgdlaws.cli import main
from sgdlaws.planning import frontier, save
from sgdlaws.planning.hardware import read_menu
from sgdlaws.sim.experiments import files
from sgdlaws.sim.rounding.formats import FORMATS

EDGE = sgdlaws.Experiment(
    problem={"a": 1.5, "b": 1.8, "features": 256, "noise": 0.1},
    training={"steps": 500, "batch": 256, "lr": {"schedule": "cosine", "peak": 1}},
)
SMALL = EDGE.with_(a=3, b=1.4, features=8, noise=1, batch=1, lr=0.1, output="uniform")
FIELDS = ("stability_limit", "share_of_limit", "safe_lr", "safe_error", "safe_change")


def error_of(run):
    risk = sgdlaws.risk(run)
    return risk.approximation + risk.excess


@pytest.fixture(scope="module")
def planned():
    return sgdlaws.plan(EDGE, compute=1e15)


def test_a_plan_at_the_edge_says_so_and_prices_a_margin(planned):
    def error_at(peak):
        return error_of(planned.experiment.with_(lr={"schedule": "cosine", "peak": peak}))

    assert planned.share_of_limit == pytest.approx(0.998, abs=1e-3)
    assert planned.lr / planned.stability_limit == pytest.approx(planned.share_of_limit)
    assert 0.8999 < planned.safe_lr / planned.stability_limit <= 0.9
    assert planned.safe_error == error_at(planned.safe_lr) == error_of(planned.safe_experiment)
    assert planned.safe_change == pytest.approx(planned.safe_error / planned.error - 1)
    assert planned.safe_change == pytest.approx(0.029, abs=0.002)
    assert any("99.8% of the stability limit" in note for note in planned.notes)
    with pytest.warns(sgdlaws.StabilityWarning):
        assert error_at(1.03 * planned.lr) > 1e100


def test_the_text_the_json_and_the_saved_file_carry_the_margin(planned, tmp_path, capsys):
    files.save(EDGE, given := tmp_path / "in.toml")
    command = ["plan", str(given), "--compute", "1e15"]
    assert main([*command, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert [printed[field] for field in FIELDS] == [getattr(planned, field) for field in FIELDS]
    saved = tmp_path / "out.toml"
    assert main([*command, "--save", str(saved)]) == 0
    out = capsys.readouterr().out
    assert all(word in out for word in (*FIELDS, f"{planned.safe_lr:g}", f"{planned.safe_change:+.2%}"))

    lines = saved.read_text(encoding="utf-8").splitlines()
    (safe,) = (line[2:] for line in lines if line.startswith("# lr ="))
    saved.write_text("\n".join(safe if x.startswith("lr =") else x for x in lines), encoding="utf-8")
    assert sgdlaws.load(saved) == planned.safe_experiment


def test_along_a_frontier_only_a_rate_near_the_limit_is_lowered():
    low, high = frontier(EDGE.with_(lr=0.1, output="uniform", batch=8, b=3), [1e12]).plans + (
        frontier(EDGE, [1e9]).plans
    )
    assert (low.safe_lr, low.safe_error, low.safe_change) == (low.lr, low.error, 0)
    assert not any("stability" in note for note in low.notes)
    assert high.safe_lr < high.lr
    assert high.safe_error == pytest.approx(error_of(high.safe_experiment), rel=1e-3)


def test_the_limit_has_the_rounding_that_the_threshold_leaves_out():
    (rounded,) = frontier(SMALL.with_(forward_bits=1, backward_bits=1), [1e6], features=4).plans
    assert rounded.threshold == sgdlaws.sim.stability.stability_threshold(rounded.experiment)
    assert error_of(rounded.experiment.with_(lr=0.97 * rounded.stability_limit)) < 1e3
    with pytest.warns(sgdlaws.StabilityWarning, match="overflowed"):
        sgdlaws.risk(rounded.experiment.with_(lr=1.03 * rounded.stability_limit))
    assert 1.03 * rounded.stability_limit < rounded.threshold


def test_a_margin_that_misses_the_tolerance_is_said_to():
    cheapest = sgdlaws.plan(EDGE, tolerance=0.02, features=1024)
    assert cheapest.error <= 0.02 < cheapest.safe_error
    assert "misses the tolerance" in cheapest.notes[-1]


def test_widths_are_those_of_ml_dtypes():
    known = [x for x in FORMATS if hasattr(ml_dtypes, x.name) and x.lowest < 0]
    assert len(known) >= 10
    assert [x.width for x in known] == [ml_dtypes.finfo(getattr(ml_dtypes, x.name)).bits for x in known]
    widths = {"fp16": 16, "tf32": 19, "fp32": 32, "fp64": 64, "mxfp4": 4.25, "nvfp4": 4.5, "fp4:tensor": 4}
    assert {name: offer.width for name in widths for offer in read_menu([name]).values()} == widths


def test_of_two_formats_with_one_significand_the_narrower_is_offered():
    assert read_menu("e4m3, e2m3,tf32,fp16") == {4: ("float6_e2m3fn", 6), 11: ("float16", 16)}


@pytest.mark.parametrize("budget", [1e4, 1e14])
def test_the_chosen_formats_are_the_best_pair_at_their_whole_widths(budget, tmp_path):
    names, widths = {8: "bfloat16", 4: "float8_e4m3fn", 2: "mxfp4"}, {8: 16, 4: 8, 2: 4.25}
    chosen = sgdlaws.plan(SMALL, compute=budget, formats=["bf16", "e4m3", "mxfp4"], features=256)
    errors = {
        (f, b): frontier(
            SMALL.with_(forward_bits=f, backward_bits=b), [2 * budget / (widths[f] + widths[b])], features=256
        )
        .plans[0]
        .error
        for f, b in product(widths, repeat=2)
    }
    forward, backward = chosen.forward_bits, chosen.backward_bits
    assert chosen.error == pytest.approx(errors[forward, backward], rel=2e-3)
    assert chosen.error == pytest.approx(min(errors.values()), rel=2e-3)
    assert (chosen.forward_format, chosen.backward_format) == (names[forward], names[backward])
    assert chosen.compute == 256 * chosen.steps * (widths[forward] + widths[backward]) / 2 <= budget
    for other in chosen.alternatives:
        assert other.format == names[getattr(other, f"{other.rounded}_bits")]
        expected = errors[other.forward_bits, other.backward_bits] / chosen.error
        assert 1 + other.change == pytest.approx(expected, rel=5e-3)
    save(chosen, tmp_path / "plan.toml")
    assert sgdlaws.load(tmp_path / "plan.toml") == chosen.experiment
    assert chosen.backward_format in (tmp_path / "plan.toml").read_text(encoding="utf-8")


def test_the_command_names_the_formats_or_points_to_the_option(tmp_path, capsys):
    files.save(SMALL.with_(a=1.5, b=2.2, output="last"), given := tmp_path / "in.toml")

    def printed(*flags):
        assert main(["plan", str(given), "--features", "4", *flags]) == 0
        return " ".join(capsys.readouterr().out.split())

    free = printed("--compute", "400", "--cost", "bits")
    assert "No common hardware multiplies with a 1-bit significand" in free
    assert "--formats" in free
    named = printed("--tolerance", "0.5", "--formats", "bf16,e4m3", "fp32")
    assert "Format for the backward pass: float8_e4m3fn." in named
    assert "No common hardware" not in named


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"formats": ["bf16", "fp8"]},
            r"formats\[1\]: must be the name .*e4m3, .*e5m2, .*nvfp4\), not 'fp8'",
        ),
        ({"formats": []}, "formats: must be a list of names"),
        ({"formats": ","}, "formats: must be a list of names"),
        ({"formats": [4]}, "must be the name of a format"),
        ({"formats": ["exact"]}, "must be the name of a format"),
        ({"formats": ["e8m0"]}, "has no sign"),
        ({"formats": ["fp4:nearest"]}, "needs unbiased rounding"),
        ({"formats": ["fp4"], "cost": "steps"}, "cost: steps charges every format alike"),
        ({"formats": ["bf16", "fp32"], "compute": 15}, "one step, which costs 16"),
    ],
)
def test_bad_formats_are_refused(options, message):
    with pytest.raises(sgdlaws.InputError, match=message):
        sgdlaws.plan(SMALL, **{"compute": 1e4} | options)
