"""Sliders for a power-law problem, and the exact terms of its risk."""

import base64
import io
from typing import Any

import ipywidgets
from IPython.display import display

from sgdlaws.figures.saving import save
from sgdlaws.figures.terms import draw_explored_curve
from sgdlaws.sim.experiments import Experiment, PowerLaw, Training
from sgdlaws.sim.moments import LearningCurve, learning_curve, risk
from sgdlaws.sim.stability import stability_threshold

TERMS = ("excess", "bias", "variance", "forward", "backward", "cross")
_HORIZONS = tuple(2**power for power in range(2, 13))
_PRECISIONS = {
    "1 (e8m0)": 1,
    "2 (FP4)": 2,
    "3 (FP8 e5m2)": 3,
    "4 (FP8 e4m3)": 4,
    "8 (bfloat16)": 8,
    "11 (float16)": 11,
}
_OUTPUTS = {"last iterate": "last", "tail average": "tail", "uniform average": "uniform"}
_SHARE_OF_THRESHOLD = 0.2


class Explorer:
    """`controls` are the sliders. `curve` and `figure` follow them."""

    def __init__(self) -> None:
        exponent: dict[str, Any] = {"min": 1.2, "max": 4, "step": 0.1, "readout_format": ".1f"}
        self.controls = {
            "a": ipywidgets.FloatSlider(value=2, **exponent),
            "b": ipywidgets.FloatSlider(value=2.5, **exponent),
            "forward bits": ipywidgets.SelectionSlider(options=list(_PRECISIONS.items()), value=2),
            "backward bits": ipywidgets.SelectionSlider(options=list(_PRECISIONS.items()), value=2),
            "batch": ipywidgets.SelectionSlider(options=[2**power for power in range(9)]),
            "output": ipywidgets.SelectionSlider(options=list(_OUTPUTS.items()), value="uniform"),
        }
        self.picture = ipywidgets.Image(format="png", layout={"max_width": "100%"})
        for name, control in self.controls.items():
            control.description, control.style.description_width = name, "7em"
            control.layout.width, control.layout.margin = "26em", "2px 2em 2px 0"
            control.observe(self._redraw, names="value")
        self._redraw()

    @property
    def experiment(self) -> Experiment:
        """What the sliders describe. The rate follows the stability threshold, so no setting is past it."""
        value = {name: control.value for name, control in self.controls.items()}
        steps = _HORIZONS[-1]
        training = Training(
            steps=steps,
            batch=value["batch"],
            lr=1e-3,
            forward_bits=value["forward bits"],
            backward_bits=value["backward bits"],
            output=value["output"],
            tail_from=steps // 2 if value["output"] == "tail" else None,
        )
        problem = PowerLaw(a=value["a"], b=value["b"], features=16, layer="rotated", noise=1)
        slow = Experiment(problem=problem, training=training)
        return slow.with_(lr=_SHARE_OF_THRESHOLD * stability_threshold(slow))

    def _redraw(self, change: object = None) -> None:
        experiment = self.experiment
        self.curve = _curve(experiment)
        settings = ", ".join(
            f"{name} {getattr(control, 'label', None) or format(control.value, '.1f')}"
            for name, control in self.controls.items()
        )
        title = settings.replace(", batch", ",\nbatch") + f", rate {experiment.training.lr:.2f}"
        png = io.BytesIO()
        self.figure = save(png, draw_explored_curve, self.curve, TERMS, title, size=(8.5, 4.6), format="png")
        self.picture.value = png.getvalue()

    def show(self) -> None:
        """The sliders where a kernel runs, and the present picture on a page that has none."""
        sliders = ipywidgets.HBox(list(self.controls.values()), layout={"flex_flow": "row wrap"})
        views = {
            "application/vnd.jupyter.widget-view+json": {
                "model_id": ipywidgets.VBox([sliders, self.picture]).model_id,
                "version_major": 2,
                "version_minor": 0,
            },
            "image/png": base64.b64encode(self.picture.value).decode(),
            "text/plain": f"The exact risk, with sliders for {', '.join(self.controls)}",
        }
        display(views, raw=True)  # type: ignore[no-untyped-call]


def _curve(experiment: Experiment) -> LearningCurve:
    if experiment.training.output != "tail":
        return learning_curve(experiment, _HORIZONS)
    # Each length of run averages its own second half.
    halves = (experiment.with_(steps=steps, tail_from=steps // 2) for steps in _HORIZONS)
    return LearningCurve(_HORIZONS, tuple(map(risk, halves)))
