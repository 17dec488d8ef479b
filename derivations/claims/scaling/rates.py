"""The table of rates, each entry as two inequalities whose constants depend on ω alone."""

from collections.abc import Callable
from functools import partial
from typing import Any

import sympy as sp

from sgdlaws.derivations.claim import Claim, Point
from sgdlaws.derivations.claims.scaling.build_up import LONG_ENOUGH, QUARTER
from sgdlaws.derivations.claims.scaling.lower_rates import (
    GENTLE_RATE,
    LAST_LEFT,
    UNSATURATED,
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
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel.terms import Power, Term
from sgdlaws.derivations.model.assumptions import JOINT_LOWER
from sgdlaws.derivations.model.closed_forms import plain_gamma
from sgdlaws.derivations.model.modes import norm
from sgdlaws.derivations.model.power_law import NOISY, a, b, omega, rho_b, rho_f, roughly
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.rates import (
    GAIN_RATE,
    LAST_OUTPUT,
    NORM_RATE,
    OUTPUTS,
    Output,
    k,
    loop_gain,
)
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


def _both_sides(
    given: tuple[Term, ...],
    statement: Term,
    lower: Callable[[], Any],
    upper: Callable[[], Any],
    before: Callable[[], Any] = tuple,
) -> Derivation:
    def steps() -> Steps:
        yield from before()
        yield "lower", lower()
        yield "upper", upper()
        yield "both", Proof(*given).by(statement, lower(), upper())

    return Derivation(steps)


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


def _assumed(output: Output, term: str) -> tuple[Term, ...]:
    own: tuple[Term, ...]
    if term == "bias":
        own = (UNSATURATED, GENTLE_RATE) if output == LAST_OUTPUT else (UNSATURATED,)
    else:
        own = (*NOISY, LONG_ENOUGH, JOINT_LOWER) if term == "cross" else (*NOISY, LONG_ENOUGH)
    run = RUN_OF[term]
    return *LAW, *output.weights, STARTED, *rounds(run), *own, comfortably_small_steps(run)


def _entry(output: Output, term: str) -> Claim:
    given, rate, (below, above) = _assumed(output, term), output.rates[term], _POWERS[output.name][term]
    left = LAST_LEFT if (output, term) == (LAST_OUTPUT, "bias") else 1
    statement = le(left * rate / omega**below, TERMS[term](), omega**above * rate)
    parts = (partial(part, output, term) for part in (lower_rate, upper_rate, _ingredients))
    wrong, mistake, point = _mistake(output, term)
    return Claim(
        f"rate-{output.name}-{term}",
        f"The rate of the {_NAMES.get(term, term)} of {output.title}",
        given,
        statement,
        _both_sides(given, statement, *parts),
        point,
        wrong,
        mistake,
        topic="rates",
    )


_BOTH = (*LAW, STARTED, *rounds(RUN))
_GAIN = roughly(plain_gamma(), GAIN_RATE, 8, 6)
_NORM = roughly(norm(t), NORM_RATE, 9, 20)
_NORM_GIVEN = (*_BOTH, *NOISY, LONG_ENOUGH, le(QUARTER, t), comfortably_small_steps())

GAIN = Claim(
    "rate-gain",
    "The step-size condition asks for a small η/B and a small g",
    _BOTH,
    _GAIN,
    _both_sides(_BOTH, _GAIN, gain_lower, lambda: gain_upper(RUN)),
    two_modes(bits=(FINE, FINE)),
    le(plain_gamma(), omega**6 * loop_gain()),
    "only rounding feeds back",
    topic="rates",
)
NORM = Claim(
    "rate-norm",
    "The rate of the squared norm of the weights",
    _NORM_GIVEN,
    _NORM,
    _both_sides(_NORM_GIVEN, _NORM, lambda: norm_lower(RUN), norm_upper),
    two_modes(noise=2**24),
    le(norm(t), omega**20 * Power(k, 1 + a - b)),
    "the norm is only what the mean has learned",
    topic="rates",
)
CLAIMS = (GAIN, NORM, *(_entry(output, term) for output in OUTPUTS for term in TERMS))
