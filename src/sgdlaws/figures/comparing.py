"""Number formats beside the theory."""

from matplotlib.axes import Axes

from sgdlaws.comparing.results import Comparison
from sgdlaws.figures.layout import LARGEST_DRAWN, label_rows, new_axes
from sgdlaws.figures.styles import COLOURS, style


@style()
def draw_comparison(comparison: Comparison, axes: Axes | None = None) -> Axes:
    """Each format's distance from the unrounded run, joined to that of an ideal format with as many bits."""
    axes = axes or new_axes()
    drawn = [outcome for outcome in comparison.outcomes if 0 < outcome.distance.mean < LARGEST_DRAWN]
    has_theory = all(outcome.theory for outcome in drawn)
    ideals = [outcome.theory if has_theory and outcome.theory else outcome.ideal.mean for outcome in drawn]
    means, rows = [outcome.distance.mean for outcome in drawn], range(len(drawn))
    if drawn:
        axes.hlines(rows, ideals, means, color=COLOURS["approximation"], linewidth=1)
        name = "theory at as many bits" if has_theory else "ideal stochastic rounding"
        axes.plot(ideals, rows, "|", color=COLOURS["excess"], markersize=16, markeredgewidth=2, label=name)
        reach = [2 * outcome.distance.stderr for outcome in drawn]
        colour = COLOURS["rounding"]
        axes.errorbar(means, rows, xerr=reach, fmt="o", color=colour, capsize=3, label="simulated")
        axes.set_xscale("log")
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15), ncols=2)
    for row, outcome in enumerate(drawn):
        if outcome.ratio:
            place = axes.get_yaxis_transform()
            axes.text(1.02, row, f"{outcome.ratio.mean:.3g} ×", transform=place, va="center")
    label_rows(axes, [outcome.label for outcome in drawn])
    axes.set_xlabel("squared distance from the unrounded run")
    axes.set_title(f"{comparison.runs:,} paired runs ± 2 standard errors")
    return axes
