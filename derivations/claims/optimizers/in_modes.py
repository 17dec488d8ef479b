"""The general recursions along one mode of K, and the way from them to those of a named optimiser."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claims.moments.diagonal import PASSES, eigenvector
from sgdlaws.derivations.claims.optimizers.linear import covariance, mean
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term, Total, substitute
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import EIGENBASIS, ORTHONORMAL, SPECTRAL
from sgdlaws.derivations.model.modes import U, mu, theta
from sgdlaws.derivations.model.optimizers import (
    AT_Y,
    WELL_FORMED,
    A,
    F,
    J,
    N,
    Optimizer,
    along,
    b,
    batch,
    c,
    c_y,
    error_y,
    h,
    h2,
    mode_y,
    over_state,
    q,
    state,
    y,
)
from sgdlaws.derivations.quantity import UNROUNDED, sigma
from sgdlaws.derivations.tactics import Conversion, Proof, eq, over
from sgdlaws.derivations.tactics.writing import j, k, m, n, t, u

IN_MODES = (*EIGENBASIS, *WELL_FORMED)
LOSS = sigma**2 + over(n, mu(n) * c_y(t, n, run=UNROUNDED))

_COUNT = sp.Dummy("count", integer=True)


def rules_of(optimizer: Optimizer) -> tuple[Term, ...]:
    """Rules that write out each sum over the state, and put in the optimiser's A, b and c."""

    def write_out(whole: Term) -> Theorem | None:
        body, index, first, last = whole.args
        if last != N:
            return None
        places = range(1, optimizer.size.rhs + 1)
        sized = kernel.congruence(Total(body, index, first, _COUNT), {_COUNT: kernel.assume(optimizer.size)})
        peeled = (kernel.split_sum(Total(body, index, first, sp.S(end)), end - 1) for end in places)
        terms = (substitute(body, {index: sp.S(place)}) for place in places)
        return kernel.arith(eq(whole, sum(terms)), sized, *peeled)

    return Conversion(Total, write_out), *optimizer.entries


@lemma(eq(mode_y(u, m), over_state(q, c(u, q) * along(u, q, m)) - theta(m)), IN_MODES)
def point_in_modes(proof: Proof, goal: Goal) -> Steps:
    """The point y is linear in the state, so project both on an eigenvector."""
    yield "point", proof.by_rewriting(goal, mode_y, error_y, y, along, theta)


@lemma(eq(AT_Y.r(u), over(m, mu(m) * c_y(u, m))), IN_MODES)
def risk_at_y(proof: Proof, goal: Goal) -> Steps:
    """The risk is tr KC. Write K as its spectral sum."""
    yield "risk", proof.by_rewriting(goal, AT_Y.r, AT_Y.C, c_y, mode_y, SPECTRAL)


def _drifted(vector: Term, **run: Term) -> Term:
    carried = over_state(q, A(t, vector, q) * along(t, q, m, **run))
    return carried + b(t, vector) * mu(m) * mode_y(t, m, **run)


@lemma(eq(E(along(t + 1, h, m)), E(_drifted(h))), IN_MODES)
def mean_in_modes(proof: Proof, goal: Goal) -> Steps:
    """Project the recursion of the mean state on an eigenvector, so that K becomes μ."""
    yield "project", proof.by_rewriting(goal, along, mode_y, mean(), J, error_y, y, eigenvector())


_NOISE = mu(m) ** 2 * c_y(t, m, run=UNROUNDED) + mu(m) * LOSS


@lemma(
    eq(
        E(along(t + 1, h, m, run=UNROUNDED) * along(t + 1, h2, m, run=UNROUNDED)),
        E(_drifted(h, run=UNROUNDED) * _drifted(h2, run=UNROUNDED)) + b(t, h) * b(t, h2) * _NOISE / batch(t),
    ),
    IN_MODES,
)
def second_moment_in_modes(proof: Proof, goal: Goal) -> Steps:
    """Project the recursions of the mean and the covariance on an eigenvector. Without rounding the modes
    feel one another only through the loss.
    """
    projected = over(j, k, U(j, m) * AT_Y.Gamma(t, j, k, run=UNROUNDED) * U(k, m))
    parts = AT_Y.Gamma, AT_Y.KCK, AT_Y.C, AT_Y.F, AT_Y.loss, *PASSES
    noise = proof.equal(projected, _NOISE, *parts, risk_at_y(), c_y, mode_y, eigenvector(), ORTHONORMAL)
    yield "noise", noise
    # The second moment is the covariance plus the product of the means.
    first, second = state(t + 1, h, j), state(t + 1, h2, k)
    general = proof.equal(E(first * second), F(t + 1, h, j, h2, k) + E(first) * E(second), F)
    yield "general", (general := proof.rewrite(general, covariance(), mean()))
    named = along, mode_y, F, J, error_y, y
    yield "project", proof.by_rewriting(goal, general, noise, *named, eigenvector())
