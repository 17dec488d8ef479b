"""The table of formats, and rounding arrays to them. Only `round_to` loads numba."""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["round_to"]

if TYPE_CHECKING:
    from sgdlaws.sim.rounding.arrays import round_to


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.arrays"), name)
