"""`check`: whether a student's formula is the answer to an exercise."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import sympy as sp

from sgdlaws.derivations.checker import Evaluator, NoValueError, prove, questions
from sgdlaws.derivations.checker.search import Search
from sgdlaws.derivations.checker.soundness import duties
from sgdlaws.derivations.kernel import KernelError, formal, formula, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.procedures import SOLVER
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.teaching.formulas import Formula
from sgdlaws.teaching.questions import Question, question_named
from sgdlaws.teaching.simplifying import vanishes


@dataclass(frozen=True, repr=False)
class Mark:
    """Only `right` and `wrong` judge the answer. A wrong one comes with the point that shows it."""

    status: Literal["right", "wrong", "undecided", "unreadable", "unanswered"]
    message: str
    counterexample: dict[str, Any] | None = None

    def __bool__(self) -> bool:
        """So that `assert check(...)` passes only on a right answer."""
        return self.status == "right"

    def __repr__(self) -> str:
        return self.message


_RIGHT = Mark("right", "Right: your formula equals the answer wherever the exercise's assumptions hold.")
_UNDECIDED = Mark(
    "undecided",
    "Could not decide: there was neither a proof nor a counterexample. This says nothing about your "
    "formula. Try a simpler form of it.",
)


def _value(at: Evaluator, term: Term) -> str:
    number = at.rational(term)
    if number is not None and max(abs(number.p), number.q) < 10**6:
        return str(number)
    return f"about {at.enclosure(term).str(12, radius=False)}"


def _wrong(question: Question, at: Evaluator, finding: str) -> Mark:
    point = {name: at.rational(symbol) for name, symbol in question.symbols.items()}
    where = ", ".join(f"{name} = {value}" for name, value in point.items())
    return Mark("wrong", f"Wrong: at {where}, {finding}", point)


def _refutation(
    question: Question, answer: Formula, needs: list[Term], equal: Term, effort: int
) -> Mark | None:
    search = Search([formula(x) for x in question.given], equal, *question.symbols.values())
    for need in needs:
        if at := search.find(need, effort=effort):
            return _wrong(question, at, "which the exercise allows, your formula is undefined.")
    if at := search.find(equal, effort=effort):
        finding = (
            f"your formula gives {_value(at, answer.term)}, and the answer is {_value(at, question.answer)}."
        )
        return _wrong(question, at, finding + " A decimal is read exactly." * answer.has_decimals)
    return None


def _is_met(need: Term, question: Question, seconds: float) -> bool:
    """Not `prove`, which takes "2 > 0 or ..." for a vacuous statement."""
    with suppress(TimeoutError), time_limit(seconds):
        posed = questions.Question(need, question.given)
        return posed.theorem(posed.goal) is not None
    return False


def _mark(question: Question, answer: Formula, seconds: float) -> Mark:
    equal = formula(tm.relation(sp.Eq, formal(answer.term), question.answer))
    needs = list(dict.fromkeys([*map(formula, answer.needs), *duties(equal)]))
    with suppress(TimeoutError, NoValueError), time_limit(seconds):
        if (wrong := _refutation(question, answer, needs, equal, effort=1)) is not None:
            return wrong
    if all(_is_met(need, question, seconds) for need in needs):
        if vanishes(answer.term - question.answer, question.given):
            return _RIGHT
        if prove(equal, question.given, seconds=seconds):
            return _RIGHT
    with suppress(TimeoutError, NoValueError), time_limit(seconds):
        if (wrong := _refutation(question, answer, needs, equal, effort=8)) is not None:
            return wrong
    return _UNDECIDED


def check(exercise: str, answer: object = ..., *, seconds: float = 10) -> Mark:
    """Compare `answer`, a formula as text or in sympy, with the answer to `exercise`.

    With no answer, it says which symbols to use and what may be assumed. `seconds` limits each search.
    """
    question = question_named(exercise)
    if answer is ... or (isinstance(answer, str) and not answer.strip(". ")):
        assumed = ", ".join(map(str, question.given)) or "nothing"
        return Mark("unanswered", f"Give a formula in {', '.join(question.symbols)}. Assume {assumed}.")
    try:
        written = Formula(answer, question.symbols)
    except KernelError as error:
        return Mark("unreadable", f"Could not read your formula: {error}.")
    try:
        with SOLVER:
            return _mark(question, written, seconds)
    except (KernelError, RecursionError):
        return _UNDECIDED
