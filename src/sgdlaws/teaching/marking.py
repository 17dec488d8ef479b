"""`check`: the mark for a student's answer to an exercise, and how a formula gets its mark."""

from contextlib import suppress

import sympy as sp

from sgdlaws.derivations.checker import Evaluator, NoValueError, prove, questions
from sgdlaws.derivations.checker.search import Search
from sgdlaws.derivations.checker.soundness import duties
from sgdlaws.derivations.kernel import KernelError, formal, formula, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.teaching.formulas import Formula
from sgdlaws.teaching.marks import Mark, side_by_side
from sgdlaws.teaching.proofs import mark_bound, mark_flaw, pose_bound, pose_flaw
from sgdlaws.teaching.questions import Bound, Exercise, Flaw, Question, question_named
from sgdlaws.teaching.simplifying import vanishes
from sgdlaws.turns import TURN

_RIGHT = Mark("right", "Right: your formula equals the answer wherever the exercise's assumptions hold.")
_UNDECIDED = Mark(
    "undecided",
    "Could not decide: there was neither a proof nor a counterexample. This says nothing about your "
    "formula. Try a simpler form of it.",
)


def _value(at: Evaluator, term: Term) -> Term:
    number = at.rational(term)
    return sp.Float(at.enclosure(term).mid().str(70, radius=False)) if number is None else number


def _wrong(question: Question, at: Evaluator, finding: str) -> Mark:
    point = {name: at.rational(symbol) for name, symbol in question.symbols.items()}
    where = ", ".join(f"{name} = {value}" for name, value in point.items())
    return Mark("wrong", f"Wrong: at {where}, {finding}", point)


def _refutation(
    question: Question, answer: Formula, needs: list[Term], equal: Term, seconds: float, effort: int
) -> Mark | None:
    with suppress(TimeoutError, NoValueError), time_limit(seconds):
        search = Search([formula(x) for x in question.given], equal, *question.symbols.values())
        for need in needs:
            if at := search.find(need, effort=effort):
                return _wrong(question, at, "which the exercise allows, your formula is undefined.")
        if at := search.find(equal, effort=effort):
            theirs, ours = side_by_side(_value(at, answer.term), _value(at, question.answer))
            finding = f"your formula gives {theirs}, and the answer is {ours}."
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
    if (wrong := _refutation(question, answer, needs, equal, seconds, effort=1)) is not None:
        return wrong
    if all(_is_met(need, question, seconds) for need in needs):
        if vanishes(answer.term - question.answer, question.given):
            return _RIGHT
        if prove(equal, question.given, seconds=seconds):
            return _RIGHT
    if (wrong := _refutation(question, answer, needs, equal, seconds, effort=8)) is not None:
        return wrong
    return _UNDECIDED


def _pose_formula(question: Question) -> Mark:
    assumed = ", ".join(map(str, question.given)) or "nothing"
    return Mark("unanswered", f"Give a formula in {', '.join(question.symbols)}. Assume {assumed}.")


def _mark_formula(question: Question, answer: object, seconds: float) -> Mark:
    symbols = question.symbols
    try:
        written = Formula(answer, symbols)
    except KernelError as error:
        return Mark("unreadable", f"Could not read your formula: {error}.")
    try:
        with TURN:
            return _mark(question, written, seconds)
    except (KernelError, RecursionError):
        return _UNDECIDED


def check(exercise: str | Exercise, answer: object = ..., *, seconds: float = 10) -> Mark:
    """Mark `answer`: a formula or a chain of relations, as text or in sympy, or the number of a false link.

    `exercise` is the id of one of the course's, or a `Question`, `Bound` or `Flaw` of your own.
    With no answer, it says what is asked and what may be assumed. `seconds` limits each search.
    """
    posed = exercise if isinstance(exercise, Exercise) else question_named(exercise)
    is_blank = answer is ... or (isinstance(answer, str) and not answer.strip(". \n"))
    if isinstance(posed, Bound):
        return pose_bound(posed) if is_blank else mark_bound(posed, answer, seconds)
    if isinstance(posed, Flaw):
        return pose_flaw(posed) if is_blank else mark_flaw(posed, answer, seconds)
    return _pose_formula(posed) if is_blank else _mark_formula(posed, answer, seconds)
