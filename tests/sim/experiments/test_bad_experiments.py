"""Bad input is refused in one line that names the field and the cause."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sgdlaws import Experiment, InputError, PowerLaw, Training, learning_curve, risk, simulate
from sgdlaws.sim.moments import moment_path
from sgdlaws.sim.simulators import coupled_runs

POWER_LAW = {"a": 2, "b": 1.5, "features": 4, "noise": 1}
EXPLICIT = {"covariance": [[1, 0], [0, 1]], "optimum": [1, 1], "noise": 1}
TRAINING = {"steps": 3, "lr": 0.1}
GOOD = Experiment(problem=POWER_LAW, training=TRAINING)


def refusal(function, *arguments, **options):
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"step": 3}, "step: unknown key; did you mean steps?"),
        ({"learning_rate": 3}, "learning_rate: unknown key; did you mean lr?"),
        ({"momentum\n": 0.9}, "momentum\\n: unknown key; choose from steps, batch"),
        ({"steps": 2.5}, "steps: must be a whole number, not 2.5"),
        ({"steps": True}, "steps: must be a number, not True"),
        ({"batch": 0}, "batch: must be at least 1, not 0"),
        ({"lr": math.nan}, "lr: must be a finite number, not nan"),
        ({"lr": -1}, "lr: must be zero or more"),
        ({"lr": [0.1, 0.1]}, "lr: has 2 entries, but there are 3 steps"),
        ({"lr": [0.1, math.inf, 0.1]}, "lr[1]: must be a finite number"),
        ({"lr": {"peak": 1}}, "lr.schedule: is missing"),
        ({"lr": {"schedule": "cosin", "peak": 1}}, "lr.schedule: 'cosin' is unknown; did you mean cosine?"),
        ({"lr": {"schedule": "cosine"}}, "lr.peak: is missing"),
        ({"lr": {"schedule": "cosine", "peak": 1, "warmup": 4}}, "lr.warmup: 4 steps do not fit"),
        (
            {"lr": {"schedule": "wsd", "peak": 1, "warmup": 2, "decay": 2}},
            "lr.decay: warmup and decay take 4",
        ),
        ({"lr": {"schedule": "step", "peak": 1, "every": 0}}, "lr.every: must be more than zero"),
        ({"lr": {"schedule": "piecewise", "values": [1], "at": [1]}}, "lr.values: needs 2 entries"),
        ({"lr": {"schedule": "piecewise", "values": [1, 1, 1], "at": [2, 1]}}, "lr.at: must be in order"),
        ({"forward_bits": 0}, "forward_bits: must be at least 1, not 0"),
        ({"forward_bits": 1000}, "forward_bits: must be at most 237"),
        ({"forward_bits": "fp8"}, 'forward_bits: must be a number of bits, "exact", or one format'),
        ({"backward_bits": [4, 4]}, "backward_bits: has 2 entries"),
        ({"backward_bits": {"schedule": "linear", "peak": 8}}, "backward_bits.schedule: bits are whole"),
        (
            {"backward_bits": {"schedule": "piecewise", "values": [4, 0], "at": [1]}},
            "backward_bits.values[1]: must",
        ),
        ({"output": "mean"}, "output: 'mean' is unknown"),
        ({"output": "tail"}, "tail_from: is missing"),
        ({"output": "tail", "tail_from": 3}, "tail_from: 3 is past the end"),
        ({"output": "ema", "decay": 1}, "decay: must be at least 0 and below 1"),
        ({"decay": 0.9}, 'decay: is only for output = "ema"'),
    ],
)
def test_bad_training(changes, message):
    assert refusal(Experiment, problem=POWER_LAW, training=TRAINING | changes).startswith(
        "training." + message
    )


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        (POWER_LAW | {"a": 1}, "a: must be above 1"),
        (POWER_LAW | {"noise": -1}, "noise: must be zero or more"),
        (POWER_LAW | {"layer": "gaussian"}, "dimension: the gaussian layer needs a finite one"),
        (POWER_LAW | {"dimension": 3}, "dimension: must be at least features"),
        (POWER_LAW | {"seed": 3}, "seed: is only for the gaussian layer"),
        ({"a": 2, "b": 2, "noise": 1}, "features: is missing"),
        (EXPLICIT | {"a": 2}, "a: is for a power law"),
        (EXPLICIT | {"optimum": [1]}, "optimum: has 1 entries"),
        (EXPLICIT | {"covariance": []}, "covariance: is empty"),
        (EXPLICIT | {"covariance": [1, 1]}, "covariance[0]: must be a list"),
        (EXPLICIT | {"covariance": [[1, 0], [0]]}, "covariance[1]: has 1 entries"),
        (EXPLICIT | {"covariance": [[1, math.nan], [0, 1]]}, "covariance[0][1]: must be a finite number"),
        (EXPLICIT | {"covariance": [[1, 0], [0, 0]]}, "covariance[1][1]: is a variance and must be positive"),
        (EXPLICIT | {"covariance": [[1, 0.5], [0.4, 1]]}, "covariance: is not symmetric: [0][1] is 0.5"),
        (EXPLICIT | {"covariance": [[1, 2], [2, 1]]}, "covariance: is not positive definite"),
        (EXPLICIT | {"covariance": [[1, 1], [1, 1]]}, "covariance: is not positive definite"),
    ],
)
def test_bad_problem(problem, message):
    assert refusal(Experiment, problem=problem, training=TRAINING).startswith("problem." + message)


@pytest.mark.parametrize(
    "run",
    [
        lambda e: risk(e, method="dense"),
        lambda e: risk(e, digits=20),
        lambda e: learning_curve(e.with_(output="ema", decay=0.5)),
        moment_path,
        simulate,
        lambda e: coupled_runs(e, 100),
    ],
)
@pytest.mark.parametrize(
    "changes",
    [
        {"steps": 1e12},
        {"steps": 1e60},
        {"features": 2**60},
        {"features": 2**20, "steps": 1e6},
        {"layer": "gaussian", "dimension": 1e9},
        {"layer": "gaussian", "features": 4096, "dimension": 4096, "steps": 1e5, "forward_bits": 4},
    ],
)
def test_work_too_large_is_refused_with_its_limit(run, changes):
    assert "limit" in refusal(run, GOOD.with_(**changes))


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"engine": "gpu"}, "engine: 'gpu' is unknown; choose from fast, mpmath"),
        ({}, {"runs": 1}, "runs: must be at least 2"),
        ({}, {"runs": 1e9}, "runs: must be at most 5,000,000"),
        ({}, {"seed": -1}, "seed: must be at least 0"),
        ({}, {"digits": 30}, "digits: is only for the mpmath engine"),
        ({}, {"engine": "mpmath", "digits": 1e6}, "digits: must be at most 300"),
        ({"forward_bits": 2}, {"shared_copy": True}, "shared_copy: one copy needs equal bits"),
        ({"features": 6}, {}, "power of two, such as 4 or 8, not 6"),
        ({"batch": 1e9}, {}, "the limit is 30 minutes"),
        ({"steps": 1e5}, {"engine": "mpmath"}, "the limit is 30 minutes; use fewer, or the fast engine"),
        (
            {"layer": "gaussian", "a": 20, "features": 64, "dimension": 64},
            {},
            "problem.a: the eigenvalues span",
        ),
    ],
)
def test_bad_simulation(changes, options, message):
    assert message in refusal(simulate, GOOD.with_(**changes), **options)


anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text("01e.-a²\n", max_size=4),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["schedule", "peak", "x"]), inner)
    ),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.sampled_from([*PowerLaw.model_fields, *Training.model_fields, "problem", "training"]), anything)
def test_any_value_in_any_field_is_accepted_or_refused_in_a_line(field, value):
    try:
        outcome = GOOD.with_(**{field: value})
    except InputError as error:
        outcome = str(error)
    assert isinstance(outcome, Experiment) or (
        outcome.isprintable() and outcome.startswith(("problem", "training"))
    )
