"""A problem with a few outlier channels, on which a narrow exponent starts to matter."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sgdlaws.comparing.formats import compare
from sgdlaws.sim.experiments import Experiment, Explicit, Training
from sgdlaws.sim.experiments.precisions import bits_of, read_rounding
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import Estimate, round_tensor

FEATURES, BATCH = 128, 4
OUTLIERS = [0, 64]  # so they spoil two of four blocks of 32, and two of eight blocks of 16


def deviations(size: float) -> Array:
    scales = np.ones(FEATURES)
    scales[OUTLIERS] = size
    return scales


def outlier_experiment(size: float) -> Experiment:
    """Independent channels that all carry the same signal, of which two are `size` times as large.

    Those force the rate down, so the run grows until it learns the others equally well at every size.
    """
    scales, slowness = deviations(size), 4 * (size**2 + FEATURES / BATCH)
    problem = Explicit(
        covariance=np.diag(scales**2).tolist(), optimum=(FEATURES**-0.5 / scales).tolist(), noise=1
    )
    training = Training(steps=round(4 * slowness), batch=BATCH, lr=1 / slowness, output="uniform")
    return Experiment(problem=problem, training=training)


def _squared_errors(z: Array, format: Any) -> Array:
    """Averaged exactly over a stochastic rounding: sampling would miss a tiny value's rare jump upwards."""
    high, low = (round_tensor(z, format, uniform) for uniform in (0, np.nextafter(1, 0)))
    return np.asarray(np.where(high == low, (z - low) ** 2, (z - low) * (high - z)))


def error_ratio(size: float, format: Any, batches: int = 100, seed: int = 0) -> float:
    """The mean squared error of rounding an ordinary channel once, over that with an unbounded exponent."""
    source, bits = np.random.default_rng(seed), bits_of(read_rounding(format))
    errors = np.zeros((2, FEATURES))
    for _ in range(batches):
        z = source.standard_normal((BATCH, FEATURES)) * deviations(size)
        errors += [_squared_errors(z, way).sum(axis=0) for way in (format, bits)]
    real, ideal = np.delete(errors, OUTLIERS, axis=1).sum(axis=1)
    return float(real / ideal)


def distance_ratios(sizes: Sequence[float], formats: Sequence[str], runs: int) -> dict[str, list[Estimate]]:
    """For each format, `compare`'s ratio at each size."""
    columns = [
        compare(outlier_experiment(size), formats, runs=runs, theory=False, causes=False).outcomes
        for size in sizes
    ]
    return {
        name: [column[n].ratio or Estimate(np.nan, np.nan) for column in columns]
        for n, name in enumerate(formats)
    }
