"""Figures of the measurements in this package. Grey lines are what the laws say."""

from collections.abc import Mapping

import numpy as np
from matplotlib import pyplot as plt
from matplotlib.axes import Axes

from sgdlaws import plots
from sgdlaws.figures import chart, panels
from sgdlaws.laws.edges import Growth
from sgdlaws.laws.layers import Spectra
from sgdlaws.laws.runs import VARIABLES, Run, Slopes
from sgdlaws.sim.numerics.arithmetic import Array

_K = "modes learned, $k_*$"
_GREY = "#666666"


def _trained(values: Mapping[str, Array]) -> dict[str, Array]:
    return {term: each for term, each in values.items() if term != "approximation"}


def _mark_the_last_mode(axes: Axes, features: int | None) -> None:
    if features:
        axes.axvline(features, color=_GREY, linewidth=1, zorder=1.8)
        place = axes.get_xaxis_transform()
        axes.text(features, 0.98, "$k_* = M$ ", transform=place, ha="right", va="top", color=_GREY)


def _free_panels(count: int) -> list[Axes]:
    with plots.style():
        return list(plt.subplots(1, count, figsize=(9, 3.6))[1])


def ratio_chart(runs: Mapping[str, Run], features: int | None = None) -> None:
    """A panel for each run: every term over its constant times its rate. Over seeds, the median and range."""
    for axes, (title, run) in zip(panels(len(runs)), runs.items(), strict=True):
        ratios = {term: np.atleast_2d(each) for term, each in _trained(run.ratios).items()}
        chart(
            run.k,
            {term: np.median(each, axis=0) for term, each in ratios.items()},
            bands={term: (each.min(axis=0), each.max(axis=0)) for term, each in ratios.items()},
            guides={"the law": 1},
            labels=(_K, "term / (constant × rate)"),
            title=title,
            log="xy",
            limits=(0.1, 10),
            axes=axes,
        )
        _mark_the_last_mode(axes, features)


def run_slope_chart(runs: Mapping[str, Run], features: int | None = None) -> None:
    """A panel for each run: the local slope of every term in k, at a fixed rate."""
    highest = max(np.nanmax(each) for run in runs.values() for each in run.slopes.values())
    for axes, (title, run) in zip(panels(len(runs)), runs.items(), strict=True):
        labels, limits = (_K, "local slope in $k_*$"), (-5, min(highest, 6) + 1)
        chart(run.k, _trained(run.slopes), labels=labels, title=title, log="x", limits=limits, axes=axes)
        _mark_the_last_mode(axes, features)


def slope_chart(slopes: Slopes) -> None:
    """The local slopes in k, M and N. The dots on the right are the laws' exponents there."""
    for axes, name in zip(panels(len(VARIABLES)), VARIABLES, strict=True):
        for term, each in slopes.expected.items():
            axes.plot(slopes.k[-1], each[name], "o", color=plots.COLOURS[term], ms=5, zorder=3)
        lines = {term: each[name] for term, each in slopes.measured.items()}
        chart(slopes.k, lines, labels=(_K, "local slope"), title=f"in ${name}$", log="x", axes=axes)


def spectra_chart(spectra: Spectra) -> None:
    """Each hypothesis of the rates on Gaussian layers, as the median and the range over seeds."""
    modes = np.arange(1, spectra.eigenvalues.shape[1] + 1)
    band_of = np.searchsorted(spectra.bands, modes, side="right") - 1
    contents = {
        "eigenvalues $\\mu_m$": ("mode $m$", {"each": spectra.eigenvalues}),
        "diagonal $K_{jj}$": ("feature, from the largest", {"each": -np.sort(-spectra.diagonal)}),
        "target $\\mu_m\\theta_m^2$": (
            "mode $m$",
            {"each": spectra.target, "summed over bands": spectra.banded_target[:, band_of]},
        ),
    }
    for axes, (title, (across, values)) in zip(panels(3), contents.items(), strict=True):
        chart(
            modes,
            {name: np.median(each, axis=0) for name, each in values.items()},
            bands={name: (each.min(axis=0), each.max(axis=0)) for name, each in values.items()},
            labels=(across, "Gaussian / rotated"),
            title=title,
            log="xy",
            limits=(0.01, 20),
            axes=axes,
        )


def layer_chart(shares: Mapping[str, Array], features: int | None = None) -> None:
    """What `backward_shares` found."""
    lines = {f"{layer} layer": each for layer, each in shares.items() if layer != "k"}
    chart(shares["k"], lines, labels=(_K, r"backward / ($\rho_\mathrm{b}$ × variance)"), log="xy")
    _mark_the_last_mode(plt.gca(), features)


def saturation_chart(bs: Array, measured: Mapping[str, Array], expected: Mapping[str, Array]) -> None:
    """`powers_against_b` as points, on the lines of `saturated_powers`."""
    chart(bs, expected, labels=("$b$", "power of $k_*$"))
    axes = plt.gca()
    # The two biases coincide, so the markers differ and are hollow.
    for line, marker, values in zip(list(axes.lines), "os^v", measured.values(), strict=True):
        axes.plot(
            bs, values, marker, color=line.get_color(), markerfacecolor="none", ms=7 + 3 * (marker == "s")
        )


def logarithm_chart(ks: Array, values: Mapping[str, Array]) -> None:
    """What `logarithms` found, a panel each."""
    for axes, (title, each) in zip(panels(len(values)), values.items(), strict=True):
        guides = {r"$\ln k_*$": np.log(ks)}
        chart(ks, {"exact": each}, guides=guides, labels=(_K, "value"), log="x", axes=axes)
        axes.set_title(title, fontsize=11)


def growth_chart(growths: Mapping[str, Growth]) -> None:
    """The cross term over its laws of first order, and the slope of that ratio's logarithm."""
    (left, right), first = _free_panels(2), next(iter(growths.values()))
    chart(
        first.g,
        {name: each.ratio for name, each in growths.items()},
        guides={"the norm's growth": np.exp(first.e_folds)},
        labels=("$g$", "cross / its first order in $g$"),
        log="y",
        axes=left,
    )
    chart(
        first.g,
        {name: each.slopes for name, each in growths.items()},
        guides={"derived growth": first.constant},
        labels=("$g$", "e-folds per unit of $g$"),
        axes=right,
    )
    right.set_ylabel("e-folds per unit of $g$")
    right.tick_params(labelleft=True)
