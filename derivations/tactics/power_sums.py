"""Sums of real powers, bounded by telescoping: what one would get by comparing them with integrals."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Inv, Log, Power, Term
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.context import specialise
from sgdlaws.derivations.tactics.proof import Proof
from sgdlaws.derivations.tactics.writing import eq, le, lt, m, over

q = sp.Symbol("q_1", real=True)
first, last, _size, _done = sp.symbols("first last size done", integer=True)


@cache
def _log_step() -> Theorem:
    """1 ≤ first ⊢ log first − log(first + 1) ≤ −1/(first + 1)."""
    proof, after = Proof(le(1, first)), first + 1
    ratio = first * Inv(after)
    return proof.by(
        le(Log(first) - Log(after), -Inv(after)),
        logs.log_tangent(ratio),
        logs.log_product(first, Inv(after)),
        logs.log_inverse(after),
        proof.inverse(after),
    )


def _gain(proof: Proof, power: Term, place: Term) -> Theorem:
    """⊢ the larger of place^power and (place + 1)^power exceeds the smaller by q/(place + 1) of it."""
    small, large = (place, place + 1) if power == q else (place + 1, place)
    share = 1 + q * Inv(place + 1)
    drop = proof.times(proof.at(_log_step(), {first: place}), q * Power(small, power))
    exponents = power * Log(small), power * Log(large)
    as_exp = [proof.at(logs.power_as_exp(base, power)) for base in (small, large)]
    slope = proof.times(as_exp[0], 1 + exponents[1] - exponents[0])
    return proof.by(
        le(Power(small, power) * share, Power(large, power)),
        logs.exp_tangent(*exponents),
        slope,
        as_exp[1],
        drop,
    )


def _term(proof: Proof, base: Term, power: Term) -> Theorem:
    """⊢ base^(power − 1) = base^power/base."""
    whole = proof.times(logs.power_sum(base, power - 1), Inv(base))
    lowered = Power(base, power - 1)
    return proof.by(
        eq(lowered, Power(base, power) * Inv(base)), whole, proof.times(proof.inverse(base), lowered)
    )


@cache
def _head() -> Theorem:
    proof = Proof(lt(0, q))
    total = over((m, 1, last), Power(m, q - 1))
    walk = proof.induction(le(q * total, (1 + q) * Power(last, q)), last, start=1, stop=_size, step=_done)
    here, after = walk.here, _done + 1
    before, now, share = Power(_done, q), Power(after, q), Inv(after)
    signs = (
        here.positive(before),
        lt(0, q),
        here.positive(share),
        here.by(le(share, 1), le(1, _done), theory="real"),
    )
    gained = here.by(
        le(q * now * share, (1 + q) * (now - before)), _gain(here, q, _done), *signs, theory="real"
    )
    step = here.by(
        walk.following,
        walk.hypothesis,
        here.times(here.split(over((m, 1, after), Power(m, q - 1)), _done), q),
        here.times(_term(here, after, q), q),
        gained,
    )
    one = proof.at(logs.power_sum(1, q - 1))
    base = proof.by(walk.first, one, proof.times(one, q), proof.positive(Power(1, q)))
    return proof.given(le(1, last)).at(walk.conclude(base, step), {_size: last})


@cache
def _tail() -> Theorem:
    proof = Proof(lt(0, q), le(1, first))
    total = over((m, first + 1, last), Power(m, -q - 1))
    goal = le(q * total + Power(last, -q), Power(first, -q))
    walk = proof.induction(goal, last, start=first, stop=_size, step=_done)
    here, after = walk.here, _done + 1
    step = here.by(
        walk.following,
        walk.hypothesis,
        here.times(here.split(over((m, first + 1, after), Power(m, -q - 1)), _done), q),
        here.times(_term(here, after, -q), q),
        _gain(here, -q, _done),
    )
    here = proof.given(le(first, last))
    whole = here.at(walk.conclude(proof.by(walk.first), step), {_size: last})
    return here.by(le(q * total, Power(first, -q)), whole, here.positive(Power(last, -q)))


def head(end: Term, power: Term) -> Theorem:
    """0 < power, 1 ≤ end ⊢ power · Σ m^(power − 1) ≤ (1 + power) · end^power, over 1 ≤ m ≤ end."""
    return specialise(_head(), {last: formal(end), q: formal(power)})


def tail(start: Term, end: Term, power: Term) -> Theorem:
    """0 < power, 1 ≤ start ≤ end ⊢ power · Σ m^(−power − 1) ≤ start^−power, over start < m ≤ end."""
    return specialise(_tail(), {first: formal(start), last: formal(end), q: formal(power)})
