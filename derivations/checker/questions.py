"""One statement that has no proof yet: the search for its proof, its witness and a counterexample."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from itertools import chain
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef

from sgdlaws.derivations.checker.answers import Values
from sgdlaws.derivations.checker.automatic import Automatic
from sgdlaws.derivations.checker.evaluator import Evaluator
from sgdlaws.derivations.checker.points import to_sympy
from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.checker.quantifiers import is_about_numbers
from sgdlaws.derivations.checker.search import Search
from sgdlaws.derivations.checker.soundness import definedness, duties, mismatch, name_clash
from sgdlaws.derivations.checker.vacuity import cases, fixed_means, has_random_mean
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel import KernelError, Theorem, formula, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading import read
from sgdlaws.derivations.reading.indices import free_symbols
from sgdlaws.derivations.reading.nodes import guarded
from sgdlaws.derivations.reading.statements import conjuncts
from sgdlaws.derivations.reading.text import parse
from sgdlaws.derivations.tactics import Proof, specialise

THOROUGH = 8  # times the effort of a first search


class Question:
    """A statement and what is given, in the kernel's terms. Points also have values for the `others`."""

    def __init__(
        self, statement: Term, given: Iterable[Term], others: Iterable[Term] = (), *, every_index: bool = True
    ) -> None:
        self.parsed = parse([statement, *others], list(given))
        self.statement, *others = self.parsed.statements  # in sympy, if they came as text
        self.read = read(self.statement, self.parsed.given, others, every_index=every_index)
        self.reading, self.goal, self.others = self.read.reading, self.read.goal, self.read.others
        self.given = [self._assumed(x) if every_index else x for x in self.read.given]
        if clash := name_clash(self.goal, *self.given, *self.others):
            raise KernelError(clash)
        if any(map(tm.is_random, self.given)):
            raise KernelError("what is given cannot be random: it would condition every expectation")
        # A counterexample should name the variables of a leading ∀ too.
        written, self.opened = self.statement, self.goal
        taken = frozenset().union(*map(tm.free, self.given))
        while isinstance(written, tm.ForAll) and (symbol := self.reading.term(written.args[0])) not in taken:
            written, (bound, body) = written.args[1], self.opened.args
            self.opened = formula(tm.substitute(body, {bound: symbol}))
            if not isinstance(self.opened, tm.ForAll):
                break
        if isinstance(written, tm.ForAll) and (name := written.args[0]) in free_symbols(*self.parsed.given):
            self.reading.note(f"what is given of {name} does not restrict 'for all {name}'")
        self.search = Search(self.given, self.opened, *self.others, *chain(*self.read.cancelled.values()))
        for sentence in fixed_means(self.goal, *self.given, *self.others):
            self.reading.note(sentence)
        self.tried = ""  # what the last search for a proof says of its failure
        self.defined: list[Theorem] = []  # proofs of the conditions under which the statement is defined

    def about(self, goal: Term) -> "Question":
        """The question of one of the `others`, under the same hypotheses."""
        part = copy(self)
        part.goal, part.opened, part.tried, part.defined = goal, goal, "", []
        return part

    def _assumed(self, hypothesis: Term) -> Term:
        if isinstance(hypothesis, tm.Conj):
            return tm.Conj(*map(self._assumed, hypothesis.args))
        is_too_wide = hypothesis in self.read.generalised or _is_never_defined(hypothesis)
        return self._where_defined(hypothesis) if is_too_wide else hypothesis

    def _where_defined(self, hypothesis: Term) -> Term:
        """A hypothesis for every index says nothing at one where it is undefined, as 1/t is at 0."""
        known = [x for x in conjuncts(*self.read.given) if x not in {hypothesis, *self.read.generalised}]
        if (weaker := formula(_each_guarded(hypothesis, known))) != hypothesis:
            self.reading.note("a hypothesis for every index is assumed only where it is defined")
        return weaker

    def as_read(self) -> dict[str, Any]:
        """The fields of an `Answer` that say how the input was understood."""
        free = frozenset().union(*map(tm.free, (self.goal, *self.given)))
        whole = [self.reading.written.get(x, x) for x in sorted(free, key=str) if tm.is_integer(x)]
        return {
            "given": tuple(self.read.given.values()),
            "integers": tuple(whole),
            "notes": (*self.parsed.notes, *self.reading.notes),
            "from_text": self.parsed.has_text,
        }

    def point(self, written: Point) -> Point:
        """A point in the reader's own symbols, or by their names, in the kernel's."""
        own = {key: ours for ours, theirs in self.reading.written.items() for key in (theirs, theirs.name)}
        return {own.get(key, key): value for key, value in written.items()}

    def values(self, at: Evaluator) -> Values:
        """The reverse of `point`, with an entry for each value of a function that was read."""
        written = self.reading.written
        point = {written.get(x, x): sp.S(v) for x, v in at.reader.point.items() if isinstance(x, sp.Symbol)}
        for function, table in at.reader.tables.items():
            for key in sorted(table):
                point[self.reading.entry(function, tuple(map(to_sympy, key)))] = to_sympy(table[key])
        found, shapes = Values(point), at.reader.shapes
        if shapes:  # only the statement's own entries, since the formula gives the others
            (alone := Evaluator(at.reader.point)).truth(self.opened, sought=False)
            for function, key in alone.reader.by_formula:
                found[self.reading.entry(function, key)] = shapes[function](*key)
            found.formulas = tuple((written.get(function, function), x) for function, x in shapes.items())
        return found

    def theorem(
        self, goal: Term, lemmas: Sequence[Theorem] = (), cited: Sequence[Theorem] = ()
    ) -> Theorem | None:
        """A proof of `goal` from what is given, if the tactics find one.

        `lemmas` are used as they stand, and `cited` theorems at other values of their variables too.
        """
        # The tactics give some letters a range of their own accord, so they must not see the user's.
        symbols = frozenset().union(*map(tm.free, (goal, *self.given)))
        hidden = {x: _alias(x) for x in sorted(symbols, key=tm.ORDER) if not isinstance(x, tm.Parameter)}
        try:
            given = [tm.substitute(x, hidden) for x in self.given]
            proof = Automatic(*conjuncts(*given))
            known = [specialise(theorem, hidden) for theorem in (*lemmas, *cited)]
            for theorem in known[len(lemmas) :]:
                with suppress(KernelError):
                    proof.note(theorem)
            found = proof.prove(tm.substitute(goal, hidden), known)
            with suppress(KernelError):  # so that it names each And as it was given
                found = Proof(*given).settle(found)
            found = specialise(found, {new: old for old, new in hidden.items()})
            return None if mismatch(found, goal, self.given) else found
        except KernelError as error:
            self.tried = str(error)
            for old, new in hidden.items():
                self.tried = self.tried.replace(str(new), old.name)
        return None

    def witness(self) -> Evaluator:
        if found := self.search.find() or self.search.find(effort=THOROUGH):
            return found
        has_function = any(x.has(AppliedUndef) for each in self.given for x in each.atoms(tm.ForAll))
        example = "x: ..., f: Lambda(t, ...)" if has_function else "x: ..."
        raise KernelError(
            "no witness: no rational point was found that meets all that is given, which may be "
            f"contradictory. If you know one, pass it as witness={{{example}}}"
        )

    def open_duty(self, near: Point) -> Term:
        """A condition for the statement to be defined that is not proved. Raises if one is false."""
        cancelled = dict.fromkeys(self.read.cancelled.get(self.goal, ()))
        for duty, proof in (cancelled | definedness(self.opened, self.given)).items():
            if proof is not None:
                continue
            at = self.search.find(duty, near=near, effort=0)
            if at is None and (theorem := self.theorem(duty)):
                self.defined.append(theorem)
                continue
            if (at := at or self.search.find(duty, near=near, effort=THOROUGH)) is None:
                return duty
            where = listed(self.values(at))
            cause = at.doubt if at.truth(self.opened) is None and at.undefined else f"it needs {plain(duty)}"
            raise KernelError(f"the statement is undefined at {where}: {cause}. Rule that out in `given`")
        return None

    def _can_hold(self, conditions: Sequence[Term], *, thorough: bool) -> bool:
        search = Search([*self.given, *conditions], self.opened)
        search.frames = self.search.frames
        return bool(search.find() or (thorough and search.find(effort=THOROUGH)))

    def vacuity(self) -> str:
        """Why the statement may be true only because it says nothing, or "" if nothing suggests that."""
        is_random = self.reading.has_draws or has_random_mean(self.goal, *self.given, *self.others)
        if not is_random and (sentence := next(fixed_means(self.goal, *self.given), "")):
            return sentence
        for conditions, is_needed in cases(self.goal):
            if not self._can_hold(conditions, thorough=is_needed):
                missing = f"no point was found at which {plain(tm.Conj(*conditions))}"
                if is_needed:
                    return f"it may be vacuous: {missing}"
                self.reading.note(f"the premise may be idle, and the contrapositive vacuous: {missing}")
        return ""

    def settle(self, near: Point, attempt: Callable[[], Theorem | None]) -> Theorem | Evaluator | str:
        """The theorem that `attempt` finds, or a counterexample, or why there is neither."""
        duty = self.open_duty(near)
        at = self.search.find(self.opened, near=near)
        reason = (
            "no proof and no counterexample was found"
            if duty is None
            else f"it is defined only if {plain(duty)}"
        )
        if at is None and duty is None:
            try:  # part of the time is kept for a longer search, since what is false can stall the tactics
                with time_limit(0.7 * check_time()):
                    if theorem := attempt():
                        return self.vacuity() or theorem
                    reason += f": {self.tried}" if self.tried else ""
            except TimeoutError:
                reason = "the tactics reached their time limit, and no counterexample was found"
        return at or self.search.find(self.opened, near=near, effort=THOROUGH) or reason


def _each_guarded(claim: Term, known: Sequence[Term]) -> Term:
    """Each part under the conditions for it to be defined, so that a pole in one costs no other."""
    if isinstance(claim, tm.ForAll):
        index = _alias(claim.args[0])
        body = formula(tm.substitute(claim.args[1], {claim.args[0]: index}))
        return tm.ForAll(index, _each_guarded(body, known))
    if isinstance(claim, tm.Conj):
        return tm.Conj(*(_each_guarded(part, known) for part in claim.args))
    own = claim
    if isinstance(claim, tm.Imp) and claim.args[1] != tm.FALSE:
        own, asserted = claim.args
        claim = tm.Imp(own, _each_guarded(asserted, [*known, own]))
    needs = [duty for duty, proof in definedness(own, known).items() if proof is None]
    return guarded(needs, claim) if needs else claim


def _is_never_defined(hypothesis: Term) -> bool:
    """Whether it is a ∀ that runs over a value at which it is undefined, whatever the point."""

    def is_never_met(duty: Term) -> bool:
        if is_about_numbers(duty):
            return Search([duty], duty).find() is None
        return not tm.free(duty) and Evaluator({}).truth(duty, sought=False) is False

    return isinstance(hypothesis, tm.ForAll) and any(map(is_never_met, duties(hypothesis)))


def _alias(symbol: Term) -> Term:
    return sp.Dummy(f"v_{symbol.name}", **{"integer" if tm.is_integer(symbol) else "real": True})


def listed(point: Values) -> str:
    return (
        ", ".join(f"{name} = {value}" for name, value in (*point.items(), *point.formulas)) or "every point"
    )
