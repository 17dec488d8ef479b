"""A problem and its training."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator

from sgdlaws.sim.experiments.problems import Problem, read_problem
from sgdlaws.sim.experiments.training import Training
from sgdlaws.sim.validation.description import Description, described, require_known_keys
from sgdlaws.sim.validation.fields import checked


class Experiment(Description):
    """Everything that fixes a risk. Each part may be given as an object or as a dict of its fields."""

    problem: Annotated[Problem, BeforeValidator(read_problem)]
    training: Annotated[Training, BeforeValidator(lambda value: described(Training, value))]

    def with_(self, **changes: Any) -> Self:
        """A checked copy with a part, or any fields of the parts, changed: `with_(steps=10, noise=0)`."""
        base = super().with_(
            **{part: changes.pop(part) for part in ("problem", "training") if part in changes}
        )
        require_known_keys(changes, [*type(base.problem).model_fields, *Training.model_fields])

        def changed(part: Description) -> Description:
            own = {key: value for key, value in changes.items() if key in type(part).model_fields}
            return part.with_(**own) if own else part

        parts: dict[str, Any] = {name: checked(name, changed, part) for name, part in base}
        return type(self)(**parts)
