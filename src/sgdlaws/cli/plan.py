"""Choose the best run for a budget, or the cheapest for a tolerance."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import is_dataclass, replace
from typing import Any

import numpy as np
from rich.console import RenderableType

from sgdlaws.cli.plotting import plot, require_plot
from sgdlaws.cli.risk import risk_lines
from sgdlaws.console import progress_bar, report, scientific, table
from sgdlaws.planning import Frontier, Plan, frontier, plan, save
from sgdlaws.planning.requests import spender_for
from sgdlaws.planning.saving import require_destination, settings
from sgdlaws.sim.experiments import Experiment, InputError, Piecewise, describe_bits, load
from sgdlaws.sim.moments.edge import SAFE_SHARE
from sgdlaws.sim.validation.description import Description
from sgdlaws.sim.validation.fields import readable

_POINTS, _DECADES = 9, 12  # of the frontier that is drawn, which ends on the plan


def run(arguments: argparse.Namespace) -> int:
    experiment = load(arguments.file)
    if saved := arguments.save:
        if os.path.exists(saved) and saved.samefile(arguments.file):
            raise InputError("save", f"{saved} is the experiment itself; choose another name")
        require_destination(saved)
    require_plot(arguments.plot, arguments.file, saved, called="the experiment or the saved plan")
    formats = arguments.formats and ",".join(arguments.formats)
    options = {"cost": arguments.cost, "features": arguments.features, "formats": formats}
    result = plan(experiment, compute=arguments.compute, tolerance=arguments.tolerance, **options)
    if saved:
        save(result, saved)
    report(_plain(result), _lines(result), as_json=arguments.json)
    if arguments.plot:
        plot(arguments.plot, "planning:draw_frontier", _frontier_up_to(result, experiment, options))
    return 0


def _plain(value: Any) -> Any:
    """With each part of an experiment as the table that a file would give."""
    if isinstance(value, Description) or is_dataclass(value):
        fields = settings(value) if isinstance(value, Description) else vars(value)
        return {key: _plain(entry) for key, entry in fields.items()}
    return [_plain(entry) for entry in value] if isinstance(value, tuple) else value


def _lines(result: Plan) -> Iterator[RenderableType]:
    charged = "width" if result.forward_format else "bits"
    unit = "M·B·T" + f"·(forward + backward {charged})/2" * (result.cost == "bits")
    yield f"For {unit} = {result.compute:.6g}, the best total − σ² is {scientific(result.error)}.\n"
    # The plan's own notes say what the method's would of a size that is no power of two.
    notes = tuple(note for note in result.method.notes if "Hadamard" not in note)
    yield from risk_lines(result.experiment, replace(result, method=replace(result.method, notes=notes)))
    yield _stability(result)
    if result.alternatives:
        rows = table(
            "pass", "with", "total − σ²", "features", "steps", numeric=("total − σ²", "features", "steps")
        )
        for other in result.alternatives:
            bits = other.format or _describe(getattr(other, f"{other.rounded}_bits"))
            rows.add_row(
                other.rounded, bits, _change(other.change), readable(other.features), readable(other.steps)
            )
        step = "another format on one pass" if result.forward_format else "one bit less or more"
        yield from (f"With {step}, and the rest chosen again for the same budget:", rows)
    for name, formats in result.hardware.items():
        if chosen := getattr(result, f"{name}_format"):
            yield f"Format for the {name} pass: {chosen}."
        else:
            yield f"Nearest hardware for the {name} pass: {' or '.join(formats)}."
    yield from result.notes


def _stability(result: Plan) -> RenderableType:
    rows = table("stability", "value", "meaning", numeric=("value",))
    rows.add_row("lr", f"{result.lr:g}", "the best peak rate")
    rows.add_row("stability_limit", f"{result.stability_limit:g}", "where this run becomes unstable")
    rows.add_row("share_of_limit", f"{100 * result.share_of_limit:.3g}%", "lr over that limit")
    rows.add_row("safe_lr", f"{result.safe_lr:g}", f"lr, held to {SAFE_SHARE:.0%} of the limit")
    rows.add_row("safe_error", scientific(result.safe_error), "total − σ² at that rate")
    rows.add_row("safe_change", _change(result.safe_change), "what the margin costs")
    return rows


def _change(change: float) -> str:
    if abs(change) < 5e-5:
        return "the same"
    return f"{change:+.2%}" if abs(change) < 9 else f"× {1 + change:.3g}"


def _describe(bits: Any) -> str:
    return ", ".join(
        map(describe_bits, dict.fromkeys(bits.values if isinstance(bits, Piecewise) else [bits]))
    )


def _frontier_up_to(result: Plan, experiment: Experiment, options: dict[str, Any]) -> Frontier:
    least, budget = 10 * float(spender_for(experiment, **options).least_budget), float(result.budget)
    if least >= budget / 2:
        return Frontier((result,))
    computes = np.geomspace(max(least, budget / 10**_DECADES), budget, _POINTS)[:-1]
    with progress_bar("Drawing the frontier") as progress:
        return Frontier((*frontier(experiment, computes, progress=progress, **options).plans, result))
