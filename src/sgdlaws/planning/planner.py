"""The best run for a budget, or the cheapest for a tolerance."""

from dataclasses import replace
from functools import partial

from sgdlaws.planning.budgets import MOST_COMPUTE, Spender, Spent
from sgdlaws.planning.reporting import one_bit_away, report, run_of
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
    cost: str = "steps",
    features: int | None = None,
) -> Plan:
    """The run with the least total − σ² that `compute` buys, or the cheapest with total − σ² ≤ `tolerance`.

    It chooses the features, the steps and the peak rate, and keeps the rest of the experiment. The cost
    "steps" is M·B·T. The cost "bits" is M·B·T·(p_f + p_b)/2, and then both precisions are chosen too.
    Give `features` to fix them. The terms are exactly those of `risk(plan.experiment)`.
    """
    if (compute is None) == (tolerance is None):
        raise InputError(
            "compute", "give either this or a tolerance" + (", not both" * (compute is not None))
        )
    spender = spender_for(experiment, cost, features)
    if tolerance is None:
        spent = spender.spend(checked("compute", partial(read_budget, spender), compute))
        exact = risk(run_of(spender, spent))
    else:
        _require_one_step(spender)
        spent, exact = _within(spender, checked("tolerance", read_tolerance, tolerance))
    return report(spender, spent, exact, one_bit_away(spender, spent))


def _require_one_step(spender: Spender) -> None:
    if spender.least_budget > MOST_COMPUTE:
        raise InputError("training.batch", f"one step costs more than the limit of {MOST_COMPUTE:.0e}")


def _within(spender: Spender, tolerance: float) -> tuple[Spent, Risk]:
    """The search's quick method may differ from `risk`'s, which has the last word."""
    aim, margin = tolerance, 1e-4
    while True:
        spent = cheapest(spender, aim)
        best, exact = spent.best, risk(run_of(spender, spent))
        error = float(exact.approximation + exact.excess)
        if error <= tolerance:
            return replace(spent, budget=best.features * best.steps * spender.unit_cost(best.bits)), exact
        if best.error > aim:
            family = spender.family
            cap = f", capped by {family.cap}" if family.cap and best.features == family.most else ""
            raise InputError(
                "tolerance",
                f"{tolerance:g} cannot be reached; the best is {error:.4g}, at the limit of "
                f"{MOST_COMPUTE:.0e} in compute, with {readable(best.features)} features{cap}",
            )
        aim, margin = min(aim, best.error * tolerance / error) * (1 - margin), min(10 * margin, 0.5)
