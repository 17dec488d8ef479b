"""`sweep`: the points that a file does not hold yet, shared among joblib's workers."""

import os
import warnings
from collections.abc import Generator
from contextlib import closing, nullcontext
from importlib.metadata import version

from joblib import delayed
from threadpoolctl import threadpool_limits

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.optimizers import Optimizer
from sgdlaws.sim.experiments.problems import is_typical
from sgdlaws.sim.moments import risk
from sgdlaws.sim.simulators.estimates import simulate
from sgdlaws.sim.simulators.options import Options, read_workers
from sgdlaws.sim.simulators.workers import parallel
from sgdlaws.sim.sweeps.journal import open_journal
from sgdlaws.sim.sweeps.points import Grid, Point, at_point, read_points
from sgdlaws.sim.sweeps.table import RESULTS, TERMS, Row, Table, added_by, identity
from sgdlaws.sim.validation.errors import InputError, StabilityWarning
from sgdlaws.sim.validation.fields import checked
from sgdlaws.sim.validation.limits import Progress
from sgdlaws.turns import TURN

_Outcome = tuple[int, Row | InputError, list[str]]


def sweep(
    experiment: Experiment,
    grid: Grid,
    out: str | os.PathLike[str] | None = None,
    *,
    engine: str = "fast",
    runs: int = 200,
    seed: int = 0,
    split: bool = False,
    shared_copy: bool = False,
    digits: int | None = None,
    label: str | None = None,
    workers: int = 1,
    progress: Progress | None = None,
) -> Table:
    """`simulate` at each point of a grid, as a table with a row a point.

    `grid` maps names to lists of values, for every combination of them, or lists the points as dicts.
    A tuple of names takes each value together. The names are the table's: the experiment's fields, with
    `layer_seed` for the layer's seed, and the options here from `engine` to `label`.

    `out` is a CSV file that gets each point as it finishes. Points that it already holds are not run again.
    A point on the typical gaussian layer gets the terms of `risk`, with no standard errors.
    """
    workers = checked("workers", read_workers, workers)
    options = Options(engine, runs, seed, split, shared_copy, digits)
    points = read_points(experiment, grid, options._asdict() | {"label": label})
    keys = [identity(point.row) for point in points]
    new_columns = added_by(point.row for point in points)
    for optimizer in (point.experiment.training.optimizer for point in points if out is not None):
        if isinstance(optimizer, Optimizer):
            raise optimizer.fault("is your own function, which a sweep's file cannot hold; leave out `out`")
    with nullcontext() if out is None else open_journal(out, new_columns) as journal:
        stored = journal.rows if journal else []
        rows = {identity(row): row for row in stored}
        waiting = {index: point for index, point in enumerate(points) if keys[index] not in rows}
        failures: dict[int, InputError] = {}
        with closing(_outcomes(waiting, workers)) as outcomes:
            for done, (index, outcome, alarms) in enumerate(outcomes, start=len(points) - len(waiting) + 1):
                if isinstance(outcome, InputError):
                    failures[index] = outcome  # raised at the end, so that the other points are not lost
                else:
                    rows[keys[index]] = outcome
                    if journal:
                        journal.append(outcome)
                for alarm in alarms:
                    warnings.warn(f"{alarm} (at point {index + 1} of the sweep)", StabilityWarning, 2)
                if progress:
                    progress(done / len(points))
        if failures:
            raise at_point(min(failures) + 1, failures[min(failures)])
        for key, point in zip(keys, points, strict=True):
            rows[key]["label"] = point.row["label"] or rows[key]["label"]
        ours = [rows[key] for key in keys]
        if journal:  # in the grid's order, whatever order the workers finished in
            placed = set(map(id, ours))
            journal.replace([row for row in stored if id(row) not in placed] + ours)
    return Table(ours)


def _outcomes(points: dict[int, Point], workers: int) -> Generator[_Outcome, None, None]:
    if workers == 1:
        yield from (_run(index, point) for index, point in points.items())
    elif points:
        # One point a batch, or finished points would wait in a worker where an interruption loses them.
        share = parallel(min(workers, len(points)), return_as="generator_unordered", batch_size=1)
        results = share(delayed(_run)(index, point) for index, point in points.items())
        try:
            for outcome in results:  # noqa: UP028  `yield from` would close it before the filter is set
                yield outcome
        finally:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the tasks it cancels
                results.close()


def _run(index: int, point: Point) -> _Outcome:
    # With one BLAS thread everywhere, the last bits of a decomposition do not depend on the workers.
    with TURN, threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", StabilityWarning)
        try:
            cells, remarks = _measured(point)
        except InputError as error:
            return index, error, []
    alarms = [str(warning.message) for warning in caught if warning.category is StabilityWarning]
    row = point.row | dict.fromkeys(RESULTS) | cells
    notes = " ".join([*(f"{alarm}." for alarm in alarms), *remarks])
    return index, row | {"notes": notes or None, "release": version("sgdlaws")}, alarms


def _measured(point: Point) -> tuple[Row, tuple[str, ...]]:
    """The cells of the terms, and the notes."""
    if is_typical(point.experiment.problem):
        typical = risk(point.experiment)
        return {f"{term}_mean": float(getattr(typical, term)) for term in TERMS}, typical.method.notes
    result = simulate(point.experiment, **point.options)
    cells: Row = {}
    for term, estimate in (result.estimates | result.extras).items():
        cells |= {f"{term}_mean": estimate.mean, f"{term}_stderr": estimate.stderr}
    return cells, result.notes
