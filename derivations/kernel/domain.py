"""What must hold for a statement to mean what it says, with no appeal to 1/0 = 0 or a reversed sum."""

from collections.abc import Sequence

import sympy as sp
from sympy.logic.boolalg import Boolean

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.series import bounded, summand_of
from sgdlaws.derivations.kernel.terms import Conj, Disj, Term, relation
from sgdlaws.derivations.kernel.whitelist import formal, formula


def obligations(term: Term) -> frozenset[Term]:
    """Formulas that together say that every part of `term` is defined, inside its definitions too."""
    return _duties(formula(term) if isinstance(term, Boolean) and not term.is_Symbol else formal(term), None)


@tm.remembered
def _duties(term: Term, within: Term) -> frozenset[Term]:
    """`within` is the recursion whose step this is: its calls to itself start where it starts."""
    if bound := tm.binder(term):
        new = tm.fresh(bound[0], tm.free(term))
        inner = _duties(tm.canonical(tm.substitute(bound[1], {bound[0]: new})), within)
        if isinstance(term, tm.ForAll):
            return frozenset(tm.ForAll(new, duty) for duty in inner)
        first, last = term.args[2:]
        inside = {tm.for_each([(new, first, last)], duty) for duty in inner}
        return _duties(first, within) | _duties(last, within) | inside | {relation(sp.Le, first - 1, last)}
    if isinstance(term, tm.Imp):
        premise, consequence = (_duties(part, within) for part in term.args)
        return premise | {tm.Imp(term.args[0], duty) for duty in consequence}
    own = [] if type(term) is within else _own(term)
    return frozenset(own).union(*(_duties(arg, within) for arg in term.args))


def _own(term: Term) -> list[Term]:
    if isinstance(term, (tm.Inv, tm.Log, tm.GammaFunction)):
        return [relation(sp.Ne if isinstance(term, tm.Inv) else sp.Gt, term.args[0], 0)]
    if isinstance(term, tm.Power):
        base, exponent = term.args
        upwards = relation(sp.Ge, exponent, 0)
        if tm.is_integer(exponent):
            return [Disj(relation(sp.Ne, base, 0), upwards)]
        return [Disj(relation(sp.Gt, base, 0), Conj(relation(sp.Ge, base, 0), upwards))]
    head: Term = type(term)
    if (role := tm.role(head)) and role.kind == "noise":
        return _own(role.variance(term.args[4], role.parent(*term.args[:3])))
    if role and role.kind == "series":
        index = tm.fresh(sp.S.One, tm.free(term))
        begun, inner = relation(sp.Le, term.args[0], index), obligations(summand_of(term, index))
        return [bounded(term, term), *(tm.ForAll(index, tm.Imp(begun, duty)) for duty in inner)]
    if role is None or role.body is None:
        return []
    values, duties = dict(zip(role.variables, term.args, strict=True)), list(_duties(role.body, head))
    if role.start is None and role.kind != "variance":
        return [tm.substitute(duty, values) for duty in duties]
    if role.start is None:  # a variance is reached at random arguments, so it must be defined at all
        return [_for_all(role.variables, duty) for duty in duties]
    # A recursion is reached at every earlier time, and at all values of an argument that it varies.
    time, calls = role.variables[0], role.body.atoms(head)
    varied = [x for n, x in enumerate(role.variables) if any(call.args[n] != x for call in calls)]
    earlier = tm.fresh(time, frozenset(role.variables))
    duties = [
        tm.for_each([(earlier, role.start, time - 1)], tm.substitute(x, {time: earlier})) for x in duties
    ]
    duties += [*_duties(role.base, None), *_duties(role.start, None), relation(sp.Le, role.start, time)]
    return [tm.substitute(_for_all(varied, duty), values) for duty in duties]


def _for_all(variables: Sequence[Term], duty: Term) -> Term:
    for symbol in variables:
        duty = tm.ForAll(symbol, duty) if symbol in tm.free(duty) else duty
    return duty
