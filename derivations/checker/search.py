"""The search for a point at which some formulas are rigorously true and another is rigorously false."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice, product
from random import Random

import sympy as sp
from sympy.core.function import UndefinedFunction

from sgdlaws.derivations.checker.candidates import suggest
from sgdlaws.derivations.checker.descent import Descent
from sgdlaws.derivations.checker.evaluator import Evaluator
from sgdlaws.derivations.checker.points import PointError, Table, written_out
from sgdlaws.derivations.checker.shapes import filled, shaped
from sgdlaws.derivations.checker.soundness import named_things
from sgdlaws.derivations.checker.trials import FAILURES
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel import KernelError, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.statements import conjuncts
from sgdlaws.derivations.tactics.recursions import SYSTEMS

_SIZES = (1, 2, 0, 3, 4, -1, -2, 6)
_SECONDS_A_POINT = 1.0
_ENDINGS = 6  # ways to continue the sequences of one point


def _number(random: Random, whole: bool, positive: bool, largest: int = 50) -> Term:
    """Mostly small and simple, since such a point is easiest to read, and sometimes extreme."""
    sign = 1 if positive else random.choice((1, 1, -1))
    if whole:
        return sp.S(sign * random.randint(positive, min(largest, random.choice((2, 3, 3, 6, 6, 12, 50)))))
    denominator = random.choice((1, 2, 4, 4, 10, 10, 1000))
    scale = random.choice((1, 1, 1, 3, 3, 30))
    return sp.Rational(sign * random.randint(positive, scale * random.choice((denominator, 4))), denominator)


def _equicorrelated(shared: int, row: int, column: int) -> int:
    return shared + (row == column)


def _sizes(term: Term) -> frozenset[Term]:
    """The integer symbols that must be fixed before z3 can write `term` out."""
    steering = term.args[2:] if isinstance(term, tm.Total) else ()
    steering = term.args[1:] if isinstance(term, tm.Power) else steering
    own = frozenset(x for part in steering for x in tm.free(part) if tm.is_integer(x))
    return own.union(*map(_sizes, term.args)) & tm.free(term)


class Search:
    """A seeded search among the points that meet `given`, over everything named in it or in `others`."""

    def __init__(self, given: Sequence[Term], *others: Term) -> None:
        self._given, self._random = list(conjuncts(*given)), Random(0)
        self.frames: Sequence[Point] = ()  # if there are any, every point that is tried extends one of them
        self._things = sorted(set(named_things(*given, *others)), key=str)
        calls = (x for formula in (*given, *others) for x in formula.atoms(sp.core.function.AppliedUndef))
        self._arities = {type(call): len(call.args) for call in sorted(calls, key=tm.ORDER)}
        # Guesses are evaluated exactly, which is slow for nested sums. The descent tries large sizes.
        self._largest = 5 if any(tm.depth(x) > 1 for y in others for x in y.atoms(tm.Total)) else 50
        for size in (len(SYSTEMS[x]) for x in self._things if x in SYSTEMS):  # and for large systems
            self._largest = min(self._largest, max(3, 200 // size**2))

    def _guess(self) -> dict[Term, object]:
        random, point = self._random, dict[Term, object]()
        for thing in self._things:
            positive = random.random() < 0.5
            if isinstance(thing, sp.Symbol):
                point[thing] = _number(random, tm.is_integer(thing), positive, self._largest)
            elif isinstance(thing, UndefinedFunction):
                whole, arity = tm.is_integer(thing(0)), self._arities.get(thing, 1)
                keys = islice(product(range(random.choice((0, 5, 5))), repeat=arity), 125)
                entries = {key: _number(random, whole, positive) for key in keys}
                point[thing] = Table(entries, _number(random, whole, positive))
            elif (role := tm.role(thing)) and role.kind == "covariance":
                point[thing] = partial(_equicorrelated, random.randint(0, 2))
        return point

    def _suggestions(self, formulas: Sequence[Term], count: int) -> Iterator[Point]:
        """z3's points: with every symbol left to it, and then with small sizes fixed."""
        first = suggest(formulas, {})
        if first is not None:
            yield self._guess() | first
        symbols = sorted(_sizes(tm.Conj(*formulas)), key=str)
        choices = [[value] * len(symbols) for value in _SIZES]
        choices += [[self._random.choice(_SIZES) for _ in symbols] for _ in range(count)]
        choices.insert(0, [(first or {}).get(symbol, 1) for symbol in symbols])
        for values in islice(dict.fromkeys(map(tuple, choices)), count if symbols else 0):
            if (found := suggest(formulas, dict(zip(symbols, map(sp.S, values), strict=True)))) is not None:
                yield self._guess() | found

    def confirm(self, point: Point, false: Term = None, *, is_likely: bool = False) -> Evaluator | None:
        """The evaluator at `point`, if all that is given holds there, and `false` fails."""
        check_time()
        seconds = _SECONDS_A_POINT * (10 if self.frames or is_likely else 1)
        with suppress(TimeoutError, PointError), time_limit(seconds):
            at = Evaluator(point)
            # A ∀ comes last, since it may take an induction to confirm.
            is_allowed = all(at.truth(x) for x in self._given if not isinstance(x, tm.ForAll))
            if is_allowed and (false is None or at.truth(false, sought=False) is False):
                return at if all(at.truth(x) for x in self._given if isinstance(x, tm.ForAll)) else None
        return None

    def _variations(self, near: Point | None, count: int) -> Iterator[Point]:
        """Random points. Some keep half of a known one, since few guesses meet an equation."""
        for number in range(count):
            kept = near.items() if near and number % 3 == 2 else ()
            yield self._guess() | {key: value for key, value in kept if self._random.random() < 0.5}

    def _extensions(self, wanted: Sequence[Term], effort: int) -> Iterator[Point]:
        """Each frame as it is if it is complete, and else with guesses for what it leaves out."""
        unknowns = self._guess().keys()
        for round_ in range(max(2, 20 * effort // len(self.frames))):
            for frame in self.frames:
                if not round_ or unknowns - frame.keys():
                    yield {**self._guess(), **frame}
        if len(self.frames) == 1:
            fixed = {x: sp.S(value) for x, value in self.frames[0].items() if not callable(value)}
            for point in self._suggestions([tm.substitute(x, fixed) for x in wanted], 3 * effort):
                yield {**point, **self.frames[0]}

    def _descended(self, false: Term, effort: int) -> Evaluator | None:
        claim = tm.FALSE if false is None else false
        if any((role := tm.role(x)) and role.kind not in ("fixed", "series") for x in self._things):
            return None
        for trial in islice(Descent(self._given, claim, effort), 2 + effort):
            with suppress(*FAILURES):
                for point in trial.points(_ENDINGS):
                    if at := self.confirm({**self._guess(), **point}, false, is_likely=True):
                        return at
        return None

    def _with(self, shapes: dict[Term, Term], false: Term) -> Evaluator | None:
        """With a formula for each function, what is left is a search for its coefficients."""
        given = [written_out(x, shapes) for x in self._given]
        claims = [] if false is None else [written_out(false, shapes)]
        inner = Search(given, *claims, *(x.expr for x in shapes.values()))
        wanted = [*given, *(tm.Imp(x, tm.FALSE) for x in claims)]
        inner.frames = self.frames
        unframed = chain(inner._variations(None, 40), inner._suggestions(wanted, 3))
        points = inner._extensions(wanted, 1) if self.frames else unframed
        if (at := next(filter(None, (inner.confirm(x, *claims) for x in points)), None)) is None:
            return None
        point = {**self._guess(), **at.reader.point}
        point |= {function: filled(shape, point) for function, shape in shapes.items()}
        coefficients = frozenset().union(*(tm.free(x.expr) for x in shapes.values())) - set(self._things)
        return self.confirm({x: point[x] for x in point if x not in coefficients}, false, is_likely=True)

    def _by_formulas(self, false: Term) -> Evaluator | None:
        with suppress(TimeoutError), time_limit(check_time() / 3):  # as the hypotheses may be contradictory
            unknown = {f: n for f, n in self._arities.items() if not any(f in x for x in self.frames)}
            for shapes in shaped(self._given, unknown):
                with suppress(KernelError, PointError):
                    if at := self._with(shapes, false):
                        return at
        return None

    def find(self, false: Term = None, *, near: Point | None = None, effort: int = 1) -> Evaluator | None:
        """A confirmed point, or None, which shows nothing. With no `effort`, it is just a few guesses."""
        wanted = self._given if false is None else [*self._given, tm.Imp(false, tm.FALSE)]

        def first(points: Iterable[Point]) -> Evaluator | None:
            return next((at for point in points if (at := self.confirm(point, false))), None)

        if found := first([near] if near else []):
            return found
        if self.frames:
            found = first(self._extensions(wanted, max(effort, 1)))
            return found or (self._by_formulas(false) if effort > 1 else None)
        if not effort:
            return first(self._variations(near, 40))
        # z3 is best at narrow sets of plain numbers, and is slow and seldom right about sequences.
        searches: list[Callable[[], Evaluator | None]] = [
            lambda: first(self._variations(near, 40 * (1 if self._arities else effort))),
            lambda: first(self._suggestions(wanted, 3 * effort)),
        ]
        searches.insert(1 if self._arities or effort > 1 else 2, lambda: self._descended(false, effort))
        searches += [lambda: self._by_formulas(false)] * (effort > 1)
        return next((at for search in searches if (at := search())), None)
