"""Choose the best run for a budget, or the cheapest for a tolerance."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sgdlaws.planning import Plan
    from sgdlaws.sim.experiments import Experiment

_POINTS, _DECADES = 9, 12  # of the frontier that is drawn, which ends on the plan


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an experiment in TOML")
    goal = parser.add_mutually_exclusive_group(required=True)
    goal.add_argument("--compute", metavar="C", help="the budget, up to 1e40")
    goal.add_argument("--tolerance", metavar="E", help="the most that the total may exceed the noise by")
    parser.add_argument(
        "--cost",
        default="steps",
        help="steps (the default) charges features x batch x steps; bits also charges for the mean of the "
        "two precisions, and chooses them",
    )
    parser.add_argument("--features", metavar="M", help="fix the number of features")
    parser.add_argument("--save", "--out", metavar="FILE", type=Path, help="write the run as an experiment")
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw the frontier up to this plan")


def run(arguments: argparse.Namespace) -> int:
    from sgdlaws.console import print_json
    from sgdlaws.planning import plan, save
    from sgdlaws.sim.experiments import load

    experiment = load(arguments.file)
    _require_destinations(Path(arguments.file), arguments.save, arguments.plot)
    options = {"cost": arguments.cost, "features": arguments.features}
    result = plan(experiment, compute=arguments.compute, tolerance=arguments.tolerance, **options)
    if arguments.save:
        save(result, arguments.save)
    if arguments.json:
        print_json(_plain(result))
    else:
        _print_report(result)
    if arguments.plot:
        _plot(arguments.plot, experiment, result, options)
    return 0


def _require_destinations(source: Path, saved: Path | None, plot: Path | None) -> None:
    from sgdlaws.planning.saving import require_destination
    from sgdlaws.sim.experiments import InputError

    if saved:
        if os.path.exists(saved) and saved.samefile(source):
            raise InputError("save", f"{saved} is the experiment itself; choose another name")
        require_destination(saved)
    if plot:
        from sgdlaws.cli import figures

        figures.require_writable(plot)
        if any(other and other.resolve() == plot.resolve() for other in (source, saved)):
            raise InputError(
                "--plot", f"{plot} is also the experiment or the saved plan; choose another name"
            )


def _plain(value: Any) -> Any:
    """With each part of an experiment as the table that a file would give."""
    from dataclasses import is_dataclass

    from sgdlaws.planning.saving import settings
    from sgdlaws.sim.validation.description import Description

    if isinstance(value, Description) or is_dataclass(value):
        fields = settings(value) if isinstance(value, Description) else vars(value)
        return {key: _plain(entry) for key, entry in fields.items()}
    return [_plain(entry) for entry in value] if isinstance(value, tuple) else value


def _print_report(result: "Plan") -> None:
    from dataclasses import replace

    from sgdlaws.cli.risk import _print_table
    from sgdlaws.console import console, scientific, table
    from sgdlaws.sim.validation.fields import readable

    out = console()
    unit = "M·B·T" + "·(forward + backward bits)/2" * (result.cost == "bits")
    out.print(f"For {unit} = {result.compute:.6g}, the best total − σ² is {scientific(result.error)}.\n")
    # The plan's own notes say what the method's would of a size that is no power of two.
    notes = tuple(note for note in result.method.notes if "Hadamard" not in note)
    _print_table(result.experiment, replace(result, method=replace(result.method, notes=notes)))
    if result.alternatives:
        rows = table(
            "pass", "with", "total − σ²", "features", "steps", numeric=("total − σ²", "features", "steps")
        )
        for other in result.alternatives:
            bits = _describe(getattr(other, f"{other.rounded}_bits"))
            change = f"{other.change:+.2%}" if 5e-5 <= abs(other.change) < 9 else f"× {1 + other.change:.3g}"
            change = "the same" if abs(other.change) < 5e-5 else change
            rows.add_row(other.rounded, bits, change, readable(other.features), readable(other.steps))
        out.print("\nWith one bit less or more, and the rest chosen again for the same budget:", rows)
    for name, formats in result.hardware.items():
        out.print(f"Nearest hardware for the {name} pass: {' or '.join(formats)}.")
    for note in result.notes:
        out.print(note)


def _describe(bits: Any) -> str:
    from sgdlaws.sim.experiments import Piecewise, describe_bits

    return ", ".join(
        map(describe_bits, dict.fromkeys(bits.values if isinstance(bits, Piecewise) else [bits]))
    )


def _plot(path: Path, experiment: "Experiment", result: "Plan", options: dict[str, Any]) -> None:
    import numpy as np

    from sgdlaws.cli import figures
    from sgdlaws.console import progress_bar
    from sgdlaws.planning import Frontier, frontier
    from sgdlaws.planning.figures import draw_frontier
    from sgdlaws.planning.requests import spender_for

    least = 10 * float(spender_for(experiment, **options).least_budget)
    budget, plans = float(result.budget), (result,)
    if least < budget / 2:
        computes = np.geomspace(max(least, budget / 10**_DECADES), budget, _POINTS)[:-1]
        with progress_bar("Drawing the frontier") as progress:
            earlier = frontier(experiment, computes, progress=progress, **options).plans
        curve = Frontier((*earlier, *plans))
    else:
        curve = Frontier(plans)
    figures.save(path, lambda axes: draw_frontier(curve, axes))
