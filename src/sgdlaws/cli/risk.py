"""Compute the exact risk of an experiment, term by term."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sgdlaws.sim.experiments import Experiment
    from sgdlaws.sim.moments import Risk

# Each term as it is shown, indented under the sum that it belongs to, and what it comes from.
_ROWS = {
    "total": "noise + approximation + excess",
    "  approximation": "what the features cannot express",
    "  excess": "bias + variance + rounding",
    "    bias": "the start at zero",
    "    variance": "the labels' residual",
    "    rounding": "forward + backward + cross",
    "      forward": "rounding the forward pass",
    "      backward": "rounding the backward pass",
    "      cross": "rounding both",
}
_METHODS = {
    "diagonal": "Exact diagonal recursion",
    "dense": "Exact dense recursion",
    "collocation": "Exact recursion, solved by collocation",
    "leap": "Exact recursion, solved by collocation with leaps",
    "estimate": "Estimate by a reduced recursion",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an experiment in TOML")
    parser.add_argument(
        "--method", default="auto", help="auto (the default), diagonal, dense, collocation, leap or estimate"
    )
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw the learning curve")


def run(arguments: argparse.Namespace) -> int:
    from sgdlaws.console import print_json, progress_bar
    from sgdlaws.sim.experiments import load
    from sgdlaws.sim.moments import learning_curve

    experiment = load(arguments.file)
    if arguments.plot:
        from sgdlaws import plots
        from sgdlaws.cli import figures

        figures.require_writable(arguments.plot)
    with progress_bar("Computing") as progress:
        horizons = None if arguments.plot else [experiment.training.steps]
        curve = learning_curve(experiment, horizons, method=arguments.method, progress=progress)
    if arguments.json:
        print_json(curve.risks[-1])
    else:
        _print_table(experiment, curve.risks[-1])
    if arguments.plot:
        figures.save(arguments.plot, lambda axes: plots.draw_learning_curve(curve, axes))
    return 0


def _print_table(experiment: "Experiment", result: "Risk") -> None:
    from sgdlaws.cli.summary import summarise
    from sgdlaws.console import console, scientific, table

    terms = table("term", "value", "of excess", "from", numeric=("value", "of excess"))
    for label, source in _ROWS.items():
        value = getattr(result, label.strip())
        has_share = label.startswith("    ") and 0 < result.excess < math.inf
        share = f"{100 * (value / result.excess):.3g}%" if has_share else ""
        terms.add_row(label, scientific(value), share, source)

    method, out = result.method, console()
    accuracy = f"{method.accuracy:.0e}"
    if method.cross_accuracy > 2 * method.accuracy:
        accuracy += f" (cross {method.cross_accuracy:.0e})"
    out.print(summarise(experiment), terms)
    out.print(f"{_METHODS[method.name]} in {method.arithmetic}; relative error below about {accuracy}.")
    for note in method.notes:
        out.print(note)
