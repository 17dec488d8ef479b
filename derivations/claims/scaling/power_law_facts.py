"""What the proofs of the rates start from."""

from collections.abc import Iterator
from functools import cache

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT
from sgdlaws.derivations.claims.bounds.steady import steady
from sgdlaws.derivations.kernel import Theorem, formula
from sgdlaws.derivations.kernel.terms import Conj, Imp, Max, Power, Term
from sgdlaws.derivations.lemma import Goals, Steps, lemma, provided
from sgdlaws.derivations.model.assumptions import (
    CONSTANT_BACKWARD_BITS,
    CONSTANT_FORWARD_BITS,
    EIGENBASIS,
    ORTHONORMAL,
    SAWTOOTH_RANGES,
)
from sgdlaws.derivations.model.bands import BANDS_AT_MOST
from sgdlaws.derivations.model.envelopes import k
from sgdlaws.derivations.model.feedback import d
from sgdlaws.derivations.model.modes import U, mu, theta, trace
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
    ALPHA_LIMITS,
    BACKWARD_ALPHA,
    EXPONENTS,
    FINITE_TRACE,
    FORWARD_ALPHA,
    GENTLE_RATE,
    MIXING,
    NEARLY,
    POWER_LAW,
    SPECTRUM,
    STARTED,
    TARGET,
    a,
    learned_modes,
    omega,
    rho_b,
    rho_f,
    roughly,
)
from sgdlaws.derivations.model.process import eta, forward_bits
from sgdlaws.derivations.model.rate_bounds import (
    BACKWARD_SPREAD,
    EVEN_BACKWARD,
    EVEN_FORWARD,
    FORWARD_SPREAD,
    MEAN_VARIANCE,
    SOURCES,
    SPREADS,
    A_least,
    A_most,
    Spread,
    d_least,
    d_most,
)
from sgdlaws.derivations.quantity import Run, phi, psi, switched
from sgdlaws.derivations.tactics import Proof, eq, le, lt, over, power_sums
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.products import Products
from sgdlaws.derivations.tactics.writing import M, T, j, m, t

STEADY = (*CONSTANT, *EXPONENTS, NEARLY)
BANDED = (*STEADY, STARTED, *BANDS_AT_MOST)  # the power laws in sums, which the rates assume
LAW = (*CONSTANT, *POWER_LAW)  # and in every mode, which the plans and the limits do
LAWFUL_RUN = (*LAW, STARTED, GENTLE_RATE)
FORWARD_ROUNDS = (CONSTANT_FORWARD_BITS, FORWARD_ALPHA.each_feature)
BACKWARD_ROUNDS = (CONSTANT_BACKWARD_BITS, BACKWARD_ALPHA.each_feature)
TERMS = {"bias": bias, "variance": variance, "forward": forward, "backward": backward, "cross": cross}
TRACE_BOUND = a / (a - 1)


def rounds(run: Run) -> tuple[Term, ...]:
    """What a claim assumes of the passes that `run` rounds."""
    passes = (FORWARD_ROUNDS if run.forward != 0 else ()) + (BACKWARD_ROUNDS if run.backward != 0 else ())
    return (*SAWTOOTH_RANGES, *passes) if passes else ()


def evenly(run: Run) -> tuple[Term, ...]:
    """What follows from that, and is all that the lemmas need."""
    passes = [even for even, on in ((EVEN_FORWARD, run.forward), (EVEN_BACKWARD, run.backward)) if on != 0]
    return (*SAWTOOTH_RANGES, *passes) if passes else ()


def one_pass(proof: Proof, term: str) -> Theorem:
    """⊢ the forward or the backward term is the rounding variance of the run that rounds only that pass."""
    run = SOURCES[term].run
    alone = proof.at(rounding.definition, switched(run))
    return proof.by(eq(TERMS[term](), rounding(run=run)), TERMS[term].definition, alone)


def converges(proof: Proof, power: Term) -> Theorem:
    """⊢ Σ m^−power ≤ 1 + 1/(power − 1): the first term, and an integral for the others."""
    powers = over(m, Power(m, -power))
    return proof.by(
        le(powers, 1 + 1 / (power - 1)),
        proof.split(powers, 1),
        power_sums.tail_between(1, M, power - 1),
        logs.power_of_one(-power),
        proof.times(logs.power_of_one(1 - power), 1 / (power - 1)),
        proof.positive(Power(M, 1 - power) / (power - 1)),
    )


@lemma(le(1 / omega, trace(), omega * TRACE_BOUND), EIGENBASIS, FINITE_TRACE, NEARLY, SPECTRUM)
def trace_size(proof: Proof, goal: Term) -> Steps:
    """The first eigenvalue gives the lower bound, and comparing the others with an integral gives the upper
    one.
    """
    below, above = proof.links(proof.at(SPECTRUM, m))
    first = (
        proof.at(below, {m: 1}),
        proof.times(logs.power_of_one(-a), 1 / omega),
        proof.one_term(over(m, mu(m)), 1),
    )
    rest = proof.times(converges(proof, a), omega), proof.times(proof.inverse(a - 1), omega)
    yield "trace", proof.by(goal, trace.definition, *first, proof.total(above, m), *rest)


@cache
def _steady() -> Proof:
    proof = steady(*STEADY).noting(*(spread.above.sign for spread in SPREADS.values()))
    proof.note(proof.by(lt(0, trace()), trace.definition, proof.one_term(over(m, mu(m)), 1)))
    return proof


@cache
def _law() -> Proof:
    return _steady().given(SPECTRUM, TARGET)


@lemma(
    {
        "forward": provided(le(A_least(), alpha_f(t, j), A_most()), FORWARD_ROUNDS),
        "backward": provided(le(d_least(), d(t, m), d_most()), BACKWARD_ROUNDS),
    },
    STEADY,
)
def even_rounding(goal: Goals) -> Steps:
    """Each α is within constants of 4⁻ᵖ times its feature's variance, and a mode feels a weighted mean of
    them.
    """

    def extremes(proof: Proof, spread: Spread, scale: Term) -> Iterator[Theorem]:
        low = le(Max(0, MEAN_VARIANCE - spread.below()), spread.variance)
        low = proof.by(low, spread.below.bounds_each, proof.nonnegative(spread.variance))
        for bound, limit in zip((low, spread.above.bounds_each), ALPHA_LIMITS, strict=True):
            yield proof.times(bound, limit * scale)

    proof = _steady().given(*FORWARD_ROUNDS)
    same = proof.equal(alpha_f(t, j), phi**2 * alpha(forward_bits(0), j), alpha_f, CONSTANT_FORWARD_BITS)
    each = proof.scaled(proof.at(FORWARD_ALPHA.each_feature, j), phi**2)
    known = *extremes(proof, FORWARD_SPREAD, phi**2 * rho_f()), A_least.definition, A_most.definition
    yield "forward", proof.by(goal["forward"], same, *each, *known)

    proof = _steady().given(*BACKWARD_ROUNDS)
    same = proof.rewrite(d(t, m), d, CONSTANT_BACKWARD_BITS)
    each = proof.scaled(proof.at(BACKWARD_ALPHA.each_feature, j), psi**2 * U(j, m) ** 2)
    known = *extremes(proof, BACKWARD_SPREAD, psi**2 * rho_b()), d_least.definition, d_most.definition
    yield "backward", proof.by(goal["backward"], same, *(proof.total(side, j) for side in each), *known)


def narrow_above(spread: Spread) -> Term:
    """That no variance is more than ω times the mean one."""
    return le(spread.above(), (omega - 1) * MEAN_VARIANCE)


def narrow(spread: Spread) -> tuple[Term, Term]:
    return le(spread.below(), (1 - 1 / omega) * MEAN_VARIANCE), narrow_above(spread)


@lemma({name: Conj(*narrow(spread)) for name, spread in SPREADS.items()}, STEADY, MIXING)
def well_mixed(goal: Goals) -> Steps:
    """What a mode feels is a weighted mean of the features' variances, so it lies within their range."""
    proof = _steady().given(MIXING)
    each, unit = proof.at(MIXING, j), proof.at(ORTHONORMAL, m, m)
    felt = [proof.total(side, j) for side in proof.scaled(each, U(j, m) ** 2)]
    felt += [proof.times(unit, MEAN_VARIANCE * size) for size in (omega, 1 / omega)]
    for name, known in (("forward", [each]), ("backward", felt)):
        spread, sides = SPREADS[name], []
        for extreme, bound, size in zip(
            (spread.below, spread.above), narrow(spread), (1 / omega, 1), strict=True
        ):
            proof.having(proof.by(le(0, bound.rhs), proof.times(NEARLY, MEAN_VARIANCE * size)))
            sides.append(extreme.at_most(proof, proof.by(le(extreme.body, bound.rhs), *known)))
        yield name, proof.by(goal[name], *sides)


@lemma(
    {
        "at least 1": le(1, k),
        "at most M": le(k, M),
        "power": le(Power(k, a), eta * T),
        "unsaturated": Imp(lt(k, M), le(eta * T, Power(k, a))),
    },
    STEADY,
    STARTED,
)
def modes_learned(goal: Goals) -> Steps:
    """The number of learned modes is the a-th root of ηT, until it reaches M."""
    proof, root = _steady().given(STARTED), Power(eta * T, 1 / a)
    begun = Products(proof).knowing(STARTED, powers=(1 / a,)).shows(le(1, root))
    yield "at least 1", proof.note(proof.by(goal["at least 1"], learned_modes.definition, begun))
    yield "at most M", proof.by(goal["at most M"], learned_modes.definition)
    smaller = proof.by(le(k, root), learned_modes.definition)
    yield "power", Products(proof).knowing(smaller, powers=(a,)).shows(goal["power"])
    below = proof.given(lt(k, M))
    larger = below.by(le(root, k), learned_modes.definition, lt(k, M))
    exact = Products(below).knowing(larger, powers=(a,)).shows(le(eta * T, Power(k, a)))
    yield "unsaturated", kernel.discharge(lt(k, M), exact)


def power_law(*assumptions: Term) -> Proof:
    """A proof that knows the signs of the trace and of k, and how the passes round if that is assumed."""
    root = _law() if SPECTRUM in assumptions else _steady()
    proof = root.given(*(x for x in assumptions if formula(x) not in root.assumed))
    if STARTED in assumptions:
        proof.noting(modes_learned["at least 1"], modes_learned["at most M"])
    for name, needed in (("forward", FORWARD_ROUNDS), ("backward", BACKWARD_ROUNDS)):
        if set(needed) <= set(assumptions):
            proof.note(even_rounding[name])
    if MIXING in assumptions:
        for name, switch in zip(SPREADS, (phi, psi), strict=True):
            proof.settling(proof.times(proof.links(well_mixed[name]).upper, switch**2))
    return proof


def like_a_power(size: Term, power: Term, slack: Term) -> Theorem:
    """⊢ a product of powers of μ and θ² is within a factor `slack` of m^power."""
    proof, target = _law(), mu(m) * theta(m) ** 2
    known = Products(proof).knowing(NEARLY, proof.at(SPECTRUM, m))
    goal = roughly(size, Power(m, power), slack)
    below, above = goal.args
    if not size.has(theta.function):
        return proof.by(goal, known.shows(below), known.shows(above))
    least, most = proof.scaled(proof.at(TARGET, m), size / target)
    ends = le(below.lhs, least.conclusion.lhs), le(most.conclusion.rhs, above.rhs)
    return proof.by(goal, least, most, *map(known.shows, ends))
