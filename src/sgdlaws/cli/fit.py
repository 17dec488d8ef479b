"""Describe your own data as an experiment, and fit its power laws."""

import argparse
import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sgdlaws.data import Fit

_COLUMNS: dict[str, Any] = {"metavar": "COLUMN", "action": "append"}
_READING: dict[str, dict[str, Any]] = {
    "target": {
        "metavar": "COLUMN",
        "help": "the labels: a name, a number from 1 (-1 is the last), or an array",
    },
    "drop": _COLUMNS | {"help": "leave a column out; repeat the flag, or list several with commas"},
    "keep": _COLUMNS | {"help": "keep a column that looks like an index"},
    "features": {"metavar": "N", "help": "put only the first N columns in the experiment"},
    "standardise": {"action": "store_true", "help": "divide each feature by its standard deviation"},
    "array": {"metavar": "NAME", "help": "the features' array in an NPZ file"},
    "delimiter": {"metavar": "MARK", "help": "a character, tab or space"},
    "decimal": {"metavar": "MARK", "help": "point or comma"},
    "header": {"action": argparse.BooleanOptionalAction, "help": "whether the first full row has the names"},
    "skip_rows": {"metavar": "N", "help": "lines to skip at the top"},
    "encoding": {"metavar": "NAME", "help": "such as cp1251 or shift_jis"},
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="CSV, TSV, NPY or NPZ, with one row a sample")
    parser.add_argument("--out", metavar="FILE", type=Path, help="write the experiment; this needs labels")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw the spectrum and its power laws")
    add_reading_arguments(parser, "The layout of a table is detected. A flag settles what is in doubt.")


def add_reading_arguments(parser: argparse.ArgumentParser, description: str) -> None:
    group = parser.add_argument_group("reading the data", description)
    for name, settings in _READING.items():
        group.add_argument(f"--{name.replace('_', '-')}", default=None, **settings)


def reading_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Those that were given."""
    return {name: value for name in _READING if (value := getattr(arguments, name)) is not None}


def require_plot_apart(plot: Path, *others: str | Path | None) -> None:
    from sgdlaws.cli import figures
    from sgdlaws.sim.experiments import InputError

    figures.require_writable(plot)
    for other in map(Path, filter(None, others)):
        if other.samefile(plot) if other.exists() and plot.exists() else other.resolve() == plot.resolve():
            raise InputError("--plot", f"{plot} is also the data or the experiment; choose another name")


def run(arguments: argparse.Namespace) -> int:
    from sgdlaws.console import print_json
    from sgdlaws.data import fit

    if arguments.plot:
        require_plot_apart(arguments.plot, arguments.data, arguments.out)
    result = fit(arguments.data, out=arguments.out, **reading_options(arguments))
    if arguments.json:
        print_json(
            {field.name: getattr(result, field.name) for field in dataclasses.fields(result) if field.repr}
        )
    else:
        _print_report(result, arguments.out)
    if arguments.plot:
        from sgdlaws.cli import figures
        from sgdlaws.data.pictures import draw_spectrum

        figures.save(arguments.plot, lambda axes: draw_spectrum(result, axes))
    return 0


def _print_report(result: "Fit", written: Path | None) -> None:
    from rich.table import Table

    from sgdlaws.console import console, scientific, table
    from sgdlaws.data.columns import printable
    from sgdlaws.data.fitting import summary

    findings = Table.grid(padding=(0, 2))
    findings.add_column(style="bold")
    findings.add_column(overflow="fold")
    for name, value in summary(result).items():
        findings.add_row(name, value)

    series = {"variance so far": result.eigenvalues}
    if result.energies and result.explained:
        series["signal so far"] = result.energies
    headings = ("mode", "eigenvalue", *series)
    spectrum, count = table(*headings, numeric=headings), len(result.eigenvalues)
    for mode in sorted({2**n for n in range(count.bit_length())} | {count}):
        shares = [f"{sum(values[:mode]) / sum(values):.1%}" for values in series.values()]
        spectrum.add_row(f"{mode:,}", scientific(result.eigenvalues[mode - 1], 3), *shares)

    out = console()
    out.print(findings, spectrum)
    for note in result.notes:
        out.print(note, soft_wrap=True)
    if written:
        out.print(f"Wrote {printable(str(written))}.", soft_wrap=True)
    elif result.target is None:
        out.print("With no --target, this is the spectrum alone.")
