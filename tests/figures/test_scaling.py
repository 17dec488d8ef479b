"""The figures of the rates and of the scaling laws draw what they are given."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from sgdlaws.figures.scaling import draw_envelopes, draw_iso_compute, draw_rates
from sgdlaws.laws.proved_rates import RateCurves
from sgdlaws.laws.surfaces import ErrorSurface
from sgdlaws.series.simulated import Measured


def test_each_measured_term_has_a_panel_with_its_own_line_band_and_points():
    steps, exact = np.array([10, 20]), {"bias": np.array([4.0, 2.0]), "backward": np.array([1.0, 3.0])}
    lower, upper = ({term: share * values for term, values in exact.items()} for share in (0.5, 2))
    measured = {term: Measured.of(steps, np.outer(exact[term], [1, 1.1, 1.2])) for term in reversed(exact)}
    row = draw_rates(RateCurves(steps, exact, lower, upper), measured, Figure().subplots(1, 2))
    for panel, term in zip(row, measured, strict=True):
        line, points = panel.lines[:2]
        heights = panel.collections[0].get_paths()[0].vertices[:, 1]
        assert panel.get_title() == term
        assert line.get_ydata() == pytest.approx(exact[term])
        assert list(points.get_ydata()) == pytest.approx(1.1 * exact[term])
        assert set(heights) == {*lower[term], *upper[term]}


def test_the_envelope_and_the_best_widths_are_the_least_errors():
    widths, computes = np.array([2.0, 8.0]), np.array([10.0, 100.0])
    errors = np.array([[3.0, 2.0], [5.0, 1.0]])
    surfaces = {
        name: ErrorSurface(widths, computes, x * errors) for name, x in {"exact": 1, "FP4": 2}.items()
    }
    own, other = draw_envelopes(surfaces, Figure().subplots(1, 2))[1].lines[-2:]
    assert (list(own.get_ydata()), list(other.get_ydata()), other.get_label()) == ([6, 2], [3, 1], "exact")
    best = draw_iso_compute(surfaces, [0, 1], Figure().subplots(1, 2))[0].lines[-1]
    assert best.get_xydata().tolist() == [[2, 3], [8, 1]]
