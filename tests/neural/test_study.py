"""The study's verdicts, its file and its command."""

import json
import math
from dataclasses import replace

import pytest
import torch
from torch.nn import functional

import sgdlaws
from sgdlaws.neural.study import PREDICTIONS, SETTINGS, Setting, read_results, run_seed, run_study
from sgdlaws.neural.study.__main__ import main
from sgdlaws.neural.study.data import batches, held_out
from sgdlaws.neural.study.design import SEEDS
from sgdlaws.neural.study.networks import mlp
from sgdlaws.neural.study.predictions import on_the_linear_model, verdict
from sgdlaws.neural.study.table import STORED
from sgdlaws.neural.study.training import train
from sgdlaws.series.intervals import interval

TINY = {"tiny": Setting("mlp", lr=0.1, steps=4)}


def failures_on_the_linear_model(a, b):
    experiment = sgdlaws.Experiment(
        problem=sgdlaws.PowerLaw(a=a, b=b, features=64, layer="rotated", noise=1.0),
        training=sgdlaws.Training(steps=1000, batch=32, lr=0.2),
    )
    values = on_the_linear_model(experiment)
    return [each.claim for each in PREDICTIONS if not each.low < values[each.claim] < each.high]


def test_the_predictions_are_the_theorys():
    assert failures_on_the_linear_model(a=2, b=1.5) == []
    assert failures_on_the_linear_model(a=1.5, b=2.2) == [
        "Forward rounding costs the last iterate more, if b < a"
    ]


@pytest.mark.parametrize(
    ("low", "high", "wanted"),
    [
        (3.3, 4.9, "holds"),
        (2, 3.1, "fails"),
        (5.1, 6, "fails"),
        (3, 4, "inconclusive"),
        (3, 6, "inconclusive"),
        (math.nan, math.nan, "inconclusive"),
    ],
)
def test_a_verdict_follows_from_the_interval(low, high, wanted):
    assert verdict(replace(PREDICTIONS[0], low=3.2, high=5), low, high) == wanted


def test_the_interval_is_students_and_a_diverged_run_is_not_dropped():
    reach = 9.925 / 3**0.5  # the 99.5% point with two degrees of freedom
    assert interval([1, 2, 3], is_ratio=False) == pytest.approx((2, 2 - reach, 2 + reach), rel=1e-4)
    assert interval([0.5, 1, 2]) == pytest.approx((1, 2**-reach, 2**reach), rel=1e-3)
    assert all(map(math.isnan, interval([1, 2, math.inf])))


def test_an_unrounded_run_is_torchs_own_sgd_and_average():
    setting = Setting("mlp", lr=0.3, steps=6)
    torch.manual_seed(3)
    model = mlp()
    optimiser, average = torch.optim.SGD(model.parameters(), 0.3), torch.optim.swa_utils.AveragedModel(model)
    decay = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, total_iters=6)
    for images, labels in batches(6, setting.batch, 0, 3):
        average.update_parameters(model)
        optimiser.zero_grad()
        functional.cross_entropy(model(images), labels).backward()
        optimiser.step()
        decay.step()
    found = train(setting, None, 3, decay=True)
    for output, network in (("last", model), ("uniform", average)):
        torch.testing.assert_close(found[output].float(), network(held_out()[0]).log_softmax(1))


def test_arms_differ_by_their_rounding_alone():
    """In a run of two steps the average has not seen the second, so late rounding leaves it untouched."""
    rows = run_seed("transformer", Setting("transformer", lr=0.1, steps=2), 0, ["early", "late"])
    changed = [(row.arm, row.output) for row in rows if row.cost]
    assert changed == [("early", "last"), ("early", "uniform"), ("late", "last")]


def test_an_interrupted_study_resumes_to_the_same_file(tmp_path):
    def interrupt(fraction):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run_study(tmp_path / "resumed.csv", TINY, seeds=2, progress=interrupt)
    assert {row.seed for row in read_results(tmp_path / "resumed.csv").rows} == {0}
    reports = []
    run_study(tmp_path / "resumed.csv", TINY, seeds=2, progress=reports.append)
    run_study(tmp_path / "whole.csv", TINY, seeds=2)
    assert reports == [1]
    assert (tmp_path / "resumed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "my,notes\n1,2\n", "is not a table of this study"),
        (lambda text: text.replace('"lr": 0.2', '"lr": 0.1'), "other settings"),
        (lambda text: text.replace('"forward": 2', '"forward": 3'), "other arms"),
        (lambda text: text + text.splitlines()[-1], "each arm and output once"),
        (lambda text: text.replace('"torch": "', '"torch": "0.'), "was begun with torch 0."),
    ],
)
def test_another_file_is_refused_and_left_alone(tmp_path, capsys, spoil, message):
    path, text = tmp_path / "results.csv", spoil(STORED.read_text(encoding="utf-8"))
    path.write_text(text, encoding="utf-8")
    assert main(["--out", str(path), "--seeds", str(SEEDS + 1)]) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n"), message in error) == ("", 1, True)
    assert path.read_text(encoding="utf-8") == text


@pytest.mark.parametrize("arguments", [[], ["--out", "x.csv", "--seeds", "1"], ["--out", "no/such/x.csv"]])
def test_bad_arguments_get_one_line(arguments, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments) == 2
    assert capsys.readouterr().err.count("\n") == 1
    assert list(tmp_path.iterdir()) == []


def test_the_command_reports_the_whole_stored_study(capsys):
    assert read_results().settings == SETTINGS
    assert main(["--stored", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["findings"]
    assert [each["seeds"] for each in found] == [SEEDS] * len(PREDICTIONS) * len(SETTINGS)
    assert main(["--stored"]) == 0
    assert "FP4" in capsys.readouterr().out


def test_the_stored_table_is_what_this_code_makes():
    """Another processor flips a few roundings, and then more, so only the size of a cost is reproducible."""
    arms = ["forward 2", "backward 2"]
    stored = {(row.network, row.seed, row.arm, row.output): row for row in read_results().rows}
    for row in run_seed("MLP", SETTINGS["MLP"], 0, arms):
        if row.output == "uniform":
            twin = stored[row.network, row.seed, row.arm, row.output]
            assert row.loss == pytest.approx(twin.loss, rel=0.03)
            assert twin.cost / 2 <= row.cost <= 2 * twin.cost
