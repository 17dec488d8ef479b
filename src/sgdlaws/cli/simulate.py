"""Measure the terms of the risk by running SGD with real stochastic rounding."""

import argparse
import dataclasses
import math
from pathlib import Path
from typing import TYPE_CHECKING

from sgdlaws.cli.fit import add_reading_arguments, reading_options, require_plot_apart

if TYPE_CHECKING:
    from sgdlaws.sim.experiments import Experiment
    from sgdlaws.sim.moments import Risk
    from sgdlaws.sim.simulators import Simulation
    from sgdlaws.sim.simulators.rows import Rows


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an experiment in TOML")
    parser.add_argument(
        "--engine", default="fast", help="fast (float64, the default) or mpmath (any precision)"
    )
    parser.add_argument("--runs", metavar="N", default=200, help="independent runs (default: %(default)s)")
    parser.add_argument(
        "--seed", metavar="S", default=0, help="seed of the data and the rounding (default: 0)"
    )
    parser.add_argument("--split", action="store_true", help="also measure forward, backward and cross")
    parser.add_argument("--compare", action="store_true", help="show the exact risk beside the estimates")
    parser.add_argument(
        "--shared-copy", action="store_true", help="give both passes the same rounded features"
    )
    parser.add_argument("--digits", metavar="N", help="the mpmath engine's precision (default: 50 or more)")
    parser.add_argument(
        "--workers", metavar="N", default=1, help="cores to use, or all; the result is the same"
    )
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw the estimates with their error bars")
    parser.add_argument(
        "--data",
        metavar="DATA",
        help="draw the real rows that FILE was fitted to, and compare with the prediction",
    )
    add_reading_arguments(parser, "With --data. Each is by default what fit recorded in FILE.")


def run(arguments: argparse.Namespace) -> int:
    from sgdlaws.console import print_json, progress_bar
    from sgdlaws.sim.experiments import load
    from sgdlaws.sim.moments import risk
    from sgdlaws.sim.simulators.estimates import simulate, simulate_rows
    from sgdlaws.sim.simulators.options import read_options, require_runnable

    experiment = load(arguments.file)
    if arguments.plot:
        from sgdlaws import plots
        from sgdlaws.cli import figures

        require_plot_apart(arguments.plot, arguments.file, arguments.data)
    options = {name: getattr(arguments, name) for name in ("split", "shared_copy", "digits", "workers")}
    compare = arguments.compare or (arguments.data is not None and experiment.training.is_covered)
    if compare:  # whichever of the two is refused, no work is done first
        engine, runs, _ = read_options(arguments.engine, arguments.runs, arguments.seed)
        require_runnable(experiment, engine, runs, arguments.split, arguments.shared_copy, arguments.digits)
    rows = _read_rows(arguments, experiment)
    with progress_bar("Computing") as progress:
        exact = risk(experiment, progress=progress) if compare else None
    with progress_bar("Simulating") as progress:
        options |= {
            "engine": arguments.engine,
            "runs": arguments.runs,
            "seed": arguments.seed,
            "progress": progress,
        }
        result = simulate_rows(experiment, rows, **options) if rows else simulate(experiment, **options)
    if arguments.json:
        print_json(dataclasses.asdict(result) | ({"exact": exact} if exact else {}))
    else:
        _print_table(experiment, result, exact, rows)
    if arguments.plot:
        figures.save(arguments.plot, lambda axes: plots.draw_simulation(result, exact, axes))
    return 0


def _read_rows(arguments: argparse.Namespace, experiment: "Experiment") -> "Rows | None":
    from sgdlaws.sim.experiments import InputError
    from sgdlaws.sim.simulators.rows import residuals_of

    given = reading_options(arguments)
    if arguments.data is None:
        for name in given:
            raise InputError(f"--{name.replace('_', '-')}", "is only for reading --data")
        return None

    from sgdlaws.data import read_rows
    from sgdlaws.data.writing import recorded_options

    rows = read_rows(arguments.data, **(recorded_options(arguments.file) | given))
    residuals_of(experiment, rows)
    return rows


def _print_table(
    experiment: "Experiment", result: "Simulation", exact: "Risk | None", rows: "Rows | None"
) -> None:
    from sgdlaws.cli.summary import extras_table, summarise
    from sgdlaws.console import console, scientific, table

    beside = ("Gaussian", "ratio") if rows else ("exact",)
    columns = ("mean", "stderr", *((*beside, "gap in stderrs") if exact else ()))
    terms = table("term", *columns, numeric=columns)
    for term, estimate in result.estimates.items():
        cells = [scientific(estimate.mean, 4), scientific(estimate.stderr, 2)]
        if exact:
            value = getattr(exact, term)
            gap = (
                f"{(estimate.mean - value) / estimate.stderr:+.1f}" if 0 < estimate.stderr < math.inf else ""
            )
            ratio = f"{estimate.mean / value:#.3g}" if 0 < value < math.inf else ""
            cells += [scientific(value, 4), *([ratio] if rows else []), gap]
        terms.add_row(term, *cells)

    out, arithmetic = console(), f"{result.digits} digits" if result.digits else "float64"
    out.print(summarise(experiment), terms)
    if result.extras:
        out.print(extras_table(result.extras))
    out.print(
        f"{result.runs:,} coupled runs of the {result.engine} engine ({arithmetic}), seed {result.seed}."
    )
    if rows:
        out.print(f"Each sample is one of the {len(rows.labels):,} centred rows, drawn with replacement.")
        if not exact:
            out.print("The theory does not cover this rounding, so there is no Gaussian prediction.")
    for note in dict.fromkeys((*result.notes, *(exact.method.notes if exact else ()))):
        out.print(note)
