"""The experiment of some rows, and its file."""

import json
import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sgdlaws.data.columns import printable
from sgdlaws.data.options import Options
from sgdlaws.sim.experiments import Experiment, Explicit, InputError, Training
from sgdlaws.sim.experiments.formats import describe_bits
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.stability import stability_threshold
from sgdlaws.sim.validation.description import described

_BITS, _SAMPLES = 4, 4000
_SIGNATURE, _OPTIONS = "# Written by sgdlaws fit", "# read with: "


def experiment_of(features: Array, labels: Array) -> Experiment:
    """The Gaussian problem with exactly the second moments of these rows, and a run to start from."""
    rows, M = features.shape
    deviations = features.std(axis=0)
    optimum = np.linalg.lstsq(features / deviations, labels, rcond=None)[0] / deviations
    covariance = features.T @ features / rows
    noise = float(np.mean((labels - features @ optimum) ** 2))
    problem = Explicit(covariance=((covariance + covariance.T) / 2).tolist(), optimum=optimum, noise=noise)
    # An exact step costs M³, so there are fewer as M grows. Past 256 features, 4,000 make `risk` estimate.
    steps = 1000 if M <= 128 else 250 if M <= 256 else _SAMPLES
    training = Training(
        steps=steps, batch=_SAMPLES // steps, lr=1, forward_bits=_BITS, backward_bits=_BITS, output="uniform"
    )
    threshold = stability_threshold(Experiment(problem=problem, training=training))
    # The threshold is for Gaussian rows. One long row can make training diverge far below it.
    rate = min(threshold / 4, training.batch / np.einsum("ij,ij->i", features, features).max())
    return Experiment(problem=problem, training=training.with_(lr=float(f"{rate:.2g}")))


def experiment_text(
    experiment: Experiment, source: str, names: Iterable[str], remarks: Iterable[str], options: Options
) -> Iterator[str]:
    """The lines of its file. Names are only ever in comments, with no line break left in them."""
    problem, training = experiment.problem, experiment.training
    assert isinstance(problem, Explicit)
    yield f"{_SIGNATURE}, from {printable(source)}."
    yield _OPTIONS + json.dumps(options.model_dump(exclude_defaults=True))
    for remark in remarks:
        yield from (f"# {line}" for line in textwrap.wrap(printable(remark), 108))
    yield from ("", "version = 1", "", "[training]", f"steps = {training.steps}", f"batch = {training.batch}")
    yield f"lr = {training.lr!r}  # a quarter of the stability threshold, or less if a row is very long"
    yield from (f"{key} = {_BITS}  # {describe_bits(_BITS)}" for key in ("forward_bits", "backward_bits"))
    yield from (f'output = "{training.output}"', "", "[problem]", f"noise = {problem.noise!r}", "optimum = [")
    yield from (
        f"    {value!r},  # {printable(name)}" for value, name in zip(problem.optimum, names, strict=True)
    )
    yield from ("]", "covariance = [")
    yield from (f"    {list(row)!r}," for row in problem.covariance)
    yield "]"


def recorded_options(path: str | os.PathLike[str]) -> dict[str, Any]:
    """How `fit` read the data of this experiment file, if its comment is still there."""
    found = re.search(rf"^{_OPTIONS}(.*)", _head(Path(path)).replace("\r", "\n"), re.MULTILINE)
    try:
        return described(Options, json.loads(found[1])).model_dump(exclude_defaults=True) if found else {}
    except (ValueError, RecursionError) as error:
        raise InputError(
            str(path), f'its "read with" comment is damaged ({error}); delete that line'
        ) from None


def require_destination(path: Path, data: Path | None) -> None:
    """Only an experiment file is ever replaced."""
    try:
        if data is not None and path.exists() and data.exists() and path.samefile(data):
            raise InputError("out", f"{path} is the data itself; choose another name")
        if not path.parent.is_dir():
            raise InputError("out", f"the folder {path.parent} does not exist")
        if path.exists() and not (path.is_file() and (not path.stat().st_size or _SIGNATURE in _head(path))):
            raise InputError(
                "out", f"{path} exists and was not written by fit; delete it, or choose another name"
            )
    except OSError as error:
        raise InputError("out", f"{path} cannot be written: {error.strerror}") from None


def _head(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(2**20)
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
