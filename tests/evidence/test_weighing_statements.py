"""Any statement in the kernel's language can be put to the simulator, or says why it cannot."""

from dataclasses import replace

import numpy as np
import pytest
import sympy as sp

import sgdlaws
from sgdlaws import Experiment, InputError, PowerLaw, Training
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel.terms import Disj, Imp
from sgdlaws.derivations.model.modes import decay, mu
from sgdlaws.derivations.model.moments import excess, rounding
from sgdlaws.derivations.model.process import K, error, optimum, rate, v, xi, z
from sgdlaws.derivations.quantity import phi
from sgdlaws.derivations.tactics import eq, every, le
from sgdlaws.derivations.tactics.writing import B, T, i, j, m, t, u
from sgdlaws.evidence import NotSimulableError, Setup, evidence_for, recordings

EXPERIMENT = Experiment(
    problem=PowerLaw(a=2, b=1.5, features=2, noise=1),
    training=Training(steps=3, batch=2, lr=0.25, forward_bits=2, backward_bits=2, output="uniform"),
)
SMALL = Setup(EXPERIMENT, runs=200)


def claim_that(statement, false_variant=None):
    variant = statement if false_variant is None else false_variant
    return replace(CLAIMS["mean-path"], id="mine", statement=statement, false_variant=variant, proof=None)


def weighed(statement, setup=SMALL):
    (piece,) = evidence_for(claim_that(statement), setup).evidence
    return piece


@pytest.mark.parametrize(("term", "terms"), [(excess, "subtracted"), (rounding, "coupled")])
def test_a_mean_is_the_one_that_simulate_reports(term, terms):
    measured = getattr(sgdlaws.simulate(EXPERIMENT, "mpmath", runs=200, seed=0), term.function.__name__)
    (comparison,) = weighed(le(term(), 1), replace(SMALL, terms=terms)).comparisons
    assert (comparison.left, comparison.stderr) == pytest.approx((measured.mean, measured.stderr))


def test_a_true_statement_agrees_and_a_false_one_does_not():
    square = E(z(t, i, j) ** 2)
    findings = evidence_for(claim_that(eq(square, K(j, j)), eq(square, 3 * K(j, j))), SMALL)
    assert (findings.agrees, findings.sharp) == (True, True)
    swapped = evidence_for(claim_that(eq(square, 3 * K(j, j)), eq(square, K(j, j))), SMALL)
    assert (swapped.agrees, swapped.sharp) == (False, False)
    assert "DISAGREES" in repr(swapped)
    assert "not sharp" in repr(swapped)


def test_an_inequality_is_rejected_on_one_side_only():
    assert weighed(le(E(z(t, i, j) ** 2), 5)).agrees
    assert not weighed(le(5, E(z(t, i, j) ** 2))).agrees


def test_a_statement_outside_any_mean_must_hold_in_every_run():
    assert weighed(eq(error(u, j), v(u, j) - optimum(j))).agrees
    assert not weighed(le(z(t, i, j), 1)).agrees


def test_quantifiers_and_premises_choose_the_comparisons():
    assert len(weighed(every(t, j, Imp(le(1, t), eq(E(z(t, i, j)), 0)))).comparisons) == 4


def test_pooling_divides_the_error_by_the_root_of_the_pool():
    alone, pooled = (weighed(eq(E(z(t, i, j)), 0), replace(SMALL, pooled=x)) for x in ((), (t, i)))
    assert alone.comparisons[0].stderr / pooled.comparisons[0].stderr == pytest.approx(6**0.5, rel=0.2)


def test_a_long_recursion_needs_no_deep_stack():
    steps = 3000

    piece = weighed(le(decay(steps, 0, m), 1), replace(SMALL, at={rate.function: lambda _: 1e-4}))
    assert piece.comparisons[0].left == pytest.approx((1 - 1e-4) ** steps)


def test_a_new_claim_is_simulated_at_its_own_witness():
    (piece,) = evidence_for(replace(CLAIMS["weighted-average"], id="unlisted")).evidence
    assert piece.experiment.training.lr == (0.75, 0.5)
    assert np.allclose(piece.experiment.problem.covariance, [[0.52, 0.36], [0.36, 0.73]])
    assert (piece.agrees, piece.sharp) == (True, True)


@pytest.mark.parametrize(
    ("statement", "at", "reason"),
    [
        (le(0, excess()), {phi: sp.Rational(1, 2)}, "runs no process"),
        (le(0, E((v(u, j) - E(v(u, j))) ** 2)), {}, "a mean inside a mean"),
        (eq(E(z(T, i, j)), 0), {}, "index 3 is outside 0..2"),
        (eq(E(z(t, B + 1, j)), 0), {}, "index 3 is outside 1..2"),
        (eq(E(xi(t, i, j, 0, 7)), 0), {}, "no copy 0 with 7 bits"),
        (le(excess(), sp.Symbol("y", real=True)), {}, "nothing gives y a value"),
        (Disj(le(excess(), 1), le(1, excess())), {}, "only equations and inequalities"),
        (Imp(le(mu(m), 0), le(1, excess())), {}, "asserts nothing"),
    ],
)
def test_what_cannot_be_simulated_is_no_evidence(statement, at, reason):
    findings = evidence_for(claim_that(statement), replace(SMALL, at=at))
    assert not findings.agrees
    assert reason in findings.obstacles[0]


def test_assumptions_are_checked_unless_waived():
    with pytest.raises(NotSimulableError, match="an assumption is false"):
        evidence_for("diagonal-aligned", SMALL)
    assert evidence_for("diagonal-aligned", SMALL, assume=False).evidence


def test_a_run_that_overflows_never_agrees():
    assert not weighed(le(0, excess()), Setup(EXPERIMENT.with_(lr=1e100), runs=30)).agrees


def test_neither_workers_nor_other_claims_change_a_result(monkeypatch):
    monkeypatch.setattr(recordings, "_PIECE_SECONDS", 0.05)
    results = []
    for workers, before in ((1, []), (2, []), (1, ["unbiased-gradient"])):
        monkeypatch.setattr(recordings, "_RECORDINGS", {})
        for name in before:
            evidence_for(name, SMALL)
        results.append(evidence_for("weighted-average", SMALL, workers=workers))
        assert len(recordings._RECORDINGS) == 1
    assert results[0] == results[1] == results[2]
    assert evidence_for("weighted-average", SMALL, seed=1) != results[0]


@pytest.mark.parametrize("changes", [{"runs": 3}, {"terms": "guessed"}, {"pooled": (B,)}])
def test_a_bad_setup_names_its_field(changes):
    with pytest.raises(InputError, match=next(iter(changes))):
        replace(SMALL, **changes)


def test_too_much_work_is_refused_at_once():
    with pytest.raises(InputError, match="the limit is"):
        evidence_for("mean-path", Setup(EXPERIMENT.with_(steps=1000), runs=10**6))
