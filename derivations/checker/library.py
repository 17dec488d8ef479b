"""Facts about powers, exp and log. Each is derived by the kernel, the first time that a proof needs it."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import Theorem, axioms, formal, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Conj, Exp, Imp, Inv, Log, Power, Term
from sgdlaws.derivations.tactics import eq, le, lt, ne, specialise
from sgdlaws.derivations.tactics import logarithms as logs

b, c, e, f = sp.symbols("base base' exponent exponent'", real=True)
n, n2 = sp.symbols("times times'", integer=True)


class Fact(NamedTuple):
    """A formula, and the way to its theorem. Most facts that are looked at are never needed."""

    statement: Term
    proof: Callable[[], Theorem]


def fact(theorem: Theorem) -> Fact:
    return Fact(theorem.conclusion, lambda: theorem)


def conditional(theorem: Theorem) -> Theorem:
    """From p, q ⊢ r, conclude ⊢ p → q → r."""
    for hypothesis in sorted(theorem.hypotheses, key=tm.ORDER):
        theorem = kernel.discharge(hypothesis, theorem)
    return theorem


Lemma = Callable[..., Fact]
Reasons = Callable[[], Iterable[Fact | Theorem]]


def _follows(goal: Term, reasons: Iterable[Fact | Theorem]) -> Theorem:
    theorems = (x.proof() if isinstance(x, Fact) else conditional(x) for x in reasons)
    return kernel.arith(goal, *theorems, theory="real")


def _instances(variables: tuple[Term, ...], statement: Term, proof: Callable[[], Theorem]) -> Lemma:
    once = cache(proof)

    def instance(*terms: Term) -> Fact:
        values = dict(zip(variables, map(formal, terms), strict=True))
        return Fact(formula(tm.substitute(statement, values)), lambda: specialise(once(), values))

    return instance


def _lemma(variables: tuple[Term, ...], statement: Term, reasons: Reasons) -> Lemma:
    """A statement that follows from `reasons` by polynomial arithmetic."""
    return _instances(variables, statement, lambda: _follows(statement, reasons()))


def _law(name: str, variables: str) -> Lemma:
    letters = tuple(getattr(axioms, letter) for letter in variables)
    return _instances(letters, axioms.POWER_LAWS[name], lambda: kernel.power_law(name))


def _inductive(variables: tuple[Term, ...], premise: Term, claim: Term, reasons: Reasons) -> Lemma:
    """A claim for every n ≥ 0, whose step follows from `reasons` by polynomial arithmetic."""
    whole, statement = formula(Imp(premise, claim)), Imp(Conj(le(0, n), premise), claim)

    def proof() -> Theorem:
        base = _follows(tm.substitute(whole, {n: sp.S.Zero}), ())
        step = _follows(Imp(le(0, n), Imp(whole, tm.substitute(whole, {n: n + 1}))), reasons())
        rule = kernel.apply(kernel.apply(kernel.induction(whole, n, 0), base), kernel.generalise(n, step))
        return kernel.arith(statement, kernel.instantiate(rule, n))

    return _instances(variables, statement, proof)


def congruent(left: Term, right: Term) -> Fact:
    """If two calls of one function have equal arguments, they are equal."""
    pairs = [eq(*pair) for pair in zip(left.args, right.args, strict=True)]
    statement = formula(Imp(Conj(*pairs), eq(left, right)))

    def proof() -> Theorem:
        holes = [sp.Dummy(integer=True) if tm.is_integer(x) else sp.Dummy(real=True) for x in left.args]
        equations = dict(zip(holes, map(kernel.assume, pairs), strict=True))
        return kernel.arith(statement, conditional(kernel.congruence(left.func(*holes), equations)))

    return Fact(statement, proof)


# The axioms themselves.
successor, positive, zero_base = _law("successor", "xn"), _law("positive", "xa"), _law("zero base", "xa")
add_exponents, multiply_bases = _law("sum of exponents", "xab"), _law("product of bases", "xya")
growing, as_exponential = _law("monotone", "xab"), _law("power as exponential", "xa")
exp_positive, exp_sum = _law("positive exponential", "x"), _law("exponential of a sum", "xy")
exp_above_line = _law("tangent to the exponential", "x")

# exp lies above each of its tangents, and log below each of its own. Most of the rest is that.
exp_zero = _lemma((), eq(Exp(0), 1), lambda: [logs.exp_zero()])
exp_tangent = _lemma((e, f), le(Exp(e) * (1 + f - e), Exp(f)), lambda: [logs.exp_tangent(e, f)])
exp_below_hyperbola = _lemma((e,), le(Exp(e) * (1 - e), 1), lambda: [exp_tangent(e, 0), exp_zero()])
exp_above_parabola = _lemma(
    (e,),
    Imp(le(-2, e), le((1 + e / 2) ** 2, Exp(e))),
    lambda: [exp_sum(e / 2, e / 2), exp_above_line(e / 2)],
)
exp_below_square = _lemma(
    (e,),
    Imp(le(e, 2), le(Exp(e) * (1 - e / 2) ** 2, 1)),
    lambda: [exp_sum(e / 2, e / 2), exp_below_hyperbola(e / 2), exp_positive(e / 2)],
)
exp_negative = _lemma((e,), eq(Exp(-e), Inv(Exp(e))), lambda: [exp_sum(e, -e), exp_zero()])
exp_doubled = _lemma(
    (e, b, c),
    Imp(le(0, b, Exp(e), c), le(b**2, Exp(2 * e), c**2)),
    lambda: [exp_sum(e, e)],
)
exp_log = _lemma((b,), Imp(lt(0, b), eq(Exp(Log(b)), b)), lambda: [logs.exp_log(b)])
log_exp = _lemma((e,), eq(Log(Exp(e)), e), lambda: [logs.log_exp(e)])
log_below_line = _lemma((b,), Imp(lt(0, b), le(Log(b), b - 1)), lambda: [logs.log_tangent(b)])
log_above_hyperbola = _lemma(
    (b,), Imp(lt(0, b), le(b - 1, b * Log(b))), lambda: [exp_below_hyperbola(Log(b)), exp_log(b)]
)
log_tangent = _lemma(
    (b, c),
    Imp(Conj(lt(0, b), lt(0, c)), le(b * (Log(c) - Log(b)), c - b)),
    lambda: [exp_tangent(Log(b), Log(c)), exp_log(b), exp_log(c)],
)
log_product = _lemma(
    (b, c), Imp(Conj(lt(0, b), lt(0, c)), eq(Log(b * c), Log(b) + Log(c))), lambda: [logs.log_product(b, c)]
)
log_inverse = _lemma((b,), Imp(lt(0, b), eq(Log(Inv(b)), -Log(b))), lambda: [logs.log_inverse(b)])
log_power = _lemma((b, e), Imp(lt(0, b), eq(Log(Power(b, e)), e * Log(b))), lambda: [logs.log_power(b, e)])


@cache
def whole_root(degree: int) -> Lemma:
    share = sp.Rational(1, degree)
    return _lemma(
        (b,),
        Imp(lt(0, b), eq(Power(b, share) ** degree, b)),
        lambda: [add_exponents(b, times * share, share) for times in range(1, degree)],
    )


def _at_zero(base: Term, *exponents: Term) -> list[Fact]:
    """What a power is when its base is 0, which the axioms on positive bases leave out."""
    return [x for y in exponents for x in (zero_base(base, y), congruent(Power(base, y), Power(base, 0)))]


def _logarithmic(base: Term, *exponents: Term) -> list[Fact]:
    return [*_at_zero(base, *exponents), *(x(base, y) for y in exponents for x in (as_exponential, positive))]


# Real powers of a base that is not negative.
_USUAL = Conj(le(0, b), le(0, e))
not_negative = _lemma((b, e), Imp(_USUAL, le(0, Power(b, e))), lambda: [*_at_zero(b, e), positive(b, e)])
add_positive_exponents = _lemma(
    (b, e, f),
    Imp(Conj(_USUAL, le(0, f)), eq(Power(b, e + f), Power(b, e) * Power(b, f))),
    lambda: [
        *_at_zero(b, e, f, e + f),
        add_exponents(b, e, f),
    ],
)
below_exponential = _lemma(
    (b, e),
    Imp(_USUAL, le(Power(b, e), Exp(e * (b - 1)))),
    lambda: [
        *_logarithmic(b, e),
        log_below_line(b),
        logs.exp_order(e * Log(b), e * (b - 1)),
        exp_positive(e * (b - 1)),
        exp_above_line(e * (b - 1)),
    ],
)
above_exponential = _lemma(
    (b, e),
    Imp(Conj(lt(0, b), le(0, e)), le(Exp(e * (1 - Inv(b))), Power(b, e))),
    lambda: [as_exponential(b, e), logs.log_chord(b), logs.exp_order(e * (1 - Inv(b)), e * Log(b))],
)
below_hyperbola = _lemma(
    (b, e),
    Imp(_USUAL, le(Power(b, e) * (1 + e * (1 - b)), 1)),
    lambda: [below_exponential(b, e), exp_below_hyperbola(e * (b - 1)), not_negative(b, e)],
)
shrinking = _lemma(
    (b, e, f),
    Imp(Conj(_USUAL, le(b, 1), le(e, f)), le(Power(b, f), Power(b, e))),
    lambda: [add_positive_exponents(b, e, f - e), below_hyperbola(b, f - e), not_negative(b, e)],
)
larger_base = _lemma(
    (b, c, e),
    Imp(Conj(_USUAL, le(b, c)), le(Power(b, e), Power(c, e))),
    lambda: [
        *_logarithmic(b, e),
        *_logarithmic(c, e),
        logs.log_order(b, c),
        logs.exp_order(e * Log(b), e * Log(c)),
    ],
)


def _tangents_at_power() -> list[Fact]:
    return [*_logarithmic(b, e), exp_below_hyperbola(e * Log(b)), exp_tangent(e * Log(b), Log(b)), exp_log(b)]


concave = _lemma((b, e), Imp(Conj(_USUAL, le(e, 1)), le(Power(b, e), 1 + e * (b - 1))), _tangents_at_power)
convex = _lemma(
    (b, e),
    Imp(Conj(le(0, b), tm.Disj(le(1, e), eq(e, 0))), le(1 + e * (b - 1), Power(b, e))),
    lambda: [*_logarithmic(b, e), exp_tangent(Log(b), e * Log(b)), exp_log(b), log_above_hyperbola(b)],
)

# Whole powers, of any base.
add_counts = _inductive(
    (b, n, n2),
    le(0, n2),
    eq(Power(b, n + n2), Power(b, n) * Power(b, n2)),
    lambda: [successor(b, n), successor(b, n + n2)],
)
multiply_any_bases = _inductive(
    (b, c, n),
    Conj(),
    eq(Power(b * c, n), Power(b, n) * Power(c, n)),
    lambda: [successor(base, n) for base in (b, c, b * c)],
)
not_zero = _inductive((b, n), ne(b, 0), ne(Power(b, n), 0), lambda: [successor(b, n)])
bounded = _inductive((b, n), le(-1, b, 1), le(-1, Power(b, n), 1), lambda: [successor(b, n)])
second_order = _inductive(
    (b, n),
    le(0, b, 1),
    le(Power(b, n), 1 - n * (1 - b) + n * (n - 1) * (1 - b) ** 2 / 2),
    lambda: [successor(b, n)],
)
second_order_growth = _inductive(
    (b, n),
    le(1, b),
    le(1 + n * (b - 1) + n * (n - 1) * (b - 1) ** 2 / 2, Power(b, n)),
    lambda: [successor(b, n)],
)

# The second order of exp. It is above (1 + e/n)ⁿ for every n, so a large enough n rules out any shortfall.
_SHORTFALL = 1 + e + e**2 / 2 - Exp(e)
_ENOUGH = tm.Floor(e**2 * Inv(_SHORTFALL)) + 1
_small_shortfall = _lemma(
    (b, n, e),
    Imp(Conj(le(1, n), le(1, b), eq(n * (b - 1), e)), le(2 * n * _SHORTFALL, e**2)),
    lambda: [second_order_growth(b, n), below_exponential(b, n), congruent(Exp(n * (b - 1)), Exp(e))],
)
exp_above_taylor = _lemma(
    (e,), Imp(le(0, e), le(_SHORTFALL, 0)), lambda: [_small_shortfall(1 + e * Inv(_ENOUGH), _ENOUGH, e)]
)
exp_below_taylor = _lemma(
    (e,), Imp(le(e, 0), le(0, _SHORTFALL)), lambda: [exp_above_taylor(-e), exp_sum(e, -e), exp_zero()]
)
exp_below_parabola = _lemma(
    (e,),
    Imp(le(e, 1), le(Exp(e), 1 + e + e**2)),
    lambda: [
        *(exp_sum(e / parts, e / parts) for parts in (2, 4, 8)),
        *(lemma(e / 8) for lemma in (exp_below_hyperbola, exp_positive)),
    ],
)
exp_tangent_squared = _lemma(
    (e, f),
    Imp(le(e - 2, f), le(Exp(e) * (1 + (f - e) / 2) ** 2, Exp(f))),
    lambda: [exp_above_parabola(f - e), exp_sum(e, f - e), exp_positive(e)],
)
