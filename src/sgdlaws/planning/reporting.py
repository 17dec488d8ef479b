"""From the outcome of a search to a `Plan`, with notes on whatever limited it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import ROUND_DOWN, Context
from fractions import Fraction

from sgdlaws.planning.budgets import MOST_BITS, Spender, Spent
from sgdlaws.planning.descent import FLOOR
from sgdlaws.planning.rates import NEAREST, PATIENT, error_of
from sgdlaws.planning.results import HARDWARE_BITS, Alternative, Plan, at_rate, nearest_hardware
from sgdlaws.sim.experiments import Experiment, PowerLaw
from sgdlaws.sim.moments import Risk, edge
from sgdlaws.sim.validation.fields import readable


def run_of(spender: Spender, spent: Spent) -> Experiment:
    best = spent.best
    return spender.family.run(best.features, best.steps, best.lr, best.bits)


def report(
    spender: Spender,
    spent: Spent,
    risk_of: Callable[[Experiment], Risk],
    alternatives: tuple[Alternative, ...] = (),
    tolerance: float | None = None,
) -> Plan:
    family, best, run = spender.family, spent.best, run_of(spender, spent)
    risk, share = risk_of(run), edge.share_of_limit(run)
    limit = best.lr / share if share else math.inf
    safe_lr, safe_error = best.lr, error_of(risk)
    if share > edge.SAFE_SHARE:
        safe_lr = float(Context(6, ROUND_DOWN).create_decimal(edge.SAFE_SHARE * limit))
        safe_error = error_of(risk_of(at_rate(run, safe_lr)))
    levels = {"forward": run.training.forward_levels, "backward": run.training.backward_levels}
    capped = bool(family.cap) and best.features == family.most
    formats = [spender.menu[bits].name if spender.menu else None for bits in best.bits]
    plan = Plan(
        **vars(risk),
        features=best.features,
        steps=best.steps,
        batch=family.batch,
        lr=best.lr,
        forward_bits=best.bits.forward,
        backward_bits=best.bits.backward,
        error=error_of(risk),
        cost=spender.cost,
        compute=_number(best.features * best.steps * spender.unit_cost(best.bits)),
        budget=_number(spent.budget),
        threshold=family.threshold(best.features),
        capped=capped,
        hardware={name: nearest_hardware(bits) for name, bits in levels.items() if bits},
        alternatives=alternatives,
        notes=tuple(_notes(spender, spent, run, capped)),
        experiment=run,
        stability_limit=limit,
        share_of_limit=share,
        safe_lr=safe_lr,
        safe_error=safe_error,
        safe_change=_change(safe_error, error_of(risk)),
        forward_format=formats[0],
        backward_format=formats[1],
    )
    return replace(plan, notes=(*plan.notes, *_cautions(plan, tolerance)))


def alternatives_to(spender: Spender, spent: Spent) -> tuple[Alternative, ...]:
    alternatives, base = [], spent.searched
    for move in spender.moves_from(base.bits):
        if other := spender.rival(spent.budget, base, move, spent.rivals):
            rounded = "forward" if move[0] else "backward"
            name = spender.menu[getattr(other.bits, rounded)].name if spender.menu else None
            change = _change(other.error, base.error)
            alternatives.append(
                Alternative(rounded, sum(move), *other.bits, other.features, other.steps, change, name)
            )
    return tuple(alternatives)


def _change(error: float, base: float) -> float:
    return max(error, FLOOR) / max(base, FLOOR) - 1


def _number(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def _notes(spender: Spender, spent: Spent, run: Experiment, capped: bool) -> Iterator[str]:
    family, best, problem = spender.family, spent.best, run.problem
    if capped:
        yield f"The features are capped at {readable(best.features)} by {family.cap}; more might do better."
    if not isinstance(problem, PowerLaw):
        yield "An explicit covariance keeps its features."
    elif not problem.has_matrix:
        yield (
            "The features are no power of two, so the rotated layer has no Sylvester-Hadamard matrix. Each "
            "is given the variance tr K / M, and the correlations of the nearest power of two. To simulate a "
            "plan, fix its features at a power of two."
        )
    if family.is_random and family.fewest < family.most:
        yield "A gaussian layer's risk is ragged in its size, so an untried size may be a little better."
    if best.at_ceiling and best.lr > 0.9999 * NEAREST * family.threshold(best.features):
        yield f"The rate is the highest that is tried, {NEAREST:.1%} of the stability threshold."
    elif best.at_ceiling:
        yield f"The rate is the highest that is tried, {PATIENT} over the top eigenvalue."
    if spender.cost == "bits" and MOST_BITS in best.bits:
        yield f"A precision is capped at {MOST_BITS} bits (float64)."
    if best.risk.method.name == "estimate":
        yield "The search estimated the rounding terms, so its choice may be off where they dominate."
    if best.steps == 1 and run.training.output != "last":
        yield "The average of a run of one step is the start, so nothing is learned at any rate."
    if best.error <= FLOOR:
        yield "The error is too small for float64, so a smaller budget would show the same."


def _cautions(plan: Plan, tolerance: float | None) -> Iterator[str]:
    """What to know before acting on a plan."""
    if plan.safe_lr < plan.lr:
        misses = ", which misses the tolerance" if tolerance and plan.safe_error > tolerance else ""
        yield (
            f"The rate is {plan.share_of_limit:.1%} of the stability limit, past which the moments grow "
            f"exponentially. For a margin of {1 - edge.SAFE_SHARE:.0%}, use {plan.safe_lr:g}. That changes "
            f"the error by {100 * plan.safe_change:+.3g}%{misses}."
        )
    if edge.is_estimated(plan.experiment):
        yield "How far rounding lowers the stability limit is an estimate, at this many features."
    if plan.forward_format:
        yield (
            "A format is charged its whole width, and has the noise of its significand. Its range is taken "
            "to be unbounded, so check with compare that it neither clips nor underflows."
        )
    elif plan.cost == "bits":
        missing = sorted({plan.forward_bits, plan.backward_bits} - {*HARDWARE_BITS})
        sizes = " or ".join(f"{bits}-bit" for bits in missing)
        yield f"No common hardware multiplies with a {sizes} significand. " * bool(missing) + (
            "This cost leaves out the sign and the exponent. To choose among real formats at their whole "
            "widths, name them, as in --formats bf16,e4m3,fp4, or formats= in Python."
        )
