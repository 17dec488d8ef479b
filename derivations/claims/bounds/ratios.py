"""How far apart the matched bounds can be. Neither ratio depends on the output."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.matched import small_steps
from sgdlaws.derivations.claims.bounds.noise import bounding
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model import feedback as fb
from sgdlaws.derivations.model.assumptions import EIGENBASIS
from sgdlaws.derivations.model.feedback import BACKWARD_COST, Lambda, nu
from sgdlaws.derivations.model.maximum import Maximum
from sgdlaws.derivations.model.modes import mean_part, mu
from sgdlaws.derivations.model.scenes import GENTLE
from sgdlaws.derivations.quantity import sigma
from sgdlaws.derivations.tactics import Proof, every, le, lt
from sgdlaws.derivations.tactics.writing import m, t

_LOSS = sigma**2 + fb.mean_r(t)
SOME_ROUNDING_NOISE = every(t, m, lt(0, fb.low_R(t, m)))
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


@claim("ratio-excess", "The ratio of the bounds on the excess and on the bias")
@lemma(
    le(fb.excess_upper() - mean_part(), BACKWARD_COST * overshoot() * (fb.excess_lower() - mean_part())),
    EIGENBASIS,
    small_steps(),
    some_loss=every(t, lt(0, _LOSS)),
    context=bounding,
)
@witness(
    GENTLE,
    false_variant=le(fb.excess_upper() - mean_part(), BACKWARD_COST * (fb.excess_lower() - mean_part())),
    mistake="the feedback costs nothing",
)
def excess_ratio(proof: Proof, goal: Goal) -> Steps:
    """Beyond the risk of the mean output, both bounds sum a noise with the same weights q. So it is enough
    to compare the two noises at each step and mode, and their ratio is at most a constant times the largest
    ratio of Λ to the mean path's loss.
    """
    proof.note(overshoot.sign)
    cancel = proof.times(proof.inverse(_LOSS), Lambda(t))
    L = proof.by(le(Lambda(t), overshoot() * _LOSS), proof.times(overshoot.bounds_each, _LOSS), cancel)
    yield "effective noise", L
    lowest = mu(m) * _LOSS + fb.low_R(t, m)
    spare = proof.nonnegative(mu(m) * _LOSS), proof.nonnegative(mu(m) * fb.mean_F(t))
    defined = proof.times(nu.definition, _LOSS), fb.low_R.definition
    noise = proof.by(le(nu(t, m) * _LOSS, BACKWARD_COST * lowest), *defined, *spare)
    yield "noise", noise
    scaled = proof.times(L, nu(t, m)), proof.times(noise, overshoot())
    source = proof.by(le(nu(t, m) * Lambda(t), BACKWARD_COST * overshoot() * lowest), *scaled)
    upper = proof.upper(fb.excess_upper.definition, source)
    yield "ratio", proof.by(goal, upper, proof.times(fb.excess_lower.definition, overshoot()))


@claim("ratio-rounding", "The ratio of the bounds on the rounding variance")
@lemma(
    le(fb.rounding_upper(), rounding_ratio() * fb.rounding_lower()),
    EIGENBASIS,
    small_steps(),
    SOME_ROUNDING_NOISE,
    context=bounding,
)
@witness(
    GENTLE,
    false_variant=le(fb.rounding_upper(), BACKWARD_COST * fb.rounding_lower()),
    mistake="the feedback costs nothing",
)
def rounding_gap(proof: Proof, goal: Goal) -> Steps:
    """Both bounds sum a noise with the same weights q, which are not negative. A ratio of two such sums is
    at most the largest ratio of their terms.
    """
    largest = proof.upper(step_ratio.bounds_each, rounding_ratio.bounds_each)
    source = proof.by(le(_SOURCE, rounding_ratio() * fb.low_R(t, m)), proof.times(largest, fb.low_R(t, m)))
    yield "noise", source
    yield "ratio", proof.equal(proof.upper(fb.rounding_upper.definition, source), goal.rhs, fb.rounding_lower)


CLAIMS = claims_on("ratios", excess_ratio, rounding_gap)
