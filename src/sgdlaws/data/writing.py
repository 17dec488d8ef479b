"""The experiment of some rows, and its file."""

import json
import os
import re
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit

from sgdlaws.data.columns import printable
from sgdlaws.data.options import Options
from sgdlaws.sim.experiments import Experiment, Explicit, InputError, Training
from sgdlaws.sim.experiments.files import as_toml
from sgdlaws.sim.experiments.precisions import describe_bits
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.stability import stability_threshold
from sgdlaws.sim.storage import open_text, read_start, require_replaceable
from sgdlaws.sim.validation.description import described

_BITS, _SAMPLES = 4, 4000
_SIGNATURE, _OPTIONS = "Written by sgdlaws fit", "read with: "
_SHOWN = ("steps", "batch", "lr", "forward_bits", "backward_bits", "output")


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
    rate = min(threshold / 4, training.batch_size / np.einsum("ij,ij->i", features, features).max())
    return Experiment(problem=problem, training=training.with_(lr=float(f"{rate:.2g}")))


def experiment_file(
    experiment: Experiment, source: str, names: Iterable[str], remarks: Iterable[str], options: Options
) -> bytes:
    """Names are only ever in comments, with no line break left in them."""
    problem, training = experiment.problem, experiment.training
    assert isinstance(problem, Explicit)
    heading = [
        f"{_SIGNATURE}, from {printable(source)}.",
        _OPTIONS + json.dumps(options.model_dump(exclude_defaults=True)),
        *(line for remark in remarks for line in textwrap.wrap(printable(remark), 108)),
    ]
    run = {key: tomlkit.item(value) for key, value in training if key in _SHOWN}
    run["lr"].comment("a quarter of the stability threshold, or less if a row is very long")
    for key in ("forward_bits", "backward_bits"):
        run[key].comment(describe_bits(_BITS))
    optimum = tomlkit.array().multiline(True)
    for value, name in zip(problem.optimum, names, strict=True):
        optimum.add_line(value, comment=printable(name))
    moments = {"noise": problem.noise, "optimum": optimum, "covariance": problem.covariance}
    return as_toml({"training": run, "problem": moments}, heading)


def recorded_options(path: str | os.PathLike[str]) -> dict[str, Any]:
    """How `fit` read the data of this experiment file, if its comment is still there."""
    start = open_text(str(path), read_start(Path(path))).read()
    found = re.search(rf"^# {_OPTIONS}(.*)", start, re.MULTILINE)
    try:
        return described(Options, json.loads(found[1])).model_dump(exclude_defaults=True) if found else {}
    except (ValueError, RecursionError) as error:
        raise InputError(
            str(path), f'its "read with" comment is damaged ({error}); delete that line'
        ) from None


def require_destination(path: Path, data: Path | None) -> None:
    """Only an experiment file is ever replaced."""
    with suppress(OSError):  # each file's own fault is reported where it is opened
        if data is not None and path.samefile(data):
            raise InputError("out", f"{path} is the data itself; choose another name")
    require_replaceable(path, "out", _is_signed, "was not written by fit")


def _is_signed(start: bytes) -> bool:
    with suppress(InputError):  # it is not text
        return f"# {_SIGNATURE}" in open_text("out", start).read()
    return False
