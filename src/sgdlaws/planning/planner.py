"""The best run for a budget, or the cheapest for a tolerance."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial

from sgdlaws.planning.budgets import MOST_COMPUTE, Spender, Spent
from sgdlaws.planning.rates import error_of
from sgdlaws.planning.reporting import alternatives_to, report, run_of
from sgdlaws.planning.requests import read_budget, read_tolerance, spender_for
from sgdlaws.planning.results import Plan
from sgdlaws.planning.tolerances import cheapest
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.moments import Risk, risk
from sgdlaws.sim.validation.fields import checked, readable


def plan(
    experiment: Experiment,
    *,
    compute: float | None = None,
    tolerance: float | None = None,
    cost: str | None = None,
    features: int | None = None,
    formats: Sequence[str] | None = None,
) -> Plan:
    """The run with the least total − σ² that `compute` buys, or the cheapest with total − σ² ≤ `tolerance`.

    It chooses the features, the steps and the peak rate, and keeps the rest of the experiment. The default
    cost, "steps", is M·B·T. The cost "bits" is M·B·T·(p_f + p_b)/2, and then both precisions are chosen too.
    With `formats`, such as ["bf16", "e4m3", "fp4"], each pass takes one of them, and p is its whole width.
    Give `features` to fix them. The terms are exactly those of `risk(plan.experiment)`.

    The best rate may be at the edge of stability. `safe_lr` has a margin, and `safe_change` is its price.
    """
    if (compute is None) == (tolerance is None):
        raise InputError(
            "compute", "give either this or a tolerance" + (", not both" * (compute is not None))
        )
    spender, exact = spender_for(experiment, cost, features, formats), cache(risk)
    if tolerance is None:
        spent = spender.spend(checked("compute", partial(read_budget, spender), compute))
    else:
        _require_one_step(spender)
        tolerance = checked("tolerance", read_tolerance, tolerance)
        spent = _within(spender, tolerance, exact)
    return report(spender, spent, exact, alternatives_to(spender, spent), tolerance)


def _require_one_step(spender: Spender) -> None:
    if spender.least_budget > MOST_COMPUTE:
        raise InputError("training.batch", f"one step costs more than the limit of {MOST_COMPUTE:.0e}")


def _within(spender: Spender, tolerance: float, exact: Callable[[Experiment], Risk]) -> Spent:
    """The search's quick method may differ from `risk`'s, which has the last word."""
    aim, margin = tolerance, 1e-4
    while True:
        spent = cheapest(spender, aim)
        best, error = spent.best, error_of(exact(run_of(spender, spent)))
        if error <= tolerance:
            return replace(spent, budget=best.features * best.steps * spender.unit_cost(best.bits))
        if best.error > aim:
            family = spender.family
            cap = f", capped by {family.cap}" if family.cap and best.features == family.most else ""
            raise InputError(
                "tolerance",
                f"{tolerance:g} cannot be reached; the best is {error:.4g}, at the limit of "
                f"{MOST_COMPUTE:.0e} in compute, with {readable(best.features)} features{cap}",
            )
        aim, margin = min(aim, best.error * tolerance / error) * (1 - margin), min(10 * margin, 0.5)
