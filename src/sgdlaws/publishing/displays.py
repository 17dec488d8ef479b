"""Terms as displayed formulas. Assumptions are written out, since a paper's reader has no list of phrases."""

from collections.abc import Iterable

from sgdlaws.derivations.display.formulas import COLUMN_EM, Formula, inline
from sgdlaws.derivations.display.layout import latex_width
from sgdlaws.derivations.display.letters import USUAL_RANGES
from sgdlaws.derivations.display.matrix_form import matrix_form
from sgdlaws.derivations.display.styles import Latex
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term

_ROW_EM = 0.8 * COLUMN_EM  # the estimate runs low for a row of short relations


def displayed(term: Term) -> str:
    return Formula(term).latex


def compact(term: Term, assumed: Iterable[Term] = ()) -> str:
    """In matrices, where they can write it."""
    return matrix_form(term, assumed) or displayed(term)


def names(variables: Iterable[Term]) -> tuple[str, ...]:
    return tuple(inline(x, Latex()) for x in sorted(variables, key=lambda x: (x.name.lower(), x.name)))


def listed(terms: Iterable[Term]) -> tuple[str, ...]:
    """Displays that hold all the terms in order, short ones side by side."""
    rows: list[str] = []
    has_room = False
    for term in terms:
        short = inline(term, Latex())
        # Whatever followed a quantifier on its line would seem to lie in its scope.
        if has_room and latex_width(longer := rf"{rows[-1]},\qquad {short}") <= _ROW_EM:
            rows[-1], has_room = longer, not term.has(tm.ForAll)
        elif latex_width(short) <= _ROW_EM:
            rows.append(short)
            has_room = not term.has(tm.ForAll)
        else:
            rows.append(displayed(term))
            has_room = False
    return tuple(rows)


def conditions(theorem: Theorem, assumed: Iterable[Term] = ()) -> tuple[str, ...]:
    """The hypotheses of a theorem, less those that are `assumed` and the usual ranges of the indices."""
    return listed(sorted(theorem.hypotheses - set(assumed) - USUAL_RANGES, key=str))
