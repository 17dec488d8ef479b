"""The finitely many values of a variable that decide a ∀, where there are such."""

from collections.abc import Iterator

import sympy as sp
from sympy.core.relational import Relational

from sgdlaws.derivations.checker.elementary import floor
from sgdlaws.derivations.checker.points import Table
from sgdlaws.derivations.checker.terms import Scope, Terms, span
from sgdlaws.derivations.checker.values import ONE
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term


def _conjuncts(formula: Term) -> Iterator[Term]:
    if isinstance(formula, tm.Conj):
        for part in formula.args:
            yield from _conjuncts(part)
    else:
        yield formula


def _between_bounds(index: Term, body: Term, terms: Terms, scope: Scope) -> range | None:
    """For ∀i. first ≤ i ≤ last → p, the integers outside which the premise is false."""
    lower, upper = [], []
    for condition in _conjuncts(body.args[0]) if isinstance(body, tm.Imp) else ():
        if isinstance(condition, (sp.Le, sp.Lt)) and not tm.is_random(condition):
            left, right = condition.args
            if right == index and index not in tm.free(left):
                lower.append(floor(terms.value(left, scope)).integer())
            elif left == index and index not in tm.free(right):
                upper.append(floor(terms.value(right, scope)).integer())
    return span(max(lower), min(upper)) if lower and upper else None


def _landmarks(
    index: Term, term: Term, outer: frozenset[Term], terms: Terms, scope: Scope
) -> list[int] | None:
    """Integers beyond which `term` does not depend on an index that only looks up tables or is compared."""
    if index not in tm.free(term):
        return []
    if term == index:
        return None
    marks, rest = [], [arg for arg in term.args if arg != index]
    if index in term.args:
        if isinstance(table := terms.reader.point.get(type(term)), Table) and not tm.role(type(term)):
            marks = [int(x) for key in table.entries for x in key]
        elif isinstance(term, Relational) and all(tm.free(x) <= outer for x in rest):
            marks = [floor(terms.value(x, scope) + ONE).integer() for x in rest]
        else:
            return None
    for arg in rest:
        if (inner := _landmarks(index, arg, outer, terms, scope)) is None:
            return None
        marks += inner
    return marks


def deciding_values(formula: Term, terms: Terms, scope: Scope) -> range | None:
    """Values of its variable such that a ∀ holds if it holds at each of them."""
    index, body = formula.args
    if not tm.is_integer(index):
        return None
    if (bounded := _between_bounds(index, body, terms, scope)) is not None:
        return bounded
    if (marks := _landmarks(index, body, tm.free(formula), terms, scope)) is None:
        return None
    return span(min(marks, default=0) - 2, max(marks, default=0) + 2)
