"""The moment recursion of a linear optimiser, from its step alone."""

from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any, cast

import sympy as sp

from sgdlaws.derivations.checker.printing import latex
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.symbolic.recursions import confirm_equal
from sgdlaws.sim.experiments import InputError, Optimizer
from sgdlaws.sim.experiments.named_optimizers import NamedOptimizer, read_optimizer
from sgdlaws.sim.linearity import coefficients
from sgdlaws.sim.validation.fields import checked
from sgdlaws.symbolic.exact_numbers import Exact
from sgdlaws.turns import TURN

eta, mu, Gamma = sp.symbols("eta mu Gamma", positive=True)
B, theta = sp.Symbol("B", positive=True, integer=True), sp.Symbol("theta", real=True)
_TIME = sp.Symbol("t", nonnegative=True, integer=True)


@dataclass(frozen=True, repr=False)
class MomentRecursion:
    """The gradient g is taken at y = c·s, and then s ← A s + b g.

    Along an eigenvector of K, μ is the eigenvalue, θ the optimum and Γ one sample's gradient variance.
    """

    A: Term
    b: Term
    c: Term

    @property
    def J(self) -> Term:
        """What a step multiplies the state by, along that eigenvector."""
        return self.A + mu * self.b * self.c.T

    def next_mean(self, mean: Term) -> Term:
        return self.J * mean - self.b * mu * theta

    def next_covariance(self, F: Term) -> Term:
        return self.J * F * self.J.T + self.b * self.b.T * Gamma / B

    def __repr__(self) -> str:
        shown = f"J = {self.J.tolist()}, b = {list(self.b)}, c = {list(self.c)}"
        return f"E s <- J E s - b mu theta, F <- J F J^T + b b^T Gamma/B, with {shown}"

    def _repr_latex_(self) -> str:
        J, b, c = latex(self.J), *(rf"\left({', '.join(map(latex, x))}\right)" for x in (self.b, self.c))
        mean = r"\mathbb{E}\,\mathbf{s} \leftarrow \mathbf{J}\,\mathbb{E}\,\mathbf{s} - \mathbf{b}\,\mu\theta"
        covariance = r"\mathbf{F} \leftarrow \mathbf{J F J}^\top + \mathbf{b\,b}^\top\,\Gamma/B"
        values = rf"\mathbf{{J}} = {J}, \quad \mathbf{{b}} = {b}, \quad \mathbf{{c}} = {c}"
        rows = rf"&{mean}, \qquad {covariance}, \\[4pt] &{values}"
        return rf"$\displaystyle \begin{{aligned}} {rows} \end{{aligned}}$"


@TURN
def moment_recursion(optimizer: Any, lr: Term = eta, t: Term = _TIME) -> MomentRecursion:
    """That of an `Optimizer`, whose step may hold sympy symbols, or of a named one. The kernel confirms it.

    A step that branches on the time needs a number for `t`. One that is not linear is refused.
    """
    rule = _with_settings(checked("optimizer", read_optimizer, optimizer))
    lr, t = Exact(lr), t if isinstance(t, Integral) else Exact(t)
    found = coefficients(rule, lr, t, 1)
    if any(shift is not None for shift in found.shifts):
        raise InputError("optimizer", "adds a fixed vector; keep that in its state, and count it in starts=")
    update = sp.ImmutableMatrix([[Exact(x).value for x in row] for row in found.update])
    recursion = MomentRecursion(
        update[:, :-1], update[:, -1], sp.ImmutableMatrix([Exact(x).value for x in found.point])
    )
    _confirm(recursion, rule, lr, t)
    return recursion


def _with_settings(optimizer: NamedOptimizer | Optimizer) -> Optimizer:
    if isinstance(optimizer, Optimizer):
        return optimizer
    for key, value in optimizer.settings.items():
        if not isinstance(value, float | bool):
            raise InputError(f"optimizer.{key}", "follows a schedule; give the value that it has at one step")
    settings = {key: x if isinstance(x, bool) else Exact(x) for key, x in optimizer.settings.items()}
    return replace(optimizer.function, step=partial(optimizer.function.step, **settings))


def _confirm(recursion: MomentRecursion, rule: Optimizer, lr: Exact, t: Any) -> None:
    """The kernel proves the recursion for any coefficients, and that the step itself has these."""
    for claim in ("optimizer-mean", "optimizer-covariance"):
        cast(Derivation, CLAIMS[claim].proof)()
    state, zeta = sp.Matrix([sp.Dummy("s", real=True) for _ in recursion.b]), sp.Dummy("zeta", real=True)
    moved = rule(tuple(map(Exact, state)), lambda y: mu * (Exact(y) - theta) + zeta, lr, t)
    for own, stated in zip(moved, recursion.next_mean(state) + recursion.b * zeta, strict=True):
        try:
            confirm_equal(Exact(own).value, stated)
        except KernelError as error:  # as when `v -= x` also changes another name for v
            raise InputError("optimizer", f"its recursion is not confirmed: {error}") from None
