"""A finite product, as the recursion that multiplies by one factor at each step."""

from functools import cache

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import KernelError, Term
from sgdlaws.derivations.reading.translation import Reading, translate

INDEX, FIRST = sp.symbols("index first", integer=True)


def pattern(body: Term, index: Term) -> tuple[Term, tuple[Term, ...], list[Term]]:
    """`body` in standard variables, so that equal terms make one function; those, and what they replace."""
    others = sorted((x for x in tm.free(body) - {index} if not isinstance(x, tm.Parameter)), key=tm.ORDER)
    holes = tuple(
        sp.Symbol(f"n{place}", integer=True) if tm.is_integer(x) else sp.Symbol(f"x{place}", real=True)
        for place, x in enumerate(others, 1)
    )
    values = {index: INDEX, **dict(zip(others, holes, strict=True))}
    return kernel.formal(tm.substitute(body, values)), holes, others


@cache
def _running_product(factor: Term, holes: tuple[Term, ...]) -> Term:
    """The function of (index, first, *holes) that multiplies the factors from first to index − 1."""
    so_far = sp.Function(f"Product[{factor}]")(INDEX, FIRST, *holes)
    return kernel.recursion(so_far, FIRST, 1, so_far * factor)


def factor_of(function: Term) -> Term:
    """If a recursion is a product, what each step multiplies it by. Otherwise None."""
    if (role := tm.role(function)) is None or role.start is None or role.base != 1:
        return None
    factor = role.body / function(*role.variables)
    return None if factor.has(function) else factor


def _finite_product(body: Term, limits: tuple[Term, ...], reading: Reading) -> Term:
    """The last of the `limits` is the outermost, as in sympy."""
    if not limits:
        return reading.term(body)
    if len(limits[-1]) != 3 or any(end.has(sp.oo, -sp.oo) for end in limits[-1]):
        raise KernelError(f"the product over {limits[-1][0]} needs two finite limits")
    symbol, first, last = limits[-1]
    start, end = reading.term(first), reading.term(last)
    if not (tm.is_integer(start) and tm.is_integer(end)):
        raise KernelError(f"the limits of the product over {symbol} must be integers")
    with reading.index(symbol, first, last) as index:
        factor, holes, others = pattern(_finite_product(body, limits[:-1], reading), index)
    return _running_product(factor, holes)(end + 1, start, *others)


@translate.register(sp.Product)
def _product(node: Term, reading: Reading) -> Term:
    return _finite_product(node.function, node.limits, reading)
