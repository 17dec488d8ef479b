"""The axes, labels and legends that the figures share."""

from collections.abc import Sequence
from typing import Any

from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sgdlaws.figures.styles import GREY, style

LARGEST_DRAWN = 1e100  # a log axis overflows well before float64 does


@style()
def new_axes(size: tuple[float, float] | None = None) -> Axes:
    return plt.subplots(figsize=size)[1]


@style()
def panels(
    count: int, axes: Sequence[Axes] | None = None, size: tuple[float, float] = (9, 4), *, shared: bool = True
) -> list[Axes]:
    """`axes`, or else so many new ones side by side, which by default share their vertical scale."""
    if axes is not None:
        return list(axes)
    return list(plt.subplots(1, count, sharey=shared, figsize=size, squeeze=False)[1][0])


def label_rows(axes: Axes, labels: Sequence[str], margin: float = 0.5, **text: Any) -> None:
    """Name the heights 0, 1, 2 and so on, from the top down."""
    axes.set_yticks(range(len(labels)), labels, **text)
    axes.set_ylim(max(len(labels), 1) - 1 + margin, -margin)


def legend_beside(axes: Axes, **options: Any) -> None:
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5), **options)


def add_bounds_key(axes: Axes, simulated: str) -> None:
    """One key under a row of charts, each of an exact line, its proved band and `simulated` points."""
    key = {
        "exact": Line2D([], [], color=GREY),
        "proved bounds": Patch(color=GREY, alpha=0.25, linewidth=0),
        f"{simulated} ± 2 standard errors": Line2D([], [], color=GREY, marker="o", linestyle=""),
    }
    axes.figure.legend(key.values(), key, loc="outside lower center", ncols=3, frameon=False)
