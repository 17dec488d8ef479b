"""The examples in the pages on experiments, engines and scale work as printed."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import sgdlaws

ROOT = Path(__file__).parents[2]
PAGES = "".join(
    (ROOT / "docs" / "reference" / page).read_text(encoding="utf-8")
    for page in ("experiment-file.md", "simulators.md", "exact-risk.md")
)


def blocks(language):
    found = re.findall(f"```{language}\n(.*?)```", PAGES, re.DOTALL)
    assert found
    return [pytest.param(block, id=str(index)) for index, block in enumerate(found)]


@pytest.mark.parametrize("block", blocks("toml"))
def test_a_documented_file_runs(block, tmp_path):
    (tmp_path / "experiment.toml").write_text(block, encoding="utf-8")
    assert sgdlaws.risk(sgdlaws.load(tmp_path / "experiment.toml")).excess > 0


@pytest.mark.parametrize("block", blocks("python"))
def test_documented_code_runs(block):
    done = subprocess.run([sys.executable, "-c", block], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout
