"""A sweep file of version 2, as a user may have stored it, opens whole and resumes."""

import shutil
from pathlib import Path

from sgdlaws import Experiment, PowerLaw, Training, read_sweep, sweep

VERSION_2 = Path(__file__).parents[2] / "reference" / "sweep-2.csv"  # never regenerate it
BASE = Experiment(
    problem=PowerLaw(a=2, b=1.5, features=4, noise=1), training=Training(steps=6, batch=2, lr=0.1)
)
POINTS = [{"forward_bits": 2}, {"backward_bits": "mxfp4:nearest"}, {"weight_bits": "3:error_feedback"}]


def test_it_opens_and_nothing_is_run_again(tmp_path):
    table = read_sweep(VERSION_2)
    assert VERSION_2.read_text(encoding="utf-8").count("sgdlaws-sweep-2") == 2
    assert table.column("weight_bits") == [None, None, "3:error_feedback"]
    assert [share is None for share in table.column("changed_mean")] == [True, True, False]
    copy = shutil.copy(VERSION_2, tmp_path)
    assert sweep(BASE, POINTS, copy, runs=4) == table
    assert Path(copy).read_bytes() == VERSION_2.read_bytes()
