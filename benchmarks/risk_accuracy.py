"""Print the accuracy tables of docs/reference/exact-risk.md, against the step-by-step recursions."""

import argparse
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from sgdlaws import Experiment, Explicit, PowerLaw, learning_curve
from sgdlaws.sim.experiments import Piecewise
from sgdlaws.sim.moments.recursion import PARTS
from sgdlaws.sim.stability import stability_threshold

SMOOTH = ("linear", "cosine", "power", "wsd")


@cache
def terms_along_curve(experiment: Experiment, method: str) -> np.ndarray:
    horizons = [experiment.training.steps] if method == "leap" else None
    curve = learning_curve(experiment, horizons, method=method)
    return np.array([curve.term(part) for part in PARTS])


def errors(experiment: Experiment, method: str, reference: str) -> np.ndarray:
    """The worst relative error of each term along the learning curve, or for "leap" at its last point."""
    found = terms_along_curve(experiment, method)
    exact = terms_along_curve(experiment, reference)[:, -found.shape[1] :]
    return (np.abs(found - exact) / (exact + 1e-250)).max(axis=1)


def random_training(problem: Any, steps: int, smooth: bool, random: np.random.Generator) -> Experiment:
    def pick(*options: Any) -> Any:
        return options[random.integers(len(options))]

    base = Experiment(problem=problem, training={"steps": steps, "lr": 0, "batch": pick(1, 1, 8, 1000)})
    peak = stability_threshold(base) * pick(0.003, 0.1, 0.5, 0.8)
    lr = pick(peak, peak, Piecewise(values=[peak, peak / 30, peak / 2], at=[0.3, 0.9]))
    if smooth:
        name = pick(*SMOOTH)
        extra = {"power": {"exponent": pick(0.3, 3.5)}, "wsd": {"decay": 0.2}}.get(name, {})
        lr = {"schedule": name, "peak": peak, "warmup": pick(0, 0.1), **extra}
    output = pick({"output": "last"}, {"output": "uniform"}, {"output": "tail", "tail_from": steps // 2})
    forward, backward = (pick(2, 4, 4, 8, Piecewise(values=[2, 8], at=[0.6])) for _ in range(2))
    return base.with_(lr=lr, forward_bits=forward, backward_bits=backward, **output)


def closed_cases(count: int, smooth: bool) -> Iterator[Experiment]:
    random = np.random.default_rng(int(smooth))
    for _ in range(count):
        problem = PowerLaw(
            a=random.choice([1.1, 1.5, 2, 3, 6]),
            b=random.choice([1.1, 1.5, 2.5, 4, 12]),
            features=random.choice([1, 16, 100, 1024, 2048]),
            layer=random.choice(["rotated", "aligned"]),
            noise=random.choice([0, 1]),
        )
        yield random_training(problem, random.choice([700, 3000]), smooth, random)


def open_cases(count: int, explicit: bool) -> Iterator[Experiment]:
    random = np.random.default_rng(2 + explicit)
    for seed in range(count):
        M, a, b = int(random.choice([8, 24, 48])), random.choice([1.5, 2, 3]), random.choice([1.3, 2, 3])
        noise = random.choice([0.01, 1])
        M = 192 if seed % 12 == 11 else M  # a few large ones, which take most of the time
        problem: Any = PowerLaw(
            a=a, b=b, features=M, noise=noise, layer="gaussian", dimension=8 * M, seed=seed
        )
        if explicit:
            # Neighbours are correlated, and the features' scales differ.
            scales, index = np.exp(random.normal(size=M)), np.arange(M)
            K = random.choice([0.3, 0.9]) ** np.abs(index[:, None] - index) * np.outer(scales, scales)
            problem = Explicit(covariance=K, optimum=random.normal(size=M), noise=noise)
        yield random_training(problem, random.choice([400, 1500]), bool(seed % 2), random)


def main(cases: int = 24) -> None:
    print(f"| method | on | {' | '.join(PARTS)} |\n{'|---' * (2 + len(PARTS))}|")
    for method, reference, label, experiments in [
        ("collocation", "diagonal", "piecewise-constant rates", closed_cases(cases, smooth=False)),
        ("collocation", "diagonal", "smooth schedules", closed_cases(cases, smooth=True)),
        ("leap", "diagonal", "piecewise-constant rates", closed_cases(cases, smooth=False)),
        ("estimate", "dense", "Gaussian layers", open_cases(cases, explicit=False)),
        ("estimate", "dense", "explicit covariances", open_cases(cases, explicit=True)),
    ]:
        table = np.array([errors(experiment, method, reference) for experiment in experiments])
        cells = (f"{np.median(column):.1e}, {column.max():.1e}" for column in table.T)
        print(f"| {method} | {label} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=24, help="random experiments a row")
    main(parser.parse_args().cases)
