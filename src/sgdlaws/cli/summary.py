"""An experiment in a few lines, printed above a command's table."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from rich.table import Table

from sgdlaws.console import scientific, table
from sgdlaws.sim.experiments import Experiment, PowerLaw, Problem, Training, describe_bits
from sgdlaws.sim.experiments.formats import Precision, as_rounding
from sgdlaws.sim.experiments.schedules import Schedule
from sgdlaws.sim.experiments.training import PLACES
from sgdlaws.sim.validation.fields import readable

if TYPE_CHECKING:
    from sgdlaws.sim.simulators import Estimate

_MEANINGS = {
    "added": "excess less the unrounded run's",
    "served": "excess of the served copy",
    "export": "its squared distance from the master",
    "changed": "share of served weights that a step changes",
    "lag": "steps since a served weight changed",
}


def summarise(experiment: Experiment, varied: Sequence[str] = ()) -> Table:
    """`varied` names the precisions that the table below sets."""
    training = experiment.training
    lines = Table.grid(padding=(0, 2))
    lines.add_column(style="bold")
    lines.add_column(overflow="fold")
    lines.add_row("problem", _problem(experiment.problem))
    lines.add_row(
        "training", f"{readable(training.steps)} steps, batch {readable(training.batch)}, {_rate(training)}"
    )
    for name, place in zip(("forward", "backward", "weights"), PLACES, strict=True):
        if place in varied:
            lines.add_row(name, "each format below")
        elif name != "weights" or training.weight_levels:
            lines.add_row(name, _precisions(training.distinct(place)))
    if training.shared_copy:
        lines.add_row("copies", "one, shared by both passes")
    lines.add_row("output", _output(training))
    return lines


def extras_table(extras: "Mapping[str, Estimate]") -> Table:
    """A simulation's `extras`, each with its meaning."""
    rows = table("also", "mean", "stderr", "meaning", numeric=("mean", "stderr"))
    for term, estimate in extras.items():
        rows.add_row(term, scientific(estimate.mean, 4), scientific(estimate.stderr, 2), _MEANINGS[term])
    return rows


def _precisions(precisions: Sequence[Precision]) -> str:
    text = ("a schedule of " if len(precisions) > 1 else "") + ", ".join(map(describe_bits, precisions))
    # A number of bits is printed beside a format's name, but has none of that format's range.
    is_unbounded = {isinstance(as_rounding(p).format, int) for p in precisions if p is not None}
    return text + (", unbounded exponent" if is_unbounded == {True} else "")


def _problem(problem: Problem) -> str:
    size = f"{readable(problem.features)} feature{'s' if problem.features > 1 else ''}"
    if not isinstance(problem, PowerLaw):
        return f"explicit covariance, {size}, noise {problem.noise:g}"
    size += f" of {readable(problem.dimension)}" if problem.dimension else ""
    return f"a = {problem.a:g}, b = {problem.b:g}, {problem.layer} layer, {size}, noise {problem.noise:g}"


def _rate(training: Training) -> str:
    if isinstance(training.lr, Schedule):
        return f"{training.lr.schedule} lr with peak {training.peak_rate:g}"
    if isinstance(training.lr, Sequence):
        return f"listed lr with peak {training.peak_rate:g}"
    return f"lr {training.lr:g}"


def _output(training: Training) -> str:
    return {
        "last": "the last iterate",
        "uniform": "the uniform average",
        "tail": f"the average from step {readable(training.tail_from or 0)}",
        "ema": f"the moving average with decay {training.decay}",
    }[training.output]
