"""The base of every part of an experiment: immutable, hashable and checked when it is made."""

from collections.abc import Collection, Mapping
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import joined, refusal, suggestion

# Names from papers and other libraries that are too far from ours for a spelling check to find.
_OUR_NAME_FOR = {
    "B": "batch",
    "K": "covariance",
    "M": "features",
    "T": "steps",
    "batch_size": "batch",
    "bits": "forward_bits",
    "d": "dimension",
    "eta": "lr",
    "iterations": "steps",
    "learning_rate": "lr",
    "step_size": "lr",
    "block_size": "block",
    "dtype": "format",
    "rounding": "mode",
}


def require_known_keys(keys: Collection[str], known: Collection[str]) -> None:
    for key in keys:
        if key not in known:
            ours = _OUR_NAME_FOR.get(key, key)
            raise InputError(key or '""', f"unknown key; {suggestion(ours if ours in known else key, known)}")


class Description(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def __init__(self, /, **fields: Any) -> None:
        # Unknown keys first: a misspelt key also leaves one missing, and the misspelling is the cause.
        require_known_keys(fields, type(self).model_fields)
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise _first_fault(error) from None

    def with_(self, **changes: Any) -> Self:
        """A checked copy with some fields changed."""
        return type(self)(**(dict(self) | changes))


D = TypeVar("D", bound=Description)


def described(kind: type[D], value: Any) -> D:
    """Read a table of fields as a `kind`, unless it is one already."""
    if isinstance(value, kind):
        return value
    if not isinstance(value, Mapping):
        raise refusal("a table", value)
    return kind(**{str(key): entry for key, entry in value.items()})


def _first_fault(error: ValidationError) -> InputError:
    fault = error.errors()[0]
    field = ".".join(map(str, fault["loc"]))
    cause = fault.get("ctx", {}).get("error")
    if isinstance(cause, InputError):
        return InputError(joined(field, cause.field), cause.cause)
    return InputError(field, "is missing" if fault["type"] == "missing" else fault["msg"])
