"""Simulations on real rows, as points for a chart."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from sgdlaws.figures.measurements import Measured
from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.simulators.estimates import simulate_rows
from sgdlaws.sim.simulators.rows import Rows


def measure_rows(
    at: ArrayLike, experiments: Iterable[Experiment], rows: Rows, terms: Sequence[str], runs: int = 200
) -> dict[str, Measured]:
    """The terms of one experiment for each place in `at`, each with its own seed, and no skewness."""
    split = not {"forward", "backward", "cross"}.isdisjoint(terms)
    results = [
        simulate_rows(experiment, rows, runs=runs, seed=seed, split=split).estimates
        for seed, experiment in enumerate(experiments)
    ]
    places = np.asarray(at, dtype=float)
    return {
        term: Measured(
            places,
            np.array([result[term].mean for result in results]),
            np.array([result[term].stderr for result in results]),
            np.zeros_like(places),
        )
        for term in terms
    }
