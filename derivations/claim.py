"""A claim: one statement, what it assumes, its proof, and the points that show it could have failed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.kernel import formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics.writing import RANGES, limits

# A rational for each symbol, and for each undefined function a Python function that returns rationals.
Point = Mapping[Term, object]


@dataclass(frozen=True)
class Claim:
    """A statement with everything needed to give it a status."""

    id: str
    title: str
    given: tuple[Term, ...]
    statement: Term
    proof: Derivation | None  # without one, a claim can at best be checked
    witness: Point  # meets the assumptions, so they are not contradictory
    false_variant: Term  # a plausible mistake, which must come out refuted
    mistake: str  # that mistake in words
    counterexample: Point | None = None  # where the variant fails, if not at the witness
    instances: tuple[Point, ...] = ()  # where a claim without a proof is checked
    topic: str = field(default="", kw_only=True)  # its heading in the ledger

    def __post_init__(self) -> None:
        if not isinstance(self.given, tuple | list):
            raise TypeError(f"{self.id}: given must be a tuple of assumptions; a single one needs a comma")
        if not isinstance(self.proof, Derivation | None):
            raise TypeError(f"{self.id}: proof must be a generator function under @Derivation, or None")
        others = () if self.counterexample is None else (self.counterexample,)
        if not all(isinstance(point, Mapping) for point in (self.witness, *others, *self.instances)):
            raise TypeError(f"{self.id}: witness, counterexample and each instance must be a dict of values")

    @property
    def assumptions(self) -> tuple[Term, ...]:
        """What is given, and the usual range of each index letter that is free in it or the statement."""
        mentioned = frozenset().union(*(tm.free(formula(x)) for x in (self.statement, *self.given)))
        return (*self.given, *(tm.within(*limits(index)) for index in RANGES if index in mentioned))
