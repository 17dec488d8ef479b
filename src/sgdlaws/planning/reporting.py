"""From the outcome of a search to a `Plan`, with notes on whatever limited it."""

from collections.abc import Iterator
from fractions import Fraction

from sgdlaws.planning.budgets import MOST_BITS, ONE_BIT, Spender, Spent
from sgdlaws.planning.descent import FLOOR
from sgdlaws.planning.rates import NEAREST, PATIENT
from sgdlaws.planning.results import Alternative, Plan, nearest_hardware
from sgdlaws.sim.experiments import Experiment, PowerLaw
from sgdlaws.sim.moments import Risk
from sgdlaws.sim.validation.fields import readable


def run_of(spender: Spender, spent: Spent) -> Experiment:
    best = spent.best
    return spender.family.run(best.features, best.steps, best.lr, best.bits)


def report(spender: Spender, spent: Spent, risk: Risk, alternatives: tuple[Alternative, ...] = ()) -> Plan:
    family, best, run = spender.family, spent.best, run_of(spender, spent)
    levels = {"forward": run.training.forward_levels, "backward": run.training.backward_levels}
    capped = bool(family.cap) and best.features == family.most
    return Plan(
        **vars(risk),
        features=best.features,
        steps=best.steps,
        batch=family.batch,
        lr=best.lr,
        forward_bits=best.bits.forward,
        backward_bits=best.bits.backward,
        error=float(risk.approximation + risk.excess),
        cost=spender.cost,
        compute=_number(best.features * best.steps * spender.unit_cost(best.bits)),
        budget=_number(spent.budget),
        threshold=family.threshold(best.features),
        capped=capped,
        hardware={name: nearest_hardware(bits) for name, bits in levels.items() if bits},
        alternatives=alternatives,
        notes=tuple(_notes(spender, spent, run, capped)),
        experiment=run,
    )


def one_bit_away(spender: Spender, spent: Spent) -> tuple[Alternative, ...]:
    alternatives, base = [], spent.searched
    for move in ONE_BIT:
        if other := spender.rival(spent.budget, base, move, spent.rivals):
            change = max(other.error, FLOOR) / max(base.error, FLOOR) - 1
            rounded = "forward" if move[0] else "backward"
            alternatives.append(
                Alternative(rounded, sum(move), *other.bits, other.features, other.steps, change)
            )
    return tuple(alternatives)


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
