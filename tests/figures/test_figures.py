"""There is one way to ask for a figure, and the released ways lead to it."""

import inspect
import pkgutil
import subprocess
import sys
from importlib import import_module

import matplotlib as mpl
import pytest
from matplotlib import pyplot as plt

import sgdlaws
from sgdlaws import figures
from sgdlaws.figures.laws import draw_phases
from sgdlaws.figures.styles import STYLE
from sgdlaws.figures.terms import draw_learning_curve
from sgdlaws.planning import frontier

SHARED = {"layout", "saving", "styles"}
SUBJECTS = sorted({module.name for module in pkgutil.iter_modules(figures.__path__)} - SHARED)
EXPERIMENT = sgdlaws.Experiment(
    problem=sgdlaws.PowerLaw(a=2, b=1.5, features=2, noise=1), training=sgdlaws.Training(steps=6, lr=0.1)
)


@pytest.fixture(autouse=True)
def _no_figure_is_left_open():
    yield
    plt.close("all")


@pytest.mark.parametrize("subject", SUBJECTS)
def test_a_figure_is_named_draw_and_takes_what_it_returns(subject):
    module = import_module(f"sgdlaws.figures.{subject}")
    functions = inspect.getmembers(module, inspect.isfunction)
    public = {name: each for name, each in functions if each.__module__ == module.__name__ and name[0] != "_"}
    assert public
    for name, draw in public.items():
        signature = inspect.signature(draw)
        axes = signature.parameters["axes"]
        assert name.startswith("draw_")
        assert axes.default is None
        assert ("Sequence" in str(axes.annotation)) == (signature.return_annotation is not plt.Axes), name


def test_a_new_figure_has_the_style_and_leaves_the_readers_own_alone():
    before = mpl.rcParams["font.size"]
    axes = draw_learning_curve(sgdlaws.learning_curve(EXPERIMENT))
    assert axes.xaxis.label.get_fontsize() == STYLE["font.size"] != before == mpl.rcParams["font.size"]


def test_panels_may_be_the_readers_own():
    figure, own = plt.subplots(2)
    assert draw_phases(axes=own) == list(own)
    assert all(panel.collections for panel in own)
    assert plt.get_fignums() == [figure.number]


def test_the_planners_figures_still_take_ax():
    from sgdlaws.planning.figures import draw_frontier

    curve, (first, second) = frontier(EXPERIMENT, [10]), plt.subplots(2)[1]
    assert (draw_frontier(curve, ax=first), draw_frontier(curve, second)) == (first, second)


def test_a_figure_of_numbers_loads_neither_sympy_nor_torch():
    modules = ", ".join(f"sgdlaws.figures.{name}" for name in ("terms", "comparing", "planning", "neural"))
    code = f"import sys, {modules}; print({{'sympy', 'torch'}} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
