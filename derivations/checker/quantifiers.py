"""The finitely many values of a variable that decide a ∀, or else its proof at one point."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from sgdlaws.derivations.checker.automatic import Automatic
from sgdlaws.derivations.checker.elementary import floor
from sgdlaws.derivations.checker.points import Recurrence, Table, to_sympy, written_out
from sgdlaws.derivations.checker.soundness import duties, mismatch
from sgdlaws.derivations.checker.terms import Scope, Terms, span
from sgdlaws.derivations.checker.values import ONE
from sgdlaws.derivations.evaluation import NoValueError
from sgdlaws.derivations.kernel import KernelError, Theorem, arith, formal, obligations
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.statements import conjuncts
from sgdlaws.derivations.tactics import Proof, eq, le, lt
from sgdlaws.derivations.tactics.context import atoms

_INDEX = sp.Dummy("index", integer=True)


def _between_bounds(index: Term, body: Term, terms: Terms, scope: Scope) -> range | None:
    """For ∀i. first ≤ i ≤ last → p, the integers outside which the premise is false."""
    lower, upper = [], []
    for condition in conjuncts(body.args[0]) if isinstance(body, tm.Imp) else ():
        if isinstance(condition, (sp.Le, sp.Lt)) and not tm.is_random(condition):
            left, right = condition.args
            if right == index and index not in tm.free(left):
                lower.append(floor(terms.value(left, scope)).integer())
            elif left == index and index not in tm.free(right):
                upper.append(floor(terms.value(right, scope)).integer())
    return span(max(lower), min(upper)) if lower and upper else None


def _landmarks(
    index: Term, term: Term, outer: frozenset[Term], terms: Terms, scope: Scope
) -> list[int] | None:
    """Integers beyond which `term` does not depend on an index that only looks up tables or is compared."""
    if index not in tm.free(term):
        return []
    if term == index:
        return None
    marks, rest = [], [arg for arg in term.args if arg != index]
    if index in term.args:
        if isinstance(table := terms.reader.point.get(type(term)), Table) and not tm.role(type(term)):
            marks = [int(x) for key in table.entries for x in key]
        elif isinstance(term, Relational) and all(tm.free(x) <= outer for x in rest):
            marks = [floor(terms.value(x, scope) + ONE).integer() for x in rest]
        else:
            return None
    for arg in rest:
        if (inner := _landmarks(index, arg, outer, terms, scope)) is None:
            return None
        marks += inner
    return marks


def deciding_values(formula: Term, terms: Terms, scope: Scope) -> range | None:
    """Values of its variable such that a ∀ holds if it holds at each of them."""
    index, body = formula.args
    if not tm.is_integer(index):
        return None
    if (bounded := _between_bounds(index, body, terms, scope)) is not None:
        return bounded
    if (marks := _landmarks(index, body, tm.free(formula), terms, scope)) is None:
        return None
    return span(min(marks, default=0) - 2, max(marks, default=0) + 2)


def _at_point(term: Term, terms: Terms, scope: Scope) -> Term:
    """`term` with the point's numbers for its symbols, and its formulas for functions."""
    values = {x: terms.value(x, scope).rational for x in tm.free(term) - {_INDEX}}
    numbers = {x: to_sympy(value) for x, value in values.items() if value is not None}
    if len(numbers) < len(values):
        raise NoValueError("a variable is not rational")
    return tm.canonical(tm.substitute(written_out(term, terms.reader.point), numbers))


def _entries(term: Term, terms: Terms) -> Iterator[tuple[Term, int, Table | Recurrence]]:
    """Each entry a fixed number of steps from the index, with that number and its sequence."""
    for call in sorted(term.atoms(AppliedUndef), key=tm.ORDER):
        sequence = terms.reader.point.get(type(call))
        if (
            isinstance(sequence, Table | Recurrence)
            and len(call.args) == 1
            and (offset := call.args[0] - _INDEX).is_Integer
        ):
            yield call, int(offset), sequence


def _irregular(sequence: Table | Recurrence) -> range:
    """Below this range a sequence is its default, and above it that or its recurrence."""
    if isinstance(sequence, Recurrence):
        return range(min(sequence.start, _irregular(sequence.table).start), sequence.start)
    places = [int(x) for key in sequence.entries for x in key] or [0]
    return range(min(places), max(places) + 1)


def _equations(term: Term, edge: int, upwards: bool, terms: Terms, depth: int = 2) -> Iterator[Term]:
    """What the point says of the entries in `term`, for every index from `edge` on, or up to it."""
    for call, offset, sequence in _entries(term, terms):
        irregular = _irregular(sequence)
        if edge + offset >= irregular.stop if upwards else edge + offset < irregular.start:
            if isinstance(sequence, Table) or not upwards:
                yield eq(call, sp.S((sequence if isinstance(sequence, Table) else sequence.table).default))
            elif depth:
                step = _at_point(tm.substitute(sequence.step, {sequence.index: call.args[0]}), terms, {})
                yield eq(call, step)
                yield from _equations(step, edge, upwards, terms, depth - 1)


def _continues(body: Term, edge: int, upwards: bool, terms: Terms) -> bool:
    """Whether the kernel shows that `body`, if it holds at `edge`, holds at each index beyond."""
    following = tm.canonical(tm.substitute(body, {_INDEX: _INDEX + (1 if upwards else -1)}))
    known = [le(edge, _INDEX) if upwards else le(_INDEX, edge), body]
    known += dict.fromkeys(_equations(tm.Conj(body, following), edge, upwards, terms))
    proof = Proof(*known)
    with suppress(KernelError):
        while isinstance(following, tm.Imp) and following.args[1] != tm.FALSE:
            proof, following = proof.given(following.args[0]), following.args[1]
        facts = list(proof.facts)
        for atom in sorted(atoms(tm.Conj(following, *known)), key=tm.ORDER):
            if isinstance(atom, (tm.Power, tm.Exp, tm.Log)):
                with suppress(KernelError):
                    facts.append(proof.obvious(lt(0, formal(atom))))
        goals = [following, *sorted(obligations(following), key=tm.ORDER)]
        return all(_follows(proof, goal, facts).hypotheses <= proof.assumed for goal in goals)
    return False


def _follows(proof: Proof, goal: Term, facts: list[Theorem]) -> Theorem:
    for attempt in (facts[:1], facts):
        with suppress(KernelError):
            return proof.settle(arith(goal, *attempt, theory="real", seconds=2))
    return proof.settle(proof.obvious(goal))


def values_before_induction(formula: Term, terms: Terms, scope: Scope) -> Iterator[range]:
    """Values that decide a ∀ about the point's sequences, since induction carries it on from both ends."""
    index, body = formula.args
    if not tm.is_integer(index) or tm.is_random(body) or not body.has(AppliedUndef):
        return
    body = _at_point(tm.substitute(body, {index: _INDEX}), terms, scope)
    entries = list(_entries(body, terms))
    low = min([0, *(_irregular(x).start - offset for _, offset, x in entries)]) - 1
    if not _continues(body, low, False, terms):
        return
    starts = [x.start - offset for _, offset, x in entries if isinstance(x, Recurrence)]
    sequences = (x for x in terms.reader.point.values() if isinstance(x, Table | Recurrence))
    last = max([0, *(_irregular(x).stop for x in sequences)]) + 2
    for high in sorted({max(low, min(starts, default=last)), last}):
        if _continues(body, high, True, terms):
            yield span(low, high)


def is_about_numbers(formula: Term) -> bool:
    """Whether it has no function but the built-in ones."""
    return not formula.has(tm.Mean) and all(type(x) in tm.BUILT_IN for x in formula.atoms(sp.Function))


def about_numbers(formula: Term, terms: Terms, scope: Scope) -> Term:
    """The ∀ at this point, if that `is_about_numbers`. Otherwise None."""
    if tm.is_random(formula) or formula.has(tm.Mean):
        return None
    return closed if is_about_numbers(closed := _at_point(formula, terms, scope)) else None


def hides_a_pole(formula: Term, terms: Terms, scope: Scope) -> bool:
    """Whether putting in the point may cancel a part that is undefined, as c = 0 does in c/(n − 7)."""
    kept = duties(_at_point(formula, terms, scope))
    needed = (about_numbers(duty, terms, scope) for duty in duties(formula))
    return not all(x is None or tm.canonical(x) in kept or is_theorem(x) for x in needed)


def is_theorem(closed: Term) -> bool:
    """Whether the kernel shows, from nothing, that it is defined and true."""
    with suppress(KernelError):
        return not any(mismatch(Automatic().prove(x), x, ()) for x in (*duties(closed), closed))
    return False
