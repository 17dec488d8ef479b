"""The answers for notebooks 1 to 8, worked out from the claims and definitions that those show."""

import sympy as sp

from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.claims.bounds.batches import critical_batch
from sgdlaws.derivations.claims.moments.stability import margin
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import feedback, modes
from sgdlaws.derivations.model.published import zou_dimension
from sgdlaws.teaching.questions import question
from sgdlaws.teaching.questions.instances import defined, instance

a, alpha, eta, gamma, h, L, mu, sigma, theta, x = sp.symbols(
    "a alpha eta gamma h L mu sigma theta x", real=True
)
B, M, T, n, p, q = sp.symbols("B M T n p q", integer=True)


@question("fewer-bits", p >= 1, q >= 1)
def fewer_bits() -> Term:
    bound = CLAIMS["rounding-bound"].statement.args[1].rhs
    return instance(bound, p=q, x=1) / instance(bound, p=p, x=1)


@question("sawtooth-peak", h > 0)
def sawtooth_peak() -> Term:
    arch = instance(CLAIMS["rounding-variance"].statement.rhs, lo=1, hi=1 + h, x=x)
    ratio = arch / (h**2 / 4 * x**2)
    (peak,) = sp.solve(ratio.diff(x), x)
    return sp.simplify(ratio.subs(x, peak))


@question("flat-threshold", B >= 1, M >= 1)
def flat_threshold() -> Term:
    (rate,) = sp.solve(M * eta - instance(defined(margin), B=B, eta=eta, mu=1), eta)  # the kernel norm is 1
    return rate


@question("last-variance", eta > 0, mu > 0, eta * mu < 1, B >= 1, T >= 1)
def last_variance() -> Term:
    final = instance(defined(modes.q), rate=eta, mu=mu, B=B, G=1) * sigma**2 * mu
    ratio = (1 - eta * mu) ** 2  # each earlier step has one more factor in its G
    return final * (1 - ratio**T) / (1 - ratio)


@question("ridge-risk", mu > 0, alpha > 0)
def ridge_risk() -> Term:
    path = CLAIMS["hidden-ridge-path"].statement
    at_rest = (path.lhs - path.rhs).replace(tm.Power, lambda *_: sp.S.Zero).replace(tm.Mean, lambda _: x)
    (weight,) = sp.solve(instance(at_rest, mu=mu, alpha_f=alpha, optimum=theta), x)
    return sp.factor(mu * (weight - theta) ** 2)


@question("steady-loop", L > 0, gamma >= 0, gamma < 1)
def steady_loop() -> Term:
    rounds = {"L_mean": L, "kappa_1": gamma * L, "kappa_2": gamma**2 * L, "last_round": gamma**3 * L}
    return instance(defined(feedback.Lambda), gamma=gamma, **rounds)


@question("head-and-tail", a > 1)
def head_and_tail() -> Term:
    (modes_sum,) = defined(zou_dimension).atoms(tm.Total)
    place, excess = sp.symbols("place excess", positive=True)  # m / k*, and a − 1
    (tail,) = set(instance(modes_sum.args[0], eta=1, u=1, mu=x).args) - {sp.S.One}
    return 1 + sp.integrate(tail.subs(x, place ** -(1 + excess)), (place, 1, sp.oo)).subs(excess, a - 1)


@question("flat-critical-batch", M >= 1)
def flat_critical_batch() -> Term:
    return instance(defined(critical_batch), trace=M, mu_max=1)
