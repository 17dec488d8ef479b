"""Infinite sums. Of one that has a negative term or diverges, nothing can be proved."""

from collections.abc import Sequence

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.definitions import _closed, _declare
from sgdlaws.derivations.kernel.terms import Conj, ForAll, Imp, KernelError, Role, Term, relation
from sgdlaws.derivations.kernel.theorem import Theorem, _derive
from sgdlaws.derivations.kernel.whitelist import formal, formula


def series(name: str, variables: Sequence[Term], summand: Term) -> Term:
    """A new function f, where f(t, x) is the sum of summand(i, x) over all i ≥ t if that converges."""
    variables = _closed(variables, summand := formal(summand))
    if not variables or not tm.is_integer(variables[0]) or tm.is_random(summand):
        raise KernelError("an infinite sum runs over an integer, and its terms cannot be random")
    return _declare(name, Role("series", variables, base=summand))


def summand_of(call: Term, index: Term) -> Term:
    if (role := tm.role(type(call))) is None or role.kind != "series":
        raise KernelError(f"{call} is not an infinite sum")
    return tm.substitute(role.base, dict(zip(role.variables, (index, *call.args[1:]), strict=True)))


def bounded(call: Term, bound: Term) -> Term:
    """No term of the series is negative, and no partial sum exceeds `bound`."""
    last = tm.fresh(sp.S.One, tm.free(call) | tm.free(bound))
    term, first = summand_of(call, last), call.args[0]
    claims = relation(sp.Le, 0, term), relation(sp.Le, tm.Total(term, last, first, last), bound)
    return formula(ForAll(last, Imp(relation(sp.Le, first, last), Conj(*claims))))


def least_bound(call: Term, bound: Term) -> Theorem:
    """⊢ if a series is `bounded` by anything, then its sum is such a bound too, and is no larger."""
    call, bound = formal(call), formal(bound)
    law = Imp(bounded(call, bound), Conj(bounded(call, call), relation(sp.Le, call, bound)))
    return _derive("least_bound", law, axioms=["monotone convergence"])
