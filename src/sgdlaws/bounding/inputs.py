"""An experiment as values for the symbols of the claims."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from sgdlaws.bounding.conditions import pass_levels
from sgdlaws.bounding.tables import Tables
from sgdlaws.derivations.claims.bounds.batches import mu_max
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import feedback, moments, process
from sgdlaws.derivations.model.closed_forms import W
from sgdlaws.derivations.model.modes import U, mu, theta
from sgdlaws.derivations.quantity import phi, psi, sigma
from sgdlaws.derivations.tactics import over
from sgdlaws.derivations.tactics.writing import B, M, T, m, n, t
from sgdlaws.sim.experiments import Experiment, PowerLaw
from sgdlaws.sim.moments import alpha
from sgdlaws.sim.moments.comparison import variances_of
from sgdlaws.sim.numerics.arithmetic import Array


def layer(experiment: Experiment) -> str:
    return experiment.problem.layer if isinstance(experiment.problem, PowerLaw) else "explicit"


def feature_variances(experiment: Experiment) -> Array:
    """K_jj; just one of them on the rotated layer, where they are all equal."""
    return variances_of(experiment.problem, experiment.problem.spectrum().eigenvalues)


def _shortcuts(name: str) -> dict[Term, Term]:
    """Where U is Hadamard or the identity, the two sums that need it reduce to sums over the modes."""
    if name not in ("rotated", "aligned"):
        return {}
    backward, forward = (1, 1) if name == "rotated" else (m, n)
    learned_square = theta(n) ** 2 * feedback.learned(t, n) ** 2
    return {
        feedback.d.function: moments.alpha_b(t, backward),
        feedback.mean_F.function: over(n, moments.alpha_f(t, forward) * learned_square),
    }


def _alpha_table(experiment: Experiment) -> Callable[[Array, Array], Array]:
    variances, levels = feature_variances(experiment), pass_levels(experiment.training)
    table = np.zeros((1 + max(levels, default=0), len(variances)))
    for bits in levels:
        table[bits] = alpha(variances, bits)
    return lambda bits, feature: table[bits, (feature - 1) % len(variances)]


def _schedule(setting: Any, per_step: Callable[[], Any]) -> Callable[[Array], Array]:
    """A constant is never laid out step by step, so that the closed forms serve any horizon."""
    if setting is None or isinstance(setting, int | float):
        return lambda step: np.full(step.shape, setting or 0)
    values = cache(lambda: np.asarray(per_step()))
    return lambda step: np.asarray(values()[step])


def tables(experiment: Experiment) -> Tables:
    """An evaluator for the experiment. An exact step has "0 bits", whose α is zero."""
    experiment.training.require_covered()
    training, spectrum = experiment.training, experiment.problem.spectrum()
    numbers = {
        **{M: len(spectrum.eigenvalues), B: training.batch_size, T: training.steps},
        **{phi: float(bool(training.forward_levels)), psi: float(bool(training.backward_levels))},
        sigma: spectrum.effective_noise**0.5,
        mu_max: spectrum.eigenvalues[0],
        W: training.steps - (training.tail_from or 0),
    }
    if isinstance(training.lr, float):
        numbers[process.eta] = training.lr
    basis, weights = cache(lambda: experiment.problem.geometry().eigenvectors), cache(training.weights)
    inputs: dict[Term, Callable[..., Any]] = {
        mu.function: lambda mode: spectrum.eigenvalues[mode - 1],
        theta.function: lambda mode: spectrum.target[mode - 1],
        U.function: lambda feature, mode: basis()[feature - 1, mode - 1],
        moments.alpha.function: _alpha_table(experiment),
        process.rate.function: _schedule(training.lr, training.rates),
        process.weight.function: lambda iterate: weights()[iterate],
        process.forward_bits.function: _schedule(
            training.forward_bits, lambda: [p or 0 for p, _ in training.precisions()]
        ),
        process.backward_bits.function: _schedule(
            training.backward_bits, lambda: [p or 0 for _, p in training.precisions()]
        ),
    }
    return Tables(numbers, inputs, _shortcuts(layer(experiment)))


def evaluate(term: Term, experiment: Experiment) -> float:
    """The value of any formula in the claims' quantities, such as one side of a bound."""
    return tables(experiment)(term)
