"""How much of a steady noise reaches the last iterate when the rate halves every P steps."""

import sympy as sp

from sgdlaws.derivations.claims.bounds.noise import around_the_mean_path
from sgdlaws.derivations.claims.bounds.steady import X, learning, mean_path_shrinks, steady
from sgdlaws.derivations.claims.moments.averaging import G_step
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Conj, Floor, Min, Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, provided
from sgdlaws.derivations.model import closed_forms as cf
from sgdlaws.derivations.model.assumptions import AVERAGED
from sgdlaws.derivations.model.closed_forms import H, P, lam
from sgdlaws.derivations.model.feedback import learned, response
from sgdlaws.derivations.model.modes import G, G_back, decay, mu, q
from sgdlaws.derivations.model.process import eta, rate
from sgdlaws.derivations.tactics import Proof, eq, le, over, powers
from sgdlaws.derivations.tactics.context import cut
from sgdlaws.derivations.tactics.writing import B, T, m, s, t, u

HALVING = (*AVERAGED, *cf.NO_OVERSHOOT, *cf.STEP_DECAY, *cf.LAST)
phase, phases, offset, done = sp.symbols("l phases o done", integer=True)
scaled = response("unit_noise", B * mu(m) ** 2, r"B\mu^2")  # obeys y ← (1 − ημ)² y + (ημ)²

_LEAST = lam(P, m) ** 2 / (mu(m) * B * T)
_MOST = Min(1 / (2 * P) + 2 * X * Power(sp.S.Half, H), 4 * P * X**2 / 3)
_TIME = phase * P + offset
_IN_A_PHASE = le(0, phase, H - 1), le(0, offset, P - 1)


def _halved(count: Term) -> Term:
    return Power(sp.S.Half, count)


@lemma(
    {
        "in range": provided(le(0, _TIME, T - 1), _IN_A_PHASE),
        "phase": provided(eq(rate(_TIME), eta * _halved(phase)), _IN_A_PHASE, le(0, _TIME, T - 1)),
        "at most": le(0, rate(t), eta),
    },
    HALVING,
    context=steady,
)
def rates(proof: Proof, goal: Goals) -> Steps:
    """Write the step as its phase times P plus a remainder, and evaluate the floor in the schedule."""
    here = proof.given(*_IN_A_PHASE)
    known = here.times(le(phase, H - 1), P), here.nonnegative(phase * P), cf.WHOLE_PHASES
    yield "in range", here.note(here.by(goal["in range"], *known))
    fraction = here.nonnegative(offset / P), here.times(le(offset, P - 1), 1 / P), here.positive(1 / P)
    whole = here.by(eq(Floor(_TIME / P), phase), *fraction)
    yield "phase", here.rewrite(here.given(goal["in range"]).at(cf.RATE_HALVES, _TIME), whole)
    count = Floor(t / P)
    proof.having(proof.by(le(0, count), proof.nonnegative(t / P)))
    sides = proof.scaled(proof.at(powers.in_unit_interval(count, sp.S.Half)), eta)
    yield "at most", proof.by(goal["at most"], *sides, proof.at(cf.RATE_HALVES, t))


def halving(*assumptions: Term) -> Proof:
    """A proof that knows that step decay never exceeds its first rate."""
    return steady(*assumptions).noting(rates["at most"])


def _in_phase(proof: Proof, number: Term, place: Term) -> Theorem:
    """⊢ the rate of a step, by its phase and its place in the phase."""
    inside = proof.at(rates["in range"], {phase: number, offset: place})
    known = proof.given(inside.conclusion).at(rates["phase"], {phase: number, offset: place})
    return cut(known, inside)


@lemma(le(scaled(T, m), _MOST), HALVING, context=halving)
def upper(proof: Proof, goal: Goal) -> Steps:
    """One induction runs over the phases and another inside each. They keep two bounds: the fluctuation
    relaxes geometrically towards the current ημ, and no step adds more than (ημ)².
    """
    slack, budget = 1 / (2 * P), 4 * P / sp.Integer(3)
    pace = X * _halved(phases)
    invariant = Conj(
        le(scaled(phases * P, m), slack + 2 * pace),
        le(scaled(phases * P, m) + budget * pace**2, budget * X**2),
    )
    outer = proof.induction(invariant, phases, stop=H, step=phase)
    here, pace = outer.here, X * _halved(phase)
    share = here.at(powers.in_unit_interval(phase, sp.S.Half))
    here.noting(
        here.by(le(0, pace, 1), share, le(0, X, 1), theory="real"), here.nonnegative(phase * P), share
    )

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
            power = there.at(powers.successor(1 - pace, done))
            after = there.equal(inner.following.rhs - step.conclusion.rhs, pace**2 * (1 - pace), power)
            spare = [after, there.nonnegative(pace**2 * (1 - pace))]
        else:
            used = there.by(
                le(0, before),
                there.nonnegative(done * pace**2),
                there.nonnegative(budget * X**2 * (1 - _halved(phase)) * (1 + _halved(phase))),
            )
            spare = [there.times(used, pace * (2 - pace))]
        ending = inner.by([outer.hypothesis], [step, *spare])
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
    base = scaled.initial_value, proof.nonnegative(slack + 2 * X)
    end = proof.at(outer.by(base, [here.times(shrunk, slack), *halves]), {phases: H})
    whole = proof.rewrite(scaled(H * P, m), cf.WHOLE_PHASES)
    yield "end", proof.by(goal, end, whole, proof.nonnegative(budget * X**2 * _halved(H) ** 2))


@lemma(le(lam(P, m) ** 2, T * scaled(T, m)), HALVING, context=halving)
def lower(proof: Proof, goal: Goal) -> Steps:
    """This is Cauchy–Schwarz, one step at a time: the steps' shares add up to what the mean has learned,
    which is at least what the first phase learns.
    """
    walk = proof.induction(Conj(le(0, scaled(u, m)), le(learned(u, m) ** 2, u * scaled(u, m))), u)
    pull = rate(t) * mu(m)
    following = (1 - pull) * learned(t, m) + pull
    advance = proof.equal(learned(t + 1, m), following, around_the_mean_path["learned"], decay)
    step = walk.here.by(walk.following, walk.hypothesis, advance, scaled.definition, le(0, t), theory="real")
    base = proof.by(walk.first, scaled.initial_value, learned.initial_value, theory="real")
    spread = walk.conclude(base, step)
    yield "Cauchy-Schwarz", spread

    proof.note(proof.by(le(P, T), proof.times(le(1, H), P), cf.WHOLE_PHASES))
    proof.note(mean_path_shrinks["left"])
    walk = proof.induction(eq(learned(u, m), lam(u, m)), u, stop=P)
    rules = advance, learning["step"], _in_phase(walk.here, 0, t)
    first = proof.at(walk.by_rewriting([learned.initial_value, learning["start"]], rules), {u: P})
    walk = proof.induction(le(lam(P, m), learned(u, m)), u, start=P)
    kept = walk.by([first], [learned.definition, walk.here.nonnegative(pull * decay(t, 0, m))])
    yield "first phase", (kept := proof.at(kept, {u: T}))
    yield "end", proof.by(goal, kept, proof.at(spread, {u: T}), le(0, lam(P, m)), theory="real")


@lemma(le(_LEAST, cf.noise_gain(m), _MOST / (mu(m) * B)), HALVING, context=halving)
def step_decay(proof: Proof, goal: Goal) -> Steps:
    """For the last iterate, the noise gain is the final fluctuation under a constant noise. Induction over
    the phases bounds that from above, and Cauchy–Schwarz from below.
    """
    walk = proof.induction(eq(over((s, 0, u - 1), q(s, m)), G(u - 1, m) ** 2 * scaled(u, m) / (mu(m) * B)), u)
    here = walk.here
    rules = walk.hypothesis, here.at(q.definition, {s: t}), scaled, here.at(G_step()), cf.EARLIER_WEIGHTS_ZERO
    step = here.equal(walk.last_term(walk.following.lhs), walk.following.rhs, *rules)
    whole = proof.at(walk.conclude(proof.by_rewriting(walk.first, scaled.initial_value), step), {u: T})
    whole = proof.equal(whole, scaled(T, m) / (mu(m) * B), G, G_back.initial_value, cf.LAST_WEIGHT_ONE)
    yield "recursion", whole
    yield "upper", upper()
    yield "lower", lower()
    sides = proof.times(upper(), 1 / (mu(m) * B)), proof.times(lower(), 1 / (mu(m) * B * T))
    yield "noise gain", proof.by(goal, cf.noise_gain.definition, whole, *sides)
