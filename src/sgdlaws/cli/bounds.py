"""Evaluate the proved lower and upper bounds on each term of an experiment."""

import argparse
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from rich.console import RenderableType
from rich.table import Table

import sgdlaws
from sgdlaws.cli.plotting import plot, require_plot
from sgdlaws.cli.summary import summarise
from sgdlaws.console import progress_bar, report, scientific, table
from sgdlaws.sim.experiments import Experiment, load
from sgdlaws.sim.moments import Risk, risk

if TYPE_CHECKING:  # it loads sympy, which the refusal of a bad file should not wait for
    from sgdlaws.bounding import Bounds, Condition, Interval


def run(arguments: argparse.Namespace) -> int:
    experiment = load(arguments.file)
    require_plot(arguments.plot)
    with progress_bar("Bounding") as progress:
        result = sgdlaws.bounds(experiment, method=arguments.method, progress=progress)
    with progress_bar("Computing") as progress:
        exact = risk(experiment, progress=progress) if arguments.exact else None
    fields = vars(result) | ({"exact": exact} if exact else {})
    report(fields, _lines(experiment, result, exact), as_json=arguments.json)
    plot(arguments.plot, "terms:draw_bounds", result, exact)
    broken = list(_outside(result, exact)) if exact else []
    for term in broken:
        print(f"error: the exact {term} is outside its proved bounds; please report this", file=sys.stderr)
    return 1 if broken else 0


def _outside(result: "Bounds", exact: Risk) -> Iterator[str]:
    """The terms whose exact value misses its bounds by more than its own accuracy."""
    slack = 1 + max(exact.method.accuracy, exact.method.cross_accuracy)
    for term, interval in result.intervals.items():
        value, lower, upper = getattr(exact, term), interval.lower or 0, interval.upper
        tiny = sys.float_info.min  # below this a float loses its digits
        if lower > value * slack + tiny or (upper is not None and value > upper * slack + tiny):
            yield term


def terms_table(intervals: Mapping[str, "Interval"], **between: Mapping[str, float | None]) -> Table:
    """A row a term, with a column for each of `between` in the middle of its bounds."""
    numeric = "lower", *between, "upper", "ratio"
    terms = table("term", *numeric, "claim", numeric=numeric)
    for term, interval in intervals.items():
        values = [interval.lower, *(column[term] for column in between.values()), interval.upper]
        ratio = f"{interval.ratio:.3g}" if interval.lower and interval.upper else ""
        terms.add_row(
            term, *("none" if x is None else scientific(x, 4) for x in values), ratio, interval.claim
        )
    return terms


def conditions_table(conditions: Iterable["Condition"]) -> Table:
    rows = table("condition", "value", "limit", "", numeric=("value", "limit"))
    for condition in conditions:
        verdict = (
            "holds" if condition.holds else f"fails by a factor of {condition.value / condition.limit:.3g}"
        )
        rows.add_row(condition.name, f"{condition.value:.4g}", f"{condition.limit:g}", verdict)
    return rows


def _lines(experiment: Experiment, result: "Bounds", exact: Risk | None) -> Iterator[RenderableType]:
    between = {"exact": {term: getattr(exact, term) for term in result.intervals}} if exact else {}
    yield summarise(experiment)
    yield terms_table(result.intervals, **between)
    yield conditions_table(result.conditions)
    if lost := [term for condition in result.conditions if not condition.holds for term in condition.terms]:
        yield f"So no upper bound holds for {', '.join(dict.fromkeys(lost))}. A smaller lr lowers the gain."
    yield from result.notes
