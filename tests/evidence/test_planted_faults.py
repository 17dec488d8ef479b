"""A simulator with a fault planted in its source must make `sgdlaws verify` fail."""

import json

import pytest
from benchmarks.planted_faults import FAULTS, copy_with, python_in

MUST_NOTICE = {
    "round to nearest": "hidden-ridge-path",
    "a shared copy": "unbiased-gradient",
    "one bit too many": "hidden-ridge-path",
    "a summed batch": "mean-path",
    "half the residual": "matched-variance",
}


def verify(folder, fault, *options):
    copy_with(fault, folder)
    result = python_in(folder, "-m", "sgdlaws", "verify", "--json", *options)
    assert result.stderr == ""
    return result.returncode, {claim["id"]: claim for claim in json.loads(result.stdout)["claims"]}


def test_the_claims_pass_without_a_fault(tmp_path):
    names = sorted(set(MUST_NOTICE.values()))
    status, claims = verify(tmp_path, None, *names, "--workers", "2")
    assert status == 0
    assert [name for name, claim in claims.items() if claim["evidence"]] == names


@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_fails_the_simulation_and_not_the_proof(tmp_path, fault):
    witness = MUST_NOTICE[fault]
    status, claims = verify(tmp_path, fault, witness, "--workers", "1")
    assert status == 1
    assert claims[witness]["status"] == "proved"
    assert not all(piece["agrees"] for piece in claims[witness]["evidence"])
