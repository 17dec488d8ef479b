"""The exercises that `check` can mark. Each module of this package holds those of some notebooks."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from sgdlaws.claims.links import SIGNS, Link, links_in
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.text import Parsed, parse
from sgdlaws.moved import RENAMED
from sgdlaws.sim.experiments import InputError
from sgdlaws.turns import cached_in_turn


@dataclass(frozen=True)
class Question:
    """A formula to derive. `solve` returns it, in symbols that are `real` or `integer`."""

    given: Sequence[Term]
    solve: Callable[[], Term]

    @cached_in_turn
    def answer(self) -> Term:
        return formal(self.solve())

    @cached_in_turn
    def symbols(self) -> dict[str, Term]:
        found = tm.free(self.answer).union(*(x.free_symbols for x in self.given))
        return {symbol.name: symbol for symbol in sorted(found, key=str)}


@dataclass(frozen=True)
class Bound:
    """A relation such as a <= b, to prove by a chain."""

    statement: Term | str
    given: Sequence[Term | str] = ()

    @cached_in_turn
    def _parsed(self) -> Parsed:
        return parse([self.statement], self.given)

    @property
    def relation(self) -> Term:
        (relation,) = self._parsed.statements
        if type(relation) not in SIGNS.values():
            raise InputError("bound", f"the statement must be one relation such as a <= b, got {relation}")
        return relation

    @property
    def assumed(self) -> list[Term]:
        return self._parsed.given


@dataclass(frozen=True)
class Flaw:
    """A chain, as `calc` takes it, with one false link to find."""

    links: Sequence[Any]
    given: Sequence[Term | str] = ()

    @cached_in_turn
    def read(self) -> tuple[list[Link], Parsed]:
        return links_in(self.links, self.given)


Exercise = Question | Bound | Flaw
_Kind = TypeVar("_Kind", bound=Exercise)
_QUESTIONS: dict[str, Exercise] = {}


def _registered(name: str, exercise: _Kind) -> _Kind:
    if _QUESTIONS.setdefault(name, exercise) is not exercise:
        raise ValueError(f"two exercises are called {name}")
    return exercise


def question(name: str, *given: Term) -> Callable[[Callable[[], Term]], Question]:
    """Decorates the function that works out the answer, in symbols that are `real` or `integer`."""
    return lambda solve: _registered(name, Question(given, solve))


def bound(name: str, statement: Term | str, given: Sequence[Term | str] = ()) -> Bound:
    return _registered(name, Bound(statement, given))


def flaw(name: str, links: Sequence[Any], given: Sequence[Term | str] = ()) -> Flaw:
    return _registered(name, Flaw(links, given))


def all_questions() -> dict[str, Exercise]:
    for module in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return dict(_QUESTIONS)


def question_named(name: str) -> Exercise:
    questions = all_questions()
    if not isinstance(name, str) or (name := RENAMED["exercise"].get(name, name)) not in questions:
        raise InputError(
            "exercise", f"there is no {name!r}; the exercises are {', '.join(sorted(questions))}"
        )
    return questions[name]
