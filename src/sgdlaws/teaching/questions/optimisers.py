"""The answers for the notebooks on claims of one's own and on optimisers."""

import sympy as sp

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.teaching.questions import question

alpha, b, eta, mix, rho = sp.symbols("alpha b eta mix rho", real=True)


@question("one-memory", eta > 0, alpha > 0, b > 0, b < 1)
def one_memory() -> Term:
    average = (1 - b) * b  # of a unit gradient, one step later; the momentum then holds b of it
    return sp.cancel(eta * (average + alpha * average) / b)


@question("equal-decays", eta > 0, mix > 0, rho > 0, rho < 1)
def equal_decays() -> Term:
    return one_memory.solve().subs({alpha: mix, b: rho})


@question("nesterov-limit", rho >= 0, rho < 1)
def nesterov_limit() -> Term:
    step = sp.Matrix([[1 - eta * (1 + rho), -eta * rho**2], [1, rho]])  # of (v, m), where μ = 1
    (limit,) = sp.solve((step + sp.eye(2)).det(), eta)
    return limit
