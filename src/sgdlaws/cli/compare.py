"""Compare number formats on one experiment, in paired runs and beside the theory."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sgdlaws.comparing import Comparison, Outcome
    from sgdlaws.sim.experiments import Experiment
    from sgdlaws.sim.simulators import Estimate

_MEANINGS = {
    "theory": "the exact rounding variance at as many bits, with an unbounded exponent",
    "distance": "the squared distance from the unrounded run",
    "ratio": "that distance over ideal stochastic rounding's, on the same runs",
    "added": "the excess less the unrounded run's; a bias moves it either way",
    "served": "the excess of the served copy",
    "vs first": "the excess less the first format's, of the served copy if there is one",
    "changed": "the share of served weights that a step changes",
    "lag": "the steps since a served weight last changed",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an experiment in TOML")
    parser.add_argument(
        "--formats",
        metavar="FORMAT",
        nargs="+",
        action="extend",
        required=True,
        help="such as bf16 e4m3:tensor mxfp4 nvfp4:nearest; a name is the real format, a number ideal bits",
    )
    parser.add_argument(
        "--where", default="both", help="both passes (the default), forward, backward or weights"
    )
    parser.add_argument("--engine", default="fast", help="fast (the default) or mpmath")
    parser.add_argument("--runs", metavar="N", default=200, help="paired runs (default: %(default)s)")
    parser.add_argument(
        "--seed", metavar="S", default=0, help="seed of the data and the rounding (default: 0)"
    )
    parser.add_argument("--no-theory", dest="theory", action="store_false", help="skip the exact value")
    parser.add_argument("--workers", metavar="N", default=1, help="cores to use, or all; same result")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw each format beside the theory")


def run(arguments: argparse.Namespace) -> int:
    from sgdlaws.comparing import compare
    from sgdlaws.console import print_json, progress_bar
    from sgdlaws.sim.experiments import load

    experiment = load(arguments.file)
    if arguments.plot:
        from sgdlaws.cli import figures
        from sgdlaws.comparing.figure import draw_comparison

        figures.require_writable(arguments.plot)
    formats = [word for words in arguments.formats for word in words.split(",") if word.strip()]
    options = {
        name: getattr(arguments, name) for name in ("where", "engine", "runs", "seed", "theory", "workers")
    }
    with progress_bar("Comparing") as progress:
        result = compare(experiment, formats, progress=progress, **options)
    if arguments.json:
        print_json(result)
    else:
        _print_tables(experiment, result)
    if arguments.plot:
        figures.save(arguments.plot, lambda axes: draw_comparison(result, axes))
    return 0


def _print_tables(experiment: "Experiment", result: "Comparison") -> None:
    """Several tables, so that they fit a terminal."""
    from sgdlaws.cli.summary import summarise
    from sgdlaws.comparing.formats import FIELDS_OF
    from sgdlaws.console import console, table

    out, rows = console(), list(map(_cells, result.outcomes))
    out.print(summarise(experiment, varied=FIELDS_OF[result.where]))
    filled = {column for row in rows for column, cell in row.items() if cell}
    groups = ("bits", "theory", "distance", "ratio"), ("added", "vs first"), ("served", "changed", "lag")
    for group in groups:
        if columns := tuple(column for column in group if column in filled):
            part = table("format", *columns, numeric=columns)
            for row in rows:
                part.add_row(row["format"], *(row[column] for column in columns))
            out.print(part)
    for column, meaning in _MEANINGS.items():
        if column in filled:
            out.print(f"{column:9}{meaning}")
    out.print(
        f"{result.runs:,} paired runs of the {result.engine} engine, seed {result.seed}, ± a standard error."
    )
    for note in result.notes:
        out.print(note)


def _cells(outcome: "Outcome") -> dict[str, str]:
    from sgdlaws.console import scientific

    def shown(estimate: "Estimate | None", style: str = ".2e") -> str:
        if estimate is None:
            return ""
        if estimate.mean == estimate.stderr == 0 or not math.isfinite(estimate.mean):
            return f"{estimate.mean:g}"
        if style != "plain" or abs(estimate.mean) >= 1e6:
            return f"{estimate.mean:{style.replace('plain', '.2e')}} ± {estimate.stderr:.0e}"
        places = min(max(1 - math.floor(math.log10(estimate.stderr or 1e-2)), 0), 5)
        return f"{estimate.mean:.{places}f} ± {estimate.stderr:.{places}f}"

    return {
        "format": outcome.label,
        "bits": str(outcome.bits or ""),
        "theory": "" if outcome.theory is None else scientific(outcome.theory, 3),
        "distance": shown(outcome.distance),
        "ratio": shown(outcome.ratio, "plain"),
        "added": shown(outcome.added, "+.2e"),
        "served": shown(outcome.served, ".3e"),
        "vs first": shown(outcome.versus_first, "+.2e"),
        "changed": shown(outcome.changed, "plain"),
        "lag": shown(outcome.lag, "plain"),
    }
