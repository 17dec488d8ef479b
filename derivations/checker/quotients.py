"""Terms as quotients of polynomials in their atoms: factors, roots, and proofs that two are equal."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import starmap
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mpoly_ctx

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, Theorem, formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.terms import Exp, Inv, Log, Power, Term
from sgdlaws.derivations.tactics import eq, specialise
from sgdlaws.derivations.tactics.logarithms import applied

_MOST_TERMS, _LARGEST_DEGREE = 120, 24  # factoring does not watch the clock
Quotient = tuple[Any, Any]  # two of flint's polynomials
_HOLE = tm.reserved("denominator", 0, False)


class Factored(NamedTuple):
    """A rational number times whole powers of irreducible polynomials."""

    number: Term
    powers: tuple[tuple[Term, int], ...]

    @property
    def term(self) -> Term:
        return self.number * sp.Mul(*(whole_power(*pair) for pair in self.powers))


def whole_power(base: Term, exponent: int) -> Term:
    return (base if exponent > 0 else Inv(base)) ** abs(exponent)


@tm.remembered
def generators(term: Term) -> tuple[Term, ...]:
    """The atoms of which `term` is a rational function."""
    if term.is_Add or term.is_Mul or term.is_Pow or isinstance(term, Inv):
        return tuple(sorted({x for arg in term.args for x in generators(arg)}, key=tm.ORDER))
    return () if term.is_Rational else (term,)


def _rational(number: fmpq) -> Term:
    return sp.Rational(int(number.p), int(number.q))


def _reduced(top: Any, bottom: Any) -> Quotient:
    common = top.gcd(bottom)
    parts = top / common, bottom / common
    if any(len(x) > _MOST_TERMS or max(x.degrees()) > _LARGEST_DEGREE for x in parts):
        raise KernelError("this is too large to factor")
    return parts


def _sum(a: Quotient, b: Quotient) -> Quotient:
    return _reduced(a[0] * b[1] + b[0] * a[1], a[1] * b[1])


def _product(a: Quotient, b: Quotient) -> Quotient:
    return _reduced(a[0] * b[0], a[1] * b[1])


def _quotient(term: Term) -> tuple[Quotient, Callable[[Any], Term]]:
    """`term` in lowest terms, and the way from a polynomial back to a term."""
    atoms = (*generators(term), sp.S.One)  # a ring needs a letter
    ring = fmpq_mpoly_ctx.get(tuple(f"x{n}" for n in range(len(atoms))), "lex")
    one = ring.constant(1)

    def convert(part: Term) -> Quotient:
        check_time()
        if part.is_Rational:
            return ring.constant(fmpq(part.p, part.q)), one
        if part in atoms:
            return ring.gen(atoms.index(part)), one
        first = convert(part.args[0])
        if isinstance(part, Inv) and not first[0].is_zero():
            return first[1], first[0]
        if part.is_Pow and part.exp <= _LARGEST_DEGREE:
            return reduce(_product, [first] * int(part.exp))
        if part.is_Add or part.is_Mul:
            return reduce(_sum if part.is_Add else _product, map(convert, part.args[1:]), first)
        raise KernelError("this is no quotient of small polynomials:", part)

    def monomial(exponents: Any, number: fmpq) -> Term:
        return sp.Mul(_rational(number), *(x ** int(n) for x, n in zip(atoms, exponents, strict=True) if n))

    return convert(term), lambda polynomial: sp.Add(*starmap(monomial, polynomial.terms()))


@tm.remembered
def factored(term: Term) -> Factored:
    value, written = _quotient(term)
    (top, above), (bottom, below) = (x.factor() for x in value)
    powers = [*((written(x), int(n)) for x, n in above), *((written(x), -int(n)) for x, n in below)]
    powers.sort(key=lambda pair: (len(sp.Add.make_args(pair[0])), tm.ORDER(pair[0])))
    return Factored(_rational(top / bottom), tuple(powers))


@tm.remembered
def summands(term: Term) -> tuple[Term, ...]:
    """`term` as a sum of monomials and proper fractions, so that p/(p − 1) shows its 1."""
    (top, bottom), written = _quotient(term)
    whole, rest = divmod(top, bottom)
    parts = [*sp.Add.make_args(written(whole))]
    parts += [factored(x * Inv(written(bottom))).term for x in sp.Add.make_args(written(rest))]
    return tuple(x for x in parts if x != 0)


def collected(polynomial: Term, wanted: Callable[[Term], bool]) -> dict[Term, Term]:
    """The coefficient of each product of the atoms that are `wanted`."""
    groups: dict[Term, Term] = defaultdict(lambda: sp.S.Zero)
    for monomial in sp.Add.make_args(polynomial):
        key = sp.Mul(*(x for x in tm.factors(monomial) if not x.is_Rational and wanted(x)))
        groups[key] += monomial / key
    return dict(groups)


def _vanishes(term: Term) -> Theorem:
    """⊢ term = 0, by clearing its denominators one at a time."""
    expanded = normal(term, set())
    present = {x for monomial in sp.Add.make_args(expanded) for x in tm.factors(monomial)}
    if not (inverses := [x for x in present if isinstance(x, Inv) and x.args[0].is_Add]):
        return kernel.algebra(term, 0)
    inverse = max(inverses, key=lambda x: (len(x.atoms(Inv)), tm.ORDER(x)))
    groups = {tm.factors(x).count(inverse): y for x, y in collected(expanded, inverse.__eq__).items()}
    degree = max(groups)
    cleared = sp.Add(*(y * _HOLE ** (degree - n) for n, y in groups.items()))
    law = kernel.algebra(
        sp.Add(*(y * Inv(_HOLE) ** n for n, y in groups.items())), Inv(_HOLE) ** degree * cleared
    )
    value = {_HOLE: inverse.args[0]}
    rest = applied(lambda x: inverse**degree * x, _vanishes(tm.substitute(cleared, value)))
    return kernel.arith(eq(term, 0), specialise(law, value), rest)


def identity(left: Term, right: Term) -> Theorem:
    """⊢ left = right for equal rational functions, given that their denominators are not 0."""
    if normal(left - right, set()) == 0:
        return kernel.algebra(left, right)
    return kernel.arith(eq(left, right), _vanishes(left - right))


def _logarithm(atom: Term) -> Term:
    if isinstance(atom, Power):
        return atom.args[1] * Log(atom.args[0])
    return atom.args[0] if isinstance(atom, Exp) else Log(atom)


def zeros(term: Term, x: Term, depth: int = 3) -> Iterator[Term]:
    """Values of `x` at which `term` may vanish: where a factor has two kinds of term, and they cancel."""
    for factor, exponent in factored(term).powers if depth else ():
        groups = collected(factor, lambda atom: x in tm.free(atom))
        if exponent < 0 or x not in tm.free(factor) or len(groups) > 2:
            continue
        keys = [key for key in groups if key != 1]
        if len(keys) == 1 and (keys[0] == x or isinstance(keys[0], Log)):
            value = factored(-groups.get(1, sp.S.Zero) * Inv(groups[keys[0]])).term
            yield from [value] if keys[0] == x else zeros(keys[0].args[0] - Exp(value), x, depth - 1)
        elif len(groups) == 2:
            (first, a), (second, b) = groups.items()
            one, other = (sum(_logarithm(y) for y in tm.factors(key) if y != 1) for key in (first, second))
            yield from zeros(formal(one - other - Log(factored(-b * Inv(a)).term)), x, depth - 1)
