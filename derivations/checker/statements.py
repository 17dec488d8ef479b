"""`prove`: the status of one sympy statement, with no proof written by hand."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sgdlaws.derivations.checker.evaluator import Evaluator
from sgdlaws.derivations.checker.questions import Question, listed
from sgdlaws.derivations.checker.source import refuse_python_logic
from sgdlaws.derivations.checker.verdicts import Status
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel import KernelError, Theorem, time_limit
from sgdlaws.derivations.kernel.terms import Term


@dataclass(frozen=True, repr=False)
class Answer:
    """What `prove` found out. A point maps each symbol, and each entry that matters, to a rational."""

    status: Status
    statement: Term  # as it arrived, after sympy's own simplification
    reason: str
    counterexample: dict[Term, Term] | None = None
    witness: dict[Term, Term] | None = None  # meets all that is given
    theorem: Theorem | None = field(default=None, compare=False)

    @property
    def axioms(self) -> tuple[str, ...]:
        return tuple(sorted(self.theorem.axioms if self.theorem else (), key=str.lower))

    def __bool__(self) -> bool:
        """So that `assert prove(...)` passes only on a proof."""
        return self.status == "proved"

    def __repr__(self) -> str:
        return f"{self.status}: {self.statement} ({self.reason})"


def _checked_witness(question: Question, point: Point) -> Evaluator:
    at = Evaluator(question.point(point))
    for condition in question.given:
        if not at.truth(condition):
            raise KernelError(f"the witness is not known to meet {condition}. {at.doubt}".strip())
    return at


def _answer(question: Question, statement: Term, witness: Point | None) -> Answer:
    start = question.witness() if witness is None else _checked_witness(question, witness)
    example = question.values(start)
    found = question.settle(start.reader.point, lambda: question.theorem(question.goal))
    if isinstance(found, Theorem):
        return Answer("proved", statement, "derived by the kernel", None, example, found)
    if isinstance(found, Evaluator):
        point = question.values(found)
        return Answer("refuted", statement, f"false at {listed(point)}", point, example)
    return Answer("undecided", statement, found, None, example)


def prove(
    statement: Term, given: Sequence[Term] = (), *, seconds: float = 20, witness: Point | None = None
) -> Answer:
    """Prove or refute `statement` for all real and integer values that meet the relations in `given`.

    Raises `ValueError` if the statement is outside the checker's language, is undefined somewhere that
    `given` allows, or if no point is found that meets `given`. A time-out is `undecided`.
    """
    if not isinstance(seconds, (int, float)) or not seconds > 0:
        raise ValueError(f"seconds must be a positive number, got {seconds!r}")
    refuse_python_logic()
    conditions = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    try:
        with time_limit(seconds):
            return _answer(Question(statement, conditions), statement, witness)
    except TimeoutError:
        return Answer("undecided", statement, f"the limit of {seconds:g} s has passed")
    except RecursionError:
        return Answer("undecided", statement, "it is nested too deeply")
