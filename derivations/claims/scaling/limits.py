"""No plan does better: lower bounds on the error for every size, batch and rate that does not overshoot."""

from functools import cache

from sgdlaws.derivations.claim import Point, claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.noise_gains import window_average
from sgdlaws.derivations.claims.moments.split import split
from sgdlaws.derivations.claims.scaling.build_up import LONG_ENOUGH
from sgdlaws.derivations.claims.scaling.lower_rates import average_mean_lower, lower_rate, mean_part_below
from sgdlaws.derivations.claims.scaling.phases import at_least_one, by_phase, root_of
from sgdlaws.derivations.claims.scaling.power_law_facts import (
    LAW,
    RANGES,
    any_run,
    at_a_mode,
    backward_size,
    forward_size,
    one_mode,
    rounds,
    started,
    with_approximation,
)
from sgdlaws.derivations.claims.scaling.runaway import GROWTH, OUTRUNS, runaway
from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Exp, Log, Power, Term
from sgdlaws.derivations.lemma import Lemma, Steps, lemma, provided
from sgdlaws.derivations.model.assumptions import JOINT_LOWER
from sgdlaws.derivations.model.exponents import loop_cost, optimum
from sgdlaws.derivations.model.modes import mean_part
from sgdlaws.derivations.model.power_law import (
    APPROXIMATION,
    ENOUGH_NOISE,
    NOISY,
    a,
    approximation,
    b,
    compute,
    lesssim,
    omega,
    rho_b,
    rho_f,
    shortfall,
)
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import UNIFORM_OUTPUT, k
from sgdlaws.derivations.quantity import BACKWARD_ONLY, RUN, UNROUNDED, Run
from sgdlaws.derivations.tactics import Proof, le, lhs, lt, rhs
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.log_forms import log_form, same_order
from sgdlaws.derivations.tactics.orders import Orders
from sgdlaws.derivations.tactics.writing import T, m

POWERS = {"limit-any": 8, "limit-backward": 9, "limit-both": 12}  # of ω, in each constant
SHORT, LONG = le(eta * T, 4 * omega), le(4 * omega, eta * T)


def assumed(run: Run) -> tuple[Term, ...]:
    """The passes of `run` are rounded, and the others may be."""
    problem = *LAW, *UNIFORM_OUTPUT.weights, *RANGES, *rounds(run), *NOISY, APPROXIMATION
    return tuple(dict.fromkeys((*problem, *([JOINT_LOWER] if run == RUN else []))))


def _within_the_error(proof: Proof, least: Theorem) -> Theorem:
    known = least, split(), mean_part_below["any run"], shortfall.definition, proof.positive(approximation)
    return proof.by(le(lhs(least), shortfall()), *known)


EFFECTIVE = compute() / (rho_f() * rho_b())  # what the compute is worth when both passes are rounded


@cache
def any_plan(run: Run) -> Orders:
    known = any_run().given(*assumed(run))
    proof = known.proof
    known = with_approximation(known)
    sizes = [size["small"] for size, on in zip((forward_size, backward_size), run, strict=False) if on != 0]
    whole = proof.by(le(approximation, shortfall()), shortfall.definition, split())
    proof.note(proof.by(lt(0, shortfall()), whole, lt(0, approximation)))
    known = known.knowing(ENOUGH_NOISE, whole, *sizes)
    if run == RUN:
        proof.note(proof.by(lt(0, Log(EFFECTIVE)), at_least_one(known, EFFECTIVE)))
        return known.knowing(at_least_one(known, EFFECTIVE))
    return known


def _long(run: Run) -> Orders:
    known = any_plan(run).given(LONG)
    proof, first = known.proof, known.at_most(eta, 1, power=1)
    proof.note(proof.by(LONG_ENOUGH, proof.times(first, T), LONG, le(4, omega), theory="real"))
    return known


@lemma(
    {
        "short run": provided(lesssim(1, shortfall()), SHORT),
        "bias": provided(lesssim(Power(k, 1 + 2 * a - b) / (eta * T) ** 2, shortfall()), LONG),
        "variance": provided(lesssim(UNIFORM_OUTPUT.rates["variance"], shortfall()), LONG),
    },
    assumed(UNROUNDED),
)
def lower_bounds() -> Steps:
    """A short run has not learned the first mode, and a long one has every lower bound of the table."""
    here = at_a_mode(any_plan(UNROUNDED).given(SHORT, le(m, 1)))
    here = here.knowing(SHORT).knowing(le(1, m, 1), raised=True)
    proof, mean = here.proof, window_average(T)["mean"]
    term = proof.one_term(rhs(mean), m)
    first = here.at_least(
        here.lower(proof.by(le(lhs(term), mean_part()), term, mean), one_mode["target lower"]), 1
    )
    short = any_plan(UNROUNDED).given(SHORT).proof
    yield "short run", _within_the_error(short, short.at(first, {m: 1}))
    long = _long(UNROUNDED).proof
    yield "bias", _within_the_error(long, average_mean_lower())
    yield "variance", _within_the_error(long, lower_rate(UNIFORM_OUTPUT, "variance"))


@cache
def every_plan(run: Run) -> Orders:
    """All that the lower bounds say of the error, whether the run is short or long."""
    known, long = any_plan(run), _long(run)
    short = known.given(SHORT).knowing(lower_bounds["short run"])
    long = long.noting(*started().known).knowing(lower_bounds["bias"], lower_bounds["variance"])
    if run.backward != 0:
        long = long.knowing(_within_the_error(long.proof, lower_rate(UNIFORM_OUTPUT, "backward")))
    if run == RUN:
        long = _with_the_loop(long)
    return known.supposing(SHORT, short).supposing(LONG, long)


def _with_the_loop(known: Orders) -> Orders:
    """Either the loop is slower than the contraction, or the error is large, or g is at most a logarithm."""
    slower, large, small = le(OUTRUNS.rhs, OUTRUNS.lhs), le(1, shortfall()), le(shortfall(), 1)
    fast = known.given(OUTRUNS)
    here = fast.given(small).knowing(small)
    proof, folds = here.proof, GROWTH * T / 3
    most = here.knowing(_within_the_error(proof, runaway())).at_most(Exp(folds), EFFECTIVE)
    power = rhs(most).as_powers_dict()[omega]
    logged = (
        most,
        *same_order(lhs(most), rhs(most)),
        log_form(formal(EFFECTIVE)).equation,
        logs.log_tangent(omega),
    )
    once = proof.times(at_least_one(here, EFFECTIVE), power * omega)
    here = here.knowing(proof.by(le(folds, (1 + power * omega) * Log(EFFECTIVE)), *logged, once))
    fast = fast.supposing(small, here).supposing(large, fast.given(large).knowing(large))
    return known.supposing(OUTRUNS, fast).supposing(slower, known.given(slower).knowing(slower))


def no_better(known: Orders, base: Term, cost: Term, power: int) -> Theorem:
    """⊢ the error ≳ x^(1−b), where x^cost = base. If k ≤ x the bias is that large, and else the noise is."""
    known, size = root_of(known, base, cost)
    known = known.noting(known.proof.at(by_phase(size - Log(k))))
    return known.at_least(shortfall(), Power(base, (1 - b) / cost), power)


def _limit(name: str, words: str, run: Run, base: Term, cost: Term, point: Point, mistake: str) -> Lemma:
    law, power = Power(base, (1 - b) / cost), POWERS[f"limit-{name}"]
    hoped = 1 / compute() if run == UNROUNDED else omega**power * law

    @claim(f"limit-{name}", f"A lower bound on the average's error at any width and constant rate, {words}")
    @lemma(le(law / omega**power, shortfall()), assumed(run))
    @witness(point, false_variant=le(shortfall(), hoped), mistake=mistake)
    def limit() -> Steps:
        yield from lower_bounds.steps.items()
        if run == RUN:
            yield "logarithm", any_plan(run).proof.positive(Log(EFFECTIVE))
            yield "runaway", runaway()
        yield "limit", no_better(every_plan(run), base, cost, power)

    return limit


_ENDLESS = "more bits lower the error without end"
ANY = _limit(
    "any",
    "however it is rounded",
    UNROUNDED,
    compute(),
    optimum(False, False).cost,
    two_modes(),
    "the error falls like 1/compute",
)
BACKWARD = _limit(
    "backward",
    "with backward rounding",
    BACKWARD_ONLY,
    compute() / rho_b(),
    optimum(False, True).cost,
    two_modes(bits=(2, 113)),
    _ENDLESS,
)
BOTH = _limit(
    "both",
    "with both passes rounded",
    RUN,
    EFFECTIVE * Log(EFFECTIVE),
    loop_cost(),
    two_modes(bits=(113, 113)),
    _ENDLESS,
)
CLAIMS = claims_on("limits", ANY, BACKWARD, BOTH)
