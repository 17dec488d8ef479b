"""One bound for every term: what its sources build up, when the fluctuation that they cause is noise too.

Each term has moments y with y(t + 1) ≤ (1 − ημ)² y(t) + η²/B · (ν L + flat), where the effective noise L is a
shaped source plus what y feeds back. A steady source holds y under a fixed point. A fading one does the same
to the sum of y over time, and to t · y less that sum.
"""

from functools import cache
from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations.claims.bounds.matched import at_time, before, one_more
from sgdlaws.derivations.claims.bounds.steady import X
from sgdlaws.derivations.claims.scaling.mode_sums import (
    response,
    response_size,
    response_to_shaped,
    sums_upper,
    with_signs,
)
from sgdlaws.derivations.claims.scaling.power_law_facts import BANDED
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Max, Term
from sgdlaws.derivations.lemma import Goals, Lemma, Steps, lemma
from sgdlaws.derivations.model import rate_bounds as rb
from sgdlaws.derivations.model.feedback import BACKWARD_COST, FORWARD_COST
from sgdlaws.derivations.model.modes import mu
from sgdlaws.derivations.model.power_law import GENTLE_RATE
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rate_bounds import Sources
from sgdlaws.derivations.quantity import Run, switched
from sgdlaws.derivations.tactics import Proof, le, lhs, over, rhs
from sgdlaws.derivations.tactics.writing import B, T, m, t, u

KEPT, GAINED = (1 - X) ** 2, eta**2 / B
RUNNING = (*BANDED, GENTLE_RATE)
_shaped, _flat = sp.symbols("shaped flat", real=True)


def written(run: Run) -> Term:
    """The flat noise that the backward pass makes of a unit of effective noise."""
    return BACKWARD_COST * rb.d_most(run=run) if run.backward != 0 else sp.S.Zero


def read(run: Run) -> Term:
    """The effective noise that the forward pass makes of a unit of squared norm."""
    return FORWARD_COST * rb.A_most(run=run) if run.forward != 0 else sp.S.Zero


def fed_back(moment: Term, run: Run) -> Term:
    return over(m, (2 * mu(m) + read(run)) * moment)


class Noise(NamedTuple):
    """The gradient noise that an effective noise and a flat one make."""

    effective: Term
    flat: Term
    run: Run

    @property
    def in_mode(self) -> Term:
        return (mu(m) + written(self.run)) * self.effective + self.flat

    def weighed(self, proof: Proof, shaped: Term, flat: Term) -> list[Theorem]:
        """From bounds on Σ μx and Σ x, the facts that bound Σ x · noise."""
        return [
            proof.times(shaped, self.effective),
            proof.times(flat, written(self.run) * self.effective + self.flat),
        ]


@cache
def fixed_point(run: Run) -> Lemma:
    """The effective noise reproduces itself, at most."""
    noise = Noise(rb.effective(_shaped, _flat, run), _flat, run)

    @lemma(
        {
            "gain": le(fed_back(response(u, m) * (mu(m) + written(run)), run), rb.feedback(run=run)),
            "fixed": le(_shaped + fed_back(response(u, m) * noise.in_mode, run), noise.effective),
        },
        RUNNING,
        rb.stable(run),
        signs=(le(0, _shaped), le(0, _flat)),
        context=with_signs,
    )
    def closes(proof: Proof, goal: Goals) -> Steps:
        """The effective noise is defined as the fixed point of the feedback, which exists as the gain is
        below 1. So the fluctuation that it sustains feeds back no more than it allows.
        """
        once, twice = proof.total(proof.times(response_size["settled"], mu(m)), m), response_to_shaped()
        off = [
            proof.equal(x(run=run), 0, x)
            for x, on in ((rb.A_most, run.forward), (rb.d_most, run.backward))
            if on == 0
        ]
        whole = proof.rewrite(proof.at(rb.feedback.definition, switched(run)), *off)
        loop = proof.times(sums_upper["walk"], read(run) * written(run))
        gain = proof.by(goal["gain"], whole, twice, proof.times(once, read(run) + 2 * written(run)), loop)
        yield "gain", gain
        flat = (
            proof.times(sums_upper["fluctuation"], 2 * _flat),
            proof.times(sums_upper["walk"], read(run) * _flat),
        )
        solved = proof.times(proof.inverse(1 - rb.feedback(run=run)), _shaped + rb.flat_feedback(run) * _flat)
        yield "fixed", proof.by(goal["fixed"], proof.times(gain, noise.effective), *flat, solved)

    return closes


class Moments(NamedTuple):
    """y(t, m), with ⊢ y(0) ≤ 0 and ⊢ y(t + 1) ≤ (1 − ημ)² y(t) + η²/B · noise."""

    y: Term
    start: Theorem
    step: Theorem


class Fading(NamedTuple):
    """A source ≥ 0, with ⊢ its sum up to any u ≤ T · mean, and ⊢ (t + 1) · source ≤ T · late."""

    source: Term
    summed: Theorem
    late: Theorem


class Bound(NamedTuple):
    """What the sources can build up."""

    steady: Noise
    effective: Theorem  # the shaped sources and what y feeds back are at most the steady part plus `fading`
    moment: Theorem  # y(t) ≤ response · steady noise + WALK · early noise
    final: Theorem  # y(T) ≤ response · last noise
    last: Noise
    fading: Fading | None = None  # the rest of the effective noise
    early: Noise | None = None  # the time average of the rest of the gradient noise,
    rest: Fading | None = None  # which is this


def _held(proof: Proof, moments: Moments, shaped: Term, flat: Term, run: Run) -> tuple[Theorem, Theorem]:
    """Under steady sources, ⊢ y(u) ≤ response · noise, and ⊢ the effective noise at u is within its bound."""
    noise, y = Noise(rb.effective(shaped, flat, run), flat, run), at_time(moments.y, u)
    fixed = proof.at(fixed_point(run)(), {_shaped: shaped, _flat: flat})

    def fed(here: Proof, below: Theorem, time: Term) -> Theorem:
        total = here.total(here.times(below, 2 * mu(m) + read(run)), m)
        return here.by(le(shaped + lhs(total), noise.effective), total, here.at(fixed, {u: time}))

    walk = proof.induction(le(y, response(u, m) * noise.in_mode), u, m)
    here = walk.here
    known = (
        here.times(fed(here, walk.hypothesis, t), GAINED * (mu(m) + written(run))),
        here.times(walk.hypothesis, KEPT),
        here.times(response_size["step"], noise.in_mode),
    )
    base = proof.by(walk.first, moments.start, proof.times(response_size["start"], noise.in_mode))
    below = walk.conclude(base, here.by(walk.following, moments.step, *known))
    return below, fed(proof, below, u)


def under_steady(proof: Proof, moments: Moments, sources: Sources) -> Bound:
    below, fed = _held(proof, moments, sources.shaped, sources.flat, sources.run)
    noise = Noise(sources.steady, sources.flat, sources.run)
    return Bound(noise, proof.at(fed, {u: t}), proof.at(below, {u: t}), proof.at(below, {u: T}), noise)


def _beyond_the_steady(
    proof: Proof, moments: Moments, sources: Sources, fading: Fading
) -> tuple[Moments, Theorem]:
    """What y has above the bound for the steady sources alone. The fading one drives it."""
    run, steady = sources.run, Noise(sources.steady, sources.flat, sources.run)
    rest, gain = Max(0, moments.y - response(t, m) * steady.in_mode), 2 * mu(m) + read(run)
    split = proof.by(le(moments.y, response(t, m) * steady.in_mode + rest))
    fixed = proof.at(fixed_point(run)(), {_shaped: sources.shaped, _flat: sources.flat, u: t})
    fed = le(sources.shaped + fed_back(moments.y, run), steady.effective + fed_back(rest, run))
    fed = proof.by(fed, proof.total(proof.times(split, gain), m), fixed)
    following = KEPT * rest + GAINED * _driving(rest, sources, fading).in_mode
    known = (
        proof.times(fed, GAINED * (mu(m) + written(run))),
        proof.times(split, KEPT),
        proof.times(response_size["step"], steady.in_mode),
        proof.nonnegative(following),
    )
    start = proof.by(
        le(at_time(rest, 0), 0), moments.start, proof.times(response_size["start"], steady.in_mode)
    )
    return Moments(rest, start, proof.by(le(at_time(rest, t + 1), following), moments.step, *known)), fed


def _driving(rest: Term, sources: Sources, fading: Fading) -> Noise:
    shaped, flat = (fading.source, 0) if sources.fading_shaped != 0 else (0, fading.source)
    return Noise(fed_back(rest, sources.run) + shaped, flat, sources.run)


def under_fading(proof: Proof, moments: Moments, sources: Sources, fading: Fading) -> Bound:
    """With one fading source besides the steady ones. If it is shaped, its `late` must be its mean."""
    run, (rest, start, step), fed = sources.run, *_beyond_the_steady(proof, moments, sources, fading)
    driving, nu = _driving(rest, sources, fading), mu(m) + written(run)
    early = Noise(sources.fading, sources.fading_flat, run)

    # Summed over time, the recursion is the same, and its source is steady.
    walk = proof.induction(
        le(before(rest, u + 1), KEPT * before(rest, u) + GAINED * before(driving.in_mode, u)), u
    )
    grown = (one_more(walk.here, *x) for x in ((rest, t + 1), (rest, t, KEPT), (driving.in_mode, t, GAINED)))
    summed = proof.at(walk.by([start], [step, *grown]), {u: t})
    share = nu if sources.fading_shaped != 0 else 1
    source = proof.times(proof.at(fading.summed, {u: t}), GAINED * share / T)
    mean = before(rest, t) / T
    noise = Noise(fed_back(mean, run) + sources.fading_shaped, sources.fading_flat, run)
    mean_step = le(at_time(mean, t + 1), KEPT * mean + GAINED * noise.in_mode)
    mean_step = proof.by(mean_step, proof.times(summed, 1 / T), source)
    mean_moments = Moments(mean, proof.by(le(at_time(mean, 0), 0)), mean_step)
    mean_below, mean_fed = _held(proof, mean_moments, sources.fading_shaped, sources.fading_flat, run)
    total = le(before(driving.effective, u), T * early.effective)
    total = proof.by(total, proof.times(mean_fed, T), fading.summed)
    all_noise = proof.by(
        le(before(driving.in_mode, u), T * early.in_mode), proof.times(total, nu), fading.summed
    )

    # So is that of t · y less the sum, whose source is t times the noise.
    ahead = t * rest / T - mean
    increase = proof.total(one_more(proof, rest, t, 2 * mu(m) + read(run)), m)
    lately = le((t + 1) * driving.effective, T * (fed_back(ahead, run) + early.effective))
    lately = proof.by(lately, increase, proof.times(proof.at(mean_fed, {u: t + 1}), T), fading.late)
    noise = Noise(fed_back(ahead, run) + early.effective, sources.late_flat, run)
    known = (
        proof.times(step, (t + 1) / T),
        proof.times(lately, GAINED * nu / T),
        proof.times(fading.late, GAINED / T),
        one_more(proof, rest, t, KEPT / T),
        proof.nonnegative(X * (2 - X) * at_time(mean, t + 1)),
    )
    ahead_step = proof.by(le(at_time(ahead, t + 1), KEPT * ahead + GAINED * noise.in_mode), *known)
    ahead_moments = Moments(ahead, proof.by(le(at_time(ahead, 0), 0)), ahead_step)
    ahead_below, ahead_fed = _held(proof, ahead_moments, early.effective, sources.late_flat, run)
    late = proof.by(le(lhs(lately), T * rhs(ahead_fed)), lately, proof.times(proof.at(ahead_fed, {u: t}), T))

    steady = Noise(sources.steady, sources.flat, run)
    last = Noise(
        steady.effective + early.effective + rhs(ahead_fed), steady.flat + early.flat + sources.late_flat, run
    )
    ended = (proof.at(below, {u: T}) for below in (mean_below, ahead_below))
    final = proof.by(le(at_time(moments.y, T), response(T, m) * last.in_mode), *ended)
    unrolled = summed, one_more(proof, rest, t), proof.times(proof.at(all_noise, {u: t}), GAINED)
    moment = le(moments.y, response(t, m) * steady.in_mode + rb.WALK * early.in_mode)
    moment = proof.by(moment, *unrolled, proof.nonnegative(X * (2 - X) * before(rest, t)))
    shaped = driving.effective - fed_back(rest, run)
    whole = proof.by(le(lhs(fed) + shaped, steady.effective + driving.effective), fed)
    return Bound(
        steady,
        whole,
        moment,
        final,
        last,
        Fading(driving.effective, total, late),
        early,
        Fading(driving.in_mode, all_noise, late),
    )
