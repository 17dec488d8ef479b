"""Print a table of docs/reference/timings.md. Set OPENBLAS_NUM_THREADS=1 to time one core."""

import time
from functools import partial

import sgdlaws

BASE = sgdlaws.Experiment(
    problem=sgdlaws.PowerLaw(a=2, b=1.5, features=64, noise=1),
    training=sgdlaws.Training(steps=2000, lr=0.1, forward_bits=4, backward_bits=4, output="uniform"),
)
CASES = [
    ("diagonal", BASE, 1),
    ("diagonal", BASE.with_(features=4096), 1),
    ("dense", BASE, 1),
    ("dense", BASE.with_(features=256, steps=200), 1),
    ("mpmath", BASE.with_(features=2, steps=50), 100),
    ("mpmath", BASE.with_(features=8, batch=4, steps=50), 20),
    ("mpmath", BASE.with_(batch=4, steps=100), 5),
]


def microseconds_a_step(engine: str, experiment: sgdlaws.Experiment, runs: int) -> float:
    if engine == "mpmath":
        work = partial(sgdlaws.simulate, engine=engine, runs=runs)
    else:
        work = partial(sgdlaws.risk, method=engine)
    work(experiment.with_(steps=2))  # fills the caches of the rounding integrals
    start = time.process_time()
    work(experiment)
    return (time.process_time() - start) * 1e6 / (runs * experiment.training.steps)


if __name__ == "__main__":
    print("| engine | M | B | µs a step |\n|---|---|---|---|")
    for engine, experiment, runs in CASES:
        cost = float(f"{microseconds_a_step(engine, experiment, runs):.2g}")
        print(f"| {engine} | {experiment.problem.features} | {experiment.training.batch} | {cost:g} |")
