"""Monte Carlo estimates of the terms of the risk, from either simulator."""

from typing import Any

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.simulators.fast import FastSimulator
from sgdlaws.sim.simulators.options import Options, read_request, read_workers
from sgdlaws.sim.simulators.precise import PreciseSimulator
from sgdlaws.sim.simulators.results import Engine, Simulation, report
from sgdlaws.sim.simulators.rows import Rows, require_rows, require_runnable_on_rows, residuals_of
from sgdlaws.sim.simulators.rows_engines import FastOnRows, PreciseOnRows
from sgdlaws.sim.simulators.workers import tally_runs
from sgdlaws.sim.stability import warn_if_unstable
from sgdlaws.sim.validation.fields import checked
from sgdlaws.sim.validation.limits import Progress


def simulate(
    experiment: Experiment,
    engine: str = "fast",
    runs: int = 200,
    seed: int = 0,
    *,
    split: bool = False,
    shared_copy: bool = False,
    digits: int | None = None,
    workers: int = 1,
    progress: Progress | None = None,
    rows: Rows | None = None,
) -> Simulation:
    """Measure the terms of the risk by running SGD with real stochastic rounding.

    `engine` is "fast" for float64, or "mpmath" for any precision, with `digits` to set its own.
    `split` also measures forward, backward and cross. `shared_copy` gives both passes the same rounded
    features, which biases the gradient. The result does not depend on the number of `workers`,
    which are joblib's: −1 means all, and `joblib.parallel_config` can send them to a Dask cluster.
    With `rows`, from `sgdlaws.data.read_rows`, the samples are drawn from them and not from a Gaussian.
    """
    workers = checked("workers", read_workers, workers)
    options = read_request(experiment, engine, runs, seed, split, shared_copy, digits)
    simulator = _simulator(experiment, options, rows)
    warn_if_unstable(experiment)
    tallies = tally_runs(simulator, options.runs, options.seed, workers, progress or (lambda fraction: None))
    return report(experiment, options, simulator, tallies)


def simulate_rows(
    experiment: Experiment,
    rows: Rows,
    engine: str = "fast",
    runs: int = 200,
    seed: int = 0,
    *,
    split: bool = False,
    shared_copy: bool = False,
    digits: int | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Simulation:
    """As `simulate`, but every sample is one of the `rows`, whose moments must be the experiment's.

    A real residual is uncorrelated with the features but not independent of them, so the excess need not be
    the sum of the other terms.
    """
    require_rows(rows)
    options = Options(engine, runs, seed, split, shared_copy, digits)
    return simulate(experiment, **options._asdict(), workers=workers, progress=progress, rows=rows)


def _simulator(experiment: Experiment, options: Options, rows: Rows | None) -> Engine:
    settings: dict[str, Any] = {"split": options.split, "shared_copy": options.shared_copy}
    if options.digits:
        settings["digits"] = options.digits
    if rows is None:
        return (PreciseSimulator if options.digits else FastSimulator)(experiment, **settings)
    require_runnable_on_rows(experiment, options.runs)
    residuals = residuals_of(experiment, rows)
    return (PreciseOnRows if options.digits else FastOnRows)(experiment, rows.features, residuals, **settings)
