"""How much of a steady noise reaches the last iterate or an average, at a constant rate."""

from functools import cache

from sgdlaws.derivations.claims.bounds.steady import X, learning, steady
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goals, Lemma, Steps, lemma, provided
from sgdlaws.derivations.model import closed_forms as cf
from sgdlaws.derivations.model.assumptions import AVERAGED, CONSTANT_RATE
from sgdlaws.derivations.model.closed_forms import lam, noise_gain
from sgdlaws.derivations.model.modes import G, G_back, mean_part, mu, q, theta
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.tactics import Proof, eq, flip, le, over
from sgdlaws.derivations.tactics.writing import B, T, m, s, t, u, u2

CONSTANT = (*AVERAGED, *cf.NO_OVERSHOOT, CONSTANT_RATE)


def squares_left(proof: Proof, start: Term) -> Theorem:
    """⊢ ημ Σ (1 − λ)², over the steps from `start` on, lies between ½ and 1 times what they learn."""
    left, done = 1 - lam(s - start, m), lam(u - start, m)
    total = X * over((s, start, u - 1), left**2)
    walk = proof.induction(le(done - done**2 / 2, total, done), u, start=start)
    here, now, after = walk.here, lam(t - start, m), lam(t + 1 - start, m)
    gained = le(after - after**2 / 2 - now + now**2 / 2, X * (1 - now) ** 2, after - now)
    gained = here.by(
        gained, here.at(learning["step"], {t: t - start}), le(0, now, 1), le(0, X, 1), theory="real"
    )
    last = here.times(here.split(over((s, start, t), left**2), t - 1), X)
    base = proof.by(walk.first, learning["start"], theory="real")
    whole = proof.at(walk.conclude(base, here.by(walk.following, walk.hypothesis, gained, last)), {u: T})
    done = lam(T - start, m)
    half = proof.by(le(done / 2, done - done**2 / 2), le(0, done, 1), theory="real")
    return proof.by(le(done / 2, X * over((s, start, T - 1), left**2), done), whole, half)


def _fading(proof: Proof, window: Term, *weights: Term) -> Theorem:
    """Before the output's window opens, a step's noise only decays."""
    walk = proof.induction(eq(G_back(u, m), (1 - lam(u - window, m)) * G_back(window, m)), u, start=window)
    rules = walk.hypothesis, CONSTANT_RATE, walk.here.at(learning["step"], {t: t - window}), *weights
    advanced = walk.here.once(walk.following.lhs, walk.here.at(G_back.definition))
    step = walk.here.equal(advanced, walk.following.rhs, *rules)
    return walk.conclude(proof.by_rewriting(walk.first, learning["start"]), step)


def _counted_back(proof: Proof) -> Theorem:
    squares = eta**2 * mu(m) / B * over(s, G_back(T - 1 - s, m) ** 2)
    forwards = proof.equal(noise_gain(m), squares, noise_gain, q, G, CONSTANT_RATE)
    return proof.once(forwards, flip(proof.reversed_sum(G_back(s, m) ** 2, s, T)))


LAST_GAIN = le(eta * lam(T, m) / (2 * B), noise_gain(m), eta * lam(T, m) / B)
LAST_MEAN = over(m, mu(m) * theta(m) ** 2 * (1 - lam(T, m)) ** 2)


@lemma(
    {"G": eq(G_back(u, m), 1 - lam(u, m)), "mean": eq(mean_part(), LAST_MEAN), "noise gain": LAST_GAIN},
    CONSTANT,
    cf.LAST,
    context=steady,
)
def last_iterate(proof: Proof, goal: Goals) -> Steps:
    """For the last iterate the impulse response is a power of 1 − ημ, so the noise gain is a geometric sum
    of its squares.
    """
    fading = proof.equal(
        _fading(proof, 0, cf.EARLIER_WEIGHTS_ZERO), 1 - lam(u, m), G_back.initial_value, cf.LAST_WEIGHT_ONE
    )
    yield "G", fading
    yield "mean", proof.by_rewriting(goal["mean"], mean_part, G, fading)
    yield "sum", (total := proof.rewrite(_counted_back(proof), fading))
    squares = proof.scaled(squares_left(proof, 0), eta / B)
    yield "noise gain", proof.by(goal["noise gain"], total, *squares)


def peak_weight(window: Term) -> Term:
    """The largest that q gets under an average."""
    return lam(window, m) ** 2 / (mu(m) * B * window**2)


def window_noise_gain(window: Term) -> Term:
    before = lam(T - window, m) / X if window != T else 0
    ramp = (window - 1) * (2 * window - 1) / (6 * window)
    return le(
        peak_weight(window) * (ramp + before / 2), noise_gain(m), peak_weight(window) * (window + before)
    )


def window_mean(window: Term) -> Term:
    left = 1 - lam(T - window, m) if window != T else 1
    return over(m, theta(m) ** 2 * left**2 * lam(window, m) ** 2 / (eta**2 * mu(m) * window**2))


@cache
def window_average(window: Term) -> Lemma:
    """The noise gain of the mean of the last `window` iterates."""
    scale, top = eta**2 * mu(m) / B, lam(window, m) / (X * window)

    @lemma(
        {
            "inside": provided(eq(G_back(u, m), lam(u, m) / (X * window)), le(0, u, window)),
            "mean": eq(mean_part(), window_mean(window)),
            "weight": eq(q(s, m), scale * G_back(T - 1 - s, m) ** 2),
            "peak": le(q(s, m), peak_weight(window)),
            "rise": provided(
                le(scale * (s * top / window) ** 2, scale * G_back(s, m) ** 2), le(0, s, window - 1)
            ),
            "noise gain": window_noise_gain(window),
        },
        CONSTANT,
        cf.averaging(window),
        context=steady,
    )
    def average(proof: Proof, goal: Goals) -> Steps:
        """Counted back from the end, the impulse response rises like λ inside the window, and decays
        geometrically before it. Concavity puts the rise between a straight line and its final value, and
        both are easy to square and sum.
        """
        rising = proof.induction(goal["inside"], u, stop=window).by_rewriting(
            base=[G_back.initial_value, cf.LAST_WEIGHT_ZERO, learning["start"]],
            step=[G_back, CONSTANT_RATE, cf.even_inside(window), learning["step"]],
        )
        yield "inside", rising
        inside, outside = proof.inside(s, 0, window - 1), proof.inside(s, window, T)
        if window == T:
            fading = outside.equal(G_back(T, m), top, rising)
        else:
            early = proof.inside(u, window, T)
            fading = early.once(_fading(proof, window, cf.zero_before(window)), proof.at(rising, {u: window}))
        yield "before", fading
        yield "mean", proof.by_rewriting(goal["mean"], mean_part, G, fading)

        # Inside the window, concavity puts λ(s) between (s/W) λ(W) and λ(W).
        share, order = inside.at(rising, {u: s}), {u2: s, u: window}
        most = inside.upper(inside.once(G_back(s, m) ** 2, share), inside.at(learning["rises"], order))
        concave = inside.times(inside.at(learning["concave"], order), 1 / (X * window**2))
        least = inside.by(le(s * top / window, G_back(s, m)), concave, share)
        inside.note(inside.by(le(0, G_back(s, m)), least, inside.nonnegative(s * top / window)))
        least = inside.lower(G_back(s, m) ** 2, least)
        first = (s, 0, window - 1)
        facts = [
            proof.total(most, first),
            proof.total(least, first),
            proof.times(proof.closed_sum(s**2, s, window), top**2 / window**2),
        ]
        cap = inside.equal(inside.times(most, scale), peak_weight(window))
        if window != T:
            facts.append(proof.split(over(s, G_back(s, m) ** 2), window - 1))
            squared = outside.once(G_back(s, m) ** 2, fading)
            facts.append(proof.total(squared, (s, window, T - 1)))
            facts += proof.scaled(squares_left(proof, window), top**2 / X)
            left = outside.by(
                le((1 - lam(s - window, m)) ** 2, 1), le(0, lam(s - window, m), 1), theory="real"
            )
            before = outside.by(cap.conclusion, outside.times(outside.upper(squared, left), scale))
            cap = proof.cases(cap, before, le(0, s, window - 1), le(window, s, T))
        weight = proof.by_rewriting(goal["weight"], q, G, CONSTANT_RATE)
        yield "weight", weight
        yield "peak", proof.by(goal["peak"], weight, proof.at(cap, {s: T - 1 - s}))
        yield "rise", inside.by(goal["rise"], inside.times(least, scale))
        scaled = [proof.times(fact, scale) for fact in facts]
        yield "noise gain", proof.by(goal["noise gain"], _counted_back(proof), *scaled)

    return average
