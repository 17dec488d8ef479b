"""The upper half of the table of rates: put the size of each sum into the proved bounds."""

from functools import cache

import sympy as sp

from sgdlaws.derivations.claims.bounds.closed_form import WINDOW_BIAS, constant_rate_path, fed_bias
from sgdlaws.derivations.claims.bounds.interaction import (
    Y_cross,
    cross_upper,
    flat_source,
    one_pass_is_stable,
    shaped_source,
)
from sgdlaws.derivations.claims.bounds.last_bias import last_bias
from sgdlaws.derivations.claims.bounds.matched import unit_response_sign
from sgdlaws.derivations.claims.bounds.noise_gains import last_iterate, window_average
from sgdlaws.derivations.claims.bounds.steady import (
    X,
    by_the_end,
    learning,
    plain_gain,
    steady_excess,
    steady_variance,
    with_constant_bits,
)
from sgdlaws.derivations.claims.bounds.steady_rounding import steady_rounding
from sgdlaws.derivations.claims.moments.averaging import squared_norm
from sgdlaws.derivations.claims.scaling.build_up import noise_gains
from sgdlaws.derivations.claims.scaling.mode_sums import STEP, sum_at_most, sums_lower, sums_upper
from sgdlaws.derivations.claims.scaling.power_law_facts import (
    LAW,
    RUN_OF,
    STARTED,
    TERMS,
    backward_size,
    forward_size,
    noisy,
    one_pass,
    pass_sizes,
    rounding_in,
    rounds,
    started,
)
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Power, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma
from sgdlaws.derivations.model import closed_forms as cf
from sgdlaws.derivations.model.assumptions import CONSTANT_BITS
from sgdlaws.derivations.model.closed_forms import lam, noise_gain, plain_gamma, saturation
from sgdlaws.derivations.model.feedback import A, d, fluctuation, gain, nu
from sgdlaws.derivations.model.modes import mean_part, mu, norm, theta
from sgdlaws.derivations.model.moments import bias, excess
from sgdlaws.derivations.model.power_law import NOISY, a, b, lesssim, rho_f
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import (
    BACKWARD_NOISE,
    BIAS_RATE,
    FORWARD_NOISE,
    GAIN_RATE,
    LAST_OUTPUT,
    NORM_RATE,
    Output,
    k,
    loop_gain,
)
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, RUN, UNROUNDED, Run, sigma, switched
from sgdlaws.derivations.tactics import le, lhs, over, rhs
from sgdlaws.derivations.tactics.orders import EXPAND, Orders
from sgdlaws.derivations.tactics.writing import M, T, m, t, u

MEAN_FORWARD = rho_f() * Power(k, 1 + a - b) / M  # f on the mean path
_LOOP_NOISE = loop_gain() * sigma**2


def comfortably_small_steps(run: Run = RUN) -> Term:
    """The step-size condition with room to spare, so that the constants do not depend on the rate."""
    return le(plain_gamma(run=run), sp.S.Half)


def stable_run(run: Run) -> tuple[Term, ...]:
    """What `stable` assumes."""
    return *LAW, STARTED, *rounds(run), *NOISY, comfortably_small_steps(run)


def sized(known: Orders, source: Term, *facts: Term, run: Run, unfold: tuple[Term, ...] = ()) -> Theorem:
    """Bound `source` by a positive term. The `facts` go first, then those on the passes and the sums."""
    proof = known.proof
    off = [proof.equal(x, 0, A, d) for x in (A(0, run=UNROUNDED), d(0, m, run=UNROUNDED))]
    written = proof.rewrite(source, *unfold, nu, gain, *off)
    passes = [size["upper"] for size in pass_sizes(run)]
    return known.upper(written, *facts, *passes, EXPAND, *sums_upper.steps.values())


def _slack(known: Orders, run: Run) -> Theorem:
    """⊢ 1/(1 − γ̂) ≤ 2."""
    return known.proof.by(le(1 / (1 - plain_gamma(run=run)), 2), comfortably_small_steps(run), theory="real")


@cache
def gain_upper(run: Run) -> Theorem:
    @lemma(lesssim(plain_gamma(run=run), GAIN_RATE if run == RUN else STEP), LAW, STARTED, rounds(run))
    def at_most(goal: Goal) -> Steps:
        known = rounding_in(run)
        upper = known.at_most(sized(known, plain_gamma(run=run), run=run, unfold=(plain_gamma,)), goal.rhs)
        yield "upper", upper

    return at_most()


@lemma(lesssim(GAIN_RATE, plain_gamma()), LAW, STARTED, rounds(RUN))
def gain_lower() -> Steps:
    known = rounding_in(RUN)
    whole = known.proof.simplify(plain_gamma(), plain_gamma, gain, nu)
    facts = forward_size["largest"], backward_size["lower"], EXPAND, *sums_lower.steps.values()
    yield "lower", known.at_least(known.lower(whole, *facts), GAIN_RATE)


@cache
def stable(run: Run) -> Orders:
    """Under the step-size condition, which with both passes rounded says that g ≲ 1."""
    known = noisy(run).given(comfortably_small_steps(run))
    if run != RUN:
        return known
    return known.knowing(
        known.proof.by(le(lhs(gain_lower()), sp.S.Half), gain_lower(), comfortably_small_steps())
    )


def L_rate(run: Run) -> Term:
    return sigma**2 + (MEAN_FORWARD if run.forward != 0 else 0)


@cache
def L_path_upper(run: Run) -> Theorem:
    @lemma(lesssim(cf.L_path(run=run), L_rate(run)), LAW, STARTED, rounds(run), NOISY)
    def at_most(goal: Goal) -> Steps:
        known = noisy(run)
        most = sized(known, cf.L_path(run=run), run=run, unfold=(cf.L_path, cf.learned_norm))
        yield "upper", known.at_most(most, goal.rhs)

    return at_most()


@cache
def noise_sizes(run: Run) -> Lemma:
    """The sizes of the effective noise and of the two noises that rounding makes."""
    sizes = {"effective noise": lesssim(cf.L_worst(run=run), L_rate(run))}
    if run.forward != 0:
        sizes["f"] = lesssim(cf.worst_F(run=run), FORWARD_NOISE + (_LOOP_NOISE if run == RUN else 0))
    if run in (FORWARD_ONLY, BACKWARD_ONLY):
        size = FORWARD_NOISE if run == FORWARD_ONLY else sigma**2 * BACKWARD_NOISE * STEP * k
        sizes["shaped noise"] = lesssim(cf.worst_forward(run=run), size)

    @lemma(sizes, stable_run(run))
    def at_most(goal: Goals) -> Steps:
        known = stable(run)
        slack = _slack(known, run)

        def most(label: str, quantity: Term, *facts: Term) -> Theorem:
            unfold = quantity, cf.learned_norm, cf.worst_backward
            return known.at_most(
                sized(known, goal[label].lhs, *facts, run=run, unfold=unfold), goal[label].rhs
            )

        yield "effective noise", (L := most("effective noise", cf.L_worst, slack, L_path_upper(run)))
        if "f" in goal:
            yield "f", (f := most("f", cf.worst_F, L))
        else:
            f = known.proof.equal(cf.worst_F(run=run), 0, cf.worst_F, A)
        if "shaped noise" in goal:
            yield "shaped noise", most("shaped noise", cf.worst_forward, slack, f, L)

    return at_most


@cache
def responses(output: Output) -> Lemma:
    """What the output makes of noise with the spectrum of the data, and of flat noise."""

    @lemma(
        {
            "shaped": lesssim(over(m, mu(m) * noise_gain(m)), output.shaped),
            "flat": lesssim(over(m, noise_gain(m)), output.flat),
        },
        LAW,
        STARTED,
        output.weights,
    )
    def at_most(goal: Goals) -> Steps:
        proof, last = started().proof.given(*output.weights), output == LAST_OUTPUT
        for name, weight, rise, cut in (
            ("shaped", mu(m), 1, 1 if last else k),
            ("flat", 1, 1 if last else 1 + a, k),
        ):
            most = sum_at_most(lesssim(over(m, weight * output.noise_gain), goal[name].rhs), rise, a - 1, cut)
            total = proof.total(proof.times(noise_gains(output)["upper"], weight), m)
            yield name, proof.by(le(lhs(total), rhs(most)), total, most)

    return at_most


@lemma(lesssim(cf.path_risk(), BIAS_RATE), LAW, STARTED)
def path_upper() -> Steps:
    """The time average of r on the mean path, which bounds the mean part of either output."""
    known = started()
    yield "path", known.at_most(sized(known, cf.path_risk.definition, run=UNROUNDED), BIAS_RATE)


@cache
def mean_upper(output: Output) -> Theorem:
    @lemma(lesssim(mean_part(), BIAS_RATE), LAW, STARTED, output.weights)
    def at_most() -> Steps:
        proof, share = started().proof.given(*output.weights), lam(T, m)
        fast, slow = (proof.at(learning[name], {u: T}) for name in ("at most", "at least"))
        if output == LAST_OUTPUT:
            left = proof.nonnegative(T * X * share * (1 - share))
            each = proof.by(le(T * X * (1 - share) ** 2, share), slow, left)
            mean = last_iterate["mean"]
        else:
            each, mean = proof.times(fast, share / (T * X)), window_average(T)["mean"]
        total = proof.total(proof.times(each, theta(m) ** 2 / (eta * T)), m)
        facts = mean, total, cf.path_risk.definition, path_upper()
        yield "upper", proof.by(le(mean_part(), rhs(path_upper())), *facts)

    return at_most()


@cache
def upper_rate(output: Output, term: str) -> Theorem:
    run, noise = RUN_OF[term], () if term == "bias" else NOISY

    @lemma(
        lesssim(TERMS[term](), output.rates[term]),
        LAW,
        STARTED,
        output.weights,
        rounds(run),
        noise,
        comfortably_small_steps(run),
    )
    def at_most(goal: Goal) -> Steps:
        known = rounding_in(run).given(comfortably_small_steps(run)) if term == "bias" else stable(run)
        known = known.given(*output.weights)
        proof, felt = known.proof, responses(output).steps.values()
        if term == "bias" and output == LAST_OUTPUT:
            most = known.upper(proof.links(last_bias()).upper, _slack(known, run), path_upper())
        elif term == "bias":
            start = proof.by(
                le(bias(), mean_part() + fed_bias(T)), WINDOW_BIAS[T](), window_average(T)["mean"]
            )
            learned = sum_at_most(lesssim(over(m, lam(T, m) ** 2), k), 1, a - 1)
            facts = _slack(known, run), path_upper(), mean_upper(output), learned
            most = known.upper(proof.rewrite(start, cf.dimension), *facts)
        elif term == "variance":
            most = known.upper(steady_variance["upper"], _slack(known, run), *felt)
        elif term == "cross":
            sources = cross_noise_sizes.steps.values()
            most = known.upper(sized(known, cross_upper(), *sources, run=run), *felt)
        else:
            start = proof.upper(one_pass(proof, term), proof.at(steady_rounding["upper"], switched(run)))
            sizes = noise_sizes(run)["shaped noise"], noise_sizes(run)["effective noise"]
            most = known.upper(sized(known, start, *sizes, run=run, unfold=(cf.worst_backward,)), *felt)
        yield "upper", known.at_most(most, goal.rhs)

    return at_most()


@lemma(
    {
        "shaped source": lesssim(shaped_source(), _LOOP_NOISE),
        "flat source": lesssim(flat_source(), FORWARD_NOISE + _LOOP_NOISE),
        "feedback": lesssim(
            Y_cross(), _LOOP_NOISE + (BACKWARD_NOISE * STEP * k + loop_gain()) * FORWARD_NOISE
        ),
    },
    stable_run(RUN),
)
def cross_noise_sizes(goal: Goals) -> Steps:
    known = stable(RUN).given()
    proof = known.proof
    for smaller in one_pass_is_stable.steps.values():
        proof.note(proof.by(le(lhs(smaller), sp.S.Half), smaller, comfortably_small_steps()))
    alone = [
        proof.at(noise_sizes(run)[name])
        for run in (FORWARD_ONLY, BACKWARD_ONLY)
        for name in ("shaped noise", "effective noise")
    ]
    found: list[Theorem] = []
    for (name, size), quantity in zip(goal.items(), (shaped_source, flat_source, Y_cross), strict=True):
        facts = _slack(known, RUN), *alone, noise_sizes(RUN)["f"], *found
        most = sized(known, size.lhs, *facts, run=RUN, unfold=(quantity, cf.worst_backward))
        yield name, (most := known.at_most(most, size.rhs))
        found.append(most)


@cache
def excess_upper(output: Output, run: Run) -> Theorem:
    """⊢ excess ≲ the bias plus the effective noise times what the output makes of each kind of noise."""
    flat = BACKWARD_NOISE * output.flat if run.backward != 0 else 0

    @lemma(
        lesssim(excess(run=run), BIAS_RATE + L_rate(run) * (output.shaped + flat)),
        stable_run(run),
        output.weights,
        CONSTANT_BITS,
    )
    def at_most() -> Steps:
        known = stable(run).given(*output.weights, *CONSTANT_BITS)
        if run == UNROUNDED:
            with_constant_bits(known.proof)
        start = known.proof.at(steady_excess["upper"], switched(run))
        most = sized(known, start, noise_sizes(run)["effective noise"], mean_upper(output), run=run)
        yield "upper", known.upper(most, *responses(output).steps.values())

    return at_most()


@lemma(lesssim(norm(t), NORM_RATE), stable_run(RUN))
def norm_upper() -> Steps:
    known = stable(RUN).given()
    proof = known.proof
    proof.note(unit_response_sign())
    parts = over(m, theta(m) ** 2 * lam(t, m) ** 2 + fluctuation(t, m))
    parts = proof.equal(norm(t), parts, squared_norm(), fluctuation, constant_rate_path["left"])
    response = proof.equal(plain_gain["response"], nu(0, m) * saturation(m), saturation)
    most = known.upper(
        parts,
        by_the_end(proof),
        steady_rounding["fluctuation"],
        noise_sizes(RUN)["effective noise"],
        response,
    )
    yield "upper", known.at_most(sized(known, most, run=RUN), NORM_RATE)
