"""The z-scores of claims and of their false variants, in one picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from sgdlaws.evidence.findings import Findings, least_favourable
from sgdlaws.evidence.statistics import CRITICAL_Z
from sgdlaws.figures.layout import label_rows, new_axes
from sgdlaws.figures.styles import COLOURS, style

_EDGE = 100  # a score beyond it is drawn on it
_LINEAR_UP_TO = 5


@style()
def draw_z_scores(findings: Sequence[Findings], axes: Axes | None = None) -> Axes:
    """A row a claim and a pair of marks a simulation. Further right speaks more against a statement."""
    axes = axes or new_axes()
    shown = [found for found in findings if found.evidence]
    pieces = [(row, piece) for row, found in enumerate(shown) for piece in found.evidence]
    axes.axvspan(-2 * _EDGE, CRITICAL_Z, color="#F0F0F0", zorder=0)
    axes.axvline(CRITICAL_Z, color=COLOURS["total"], linewidth=1)
    for field, label, marker, colour in (
        ("comparisons", "claim", "o", COLOURS["bias"]),
        ("variant_comparisons", "false variant", "x", COLOURS["backward"]),
    ):
        scores = [least_favourable(getattr(piece, field)).objection for _, piece in pieces]
        rows = [row for row, _ in pieces]
        axes.plot(np.clip(scores, -_EDGE, _EDGE), rows, marker, color=colour, markersize=5, label=label)
    axes.set_xscale("symlog", linthresh=_LINEAR_UP_TO)
    ticks = {-_EDGE: f"≤ −{_EDGE}", -10: "−10", 0: "0", CRITICAL_Z: f"{CRITICAL_Z:.2f}", 20: "20"}
    ticks[_EDGE] = f"≥ {_EDGE}"
    axes.set_xticks(list(ticks), list(ticks.values()))
    axes.set_xticks([], minor=True)
    axes.set_xlim(-1.4 * _EDGE, 1.4 * _EDGE)
    label_rows(axes, [found.id for found in shown], margin=0.6, fontsize=9)
    axes.set_xlabel("z-score against the statement; rejected right of the line")
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    axes.figure.figure.set_figheight(1.5 + 0.2 * len(shown))
    return axes
