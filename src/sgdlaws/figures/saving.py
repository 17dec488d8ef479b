"""A figure as a file. This needs no display."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from sgdlaws.figures.styles import style

SUFFIXES = FigureCanvasBase.get_supported_filetypes().keys() - {"pgf"}


@style()
def save(
    file: Path | BinaryIO,
    draw: Callable[..., object],
    *results: object,
    size: tuple[float, float] | None = None,
    **options: Any,
) -> Figure:
    """Write a figure of one panel, `draw(*results)`, with the `options` of matplotlib's `savefig`."""
    figure = Figure(figsize=size)
    draw(*results, axes=figure.subplots())
    figure.savefig(file, **options)
    return figure
