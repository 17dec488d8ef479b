"""How far apart `bounds` is on random experiments of every size. Exits with 1 if it misses its target."""

import sys
from random import Random
from statistics import median
from typing import Any

from sgdlaws import Experiment, PowerLaw, bounds
from sgdlaws.bounding.results import TERMS
from sgdlaws.laws.tables import Table
from sgdlaws.sim.numerics.spectra import power_sum

TARGET, COUNTED = 30, 1e-9  # for the terms that are above that share of the initial risk


def drawn(layer: str, seed: int) -> Experiment:
    """With η ≤ 1/(4 tr K), and the fewest bits past a random pair that keep the loop's gain g ≤ 0.1."""
    random = Random(seed)
    a, M = random.uniform(1.2, 3), 2 ** random.randint(1, 6 if layer == "gaussian" else 40)
    settings: dict[str, Any] = {"a": a, "b": random.uniform(1.1, a + 2), "features": M, "layer": layer}
    settings["dimension"] = 4 * M if layer == "gaussian" else random.choice([M, None])
    problem = PowerLaw(**settings, noise=random.choice([0, 1e-6, 0.01, 1, 100]))
    trace = problem.spectrum().eigenvalues.sum() if layer == "gaussian" else power_sum(a, 0, M, 53)
    lr, batch = random.choice([1, 0.1]) / (4 * float(trace)), random.choice([1, 8])
    steps = int(10 ** random.uniform(1, 3.6 if layer == "gaussian" else 15))
    bits = [random.choice([1, 2, 4, 8]) for _ in range(2)]
    while 4.0 ** -sum(bits) * lr * min(lr * steps, float(M) ** a) / (batch * M) > 0.1:
        bits[random.randrange(2)] += 1
    training = {"steps": steps, "batch": batch, "forward_bits": bits[0], "backward_bits": bits[1]}
    training |= {"lr": random.choice([lr, {"schedule": "linear", "peak": lr}])}
    return Experiment(problem=problem, training=training | {"output": random.choice(["last", "uniform"])})


def ratios(experiment: Experiment) -> dict[str, float]:
    least = COUNTED * float(power_sum(experiment.problem.b, 0, experiment.problem.features, 53))
    return {
        term: x.ratio
        for term, x in bounds(experiment).intervals.items()
        if x.upper is None or x.upper > least
    }


def main(count: int = 200) -> int:
    rows, missed = [], False
    for layer in ("rotated", "aligned", "gaussian"):
        found = [ratios(drawn(layer, seed)) for seed in range(count)]
        columns = [[each[term] for each in found if term in each] for term in TERMS]
        rows.append([layer, *(f"{median(x):.3g}, {max(x):.3g}" for x in columns)])
        missed |= max(map(max, columns)) > TARGET
    print(Table(["upper / lower: median, largest", *TERMS], rows))
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main(*map(int, sys.argv[1:])))
