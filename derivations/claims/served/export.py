"""A copy made by stochastic rounding, with a coin of its own for each weight."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.foundations.rounding import relative_error
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import ForAll, Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.assumptions import SPECTRAL
from sgdlaws.derivations.model.grid import below, fairness, p, spacing, x
from sgdlaws.derivations.model.modes import U, mu
from sgdlaws.derivations.model.process import K, optimum, saw
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.model.served import (
    count,
    held,
    held_risk,
    miss,
    pull,
    served_gradient,
    served_risk,
    y,
)
from sgdlaws.derivations.quantity import Quantity
from sgdlaws.derivations.tactics import Proof, eq, every, le, over
from sgdlaws.derivations.tactics.writing import M, j, k, m

_SOME = le(1, M)
_VARIANCES = every(j, le(0, K(j, j)))
done = sp.Symbol("l'", integer=True)


def _coin_by_coin(mean: Quantity, index: Term, value: Term, *facts: Theorem) -> Steps:
    """The mean is `value`, for every y and every number of coins. The `facts` are about the newest coin."""
    proof = Proof(_SOME)
    walk = proof.induction(ForAll(y, eq(mean(count, index, p, y), value)), count, stop=M, step=done)
    here = walk.here
    first, following = (eq(mean(n, index, p, y), value.xreplace({count: n})) for n in (sp.S.Zero, done + 1))
    branches = here.simplify(here.at(mean.definition, {count: done}), walk.hypothesis)
    yield "branches", branches
    gap = here.simplify(branches.conclusion.args[1] - following.args[1], here.peel(done + 1))
    step = here.by(following, branches, gap, *facts)
    yield "coin", step
    start = proof.by(first, mean.initial_value)
    general = walk.conclude(kernel.generalise(y, start), kernel.generalise(y, step))
    yield "all coins", proof.at(general, {count: M}, sp.S.Zero)


def _error(entry: Term, last: Term = count) -> Term:
    """The exact weights' error along `entry`, which is a term in k, from the weights up to `last`."""
    return over((k, 1, last), entry * (held(k) - optimum(k)))


@Derivation
def fair_gradient() -> Steps:
    proof = Proof(_SOME)
    fair = proof.times(proof.at(fairness["mean"], {x: held(done + 1)}), K(j, done + 1))
    yield from (steps := dict(_coin_by_coin(pull, j, y + _error(K(j, k)), fair))).items()
    yield "gradient", proof.by(MEAN.statement, served_gradient.definition, steps["all coins"])


@Derivation
def added_risk() -> Steps:
    proof, new = Proof(_SOME, SPECTRAL), done + 1
    along, at_new = U(new, m), {x: held(new)}
    so_far = y + _error(U(k, m), done) + along * (held(new) - optimum(new))
    fair = proof.times(proof.at(fairness["mean"], at_new), along * so_far)
    variance = proof.times(proof.at(saw.definition, at_new), along**2)
    value = (y + _error(U(k, m))) ** 2 + over((k, 1, count), U(k, m) ** 2 * saw(p, held(k)))
    yield from (steps := dict(_coin_by_coin(miss, m, value, fair, variance))).items()
    modes = proof.rewrite(served_risk.definition, steps["all coins"])
    yield "modes", modes
    yield "risk", proof.equal(modes, RISK.statement.args[1], held_risk, SPECTRAL)


@Derivation
def added_at_most() -> Steps:
    proof = Proof(_SOME, SPECTRAL, _VARIANCES)
    each = proof.at(relative_error(), {x: held(j)})
    yield "each", each
    sums = (proof.total(proof.times(proof.part(each, side), K(j, j)), j) for side in (0, 1))
    yield "bound", proof.by(BOUND.statement, added_risk(), *sums)


TWO_WEIGHTS = {
    **{key: TILTED[key] for key in (M, j, K.function, U.function, mu.function, optimum.function)},
    p: 2,
    held.function: lambda weight: (sp.Rational(6, 5), sp.Rational(-13, 5))[weight - 1],
}
_SIZE = over(j, K(j, j) * held(j) ** 2)

MEAN = Claim(
    "export-mean",
    "Stochastic export is unbiased, and so is the gradient at the copy",
    (_SOME,),
    eq(served_gradient(j, p), _error(K(j, k), M)),
    fair_gradient,
    TWO_WEIGHTS,
    eq(served_gradient(j, p), over(k, K(j, k) * (below(p, held(k)) - optimum(k)))),
    "the spare bits are cut off",
    topic="served",
)
RISK = Claim(
    "export-variance",
    "Stochastic export adds each weight's rounding variance, times its feature's variance, to the risk",
    (_SOME, SPECTRAL),
    eq(served_risk(p), held_risk() + over(j, K(j, j) * saw(p, held(j)))),
    added_risk,
    TWO_WEIGHTS,
    eq(served_risk(p), held_risk() + over(j, K(j, j) * spacing(p, held(j)) ** 2) / 12),
    "the error is uniform over one spacing",
    topic="served",
)
BOUND = Claim(
    "export-bound",
    "Stochastic export adds at most 4⁻ᵖ Σ Kⱼⱼ vⱼ² to the risk",
    (_SOME, SPECTRAL, _VARIANCES),
    le(0, served_risk(p) - held_risk(), 4**-p * _SIZE),
    added_at_most,
    TWO_WEIGHTS,
    le(served_risk(p) - held_risk(), 4 ** -(p + 1) * _SIZE),
    "p leaves out the leading bit",
    topic="served",
)
CLAIMS = (MEAN, RISK, BOUND)
