"""A derivation: a proof written as a generator, which yields each step that a reader should see."""

import gc
from collections.abc import Callable, Iterator
from functools import cached_property

from sgdlaws.derivations.kernel import Theorem

Steps = Iterator[tuple[str, Theorem]]


class Derivation:
    """Runs its proof once, on first use. The last step is the theorem."""

    def __init__(self, proof: Callable[[], Steps]) -> None:
        self._proof = proof
        self.__doc__ = proof.__doc__

    @cached_property
    def steps(self) -> dict[str, Theorem]:
        # A proof keeps nearly all that it makes, so looking for garbage meanwhile only slows it down.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return dict(self._proof())
        finally:
            if collecting:
                gc.enable()

    def __getitem__(self, label: str) -> Theorem:
        if label not in self.steps:
            raise KeyError(f"there is no step {label!r}; the steps are {', '.join(map(repr, self.steps))}")
        return self.steps[label]

    def __call__(self) -> Theorem:
        return [*self.steps.values()][-1]
