"""What `calc` returns, and its display as an aligned derivation."""

from contextlib import suppress
from dataclasses import dataclass
from textwrap import wrap

import sympy as sp

from sgdlaws.derivations.checker import Answer
from sgdlaws.derivations.checker.printing import latex, latex_sign, latex_text, one_line
from sgdlaws.derivations.display.formulas import COLUMN_EM, aligned, inline
from sgdlaws.derivations.display.hypotheses import summary
from sgdlaws.derivations.display.layout import BREAK, latex_width, lines
from sgdlaws.derivations.display.styles import Latex, Text
from sgdlaws.derivations.kernel import KernelError, formal, formula
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import QUANTITIES

_SHORT_EM, _SHORT_CHARACTERS = 12, 30  # a first term up to this wide stays beside the second
_LINE = 90  # characters of words


@dataclass(frozen=True, repr=False)
class Step(Answer):
    """One link. `because` is the reader's own reason, which is shown and takes no part in the proof."""

    because: str = ""

    @property
    def remark(self) -> str:
        verdict = {"proved": "", "refuted": f"[{self.reason}]"}.get(self.status, "[undecided]")
        return f"{one_line(self.because)} {verdict}".strip()


def _is_of_model(term: Term) -> bool:
    return any(type(x) in QUANTITIES for x in sp.preorder_traversal(term))


@dataclass(frozen=True, repr=False)
class Chain(Answer):
    """`statement` is the first term against the last. `refuted` says that a link is false, and no more."""

    steps: tuple[Step, ...] = ()

    def _shown(self, term: Term, *, typeset: bool) -> str:
        if _is_of_model(term):
            with suppress(KernelError):  # if it has the reader's own kinds of symbol too
                admitted = formal(term) if isinstance(term, sp.Expr) else formula(term)
                return inline(admitted, Latex() if typeset else Text())
        return latex(term, in_order=self.from_text) if typeset else super().written(term)

    def written(self, term: Term) -> str:
        return self._shown(term, typeset=False)

    def __repr__(self) -> str:
        first = self.written(self.steps[0].statement.lhs)
        rights = [
            f"{x.statement.rel_op.replace('==', '='):2} {self.written(x.statement.rhs)}" for x in self.steps
        ]
        rows, margin = ([f"  {first}"], "") if len(first) > _SHORT_CHARACTERS else ([], first)
        for number, (step, right) in enumerate(zip(self.steps, rights, strict=True)):
            left = margin if number == 0 else " " * len(margin)
            rows.append(f"  {left} {right:{min(max(map(len, rights)), 60)}}   {step.remark}".rstrip())
        verdict = f"{self.status}: {self.written(self.statement)} ({self.reason})"
        return "\n".join([verdict, *rows, *self._small_print()])

    def _derivation(self) -> list[str]:
        first = self._shown(self.steps[0].statement.lhs, typeset=True)
        rows, margin = ([f"&{first}"], "") if latex_width(first) > _SHORT_EM else ([], first)
        rights = [
            f"{latex_sign(x.statement)} {self._shown(x.statement.rhs, typeset=True)}" for x in self.steps
        ]
        words = max(len(step.remark) for step in self.steps)
        beside = latex_width(margin) + max(map(latex_width, rights)) + 0.4 * words < 1.2 * COLUMN_EM
        for number, (step, right) in enumerate(zip(self.steps, rights, strict=True)):
            rows.append(f"{margin * (number == 0)} &{right}")
            colour = "gray" if step else "red"
            for line in wrap(step.remark, _LINE):
                remark = rf"{{\color{{{colour}}}\small {latex_text(line)}}}"
                rows[-1] += f" && {remark}" if beside else f" \\\\\n&\\qquad {remark}"
        return rows

    def _assumed(self) -> tuple[list[str], list[Term]]:
        if any(map(_is_of_model, self.given)):
            with suppress(KernelError):
                return summary(self.given, standing=True, ranges=True)
        return super()._assumed()

    def _repr_latex_(self) -> str:
        """The derivation, and under it the status, the hypotheses and the notes."""
        status, (phrases, formulas) = rf"\textbf{{{self.status}}}", self._assumed()
        given = [*map(latex_text, phrases), *(self._shown(x, typeset=True) for x in formulas)]
        opening = rf"{status}\text{{, given }}" + rf";\ {BREAK}".join(given) if given else status
        words = [*([] if self else [self.reason]), *self.notes]
        below = [
            *lines(opening, latex_width, COLUMN_EM),
            *(latex_text(x) for y in words for x in wrap(y, _LINE)),
        ]
        rows = [f"&{aligned(self._derivation())}", *(rf"&{{\small {row}}}" for row in below)]
        return f"$\\displaystyle {aligned(rows)}$"
