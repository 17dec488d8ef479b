"""`prove`: the status of one sympy statement, with no proof written by hand."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from sgdlaws.derivations.checker.answers import Answer
from sgdlaws.derivations.checker.attempts import proved, refuted, within
from sgdlaws.derivations.checker.evaluator import Evaluator
from sgdlaws.derivations.checker.matrices.questions import prove_matrices
from sgdlaws.derivations.checker.questions import Question, listed
from sgdlaws.derivations.checker.source import refuse_python_logic
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel import KernelError, Theorem, time_limit
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.decided import to_assume
from sgdlaws.derivations.reading.matrices import has_matrices
from sgdlaws.turns import TURN


def _checked_witness(question: Question, point: Point) -> Evaluator:
    at = Evaluator(question.point(point))
    for condition in question.given:
        if not at.truth(condition):
            raise KernelError(f"the witness is not known to meet {condition}. {at.doubt}".strip())
    return at


def answer(
    question: Question,
    statement: Term,
    seconds: float,
    start: Callable[[], Evaluator],
    attempt: Callable[[], Theorem | None],
) -> Answer:
    """What becomes of `question`, from the witness that `start` gives and the proof that `attempt` seeks."""
    example = None

    def settle() -> Theorem | Evaluator | str:
        nonlocal example
        example = question.values(at := start())
        return question.settle(at.reader.point, attempt)

    found = within(seconds, settle)
    as_read = Answer("undecided", statement, "", witness=example, **question.as_read())
    if isinstance(found, Theorem):
        return proved(as_read, found)
    if isinstance(found, Evaluator):
        point = question.values(found)
        return refuted(as_read, point, listed(point))
    return replace(as_read, reason=found)


def prove(
    statement: Term, given: Sequence[Term] = (), *, seconds: float = 20, witness: Point | None = None
) -> Answer:
    """Prove or refute `statement` for all real and integer values that meet the relations in `given`.

    Each is sympy or text, plain or LaTeX. Raises `ValueError` if the statement is outside the checker's
    language, is undefined somewhere that `given` allows, or if no point is found that meets `given`.
    A time-out is `undecided`.
    """
    if not isinstance(seconds, (int, float)) or not seconds > 0:
        raise ValueError(f"seconds must be a positive number, got {seconds!r}")
    refuse_python_logic()
    conditions = to_assume(given)
    with TURN:
        if has_matrices(statement, *conditions):
            return prove_matrices(statement, conditions, seconds, witness)
        read = within(seconds, lambda: (Question(statement, conditions), check_time()))
        if isinstance(read, str):
            return Answer("undecided", statement, read)
        question, left = read
        start = question.witness if witness is None else partial(_checked_witness, question, witness)
        with time_limit(left):
            return answer(
                question, question.statement, seconds, start, partial(question.theorem, question.goal)
            )
