"""A sum up to infinity, as a series of the kernel."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.series import series
from sgdlaws.derivations.kernel.terms import KernelError, Term
from sgdlaws.derivations.reading.nodes import finite_sum
from sgdlaws.derivations.reading.products import INDEX, pattern
from sgdlaws.derivations.reading.translation import Reading, translate


@cache
def _series(summand: Term, holes: tuple[Term, ...]) -> Term:
    return series(f"Series[{summand}]", (INDEX, *holes), summand)


@translate.register(sp.Sum)
def _sum(node: Term, reading: Reading) -> Term:
    *inner, (symbol, *ends) = node.limits
    body = sp.Expr.__new__(sp.Sum, node.function, *inner) if inner else node.function
    if not any(end.has(sp.oo, -sp.oo) for end in ends):
        return finite_sum(body, node.limits[-1:], reading)
    if ends[0].has(sp.oo, -sp.oo) or ends[1:] != [sp.oo] or not tm.is_integer(first := reading.term(ends[0])):
        raise KernelError(f"the infinite sum over {symbol} must run from an integer up to oo")
    reading.note("an infinite sum must be shown to converge, with no negative term")
    with reading.index(symbol, *ends) as index:
        summand, holes, others = pattern(reading.term(body), index)
    return _series(summand, holes)(first, *others)
