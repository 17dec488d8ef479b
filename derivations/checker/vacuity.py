"""The ways in which a true statement can say less than its author meant."""

from collections.abc import Iterator

import sympy as sp

from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.checker.soundness import named_things
from sgdlaws.derivations.kernel import formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term

Case = tuple[tuple[Term, ...], bool]


def _means(*formulas: Term) -> list[Term]:
    """In the definitions that they use too."""
    roles = (tm.role(thing) for thing in named_things(*formulas))
    bodies = [x for role in roles if role for x in (role.body, role.base) if x is not None]
    return [x for each in (*formulas, *bodies) for x in sorted(each.atoms(tm.Mean), key=tm.ORDER)]


def has_random_mean(*formulas: Term) -> bool:
    """If so, the mean of a constant beside it is an ordinary step, and needs only a note."""
    return any(tm.is_random(mean.args[0]) for mean in _means(*formulas))


def fixed_means(*formulas: Term) -> Iterator[str]:
    """A sentence on the first expectation of something that is not random, if there is one."""
    for mean in [x for x in _means(*formulas) if not tm.is_random(x.args[0])][:1]:
        yield (
            f"nothing in {plain(mean)} is random, so it is the mean of a constant; "
            "declare what is random with sgdlaws.symbolic.noise or gaussian"
        )


def _is_negation(statement: Term) -> bool:
    return isinstance(statement, tm.Imp) and statement.args[1] == tm.FALSE


def _negation(statement: Term) -> Term:
    return statement.args[0] if _is_negation(statement) else tm.Imp(statement, tm.FALSE)


def _pushed_in(statement: Term) -> Term:
    """A negated connective, by De Morgan's laws."""
    denied = statement.args[0] if _is_negation(statement) else None
    if isinstance(denied, tm.Conj | tm.Disj):
        return (tm.Disj if isinstance(denied, tm.Conj) else tm.Conj)(*map(_negation, denied.args))
    if isinstance(denied, tm.Imp):
        return (
            _pushed_in(denied.args[0])
            if _is_negation(denied)
            else tm.Conj(denied.args[0], _negation(denied.args[1]))
        )
    return statement


def _alternatives(statement: Term) -> list[Term]:
    statement = _pushed_in(statement)
    return (
        [x for part in statement.args for x in _alternatives(part)]
        if isinstance(statement, tm.Disj)
        else [statement]
    )


def cases(statement: Term, outer: tuple[Term, ...] = ()) -> Iterator[Case]:
    """Conditions that some point meets if no part of `statement` is idle, and whether one must.

    "p or q" is "not p implies q", and also the reverse, so each alternative must matter somewhere. A plain
    conclusion may hold without its premise, which is worth a remark and no more.
    """
    statement = _pushed_in(statement)
    if isinstance(statement, tm.ForAll):
        symbol, body = statement.args
        named = sp.Dummy("index", **{"integer" if tm.is_integer(symbol) else "real": True})
        body = formula(tm.substitute(body, {symbol: named}))
        yield from (case for case in cases(body, outer) if case[1])  # a range need not be needed
    elif isinstance(statement, tm.Imp) and not _is_negation(statement):
        premise, conclusion = statement.args
        yield from cases(conclusion, (*outer, premise))
        is_compound = len(_alternatives(conclusion)) > 1
        if is_compound or conclusion.is_Relational or _is_negation(conclusion):
            yield (_negation(conclusion),), is_compound
    elif isinstance(statement, tm.Conj):
        for part in statement.args:
            yield from cases(part, outer)
    elif len(parts := _alternatives(statement)) > 1:
        for part in parts:
            yield from cases(part, (*outer, *(_negation(x) for x in parts if x != part)))
    elif outer:
        yield outer, True
