"""If every rate in the table is at most δ times that of the bias, the error is a constant times the bias."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.claims.bounds.growth import folds
from sgdlaws.derivations.claims.scaling.feedback import read, written
from sgdlaws.derivations.claims.scaling.mode_sums import with_signs
from sgdlaws.derivations.claims.scaling.power_law_facts import (
    LAWFUL_RUN,
    evenly,
    modes_learned,
    narrow_above,
    trace_size,
)
from sgdlaws.derivations.claims.scaling.upper_rates import excess_upper
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma, provided
from sgdlaws.derivations.model import envelopes as env
from sgdlaws.derivations.model import plans
from sgdlaws.derivations.model import rate_bounds as rb
from sgdlaws.derivations.model.envelopes import NORM_POWER, k, q
from sgdlaws.derivations.model.feedback import BACKWARD_COST, FORWARD_COST
from sgdlaws.derivations.model.modes import trace
from sgdlaws.derivations.model.plans import APPROXIMATION, PROBLEM, RESIDUAL, safe_share, trace_bound, z
from sgdlaws.derivations.model.power_law import (
    GENTLE_RATE,
    NEARLY,
    a,
    approximation,
    b,
    omega,
    rho_b,
    rho_f,
    shortfall,
)
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import BIAS_RATE, LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.model.schedules import MOST_ALPHA
from sgdlaws.derivations.quantity import RUN, phi, psi, sigma
from sgdlaws.derivations.tactics import Proof, le, lhs, lt, power_sums, rhs
from sgdlaws.derivations.tactics.products import Products
from sgdlaws.derivations.tactics.writing import B, M, T

SWITCHES = (le(phi**2, 1), le(psi**2, 1))
STEP, HALF = eta / B, sp.S.Half
error = sp.Symbol("error", real=True)


def if_rounded(switch: Term, condition: Term) -> Term:
    """The condition, unless the switch is off."""
    return le(switch**2 * condition.lhs, switch**2 * condition.rhs)


NARROW = tuple(
    if_rounded(switch, narrow_above(x)) for switch, x in zip((phi, psi), rb.SPREADS.values(), strict=True)
)


def gentle(allowed_folds: Term = 1) -> dict[Term, Term]:
    """The conditions that keep the gain below ½, each by the passes that need it."""
    loop = 16 * rho_f() * rho_b() * STEP * eta * T / M
    return {
        sp.S.One: le(STEP, safe_share()),
        phi: le(4 * rho_f(), 1),
        psi: le(4 * rho_b(), 1),
        phi * psi: le(loop, safe_share() * allowed_folds),
    }


def cheap(output: Output, most: Term) -> dict[Term, Term]:
    """The conditions that the noise of the labels, of each pass and of both costs at most so much."""
    forward, flat = 4 * rho_f() * Power(k, NORM_POWER) / M, 4 * rho_b() * output.flat / M
    sizes = {sp.S.One: output.shaped, phi: forward * output.shaped, psi: flat, phi * psi: forward * flat}
    return {switch: le(size, most) for switch, size in sizes.items()}


def switched_on(conditions: dict[Term, Term]) -> tuple[Term, ...]:
    return tuple(if_rounded(*pair) for pair in conditions.items())


_CONVERGES = lt(0, q), lt(q, 2 * a)


@lemma(
    {
        "head": provided(le(env.head_most(q), (1 + 1 / q) * Power(k, q)), lt(0, q)),
        "tail": provided(le(env.tail_most(q), (1 + 1 / q) * Power(k, -q)), lt(0, q)),
        "learned": provided(le(env.learned_most(q), plans.learned_constant(q) * Power(k, q)), _CONVERGES),
        "averaged": provided(le(env.averaged_most(q), env.learned_most(q)), _CONVERGES),
        "path": le(env.lasting_risk() + env.fading_risk(), plans.path_constant() * BIAS_RATE),
        "settled": le(env.settled(), STEP),
        "spread": le(env.spread_most(), omega * (2 + 1 / (a - 1)) * STEP * k),
        "trace": le(omega * trace(), trace_bound()),
        "forward": provided(le(rb.A_most(), MOST_ALPHA * trace_bound() * phi**2 * rho_f() / M), NARROW),
        "backward": provided(le(rb.d_most(), MOST_ALPHA * trace_bound() * psi**2 * rho_b() / M), NARROW),
    },
    LAWFUL_RUN,
    context=with_signs,
)
def simply(proof: Proof, goal: Goals) -> Steps:
    """Drop the smaller terms of each closed form, so that what is left is a constant times a power of the
    number of learned modes.
    """
    here, known = proof.given(lt(0, q)), Products(proof).knowing(le(1, k), modes_learned["power"])
    yield "head", (head := here.by(goal["head"], env.head_most.definition, power_sums.head_simply(k, q)))
    largest = known.shows(le(Power(k, -q - 1), Power(k, -q))), here.nonnegative(Power(M, -q) / q)
    yield "tail", (tail := here.by(goal["tail"], env.tail_most.definition, *largest))

    def scaled(context: Proof, part: Theorem, power: Term, factor: Term, size: Term) -> list[Theorem]:
        """⊢ factor · the closed form ≤ (1 + 1/power) · size, in two facts."""
        plain = Power(k, power if part is head else -power)
        smaller = Products(context, known.known).shows(le(factor * plain, size))
        return [context.times(context.at(part, {q: power}), factor), context.times(smaller, 1 + 1 / power)]

    here, slack = here.given(lt(q, 2 * a)), omega**2
    facts = (
        here.times(head, slack),
        *scaled(here, tail, 2 * a - q, slack * Power(k, a) ** 2, slack * Power(k, q)),
    )
    yield "learned", here.by(goal["learned"], env.learned_most.definition, *facts)
    spare = here.nonnegative(slack * Power(k, a) ** 2 * env.tail_most(2 * a - q))
    defined = env.averaged_most.definition, env.learned_most.definition
    yield "averaged", here.by(goal["averaged"], *defined, spare)

    known = known.knowing(NEARLY, proof.by(le(1, 2 - eta * omega), GENTLE_RATE))
    facts = (
        *scaled(proof, tail, b - 1, omega, slack * BIAS_RATE),
        *scaled(proof, head, NORM_POWER, slack / (2 - eta * omega) / (eta * T), slack * BIAS_RATE),
        proof.times(plans.path_constant.definition, BIAS_RATE),
    )
    yield "path", proof.by(goal["path"], env.lasting_risk.definition, env.fading_risk.definition, *facts)
    settled = proof.by(
        goal["settled"], env.settled.definition, known.shows(le(STEP / (2 - eta * omega), STEP))
    )
    yield "settled", settled
    facts = (
        proof.times(settled, k),
        proof.times(NEARLY, STEP * k),
        *scaled(proof, tail, a - 1, omega * STEP * Power(k, a), omega * STEP * k),
    )
    yield "spread", proof.by(goal["spread"], env.spread_most.definition, *facts)
    size = proof.by(goal["trace"], proof.scaled(trace_size(), omega).upper, trace_bound.definition)
    yield "trace", size
    here = proof.given(*NARROW)
    passes = ("forward", rb.A_most, phi, rho_f()), ("backward", rb.d_most, psi, rho_b())
    for (label, quantity, switch, rho), even in zip(passes, NARROW, strict=True):
        facts = here.times(even, MOST_ALPHA * rho), here.times(size, MOST_ALPHA * switch**2 * rho / M)
        yield label, here.by(goal[label], quantity.definition, *facts)


def plain_gain(unit: Term, allowed_folds: Term) -> Term:
    """The gain, if a mode settles at `unit` and the loop may grow by so many e-folds."""
    loop = FORWARD_COST * BACKWARD_COST * rb.A_most() * rb.d_most() * M * rb.WALK / allowed_folds
    return unit * (2 * trace() + FORWARD_COST * M * (rb.A_most() + rb.d_most())) + loop


@lemma(
    le(plain_gain(STEP, folds), HALF),
    LAWFUL_RUN,
    NARROW,
    SWITCHES,
    switched_on(gentle(folds)),
    some=lt(0, folds),
    context=with_signs,
)
def half_gain(proof: Proof, goal: Goal) -> Steps:
    """Each term of the gain is a constant times one of the quantities that the conditions keep small. The
    safe share δ is chosen so that they add up to at most ½.
    """
    small, forward, backward, loop = switched_on(gentle(folds))
    size, delta = trace_bound(), safe_share()
    most = proof.upper(goal.lhs, simply["forward"], simply["backward"])
    both = proof.by(le(phi**2 * psi**2, 1), *SWITCHES, theory="real")
    passes = FORWARD_COST * MOST_ALPHA * size * STEP / 4
    looped = FORWARD_COST * BACKWARD_COST * MOST_ALPHA**2 * size**2 / 16
    facts = (
        *(proof.times(fact, passes) for fact in (forward, backward, *SWITCHES)),
        proof.times(proof.by(le(trace(), size), simply["trace"], proof.times(NEARLY, trace())), STEP),
        proof.times(small, size),
        proof.times(loop, looped / folds),
        proof.times(both, looped * delta),
        proof.times(safe_share.definition, size * (size + 42)),
        proof.times(proof.inverse(size + 42), 8),
        proof.nonnegative(delta * size**2),
    )
    yield "gain", proof.by(goal, most, *facts)


def all_gains(output: Output) -> Term:
    shaped, flat = rb.EARLY_GAINS if output == UNIFORM_OUTPUT else rb.RESPONSES[output].gains
    return shaped + written(RUN) * flat


def all_noise(path: Term) -> Term:
    return sigma**2 + path + read(RUN) * env.learned_most(NORM_POWER)


@cache
def noise_cost(output: Output) -> Lemma:
    @lemma(
        le(all_noise(z) * all_gains(output), plans.noise_constant(output, z) * error),
        LAWFUL_RUN,
        NARROW,
        PROBLEM,
        switched_on(cheap(output, error)),
        some=le(0, z),
        context=with_signs,
    )
    def at_most(proof: Proof, goal: Goal) -> Steps:
        """The noise is a label part plus a forward part, and its gain is a plain part plus a backward part.
        Multiply out: each of the four products is assumed to be small.
        """
        (shaped, flat), size = plans.GAIN_CONSTANTS[output], trace_bound()
        few = Products(proof).knowing(le(1, M), powers=(b - 1,)).shows(le(Power(M, 1 - b), 1))
        labels = plans.label_noise + omega / (b - 1) + z
        noise = proof.by(le(sigma**2 + z, labels), RESIDUAL, APPROXIMATION, proof.times(few, omega / (b - 1)))
        forward = sp.Rational(7, 25) * size * plans.learned_constant(NORM_POWER)
        reads = 4 * phi**2 * rho_f() * Power(k, NORM_POWER) / M
        norm = proof.upper(
            all_noise(z) - sigma**2 - z, simply["forward"], proof.at(simply["learned"], {q: NORM_POWER})
        )
        noise = proof.by(
            le(all_noise(z), labels + forward * reads), noise, norm, proof.nonnegative(forward * reads)
        )
        yield "noise", noise
        if output == LAST_OUTPUT:
            whole = proof.by(le(trace(), size), simply["trace"], proof.times(NEARLY, trace()))
            sums = [simply["spread"], simply["settled"], whole]
        else:
            sums = [proof.at(simply["learned"], {q: power}) for power in (1, 1 + a)]
        backward, writes = sp.Rational(7, 50) * size * flat, 4 * psi**2 * rho_b() * output.flat / M
        gains = proof.upper(all_gains(output), simply["backward"], *sums)
        spare = proof.nonnegative(backward * writes)
        gains = proof.by(le(all_gains(output), shaped * output.shaped + backward * writes), gains, spare)
        yield "gains", gains
        sizes = labels * shaped, forward * shaped, labels * backward, forward * backward
        each = (proof.times(*pair) for pair in zip(switched_on(cheap(output, error)), sizes, strict=True))
        scaled = proof.times(noise, all_gains(output)), proof.times(gains, rhs(noise))
        yield "product", proof.by(goal, *scaled, *each)

    return at_most


@cache
def mean_cost(output: Output) -> Lemma:
    @lemma(
        le(
            approximation + rb.RESPONSES[output].mean_most,
            (omega / (b - 1) + plans.MEAN_CONSTANT) * BIAS_RATE,
        ),
        LAWFUL_RUN,
        APPROXIMATION,
        context=with_signs,
    )
    def at_most(proof: Proof, goal: Goal) -> Steps:
        """The approximation error and the risk of the mean output are each at most a constant times the
        bias's power of the number of learned modes.
        """
        known = Products(proof).knowing(le(k, M), powers=(b - 1,)).knowing(modes_learned["power"], NEARLY)
        rise, rates = NORM_POWER + a, omega**3 / (eta * T) ** 2
        facts = (
            proof.times(known.shows(le(Power(M, 1 - b), BIAS_RATE)), omega / (b - 1)),
            proof.times(proof.at(simply["tail"], {q: b - 1}), omega),
            proof.times(known.shows(le(omega, omega**3)), (1 + 1 / (b - 1)) * BIAS_RATE),
            proof.times(proof.at(simply["head"], {q: rise}), rates),
            proof.times(known.shows(le(rates * Power(k, rise), omega**3 * BIAS_RATE)), 1 + 1 / rise),
            proof.nonnegative(rates * env.head_most(rise)),
        )
        yield "mean", proof.by(goal, APPROXIMATION, env.lasting_risk.definition, *facts)

    return at_most


def doubled(proof: Proof, gain: Theorem) -> Theorem:
    """From γ ≤ ½, conclude 1/(1 − γ) ≤ 2."""
    return proof.by(le(1 / (1 - lhs(gain)), 2), gain, theory="real")


@cache
def affordable(output: Output) -> Lemma:
    """With any z for the mean path's share of the noise."""
    path = le(plans.PATH_COUNTS[output] * plans.path_constant() * BIAS_RATE, z)

    @lemma(
        {
            "gain": le(rb.feedback(), HALF),
            "error": le(shortfall(), plans.NEARLY_ALL * plans.PLAN_CONSTANTS[output](z) * BIAS_RATE),
        },
        LAWFUL_RUN,
        evenly(RUN),
        NARROW,
        output.weights,
        PROBLEM,
        SWITCHES,
        switched_on(gentle()),
        switched_on(cheap(output, safe_share() * BIAS_RATE)),
        path,
        context=with_signs,
    )
    def within_the_law(proof: Proof, goal: Goals) -> Steps:
        """The conditions keep the gain below ½, so feedback at most doubles the noise. They also keep the
        cost of each noise below a multiple of the bias, so the whole error is a constant times the bias.
        """
        settles = proof.times(simply["settled"], 2 * trace() + FORWARD_COST * M * (rb.A_most() + rb.d_most()))
        gain = proof.by(goal["gain"], rb.feedback.definition, settles, proof.at(half_gain(), {folds: 1}))
        yield "gain", gain
        proof.having(gain, proof.by(le(0, z), path, proof.nonnegative(path.lhs)))
        excess, twice = proof.at(excess_upper(output, RUN)()), doubled(proof, gain)
        sources, room = rb.mean_path_sources(RUN), 1 / (1 - rb.feedback())
        shaped = sources.shaped + sources.fading_shaped
        facts = [
            proof.times(simply["path"], plans.PATH_COUNTS[output]),
            path,
            proof.nonnegative(env.lasting_risk()),
        ]
        if output == LAST_OUTPUT:
            shaped, lesser = shaped + sources.fading, []
            facts.append(proof.times(twice, sources.fading_shaped))
        else:
            lesser = [
                proof.times(proof.at(simply["averaged"], {q: power}), size * sources.shaped * room / (B * T))
                for power, size in ((1, 1), (1 + a, written(RUN)))
            ]
        noise = proof.by(le(shaped, all_noise(z)), *facts)
        felt = (
            proof.times(noise, room * all_gains(output)),
            proof.times(twice, all_noise(z) * all_gains(output)),
        )
        cost = proof.at(noise_cost(output)(), {error: safe_share() * BIAS_RATE})
        constant = proof.times(plans.PLAN_CONSTANTS[output].definition, BIAS_RATE)
        known = shortfall.definition, excess, *lesser, *felt, cost, mean_cost(output)(), constant
        yield "error", proof.by(goal["error"], *known)

    return within_the_law
