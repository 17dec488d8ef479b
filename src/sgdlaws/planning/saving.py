"""A plan as an experiment file."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sgdlaws.planning.results import Plan
from sgdlaws.sim.experiments import InputError, describe_bits
from sgdlaws.sim.storage import write_whole
from sgdlaws.sim.validation.description import Description

_SIGNATURE = "# Written by sgdlaws plan"
_ALWAYS = ("layer", "batch", "output", "schedule")


def require_destination(path: Path) -> None:
    """Call this before the work. Only a file that a plan wrote is ever replaced."""
    try:
        if not path.parent.is_dir():
            raise InputError("save", f"the folder {path.parent} does not exist")
        if path.exists() and not (path.is_file() and _head(path) in (b"", _SIGNATURE.encode())):
            raise InputError(
                "save", f"{path} exists and is not a saved plan; delete it, or choose another name"
            )
    except OSError as error:
        raise InputError("save", f"{path} cannot be written: {error.strerror}") from None


def save(plan: Plan, path: str | os.PathLike[str]) -> None:
    """Write a file from which `load` gives back `plan.experiment`. It appears whole or not at all."""
    require_destination(Path(path))
    write_whole(path, _lines(plan), "save")


def settings(description: Description) -> dict[str, Any]:
    """The fields that a file needs to give: all that differ from their defaults, and the main ones anyway."""
    fields = type(description).model_fields
    return {key: value for key, value in description if key in _ALWAYS or value != fields[key].default}


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE))


def _lines(plan: Plan) -> Iterator[str]:
    yield f"{_SIGNATURE}. The run costs {plan.compute:.6g} in {plan.cost}, and its error is {plan.error:.6g}."
    yield from ("", "version = 1")
    for name, part in plan.experiment:
        yield from ("", f"[{name}]")
        for key, value in settings(part).items():
            has_format = key.endswith("_bits") and isinstance(value, int)
            yield f"{key} = {_toml(value)}" + (f"  # {describe_bits(value)}" if has_format else "")


def _toml(value: Any) -> str:
    if isinstance(value, Description):
        return "{ " + ", ".join(f"{key} = {_toml(entry)}" for key, entry in settings(value).items()) + " }"
    if isinstance(value, Sequence) and not isinstance(value, str):
        if any(isinstance(entry, tuple) for entry in value):
            return "[\n" + "".join(f"    {_toml(row)},\n" for row in value) + "]"
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps("exact" if value is None else value)  # TOML spells numbers and names as JSON does
