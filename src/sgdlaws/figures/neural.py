"""What rounding costs the networks of the neural study."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from sgdlaws.figures.layout import legend_beside, new_axes, panels
from sgdlaws.figures.styles import COLOURS, GREY, OTHER_COLOURS, OTHER_MARKERS, style
from sgdlaws.series.intervals import LEVEL, interval

Rows = Sequence[Any]  # of the study's table, whose package cannot be imported without torch
_FORMAT_WITH = {2: "2\nFP4", 4: "4\nFP8 e4m3", 8: "8\nbfloat16"}


@style()
def draw_costs(rows: Rows, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """A panel for each network: the cost of each pass against its bits, beside a fall by 4 a bit."""
    networks = _panels(rows, axes)
    for panel, own in networks.items():
        for name, marker in (("forward", "^"), ("backward", "s")):
            arms = {p: f"{name} {p}" for p in _FORMAT_WITH if any(row.arm == f"{name} {p}" for row in own)}
            for output in ("last", "uniform"):
                _points(panel, own, arms, output, COLOURS[name], marker, f"{name}, {output}")
        ends, top = np.array([2, 8]), 2 * max(row.cost for row in own)
        panel.plot(ends, top * 4.0 ** (2 - ends), ":", color=GREY, lw=1.2, label="4 a bit")
        panel.set_xticks(list(_FORMAT_WITH), list(_FORMAT_WITH.values()))
        panel.set(xlabel="bits", xlim=(1.3, 9))
    return _with_key(list(networks))


@style()
def draw_timing(rows: Rows, axes: Sequence[Axes] | None = None) -> list[Axes]:
    """A panel for each network: the cost of rounding only the early half, and only the late half."""
    cases = (("last", "", "constant"), ("uniform", "", "constant"), ("last", ", decay", "decaying"))
    networks = _panels(rows, axes)
    for panel, own in networks.items():
        for index, (output, suffix, rate) in enumerate(cases):
            arms = {index / 30: f"early{suffix}", 1 + index / 30: f"late{suffix}"}
            _points(panel, own, arms, output, OTHER_COLOURS[index], "osD"[index], f"{output}, {rate} rate")
        panel.set_xticks([0, 1], ["early", "late"])
        panel.set(xlabel="the half that is rounded", xlim=(-0.3, 1.35))
    return _with_key(list(networks))


@style()
def draw_growth(steps: Sequence[int], costs: Mapping[str, Sequence[float]], axes: Axes | None = None) -> Axes:
    """Each list of costs against the length of the run, as a multiple of its first."""
    axes = axes or new_axes((8, 3.8))
    for (label, values), colour, marker in zip(costs.items(), cycle(OTHER_COLOURS), cycle(OTHER_MARKERS)):
        axes.loglog(steps, np.divide(values, values[0]), color=colour, marker=marker, lw=1.4, label=label)
    axes.set_xticks(steps, map(str, steps))
    axes.set(xlabel="steps in the run", ylabel=f"cost / cost at {steps[0]} steps")
    legend_beside(axes)
    return axes


def _panels(rows: Rows, axes: Sequence[Axes] | None) -> dict[Axes, Rows]:
    """Each network's panel, and its own rows."""
    names = list(dict.fromkeys(row.network for row in rows))
    pairs = list(zip(panels(len(names), axes, (min(9, 4 + 3 * len(names)), 4.4)), names, strict=True))
    for panel, name in pairs:
        panel.set(title=name, yscale="log")
    return {panel: [row for row in rows if row.network == name] for panel, name in pairs}


def _points(
    axes: Axes, rows: Rows, arms: Mapping[Any, str], output: str, colour: str, marker: str, label: str
) -> None:
    """The mean cost over the seeds, with its interval, of the arm at each place."""
    costs = ([row.cost for row in rows if (row.arm, row.output) == (arm, output)] for arm in arms.values())
    mean, low, high = np.transpose([interval(each) for each in costs])
    face, dashes = (colour, "-") if output == "last" else ("white", "--")
    look: dict[str, Any] = {"color": colour, "marker": marker, "markerfacecolor": face, "linestyle": dashes}
    axes.errorbar(list(arms), mean, (mean - low, high - mean), lw=1.4, ms=5, capsize=3, label=label, **look)


def _with_key(row: list[Axes]) -> list[Axes]:
    row[0].set_ylabel(f"cost in nats, with {LEVEL:.0%} intervals")
    row[0].figure.legend(
        *row[0].get_legend_handles_labels(), loc="outside lower center", ncols=3, fontsize=10
    )
    return row
