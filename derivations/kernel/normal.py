"""The normal form behind `algebra` and `arith`.

A term becomes a polynomial in atoms. Sums and expectations are distributed over its monomials,
constant factors move out of them, nested sums are put in one order and Kronecker deltas are
contracted. A step that holds only under a condition adds that condition to `needs`.
"""

from functools import reduce
from itertools import chain, groupby, permutations, product

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Range, Term

Needs = set[Term]
_MARKED, _BLANK = tm.reserved("marked", 0, True), tm.reserved("blank", 0, True)


def normal(term: Term, needs: Needs) -> Term:
    """A term equal to `term` wherever `needs` hold."""
    tm.require_evaluation()
    result, conditions = _normal(term)
    needs |= conditions
    return result


@tm.remembered
def _normal(term: Term) -> tuple[Term, frozenset[Term]]:
    check_time()
    needs: Needs = set()
    if isinstance(term, tm.Total):
        return _sum(term, needs), frozenset(needs)
    args = [normal(arg, needs) for arg in term.args]
    if term.is_Mul or term.is_Pow:
        args = args if term.is_Mul else [args[0]] * int(args[1])
        result = reduce(lambda left, right: _multiply(left, right, needs), args)
    elif isinstance(term, tm.Mean):
        result = sp.Add(*(_mean(monomial, needs) for monomial in sp.Add.make_args(args[0])))
    elif isinstance(term, tm.Inv) and not args[0].is_Add:
        result = sp.Mul(*map(_inverse, tm.factors(args[0])))
        result = normal(result, needs) if result != term else term
    elif isinstance(term, tm.Power) and _is_small_power(*args):
        result = normal(args[0] ** args[1], needs)
    elif isinstance(term, tm.Delta) and (gap := args[0] - args[1]).is_Rational:
        result = sp.Integer(gap == 0)  # equal terms can differ under `==`, so only their gap decides
    else:
        result = term.func(*args) if args else term
    return result, frozenset(needs)


def _is_small_power(base: Term, exponent: Term) -> bool:
    if not exponent.is_Integer:
        return False
    degree = max((int(f.args[1]) for f in sp.Mul.make_args(base) if f.is_Pow), default=1)
    fits = exponent * (tm.height(base.as_coeff_Mul()[0]) - 1) < tm.LARGEST_HEIGHT
    return bool(fits and exponent >= 0 and (base.is_Rational or exponent * degree <= tm.LARGEST_DEGREE))


def _inverse(factor: Term) -> Term:
    if factor.is_Rational:
        return 1 / factor if factor else factor
    return factor.args[0] if isinstance(factor, tm.Inv) else tm.Inv(factor)


def _multiply(left: Term, right: Term, needs: Needs) -> Term:
    return sp.Add(*(_tidy(a * b, needs) for a in sp.Add.make_args(left) for b in sp.Add.make_args(right)))


def _tidy(monomial: Term, needs: Needs) -> Term:
    """Cancel x against 1/x, and let δ(a, b) put a for b in the other factors."""
    check_time()
    parts = tm.factors(monomial)
    for place, factor in enumerate(parts):
        others = parts[:place] + parts[place + 1 :]
        if isinstance(factor, tm.Inv) and factor.args[0] in others:
            others.remove(factor.args[0])
            needs.add(tm.relation(sp.Ne, factor.args[0], 0))
            return _tidy(sp.Mul(*others), needs)
        if isinstance(factor, tm.Delta) and all(x.is_Symbol and tm.is_integer(x) for x in factor.args):
            kept, dropped = factor.args
            if dropped in tm.free(rest := sp.Mul(*others)):
                return normal(factor * tm.substitute(rest, {dropped: kept}), needs)
    return monomial


def _open(whole: Term, taken: frozenset[Term]) -> tuple[Range, Term]:
    body, index, first, last = whole.args
    new = tm.fresh(index, taken | tm.free(whole))
    return (new, first, last), tm.substitute(body, {index: new})


def _mean(monomial: Term, needs: Needs) -> Term:
    constant = sp.Mul(*(f for f in tm.factors(monomial) if not tm.is_random(f)))
    random = [f for f in tm.factors(monomial) if tm.is_random(f)]
    for place, factor in enumerate(random):
        if isinstance(factor, tm.Total):
            limits, body = _open(factor, tm.free(monomial))
            inside = sp.Mul(*random[:place], body, *random[place + 1 :])
            return normal(constant * tm.total([limits], tm.Mean(inside)), needs)
    return constant * tm.Mean(sp.Mul(*random)) if random else constant


def _sum(whole: Term, needs: Needs) -> Term:
    (index, first, last), body = _open(whole, frozenset())
    first, last = normal(first, needs), normal(last, needs)
    if (count := last - first + 1) in (0, 1):
        return normal(tm.substitute(body, {index: first}), needs) if count == 1 else sp.S.Zero
    limits, inner, summands = (index, first, last), set[Term](), []
    for monomial in sp.Add.make_args(normal(body, inner)):
        constant = sp.Mul(*(f for f in tm.factors(monomial) if index not in tm.free(f)))
        if varying := [f for f in tm.factors(monomial) if index in tm.free(f)]:
            summands.append(_multiply(constant, _nest([limits], varying, needs), needs))
        elif constant != 0:
            needs.add(tm.relation(sp.Le, first - 1, last))
            summands.append(_multiply(constant, count, needs))
    needs |= {tm.for_each([limits], need) for need in inner}
    return sp.Add(*summands)


def _nest(ranges: list[Range], parts: list[Term], needs: Needs) -> Term:
    """Merge the sums among `parts` into one over a box, then contract a delta or fix the order."""
    indices = frozenset(limits[0] for limits in ranges)
    taken = indices.union(*map(tm.free, chain(parts, *ranges)))
    for place, factor in enumerate(parts):
        others = parts[:place] + parts[place + 1 :]
        if isinstance(factor, tm.Total) and not any(indices & tm.free(x) for x in factor.args[2:]):
            limits, body = _open(factor, taken)
            return _nest([*ranges, limits], others + tm.factors(body), needs)
    for factor, (index, first, last) in product(parts, ranges):
        if isinstance(factor, tm.Delta) and index in factor.args:
            value = factor.args[factor.args[0] == index]
            if tm.is_integer(value) and index not in tm.free(value):
                rest = [limits for limits in ranges if limits[0] != index]
                if (value, first, last) not in rest:
                    needs.add(tm.for_each(rest, tm.within(value, first, last)))
                return normal(tm.total(rest, tm.substitute(sp.Mul(*parts), {index: value})), needs)
    return _least_order(ranges, sp.Mul(*parts))


def _least_order(ranges: list[Range], body: Term) -> Term:
    """Any order of the sums is right; taking the least makes equal sums look equal."""

    def signature(limits: Range) -> Term:
        marks = {index: _MARKED if index == limits[0] else _BLANK for index, _, _ in ranges}
        return tm.ORDER(sp.Tuple(*limits[1:], tm.canonical(tm.substitute(body, marks))))

    ties = [list(group) for _, group in groupby(sorted(ranges, key=signature), signature)]
    candidates = []
    for order in product(*map(permutations, ties)):
        check_time()
        candidates.append(tm.canonical(tm.total(chain(*order), body)))
    return min(candidates, key=tm.ORDER)
