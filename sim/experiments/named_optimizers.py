"""The optimisers that a file can name. Each is its step, and the settings that the step takes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, TypeAlias

from pydantic import BeforeValidator, InstanceOf

from sgdlaws.sim.experiments.optimizers import Gradient, Optimizer, State
from sgdlaws.sim.experiments.schedules import RateSchedule, Schedule, per_step, scheduled
from sgdlaws.sim.numerics.arithmetic import Arithmetic
from sgdlaws.sim.validation.description import Description, described
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import below_one, checked, flag, non_negative, one_of, real, refusal


def sgd(
    state: State,
    gradient: Gradient,
    lr: Any,
    t: int,
    momentum: Any = 0,
    nesterov: bool = False,
    weight_decay: Any = 0,
) -> State:
    """As `torch.optim.SGD`."""
    v, m = state
    g = gradient(v) + weight_decay * v
    m = momentum * m + g
    return v - lr * (g + momentum * m if nesterov else m), m


def schedule_free(state: State, gradient: Gradient, lr: Any, t: int, beta: Any = 0.9) -> State:
    """z takes the steps, the model x is their mean, and the gradient is taken between the two."""
    x, z = state
    z = z - lr * gradient((1 - beta) * z + beta * x)
    return x + (z - x) / (t + 1), z


def accelerated(state: State, gradient: Gradient, lr: Any, t: int, momentum: Any, alpha: Any) -> State:
    """Heavy ball, in which the newest gradient has a further weight of its own."""
    v, m = state
    g = gradient(v)
    m = momentum * m + g
    return v - lr * (m + alpha * g), m


_Values: TypeAlias = float | Sequence[float] | RateSchedule
_Weight = Annotated[_Values, scheduled(non_negative)]
_Momentum = Annotated[_Values, scheduled(below_one)]


class NamedOptimizer(Description):
    """Each number may follow a schedule, as `lr` may."""

    name: str
    function: ClassVar[Optimizer]

    @property
    def settings(self) -> dict[str, Any]:
        return {key: value for key, value in self if key != "name"}

    def laid_out(self, steps: int, numbers: Arithmetic) -> Optimizer:
        """The function, with the settings of a run of so many steps."""
        fixed, varying, function = {}, {}, self.function
        for key, value in self.settings.items():
            if isinstance(value, Schedule | Sequence):
                varying[key] = per_step(value, steps, numbers)
            else:
                fixed[key] = value if isinstance(value, bool) else numbers.number(value)

        def step(state: State, gradient: Gradient, lr: Any, t: int) -> Sequence[Any]:
            return function.step(state, gradient, lr, t, **fixed, **{k: x[t] for k, x in varying.items()})

        return Optimizer(step, function.states, starts=function.starts, name=self.name)


class SGD(NamedOptimizer):
    function = Optimizer(sgd, states=2)
    name: Literal["sgd"] = "sgd"
    momentum: _Momentum = 0.0
    nesterov: Annotated[bool, BeforeValidator(flag)] = False
    weight_decay: _Weight = 0.0


class ScheduleFree(NamedOptimizer):
    function = Optimizer(schedule_free, states=2, starts=2)
    name: Literal["schedule-free"] = "schedule-free"
    beta: Annotated[_Values, scheduled(real("from 0 to 1", lambda x: 0 <= x <= 1))] = 0.9


class Accelerated(NamedOptimizer):
    function = Optimizer(accelerated, states=2)
    name: Literal["accelerated"] = "accelerated"
    momentum: _Momentum
    alpha: _Weight


AnyOptimizer: TypeAlias = SGD | ScheduleFree | Accelerated | InstanceOf[Optimizer]
NAMED: dict[str, type[NamedOptimizer]] = {
    kind.model_fields["name"].default: kind for kind in (SGD, ScheduleFree, Accelerated)
}
SETTINGS = tuple(dict.fromkeys(key for kind in NAMED.values() for key in kind.model_fields if key != "name"))


def fields_of(value: Any) -> Mapping[str, Any]:
    if callable(value):
        raise InputError("", "is a bare function; give sgdlaws.Optimizer(step, states=n)")
    if isinstance(value, Mapping | NamedOptimizer | None):
        return dict(value or {})
    if not isinstance(value, str):
        raise refusal("a name, or a table with a name and its settings", value)
    return {"name": value}


def read_optimizer(value: Any) -> NamedOptimizer | Optimizer:
    """A reader's own, a name, or a table with a name and settings. None is plain SGD."""
    if isinstance(value, NamedOptimizer | Optimizer):
        return value
    fields = fields_of(value)
    name = checked("name", one_of(*NAMED), fields.get("name", "sgd"))
    for key in fields:
        if key in SETTINGS and key not in NAMED[name].model_fields:
            owners = " or ".join(other for other, kind in NAMED.items() if key in kind.model_fields)
            raise InputError(key, f"is a setting of {owners}, not of {name}")
    return described(NAMED[name], {**fields, "name": name})
