"""Every fact that the kernel takes on trust, beyond logic and the arithmetic of the reals."""

from types import MappingProxyType

import sympy as sp

from sgdlaws.derivations.kernel.terms import Conj, Exp, Imp, KernelError, Log, Power, Term, relation
from sgdlaws.derivations.kernel.theorem import Theorem, _derive

_MEANINGS = {
    "independence": "The draws of one step are independent of everything computed before it.",
    "identical samples": "The mean of a product of independent samples of one law is the product of means.",
    "tower rule": "An expectation may be taken over the rounding first and over the data afterwards.",
    "Isserlis": "A moment of centred Gaussians is the sum over pairings of products of covariances.",
    "Gaussian conditioning": "What regression on a Gaussian leaves of another is independent of the first.",
    "Gaussian law": "The law of centred, jointly Gaussian draws depends only on their covariances.",
    "monotone convergence": "A series with no negative term sums to the least bound on its partial sums.",
    "real powers": "The laws of powers, exp and log.",
    "sign of the derivative": "A function does not fall on an interval where its derivative is not negative.",
}
# Only derivations/enclosure/ uses these. It applies them to the sawtooth by hand, so they mark trust in it.
OF_ENCLOSURES = {
    "ball arithmetic": "An operation on balls gives a ball that holds its result at any of their points.",
    "Fourier series": "A Gaussian mean of a polynomial times a continuous periodic function of log |z| may "
    "be taken harmonic by harmonic.",
    "Mehler's formula": "For standard normals with correlation r, and f and g of finite variance, the mean "
    "of f(x)g(y) sums rⁿ times the product of their nth Hermite coefficients.",
}
AXIOMS = MappingProxyType(_MEANINGS | OF_ENCLOSURES)

x, y, a, b = sp.symbols("x y a b", real=True)
n = sp.Symbol("n", integer=True)


def _equal(left: Term, right: Term) -> Term:
    return relation(sp.Eq, left, right)


POWER_LAWS = {
    "successor": Imp(n >= 0, _equal(Power(x, n + 1), x * Power(x, n))),
    "positive": Imp(x > 0, relation(sp.Lt, 0, Power(x, a))),
    "zero base": Imp(Conj(_equal(x, 0), a > 0), _equal(Power(x, a), 0)),
    "sum of exponents": Imp(x > 0, _equal(Power(x, a + b), Power(x, a) * Power(x, b))),
    "product of bases": Imp(Conj(x > 0, y > 0), _equal(Power(x * y, a), Power(x, a) * Power(y, a))),
    "monotone": Imp(Conj(x >= 1, a <= b), relation(sp.Le, Power(x, a), Power(x, b))),
    "logarithm": Imp(Conj(x > 1, y > 0), _equal(Power(x, Log(y) / Log(x)), y)),
    "positive logarithm": Imp(x > 1, relation(sp.Lt, 0, Log(x))),
    "power as exponential": Imp(x > 0, _equal(Power(x, a), Exp(a * Log(x)))),
    "exponential of a sum": _equal(Exp(x + y), Exp(x) * Exp(y)),
    "positive exponential": relation(sp.Lt, 0, Exp(x)),
    "tangent to the exponential": relation(sp.Le, 1 + x, Exp(x)),
}


def power_law(name: str) -> Theorem:
    """⊢ the law of that name in `POWER_LAWS`."""
    if name not in _LAWS:
        raise KernelError(f"there is no law called {name!r}")
    return _LAWS[name]


_LAWS = {name: _derive("axiom", law, axioms=["real powers"]) for name, law in POWER_LAWS.items()}
