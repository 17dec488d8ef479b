"""Evaluate the proved lower and upper bounds on each term of an experiment."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sgdlaws.bounding import Bounds
    from sgdlaws.sim.experiments import Experiment
    from sgdlaws.sim.moments import Risk


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an experiment in TOML")
    parser.add_argument("--method", default="auto", help="matched, closed-form or auto (the default)")
    parser.add_argument("--exact", action="store_true", help="show the exact risk between the bounds")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw each term's bounds")


def run(arguments: argparse.Namespace) -> int:
    from sgdlaws.console import print_json, progress_bar
    from sgdlaws.sim.experiments import load

    experiment = load(arguments.file)
    if arguments.plot:
        from sgdlaws.cli import figures

        figures.require_writable(arguments.plot)
    from sgdlaws.bounding import bounds
    from sgdlaws.sim.moments import risk

    with progress_bar("Bounding") as progress:
        result = bounds(experiment, method=arguments.method, progress=progress)
    with progress_bar("Computing") as progress:
        exact = risk(experiment, progress=progress) if arguments.exact else None
    if arguments.json:
        print_json(vars(result) | ({"exact": exact} if exact else {}))
    else:
        _print_tables(experiment, result, exact)
    if arguments.plot:
        from sgdlaws.bounding.figure import draw_bounds

        figures.save(arguments.plot, lambda axes: draw_bounds(result, exact, axes))
    return 0


def _print_tables(experiment: "Experiment", result: "Bounds", exact: "Risk | None") -> None:
    from sgdlaws.cli.summary import summarise
    from sgdlaws.console import console, scientific, table

    numeric = ("lower", "exact", "upper", "ratio") if exact else ("lower", "upper", "ratio")
    terms = table("term", *numeric, "claim", numeric=numeric)
    for term, interval in result.intervals.items():
        values = [interval.lower, *([getattr(exact, term)] if exact else []), interval.upper]
        ratio = f"{interval.upper / interval.lower:.3g}" if interval.lower and interval.upper else ""
        terms.add_row(
            term, *("none" if x is None else scientific(x, 4) for x in values), ratio, interval.claim
        )
    conditions = table("condition", "value", "limit", "", numeric=("value", "limit"))
    for condition in result.conditions:
        verdict = (
            "holds" if condition.holds else f"fails by a factor of {condition.value / condition.limit:.3g}"
        )
        conditions.add_row(condition.name, f"{condition.value:.4g}", f"{condition.limit:g}", verdict)

    out = console()
    out.print(summarise(experiment), terms, conditions)
    if lost := [term for condition in result.conditions if not condition.holds for term in condition.terms]:
        out.print(
            f"So no upper bound holds for {', '.join(dict.fromkeys(lost))}. A smaller lr lowers the gain."
        )
    for note in result.notes:
        out.print(note)
