"""From the moments of single iterates to the risk of any weighted average of them."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.moments.diagonal import eigenvector, mode_step
from sgdlaws.derivations.claims.moments.mean import error_step, gradient_in_errors
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, provided
from sgdlaws.derivations.model.assumptions import AVERAGED, COMPLETE, EIGENBASIS, SPECTRAL, WEIGHTS_SUM_TO_ONE
from sgdlaws.derivations.model.expectation import expectations
from sgdlaws.derivations.model.modes import G, G_back, N, c, decay, mean_part, mode, mu, norm, q, theta
from sgdlaws.derivations.model.moments import V, excess
from sgdlaws.derivations.model.process import error, output_error, rate, v, weight
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.quantity import OTHER, RUN, Run
from sgdlaws.derivations.tactics import Proof, eq, le, over
from sgdlaws.derivations.tactics.writing import B, T, j, m, n, s, t, u, u2

KEEPS = 1 - rate(t) * mu(m)


def averaged(run: Run = RUN) -> Term:
    """The output's error along mode m."""
    return over(u, weight(u) * mode(u, m, run=run))


def _contracts(past: Term) -> Term:
    """Against anything already known, a step acts as its mean does."""
    return eq(E(mode(t + 1, m) * past), KEEPS * E(mode(t, m) * past))


def _over_one_step(proof: Proof, goal: Goal) -> Theorem:
    return proof.by_rewriting(goal, mode, error_step(), gradient_in_errors(), *expectations(t), eigenvector())


@lemma(eq(mode(0, m), -theta(m)), EIGENBASIS)
def start(proof: Proof, goal: Goal) -> Steps:
    """The weights start at zero, so the error starts at minus the optimum."""
    yield "start", proof.by_rewriting(goal, mode, error, v.initial_value, theta)


_LEFT = theta(m) * decay(u, 0, m)


@claim("mean-path", "The mean iterate follows gradient descent")
@lemma(eq(E(mode(u, m)), -_LEFT), EIGENBASIS)
@witness(TILTED, false_variant=eq(E(mode(u, m)), -theta(m) * decay(u - 1, 0, m)), mistake="one step fewer")
def mean_path(proof: Proof, goal: Goal) -> Steps:
    """A step's samples and roundings are independent of the past and the gradient is unbiased, so the mean
    error in a mode is multiplied by 1 − ημ. Induction gives the product of these factors.
    """
    yield "step", (step := _over_one_step(proof, _contracts(1)))
    walk = proof.induction(goal, u)
    yield "path", walk.by_rewriting(base=[start(), decay.initial_value], step=[step, decay])


@claim("squared-norm", "The squared norm is what has been learned, plus the fluctuation")
@lemma(eq(norm(u), over(m, (theta(m) - _LEFT) ** 2 + (c(u, m) - _LEFT**2))), EIGENBASIS)
@witness(
    TILTED, false_variant=eq(norm(u), over(m, (theta(m) - _LEFT) ** 2)), mistake="the fluctuation is left out"
)
def squared_norm(proof: Proof, goal: Goal) -> Steps:
    """The eigenvectors are orthonormal, so the squared norm is the same in their basis. In each mode, a
    mean square is the squared mean plus the variance, and the mean is that of gradient descent.
    """
    turned = over(m, E((mode(u, m) + theta(m)) ** 2))
    yield "turn", (total := proof.equal(norm(u), turned, norm, V, mode, theta, error, COMPLETE))
    yield "split", proof.equal(total, goal.rhs, c, mean_path())


_SAME_TIME = E(mode(u2, m) * mode(u2, n, run=OTHER))


@claim("two-times", "Two iterates are correlated through the mean contraction")
@lemma(
    {
        "step": provided(_contracts(mode(u2, n, run=OTHER)), le(u2, t)),
        "memory": eq(E(mode(u, m) * mode(u2, n, run=OTHER)), decay(u, u2, m) * _SAME_TIME),
    },
    EIGENBASIS,
    later=le(u2, u),
)
@witness(
    {**TILTED, n: 1},
    false_variant=eq(E(mode(u, m) * mode(u2, n, run=OTHER)), decay(u, u2, m) ** 2 * _SAME_TIME),
    mistake="the contraction is squared",
)
def memory(proof: Proof, goal: Goals) -> Steps:
    """The noise of a step is a martingale difference: it is uncorrelated with everything known before it.
    So against the earlier iterate each later step acts as its mean does, multiplying by 1 − ημ.
    """
    yield "step", (step := _over_one_step(Proof(*EIGENBASIS, le(u2, t)), goal["step"]))
    walk = proof.induction(goal["memory"], u, start=u2)
    yield "memory", proof.settle(walk.by_rewriting(base=[decay.initial_value], step=[step, decay]))


@lemma(eq(G(t - 1, m), weight(t) + KEEPS * G(t, m)), EIGENBASIS)
def G_step(proof: Proof, goal: Goal) -> Steps:
    """The noise of step t − 1 enters iterate t directly, and all later ones after one more contraction."""
    back = proof.at(G_back.definition, {t: T - 1 - t})
    yield "step", proof.by_rewriting(goal, G, back)


@claim("reach", "How much of one step's noise reaches the output")
@lemma(eq(G(s, m), over((u2, s + 1, T), weight(u2) * decay(u2, s + 1, m))), EIGENBASIS)
@witness(
    TILTED,
    false_variant=eq(G(s, m), over((u2, s + 1, T), weight(u2) * decay(u2, s, m))),
    mistake="a step contracts its own noise",
)
def G_as_a_sum(proof: Proof, goal: Goal) -> Steps:
    """G is defined by a recursion backwards from the last step. Unroll it by induction: the noise of step s
    reaches each later iterate through the contractions in between, and each iterate counts with its weight
    in the output.
    """
    walk = proof.induction(eq(decay(u, s, m), (1 - rate(s) * mu(m)) * decay(u, s + 1, m)), u, start=s + 1)
    front = walk.by_rewriting(base=[decay.initial_value, decay], step=[decay])
    yield "first factor", front

    def tail(first: Term) -> Term:
        return over((u2, first, T), weight(u2) * decay(u2, first, m))

    walk = proof.induction(eq(G_back(u, m), tail(T - u)), u)
    now = T - 1 - t
    there = walk.here.inside(u2, now + 1, T)
    later = there.times(there.at(front, {u: u2, s: now}), weight(u2))
    step = walk.here.by(
        walk.following,
        G_back.definition,
        walk.here.times(walk.hypothesis, 1 - rate(now) * mu(m)),
        walk.here.split(tail(now), now),
        walk.here.total(later, (u2, now + 1, T)),
        walk.here.times(walk.here.at(decay.initial_value, {s: now}), weight(now)),
    )
    base = proof.by_rewriting(walk.first, G_back.initial_value, decay.initial_value)
    yield "sum", proof.by(goal, G.definition, proof.at(walk.conclude(base, step), {u: T - 1 - s}))


@lemma(
    {
        "output": eq(output_error(j), over(u, weight(u) * error(u, j))),
        "modes": eq(excess(), over(m, mu(m) * E(averaged() ** 2))),
    },
    AVERAGED,
)
def excess_in_modes(proof: Proof, goal: Goals) -> Steps:
    """The weights sum to one, so the output's error is the same average of the iterates' errors. Then write
    K in its eigenbasis.
    """
    mixed = proof.by_rewriting(goal["output"], output_error, error, WEIGHTS_SUM_TO_ONE)
    yield "output", mixed
    yield "modes", proof.by_rewriting(goal["modes"], excess, mixed, mode, SPECTRAL)


@claim("weighted-average", "The excess risk of any weighted average")
@lemma(eq(excess(), mean_part() + over(s, m, q(s, m) * N(s, m))), AVERAGED)
@witness(
    TILTED,
    false_variant=eq(excess(), over(u, m, weight(u) ** 2 * mu(m) * c(u, m))),
    mistake="the iterates are uncorrelated",
)
def weighted_average(proof: Proof, goal: Goal) -> Steps:
    """Follow the best forecast of the output, given the first u steps. It is a martingale: each step moves
    it by that step's fresh noise times the impulse response G. Its increments are uncorrelated, so their
    variances add to the square of the first forecast, which is the mean output.
    """
    yield "modes", excess_in_modes()
    yield "G", G_step()
    # The best forecast of the output from iterate u. Each step changes it by fresh noise alone.
    forecast = over((s, 0, u - 1), weight(s) * mode(s, m)) + G(u - 1, m) * mode(u, m)
    gained = over((s, 0, u - 1), rate(s) ** 2 / B * G(s, m) ** 2 * N(s, m))
    walk = proof.induction(eq(E(forecast**2), theta(m) ** 2 * G(-1, m) ** 2 + gained), u)
    here, (after, promised), before = walk.here, walk.following.args, walk.hypothesis.conclusion.lhs
    squared = here.equal(E(mode(t + 1, m) ** 2), c(t + 1, m), c)
    squared = here.once(here.rewrite(squared, mode_step()), c)
    gain = before + rate(t) ** 2 / B * G(t, m) ** 2 * N(t, m)
    gain = here.equal(after, gain, here.peel(t), squared, memory["step"], G_step())
    yield "one step", gain
    step = here.by(walk.following, gain, walk.hypothesis, here.simplify(promised, here.peel(t)))
    forecasts = walk.conclude(proof.by_rewriting(walk.first, start()), step)
    yield "all steps", forecasts
    final = proof.at(forecasts, {u: T})
    whole = proof.equal(E(averaged() ** 2), final.conclusion.lhs, proof.peel(T), G, G_back.initial_value)
    whole = proof.by(eq(E(averaged() ** 2), final.conclusion.rhs), whole, final)
    yield "formula", proof.equal(proof.rewrite(excess_in_modes(), whole), goal.rhs, mean_part, q)


CLAIMS = claims_on("averaging", mean_path, squared_norm, memory, G_as_a_sum, weighted_average)
