"""The look of every figure. Each term has one colour, from Okabe and Ito's colour-blind-safe set."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl

COLOURS = {
    "bias": "#0072B2",
    "variance": "#E69F00",
    "rounding": "#CC79A7",
    "forward": "#009E73",
    "backward": "#D55E00",
    "cross": "#56B4E9",
    "excess": "#000000",
    "total": "#555555",
    "approximation": "#999999",
}
# Hue is lost in print and on a poor projector, so each term also has its own dashes and its own marker.
LINE_STYLES: dict[str, Any] = dict.fromkeys(COLOURS, "-") | {
    "variance": (0, (7, 1.5)),
    "rounding": (0, (4, 1.2, 1, 1.2, 1, 1.2)),
    "forward": "--",
    "backward": "-.",
    "cross": ":",
}
MARKERS = dict(zip(COLOURS, "osD^vXPph", strict=True))

# For anything else. The colours are from Paul Tol's muted set, so that none is taken for a term's.
OTHER_COLOURS = ("#332288", "#44AA99", "#882255", "#999933", "#6699CC")
OTHER_LINE_STYLES = ("-", "--", "-.", ":", LINE_STYLES["variance"], LINE_STYLES["rounding"])
OTHER_MARKERS = "os^DvX"
GREY = "#666666"

STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS.values())[:7]})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "figure.constrained_layout.use": True,
    "figure.figsize": (7.5, 4.4),
    "font.size": 12,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "legend.handlelength": 2.8,
    "lines.linewidth": 2,
}


@contextmanager
def style() -> Iterator[None]:
    """`STYLE`, for a `with` block or a decorated function. For a notebook: `plt.rcParams.update(STYLE)`."""
    with mpl.rc_context(STYLE):
        yield


def line_of(term: str) -> dict[str, Any]:
    """The keywords that make a line this term's."""
    return {"color": COLOURS[term], "linestyle": LINE_STYLES[term], "label": term}
