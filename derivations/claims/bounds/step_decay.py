"""How much of a steady noise reaches the last iterate when the rate halves every P steps."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claims.bounds.noise import around_the_mean_path
from sgdlaws.derivations.claims.bounds.steady import X, learning, mean_path_shrinks, steady
from sgdlaws.derivations.claims.moments.averaging import G_step
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Floor, Min, Power, Term
from sgdlaws.derivations.model.assumptions import AVERAGED
from sgdlaws.derivations.model.closed_forms import (
    LAST,
    NO_OVERSHOOT,
    STEP_DECAY,
    H,
    P,
    lam,
    noise_gain,
)
from sgdlaws.derivations.model.feedback import learned, response
from sgdlaws.derivations.model.modes import G, G_back, decay, mu, q
from sgdlaws.derivations.model.process import eta, rate
from sgdlaws.derivations.tactics import Proof, eq, le, over, powers
from sgdlaws.derivations.tactics.context import cut
from sgdlaws.derivations.tactics.writing import B, T, m, s, t, u

HALVING = (*AVERAGED, *NO_OVERSHOOT, *STEP_DECAY, *LAST)
phase, phases, offset, done = sp.symbols("l phases o done", integer=True)
scaled = response("unit_noise", B * mu(m) ** 2, r"B\mu^2")  # obeys y ← (1 − ημ)² y + (ημ)²

STEP_GAIN = (
    lam(P, m) ** 2 / (mu(m) * B * T),
    Min(1 / (2 * P) + 2 * X * Power(sp.S.Half, H), 4 * P * X**2 / 3) / (mu(m) * B),
)


def _halved(count: Term) -> Term:
    return Power(sp.S.Half, count)


@Derivation
def rates() -> Steps:
    proof = steady(*HALVING)
    here = proof.inside(phase, 0, H - 1).inside(offset, 0, P - 1)
    time = phase * P + offset
    yield (
        "in range",
        here.note(
            here.by(
                le(0, time, T - 1),
                here.times(le(phase, H - 1), P),
                here.nonnegative(phase * P),
                STEP_DECAY[2],
            )
        ),
    )
    fraction = here.nonnegative(offset / P), here.times(le(offset, P - 1), 1 / P), here.positive(1 / P)
    whole = here.by(eq(Floor(time / P), phase), *fraction)
    yield "phase", here.rewrite(here.given(le(0, time, T - 1)).at(STEP_DECAY[3], time), whole)
    count = Floor(t / P)
    begun = proof.by(le(0, count), proof.nonnegative(t / P))
    share = proof.given(le(0, count)).at(powers.in_unit_interval(count, sp.S.Half))
    sides = [proof.given(le(0, count)).times(proof.part(share, side), eta) for side in (0, 1)]
    capped = proof.given(le(0, count)).by(le(0, rate(t), eta), *sides, proof.at(STEP_DECAY[3], t))
    yield "at most", cut(capped, begun)


def halving(*assumptions: Term) -> Proof:
    """A proof that knows that step decay never exceeds its first rate."""
    proof = steady(*assumptions)
    proof.note(rates["at most"])
    return proof


def _in_phase(proof: Proof, number: Term, place: Term) -> Theorem:
    """⊢ the rate of a step, by its phase and its place in the phase."""
    inside = proof.at(rates["in range"], {phase: number, offset: place})
    known = proof.given(inside.conclusion).at(rates["phase"], {phase: number, offset: place})
    return cut(known, inside)


@Derivation
def upper() -> Steps:
    proof = halving(*HALVING)
    slack, budget = 1 / (2 * P), 4 * P / sp.Integer(3)
    pace = X * _halved(phases)
    goal = kernel.terms.Conj(
        le(scaled(phases * P, m), slack + 2 * pace),
        le(scaled(phases * P, m) + budget * pace**2, budget * X**2),
    )
    outer = proof.induction(goal, phases, stop=H, step=phase)
    here, pace = outer.here, X * _halved(phase)
    here.note(
        here.by(
            le(0, pace, 1), here.at(powers.in_unit_interval(phase, sp.S.Half)), le(0, X, 1), theory="real"
        )
    )
    here.note(here.nonnegative(phase * P))
    here.note(here.at(powers.in_unit_interval(phase, sp.S.Half)))

    # Within a phase the excess over ημ decays geometrically, and each step adds at most (ημ)².
    now, left = scaled(phase * P + offset, m), powers.left(offset, pace)
    for highest in (pace + left**2 * (pace + slack), budget * (X**2 - pace**2) + offset * pace**2):
        inner = here.induction(le(now, highest), offset, stop=P, step=done)
        there, before = inner.here, inner.hypothesis.conclusion.rhs
        step = there.rewrite(
            there.at(scaled.definition, {t: phase * P + done}), _in_phase(there, phase, done)
        )
        step = there.upper(step, inner.hypothesis)
        if highest.has(left):
            after = there.equal(
                inner.following.rhs - step.conclusion.rhs,
                pace**2 * (1 - pace),
                there.at(powers.successor(1 - pace, done)),
            )
            spare = [after, there.nonnegative(pace**2 * (1 - pace))]
        else:
            used = there.by(
                le(0, before),
                there.nonnegative(done * pace**2),
                there.nonnegative(budget * X**2 * (1 - _halved(phase)) * (1 + _halved(phase))),
            )
            spare = [there.times(used, pace * (2 - pace))]
        ending = inner.conclude(
            here.by(inner.first, outer.hypothesis), there.by(inner.following, step, *spare)
        )
        yield ("decay" if highest.has(left) else "sum"), here.note(here.at(ending, {offset: P}))

    left = powers.left(P, pace)
    shrunk = here.by(
        le(left**2 * (1 + 2 * P * pace), 1),
        here.at(powers.reciprocal(P, pace)),
        here.at(powers.in_unit_interval(P, pace)),
        here.nonnegative(P * pace),
        theory="real",
    )
    half = here.at(powers.successor(sp.S.Half, phase))
    halves = here.times(half, X), here.times(here.once(_halved(phase + 1) ** 2, half), budget * X**2)
    step = here.by(outer.following, here.times(shrunk, slack), *halves)
    base = proof.by(outer.first, scaled.initial_value, proof.nonnegative(slack + 2 * X))
    end = proof.at(outer.conclude(base, step), {phases: H})
    whole = proof.rewrite(scaled(H * P, m), STEP_DECAY[2])
    most = le(scaled(T, m), Min(slack + 2 * X * _halved(H), budget * X**2))
    yield "end", proof.by(most, end, whole, proof.nonnegative(budget * X**2 * _halved(H) ** 2))


@Derivation
def lower() -> Steps:
    """Cauchy-Schwarz, one step at a time: the steps' shares add up to what the mean has learned."""
    proof = halving(*HALVING)
    walk = proof.induction(
        kernel.terms.Conj(le(0, scaled(u, m)), le(learned(u, m) ** 2, u * scaled(u, m))), u
    )
    advance = proof.equal(
        learned(t + 1, m),
        (1 - rate(t) * mu(m)) * learned(t, m) + rate(t) * mu(m),
        around_the_mean_path["learned"],
        decay,
    )
    step = walk.here.by(walk.following, walk.hypothesis, advance, scaled.definition, le(0, t), theory="real")
    spread = walk.conclude(
        proof.by(walk.first, scaled.initial_value, learned.initial_value, theory="real"), step
    )
    yield "Cauchy-Schwarz", spread

    proof.note(proof.by(le(P, T), proof.times(le(1, H), P), STEP_DECAY[2]))
    proof.note(mean_path_shrinks["left"])
    walk = proof.induction(eq(learned(u, m), lam(u, m)), u, stop=P)
    step = walk.here.equal(
        *walk.following.args, advance, walk.hypothesis, learning["step"], _in_phase(walk.here, 0, t)
    )
    first = proof.at(
        walk.conclude(proof.equal(*walk.first.args, learned.initial_value, learning["start"]), step), {u: P}
    )
    walk = proof.induction(le(lam(P, m), learned(u, m)), u, start=P)
    step = walk.here.by(
        walk.following,
        walk.hypothesis,
        learned.definition,
        walk.here.nonnegative(rate(t) * mu(m) * decay(t, 0, m)),
    )
    kept = proof.at(walk.conclude(proof.by(walk.first, first), step), {u: T})
    yield "first phase", kept
    yield (
        "end",
        proof.by(
            le(lam(P, m) ** 2, T * scaled(T, m)),
            kept,
            proof.at(spread, {u: T}),
            le(0, lam(P, m)),
            theory="real",
        ),
    )


@Derivation
def step_decay() -> Steps:
    proof = halving(*HALVING)
    walk = proof.induction(eq(over((s, 0, u - 1), q(s, m)), G(u - 1, m) ** 2 * scaled(u, m) / (mu(m) * B)), u)
    rules = walk.hypothesis, walk.here.at(q.definition, {s: t}), scaled, walk.here.at(G_step()), LAST[0]
    step = walk.here.equal(walk.here.split(walk.following.lhs, t - 1), walk.following.rhs, *rules)
    whole = proof.at(walk.conclude(proof.equal(*walk.first.args, scaled.initial_value), step), {u: T})
    whole = proof.equal(whole, scaled(T, m) / (mu(m) * B), G, G_back.initial_value, LAST[1])
    yield "recursion", whole
    yield "upper", upper()
    yield "lower", lower()
    sides = proof.times(upper(), 1 / (mu(m) * B)), proof.times(lower(), 1 / (mu(m) * B * T))
    yield (
        "noise gain",
        proof.by(le(STEP_GAIN[0], noise_gain(m), STEP_GAIN[1]), noise_gain.definition, whole, *sides),
    )
