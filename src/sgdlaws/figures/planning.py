"""A frontier: its errors, its slopes and its precisions."""

from collections.abc import Collection, Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from sgdlaws.figures.layout import legend_beside, new_axes
from sgdlaws.figures.styles import GREY, OTHER_COLOURS, OTHER_MARKERS, line_of, style
from sgdlaws.planning.descent import FLOOR
from sgdlaws.planning.frontiers import Frontier
from sgdlaws.planning.results import HARDWARE_BITS
from sgdlaws.sim.experiments import describe_bits

_TERMS = ("approximation", "bias", "variance", "forward", "backward", "cross")
_LEAST_SHARE = 1e-4  # of the error, below which a term may leave the picture


@style()
def draw_frontier(frontier: Frontier, axes: Axes | None = None) -> Axes:
    """The best error against compute, and the terms that it is the sum of."""
    axes = axes or new_axes()
    computes, error = frontier.computes, np.maximum(frontier.term("error"), FLOOR)
    axes.loglog(computes, error, color="black", marker="o", ms=4, label="total − σ²")
    for term in _TERMS:
        values = frontier.term(term)
        if np.any(values > _LEAST_SHARE * error):
            marker = "o" if len(values) == 1 else ""
            axes.loglog(
                computes, np.where(values > 0, values, np.nan), lw=1.6, marker=marker, **line_of(term)
            )
    axes.set_ylim(max(axes.get_ylim()[0], error.min() * _LEAST_SHARE), 2 * error.max())
    axes.set(xlabel=_budget(frontier), ylabel="risk of the best run")
    legend_beside(axes)
    return axes


@style()
def draw_slopes(
    frontiers: Mapping[str, Frontier],
    limits: Mapping[str, float] | None = None,
    fit: tuple[float, float] | None = None,
    logarithmic: Collection[str] = (),
    axes: Axes | None = None,
) -> Axes:
    """Each frontier's local slope, its exponent in `limits`, and what a straight fit would have claimed.

    The fit is over the budgets from fit[0] to fit[1], by default each frontier's first three decades.
    The frontiers named in `logarithmic` have their slopes against C ln C.
    """
    axes = axes or new_axes((8.5, 4.4))
    for (name, frontier), colour, marker in zip(
        frontiers.items(), cycle(OTHER_COLOURS), cycle(OTHER_MARKERS)
    ):
        logarithm, computes = name in logarithmic, frontier.computes
        label = name.replace("$", r"\$") + r", against $\mathcal{C}\,\ln\mathcal{C}$" * logarithm
        axes.semilogx(*frontier.slopes(logarithm=logarithm), color=colour, marker=marker, label=label)
        if limits and name in limits:
            axes.axhline(float(limits[name]), color=colour, linestyle="--", lw=1)
        window = fit or (computes[0], max(1e3 * computes[0], computes[1]))
        claimed = frontier.fitted_slope(*window, logarithm=logarithm)
        axes.plot(window, [claimed] * 2, color=colour, lw=7, alpha=0.35, solid_capstyle="butt")
    keys = [Line2D([], [], color=GREY, lw=7, alpha=0.35, label="straight fit over that range")]
    if limits:
        keys.append(Line2D([], [], color=GREY, linestyle="--", lw=1, label="limiting exponent"))
    legend_beside(axes, handles=[*axes.get_legend_handles_labels()[0], *keys])
    axes.set(xlabel=_budget(next(iter(frontiers.values()))), ylabel="local slope of the error")
    return axes


@style()
def draw_bits(frontier: Frontier, axes: Axes | None = None) -> Axes:
    """The best precision of each pass against the budget, from a frontier with cost="bits"."""
    axes = axes or new_axes()
    for name, marker, size in (("forward", "s", 8), ("backward", "o", 5)):
        bits = frontier.term(f"{name}_bits")
        axes.semilogx(frontier.computes, bits, lw=1.6, marker=marker, ms=size, **line_of(name))
    axes.set(xlabel=_budget(frontier), ylabel="best precision, in significand bits")
    axes.set_ylim(0.5, max(axes.get_ylim()[1], 4) + 0.5)
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    shown = [known for known in HARDWARE_BITS if known < axes.get_ylim()[1]]
    axes.secondary_yaxis("right").set_yticks(shown, list(map(describe_bits, shown)), fontsize=9)
    axes.legend(loc="upper left")
    return axes


def _budget(frontier: Frontier) -> str:
    plan = frontier.plans[0]
    charged = "width" if plan.forward_format else "bits"
    return f"budget M·B·T·(forward + backward {charged})/2" if plan.cost == "bits" else "compute, M·B·T"
