"""With both passes rounded, the slow modes feed each other, and the risk grows exponentially in g."""

import sympy as sp

from sgdlaws.derivations.claims.bounds.noise import fluctuation_step, rounding_noise, sandwich
from sgdlaws.derivations.claims.moments.averaging import squared_norm, weighted_average
from sgdlaws.derivations.claims.moments.diagonal import noise_in_modes
from sgdlaws.derivations.claims.scaling.build_up import HALF, LONG_ENOUGH, felt_late
from sgdlaws.derivations.claims.scaling.lower_rates import late_responses, long_run
from sgdlaws.derivations.claims.scaling.mode_sums import block, block_ends
from sgdlaws.derivations.claims.scaling.power_law_facts import backward_size, forward_size, noisy
from sgdlaws.derivations.kernel.terms import Exp, Power
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import CONSTANT_RATE, JOINT_LOWER
from sgdlaws.derivations.model.feedback import d, fluctuation
from sgdlaws.derivations.model.modes import BOTH_PASSES, N, R, decay, mean_part, mu, norm, theta
from sgdlaws.derivations.model.moments import F, alpha_b, excess, loss, r
from sgdlaws.derivations.model.power_law import a, lesssim, omega, rho_b, rho_f
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import UNIFORM_OUTPUT
from sgdlaws.derivations.quantity import RUN, sigma
from sgdlaws.derivations.tactics import eq, le, lhs, over, rhs
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.orders import EXPAND
from sgdlaws.derivations.tactics.writing import B, M, T, m, t, u

GROWTH = rho_f() * rho_b() * eta**2 / (8 * omega**4 * B * M)  # e-folds a step; T of them are g/(8ω⁴)
OUTRUNS = le(omega**2 * eta * Power(M, -a), GROWTH)  # the slower half of the modes contracts by less


@lemma(
    lesssim(UNIFORM_OUTPUT.rates["backward"] * Exp(GROWTH * T / 3), excess()),
    long_run(RUN),
    UNIFORM_OUTPUT.weights,
    JOINT_LOWER,
    OUTRUNS,
)
def runaway(goal: Goal) -> Steps:
    known = noisy(RUN).given(*UNIFORM_OUTPUT.weights, LONG_ENOUGH, JOINT_LOWER, OUTRUNS)
    proof, (first, last) = known.proof, block_ends(M)
    span = m, first, last
    proof.noting(fluctuation_step["sign"], sandwich["sign"])
    read, written = (lhs(size["lower"]) for size in (forward_size, backward_size))

    def L(time: sp.Expr) -> sp.Expr:
        return sigma**2 + read * over(span, fluctuation(time, m))

    learned = over(m, (theta(m) - theta(m) * decay(t, 0, m)) ** 2)
    whole, early = over(m, fluctuation(t, m)), over((m, 1, first - 1), fluctuation(t, m))
    parts = (
        proof.equal(norm(t), learned + whole, squared_norm(), fluctuation),
        proof.split(whole, first - 1),
    )
    slow = proof.by(le(over(span, fluctuation(t, m)), norm(t)), *parts, proof.nonnegative(learned + early))
    reads = (
        proof.lower(F.definition, forward_size["lower"]),
        proof.times(norm.definition, read),
        proof.times(slow, read),
    )
    yield "forward", (forward := proof.by(le(L(t), sigma**2 + F(t)), *reads))

    least = proof.lower(BOTH_PASSES, JOINT_LOWER)
    whole_noise = rhs(noise_in_modes()) - R(t, m) + rhs(rounding_noise["parts"])
    rest = whole_noise - BOTH_PASSES - d(t, m) * loss(t) + d(t, m) * r(t)
    pieces = (
        noise_in_modes(),
        rounding_noise["parts"],
        proof.times(loss.definition, d(t, m)),
        proof.nonnegative(rest),
    )
    noise = proof.by(
        le(d(t, m) * (sigma**2 + F(t)), N(t, m)),
        least,
        proof.equal(lhs(least), d(t, m) * F(t), d, alpha_b, F),
        *pieces,
    )
    size = proof.by(le(written, d(t, m)), backward_size["lower"], eq(d(t, m), d(0, m)))
    scaled = proof.times(size, L(t)), proof.times(forward, d(t, m))
    yield "backward", (noise := proof.by(le(written * L(t), N(t, m)), noise, *scaled))

    there, share = proof.inside(*span), eta * mu(m)
    contracts = there.by(le(share, GROWTH), block(M).at_most(share, eta * Power(M, -a), power=2), OUTRUNS)
    steps = there.rewrite(fluctuation_step(), CONSTANT_RATE), there.times(noise, eta**2 / B)
    kept = there.times(contracts, 2 * fluctuation(t, m)), there.nonnegative(share**2 * fluctuation(t, m))
    each = le((1 - 2 * GROWTH) * fluctuation(t, m) + eta**2 / B * written * L(t), fluctuation(t + 1, m))
    total = proof.times(proof.total(there.by(each, *steps, *kept), span), read)
    many = proof.times(le(M / 2, last - first + 1), eta**2 / B * read * written * L(t))
    grows = le((1 + 2 * GROWTH) * L(t), L(t + 1))
    yield "one step", (step := proof.by(grows, total, many, proof.nonnegative(GROWTH * sigma**2)))

    small = proof.by(le(GROWTH, sp.S.Half), known.at_most(2 * GROWTH, 1, power=0))
    walk = proof.induction(le(sigma**2 * Exp(GROWTH * u), L(u)), u)
    now, later = Exp(GROWTH * t), Exp(GROWTH * (t + 1))
    slower = proof.times(logs.exp_tangent(GROWTH * (t + 1), GROWTH * t), 1 + 2 * GROWTH)
    rises = proof.by(le(later, (1 + 2 * GROWTH) * now), slower, proof.times(small, 2 * GROWTH * later))
    known_steps = step, proof.times(rises, sigma**2), walk.here.times(walk.hypothesis, 1 + 2 * GROWTH)
    base = proof.by(walk.first, proof.times(logs.exp_zero(), sigma**2), proof.nonnegative(L(0) - sigma**2))
    yield "all steps", (grown := walk.conclude(base, walk.here.by(walk.following, *known_steps)))

    late, reached = proof.given(le(HALF, t)), Exp(GROWTH * T / 3)
    by_half = late.by(
        le(reached, now), logs.exp_order(GROWTH * T / 3, GROWTH * t), late.times(le(T / 3, t), GROWTH)
    )
    scaled = late.times(by_half, written * sigma**2), late.times(late.at(grown, {u: t}), written)
    source = late.by(le(written * sigma**2 * reached, N(t, m)), noise, *scaled)
    total = proof.by(
        le(rhs(weighted_average()) - mean_part(), excess()),
        weighted_average(),
        proof.nonnegative(mean_part()),
    )
    least = known.lower(felt_late(proof, total, source), EXPAND, late_responses(UNIFORM_OUTPUT)["flat"])
    yield "excess", known.at_least(least, goal.lhs)
