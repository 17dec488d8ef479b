"""Zou et al.'s bounds, from the diagonal recursion and scalar inequalities alone, and for any batch size."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.claim import Claim, Point
from sgdlaws.derivations.claims.bounds.closed_form import fed_bias, window_bias
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT, window_average, window_mean
from sgdlaws.derivations.claims.bounds.outputs import head_and_tail
from sgdlaws.derivations.claims.bounds.steady import X, learning, plainly_small_steps, steady, steady_variance
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Min, Term, substitute
from sgdlaws.derivations.model.assumptions import AVERAGED, CONSTANT_RATE
from sgdlaws.derivations.model.closed_forms import (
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
from sgdlaws.derivations.tactics import Proof, eq, le, lhs, lt, over, rhs
from sgdlaws.derivations.tactics.writing import B, T, m, n, u

_PLAIN_SLACK = 1 - plain_gamma(run=UNROUNDED)
# The scalar facts are about a mode that is `pace` of the way through the window and `lead` through the
# steps before it, and that learns the shares `inside` and `before` in those two spans.
pace, lead, inside, before, ramp = sp.symbols("pace lead inside before ramp", real=True)


def _given(window: Term) -> tuple[Term, ...]:
    return *CONSTANT, *averaging(window), lt(0, SLACK)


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


def _begin(window: Term) -> tuple[Proof, Theorem]:
    """A proof that knows the step-size condition in our own terms, and ⊢ 1/(1 − γ̂) ≤ 1/slack."""
    proof = steady(*_given(window))
    gain_at_most = proof.upper(
        proof.simplify(plain_gamma(run=UNROUNDED), plain_gamma, gain, nu, A, d, saturation), learning["range"]
    )
    gain_at_most = proof.equal(gain_at_most, 1 - SLACK, trace)
    proof.note(proof.by(plainly_small_steps(UNROUNDED), gain_at_most, lt(0, SLACK)))
    return proof, _smaller_inverse(proof, _PLAIN_SLACK, SLACK, gain_at_most)


def _smaller_inverse(proof: Proof, large: Term, small: Term, *facts: Term) -> Theorem:
    ordered = proof.by(le(small, large), *facts)
    cancelled = proof.times(proof.inverse(small), 1 / large), proof.times(proof.inverse(large), 1 / small)
    return proof.by(le(1 / large, 1 / small), proof.times(ordered, 1 / (small * large)), *cancelled)


def simple_bias(window: Term) -> Term:
    return zou_bias(window) + 2 * zou_norm() * zou_dimension(window) / (eta * B * window * SLACK)


def simple_variance(window: Term) -> Term:
    return 2 * sigma**2 * zou_variance(window) / (B * SLACK)


@cache
def bias_the_simple_way(window: Term) -> Derivation:
    def steps() -> Steps:
        proof, inverse = _begin(window)
        yield "ours", (ours := proof.at(window_bias(window)()))
        cap = Min(1, 1 / pace**2)
        yield "mean", (filtered := _scalar(proof, window, le(cap / 4, inside**2 / pace**2, cap)))
        kept = (1 - lam(T - window, m)) ** 2 * mu(m) * theta(m) ** 2
        mean = [proof.total(proof.times(proof.part(filtered, side), kept), m) for side in (0, 1)]
        mean += [
            proof.at(zou_bias.definition, {u: window}),
            proof.equal(window_mean(window), lhs(mean[1]), learning["start"]),
        ]
        yield "dimension", (modes := _scalar(proof, window, le(inside**2, Min(1, pace**2))))
        fed = proof.upper(
            proof.rewrite(fed_bias(window), path_risk, dimension),
            modes,
            proof.at(head_and_tail(), {u: T}),
            inverse,
        )
        fed = proof.equal(fed, simple_bias(window) - zou_bias(window), zou_norm, zou_dimension)
        yield "sampling", fed
        yield "both", proof.by(le(zou_bias(window) / 4, bias(), simple_bias(window)), ours, fed, *mean)

    return Derivation(steps)


_THEIRS = Min(1, Min(pace, (pace + lead) * pace))


@cache
def variance_the_simple_way(window: Term) -> Derivation:
    def steps() -> Steps:
        proof, inverse = _begin(window)
        noise_gain = window_average(window)()
        yield "ours", (ours := proof.upper(proof.at(steady_variance["upper"]), noise_gain))
        yield "mode", (mode := _scalar(proof, window, le(inside**2 * (1 + before / pace), 2 * _THEIRS)))
        summed = proof.total(mode, m)
        ours = proof.equal(ours, sigma**2 * lhs(summed) / (B * window * _PLAIN_SLACK), learning["start"])
        yield "upper", proof.equal(proof.upper(ours, summed, inverse), simple_variance(window), zou_variance)

    return Derivation(steps)


@Derivation
def variance_both_sides() -> Steps:
    proof = steady(*VARIANCE.given)
    yield from variance_the_simple_way(W).steps.items()
    share = (W - 1) * (2 * W - 1) / (6 * W**2)
    proof.note(proof.by(le(sp.Rational(1, 8), share), le(2, W), theory="real"))
    mode = _scalar(
        proof, W, le(_THEIRS / 32, inside**2 * (ramp + before / (2 * pace))), le(sp.Rational(1, 8), ramp)
    )
    yield "mode from below", mode
    ours = proof.lower(proof.at(steady_variance["lower"]), window_average(W)())
    facts = (
        proof.times(proof.total(mode, m), sigma**2 / (B * W)),
        proof.times(proof.at(zou_variance.definition, {u: W}), sigma**2 / B),
    )
    yield "both", proof.by(VARIANCE.statement, ours, *facts, variance_the_simple_way(W)())


def _as_published(name: str, title: str, window: Term, witness: Point) -> Claim:
    given = (*AVERAGED, CONSTANT_RATE, *averaging(window), eq(B, 1), lt(0, eta), lt(0, PUBLISHED_SLACK))
    statement = le(excess(run=UNROUNDED), published_upper(window))

    def steps() -> Steps:
        proof = steady(*given)
        total = proof.nonnegative(eta * trace())
        largest = proof.times(
            proof.by(le(mu(m), trace()), trace.definition, proof.one_term(over(n, mu(n)), m)), eta
        )
        proof.note(proof.by(le(X, 1), largest, total, lt(0, PUBLISHED_SLACK)))
        single = proof.by(eq(1 / B, 1), eq(B, 1), theory="real")
        wider = proof.by(le(PUBLISHED_SLACK, SLACK), proof.times(single, eta * trace()), total)
        proof.note(proof.by(lt(0, SLACK), wider, lt(0, PUBLISHED_SLACK)))
        inverse = _smaller_inverse(proof, SLACK, PUBLISHED_SLACK, wider)
        yield "bias", (first := proof.part(proof.at(bias_the_simple_way(window)()), 1))
        yield "variance", (second := proof.at(variance_the_simple_way(window)()))
        ours = proof.by(
            le(excess(run=UNROUNDED), rhs(first) + rhs(second)),
            first,
            second,
            bias.definition,
            variance.definition,
        )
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
        yield "published", proof.by(statement, ours, named, *map(proof.nonnegative, parts))

    return Claim(
        name,
        title,
        given,
        statement,
        Derivation(steps),
        witness,
        le(excess(run=UNROUNDED), zou_bias(window) / 4),
        "a quarter of the effective bias bounds it all",
        topic="published",
    )


_TAIL = {**calm(tail_weights(3, 1)), W: 2}
BIAS = Claim(
    "zou-bias",
    "The bias of a tail average in Zou et al.'s terms, for any batch",
    _given(W),
    le(zou_bias(W) / 4, bias(), simple_bias(W)),
    bias_the_simple_way(W),
    _TAIL,
    le(zou_bias(W), bias()),
    "the effective bias is a lower bound too",
    topic="published",
)
VARIANCE = Claim(
    "zou-variance",
    "The variance of a tail average in Zou et al.'s terms, for any batch",
    (*_given(W), le(2, W)),
    le(sigma**2 * zou_variance(W) / (32 * B), variance(), simple_variance(W)),
    variance_both_sides,
    _TAIL,
    le(sigma**2 * zou_variance(W) / B, variance()),
    "the effective dimension is a lower bound with constant 1",
    topic="published",
)
UNIFORM = _as_published(
    "zou-uniform",
    "Zou et al.'s Theorem 2.1, as printed",
    T,
    scene(TURN, [1, "1/4"], [1, -2], weights=tail_weights(3), lr="1/4"),
)
TAIL = _as_published(
    "zou-tail",
    "Zou et al.'s Theorem 5.1, as printed",
    W,
    {**scene(TURN, [1, "1/4"], [1, -2], weights=tail_weights(3, 1), lr="1/4"), W: 2},
)
CLAIMS = (BIAS, VARIANCE, UNIFORM, TAIL)
