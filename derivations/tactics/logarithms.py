"""Facts about exp, log and real powers, each derived once from the axioms.

Call one with terms for its variables. What it needs of them, such as 0 < x, stays as a hypothesis, which
`Proof.at` and `Proof.by` prove away.
"""

from collections.abc import Callable

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import Theorem, axioms, formal
from sgdlaws.derivations.kernel.terms import Conj, Exp, Imp, Inv, Log, Power, Term
from sgdlaws.derivations.tactics.context import assuming, cut, reusable, specialise
from sgdlaws.derivations.tactics.proof import Proof
from sgdlaws.derivations.tactics.writing import eq, le, lt

x, y = sp.symbols("x_1 x_2", real=True)
_lemma = reusable(x, y)


def _law(name: str, **values: Term) -> Theorem:
    law = specialise(kernel.power_law(name), {getattr(axioms, v): formal(z) for v, z in values.items()})
    return assuming(law) if isinstance(law.conclusion, Imp) else law


def applied(function: Callable[[Term], Term], equation: Theorem) -> Theorem:
    """From a = b, conclude f(a) = f(b)."""
    hole = sp.Dummy("hole", real=True)
    return kernel.congruence(function(hole), {hole: equation})


@_lemma
def exp_positive() -> Theorem:
    """⊢ 0 < exp x."""
    return _law("positive exponential", x=x)


@_lemma
def exp_sum() -> Theorem:
    """⊢ exp(x + y) = exp x · exp y."""
    return _law("exponential of a sum", x=x, y=y)


@_lemma
def exp_zero() -> Theorem:
    """⊢ exp 0 = 1."""
    return kernel.arith(eq(Exp(0), 1), exp_sum(0, 0), exp_positive(0), theory="real")


@_lemma
def exp_tangent() -> Theorem:
    """⊢ exp x · (1 + y − x) ≤ exp y."""
    known = exp_sum(x, y - x), exp_positive(x), _law("tangent to the exponential", x=y - x)
    return kernel.arith(le(Exp(x) * (1 + y - x), Exp(y)), *known, theory="real")


@_lemma
def exp_order() -> Theorem:
    """⊢ x ≤ y exactly when exp x ≤ exp y."""
    forwards, backwards = Imp(le(x, y), le(Exp(x), Exp(y))), Imp(le(Exp(x), Exp(y)), le(x, y))
    known = exp_tangent(x, y), exp_tangent(y, x), exp_positive(x), exp_positive(y)
    return kernel.arith(Conj(forwards, backwards), *known, theory="real")


@_lemma
def power_as_exp() -> Theorem:
    """0 < x ⊢ x^y = exp(y log x)."""
    return _law("power as exponential", x=x, a=y)


@_lemma
def power_positive() -> Theorem:
    """0 < x ⊢ 0 < x^y."""
    return _law("positive", x=x, a=y)


@_lemma
def power_sum() -> Theorem:
    """0 < x ⊢ x^(y + 1) = x · x^y."""
    return kernel.arith(eq(Power(x, y + 1), x * Power(x, y)), _law("sum of exponents", x=x, a=y, b=1))


@_lemma
def exp_log() -> Theorem:
    """0 < x ⊢ exp log x = x."""
    return kernel.arith(eq(Exp(Log(x)), x), power_as_exp(x, 1))


@_lemma
def log_exp() -> Theorem:
    """⊢ log exp x = x."""
    back = Log(Exp(x))
    same = Proof().by(eq(Exp(back), Exp(x)), cut(exp_log(Exp(x)), exp_positive(x)))
    return kernel.arith(eq(back, x), same, exp_order(back, x), exp_order(x, back))


@_lemma
def log_one() -> Theorem:
    """⊢ log 1 = 0."""
    return kernel.arith(eq(Log(1), 0), log_exp(0), applied(Log, exp_zero()))


@_lemma
def log_order() -> Theorem:
    """0 < x, 0 < y ⊢ x ≤ y exactly when log x ≤ log y."""
    forwards, backwards = Imp(le(x, y), le(Log(x), Log(y))), Imp(le(Log(x), Log(y)), le(x, y))
    goal = Conj(forwards, backwards)
    return kernel.arith(goal, exp_order(Log(x), Log(y)), exp_log(x), exp_log(y))


@_lemma
def log_product() -> Theorem:
    """0 < x, 0 < y ⊢ log xy = log x + log y."""
    total = Log(x) + Log(y)
    product = kernel.arith(
        eq(Exp(total), x * y), exp_sum(Log(x), Log(y)), exp_log(x), exp_log(y), theory="real"
    )
    return kernel.arith(eq(Log(x * y), total), applied(Log, product), log_exp(total))


@_lemma
def log_inverse() -> Theorem:
    """0 < x ⊢ log(1/x) = −log x."""
    return Proof(lt(0, x)).by(eq(Log(Inv(x)), -Log(x)), log_product(x, Inv(x)), log_one())


@_lemma
def log_power() -> Theorem:
    """0 < x ⊢ log x^y = y log x."""
    exponent = y * Log(x)
    return kernel.arith(eq(Log(Power(x, y)), exponent), applied(Log, power_as_exp(x, y)), log_exp(exponent))


@_lemma
def log_tangent() -> Theorem:
    """0 < x ⊢ log x ≤ x − 1."""
    return kernel.arith(le(Log(x), x - 1), _law("tangent to the exponential", x=Log(x)), exp_log(x))


@_lemma
def log_chord() -> Theorem:
    """0 < x ⊢ 1 − 1/x ≤ log x."""
    return Proof(lt(0, x)).by(le(1 - Inv(x), Log(x)), log_tangent(Inv(x)), log_inverse(x))


@_lemma
def log_below_power() -> Theorem:
    """0 < x ⊢ 1 + y log x ≤ x^y."""
    tangent = _law("tangent to the exponential", x=y * Log(x))
    return kernel.arith(le(1 + y * Log(x), Power(x, y)), tangent, power_as_exp(x, y))


@_lemma
def power_of_one() -> Theorem:
    """⊢ 1^x = 1."""
    zero = applied(Exp, Proof().by(eq(x * Log(1), 0), Proof().times(log_one(), x)))
    return Proof().by(eq(Power(1, x), 1), power_as_exp(1, x), zero, exp_zero())
