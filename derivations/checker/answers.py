"""What `prove` returns: a status, with the statement as it was read."""

from dataclasses import dataclass, field

from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.checker.verdicts import Status
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term


class Values(dict[Term, Term]):
    """A point. Its entries may also be asked for by name, since text comes with no symbols."""

    formulas: tuple[tuple[Term, Term], ...] = ()  # a function with its `Lambda`, where no table would do

    def __missing__(self, name: object) -> Term:
        for key, value in self.items():
            if str(key) == str(name):
                return value
        raise KeyError(name)


@dataclass(frozen=True, repr=False)
class Answer:
    """A point maps each of the reader's symbols, and each entry that matters, to a rational."""

    status: Status
    statement: Term  # as it arrived, after sympy's own simplification
    reason: str
    counterexample: dict[Term, Term] | None = None
    witness: dict[Term, Term] | None = None  # meets all that is given
    theorem: Theorem | None = field(default=None, compare=False)
    given: tuple[Term, ...] = ()  # every hypothesis, with those that the symbols' assumptions stand for
    integers: tuple[Term, ...] = ()  # every other symbol is real
    notes: tuple[str, ...] = ()  # on the choices that were made in reading it
    from_text: bool = False

    @property
    def axioms(self) -> tuple[str, ...]:
        return tuple(sorted(self.theorem.axioms if self.theorem else (), key=str.lower))

    def __bool__(self) -> bool:
        """So that `assert prove(...)` passes only on a proof."""
        return self.status == "proved"

    def written(self, term: Term) -> str:
        return plain(term, in_order=self.from_text)

    def _assumed(self) -> tuple[list[str], list[Term]]:
        """What is given: in words, and as formulas."""
        return [f"{', '.join(map(str, self.integers))} integer"] * bool(self.integers), list(self.given)

    def _small_print(self) -> list[str]:
        phrases, formulas = self._assumed()
        given = "; ".join([*phrases, *map(self.written, formulas)])
        return [f"  given: {given}"] * bool(given) + [
            f"  note: {note}" for note in self.notes if note not in self.reason
        ]

    def __repr__(self) -> str:
        verdict = f"{self.status}: {self.written(self.statement)} ({self.reason})"
        return "\n".join([verdict, *self._small_print()])
