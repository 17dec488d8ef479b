"""No plan does better: lower bounds on the error for every size, batch and rate that does not overshoot."""

import sympy as sp

from sgdlaws.derivations.claim import Point, claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.noise import fluctuation_step
from sgdlaws.derivations.claims.bounds.steady import X, learning
from sgdlaws.derivations.claims.scaling.around_the_path import around_the_path
from sgdlaws.derivations.claims.scaling.band_sums import sized
from sgdlaws.derivations.claims.scaling.mode_sums import squared
from sgdlaws.derivations.claims.scaling.output_gains import last_gain_at_least, late_gain, step_weights
from sgdlaws.derivations.claims.scaling.plans import GAPS, really_rounds, undone, with_precisions
from sgdlaws.derivations.claims.scaling.runaway import (
    GROWTH,
    OUTRUNS,
    WRITTEN,
    least_read,
    least_written,
    runaway,
)
from sgdlaws.derivations.claims.scaling.unlearned import (
    ANY_RUN,
    AVERAGE_KEEPS,
    WORTH,
    any_run,
    beyond,
    cost_of_mode,
    from_one_term,
    if_learned,
    learned_mode_gain,
    learning_x,
    least_noise,
    left_alone,
    mean_in_mode,
    mode_by_mode,
    none_worth_learning,
    sizes,
)
from sgdlaws.derivations.kernel import Theorem, formal, formula
from sgdlaws.derivations.kernel.terms import Floor, Max, Power, Term, free, substitute
from sgdlaws.derivations.lemma import Lemma, Steps, lemma
from sgdlaws.derivations.model.assumptions import JOINT_LOWER
from sgdlaws.derivations.model.bands import NORM
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.envelopes import NORM_POWER
from sgdlaws.derivations.model.feedback import d, fluctuation
from sgdlaws.derivations.model.modes import N, mu, norm, q, theta
from sgdlaws.derivations.model.moments import F
from sgdlaws.derivations.model.plans import (
    BACKWARD_COST,
    EXACT_COST,
    forward_scale,
    label_noise,
    last_scale,
    least_error,
    limit_modes,
    limit_scale,
    loop_folds,
    loop_scale,
    x,
)
from sgdlaws.derivations.model.power_law import (
    LONG_ENOUGH,
    SPECTRUM,
    a,
    b,
    compute,
    omega,
    rho_b,
    rho_f,
    shortfall,
)
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, RUN, UNROUNDED, Run
from sgdlaws.derivations.tactics import Proof, eq, le, lhs, lt, over, power_sums, rhs
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.products import Products, log_form, logarithm
from sgdlaws.derivations.tactics.writing import B, M, T, m, s, t, u

Q = sp.Rational
LIMIT, ONE_MODE = le(least_error(x), shortfall()), le(1, x)


def assumed(output: Output, run: Run) -> tuple[Term, ...]:
    """The passes of `run` are rounded, and the others may be."""
    return *ANY_RUN, *output.weights, *really_rounds(run), *([JOINT_LOWER] if run == RUN else [])


def with_scales(known: Products) -> Products:
    """Knowing what each of the limits' constants is at least."""
    proof = known.proof
    scale = [proof.times(le(size, Max(1, 23 / label_noise)), omega**2) for size in (1, 23 / label_noise)]
    least = [proof.by(le(lhs(size), limit_scale()), size, limit_scale.definition) for size in scale]
    least += [
        proof.by(le(size, last_scale()), last_scale.definition) for size in rhs(last_scale.definition).args
    ]
    return known.knowing(*least, loop_scale.definition, forward_scale.definition).knowing(
        le(1, 2), powers=(a, a - 1)
    )


def _either_way(known: Products, least: Theorem, share: Term) -> Theorem:
    """From a lower bound on a mode's noise: it costs its WORTH, whether the average learns it or not."""
    there, slow, fast = known.proof, le(T * X, 1), lt(1, T * X)
    here = known.given(fast).knowing(fast)
    gain = here.proof.at(learned_mode_gain())
    enough = here.shows(le(share * WORTH, lhs(least) * lhs(gain)))
    felt = (
        here.proof.total(here.proof.times(here.proof.at(least, {t: s}), q(s, m)), s),
        here.proof.times(gain, lhs(least)),
    )
    spare = here.proof.nonnegative(mean_in_mode(UNIFORM_OUTPUT)), here.proof.nonnegative(WORTH)
    learned = here.proof.by(le(WORTH, cost_of_mode(UNIFORM_OUTPUT)), enough, *felt, *spare)
    unlearned = there.given(slow)
    return there.cases(left_alone(unlearned, UNIFORM_OUTPUT, unlearned.obvious(slow)), learned, slow, fast)


def _noise_at_least(proof: Proof, size: Term, *facts: Term) -> Theorem:
    spare = map(proof.nonnegative, (label_noise * mu(m), label_noise * d(t, m), mu(m) * F(t)))
    return proof.by(le(size, N(t, m)), least_noise["noise"], *spare, *facts)


def _costs_more(scale: Term, cost: Term, rho: Term = 1) -> Term:
    return le(scale * compute(), rho * Power(x, cost))


@lemma(
    LIMIT,
    assumed(UNIFORM_OUTPUT, UNROUNDED),
    ONE_MODE,
    too_dear=_costs_more(limit_scale(), EXACT_COST),
    context=any_run,
)
def exact_limit(proof: Proof, too_dear: Term) -> Steps:
    """A mode past x needs about xᵃ steps to be learned at all, and about xᵇ samples to be worth learning.
    The compute cannot pay for both that and a width beyond x, so each such mode costs a share of its
    initial risk.
    """
    cases = {}
    for power in (a, b):
        case = eq(Max(a, b), power)
        known = with_scales(beyond(proof.given(case)))
        known = known.knowing(too_dear).noting(known.proof.times(case, logarithm(x)))
        if power == a:
            each = left_alone(known.proof, UNIFORM_OUTPUT, known.shows(le(T * X, 1)))
        else:
            each = _either_way(known, _noise_at_least(known.proof, label_noise * mu(m)), 69 * AVERAGE_KEEPS)
        cases[case] = none_worth_learning(proof.given(case), UNIFORM_OUTPUT, each)
    yield "limit", proof.cases(*cases.values(), *cases)


@lemma(
    LIMIT,
    assumed(UNIFORM_OUTPUT, BACKWARD_ONLY),
    ONE_MODE,
    too_dear=_costs_more(limit_scale(), BACKWARD_COST, rho_b()),
    context=any_run,
)
def backward_limit(proof: Proof, too_dear: Term) -> Steps:
    """Backward noise is the same in every mode, so learning mode m costs a risk of order 4⁻ᵖ mᵃ over the
    compute, however that is shared between width and samples. Past x this is more than learning the mode
    saves.
    """
    known = with_scales(beyond(proof)).knowing(too_dear)
    noise = _noise_at_least(
        known.proof, label_noise * WRITTEN, known.proof.times(least_written(known.proof), label_noise)
    )
    yield "one mode", (each := _either_way(known, noise, 69 * AVERAGE_KEEPS * Q(13, 40)))
    yield "limit", none_worth_learning(proof, UNIFORM_OUTPUT, each)


def _learning_x(proof: Proof, output: Output, too_dear: Term) -> Products:
    here = proof.given(*learning_x(output))
    known = with_scales(sizes(here)).knowing(*learning_x(output), too_dear).knowing(le(x, M), powers=(a,))
    return known.knowing(ONE_MODE, powers=GAPS).knowing(le(x, 1 + x), powers=(b - 1,))


def _learned_by(known: Products, steps: Term, mode: Term, least: Term) -> Theorem:
    """⊢ least/2 ≤ λ, for a `least` that is known to be at most 1 and at most ημ times the steps."""
    proof, pace = known.proof, steps * eta * mu(mode)
    slow = proof.at(learning["at least"], {u: steps, m: mode})
    size, share, y = sp.symbols("size_2 share_2 y_2", real=True)
    facts = le(0, size, 1), le(size, y), le(y, (1 + y) * share)
    half = Proof(*facts).by(le(size / 2, share), *facts, theory="real")
    proof = proof.given().having(slow, known.shows(le(least, 1)), known.shows(le(least, pace)))
    return proof.at(half, {size: least, share: lam(steps, mode), y: pace})


def _first_mode_felt(known: Products, steps: Term, noise: Theorem, least: Term) -> Theorem:
    """⊢ what the last iterate's first mode keeps of a noise that lasts for its last `steps`."""
    proof, late, first = known.proof, (s, T - steps, T - 1), {m: 1}
    spare = proof.nonnegative(eta / B * lam(u, m) * (1 - lam(u, m)))
    gain = proof.by(le(eta / (2 * B) * lam(u, m), late_gain(u)), last_gain_at_least(proof), spare)
    gain = proof.at(gain, {u: steps, **first})
    size, there, term = substitute(lhs(noise), first), proof.inside(*late), q(s, 1) * N(s, 1)
    facts = (
        proof.total(there.times(there.at(noise, {t: s, **first}), q(s, 1)), late),
        proof.times(gain, size),
        proof.times(_learned_by(known, steps, 1, least), size * eta / (2 * B)),
        proof.split(over(s, term), T - steps - 1),
        proof.nonnegative(over((s, 0, T - steps - 1), term)),
    )
    return proof.by(le(size * eta * least / (4 * B), over(s, term)), *facts)


def _spoiled(known: Products, output: Output, noise: Theorem, share: Term = 1) -> Theorem:
    """The limit, from a lower bound on the first mode's noise that is at least `share` times as much."""
    proof = known.proof
    enough = known.shows(le(share * LIMIT.lhs, lhs(noise))), proof.nonnegative(LIMIT.lhs)
    return proof.by(LIMIT, *enough, *from_one_term(proof, output, noise))


@lemma(
    LIMIT,
    assumed(LAST_OUTPUT, UNROUNDED),
    ONE_MODE,
    too_dear=_costs_more(last_scale(), BACKWARD_COST),
    context=any_run,
)
def last_limit(proof: Proof, too_dear: Term) -> Steps:
    """A rate that learns x modes leaves the first mode a variance of order η/B, which the compute cannot
    make small enough.
    """
    known = _learning_x(proof, LAST_OUTPUT, too_dear)
    noise = _first_mode_felt(known, T, _noise_at_least(proof, label_noise * mu(m)), 1 / (3 * omega**2))
    yield "variance", noise
    yield "limit", if_learned(proof, LAST_OUTPUT, _spoiled(known, LAST_OUTPUT, noise))


@lemma(
    LIMIT,
    assumed(LAST_OUTPUT, FORWARD_ONLY),
    ONE_MODE,
    LONG_ENOUGH,
    hard_target=le(b, a),
    too_dear=_costs_more(forward_scale(), 2 * a, rho_f()),
    context=any_run,
)
def last_forward_limit(proof: Proof, too_dear: Term) -> Steps:
    """Learning x modes takes a large rate, and gives the weights a squared norm that grows as a power of x.
    Forward rounding turns that norm into noise, and the last iterate's first mode keeps too much of it.
    """
    known = _learning_x(proof, LAST_OUTPUT, too_dear)
    here, count, steps = known.proof.noting(fluctuation_step["sign"]), Floor(x) + 1, Floor(T / 2)
    least, learned, late = 1 / (9 * omega**2 * Power(2, a)), (m, 1, count), le(T - steps, t)
    there = known.given(late, le(1, m, count))
    there = there.knowing(there.proof.at(SPECTRUM, m), le(T / 3, t)).knowing(le(m, 2 * x), powers=(a,))
    share = squared(there.proof, _learned_by(there, t, m, least))
    sized_share = there.proof.times(share, theta(m) ** 2), there.proof.scaled(sized(NORM), lhs(share)).lower
    each = there.proof.by(
        le(lhs(share) * Power(m, NORM_POWER - 1) / omega**2, theta(m) ** 2 * lam(t, m) ** 2), *sized_share
    )
    later, unit, whole = here.given(late), lhs(share) / omega**2, over(m, rhs(each))
    enough = Products(here).knowing(le(x, count), powers=(NORM_POWER,))
    more = enough.shows(le(Power(x, NORM_POWER), Power(count, NORM_POWER)))
    facts = (
        later.total(each, learned),
        later.times(power_sums.rising_head(count, NORM_POWER), unit),
        later.times(more, unit / NORM_POWER),
        later.split(whole, count),
        later.nonnegative(over((m, count + 1, M), rhs(each)) + over(m, fluctuation(t, m))),
    )
    size = later.by(le(unit * Power(x, NORM_POWER) / NORM_POWER, norm(t)), around_the_path["norm"], *facts)
    yield "norm", size
    reads = least_read(later, size)
    noise = _noise_at_least(later, mu(m) * lhs(reads), later.times(reads, mu(m)))
    noise = _first_mode_felt(known.knowing(le(T / 3, steps)), steps, noise, least)
    yield "forward", noise
    yield "limit", if_learned(proof, LAST_OUTPUT, _spoiled(known, LAST_OUTPUT, noise, Q(65, 64)))


FOLDS = loop_folds(compute())


def with_folds(known: Products) -> Products:
    """Knowing that it takes at least one e-fold to spoil a run."""
    proof = known.proof
    known = with_precisions(known, RUN)
    (size,) = FOLDS.args
    large = known.shows(le(16, size))
    one = proof.by(le(1, FOLDS), large, logs.log_order(16, size), logs.log_product(4, 4), logs.log_chord(4))
    proof.having(one)
    return known.knowing(one)


@lemma(
    LIMIT,
    assumed(UNIFORM_OUTPUT, RUN),
    ONE_MODE,
    too_dear=_costs_more(loop_scale() * FOLDS, 2 * a, rho_f() * rho_b()),
    context=any_run,
)
def loop_limit(proof: Proof, too_dear: Term) -> Steps:
    """Forward rounding turns the slow modes' fluctuation into noise, and backward rounding feeds that noise
    back to them. At a rate that learns x modes this loop grows exponentially, until the first mode alone is
    too noisy.
    """
    with_folds(with_scales(sizes(proof)))
    known = with_folds(_learning_x(proof, UNIFORM_OUTPUT, too_dear))
    here, middle = known.proof, Floor(T / 2)
    known = known.knowing(le(3, 5))
    here.having(known.shows(OUTRUNS), here.by(le(9, T), known.shows(le(480, T**2)), le(1, T), theory="real"))
    yield "runaway", (noise := here.at(runaway(), {t: middle, m: 1}))
    (size,), age = FOLDS.args, T - 1 - middle
    known = known.knowing(le(T / 3, middle), le(T / 3, age))
    grown = known.shows(le(2 * FOLDS, GROWTH * middle))
    known = known.noting(grown, log_form(formal(size)).equation)
    share = squared(here, _learned_by(known, age, 1, 1))
    weight = here.at(step_weights(UNIFORM_OUTPUT)["one step"], {s: middle, m: 1})
    unit = lhs(noise) / (mu(1) * B * T**2)
    facts = here.times(noise, q(middle, 1)), here.times(weight, lhs(noise)), here.times(share, unit)
    felt = here.by(
        le(unit / 4, over(s, q(s, 1) * N(s, 1))), here.one_term(over(s, q(s, 1) * N(s, 1)), middle), *facts
    )
    yield "first mode", felt
    yield "limit", if_learned(proof, UNIFORM_OUTPUT, _spoiled(known, UNIFORM_OUTPUT, felt, Q(117, 40)))


def at_modes(known: Products, limit: Lemma, modes: Term) -> Theorem:
    """The limit at x = `modes`, if what is known shows that so many cost too much."""
    needs = [substitute(need, {x: modes}) for need in limit.given if x in free(formula(need))]
    return known.proof.given().having(*map(known.shows, needs)).at(limit(), {x: modes})


def with_root(known: Products, modes: Term) -> Products:
    """Knowing what `modes` is a root of, and that this is at least 1."""
    base, root = modes.args
    return undone(known, base, 1 / root).knowing(known.shows(le(1, base)), powers=(root,))


def at_root(known: Products, limit: Lemma, modes: Term) -> Theorem:
    """The limit at x = `modes`, a power of something that is at least 1."""
    return at_modes(with_root(known, modes), limit, modes)


def well_trained(output: Output = UNIFORM_OUTPUT) -> Point:
    """A run whose error is not far above the limits."""
    return two_modes(output, steps=12, lr="1/2", batch=2, noise="1/2")


def too_slow(modes: Term) -> Term:
    return le(Power(modes, (1 - b) / (a + b)), shortfall())


TOO_SLOW = "the exponent in the compute is applied to the number of modes"


def _limit(name: str, title: str, output: Output, run: Run, limit: Lemma, modes: Term, *more: Term) -> Lemma:
    @claim(f"limit-{name}", title)
    @lemma(le(least_error(modes), shortfall()), assumed(output, run), more, context=any_run)
    @witness(well_trained(output), false_variant=too_slow(modes), mistake=TOO_SLOW)
    def no_better(proof: Proof) -> Steps:
        """Take for x a number of modes that the compute cannot afford, and sum the tail of the target
        beyond it.
        """
        known = with_precisions(with_scales(sizes(proof)), run)
        if run == RUN:
            known = with_folds(known)
            yield "logarithm", proof.positive(FOLDS)
        yield "bias", mode_by_mode(output)["bias"]
        if output == UNIFORM_OUTPUT:
            yield "variance", learned_mode_gain()
        elif run == FORWARD_ONLY:
            known = known.knowing(le(b - 1, a), le(1, NORM_POWER), below_a_power(proof))
        yield "limit", at_root(known, limit, modes)

    return no_better.prefaced(limit.idea)


def below_a_power(proof: Proof) -> Theorem:
    """⊢ a ≤ 2^(2a)."""
    half = proof.times(logs.log_chord(2), a)
    return proof.by(le(a, Power(2, 2 * a)), logs.log_below_power(2, 2 * a), half)


ANY_MODES = limit_modes(limit_scale() * compute(), EXACT_COST)
BACKWARD_MODES = limit_modes(limit_scale() * compute() / rho_b(), BACKWARD_COST)
LOOP_MODES = limit_modes(loop_scale() * compute() * FOLDS / (rho_f() * rho_b()), 2 * a)
_AVERAGE, _LAST = (
    f"A lower bound on the {x} error at any width and constant rate, "
    for x in ("average's", "last iterate's")
)
ANY = _limit("any", _AVERAGE + "however it is rounded", UNIFORM_OUTPUT, UNROUNDED, exact_limit, ANY_MODES)
BACKWARD = _limit(
    "backward",
    _AVERAGE + "with backward rounding",
    UNIFORM_OUTPUT,
    BACKWARD_ONLY,
    backward_limit,
    BACKWARD_MODES,
)
BOTH = _limit("both", _AVERAGE + "with both passes rounded", UNIFORM_OUTPUT, RUN, loop_limit, LOOP_MODES)
CLAIMS = claims_on(
    "limits",
    ANY,
    BACKWARD,
    BOTH,
    _limit(
        "last",
        _LAST + "however it is rounded",
        LAST_OUTPUT,
        UNROUNDED,
        last_limit,
        limit_modes(last_scale() * compute(), BACKWARD_COST),
    ),
    _limit(
        "last-forward",
        _LAST + "with forward rounding",
        LAST_OUTPUT,
        FORWARD_ONLY,
        last_forward_limit,
        limit_modes(forward_scale() * compute() / rho_f(), 2 * a),
        LONG_ENOUGH,
        le(b, a),
    ),
)
