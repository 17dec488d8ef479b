"""Experiments in TOML files."""

import json
import os
import re
import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.items import Item, Trivia

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.named_optimizers import SETTINGS
from sgdlaws.sim.experiments.optimizers import Optimizer
from sgdlaws.sim.experiments.problems import Explicit, PowerLaw
from sgdlaws.sim.experiments.roundings import Rounding
from sgdlaws.sim.experiments.training import Training
from sgdlaws.sim.storage import open_text, read_bytes, write_whole
from sgdlaws.sim.validation.description import Description, described
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, whole

_MAX_MEGABYTES = 128
_TABLE_OF = {
    **dict.fromkeys([*PowerLaw.model_fields, *Explicit.model_fields], "problem"),
    **dict.fromkeys(Training.model_fields, "training"),
    **dict.fromkeys(SETTINGS, "training.optimizer"),
}


def load(path: str | os.PathLike[str]) -> Experiment:
    """Read an experiment file. Raises `InputError` if it cannot be read or describes no experiment."""
    content = read_bytes(path, _MAX_MEGABYTES)
    text = open_text(str(path), content, if_binary="is not valid TOML: it is not text").read()
    # TOML knows only plain spaces, and text copied from a web page has others.
    tables = _parse(re.sub(r"[^\S\n]", " ", text), str(path))
    version = checked("version", whole(1), tables.pop("version", 1))
    if version != 1:
        raise InputError("version", f"this sgdlaws reads version 1, not {version}")
    _require_keys_in_their_tables(tables)
    return described(Experiment, tables)


def save(experiment: Experiment, path: str | os.PathLike[str]) -> None:
    """Write a file that `load` reads back as an equal experiment. An old file is replaced all at once."""
    write_whole(path, as_toml(dict(experiment)))


def as_toml(tables: dict[str, Any], remarks: Sequence[str] = ()) -> bytes:
    """An experiment file, under a comment for each of the `remarks`."""
    document = tomlkit.document()
    for remark in remarks:
        document.add(tomlkit.comment(remark))
    if remarks:
        document.add(tomlkit.nl())
    document.update(version=1, **toml_value(tables))
    return document.as_string().encode()


def settings(description: Description) -> dict[str, Any]:
    """The fields that a file needs to give: those that name a kind, or differ from their defaults."""
    fields, kinds = type(description).model_fields, ("schedule", "name")
    return {key: value for key, value in description if key in kinds or value != fields[key].default}


def toml_value(value: Any) -> Any:
    """Any part of an experiment, as tomlkit takes it."""
    if isinstance(value, Item):
        return value
    if isinstance(value, Optimizer):
        raise value.fault("is your own function, and a file never holds code; save it with a named optimizer")
    if isinstance(value, Rounding):
        return str(value)
    if isinstance(value, int) and abs(value) >= 2**63:  # past TOML's integers
        return str(value)
    if isinstance(value, Description | dict):
        fields = value if isinstance(value, dict) else settings(value)
        return {key: toml_value(entry) for key, entry in fields.items()}
    if isinstance(value, tuple):
        if any(isinstance(entry, tuple) for entry in value):
            return tomlkit.item([_Row(row) for row in value]).multiline(True)
        return _Row([toml_value(entry) for entry in value])
    return "exact" if value is None else value  # only a precision is ever None within a list


class _Row(Item):
    """A list as one item. With an item for each number, a matrix of 1,024 features takes half a minute."""

    def __init__(self, entries: Sequence[Any]) -> None:
        super().__init__(Trivia())
        self._text = json.dumps(entries)  # TOML spells numbers and names as JSON does

    def as_string(self) -> str:
        return self._text


def _parse(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = ": " + text.split("\n")[int(place[1]) - 1].strip()[:60] if place else ""
        raise InputError(name, f"is not valid TOML: {error}{line}") from None


def _require_keys_in_their_tables(tables: dict[str, Any]) -> None:
    places = [("", key) for key in tables]
    places += [(name, key) for name in Experiment.model_fields for key in _keys(tables.get(name))]
    # A key below the optimizer's table falls into it.
    if isinstance(training := tables.get("training"), dict):
        places += [("training.optimizer", key) for key in _keys(training.get("optimizer"))]
    for table, key in places:
        if _TABLE_OF.get(key, table) != table:
            raise InputError(f"{table}.{key}".lstrip("."), f"belongs under [{_TABLE_OF[key]}]")


def _keys(table: Any) -> list[str]:
    return list(table) if isinstance(table, dict) else []
