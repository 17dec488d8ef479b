"""`bounds` against the exact risk, and its behaviour outside the theorem's conditions."""

import json
from dataclasses import replace

import mpmath
import numpy as np
import pytest

import sgdlaws
from sgdlaws.bounding import evaluate, tables
from sgdlaws.bounding.results import TERMS
from sgdlaws.cli import main
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.claims.bounds import matched
from sgdlaws.derivations.kernel import formula
from sgdlaws.derivations.model import feedback
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.moments import excess
from sgdlaws.derivations.model.process import weight
from sgdlaws.derivations.model.scenes import GENTLE

ROUNDOFF = 1e-9  # both sides are float64, and a bound can be attained


def experiment(problem=None, **training):
    problem = problem or {"a": 2, "b": 1.5, "features": 8, "noise": 1}
    defaults = {"steps": 200, "lr": 0.1, "forward_bits": 2, "backward_bits": 3}
    return sgdlaws.Experiment(problem=problem, training=defaults | training)


def random_problem(rng):
    size = int(rng.integers(1, 6))
    if rng.random() < 0.4:
        layer = rng.choice(["rotated", "aligned", "gaussian"])
        law = {"a": rng.uniform(1.2, 3), "b": rng.uniform(1.1, 3), "features": 4, "layer": str(layer)}
        return law | {"noise": rng.choice([0, 0.01, 1]), "dimension": 32}
    factor = rng.standard_normal((size, size + 2)) * 10 ** rng.uniform(-1.5, 0.5, (size, 1))
    optimum = rng.standard_normal(size) * rng.choice([0, 1, 10])
    return {
        "covariance": (factor @ factor.T).tolist(),
        "optimum": optimum.tolist(),
        "noise": rng.choice([0, 0.01, 1]),
    }


def random_experiment(seed, constant):
    rng = np.random.default_rng(seed)
    steps, base = int(rng.integers(1, 60)), experiment(random_problem(rng))
    peak = rng.uniform(0.02, 0.45) / base.problem.spectrum().eigenvalues.sum()

    def bits():
        choices = [None, int(rng.integers(1, 5)), 53, rng.integers(1, 4, steps).tolist()]
        return choices[rng.integers(3 if constant else 4)]

    outputs = [
        {"output": "last"},
        {"output": "uniform"},
        {"output": "tail", "tail_from": int(rng.integers(steps))},
    ]
    outputs += [] if constant else [{"output": "ema", "decay": rng.random()}]
    lr = peak if constant else (peak * rng.random(steps) * 1.5).tolist()
    changes = {
        "steps": steps,
        "lr": lr,
        "batch": int(rng.choice([1, 2, 8])),
        **outputs[rng.integers(len(outputs))],
    }
    return base.with_(forward_bits=bits(), backward_bits=bits(), **changes)


def assert_encloses(bounds, exact):
    for term, interval in bounds.intervals.items():
        value = getattr(exact, term)
        assert interval.lower is None or interval.lower <= value * (1 + ROUNDOFF), term
        assert interval.upper is None or value <= interval.upper * (1 + ROUNDOFF), term


@pytest.mark.filterwarnings("ignore::sgdlaws.StabilityWarning")
@pytest.mark.parametrize(
    ("method", "cases"), [("matched", 120), ("closed-form", 60), ("compared", 60), ("auto", 20)]
)
def test_no_bound_is_violated_by_the_exact_value(method, cases):
    complete = 0
    for seed in range(cases):
        case = random_experiment(seed, constant=method == "closed-form")
        bounds = sgdlaws.bounds(case, method=method)
        assert_encloses(bounds, sgdlaws.risk(case))
        complete += bounds.excess.upper is not None
    assert complete > 0.8 * cases


def test_the_tables_agree_with_the_rigorous_evaluator():
    problem = {"covariance": [[0.52, 0.36], [0.36, 0.73]], "optimum": [1, -2], "noise": 1}
    case = experiment(problem, steps=2, batch=2, lr=[0.5, 0.4], forward_bits=[2, 1], backward_bits=1)
    weights = {weight.function: lambda place: int(place == 2)}
    rigorous = Evaluator({**GENTLE, **weights})
    for bound in (feedback.excess_lower, feedback.excess_upper, feedback.rounding_upper, feedback.gamma):
        assert evaluate(bound(), case) == pytest.approx(float(rigorous.enclosure(bound())), rel=1e-9)


@pytest.mark.parametrize("layer", ["rotated", "aligned"])
def test_a_layer_gives_what_its_explicit_covariance_gives(layer):
    case = experiment({"a": 2, "b": 1.5, "features": 8, "noise": 1, "layer": layer, "dimension": 8})
    geometry = case.problem.geometry()
    explicit = {"covariance": geometry.covariance.tolist(), "optimum": geometry.optimum.tolist(), "noise": 1}
    quick, dense = (sgdlaws.bounds(each, method="matched") for each in (case, experiment(explicit)))
    for term in TERMS:
        assert quick.intervals[term].lower == pytest.approx(dense.intervals[term].lower, rel=1e-9)
        assert quick.intervals[term].upper == pytest.approx(dense.intervals[term].upper, rel=1e-9)


@pytest.mark.parametrize("layer", ["aligned", "gaussian"])
def test_summing_a_few_features_at_a_time_changes_nothing(layer, monkeypatch):
    case = experiment({"a": 2, "b": 1.5, "features": 8, "noise": 1, "layer": layer, "dimension": 16})
    whole = evaluate(feedback.rounding_upper(), case)
    monkeypatch.setattr(tables, "TABLE_CELLS", 3 * case.training.steps)
    monkeypatch.setattr(tables, "_KEPT_CELLS", 1000)
    assert evaluate(feedback.rounding_upper(), case) == pytest.approx(whole, rel=1e-12)


@pytest.mark.parametrize("steps", [0, 1, 2, 3, 8, 9, 10, 99])
def test_the_blocked_scan_is_the_plain_recursion(steps):
    slope, offset = np.random.default_rng(steps).random((2, steps, 3))
    expected = [np.ones(3)]
    for a, b in zip(slope, offset, strict=True):
        expected.append(a * expected[-1] + b)
    np.testing.assert_allclose(tables._scan(np.ones((1, 3)), slope, offset), expected)


def test_a_tiny_rate_keeps_its_digits():
    assert evaluate(lam(1000, 1), experiment(lr=1e-20)) == pytest.approx(1e-17, rel=1e-12, abs=0)


def test_a_random_quantity_has_no_table():
    with pytest.raises(ValueError, match="has no value"):
        evaluate(excess(), experiment())


@pytest.mark.parametrize("term", ["variance", "rounding", "excess"])
def test_the_lower_bounds_are_proved_without_the_step_size_condition(term):
    claim = CLAIMS[f"matched-{term}"]
    lower = claim.proof["lower"]
    assert lower.conclusion == formula(claim.statement).args[0]
    assert claim.given[-1] in (matched.small_steps(), matched.small_steps(matched.UNROUNDED))
    assert lower.hypotheses <= set(map(formula, claim.given[:-1]))


def test_two_passes_can_fail_together_where_neither_fails_alone():
    problem = {"a": 3, "b": 1.5, "features": 32, "noise": 1}
    case = experiment(problem, steps=20000, lr=0.25, forward_bits=1, backward_bits=1)
    bounds = sgdlaws.bounds(case, method="matched")
    (failed,) = [condition for condition in bounds.conditions if not condition.holds]
    assert failed.name == "feedback gain with both passes rounded"
    assert failed.value > failed.limit
    assert [term for term in TERMS if bounds.intervals[term].upper is None] == ["rounding", "excess"]
    assert_encloses(bounds, sgdlaws.risk(case))


def test_a_diverging_run_has_no_upper_bound_and_no_nan():
    bounds = sgdlaws.bounds(experiment(steps=5000, lr=5.0))
    assert all(interval.upper is None for interval in bounds.intervals.values())
    assert not any(np.isnan(condition.value) for condition in bounds.conditions)


@pytest.mark.parametrize(("asked", "taken"), [("closed-form", "closed-form"), ("auto", "compared")])
def test_a_long_constant_run_has_bounds(asked, taken):
    long = experiment(steps=10**15, output="uniform", forward_bits=8, backward_bits=8)
    bounds = sgdlaws.bounds(long, method=asked)
    noise = experiment().problem.spectrum().effective_noise
    assert bounds.method == taken
    assert bounds.variance.lower < sgdlaws.risk(long).variance < bounds.variance.upper < 2 * noise * 8 / 1e15


@pytest.mark.parametrize(
    ("changes", "method", "message"),
    [
        ({"steps": 10**7, "lr": {"schedule": "cosine", "peak": 0.1}}, "matched", "limit is 4 GB"),
        ({"output": "ema", "decay": 0.5}, "closed-form", "need the last iterate"),
        ({}, "tight", "must be auto"),
        ({"features": 2**30}, "matched", "1,048,576 for bounds"),
        ({"steps": 10**20, "lr": 0}, "closed-form", "need one positive number for lr"),
    ],
)
def test_what_no_method_serves_is_refused(changes, method, message):
    with pytest.raises(sgdlaws.InputError, match=message):
        sgdlaws.bounds(experiment().with_(**changes), method=method)


def write(tmp_path, lr):
    path = tmp_path / "run.toml"
    path.write_text(
        f"[problem]\na=2\nb=1.5\nfeatures=8\nnoise=1\n[training]\nsteps=50\nlr={lr}\nbackward_bits=2\n"
    )
    return str(path)


def test_the_command_prints_the_same_fields_as_python(tmp_path, capsys):
    path = write(tmp_path, 0.1)
    assert main(["bounds", path, "--json", "--exact", "--plot", str(tmp_path / "bounds.png")]) == 0
    printed, expected = json.loads(capsys.readouterr().out), sgdlaws.bounds(sgdlaws.load(path))
    for term, interval in expected.intervals.items():
        assert (printed[term]["lower"], printed[term]["upper"]) == (interval.lower, interval.upper)
    assert all(condition["holds"] for condition in printed["conditions"])
    assert (tmp_path / "bounds.png").stat().st_size > 5000


def test_the_command_says_which_condition_fails_and_by_how_much(tmp_path, capsys):
    assert main(["bounds", write(tmp_path, 0.7), "--method", "matched"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "feedback gain without rounding" in text
    assert "fails by a factor of 1." in text


@pytest.mark.parametrize("steps", [10**3, 2**53 + 1, 10**20, 10**40])
@pytest.mark.parametrize(("start", "lr"), [(100, 0.06), (900, 0.06), (100, 1e-18)])
def test_the_tail_bias_keeps_its_digits_at_any_length(steps, start, lr):
    problem = {"a": 2, "b": 1.5, "features": 1, "dimension": 1, "noise": 0}
    run = experiment(problem, steps=steps, lr=lr, output="tail", tail_from=start, batch=10**40)
    with mpmath.workdps(120):
        left, window = 1 - mpmath.mpf(lr), steps - start
        mean_path = (left**start * (1 - left**window) / (window * mpmath.mpf(lr))) ** 2
    lower = sgdlaws.bounds(run, method="closed-form").bias.lower
    assert mean_path * (1 - 1e-10) <= lower <= mean_path


def test_the_command_fails_if_the_exact_risk_is_outside_the_bounds(tmp_path, capsys, monkeypatch):
    right = sgdlaws.risk(sgdlaws.load(path := write(tmp_path, 0.1)))
    monkeypatch.setattr("sgdlaws.cli.bounds.risk", lambda *_, **__: replace(right, variance=0.0))
    assert main(["bounds", path, "--exact"]) == 1
    assert "the exact variance is outside" in capsys.readouterr().err
