"""What becomes of an attempt on a statement, whether that is about numbers or about matrices."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from sgdlaws.derivations.checker.answers import Answer
from sgdlaws.derivations.kernel import Theorem, time_limit
from sgdlaws.derivations.kernel.terms import Term

T = TypeVar("T")


def within(seconds: float, work: Callable[[], T]) -> T | str:
    """The result of `work`, or the reason why it was given up."""
    try:
        with time_limit(seconds):
            return work()
    except TimeoutError:
        return f"the limit of {seconds:g} s has passed"
    except RecursionError:
        return "it is nested too deeply"


def proved(draft: Answer, theorem: Theorem) -> Answer:
    return replace(draft, status="proved", reason="derived by the kernel", theorem=theorem)


def refuted(draft: Answer, point: dict[Term, Term], in_words: str) -> Answer:
    return replace(draft, status="refuted", reason=f"false at {in_words}", counterexample=point)
