"""The published bounds, evaluated for an experiment that meets their conditions."""

from sgdlaws.bounding.inputs import tables
from sgdlaws.derivations.model.closed_forms import W
from sgdlaws.derivations.model.literature import PUBLISHED, Published
from sgdlaws.sim.experiments import Experiment, InputError, Training
from sgdlaws.sim.experiments.experiment import require_experiment


def published_bound(name: str, experiment: Experiment) -> float:
    """A published bound on the excess risk, in this project's convention of a risk with no factor ½.

    "zou-2.1" and "zou-5.1" are upper bounds, and proved here. The lower bounds "zou-2.2" and "zou-5.2" and
    the upper bound "bach-moulines" are only checked numerically. Outside its conditions, each is refused.
    """
    if not isinstance(name, str) or name not in PUBLISHED:
        raise InputError("name", f"must be one of {', '.join(PUBLISHED)}, not {name!r}")
    require_experiment(experiment)
    published = PUBLISHED[name]
    _require_setting(published, experiment.training)
    value = tables(experiment)
    for words, condition in published.conditions.items():
        left, right = value(condition.lhs), value(condition.rhs)
        if not condition.func(left, right):
            failure = f"{left:.6g} {condition.rel_op} {right:.6g} is false"
            raise InputError("experiment", f"{published.title} needs {words}, but {failure}")
    return value(published.bound)


def _require_setting(published: Published, training: Training) -> None:
    is_uniform = training.output == "uniform" or training.tail_from == 0
    output = (
        ("a uniform or tail average", training.output in ("uniform", "tail"))
        if published.window == W
        else ("the uniform average", is_uniform)
    )
    needs = {
        "batch": ("a batch of 1", training.batch_size == 1),
        "lr": ("one positive number", isinstance(training.lr, float) and training.lr > 0),
        "forward_bits": ("no rounding", not training.forward_levels),
        "backward_bits": ("no rounding", not training.backward_levels),
        "output": output,
    }
    for field, (words, holds) in needs.items():
        if not holds:
            raise InputError(f"training.{field}", f"{published.title} needs {words}")
