"""Experiments in TOML files."""

import codecs
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.problems import Explicit, PowerLaw
from sgdlaws.sim.experiments.roundings import Rounding
from sgdlaws.sim.experiments.training import Training
from sgdlaws.sim.storage import write_whole
from sgdlaws.sim.validation.description import Description, described
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, whole

_MAX_MEGABYTES = 128
_TABLE_OF = {
    **dict.fromkeys([*PowerLaw.model_fields, *Explicit.model_fields], "problem"),
    **dict.fromkeys(Training.model_fields, "training"),
}


def load(path: str | os.PathLike[str]) -> Experiment:
    """Read an experiment file. Raises `InputError` if it cannot be read or describes no experiment."""
    tables = _parse(_read(path), str(path))
    version = checked("version", whole(1), tables.pop("version", 1))
    if version != 1:
        raise InputError("version", f"this sgdlaws reads version 1, not {version}")
    _require_keys_in_their_tables(tables)
    return described(Experiment, tables)


def save(experiment: Experiment, path: str | os.PathLike[str]) -> None:
    """Write a file that `load` reads back as an equal experiment. An old file is replaced all at once."""
    import tomli_w

    write_whole(path, [tomli_w.dumps({"version": 1, **_plain(experiment)}).rstrip()])


def _plain(value: Any) -> Any:
    if isinstance(value, Rounding):
        return str(value)
    if isinstance(value, Description):
        fields = type(value).model_fields
        return {
            key: _plain(entry) for key, entry in value if key == "schedule" or entry != fields[key].default
        }
    if isinstance(value, tuple):
        return [_plain(entry) for entry in value]
    if isinstance(value, int) and abs(value) >= 2**63:  # past TOML's integers
        return str(value)
    return "exact" if value is None else value  # only a precision is ever None within a list


def _read(path: str | os.PathLike[str]) -> str:
    try:
        with Path(path).open("rb") as file:
            content = file.read(_MAX_MEGABYTES * 10**6 + 1)
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    if len(content) > _MAX_MEGABYTES * 10**6:
        raise InputError(str(path), f"is past the limit of {_MAX_MEGABYTES} MB")
    # Windows PowerShell writes UTF-16. Bytes of another code page are harmless in a comment, and anywhere
    # else their replacement is refused.
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = content.decode("utf-16" if wide else "utf-8-sig", errors="replace")
    # TOML knows only plain spaces, and text copied from a web page has others.
    return re.sub(r"[^\S\n]", " ", re.sub("\r\n?", "\n", text))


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
    for table, key in places:
        if _TABLE_OF.get(key, table) != table:
            raise InputError(f"{table}.{key}".lstrip("."), f"belongs under [{_TABLE_OF[key]}]")


def _keys(table: Any) -> list[str]:
    return list(table) if isinstance(table, dict) else []
