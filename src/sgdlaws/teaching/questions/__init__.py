"""The exercises that `check` can mark. Each module of this package holds those of some notebooks."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module

from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.moved import RENAMED
from sgdlaws.sim.experiments import InputError


@dataclass(frozen=True)
class Question:
    given: tuple[Term, ...]
    solve: Callable[[], Term]

    @cached_property
    def answer(self) -> Term:
        return formal(self.solve())

    @cached_property
    def symbols(self) -> dict[str, Term]:
        found = tm.free(self.answer).union(*(x.free_symbols for x in self.given))
        return {symbol.name: symbol for symbol in sorted(found, key=str)}


_QUESTIONS: dict[str, Question] = {}


def question(name: str, *given: Term) -> Callable[[Callable[[], Term]], Question]:
    """Decorates the function that works out the answer, in symbols that are `real` or `integer`."""

    def register(solve: Callable[[], Term]) -> Question:
        if name in _QUESTIONS:
            raise ValueError(f"two exercises are called {name}")
        return _QUESTIONS.setdefault(name, Question(given, solve))

    return register


def all_questions() -> dict[str, Question]:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return dict(_QUESTIONS)


def question_named(name: str) -> Question:
    questions = all_questions()
    if not isinstance(name, str) or (name := RENAMED["exercise"].get(name, name)) not in questions:
        raise InputError(
            "exercise", f"there is no {name!r}; the exercises are {', '.join(sorted(questions))}"
        )
    return questions[name]
