"""What the proofs of the rates start from: the power laws, as facts about logarithms."""

from functools import cache

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT
from sgdlaws.derivations.claims.bounds.steady import learning, steady, with_constant_bits
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Disj, Imp, Log, Power, Term
from sgdlaws.derivations.lemma import Goals, Lemma, Steps, lemma
from sgdlaws.derivations.model.assumptions import (
    CONSTANT_BITS,
    CONSTANT_FORWARD_BITS,
    ORTHONORMAL,
    SAWTOOTH_RANGES,
)
from sgdlaws.derivations.model.closed_forms import NO_MODE_OVERSHOOTS, lam
from sgdlaws.derivations.model.feedback import A, d, largest_alpha
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.modes import mu, theta
from sgdlaws.derivations.model.moments import (
    alpha,
    alpha_f,
    backward,
    bias,
    cross,
    forward,
    rounding,
    variance,
)
from sgdlaws.derivations.model.power_law import (
    APPROXIMATION,
    BACKWARD_ALPHA,
    ENOUGH_NOISE,
    EXPONENTS,
    FORWARD_ALPHA,
    GAPS,
    LARGE_OMEGA,
    MIXING,
    NOISY,
    POWER_LAW,
    SPECTRUM,
    TARGET,
    AlphaRange,
    a,
    approximation,
    b,
    compute,
    learned_modes,
    lesssim,
    omega,
    rho_b,
    rho_f,
)
from sgdlaws.derivations.model.process import backward_bits, eta, forward_bits
from sgdlaws.derivations.model.rates import k, loop_gain, norm_rate
from sgdlaws.derivations.quantity import (
    BACKWARD_ONLY,
    FORWARD_ONLY,
    RUN,
    UNROUNDED,
    Quantity,
    Run,
    phi,
    psi,
    switched,
)
from sgdlaws.derivations.tactics import Proof, eq, le, lt
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.log_forms import same_order
from sgdlaws.derivations.tactics.orders import Orders, orders
from sgdlaws.derivations.tactics.writing import B, M, T, j, m, t, u

LAW = (*CONSTANT, *POWER_LAW)
STARTED = le(1, eta * T)  # the first mode is learned
RANGES = (*SAWTOOTH_RANGES, *CONSTANT_BITS)
FORWARD_ROUNDS = (eq(phi, 1), MIXING, *FORWARD_ALPHA)
BACKWARD_ROUNDS = (eq(psi, 1), MIXING, *BACKWARD_ALPHA)
TERMS = {"bias": bias, "variance": variance, "forward": forward, "backward": backward, "cross": cross}
RUN_OF = {
    "bias": UNROUNDED,
    "variance": UNROUNDED,
    "forward": FORWARD_ONLY,
    "backward": BACKWARD_ONLY,
    "cross": RUN,
}


def one_pass(proof: Proof, term: str) -> Theorem:
    """⊢ the forward or the backward term is the rounding variance of the run that rounds only that pass."""
    run = RUN_OF[term]
    alone = proof.at(rounding.definition, switched(run))
    return proof.by(eq(TERMS[term](), rounding(run=run)), TERMS[term].definition, alone)


def rounds(run: Run) -> tuple[Term, ...]:
    """What is assumed of the passes that `run` rounds."""
    passes = (FORWARD_ROUNDS if run.forward != 0 else ()) + (BACKWARD_ROUNDS if run.backward != 0 else ())
    return tuple(dict.fromkeys((*RANGES, *passes))) if passes else ()


def with_exponents(proof: Proof) -> Orders:
    """The facts about ω, a and b alone."""
    known = orders(proof, omega, *GAPS).knowing(le(1, 2), raised=True).knowing(*LARGE_OMEGA)
    return known.noting(proof.by(le(1, 2 * Log(2)), logs.log_chord(2)))


@cache
def _exponents() -> Orders:
    return with_exponents(Proof(*EXPONENTS, *LARGE_OMEGA))


@cache
def any_run() -> Orders:
    """A power law and a constant rate that does not overshoot, however short the run."""
    proof = steady(*LAW)
    known = Orders(proof, omega, GAPS, _exponents().known)
    first = [proof.at(law, 1) for law in (SPECTRUM, NO_MODE_OVERSHOOTS)]
    return known.knowing(*first, le(1, B), le(1, T), compute.definition).knowing(le(1, M), raised=True)


@lemma(
    {
        "at least 1": le(1, k),
        "at most M": le(k, M),
        "power": le(Power(k, a), eta * T),
        "unsaturated": Imp(lt(k, M), le(eta * T, Power(k, a))),
    },
    LAW,
    STARTED,
)
def modes_learned(goal: Goals) -> Steps:
    """k is (ηT)^(1/a) until it reaches M."""
    proof, root = any_run().proof.given(STARTED), Power(eta * T, 1 / a)
    logged = logs.log_power(eta * T, 1 / a)
    undone = proof.by(eq(a * Log(root), Log(eta * T)), proof.times(logged, a))
    begun = proof.by(le(0, Log(eta * T)), logs.log_order(1, eta * T), logs.log_one())
    above = logs.log_order(1, root), logs.log_one(), logged, proof.times(begun, 1 / a)
    yield "at least 1", proof.note(proof.by(goal["at least 1"], learned_modes.definition, *above))
    yield "at most M", proof.by(goal["at most M"], learned_modes.definition)

    def raised(here: Proof, small: Term, large: Term) -> Theorem:
        order = here.by(le(Log(small), Log(large)), logs.log_order(small, large), learned_modes.definition)
        return here.times(order, a)

    power = Power(k, a)
    known = logs.log_power(k, a), undone
    yield "power", proof.by(goal["power"], logs.log_order(power, eta * T), raised(proof, k, root), *known)
    below = proof.given(lt(k, M))
    exact = below.by(le(eta * T, power), logs.log_order(eta * T, power), raised(below, root, k), *known)
    yield "unsaturated", kernel.discharge(lt(k, M), exact)


@cache
def started() -> Orders:
    """The same, once the first mode is learned."""
    known = any_run().given(STARTED)
    proof = known.proof
    proof.note(modes_learned["at least 1"])
    known = known.knowing(modes_learned["at least 1"], modes_learned["at most M"], raised=True)
    known = known.knowing(STARTED, modes_learned["power"])
    logged = same_order(eta * T, Power(k, a))
    either = Disj(le(a * Log(M), a * Log(k)), le(Log(eta) + Log(T), a * Log(k)))
    full = proof.given(le(M, k))
    saturated = kernel.discharge(
        le(M, k), full.times(full.by(le(Log(M), Log(k)), logs.log_order(M, k), le(M, k)), a)
    )
    return known.noting(proof.by(either, saturated, modes_learned["unsaturated"], *logged))


@lemma(
    {
        "target lower": le(Power(m, -b) / (omega * mu(m)), theta(m) ** 2),
        "target upper": le(theta(m) ** 2, omega * Power(m, -b) / mu(m)),
        "positive": lt(0, lam(T, m)),
    },
    LAW,
)
def one_mode(goal: Goals) -> Steps:
    """The size of θ², and that λ is ημT until that is 1."""
    proof = any_run().proof
    target = proof.scaled(proof.at(TARGET, m), 1 / mu(m))
    yield "target lower", proof.by(goal["target lower"], target.lower)
    yield "target upper", proof.by(goal["target upper"], target.upper)
    rate = T * eta * mu(m)
    slow = proof.at(learning["at least"], {u: T})
    yield "positive", proof.by(goal["positive"], slow, proof.positive(rate), theory="real")


def at_a_mode(known: Orders) -> Orders:
    """With the facts about mode m."""
    proof = known.proof
    proof.note(one_mode["positive"])
    shares = [proof.at(learning[name], {u: T}) for name in ("at most", "at least")]
    return known.knowing(proof.at(SPECTRUM, m), *shares, le(lam(T, m), 1))


@lemma(
    {
        "lower": lesssim(rho_f() / M, alpha_f(t, j)),
        "upper": lesssim(A(0), rho_f() / M),
        "small": le(4 * rho_f(), 1),
        "largest": lesssim(rho_f() / M, A(0)),
    },
    LAW,
    RANGES,
    FORWARD_ROUNDS,
)
def forward_size() -> Steps:
    known = any_run().given(*RANGES, *FORWARD_ROUNDS)
    proof, bits = known.proof, forward_bits(0)
    least, most = _alpha_size(known, FORWARD_ALPHA, rho_f)
    on = proof.by(eq(phi**2, 1), eq(phi, 1), theory="real")
    each = proof.equal(alpha_f(t, j), alpha(bits, j), alpha_f, CONSTANT_FORWARD_BITS, on)
    yield "lower", proof.by(le(least.conclusion.lhs, alpha_f(t, j)), least, each)
    largest = largest_alpha.at_most(proof, most, at=(bits,))
    yield "upper", proof.upper(proof.rewrite(A(0), A, on), largest)
    yield "small", _fraction(proof, rho_f, bits)
    smallest = proof.by(
        le(least.conclusion.lhs, largest_alpha(bits)),
        proof.at(least, {j: 1}),
        proof.at(largest_alpha.bounds_each, {p: bits, j: 1}),
    )
    yield "largest", proof.lower(proof.rewrite(A(0), A, on), smallest)


@lemma(
    {
        "lower": lesssim(rho_b() / M, d(0, m)),
        "upper": lesssim(d(0, m), rho_b() / M),
        "small": le(4 * rho_b(), 1),
    },
    LAW,
    RANGES,
    BACKWARD_ROUNDS,
)
def backward_size() -> Steps:
    known = any_run().given(*RANGES, *BACKWARD_ROUNDS)
    proof = known.proof
    least, most = _alpha_size(known, BACKWARD_ALPHA, rho_b)
    on = proof.by(eq(psi**2, 1), eq(psi, 1), theory="real")
    mixed, unit = proof.rewrite(d(0, m), d, on), proof.at(ORTHONORMAL, m, m)
    low, high = least.conclusion.lhs, most.conclusion.rhs
    yield "lower", proof.by(le(low, d(0, m)), proof.lower(mixed, least), proof.times(unit, low))
    yield "upper", proof.by(le(d(0, m), high), proof.upper(mixed, most), proof.times(unit, high))
    yield "small", _fraction(proof, rho_b, backward_bits(0))


def _alpha_size(known: Orders, assumed: AlphaRange, rho: Quantity) -> tuple[Theorem, Theorem]:
    proof = known.proof
    known, each = known.knowing(proof.at(MIXING, j)), proof.links(proof.at(assumed.each_feature, j))
    return known.at_least(each.lower, rho() / M), known.at_most(each.upper, rho() / M)


def _fraction(proof: Proof, rho: Quantity, bits: Term) -> Theorem:
    """⊢ 4ρ ≤ 1."""
    logged = same_order(4 * Power(4, -bits), sp.S.One)
    return proof.by(le(4 * rho(), 1), rho.definition, *logged, proof.times(le(1, bits), Log(2)))


def pass_sizes(run: Run) -> list[Lemma]:
    return [size for on, size in zip(run, (forward_size, backward_size), strict=False) if on != 0]


@cache
def rounding_in(run: Run) -> Orders:
    """Knowing the size of each rounded pass of `run`."""
    known = started().given(*rounds(run)).knowing(loop_gain.definition)
    if pass_sizes(run):
        with_constant_bits(known.proof)
    return known.knowing(*(size["small"] for size in pass_sizes(run)))


@cache
def noisy(run: Run) -> Orders:
    return rounding_in(run).given(*NOISY).knowing(ENOUGH_NOISE, norm_rate.definition)


def with_approximation(known: Orders) -> Orders:
    proof = known.proof
    proof.note(proof.by(lt(0, approximation), APPROXIMATION, proof.positive(Power(M, 1 - b) / omega)))
    return known.knowing(APPROXIMATION)
