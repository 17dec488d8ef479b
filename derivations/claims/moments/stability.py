"""The exact threshold between bounded and growing second moments, at a constant rate without rounding."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.moments.averaging import start
from sgdlaws.derivations.claims.moments.diagonal import unrounded
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import CONSTANT_RATE, EIGENBASIS
from sgdlaws.derivations.model.closed_forms import POSITIVE_RATE
from sgdlaws.derivations.model.modes import c, mu, theta
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.scenes import LINE, TURN, last_weights, scene
from sgdlaws.derivations.quantity import UNROUNDED, define, sigma
from sgdlaws.derivations.tactics import Proof, eq, every, le, lt, over
from sgdlaws.derivations.tactics.writing import B, m, n, t, u

margin = define(
    "margin", [m], 2 * B - (B + 1) * eta * mu(m), r"\delta_{{{0}}}", "how far mode m is from diverging alone"
)
kernel_norm = define(
    "kernel_norm",
    [],
    over(m, eta * mu(m) / margin(m)),
    r"\Vert\mathcal{{K}}\Vert",
    "kernel norm: share of the loss that comes back as loss",
)
moment_bound = define(
    "moment_bound",
    [],
    eta * sigma**2 / (1 - kernel_norm()) + 2 * B * over(m, theta(m) ** 2),
    r"c^+",
    "bound on δ c",
)

STEADY = (*EIGENBASIS, CONSTANT_RATE, POSITIVE_RATE)
MARGINS = every(m, lt(0, margin(m)))


def _c(time: Term, index: Term = m) -> Term:
    return c(time, index, run=UNROUNDED)


_LOSS = sigma**2 + over(n, mu(n) * _c(t, n))


@lemma(eq(_c(t + 1), _c(t) + eta * mu(m) / B * (eta * _LOSS - margin(m) * _c(t))), STEADY)
def balance(proof: Proof, goal: Goal) -> Steps:
    """Rearrange the diagonal recursion: each step, a mode loses a share of itself set by its margin, and
    gains a share of the loss.
    """
    yield "balance", proof.equal(unrounded(), goal.rhs, CONSTANT_RATE, margin)


@claim("stable", "Below the threshold the second moments stay bounded")
@lemma(le(_c(u), moment_bound() / margin(m)), STEADY, MARGINS, below_threshold=lt(kernel_norm(), 1))
@witness(
    scene(LINE, [1], [0], weights=last_weights(4), lr="1/2", batch=2),
    false_variant=le(_c(u), eta * sigma**2 / (2 * B)),
    mistake="the noise that the iterate feeds back can be ignored",
)
def bounded(proof: Proof, goal: Goal) -> Steps:
    """Guess a ceiling for each mode, inversely proportional to its margin. While all modes are under their
    ceilings, the loss is at most σ² plus the kernel norm times their common scale. As that norm is below 1,
    the scale can be so large that no mode gains more than it loses at its ceiling, and induction does the
    rest.
    """
    yield "balance", balance()
    walk = proof.induction(goal, u, m)
    here = walk.here
    fed = here.upper(eta * _LOSS, walk.hypothesis)
    fed = here.equal(fed, eta * sigma**2 + kernel_norm() * moment_bound(), kernel_norm)
    slack = proof.nonnegative((1 - kernel_norm()) * 2 * B * over(m, theta(m) ** 2))
    cancel = proof.times(proof.inverse(1 - kernel_norm()), eta * sigma**2)
    solved = here.times(moment_bound.definition, 1 - kernel_norm())
    fed = here.by(le(eta * _LOSS, moment_bound()), fed, solved, cancel, slack)
    yield "loss", fed
    share = eta * mu(m) * margin(m) / B
    squares = (1 - eta * mu(m)) ** 2 + (eta * mu(m)) ** 2 / B
    here.note(here.by(le(share, 1), here.equal(1 - share, squares, margin), here.nonnegative(squares)))
    step = here.by(
        walk.following, balance(), here.times(walk.hypothesis, 1 - share), here.times(fed, eta * mu(m) / B)
    )

    small = proof.by(le(margin(m), 2 * B), margin.definition, proof.nonnegative((B + 1) * eta * mu(m)))
    first = proof.upper(theta(m) ** 2 * margin(m), small, proof.one_term(over(n, theta(n) ** 2), m))
    noisy = proof.nonnegative(eta * sigma**2 / (1 - kernel_norm()))
    first = proof.by(le(theta(m) ** 2 * margin(m), moment_bound()), first, moment_bound.definition, noisy)
    base = proof.by(walk.first, proof.divided(first, margin(m)), proof.simplify(_c(0), c, start()))
    yield "bounded", walk.conclude(base, step)


_WEIGHTED = over(m, _c(u) / margin(m))


@claim("unstable-together", "At or past the threshold the second moments grow without bound")
@lemma(le(u * eta * sigma**2 / B, _WEIGHTED), STEADY, MARGINS, past_threshold=le(1, kernel_norm()))
@witness(
    scene(TURN, [1, 1], [0, 0], weights=last_weights(2), lr="1/2"),
    false_variant=le(_WEIGHTED, eta * sigma**2 / B),
    mistake="they stay bounded while each mode is stable alone",
)
def unstable_together(proof: Proof, goal: Goal) -> Steps:
    """Sum the second moments, each divided by its margin. In one step this sum loses in proportion to the
    excess risk, and gains in proportion to the kernel norm times the loss. With a norm of 1 or more the
    gain covers the loss, and leaves at least ησ²/B from the labels.
    """
    walk = proof.induction(goal, u)
    before = walk.hypothesis.conclusion.rhs
    gain = eta / B * (sigma**2 + (kernel_norm() - 1) * _LOSS)
    step = walk.here.equal(walk.following.rhs, before + gain, balance(), kernel_norm)
    yield "weighted sum", step
    surplus = walk.here.nonnegative(eta / B * (kernel_norm() - 1) * _LOSS)
    yield "grows", walk.by(base=[proof.nonnegative(walk.first.rhs)], step=[step, surplus])


@claim("unstable-alone", "A mode with no margin grows without bound")
@lemma(le(u * eta**2 * mu(m) * sigma**2 / B, _c(u)), STEADY, no_margin=le(margin(m), 0))
@witness(
    scene(LINE, [1], [0], weights=last_weights(2), lr="4/3", batch=2),
    false_variant=le(_c(u), eta * sigma**2 / (B * (2 - eta * mu(m)))),
    mistake="ημ < 2 is enough, as for gradient descent",
)
def overshooting(proof: Proof, goal: Goal, no_margin: Term) -> Steps:
    """With no margin, a step takes nothing away from the mode's second moment, while label noise adds a
    fixed amount to it. So it grows at least linearly.
    """
    walk = proof.induction(goal, u)
    kept = walk.here.times(no_margin, eta * mu(m) / B * _c(t))
    fed = walk.here.nonnegative(eta**2 * mu(m) / B * over(n, mu(n) * _c(t, n)))
    yield "grows", walk.by(base=[proof.nonnegative(_c(0))], step=[balance(), kept, fed])


CLAIMS = claims_on("stability", bounded, unstable_together, overshooting)
