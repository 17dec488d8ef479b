"""Under a power law, each sum over the modes is about k times its term at mode k."""

from collections.abc import Callable
from functools import cache

import sympy as sp

from sgdlaws.derivations.claims.scaling.power_law_facts import (
    LAW,
    STARTED,
    at_a_mode,
    modes_learned,
    one_mode,
    started,
)
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Floor, Power, Term
from sgdlaws.derivations.lemma import Goals, Steps, UpToConstants, lemma
from sgdlaws.derivations.model.closed_forms import lam, saturation
from sgdlaws.derivations.model.modes import mu, theta
from sgdlaws.derivations.model.power_law import a, b, lesssim, omega
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import k
from sgdlaws.derivations.tactics import le, lhs, over, power_sums, rhs
from sgdlaws.derivations.tactics.orders import Orders
from sgdlaws.derivations.tactics.writing import B, M, T, m, summand

Pointwise = Callable[[Orders], Theorem]
STEP = eta / B


def _whole(cut: Term) -> Term:
    return Floor(cut) if cut == k else sp.S(cut)


@cache
def _around(cut: Term) -> Orders:
    """Knowing that the whole part of `cut` is at least half of it."""
    known, end = started(), _whole(cut)
    known.proof.note(modes_learned["at most M"])
    return known.knowing(le(cut / 2, end, cut), raised=True) if cut == k else known


@cache
def _head(cut: Term) -> Orders:
    known = _around(cut).given(le(1, m, _whole(cut)))
    return at_a_mode(known).knowing(le(1, m, cut), raised=True)


@cache
def _tail(cut: Term) -> Orders:
    known = _around(cut).given(le(_whole(cut) + 1, m, M))
    known = at_a_mode(known).knowing(le(cut, m), raised=True)
    if cut != k:
        return known
    unsaturated = modes_learned["unsaturated"], le(_whole(cut) + 1, m, M)
    return known.knowing(known.proof.by(le(eta * T, Power(k, a)), *unsaturated))


def block_ends(cut: Term) -> tuple[Term, Term]:
    return Floor(cut / 2) + 1, _whole(cut)


@cache
def block(cut: Term) -> Orders:
    """At a mode between half of `cut` and `cut`."""
    first, last = block_ends(cut)
    return at_a_mode(_around(cut).given(le(first, m, last))).knowing(le(cut / 2, m, cut), raised=True)


def _unfolded(known: Orders, body: Term, side: str) -> Theorem:
    """`body` against a positive term: h written out, and θ² replaced by its bound."""
    written = known.proof.rewrite(body, saturation)
    return (known.upper if side == "upper" else known.lower)(written, one_mode[f"target {side}"])


def sum_at_most(bound: UpToConstants, rise: Term, fall: Term, cut: Term = k) -> Theorem:
    """⊢ Σ body ≲ size, where partial sums rise like m^rise up to `cut`, and tails fall like m^−fall."""
    body, size, rise, cut = summand(bound.lhs), bound.rhs, sp.S(rise), sp.S(cut)
    known, end = _around(cut), _whole(cut)
    proof, parts = known.proof, []
    for here, power, span, known_sum in (
        (_head(cut), rise, (m, 1, end), power_sums.head(end, rise)),
        (_tail(cut), -fall, (m, end + 1, M), power_sums.tail(end, M, fall)),
    ):
        shape, gap = Power(m, power - 1), rise if power == rise else fall
        each = here.at_most(_unfolded(here, body, "upper"), size * Power(cut, -power) * shape)
        scale, plain = rhs(each) / shape, over(span, shape)
        # 1 + 1/gap is at most ω.
        slack = proof.by(le(1 + gap, omega * gap), le(2, omega * gap), proof.times(le(4, omega), gap))
        scaled = proof.by(
            le(plain * gap, omega * gap * Power(end, power)),
            known_sum,
            proof.times(slack, Power(end, power)),
            proof.nonnegative(gap * Power(end, power)),
        )
        summed = proof.by(
            le(plain, omega * Power(end, power)),
            proof.times(scaled, 1 / gap),
            proof.times(proof.inverse(gap), plain - omega * Power(end, power)),
        )
        facts = proof.total(each, span), proof.times(summed, scale)
        parts.append(proof.by(le(over(span, body), scale * rhs(summed)), *facts))
    whole = proof.by(le(over(m, body), sum(map(rhs, parts))), proof.split(over(m, body), end), *parts)
    return known.at_most(whole, size)


def sum_at_least(
    bound: UpToConstants, cut: Term = k, each: Theorem | None = None, given: tuple[Term, ...] = ()
) -> Theorem:
    """⊢ size ≲ Σ body, from the modes between half of `cut` and `cut`, where `each` may bound it below."""
    size, body = bound.lhs, summand(bound.rhs)
    known, here = _around(cut).given(*given), block(cut).given(*given)
    each = here.at_least(each or _unfolded(here, body, "lower"), size / cut)
    proof, (first, last) = known.proof, block_ends(cut)
    known_facts = (
        proof.total(each, (m, first, last)),
        proof.times(le(cut / 3, last - first + 1), lhs(each)),
        proof.split(over(m, body), last),
        proof.split(over((m, 1, last), body), first - 1),
        proof.nonnegative(over((m, 1, first - 1), body) + over((m, last + 1, M), body)),
    )
    return known.at_least(proof.by(le(cut * lhs(each) / 3, over(m, body)), *known_facts), size)


LEARNED, H = lam(T, m), saturation(m)


@lemma(
    {
        "signal": lesssim(over(m, mu(m) * theta(m) ** 2), 1),
        "path": lesssim(over(m, theta(m) ** 2 * LEARNED), Power(k, 1 + a - b)),
        "norm": lesssim(over(m, theta(m) ** 2 * LEARNED**2), Power(k, 1 + a - b)),
        "sampling": lesssim(over(m, mu(m) ** 2 * H), STEP),
        "fluctuation": lesssim(over(m, mu(m) * H), STEP * k),
        "walk": lesssim(over(m, H), STEP * M * Power(k, a)),
    },
    LAW,
    STARTED,
)
def sums_upper(goal: Goals) -> Steps:
    yield "signal", sum_at_most(goal["signal"], 1, b - 1, cut=1)
    yield "path", sum_at_most(goal["path"], 1 + a - b, b - 1)
    yield "norm", sum_at_most(goal["norm"], 1 + a - b, b - 1)
    yield "sampling", sum_at_most(goal["sampling"], 1, a - 1, cut=1)
    yield "fluctuation", sum_at_most(goal["fluctuation"], 1, a - 1)
    here = at_a_mode(started()).knowing(le(m, M), raised=True)
    each = here.at_most(_unfolded(here, H, "upper"), STEP * Power(k, a))
    yield "walk", here.proof.equal(here.proof.total(each, m), M * rhs(each))


@lemma(
    {
        "norm": lesssim(Power(k, 1 + a - b), over(m, theta(m) ** 2 * LEARNED**2)),
        "sampling": lesssim(STEP, over(m, mu(m) ** 2 * H)),
        "fluctuation": lesssim(STEP * k, over(m, mu(m) * H)),
        "walk": lesssim(STEP * M * Power(k, a), over(m, H)),
    },
    LAW,
    STARTED,
)
def sums_lower(goal: Goals) -> Steps:
    for label, cut in (("norm", k), ("sampling", sp.S.One), ("fluctuation", k), ("walk", M)):
        yield label, sum_at_least(goal[label], cut)
