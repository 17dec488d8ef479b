"""The exponents of the two power laws: eigenvalues i^−a, and the labels' variance along each mode, i^−b."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from sgdlaws.data.modes import Modes
from sgdlaws.data.shrinkage import EXPONENTS, shrinkage
from sgdlaws.sim.numerics.arithmetic import Array

LEVEL = 0.95
LEAST_MODES = 4
_STRAY = 1.5  # the factor from the best power law, beyond sampling error, at which the spectrum is none
_FALSE_ALARM = 1e-3
_MOST_TAILS = 3  # past this, a first-order correction means little
_B_GRID = np.linspace(-4, 20, 481)


@dataclass(frozen=True)
class Exponent:
    """An estimate and its 95% interval. An end that the data does not bound is None."""

    value: float
    lower: float | None
    upper: float | None
    power_law: bool  # False if the data contradicts every power law


@dataclass(frozen=True)
class Law:
    """A fitted law, what it expects of the sample on each fitted mode, and why to doubt it."""

    exponent: Exponent | None
    expected: Array
    notes: tuple[str, ...]


def fit_spectrum(modes: Modes, columns: int) -> tuple[Law, Array]:
    """The law of the eigenvalues, and the factor by which having few rows has changed each.

    The statistic is the slope on log axes, with weights 1/i so that every octave counts alike. The estimate
    is the a whose samples have that slope on average.
    """
    rows, count = modes.rows, modes.fitted
    index, logs = np.arange(1.0, count + 1), np.log(modes.eigenvalues[:count])
    weights = 1 / index / np.sum(1 / index)
    x = np.log(index) - weights @ np.log(index)
    contrast = -weights * x / (weights @ x**2)
    # With too few rows to show the rank, every column is taken to add a mode.
    sample = shrinkage(rows, columns if len(modes.eigenvalues) == rows - 1 else len(modes.eigenvalues), count)
    grid = np.linspace(0, EXPONENTS[-1], 81)
    # To first order the distortion is in proportion to E s_i² s_j², for two scores. Heavy tails raise that.
    squares = np.square(modes.scores[:, :count])
    pairs = np.mean(squares.sum(axis=1) ** 2) - np.einsum("ij,ij->", squares, squares) / rows
    tails = np.clip(pairs / (count * (count - 1)), 1, _MOST_TAILS)
    expected_slopes = np.maximum.accumulate(grid + tails * sample.at(grid) @ contrast)

    def exponent_with(slope: float) -> float:
        return float(np.interp(slope, expected_slopes, grid) + max(slope - expected_slopes[-1], 0))

    slope = float(contrast @ logs)
    a = exponent_with(slope)
    distortion = tails * sample.at(a)
    expected = distortion - a * x
    expected += weights @ (logs - expected)
    strays = logs - expected

    # A row moves log μ_i by its squared score over the number of rows, whatever its distribution.
    sampling = max(float(np.var(squares @ contrast)), 2 * contrast @ contrast) / (rows - 1)
    variance = sampling * (1 + sample.variance_share) + _misfit_variance(strays, weights, contrast)
    reach = stats.t.ppf((1 + LEVEL) / 2, rows - 2) * variance**0.5

    beyond = np.abs(strays) - 4 * np.sqrt(np.maximum(squares.var(axis=0), 2) / rows)
    lower, upper, worst = exponent_with(slope - reach), exponent_with(slope + reach), int(beyond.argmax())
    notes = []
    if beyond[worst] > np.log(_STRAY):
        side = "above" if strays[worst] > 0 else "below"
        notes.append(
            f"The spectrum is no power law: eigenvalue {worst + 1} is a factor of "
            f"{np.exp(abs(strays[worst])):.3g} {side} the best one. So a is only an average slope."
        )
    elif lower < 0.1 and a < 0.3:
        notes.append("The spectrum is no power law: it is flat, or nearly so.")
    exponent = Exponent(a, lower, upper, power_law=not notes)
    return Law(exponent, np.exp(expected), tuple(notes)), np.exp(distortion)


def _octaves(count: int) -> Array:
    """Where each starts. A last one that is less than half full joins the one before."""
    starts = 2 ** np.arange(count.bit_length()) - 1
    return starts[:-1] if len(starts) > 3 and count - starts[-1] < starts[-1] / 2 else starts


def _misfit_variance(strays: Array, weights: Array, contrast: Array) -> float:
    """What the slope would gain if each octave strayed at random, as far as these do."""
    starts = _octaves(len(strays))
    means = np.add.reduceat(weights * strays, starts) / np.add.reduceat(weights, starts)
    return float(means @ means / (len(starts) - 2) * np.sum(np.add.reduceat(contrast, starts) ** 2))


def fit_target(modes: Modes, labels: Array, shrunk: Array) -> Law:
    """The law of θ_i², the variance of the labels that mode i explains.

    One θ_i² says little, and the late ones are mostly noise, so a line through their logarithms would be far
    too flat. This maximises the likelihood of θ_i ~ N(0, c i^−b + σ²/rows), and profiles it over c.
    """
    rows, count = modes.rows, modes.fitted
    theta = labels @ modes.scores[:, :count] / rows
    residual = labels - modes.scores[:, :count] @ theta
    unit = float(labels @ labels) / rows
    floor = max(float(residual @ residual) / (rows - 1 - count) / rows / unit, 1e-26)
    energies, index = theta**2 / unit, np.arange(1.0, count + 1)

    background = floor + _leakage(modes.eigenvalues[:count], energies) / rows

    def best_at(exponents: Array) -> tuple[Array, Array]:
        """The least deviance at each b, and the variances that have it."""
        shapes = index ** -exponents[:, None] * shrunk
        shapes /= shapes.sum(axis=1, keepdims=True)
        log_c, reach = np.full(len(exponents), -12.0), 24.0
        for _ in range(7):  # ever finer grids, since the deviance need not be convex
            tried = log_c + np.linspace(-reach, reach, 7)[:, None]
            variances = np.exp(tried)[..., None] * shapes + background
            deviances = (np.log(variances) + energies / variances).sum(axis=2)
            best = deviances.argmin(axis=0), np.arange(len(exponents))
            log_c, reach = tried[best], reach / 3
        return deviances[best], variances[best]

    profile = np.concatenate([best_at(part)[0] for part in np.array_split(_B_GRID, 1 + count // 32)])
    if count * np.log(floor) + energies.sum() / floor - profile.min() < stats.chi2.isf(_FALSE_ALARM, 2):
        return Law(None, np.empty(0), ("The features explain too little of the labels to fit b.",))

    fine = _B_GRID[profile.argmin()] + np.linspace(-0.05, 0.05, 21)
    deviances, candidates = best_at(fine)
    best = deviances.argmin()
    b, variances = float(fine[best]), candidates[best]
    # Only the modes above the noise inform, and with few of them the χ² limit would be too narrow.
    informative = float(np.sum((1 - background / variances) ** 2))
    limit = deviances[best] + stats.chi2.ppf(LEVEL, 1) * (1 + 2 / max(informative, 2))
    lower = _crossing(_B_GRID, profile - limit, b)
    upper = _crossing(_B_GRID[::-1], profile[::-1] - limit, b)

    starts = _octaves(count)
    sizes, sums = np.diff([*starts, count]), np.add.reduceat(energies / variances, starts)
    # A small θ² is common, so an octave's shortfall counts only if the octave has several modes.
    tails = np.minimum(stats.chi2.sf(sums, sizes), np.where(sizes > 3, stats.chi2.cdf(sums, sizes), 1))
    ratios = sums / sizes
    off = (tails < _FALSE_ALARM / (2 * len(starts))) & ((ratios > _STRAY) | (ratios < 1 / _STRAY))
    notes = []
    if off.any():
        n = int(np.where(off, tails, 1).argmin())
        notes.append(
            f"The target is no power law: modes {starts[n] + 1} to {starts[n] + sizes[n]} hold "
            f"{ratios[n]:.2g} times what the best one gives them. So b is only an average slope."
        )
    return Law(Exponent(b, lower, upper, power_law=not notes), variances * unit, tuple(notes))


def _leakage(eigenvalues: Array, energies: Array) -> Array:
    """The rows times what each mode takes from much earlier ones, as a sample's eigenvectors tilt."""
    leaked = np.zeros(len(energies))
    for i, eigenvalue in enumerate(eigenvalues):
        earlier = eigenvalues[: (i + 1) // 2]
        gaps = np.maximum(earlier - eigenvalue, earlier / 2)
        leaked[i] = energies[: len(earlier)] @ (eigenvalue / gaps) ** 2
    return leaked


def _crossing(grid: Array, excess: Array, best: float) -> float | None:
    """Where `excess` first falls to zero, or None if it starts below."""
    inside = np.flatnonzero(excess <= 0)
    if not len(inside):  # the interval is narrower than the grid
        return best + float(grid[0] - grid[1])
    n = inside[0]
    return float(np.interp(0, excess[[n, n - 1]], grid[[n, n - 1]])) if n else None
