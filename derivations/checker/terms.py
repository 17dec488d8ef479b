"""The exact value of a term at a point, from the definitions alone."""

from collections.abc import Mapping
from random import Random

import sympy as sp
from flint import fmpq

from sgdlaws.derivations.checker.elementary import BUILT_IN, whole_power
from sgdlaws.derivations.checker.expectation import Draw, Integrator, Noise, Sample, Spread, postponed
from sgdlaws.derivations.checker.points import Reader, Recurrence, applied, to_sympy
from sgdlaws.derivations.checker.tails import Tail
from sgdlaws.derivations.checker.values import ONE, Value, add, enclosed, exact, multiply, symbolic
from sgdlaws.derivations.evaluation import Arithmetic, Evaluation, NoValueError, UndefinedError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Role, Term

LONGEST_RANGE = 200_000
_HEAD = 200  # terms of an infinite sum that are added up, before its tail is enclosed
Scope = Mapping[Term, Value]
EXACT = Arithmetic(
    rational=lambda p, q: exact(fmpq(p, q)),
    add=add,
    multiply=multiply,
    functions=BUILT_IN | {sp.Pow: lambda base, exponent: whole_power(base, exponent.integer())},
    integer=Value.integer,
)


def span(first: int, last: int) -> range:
    if last - first > LONGEST_RANGE:
        raise NoValueError(f"a range of more than {LONGEST_RANGE} values is too long to visit")
    return range(first, last + 1)


def _sample(family: Term, step: Value, place: Value) -> Sample:
    role = tm.role(family)
    return Sample(family, role.covariance if role else None, step.integer(), place.integer())


class Terms(Evaluation[Value]):
    """Evaluates terms exactly, with each draw kept as a symbol."""

    def __init__(self, reader: Reader) -> None:
        super().__init__(EXACT, lambda symbol: exact(reader.symbol(symbol)))
        self.reader = reader
        self._integrator = Integrator(reader)

    def mean(self, body: Term, scope: Scope) -> Value:
        return self._integrator.mean(self.value(body, scope))

    def span(self, first: Term, last: Term, scope: Scope) -> range:
        places = super().span(first, last, scope)
        if places.stop < places.start:
            raise UndefinedError(f"a sum runs backwards, from {places.start} to {places.stop - 1}")
        return span(places.start, places.stop - 1)

    def total(self, body: Term, index: Term, first: Term, last: Term, *, scope: Scope) -> Value:
        return super().total(body, index, first, last, scope=scope).compact()

    def unfold(self, function: Term, arguments: tuple[Value, ...]) -> Value:
        if (role := tm.role(function)) and role.kind == "series":
            return self._series(role, arguments)
        value = super().unfold(function, arguments)
        return (value if self.definition(function).start is None else postponed(value)).compact()

    def _series(self, role: Role, arguments: tuple[Value, ...]) -> Value:
        index, first = role.variables[0], arguments[0].integer()
        scope, start = dict(zip(role.variables, arguments, strict=True)), max(first, 0) + _HEAD
        tail = Tail(index, start, lambda term: self.value(term, scope).ball()).total(role.base)
        return self.total(role.base, index, sp.S(first), sp.S(start - 1), scope=scope) + enclosed(tail)

    def _continued(self, function: Term, sequence: Recurrence, now: int) -> Value:
        if now - sequence.start > 8 and self._key(function, (exact(now - 8),)) not in self._calls:
            for earlier in span(sequence.start, now - 1):  # rather than on Python's stack
                self.call(function, (exact(earlier),))
        value = self.value(sequence.step, {sequence.index: exact(now)}).compact()
        if value.rational is not None and value.rational.height_bits() < tm.LARGEST_HEIGHT:
            self.reader.tables.setdefault(function, {})[fmpq(now),] = value.rational
        return value

    def _by_formula(self, function: Term, arguments: tuple[Value, ...]) -> Value:
        places = [
            tm.reserved("argument", n, x.rational is not None and x.rational.q == 1)
            for n, x in enumerate(arguments)
        ]
        body = applied(function, self.reader.shapes[function], places)
        try:
            value = self.value(body, dict(zip(places, arguments, strict=True)))
        except UndefinedError:  # which is no fault of the statement
            raise NoValueError(f"the formula for {function} has no value here") from None
        if len(key := [to_sympy(x.rational) for x in arguments if x.rational is not None]) == len(arguments):
            self.reader.by_formula[function, tuple(key)] = None
        return value

    def read(self, function: Term, arguments: tuple[Value, ...]) -> Value | None:
        if (role := tm.role(function)) is None:
            if function in self.reader.shapes:
                return self._by_formula(function, arguments)
            rationals = tuple(x.rational for x in arguments if x.rational is not None)
            if len(rationals) < len(arguments):
                raise NoValueError(f"{function} is known only at rational arguments")
            sequence = self.reader.point.get(function)
            if (
                isinstance(sequence, Recurrence)
                and len(rationals) == 1
                and rationals[0].q == 1
                and rationals[0] >= sequence.start
            ):
                return self._continued(function, sequence, int(rationals[0].p))
            return exact(self.reader.call(function, rationals, tm.is_integer(function(0))))
        if role.kind == "covariance":
            return exact(self.reader.covariance(function, *(x.integer() for x in arguments)))
        if role.kind == "gaussian":
            feature = arguments[2].integer() if role.covariance else 0
            return self.draw(Draw(_sample(function, *arguments[:2]), feature))
        if role.kind == "noise":
            sample = _sample(role.parent, *arguments[:2])
            feature, copy, level = (x.integer() for x in arguments[2:])
            spread = Spread(sample, feature, role.variance, level)
            return self.noise(Noise(sample, spread, copy), role)
        if role.kind == "variance" and arguments[1].is_random:
            ((monomial, _),) = arguments[1].terms.items()
            ((draw, _),) = monomial
            assert isinstance(draw, Draw)  # the whitelist admits nothing else here
            return symbolic(Spread(*draw, function, arguments[0].integer()))
        return None

    def draw(self, draw: Draw) -> Value:
        return symbolic(draw)

    def noise(self, noise: Noise, role: Role) -> Value:
        return symbolic(noise)


class Outcome(Terms):
    """Evaluates terms at one possible outcome of the draws, chosen by a seed."""

    def __init__(self, general: Terms, seed: int) -> None:
        super().__init__(general.reader)
        self._general, self._random = general, Random(seed)
        self._directions: dict[Sample, dict[int, fmpq]] = {}

    def mean(self, body: Term, scope: Scope) -> Value:
        return self._general.mean(body, scope)

    def _number(self) -> fmpq:
        return fmpq(self._random.randint(-40, 40), 13)

    def draw(self, draw: Draw) -> Value:
        """A vector K w, for w on the first features asked for: a singular K allows no other kind."""
        sample, K = draw.sample, draw.sample.covariance
        if K is None:
            return exact(self._number())
        if sample not in self._directions:
            features = self.reader.features(K) or [draw.feature]
            self._directions[sample] = {feature: self._number() for feature in features}
        direction = self._directions[sample].items()
        return add(exact(self.reader.covariance(K, draw.feature, j) * weight) for j, weight in direction)

    def noise(self, noise: Noise, role: Role) -> Value:
        variance = self.definition(role.variance)
        indices = (noise.sample.step, noise.sample.place, noise.spread.feature)
        x = self.call(role.parent, tuple(map(exact, indices)))
        scope = dict(zip(variance.variables, (exact(noise.spread.level), x), strict=True))
        chance, down, up = (self.value(part, scope) for part in role.law)
        possible = [size for size, odds in ((up, chance), (down, ONE - chance)) if odds.signs() == {1}]
        return self._random.choice(possible)
