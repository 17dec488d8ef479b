"""Facts about (1 − x)ⁿ for 0 ≤ x ≤ 1, each proved once by induction."""

from collections.abc import Callable
from functools import cache

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import Theorem, axioms, formal
from sgdlaws.derivations.kernel.terms import Power, Term
from sgdlaws.derivations.tactics.context import assuming, specialise
from sgdlaws.derivations.tactics.proof import Proof
from sgdlaws.derivations.tactics.writing import le

x = sp.Symbol("x", real=True)
n, n2, _size, _done = sp.symbols("n_1 n_2 size done", integer=True)
_UNIT = le(0, x, 1)


def successor(base: Term, exponent: Term) -> Theorem:
    """0 ≤ exponent ⊢ base^(exponent + 1) = base · base^exponent."""
    law = specialise(kernel.power_law("successor"), {axioms.x: formal(base), axioms.n: formal(exponent)})
    return assuming(law)


def left(count: Term, rate: Term = x) -> Term:
    """What is left after `count` steps that each remove the share `rate`."""
    return Power(1 - rate, count)


def gone(count: Term, rate: Term = x) -> Term:
    return 1 - left(count, rate)


def _by_induction(goal: Term, *hints: Callable[[Term], Theorem], start: Term = 0) -> Theorem:
    """Prove a polynomial fact about (1 − x)ⁿ for n ≥ start, from facts at the step before."""
    proof = Proof(_UNIT, *([le(0, start)] if start != 0 else []))
    walk = proof.induction(goal, n, start=start, stop=_size, step=_done)
    known = [hint(_done) for hint in hints]
    step = walk.here.by(
        walk.following, walk.hypothesis, successor(1 - x, _done), *known, _UNIT, theory="real"
    )
    return proof.given(le(start, n)).at(walk.conclude(proof.by(walk.first, theory="real"), step), {_size: n})


def _at(theorem: Theorem, count: Term, rate: Term = x) -> Theorem:
    return specialise(theorem, {n: formal(count), x: formal(rate)})


def _lemma(proof: Callable[[], Theorem]) -> Callable[..., Theorem]:
    """Prove once; then `lemma(count, rate)` is the instance, under 0 ≤ count and 0 ≤ rate ≤ 1."""
    once = cache(proof)
    return lambda count, rate=x: _at(once(), count, rate)


def _natural(count: Term) -> Theorem:
    return kernel.assume(le(0, count))


in_unit_interval = _lemma(lambda: _by_induction(le(0, left(n), 1)))
bernoulli = _lemma(lambda: _by_induction(le(gone(n), n * x), in_unit_interval))
reciprocal = _lemma(lambda: _by_induction(le((1 + n * x) * left(n), 1), in_unit_interval, _natural))


@cache
def _decreasing() -> Theorem:
    return _by_induction(le(left(n), left(n2)), in_unit_interval, start=n2)


@cache
def _concave() -> Theorem:
    def slopes(count: Term) -> Theorem:
        # The next step gains x(1 − x)^count, which is no more than the mean gain of the first n2.
        proof = Proof(_UNIT, le(0, n2), le(n2, count))
        smaller = proof.times(decreasing(n2, count), n2 * x)
        return proof.by(le(n2 * x * left(count), gone(n2)), smaller, reciprocal(n2))

    return _by_induction(le(n2 * gone(n), n * gone(n2)), slopes, start=n2)


def decreasing(few: Term, many: Term, rate: Term = x) -> Theorem:
    """0 ≤ few ≤ many ⊢ (1 − x)^many ≤ (1 − x)^few."""
    return specialise(_decreasing(), {n2: formal(few), n: formal(many), x: formal(rate)})


def concave(few: Term, many: Term, rate: Term = x) -> Theorem:
    """0 ≤ few ≤ many ⊢ few · (1 − (1 − x)^many) ≤ many · (1 − (1 − x)^few)."""
    return specialise(_concave(), {n2: formal(few), n: formal(many), x: formal(rate)})
