"""The table of rates and its exponents, against the exact risk at sizes that no simulation reaches."""

from itertools import product

import pytest
import sympy as sp

import sgdlaws
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.claims.scaling.layers import LEFT_OUT
from sgdlaws.derivations.model import power_law
from sgdlaws.derivations.model.exponents import exponent, optimum
from sgdlaws.derivations.model.process import backward_bits, eta, forward_bits
from sgdlaws.derivations.model.rates import OUTPUTS, loop_gain
from sgdlaws.derivations.quantity import sigma
from sgdlaws.derivations.tactics.writing import B, M, T

Q = sp.Rational
a, b = power_law.a, power_law.b


def point(spectrum, target, features, steps, batch, rate, deviation, bits):
    sizes = {a: spectrum, b: target, M: features, T: steps, B: batch, eta: rate, sigma: deviation}
    return {**sizes, forward_bits.function: lambda _: bits[0], backward_bits.function: lambda _: bits[1]}


@pytest.mark.parametrize("output", OUTPUTS, ids=lambda output: output.name)
@pytest.mark.parametrize(("spectrum", "target"), [(Q(5, 2), Q(3, 2)), (Q(3, 2), Q(2))])
def test_each_term_stays_within_a_constant_of_its_rate(output, spectrum, target):
    ratios, rates = {term: [] for term in output.rates}, {term: [] for term in output.rates}
    runs = product(
        (10, 10**4, 10**7), (2**10, 2**30), ((1, Q(1, 10), 1), (64, Q(1, 100), 3000)), ((4, 24), (24, 8))
    )
    for modes, features, (batch, rate, deviation), bits in runs:
        steps = int(modes**spectrum / rate)
        at = Evaluator(point(spectrum, target, features, steps, batch, rate, deviation, bits))
        if at.enclosure(loop_gain()) > 1:
            continue
        problem = {"a": float(spectrum), "b": float(target), "features": features, "noise": deviation**2}
        training = {"steps": steps, "batch": batch, "lr": float(rate), "output": output.name}
        experiment = sgdlaws.Experiment(problem=problem, training=training)
        exact = sgdlaws.risk(experiment.with_(forward_bits=bits[0], backward_bits=bits[1]), method="leap")
        for term, formula in output.rates.items():
            if term != "bias" or modes < features:  # the noise terms hold past k = M too
                rates[term].append(float(at.enclosure(formula)))
                ratios[term].append(getattr(exact, term) / rates[term][-1])
    for term in output.rates:
        assert max(rates[term]) / min(rates[term]) > 900, term
        assert 1 / 100 < min(ratios[term]) <= max(ratios[term]) < 5, (
            term,
            min(ratios[term]),
            max(ratios[term]),
        )


@pytest.mark.parametrize("layer", ["rotated", "aligned"])
def test_the_sum_that_is_left_out_is_the_approximation_error(layer):
    problem = sgdlaws.PowerLaw(a=2, b=1.5, features=16, dimension=100, layer=layer, noise=1)
    left_out = Evaluator({M: 16, power_law.ambient: 100, b: Q(3, 2)}).enclosure(LEFT_OUT)
    assert float(left_out) == pytest.approx(problem.spectrum().approximation, rel=1e-12)


@pytest.mark.parametrize(
    ("passes", "cost", "most"),
    [
        ((False, False), 1 + sp.Max(a, b), 1),
        ((True, False), 1 + sp.Max(a, b), 1),
        ((False, True), a + b, sp.Min(a, b)),
        ((True, True), a + sp.Max(a, b), a),
    ],
)
def test_the_programme_has_these_solutions(passes, cost, most):
    assert optimum(*passes) == (cost, 1, most)
    assert exponent(3, Q(7, 5), *passes) == Q(2, 5) / cost.subs({a: 3, b: Q(7, 5)})
