"""The study's results as a CSV file, whose first line is a comment with the settings that made them."""

import csv
import io
import json
import os
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path
from typing import Any

from sgdlaws.neural.study.design import ARMS, OUTPUTS, Setting
from sgdlaws.sim.storage import write_whole
from sgdlaws.sim.validation.errors import InputError

STORED = Path(__file__).with_name("results.csv")
_STAMP = "# sgdlaws-neural-study-1 "


@dataclass(frozen=True)
class Row:
    """One output of one run, measured on the held-out images with no rounding."""

    network: str
    seed: int
    arm: str
    output: str
    loss: float  # cross-entropy in nats, in expectation over any label noise
    accuracy: float
    cost: float  # the Kullback-Leibler divergence from the unrounded twin's predictions, in nats


@dataclass(frozen=True)
class Results:
    settings: dict[str, Setting]
    versions: dict[str, str]
    rows: list[Row]


_COLUMNS = [field.name for field in fields(Row)]


def read_results(path: str | os.PathLike[str] = STORED) -> Results:
    """By default, the table that ships with the package."""
    try:
        heading, *lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
        columns, *records = filter(None, csv.reader(lines))
        if not heading.startswith(_STAMP) or columns != _COLUMNS:
            raise ValueError
        header = json.loads(heading.removeprefix(_STAMP))
        settings = {name: Setting(**each) for name, each in header["settings"].items()}
        rows = [Row(a, int(b), c, d, float(e), float(f), float(g)) for a, b, c, d, e, f, g in records]
        results, arms = Results(settings, dict(header["versions"]), rows), header["arms"]
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError, csv.Error):
        raise InputError(str(path), "is not a table of this study") from None
    if arms != _arms():
        raise InputError(str(path), "was made with other arms")
    seeds = {(row.network, row.seed) for row in rows if row.network in settings}
    wanted = [(*seed, arm, output) for seed in seeds for arm in ARMS for output in OUTPUTS]
    if sorted(astuple(row)[:4] for row in rows) != sorted(wanted):
        raise InputError(str(path), "must have each arm and output once for each network and seed in it")
    return results


def write_results(results: Results, path: Path) -> None:
    settings = {name: asdict(setting) for name, setting in results.settings.items()}
    text = io.StringIO()
    print(
        _STAMP + json.dumps({"settings": settings, "arms": _arms(), "versions": results.versions}), file=text
    )
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for row in results.rows:
        writer.writerow(f"{value:.6g}" if isinstance(value, float) else value for value in astuple(row))
    write_whole(path, text.getvalue().encode())


def _arms() -> dict[str, dict[str, Any]]:
    return {name: {key: value for key, value in asdict(arm).items() if value} for name, arm in ARMS.items()}
