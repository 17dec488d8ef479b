"""The notation of the papers for the quantities of `sgdlaws.claims.model`, and the sums that papers use.

A conjecture may be written in either, or in both at once. It is shown and searched in this one.
"""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Expr, IndexedBase, Sum, Symbol

from sgdlaws.derivations import quantity
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.model import closed_forms, moments, power_law, process
from sgdlaws.derivations.model.modes import mu, theta
from sgdlaws.derivations.tactics import writing
from sgdlaws.derivations.tactics.writing import i as i  # indices count from 1
from sgdlaws.derivations.tactics.writing import j as j
from sgdlaws.sim.experiments import InputError

# Declared no more than real, or sympy would settle `bias >= 0` and `sigma2 > 0` before the search saw them.
approximation, bias, variance, forward, backward, cross, rounding, excess, total = sympy.symbols(
    "approximation bias variance forward backward cross rounding excess total", real=True
)
eta = Symbol("eta", real=True)  # the rate, the peak of a named schedule, or the factor on a formula
T, B, M = sympy.symbols("T B M", integer=True)  # steps, batch, features
t = Symbol("t", integer=True)  # the step, in a schedule
s = Symbol("s", integer=True)  # the first iterate of a tail average; 0 for the uniform one
N = T - s  # how many iterates are averaged
decay = Symbol("decay", real=True)  # of the "ema" output
a, b = sympy.symbols("a b", real=True)  # the exponents of a power law
p_f, p_b = sympy.symbols("p_f p_b", integer=True)  # significand bits, the leading one included
sigma2 = Symbol("sigma^2", real=True)  # the variance of the residual: label noise plus approximation
sigma = sympy.sqrt(sigma2)
label_noise = Symbol("label_noise", real=True)
C = Symbol("C", positive=True)  # a free constant, whose best value the search finds

lam = IndexedBase("lambda", real=True)  # the eigenvalues of K, descending, and 0 past the last
w = IndexedBase("w", real=True)  # the size of the optimum along each eigenvector
K = IndexedBase("K", real=True)  # the covariance, in the coordinates that are rounded
v = IndexedBase("v", real=True)  # the optimum, in those coordinates

_SYMBOL_OF = {
    **{getattr(moments, x.name)(): x for x in (bias, variance, forward, backward, cross, rounding, excess)},
    **{writing.T: T, writing.B: B, writing.M: M, closed_forms.W: N, process.eta: eta, quantity.sigma: sigma},
    **{power_law.a: a, power_law.b: b, power_law.approximation: approximation},
}
_FUNCTION_OF: dict[Any, Callable[..., Any]] = {
    mu.function: lambda mode: lam[mode],
    theta.function: lambda mode: w[mode],  # each eigenvector is turned to point along the optimum
    process.K.function: lambda row, column: K[row, column],
    process.optimum.function: lambda feature: v[feature],
    process.forward_bits.function: lambda _: p_f,
    process.backward_bits.function: lambda _: p_b,
    tm.Inv: lambda x: 1 / x,
    **{tm.Power: sympy.Pow, tm.Exp: sympy.exp, tm.Log: sympy.log, tm.Floor: sympy.floor},
    **{tm.Abs: sympy.Abs, tm.Min: sympy.Min, tm.Max: sympy.Max, tm.Conj: sympy.And, tm.Disj: sympy.Or},
}


class Cutoff(sympy.Function):  # type: ignore[misc]
    """max{k: λ_k ≥ threshold}, and 0 if there is no such k."""

    nargs = 1
    is_integer = True

    def _sympystr(self, printer: Any) -> str:
        return f"cutoff({printer.doprint(self.args[0])})"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        text = rf"k^*\!\left({printer._print(self.args[0])}\right)"
        return text if exp is None else f"{text}^{{{exp}}}"


def _in_symbols(field: str, term: Any) -> Any:
    """`term`, with the model's definitions unfolded down to the symbols above."""
    if term in _SYMBOL_OF:
        return _SYMBOL_OF[term]
    head, role = type(term), tm.role(type(term))
    if isinstance(term, tm.Total):
        body, index, *ends = term.args
        letter = next((x for x in (i, j, writing.k) if x not in tm.free(term)), index)
        parts = [_in_symbols(field, x) for x in (tm.substitute(body, {index: letter}), *ends)]
        return Sum(parts[0], (letter, *parts[1:]))
    if head not in _FUNCTION_OF and (role or head is tm.ForAll):
        if role is None or role.kind != "fixed" or role.start is not None or role.body.has(tm.Mean):
            raise InputError(field, f"cannot evaluate {head.__name__}: it has no closed form to search")
        values = dict(zip(role.variables, term.args, strict=True))
        return _in_symbols(field, tm.substitute(role.body, values))
    parts = [_in_symbols(field, part) for part in term.args]
    if head in _FUNCTION_OF:
        return _FUNCTION_OF[head](*parts)
    return term if parts == [*term.args] else tm.rebuild(term, parts)


def expression(field: str, value: Any) -> Any:
    """A number or a sympy object, in this notation. Text is refused, since sympy would run it as code."""
    try:
        if isinstance(value, sympy.Basic | int | float) or hasattr(value, "denominator"):
            return _in_symbols(field, sympy.sympify(value, strict=True))
    except sympy.SympifyError:
        pass
    raise InputError(field, f"must be written in sympy, not given as a {type(value).__name__}")


def cutoff(threshold: Any) -> Expr:
    """The number of eigenvalues that are at least `threshold`."""
    return Cutoff(expression("threshold", threshold))


def head(term: Any, k: Any, after: Any = 0) -> Expr:
    """The sum of `term` over after < i ≤ k."""
    return Sum(expression("term", term), (i, expression("after", after) + 1, expression("k", k)))


def tail(term: Any, k: Any) -> Expr:
    """The sum of `term` over k < i ≤ M."""
    return head(term, M, after=k)


def modes(term: Any) -> Expr:
    """The sum of `term` over every i."""
    return head(term, M)


trace = modes(lam[i])
lam_max, lam_min = lam[1], lam[M]
norm2 = modes(w[i] ** 2)  # ‖w*‖²
norm2_K = modes(lam[i] * w[i] ** 2)  # ‖w*‖²_K
k_star = cutoff(1 / (eta * T))


def effective_dimension(k: Any = None, n: Any = T) -> Expr:
    """k + (ηn)² Σ_{i>k} λ_i². Unless it is given, k is the cut-off at 1/(ηn)."""
    horizon = eta * expression("n", n)
    k = cutoff(1 / horizon) if k is None else expression("k", k)
    return k + horizon**2 * tail(lam[i] ** 2, k)
