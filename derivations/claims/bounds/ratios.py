"""How far apart the matched bounds can be. Neither ratio depends on the output."""

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.bounds.matched import small_steps
from sgdlaws.derivations.claims.bounds.noise import bounding
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.model import feedback as fb
from sgdlaws.derivations.model.assumptions import EIGENBASIS
from sgdlaws.derivations.model.feedback import BACKWARD_COST, Lambda, nu
from sgdlaws.derivations.model.maximum import Maximum
from sgdlaws.derivations.model.modes import mean_part, mu
from sgdlaws.derivations.model.scenes import GENTLE
from sgdlaws.derivations.quantity import sigma
from sgdlaws.derivations.tactics import every, le, lt
from sgdlaws.derivations.tactics.writing import m, t

_LOSS = sigma**2 + fb.mean_r(t)
_SOURCE = fb.top_R(t, m) + mu(m) * fb.Y_top(t)
overshoot = Maximum(
    "overshoot", t, [], Lambda(t) / _LOSS, r"\Xi", "largest ratio of Λ to the mean path's loss"
)
step_ratio = Maximum(
    "step_ratio",
    m,
    [t],
    _SOURCE / fb.low_R(t, m),
    r"\Xi^\mathrm{{r}}_{{{1}}}",
    "largest ratio of the bounds on one step's rounding noise",
)
rounding_ratio = Maximum(
    "rounding_ratio",
    t,
    [],
    step_ratio(t),
    r"\Xi^\mathrm{{r}}",
    "largest ratio of the bounds on any step's rounding noise",
)


@Derivation
def excess_ratio() -> Steps:
    proof = bounding(*EXCESS.given)
    proof.note(overshoot.sign)
    cancel = proof.times(proof.inverse(_LOSS), Lambda(t))
    L = proof.by(le(Lambda(t), overshoot() * _LOSS), proof.times(overshoot.bounds_each, _LOSS), cancel)
    yield "effective noise", L
    lowest = mu(m) * _LOSS + fb.low_R(t, m)
    spare = proof.nonnegative(mu(m) * _LOSS), proof.nonnegative(mu(m) * fb.mean_F(t))
    noise = proof.by(
        le(nu(t, m) * _LOSS, BACKWARD_COST * lowest),
        proof.times(nu.definition, _LOSS),
        fb.low_R.definition,
        *spare,
    )
    yield "noise", noise
    source = proof.by(
        le(nu(t, m) * Lambda(t), BACKWARD_COST * overshoot() * lowest),
        proof.times(L, nu(t, m)),
        proof.times(noise, overshoot()),
    )
    yield (
        "ratio",
        proof.by(
            EXCESS.statement,
            proof.upper(fb.excess_upper.definition, source),
            proof.times(fb.excess_lower.definition, overshoot()),
        ),
    )


@Derivation
def rounding_gap() -> Steps:
    proof = bounding(*ROUNDING.given)
    largest = proof.upper(step_ratio.bounds_each, rounding_ratio.bounds_each)
    source = proof.by(le(_SOURCE, rounding_ratio() * fb.low_R(t, m)), proof.times(largest, fb.low_R(t, m)))
    yield "noise", source
    yield (
        "ratio",
        proof.equal(
            proof.upper(fb.rounding_upper.definition, source), ROUNDING.statement.rhs, fb.rounding_lower
        ),
    )


EXCESS = Claim(
    "ratio-excess",
    "The ratio of the bounds on the excess and on the bias",
    (*EIGENBASIS, small_steps(), every(t, lt(0, _LOSS))),
    le(fb.excess_upper() - mean_part(), BACKWARD_COST * overshoot() * (fb.excess_lower() - mean_part())),
    excess_ratio,
    GENTLE,
    le(fb.excess_upper() - mean_part(), BACKWARD_COST * (fb.excess_lower() - mean_part())),
    "the feedback costs nothing",
    topic="ratios",
)
ROUNDING = Claim(
    "ratio-rounding",
    "The ratio of the bounds on the rounding variance",
    (*EIGENBASIS, small_steps(), every(t, m, lt(0, fb.low_R(t, m)))),
    le(fb.rounding_upper(), rounding_ratio() * fb.rounding_lower()),
    rounding_gap,
    GENTLE,
    le(fb.rounding_upper(), BACKWARD_COST * fb.rounding_lower()),
    "the feedback costs nothing",
    topic="ratios",
)
CLAIMS = (EXCESS, ROUNDING)
