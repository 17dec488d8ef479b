"""A statement and what is given, as a reader wrote them, in the kernel's terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

import sympy as sp

from sgdlaws.derivations.kernel import formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.assumptions import conditions
from sgdlaws.derivations.reading.decided import refuse_decided, to_assume
from sgdlaws.derivations.reading.indices import (
    arguments,
    for_every_index,
    free_symbols,
    implied_indices,
    stepped,
)
from sgdlaws.derivations.reading.translation import Reading, is_undeclared
from sgdlaws.turns import TURN


@dataclass(frozen=True)
class Statement:
    goal: Term
    given: dict[Term, Term]  # each of the kernel's hypotheses, with its form in the reader's own symbols
    others: list[Term]
    reading: Reading
    generalised: frozenset[Term]  # the hypotheses that were written for one index, and hold for all
    cancelled: dict[Term, list[Term]]  # for the goal and the others, what keeps their cancelled parts defined


def conjuncts(*written: Term) -> Iterator[Term]:
    for each in written:
        yield from conjuncts(*each.args) if isinstance(each, sp.And | tm.Conj) else [each]


def _generalised(given: list[Term], statements: Sequence[Term], reading: Reading) -> list[Term]:
    loose = {x for each in given for x in arguments(each)} - set(free_symbols(*statements))
    loose = {x for x in loose if not isinstance(x, tm.Parameter)}
    indices = {x for x in loose if reading.facts(x).get("integer")}
    for symbol in free_symbols(*(loose - indices)):
        reading.note(f"{symbol} is no integer, so it stands for one value; ForAll says 'for every {symbol}'")
    for each in given:
        for symbol in free_symbols(*(stepped(each) - loose)):
            reading.note(
                f"{symbol} is in the statement, so a hypothesis holds at that {symbol} alone; "
                "write a recurrence in another letter"
            )
    if not indices:
        return given
    whole = [[x] if indices.isdisjoint(free_symbols(x)) else conjuncts(x) for x in given]
    return for_every_index([x for parts in whole for x in parts], indices)


def _signs_of_entries(reading: Reading, free: frozenset[Term]) -> Iterator[Term]:
    """What is declared of an array or a function holds at every index."""
    taken = {x.name for x in reading.written}
    for function, (facts, entries) in list(reading.calls.items()):
        for arity in sorted({len(entry.args) for entry in entries}):
            calls = [entry for entry in entries if len(entry.args) == arity]
            whole = [all(tm.is_integer(call.args[place]) for call in calls) for place in range(arity)]
            names = (name for n in count() for x in "ijklm" if (name := x + "'" * n) not in taken)
            places = [sp.Dummy(next(names), **{"integer" if x else "real": True}) for x in whole]
            for condition in conditions(reading.entry(function, tuple(places)), facts):
                if all(whole) or not all(tm.free(call) <= free for call in calls):
                    for place in reversed(places):
                        condition = tm.ForAll(place, condition)
                    yield condition
                    continue
                for call in dict.fromkeys(calls):  # since no point can confirm a ∀ over the reals
                    reading.assume(*[_at(reading, condition, places, call.args)] * 2)


def _at(reading: Reading, condition: Term, places: Sequence[Term], values: Sequence[Term]) -> Term:
    return tm.substitute(reading.formula(condition), dict(zip(places, values, strict=True)))


def _note_sorts(symbols: Sequence[Term], reading: Reading) -> None:
    whole = [x for x in symbols if reading.facts(x).get("integer") and not x.is_integer]
    real = [x for x in symbols if x not in whole and (is_undeclared(x) or not x.is_real)]
    for found, one, many in ((real, "real", "real"), (whole, "an integer", "integers")):
        if names := ", ".join(x.name for x in found):
            reading.note(f"{names} {f'is read as {one}' if len(found) == 1 else f'are read as {many}'}")


@TURN
def read(
    statement: Term, given: Sequence[Term], others: Sequence[Term] = (), *, every_index: bool = True
) -> Statement:
    """The `others` are further statements under the same hypotheses, such as steps of a proof.

    With `every_index`, a hypothesis on a[i] or u(t) holds for every index that is not free in `statement`.
    """
    tm.require_evaluation()
    refuse_decided(statement)
    given = to_assume(given)
    reading = Reading(implied_indices([statement, *others], given))
    formulas, cancelled = [], dict[Term, list[Term]]()
    for each in (statement, *others):
        reading.cancelled = []
        formulas.append(reading.formula(each))
        cancelled.setdefault(formulas[-1], []).extend(map(formula, reading.cancelled))
    for each in given:  # so that what is no formula is refused as it was written
        reading.formula(each)
    general = _generalised(given, [statement], reading) if every_index else given
    symbols = free_symbols(statement, *general, *others)
    signs = [x for symbol in symbols for x in conditions(symbol, reading.facts(symbol))]
    bound = {x.args[0] for each in (statement, *general, *others) for x in each.atoms(tm.ForAll)}
    signs += _signs_of_entries(reading, frozenset(reading.symbol(x) for x in symbols if x not in bound))
    hypotheses = {reading.formula(x): x for x in (*signs, *general)}
    _note_sorts(symbols, reading)
    widened = frozenset(reading.formula(x) for x in general if isinstance(x, tm.ForAll) and x not in given)
    return Statement(formulas[0], hypotheses | reading.hypotheses, formulas[1:], reading, widened, cancelled)
