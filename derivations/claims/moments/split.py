"""The excess risk splits into five terms, and none of them is negative."""

from collections.abc import Callable

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.foundations.sawtooth_signs import knowing_signs
from sgdlaws.derivations.claims.moments.averaging import excess_in_modes, start, weighted_average
from sgdlaws.derivations.claims.moments.coupling import noise_never_helps, pythagoras
from sgdlaws.derivations.claims.moments.diagonal import (
    PASSES,
    mode_step,
    next_moment,
    noise_in_modes,
    risk_in_modes,
)
from sgdlaws.derivations.kernel.terms import Conj, Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma
from sgdlaws.derivations.model.assumptions import AVERAGED, EIGENBASIS, SAWTOOTH_RANGES
from sgdlaws.derivations.model.modes import N, R, U, c, mu, q
from sgdlaws.derivations.model.moments import (
    KCK,
    V,
    X,
    alpha_b,
    alpha_f,
    backward,
    beta_b,
    beta_f,
    bias,
    cross,
    excess,
    forward,
    loss,
    rounding,
    variance,
)
from sgdlaws.derivations.model.process import rate
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.quantity import (
    BACKWARD_ONLY,
    FORWARD_ONLY,
    NOISELESS,
    OTHER,
    RUN,
    UNROUNDED,
    switched,
)
from sgdlaws.derivations.tactics import Proof, eq, le, over, rhs
from sgdlaws.derivations.tactics.writing import B, j, k, m, n, s, t, u

PARTS = (bias, variance, forward, backward, cross)
TERMS = (*PARTS, rounding)


def interaction(quantity: Callable[..., Term], *indices: Term) -> Term:
    """What rounding both passes does to a quantity, beyond what each does alone."""
    signs = {RUN: 1, FORWARD_ONLY: -1, BACKWARD_ONLY: -1, UNROUNDED: 1}
    return sum(sign * quantity(*indices, run=run) for run, sign in signs.items())


MORE_V = V(t, j) - V(t, j, run=FORWARD_ONLY)
MORE_KCK = KCK(t, j, j) - KCK(t, j, j, run=BACKWARD_ONLY)
_MORE_C = c(t, m) - c(t, m, run=BACKWARD_ONLY)


@lemma({"V": le(0, MORE_V), "KCK": le(0, MORE_KCK), "c": le(0, _MORE_C)}, EIGENBASIS)
def each_pass_adds(proof: Proof, goal: Goals) -> Steps:
    """By the coupling, each pass enlarges the moments that the other pass turns into noise."""
    for label, run in (("V", FORWARD_ONLY), ("KCK", BACKWARD_ONLY), ("c", BACKWARD_ONLY)):
        yield label, proof.by(goal[label], proof.at(noise_never_helps[label], {u: t, **switched(run, OTHER)}))


_BACKWARD = alpha_b(t, j) * over(m, mu(m) * _MORE_C) + beta_b(t, j) * MORE_KCK + over(k, X(t, j, k) * V(t, k))
_BY_FEATURE = mu(m) ** 2 * beta_f(t, j) * MORE_V + _BACKWARD
_SOURCE = mu(m) * over(j, alpha_f(t, j) * MORE_V) + over(j, U(j, m) ** 2 * _BY_FEATURE)
_SAMPLING = mu(m) ** 2 * interaction(c, t, m) + mu(m) * over(n, mu(n) * interaction(c, t, n))


@lemma(
    {
        "noise": eq(interaction(N, t, m), _SAMPLING + _SOURCE),
        "moments": le(0, interaction(c, u, m)),
        "formula": eq(cross(), over(s, m, q(s, m) * interaction(N, s, m))),
        "sign": le(0, cross()),
    },
    AVERAGED,
    SAWTOOTH_RANGES,
)
def cross_sign(proof: Proof, goal: Goals) -> Steps:
    """The cross term obeys the recursion of a mode. Its source is one pass's noise on what the other pass
    has added, which is not negative, so induction keeps the sign.
    """
    knowing_signs(proof).noting(*each_pass_adds.steps.values())
    noise = proof.by_rewriting(goal["noise"], noise_in_modes(), R, loss, risk_in_modes(), *PASSES)
    yield "noise", noise

    walk = proof.induction(goal["moments"], u, m)
    following = next_moment(interaction(c, t, m), noise.conclusion.rhs)
    step = walk.here.rewrite(walk.following.rhs, mode_step())
    known = step, walk.here.times(noise, rate(t) ** 2 / B), walk.here.nonnegative(following)
    yield "moments", proof.note(walk.by(base=[proof.equal(walk.first.rhs, 0, c, start())], step=known))
    proof.note(proof.by(le(0, interaction(N, t, m)), noise, proof.nonnegative(noise.conclusion.rhs)))
    yield "formula", (formula := proof.by_rewriting(goal["formula"], *TERMS, weighted_average()))
    yield "sign", proof.by(goal["sign"], formula, proof.nonnegative(rhs(formula)))


_ADDS_UP = eq(excess(), sum(term() for term in PARTS))


@claim("split", "The excess is a sum of five non-negative terms")
@lemma(Conj(_ADDS_UP, *(le(0, term()) for term in PARTS)), AVERAGED, SAWTOOTH_RANGES)
@witness(TILTED, false_variant=eq(cross(), 0), mistake="the two passes do not interact")
def split(proof: Proof, goal: Goal) -> Steps:
    """The five terms are differences of the risks of runs with more and less noise, so their sum
    telescopes. The bias is a mean square, and by the coupling so are the next three. The cross term has a
    recursion of its own, whose source is not negative.
    """
    yield "sum", (total := proof.by_rewriting(_ADDS_UP, *TERMS))
    noiseless = proof.at(excess_in_modes(), switched(NOISELESS))
    signs = [proof.by(le(0, bias()), bias.definition, noiseless, proof.nonnegative(noiseless.conclusion.rhs))]
    pairs = (
        (variance, UNROUNDED, NOISELESS),
        (forward, FORWARD_ONLY, UNROUNDED),
        (backward, BACKWARD_ONLY, UNROUNDED),
    )
    for term, noisy, quiet in pairs:
        larger = proof.at(pythagoras["sign"], {**switched(noisy), **switched(quiet, OTHER)})
        yield term.function.__name__, (sign := proof.by(le(0, term()), term.definition, larger))
        signs.append(sign)
    yield "cross", cross_sign()
    yield "split", proof.by(goal, total, cross_sign(), *signs)


CLAIMS = claims_on("split", split)
