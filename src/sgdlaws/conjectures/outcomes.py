"""What a search found, as text, as JSON and as an experiment file."""

import math
import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import mpmath

from sgdlaws.conjectures.cases import Case
from sgdlaws.conjectures.conjecture import Conjecture
from sgdlaws.sim import storage
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.experiments.files import as_toml

_HEADER = "Found by sgdlaws.conjectures"


@dataclass(frozen=True, repr=False)
class Outcome:
    """A search cannot prove: at best the status is "checked"."""

    conjecture: Conjecture
    status: Literal["checked", "refuted", "undecided"]
    reason: str
    points: int  # that met the conditions and were judged
    seed: int
    counterexample: Case | None = None
    tightest: Case | None = None  # if there is no counterexample
    slack: float | None = None  # the least 1 − smaller side / larger side
    constant: float | None = None  # the best C, or without one the best factor on the bound
    growing: tuple[str, ...] = ()  # the ways in which the ratio rises without levelling off
    suspect: Experiment | None = None  # what left the conjecture undecided
    notes: tuple[str, ...] = ()
    file: str | None = None

    @property
    def id(self) -> str:
        return self.conjecture.id

    @property
    def passed(self) -> bool:
        return self.status == "checked"

    def to_json(self) -> dict[str, Any]:
        """The fields, in plain types. A number past float64's range is a string."""
        conjecture = self.conjecture
        head = {"id": self.id, "statement": str(conjecture.statement), "given": [*map(str, conjecture.given)]}
        return head | {name: _json(value) for name, value in vars(self).items() if name != "conjecture"}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the counterexample as an experiment file. Only a file that was written so is replaced."""
        if self.counterexample is None:
            raise InputError(str(path), f"there is no counterexample to save: {self.id} is {self.status}")
        target = require_replaceable(path)
        half = ["The statement's terms are half of those of `sgdlaws risk`."] * self.conjecture.half
        remarks = [f"{_HEADER}: a counterexample to {self.conjecture}", _sides(self.counterexample), *half]
        storage.write_whole(target, as_toml(dict(self.counterexample.experiment), remarks))

    def __repr__(self) -> str:
        lines = []
        if case := self.counterexample or self.tightest:
            lines.append("counterexample:" if self.counterexample else "tightest, in round numbers:")
            lines += [f"  {line}" for line in (*_described(case.experiment), _sides(case))]
            if case.values:
                lines.append("  with " + ", ".join(f"{name} = {shown(x)}" for name, x in case.values.items()))
            if case.conditions:
                met = (_told_apart(*condition, 7) for condition in case.conditions)
                lines.append("  conditions: " + ", ".join(met))
        if self.suspect:
            lines += ["at:", *(f"  {line}" for line in _described(self.suspect))]
        lines += [*self.notes, *([f"saved as {self.file}"] if self.file else [])]
        return "\n  ".join([f"{self.id}: {self.status}; {self.reason}", *lines])


def require_replaceable(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise InputError("save", f"must be the path of a file, not {path!r}")
    signature = f"# {_HEADER}".encode()
    storage.require_replaceable(
        Path(path), "save", lambda start: start.startswith(signature), "is not a saved counterexample"
    )
    return Path(path).resolve()


def shown(value: Any, digits: int = 3) -> str:
    """Rounded twice, so that the last bits, which differ between processors, cannot decide a tie."""
    if isinstance(value, mpmath.mpf):
        return str(mpmath.nstr(value, digits))
    rounded = float(f"{float(f'{value:.{digits + 3}g}'):.{digits}g}")
    return f"{rounded + 0.0:.{max(digits, 6)}g}"


def _told_apart(left: Any, relation: str, right: Any, most: int) -> str:
    """With three digits, or up to `most` if the sides differ only in those."""
    digits = next((n for n in range(3, most + 1) if shown(left, n) != shown(right, n)), 3)
    return f"{shown(left, digits)} {relation} {shown(right, digits)}"


def _sides(case: Case) -> str:
    sides = _told_apart(case.left, case.relation, case.right, 10 if case.digits else 3)
    return f"the statement reads {sides}" + (", which is false" if case.digits else "")


def _described(experiment: Experiment) -> list[str]:
    def text(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{key} = {text(entry)}" for key, entry in value.items()) + "}"
        if not isinstance(value, list):
            return shown(value, 6) if isinstance(value, float) else str(value)
        more = [f"... {len(value)} in all"] * (len(value) > 8)
        return "[" + ", ".join([*map(text, value[: 4 if more else 8]), *more]) + "]"

    tables = _json(experiment)
    problem = tables["problem"]
    if rows := problem.get("covariance"):
        if not any(x for j, row in enumerate(rows) for x in row[:j]):
            problem["covariance"] = "diag" + text([row[j] for j, row in enumerate(rows)])
    else:
        problem["layer"] = getattr(experiment.problem, "layer", None)
    tables["training"]["output"] = experiment.training.output
    return [text(tables[part])[1:-1] for part in ("problem", "training")]


def _json(value: Any) -> Any:
    if isinstance(value, Experiment):
        return tomllib.loads(as_toml(dict(value)).decode())
    if isinstance(value, Case):
        return _json(vars(value))
    if isinstance(value, dict):
        return {key: _json(entry) for key, entry in value.items()}
    if isinstance(value, tuple):
        return [_json(entry) for entry in value]
    if isinstance(value, mpmath.mpf):
        return mpmath.nstr(value, 17)
    return None if isinstance(value, float) and not math.isfinite(value) else value
