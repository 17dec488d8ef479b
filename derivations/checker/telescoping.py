"""Sums whose terms are the steps of a primitive: polynomial and geometric ones, and their products."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import library
from sgdlaws.derivations.checker.alignment import at
from sgdlaws.derivations.kernel import KernelError, Theorem, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.terms import Exp, Inv, Power, Term
from sgdlaws.derivations.tactics import Proof, eq, join, le, lhs, rhs, specialise
from sgdlaws.derivations.tactics.context import assuming, atoms, cut

_LARGEST_DEGREE = 8


def collapsed(primitive: Term, limits: tm.Range) -> Theorem:
    """first − 1 ≤ last ⊢ Σ (F(k + 1) − F(k)) = F(last + 1) − F(first)."""
    (index, first, last), end = limits, sp.Dummy("end", integer=True)
    whole = tm.Total(at(primitive, index, index + 1) - primitive, index, first, end)
    claim = formula(eq(whole, at(primitive, index, end + 1) - at(primitive, index, first)))
    bounded, following = formula(tm.Imp(le(end, last), claim)), at(claim, end, end + 1)
    begun, unfinished = kernel.assume(le(first - 1, end)), kernel.assume(le(end + 1, last))
    so_far = kernel.apply(kernel.assume(bounded), kernel.arith(le(end, last), unfinished))
    step = kernel.arith(following, so_far, kernel.split_sum(following.args[0], end))
    for need in sorted(step.hypotheses - {bounded, begun.conclusion, unfinished.conclusion}, key=tm.ORDER):
        if end in tm.free(need):  # what the normal form needs, such as x ≠ 0, is asked only within the range
            always = kernel.assume(tm.for_each([(end, first - 1, last - 1)], need))
            inside = kernel.arith(tm.within(end, first - 1, last - 1), begun, unfinished)
            step = cut(step, kernel.apply(kernel.instantiate(always, end), inside))
    for premise in (unfinished.conclusion, bounded, begun.conclusion):
        step = kernel.discharge(premise, step)
    rule = kernel.apply(kernel.induction(bounded, end, first - 1), kernel.arith(at(bounded, end, first - 1)))
    return assuming(kernel.instantiate(kernel.apply(rule, kernel.generalise(end, step)), last), 2)


def geometric_primitive(term: Term, index: Term) -> tuple[Term, int, Term] | None:
    """For a power of `index` times geometric factors: d, m and F with F(index + 1) − F(index) = dᵐ·term.

    Nothing is divided by d, which is 0 where the ratio is 1, and no exponent leaves those of the terms.
    """
    up = down = raised = sp.S.One
    degree = 0
    for factor in tm.factors(term):
        if factor == index:
            degree += 1
        elif not factor.has(index):
            raised *= factor
        elif (slope := _slope(factor, index)) is None:
            return None
        elif isinstance(factor, Power) and slope.could_extract_minus_sign():
            down, raised = down * _raised(factor, -slope), raised * factor.xreplace({index: index - 1})
        else:
            up, raised = up * _raised(factor, slope), raised * factor
    if degree > _LARGEST_DEGREE:
        return None
    if not raised.has(index):
        place = sp.Dummy(integer=True)
        return sp.S.One, 1, raised * sp.summation(place**degree, (place, 0, index - 1))
    weight, difference = sp.S.Zero, index**degree
    for order in range(degree + 1):  # summation by parts
        weight += up**order * (down - up) ** (degree - order) * difference
        difference = sp.expand(difference.xreplace({index: index + 1}) - difference)
    return down - up, degree + 1, -weight * raised


def _slope(factor: Term, index: Term) -> Term | None:
    """What one step adds to the exponent of a geometric factor."""
    if not isinstance(factor, (Power, Exp)) or any(x.has(index) for x in factor.args[:-1]):
        return None
    slope = sp.expand(factor.args[-1].xreplace({index: index + 1}) - factor.args[-1])
    return None if slope.has(index) else slope


def _raised(factor: Term, exponent: Term) -> Term:
    if isinstance(factor, Power) and exponent.is_Integer:
        return factor.args[0] ** exponent
    return factor.func(*factor.args[:-1], exponent)


def _exponent_steps(proof: Proof, terms: Iterable[Term], index: Term) -> dict[Term, Theorem]:
    """Each power that is one step beyond another of `terms`, as that one times its ratio."""
    powers = {x for term in terms for x in atoms(term) if isinstance(x, (Power, Exp)) and x.has(index)}
    found = {}
    for power in sorted(powers, key=tm.ORDER):
        slope = normal(at(power.args[-1], index, index + 1) - power.args[-1], set())
        step = -slope if isinstance(power, Power) and slope.could_extract_minus_sign() else slope
        parts = *power.args[:-1], normal(power.args[-1] - step, set()), step
        if step == 0 or power.func(*parts[:-1]) not in powers:
            continue
        if isinstance(power, Exp):
            found[power] = library.exp_sum(*parts).proof()
            continue
        laws = [library.add_counts] * all(map(tm.is_integer, parts[1:])) + [library.add_exponents]
        for law in laws:
            with suppress(KernelError):
                found[power] = proof.settle(assuming(law(*parts).proof()))
                break
        else:
            raise KernelError("it needs a positive base, or whole exponents that are not negative:", power)
    return {x: join(kernel.algebra(x, lhs(equation)), equation) for x, equation in found.items()}


@cache
def _clearing(degree: int) -> tuple[list[Term], Theorem]:
    """x ≠ 0 ⊢ xᵈ Σ cⱼ/xʲ = Σ cⱼ xᵈ⁻ʲ."""
    x, *cs = letters = [sp.Dummy(real=True) for _ in range(degree + 2)]
    whole = x**degree * sp.Add(*(c * Inv(x) ** j for j, c in enumerate(cs)))
    return letters, kernel.algebra(whole)


@cache
def _cancelling() -> Theorem:
    x, y = sp.symbols("x y", real=True, cls=sp.Dummy)
    law = kernel.arith(tm.Imp(eq(x * y, 0), tm.Disj(eq(x, 0), eq(y, 0))), theory="real")
    return kernel.generalise(x, kernel.generalise(y, law))


def vanishes(proof: Proof, term: Term) -> Theorem:
    """⊢ term = 0, where that is an identity of rational functions."""
    form = kernel.algebra(term)
    inverses = [x for part in sp.Add.make_args(rhs(form)) for x in tm.factors(part) if isinstance(x, Inv)]
    if not inverses:
        return proof.settle(kernel.algebra(term, 0))
    inverse = max(inverses, key=lambda x: (len(x.atoms(Inv)), tm.ORDER(x)))
    by_degree: dict[int, Term] = {}
    for part in sp.Add.make_args(rhs(form)):
        degree = tm.factors(part).count(inverse)
        by_degree[degree] = by_degree.get(degree, 0) + part / inverse**degree
    letters, law = _clearing(top := max(by_degree))
    values = [inverse.args[0], *(sp.S(by_degree.get(j, 0)) for j in range(top + 1))]
    cleared = specialise(law, dict(zip(letters, values, strict=True)))
    reasons = [cleared, vanishes(proof, rhs(cleared)), form]
    for power in range(top):
        product = kernel.instantiate(_cancelling(), values[0])
        reasons.append(kernel.instantiate(product, values[0] ** power * rhs(form)))
    reasons.append(kernel.assume(tm.relation(sp.Ne, values[0], 0)))
    return proof.settle(kernel.arith(eq(term, 0), *reasons))


def exact_step(proof: Proof, term: Term, primitive: Term, index: Term) -> Theorem:
    """⊢ term = F(index + 1) − F(index), by the laws of exponents and of fractions."""
    parts = [formal(x) for x in (term, primitive, at(primitive, index, index + 1))]
    form = kernel.algebra(parts[0] + parts[1] - parts[2])
    steps = _exponent_steps(proof, [normal(x, set()) for x in parts], index)
    for _ in steps:
        holes = {x: tm.reserved("power", place, False) for place, x in enumerate(steps)}
        if rhs(form).has(*steps):
            form = join(
                form, kernel.congruence(rhs(form).xreplace(holes), {holes[x]: steps[x] for x in steps})
            )
            form = join(form, kernel.algebra(rhs(form)))
    return proof.settle(kernel.arith(eq(parts[0], parts[2] - parts[1]), form, vanishes(proof, rhs(form))))


def telescoped(proof: Proof, step: Theorem, primitive: Term, limits: tm.Range) -> Theorem:
    """From term ≤ F(k + 1) − F(k) at each index, Σ term ≤ F(last + 1) − F(first). Likewise for =."""
    summed, ends = kernel.compare_sums(step, *limits), collapsed(primitive, limits)
    return proof.settle(kernel.arith(tm.rebuild(summed.conclusion, [lhs(summed), rhs(ends)]), summed, ends))
