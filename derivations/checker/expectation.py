"""Expectations of polynomials in the draws.

The last step's draws are integrated first. A random recursion stays a symbol until the step on which it
last depends is reached, so the cost grows with the number of steps and not with the size of the expansion.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from flint import fmpq

from sgdlaws.derivations.checker import sawtooth
from sgdlaws.derivations.checker.elementary import whole_power
from sgdlaws.derivations.checker.points import Reader
from sgdlaws.derivations.checker.values import (
    ONE,
    ZERO,
    Constant,
    Monomial,
    Value,
    add,
    exact,
    multiply,
    symbolic,
)
from sgdlaws.derivations.evaluation import NoValueError
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term


class Sample(NamedTuple):
    """One Gaussian vector. Different samples are independent, with all the noise attached to them."""

    family: Term
    covariance: Term  # None for a standard normal
    step: int
    place: int


class Draw(NamedTuple):
    sample: Sample
    feature: int


class Spread(NamedTuple):
    """The variance of a noise, as a function of the draw that it is attached to."""

    sample: Sample
    feature: int
    function: Term
    level: int


class Noise(NamedTuple):
    sample: Sample
    spread: Spread
    copy: int


@dataclass(frozen=True, eq=False)
class Process:
    """One value of a random recursion."""

    value: Value  # in draws and in earlier values
    step: int  # the last on whose draws it depends


def _step(symbol: Term) -> int:
    return int(symbol.step if isinstance(symbol, Process) else symbol.sample.step)


def _random_part(monomial: Monomial) -> Monomial:
    return frozenset(pair for pair in monomial if not isinstance(pair[0], Constant))


def postponed(value: Value) -> Value:
    """`value`, as a single symbol if it is random."""
    steps = [_step(symbol) for monomial in value.terms for symbol, _ in _random_part(monomial)]
    return symbolic(Process(value, max(steps))) if steps else value


def unfolded(monomial: Monomial, step: int) -> Value:
    """A monomial with the processes that reach `step` replaced by their values."""
    return multiply(
        whole_power(symbol.value, exponent)
        if isinstance(symbol, Process) and symbol.step == step
        else symbolic(symbol, exponent)
        for symbol, exponent in monomial
    )


def in_draws(value: Value) -> Value:
    """`value` with no process left in it."""
    while steps := [x.step for monomial in value.terms for x, _ in monomial if isinstance(x, Process)]:
        if len(value.terms) > 20_000:
            raise NoValueError("a random quantity is too large to expand")
        last = max(steps)
        value = add(exact(factor) * unfolded(monomial, last) for monomial, factor in value.terms.items())
    return value


class Integrator:
    """Takes expectations under the covariances of one point."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._moments: dict[Monomial, Value] = {frozenset(): ONE}
        self._fresh_moments: dict[Monomial, Value] = {frozenset(): ONE}
        self._gaussian_moments: dict[Hashable, Value] = {}

    def mean(self, value: Value) -> Value:
        weights: dict[Monomial, list[Value]] = defaultdict(list)
        for monomial, factor in value.terms.items():
            check_time()
            random = _random_part(monomial)
            last = max((_step(symbol) for symbol, _ in random), default=0)
            fresh = frozenset(pair for pair in random if _step(pair[0]) == last)
            if any(isinstance(symbol, Process) for symbol, _ in fresh):
                fresh = frozenset()
            if (integral := self._fresh_moment(fresh)).terms:
                weights[random - fresh].append(Value({monomial - random: factor}) * integral)
        return add(add(parts) * self._moment(past) for past, parts in weights.items()).compact()

    def _moment(self, monomial: Monomial) -> Value:
        if monomial not in self._moments:
            self._moments[monomial] = self.mean(unfolded(monomial, max(_step(x) for x, _ in monomial)))
        return self._moments[monomial]

    def _fresh_moment(self, monomial: Monomial) -> Value:
        if monomial not in self._fresh_moments:
            self._fresh_moments[monomial] = self._independent_samples(monomial)
        return self._fresh_moments[monomial]

    def _independent_samples(self, powers: Iterable[tuple[Term, int]]) -> Value:
        if any(isinstance(symbol, Noise) and exponent == 1 for symbol, exponent in powers):
            return ZERO
        features: dict[Sample, list[int]] = defaultdict(list)
        spreads: dict[Sample, list[Spread]] = defaultdict(list)
        for symbol, exponent in powers:
            if isinstance(symbol, Draw):
                features[symbol.sample] += [symbol.feature] * exponent
            elif isinstance(symbol, Spread):
                spreads[symbol.sample] += [symbol] * exponent
            elif exponent == 2:
                spreads[symbol.sample].append(symbol.spread)
            else:
                raise NoValueError("the evaluator knows only the first two moments of a noise")
        if any(spread.function not in sawtooth.FUNCTIONS for group in spreads.values() for spread in group):
            raise NoValueError("the only variance that the evaluator can integrate is the sawtooth")
        return multiply(
            self._gaussian(
                sample.covariance,
                tuple(sorted(features[sample])),
                tuple(sorted((spread.level, spread.feature) for spread in spreads[sample])),
            )
            for sample in {*features, *spreads}
        )

    def _covariance(self, function: Term, a: int, b: int) -> fmpq:
        return self._reader.covariance(function, a, b) if function else fmpq(1)

    def _gaussian(self, K: Term, features: tuple[int, ...], teeth: tuple[tuple[int, int], ...]) -> Value:
        """E Π z_feature × Π s_level(z_feature), within one sample."""
        if (key := (K, features, teeth)) not in self._gaussian_moments:
            check_time()
            levels, pivots = tuple(level for level, _ in teeth), {feature for _, feature in teeth}
            if len(features) % 2 or any(self._covariance(K, j, j) == 0 for j in pivots):
                value = ZERO
            elif not teeth or (len(pivots) == 1 and sawtooth.has_moment(levels)):
                value = self._wick(K, features, teeth)
            elif len(teeth) == 2 and not features:
                value = self._two_teeth(K, teeth)
            else:
                raise NoValueError("a moment with several sawtooths is beyond the evaluator")
            self._gaussian_moments[key] = value
        return self._gaussian_moments[key]

    def _wick(self, K: Term, features: tuple[int, ...], teeth: tuple[tuple[int, int], ...]) -> Value:
        """Wick's recursion, on the part of each feature that is independent of the sawtooth's argument."""
        pivot = teeth[0][1] if teeth else 0
        spread = self._covariance(K, pivot, pivot) if teeth else fmpq(0)
        others = [feature for feature in features if not teeth or feature != pivot]
        if not others:
            return sawtooth.moment(len(features), tuple(p for p, _ in teeth), spread) if teeth else ONE
        first, rest, terms = others[0], _without(features, others[0]), []
        slope = self._covariance(K, first, pivot) / spread if teeth else fmpq(0)
        if slope:
            terms.append(exact(slope) * self._gaussian(K, tuple(sorted((*rest, pivot))), teeth))
        for partner, count in Counter(others[1:]).items():
            explained = slope * self._covariance(K, partner, pivot) if slope else fmpq(0)
            residual = self._covariance(K, first, partner) - explained
            terms.append(exact(count * residual) * self._gaussian(K, _without(rest, partner), teeth))
        return add(terms)

    def _two_teeth(self, K: Term, teeth: tuple[tuple[int, int], ...]) -> Value:
        if (shared := self._covariance(K, teeth[0][1], teeth[1][1])) == 0:
            return multiply(self._gaussian(K, (), (tooth,)) for tooth in teeth)
        first, second = sorted((level, self._covariance(K, j, j)) for level, j in teeth)
        return sawtooth.joint(first, second, shared**2 / (first[1] * second[1]))


def _without(features: tuple[int, ...], feature: int) -> tuple[int, ...]:
    place = features.index(feature)
    return features[:place] + features[place + 1 :]
