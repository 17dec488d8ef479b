"""The notation that some formulas use, down to the inputs of the problem."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from sgdlaws.derivations.display.catalogue import equations_of, functions_in
from sgdlaws.derivations.display.formulas import inline
from sgdlaws.derivations.display.letters import usual_call
from sgdlaws.derivations.display.styles import Latex
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import QUANTITIES
from sgdlaws.derivations.tactics import recursions
from sgdlaws.publishing.displays import compact


@dataclass(frozen=True)
class Symbol:
    """A named quantity of the model, or a function that a reader defined."""

    name: str  # in the code
    latex: str
    meaning: str
    definition: tuple[str, ...]  # none for an input; for a recursion, its start and its step
    of_model: bool
    in_statement: bool


def symbols_in(statement: Term, others: Iterable[Term]) -> tuple[Symbol, ...]:
    """The symbols in these terms and in their definitions, each after those that define it."""
    stated, needed = functions_in(statement), dict[Term, None]()

    def add(functions: Iterable[Term], waiting: frozenset[Term]) -> None:
        for function in sorted(set(functions) - waiting, key=lambda x: x.__name__):
            if function not in needed:
                group = recursions.together(function)
                equations = [each for member in group for each in equations_of(member)]
                add((x for each in equations for x in functions_in(each)), waiting.union(group))
                needed.update(dict.fromkeys(group))

    add(stated.union(*map(functions_in, others)), frozenset())
    ordered = [x for x in QUANTITIES if x in needed] + [x for x in needed if x not in QUANTITIES]
    return tuple(Symbol(*_described(x), x in QUANTITIES, x in stated) for x in ordered)


@cache
def _described(function: Term) -> tuple[str, str, str, tuple[str, ...]]:
    equations = equations_of(function)
    if quantity := QUANTITIES.get(function):
        call, meaning = usual_call(quantity), quantity.meaning
    else:
        role = recursions.role_of(function)
        assert role is not None
        call, meaning = function(*role.variables), "defined by" if role.start is None else "the recursion"
    return function.__name__, inline(call, Latex()), meaning, tuple(map(compact, equations))
