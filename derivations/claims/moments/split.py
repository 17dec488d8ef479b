"""The excess risk splits into five terms, and none of them is negative."""

from collections.abc import Callable

from sgdlaws.derivations.claim import Claim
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
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel.terms import Conj, Term
from sgdlaws.derivations.model.assumptions import AVERAGED, SAWTOOTH_RANGES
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
    Run,
    switched,
)
from sgdlaws.derivations.tactics import Proof, eq, le, over
from sgdlaws.derivations.tactics.writing import B, j, k, m, n, s, t, u

TERMS = (bias, variance, forward, backward, cross, rounding)


def interaction(quantity: Callable[..., Term], *indices: Term) -> Term:
    """What rounding both passes does to a quantity, beyond what each does alone."""
    signs = {RUN: 1, FORWARD_ONLY: -1, BACKWARD_ONLY: -1, UNROUNDED: 1}
    return sum(sign * quantity(*indices, run=run) for run, sign in signs.items())


@Derivation
def cross_sign() -> Steps:
    proof = knowing_signs(Proof(*SPLIT.given))

    def gain(quantity: Callable[..., Term], run: Run, label: str, *indices: Term) -> Term:
        difference = quantity(t, *indices) - quantity(t, *indices, run=run)
        larger = proof.at(noise_never_helps[label], {u: t, **switched(run, OTHER)})
        proof.note(proof.by(le(0, difference), larger))
        return difference

    # Each pass enlarges the moments that the other pass turns into noise.
    weights = gain(V, FORWARD_ONLY, "V", j)
    more_loss = over(m, mu(m) * gain(c, BACKWARD_ONLY, "c", m))
    by_feature = (
        alpha_b(t, j) * more_loss
        + beta_b(t, j) * gain(KCK, BACKWARD_ONLY, "KCK", j, j)
        + over(k, X(t, j, k) * V(t, k))
    )
    source = mu(m) * over(j, alpha_f(t, j) * weights) + over(
        j, U(j, m) ** 2 * (mu(m) ** 2 * beta_f(t, j) * weights + by_feature)
    )
    noise = mu(m) ** 2 * interaction(c, t, m) + mu(m) * over(n, mu(n) * interaction(c, t, n)) + source
    noise = proof.equal(interaction(N, t, m), noise, noise_in_modes(), R, loss, risk_in_modes(), *PASSES)
    yield "noise", noise
    proof.nonnegative(source)

    walk = proof.induction(le(0, interaction(c, u, m)), u, m)
    following = next_moment(interaction(c, t, m), noise.conclusion.rhs)
    step = walk.here.equal(
        walk.following.rhs, next_moment(interaction(c, t, m), interaction(N, t, m)), mode_step()
    )
    step = walk.here.by(
        walk.following, step, walk.here.times(noise, rate(t) ** 2 / B), walk.here.nonnegative(following)
    )
    base = proof.by(walk.first, proof.equal(walk.first.rhs, 0, c, start()))
    yield "moments", proof.note(walk.conclude(base, step))
    proof.note(proof.by(le(0, interaction(N, t, m)), noise, proof.nonnegative(noise.conclusion.rhs)))
    total = over(s, m, q(s, m) * interaction(N, s, m))
    yield "formula", (formula := proof.equal(cross(), total, *TERMS, weighted_average()))
    yield "sign", proof.by(le(0, cross()), formula, proof.nonnegative(total))


@Derivation
def split() -> Steps:
    proof = Proof(*SPLIT.given)
    yield "sum", (total := proof.equal(*SPLIT.statement.args[0].args, *TERMS))
    noiseless = proof.at(excess_in_modes(), switched(NOISELESS))
    signs = [proof.by(le(0, bias()), bias.definition, noiseless, proof.nonnegative(noiseless.conclusion.rhs))]
    pairs = (
        (variance, UNROUNDED, NOISELESS),
        (forward, FORWARD_ONLY, UNROUNDED),
        (backward, BACKWARD_ONLY, UNROUNDED),
    )
    for term, noisy, quiet in pairs:
        larger = proof.at(pythagoras["sign"], {**switched(noisy), **switched(quiet, OTHER)})
        signs.append(proof.by(le(0, term()), term.definition, larger))
        yield term.function.__name__, signs[-1]
    yield "cross", cross_sign()
    yield "split", proof.by(SPLIT.statement, total, cross_sign(), *signs)


_FIVE = [term() for term in TERMS[:5]]
SPLIT = Claim(
    "split",
    "The excess is a sum of five non-negative terms",
    (*AVERAGED, *SAWTOOTH_RANGES),
    Conj(eq(excess(), sum(_FIVE)), *(le(0, term) for term in _FIVE)),
    split,
    TILTED,
    eq(cross(), 0),
    "the two passes do not interact",
    topic="split",
)
CLAIMS = (SPLIT,)
