"""The other two layers: the Gaussian one obeys the laws up to constants, and the aligned one escapes one."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sgdlaws.laws.predictions import power_law_of
from sgdlaws.laws.runs import Run, along_run
from sgdlaws.sim.experiments import Experiment, PowerLaw
from sgdlaws.sim.numerics.arithmetic import Array


@dataclass(frozen=True)
class Spectra:
    """Gaussian layers, a row for each seed. Every entry is divided by the rotated layer's value."""

    eigenvalues: Array  # μ_m
    diagonal: Array  # K_jj
    target: Array  # μ_m θ_m²
    banded_target: Array  # its sum over each band of modes
    bands: Array  # the first mode of each: 1, 4, 16 and so on
    approximation: Array


def gaussian_spectra(a: float, b: float, features: int, dimension: int, seeds: Iterable[int]) -> Spectra:
    """Each hypothesis of the rates, measured. The rotated layer that they are divided by has d = ∞."""
    rotated = PowerLaw(a=a, b=b, features=features, noise=0)
    law, rows = rotated.spectrum(), []
    risks = law.eigenvalues * law.target**2
    bands = 4 ** np.arange(max((features.bit_length() - 1) // 2, 1))  # the last takes all that remain
    for seed in seeds:
        problem = rotated.with_(layer="gaussian", dimension=dimension, seed=seed)
        spectrum, diagonal = problem.spectrum(), problem.geometry().covariance.diagonal()
        target = spectrum.eigenvalues * spectrum.target**2
        rows.append(
            (
                spectrum.eigenvalues / law.eigenvalues,
                diagonal / law.eigenvalues.mean(),
                target / risks,
                np.add.reduceat(target, bands - 1) / np.add.reduceat(risks, bands - 1),
                spectrum.approximation / law.approximation,
            )
        )
    eigenvalues, diagonals, targets, banded, approximations = map(np.array, zip(*rows, strict=True))
    return Spectra(eigenvalues, diagonals, targets, banded, bands, approximations)


def gaussian_runs(
    experiment: Experiment, ks: Iterable[float], seeds: Iterable[int], widening: int = 8
) -> Run:
    """`along_run` on Gaussian layers of dimension `widening` × M. The exact terms have a row for each seed.

    The laws are the rotated layer's. The three rounding terms come from the method "estimate".
    """
    ks, dimension = list(ks), widening * power_law_of(experiment)[0].features
    rotated = along_run(experiment.with_(layer="rotated", dimension=None), ks)
    runs = [along_run(experiment.with_(layer="gaussian", dimension=dimension, seed=n), ks, ()) for n in seeds]
    exact = {term: np.array([run.exact[term] for run in runs]) for term in rotated.exact}
    return Run(rotated.k, exact, rotated.leading)


def backward_shares(experiment: Experiment, ks: Iterable[float]) -> dict[str, Array]:
    """backward / (ρ_b · variance) at each k, on the "rotated" and the "aligned" layer, and those "k"."""
    ks, (bits,) = list(ks), experiment.training.backward_levels
    shares = {}
    for layer in ("rotated", "aligned"):
        run = along_run(experiment.with_(layer=layer, forward_bits=None), ks, ())
        shares[layer] = run.exact["backward"] / run.exact["variance"] * 4.0**bits
    return {"k": run.k, **shares}
