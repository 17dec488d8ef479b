"""The risk to within 1%, for searches: a few long panels on a mesh that is laid out in advance."""

import math
from collections.abc import Iterator

import numpy as np

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.moments.recursion import CROSS, PARTS
from sgdlaws.sim.moments.results import Solution
from sgdlaws.sim.moments.scale.averages import Average
from sgdlaws.sim.moments.scale.dynamics import Dynamics, Moments
from sgdlaws.sim.moments.scale.leaping import leap
from sgdlaws.sim.moments.scale.modes import Modes
from sgdlaws.sim.moments.scale.panels import NODES, SHORTEST, rule_for
from sgdlaws.sim.moments.scale.solution import model_of
from sgdlaws.sim.moments.scale.stages import Stage, stages_of
from sgdlaws.sim.numerics.arithmetic import Array, Real

ACCURACY = 0.01
_PANELS = (3, 6, 12, 24)  # in a stage; it takes more to follow a growth
_MOST_GROWTH = 8.0  # e-folds in a panel
_SHRINKING = 40  # from one panel to the next, where a rate falls to zero
_NONE_LOST = np.zeros(len(PARTS), dtype=bool)


def sketch(experiment: Experiment) -> Solution | None:
    """None where the modes that are learned too quickly for long panels would show in the risk."""
    training, (modes, lines_at) = experiment.training, model_of(experiment, coarse=True)
    averaged_from = math.inf if training.output == "last" else training.tail_from or 0
    now, average, stages = Moments.at_start(modes), Average.empty(modes), stages_of(training)
    # With no noise to hide it, more must be damped.
    counts = _PANELS if experiment.problem.noise else _PANELS[1:]
    for stage in stages:
        dynamics = Dynamics(modes, lines_at(*stage.bits), training.batch_size, negligible=ACCURACY / 100)
        feedback = dynamics.recursion(CROSS, max(stage.rate(stage.start), stage.rate(stage.stop - 1)))
        growth = _MOST_GROWTH / (stage.stop - stage.start)
        if not (count := next((n for n in counts if not feedback.grows_faster_than(n * growth)), 0)):
            return Solution([[math.inf] * len(PARTS)], modes, ACCURACY, ACCURACY, 0.0)
        for length, rates, iterates, after in _panels(dynamics, now, stage, count, training.output == "last"):
            if stage.start >= averaged_from:
                average = average.extended(iterates, rates, length, abrupt=True)[0]
            now = after

    terms = average.terms() if average.count else now.terms(modes)[:, 0]
    risks, total = modes.counts * modes.eigenvalues * modes.target**2, terms.sum() + modes.approximation
    as_noise = risks @ _undamped(modes, stages, min(counts)) / (terms.sum() + modes.effective_noise)
    in_average = risks @ _missed_in_warm_up(modes, stages) / total if averaged_from == 0 else 0
    if not (total > 0 and terms.min() > -ACCURACY / 10 * total and as_noise + in_average < ACCURACY / 10):
        return None
    return Solution([np.maximum(terms, 0).tolist()], modes, ACCURACY, ACCURACY, 0.0)


def _undamped(modes: Modes, stages: list[Stage], count: int) -> Array:
    """The share of a mode's risk left, since each panel after the first damps only by a power."""
    summed = sum(x.rate((x.start + x.stop) // 2) * (x.stop - x.start) for x in stages)
    folds = np.maximum(modes.eigenvalues * summed / count, 1)
    return np.asarray((NODES / folds * np.exp(-2 * NODES**2 / folds)) ** (count - 1))


def _missed_in_warm_up(modes: Modes, stages: list[Stage]) -> Array:
    """The share that the uniform average keeps of a mode which is learned before a warm-up's first node."""
    first = stages[0]
    if not first.rate(0) < (peak := first.rate(first.stop - 1)) / 2:
        return np.zeros_like(modes.eigenvalues)
    waits = np.sqrt(2 * float(first.stop) / (peak * modes.eigenvalues))
    return np.where(waits < first.stop / 100, (waits / float(stages[-1].stop)) ** 2, 0)


def _panels(
    dynamics: Dynamics, now: Moments, stage: Stage, count: int, to_the_end: bool
) -> Iterator[tuple[int, Real, Moments, Moments]]:
    """Each panel's length and rates, and the moments at its nodes and after it."""
    first, steps, top = stage.rate(stage.start), stage.stop - stage.start, float(dynamics.eigenvalues.max())
    falls = stage.rate(stage.stop - 1) < first / 2
    # An average hardly feels how a rate ends, but its recursion is singular at a rate of zero.
    least = first / 300 if falls and not to_the_end else 0

    def rates_from(t: int, length: int) -> Real:
        return np.maximum(stage.rate(t, rule_for(length).nodes * float(length) if length > 1 else 0), least)

    ending = steps // 8 if falls and to_the_end else 0
    count -= bool(ending)  # the ending's panels damp the start too
    length = (steps - ending - stage.ringing_steps(top)) // count
    singly = steps - ending - count * length if length >= SHORTEST else steps
    for t in range(stage.start, stage.start + singly):
        iterates, now = dynamics.advance(now, rate := rates_from(t, 1), 1, _NONE_LOST)
        yield 1, rate, iterates, now
    if length < SHORTEST:
        return
    starts = [stage.start + singly + n * length for n in range(count)]
    each = [first] * count if stage.is_constant else [rates_from(t, length) for t in starts]
    for rates, iterates, after in leap(dynamics, now, each, length, _NONE_LOST):
        yield length, rates, iterates, (now := after)
    while ending:  # a rate that falls to zero freezes one mode after another, ever closer to the end
        t, rest = stage.stop - ending, ending // _SHRINKING
        is_last = rest < SHORTEST or stage.rate(stage.stop - rest) * top * rest < 1
        length = 1 if ending < SHORTEST else ending if is_last else ending - rest
        iterates, now = dynamics.advance(now, rates := rates_from(t, length), length, _NONE_LOST)
        ending -= length
        yield length, rates, iterates, now
