"""The learned share λ of one mode, between powers of y = ημu: one for small y, and one for large."""

import sympy as sp

from sgdlaws.derivations.claims.bounds.steady import X, learning, steady
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Max, Min, Term
from sgdlaws.derivations.lemma import Goals, Steps, lemma, provided
from sgdlaws.derivations.model.assumptions import EIGENBASIS
from sgdlaws.derivations.model.bands import in_head, in_tail
from sgdlaws.derivations.model.closed_forms import NO_OVERSHOOT, lam
from sgdlaws.derivations.model.envelopes import w
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.tactics import Proof, eq, le, lt, over, specialise
from sgdlaws.derivations.tactics.power_sums import rises_at_most, z
from sgdlaws.derivations.tactics.products import Products
from sgdlaws.derivations.tactics.writing import m, s, t, u, u2

_y, _z, _share = sp.symbols("y_3 z_3 share", real=True)
BY_THEN, BEFORE_THEN = (lt(0, w), le(w, u)), (lt(0, w), le(w, u - 1))


def left(count: Term) -> Term:
    """The share of a mode's risk that is left after `count` steps."""
    return (1 - lam(count, m)) ** 2


def squares(count: Term) -> Term:
    return over((s, 0, count - 1), lam(s, m) ** 2)


def lefts(count: Term) -> Term:
    return over((s, 0, count - 1), left(s))


def less_left(proof: Proof, sooner: Term, later: Term) -> Theorem:
    """⊢ a mode has no more left at the later time."""
    rises = proof.at(learning["rises"], {u2: sooner, u: later})
    return proof.by(le(left(later), left(sooner)), proof.times(rises, 2 - lam(sooner, m) - lam(later, m)))


def _learns(share: Term, y: Term) -> Term:
    """The first three terms of exp y are enough for every bound here."""
    return le((1 - share) * (1 + y + y**2 / 2), 1)


def _scalar(proof: Proof, goal: Term, values: dict[Term, Term], *facts: Term) -> Theorem:
    """Prove a polynomial fact in plain letters, where the solver is quick, and then put in their values."""
    return proof.at(specialise(Proof(*facts).by(goal, *facts, theory="real"), values))


@lemma(
    {
        "exponential": _learns(lam(u, m), u * X),
        "sooner": provided(_learns(lam(u, m), w * X), le(0, w), le(w, u)),
        "learned": provided(
            le(in_head(4 * eta * w / 3) + (w * X) ** 2 * in_tail(eta * w), lam(u, m) ** 2), BY_THEN
        ),
        "settled": provided(le(in_head(5 * eta * w), 1 - left(u)), BY_THEN),
        "faded": provided(le(5 * w * X * left(u), 1), BY_THEN),
        "faded twice": le(5 * (u * X) ** 2 * left(u), 1),
        "left": le(in_tail(2 * eta * u), left(u)),
        "left on average": le((u * X) ** 2 * in_tail(eta * u), lam(u, m) ** 2),
    },
    EIGENBASIS,
    NO_OVERSHOOT,
    context=steady,
)
def share_bounds(proof: Proof, goal: Goals) -> Steps:
    """By induction, what is left of a mode is at most 1/(1 + y + y²/2), where y = ημu. Each bound is then a
    polynomial inequality in y and λ.
    """
    unit, walk = le(0, _share, 1), proof.induction(goal["exponential"], u)
    step = proof.nonnegative((1 - lam(t, m)) * X**2 * (1 + X * (t + 1) ** 2))
    moved = proof.times(learning["step"], 1 + (t + 1) * X + ((t + 1) * X) ** 2 / 2)
    yield "exponential", (fast := walk.by([learning["start"]], [step, moved]))

    sooner = proof.given(le(0, w), le(w, u))
    gap = sooner.nonnegative((1 - lam(u, m)) * (u - w) * X * (1 + (u + w) * X / 2))
    yield "sooner", (partly := sooner.by(goal["sooner"], fast, gap))

    here, values = proof.given(*BY_THEN), {_share: lam(u, m), _y: w * X}
    known = unit, lt(0, _y), _learns(_share, _y)
    here.having(partly)
    for label, scalar in {
        "learned": le(Max(0, 1 - 3 / (4 * _y)) + _y**2 * Max(0, 1 - _y), _share**2),
        "settled": le(Max(0, 1 - 1 / (5 * _y)), 1 - (1 - _share) ** 2),
        "faded": le(5 * _y * (1 - _share) ** 2, 1),
    }.items():
        yield label, here.by(goal[label], _scalar(here, scalar, values, *known))

    here, values = proof.given(), {_share: lam(u, m), _y: u * X}
    more = unit, le(0, _y), le(_share, _y), _learns(_share, _y)
    here.having(fast, learning["at most"])
    for label, scalar in {
        "faded twice": le(5 * _y**2 * (1 - _share) ** 2, 1),
        "left": le(Max(0, 1 - 2 * _y), (1 - _share) ** 2),
        "left on average": le(_y**2 * Max(0, 1 - _y), _share**2),
    }.items():
        yield label, here.by(goal[label], _scalar(here, scalar, values, *more))


def _cubic(y: Term) -> Term:
    """∫ y² (1 − y) dy, which is below ∫ λ² dy."""
    return y**3 / 3 - y**4 / 4


@lemma(
    {
        "head": le(squares(u), u),
        "tail": le(squares(u), X**2 * u**3 / 3),
        "lower": provided(
            le(w * (in_head(2 * eta * w / 3) + (w * X) ** 2 * in_tail(3 * eta * w / 4) / 3), squares(u)),
            BEFORE_THEN,
        ),
    },
    EIGENBASIS,
    NO_OVERSHOOT,
    context=steady,
)
def summed_shares(proof: Proof, goal: Goals) -> Steps:
    """The sum of λ² over time is what an average keeps of a steady noise. Bound it by induction, against a
    cubic in ημu while that is small and a straight line once it is large.
    """
    now = lam(t, m)
    for label, most in (("head", le(now, 1)), ("tail", proof.at(learning["at most"], {u: t}))):
        walk = proof.induction(goal[label], u)
        spare = proof.nonnegative(X**2 * t), proof.nonnegative(X**2)
        yield label, walk.by(step=[walk.last_term(walk.following.lhs), proof.upper(now**2, most), *spare])

    walk = proof.induction(le(u * X - lam(u, m) - lam(u, m) ** 2 / 2, X * squares(u)), u)
    grown = walk.here.times(walk.last_term(squares(t + 1)), X)
    after = learning["step"], proof.times(learning["step"], lam(t + 1, m) + (1 - X) * now + X)
    base = learning["start"], proof.nonnegative(lam(0, m) ** 2)
    large = walk.by(base, [grown, *after, proof.nonnegative((X * (1 - now)) ** 2)])

    here = proof.given(lt(0, w))
    walk = here.induction(le(_cubic(X * Min(w, u - 1)), X * squares(u)), u, start=1)
    there, before, upto = walk.here, Min(w, t - 1), Min(w, t)

    def slope(between: Proof) -> list[Theorem]:
        between.having(between.by(le(0, z, t), le(before, z, upto), lt(0, w)))
        between.having(between.at(share_bounds["sooner"], {w: z, u: t}))
        known = le(0, _y), le(0, _share, 1), _learns(_share, _y)
        below = _scalar(between, le(_y**2 * (1 - _y), _share**2), {_y: z * X, _share: now}, *known)
        return [between.times(below, X)]

    piece = rises_at_most(there, _cubic(X * z), (before, upto), X * now**2, slope)
    grown = there.times(walk.last_term(squares(t + 1)), X)
    short = there.times(le(upto - before, 1), X * now**2)

    def at_value(context: Proof, clipped: Term, value: Term) -> Theorem:
        return context.once(_cubic(X * clipped), context.by(eq(clipped, value)))

    small = walk.by(
        [at_value(here, Min(w, 0), 0), here.nonnegative(X * lam(0, m) ** 2)], [piece, grown, short]
    )
    here = proof.given(*BEFORE_THEN)
    total, whole = X * squares(u), at_value(here, Min(w, u - 1), w)
    at_most_one = le(lam(u, m), 1), proof.upper(lam(u, m) ** 2, le(lam(u, m), 1))
    here.having(here.by(le(w * X - sp.Rational(3, 2), total), large, *at_most_one, here.times(le(w, u), X)))
    here.having(here.by(le(_cubic(w * X), total), small, whole))
    scalar = le(_y * (Max(0, 1 - 3 / (2 * _y)) + _y**2 * Max(0, 1 - 3 * _y / 4) / 3), _z)
    known = lt(0, _y), le(0, _z), le(_y - sp.Rational(3, 2), _z), le(_cubic(_y), _z)
    least = _scalar(here, scalar, {_y: w * X, _z: total}, *known)
    yield "lower", here.by(goal["lower"], here.times(least, 1 / X))


@lemma(
    {
        "geometric": eq(X * (2 - X) * lefts(u), 1 - left(u)),
        "falls": le((t + 1) * left(t), lefts(t + 1)),
        "early": provided(le(in_head(2 * eta * w), 2 * X * (lefts(u) - u * left(u))), BY_THEN),
    },
    EIGENBASIS,
    NO_OVERSHOOT,
    context=steady,
)
def summed_lefts(proof: Proof, goal: Goals) -> Steps:
    """The sum of (1 − λ)² over time is what the last iterate keeps of a steady noise. It is a geometric
    series.
    """
    yield "step", (step := proof.equal(left(t + 1), (1 - X) ** 2 * left(t), learning["step"]))
    start = proof.equal(left(0), 1, learning["start"])
    walk = proof.induction(goal["geometric"], u)
    geometric = walk.by([start], [step, walk.here.times(walk.last_term(lefts(t + 1)), X * (2 - X))])
    yield "geometric", geometric

    walk = proof.induction(le((u + 1) * left(u), lefts(u + 1)), u)
    falls = proof.times(step, t + 1), proof.nonnegative((t + 1) * X * (2 - X) * left(t))
    yield "falls", proof.at(walk.by(step=[walk.last_term(lefts(t + 2)), *falls]), {u: t})

    here = proof.given(*BY_THEN)
    total = 2 * X * (lefts(u) - u * left(u))
    kept = here.by(le(1 - (1 + 2 * u * X) * left(u), total), geometric, here.nonnegative(X**2 * lefts(u)))
    here.having(share_bounds["exponential"], here.by(lt(0, u), *BY_THEN))
    scalar = le(Max(0, 1 - 1 / (2 * _y)), 1 - (1 + 2 * _y) * (1 - _share) ** 2)
    later = _scalar(
        here, scalar, {_y: u * X, _share: lam(u, m)}, lt(0, _y), le(0, _share, 1), _learns(_share, _y)
    )
    sooner = Products(here).shows(le(1 / (u * X), 1 / (w * X)), le(w, u))
    yield "early", here.by(goal["early"], kept, later, sooner)
