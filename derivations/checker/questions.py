"""One statement that has no proof yet: the search for its proof, its witness and a counterexample."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

import sympy as sp

from sgdlaws.derivations.checker.automatic import Automatic
from sgdlaws.derivations.checker.evaluator import Evaluator
from sgdlaws.derivations.checker.points import to_sympy
from sgdlaws.derivations.checker.search import Search
from sgdlaws.derivations.checker.soundness import definedness, mismatch, name_clash
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel import KernelError, Theorem, formula, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import specialise

THOROUGH = 8  # times the effort of a first search


class Question:
    """A statement and what is given, in the kernel's terms. Points also have values for the `others`."""

    def __init__(self, statement: Term, given: Iterable[Term], others: Iterable[Term] = ()) -> None:
        self._arrays: dict[Term, Term] = {}
        written = [self._with_functions(x) for x in (statement, *given)]
        self.goal, *self.given = map(formula, written)
        self.others = [formula(self._with_functions(x)) for x in others]
        if clash := name_clash(*written, *self.others):
            raise KernelError(clash)
        if any(map(tm.is_random, self.given)):
            raise KernelError("what is given cannot be random: it would condition every expectation")
        # A counterexample should name the variables of a leading ∀ too.
        self.opened, taken = written[0], frozenset().union(*map(tm.free, self.given))
        while isinstance(self.opened, tm.ForAll) and self.opened.args[0] not in taken:
            self.opened = self.opened.args[1]
        self.opened = formula(self.opened)
        self.search = Search(self.given, self.opened, *self.others)
        self.defined: list[Theorem] = []  # proofs of the conditions under which the statement is defined

    def _with_functions(self, statement: Term) -> Term:
        """Write each entry a[i] as the call a(i) of an undefined function."""
        if not isinstance(statement, sp.Basic) or not statement.has(sp.Indexed):
            return statement
        if isinstance(statement, sp.Sum) and all(len(limits) == 3 for limits in statement.limits):
            body, *limits = map(self._with_functions, statement.args)
            return tm.total(reversed(limits), body)
        if not isinstance(statement, sp.Indexed):
            return tm.rebuild(statement, map(self._with_functions, statement.args))
        base = statement.base
        sorts: tuple[dict[str, bool], ...] = ({}, {"real": True}, {"integer": True})
        sort = next((x for x in sorts if sp.IndexedBase("a", **x).assumptions0 == base.assumptions0), None)
        if sort is None:
            raise KernelError(f"declare {base} with real=True or integer=True alone; a sign is a hypothesis")
        function = sp.Function(base.name, **sort)
        self._arrays[function] = base
        return function(*map(self._with_functions, statement.indices))

    def point(self, written: Point) -> Point:
        functions = {array: function for function, array in self._arrays.items()}
        return {functions.get(key, key): value for key, value in written.items()}

    def values(self, at: Evaluator) -> dict[Term, Term]:
        point = {x: sp.S(value) for x, value in at.reader.point.items() if isinstance(x, sp.Symbol)}
        for function, table in at.reader.tables.items():
            for key in sorted(table):
                indices = tuple(map(to_sympy, key))
                entry = self._arrays[function][indices] if function in self._arrays else function(*indices)
                point[entry] = to_sympy(table[key])
        return point

    def theorem(
        self, goal: Term, lemmas: Sequence[Theorem] = (), cited: Sequence[Theorem] = ()
    ) -> Theorem | None:
        """A proof of `goal` from what is given, if the tactics find one.

        `lemmas` are used as they stand, and `cited` theorems at other values of their variables too.
        """
        # The tactics give some letters a range of their own accord, so they must not see the user's.
        symbols = frozenset().union(*map(tm.free, (goal, *self.given)))
        hidden = {x: _alias(x) for x in sorted(symbols, key=tm.ORDER) if not isinstance(x, tm.Parameter)}
        with suppress(KernelError):
            proof = Automatic(*(tm.substitute(x, hidden) for x in self.given))
            known = [specialise(theorem, hidden) for theorem in (*lemmas, *cited)]
            for theorem in known[len(lemmas) :]:
                with suppress(KernelError):
                    proof.note(theorem)
            found = proof.prove(tm.substitute(goal, hidden), known)
            found = specialise(found, {new: old for old, new in hidden.items()})
            return None if mismatch(found, goal, self.given) else found
        return None

    def witness(self) -> Evaluator:
        if found := self.search.find() or self.search.find(effort=THOROUGH):
            return found
        raise KernelError(
            "no witness: no rational point was found that meets all that is given, which may be "
            "contradictory. If you know one, pass it as witness={x: ...}"
        )

    def open_duty(self, near: Point) -> Term:
        """A condition for the statement to be defined that is not proved. Raises if one is false."""
        for duty, plain in definedness(self.opened, self.given).items():
            if plain is not None:
                continue
            at = self.search.find(duty, near=near)
            if at is None and (theorem := self.theorem(duty)):
                self.defined.append(theorem)
                continue
            if (at := at or self.search.find(duty, near=near, effort=THOROUGH)) is None:
                return duty
            where = listed(self.values(at))
            cause = at.doubt if at.truth(self.opened) is None and at.undefined else f"it needs {duty}"
            raise KernelError(f"the statement is undefined at {where}: {cause}. Rule that out in `given`")
        return None

    def vacuity(self) -> str:
        """Why the statement may be true only because it says nothing, or "" if its premises can be met."""
        for premises in _premises(self.goal):
            search = Search([*self.given, *premises], self.opened)
            search.frames = self.search.frames
            if not (search.find() or search.find(effort=THOROUGH)):
                return f"it may be vacuous: no point was found at which {' and '.join(map(str, premises))}"
        return ""

    def settle(self, near: Point, attempt: Callable[[], Theorem | None]) -> Theorem | Evaluator | str:
        """The theorem that `attempt` finds, or a counterexample, or why there is neither."""
        duty = self.open_duty(near)
        at = self.search.find(self.opened, near=near)
        reason = (
            "no proof and no counterexample was found" if duty is None else f"it is defined only if {duty}"
        )
        if at is None and duty is None:
            try:  # part of the time is kept for a longer search, since what is false can stall the tactics
                with time_limit(0.7 * check_time()):
                    if theorem := attempt():
                        return self.vacuity() or theorem
            except TimeoutError:
                reason = "the tactics reached their time limit, and no counterexample was found"
        return at or self.search.find(self.opened, near=near, effort=THOROUGH) or reason


def _premises(statement: Term, outer: tuple[Term, ...] = ()) -> Iterator[tuple[Term, ...]]:
    """For each part that `statement` asserts under conditions, those conditions. A range is one too."""
    if isinstance(statement, tm.ForAll):
        symbol, body = statement.args
        named = sp.Dummy("index", **{"integer" if tm.is_integer(symbol) else "real": True})
        yield from _premises(formula(tm.substitute(body, {symbol: named})), outer)
    elif isinstance(statement, tm.Imp) and statement.args[1] != tm.FALSE:
        yield from _premises(statement.args[1], (*outer, statement.args[0]))
    elif isinstance(statement, tm.Conj):
        for part in statement.args:
            yield from _premises(part, outer)
    elif outer:
        yield outer


def _alias(symbol: Term) -> Term:
    return sp.Dummy(f"v_{symbol.name}", **{"integer" if tm.is_integer(symbol) else "real": True})


def listed(point: dict[Term, Term]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.items()) or "every point"
