"""What the rotated and the aligned layer make of a power law."""

import sympy as sp

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.bounds.steady import (
    EXCESS,
    plainly_small_steps,
    steady,
    worst_case_L,
)
from sgdlaws.derivations.claims.bounds.steady_rounding import plain_part, steady_rounding
from sgdlaws.derivations.claims.moments.diagonal import eigenvector
from sgdlaws.derivations.claims.moments.differences import LABEL_NOISE
from sgdlaws.derivations.claims.scaling.power_law_facts import one_pass, with_exponents
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel.terms import Power
from sgdlaws.derivations.model import closed_forms as cf
from sgdlaws.derivations.model.assumptions import DIAGONAL, EIGENBASIS, FLAT, ORTHONORMAL, SPECTRAL
from sgdlaws.derivations.model.feedback import BACKWARD_COST, A, d
from sgdlaws.derivations.model.modes import U, mu
from sgdlaws.derivations.model.moments import backward, variance
from sgdlaws.derivations.model.power_law import (
    ALPHA_LIMITS,
    BACKWARD_ALPHA,
    EXPONENTS,
    LARGE_OMEGA,
    a,
    ambient,
    b,
    omega,
    rho_b,
    roughly,
)
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import K
from sgdlaws.derivations.model.rates import APPROXIMATION_RATE
from sgdlaws.derivations.model.scenes import CALM_ROTATED, scene, tail_weights
from sgdlaws.derivations.quantity import BACKWARD_ONLY, psi, sigma, switched
from sgdlaws.derivations.tactics import Proof, eq, every, le, lhs, over, power_sums
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.writing import M, j, m, t

place = sp.Symbol("l", integer=True)  # a direction of the data, which need not be a mode
LEFT_OUT = over((place, M + 1, ambient), Power(place, -b))  # the approximation error of either layer


@Derivation
def left_out() -> Steps:
    known = with_exponents(Proof(*APPROXIMATION.given)).knowing(le(1, M))
    proof, span = known.proof, (place, M + 1, 2 * M)
    yield "telescoped", (tail := proof.at(power_sums.tail(M, ambient, b - 1)))
    scaled = (
        proof.times(tail, omega),
        proof.times(le(2, omega * (b - 1)), LEFT_OUT),
        proof.nonnegative(LEFT_OUT),
    )
    yield "upper", (upper := proof.by(APPROXIMATION.statement.args[1], *scaled))
    here = known.given(le(M + 1, place, 2 * M)).knowing(le(place, 2 * M), raised=True)
    yield "one mode", (each := here.at_least(Power(place, -b), APPROXIMATION_RATE / M))
    rest = (
        proof.split(LEFT_OUT, 2 * M),
        proof.nonnegative(over((place, 2 * M + 1, ambient), Power(place, -b))),
    )
    lower = proof.by(APPROXIMATION.statement.args[0], proof.total(each, span), *rest)
    yield "both", proof.by(APPROXIMATION.statement, lower, upper)


@Derivation
def rotated_diagonal() -> Steps:
    proof, rest = Proof(*MIXES.given), over((m, 2, M), Power(m, -a))
    total = over(m, Power(m, -a))
    yield "flat", (flat := proof.equal(K(j, j), total / M, SPECTRAL, FLAT, _EXACT))
    one = proof.by(eq(Power(1, -a), 1), logs.power_of_one(-a))
    tail = proof.by(le((a - 1) * rest, 1), power_sums.tail(1, M, a - 1), logs.power_of_one(1 - a))
    scaled = proof.times(tail, omega), proof.times(le(2, omega * (a - 1)), rest), proof.nonnegative(rest)
    yield "trace", (trace := proof.by(le(1, total, omega), proof.split(total, 1), one, le(4, omega), *scaled))
    yield (
        "both",
        proof.by(MIXES.statement, flat, *(proof.times(proof.part(trace, side), 1 / M) for side in (0, 1))),
    )


@Derivation
def aligned_backward() -> Steps:
    proof, run = steady(*HARMLESS.given), BACKWARD_ONLY
    column = proof.at(eigenvector())
    same = proof.by(
        eq(K(j, j) * U(j, m), mu(m) * U(j, m)),
        column,
        proof.simplify(lhs(column) - K(j, j) * U(j, m), DIAGONAL),
    )
    yield "eigenvector", same
    on = proof.by(eq(psi**2, 1), eq(psi, 1), theory="real")
    most, share = proof.upper(proof.rewrite(d(0, m), d, on), BACKWARD_ALPHA[1]), ALPHA_LIMITS[1] * rho_b()
    known = (
        proof.total(proof.times(same, share * U(j, m)), j),
        proof.times(proof.at(ORTHONORMAL, m, m), share * mu(m)),
    )
    yield "noise", (noise := proof.by(le(d(0, m), share * mu(m)), most, *known))

    L, slack = cf.L_worst(run=run), 1 - cf.plain_gamma(run=run)
    highest = proof.at(worst_case_L(), {**switched(run), t: 0})
    proof.note(proof.by(le(0, L), highest, proof.nonnegative(lhs(highest))))
    start = proof.upper(one_pass(proof, "backward"), proof.at(steady_rounding["upper"], switched(run)))
    off = proof.equal(cf.worst_F(run=run), 0, cf.worst_F, A)
    most = proof.upper(proof.rewrite(start, cf.worst_forward, cf.worst_backward, off), noise)
    shaped, unit = over(m, mu(m) * cf.noise_gain(m)), BACKWARD_COST * share * L
    fed = proof.times(proof.at(plain_part(), switched(run)), unit * shaped / slack)
    most = proof.by(
        le(backward(), unit * shaped / slack), most, fed, proof.times(proof.inverse(slack), unit * shaped)
    )
    yield "upper", most
    least = proof.by(
        le(sigma**2 * shaped, variance()),
        LABEL_NOISE.facts["lower"],
        proof.simplify(shaped * sigma**2, cf.noise_gain),
    )
    spare = proof.nonnegative(sigma**2 * rho_b() * L * shaped / slack)
    scaled = proof.times(most, sigma**2), proof.times(least, _HARM * rho_b() * L / slack)
    yield "against the variance", proof.by(HARMLESS.statement, *scaled, spare)


_EXACT = every(m, eq(mu(m), Power(m, -a)))
_HARM = sp.Rational(5, 9)  # just above 1.53 · 0.363
_ALIGNED = scene(sp.eye(2), [1, "1/100"], [1, 1], weights=tail_weights(2), lr="1/4", batch=2)

APPROXIMATION = Claim(
    "rate-approximation",
    "The approximation error is M^(1−b)",
    (*EXPONENTS, *LARGE_OMEGA, le(1, M), le(2 * M, ambient)),
    roughly(LEFT_OUT, APPROXIMATION_RATE, 2, 1),
    left_out,
    {**two_modes(), M: 200, ambient: 400},
    roughly(LEFT_OUT, Power(M, -b), 2, 1),
    "the first mode left out is all that counts",
    topic="layers",
)
MIXES = Claim(
    "rotated-mixes",
    "On the rotated layer every feature has a variance of order 1/M",
    (*EIGENBASIS, FLAT, _EXACT, *EXPONENTS, *LARGE_OMEGA),
    roughly(K(j, j), 1 / M, 0, 1),
    rotated_diagonal,
    {**CALM_ROTATED, a: 2, b: 2, omega: 4, j: 4},
    eq(K(j, j), mu(j)),
    "feature j has the variance of mode j",
    topic="layers",
)
HARMLESS = Claim(
    "aligned-backward",
    "On the aligned layer, backward noise is like label noise of 4⁻ᵖ times the effective noise",
    (*EXCESS.given[:-1], plainly_small_steps(BACKWARD_ONLY), DIAGONAL, eq(psi, 1), *BACKWARD_ALPHA),
    le(
        sigma**2 * backward(),
        _HARM
        * rho_b()
        * cf.L_worst(run=BACKWARD_ONLY)
        * variance()
        / (1 - cf.plain_gamma(run=BACKWARD_ONLY)),
    ),
    aligned_backward,
    _ALIGNED,
    le(backward(), rho_b() ** 2 * variance()),
    "the share is the square of 4⁻ᵖ",
    topic="layers",
)
CLAIMS = (APPROXIMATION, MIXES, HARMLESS)
