"""The rules of logic, induction and finite sums. Propositional reasoning is left to `arith`."""

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import ForAll, Imp, KernelError, Term, relation
from sgdlaws.derivations.kernel.theorem import Theorem, _derive, conclusion_of
from sgdlaws.derivations.kernel.whitelist import formal, formula, variable


def _parts(theorem: Theorem, *heads: Term) -> tuple[Term, ...]:
    conclusion = conclusion_of(theorem)
    if type(conclusion) not in heads:
        raise KernelError(f"expected {' or '.join(head.__name__ for head in heads)}, got {conclusion}")
    return tuple(conclusion.args)


def _integer(value: Term) -> Term:
    if not tm.is_integer(value := formal(value)):
        raise KernelError(f"{value} is not known to be an integer")
    return value


def _arbitrary(symbol: Term, hypotheses: frozenset[Term]) -> Term:
    for hypothesis in hypotheses:
        if symbol in tm.free(hypothesis):
            raise KernelError(f"{symbol} is not arbitrary: it occurs in the hypothesis {hypothesis}")
    return variable(symbol)


def assume(hypothesis: Term) -> Theorem:
    """p ⊢ p."""
    return _derive("assume", hypothesis, needs=[hypothesis])


def discharge(hypothesis: Term, theorem: Theorem) -> Theorem:
    """From p ⊢ q, conclude ⊢ p → q."""
    hypothesis = formula(hypothesis)
    return _derive("discharge", Imp(hypothesis, conclusion_of(theorem)), [theorem], without=hypothesis)


def apply(implication: Theorem, premise: Theorem) -> Theorem:
    """From p → q and p, conclude q."""
    wanted, consequence = _parts(implication, Imp)
    if wanted != conclusion_of(premise):
        raise KernelError(f"expected a proof of {wanted}, got {premise.conclusion}")
    return _derive("apply", consequence, [implication, premise])


def generalise(symbol: Term, theorem: Theorem) -> Theorem:
    """From p(x), where no hypothesis mentions x, conclude ∀x. p(x)."""
    body = conclusion_of(theorem)
    return _derive("generalise", ForAll(_arbitrary(symbol, theorem.hypotheses), body), [theorem])


def instantiate(theorem: Theorem, value: Term) -> Theorem:
    """From ∀x. p(x), conclude p(value)."""
    symbol, body = _parts(theorem, ForAll)
    value = _integer(value) if tm.is_integer(symbol) else formal(value)
    if tm.is_random(value) and any(symbol in tm.free(mean) for mean in body.atoms(tm.Mean)):
        raise KernelError("a variable inside an expectation stands for a constant, not a random quantity")
    return _derive("instantiate", tm.substitute(body, {symbol: value}), [theorem])


def induction(statement: Term, index: Term, start: Term) -> Theorem:
    """⊢ p(start) → (∀n ≥ start. p(n) → p(n + 1)) → ∀n ≥ start. p(n)."""
    statement, index, start = formula(statement), _integer(variable(index)), _integer(start)
    if index in tm.free(start):
        raise KernelError(f"an induction on {index} cannot start at {start}")
    begun = relation(sp.Le, start, index)
    base, following = (tm.substitute(statement, {index: at}) for at in (start, index + 1))
    step = ForAll(index, Imp(begun, Imp(statement, following)))
    return _derive("induction", Imp(base, Imp(step, ForAll(index, Imp(begun, statement)))))


def congruence(template: Term, equations: dict[Term, Theorem]) -> Theorem:
    """From a = b for each variable x of a template f, conclude f(a) = f(b)."""
    template, equations = formal(template), dict(equations)
    sides = {variable(x): _parts(equation, sp.Eq) for x, equation in equations.items()}
    left, right = (tm.substitute(template, {x: pair[n] for x, pair in sides.items()}) for n in (0, 1))
    return _derive("congruence", relation(sp.Eq, left, right), equations.values())


def compare_sums(theorem: Theorem, index: Term, first: Term, last: Term) -> Theorem:
    """From first ≤ i ≤ last ⊢ f(i) ≤ g(i), conclude Σ f ≤ Σ g. Likewise for =."""
    limits = (index, _integer(first), _integer(last))
    if index in tm.free(limits[1]) | tm.free(limits[2]):
        raise KernelError(f"the limits of a sum over {index} cannot mention it")
    sums = [tm.total([limits], side) for side in _parts(theorem, sp.Eq, sp.Le)]
    inside = formula(tm.within(*limits))
    _arbitrary(index, theorem.hypotheses - {inside})
    return _derive("compare_sums", tm.rebuild(theorem.conclusion, sums), [theorem], without=inside)


def compare_means(theorem: Theorem) -> Theorem:
    """From a ≤ b for every outcome, conclude E a ≤ E b. Likewise for =."""
    means = [tm.Mean(side) for side in _parts(theorem, sp.Eq, sp.Le)]
    return _derive("compare_means", tm.rebuild(theorem.conclusion, means), [theorem])


def split_sum(whole: Term, cut: Term) -> Theorem:
    """first − 1 ≤ cut ≤ last ⊢ the sum is its part up to `cut` plus the rest."""
    whole, cut = formal(whole), _integer(cut)
    if not isinstance(whole, tm.Total):
        raise KernelError(f"{whole} is not a sum")
    body, index, first, last = whole.args
    parts = tm.Total(body, index, first, cut) + tm.Total(body, index, cut + 1, last)
    return _derive("split_sum", relation(sp.Eq, whole, parts), needs=[tm.within(cut, first - 1, last)])
