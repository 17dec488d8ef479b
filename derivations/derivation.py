"""A derivation: a proof written as a generator, which yields each step that a reader should see."""

import gc
from collections.abc import Callable, Iterator
from typing import Self

from sgdlaws.derivations.kernel import Theorem
from sgdlaws.moved import RENAMED
from sgdlaws.turns import cached_in_turn

Steps = Iterator[tuple[str, Theorem]]


class Derivation:
    """Runs its proof once, on first use. The last step is the theorem."""

    def __init__(self, proof: Callable[..., Steps]) -> None:
        self._proof = proof
        self.__doc__ = proof.__doc__

    @property
    def idea(self) -> str:
        """The key move of the proof, in words: its docstring, on one line."""
        return " ".join((self.__doc__ or "").split())

    def prefaced(self, words: str) -> Self:
        """This same proof, with `words` before its idea: what sets it apart from others of its family."""
        self.__doc__ = f"{words} {self.idea}"
        return self

    @property
    def functions(self) -> list[Callable[..., object]]:
        """The code that runs, in which the lemmas that it uses are named."""
        return [self._proof]

    def _run(self) -> dict[str, Theorem]:
        return dict(self._proof())

    @cached_in_turn
    def steps(self) -> dict[str, Theorem]:
        # A proof keeps nearly all that it makes, so looking for garbage meanwhile only slows it down.
        collecting = gc.isenabled()
        gc.disable()
        try:
            return self._run()
        finally:
            if collecting:
                gc.enable()

    def __getitem__(self, label: str) -> Theorem:
        if label not in self.steps and RENAMED["step"].get(label) in self.steps:
            return self.steps[RENAMED["step"][label]]
        if label not in self.steps:
            raise KeyError(f"there is no step {label!r}; the steps are {', '.join(map(repr, self.steps))}")
        return self.steps[label]

    def __call__(self) -> Theorem:
        return [*self.steps.values()][-1]
