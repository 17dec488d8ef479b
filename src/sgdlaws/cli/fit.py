"""Describe your own data as an experiment, and fit its power laws."""

import argparse
import dataclasses
from pathlib import Path

from sgdlaws.cli.parser import READING_OPTIONS, given
from sgdlaws.cli.plotting import plot, require_plot
from sgdlaws.console import console, labelled_table, print_json, scientific, table
from sgdlaws.data import Fit, fit
from sgdlaws.data.columns import printable
from sgdlaws.data.fitting import summary


def run(arguments: argparse.Namespace) -> int:
    require_plot(arguments.plot, arguments.data, arguments.out)
    result = fit(arguments.data, out=arguments.out, **given(arguments, *READING_OPTIONS))
    if arguments.json:
        print_json(
            {field.name: getattr(result, field.name) for field in dataclasses.fields(result) if field.repr}
        )
    else:
        _print_report(result, arguments.out)
    plot(arguments.plot, "data:draw_spectrum", result)
    return 0


def _print_report(result: Fit, written: Path | None) -> None:
    series = {"variance so far": result.eigenvalues}
    if result.energies and result.explained:
        series["signal so far"] = result.energies
    headings = ("mode", "eigenvalue", *series)
    spectrum, count = table(*headings, numeric=headings), len(result.eigenvalues)
    for mode in sorted({2**n for n in range(count.bit_length())} | {count}):
        shares = [f"{sum(values[:mode]) / sum(values):.1%}" for values in series.values()]
        spectrum.add_row(f"{mode:,}", scientific(result.eigenvalues[mode - 1], 3), *shares)

    out = console()
    out.print(labelled_table(summary(result).items()), spectrum)
    for note in result.notes:
        out.print(note, soft_wrap=True)
    if written:
        out.print(f"Wrote {printable(str(written))}.", soft_wrap=True)
    elif result.target is None:
        out.print("With no --target, this is the spectrum alone.")
