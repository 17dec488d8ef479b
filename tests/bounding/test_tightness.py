"""The matched bounds meet their targets on a sample of the standard grid."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

import sgdlaws

tightness = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "tightness.py")))


def test_the_grid_is_the_documented_one():
    grid = tightness.standard_grid()
    assert len(set(grid)) == len(grid) == 3456
    assert len(tightness.published_part(grid)) == 144


def test_a_sample_meets_the_targets():
    figures = tightness.measure(tightness.sample(32, seed=0))
    assert tightness.missed_targets(figures) == []
    assert max(figures["feedback gain γ"].values()) < 1
    assert min(min(figures[term].values()) for term in tightness.TARGETS) >= 1


def test_shared_tables_give_the_ratios_of_the_bounds_command():
    first = tightness.Case(2, 1.3, 8, 500, 1, 0.01, 2, "linear", "uniform", "gaussian")
    cases = [first._replace(noise=x, output=y) for x in (0.01, 1) for y in ("uniform", "last")]
    figures = tightness.measure(cases)
    for case in cases:
        for term, interval in sgdlaws.bounds(case.experiment(), method="matched").intervals.items():
            row = f"bias, {case.output}" if term == "bias" else term
            assert figures[row][case] == pytest.approx(interval.upper / interval.lower, rel=1e-9)


def test_a_missed_target_is_reported():
    figures = {"excess": {0: 1.0, 1: 1.5, 2: math.inf}, "rounding": {0: 2.0, 1: 6.0, 2: 7.0}}
    assert tightness.missed_targets(figures) == [
        "the largest ratio for the excess is inf, above 10",
        "the median ratio for the rounding is 6, above 5",
    ]


def test_the_published_bounds_are_looser():
    cases = tightness.published_part(tightness.sample(32, seed=0))
    figures = tightness.measure_published(cases)
    assert max(figures["matched, upper/lower"].values()) < 10
    assert min(figures["Zou et al., upper/lower"].values()) >= 200
    for case, ours in figures["matched, upper/exact"].items():
        assert 1 <= ours < figures["Zou et al., upper/exact"][case]
        assert ours < figures["Bach and Moulines, upper/exact"][case]


def test_the_command(capsys):
    assert tightness.main(["--sample", "3"]) == 0
    assert "| upper/lower, 3 cases |" in capsys.readouterr().out
    with pytest.raises(SystemExit, match="2"):
        tightness.main(["--sample", "0"])
