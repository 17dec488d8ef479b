"""The least budget whose best run reaches a given error."""

import math
from fractions import Fraction

from sgdlaws.planning.budgets import MOST_COMPUTE, Spender, Spent
from sgdlaws.planning.descent import FLOOR

_SLACK = 4e-3  # in ln compute
_LONGEST_STRIDE = 25.0


def cheapest(spender: Spender, tolerance: float) -> Spent:
    """The secant method on log error against log budget. If none suffices, it ends on the largest."""
    least, most, unit = spender.least_budget, Fraction(MOST_COMPUTE), spender.quantum
    short: Spent | None = None  # the dearest that misses
    enough: Spent | None = None  # the cheapest that suffices
    budget, path = min(least * 10**4, most), list[tuple[float, float]]()
    while True:
        spent = spender.spend(budget)
        if spent.best.error <= tolerance:
            enough = spent
        else:
            short = spent
        low, high = short.budget + unit if short else least, enough.budget - unit if enough else most
        if low > high or (short and enough and math.log(enough.budget / short.budget) < _SLACK):
            return enough or spent

        x, miss = math.log(budget), math.log(max(spent.best.error, FLOOR) / tolerance)
        slope = (miss - path[-1][1]) / (x - path[-1][0]) if path and x != path[-1][0] else -0.3
        path.append((x, miss))
        # Each step goes a little past the root, so that the next closes the bracket.
        stride = min(abs(miss / min(slope, -1e-9)) + _SLACK / 3, _LONGEST_STRIDE)
        wish = x + (-stride if spent is enough else stride)
        if short and enough:
            left, right = math.log(short.budget), math.log(enough.budget)
            is_stalling = len(path) > 3 and abs(miss) > abs(path[-3][1]) / 2
            if is_stalling or not left < wish < right:
                wish = (left + right) / 2
        budget = min(max(round(Fraction(math.exp(wish)) / unit) * unit, low), high)
