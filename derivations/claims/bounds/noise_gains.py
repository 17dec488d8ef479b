"""How much of a steady noise reaches the last iterate or an average, at a constant rate."""

from functools import cache

from sgdlaws.derivations.claims.bounds.steady import X, learning, steady
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.assumptions import AVERAGED, CONSTANT_RATE
from sgdlaws.derivations.model.closed_forms import LAST, NO_OVERSHOOT, averaging, lam, noise_gain
from sgdlaws.derivations.model.modes import G, G_back, mean_part, mu, q, theta
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.tactics import Proof, eq, flip, le, over
from sgdlaws.derivations.tactics.writing import B, T, m, s, t, u, u2

CONSTANT = (*AVERAGED, *NO_OVERSHOOT, CONSTANT_RATE)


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
    rules = [
        walk.here.at(G_back.definition),
        walk.hypothesis,
        CONSTANT_RATE,
        walk.here.at(learning["step"], {t: t - window}),
        *weights,
    ]
    step = walk.here.equal(walk.here.once(walk.following.lhs, rules[0]), walk.following.rhs, *rules[1:])
    return walk.conclude(proof.equal(*walk.first.args, learning["start"]), step)


def _counted_back(proof: Proof) -> Theorem:
    forwards = proof.equal(
        noise_gain(m),
        eta**2 * mu(m) / B * over(s, G_back(T - 1 - s, m) ** 2),
        noise_gain,
        q,
        G,
        CONSTANT_RATE,
    )
    return proof.once(forwards, flip(proof.reversed_sum(G_back(s, m) ** 2, s, T)))


LAST_GAIN = (eta * lam(T, m) / (2 * B), eta * lam(T, m) / B)
LAST_MEAN = over(m, mu(m) * theta(m) ** 2 * (1 - lam(T, m)) ** 2)


@Derivation
def last_iterate() -> Steps:
    proof = steady(*CONSTANT, *LAST)
    fading = proof.equal(_fading(proof, 0, LAST[0]), 1 - lam(u, m), G_back.initial_value, LAST[1])
    yield "G", fading
    yield "mean", proof.equal(mean_part(), LAST_MEAN, mean_part, G, fading)
    yield "sum", (total := proof.rewrite(_counted_back(proof), fading))
    squares = [proof.times(proof.part(squares_left(proof, 0), side), eta / B) for side in (0, 1)]
    yield "noise gain", proof.by(le(LAST_GAIN[0], noise_gain(m), LAST_GAIN[1]), total, *squares)


def peak_weight(window: Term) -> Term:
    """The largest that q gets under an average."""
    return lam(window, m) ** 2 / (mu(m) * B * window**2)


def window_noise_gain(window: Term) -> tuple[Term, Term]:
    before = lam(T - window, m) / X if window != T else 0
    return peak_weight(window) * ((window - 1) * (2 * window - 1) / (6 * window) + before / 2), peak_weight(
        window
    ) * (window + before)


def window_mean(window: Term) -> Term:
    left = 1 - lam(T - window, m) if window != T else 1
    return over(m, theta(m) ** 2 * left**2 * lam(window, m) ** 2 / (eta**2 * mu(m) * window**2))


@cache
def window_average(window: Term) -> Derivation:
    """The noise gain of the mean of the last `window` iterates."""

    def steps() -> Steps:
        weights = averaging(window)
        proof, top = steady(*CONSTANT, *weights), lam(window, m) / (X * window)
        walk = proof.induction(eq(G_back(u, m), lam(u, m) / (X * window)), u, stop=window)
        step = walk.here.equal(
            *walk.following.args, G_back, walk.hypothesis, CONSTANT_RATE, weights[-2], learning["step"]
        )
        rising = walk.conclude(
            proof.equal(*walk.first.args, G_back.initial_value, weights[-1], learning["start"]), step
        )
        yield "inside", rising
        inside, outside = proof.inside(s, 0, window - 1), proof.inside(s, window, T)
        if window == T:
            fading = outside.equal(G_back(T, m), top, rising)
        else:
            early = proof.inside(u, window, T)
            fading = early.once(_fading(proof, window, weights[1]), proof.at(rising, {u: window}))
        yield "before", fading
        yield "mean", proof.equal(mean_part(), window_mean(window), mean_part, G, fading)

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
        cap = inside.equal(inside.times(most, eta**2 * mu(m) / B), peak_weight(window))
        if window != T:
            facts.append(proof.split(over(s, G_back(s, m) ** 2), window - 1))
            facts.append(proof.total(outside.once(G_back(s, m) ** 2, fading), (s, window, T - 1)))
            facts += [
                proof.times(proof.part(squares_left(proof, window), side), top**2 / X) for side in (0, 1)
            ]
            left = outside.by(
                le((1 - lam(s - window, m)) ** 2, 1), le(0, lam(s - window, m), 1), theory="real"
            )
            before = outside.by(
                cap.conclusion,
                outside.times(
                    outside.upper(outside.once(G_back(s, m) ** 2, fading), left), eta**2 * mu(m) / B
                ),
            )
            cap = proof.cases(cap, before, le(0, s, window - 1), le(window, s, T))
        weight = proof.equal(q(s, m), eta**2 * mu(m) / B * G_back(T - 1 - s, m) ** 2, q, G, CONSTANT_RATE)
        yield "weight", weight
        yield "peak", proof.by(le(q(s, m), peak_weight(window)), weight, proof.at(cap, {s: T - 1 - s}))
        yield "rise", inside.times(least, eta**2 * mu(m) / B)
        low, high = window_noise_gain(window)
        scaled = [proof.times(fact, eta**2 * mu(m) / B) for fact in facts]
        yield "noise gain", proof.by(le(low, noise_gain(m), high), _counted_back(proof), *scaled)

    return Derivation(steps)
