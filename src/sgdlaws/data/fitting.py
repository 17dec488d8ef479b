"""A data set as an experiment, with a report of how well the theory's assumptions suit it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sgdlaws.data import gaussianity
from sgdlaws.data.cleaning import Cleaned, clean
from sgdlaws.data.columns import Dropped, Table, shortened
from sgdlaws.data.exponents import LEAST_MODES, Exponent, Law, fit_spectrum, fit_target
from sgdlaws.data.modes import Modes
from sgdlaws.data.options import Options
from sgdlaws.data.reading import read_table
from sgdlaws.data.writing import experiment_file, experiment_of, require_destination
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators.rows import Rows
from sgdlaws.sim.storage import write_whole

_FEW_MODES, _ROWS_PER_FEATURE, _EXACT_FIT, _MOST_EXACT_FEATURES = 16, 10, 1e-10, 256


@dataclass(frozen=True, eq=False)
class Fit:
    """What `fit` found. Whatever needs labels is None without them. Fields with a repr are in the JSON."""

    samples: int
    features: int
    target: str | None
    a: Exponent | None  # of the eigenvalues
    b: Exponent | None  # of the labels' variance along each mode
    noise: float | None  # the mean square residual of these rows
    explained: float | None  # R²
    gaussian: bool | None  # False if the data is far from it, and None if the rows are too few to tell
    dropped: tuple[Dropped, ...]
    notes: tuple[str, ...]
    columns: tuple[str, ...]  # the features, in the experiment's order
    eigenvalues: tuple[float, ...]
    energies: tuple[float, ...] | None  # θ², the labels' variance along each mode
    experiment: Experiment | None = field(repr=False)
    rows: Rows | None = field(repr=False)  # centred, with the experiment's columns
    expected: dict[str, Array] = field(repr=False)  # of "eigenvalues" and "energies", under the fitted laws


def fit(data: Any, target: Any = None, *, out: str | os.PathLike[str] | None = None, **options: Any) -> Fit:
    """Centre a data set, fit its power laws, and describe it as an experiment, which is written to `out`.

    `data` is the path of a CSV, TSV, NPY or NPZ file, or an array or a data frame with one row a sample.
    `target` is a column's name, its number from 1 (−1 is the last), an NPZ array's name, or the labels
    themselves. Without labels, only the spectrum is reported. The options are `drop`, `keep`, `features`,
    `standardise`, `array`, `delimiter`, `decimal`, `header`, `row_names`, `skip_rows` and `encoding`.
    """
    path = Path(data) if isinstance(data, str | os.PathLike) else None
    if out is not None:
        require_destination(Path(out), path)
    table, settings = _read(data, target, options)
    if out is not None and table.labels is None:
        raise InputError("out", "an experiment needs labels; name their column with --target")
    result = _analyse(table, clean(table, settings))
    if out is not None and result.experiment:
        source = path.name if path else "arrays"
        remarks = [*(f"{name}: {value}" for name, value in summary(result).items()), *result.notes]
        write_whole(out, experiment_file(result.experiment, source, result.columns, remarks, settings), "out")
    return result


def read_rows(data: Any, target: Any = None, **options: Any) -> Rows:
    """The `rows` that `fit` would give, without the fitting."""
    table, settings = _read(data, target, options)
    if table.labels is None:
        raise InputError("target", "is needed to train on the rows; name the labels' column with --target")
    cleaned = clean(table, settings)
    return Rows(cleaned.features[:, : cleaned.modelled], cleaned.labels)


def summary(result: Fit) -> dict[str, str]:
    """The main findings, as they are printed."""
    lines = {"data": f"{result.samples:,} rows, {result.features:,} feature{'s' * (result.features > 1)}"}
    if result.target is not None:
        lines["target"] = shortened(result.target)
        lines["noise"] = f"{result.noise:.4g}; the features explain {result.explained:.1%} of the variance"
    for name, exponent in (("a", result.a), ("b", result.b)):
        if exponent:
            ends = ["unbounded" if end is None else f"{end:.2f}" for end in (exponent.lower, exponent.upper)]
            verdict = "" if exponent.power_law else ", but no power law"
            lines[name] = f"{exponent.value:.2f} (95% interval {ends[0]} to {ends[1]}){verdict}"
    return lines


def _read(data: Any, target: Any, options: dict[str, Any]) -> tuple[Table, Options]:
    is_column = target is None or np.isscalar(target)
    settings = Options(target=target if is_column else None, **options)
    return read_table(data, None if is_column else target, settings), settings


def _analyse(table: Table, cleaned: Cleaned) -> Fit:
    features, labels, M = cleaned.features, cleaned.labels, cleaned.modelled
    modes, laws, notes = Modes.of(features), dict[str, Law](), list(cleaned.notes)
    if modes.fitted >= LEAST_MODES:
        laws["eigenvalues"], shrunk = fit_spectrum(modes, features.shape[1])
        if labels is not None:
            laws["energies"] = fit_target(modes, labels, shrunk)
    a, b = (laws[name].exponent if name in laws else None for name in ("eigenvalues", "energies"))
    notes += [*_about_modes(modes, features.shape[1]), *(note for law in laws.values() for note in law.notes)]
    notes += [
        f"The scaling laws need {name} > 1, so they do not apply."
        for name, each in (("a", a), ("b", b))
        if each and each.power_law and each.upper is not None and each.upper <= 1
    ]

    rows = experiment = noise = explained = energies = residuals = None
    if labels is not None:
        rows = Rows(features[:, :M], labels)
        experiment = experiment_of(rows.features, labels)
        noise = experiment.problem.noise
        explained = max(1 - noise / float(np.mean(labels**2)), 0)
        theta = labels @ modes.scores / modes.rows
        energies = tuple((theta**2).tolist())
        if explained < 1 - _EXACT_FIT:
            residuals = labels - modes.scores[:, : modes.fitted] @ theta[: modes.fitted]
        notes += _about_experiment(modes.rows, M, noise, explained)

    gaussian = None
    if modes.rows >= gaussianity.LEAST_ROWS:
        departures = gaussianity.departures(features, cleaned.names, modes, residuals)
        gaussian = not departures
        notes += departures
        if departures and experiment:
            notes.append("To see how far the prediction holds, run simulate with --data.")
    return Fit(
        samples=modes.rows,
        features=M,
        target=table.target,
        a=a,
        b=b,
        noise=noise,
        explained=explained,
        gaussian=gaussian,
        dropped=cleaned.dropped,
        notes=tuple(notes),
        columns=cleaned.names[:M],
        eigenvalues=tuple(modes.eigenvalues.tolist()),
        energies=energies,
        experiment=experiment,
        rows=rows,
        expected={name: law.expected for name, law in laws.items() if law.exponent},
    )


def _about_modes(modes: Modes, columns: int) -> Iterator[str]:
    rank = len(modes.eigenvalues)
    if rank < min(columns, modes.rows - 1):
        yield (
            f"The columns are collinear or far apart in scale: {columns - rank:,} of the {columns:,} "
            "eigenvalues cannot be told from zero, and are left out of the spectrum."
        )
    if modes.fitted < LEAST_MODES:
        yield f"An exponent needs at least {LEAST_MODES} independent columns and {2 * LEAST_MODES + 1} rows."
        return
    if modes.fitted < rank:
        yield (
            f"With only {modes.rows:,} rows for {columns:,} columns, "
            f"the exponents are fitted to the leading {modes.fitted:,} modes."
        )
    if modes.fitted < _FEW_MODES:
        yield f"{modes.fitted} modes are too few to tell a power law from another smooth decay."


def _about_experiment(rows: int, M: int, noise: float, explained: float) -> Iterator[str]:
    if explained >= 1 - _EXACT_FIT:
        yield "The features give the target exactly. Check that it has not leaked into them."
    elif rows < _ROWS_PER_FEATURE * M:
        yield (
            f"The experiment describes these {rows:,} rows, which are few for {M:,} features. Fresh data "
            f"would have a flatter spectrum, and a noise of about {noise * rows / (rows - 1 - M):.3g}."
        )
    if M > _MOST_EXACT_FEATURES:
        yield (
            f"With {M:,} features, risk only estimates the rounding terms. "
            f"With --features {_MOST_EXACT_FEATURES} or fewer they are exact."
        )
