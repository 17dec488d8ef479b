"""Points that z3 suggests. Nothing here is trusted: the evaluator confirms or discards each one."""

import operator
from collections.abc import Mapping, Sequence
from functools import reduce
from itertools import combinations
from typing import Any

import sympy as sp
import z3

from sgdlaws.derivations.checker.points import Table
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.procedures import COMPARISONS, CONNECTIVES, CONTEXT, LARGEST_PRODUCT, decide
from sgdlaws.derivations.kernel.terms import Term

_LONGEST_UNROLLING = 64
_WINDOW = range(-1, 10)  # where a ∀ over the integers is imposed; the default value stands for the rest
_FAR = 10**6
_SECONDS = 0.5
PIECEWISE: dict[Term, Any] = {
    tm.Inv: lambda a: 1 / a,
    tm.Abs: lambda a: z3.If(a < 0, -a, a),
    tm.Floor: lambda a: z3.ToReal(z3.ToInt(a)),
    tm.Delta: lambda a, b: z3.If(a == b, z3.RealVal(1, a.ctx), z3.RealVal(0, a.ctx)),
    tm.Min: lambda a, b: z3.If(a < b, a, b),
    tm.Max: lambda a, b: z3.If(a < b, b, a),
}


class _Unrolling:
    """Formulas with their sums and quantifiers written out, and an unknown for whatever is left."""

    def __init__(self) -> None:
        self.unknowns: dict[Term, Any] = {}
        self.arguments: dict[Term, list[Any]] = {}  # of each call of an undefined function
        self.conditions: list[Any] = []

    def truth(self, formula: Term) -> Any:
        if type(formula) in COMPARISONS:
            return COMPARISONS[type(formula)](*map(self.value, formula.args))
        if type(formula) in CONNECTIVES:
            return CONNECTIVES[type(formula)](*map(self.truth, formula.args), CONTEXT)
        index, body = formula.args
        return z3.And([self.truth(tm.substitute(body, {index: sp.S(n)})) for n in (*_WINDOW, _FAR)])

    def value(self, term: Term) -> Any:
        check_time()
        parts = term.args
        if term.is_Rational and tm.height(term) <= tm.LARGEST_HEIGHT:
            return z3.RealVal(str(term), CONTEXT)
        if term.is_Add:
            return z3.Sum([self.value(part) for part in parts])
        if (term.is_Mul or term.is_Pow) and len(tm.factors(term)) <= LARGEST_PRODUCT:
            return z3.Product([self.value(factor) for factor in tm.factors(term)])
        if isinstance(term, tm.Total) and parts[2].is_Integer and parts[3].is_Integer:
            if len(indices := range(parts[2], parts[3] + 1)[: _LONGEST_UNROLLING + 1]) <= _LONGEST_UNROLLING:
                return self.value(sp.Add(*(tm.substitute(parts[0], {parts[1]: sp.S(n)}) for n in indices)))
        elif isinstance(term, tm.Power) and parts[1].is_Integer and abs(parts[1]) <= LARGEST_PRODUCT:
            product = reduce(
                operator.mul, [self.value(parts[0])] * abs(int(parts[1])), z3.RealVal(1, CONTEXT)
            )
            return product if parts[1] >= 0 else 1 / product
        elif type(term) in PIECEWISE:
            values = [self.value(part) for part in parts]
            self.conditions += [values[0] != 0] if isinstance(term, tm.Inv) and not parts[0].is_zero else []
            return PIECEWISE[type(term)](*values)
        if term not in self.unknowns:
            self.unknowns[term] = (
                z3.ToReal(z3.FreshInt(ctx=CONTEXT)) if tm.is_integer(term) else z3.FreshReal(ctx=CONTEXT)
            )
            if isinstance(term, sp.core.function.AppliedUndef):
                self.arguments[term] = [self.value(part) for part in parts]
        return self.unknowns[term]

    def functional(self) -> list[Any]:
        """Equal arguments give equal values."""
        laws = []
        for a, b in combinations(self.arguments, 2):
            check_time()
            if a.func == b.func and len(a.args) == len(b.args) and tm.free(a) | tm.free(b):
                equal = [x == y for x, y in zip(self.arguments[a], self.arguments[b], strict=True)]
                laws.append(z3.Implies(z3.And(*equal, CONTEXT), self.unknowns[a] == self.unknowns[b]))
        return laws


def _number(model: Any, value: Any) -> Term:
    value = model.eval(value, model_completion=True)
    value = value.approx(12) if z3.is_algebraic_value(value) else value
    return sp.Rational(value.as_fraction()) if z3.is_rational_value(value) else sp.S.Zero


def suggest(formulas: Sequence[Term], sizes: Mapping[Term, Term]) -> dict[Term, Term] | None:
    """Values that may make all of `formulas` true, with the symbols in `sizes` held fixed."""
    unrolled, solver = _Unrolling(), z3.Solver(ctx=CONTEXT)
    solver.add([unrolled.truth(tm.substitute(formula, sizes)) for formula in formulas])
    solver.add(*unrolled.conditions, *unrolled.functional())
    if decide(solver, _SECONDS) != z3.sat:
        return None
    model, point = solver.model(), dict(sizes)
    tables: dict[Term, dict[tuple[Term, ...], Term]] = {}
    for term, unknown in unrolled.unknowns.items():
        if term.is_Symbol:
            point[term] = _number(model, unknown)
        elif term in unrolled.arguments:
            key = tuple(_number(model, argument) for argument in unrolled.arguments[term])
            tables.setdefault(type(term), {})[key] = _number(model, unknown)
    for function, entries in tables.items():
        default = next((value for key, value in entries.items() if _FAR in key), 0)
        point[function] = Table({key: value for key, value in entries.items() if _FAR not in key}, default)
    return point
