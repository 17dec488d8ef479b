"""The experiment of Lin, Wu, Kakade, Bartlett and Lee (arXiv 2406.08466), with the exact risk.

It has a Gaussian layer and no rounding, with tr H = 1, w* ~ N(0, I), σ = 1 and a rate of 0.1. The last
iterate halves its rate every N / log₂N steps, and the average keeps it. Their grids of M and N are not known
here.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.special import zeta

from sgdlaws.sim.experiments import Experiment, Explicit, InputError, PowerLaw, Training
from sgdlaws.sim.moments import risk
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.validation.fields import checked, one_of

NOISE, RATE = 1.0, 0.1
DIMENSIONS = {1.5: 20_000, 2.0: 2_000}
# (a₁, a₂) in their fit of σ² + c₁M^−a₁ + c₂N^−a₂
PUBLISHED = {
    (1.5, "last"): (0.54, 0.34),
    (1.5, "uniform"): (0.59, 0.33),
    (2.0, "last"): (1.07, 0.49),
    (2.0, "uniform"): (1.09, 0.49),
}
# This grid and the first loss were fixed before any fit was made.
FEATURES, SAMPLES = tuple(2**n for n in range(4, 10)), tuple(2**n for n in range(7, 18, 2))
LOSSES = ("relative", "squares", "huber")
_HUBER_WIDTH = 1e-3
_COLUMNS = 2_000  # of the layer. Each block has its own stream, so a larger d or M extends the same draw.


class Fit(NamedTuple):
    a1: float
    a2: float
    error: float  # the largest, relative to the risk above σ²


@dataclass(frozen=True)
class Surface:
    """The expected risk above σ² of each output, with axes for the seed, M and N."""

    features: Array
    samples: Array
    approximation: Array  # its share of that, which has no axis for N
    reducible: dict[str, Array]

    def within(self, features: tuple[float, float], samples: tuple[float, float]) -> "Surface":
        """The part of the grid between these limits."""
        rows = (features[0] <= self.features) & (self.features <= features[1])
        columns = (samples[0] <= self.samples) & (self.samples <= samples[1])
        parts = {output: values[:, rows][:, :, columns] for output, values in self.reducible.items()}
        return Surface(self.features[rows], self.samples[columns], self.approximation[:, rows], parts)


def theory(a: float) -> tuple[float, float]:
    """The table's exponents at b = a, where k = (ηN)^(1/a)."""
    return a - 1, (a - 1) / a


def expected_problems(a: float, dimension: int, features: Sequence[int], seed: int) -> Iterator[Explicit]:
    """For each M, a problem whose risk is the mean over w*. The layers are the first rows of one draw.

    Without rounding, the risk is linear in each θ_m² and in the residual's variance, so their means suffice.
    """
    if not 1 <= min(features) <= max(features) <= dimension:
        raise InputError("features", f"must be from 1 to the dimension, {dimension}")
    h = np.arange(1.0, dimension + 1) ** -a
    h /= h.sum()
    first, second = np.zeros((2, max(features), max(features)))  # S H Sᵀ and S H² Sᵀ, times M
    for block, part in enumerate(np.split(h, range(_COLUMNS, dimension, _COLUMNS))):
        factor = np.random.default_rng([seed, block]).standard_normal((max(features), len(part)))
        for gram in (first, second):
            factor *= part**0.5
            gram += factor @ factor.T
    for M in features:
        mu, basis = np.linalg.eigh(first[:M, :M] / M)
        seen = np.sum(basis * (second[:M, :M] @ basis), axis=0) / M / mu  # E μθ²
        unseen = max(1 - float(seen.sum()), 0)
        yield Explicit(
            covariance=np.diag(mu).tolist(), optimum=((seen / mu) ** 0.5).tolist(), noise=NOISE + unseen
        )


def training_for(output: str, samples: int, rate: float = RATE) -> Training:
    every = round(samples / max(math.log2(samples), 1))
    lr = {"schedule": "step", "peak": rate, "every": every} if output == "last" else rate
    return Training.model_validate({"steps": samples, "lr": lr, "output": output})


def risk_surface(
    a: float,
    dimension: int,
    features: Sequence[int] = FEATURES,
    samples: Sequence[int] = SAMPLES,
    seeds: Iterable[int] = (0,),
) -> Surface:
    seeds = list(seeds)
    unseen = np.zeros((len(seeds), len(features)))
    reducible = {output: np.zeros((*unseen.shape, len(samples))) for output in ("last", "uniform")}
    for layer, seed in enumerate(seeds):
        for row, problem in enumerate(expected_problems(a, dimension, features, seed)):
            unseen[layer, row] = problem.noise - NOISE
            for output, values in reducible.items():
                runs = (Experiment(problem=problem, training=training_for(output, N)) for N in samples)
                values[layer, row] = [unseen[layer, row] + risk(run, method="leap").excess for run in runs]
    return Surface(np.array(features), np.array(samples), unseen, reducible)


def exponent_at_full_width(a: float, output: str, samples: Sequence[int] = SAMPLES) -> float:
    """a₂ from a straight line through the risk above σ², where M and d are too large to matter."""
    trace = float(zeta(a))  # dividing H by this is dividing the rate by it, in units of risk that it scales
    problem = PowerLaw(a=a, b=a, features=2**60, noise=NOISE * trace)
    runs = (Experiment(problem=problem, training=training_for(output, N, RATE / trace)) for N in samples)
    risks = [(found := risk(run, method="leap")).approximation + found.excess for run in runs]
    return float(-np.polyfit(np.log(samples), np.log(risks), 1)[0])


def fit_exponents(surface: Surface, output: str, loss: str = "relative", *, per_phase: bool = False) -> Fit:
    """Fit σ² + c₁M^−a₁ + c₂N^−a₂ to the mean over seeds. With `per_phase`, N / log₂N stands for N.

    The loss is the squared error of the logarithm of the risk above σ² ("relative") or of the risk itself
    ("squares"), or Huber's on the logarithm of the whole risk ("huber").
    """
    loss = checked("loss", one_of(*LOSSES), loss)
    if min(len(surface.features), len(surface.samples)) < 3:
        raise InputError("surface", "a fit needs at least three values each of M and N")
    wanted = surface.reducible[output].mean(axis=0)
    N = surface.samples / (np.log2(surface.samples) if per_phase else 1)
    log_M, log_N = np.log(surface.features)[:, None], np.log(N)

    def law(x: Array) -> Array:
        return np.asarray(np.exp(x[0] - x[1] * log_M) + np.exp(x[2] - x[3] * log_N))

    def errors(x: Array, kind: str) -> Array:
        if kind == "squares":
            return np.ravel(law(x) - wanted)
        floor = NOISE if kind == "huber" else 0
        return np.ravel(np.log((floor + law(x)) / (floor + wanted)))

    precise = {"xtol": 1e-12, "ftol": 1e-12, "gtol": 1e-14}
    best = least_squares(errors, [0, 0.5, 0, 0.5], args=("relative",), **precise).x
    if loss != "relative":
        robust = {"loss": "huber", "f_scale": _HUBER_WIDTH} if loss == "huber" else {}
        best = least_squares(errors, best, args=(loss,), **robust, **precise).x
    return Fit(float(best[1]), float(best[3]), float(np.abs(law(best) / wanted - 1).max()))
