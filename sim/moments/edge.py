"""How near a run is to the edge of stability, with its own rounding and schedules.

Rounding both passes feeds the flattest modes back into themselves. In a wide layer that diverges at almost
any rate, but far more slowly than the run lasts. So only a growth of an e-fold within the run counts.
"""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from scipy.optimize import brentq
from scipy.sparse.linalg import LinearOperator, eigs

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.experiments.problems import Problem, needs_decomposing
from sgdlaws.sim.experiments.training import Bits, Training
from sgdlaws.sim.moments.forms import Dense
from sgdlaws.sim.moments.recursion import CROSS
from sgdlaws.sim.moments.scale.dynamics import Dynamics
from sgdlaws.sim.moments.scale.solution import model_of
from sgdlaws.sim.moments.scale.stages import stages_of
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.stability import stability_threshold, warn

SAFE_SHARE = 0.9  # of the stability limit; advice that goes past it says so
_MOST_DENSE_FEATURES = 128


def share_of_limit(experiment: Experiment) -> float:
    """The largest ratio, over the steps of plain SGD, of the rate to the limit at that step's precisions.

    That limit is the stability threshold, or the rate at which the rounded moments grow by a factor of e in
    as many steps as the run has, if that is lower.
    """
    threshold, share, seen = stability_threshold(experiment), 0.0, list[tuple[float, ...]]()
    for bits, rate in sorted(_highest_rates(experiment.training).items(), key=lambda pair: -pair[1]):
        finer = tuple(each or math.inf for each in bits)
        # Grids are nested, so a step with a lower rate and no fewer bits is further from its limit.
        if rate and not any(forward <= finer[0] and backward <= finer[1] for forward, backward in seen):
            share = max(share, rate / _limit(experiment, bits, threshold))
            seen.append(finer)
    return share


def warn_near_limit(advised: Experiment, when: str) -> None:
    # A setting that the advice ignored may be one that the theory does not cover.
    if advised.training.is_covered and (share := share_of_limit(advised)) > SAFE_SHARE:
        warn(
            f"training.lr: {when}, a step's rate is {share:.1%} of its stability limit; for a margin of "
            f"{1 - SAFE_SHARE:.0%}, multiply the rates by {math.floor(1e3 * SAFE_SHARE / share) / 1e3:g}"
        )


def is_estimated(experiment: Experiment) -> bool:
    """Whether rounding's effect on the limit comes from the estimate, for want of a small matrix."""
    problem = experiment.problem
    return experiment.training.is_rounded and needs_decomposing(problem) and not _is_dense(problem)


def _is_dense(problem: Problem) -> bool:
    return needs_decomposing(problem) and problem.features <= _MOST_DENSE_FEATURES


def _highest_rates(training: Training) -> dict[tuple[Bits, Bits], float]:
    """For each pair of precisions that the run uses."""
    steps: Iterable[tuple[tuple[Bits, Bits], float]]
    if any(isinstance(x, Sequence) for x in (training.lr, training.forward_bits, training.backward_bits)):
        steps = zip(training.precisions(), training.rates(), strict=True)
    else:
        steps = ((x.bits, x.rate(t)) for x in stages_of(training) for t in (x.start, x.stop - 1))
    highest: dict[tuple[Bits, Bits], float] = {}
    for bits, rate in steps:
        highest[bits] = max(highest.get(bits, 0), float(rate))
    return highest


def _limit(experiment: Experiment, bits: tuple[Bits, Bits], threshold: float) -> float:
    if not any(bits):
        return threshold
    # At the threshold, since the rate decides which modes a wide layer resolves.
    steady = experiment.with_(lr=threshold, forward_bits=bits[0], backward_bits=bits[1])
    is_dense = _is_dense(steady.problem) and steady.problem.features > 1
    growth = (_dense_growth if is_dense else _diagonal_growth)(steady, *bits)
    if growth(threshold) <= 0:
        return threshold
    root = brentq(lambda x: growth(threshold * math.exp(x)), -120, 0, xtol=1e-9)
    return threshold * math.exp(root)


def _diagonal_growth(run: Experiment, forward: Bits, backward: Bits) -> Callable[[float], float]:
    """A function of the rate that is positive past the limit."""
    modes, lines_at = model_of(run)
    dynamics = Dynamics(modes, lines_at(forward, backward), run.training.batch_size)
    return lambda rate: dynamics.recursion(CROSS, rate).grows_faster_than(1 / run.training.steps) - 0.5


def _dense_growth(run: Experiment, forward: Bits, backward: Bits) -> Callable[[float], float]:
    """The same for whole matrices: the logarithm of the gain of the loop from C through Γ back to C."""
    form, M, training = Dense(run.problem, None), run.problem.features, run.training

    def growth(rate: float) -> float:
        pull = rate * form.eigenvalues
        # Half of the decay goes on each side, which balances the map however steep the spectrum is.
        half = (1 / training.steps + np.add.outer(pull, pull) - np.outer(pull, pull)) ** -0.5

        def loop(entries: Array) -> Array:
            C = half * entries.reshape(M, M)
            gamma = form.sampling(C, 0)
            gamma += form.forward(C, forward) if forward else 0
            gamma += form.backward(C, 0, backward) if backward else 0
            gamma += form.both(C, forward, backward) if forward and backward else 0
            return np.ravel(half * gamma)

        operator = LinearOperator((M * M, M * M), loop, dtype=float)
        (gain,) = eigs(operator, 1, v0=np.eye(M).ravel(), tol=1e-10, return_eigenvectors=False)
        return math.log(abs(gain) * rate**2 / training.batch_size)

    return growth
