"""The proved scaling laws of the uniform average as numbers: what a plan attains, and what nothing beats."""

from sgdlaws.derivations.claims.scaling import limits
from sgdlaws.derivations.model import plans
from sgdlaws.derivations.model.exponents import optimum
from sgdlaws.derivations.model.power_law import compute
from sgdlaws.derivations.model.rates import UNIFORM_OUTPUT
from sgdlaws.derivations.quantity import RUN
from sgdlaws.laws.predictions import power_law_of
from sgdlaws.laws.proved_rates import ClosedForms
from sgdlaws.sim.experiments import Experiment, InputError


def _closed_forms(experiment: Experiment, budget: float) -> ClosedForms:
    experiment.training.require_covered()
    problem, _ = power_law_of(experiment)
    if problem.layer != "rotated" or problem.dimension is not None or experiment.training.output != "uniform":
        raise InputError("experiment", "these laws are for the uniform average, rotated, with no dimension")
    if not (problem.b < problem.a + 1 and problem.noise > 0):
        raise InputError("problem", "these laws need b < a + 1 and some label noise")
    return ClosedForms(experiment, {plans.budget: budget})


def error_bounds(experiment: Experiment, budget: float) -> tuple[float, float]:
    """Below and above the least error that `budget` buys, over all widths, batches and constant rates."""
    value, training = _closed_forms(experiment, budget), experiment.training
    forward, backward = bool(training.forward_bits), bool(training.backward_bits)
    planned = plans.planned_modes(plans.budget, optimum(forward, backward).cost)
    if not (budget > 0 and value(planned) >= 2):
        raise InputError("budget", f"{budget:g} does not pay for two modes, so no plan is proved to exist")
    applies = {
        limits.ANY_MODES: True,
        limits.BACKWARD_MODES: backward,
        limits.LOOP_MODES: forward and backward,
    }
    # A limit depends on the run only through its compute.
    modes = [x.xreplace({compute(): plans.budget}) for x in applies if applies[x]]
    lower = max(value(plans.least_error(x)) for x in modes)
    return lower, value(plans.promised(UNIFORM_OUTPUT, planned, RUN))


def crossover(experiment: Experiment) -> float:
    """The compute from which no run with this backward precision matches the plan of exact arithmetic."""
    if not experiment.training.backward_bits:
        raise InputError("training.backward_bits", "is not set, so there is nothing to overtake")
    return _closed_forms(experiment, 1)(plans.crossover())
