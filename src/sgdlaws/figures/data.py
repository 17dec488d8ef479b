"""A fit's spectrum beside its power laws."""

import numpy as np
from matplotlib.axes import Axes

from sgdlaws.data.columns import shortened
from sgdlaws.data.fitting import Fit
from sgdlaws.figures.layout import legend_beside, new_axes
from sgdlaws.figures.styles import OTHER_COLOURS, style

_SERIES = (("eigenvalues", "a", OTHER_COLOURS[0], "o", "-"), ("energies", "b", OTHER_COLOURS[1], "x", "--"))
_LABELS = {"eigenvalues": "eigenvalue", "energies": "labels' variance, μθ²"}
_LEAST_SHOWN = 1e-14  # of the largest


@style()
def draw_spectrum(result: Fit, axes: Axes | None = None) -> Axes:
    """Each mode's share of the variance. A line is what the fitted law expects of a sample of this size."""
    axes = axes or new_axes((8, 4))
    for name, letter, colour, marker, dashes in _SERIES:
        values = np.array(getattr(result, name) or ())
        if not values.any():
            continue
        shares = np.where(values > _LEAST_SHOWN * values.max(), values / values.sum(), np.nan)
        axes.loglog(np.arange(1, len(values) + 1), shares, marker, color=colour, ms=4, label=_LABELS[name])
        if name in result.expected:
            line, exponent = result.expected[name] / values.sum(), getattr(result, letter)
            label = f"{letter} = {exponent.value:.2f}" + ("" if exponent.power_law else ", a poor fit")
            axes.loglog(np.arange(1, len(line) + 1), line, dashes, color=colour, lw=1.4, label=label)
    axes.set(xlabel="mode", ylabel="share of the total")
    target = "" if result.target is None else f", target: {shortened(result.target)}"
    axes.set_title(f"{result.samples:,} rows{target}", parse_math=False)
    legend_beside(axes)
    return axes
