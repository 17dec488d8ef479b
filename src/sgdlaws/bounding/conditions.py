"""What every family of bounds assumes of an experiment."""

from collections.abc import Iterable

import numpy as np

from sgdlaws.bounding.results import Condition
from sgdlaws.derivations.model.assumptions import BETA_LIMIT, JOINT_LIMIT
from sgdlaws.sim.experiments import Experiment, PowerLaw, Training
from sgdlaws.sim.moments import alpha, beta, square_mean
from sgdlaws.sim.numerics.arithmetic import Array


def pass_levels(training: Training) -> set[int]:
    """The numbers of bits that either pass is rounded to."""
    return {*training.forward_levels, *training.backward_levels}


def sawtooth_ranges(variances: Array, precisions: Iterable[int], terms: tuple[str, ...]) -> list[Condition]:
    """The ranges of β and X that the bounds assume, at these variances and precisions."""
    slopes, spreads = [], []
    for bits in precisions:
        mean = alpha(variances, bits)
        slopes.append(beta(variances, bits) * variances / mean)
        spreads.append(square_mean(variances, bits) / mean / mean)  # bounds X/(α α), by Cauchy-Schwarz
    if not slopes:
        return []
    slope, spread = float(np.max(slopes)), float(np.max(spreads))
    slope_holds = bool(np.min(slopes) >= 0 and slope <= BETA_LIMIT)
    return [
        Condition("β K / α of the sawtooth", slope, float(BETA_LIMIT), slope_holds, terms),
        Condition(
            "E s² / α² of the sawtooth", spread, float(JOINT_LIMIT), bool(spread <= JOINT_LIMIT), terms
        ),
    ]


def matrix_notes(experiment: Experiment) -> tuple[str, ...]:
    if not isinstance(problem := experiment.problem, PowerLaw) or problem.has_matrix:
        return ()
    return (
        f"No Sylvester-Hadamard matrix has size {problem.features:,}, so these are the formulas that "
        "are proved for a power of two, evaluated at this size.",
    )
