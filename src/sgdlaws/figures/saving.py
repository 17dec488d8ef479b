"""A figure as a file. This needs no display."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from sgdlaws.figures.styles import style
from sgdlaws.sim.storage import write_whole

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
    if isinstance(file, str | os.PathLike):  # matplotlib would leave half a picture on a full disk
        options.setdefault("format", Path(file).suffix[1:] or None)
        figure.savefig(picture := io.BytesIO(), **options)
        write_whole(file, picture.getvalue())
    else:
        figure.savefig(file, **options)
    return figure
