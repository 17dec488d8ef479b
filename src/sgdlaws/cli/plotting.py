"""The file behind `--plot`. Without that flag, matplotlib is never loaded."""

import os
from pathlib import Path
from pkgutil import resolve_name

from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.storage import require_writable


def require_plot(
    path: Path | None, *others: str | Path | None, called: str = "the data or the experiment"
) -> None:
    """Call this before the work, so that a mistyped name does not waste it, or replace one of `others`."""
    if path is None:
        return
    from sgdlaws.figures.saving import SUFFIXES

    if path.suffix[1:].lower() not in SUFFIXES:
        raise InputError("--plot", f"{path} must end in a picture's suffix, such as .png, .pdf or .svg")
    require_writable(path, "--plot")
    for other in map(Path, filter(None, others)):
        both_exist = os.path.exists(other) and os.path.exists(path)
        if other.samefile(path) if both_exist else os.path.realpath(other) == os.path.realpath(path):
            raise InputError("--plot", f"{path} is also {called}; choose another name")


def plot(path: Path | None, figure: str, *results: object) -> None:
    """Write one of `sgdlaws.figures`, named as in "terms:draw_bounds", if there is a path for it."""
    if path is None:
        return
    from sgdlaws.figures.saving import save

    save(path, resolve_name(f"sgdlaws.figures.{figure}"), *results, dpi=160)
