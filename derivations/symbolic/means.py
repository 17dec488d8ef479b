"""How `prove` and `calc` read the mean of something declared random: as what `expect` makes of it."""

import sympy as sp

from sgdlaws.derivations.kernel import KernelError, Mean, obligations
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading import Reading, translate
from sgdlaws.derivations.reading.assumptions import conditions
from sgdlaws.derivations.reading.indices import free_symbols
from sgdlaws.derivations.symbolic.batches import BatchMean
from sgdlaws.derivations.symbolic.draws import DRAWS, RandomNumber, draws_in
from sgdlaws.derivations.symbolic.expectation import expect


def _existence(draw: Term) -> list[Term]:
    """When some law has the declared moments. Elsewhere a counterexample would be none."""
    if (moments := DRAWS[draw].moments) is None or max(moments, default=0) > 4:
        raise KernelError(
            f"Mean takes random numbers with up to four moments declared, and {draw} is not one. "
            "Write expect(...) in its place, and say in `given` what holds of the moments"
        )
    mean, second, third, fourth = (moments.get(order) for order in (1, 2, 3, 4))
    if second is None:
        if third is not None or fourth is not None:
            raise KernelError(f"declare the variance of {draw} beside its higher moments")
        return []
    found = [sp.Ge(second, (mean or 0) ** 2, evaluate=False)]
    if fourth is not None:  # Pearson's inequality
        found.append(sp.Ge(second * fourth, second**3 + (third or 0) ** 2, evaluate=False))
    for higher in (x for x in (third, fourth) if x is not None and x != 0 and not second.is_positive):
        found.append(tm.Imp(sp.Eq(second, 0, evaluate=False), sp.Eq(higher, 0, evaluate=False)))
    return found


@translate.register(Mean)
def _mean(node: Term, reading: Reading) -> Term:
    if not (draws := draws_in(node)):
        return translate.dispatch(object)(node, reading)
    (body,), reading.has_draws = node.args, True
    exists = [condition for draw in draws for condition in _existence(draw)]
    value = expect(body.replace(Mean, expect))
    reading.note(f"{node} is {value}, by expect")
    signs = [x for symbol in free_symbols(value, *exists) for x in conditions(symbol, reading.facts(symbol))]
    for condition in (*signs, *exists):
        reading.assume(reading.formula(condition), condition)
    fixed = body.replace(lambda x: isinstance(x, Mean | BatchMean), lambda x: x.args[0])
    fixed = fixed.xreplace({draw: sp.Dummy(draw.name, real=True) for draw in draws})
    if tm.is_random(term := reading.term(fixed)):
        raise KernelError(f"{node} mixes what you declared with the random process of the ledger")
    reading.cancelled += sorted(obligations(term), key=tm.ORDER)  # E[g/x] is 0, but only where x is not
    return reading.term(value)


@translate.register(RandomNumber)
def _outside_a_mean(node: Term, reading: Reading) -> Term:
    raise KernelError(f"{node} is random, so it can stand only inside Mean(...)")
