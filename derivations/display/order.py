"""The order in which a person writes summands and factors. It depends on no hash and on no dummy's number."""

from functools import reduce
from operator import or_

import sympy as sp

from sgdlaws.derivations.display.runs import indices
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.power_law import omega
from sgdlaws.derivations.model.process import eta, optimum, rate
from sgdlaws.derivations.quantity import QUANTITIES, phi, psi, sigma


@tm.remembered
def passes(term: Term) -> int:
    """Which rounded passes `term` is owed to: 0 for none, 1 forward, 2 backward, 3 both."""
    if term.is_Add:
        return min(map(passes, term.args))
    if term.is_Mul:
        return reduce(or_, map(passes, term.args))
    if term.is_Pow or isinstance(term, (tm.Total, tm.Mean)):
        return passes(term.args[0])
    if (role := tm.role(type(term))) and role.body is not None and role.start is None:
        return passes(role.body)
    return {phi: 1, psi: 2}.get(term, 0)


def _is_rate(term: Term) -> bool:
    return bool(term == eta or type(term) is rate.function)


def _latest(term: Term) -> int:
    """How late the last quantity in `term` is defined."""
    functions = {type(part) for part in sp.preorder_traversal(term)}
    return max((place for place, function in enumerate(QUANTITIES) if function in functions), default=-1)


def is_state(term: Term) -> bool:
    """Whether `term` speaks of the process or its draws, and so is not a mere coefficient."""
    return any(
        tm.is_random(part) or (type(part) in QUANTITIES and sigma in QUANTITIES[type(part)].switches)
        for part in sp.preorder_traversal(term)
    )


def _spelling(term: Term) -> str:
    """A last resort for ties, blind to the run so that a formula keeps its shape from one to the next."""
    if not term.args:
        return str(term).replace("'", "~")  # so that j comes before j'
    parts = [_spelling(arg) for arg in (indices(term) if type(term) in QUANTITIES else term.args)]
    unordered = term.is_Add or term.is_Mul or isinstance(term, tm.Symmetric)
    return f"{type(term).__name__}({','.join(sorted(parts) if unordered else parts)})"


def is_negative(term: Term) -> bool:
    return bool(term.as_coeff_Mul()[0] < 0)


def summands(total: Term) -> list[Term]:
    """By powers of the rate, then by rounded pass, and with a positive one first."""
    counting = tm.is_integer(total)  # t + 1, but 1 − ημ

    def place(term: Term) -> tuple[object, ...]:
        steps = sum(map(_is_rate, tm.factors(term)))
        shape = (term.is_Number == counting, steps, passes(term), is_negative(term), tm.depth(term))
        return *shape, _latest(term), _spelling(term), str(term)

    ordered = sorted(total.args, key=place)
    leader = next((term for term in ordered if not is_negative(term)), ordered[0])
    return [leader, *(term for term in ordered if term is not leader)]


def factors(product: Term) -> list[Term]:
    """Coefficients, then the state, then expectations and sums. Within each, brackets go last, bar 1 − ημ."""

    def place(factor: Term) -> tuple[object, ...]:
        base = factor.base if factor.is_Pow else factor
        last_first = [
            isinstance(base, tm.Total),
            isinstance(base, tm.Mean),
            is_state(base) or type(base) is optimum.function,
            (base.is_Add and not base.as_coeff_Add()[0]) or isinstance(base, (tm.Abs, tm.Floor)),
            type(base) in QUANTITIES and not _is_rate(base),
            base.is_Add,
            not (isinstance(base, tm.Power) and base.args[0].is_Number),
            base not in (phi, psi),
            base != omega,
            not _is_rate(base),
        ]
        return *last_first, _latest(base), _spelling(base), str(factor)

    return sorted(sp.Mul.make_args(product), key=place)
