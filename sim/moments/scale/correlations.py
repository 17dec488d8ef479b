"""x̄, the mean entry of X on a rotated layer of any size.

Mehler's series needs only the moments of the correlations, which are the Hadamard transform of the spectrum.
The leading modes decide them: the others change a correlation by a small amount of known variance.
"""

from functools import lru_cache

import numpy as np

from sgdlaws.sim.moments.forms import nearest_power_of_two
from sgdlaws.sim.moments.sawtooth import MAX_MEHLER_ORDER, hermite_series, product_mean
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.numerics.quadrature import range_rule
from sgdlaws.sim.numerics.spectra import hadamard_transform

_LEADING = 2**14
_ORDERS = np.arange(0, MAX_MEHLER_ORDER + 3, 2)  # one more than is summed, for the remainder


def mean_product(
    a: float, features: int, variance: float, forward_bits: int, backward_bits: int
) -> tuple[float, float]:
    """x̄ for features of this variance, and an estimate of its relative error."""
    size = nearest_power_of_two(features)
    leading = min(size, _LEADING)
    trace, rest, rest_squares = _traces(a, leading, size)
    # Features that no leading mode tells apart are 1/leading of all, and one of them is the feature itself.
    alike = 1 / leading - 1 / size
    moments = (_moments(a, leading) + alike) * (trace / (trace + rest)) ** _ORDERS
    moments[1] += rest_squares / (trace + rest) ** 2

    (backward, backward_tail), (forward, forward_tail) = (
        hermite_series(variance, bits, MAX_MEHLER_ORDER) for bits in (backward_bits, forward_bits)
    )
    same = product_mean(variance, forward_bits, backward_bits)
    mean = (backward * forward) @ moments[:-1] + same / size
    if not mean > 0:
        return 0.0, 0.0
    return float(mean), float((moments[-1] * backward_tail * forward_tail + alike * same) / mean)


def _traces(a: float, leading: int, size: int) -> tuple[float, float, float]:
    """Σ μ over the leading modes, then Σ μ and Σ μ² over the others."""
    trace = float(np.sum(np.arange(1.0, leading + 1) ** -a))
    if size == leading:
        return trace, 0.0, 0.0
    index, counts = range_rule(leading + 1, size + 1, 4)
    return trace, float(counts @ index**-a), float(counts @ index ** (-2 * a))


@lru_cache(maxsize=256)
def _moments(a: float, size: int) -> Array:
    """Σ ρ^n / size over the correlations of one feature with the others, for each even n."""
    row = hadamard_transform(np.arange(1.0, size + 1) ** -a)
    squares = np.sort((row[1:] / row[0]) ** 2)
    powers, sums = np.ones_like(squares), []
    for _ in _ORDERS:
        sums.append(powers.sum() / size)
        negligible = np.searchsorted(powers, 1e-20)
        squares = squares[negligible:]
        powers = powers[negligible:] * squares
    return np.array(sums)
