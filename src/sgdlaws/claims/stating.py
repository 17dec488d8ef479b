"""`claim`: from a statement and its assumptions to everything that the checker asks of a claim.

Nothing here is trusted. It only looks for a proof and for points, and the checker then judges them.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from sgdlaws.claims.posing import cited_claims, partial_point, pose, witness_from
from sgdlaws.claims.problems import problems_for
from sgdlaws.claims.proving import Prover
from sgdlaws.derivations.checker import Evaluator, Status, Verdict, check
from sgdlaws.derivations.checker.questions import Question
from sgdlaws.derivations.checker.soundness import definedness
from sgdlaws.derivations.checker.source import refuse_python_logic
from sgdlaws.derivations.checker.verdicts import OwnClaim
from sgdlaws.derivations.claim import Claim, Point
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.display import Formula
from sgdlaws.derivations.display.cards import in_words
from sgdlaws.derivations.display.formulas import inline
from sgdlaws.derivations.display.hypotheses import summary
from sgdlaws.derivations.display.styles import Text
from sgdlaws.derivations.kernel import KernelError, Theorem, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.decided import flattened, refuse_decided, still_open, to_assume
from sgdlaws.derivations.tactics import eq, lt
from sgdlaws.refusals import refusing
from sgdlaws.sim.experiments import InputError
from sgdlaws.turns import TURN, cached_in_turn


@dataclass(frozen=True, repr=False)
class StatedClaim(OwnClaim):
    """What `claim` returns. It is truthy only if proved, and shows its status as the output of a cell."""

    notes: tuple[str, ...] = ()  # on the choices that were made in reading it

    @cached_in_turn
    def verdict(self) -> Verdict:
        return check(self)

    @property
    def status(self) -> Status:
        return self.verdict.status

    def __bool__(self) -> bool:
        return self.status == "proved"

    def __repr__(self) -> str:
        return "\n  note: ".join([f"{self.id} is {self.status}: {self.verdict.reason}", *self._notes()])

    def _notes(self) -> list[str]:
        return [note for note in self.notes if note not in self.verdict.reason]

    def _assumed(self, markdown: bool) -> str:
        if problems_for(self.given):
            return in_words(*summary(self.given, standing=True, ranges=True), markdown=markdown)
        return in_words((), self.given, markdown=markdown)

    @property
    def as_read(self) -> tuple[str, str]:
        """The statement and its assumptions in plain text, as they are after sympy's own simplification."""
        return inline(self.statement, Text()), self._assumed(markdown=False)

    def _repr_markdown_(self) -> str:
        reason, *notes = (x.replace("`", "'") for x in (self.verdict.reason, *self._notes()))
        given, shown = self._assumed(markdown=True), f"$${Formula(self.statement).latex}$$"
        return f"`{self.id}`, given {given}:\n\n{shown}\n\nIt is **{self.status}**: `{reason}`." + "".join(
            f" Note: `{note}`." for note in notes
        )


def _opposite(statement: Term) -> tuple[Term, str]:
    """Something that cannot hold where the statement does, to show that the checks can fail."""
    if isinstance(statement, sp.Eq):
        return eq(statement.lhs, statement.rhs + 1), "the right side is larger by 1"
    if isinstance(statement, (sp.Le, sp.Lt)):
        return lt(statement.rhs, statement.lhs), "the inequality goes the other way"
    if isinstance(statement, tm.Conj) and statement.args:
        return _opposite(statement.args[0])
    return tm.Imp(statement, tm.FALSE), "the statement is false"


def _completed(draft: StatedClaim, question: Question, prover: Prover) -> StatedClaim:
    near = draft.witness
    if draft.proof is not None:
        question.open_duty(near)
        found: object = question.search.find(question.opened, near=near) or question.vacuity()
    elif isinstance(found := question.settle(near, prover), Theorem):
        draft = replace(draft, proof=Derivation(prover.derivation))
        if question.goal != question.opened:  # the check asks whether it is defined under its ∀
            duties = definedness(question.goal, question.given, question.defined)
            question.defined += filter(None, (question.theorem(x) for x in duties if duties[x] is None))
    if isinstance(found, Evaluator):
        return replace(draft, witness=found.reader.point, statement=question.opened)
    at = question.search.find(draft.false_variant, near=near, effort=4)
    doubt = found + prover.advice if isinstance(found, str) else ""
    return replace(
        draft, counterexample=at.reader.point if at else None, doubt=doubt, defined=tuple(question.defined)
    )


def _labelled(field: str, steps: Any) -> dict[str, Term]:
    if not isinstance(steps, Mapping):
        return dict(still_open((f"step {number}", step) for number, step in enumerate(flattened(steps), 1)))
    if "result" in steps:
        raise InputError(field, "no step may be called 'result', which is the statement itself")
    return {str(x): step for x in steps for _, step in still_open([(f"the step {x!r}", steps[x])])}


def claim(
    id: str,
    statement: Term,
    given: Iterable[Term] = (),
    *,
    title: str = "",
    steps: Sequence[Term] | Mapping[str, Term] = (),
    using: Sequence[Claim | str] = (),
    proof: Callable[[], Steps] | Derivation | None = None,
    witness: Point | None = None,
    false_variant: Term = None,
    mistake: str = "",
    seconds: float = 60,
) -> StatedClaim:
    """Claim that `statement` holds for all values that meet the relations in `given`, and try to prove it.

    `steps` are statements to prove on the way, and `using` names claims that are proved already. `witness`
    fixes some or all values of a point that meets `given`. docs/guide/checking-statements.md has the rest.
    Raises `InputError` for anything outside the checker's language.
    """
    if not (isinstance(id, str) and id and id.isprintable()):
        raise InputError("claim", "its first argument is a name for it, such as 'my-bound'")
    field = f"claim {id}"
    if not (isinstance(title, str) and isinstance(mistake, str)):
        raise InputError(field, "`title` and `mistake` must be text")
    if not (isinstance(seconds, int | float) and seconds > 0):
        raise InputError(field, f"`seconds` must be a positive number, got {seconds!r}")
    if proof is not None and (not callable(proof) or steps or using):
        raise InputError(field, "`proof` must be a generator function, and stands in for `steps` and `using`")
    with TURN, refusing(field):
        refuse_python_logic()
        refuse_decided(false_variant, "`false_variant`")
        labelled, variants = _labelled(field, steps), [] if false_variant is None else [false_variant]
        cited, others = cited_claims(field, using), [*labelled.values(), *variants]
        question = pose(statement, to_assume(given), others, cited, by_hand=proof is not None)
        partial = partial_point(field, question, {} if witness is None else witness)
    variant, words = (question.others[-1], "as given") if variants else _opposite(question.opened)
    draft = StatedClaim(
        id=id,
        title=title or id,
        given=tuple(question.given),
        statement=question.goal,
        proof=proof if proof is None or isinstance(proof, Derivation) else Derivation(proof),
        witness={},
        false_variant=variant,
        mistake=mistake or words,
        has_own_variant=bool(variants),
        notes=question.as_read()["notes"],
    )
    with TURN:
        prover = Prover(question, dict(zip(labelled, question.others, strict=False)), cited)
    try:
        with time_limit(seconds):
            draft = replace(draft, witness=witness_from(question, partial).reader.point)
            return _completed(draft, question, prover)
    except KernelError as error:
        return replace(draft, doubt=str(error))
    except TimeoutError:
        return replace(draft, doubt=f"the limit of {seconds:g} s has passed")
    except RecursionError:
        return replace(draft, doubt="it is nested too deeply")
