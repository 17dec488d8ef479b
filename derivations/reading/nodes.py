"""What each kind of sympy node means. No rule lets sympy evaluate anything but sums and products."""

from collections.abc import Callable
from functools import partial, reduce

import sympy as sp
from sympy.core.function import AppliedUndef

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import KernelError, Term
from sgdlaws.derivations.reading.assumptions import conditions, facts_of, sort_of
from sgdlaws.derivations.reading.decimals import typed
from sgdlaws.derivations.reading.translation import Reading, is_undeclared, translate


def _inverse(x: Term) -> Term:
    return 1 / x if x.is_Rational and x != 0 else tm.Inv(x)


def _power(base: Term, exponent: Term) -> Term:
    if base == tm.Exp(1):
        return tm.Exp(exponent)
    if base.is_Rational and base != 0 and exponent.is_Integer:
        return (
            base**exponent
            if tm.height(base) * abs(exponent) <= tm.LARGEST_HEIGHT
            else tm.Power(base, exponent)
        )
    return sp.Pow(base, exponent, evaluate=False)


def _harmonic(n: Term, order: Term = sp.S.One) -> Term:
    index = sp.Dummy(integer=True)
    return tm.Total(sp.Pow(index, -order, evaluate=False), index, sp.S.One, n)


def _not(p: Term) -> Term:
    return tm.Imp(p, tm.FALSE)


OF_NUMBERS: dict[type, Callable[..., Term]] = {
    sp.Pow: _power,
    type(sp.E): lambda: tm.Exp(1),
    sp.exp: tm.Exp,
    sp.log: lambda x, base=None: tm.Log(x) if base is None else tm.Log(x) * tm.Inv(tm.Log(base)),
    sp.Abs: tm.Abs,
    sp.floor: tm.Floor,
    sp.ceiling: lambda x: -tm.Floor(-x),
    sp.frac: lambda x: x - tm.Floor(x),
    sp.Mod: lambda x, y: x - y * tm.Floor(x * _inverse(y)),
    sp.Min: lambda *xs: reduce(tm.Min, xs),
    sp.Max: lambda *xs: reduce(tm.Max, xs),
    sp.KroneckerDelta: lambda i, j, *_: tm.Delta(i, j),
    sp.gamma: tm.GammaFunction,
    sp.factorial: lambda n: tm.GammaFunction(n + 1),
    sp.harmonic: _harmonic,
    sp.cosh: lambda x: (tm.Exp(x) + tm.Exp(-x)) / 2,
    sp.sinh: lambda x: (tm.Exp(x) - tm.Exp(-x)) / 2,
    sp.tanh: lambda x: 1 - 2 * tm.Inv(tm.Exp(2 * x) + 1),
}
OF_FORMULAS: dict[type, Callable[..., Term]] = {
    sp.And: tm.Conj,
    sp.Or: tm.Disj,
    sp.Not: _not,
    sp.Equivalent: lambda *ps: tm.Conj(*map(tm.Imp, ps, (*ps[1:], ps[0]))),
}


def _by_table(node: Term, reading: Reading) -> Term:
    if type(node) in OF_FORMULAS:
        return OF_FORMULAS[type(node)](*map(reading.formula, node.args))
    if type(node) in OF_NUMBERS:  # and no subclass, which may mean something else
        return OF_NUMBERS[type(node)](*map(reading.term, node.args))
    return translate.dispatch(object)(node, reading)


for _head in (*OF_NUMBERS, *OF_FORMULAS):
    translate.register(_head, _by_table)


@translate.register(sp.Symbol)
def _symbol(node: Term, reading: Reading) -> Term:
    return reading.symbol(node)


@translate.register(sp.Float)
def _decimal(node: Term, reading: Reading) -> Term:
    number = typed(node)
    reading.note(f"{sp.sstr(node, full_prec=False)} is read as exactly {number}")
    return number


@translate.register(sp.Add)
def _sum_of_terms(node: Term, reading: Reading) -> Term:
    for part in node.args:
        if part.is_Float and typed(part).is_Integer:  # x + 1e-20 + 1 arrives as x + 1.0
            raise KernelError(
                f"the float in {node} may have swallowed a small term. Write {typed(part)}, or use text"
            )
    return sp.Add(*map(reading.term, node.args))


@translate.register(sp.Indexed)
def _entry(node: Term, reading: Reading) -> Term:
    facts = facts_of(node.base, declared := node.base.assumptions0)
    function = sp.Function(node.base.name, **(sort_of(facts) if declared.get("real") else {}))
    return reading.call(node.base, function, facts, node.indices)


@translate.register(AppliedUndef)
def _call(node: Term, reading: Reading) -> Term:
    head = type(node)
    facts = facts_of(head, declared := dict(head.default_assumptions))
    is_plain = not declared or head._kwargs == sp.Function("f", **sort_of(facts))._kwargs
    return reading.call(
        head, head if is_plain else sp.Function(head.name, **sort_of(facts)), facts, node.args
    )


def finite_sum(body: Term, limits: tuple[Term, ...], reading: Reading) -> Term:
    """The last of the `limits` is the outermost, as in sympy."""
    if not limits:
        return reading.term(body)
    if len(limits[-1]) != 3:
        raise KernelError(f"the sum over {limits[-1][0]} needs both its limits")
    symbol, first, last = limits[-1]
    ends = reading.term(first), reading.term(last)
    with reading.index(symbol, first, last) as index:
        return tm.Total(finite_sum(body, limits[:-1], reading), index, *ends)


@translate.register(tm.Total)
def _total(node: Term, reading: Reading) -> Term:
    return finite_sum(node.args[0], (node.args[1:],), reading)


@translate.register(tm.ForAll)
def _for_all(node: Term, reading: Reading) -> Term:
    """It ranges over the values that the variable's own assumptions allow."""
    if len(node.args) != 2 or not isinstance(symbol := node.args[0], sp.Symbol):
        raise KernelError(f"ForAll takes a variable and a statement, and {node.args[0]} is not a variable")
    own = [reading.formula(x) for x in conditions(symbol, reading.facts(symbol))]
    if own and is_undeclared(symbol):
        reading.note(f"{symbol} is read as an integer from 0")

    def close(body: Term) -> Term:
        return tm.ForAll(reading.term(symbol), guarded(own, body))

    with reading.scope(close):
        return close(reading.formula(node.args[1]))


@translate.register(sp.Implies)
@translate.register(tm.Imp)
def _implication(node: Term, reading: Reading) -> Term:
    premise, *rest = node.args
    close = partial(tm.Imp, reading.formula(premise))
    with reading.scope(close):
        return close(*map(reading.formula, rest))


def guarded(premises: list[Term], body: Term) -> Term:
    """`body` where the premises hold, as a single implication."""
    if premises and isinstance(body, tm.Imp) and body.args[1] != tm.FALSE:
        inner, body = body.args
        premises = [*premises, *(inner.args if isinstance(inner, tm.Conj) else [inner])]
    return tm.Imp(premises[0] if len(premises) == 1 else tm.Conj(*premises), body) if premises else body
