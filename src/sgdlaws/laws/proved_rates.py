"""The proved rates of a power law, evaluated for an experiment of any size."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import mpmath
import numpy as np

from sgdlaws.bounding.conditions import matrix_notes, pass_levels, sawtooth_ranges
from sgdlaws.bounding.results import Condition, Interval, all_hold
from sgdlaws.derivations.evaluation import Evaluation, UndefinedError
from sgdlaws.derivations.evaluation.floats import floats
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import plans, rate_bounds
from sgdlaws.derivations.model.bands import lower_bands
from sgdlaws.derivations.model.modes import trace
from sgdlaws.derivations.model.power_law import ALPHA_LIMITS, LONG_ENOUGH, a, b, omega
from sgdlaws.derivations.model.process import backward_bits, eta, forward_bits
from sgdlaws.derivations.model.rate_bounds import SPREADS, tau_max, tau_min
from sgdlaws.derivations.model.rates import OUTPUTS, Output
from sgdlaws.derivations.quantity import phi, psi, sigma
from sgdlaws.derivations.tactics.writing import B, M, T
from sgdlaws.laws.band_constants import Variances, least_omega, path_spread, rounded_variances
from sgdlaws.laws.predictions import leading_terms, power_law_of
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.experiments.experiment import require_experiment
from sgdlaws.sim.experiments.problems import is_typical
from sgdlaws.sim.moments import alpha, learning_curve
from sgdlaws.sim.moments.scale.modes import modes_of
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.numerics.spectra import power_sum
from sgdlaws.turns import TURN

RATE_TERMS = ("bias", "variance", "forward", "backward", "cross")
_BITS = 300  # the closed forms subtract powers of M, which has at most 64
_ROUNDED = ("forward", "backward", "cross")
_GAINS = {
    "without rounding": ("bias", "variance"),
    "with forward rounding": ("forward",),
    "with backward rounding": ("backward",),
    "with both passes rounded": ("cross",),
}


@dataclass(frozen=True)
class Rate(Interval):
    """`leading` is what the term tends to as k and M/k grow, or None where it has no such law."""

    leading: float | None


@dataclass(frozen=True)
class Rates:
    """The closed forms of each term of the excess risk, under a power law."""

    bias: Rate
    variance: Rate
    forward: Rate
    backward: Rate
    cross: Rate
    conditions: tuple[Condition, ...]
    notes: tuple[str, ...]

    @property
    def intervals(self) -> dict[str, Rate]:
        return {term: getattr(self, term) for term in RATE_TERMS}


class ClosedForms(Evaluation[Any]):
    """Evaluates the formulas of the rates, plans and limits, by default for an exact power law that mixes.

    `others` has values for further symbols, or other ones for these.
    """

    def __init__(self, experiment: Experiment, others: Mapping[Term, float] | None = None) -> None:
        (problem, lr), training = power_law_of(experiment), experiment.training
        precisions = {forward_bits: training.forward_bits, backward_bits: training.backward_bits}
        for symbol, bits in precisions.items():
            if not isinstance(bits, int | None):
                raise InputError(
                    f"training.{symbol.function.__name__}", "the rates are for a constant precision"
                )
        with TURN, mpmath.workprec(_BITS):
            deviation = mpmath.sqrt(
                problem.noise + power_sum(problem.b, problem.features, problem.dimension, 64)
            )
            # A pass that is not rounded is switched off, and then any precision will do.
            self._inputs = {symbol.function: bits or 1 for symbol, bits in precisions.items()}
            self._inputs[trace.function] = power_sum(problem.a, 0, problem.features, _BITS)
            self._inputs |= {
                side.running.function: 0 for x in SPREADS.values() for side in (x.above, x.below)
            }
            reals = {a: problem.a, b: problem.b, eta: lr, sigma: deviation, plans.label_noise: problem.noise}
            reals |= {omega: 1, tau_min: 1, tau_max: 1, **(others or {})}
            symbols = {symbol: mpmath.mpf(value) for symbol, value in reals.items()}
            self._inputs |= {key: symbols.pop(key) for key in reals if key in self._inputs}
        symbols |= {M: problem.features, B: training.batch_size, T: training.steps}
        symbols |= {phi: int(bool(training.forward_bits)), psi: int(bool(training.backward_bits))}
        super().__init__(floats(True, UndefinedError), symbols.__getitem__)

    def read(self, function: Term, arguments: tuple[Any, ...]) -> Any:
        return self._inputs.get(function)

    def __call__(self, term: Term) -> float:
        with TURN, mpmath.workprec(_BITS):
            return float(self.value(formal(term), {}))


def rates(experiment: Experiment) -> Rates:
    """The proved closed forms above and below each term of the risk, beside its sharp leading term.

    They are for a power law, with a constant rate and constant precisions, and for the last iterate or the
    uniform average. No size costs more than any other, except that a drawn gaussian layer is decomposed to
    find how nearly it obeys the power laws.
    """
    require_experiment(experiment)
    experiment.training.require_covered()
    (problem, _), name = power_law_of(experiment), experiment.training.output
    if (output := next((x for x in OUTPUTS if x.name == name), None)) is None:
        raise InputError(
            "training.output", f'the rates are for "uniform" and "last", not "{name}"; use bounds'
        )
    layer = layer_constants(experiment, output) if problem.layer == "gaussian" else None
    value = ClosedForms(experiment, layer and layer.values)
    ranges, gains = list(_ranges(experiment, layer.omega if layer else 1)), []
    if all_hold(ranges, "bias"):
        ranges += _rounding_ranges(
            experiment, layer.variances.features if layer else np.array([value(trace() / M)])
        )
        gains = list(_gains(value))

    def rate(term: str) -> Rate:
        # The lower bounds are proved without the step-size condition, so they outlive it.
        has_lower = all_hold(ranges, term)
        has_upper = has_lower and all_hold(gains, term)
        lower = _outwards(value(rate_bounds.least(output, term)), 0) if has_lower else None
        upper = _outwards(value(rate_bounds.most(output, term)), math.inf) if has_upper else None
        return Rate(lower, upper, f"rate-{name}-{term}", _leading(experiment, term))

    notes = tuple(_layer_notes(experiment, layer)) if layer else matrix_notes(experiment)
    return Rates(**{x: rate(x) for x in RATE_TERMS}, conditions=(*ranges, *gains), notes=notes)


class LayerConstants(NamedTuple):
    """How nearly a gaussian layer is an exact power law that mixes, for one run."""

    omega: float
    variances: Variances
    values: dict[Term, float]  # for `ClosedForms`

    @property
    def spreads(self) -> list[tuple[float, float]]:
        """The range of the variance, over the mean one: for a feature, a mode and the mean path."""
        features, felt, mean = self.variances
        extremes = [(float(each.min() / mean), float(each.max() / mean)) for each in (features, felt)]
        return [*extremes, (self.values[tau_min], self.values[tau_max])]


def layer_constants(experiment: Experiment, output: Output) -> LayerConstants:
    variances = rounded_variances(experiment, modes := modes_of(experiment))
    features, felt, mean = variances
    values = {trace.function: float(modes.counts @ modes.eigenvalues), sigma: modes.effective_noise**0.5}
    values[tau_min], values[tau_max] = path_spread(experiment, variances)
    for spread, each in zip(SPREADS.values(), (features, felt), strict=True):
        values[spread.above.running.function] = max(each.max() - mean, 0)
        values[spread.below.running.function] = max(mean - each.min(), 0)
    # A run that is too short has no bound on its noise terms, and their bands may not exist.
    terms = RATE_TERMS if experiment.training.steps >= LONG_ENOUGH.lhs else RATE_TERMS[:1]
    bands = lower_bands(*(rate_bounds.least(output, term) for term in terms))
    found = least_omega(modes, bands, lambda size: ClosedForms(experiment, values | {omega: size}))
    return LayerConstants(found, variances, values | {omega: found})


def _layer_notes(experiment: Experiment, layer: LayerConstants) -> Iterator[str]:
    (least, most), *_ = layer.spreads
    yield f"For this run, the layer obeys the power laws in sums over bands up to ω = {layer.omega:.3g}."
    if is_typical(experiment.problem):
        yield (
            "The typical layer is no matrix, so nothing is proved of it. These are the formulas that are "
            "proved for a drawn layer, at its sums and at the mean variance that each mode feels."
        )
    elif experiment.training.is_rounded:
        yield (
            f"Its features' variances run from {least:.2g} to {most:.2g} times their mean, which widens "
            "the bounds on rounding. `bounds` is narrower."
        )


@dataclass(frozen=True)
class RateCurves:
    """For each term, its value after each of `steps`. NaN stands for a formula that does not hold there."""

    steps: Array
    exact: dict[str, Array]
    lower: dict[str, Array]
    upper: dict[str, Array]


def rate_curves(experiment: Experiment, horizons: Sequence[int]) -> RateCurves:
    """`rates` and the exact risk of one run, stopped after each of the rising `horizons`."""
    found = [rates(experiment.with_(steps=int(steps))).intervals for steps in horizons]
    curve = learning_curve(experiment.with_(steps=int(horizons[-1])), horizons)

    def along(field: str) -> dict[str, Array]:
        return {term: np.array([getattr(x[term], field) for x in found], dtype=float) for term in RATE_TERMS}

    exact = {term: curve.term(term) for term in RATE_TERMS}
    return RateCurves(np.array(horizons), exact, along("lower"), along("upper"))


def _outwards(bound: float, limit: float) -> float | None:
    """The next float towards `limit`, so that rounding cannot put a bound on the wrong side."""
    return (bound and math.nextafter(bound, limit)) if math.isfinite(bound) else None


def _ranges(experiment: Experiment, slack: float) -> Iterator[Condition]:
    (problem, lr), steps = power_law_of(experiment), experiment.training.steps
    yield Condition("b − a", problem.b - problem.a, 1.0, problem.b < problem.a + 1, RATE_TERMS)
    sizes = {"lr" if slack == 1 else "lr × ω": lr * slack, "1 / (lr × steps)": 1 / (lr * steps)}
    for name, size in sizes.items():
        yield Condition(name, size, 1.0, size <= 1, RATE_TERMS)
    fewest = int(LONG_ENOUGH.lhs)
    yield Condition(f"{fewest} / steps", fewest / steps, 1.0, fewest <= steps, RATE_TERMS[1:])


def _rounding_ranges(experiment: Experiment, variances: Array) -> list[Condition]:
    training, (problem, _) = experiment.training, power_law_of(experiment)
    if not (levels := pass_levels(training)):
        return []
    least, most = map(float, ALPHA_LIMITS)
    shares = np.array([alpha(variances, bits) * 4.0**bits / variances for bits in levels])
    within = bool(least <= shares.min() and shares.max() <= most)
    spread = float(problem.features) ** problem.a if problem.layer == "aligned" else 1.0
    mixes = Condition("largest over least variance of a feature", spread, 1.0, spread <= 1, _ROUNDED)
    return [
        *([] if problem.layer == "gaussian" else [mixes]),
        Condition("4ᵖ α / K of the sawtooth", float(shares.max()), most, within, _ROUNDED),
        *sawtooth_ranges(variances, levels, _ROUNDED),
    ]


def _gains(value: ClosedForms) -> Iterator[Condition]:
    for name, terms in _GAINS.items():
        size = value(rate_bounds.feedback(run=rate_bounds.SOURCES[terms[0]].run))
        yield Condition(f"feedback gain {name}", size, 1.0, size < 1, terms)


def _leading(experiment: Experiment, term: str) -> float | None:
    """None outside the range of exponents and rates for which the term has a law."""
    problem, _ = power_law_of(experiment)
    is_unlike = problem.b >= problem.a + 1 or term == "cross" or (term == "variance" and not problem.noise)
    if problem.layer == "gaussian" and is_unlike:
        return None  # the rotated layer's law is then not this one's
    if term not in _ROUNDED:  # these depend only on the spectrum
        experiment = experiment.with_(layer="rotated", forward_bits=None, backward_bits=None)
    with suppress(InputError, OverflowError):
        if math.isfinite(found := leading_terms(experiment, [term])[term]):
            return found
    return None
