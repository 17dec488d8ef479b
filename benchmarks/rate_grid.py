"""How far apart the proved rates are on the rate grid. Exits with 1 if a target is missed."""

from collections.abc import Iterator
from itertools import count, product
from statistics import median

import numpy as np
from scipy.special import zeta

from sgdlaws import Experiment, rates
from sgdlaws.laws import experiment_at
from sgdlaws.laws.proved_rates import RATE_TERMS
from sgdlaws.laws.tables import Table

# The most that the median and the largest ratio may be.
TARGETS = {term: (1000, 1000) if term == "cross" else (20, 200) for term in RATE_TERMS}


def grid() -> Iterator[Experiment]:
    """Both passes have the fewest bits, 2 or more, that keep the gain g of their loop at 0.1 or less."""
    sizes = product((1.5, 2, 3), (2**8, 2**20, 2**40), (1, 8), (0, 0.01, 1), ("last", "uniform"))
    for a, M, B, noise, output in sizes:
        for b, k in product((1.3, a, a + 0.7), (16, M // 8)):
            lr = 1 / (4 * float(zeta(a)))
            bits = next(p for p in count(2) if 16.0**-p * lr * k**a / (B * M) <= 0.1)
            training = {"lr": lr, "batch": B, "output": output, "forward_bits": bits, "backward_bits": bits}
            yield experiment_at(k, a=a, b=b, features=M, noise=noise, **training)


def ratios(experiment: Experiment) -> dict[str, float]:
    found = rates(experiment).intervals
    return {term: x.ratio for term, x in found.items()}


def main() -> int:
    found = list(map(ratios, grid()))
    summary = {term: [pick(x[term] for x in found) for pick in (median, max)] for term in RATE_TERMS}
    rows = [[term, *(f"{x:.3g}" for x in each)] for term, each in summary.items()]
    print(Table([f"upper/lower in {len(found)} experiments", "median", "largest"], rows))
    return int(any(np.greater(summary[term], TARGETS[term]).any() for term in RATE_TERMS))


if __name__ == "__main__":
    raise SystemExit(main())
