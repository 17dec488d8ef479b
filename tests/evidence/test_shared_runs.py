"""Several lengths and both outputs, read from one set of runs, and the slack of what they show."""

import math

import numpy as np
import pytest

import sgdlaws
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.evidence import NotSimulableError, Setup, evidence_for
from sgdlaws.evidence.statistics import CRITICAL_Z, Spread, leave_one_out, markov_z
from sgdlaws.evidence.weighing import require_assumptions

SHORT = sgdlaws.Experiment(
    problem={"a": 2, "b": 1.5, "features": 2, "noise": 1},
    training={"steps": 5, "lr": 0.1, "forward_bits": 3, "backward_bits": 3},
)


@pytest.mark.parametrize("output", ["last", "uniform"])
def test_the_start_of_a_longer_run_is_the_shorter_run(output):
    setups = [Setup(SHORT.with_(output=output), 30, terms="coupled", longest=x) for x in (None, 9)]
    own, shared = evidence_for("matched-rounding", *setups).evidence
    assert (shared.estimate, shared.z, shared.slack) == pytest.approx((own.estimate, own.z, own.slack))
    assert own.slack == max(each.right / each.left for each in own.comparisons)
    assert math.isfinite(own.z)


@pytest.mark.parametrize(
    ("changes", "longest"),
    [({}, 4), ({"lr": {"schedule": "cosine", "peak": 0.1}}, 9), ({"weight_bits": 4}, 9)],
)
def test_a_run_that_is_no_such_start_is_refused(changes, longest):
    with pytest.raises(sgdlaws.InputError, match="longest"):
        Setup(SHORT.with_(**changes), 30, longest=longest)


@pytest.mark.parametrize("changes", [{"lr": [0.1, 0.1, 0.1, 0.2, 0.1]}, {"backward_bits": [3, 3, 3, 3, 4]}])
def test_an_assumption_that_held_elsewhere_is_tried_again_in_every_step(changes):
    require_assumptions(CLAIMS["last-rounding"], Setup(SHORT, 30))
    with pytest.raises(NotSimulableError, match="an assumption is false"):
        require_assumptions(CLAIMS["last-rounding"], Setup(SHORT.with_(**changes), 30))


def test_runs_that_blow_up_reject_an_upper_bound_whatever_their_standard_error():
    samples = 10.0 ** np.arange(60)
    means = leave_one_out(samples)
    assert Spread.of(means[1:]).z(means[0] - 1) < 2 < CRITICAL_Z < markov_z(means, 1.0)
    assert markov_z(means, means[0] / 1000) < CRITICAL_Z
    assert markov_z(leave_one_out(samples * (-1) ** np.arange(1, 61)), 1.0) == 0
