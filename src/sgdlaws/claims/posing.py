"""A reader's statement as a question for the checker, with what the model and the ledger bring to it."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp

from sgdlaws.claims.problems import indices_in, problems_for
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.checker.points import PointError
from sgdlaws.derivations.checker.questions import Question
from sgdlaws.derivations.checker.soundness import named_things
from sgdlaws.derivations.claim import Claim, Point
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import QUANTITIES
from sgdlaws.derivations.reading.decided import flattened
from sgdlaws.derivations.tactics.writing import limits
from sgdlaws.evidence.gathering import find_claim
from sgdlaws.sim.experiments import InputError


def cited_claims(field: str, using: Any) -> list[Claim]:
    cited = [find_claim(each) if isinstance(each, str) else each for each in flattened(using)]
    if not all(isinstance(each, Claim) for each in cited):
        raise InputError(field, "`using` takes claims, and ids from `sgdlaws verify --list`")
    return cited


def _set_apart(formula: Term, question: Question) -> Term:
    """A reader's positive array mu is read as a real function mu, which to sympy is the model's."""
    for function, written in question.reading.written.items():
        if function in QUANTITIES and written != function:
            formula = formula.replace(function, sp.Function(function.__name__))
    return formula


def pose(
    statement: Term, given: list[Term], others: list[Term], cited: Sequence[Claim], *, by_hand: bool = False
) -> Question:
    """The model's index letters get their ranges, and its points come from small problems."""
    written = Question(statement, given, others, every_index=False)
    formulas = [_set_apart(x, written) for x in (written.goal, *written.given, *written.others)]
    ranges = [tm.within(*limits(letter)) for letter in indices_in(*formulas[: len(written.given) + 1])]
    # The model's letters have ranges of their own, and a proof by hand uses its hypotheses as written.
    every_index = not by_hand and not problems_for(formulas)
    question = Question(statement, [*given, *ranges], others, every_index=every_index)
    question.search.frames = problems_for(formulas, [each.witness for each in cited])
    return question


def partial_point(field: str, question: Question, witness: Any) -> Point:
    if not isinstance(witness, Mapping):
        raise InputError(field, "`witness` must be a dict of values")
    for key, value in witness.items():
        if not (callable(value) or isinstance(value, int | Fraction | sp.Rational)):
            raise InputError(field, f"`witness` maps symbols to exact rationals, but has {key!r}: {value!r}")
    point, known = question.point(witness), named_things(question.goal, *question.given, *question.others)
    unknown = {x for x in point.keys() - set(known) if isinstance(x, str) or not question.search.frames}
    if unknown:
        raise InputError(field, f"`witness` gives a value to {min(map(str, unknown))}, which the claim lacks")
    try:
        Evaluator(point)  # or the search would take a faulty formula for one more point that will not do
    except PointError as error:
        raise InputError(field, f"`witness`: {error}") from None
    return point


def witness_from(question: Question, partial: Point) -> Evaluator:
    problems = question.search.frames
    if partial:
        question.search.frames = [{**problem, **partial} for problem in problems or [{}]]
    try:
        found = question.witness()
    finally:
        question.search.frames = problems
    # A problem of the reader's own may be the only one that meets the assumptions.
    question.search.frames = [found.reader.point, *problems] if problems and partial else problems
    return found
