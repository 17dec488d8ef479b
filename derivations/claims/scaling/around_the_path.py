"""The risk and the squared norm at a constant rate, as the mean path's part plus what each noise adds."""

from sgdlaws.derivations.claims.bounds.closed_form import constant_rate_path
from sgdlaws.derivations.claims.bounds.interaction import WALK, cross_moment
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT
from sgdlaws.derivations.claims.moments.averaging import squared_norm
from sgdlaws.derivations.claims.moments.diagonal import risk_in_modes
from sgdlaws.derivations.claims.moments.differences import ROUNDING_NOISE
from sgdlaws.derivations.claims.scaling.shares import left
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, sides
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.feedback import fluctuation
from sgdlaws.derivations.model.modes import mu, norm, theta
from sgdlaws.derivations.model.moments import F, V, r
from sgdlaws.derivations.model.rate_bounds import EVEN_FORWARD, A_least, A_most
from sgdlaws.derivations.quantity import FORWARD_ONLY, UNROUNDED
from sgdlaws.derivations.tactics import Proof, eq, le, over
from sgdlaws.derivations.tactics.writing import j, m, t


@lemma(
    {
        "risk": eq(r(t), over(m, mu(m) * (theta(m) ** 2 * left(t) + fluctuation(t, m)))),
        "norm": eq(norm(t), over(m, theta(m) ** 2 * lam(t, m) ** 2 + fluctuation(t, m))),
    },
    CONSTANT,
)
def around_the_path(proof: Proof, goal: Goals) -> Steps:
    for label, in_modes in (("risk", risk_in_modes()), ("norm", squared_norm())):
        yield label, proof.by_rewriting(goal[label], in_modes, fluctuation, constant_rate_path["left"])


_ADDED = ROUNDING_NOISE.moment(t, m)


@lemma(
    {
        "risk": eq(r(t), r(t, run=UNROUNDED) + over(m, mu(m) * _ADDED)),
        "norm": eq(norm(t), norm(t, run=UNROUNDED) + over(m, _ADDED)),
    },
    CONSTANT,
)
def rounding_adds(proof: Proof, goal: Goals) -> Steps:
    for label, in_modes in (("risk", risk_in_modes()), ("norm", squared_norm())):
        yield label, proof.by_rewriting(goal[label], in_modes, ROUNDING_NOISE.moment)


@lemma(eq(norm(t), norm(t, run=FORWARD_ONLY) + WALK), CONSTANT)
def both_add(proof: Proof, goal: Goal) -> Steps:
    yield "norm", proof.by_rewriting(goal, squared_norm(), ROUNDING_NOISE.moment, cross_moment)


@lemma(sides(le(A_least() * norm(t), F(t), A_most() * norm(t))), CONSTANT, EVEN_FORWARD)
def forward_reads(proof: Proof, goal: Goals) -> Steps:
    """Forward rounding sees the whole squared norm, the part that the data cannot see included."""
    each = proof.scaled(proof.at(EVEN_FORWARD, t, j), V(t, j))
    known = [proof.total(side, j) for side in each]
    known += [F.definition, *(proof.times(norm.definition, size()) for size in (A_least, A_most))]
    for label, claim in goal.items():
        yield label, proof.by(claim, *known)
