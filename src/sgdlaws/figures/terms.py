"""The terms of the risk: exact, simulated, and between their bounds."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from sgdlaws.figures.charts import Bands, Points, draw_chart
from sgdlaws.figures.layout import LARGEST_DRAWN, add_bounds_key, label_rows, legend_beside, new_axes, panels
from sgdlaws.figures.styles import COLOURS, line_of, style
from sgdlaws.sim.moments import LearningCurve, Risk
from sgdlaws.sim.simulators import Simulation

if TYPE_CHECKING:  # it loads sympy, which the other figures do not need
    from sgdlaws.bounding import Bounds

_CURVE_TERMS = ("excess", "bias", "variance", "rounding", "forward", "backward", "cross")


@style()
def draw_learning_curve(
    curve: LearningCurve, axes: Axes | None = None, terms: Sequence[str] = _CURVE_TERMS
) -> Axes:
    """The terms against the number of steps, on log axes. A term that is always zero is left out."""
    axes = axes or new_axes()
    for term in terms:
        values = curve.term(term).astype(float)
        drawn = (values > 0) & (values < LARGEST_DRAWN)
        if drawn.any():
            # The excess runs under whichever term dominates it, so it is wider and drawn first.
            width, marker = 4 if term == "excess" else 2, "o" if drawn.sum() == 1 else ""
            axes.loglog(
                curve.steps, np.where(drawn, values, np.nan), lw=width, marker=marker, **line_of(term)
            )
    axes.set(xlabel="steps", ylabel="risk of the output")
    if axes.lines:
        legend_beside(axes)
    return axes


@style()
def draw_explored_curve(
    curve: LearningCurve, terms: Sequence[str], title: str, axes: Axes | None = None
) -> Axes:
    """The scale stays put, so that the eye sees the lines move, unless a term would drop out of it.

    Only the bias may leave, since that of the last iterate falls exponentially.
    """
    axes = draw_learning_curve(curve, axes, terms)
    axes.set_title(title, fontsize="medium")
    lowest = min(np.nanmin(line.get_ydata()) for line in axes.lines if line.get_label() != "bias")
    axes.set_ylim(min(1e-9, lowest / 3), 10)
    return axes


def draw_terms(
    curve: LearningCurve,
    measured: Points,
    terms: Sequence[str],
    *,
    bands: Bands | None = None,
    guides: Mapping[str, ArrayLike] | None = None,
    title: str = "",
    limits: tuple[float, float] | None = None,
    legend: bool = True,
    axes: Axes | None = None,
) -> Axes:
    """Terms of the risk against the number of steps, exact and simulated, on log axes."""
    lines = {term: curve.term(term) for term in terms}
    points = {term: measured[term] for term in terms if term in measured}
    frame: dict[str, Any] = {"title": title, "limits": limits, "legend": legend, "axes": axes}
    labels = ("steps", "risk")
    return draw_chart(
        curve.steps, lines, points, bands=bands, guides=guides, labels=labels, log="xy", **frame
    )


def draw_bounded_terms(
    curve: LearningCurve,
    measured: Points,
    bands: Bands,
    terms: Sequence[str] = ("bias", "variance", "rounding"),
    axes: Sequence[Axes] | None = None,
) -> list[Axes]:
    """A panel for each term: its exact value, the band between its bounds, and its simulation."""
    for panel, term in zip(row := panels(len(terms), axes), terms, strict=True):
        title = "rounding variance" if term == "rounding" else term
        draw_terms(curve, measured, [term], bands={term: bands[term]}, title=title, legend=False, axes=panel)
    add_bounds_key(row[0], "mpmath simulation")
    return row


@style()
def draw_simulation(simulation: Simulation, exact: Risk | None = None, axes: Axes | None = None) -> Axes:
    """Each estimate with two standard errors: on a log axis, or as a ratio to its `exact` value."""
    axes = axes or new_axes()
    labels: list[str] = []
    for term, estimate in simulation.estimates.items():
        unit = float(getattr(exact, term)) if exact else 1.0
        if 0 < estimate.mean < LARGEST_DRAWN and 0 < unit < math.inf:
            centre, reach = estimate.mean / unit, 2 * estimate.stderr / unit
            axes.errorbar(centre, len(labels), xerr=reach, color=COLOURS[term], marker="o", capsize=4)
            labels.append(f"{term}\n{unit if exact else estimate.mean:.3g}")
    label_rows(axes, labels)
    if exact:
        axes.axvline(1, color=COLOURS["approximation"], linewidth=1, zorder=1.8)
        axes.set(xlabel="simulated / exact", ylabel="term and its exact value")
    else:
        axes.set(
            xlabel="simulated risk", ylabel="term and its estimate", xscale="log" if labels else "linear"
        )
    axes.set_title(f"Mean of {simulation.runs:,} runs ± 2 standard errors")
    return axes


@style()
def draw_bounds(bounds: "Bounds", exact: Risk | None = None, axes: Axes | None = None) -> Axes:
    """A bar from each lower bound to its upper bound, on a log axis. An arrow marks a missing side."""
    axes = axes or new_axes()
    drawn = {term: x for term, x in bounds.intervals.items() if x.lower or x.upper}
    for row, (term, interval) in enumerate(drawn.items()):
        sides = [side for side in (interval.lower, interval.upper) if side]
        end = "|" if len(sides) == 2 else ">" if interval.lower else "<"
        axes.plot(
            sides, [row] * len(sides), color=COLOURS[term], lw=5, marker=end, ms=16, solid_capstyle="butt"
        )
        if exact and 0 < (value := float(getattr(exact, term))) < LARGEST_DRAWN:
            axes.plot(value, row, "o", color="white", markeredgecolor="black", markersize=7)
    label_rows(axes, list(drawn))
    axes.set(xlabel="risk of the output", xscale="log" if drawn else "linear")
    axes.set_title("Proved bounds" + (", and the exact value (○)" if exact else ""))
    return axes
