"""Whether the rows are far from the Gaussian ones that the theory assumes.

A departure counts only if it is both large and beyond chance, since many rows make any departure significant.
"""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import stats

from sgdlaws.data.columns import shortened
from sgdlaws.data.modes import Modes
from sgdlaws.sim.numerics.arithmetic import Array

LEAST_ROWS = 30
_FALSE_ALARM = 1e-4  # of each test, over all the columns
_LEADING_MODES = 8
_FAR = 1.0  # in skewness or kurtosis; a uniform variable's kurtosis is 1.2 from the Gaussian's
_NOISE_FACTOR = 1.2


def departures(features: Array, names: Sequence[str], modes: Modes, residuals: Array | None) -> list[str]:
    """One sentence for each way in which the data is far from Gaussian."""
    leading = modes.scores[:, :_LEADING_MODES]
    found = [
        *_shapes(features, [shortened(name) for name in names], "columns"),
        *_shapes(leading, [f"mode {n + 1}" for n in range(leading.shape[1])], "leading modes"),
    ]
    if residuals is not None:
        found += _uneven_noise(modes, residuals)
    return [f"Far from Gaussian: {sentence}" for sentence in found]


def _shapes(columns: Array, names: Sequence[str], kind: str) -> Iterator[str]:
    count, odd = len(names), []
    for name, column in zip(names, columns.T, strict=True):
        z = column / np.abs(column).max()
        z /= z.std()
        skewness, kurtosis = float(np.mean(z * z * z)), float(np.mean(np.square(z * z)))
        skewed = abs(skewness) > _FAR and stats.skewtest(z).pvalue < _FALSE_ALARM / count
        # A column with two even values has so low a kurtosis that the test has no answer.
        tailed = abs(kurtosis - 3) > _FAR and (
            kurtosis < 1.1 or stats.kurtosistest(z).pvalue < _FALSE_ALARM / count
        )
        if skewed or tailed:
            odd.append((abs(np.log(kurtosis / 3)) + abs(skewness), name, skewness, kurtosis))
    if odd:
        _, name, skewness, kurtosis = max(odd)
        yield (
            f"{len(odd):,} of the {count:,} {kind}. The worst is {name}, with skewness {skewness:.1f} "
            f"and kurtosis {kurtosis:.1f}, where a Gaussian has 0 and 3."
        )


def _uneven_noise(modes: Modes, residuals: Array) -> Iterator[str]:
    """In a long average, the variance term is in proportion to E[residual² ‖whitened row‖²]."""
    rows, count = modes.rows, modes.fitted
    lengths = np.einsum("ij,ij->i", modes.scores[:, :count], modes.scores[:, :count])
    # A fit pulls the residuals of long rows towards zero, by their leverage.
    squares = residuals**2 / np.maximum(1 - (lengths + 1) / rows, 1e-9)
    products = (squares / squares.mean() - 1) * (lengths / count - 1)
    factor, error = 1 + products.mean(), products.std() / rows**0.5
    if abs(factor - 1) > 4 * error and not 1 / _NOISE_FACTOR < factor < _NOISE_FACTOR:
        yield (
            "the size of the residual depends on the features, "
            f"which makes the variance of a long average about {factor:.2g} times the predicted one."
        )
