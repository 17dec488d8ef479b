"""Lower bounds that need time: noise builds a fluctuation early in the run, and the output feels it late."""

from collections.abc import Callable
from functools import cache

from sgdlaws.derivations.claims.bounds.closed_form import constant_rate_path
from sgdlaws.derivations.claims.bounds.matched import at_time
from sgdlaws.derivations.claims.bounds.noise import fluctuation_step, sandwich
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT, last_iterate, window_average
from sgdlaws.derivations.claims.bounds.steady import X, learning, steady
from sgdlaws.derivations.claims.moments.averaging import squared_norm
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Floor, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma, provided
from sgdlaws.derivations.model.assumptions import CONSTANT_BITS, CONSTANT_RATE, SAWTOOTH_RANGES
from sgdlaws.derivations.model.closed_forms import lam, learned_norm, noise_gain, saturation
from sgdlaws.derivations.model.feedback import d, fluctuation
from sgdlaws.derivations.model.modes import G, N, mu, norm, q, theta
from sgdlaws.derivations.model.moments import F, loss, r
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.quantity import define, sigma
from sgdlaws.derivations.tactics import Proof, eq, le, lhs, over, rhs
from sgdlaws.derivations.tactics.writing import B, T, m, s, t, u, u2

LONG_ENOUGH = le(4, T)  # a step each to build the norm, to round it, to round the result, and to average
QUARTER, HALF = Floor(T / 4), Floor(T / 2)
late_noise_gain = define(
    "noise_gain_late",
    [m],
    over((s, HALF, T - 1), q(s, m)),
    r"Q^\mathrm{{late}}_{{{0}}}",
    "the part of the noise gain that the second half of the run has",
)


@lemma(le(saturation(m) * (1 + 2 * T * X), 3 * T * eta**2 / B), CONSTANT, context=steady)
def slow_saturation(proof: Proof, goal: Goal) -> Steps:
    early, late = (proof.at(learning[name], {u: T}) for name in ("at most", "range"))
    known = proof.times(early, eta / (B * mu(m))), proof.times(proof.links(late).upper, 2 * T * eta**2 / B)
    yield "slow", proof.by(goal, proof.times(saturation.definition, 1 + 2 * T * X), *known)


def builds_up(proof: Proof, step: Theorem, lowest: Theorem, start: Term, later: Term) -> Theorem:
    """From y(t + 1) = (1 − ημ)² y(t) + η²/B · noise, with y ≥ 0 and noise ≥ S from `start` on,
    conclude y(t) ≥ S h/21 from `later` on, which is at least a seventh of the run after that."""
    y, source = at_time(lhs(step), t - 1), lhs(lowest)
    slope = source * saturation(m) / (3 * T)
    walk = proof.induction(le(slope * (u - start), at_time(y, u)), u, start=start)
    here = walk.here
    known = (
        here.rewrite(step, CONSTANT_RATE),
        here.times(lowest, eta**2 / B),
        here.times(walk.hypothesis, (1 - X) ** 2),
        here.times(slow_saturation(), source / (3 * T)),
        here.times(le(t - start, T), 2 * X * slope),
        here.nonnegative(X**2 * slope * (t - start)),
    )
    built = walk.conclude(
        proof.by(walk.first, proof.nonnegative(walk.first.rhs)), here.by(walk.following, *known)
    )
    late = proof.given(le(later, t))
    return late.by(
        le(source * saturation(m) / 21, y), late.at(built, {u: t}), late.times(le(T / 7, t - start), slope)
    )


@lemma(
    le(learned_norm() / 49 + sigma**2 / 21 * over(m, (mu(m) + d(0, m)) * saturation(m)), norm(t)),
    CONSTANT,
    SAWTOOTH_RANGES,
    CONSTANT_BITS,
    LONG_ENOUGH,
    after_a_quarter=le(QUARTER, t),
)
def least_norm(goal: Goal, after_a_quarter: Term) -> Steps:
    """After a quarter of the run, the squared norm has a fixed share of all that it will gain."""
    proof = steady(*CONSTANT, *SAWTOOTH_RANGES, *CONSTANT_BITS, LONG_ENOUGH).noting(fluctuation_step["sign"])
    spare = proof.nonnegative((mu(m) + d(t, m)) * r(t) + mu(m) * F(t))
    known = proof.times(loss.definition, mu(m) + d(t, m)), proof.times(eq(d(t, m), d(0, m)), sigma**2)
    lowest = proof.by(le(sigma**2 * (mu(m) + d(0, m)), N(t, m)), sandwich["lower"], spare, *known)
    yield "fluctuation", (spread := builds_up(proof, fluctuation_step(), lowest, 0, QUARTER))
    late = proof.given(after_a_quarter)
    concave = late.times(late.at(learning["concave"], {u2: t, u: T}), 1 / T)
    learned = late.by(le(lam(T, m) / 7, lam(t, m)), concave, late.times(le(T / 7, t), lam(T, m) / T))
    parts = over(m, theta(m) ** 2 * lam(t, m) ** 2 + fluctuation(t, m))
    parts = late.equal(norm(t), parts, squared_norm(), fluctuation, constant_rate_path["left"])
    least = late.lower(parts, learned, spread)
    lowest = goal.lhs
    yield "norm", late.by(goal, least, learned_norm.definition)


def _counted_back(
    proof: Proof, bound: Callable[[Term], Term], gained: Callable[[Proof], list[Theorem]], *start: Theorem
) -> Theorem:
    """⊢ bound(u) ≤ the noise gain of the last u steps, for the late ones."""
    walk = proof.induction(le(bound(u), over((s, T - u, T - 1), q(s, m))), u)
    first = walk.here.split(over((s, T - 1 - t, T - 1), q(s, m)), T - 1 - t)
    return proof.at(walk.by(base=start, step=[first, *gained(walk.here)]), {u: T - HALF})


def _late_average(proof: Proof, goal: Goal) -> Theorem:
    facts, shape, count = window_average(T), UNIFORM_OUTPUT.noise_gain, T - HALF

    def squares(size: Term) -> Term:
        return (size - 1) * size * (2 * size - 1) / 6

    def gained(here: Proof) -> list[Theorem]:
        return [here.at(facts["weight"], {s: T - 1 - t}), here.at(facts["rise"], {s: t})]

    least = _counted_back(proof, lambda size: shape * squares(size) / T**3, gained)
    enough = proof.by(le(T**3 / 64, squares(count)), le(2, count), le(T / 2, count), le(0, T), theory="real")
    return proof.by(goal, least, proof.times(enough, shape / T**3), late_noise_gain.definition)


def _late_last(proof: Proof, goal: Goal) -> Theorem:
    count = T - HALF

    def learned(size: Term) -> Term:
        return lam(size, m) - lam(size, m) ** 2 / 2

    def gained(here: Proof) -> list[Theorem]:
        rules = q, G, CONSTANT_RATE, last_iterate["G"]
        weight = here.equal(q(T - 1 - t, m), eta / B * X * (1 - lam(t, m)) ** 2, *rules)
        gain = le(learned(t + 1) - learned(t), X * (1 - lam(t, m)) ** 2)
        gain = here.by(gain, learning["step"], le(0, lam(t, m), 1), le(0, X, 1), theory="real")
        return [weight, here.times(gain, eta / B)]

    start = proof.times(learning["start"], eta / B * (1 - lam(0, m) / 2))
    least = _counted_back(proof, lambda size: eta / B * learned(size), gained, start)
    concave = proof.at(learning["concave"], {u2: count, u: T})
    known = concave, le(T / 2, count), le(1, T), le(0, lam(count, m), 1), le(0, lam(T, m))
    enough = proof.by(le(lam(T, m) / 4, learned(count)), *known, theory="real")
    return proof.by(goal, least, proof.times(enough, eta / B), late_noise_gain.definition)


@cache
def noise_gains(output: Output) -> Lemma:
    """The noise gain is at most its simple form, and its late part at least a share of that."""
    last = output == LAST_OUTPUT

    @lemma(
        {
            "upper": le(noise_gain(m), output.noise_gain),
            "lower": provided(le(output.noise_gain / (4 if last else 64), late_noise_gain(m)), LONG_ENOUGH),
        },
        CONSTANT,
        output.weights,
        context=steady,
    )
    def both_sides(proof: Proof, goal: Goals) -> Steps:
        yield "upper", proof.by(goal["upper"], (last_iterate if last else window_average(T))["noise gain"])
        yield "lower", (_late_last if last else _late_average)(proof.given(LONG_ENOUGH), goal["lower"])

    return both_sides


def felt_late(proof: Proof, total: Theorem, lowest: Theorem) -> Theorem:
    """From Σ q · noise ≤ x, where noise ≥ 0, and noise ≥ S in the second half, conclude Σ Q^late S ≤ x."""
    weighted = over(m, q(s, m) * at_time(rhs(lowest), s))
    early, late = (s, 0, HALF - 1), (s, HALF, T - 1)
    there = proof.inside(*late)
    each = there.total(there.times(there.at(lowest, {t: s}), q(s, m)), m)
    least = over(m, late_noise_gain(m) * lhs(lowest))
    known = (
        proof.split(over(s, weighted), HALF - 1),
        proof.nonnegative(over(early, weighted)),
        proof.total(each, late),
        proof.simplify(least, late_noise_gain),
    )
    return proof.by(le(least, rhs(total)), total, *known)
