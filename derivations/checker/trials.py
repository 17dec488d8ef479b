"""Seeded points at which each number is drawn between the bounds that the hypotheses put on it.

A sequence is built entry by entry, so it obeys its recurrence. Nothing here is trusted.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import islice, product
from random import Random
from typing import NamedTuple

import sympy as sp
from flint import arb
from sympy.core.function import AppliedUndef

from sgdlaws.derivations.checker.estimates import Estimates, Number, Scope
from sgdlaws.derivations.checker.points import Recurrence, Table
from sgdlaws.derivations.checker.values import working_precision
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.evaluation import NoValueError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.tactics import eq
from sgdlaws.derivations.tactics.context import atoms
from sgdlaws.derivations.tactics.matching import heads

FAILURES = (NoValueError, RecursionError, OverflowError)
_GUIDES, _GUIDE_TRIES = 32, 120


class Rule(NamedTuple):
    """Where the `guards` hold, slope·unknown + rest stands in `relation` to 0. `indices` are an entry's."""

    relation: Term
    slope: Term
    rest: Term
    guards: tuple[Term, ...]
    indices: tuple[Term, ...]


class Choice(NamedTuple):
    """A distance of 10^size from the lower or the upper bound, whatever those turn out to be."""

    from_above: bool
    size: float
    digits: int = 1


def linear_in(polynomial: Term, atom: Term) -> tuple[Term, Term] | None:
    """The coefficient of `atom` and the rest, if neither mentions it."""
    monomials = sp.Add.make_args(polynomial)
    slope = sp.Add(*(x / atom for x in monomials if atom in sp.Mul.make_args(x)))
    rest = sp.Add(*(x for x in monomials if atom not in sp.Mul.make_args(x)))
    return None if slope == 0 or atom in atoms(slope) | atoms(rest) else (slope, rest)


def _opened(claim: Term, guards: tuple[Term, ...], bound: tuple[Term, ...]) -> Iterator[tuple[Term, ...]]:
    """Each relation that `claim` asserts, with its premises and its quantified variables."""
    if isinstance(claim, tm.ForAll):
        index = tm.reserved("each", len(bound), tm.is_integer(claim.args[0]))
        yield from _opened(tm.substitute(claim.args[1], {claim.args[0]: index}), guards, (*bound, index))
    elif isinstance(claim, tm.Imp):
        yield from _opened(claim.args[1], (*guards, claim.args[0]), bound)
    elif isinstance(claim, tm.Conj):
        for part in claim.args:
            yield from _opened(part, guards, bound)
    elif isinstance(claim, (sp.Le, sp.Lt, sp.Eq)):
        left, right = claim.args
        if isinstance(left, (tm.Abs, tm.Max)) and not isinstance(claim, sp.Eq):
            for part in (*left.args, -left.args[0])[:2]:
                yield from _opened(tm.rebuild(claim, [part, right]), guards, bound)
        else:
            yield claim, guards, bound


@tm.remembered
def rules(hypothesis: Term) -> list[tuple[Term, Rule]]:
    """The hypothesis solved for each of its symbols, and for the latest of its entries."""
    found = []
    for claim, guards, bound in _opened(hypothesis, (), ()):
        gap = normal(claim.args[1] - claim.args[0], set())
        for symbol in () if bound else sorted(tm.free(gap), key=tm.ORDER):
            if (line := linear_in(gap, symbol)) and symbol not in tm.free(sp.Add(*line)):
                found.append((symbol, Rule(type(claim), *line, guards, ())))
        if isinstance(claim, sp.Eq) and not bound:  # the last term of a sum can make it right
            sums = (x.args for x in atoms(gap) if isinstance(x, tm.Total))
            peeled = {
                tm.Total(f, i, a, b): tm.Total(f, i, a, b - 1) + tm.substitute(f, {i: b})
                for f, i, a, b in sums
            }
            gap = normal(gap.xreplace(peeled), set())
        entries = [x for x in atoms(gap) if isinstance(x, AppliedUndef) and set(bound) <= tm.free(x)]
        for entry in sorted(entries, key=lambda x: (-x.args[0].as_coeff_Add()[0], tm.ORDER(x))):
            indices = tuple(tm.reserved("place", n, True) for n in range(len(entry.args)))
            values, fixed = {}, []
            for index, argument in zip(indices, entry.args, strict=True):
                offset, variable = argument.as_coeff_Add()
                if variable in bound and variable not in values:
                    values[variable] = index - offset
                else:
                    fixed.append(eq(index, argument))
            if len(values) == len(bound) and (line := linear_in(gap, entry)):
                slope, rest, *conditions = (tm.substitute(x, values) for x in (*line, *fixed, *guards))
                found.append((type(entry), Rule(type(claim), slope, rest, tuple(conditions), indices)))
                break
    return found


def _rounded(x: float, digits: int) -> Fraction:
    return Fraction(f"{x:.{digits - 1}e}")


def _fraction(x: arb, inwards: int) -> Fraction:
    """The small fraction that `x` is, or else one just above or below it."""
    if x.contains(0):
        return Fraction(0)
    if not 1e-200 < abs(near := float(x)) < 1e200:
        raise NoValueError("a bound is out of range")
    for guess in (_rounded(near, 12), Fraction(near).limit_denominator(10**7)):
        if x.overlaps(arb(guess.numerator) / guess.denominator):
            return guess
    return _rounded(near + inwards * abs(near) * 1e-9, 11)


def _between(choice: Choice, low: Fraction | None, high: Fraction | None, whole: bool) -> Fraction:
    size = _rounded(10 ** min(choice.size, 30), choice.digits)
    if whole:
        size = Fraction(math.floor(size))
        if low is not None and high is not None:
            size %= max(high - low + 1, Fraction(1))
    elif low is not None and high is not None:
        share = size if size <= 0.5 else 1 - _rounded(1 / (4 * float(size)), choice.digits)
        size = share * (high - low)
    if high is not None and (low is None or choice.from_above):
        return high - size
    return low + size if low is not None else -size if choice.from_above else size


class Trial(Estimates):
    """One point. Its `choices` can be changed and handed to another, which is how a search moves."""

    def __init__(
        self,
        given: Sequence[Term],
        seed: int,
        reach: float,
        choices: Mapping[Hashable, Choice] | None = None,
        most_work: int = 20_000,
    ) -> None:
        """`reach` is the number of decades over which sizes vary."""
        super().__init__(self._symbol, most_work)
        self.given, self.seed, self.reach, self.choices = given, seed, reach, dict(choices or {})
        self.symbols: dict[Term, Fraction] = {}
        self._values: dict[Term, Number] = {}
        self._tables: dict[Term, dict[tuple[int, ...], Fraction]] = defaultdict(dict)
        self._followed: dict[Term, tuple[int, Rule]] = {}  # from where a sequence obeys an equation
        self._unset = set(tm.free(tm.Conj(*given)))
        self._rules: dict[Term, list[Rule]] = defaultdict(list)
        for unknown, rule in (x for hypothesis in given for x in rules(hypothesis)):
            self._rules[unknown].append(rule)
        self._recurrent = {f for f, own in self._rules.items() if any(f in heads(x.rest) for x in own)}
        self._last = 0

    def _choice(self, key: Hashable, whole: bool) -> Choice:
        if key not in self.choices:
            random = Random(f"{self.seed} {key}")
            wide = random.uniform(0 if whole else -1.5 * self.reach, self.reach)
            usual = random.uniform(0, 0.8) if whole else random.uniform(-1, 0.6)
            size = random.choice([-math.inf, usual, usual, usual, wide, wide])
            self.choices[key] = Choice(random.random() < 0.4, size, 1 + whole)
        return self.choices[key]

    def _bounds(self, unknown: Term, place: tuple[int, ...]) -> Iterator[tuple[Rule, int, arb]]:
        """Each rule that applies, with 1 for a lower bound or −1 for an upper one, and that bound."""
        for rule in self._rules[unknown]:
            with suppress(KeyError, NoValueError):  # it speaks of a symbol that is still to be drawn
                scope: Scope = dict(zip(rule.indices, place, strict=False))
                if (
                    all(self.margin(x, scope) >= 0 for x in rule.guards)
                    and abs(slope := self.ball(rule.slope, scope)) > 0
                ):
                    yield rule, 1 if slope > 0 else -1, -self.ball(rule.rest, scope) / slope

    def _draw(self, choice: Choice, bounds: Sequence[tuple[Rule, int, arb]], whole: bool) -> Fraction:
        ends: dict[int, list[Fraction]] = {1: [], -1: []}
        excluded = []
        for rule, side, bound in bounds:
            end = _fraction(bound, side)
            if rule.relation is sp.Eq:
                return Fraction(round(end)) if whole else end
            if whole:
                inner = math.floor(side * end) + 1 if rule.relation is sp.Lt else math.ceil(side * end)
                end = Fraction(side * inner)
            elif rule.relation is sp.Lt:
                excluded.append(end)
            ends[side].append(end)
        low, high = max(ends[1], default=None), min(ends[-1], default=None)
        if (value := _between(choice, low, high, whole)) in excluded:
            return _between(choice._replace(size=-2 * self.reach), low, high, whole)
        return value

    def _symbol(self, symbol: Term) -> Number:
        if symbol in self._unset:
            raise KeyError(symbol)
        if symbol not in self._values:
            self._set(symbol)
        return self._values[symbol]

    def _set(self, symbol: Term) -> None:
        whole = tm.is_integer(symbol)
        value = self._draw(self._choice(symbol.name, whole), list(self._bounds(symbol, ())), whole)
        self.symbols[symbol], self._values[symbol] = (
            value,
            self.arithmetic.rational(*value.as_integer_ratio()),
        )
        self._unset.discard(symbol)

    def _entry_choice(self, function: Term, place: tuple[int, ...], whole: bool) -> Choice:
        """Entries are all alike, or unrelated, or follow a power or a ratio, or only the first differ."""
        shared, name = self._choice(f"{function.__name__}()", whole), function.__name__
        style = self._choice(f"{name} style", False)
        kind, distance = (self.seed + sum(map(ord, name)) * (self.seed // 7)) % 7, sum(map(abs, place))
        if kind < 2 or (kind == 2 and distance < 2):
            return self._choice(f"{name}{place}", whole)
        if kind in (3, 4):
            trend = math.log10(1 + distance) if kind == 3 else min(distance, 60) / 3
            trend *= min(10**style.size, 3) * (1 if style.from_above else -1)
            return Choice(shared.from_above, shared.size + trend, 2)
        return shared

    def read(self, function: Term, arguments: tuple[Number, ...]) -> Number | None:
        if tm.role(function):
            return None
        place, whole = tuple(map(self.arithmetic.integer, arguments)), bool(function._kwargs.get("integer"))
        if self._unset & tm.free(tm.Conj(*(x for x in self.given if x.has(function)))) if self._unset else ():
            raise KeyError(function)
        self._last = max(self._last, *place)
        if len(place) == 1 and function in self._recurrent:
            if place[0] < -2:  # a recurrence with no start
                return self._fixed(function, place, Fraction(0))
            if place[0] > 8 and self._key(function, (place[0] - 8,)) not in self._calls:
                for earlier in range(place[0]):  # rather than on Python's stack
                    self.work += 1
                    self.call(function, (earlier,))
        bounds = list(self._bounds(function, place))
        for rule, _, bound in bounds:
            if rule.relation is sp.Eq and len(place) == 1 and not any(x.is_Equality for x in rule.guards):
                self._followed[function] = min(place[0], self._followed.get(function, place)[0]), rule
                return bound
        return self._fixed(
            function, place, self._draw(self._entry_choice(function, place, whole), bounds, whole)
        )

    def _fixed(self, function: Term, place: tuple[int, ...], value: Fraction) -> Number:
        self._tables[function][place] = value
        return self.arithmetic.rational(*value.as_integer_ratio())

    def meets_hypotheses(self) -> bool:
        """Draws the symbols, and tries each hypothesis for every index on the first few."""
        order = sorted(self._unset, key=tm.ORDER)
        Random(self.seed).shuffle(order)
        for symbol in sorted(order, key=lambda x: bool(self.seed % 3) and not tm.is_integer(x)):
            self._set(symbol)
        sizes = [int(value) for x, value in self.symbols.items() if tm.is_integer(x)]
        window = range(min(max([1, self._last, *sizes]) + 2, 10))
        return all(self.margin(x, {}, window) >= 0 for x in self.given)

    def _endings(self, function: Term) -> list[Table | Recurrence]:
        """Ways to go on for ever from the entries that were drawn."""
        if (drawn := self._tables[function]) and len(next(iter(drawn))) == 1 and self._rules[function]:
            for place in range(min(0, *min(drawn)), max(drawn)[0]):  # leave no gap
                self.call(function, (place,))
        entries = {place: sp.Rational(drawn[place]) for place in sorted(drawn)}
        values = [*entries.values()] or [sp.S.One]
        tables = [Table(entries, x) for x in dict.fromkeys([values[-1], sp.S.Zero, values[0]])]
        if function in self._followed:
            starts = [self._followed[function]]
        else:
            start = max((place[0] + 1 for place in entries), default=0)
            starts = [(start, x) for x in self._rules[function] if len(x.indices) == 1 and x.rest != 0]
        found: list[Table | Recurrence] = []
        for start, rule in starts:
            if not any(x.is_Equality for x in rule.guards):
                step = -rule.rest * (1 / rule.slope if rule.slope.is_Rational else tm.Inv(rule.slope))
                step *= sp.S.Half if rule.relation is sp.Lt else 1
                found += [Recurrence(x, start, rule.indices[0], step) for x in tables[::-1][:2]]
        return found if function in self._followed else [tables[0], *found, *tables[1:]]

    def points(self, most: int) -> Iterator[Point]:
        """This point in exact numbers, with various endings for its sequences."""
        with working_precision():
            functions = list(dict.fromkeys([*self._tables, *self._followed]))
            endings = [list(enumerate(self._endings(x))) for x in functions]
        symbols = {x: sp.Rational(value) for x, value in self.symbols.items()}
        for chosen in sorted(islice(product(*endings), 500), key=lambda x: sum(n for n, _ in x))[:most]:
            yield symbols | {x: ending for x, (_, ending) in zip(functions, chosen, strict=True)}


class Guide:
    """A few small points that meet some hypotheses, by which a search for a proof avoids false steps."""

    def __init__(self, given: Sequence[Term]) -> None:
        self._trials: list[Trial] = []
        for seed in range(_GUIDE_TRIES):
            check_time()
            with working_precision(), suppress(*FAILURES):
                if (trial := Trial(given, seed, 1.05)).meets_hypotheses():
                    self._trials.append(trial)
            if len(self._trials) == _GUIDES:
                break

    def allows(self, claim: Term) -> bool:
        """Whether `claim` is false at none of the points, and has a value at more than a few of them."""
        check_time()
        valued = 0
        with working_precision():
            for trial in self._trials:
                trial.work = 0
                with suppress(*FAILURES):
                    if trial.margin(claim, {}, range(6)) < 0:
                        return False
                    valued += 1
        return valued >= len(self._trials) - 2 or bool(claim.atoms(tm.Floor)) or _has_series(claim)


def _has_series(claim: Term) -> bool:
    return any(tm.kind(x) == "series" for x in claim.atoms(tm.Operation))


@lru_cache(maxsize=64)
def guide(assumed: frozenset[Term]) -> Guide:
    return Guide(sorted(assumed, key=tm.ORDER))
