"""The moment recursions with a simpler rounding noise, for which the diagonal closes whatever K is.

With f = Σ_m α^f_m V_m, r = tr KC, and d_m the backward α as mode m feels it, the noise of mode m is

    (1 + slope) (μ_m f + d_m r) + d_m (σ̃² + joint f)
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.problems import PowerLaw, Problem, has_closed_spectrum
from sgdlaws.sim.experiments.training import Bits
from sgdlaws.sim.moments import stepwise
from sgdlaws.sim.moments.forms import RoundedForm
from sgdlaws.sim.moments.methods import STEPWISE, Choice
from sgdlaws.sim.moments.results import Risk, report
from sgdlaws.sim.moments.sawtooth import alpha
from sgdlaws.sim.moments.scale import solution as at_scale
from sgdlaws.sim.moments.scale.lines import LOSS, Line, Lines, unrounded_lines
from sgdlaws.sim.moments.scale.modes import Modes, modes_of
from sgdlaws.sim.numerics.arithmetic import Array, Real
from sgdlaws.sim.validation.limits import Progress


class Comparison(NamedTuple):
    slope: float
    joint: float
    extreme: Callable[[Array], float]  # picks one forward α for all the modes, unless these are the features


def variances_of(problem: Problem, eigenvalues: Array, counts: Real = 1.0) -> Array:
    """K_jj, or just one of them on the rotated layer. Each eigenvalue may stand for several."""
    if not has_closed_spectrum(problem):
        return problem.geometry().covariance.diagonal()
    if problem.layer == "aligned":
        return eigenvalues
    return np.atleast_1d(np.sum(counts * eigenvalues) / problem.features)


class _Alphas:
    """Each pass's α, by mode."""

    def __init__(self, problem: Problem, side: Comparison, eigenvalues: Array, counts: Real = 1.0) -> None:
        ones = np.ones_like(eigenvalues)
        aligned = isinstance(problem, PowerLaw) and problem.layer == "aligned"
        if has_closed_spectrum(problem):
            variances, shares = variances_of(problem, eigenvalues, counts), None
        else:
            geometry = problem.geometry()
            variances, shares = geometry.covariance.diagonal(), geometry.eigenvectors**2
        each = cache(lambda bits: alpha(variances, bits))
        self.forward = cache(lambda bits: each(bits) if aligned else ones * side.extreme(each(bits)))
        self.felt = cache(lambda bits: ones * each(bits) if shares is None else each(bits) @ shares)
        # Label noise does not correlate the modes, so each may have the α that it truly feels.
        self.variance_read = cache(lambda bits: self.felt(bits) / self.forward(bits))


class _Form(RoundedForm):
    def __init__(self, problem: Problem, side: Comparison) -> None:
        super().__init__(problem, None)
        self._side, self._alphas = side, _Alphas(problem, side, self.eigenvalues)

    def forward(self, V: Array, bits: int) -> Array:
        return np.asarray(self.K * ((1 + self._side.slope) * (self._alphas.forward(bits) @ V)))

    def backward(self, C: Array, noise: Real, bits: int) -> Array:
        return np.asarray(self._alphas.felt(bits) * (noise + (1 + self._side.slope) * self.loss(C)))

    def both(self, V: Array, forward_bits: int, backward_bits: int) -> Array:
        f = self._alphas.forward(forward_bits) @ V
        return np.asarray(self._alphas.felt(backward_bits) * (self._side.joint * f))

    def as_read(self, variance: Array, forward_bits: Bits) -> Array:
        return variance * self._alphas.variance_read(forward_bits) if forward_bits else variance


def _model(problem: Problem, side: Comparison, modes: Modes) -> at_scale.Model:
    alphas, none = _Alphas(problem, side, modes.eigenvalues, modes.counts), np.zeros_like(modes.eigenvalues)

    def lines_at(forward_bits: Bits, backward_bits: Bits) -> Lines:
        lines = unrounded_lines(modes)
        if forward_bits:
            lines.readouts["f"] = modes.counts * alphas.forward(forward_bits)
            lines.variance_read = alphas.variance_read(forward_bits)
            lines.forward = Line(none, {"f": (1 + side.slope) * modes.eigenvalues})
        if backward_bits:
            lines.readouts["r"], d = lines.readouts[LOSS], alphas.felt(backward_bits)
            lines.backward = Line(none, {LOSS: d, "r": side.slope * d})
        if forward_bits and backward_bits:
            lines.both = Line(none, {"f": side.joint * d})
        return lines

    return modes, lines_at


def compared_risk(
    experiment: Experiment, side: Comparison, choice: Choice, progress: Progress | None
) -> Risk:
    """The terms under that noise, by a method that was chosen with `closes`."""
    problem, horizons = experiment.problem, [experiment.training.steps]
    if choice.method in STEPWISE:
        solution = stepwise.solve(experiment, horizons, choice.method, None, progress, _Form(problem, side))
    else:
        with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
            model = _model(problem, side, modes_of(experiment))
            solution = at_scale.solve(experiment, horizons, choice, progress, model)
    return report(experiment, choice.method, None, solution)[0]
