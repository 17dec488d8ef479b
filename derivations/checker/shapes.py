"""Functions given by a formula, which can meet a ∀ that no table does. Nothing here is trusted."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product

import sympy as sp
from sympy.core.function import AppliedUndef

from sgdlaws.derivations.checker.sums import as_written
from sgdlaws.derivations.checker.trials import rules
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics.writing import ranged

_MOST = 16  # ways to give each function a shape


def _shapes(function: Term, arity: int, given: Sequence[Term]) -> Iterator[Term]:
    """Each has new symbols for coefficients. A bound on this function, or on another, is one shape."""
    whole = tm.is_integer(function(0))
    places = tuple(tm.reserved("place", n, True) for n in range(arity))
    a, b, c = (tm.reserved(f"{function.__name__} coefficient ", n, whole) for n in range(3))
    is_sequence = all(tm.is_integer(x) for each in given for call in each.atoms(function) for x in call.args)
    line, bounds = sp.Add(*places), []
    for _, rule in sorted((x for each in given for x in rules(each)), key=lambda x: x[0] != function):
        if rule.indices == places and not sp.Tuple(rule.slope, rule.rest).has(AppliedUndef):
            inverse = 1 / rule.slope if rule.slope.is_Rational else tm.Inv(rule.slope)
            bounds += [a - rule.rest * inverse] * (not tm.free(rule.rest * inverse).isdisjoint(places))
    growth = tm.Power(c, line) if is_sequence else tm.Exp(c * line)
    usual = [a + b * line, a + b * line + c * line**2, a + b * growth]
    variables = {x: tm.reserved("place", n, is_sequence) for n, x in enumerate(places)}
    for body in (tm.substitute(x, variables) for x in dict.fromkeys([*bounds, *usual])):
        if tm.is_integer(body) or not whole:
            yield sp.Lambda(tuple(variables.values()), body)


def shaped(given: Sequence[Term], arities: Mapping[Term, int]) -> Iterator[dict[Term, Term]]:
    """A formula for each function of which a ∀ is given, the simplest first."""
    general = [x for each in given for x in each.atoms(tm.ForAll) if not ranged(x)]
    functions = [f for f in arities if any(x.has(f) for x in general)]
    options = [list(enumerate(_shapes(f, arities[f], given))) for f in functions]
    choices = sorted(islice(product(*options), 500), key=lambda x: sum(n for n, _ in x))
    for chosen in choices[: _MOST * bool(functions)]:
        yield {f: shape for f, (_, shape) in zip(functions, chosen, strict=True)}


def filled(shape: Term, point: Point) -> Term:
    """With the point's numbers for its coefficients, and as a reader would write it."""
    letters = [sp.Symbol(f"t{n or ''}", **x.assumptions0) for n, x in enumerate(shape.variables)]
    values = {x: sp.S(point[x]) for x in tm.free(shape.expr) - set(shape.variables)}
    body = tm.substitute(shape.expr, values | dict(zip(shape.variables, letters, strict=True)))
    return sp.Lambda(tuple(letters), as_written(body))
