"""From the moments of single iterates to the risk of any weighted average of them."""

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.moments.diagonal import eigenvector, mode_step
from sgdlaws.derivations.claims.moments.mean import error_step, gradient_in_errors
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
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


def _against(proof: Proof, past: Term) -> Theorem:
    """Against anything already known, a step acts as its mean does."""
    rules = (mode, error_step(), gradient_in_errors(), *expectations(t), eigenvector())
    return proof.equal(E(mode(t + 1, m) * past), KEEPS * E(mode(t, m) * past), *rules)


@Derivation
def start() -> Steps:
    yield "start", Proof(*EIGENBASIS).equal(mode(0, m), -theta(m), mode, error, v.initial_value, theta)


@Derivation
def mean_path() -> Steps:
    proof = Proof(*EIGENBASIS)
    yield "step", (step := _against(proof, 1))
    walk = proof.induction(MEAN_PATH.statement, u)
    base = proof.equal(*walk.first.args, start(), decay.initial_value)
    yield "path", walk.conclude(base, walk.here.equal(*walk.following.args, step, walk.hypothesis, decay))


@Derivation
def squared_norm() -> Steps:
    proof = Proof(*EIGENBASIS)
    turned = over(m, E((mode(u, m) + theta(m)) ** 2))
    yield "turn", (total := proof.equal(norm(u), turned, norm, V, mode, theta, error, COMPLETE))
    yield "split", proof.equal(total, NORM.statement.rhs, c, mean_path())


@Derivation
def memory() -> Steps:
    proof = Proof(*MEMORY.given)
    step = _against(Proof(*EIGENBASIS, le(u2, t)), mode(u2, n, run=OTHER))
    yield "step", step
    walk = proof.induction(MEMORY.statement, u, start=u2)
    base = proof.equal(*walk.first.args, decay.initial_value)
    following = walk.here.equal(*walk.following.args, step, walk.hypothesis, decay)
    yield "memory", proof.settle(walk.conclude(base, following))


@Derivation
def G_step() -> Steps:
    """The noise of step t − 1 enters iterate t directly, and all later ones after one more contraction."""
    proof = Proof(*EIGENBASIS)
    back = proof.at(G_back.definition, {t: T - 1 - t})
    yield "step", proof.equal(G(t - 1, m), weight(t) + KEEPS * G(t, m), G, back)


@Derivation
def G_as_a_sum() -> Steps:
    proof = Proof(*EIGENBASIS)
    walk = proof.induction(eq(decay(u, s, m), (1 - rate(s) * mu(m)) * decay(u, s + 1, m)), u, start=s + 1)
    base = proof.equal(*walk.first.args, decay.initial_value, decay)
    front = walk.conclude(base, walk.here.equal(*walk.following.args, decay, walk.hypothesis))
    yield "first factor", front

    def tail(first: Term) -> Term:
        return over((u2, first, T), weight(u2) * decay(u2, first, m))

    walk = proof.induction(eq(G_back(u, m), tail(T - u)), u)
    now = T - 1 - t
    later = walk.here.inside(u2, now + 1, T).times(
        walk.here.inside(u2, now + 1, T).at(front, {u: u2, s: now}), weight(u2)
    )
    step = walk.here.by(
        walk.following,
        G_back.definition,
        walk.here.times(walk.hypothesis, 1 - rate(now) * mu(m)),
        walk.here.split(tail(now), now),
        walk.here.total(later, (u2, now + 1, T)),
        walk.here.times(walk.here.at(decay.initial_value, {s: now}), weight(now)),
    )
    base = proof.equal(*walk.first.args, G_back.initial_value, decay.initial_value)
    yield "sum", proof.by(REACH.statement, G.definition, proof.at(walk.conclude(base, step), {u: T - 1 - s}))


@Derivation
def excess_in_modes() -> Steps:
    proof = Proof(*AVERAGED)
    mixed = proof.equal(
        output_error(j), over(u, weight(u) * error(u, j)), output_error, error, WEIGHTS_SUM_TO_ONE
    )
    yield "output", mixed
    yield "modes", proof.equal(excess(), over(m, mu(m) * E(averaged() ** 2)), excess, mixed, mode, SPECTRAL)


@Derivation
def weighted_average() -> Steps:
    proof = Proof(*AVERAGED)
    yield "modes", excess_in_modes()
    yield "G", G_step()
    # The best forecast of the output from iterate u. Each step changes it by fresh noise alone.
    forecast = over((s, 0, u - 1), weight(s) * mode(s, m)) + G(u - 1, m) * mode(u, m)
    gained = over((s, 0, u - 1), rate(s) ** 2 / B * G(s, m) ** 2 * N(s, m))
    walk = proof.induction(eq(E(forecast**2), theta(m) ** 2 * G(-1, m) ** 2 + gained), u)
    here, (after, promised), before = walk.here, walk.following.args, walk.hypothesis.conclusion.lhs
    squared = here.rewrite(
        here.by(eq(E(mode(t + 1, m) ** 2), c(t + 1, m)), here.once(c(t + 1, m), c)), mode_step()
    )
    squared = here.once(squared, c)
    gain = before + rate(t) ** 2 / B * G(t, m) ** 2 * N(t, m)
    gain = here.equal(after, gain, here.peel(t), squared, memory["step"], G_step())
    yield "one step", gain
    step = here.by(walk.following, gain, walk.hypothesis, here.simplify(promised, here.peel(t)))
    forecasts = walk.conclude(proof.equal(*walk.first.args, start()), step)
    yield "all steps", forecasts
    final = proof.at(forecasts, {u: T})
    whole = proof.equal(E(averaged() ** 2), final.conclusion.lhs, proof.peel(T), G, G_back.initial_value)
    whole = proof.by(eq(E(averaged() ** 2), final.conclusion.rhs), whole, final)
    yield "formula", proof.equal(proof.rewrite(excess_in_modes(), whole), FORMULA.statement.rhs, mean_part, q)


_SAME_TIME = E(mode(u2, m) * mode(u2, n, run=OTHER))
_LEFT = theta(m) * decay(u, 0, m)

MEAN_PATH = Claim(
    "mean-path",
    "The mean iterate follows gradient descent",
    EIGENBASIS,
    eq(E(mode(u, m)), -_LEFT),
    mean_path,
    TILTED,
    eq(E(mode(u, m)), -theta(m) * decay(u - 1, 0, m)),
    "one step fewer",
    topic="averaging",
)
NORM = Claim(
    "squared-norm",
    "The squared norm is what has been learned, plus the fluctuation",
    EIGENBASIS,
    eq(norm(u), over(m, (theta(m) - _LEFT) ** 2 + (c(u, m) - _LEFT**2))),
    squared_norm,
    TILTED,
    eq(norm(u), over(m, (theta(m) - _LEFT) ** 2)),
    "the fluctuation is left out",
    topic="averaging",
)
MEMORY = Claim(
    "two-times",
    "Two iterates are correlated through the mean contraction",
    (*EIGENBASIS, le(u2, u)),
    eq(E(mode(u, m) * mode(u2, n, run=OTHER)), decay(u, u2, m) * _SAME_TIME),
    memory,
    {**TILTED, n: 1},
    eq(E(mode(u, m) * mode(u2, n, run=OTHER)), decay(u, u2, m) ** 2 * _SAME_TIME),
    "the contraction is squared",
    topic="averaging",
)
REACH = Claim(
    "reach",
    "How much of one step's noise reaches the output",
    EIGENBASIS,
    eq(G(s, m), over((u2, s + 1, T), weight(u2) * decay(u2, s + 1, m))),
    G_as_a_sum,
    TILTED,
    eq(G(s, m), over((u2, s + 1, T), weight(u2) * decay(u2, s, m))),
    "a step contracts its own noise",
    topic="averaging",
)
FORMULA = Claim(
    "weighted-average",
    "The excess risk of any weighted average",
    AVERAGED,
    eq(excess(), mean_part() + over(s, m, q(s, m) * N(s, m))),
    weighted_average,
    TILTED,
    eq(excess(), over(u, m, weight(u) ** 2 * mu(m) * c(u, m))),
    "the iterates are uncorrelated",
    topic="averaging",
)
CLAIMS = (MEAN_PATH, NORM, MEMORY, REACH, FORMULA)
