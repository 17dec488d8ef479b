"""The exact risk against an independent implementation."""

import json
from pathlib import Path

import pytest

import sgdlaws

CASES = json.loads((Path(__file__).parents[2] / "reference" / "risk.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES)
def test_every_term_has_the_reference_digits(case):
    result = sgdlaws.risk(sgdlaws.Experiment(problem=case["problem"], training=case["training"]))
    # The file gives twelve digits.
    assert {term: getattr(result, term) for term in case["risk"]} == pytest.approx(
        case["risk"], rel=1e-10, abs=0
    )
