"""A lemma: a derivation that opens with its statement and its assumptions, and is held to them."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import sympy as sp

from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import Proof
from sgdlaws.derivations.tactics.writing import usual_ranges

__all__ = ["Goal", "Goals", "Lemma", "Steps", "lemma", "provided", "sides"]

Goal = Term
Goals = Mapping[str, Goal]  # several results of one proof, by the labels of their steps


class LemmaError(KernelError):
    """A proof ran to its end, but did not prove what its lemma states."""


@dataclass(frozen=True)
class _Result:
    goal: Goal
    given: tuple[Term, ...] = ()


def provided(goal: Goal, *given: Term) -> _Result:
    """One of several results, with the assumptions that it needs beyond the lemma's."""
    return _Result(goal, tuple(_flattened(given)))


def sides(chain: Term) -> dict[str, Goal]:
    """a ≤ b ≤ c as three results, so that other proofs may cite either half."""
    lower, upper = chain.args
    return {"lower": lower, "upper": upper, "both": chain}


def _flattened(assumptions: Iterable[Term]) -> Iterator[Term]:
    for each in assumptions:
        if isinstance(each, tuple | list):
            yield from _flattened(each)
        elif each is not sp.true:  # what sympy already knows need not be assumed
            yield each


def _fault(label: str, theorem: Theorem, goal: Goal, given: tuple[Term, ...]) -> str | None:
    if not isinstance(theorem, Theorem):
        return f"yields {theorem} as its step {label!r}, which is not a theorem"
    if theorem.conclusion != formula(goal):
        return f"states {goal}, but its step {label!r} concludes {theorem.conclusion}"
    allowed = *given, *usual_ranges(theorem.conclusion, *given)
    if stray := theorem.hypotheses - set(map(formula, allowed)):
        return f"does not assume {min(stray, key=tm.ORDER)}, on which its step {label!r} rests"
    return None


class Lemma(Derivation):
    """What `@lemma` makes of a proof. Its last result is its `statement`, and is the last step."""

    def __init__(
        self,
        proof: Callable[..., Steps],
        states: Goal | Goals,
        given: Iterable[Term],
        named: Mapping[str, Term],
        context: Callable[..., Proof],
    ) -> None:
        super().__init__(proof)
        self.name = proof.__name__
        self.given = tuple(dict.fromkeys(_flattened((*given, *named.values()))))
        self.claimed: dict[str, Any] = dict(getattr(proof, "claimed", {}))  # see claim.py
        several = isinstance(states, Mapping)
        results = states.items() if several else [(None, states)]
        self.results = {label: x if isinstance(x, _Result) else _Result(x) for label, x in results}
        if not self.results:
            raise TypeError(f"{self.name} states nothing")
        goals = {label: result.goal for label, result in self.results.items()}
        *_, self.statement = goals.values()
        if reserved := named.keys() & {"proof", "goal"}:
            raise TypeError(f"{self.name}: an assumption cannot be called {min(reserved)!r}")
        self._context, self._offered = context, {**named, "goal": goals if several else self.statement}
        self._asked = inspect.signature(proof).parameters
        if unknown := self._asked.keys() - {"proof", *self._offered}:
            raise TypeError(f"{self.name} takes {min(unknown)!r}, which is not one of its assumptions")

    @property
    def functions(self) -> list[Callable[..., object]]:
        return [self._proof, *([self._context] if inspect.isfunction(self._context) else [])]

    def _run(self) -> dict[str, Theorem]:
        arguments = {x: self._context(*self.given) if x == "proof" else self._offered[x] for x in self._asked}
        steps = dict(self._proof(**arguments))
        if problem := self._problem(steps):
            code = self._proof.__code__
            raise LemmaError(
                f"{self.name} ({Path(code.co_filename).name}, line {code.co_firstlineno}) {problem}"
            )
        for label in self.results:
            STATED_BY.setdefault(steps[label or [*steps][-1]], self)
        return steps

    def _problem(self, steps: Mapping[str, Theorem]) -> str | None:
        if not steps:
            return "has no steps"
        *_, last = steps
        if missing := [label for label in self.results if label is not None and label not in steps]:
            return f"states {missing[0]!r}, but has no such step"
        if [*self.results][-1] not in (None, last):
            return f"ends on the step {last!r}, which is not its last result"
        for label, result in self.results.items():
            if fault := _fault(label or last, steps[label or last], result.goal, self.given + result.given):
                return fault
        return None


# The lemma that first stated each theorem. This finds those that a function makes, which no proof names.
STATED_BY: WeakValueDictionary[Theorem, Lemma] = WeakValueDictionary()


def lemma(
    states: Goal | Goals, /, *given: Term, context: Callable[..., Proof] = Proof, **named: Term
) -> Callable[[Callable[..., Steps]], Lemma]:
    """State what the generator below proves, and from what.

    `states` is a formula, or a dict from the labels of steps to formulas. An assumption is a formula or a
    tuple of them: one that has a name already, or one that gets it here as a keyword. The generator takes
    what it needs by name: `goal`, any such keyword, and `proof`, which `context` makes of the assumptions.
    """
    if callable(states) and not isinstance(states, sp.Basic):
        raise TypeError("@lemma needs a statement: write @lemma(statement, *assumptions)")
    return lambda proof: Lemma(proof, states, given, named, context)
