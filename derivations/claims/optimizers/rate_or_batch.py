"""Where noise dominates, the risk after so many samples depends on little but the rate per sample.

Halving the rate and doubling the batch change it alike, so the same two recursions hold both runs between
them. The slack in those recursions' rates is needed: with few steps between halvings, the ratio of the two
risks can grow with each one. It cannot if the rates have a small sum.
"""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.optimizers.by_sample import at_least, at_most, fast, level, seen_counts, slow
from sgdlaws.derivations.claims.optimizers.in_modes import LOSS, risk_at_y
from sgdlaws.derivations.claims.optimizers.small_steps import (
    CAP,
    FED,
    LARGEST_LOSS,
    NOISE_DOMINATES,
    SMALL_STEPS,
    STEP,
    c,
    first_moment,
    knowing_sizes,
    loss_stays_small,
    one_step,
    step_sizes,
)
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.modes import mu
from sgdlaws.derivations.model.optimizers import AT_Y, BY_SAMPLE, NONE_SEEN, PLAIN, batch, sample_rate, seen
from sgdlaws.derivations.model.process import rate
from sgdlaws.derivations.model.scenes import TURN, Q, last_weights, scene
from sgdlaws.derivations.quantity import UNROUNDED, Quantity, sigma
from sgdlaws.derivations.tactics import Proof, every, le, over
from sgdlaws.derivations.tactics.writing import T, m, s, t, u

NOISY = (*SMALL_STEPS, *BY_SAMPLE, NOISE_DOMINATES)
_RISK = AT_Y.r(u, run=UNROUNDED)
# The batch doubles, and then the rate halves.
_POINT = PLAIN.at(
    {
        **scene(
            TURN, [1, "1/4"], [1, "1/2"], weights=last_weights(3), lr=["1/8", "1/8", "1/16"], noise="3/2"
        ),
        batch.function: lambda step: min(2 + 2 * step, 4),
        seen.function: lambda step: max(4 * step - 2, 0),
        sample_rate.function: lambda place: Q(1, 16) / 2 ** ((place + 2) // 4),
    }
)


def _risk_of(moment: Quantity, samples: Term) -> Term:
    return over(m, mu(m) * moment(samples, m))


_BY_STEPS = witness(
    _POINT,
    false_variant=le(_risk_of(fast, u), _RISK),
    mistake="the runs agree after equal steps, not equal samples",
)


def _at_first(proof: Proof, goal: Goal, moment: Quantity) -> Theorem:
    same = proof.equal(moment(seen(0), m), c(0), NONE_SEEN, moment.initial_value, first_moment())
    return proof.by(goal, same, proof.nonnegative(c(0)))


def _in_risks(proof: Proof, goal: Goal, *in_modes: Theorem) -> Theorem:
    summed = (proof.total(proof.times(fact, mu(m)), m) for fact in in_modes)
    return proof.by(goal, proof.rewrite(_RISK, risk_at_y()), *summed)


@lemma(le(fast(seen(u), m), c(u)), SMALL_STEPS, BY_SAMPLE, context=knowing_sizes)
def above_the_fast(proof: Proof, goal: Goal) -> Steps:
    """Induction over the steps. The slack in the fast recursion's rate pays for what a batch loses by
    taking all its gradients at one point.
    """
    walk = proof.induction(goal, u)
    here = walk.here.settling(walk.hypothesis)
    # The slack in the rate pays for what a batch loses by taking all its gradients at one point.
    paid = le(2 * (1 + CAP) ** 2 * STEP, STEP + 2 * CAP)
    paid = here.times(here.by(paid, step_sizes["step"], step_sizes["cap"], theory="real"), STEP * c(t))
    step = here.by(walk.following, here.at(at_most(), {level: c(t)}), one_step["lower"], paid)
    yield "lower", walk.conclude(_at_first(proof, walk.first, fast), step)


@lemma(le(c(u), 3 * slow(seen(u), m)), NOISY, context=knowing_sizes)
def below_the_slow(proof: Proof, goal: Goal) -> Steps:
    """Induction over the steps. The slow recursion contracts less than a step does, and the factor 3 covers
    a loss that stays below 16σ²/7.
    """
    walk = proof.induction(goal, u)
    here = walk.here.having(walk.hypothesis)
    step = here.by(
        walk.following,
        one_step["upper"],
        here.at(at_least["slow"], {level: c(t) / 3}),
        here.times(loss_stays_small(), FED),
        here.times(le(LARGEST_LOSS / sigma**2, 3 * (1 - (1 - CAP) * STEP)), FED * sigma**2),
    )
    yield "upper", walk.conclude(_at_first(proof, walk.first, slow), step)


@claim("rate-or-batch", "Where noise dominates, halving the rate and doubling the batch stay in one band")
@lemma(le(_risk_of(fast, seen(u)), _RISK, 3 * _risk_of(slow, seen(u))), NOISY)
@_BY_STEPS
def one_band(proof: Proof, goal: Goal) -> Steps:
    """Compare SGD with two recursions that take one sample at a time, and see only the rate divided by the
    batch. One contracts a little faster than SGD and one a little slower, and since the loss stays within a
    constant of σ², induction holds each mode between them. Runs with the same rate per sample share both.
    """
    yield "samples", seen_counts()
    yield "loss", loss_stays_small()
    yield "lower", above_the_fast()
    yield "upper", below_the_slow()
    yield "band", _in_risks(proof, goal, above_the_fast(), below_the_slow())


def _slack(steps: Term) -> Term:
    """How far the two recursions can drift apart in so many steps."""
    return 6 * CAP * mu(m) * over((s, 0, steps - 1), rate(s))


SHORT = every(m, le(2 * _slack(T), 1))


@lemma(le(2 * _slack(u), 1), SMALL_STEPS, SHORT)
def slack_so_far(proof: Proof, goal: Goal) -> Steps:
    """No rate is negative, so a partial sum of the rates is at most the whole."""
    parts = proof.times(proof.split(over(s, rate(s)), u - 1), CAP * mu(m))
    later = proof.nonnegative(CAP * mu(m) * over((s, u, T - 1), rate(s)))
    yield "so far", proof.by(goal, proof.at(SHORT, m), parts, later)


@lemma(le((1 - _slack(u)) * c(u), Q(7, 2) * fast(seen(u), m)), NOISY, SHORT, context=knowing_sizes)
def near_the_fast(proof: Proof, goal: Goal) -> Steps:
    """Each step contracts the fast recursion a little more than the true moment. Induction tracks the ratio
    of the two, which drifts by at most a multiple of the sum of the rates.
    """
    walk = proof.induction(goal, u)
    here = walk.here.having(walk.hypothesis)
    before, after = 1 - _slack(t), 1 - _slack(t + 1)
    last = here.times(walk.last_term(over((s, 0, t), rate(s))), 6 * CAP * mu(m))
    here.having(last, here.nonnegative(_slack(t)), here.at(slack_so_far(), {u: t + 1}))
    kept = 1 - 2 * (1 - CAP) * STEP
    most = here.by(le(Q(2, 3), kept), step_sizes["step"], step_sizes["cap"], theory="real")
    step = here.by(
        walk.following,
        here.times(one_step["upper"], after),
        here.at(at_least["fast"], {level: Q(2, 7) * before * c(t)}),
        here.times(last, kept * c(t)),
        here.times(here.by(le(before, Q(3, 2) * kept), most), CAP * STEP * c(t)),
        here.times(le(after, 1), FED * LOSS),
        here.times(loss_stays_small(), FED),
        here.times(le(LARGEST_LOSS / sigma**2, Q(7, 2) * (1 - (1 + CAP) * STEP)), FED * sigma**2),
    )
    yield "upper", walk.conclude(_at_first(proof, walk.first, fast), step)


@claim("rate-or-batch-ratio", "If the rates have a small sum, rate and batch trade within a factor of 7")
@lemma(le(_risk_of(fast, seen(u)), _RISK, 7 * _risk_of(fast, seen(u))), NOISY, SHORT)
@_BY_STEPS
def bounded_ratio(proof: Proof, goal: Goal) -> Steps:
    """The fast recursion, which sees only the rate per sample, lies below the true moment. Each step
    contracts it only a little more, so their ratio drifts by a multiple of the sum of the rates. If that
    sum is small, the same recursion bounds the risk from above too.
    """
    yield "samples", seen_counts()
    yield "slack", near_the_fast()
    upper = proof.by(le(c(u), 7 * fast(seen(u), m)), near_the_fast(), proof.times(slack_so_far(), c(u)))
    yield "band", _in_risks(proof, goal, above_the_fast(), upper)


CLAIMS = claims_on("rate or batch", one_band, bounded_ratio)
