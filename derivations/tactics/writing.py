"""Short ways to write statements, and the index letters with the ranges that they always have."""

from itertools import pairwise

import sympy as sp

from sgdlaws.derivations.kernel import Parameter, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Range, Term

M, B, T = (Parameter(name, integer=True) for name in "MBT")
i, i2, j, k, m, n, s, t, u = sp.symbols("i i' j k m n s t u", integer=True)
j2, k2, u2 = sp.symbols("j' k' u'", integer=True)

RANGES: dict[Term, tuple[Term, Term]] = {
    **dict.fromkeys((j, k, j2, k2, m, n), (sp.S.One, M)),  # features j, k and modes m, n
    **dict.fromkeys((i, i2), (sp.S.One, B)),  # samples of one batch
    **dict.fromkeys((s, t), (sp.S.Zero, T - 1)),  # steps
    **dict.fromkeys((u, u2), (sp.S.Zero, T)),  # iterates, of which there is one more
}


def limits(index: Term) -> Range:
    """An index letter with its usual range, or `(index, first, last)` as it is."""
    if isinstance(index, tuple):
        return index[0], sp.S(index[1]), sp.S(index[2])
    return index, *RANGES[index]


def usual_ranges(*formulas: Term) -> tuple[Term, ...]:
    """That each index letter which is free in the formulas lies in its usual range."""
    mentioned = frozenset().union(*(tm.free(formula(x)) for x in formulas))
    return tuple(tm.within(*limits(index)) for index in RANGES if index in mentioned)


def over(*indices_and_body: Term) -> Term:
    """`over(j, k, body)` is the sum of `body` over j and k."""
    return tm.total(map(limits, indices_and_body[:-1]), indices_and_body[-1])


def summand(whole: Term) -> Term:
    """What a sum over one index adds up."""
    return whole.args[0]


def every(*indices_and_formula: Term) -> Term:
    """`every(j, k, formula)` says that `formula` holds for all j and k in their ranges."""
    return tm.for_each(map(limits, indices_and_formula[:-1]), indices_and_formula[-1])


def ranged(formula: Term) -> tuple[Range, Term] | None:
    """The range and the body of "for every index from first to last, body"."""
    if isinstance(formula, tm.ForAll) and isinstance(formula.args[1], tm.Imp):
        index, (guard, body) = formula.args[0], formula.args[1].args
        if isinstance(guard, tm.Conj) and [type(part) for part in guard.args] == [sp.Le, sp.Le]:
            first, last = guard.args[0].lhs, guard.args[1].rhs
            if guard == tm.within(index, first, last) and index not in tm.free(first) | tm.free(last):
                return (index, first, last), body
    return None


def eq(left: Term, right: Term) -> Term:
    return tm.relation(sp.Eq, left, right)


def ne(left: Term, right: Term) -> Term:
    return tm.relation(sp.Ne, left, right)


def lt(left: Term, right: Term) -> Term:
    return tm.relation(sp.Lt, left, right)


def le(*chain: Term) -> Term:
    """`le(a, b)` is a ≤ b, and `le(a, b, c)` is a ≤ b ≤ c."""
    links = [tm.relation(sp.Le, a, b) for a, b in pairwise(chain)]
    return links[0] if len(links) == 1 else tm.Conj(*links)
