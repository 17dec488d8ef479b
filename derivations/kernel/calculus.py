"""The sign of the derivative: the one theorem of calculus that the kernel knows."""

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Conj, ForAll, Imp, KernelError, Term, relation
from sgdlaws.derivations.kernel.theorem import Theorem, _derive
from sgdlaws.derivations.kernel.whitelist import formal, variable


def derivative(term: Term, x: Term) -> Term:
    """The derivative of a kernel term in `x`, wherever the conditions of `_regular` hold."""
    if x not in tm.free(term) or term == x:
        return sp.Integer(term == x)
    if not (term.is_Add or term.is_Mul or term.is_Pow or type(term) in (tm.Inv, tm.Exp, tm.Log, tm.Power)):
        raise KernelError("there is no rule for the derivative of", term)
    args, slopes = term.args, [derivative(arg, x) for arg in term.args]
    if term.is_Add:
        return sp.Add(*slopes)
    if term.is_Mul:
        return sp.Add(*(sp.Mul(*args[:n], slope, *args[n + 1 :]) for n, slope in enumerate(slopes)))
    if term.is_Pow:
        return args[1] * args[0] ** (args[1] - 1) * slopes[0]
    if isinstance(term, tm.Power):
        return term * (slopes[1] * tm.Log(args[0]) + args[1] * slopes[0] * tm.Inv(args[0]))
    return {tm.Inv: -(term**2), tm.Exp: term, tm.Log: tm.Inv(args[0])}[type(term)] * slopes[0]


def _regular(term: Term, x: Term, differentiable: bool) -> list[Term]:
    """Conditions under which `term` is differentiable in `x`, or else just continuous."""
    if x not in tm.free(term):
        return []
    conditions = [condition for arg in term.args for condition in _regular(arg, x, differentiable)]
    if isinstance(term, (tm.Inv, tm.Log, tm.Power)):
        own = relation(sp.Ne if isinstance(term, tm.Inv) else sp.Gt, term.args[0], 0)
        if isinstance(term, tm.Power) and not differentiable:  # √x is continuous at 0
            own = tm.Disj(own, Conj(relation(sp.Ge, term.args[0], 0), relation(sp.Gt, term.args[1], 0)))
        conditions.append(own)
    return conditions


def increasing(function: Term, x: Term, low: Term, high: Term, strict: bool = False) -> Theorem:
    """⊢ low ≤ high → f is continuous on [low, high] → 0 ≤ f′ on (low, high) → f(low) ≤ f(high).

    If `strict`, each of those ≤ is a <.
    """
    function, x, low, high = formal(function), variable(x), formal(low), formal(high)
    if tm.is_integer(x) or x in tm.free(low) | tm.free(high):
        raise KernelError(f"{x} must be a real variable that the ends of its interval do not mention")
    if any(map(tm.is_random, (function, low, high))):
        raise KernelError("a random quantity cannot be differentiated")
    less = sp.Lt if strict else sp.Le
    rising = Conj(*_regular(function, x, True), relation(less, 0, derivative(function, x)))
    inside = ForAll(x, Imp(Conj(relation(sp.Lt, low, x), relation(sp.Lt, x, high)), rising))
    continuous = ForAll(x, Imp(tm.within(x, low, high), Conj(*_regular(function, x, False))))
    ends = relation(less, *(tm.substitute(function, {x: end}) for end in (low, high)))
    statement = Imp(relation(less, low, high), Imp(continuous, Imp(inside, ends)))
    return _derive("increasing", statement, axioms=["sign of the derivative"])
