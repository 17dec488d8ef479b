"""The enclosure is trusted, so each step of its argument is tested, and its results by other methods."""

import math
import random
from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
import sympy as sp
from flint import acb, arb, fmpq

from sgdlaws.derivations.checker import Evaluator, check
from sgdlaws.derivations.checker.verdicts import trusts_enclosures
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.claims.foundations import sawtooth_ranges
from sgdlaws.derivations.claims.foundations.assumed_ranges import AT_LEAST_ONE_BIT, RANGES, assumed_ranges
from sgdlaws.derivations.display.dependence import rests_on
from sgdlaws.derivations.enclosure import integrals, theorems
from sgdlaws.derivations.kernel import Mean, formula
from sgdlaws.derivations.kernel.terms import Conj
from sgdlaws.derivations.lemma import lemma
from sgdlaws.derivations.model import assumptions, closed_forms, comparison, moments
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.moments import alpha, joint, p2, typical
from sgdlaws.derivations.model.process import K, saw
from sgdlaws.derivations.tactics import le, lt
from sgdlaws.derivations.tactics.writing import M, j, k

Q = sp.Rational
BITS = (1, 2, 3, 4, 5, 8, 9, 10, 11, 24, 53, 113)
VARIANCES = tuple(Q(n, 100) for n in (100, 112, 126, 141, 159, 178, 200, 224, 252, 283, 317, 356))  # 4^(n/12)
ENCLOSED = theorems.mean_enclosed, theorems.slope_enclosed, theorems.square_enclosed


def at(bits, variance):
    return Evaluator({M: 1, j: 1, p: bits, K.function: lambda row, column: variance})


def by_cells_or_parts(bits, variance):
    here, g = at(bits, variance), 4**bits * saw(p, typical(j)) / variance
    return [here.enclosure(Mean(x)) for x in (g, typical(j) ** 2 / variance * g, g**2)]


def piece_of(cover, variance):
    return cover[int(math.log2(variance) / 2 % 1 * len(cover))]


def test_the_models_sawtooth_is_the_one_that_is_integrated():
    draw = random.Random(0)
    for _ in range(100):
        bits, binade, z = draw.randint(1, 12), draw.randint(-30, 30), 1 + Q(draw.randrange(997), 997)
        u = (z - 1) * 2 ** (bits - 1) % 1
        value = Evaluator({}).rational(saw(bits, draw.choice([-1, 1]) * z * Q(2) ** binade))
        assert value == 4 * u * (1 - u) * Q(4) ** (binade - bits)


@pytest.mark.parametrize("bits", BITS)
def test_the_ball_of_a_variances_phase_holds_its_integrals(bits):
    cover = integrals.cover(min(bits, integrals.MANY_BITS))
    for variance in (*VARIANCES, Q(3, 10**9), Q(7 * 10**11)):
        for ball, truth in zip(piece_of(cover, variance), by_cells_or_parts(bits, variance), strict=True):
            assert ball.contains(truth)
            assert ball.rad() < 2e-4


def test_the_harmonics_that_are_left_out_are_covered(monkeypatch):
    monkeypatch.setattr(integrals, "HARMONICS", 1)
    monkeypatch.setattr(integrals, "PHASES", 4096)  # so that the width of a phase does not hide them
    cover = integrals.cover(1)
    for variance in VARIANCES:
        assert all(map(arb.contains, piece_of(cover, variance), by_cells_or_parts(1, variance)))


@pytest.mark.parametrize("order", [2, 4])
def test_the_moments_have_the_size_that_bounds_the_rest(order):
    sizes = []
    for harmonic in range(1, 30):
        omega = integrals._frequency(harmonic)
        factors = math.prod(abs(acb(odd, omega)) for odd in range(1, order, 2))
        sizes.append(abs(integrals._absolute_moment(acb(order, omega))))
        assert sizes[-1].overlaps(factors / (arb.pi() * omega / 2).cosh().sqrt())
    assert all(2 * later < earlier for earlier, later in pairwise(sizes))
    assert integrals._later_harmonics(order).contains(2 * sum(sizes[integrals.HARMONICS :]))


def test_the_integrand_does_not_claim_to_be_analytic_across_its_branch_cut():
    across = acb(-1, arb(0, 0.1))
    assert not integrals._integrand(fmpq(1), fmpq(2), 1, acb(3, 9), across, analytic=True).is_finite()


def test_the_theorems_cover_the_limit_of_many_bits():
    whole = theorems._whole_cover()
    for variance in VARIANCES[::4]:
        truth = by_cells_or_parts(113, variance)
        assert any(all(map(arb.contains, piece, truth)) for piece in whole[-integrals.PHASES :])
    assert len(whole) == integrals.MANY_BITS * integrals.PHASES


@pytest.mark.parametrize("many", [1, 3, 6])
def test_the_ball_for_many_bits_holds_every_higher_precision(many, monkeypatch):
    cases = list(product((1, 2), range(integrals.HARMONICS + 1)))
    exact = {case: [integrals.coefficient(bits, *case) for bits in range(many, 10)] for case in cases}
    monkeypatch.setattr(integrals, "MANY_BITS", many)
    for case in cases:
        assert all(map(integrals.coefficient(many, *case).contains, exact[case]))


@pytest.mark.parametrize("theorem", ENCLOSED)
def test_each_enclosure_holds_on_a_grid_and_nearly_reaches_its_ends(theorem):
    lower, upper = theorem().conclusion.args
    points = [at(*case) for case in product(BITS, VARIANCES)]
    assert all(here.truth(theorem().conclusion) for here in points)
    for side in (lower, upper):
        assert min(float(here.enclosure(side.rhs / side.lhs)) for here in points) < 1.002
    assert theorem().hypotheses == {formula(le(1, p)), formula(sp.Lt(0, K(j, j)))}


@pytest.mark.parametrize(
    ("bits", "variance", "r"), [*product([(1, 1), (1, 3)], [1, 1.6, 2.5], [0.4, -0.8, 0.97])]
)
def test_mehlers_bound_and_the_joint_range_hold_by_plain_quadrature(bits, variance, r):
    def sawtooth(z, bits):
        gap = 2 ** (np.floor(np.log2(abs(z))) + 1 - bits)
        return z % gap * (gap - z % gap)

    x = (np.arange(-600, 600) + 0.5) / 80
    weights = np.exp(-(x**2) / 2) / np.exp(-(x**2) / 2).sum()
    first, second = sawtooth(x, bits[0]), sawtooth(math.sqrt(variance) * x, bits[1])
    mixed = sawtooth(math.sqrt(variance) * (r * x[:, None] + math.sqrt(1 - r * r) * x), bits[1])
    values = {K(j, j): 1, K(k, k): variance, K(j, k): r * math.sqrt(variance)}
    values[joint(p, p2, j, k)] = (weights * first) @ mixed @ weights
    for s, level, feature in ((first, p, j), (second, p2, k)):
        values[alpha(level, feature)] = weights @ s
        values[moments.beta(level, feature)] = weights @ (s * (x**2 - 1)) / values[K(feature, feature)]
        values[joint(level, level, feature, feature)] = weights @ s**2
    for relation in (theorems.mehler().conclusion, *sawtooth_ranges.JOINT.statement.args):
        assert relation.lhs.xreplace(values) <= relation.rhs.xreplace(values)


def test_mehlers_bound_is_attained_by_a_feature_and_itself():
    law = theorems.mehler()
    assert sp.expand((law.conclusion.lhs - law.conclusion.rhs).xreplace({k: j, p2: p})) == 0
    assert law.hypotheses == set(map(formula, (le(1, p), le(1, p2), lt(0, K(j, j)), lt(0, K(k, k)))))


@pytest.mark.parametrize("theorem", [*ENCLOSED, theorems.mehler])
def test_any_use_of_these_theorems_is_marked(theorem):
    assert trusts_enclosures(theorem().axioms)
    assert not trusts_enclosures(CLAIMS["gaussian-sawtooth"].proof().axioms)


@pytest.mark.parametrize("claim", sawtooth_ranges.CLAIMS, ids=lambda claim: claim.id)
def test_each_range_is_proved_by_enclosure(claim):
    verdict = check(claim)
    assert (verdict.status, verdict.variant_refuted) == ("proved", True)
    assert "ball arithmetic" in verdict.axioms


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 53])
def test_the_joint_range_holds_on_a_grid(bits):
    variances = product([Q(1), Q(159, 100), Q(252, 100)], repeat=2)
    for other, pair, share in product([1, 2, 4, 8, 53], variances, [0, Q(1, 2), Q(9, 10), 1]):
        entries = {(1, 1): pair[0], (2, 2): pair[1], (1, 2): share * min(pair), (2, 1): share * min(pair)}
        point = {M: 2, j: 1, k: 2, p: bits, p2: other, K.function: lambda *place, of=entries: of[place]}
        assert Evaluator(point).truth(sawtooth_ranges.JOINT.statement)


def test_a_range_that_is_slightly_too_narrow_is_not_proved():
    scale = 4**-p * K(j, j)
    narrow = le(alpha(p, j), Q(362, 1000) * scale)

    @lemma(narrow, theorems.ONE_FEATURE)
    def attempt(proof, goal):
        yield "range", proof.by(goal, theorems.mean_enclosed(), proof.positive(scale))

    assert check(replace(sawtooth_ranges.ALPHA, statement=narrow, proof=attempt)).status == "undecided"
    assert not all(at(24, variance).truth(narrow) for variance in VARIANCES)


def test_the_assumed_ranges_need_only_one_bit_in_each_pass():
    needed = set(map(formula, (*assumptions.BASIC, *AT_LEAST_ONE_BIT)))
    for label, assumed in RANGES.items():
        assert assumed_ranges[label].conclusion == formula(assumed)
        assert assumed_ranges[label].hypotheses <= needed


def test_no_claim_assumes_a_range_that_it_does_not_rest_on():
    names = "alpha", "beta", "joint", "alpha_f", "alpha_b", "beta_f", "beta_b", "X"
    heads = [getattr(moments, name).function for name in names]
    ranges = set(map(formula, RANGES.values()))
    # The first only names two bounds on α, and the others say that α does not change from step to step.
    conditions = set(map(formula, (comparison.AROUND_ALPHA, *closed_forms.STEADY_ROUNDING)))
    for claim in CLAIMS.values():
        about = {x for x in map(formula, claim.assumptions) if x.has(*heads)} - conditions
        assert about <= ranges, claim.id
        assert bool(rests_on(claim)) == bool(about), claim.id


def test_ranges_that_are_joined_by_and_rest_on_the_same_claims():
    apart = CLAIMS["noise-sandwich"]
    assert rests_on(replace(apart, given=(Conj(*apart.given),))) == rests_on(apart) != ()
