"""Compare number formats on one experiment, in paired runs and beside the theory."""

import argparse
import math
from collections.abc import Iterator

from rich.console import RenderableType

from sgdlaws.cli.parser import RUN_OPTIONS, given
from sgdlaws.cli.plotting import plot, require_plot
from sgdlaws.cli.summary import summarise
from sgdlaws.comparing import Comparison, Outcome, compare
from sgdlaws.comparing.formats import FIELDS_OF
from sgdlaws.console import progress_bar, report, scientific, table
from sgdlaws.sim.experiments import Experiment, load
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


def run(arguments: argparse.Namespace) -> int:
    experiment = load(arguments.file)
    require_plot(arguments.plot)
    formats = [word for words in arguments.formats for word in words.split(",") if word.strip()]
    options = given(arguments, "where", "theory", "causes", *RUN_OPTIONS)
    with progress_bar("Comparing") as progress:
        result = compare(experiment, formats, progress=progress, **options)
    report(result, _lines(experiment, result), as_json=arguments.json)
    plot(arguments.plot, "comparing:draw_comparison", result)
    return 0


def _lines(experiment: Experiment, result: Comparison) -> Iterator[RenderableType]:
    """Several tables, so that they fit a terminal."""
    rows = list(map(_cells, result.outcomes))
    yield summarise(experiment, varied=FIELDS_OF[result.where])
    filled = {column for row in rows for column, cell in row.items() if cell}
    groups = ("bits", "theory", "distance", "ratio"), ("added", "vs first"), ("served", "changed", "lag")
    for group in groups:
        if columns := tuple(column for column in group if column in filled):
            part = table("format", *columns, numeric=columns)
            for row in rows:
                part.add_row(row["format"], *(row[column] for column in columns))
            yield part
    for column, meaning in _MEANINGS.items():
        if column in filled:
            yield f"{column:9}{meaning}"
    yield (
        f"{result.runs:,} paired runs of the {result.engine} engine, seed {result.seed}, ± a standard error."
    )
    yield from result.notes


def _cells(outcome: Outcome) -> dict[str, str]:
    def shown(estimate: Estimate | None, style: str = ".2e") -> str:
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
