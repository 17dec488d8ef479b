"""The best error against compute, and its slopes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from sgdlaws.planning.descent import FLOOR
from sgdlaws.planning.reporting import report
from sgdlaws.planning.requests import read_budget, spender_for
from sgdlaws.planning.results import Plan
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.validation.fields import checked, list_of
from sgdlaws.sim.validation.limits import Progress


@dataclass(frozen=True)
class Frontier:
    """A plan for each budget, ascending. A slope r is positive, and means that the error falls as C^−r."""

    plans: tuple[Plan, ...]

    @property
    def computes(self) -> Array:
        return self.term("budget")

    def term(self, name: str) -> Array:
        """One numeric field of `Plan` along the frontier, such as "error", "bias" or "features"."""
        return np.array([getattr(plan, name) for plan in self.plans], dtype=float)

    def slopes(self, *, logarithm: bool = False) -> tuple[Array, Array]:
        """The geometric middle of each two neighbouring budgets, and the slope between them.

        With `logarithm` the slope is against C ln C, in place of C.
        """
        x, y = self._logs(logarithm)
        return np.sqrt(self.computes[1:] * self.computes[:-1]), -np.diff(y) / np.diff(x)

    def fitted_slope(self, low: float = 0, high: float = np.inf, *, logarithm: bool = False) -> float:
        """That of a least-squares line, on log axes, through the budgets from `low` to `high`."""
        inside = (self.computes >= low * (1 - 1e-9)) & (self.computes <= high * (1 + 1e-9))
        if inside.sum() < 2:
            raise InputError("low and high", f"a slope needs two budgets from {low:g} to {high:g}")
        x, y = self._logs(logarithm)
        return -float(np.polyfit(x[inside], y[inside], 1)[0])

    def _logs(self, logarithm: bool) -> tuple[Array, Array]:
        x = np.log(self.computes)
        if logarithm and not x[0] > 0:
            raise InputError("logarithm", "needs budgets above 1")
        return x + np.log(x) if logarithm else x, np.log(np.maximum(self.term("error"), FLOOR))


def frontier(
    experiment: Experiment,
    computes: Iterable[float],
    *,
    cost: str | None = None,
    features: int | None = None,
    formats: Sequence[str] | None = None,
    progress: Progress | None = None,
) -> Frontier:
    """What `plan` chooses at each budget. Each search starts from the last, so this is far quicker.

    The plans have no `alternatives`, and their terms are by the quickest method.
    """
    spender = spender_for(experiment, cost, features, formats)
    given = list(computes) if isinstance(computes, Iterable) and not isinstance(computes, str) else computes
    budgets = sorted(set(checked("computes", list_of(partial(read_budget, spender)), given)))
    if not budgets:
        raise InputError("computes", "is empty")
    plans = []
    for budget in budgets:
        spent = spender.spend(budget)
        plans.append(report(spender, spent, spender.family.risk))
        if progress:
            progress(len(plans) / len(budgets))
    return Frontier(tuple(plans))
