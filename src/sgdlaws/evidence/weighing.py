"""One claim against one simulation."""

from collections.abc import Hashable
from itertools import product
from typing import Any

import numpy as np

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.evaluation import reachable
from sgdlaws.derivations.kernel import formal, formula
from sgdlaws.derivations.kernel.terms import Term, free
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.optimizers import batch, sample_rate, seen
from sgdlaws.derivations.model.process import K, backward_bits, forward_bits, gradient, rate, v_shared, weight
from sgdlaws.derivations.tactics.writing import RANGES
from sgdlaws.evidence import readings
from sgdlaws.evidence.comparisons import compare, holds
from sgdlaws.evidence.errors import NotSimulableError
from sgdlaws.evidence.findings import Evidence, least_favourable
from sgdlaws.evidence.interpreter import Interpreter, Scope
from sgdlaws.evidence.layer_readings import INPUTS, from_inputs
from sgdlaws.evidence.served_readings import SERVED, from_copies
from sgdlaws.evidence.setups import Setup
from sgdlaws.evidence.statistics import LEVEL
from sgdlaws.sim.numerics.arithmetic import arithmetic
from sgdlaws.sim.simulators.precise import DEFAULT_DIGITS
from sgdlaws.sim.simulators.recording import MAX_FLOAT_BITS, Recorder, Recording, stopped_early
from sgdlaws.turns import TURN

_OF_TRAINING = {x.function for x in (weight, rate, forward_bits, backward_bits, batch, seen, sample_rate)}
# Confirming an eigenbasis takes M³ steps, and many claims assume the same one.
_CONFIRMED: set[Hashable] = set()


def _functions(*formulas: Term, opaque: frozenset[Term] = frozenset()) -> set[Term]:
    return {type(part) for each in formulas for part in reachable(formula(each), opaque)}


def is_about_chance(claim: Claim) -> bool:
    """Whether the statement speaks of rounding, draws or the process, however indirectly."""
    return bool(_functions(claim.statement) & (readings.DRAWS | readings.ROUNDING | SERVED | INPUTS))


def _is_about_the_integrals_alone(claim: Claim) -> bool:
    """α, β and χ are then sampled. From quadrature, they would leave nothing to simulate."""
    return not _functions(claim.statement, claim.false_variant, opaque=readings.INTEGRALS) & readings.DRAWS


def recorder_for(claim: Claim, setup: Setup, seed: int) -> Recorder | None:
    if setup.experiment is None:
        return None
    if setup.longest is not None:
        return Recorder(
            setup.experiment.with_(output="last").with_(steps=setup.longest), seed, iterates_only=True
        )
    used = _functions(claim.statement, claim.false_variant)
    return Recorder(setup.experiment, seed, gradient.function in used, v_shared.function in used)


def _pool(setup: Setup, interpreter: Interpreter, statement: Term) -> list[Scope]:
    indices = [index for index in setup.pooled if index in free(statement)]
    ranges = (
        interpreter.span(formal(first), formal(last), {}) for first, last in map(RANGES.__getitem__, indices)
    )
    return [dict(zip(indices, values, strict=True)) for values in product(*ranges)]


def require_assumptions(claim: Claim, setup: Setup) -> None:
    symbols, functions = readings.from_point(setup.point(None), precise=False)
    if K.function in functions:
        functions |= readings.from_integrals(functions[K.function])
    interpreter = Interpreter(symbols, functions, precise=False)
    for assumption in map(formula, claim.assumptions):
        if (key := _what_decides(assumption, setup, symbols)) in _CONFIRMED:
            continue
        if not all(holds(assumption, interpreter, scope) for scope in _pool(setup, interpreter, assumption)):
            raise NotSimulableError(f"an assumption is false at {setup}: {assumption}")
        if key is not None:
            _CONFIRMED.add(key)


def _what_decides(assumption: Term, setup: Setup, symbols: Scope) -> Hashable | None:
    """All that the truth of an assumption depends on. None if the setup brings functions of its own."""
    if setup.experiment is None or any(map(callable, setup.at.values())):
        return None
    parts = reachable(assumption)
    training = setup.experiment.training if _functions(assumption) & _OF_TRAINING else None
    values = frozenset((part, symbols[part]) for part in parts if part in symbols and part not in RANGES)
    indices = frozenset((index, symbols.get(index)) for index in free(assumption))
    return assumption, setup.experiment.problem, training, values, indices, setup.pooled


def _digits_for_one_number(setup: Setup) -> int | None:
    bits: Any = setup.at.get(p, 0)
    return DEFAULT_DIGITS if bits > MAX_FLOAT_BITS else None


@TURN
def weigh(claim: Claim, setup: Setup, seed: int, recording: Recording | None) -> Evidence:
    """Evaluate the claim's statement and its false variant on the same runs."""
    recorder = recorder_for(claim, setup, seed)
    digits = recorder.kept_digits if recorder else _digits_for_one_number(setup)
    precise, used = bool(digits), _functions(claim.statement, claim.false_variant)
    with arithmetic(digits), np.errstate(over="ignore", invalid="ignore"):
        symbols, functions = readings.from_point(setup.point(digits), precise)
        functions |= readings.from_rounding(setup.runs, seed, precise)
        if used & SERVED:
            functions |= from_copies(symbols, functions, setup.runs, seed, precise)
        if used & INPUTS:
            functions |= from_inputs(symbols, functions, setup.runs, seed)
        if recording is not None and setup.experiment and setup.longest is not None:
            recording = stopped_early(recording, setup.experiment, digits)
        if recording is not None and _is_about_the_integrals_alone(claim):
            functions |= readings.from_features(recording)
        elif recording is not None:
            functions |= readings.from_recording(recording, setup, digits, symbols)
            functions |= readings.from_integrals(functions[K.function])
        interpreter = Interpreter(symbols, functions, precise)
        comparisons, variant_comparisons = (
            compare(formula(statement), interpreter, _pool(setup, interpreter, statement))
            for statement in (claim.statement, claim.false_variant)
        )
    worst, worst_of_variant = least_favourable(comparisons), least_favourable(variant_comparisons)
    return Evidence(
        setting=str(setup),
        experiment=setup.experiment,
        runs=setup.runs,
        seed=seed,
        digits=recorder.digits if recorder else DEFAULT_DIGITS,
        pooled=tuple(map(str, setup.pooled)),
        terms=setup.terms,
        estimate=worst.estimate,
        interval=worst.interval,
        level=LEVEL,
        z=worst.z,
        agrees=not worst.rejected,
        variant_z=worst_of_variant.z,
        sharp=worst_of_variant.rejected,
        comparisons=comparisons,
        variant_comparisons=variant_comparisons,
        longest=setup.longest,
    )
