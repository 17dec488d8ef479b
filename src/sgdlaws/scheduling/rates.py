"""The schedule of rates that leaves the last iterate the least of one noise, at a fixed sum of the rates."""

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import softmax

from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.moments import risk
from sgdlaws.sim.moments.edge import warn_near_limit
from sgdlaws.sim.moments.sensitivity_to_rates import NoiseOfRates, read_noise_term
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.stability import stability_threshold
from sgdlaws.sim.validation.limits import require_affordable

_MOST_EVALUATIONS = 500
_STEEPEST = 32  # the largest power that is tried


def best_rates(experiment: Experiment, term: str) -> Experiment:
    """The experiment with the rates, free in every step, that minimise "variance" or "backward".

    Their sum is kept. The search descends from a constant rate, and so finds a local minimum.
    """
    steps, features = experiment.training.steps, experiment.problem.features
    seconds, size = _MOST_EVALUATIONS * steps * (5e-5 + 4e-8 * features), 64 * steps * features
    require_affordable("training.steps and problem.features", "use fewer", seconds=seconds, size=size)
    noise, total = NoiseOfRates(experiment, term), float(experiment.training.rates().sum())
    _require_room(experiment, total / steps)
    if not noise(np.full(steps, total / steps))[0] > 0:
        raise InputError("term", f"{term} is zero under every schedule")

    # In logarithms each step has about the same curvature, since each leaves about the same noise.
    def objective(logarithms: Array) -> tuple[float, Array]:
        rates = total * softmax(logarithms)
        value, gradient = noise(rates)
        return steps * np.log(value), steps * rates * (gradient - rates @ gradient / total) / value

    options = {"maxfun": _MOST_EVALUATIONS, "ftol": 1e-12, "gtol": 1e-4}
    with np.errstate(over="ignore", invalid="ignore"):
        found = minimize(objective, np.zeros(steps), jac=True, method="L-BFGS-B", options=options)
    # At a minimum the last unit of rate costs the same in every step.
    if not np.abs(found.jac).max() < 1e-2:
        raise InputError("training.lr", "the search did not settle; lower the rate or take more steps")
    best = experiment.with_(lr=(total * softmax(found.x)).tolist())
    warn_near_limit(best, "in the best schedule")
    return best


def best_power(experiment: Experiment, term: str) -> float:
    """The n for which rates ∝ (1 − t/T)ⁿ minimise "variance" or "backward", with the same mean rate.

    The experiment's rate must be one number, which is that mean. The run may be of any length.
    """
    term, mean = read_noise_term(experiment, term), experiment.training.lr
    if not isinstance(mean, float):
        raise InputError("training.lr", "must be one number, the mean rate")
    steepest = min(_STEEPEST, _require_room(experiment, mean) / mean - 1)
    quiet = experiment.with_(forward_bits=None, **({"backward_bits": None} if term == "variance" else {}))

    def noise(exponent: float) -> float:
        return float(getattr(risk(with_power(quiet, exponent)), term))

    if not noise(0) > 0:
        raise InputError("term", f"{term} is zero under every schedule")
    found = minimize_scalar(
        lambda stretch: np.log(noise(np.expm1(stretch))),
        bounds=(0, np.log1p(steepest)),
        method="bounded",
        options={"xatol": 1e-3},
    )
    best = float(np.expm1(found.x))
    warn_near_limit(with_power(experiment, best), "at the best power")
    return best


def with_power(experiment: Experiment, exponent: float) -> Experiment:
    """A constant rate replaced by a decay with this power and the same sum."""
    steps, mean = experiment.training.steps, experiment.training.peak_rate
    if steps <= 10**5:
        height = float(np.mean((np.arange(1, steps + 1) / steps) ** exponent))
    else:  # Euler-Maclaurin, to within about 1/steps
        height = 1 / (exponent + 1) + 1 / (2 * steps)
    return experiment.with_(lr={"schedule": "power", "peak": mean / height, "exponent": float(exponent)})


def _require_room(experiment: Experiment, mean: float) -> float:
    """The largest stable constant rate, which the mean rate must be below."""
    limit = stability_threshold(experiment)
    if not 0 < mean < limit:
        raise InputError("training.lr", f"must have a mean above 0 and below the stable limit of {limit:.3g}")
    return limit
