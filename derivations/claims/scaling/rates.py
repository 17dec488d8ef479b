"""The table of rates, each entry as two inequalities whose constants depend on ω alone."""

import sympy as sp

from sgdlaws.derivations.claim import Point, claim, claims_on, witness
from sgdlaws.derivations.claims.scaling.build_up import QUARTER
from sgdlaws.derivations.claims.scaling.lower_rates import (
    least_rate,
    long_run,
    lower_conditions,
    lower_rate,
    norm_lower,
)
from sgdlaws.derivations.claims.scaling.power_law_facts import LAW, RUN_OF, STARTED, TERMS, rounds
from sgdlaws.derivations.claims.scaling.upper_rates import (
    comfortably_small_steps,
    cross_noise_sizes,
    gain_lower,
    gain_upper,
    noise_sizes,
    norm_upper,
    path_upper,
    responses,
    upper_rate,
)
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Power, Term
from sgdlaws.derivations.lemma import Goal, Lemma, Steps, lemma
from sgdlaws.derivations.model.closed_forms import plain_gamma
from sgdlaws.derivations.model.modes import norm
from sgdlaws.derivations.model.power_law import a, b, omega, rho_b, rho_f, roughly
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.rates import GAIN_RATE, NORM_RATE, OUTPUTS, Output, k, loop_gain
from sgdlaws.derivations.quantity import RUN, sigma
from sgdlaws.derivations.tactics import Proof, le
from sgdlaws.derivations.tactics.writing import t

# The powers of ω below and above each rate: the least that the proofs can reach.
_POWERS = {
    "uniform": {
        "bias": (7, 10),
        "variance": (7, 4),
        "forward": (18, 18),
        "backward": (9, 17),
        "cross": (31, 52),
    },
    "last": {"bias": (2, 5), "variance": (5, 4), "forward": (16, 18), "backward": (6, 17), "cross": (29, 45)},
}
_NAMES = {"forward": "forward term", "backward": "backward term", "cross": "cross term"}
FINE = 53  # bits


def _both_sides(proof: Proof, goal: Goal, lower: Theorem, upper: Theorem) -> Steps:
    yield "lower", lower
    yield "upper", upper
    yield "both", proof.by(goal, lower, upper)


def _ingredients(output: Output, term: str) -> Steps:
    """The sizes that the upper bound is made of."""
    if term == "bias":
        yield "mean path", path_upper()
        return
    yield from (cross_noise_sizes if term == "cross" else noise_sizes(RUN_OF[term])).steps.items()
    yield from ((f"{name} response", size) for name, size in responses(output).steps.items())


def _mistake(output: Output, term: str) -> tuple[Term, str, Point]:
    """Where a small problem can show it, the variant keeps the claim's constants and still fails."""
    value, rate, (below, above) = TERMS[term](), output.rates[term], _POWERS[output.name][term]
    if term in ("bias", "cross"):
        return le(rate, value), "the rate is a lower bound as it stands, with no constant", two_modes(output)
    if term == "variance":
        wrong = le(value, omega**above * rate / sigma)
        return wrong, "it grows like σ, not like σ²", two_modes(output, noise=2**12)
    rho = rho_f() if term == "forward" else rho_b()
    return le(rate / (sp.sqrt(rho) * omega**below), value), "a bit halves it", two_modes(output, (FINE, FINE))


def _entry(output: Output, term: str) -> Lemma:
    below, above = _POWERS[output.name][term]
    wrong, mistake, point = _mistake(output, term)

    @claim(f"rate-{output.name}-{term}", f"The rate of the {_NAMES.get(term, term)} of {output.title}")
    @lemma(
        le(least_rate(output, term) / omega**below, TERMS[term](), omega**above * output.rates[term]),
        lower_conditions(output, term),
        comfortably_small_steps(RUN_OF[term]),
    )
    @witness(point, false_variant=wrong, mistake=mistake)
    def rate(proof: Proof, goal: Goal) -> Steps:
        yield from _ingredients(output, term)
        yield from _both_sides(proof, goal, lower_rate(output, term), upper_rate(output, term))

    return rate


@claim("rate-gain", "The step-size condition asks for a small η/B and a small g")
@lemma(roughly(plain_gamma(), GAIN_RATE, 8, 6), LAW, STARTED, rounds(RUN))
@witness(
    two_modes(bits=(FINE, FINE)),
    false_variant=le(plain_gamma(), omega**6 * loop_gain()),
    mistake="only rounding feeds back",
)
def rate_of_gain(proof: Proof, goal: Goal) -> Steps:
    yield from _both_sides(proof, goal, gain_lower(), gain_upper(RUN))


@claim("rate-norm", "The rate of the squared norm of the weights")
@lemma(
    roughly(norm(t), NORM_RATE, 9, 20), long_run(RUN), late=le(QUARTER, t), stable=comfortably_small_steps()
)
@witness(
    two_modes(noise=2**24),
    false_variant=le(norm(t), omega**20 * Power(k, 1 + a - b)),
    mistake="the norm is only what the mean has learned",
)
def rate_of_norm(proof: Proof, goal: Goal) -> Steps:
    yield from _both_sides(proof, goal, norm_lower(RUN), norm_upper())


CLAIMS = claims_on(
    "rates", rate_of_gain, rate_of_norm, *(_entry(output, term) for output in OUTPUTS for term in TERMS)
)
