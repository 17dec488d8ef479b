"""A problem and its training."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from sgdlaws.sim.experiments.named_optimizers import SETTINGS
from sgdlaws.sim.experiments.problems import Problem, read_problem
from sgdlaws.sim.experiments.training import Training
from sgdlaws.sim.validation.description import Description, described, require_known_keys
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked


def _read_training(value: Any) -> Training:
    return described(Training, value)


class Experiment(Description):
    """Everything that fixes a risk. Each part may be given as an object or as a dict of its fields."""

    problem: Annotated[Problem, BeforeValidator(read_problem)]
    training: Annotated[Training, BeforeValidator(_read_training)]

    @model_validator(mode="after")
    def _start_fits(self) -> Self:
        start, M = self.training.start, self.problem.features
        if start is not None and len(start) != M:
            raise InputError("training.start", f"has {len(start)} entries, but there are {M} features")
        return self

    def with_(self, **changes: Any) -> Self:
        """A checked copy with a part, or any fields of the parts, changed: `with_(steps=10, noise=0)`."""
        parts: dict[str, Any] = {
            name: checked(name, read, changes.pop(name, getattr(self, name)))
            for name, read in (("problem", read_problem), ("training", _read_training))
        }
        keys = {
            "problem": [*type(parts["problem"]).model_fields],
            "training": [*Training.model_fields, *SETTINGS],
        }
        require_known_keys(changes, [*keys["problem"], *keys["training"]])

        def changed(name: str) -> Any:
            own, part = {key: changes[key] for key in keys[name] if key in changes}, parts[name]
            return part.with_(**own) if own else part

        return type(self)(**{name: checked(name, changed, name) for name in keys})


def require_experiment(value: object) -> None:
    if not isinstance(value, Experiment):
        raise InputError("experiment", f"must be an Experiment, not {type(value).__name__}; see load")
