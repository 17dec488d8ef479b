"""The proved rates around the exact risk, and the error against compute and against width."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.ticker import LogLocator

from sgdlaws.figures.charts import Points, draw_chart
from sgdlaws.figures.layout import add_bounds_key, panels
from sgdlaws.figures.styles import GREY, style
from sgdlaws.laws.proved_rates import RateCurves
from sgdlaws.laws.surfaces import ErrorSurface
from sgdlaws.sim.numerics.arithmetic import Array

_SHADES = colormaps["viridis"]
_ERROR, _COMPUTE = r"error, $\mathcal{E}$", r"compute, $\mathcal{C}$"


@style()
def draw_rates(curves: RateCurves, measured: Points, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """A panel for each measured term, with its exact value and its proved band."""
    row = panels(len(measured), axes, size=(10, 4.2))
    for panel, (term, points) in zip(row, measured.items(), strict=True):
        draw_chart(
            curves.steps,
            {term: curves.exact[term]},
            {term: points},
            bands={term: (curves.lower[term], curves.upper[term])},
            labels=("steps, $T$", "risk"),
            title=term,
            log="xy",
            legend=False,
            axes=panel,
        )
        panel.xaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=4))  # the panels are narrow
        panel.xaxis.set_major_formatter("{x:g}")
        panel.minorticks_off()
    add_bounds_key(row[0], "simulated")
    return row


def _draw_family(row: Sequence[Axes], x: Array, families: Sequence[Array], values: Array, label: str) -> None:
    """In each panel a line for each of `values`, shaded by it, and a colour bar for all."""
    shades = ScalarMappable(LogNorm(values.min(), values.max()), _SHADES)
    for panel, lines in zip(row, families, strict=True):
        for value, line in zip(values, lines, strict=True):
            panel.loglog(x, line, color=shades.to_rgba(value), lw=1.3)
    row[0].figure.colorbar(shades, ax=list(row), label=label)
    # A run that diverges leaves through the top.
    row[0].set_ylim(0.8 * np.nanmin(families), 1.5 * np.nanmax(np.nanmin(families, axis=1)))
    row[0].set_ylabel(_ERROR)


@style()
def draw_envelopes(surfaces: Mapping[str, ErrorSurface], axes: Sequence[Axes] | None = None) -> list[Axes]:
    """A panel for each surface: every width's error against compute, and the least of them."""
    row, first = panels(len(surfaces), axes, (10, 4)), next(iter(surfaces.values()))
    _draw_family(row, first.computes, [x.errors for x in surfaces.values()], first.widths, "width, $M$")
    for panel, (name, surface) in zip(row, surfaces.items(), strict=True):
        panel.plot(surface.computes, surface.envelope, color="black", lw=2, label="envelope")
        if surface is not first:
            panel.plot(first.computes, first.envelope, "--", color=GREY, label=next(iter(surfaces)))
        panel.set(title=name, xlabel=_COMPUTE)
        panel.legend(loc="lower left")
    return row


@style()
def draw_iso_compute(
    surfaces: Mapping[str, ErrorSurface], columns: Sequence[int], axes: Sequence[Axes] | None = None
) -> list[Axes]:
    """A panel for each surface: the error against the width at some of its computes, and each best width."""
    row, first = panels(len(surfaces), axes, (10, 4)), next(iter(surfaces.values()))
    families = [surface.errors.T[list(columns)] for surface in surfaces.values()]
    _draw_family(row, first.widths, families, first.computes[list(columns)], _COMPUTE)
    for panel, name, lines in zip(row, surfaces, families, strict=True):
        best = first.widths[np.nanargmin(lines, axis=1)]
        panel.plot(best, np.nanmin(lines, axis=1), "o", color="black", label="best width")
        panel.set(title=name, xlabel="width, $M$")
        panel.legend(loc="lower left", handlelength=0.6, handletextpad=0.3, borderaxespad=0)
    return row
