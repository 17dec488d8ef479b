"""Functions whose steps equal or bound the terms of a sum. sympy finds them, and nothing here is trusted."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import sympy as sp
from sympy.concrete.gosper import gosper_term
from sympy.integrals.manualintegrate import manualintegrate

from sgdlaws.derivations.checker.alignment import at, opaque_parts
from sgdlaws.derivations.checker.telescoping import geometric_primitive
from sgdlaws.derivations.kernel import KernelError, formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.terms import Term

_X = sp.Dummy("x", positive=True)
_MOST_OPERATIONS = 12  # sympy integrates without watching the clock
_IN_SYMPY = {tm.Inv: lambda x: 1 / x, tm.Power: sp.Pow, tm.Exp: sp.exp, tm.Log: sp.log}


def _in_sympy(term: Term, variable: Term, names: dict[Term, Term]) -> Term:
    """A function of `_X`, which stands for `variable`. What sympy should not look into gets a name."""
    if term == variable or term.is_Rational:
        return _X if term == variable else term
    is_known = term.is_Add or term.is_Mul or term.is_Pow or type(term) in _IN_SYMPY
    if not term.has(variable) and not (term.is_Add or term.is_Mul):
        return names.setdefault(term, sp.Dummy(real=True))
    if not is_known:
        raise KernelError("sympy has no primitive for", term)
    return _IN_SYMPY.get(type(term), term.func)(*(_in_sympy(x, variable, names) for x in term.args))


def _in_kernel(term: Term, variable: Term, names: dict[Term, Term]) -> Term:
    back = {_X: tm.reserved("primitive", 0, False)}
    return formal(
        tm.substitute(formal(term.xreplace(back)), {back[_X]: variable} | {y: x for x, y in names.items()})
    )


@tm.remembered
def antiderivative(term: Term, variable: Term) -> Term | None:
    """With respect to `variable`, which may be any part of `term`."""
    names: dict[Term, Term] = {}
    with suppress(KernelError):
        constant, function = sp.powsimp(_in_sympy(term, variable, names)).as_independent(_X, as_Add=False)
        base, exponent = function.as_base_exp()
        if not exponent.has(_X) and (slope := base.diff(_X)) != 0 and not slope.has(_X):
            found = (sp.log(base) if exponent == -1 else base ** (exponent + 1) / (exponent + 1)) / slope
        elif sp.count_ops(function) <= _MOST_OPERATIONS and not function.has(sp.exp):
            found = manualintegrate(function, _X).replace(sp.Piecewise, lambda *cases: cases[0][0])
        else:
            return None
        return _in_kernel(constant * found, variable, names)
    return None


def exact_primitive(term: Term, index: Term) -> tuple[Term, Term] | None:
    """d and F with F(index + 1) − F(index) = d·term, for geometric, polynomial and some rational terms."""
    found = [geometric_primitive(x, index) for x in sp.Add.make_args(normal(term, set()))]
    if len(parts := [x for x in found if x]) == len(found):
        orders = {d: max(m for e, m, _ in parts if e == d) for d, _, _ in parts}
        scale = sp.Mul(*(d**m for d, m in orders.items()))
        return scale, sp.Add(*(scale / d**m * primitive for d, m, primitive in parts))
    names: dict[Term, Term] = {}
    with suppress(KernelError):
        function = _in_sympy(term, index, names)
        if (
            function.is_rational_function(_X)
            and sp.count_ops(function) <= _MOST_OPERATIONS
            and (ratio := gosper_term(function, _X)) is not None
        ):
            primitive = sp.apart(sp.cancel(ratio * function), _X)
            return sp.S.One, _in_kernel(primitive, index, names)
    return None


def bounding_primitives(term: Term, index: Term, shifts: Sequence[Term]) -> Iterator[Term]:
    """F whose step F(index + 1) − F(index) may lie on one side of `term`.

    That is its integral over a unit interval that starts at the index plus a shift. Where the term is the
    increment of a running sum times a function of that sum, the integral is over that increment.
    """
    varying = [x for x in opaque_parts(term) if index in tm.free(x)]
    if not varying and (found := antiderivative(term, index)) is not None:
        yield from (at(found, index, index + shift) for shift in shifts)
    for running in varying if 0 in shifts else ():
        if isinstance(running, tm.Total) and (running.args[3] - index).is_Integer:
            body, inner, first, _ = running.args
            hole = tm.reserved("running", 0, False)
            rest = (term / at(body, inner, index)).xreplace({running: hole})
            if index not in tm.free(rest) and (found := antiderivative(rest, hole)) is not None:
                yield at(found, hole, tm.Total(body, inner, first, index - 1))
