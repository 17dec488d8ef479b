"""The deterministic equivalent of a power law behind a Gaussian layer: its spectrum with no draw.

With λ_i = i^−a and any ω, let z = ω (1 − Σ_i λ_i/(λ_i − ω) / M). As M grows, the modes of K obey

    Σ μ/(μ − z)    = Σ_i λ_i/(λ_i − ω)
    Σ μθ²/(μ − z)  = Σ_i i^−b [ω/(λ_i − ω) + ν/(λ_i + ν)] / z

where z = 0 at ω = −ν. Choosing ω first gives both with no error from solving for it. A few hundred weighted
nodes with the same two transforms then stand for the modes.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq, nnls
from scipy.special import expit

from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.numerics.quadrature import DISCRETE_BELOW, range_rule

_UNLEARNED = 1e-50  # no run of 1e40 steps tells a smaller eigenvalue from zero
_FINE, _COARSE = 0.45, 0.8  # between the nodes, in ln μ
_LEADING = 12  # modes that may stand apart, and so get nodes of their own
_NEAR, _MOST_MOVES = 0.4, 20  # in ln z; the fit needs its points only roughly in place
_FEWEST = 1e-12  # modes in a node that the fit gave only risk


@dataclass(frozen=True)
class Equivalent:
    """Nodes in place of modes. Their arrays are read-only, since a cache shares them."""

    eigenvalues: Array  # descending
    counts: Array  # how many modes each stands for
    risks: Array  # Σ μθ² over those modes
    approximation: float


class Population:
    """The directions of the data, as a quadrature, and how much of each the layer's features span."""

    def __init__(self, a: float, b: float, features: int, dimension: int | None) -> None:
        self.features = M = float(features)
        # Past `far` the layer sees a direction only in proportion to its eigenvalue, so one node will do.
        far = max(int(M * 1e7 ** (1 / a) / min(a - 1, 1)), DISCRETE_BELOW)
        whole = dimension is not None and dimension <= far
        index, self.counts = range_rule(1, (dimension if dimension and whole else far) + 1, 4 / a)
        self.risks = self.counts * index**-b
        if not whole:
            start, span = far + 0.5, math.log(dimension + 1) - math.log(far + 1) if dimension else math.inf
            count, risk = (start * -math.expm1((1 - power) * span) / (power - 1) for power in (a, b))
            index, self.counts = np.append(index, start), np.append(self.counts, count)
            self.risks = np.append(self.risks, risk * start**-b)

        logs = -a * np.log(index)  # the eigenvalues themselves may underflow
        log_ridge = -math.inf
        if dimension != features and self.counts.sum() > M:
            log_ridge = brentq(lambda x: self.counts @ expit(logs - x) - M, logs[-1] - 80, 40, xtol=1e-13)
        self.eigenvalues, self.ridge = np.exp(logs), math.exp(log_ridge)
        self.spanned = expit(logs - log_ridge)
        self.approximation = float(self.risks @ expit(log_ridge - logs))

    def transforms(self, heights: Array) -> tuple[Array, Array, Array]:
        """Points z near i × each height, and the two transforms there, in forms that do not cancel."""
        shift = 1j * heights  # ω + ν
        for _ in range(_MOST_MOVES):
            omega = shift - self.ridge
            resolvents = 1 / (self.eigenvalues - omega[:, None])
            slope = -omega * (resolvents @ (self.counts * self.spanned)) / self.features
            z = shift * slope
            miss = np.log(1j * heights / z)
            if np.abs(miss).max() < _NEAR:
                break
            # z goes as a power of the shift that is between 1 and 2.
            shift = shift * np.exp(np.where(np.abs(miss) < _NEAR, 0, miss / 2))
        return (
            z,
            resolvents @ (self.counts * self.eigenvalues),
            resolvents @ (self.risks * self.spanned) / slope,
        )

    def edges(self) -> tuple[float, float]:
        """The least and the greatest eigenvalue, where z(ω) turns back on the real axis."""
        lam, M = self.eigenvalues, self.features

        def slope(omega: float) -> float:
            return float(1 - self.counts @ (lam / (lam - omega)) ** 2 / M)

        def z(omega: float) -> float:
            return float(
                -omega * (omega + self.ridge) * (self.counts * self.spanned) @ (1 / (lam - omega)) / M
            )

        greatest = z(1 + math.exp(brentq(lambda x: slope(1 + math.exp(x)), -math.log(2 * M) / 2, 5)))
        least = 1e-4 * lam[-1] / M**2  # a square layer has no gap at zero, but 1% of a mode below this
        if self.ridge > _UNLEARNED and slope(-1e-9 * self.ridge) < 0:
            least = z(-self.ridge * brentq(lambda share: slope(-share * self.ridge), 1e-9, 1))
        return least, greatest


@lru_cache(maxsize=256)
def equivalent(a: float, b: float, features: int, dimension: int | None, coarse: bool = False) -> Equivalent:
    population = Population(a, b, features, dimension)
    least, greatest = population.edges()
    spacing = _COARSE if coarse and features > 100 else _FINE  # a narrow layer has few nodes anyway
    nodes = _candidates(population, least, greatest, spacing)
    lowest = max(least / 20 if population.ridge else least * 20, 50 * _UNLEARNED)
    heights = np.exp(np.arange(math.log(lowest), math.log(20 * greatest), spacing))
    z, of_counts, of_risks = population.transforms(heights)
    kernel = (1 / (nodes - z[:, None])).imag
    counts = _fit(np.vstack([kernel * nodes / of_counts.imag[:, None], np.ones_like(nodes) / features]))
    risks = _fit(kernel / of_risks.imag[:, None])
    used = (counts > 0) | (risks > 0)
    arrays = nodes[used], np.maximum(counts[used], _FEWEST), risks[used]
    for array in arrays:
        array.flags.writeable = False
    return Equivalent(*arrays, population.approximation)


def _candidates(population: Population, least: float, greatest: float, spacing: float) -> Array:
    """Even in ln μ, and closer where the spectrum ends or a leading mode lies."""
    low = max(least, _UNLEARNED)
    even = np.geomspace(low, greatest, max(math.ceil(math.log(greatest / low) / spacing), 8))
    width = min(population.features**-0.5, _FINE / 2)
    leading = np.outer(population.eigenvalues[:_LEADING], [1 - width, 1 + width]).ravel()
    inside = [x for x in (*leading, low * 1.05, low * 1.2) if low < x < greatest]
    return np.unique([*even, *inside, *([_UNLEARNED**2] if least < low else [])])[::-1]


def _fit(rows: Array) -> Array:
    """The weights, none negative, that bring every row's sum nearest to 1."""
    scales = np.linalg.norm(rows, axis=0)
    return np.asarray(nnls(rows / scales, np.ones(len(rows)), maxiter=100 * rows.shape[1])[0] / scales)
