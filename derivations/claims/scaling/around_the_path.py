"""The risk and the squared norm at a constant rate, as the mean path's part plus what each noise adds."""

from sgdlaws.derivations.claims.bounds.closed_form import constant_rate_path
from sgdlaws.derivations.claims.bounds.interaction import WALK, cross_moment
from sgdlaws.derivations.claims.bounds.noise import around_the_mean_path
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT
from sgdlaws.derivations.claims.moments.averaging import squared_norm
from sgdlaws.derivations.claims.moments.diagonal import risk_in_modes
from sgdlaws.derivations.claims.moments.differences import ROUNDING_NOISE
from sgdlaws.derivations.claims.scaling.shares import left
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, sides
from sgdlaws.derivations.model import rate_bounds as rb
from sgdlaws.derivations.model.assumptions import CONSTANT_FORWARD_BITS
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.feedback import fluctuation, mean_weight
from sgdlaws.derivations.model.modes import mu, norm, theta
from sgdlaws.derivations.model.moments import F, V, alpha, alpha_f, r
from sgdlaws.derivations.model.power_law import ALPHA_LIMITS, FORWARD_ALPHA, rho_f
from sgdlaws.derivations.model.process import K, forward_bits
from sgdlaws.derivations.model.rate_bounds import A_least, A_most
from sgdlaws.derivations.quantity import FORWARD_ONLY, UNROUNDED, Run, phi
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
    """In each mode, a mean square is the squared mean plus the fluctuation, and at a constant rate the mean
    is explicit.
    """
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
    """Both are sums of the modes' second moments, so split each moment into its unrounded value and what
    rounding adds.
    """
    for label, in_modes in (("risk", risk_in_modes()), ("norm", squared_norm())):
        yield label, proof.by_rewriting(goal[label], in_modes, ROUNDING_NOISE.moment)


@lemma(eq(norm(t), norm(t, run=FORWARD_ONLY) + WALK), CONSTANT)
def both_add(proof: Proof, goal: Goal) -> Steps:
    """The squared norm is a sum of the modes' second moments. What backward rounding adds to those is its
    own part plus the cross term's.
    """
    yield "norm", proof.by_rewriting(goal, squared_norm(), ROUNDING_NOISE.moment, cross_moment)


@lemma(sides(le(A_least() * norm(t), F(t), A_most() * norm(t))), CONSTANT, rb.EVEN_FORWARD)
def forward_reads(proof: Proof, goal: Goals) -> Steps:
    """Bound each feature's α by the extremes. Forward rounding then sees the whole squared norm, the part
    that the data cannot see included.
    """
    each = proof.scaled(proof.at(rb.EVEN_FORWARD, t, j), V(t, j))
    known = [proof.total(side, j) for side in each]
    known += [F.definition, *(proof.times(norm.definition, size()) for size in (A_least, A_most))]
    for label, claim in goal.items():
        yield label, proof.by(claim, *known)


_FLUCTUATION = over(m, fluctuation(t, m))
READS_THE_PATH = (*rb.SPREAD_PATH, CONSTANT_FORWARD_BITS, FORWARD_ALPHA.each_feature)


@lemma(
    sides(
        le(
            rb.PATH_LEAST * rb.MEAN_NORM + A_least() * _FLUCTUATION,
            F(t),
            rb.PATH_MOST * rb.MEAN_NORM + A_most() * _FLUCTUATION,
        )
    ),
    CONSTANT,
    rb.EVEN_FORWARD,
    READS_THE_PATH,
)
def reads_around_the_path(proof: Proof, goal: Goals) -> Steps:
    """Split each weight's second moment into its squared mean and its variance. Only the variance needs the
    extremes of α.
    """
    spread = V(t, j) - mean_weight(t, j) ** 2
    proof.note(around_the_mean_path["spread"])
    share, norms = constant_rate_path["learned"], (around_the_path["norm"], norm.definition)
    total = proof.by(
        eq(over(j, spread), _FLUCTUATION), proof.rewrite(around_the_mean_path["mean norm"], share), *norms
    )
    known = [F.definition, *(proof.times(total, size()) for size in (A_least, A_most))]
    known += [proof.total(side, j) for side in proof.scaled(proof.at(rb.EVEN_FORWARD, t, j), spread)]

    same = proof.equal(alpha_f(t, j), phi**2 * alpha(forward_bits(0), j), alpha_f, CONSTANT_FORWARD_BITS)
    squared = mean_weight(t, j) ** 2
    known.append(proof.total(proof.times(same, squared), j))
    each = proof.scaled(proof.at(FORWARD_ALPHA.each_feature, j), phi**2 * squared)
    known += [proof.total(side, j) for side in each]
    felt = proof.equal(over(j, K(j, j) * squared), rb.ON_THE_PATH, mean_weight, share)
    _, between = rb.SPREAD_PATH
    for side, limit in zip(proof.links(proof.at(between, t)), ALPHA_LIMITS, strict=True):
        known += [proof.times(fact, limit * phi**2 * rho_f()) for fact in (side, felt)]
    for label, claim in goal.items():
        yield label, proof.by(claim, *known)


def on_the_path(run: Run) -> tuple[Term, ...]:
    """What the rates assume besides, if `run` rounds the forward pass."""
    return READS_THE_PATH if run.forward != 0 else ()
