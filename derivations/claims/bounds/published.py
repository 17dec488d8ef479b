"""Zou et al.'s bounds, from the diagonal recursion and scalar inequalities alone, and for any batch size."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.claim import Point, claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.closed_form import WINDOW_BIAS, fed_bias
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT, window_average, window_mean
from sgdlaws.derivations.claims.bounds.outputs import head_and_tail
from sgdlaws.derivations.claims.bounds.steady import X, learning, plainly_small_steps, steady, steady_variance
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Min, Term, substitute
from sgdlaws.derivations.lemma import Goal, Lemma, Steps, lemma
from sgdlaws.derivations.model.assumptions import AVERAGED, CONSTANT_RATE
from sgdlaws.derivations.model.closed_forms import (
    POSITIVE_RATE,
    W,
    averaging,
    dimension,
    lam,
    path_risk,
    plain_gamma,
    saturation,
)
from sgdlaws.derivations.model.feedback import A, d, gain, nu
from sgdlaws.derivations.model.modes import mu, theta, trace
from sgdlaws.derivations.model.moments import bias, excess, variance
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.published import (
    PUBLISHED_SLACK,
    SLACK,
    VARIANCE_TERM,
    published_upper,
    zou_bias,
    zou_dimension,
    zou_norm,
    zou_variance,
)
from sgdlaws.derivations.model.scenes import TURN, calm, scene, tail_weights
from sgdlaws.derivations.quantity import UNROUNDED, sigma
from sgdlaws.derivations.tactics import Proof, eq, le, lhs, lt, over
from sgdlaws.derivations.tactics.writing import B, T, m, n, u

_SOME_SLACK = lt(0, SLACK)
_PLAIN_SLACK = 1 - plain_gamma(run=UNROUNDED)
# The scalar facts are about a mode that is `pace` of the way through the window and `lead` through the
# steps before it, and that learns the shares `inside` and `before` in those two spans.
pace, lead, inside, before, ramp = sp.symbols("pace lead inside before ramp", real=True)


def _scalar(proof: Proof, window: Term, goal: Term, *more: Term) -> Theorem:
    """Prove a fact about real numbers, then put in the mode's own values."""
    shares = [le(Min(1, span) / 2, share, Min(1, span)) for span, share in ((pace, inside), (lead, before))]
    known = (lt(0, pace), le(0, lead), *shares, *more)
    fact = Proof(*known).by(goal, *known, theory="real")
    values = {pace: X * window, lead: X * (T - window), inside: lam(window, m), before: lam(T - window, m)}
    values[ramp] = (window - 1) * (2 * window - 1) / (6 * window**2)
    for count in (window, T - window):
        proof.note(proof.at(head_and_tail(), {u: count}))
    return proof.at(fact, values)


def _in_our_terms(proof: Proof) -> Theorem:
    """⊢ 1/(1 − γ̂) ≤ 1/slack. From here on, `proof` knows our own step-size condition."""
    gain_at_most = proof.upper(
        proof.simplify(plain_gamma(run=UNROUNDED), plain_gamma, gain, nu, A, d, saturation), learning["range"]
    )
    gain_at_most = proof.equal(gain_at_most, 1 - SLACK, trace)
    proof.note(proof.by(plainly_small_steps(UNROUNDED), gain_at_most, _SOME_SLACK))
    return proof.by(le(1 / _PLAIN_SLACK, 1 / SLACK), gain_at_most, _SOME_SLACK, theory="real")


def simple_bias(window: Term) -> Term:
    return zou_bias(window) + 2 * zou_norm() * zou_dimension(window) / (eta * B * window * SLACK)


def simple_variance(window: Term) -> Term:
    return 2 * sigma**2 * zou_variance(window) / (B * SLACK)


_TAIL = {**calm(tail_weights(3, 1)), W: 2}


@cache
def bias_the_simple_way(window: Term) -> Lemma:
    @claim("zou-bias", "The bias of a tail average in Zou et al.'s terms, for any batch")
    @lemma(
        le(zou_bias(window) / 4, bias(), simple_bias(window)),
        CONSTANT,
        averaging(window),
        _SOME_SLACK,
        context=steady,
    )
    @witness(
        _TAIL, false_variant=le(zou_bias(window), bias()), mistake="the effective bias is a lower bound too"
    )
    def simple(proof: Proof, goal: Goal) -> Steps:
        """Start from the closed-form bounds on the bias of an average. In each mode, replace the share
        learned by min(1, ημ × steps), which is right to a factor of two and splits the modes into Zou et
        al.'s head and tail. Their condition on the rate implies ours, since γ̂ ≤ 1 − slack.
        """
        inverse = _in_our_terms(proof)
        yield "ours", (ours := proof.at(WINDOW_BIAS[window]()))
        cap = Min(1, 1 / pace**2)
        yield "mean", (filtered := _scalar(proof, window, le(cap / 4, inside**2 / pace**2, cap)))
        kept = (1 - lam(T - window, m)) ** 2 * mu(m) * theta(m) ** 2
        least, most = (proof.total(link, m) for link in proof.scaled(filtered, kept))
        same = proof.equal(window_mean(window), lhs(most), learning["start"])
        mean = [least, most, proof.at(zou_bias.definition, {u: window}), same]
        yield "dimension", (modes := _scalar(proof, window, le(inside**2, Min(1, pace**2))))
        fed = proof.rewrite(fed_bias(window), path_risk, dimension)
        fed = proof.upper(fed, modes, proof.at(head_and_tail(), {u: T}), inverse)
        fed = proof.equal(fed, simple_bias(window) - zou_bias(window), zou_norm, zou_dimension)
        yield "sampling", fed
        yield "both", proof.by(goal, ours, fed, *mean)

    return simple


_THEIRS = Min(1, Min(pace, (pace + lead) * pace))


@cache
def variance_the_simple_way(window: Term) -> Lemma:
    @lemma(le(variance(), simple_variance(window)), CONSTANT, averaging(window), _SOME_SLACK, context=steady)
    def simple(proof: Proof) -> Steps:
        """Put the noise gain of the average into the bound on the variance, and replace each share learned
        by min(1, ημ × steps). What is left in each mode is an inequality between real numbers.
        """
        inverse = _in_our_terms(proof)
        noise_gain = window_average(window)()
        yield "ours", (ours := proof.upper(proof.at(steady_variance["upper"]), noise_gain))
        yield "mode", (mode := _scalar(proof, window, le(inside**2 * (1 + before / pace), 2 * _THEIRS)))
        summed = proof.total(mode, m)
        ours = proof.equal(ours, sigma**2 * lhs(summed) / (B * window * _PLAIN_SLACK), learning["start"])
        yield "upper", proof.equal(proof.upper(ours, summed, inverse), simple_variance(window), zou_variance)

    return simple


@claim("zou-variance", "The variance of a tail average in Zou et al.'s terms, for any batch")
@lemma(
    le(sigma**2 * zou_variance(W) / (32 * B), variance(), simple_variance(W)),
    CONSTANT,
    averaging(W),
    _SOME_SLACK,
    two_iterates=le(2, W),
    context=steady,
)
@witness(
    _TAIL,
    false_variant=le(sigma**2 * zou_variance(W) / B, variance()),
    mistake="the effective dimension is a lower bound with constant 1",
)
def variance_both_sides(proof: Proof, goal: Goal, two_iterates: Term) -> Steps:
    """The variance lies between two multiples of a sum of the modes' noise gains. Replace each share
    learned by min(1, ημ × steps), from above and from below, and Zou et al.'s effective dimension appears.
    Two iterates in the window keep the lower bound's constant away from zero.
    """
    yield from variance_the_simple_way(W).steps.items()
    share = (W - 1) * (2 * W - 1) / (6 * W**2)
    proof.note(proof.by(le(sp.Rational(1, 8), share), two_iterates, theory="real"))
    mode = _scalar(
        proof, W, le(_THEIRS / 32, inside**2 * (ramp + before / (2 * pace))), le(sp.Rational(1, 8), ramp)
    )
    yield "mode from below", mode
    ours = proof.lower(proof.at(steady_variance["lower"]), window_average(W)())
    facts = (
        proof.times(proof.total(mode, m), sigma**2 / (B * W)),
        proof.times(proof.at(zou_variance.definition, {u: W}), sigma**2 / B),
    )
    yield "both", proof.by(goal, ours, *facts, variance_the_simple_way(W)())


def _as_published(name: str, theorem: str, window: Term, point: Point) -> Lemma:
    @claim(f"zou-{name}", f"Zou et al.'s Theorem {theorem}, as printed")
    @lemma(
        le(excess(run=UNROUNDED), published_upper(window)),
        AVERAGED,
        CONSTANT_RATE,
        averaging(window),
        one_sample=eq(B, 1),
        positive_rate=POSITIVE_RATE,
        slack=lt(0, PUBLISHED_SLACK),
        context=steady,
    )
    @witness(
        point,
        false_variant=le(excess(run=UNROUNDED), zou_bias(window) / 4),
        mistake="a quarter of the effective bias bounds it all",
    )
    def as_published(proof: Proof, goal: Goal, one_sample: Term, slack: Term) -> Steps:
        """Add the upper bounds on the bias and the variance for any batch, and put B = 1. The published
        condition on the rate is the stronger one, and the published constants are the larger, so the
        printed bound follows term by term.
        """
        total = proof.nonnegative(eta * trace())
        largest = proof.times(
            proof.by(le(mu(m), trace()), trace.definition, proof.one_term(over(n, mu(n)), m)), eta
        )
        proof.note(proof.by(le(X, 1), largest, total, slack))
        single = proof.by(eq(1 / B, 1), one_sample, theory="real")
        wider = proof.by(le(PUBLISHED_SLACK, SLACK), proof.times(single, eta * trace()), total)
        proof.note(proof.by(_SOME_SLACK, wider, slack))
        inverse = proof.by(le(1 / SLACK, 1 / PUBLISHED_SLACK), wider, slack, theory="real")
        yield "bias", (first := proof.links(proof.at(bias_the_simple_way(window)())).upper)
        yield "variance", (second := proof.at(variance_the_simple_way(window)()))
        ours = proof.upper(proof.equal(goal.lhs, bias() + variance(), bias, variance), first, second)
        ours = proof.rewrite(proof.upper(ours, inverse), single)
        if window == T:
            term = substitute(VARIANCE_TERM, {u: T})
            ours = proof.upper(proof.rewrite(ours, zou_variance), proof.by(le(term, Min(1, (X * T) ** 2))))
        yield "ours", ours
        noise = zou_dimension(T) if window == T else zou_variance(window)
        parts = (
            zou_bias(window),
            zou_norm() * zou_dimension(window) / (window * eta * PUBLISHED_SLACK),
            sigma**2 * noise / PUBLISHED_SLACK,
        )
        named = proof.times(proof.at(zou_dimension.definition, {u: window}), sigma**2 / PUBLISHED_SLACK)
        yield "published", proof.by(goal, ours, named, *map(proof.nonnegative, parts))

    return as_published


def _two_modes(weights: list[Term]) -> Point:
    return scene(TURN, [1, "1/4"], [1, -2], weights=weights, lr="1/4")


CLAIMS = claims_on(
    "published",
    bias_the_simple_way(W),
    variance_both_sides,
    _as_published("uniform", "2.1", T, _two_modes(tail_weights(3))),
    _as_published("tail", "5.1", W, {**_two_modes(tail_weights(3, 1)), W: 2}),
)
