"""Corollaries through the effective dimension: the last iterate, averages, and step decay."""

from collections.abc import Callable

from sgdlaws.derivations.claim import Claim, Point
from sgdlaws.derivations.claims.bounds import steady as general
from sgdlaws.derivations.claims.bounds.noise_gains import (
    CONSTANT,
    LAST_GAIN,
    LAST_MEAN,
    last_iterate,
    window_average,
    window_mean,
    window_noise_gain,
)
from sgdlaws.derivations.claims.bounds.steady import (
    X,
    excess_between,
    learning,
    plainly_small_steps,
    steady,
    variance_between,
)
from sgdlaws.derivations.claims.bounds.steady_rounding import rounding_between, steady_rounding
from sgdlaws.derivations.claims.bounds.step_decay import HALVING, STEP_GAIN, halving, step_decay
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel.terms import Min, Term
from sgdlaws.derivations.model.assumptions import CONSTANT_BITS, EIGENBASIS, SAWTOOTH_RANGES
from sgdlaws.derivations.model.closed_forms import LAST, NO_OVERSHOOT, H, P, W, averaging, lam
from sgdlaws.derivations.model.modes import mean_part
from sgdlaws.derivations.model.moments import excess, rounding, variance
from sgdlaws.derivations.model.scenes import CALM, calm, last_weights, tail_weights
from sgdlaws.derivations.quantity import UNROUNDED
from sgdlaws.derivations.tactics import Proof, le
from sgdlaws.derivations.tactics.writing import B, T, m, u


@Derivation
def head_and_tail() -> Steps:
    proof = steady(*LEARNED.given)
    known = [proof.nonnegative(u * X), *(learning[name] for name in ("range", "at most", "at least"))]
    yield "both", proof.by(LEARNED.statement, *known, theory="real")


def _corollaries(
    name: str,
    output: str,
    given: tuple[Term, ...],
    noise_gains: tuple[Term, Term],
    mean: Term,
    facts: Derivation,
    witness: Point,
    begin: Callable[..., Proof] = steady,
) -> tuple[Claim, ...]:
    """The bounds on the variance, the excess and the rounding variance, from one output's noise gain."""

    def corollary(
        term: str, statement: Term, extra: tuple[Term, ...], parent: Derivation, wrong: Term, mistake: str
    ) -> Claim:
        def steps() -> Steps:
            proof = begin(*given, *extra)
            yield from facts.steps.items()
            lower, upper = proof.lower(parent["lower"], facts()), proof.upper(parent["upper"], facts())
            closed = [facts["mean"]] if "mean" in facts.steps else []
            yield "both", proof.by(statement, lower, upper, *closed)

        return Claim(
            f"{name}-{term}",
            f"The {'rounding variance' if term == 'rounding' else term} of {output}",
            (*given, *extra),
            statement,
            Derivation(steps),
            witness,
            wrong,
            mistake,
            topic="outputs",
        )

    spread, rounded = variance_between(*noise_gains), rounding_between(*noise_gains)
    conditions = (*SAWTOOTH_RANGES, *CONSTANT_BITS, plainly_small_steps())
    return (
        corollary(
            "variance",
            spread,
            (plainly_small_steps(UNROUNDED),),
            general.steady_variance,
            le(variance(), spread.args[0].lhs / B),
            "the batch divides it twice",
        ),
        corollary(
            "excess",
            excess_between(*noise_gains, mean),
            conditions,
            general.steady_excess,
            le(excess(), mean),
            "the output is as good as its mean",
        ),
        corollary(
            "rounding",
            rounded,
            conditions,
            steady_rounding,
            le(rounding(), rounded.args[0].lhs),
            "only backward rounding of the label noise counts",
        ),
    )


LEARNED = Claim(
    "effective-dimension",
    "A mode is learned once ημu passes 1",
    (*EIGENBASIS, *NO_OVERSHOOT),
    le(Min(1, u * X) / 2, lam(u, m), Min(1, u * X)),
    head_and_tail,
    CALM,
    le(Min(1, u * X), lam(u, m)),
    "learning is linear until it is complete",
    topic="outputs",
)
LAST_ITERATE = _corollaries(
    "last", "the last iterate", (*CONSTANT, *LAST), LAST_GAIN, LAST_MEAN, last_iterate, CALM
)
UNIFORM = _corollaries(
    "uniform",
    "the uniform average",
    (*CONSTANT, *averaging(T)),
    window_noise_gain(T),
    window_mean(T),
    window_average(T),
    calm(tail_weights(2)),
)
TAIL = _corollaries(
    "tail",
    "a tail average",
    (*CONSTANT, *averaging(W)),
    window_noise_gain(W),
    window_mean(W),
    window_average(W),
    {**calm(tail_weights(2, 1)), W: 1},
)
STEPPED = _corollaries(
    "step-decay",
    "the last iterate under step decay",
    HALVING,
    STEP_GAIN,
    mean_part(),
    step_decay,
    {**calm(last_weights(2), ["1/4", "1/8"]), P: 1, H: 2},
    halving,
)
# The uniform average has sharper bounds on its rounding variance, in closed_form.py.
CLAIMS = (LEARNED, *LAST_ITERATE, *UNIFORM[:2], *TAIL, *STEPPED)
