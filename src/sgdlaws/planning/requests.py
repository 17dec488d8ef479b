"""Reads what the planner is asked, and refuses the impossible before any work."""

from fractions import Fraction
from numbers import Integral
from typing import Any

from sgdlaws.planning.budgets import MOST_COMPUTE, Spender
from sgdlaws.planning.family import Family
from sgdlaws.planning.hardware import read_menu
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.validation.fields import checked, one_of, optional, positive, real, refusal, whole

read_tolerance = real("at least 1e-200", lambda x: x >= 1e-200)


def spender_for(experiment: Experiment, cost: Any, features: Any, formats: Any) -> Spender:
    if not isinstance(experiment, Experiment):
        raise InputError("experiment", refusal("an Experiment, as from sgdlaws.load", experiment).cause)
    menu = checked("formats", optional(read_menu), formats) or {}
    cost = checked("cost", optional(one_of("steps", "bits")), cost) or ("bits" if menu else "steps")
    if menu and cost == "steps":
        raise InputError("cost", "steps charges every format alike; to choose among formats, leave it out")
    family = Family(experiment, checked("features", optional(whole(1)), features))
    return Spender(family, "bits" if cost == "bits" else "steps", menu)


def read_budget(spender: Spender, value: Any) -> Fraction:
    number = positive(value)
    # Through its decimal form, so that 1e40 is 10^40 and not the float nearest to that.
    budget = Fraction(int(value) if isinstance(value, Integral) or str(value).isdecimal() else repr(number))
    if budget > MOST_COMPUTE:
        raise InputError("", f"{number:g} is past the limit of {MOST_COMPUTE:.0e}")
    if budget < spender.least_budget:
        raise InputError(
            "", f"{number:g} does not pay for one step, which costs {float(spender.least_budget):g}"
        )
    return budget
