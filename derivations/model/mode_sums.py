"""Sums over the modes of a power law as Gamma functions, all from one Mellin integral.

This is ordinary sympy, outside the kernel. `claims/scaling/leading.py` checks it against the true sums.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import sympy as sp

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.power_law import a, b

k = sp.Symbol("k", positive=True)  # (ηT)^(1/a), the number of modes learned
x = sp.Symbol("x", positive=True)  # a mode's index over k
y = sp.Symbol("y", positive=True)  # its eigenvalue times ηT, which is x^−a
LEFT, LEARNED = sp.exp(-y), 1 - sp.exp(-y)  # the shares of that mode


def tidied(product: Term) -> Term:
    """The same product, with each bracket turned so that it is positive in the usual range."""
    turned = []
    for base, exponent in (factor.as_base_exp() for factor in sp.Mul.make_args(product)):
        usual = dict.fromkeys(base.free_symbols, sp.Rational(1, 10)) | {a: 2, b: sp.Rational(3, 2)}
        sign = -1 if base.is_Add and base.xreplace(usual) < 0 else 1
        turned += [(sign * base) ** exponent, sp.S(sign) ** exponent]
    return sp.Mul(*turned)


def vanishing_order(profile: Term) -> int:
    """How fast a polynomial in exp(−y) vanishes at y = 0."""
    return next(order for order in count() if profile.diff(y, order).subs(y, 0) != 0)


def by_parts(z: Term, profile: Term) -> tuple[Term, Term, Term]:
    """∫ y^(z−1) profile dy as factor · ∫ y^(w−1) derivative dy, in which each exponential converges alone."""
    order = vanishing_order(profile)
    factor = sp.Mul(*(sp.factor(-1 / (z + j)) for j in range(order)))
    return factor, sp.factor(z + order), sp.expand(profile.diff(y, order))


def mellin(z: Term, profile: Term) -> Term:
    """∫₀^∞ y^(z−1) profile dy, from Euler's ∫₀^∞ y^(w−1) exp(−cy) dy = Γ(w) c^−w."""
    factor, w, derivative = by_parts(z, profile)
    exponentials = (term.as_coeff_Mul() for term in sp.Add.make_args(derivative))
    rates = [(size, -decay.diff(y) / decay) for size, decay in exponentials]
    weights = sum(size * c ** sp.cancel(z - w) * c ** sp.factor(-z) for size, c in rates)
    return tidied(factor * sp.gamma(w) * sp.factor_terms(weights))


@dataclass(frozen=True)
class ModeSum:
    """Σ_m m^power · profile, with y = (k/m)^a. For 1 ≪ k ≪ M it is `constant` · k^`growth`."""

    power: Term
    profile: Term  # a polynomial in exp(−y)

    @property
    def growth(self) -> Term:
        return sp.S(self.power) + 1

    @cached_property
    def constant(self) -> Term:
        return mellin(-self.growth / a, self.profile) / a

    @property
    def tail_decay(self) -> Term:
        """The modes past M would add at most (k/M)^this / this to the constant."""
        return a * vanishing_order(self.profile) - self.growth

    @property
    def margins(self) -> tuple[Term, ...]:
        """The integral converges where these are positive. Elsewhere the first or the last modes decide."""
        spares_the_first = self.profile.subs(LEFT, 0) == 0
        return (self.tail_decay,) if spares_the_first else (self.tail_decay, self.growth)

    def steps(self) -> dict[str, Term]:
        """The derivation of the constant, as equations that each carry on from the one before."""
        z = -self.growth / a
        factor, w, derivative = by_parts(z, self.profile)

        def over_y(exponent: Term, function: Term) -> Term:
            return sp.Integral(y ** (sp.factor(exponent) - 1) * function, (y, 0, sp.oo))

        chain = {
            "the sum as an integral": sp.Integral(x**self.power * self.profile.subs(y, x**-a), (x, 0, sp.oo)),
            "substitution": over_y(z, self.profile) / a,
            "by parts": factor / a * over_y(w, derivative),
            "Euler's integral": self.constant,
        }
        if derivative == sp.expand(self.profile):
            del chain["by parts"]
        m = sp.Symbol("m", positive=True, integer=True)
        terms = sp.Sum(m**self.power * self.profile.subs(y, (k / m) ** a), (m, 1, sp.oo))
        before = [sp.Limit(terms / k**self.growth, k, sp.oo), *chain.values()]
        return {
            name: sp.Eq(left, right, evaluate=False)
            for left, (name, right) in zip(before, chain.items(), strict=False)
        }


# With μ_m = m^−a and μ_m θ_m² = m^−b.
UNLEARNED_RISK = ModeSum(-b, LEFT**2)  # of the mean iterate
AVERAGED_RISK = ModeSum(2 * a - b, LEARNED**2)  # of the mean iterates' average, times (ηT)²
LEARNED_NORM = ModeSum(a - b, LEARNED**2)  # the mean iterate's squared norm
DIMENSION = ModeSum(0, LEARNED**2)  # what an average keeps of noise that follows the spectrum,
FLAT_DIMENSION = ModeSum(a, LEARNED**2)  # and of noise that is the same in every mode
MEMORY = ModeSum(-a, LEFT**2)  # what an iterate keeps of one step's noise


def value_at(constant: Term, a_value: float, b_value: float) -> Term:
    """A constant at given exponents, exactly. A singularity that can be removed is."""
    in_b, point = constant.subs(a, sp.Rational(str(a_value))), sp.Rational(str(b_value))
    above, below = sp.fraction(in_b)
    while below.subs(b, point) == 0 and above.subs(b, point) == 0:  # l'Hôpital's rule
        above, below = above.diff(b), below.diff(b)
    return (above / below).subs(b, point)
