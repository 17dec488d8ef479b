"""True bounds survive the search, subtly false ones do not, and sharp constants are found."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sympy import Eq, Rational, log, sqrt

import sgdlaws
from sgdlaws.conjectures import Conjecture, search
from sgdlaws.conjectures.cases import confirmed
from sgdlaws.conjectures.symbols import (
    B,
    C,
    M,
    N,
    T,
    backward,
    bias,
    cross,
    cutoff,
    effective_dimension,
    eta,
    excess,
    forward,
    head,
    i,
    k_star,
    lam,
    lam_max,
    modes,
    norm2,
    norm2_K,
    p_f,
    rounding,
    s,
    sigma,
    sigma2,
    tail,
    total,
    trace,
    variance,
    w,
)

EXAMPLES = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "conjectures.py"))
DRAFTS = {conjecture.id: conjecture for conjecture in EXAMPLES["CLAIMS"]}
SMALL = [eta <= 1 / (3 * trace)]
FORWARD = forward <= 2 * 4**-p_f * eta * trace * (norm2_K + sigma2)


def survives(conjecture):
    outcome = search(conjecture, effort=0.15)
    assert outcome.status == "checked", outcome
    assert outcome.points >= 40
    return outcome


def counterexample(conjecture, **options):
    outcome = search(conjecture, **options)
    assert outcome.status == "refuted", outcome
    case = outcome.counterexample
    assert case.digits == 30
    assert abs(case.left - case.right) > 1000 * case.error
    return case.experiment


def zou(theorem):
    """Theorems 2.2, 5.1 and 5.2 of Zou et al., with the printed constants. The example has 2.1."""
    k, far, c = cutoff(1 / (eta * N)), cutoff(1 / (eta * T)), 1 - 3 * eta * trace
    D = effective_dimension(n=N) / N
    D_s = k / N + eta * head(lam[i], far, after=k) + T * eta**2 * tail(lam[i] ** 2, far)
    left = (1 - eta * lam[i]) ** (2 * s) * w[i] ** 2
    B_s = head(left / lam[i], k) / (eta * N) ** 2 + tail(left * lam[i], k)
    unlearned = tail(lam[i] * w[i] ** 2, far)
    J = head(w[i] ** 2, far) + T * eta * unlearned
    long = [N >= 500, eta < 1 / lam_max]
    statement, given, output = {
        "2.2": (excess >= B_s / 100 + J * D / (1000 * N * eta) + sigma2 * D / 50, long, "uniform"),
        "5.1": (excess <= 2 * B_s + 2 * (12 * J * D / (N * eta) + sigma2 * D_s) / c, [c > 0], "tail"),
        "5.2": (excess >= B_s / 100 + D * unlearned / 16000 + sigma2 * D_s / 600, long, "tail"),
    }[theorem]
    return Conjecture(theorem, statement, given, output=output, half=True, over={T: (1, 10**5)})


@pytest.mark.parametrize(
    "conjecture", [DRAFTS["zou-upper"], *map(zou, ("2.2", "5.1", "5.2"))], ids=lambda x: x.id
)
def test_the_published_bounds_survive_and_are_those_of_the_library(conjecture):
    from sgdlaws.bounding import published_bound

    case = survives(conjecture).tightest
    name = "zou-" + conjecture.id.replace("zou-upper", "2.1")
    assert 2 * case.right == pytest.approx(published_bound(name, case.experiment), rel=1e-9)


def test_a_proved_pair_survives_although_it_is_tight():
    learned = sigma2 * modes((1 - (1 - eta * lam[i]) ** T) ** 2) / (B * T)
    lower = (T - 1) * (2 * T - 1) / (6 * T**2) * learned <= variance
    upper = variance <= learned / (1 - 2 * eta * trace / B)
    given = [eta * lam_max <= 1, 2 * eta * trace < B]
    assert survives(Conjecture("pair", lower & upper, given, output="uniform")).slack < 0.01


@pytest.mark.parametrize(
    ("statement", "problems"),
    [
        (Eq(bias, norm2_K * (1 - 2 * eta * lam_max + (M + 2) * (eta * lam_max) ** 2) ** T), "isotropic"),
        (Eq((total - sigma2) * T, (bias + variance) * T), None),
        (excess - bias <= variance * (1 / 3) * 3, None),
    ],
)
def test_roundoff_refutes_no_identity(statement, problems):
    assert survives(Conjecture("identity", statement, problems=problems)).slack < 1e-5


def test_a_dropped_half():
    statement = variance <= eta * sigma2 * trace / 2
    survives(Conjecture("with", statement, SMALL, half=True))
    found = counterexample(Conjecture("without", statement, SMALL))
    assert (found.problem.features, found.training.steps) == (1, 2)  # one step gives at most 2/3 of the bound


def test_a_missing_condition_on_the_rate_gives_one_feature_and_one_step():
    found = counterexample(Conjecture("unstable", bias <= norm2_K))
    assert (found.problem.features, found.training.steps, found.problem.noise) == (1, 1, 0)
    assert found.training.lr * found.problem.covariance[0][0] > 2 / 3


def test_an_overflow_is_a_counterexample():
    conjecture = Conjecture("far", excess <= 10**9, over={T: 5000, eta: 3, lam_max: 1, sigma2: 1})
    outcome = search(conjecture, effort=0.2)
    assert outcome.status == "refuted"
    assert outcome.counterexample.left > 1e308
    assert isinstance(
        json.loads(json.dumps(outcome.to_json(), allow_nan=False))["counterexample"]["left"], str
    )


def test_true_only_for_an_isotropic_covariance():
    statement = bias <= norm2_K * (1 - eta * lam_max) ** T
    survives(Conjecture("isotropic", statement, SMALL, problems="isotropic"))
    assert counterexample(Conjecture("any", statement, SMALL)).problem.features == 2


def test_true_on_the_aligned_layer_but_not_the_rotated():
    survives(Conjecture("aligned", FORWARD, SMALL, problems="aligned", over={p_f: 2, M: (1, 8)}))
    found = counterexample(Conjecture("rotated", FORWARD, SMALL, problems="rotated", over={p_f: 2}))
    assert found.problem.layer == "rotated"


def test_false_only_for_a_covariance_that_is_not_diagonal():
    survives(Conjecture("diagonal", FORWARD, SMALL, problems="diagonal", over={p_f: 2, M: (1, 3)}))
    found = counterexample(Conjecture("dense", FORWARD, SMALL, problems="dense", over={p_f: 2}))
    assert found.problem.features == 2
    assert found.problem.covariance[0][1] != 0


def test_false_only_far_past_the_steps_that_are_drawn():
    statement = variance <= 10**7 * M * sigma2 / T  # the last iterate's variance tends to at most σ²/3
    assert 3e7 < counterexample(Conjecture("late", statement, SMALL), effort=0.3).training.steps < 4e7
    assert survives(Conjecture("early", statement, SMALL, over={T: (1, 1000)})).growing == ("T grows",)


def test_a_rate_that_a_condition_fixes():
    R2 = trace + 2 * lam_max
    bound, given = 2 / T * (sigma * sqrt(M) + sqrt(R2 * norm2)) ** 2, [Eq(eta, 1 / (4 * R2))]
    survives(Conjecture("bach-moulines", excess <= bound, given, output="uniform", half=True))
    found = counterexample(Conjecture("too good", excess <= bound / 4, given, output="uniform"))
    spectrum = found.problem.spectrum().eigenvalues
    assert 4 * found.training.lr * (spectrum.sum() + 2 * spectrum[0]) == pytest.approx(1, rel=1e-12)


def test_sharp_constants():
    # One feature's variance tends to ησ²λ/(2 − 3ηλ), which at ηλ = 1/4 is 4/5 of ησ²λ.
    given, rate = [eta <= 1 / (4 * trace)], eta * sigma2 * trace
    assert survives(Conjecture("C", variance <= C * rate, given)).constant == pytest.approx(0.8, rel=1e-3)
    assert survives(Conjecture("1/C", variance <= rate / C, given)).constant == pytest.approx(1.25, rel=1e-3)
    assert survives(Conjecture("2", variance <= 2 * rate, given)).constant == pytest.approx(0.4, rel=1e-3)
    # The first step alone adds η²σ² Σλ², and later ones may add nothing more.
    first = eta**2 * sigma2 * modes(lam[i] ** 2)
    assert survives(Conjecture("low", variance >= first / 4, given)).constant == pytest.approx(4, rel=1e-3)


@pytest.mark.parametrize(
    ("statement", "given", "output", "way"),
    [
        (variance <= C * M * sigma2 / (T * log(1 + T)), SMALL, "uniform", "T grows"),
        (variance <= C * eta * trace * sigma2, [eta < Rational(2, 3) / trace], "last", "eta nears its limit"),
    ],
)
def test_a_constant_that_does_not_level_off(statement, given, output, way):
    outcome = search(Conjecture("unbounded", statement, given, output=output), effort=0.3)
    assert (outcome.status, outcome.constant) == ("undecided", None)
    assert way in outcome.growing


def test_no_constant_makes_up_for_a_missing_term():
    assert counterexample(Conjecture("no bias", excess <= C * sigma2, SMALL)).problem.noise == 0


@pytest.mark.parametrize(
    ("statement", "given", "words"),
    [
        (excess <= 1, [eta > 1 / lam_max, *SMALL], "no point that meets the conditions"),
        (excess <= 1, [T >= 10, T <= 5], "no value of T"),
        (excess >= -1 / sigma2, [], "undefined"),
        (excess >= -sqrt(1 - eta * trace), [], "undefined"),
        (excess >= -lam[k_star], [], "undefined"),
    ],
)
def test_undecided(statement, given, words):
    outcome = search(Conjecture("open", statement, given), effort=0.1)
    assert (outcome.status, outcome.passed) == ("undecided", False)
    assert words in outcome.reason


def test_confirmation_checks_the_conditions_and_reads_numbers_as_written():
    problem = {"covariance": [[1]], "optimum": [1], "noise": 0}
    experiment = sgdlaws.Experiment(problem=problem, training={"steps": 1, "lr": 0.3})  # 0.3 is below 3/10
    assert confirmed(experiment, Conjecture("met", bias <= 0.5, [eta <= Rational(3, 10)]))
    assert not confirmed(experiment, Conjecture("not met", bias <= 0.5, [eta < Rational(3, 10)]))
    assert not confirmed(experiment, Conjecture("equal", bias >= Rational(67, 100)))
    assert not confirmed(experiment, Conjecture("equal", bias <= Rational(67, 100)))


def test_the_saved_file_reproduces_the_counterexample(tmp_path):
    outcome = search(DRAFTS["draft"], save=(path := tmp_path / "found.toml"))
    experiment = sgdlaws.load(path)
    assert experiment == outcome.counterexample.experiment
    command = [sys.executable, "-m", "sgdlaws", "risk", str(path), "--json"]
    found = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["variance"]
    x = experiment.training.lr * experiment.training.steps * experiment.problem.spectrum().eigenvalues
    assert found == pytest.approx(outcome.counterexample.left, rel=1e-12)
    assert found > experiment.problem.noise * np.minimum(x**2, 1).sum() / experiment.training.steps
    assert x[0] < experiment.training.steps
    assert (
        search(DRAFTS["draft"], save=path).to_json() == outcome.to_json()
    )  # the same again, over its own file


def test_no_other_file_is_replaced(tmp_path):
    (path := tmp_path / "mine.toml").write_text("mine")
    for target in (path, tmp_path, tmp_path / "missing" / "x.toml"):
        with pytest.raises(sgdlaws.InputError):
            search(DRAFTS["draft"], save=target)
    assert path.read_text() == "mine"


def test_only_the_passes_that_are_named_are_rounded():
    def rounded(statement, **options):
        return sorted({"p_f", "p_b"} & set(Conjecture("x", statement, **options).ranges))

    assert (rounded(excess <= 1), rounded(backward <= 1), rounded(excess <= p_f)) == ([], ["p_b"], ["p_f"])
    assert rounded(cross <= 1) == rounded(rounding <= 1) == ["p_b", "p_f"]
    assert rounded(rounding <= 1, over={p_f: None}) == ["p_b"]
