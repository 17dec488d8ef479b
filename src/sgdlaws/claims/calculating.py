"""`calc`: a chain of relations, checked link by link."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import pairwise
from typing import Any

import sympy as sp

from sgdlaws.claims.chains import Chain, Step
from sgdlaws.claims.links import Link, links_in, overall
from sgdlaws.claims.posing import cited_claims, partial_point, pose, witness_from
from sgdlaws.claims.proving import theorems_of
from sgdlaws.derivations.checker.automatic import Automatic
from sgdlaws.derivations.checker.matrices.questions import MatrixQuestion
from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.checker.questions import Question
from sgdlaws.derivations.checker.soundness import mismatch
from sgdlaws.derivations.checker.source import refuse_python_logic
from sgdlaws.derivations.checker.statements import answer
from sgdlaws.derivations.claim import Claim, Point
from sgdlaws.derivations.kernel import KernelError, Theorem, arith, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.decided import is_group, to_assume
from sgdlaws.derivations.reading.matrices import has_matrices
from sgdlaws.refusals import refusing
from sgdlaws.sim.experiments import InputError
from sgdlaws.turns import TURN


def _following(question: Question, goal: Term, theorems: Sequence[Theorem], seconds: float) -> Theorem | None:
    """A proof of `goal` from what is given and the `theorems`, which as a rule takes only transitivity."""
    with suppress(TimeoutError), time_limit(seconds):
        with suppress(KernelError):
            found = Automatic(*question.given).settle(arith(goal, *theorems))
            if not mismatch(found, goal, question.given):
                return found
        return question.theorem(goal, theorems, theorems)
    return None


def _concluded(chain: Chain, joints: list[Theorem], join: Callable[[list[Theorem]], Theorem | None]) -> Chain:
    """A false link is named before an undecided one."""
    for status, words in (("refuted", "is"), ("undecided", "is undecided:")):
        for number, step in enumerate(chain.steps, 1):
            if step.status == status:
                reason, point = f"link {number} {words} {step.reason}", step.counterexample
                return replace(chain, status=step.status, reason=reason, counterexample=point)
    theorems = [*(step.theorem for step in chain.steps if step.theorem), *joints]
    if theorem := join(theorems):
        return replace(chain, status="proved", reason="every link is derived by the kernel", theorem=theorem)
    return replace(chain, reason="every link is proved, but the kernel did not put them together")


def _apart(number: int, gap: Term) -> KernelError:
    ends = f"starts at {plain(gap.rhs)}, but link {number - 1} ends at {plain(gap.lhs)}"
    return KernelError(f"link {number} {ends}. Put a link between them")


def _of_matrices(chain: list[Link], gaps: dict[int, Term], question: MatrixQuestion, seconds: float) -> Chain:
    """The `question` has the whole chain, then its links, then its gaps."""
    joints, steps, whole = [], [], question.goals[0]
    for place, (number, gap) in enumerate(gaps.items(), len(chain) + 1):
        if not (joint := question.answer(place, seconds).theorem):
            raise _apart(number, gap)
        joints.append(joint)
    for number, link in enumerate(chain, 1):
        steps.append(Step(**vars(question.answer(number, seconds)), because=link.because))
    draft = Chain(
        "undecided", whole.written, "", witness=steps[0].witness, steps=(*steps,), **question.as_read()
    )
    return _concluded(draft, joints, partial(question.theorem, whole.parts))


def _checked(links: list[Any], given: Any, using: Any, witness: Point, seconds: float) -> Chain:
    with refusing("calc"):
        chain, parsed = links_in(links, to_assume(given))
        relations, statement = [link.relation for link in chain], overall(chain)
        gaps = {
            number: tm.relation(sp.Eq, before.rhs, after.lhs)
            for number, (before, after) in enumerate(pairwise(relations), 2)
            if before.rhs != after.lhs
        }
        cited = cited_claims("calc", using)
        others = [statement, *relations, *gaps.values()]
        if has_matrices(*others, *parsed.given):
            if cited:
                raise KernelError("`using` cannot be combined with matrices")
            return _of_matrices(chain, gaps, MatrixQuestion(others, parsed.given, witness), seconds)
        question = pose(tm.Conj(*relations), parsed.given, others, cited)
        question.parsed = parsed
        start = cache(partial(witness_from, question, partial_point("calc", question, witness)))
        joints = []
        for (number, gap), goal in zip(gaps.items(), question.others[len(chain) + 1 :], strict=True):
            if not (joint := _following(question, goal, [], min(seconds, 3))):
                raise _apart(number, gap)
            joints.append(joint)
        with suppress(TimeoutError), time_limit(seconds):
            start()  # so that contradictory hypotheses are not blamed on the first link
    theorems, steps = theorems_of(cited), []
    for number, (link, goal) in enumerate(zip(chain, question.others[1:], strict=False), 1):
        part = question.about(goal)
        with refusing(f"calc, link {number}"):
            found = answer(part, link.relation, seconds, start, partial(part.theorem, goal, (), theorems))
        steps.append(Step(**vars(found), because=link.because))
    draft = Chain("undecided", statement, "", witness=steps[0].witness, steps=(*steps,), **question.as_read())
    return _concluded(draft, joints, partial(_following, question, question.others[0], seconds=seconds))


def calc(
    links: Iterable[Any],
    given: Iterable[Term] = (),
    *,
    using: Sequence[Claim | str] = (),
    witness: Point | None = None,
    seconds: float = 20,
) -> Chain:
    """Check each link of a chain a ≤ b = c < d, within `seconds` each, and conclude that a < d.

    A link is a relation or `(relation, "reason")`. After a first term, `("<=", b, "reason")` goes on from
    where the chain stands. Any of them may be text. `using` names proved claims to draw on.
    Raises `InputError` if a link does not start where the one before it ends, or if two point
    in opposite directions.
    """
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise InputError("calc", f"`seconds` must be a positive number, got {seconds!r}")
    with refusing("calc"):
        refuse_python_logic()
    with TURN:
        return _checked([*links] if is_group(links) else [links], given, using, witness or {}, seconds)
