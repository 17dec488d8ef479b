"""A plan as an experiment file."""

import os
from pathlib import Path
from typing import Any

import tomlkit

from sgdlaws.planning.results import Plan
from sgdlaws.sim.experiments import describe_bits, files
from sgdlaws.sim.storage import require_replaceable, write_whole
from sgdlaws.sim.validation.description import Description

_SIGNATURE = "Written by sgdlaws plan"
_ALWAYS = ("layer", "batch", "output")


def require_destination(path: Path) -> None:
    """Call this before the work. Only a file that a plan wrote is ever replaced."""
    signature = f"# {_SIGNATURE}".encode()
    require_replaceable(path, "save", lambda start: start.startswith(signature), "is not a saved plan")


def save(plan: Plan, path: str | os.PathLike[str]) -> None:
    """Write a file from which `load` gives back `plan.experiment`. It appears whole or not at all."""
    require_destination(Path(path))
    remarks = [
        f"{_SIGNATURE}. The run costs {plan.compute:.6g} in {plan.cost}, and its error is {plan.error:.6g}.",
        f"Its rate is {plan.share_of_limit:.1%} of the stability limit, {plan.stability_limit:.6g}.",
    ]
    if plan.safe_lr < plan.lr:
        safe = tomlkit.item(_entry("lr", plan.safe_experiment.training.lr)).as_string()
        remarks += [f"This has a margin, and an error of {plan.safe_error:.6g}:", f"lr = {safe}"]
    tables = {
        name: {key: _entry(key, value) for key, value in settings(part).items()}
        for name, part in plan.experiment
    }
    for key, format in (("forward_bits", plan.forward_format), ("backward_bits", plan.backward_format)):
        if format:
            tables["training"][key].comment(f"the significand of {format}")
    write_whole(path, files.as_toml(tables, remarks), "save")


def settings(description: Description) -> dict[str, Any]:
    """The fields that a file needs to give: all that differ from their defaults, and the main ones anyway."""
    needed = files.settings(description)
    return {key: value for key, value in description if key in needed or key in _ALWAYS}


def _entry(key: str, value: Any) -> Any:
    if key.endswith("_bits") and isinstance(value, int):
        return tomlkit.item(value).comment(describe_bits(value))
    if isinstance(fields := files.toml_value(value), dict):  # a schedule stays on the line of its key
        (table := tomlkit.inline_table()).update(fields)
        return table
    return value
