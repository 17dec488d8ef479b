"""Monte Carlo estimates of the terms of the risk, from either simulator."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.simulators.coupling import coupled_processes
from sgdlaws.sim.simulators.fast import FastSimulator, require_resolved
from sgdlaws.sim.simulators.features import require_matrix
from sgdlaws.sim.simulators.precise import PreciseSimulator, working_digits
from sgdlaws.sim.simulators.tally import Tally, dominant_share
from sgdlaws.sim.simulators.workers import Tallies, read_workers, tally_runs
from sgdlaws.sim.stability import warn_if_unstable, warn_of_overflow
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, one_of, whole
from sgdlaws.sim.validation.limits import MAX_MATRIX_FEATURES, MAX_RUNS, Progress, require_at_most

if TYPE_CHECKING:
    from sgdlaws.sim.simulators.rows import Rows

_Simulator = FastSimulator | PreciseSimulator
EXTRAS = ("added", "served", "export", "changed", "lag")


@dataclass(frozen=True)
class Estimate:
    mean: float
    stderr: float


@dataclass(frozen=True)
class Simulation:
    """Each term is measured on its own, so the sums of `Risk` hold only within the errors."""

    bias: Estimate
    variance: Estimate
    rounding: Estimate
    excess: Estimate
    forward: Estimate | None  # these three only if the split by pass was asked for
    backward: Estimate | None
    cross: Estimate | None
    engine: str
    runs: int
    seed: int
    digits: int | None  # of the mpmath engine
    notes: tuple[str, ...]  # reasons to distrust an estimate, or to read it with care
    # Outside the theory `rounding` is only the mean squared distance from the unrounded output, and this,
    # which may be negative, is the excess less the unrounded run's.
    added: Estimate | None = None
    # These four only with weight_bits. The terms above are then the master's.
    served: Estimate | None = None  # the excess of the output taken of the served copies
    export: Estimate | None = None  # its squared distance from the master's output
    changed: Estimate | None = None  # the share of served weights that a step changes
    lag: Estimate | None = None  # steps since a served weight last changed, averaged over weights and steps

    @property
    def estimates(self) -> dict[str, Estimate]:
        """The terms that were measured, in the order of `Risk`."""
        terms = ("bias", "variance", "forward", "backward", "cross", "rounding", "excess")
        return {term: getattr(self, term) for term in terms if getattr(self, term) is not None}

    @property
    def extras(self) -> dict[str, Estimate]:
        """What was measured because the experiment is outside the theory."""
        return {term: getattr(self, term) for term in EXTRAS if getattr(self, term) is not None}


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
    rows: "Rows | None" = None,
) -> Simulation:
    """Measure the terms of the risk by running SGD with real stochastic rounding.

    `engine` is "fast" for float64, or "mpmath" for any precision, with `digits` to set its own.
    `split` also measures forward, backward and cross. `shared_copy` gives both passes the same rounded
    features, which biases the gradient. The result does not depend on the number of `workers`,
    which are joblib's: −1 means all, and `joblib.parallel_config` can send them to a Dask cluster.
    With `rows`, from `sgdlaws.data.read_rows`, the samples are drawn from them and not from a Gaussian.
    """
    if rows is not None:
        from sgdlaws.sim.simulators.rows import simulate_rows  # which imports this module

        options: dict[str, Any] = {"split": split, "shared_copy": shared_copy, "digits": digits}
        return simulate_rows(
            experiment, rows, engine, runs, seed, **options, workers=workers, progress=progress
        )
    engine, runs, seed = read_options(engine, runs, seed)
    workers = checked("workers", read_workers, workers)
    require_runnable(experiment, engine, runs, split, shared_copy, digits)
    simulator = (
        PreciseSimulator(experiment, split=split, shared_copy=shared_copy, digits=digits)
        if engine == "mpmath"
        else FastSimulator(experiment, split=split, shared_copy=shared_copy)
    )
    warn_if_unstable(experiment)

    tallies = tally_runs(simulator, runs, seed, workers, progress or (lambda fraction: None))
    return simulation_of(experiment, simulator, tallies, engine, runs, seed)


def simulation_of(
    experiment: Experiment, simulator: _Simulator, tallies: Tallies, engine: str, runs: int, seed: int
) -> Simulation:
    """The estimates and the notes for some finished runs."""
    estimates = {term: _estimate(tally) for term, tally in tallies.items()}
    squares = {term: e for term, e in estimates.items() if term not in ("added", "changed", "lag")}
    if any(estimate.mean == math.inf for estimate in estimates.values()):
        warn_of_overflow(experiment)
    return Simulation(
        bias=estimates["bias"],
        variance=estimates["variance"],
        rounding=estimates["rounding"],
        excess=estimates["excess"],
        forward=estimates.get("forward"),
        backward=estimates.get("backward"),
        cross=estimates.get("cross"),
        engine=engine,
        runs=runs,
        seed=seed,
        digits=simulator.digits,
        notes=(
            *experiment.training.caveats,
            *_distance_note(estimates),
            *_roundoff_note(squares, simulator, experiment.training.steps),
            *_heavy_tail_note(squares, tallies, runs),
        ),
        **{term: estimates.get(term) for term in EXTRAS},
    )


def read_options(engine: str, runs: int, seed: int) -> tuple[str, int, int]:
    return (
        checked("engine", one_of("fast", "mpmath"), engine),
        checked("runs", whole(2, MAX_RUNS), runs),
        checked("seed", whole(0), seed),
    )


def require_runnable(
    experiment: Experiment, engine: str, runs: int, split: bool, shared_copy: bool, digits: int | None
) -> None:
    """The refusals that need no work."""
    experiment.training.require_steppable()
    require_at_most("problem.features", experiment.problem.features, MAX_MATRIX_FEATURES, "for a simulation")
    if engine == "mpmath":
        PreciseSimulator.require_affordable(
            experiment, runs, split, working_digits(experiment, split, digits)
        )
    elif digits is not None:
        raise InputError("digits", "is only for the mpmath engine; the fast one is float64")
    else:
        FastSimulator.require_affordable(experiment, runs, split)
        require_resolved(experiment, split)
    coupled_processes(experiment, split, shared_copy)
    require_matrix(experiment.problem)


def _estimate(tally: Tally) -> Estimate:
    return Estimate(*tally.mean_and_stderr)


def _distance_note(estimates: dict[str, Estimate]) -> Iterator[str]:
    if "added" in estimates:
        yield (
            'Outside the theory, "rounding" is only the squared distance from the unrounded run. '
            'The change in the excess is "added".'
        )


def _roundoff_note(estimates: dict[str, Estimate], simulator: _Simulator, steps: int) -> Iterator[str]:
    if isinstance(simulator, FastSimulator):
        features = simulator.features
        variances, optimum, noise = features.variances, features.optimum, features.residual_variance
    else:
        geometry = simulator.geometry
        variances, optimum, noise = geometry.covariance.diagonal(), geometry.optimum, geometry.effective_noise
    roundoff = 2.0**-53 if simulator.digits is None else 10.0**-simulator.digits
    # The size of term that the simulator's own roundoff could make, adding up at random over the steps.
    floor = roundoff**2 * steps * float(variances @ optimum**2)
    # A zero is exact for a source of noise that is absent. For these it means that a difference vanished.
    present = {"bias", "variance"} if noise else {"bias"}
    lost = [term for term, e in estimates.items() if e.mean < 100 * floor and (e.mean or term in present)]
    if lost:
        yield (
            f"The simulator's own roundoff is comparable to {', '.join(lost)}. "
            "Use the mpmath engine, with more digits if need be."
        )


def _heavy_tail_note(estimates: dict[str, Estimate], tallies: Tallies, runs: int) -> Iterator[str]:
    if dominated := [term for term in estimates if tallies[term].is_dominated]:
        yield (
            f"One run makes over {dominant_share(runs):.0%} of {', '.join(dominated)}. "
            "With so heavy a tail, the mean and its standard error tend to come out too low."
        )
