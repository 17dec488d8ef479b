"""Simulate over a grid of parameters, into a CSV file that an interrupted sweep resumes from."""

import argparse
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sgdlaws.sim.sweeps import Table

_SHOWN_TERMS = ("rounding", "excess")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an experiment in TOML")
    parser.add_argument(
        "--vary",
        metavar="NAME=VALUES",
        action="append",
        required=True,
        help="such as lr=0.05,0.1 or forward_bits,backward_bits=2,4,8; repeat it for every combination",
    )
    parser.add_argument("--out", metavar="FILE", help="the CSV file to write, or to resume from")
    parser.add_argument("--engine", default="fast", help="fast (the default) or mpmath")
    parser.add_argument("--runs", metavar="N", default=200, help="runs at each point (default: %(default)s)")
    parser.add_argument("--seed", metavar="S", default=0, help="the seed at each point (default: 0)")
    parser.add_argument("--split", action="store_true", help="also measure forward, backward and cross")
    parser.add_argument("--shared-copy", action="store_true", help="one rounded copy for both passes")
    parser.add_argument("--digits", metavar="N", help="the mpmath engine's precision (default: 50 or more)")
    parser.add_argument("--label", metavar="TEXT", help="your own note on each row")
    parser.add_argument("--workers", metavar="N", default=1, help="cores to use, or all; same result")


def run(arguments: argparse.Namespace) -> int:
    from sgdlaws.console import print_json, progress_bar
    from sgdlaws.sim.experiments import load
    from sgdlaws.sim.sweeps import sweep

    experiment, grid = load(arguments.file), _read_grid(arguments.vary)
    names = ("engine", "runs", "seed", "split", "shared_copy", "digits", "label", "workers")
    options = {name: getattr(arguments, name) for name in names}
    with progress_bar("Sweeping") as progress:
        result = sweep(experiment, grid, arguments.out, progress=progress, **options)
    if arguments.json:
        print_json(result)
    else:
        _print_table(result, list(grid), arguments.out)
    return 0


def _read_grid(axes: list[str]) -> dict[tuple[str, ...], list[str]]:
    from sgdlaws.sim.experiments import InputError

    grid: dict[tuple[str, ...], list[str]] = {}
    for axis in axes:
        before, _, after = axis.partition("=")
        names, values = ([word.strip() for word in part.split(",")] for part in (before, after))
        if not all(names + values):
            raise InputError("--vary", f"must look like lr=0.05,0.1, not {axis!r}")
        if tuple(names) in grid:
            raise InputError("--vary", f"{before} is varied twice")
        if {"problem", "training"} & set(names):
            raise InputError("--vary", "takes single fields, such as features or steps")
        grid[tuple(names)] = values
    return grid


def _print_table(result: "Table", axes: list[tuple[str, ...]], out: str | None) -> None:
    from sgdlaws.console import console, scientific, table
    from sgdlaws.sim.experiments import describe_bits

    def shown(name: str, value: Any) -> str:
        return describe_bits(value) if name.endswith("_bits") else str(value)

    points = table(*("\n".join(axis) for axis in axes), *_SHOWN_TERMS, numeric=_SHOWN_TERMS)
    for row in result.rows:
        terms = (
            f"{scientific(row[f'{term}_mean'], 4)} ± {scientific(row[f'{term}_stderr'], 2)}"
            for term in _SHOWN_TERMS
        )
        points.add_row(*(shown(name, row[name]) for name, *_ in axes), *terms)
    screen = console()
    screen.print(points)
    screen.print(f"Every term is in {out}." if out else "For every term, use --out or --json.")
    for number, row in enumerate(result.rows, start=1):
        if row["notes"]:
            screen.print(f"Point {number}: {row['notes']}")
