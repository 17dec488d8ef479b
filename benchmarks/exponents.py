"""Measure the compute-optimal exponents on the exact frontier, beside the formula.

python benchmarks/exponents.py      (about two minutes)
"""

import numpy as np
import sympy as sp
from threadpoolctl import threadpool_limits

import sgdlaws
from sgdlaws.derivations.model.exponents import exponent
from sgdlaws.laws.phases import REGIMES
from sgdlaws.planning import frontier
from sgdlaws.sim.experiments import describe_bits

LATE, EARLY = (1e34, 1e40), np.geomspace(1e4, 1e7, 4)
TARGET = 0.002
# Each is (a, b, bits). The first are two in each phase; the others are where the law sets in late.
SETTLED = [("3", "1.4", 2), ("2", "1.5", 2), ("1.5", "2.2", 2), ("2", "2.6", 2)]
UNSETTLED = [
    ("2", "2", 2),
    ("2", "1.97", 2),
    ("2", "1.9", 2),
    ("2", "2.1", 2),
    ("3", "1.4", 11),
    ("1.5", "2.2", 11),
]


def experiment(a, b, bits, regime):
    """The features and the rate given here are never used."""
    forward, backward = (bits if rounded else None for rounded in REGIMES[regime])
    return sgdlaws.Experiment(
        problem={"a": a, "b": b, "features": 1, "noise": 1},
        training={
            "steps": 1,
            "lr": 1,
            "forward_bits": forward,
            "backward_bits": backward,
            "output": "uniform",
        },
    )


def formula(a, b, regime):
    return float(exponent(sp.Rational(a), sp.Rational(b), *REGIMES[regime]))


def has_logarithm(a, b, regime):
    return regime == "both" and float(b) < float(a)


def row(a, b, bits, regime, early):
    given, expected = experiment(a, b, bits, regime), formula(a, b, regime)
    late = frontier(given, LATE)
    slope = late.fitted_slope(logarithm=has_logarithm(a, b, regime))
    measured = f"{slope:.4f}" + (f" ({late.fitted_slope():.4f})" if has_logarithm(a, b, regime) else "")
    remarks = ["misses"] * (abs(slope - expected) > TARGET) + ["capped"] * any(
        plan.capped for plan in late.plans
    )
    cells = [
        f"{a}, {b}",
        describe_bits(bits),
        regime,
        f"{expected:.4f}",
        measured,
        ", ".join([f"{slope - expected:+.4f}", *remarks]),
    ]
    return cells + ([f"{frontier(given, EARLY).fitted_slope():.4f}"] if early else [])


def main():
    for points, early in ((SETTLED, True), (UNSETTLED, False)):
        headings = ["a, b", "bits", "rounded", "formula", "measured", "difference"] + ["early fit"] * early
        print("\n| " + " | ".join(headings) + " |\n" + "|---" * len(headings) + "|")
        for point in points:
            for regime in (
                REGIMES
                if early
                else ("nothing", "backward", "both")
                if point[2] == 2
                else ("backward", "both")
            ):
                print("| " + " | ".join(map(str, row(*point, regime, early))) + " |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
