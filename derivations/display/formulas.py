"""A term or a theorem, ready to be the output of a cell."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import sympy as sp

from sgdlaws.derivations.display import runs
from sgdlaws.derivations.display.hypotheses import summary
from sgdlaws.derivations.display.layout import BREAK, Measure, latex_width, lines
from sgdlaws.derivations.display.letters import with_letters
from sgdlaws.derivations.display.printer import Printer
from sgdlaws.derivations.display.specialising import at_run, at_values, context_of
from sgdlaws.derivations.display.styles import Latex, Text
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import RUN, Run

COLUMN_EM, COLUMN_CHARACTERS = 38, 100
_SHORT_SIDE = 0.3  # of the column: a left side up to this wide stays beside the right one


def inline(term: Term, style: Text, run: Run = RUN) -> str:
    """One line, in which only the quantities of `run` go unlabelled."""
    return Printer(style, run).flat(with_letters(term))


def _sides(term: Term, printer: Printer, measure: Measure, column: float) -> tuple[str, list[str]]:
    """What goes left of the alignment point, and the lines that go right of it."""
    term = with_letters(term)
    if not term.is_Relational or measure(left := printer.flat(term.lhs)) > _SHORT_SIDE * column:
        return "", lines(printer(term), measure, column - 2)
    return left, lines(printer.right_side(term), measure, column - 2 - measure(left))


def hanging(left: str, first: str, *rest: str) -> list[str]:
    """The rows of a right side that starts beside `left`, and is indented from its second line on."""
    return [f"{left} &{first}", *(rf"&\quad {{}}{line}" for line in rest)]


def aligned(rows: Sequence[str]) -> str:
    # A row that starts with a bracket would be read as the option of what comes before it.
    rows = [f"{{}}{row}" if row.lstrip().startswith("[") else row for row in rows]
    return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"


@dataclass(frozen=True, repr=False)
class Formula:
    """A term, or the conclusion of `theorem`. Beside it go the run that it is about and what it assumes."""

    term: Term
    theorem: Theorem | None = None

    @classmethod
    def of(cls, theorem: Theorem) -> Formula:
        return cls(theorem.conclusion, theorem)

    def _proved(self) -> Theorem:
        if self.theorem is None:
            raise TypeError("only a theorem can be carried further, and this is a bare term")
        return self.theorem

    def at(self, values: Run | dict[Term, Term]) -> Formula:
        """The theorem for one run, less the terms that vanish there, or with values for its variables."""
        theorem = self._proved()
        return Formula.of(at_run(theorem, values) if isinstance(values, Run) else at_values(theorem, values))

    def using(self, *rules: Term, expand: bool = False) -> Formula:
        """The theorem with its right side rewritten by the kernel. A rule is a quantity or an equation."""
        proof = context_of(theorem := self._proved())
        rules = tuple(rule._proved() if isinstance(rule, Formula) else rule for rule in rules)
        for rule in rules:
            proof = proof.given(*context_of(rule).assumed) if isinstance(rule, Theorem) else proof
        return Formula.of((proof.simplify if expand else proof.rewrite)(theorem, *rules))

    def _notes(self) -> tuple[Run, list[str], list[Term]]:
        """The run that need not be labelled, the notes in words, and those that are formulas."""
        phrases, others = summary(self.theorem.hypotheses if self.theorem else (), standing=False)
        run = runs.only_run(sp.Tuple(self.term, *others))
        return run, phrases if run == RUN else [runs.NAMES[run].phrase, *phrases], others

    def latex_rows(self) -> list[str]:
        """The rows of an `aligned` environment."""
        run, phrases, others = self._notes()
        left, (first, *rest) = _sides(self.term, Printer(Latex(), run), latex_width, COLUMN_EM)
        rows = hanging(left, first, *rest)
        notes = [rf"\text{{{phrase}}}" for phrase in phrases] + [inline(x, Latex(), run) for x in others]
        room = COLUMN_EM - latex_width(left)
        wrapped = lines(rf";\ {BREAK}".join(notes), latex_width, room) if notes else []
        remarks = [rf"\qquad{{\color{{gray}}\small {line}}}" for line in wrapped]
        if len(remarks) == 1 and latex_width(rows[-1] + remarks[0]) < COLUMN_EM and not rest:
            return [rows[0] + remarks[0]]
        return rows + [f"&{remark}" for remark in remarks]

    @property
    def latex(self) -> str:
        return aligned(self.latex_rows())

    def _repr_latex_(self) -> str:
        return f"$\\displaystyle {self.latex}$"

    def __repr__(self) -> str:
        run, phrases, others = self._notes()
        left, (first, *rest) = _sides(self.term, Printer(Text(), run), len, COLUMN_CHARACTERS)
        rows = [left + first, *(" " * (len(left) + 2) + line for line in rest)]
        notes = "; ".join([*phrases, *(inline(x, Text(), run) for x in others)])
        return "\n".join([*rows, f"    -- {notes}"] if notes else rows)


@dataclass(frozen=True, repr=False)
class Stack:
    """Several formulas, one under another."""

    formulas: tuple[Formula, ...]

    def at(self, values: Run | dict[Term, Term]) -> Stack:
        return Stack(tuple(formula.at(values) for formula in self.formulas))

    def _repr_latex_(self) -> str:
        blocks = [formula.latex_rows() for formula in self.formulas]
        if any(block[0].startswith(" &") or len(block) > 1 for block in blocks):
            # Left sides of different widths would push a full line out of the column.
            blocks = [[f"&{aligned(block)}"] for block in blocks]
        body = " \\\\[1ex]\n".join(block[0] for block in blocks)
        return f"$\\displaystyle {aligned([body])}$"

    def __repr__(self) -> str:
        return "\n".join(map(repr, self.formulas))
