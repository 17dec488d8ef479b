"""The bias and the rounding variance of the uniform average in closed form, by summing over time first."""

from sgdlaws.derivations.claim import Point, claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.matched import at_time, before, one_more
from sgdlaws.derivations.claims.bounds.noise import (
    around_the_mean_path,
    fluctuation_step,
    least_rounding_noise,
    rounding_noise,
    sandwich,
)
from sgdlaws.derivations.claims.bounds.noise_gains import (
    CONSTANT,
    peak_weight,
    squares_left,
    window_average,
    window_mean,
)
from sgdlaws.derivations.claims.bounds.steady import (
    X,
    by_the_end,
    constants,
    learning,
    mean_path_shrinks,
    plainly_small_steps,
    steady,
)
from sgdlaws.derivations.claims.bounds.steady_rounding import plain_part
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.claims.moments.diagonal import hadamard_symmetry
from sgdlaws.derivations.claims.moments.differences import ROUNDING_NOISE
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Conj, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma
from sgdlaws.derivations.model import closed_forms as cf
from sgdlaws.derivations.model.assumptions import (
    CONSTANT_BITS,
    CONSTANT_RATE,
    EIGENBASIS,
    FLAT,
    HADAMARD,
    SAWTOOTH_RANGES,
)
from sgdlaws.derivations.model.closed_forms import STEADY_ROUNDING, lam, plain_gamma, saturation
from sgdlaws.derivations.model.feedback import (
    BACKWARD_COST,
    FORWARD_COST,
    A,
    L,
    L_mean,
    d,
    gain,
    largest_alpha,
    learned,
    low_R,
    mean_F,
    mean_r,
    nu,
)
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.modes import decay, mu, q, theta
from sgdlaws.derivations.model.moments import F, alpha, alpha_b, alpha_f, bias, excess, rounding
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.scenes import CALM_ROTATED, calm, tail_weights
from sgdlaws.derivations.quantity import NOISELESS, UNROUNDED, Quantity, sigma, switched
from sgdlaws.derivations.tactics import Proof, eq, le, lhs, over, rhs
from sgdlaws.derivations.tactics.writing import B, T, j, m, s, t, u, u2

SUMMABLE = (*CONSTANT, *SAWTOOTH_RANGES, *STEADY_ROUNDING, plainly_small_steps())


def summed(proof: Proof, step: Theorem, noise: Term, start: Theorem) -> Theorem:
    """From y(t + 1) ≤ (1 − ημ)² y(t) + η²/B · noise, both ≥ 0, conclude Σ y ≤ h Σ noise."""
    y = at_time(lhs(step), t - 1)
    moments, noises = before(y, u), before(noise, u)
    step = proof.rewrite(step, CONSTANT_RATE)

    walk = proof.induction(le(at_time(y, u) + X * moments, eta**2 / B * noises), u)
    here = walk.here
    grown = one_more(here, y, t, X), one_more(here, noise, t, eta**2 / B)
    balance = walk.by(base=[start], step=[step, here.nonnegative(X * (1 - X) * y), *grown])

    unit = eta / (B * mu(m))
    walk = proof.induction(le(moments, unit * lam(u, m) * noises), u)
    here = walk.here
    facts = (
        here.times(walk.hypothesis, 1 - X),
        here.at(balance, {u: t}),
        here.times(learning["step"], unit * before(noise, t)),
        one_more(here, y, t),
        one_more(here, noise, t, unit * lam(t + 1, m)),
        here.nonnegative(unit * lam(t + 1, m) * noise),
    )
    whole = proof.at(walk.by(step=facts), {u: T})
    return proof.equal(whole, saturation(m) * over(s, at_time(noise, s)), saturation)


def solved(proof: Proof, loop: Theorem, source: Term, average: Quantity) -> Theorem:
    """From x ≤ source + γ̂ x, conclude x ≤ T · average, which is source/(1 − γ̂) by definition."""
    slack = 1 - plain_gamma()
    divided = proof.divided(proof.by(le(lhs(loop) * slack, source), loop), slack)
    return proof.equal(divided, T * average(), average)


@lemma(
    {"left": eq(decay(u, 0, m), 1 - lam(u, m)), "learned": eq(learned(u, m), lam(u, m))},
    CONSTANT,
    context=steady,
)
def constant_rate_path(proof: Proof, goal: Goals) -> Steps:
    """At a constant rate every step multiplies the mean error by 1 − ημ, so induction gives a power of it."""
    walk = proof.induction(goal["left"], u)
    left = walk.by_rewriting(
        base=[decay.initial_value, learning["start"]], step=[decay, CONSTANT_RATE, learning["step"]]
    )
    yield "left", left
    yield "learned", proof.by_rewriting(goal["learned"], around_the_mean_path["learned"], left)


@lemma(
    {"effective noise": le(over(s, L(s)), T * cf.L_average()), "f": le(over(s, F(s)), T * cf.average_F())},
    SUMMABLE,
    context=steady,
)
def time_averages(proof: Proof, goal: Goals) -> Steps:
    """Sum the recursion of the fluctuation over time: its sum is at most a multiple of the summed noise.
    The summed effective noise is then at most its value on the mean path plus γ̂ times itself, and γ̂ < 1
    lets us solve for it.
    """
    proof.note(fluctuation_step["sign"])
    each = proof.times(proof.links(squares_left(proof, 0)).upper, theta(m) ** 2 / eta)
    unfolded = proof.simplify(over(s, mean_r(s)), mean_r, constant_rate_path["left"])
    named = proof.times(cf.path_risk.definition, T)
    risk = proof.by(le(over(s, mean_r(s)), T * cf.path_risk()), unfolded, proof.total(each, m), named)
    yield "mean r", risk
    norm = proof.rewrite(mean_path_shrinks["f"], constant_rate_path["learned"], *STEADY_ROUNDING)
    norm = proof.upper(norm, by_the_end(proof))
    yield "mean f", (norm := proof.equal(norm, A(0) * cf.learned_norm(), cf.learned_norm))

    step = proof.rewrite(proof.upper(fluctuation_step(), sandwich["upper"]), *constants(proof))
    yield "fluctuation", (spread := summed(proof, step, nu(0, m) * L(t), fluctuation_step["start"]))
    summed_L, path = over(s, L(s)), sigma**2 + 2 * cf.path_risk() + FORWARD_COST * A(0) * cf.learned_norm()
    renewal = proof.upper(
        proof.rewrite(around_the_mean_path["effective noise"], L_mean, *constants(proof)), norm
    )
    fed = proof.equal(proof.total(proof.times(spread, gain(0, m)), m), plain_gamma() * summed_L, plain_gamma)
    loop = proof.by(le(summed_L, T * path + plain_gamma() * summed_L), proof.total(renewal, t), risk, fed)
    yield "effective noise", (average := solved(proof, loop, T * path, cf.L_average))

    spread = proof.upper(proof.equal(spread, nu(0, m) * saturation(m) * summed_L), average)
    forward = proof.upper(proof.rewrite(around_the_mean_path["f upper"], *STEADY_ROUNDING), norm)
    facts = (
        proof.total(forward, t),
        proof.times(proof.total(spread, m), A(0)),
        proof.times(cf.average_F.definition, T),
    )
    yield "f", proof.by(goal["f"], *facts)


def fed_bias(window: Term) -> Term:
    """What the sampling noise of the mean path adds to the bias of an average, at most."""
    return 2 * T * cf.path_risk() * cf.dimension(window) / (B * window**2 * (1 - plain_gamma(run=UNROUNDED)))


def _window_bias(name: str, output: str, window: Term, point: Point) -> Lemma:
    mean, facts = window_mean(window), window_average(window)

    @claim(f"{name}-bias", f"The bias of {output}")
    @lemma(
        le(mean, bias(), mean + fed_bias(window)),
        CONSTANT,
        cf.averaging(window),
        plainly_small_steps(UNROUNDED),
        context=steady,
    )
    @witness(point, false_variant=le(bias(), mean), mistake="without label noise, SGD is gradient descent")
    def of_an_average(proof: Proof, goal: Goal) -> Steps:
        """The risk of an average is that of its mean plus a weighted sum of the steps' noises, which is not
        negative. For the upper bound, replace each weight by the largest, so that only the time average of
        the effective noise matters. Then switch off rounding and label noise.
        """
        noisy = steady(*SUMMABLE, *cf.averaging(window)).noting(sandwich["sign"])
        yield "mean", facts["mean"]
        noise = rhs(weighted_average()) - lhs(facts["mean"])
        lower = noisy.by(le(mean, excess()), weighted_average(), facts["mean"], noisy.nonnegative(noise))
        upper = noisy.upper(weighted_average(), facts["peak"], sandwich["upper"])
        weights = over(m, peak_weight(window) * nu(0, m))
        upper = noisy.equal(upper, mean + weights * over(s, L(s)), facts["mean"], *constants(noisy))
        yield "effective noise", time_averages["effective noise"]
        yield "excess", (upper := noisy.upper(upper, time_averages["effective noise"]))
        lower, upper = (proof.at(side, switched(NOISELESS)) for side in (lower, upper))
        upper = proof.equal(upper, mean + fed_bias(window), cf.L_average, nu, A, d, cf.dimension)
        yield "both", proof.by(goal, lower, upper, bias.definition)

    return of_an_average


WINDOW_BIAS = {
    T: _window_bias("uniform", "the uniform average", T, calm(tail_weights(2))),
    cf.W: _window_bias("tail", "a tail average", cf.W, {**calm(tail_weights(2, 1)), cf.W: 1}),
}


@claim("rotated-levels", "On the rotated layer, A and d are the two passes' α")
@lemma(
    {"forward": eq(A(t), alpha_f(t, 1)), "both": Conj(eq(A(t), alpha_f(t, 1)), eq(d(t, m), alpha_b(t, 1)))},
    EIGENBASIS,
    HADAMARD,
    context=steady,
)
@witness(
    {**CALM_ROTATED, m: 4},
    false_variant=le(d(t, m), alpha_b(t, 1) * mu(m)),
    mistake="backward noise follows the spectrum, as on the aligned layer",
)
def rotated_noise(proof: Proof, goal: Goals) -> Steps:
    """On the rotated layer every feature has the same variance, and so the same α. The largest α is then
    that common value, and so is any mode's weighted mean of them.
    """
    same = hadamard_symmetry["alpha"]
    most = largest_alpha.at_most(proof, proof.by(le(alpha(p, j), alpha(p, 1)), same))
    largest = proof.by(eq(largest_alpha(p), alpha(p, 1)), most, proof.at(largest_alpha.bounds_each, {j: 1}))
    yield "forward", (forward := proof.by_rewriting(goal["forward"], A, alpha_f, largest))
    yield "backward", (backward := proof.equal(d(t, m), alpha_b(t, 1), d, alpha_b, same, FLAT))
    yield "both", proof.by(goal["both"], forward, backward)


ROUNDING_UPPER = over(m, lam(T, m) ** 2 * (cf.average_forward() + cf.average_backward(m) / mu(m))) / (B * T)


@lemma(le(rounding(), ROUNDING_UPPER), SUMMABLE, cf.averaging(T), context=steady)
def rounding_upper(proof: Proof) -> Steps:
    """What rounding adds obeys the recursion of plain SGD, driven by the rounding noise. Sum it over time,
    solve for the part that is fed back, and give every step the largest weight that the average gives any.
    """
    facts = ROUNDING_NOISE.facts
    proof.note(facts["sign"])
    # All the noise in mode m is μ times a common part, plus d times the effective noise.
    common, own = ROUNDING_NOISE.L + FORWARD_COST * F(t), BACKWARD_COST * d(0, m) * L(t)
    noise, commons, summed_L = mu(m) * common + own, over(s, at_time(common, s)), over(s, L(s))
    source = proof.rewrite(rounding_noise["upper"], *STEADY_ROUNDING)
    yield "source", source
    moments = summed(proof, proof.upper(facts["step"], source), noise, facts["start"])
    moments = proof.equal(moments, saturation(m) * (mu(m) * commons + BACKWARD_COST * d(0, m) * summed_L))
    yield "moments", (moments := proof.upper(moments, time_averages["effective noise"]))

    sources = FORWARD_COST * cf.average_F() + over(m, 2 * mu(m) * saturation(m) * cf.average_backward(m))
    fed = proof.total(proof.times(moments, 2 * mu(m)), m)
    named = proof.simplify(T * sources, cf.average_backward)
    known = fed, named, time_averages["f"], proof.times(plain_part(), commons)
    loop = proof.by(le(commons, T * sources + plain_gamma() * commons), *known)
    yield "common part", (average := solved(proof, loop, T * sources, cf.average_forward))

    upper = proof.upper(facts["upper"], source, window_average(T)["peak"])
    upper = proof.equal(
        upper, over(m, peak_weight(T) * (mu(m) * commons + BACKWARD_COST * d(0, m) * summed_L))
    )
    upper = proof.upper(upper, average, time_averages["effective noise"])
    yield "upper", proof.equal(upper, ROUNDING_UPPER, cf.average_backward)


_NORM_RAMP = ((T - 1) ** 5 - (T - 1)) / (30 * T**5)  # tends to 1/30
_LABEL_RAMP = (T - 1) * (2 * T - 1) / (6 * T**2)  # tends to 1/3
ROUNDING_LOWER = over(
    m, lam(T, m) ** 2 * (_NORM_RAMP * A(0) * cf.learned_norm() + _LABEL_RAMP * sigma**2 * d(0, m) / mu(m))
) / (B * T)


@claim("uniform-rounding", "The rounding variance of the uniform average, on the rotated layer")
@lemma(
    le(ROUNDING_LOWER, rounding(), ROUNDING_UPPER),
    CONSTANT,
    cf.averaging(T),
    HADAMARD,
    SAWTOOTH_RANGES,
    CONSTANT_BITS,
    plainly_small_steps(),
    context=steady,
)
@witness(CALM_ROTATED, false_variant=le(rounding(), ROUNDING_LOWER), mistake="the lower bound is attained")
def rounding_bounds(proof: Proof, goal: Goal) -> Steps:
    """For the lower bound, keep only the rounding noise of the mean path. By concavity, what is learned in
    t steps is at least t/T of its final value, which bounds both that noise and its weight by polynomials
    in t that sum in closed form. The upper bound uses the time averages of the noise.
    """
    same = hadamard_symmetry["alpha"]
    rules = mean_F, rotated_noise["forward"], alpha_f, same, around_the_mean_path["mean norm"]
    path = proof.equal(mean_F(t), A(t) * over(m, theta(m) ** 2 * learned(t, m) ** 2), *rules)
    slow = proof.by(
        le(t * lam(T, m) / T, lam(t, m)), proof.times(proof.at(learning["concave"], {u2: t, u: T}), 1 / T)
    )
    path = proof.lower(proof.rewrite(path, constant_rate_path["learned"], *STEADY_ROUNDING), slow)
    lowest = mu(m) * A(0) * cf.learned_norm() * t**2 / T**2 + d(0, m) * sigma**2
    facts = (
        proof.times(path, mu(m)),
        proof.times(cf.learned_norm.definition, mu(m) * A(0) * t**2 / T**2),
        proof.nonnegative(d(t, m) * mean_r(t)),
    )
    steady_d = proof.times(eq(d(t, m), d(0, m)), sigma**2)
    yield "source", (source := proof.by(le(lowest, low_R(t, m)), low_R.definition, steady_d, *facts))
    output = window_average(T)
    rise = proof.at(output["rise"], {s: T - 1 - s})
    weight = proof.by(le(peak_weight(T) * (T - 1 - s) ** 2 / T**2, q(s, m)), output["weight"], rise)
    yield "weight", weight
    lower = proof.lower(ROUNDING_NOISE.facts["lower"], least_rounding_noise(), source, weight)
    power_sums = [proof.closed_sum(s**power, s, T) for power in (1, 2, 3, 4)]
    lower = proof.by(
        le(ROUNDING_LOWER, rounding()), lower, proof.equal(lhs(lower), ROUNDING_LOWER, *power_sums)
    )
    yield "lower", lower
    yield "time averages", time_averages["effective noise"]
    yield "upper", rounding_upper()
    yield "both", proof.by(goal, lower, rounding_upper())


CLAIMS = claims_on("closed form", *WINDOW_BIAS.values(), rotated_noise, rounding_bounds)
