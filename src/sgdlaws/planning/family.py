"""The runs that a plan chooses among: one experiment at any size, length, peak rate and precision."""

import math
import warnings
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from sgdlaws.sim.experiments import (
    Experiment,
    InputError,
    Linear,
    Piecewise,
    PowerLaw,
    StabilityWarning,
    Step,
    WarmupStableDecay,
)
from sgdlaws.sim.experiments.equivalents import equivalent_of
from sgdlaws.sim.experiments.problems import is_typical, needs_decomposing
from sgdlaws.sim.experiments.schedules import Schedule
from sgdlaws.sim.moments import Risk, risk
from sgdlaws.sim.moments.methods import seconds_to_solve
from sgdlaws.sim.moments.results import report
from sgdlaws.sim.moments.scale.sketching import sketch
from sgdlaws.sim.moments.scale.stages import stages_of
from sgdlaws.sim.numerics.sequences import runs_of
from sgdlaws.sim.stability import stability_threshold
from sgdlaws.sim.validation.fields import readable
from sgdlaws.sim.validation.limits import (
    MAX_BITS,
    MAX_LAYER_ENTRIES,
    MAX_SCALE_FEATURES,
    require_affordable,
    require_at_most,
)

MOST_PIECES = 64  # of a schedule, since each costs every trial as much as a whole constant run
MOST_GAUSSIAN_FEATURES = 512  # each size tried is decomposed afresh
_ALMOST_ALL = math.nextafter(1, 0)  # a duration of 1 would be one step
_DENSE_UP_TO = 10**7  # steps × (M + 32)³; about as quick as the estimate
_TRIALS = 100  # in a typical plan


class Precisions(NamedTuple):
    """Each is a number of bits, None for no rounding, or a piecewise schedule over fractions of the run."""

    forward: Any
    backward: Any

    def shifted(self, forward: int, backward: int) -> "Precisions | None":
        """With so many more bits at every step, or None if there is no such precision."""
        try:
            return Precisions(_shifted(self.forward, forward), _shifted(self.backward, backward))
        except InputError:
            return None


class Family:
    """Keeps the experiment's problem, batch and output, and the shapes of its schedules.

    Every duration becomes the fraction of the run that it is in the experiment.
    """

    def __init__(self, experiment: Experiment, features: int | None = None) -> None:
        problem, training = experiment.problem, experiment.training
        training.require_covered()  # now, since choosing the bits would hide a format that has no theory
        if training.output == "ema":
            raise InputError(
                "training.output",
                '"ema" is computed step by step, too slowly to plan; use output = "tail", whose last '
                "2 / (1 − decay) steps average about as much",
            )
        self._experiment, self.batch = experiment, training.batch_size
        self._lr = _stretchable("training.lr", training.lr, training.steps)
        self.precisions = Precisions(
            _stretchable("training.forward_bits", training.forward_bits, training.steps),
            _stretchable("training.backward_bits", training.backward_bits, training.steps),
        )
        if isinstance(self._lr, Schedule) and training.peak_rate == 0:
            raise InputError("training.lr", "is zero at every step, so it has no shape to keep")
        self.is_closed = not needs_decomposing(problem)
        self.is_random = isinstance(problem, PowerLaw) and not self.is_closed
        self.fewest, self.most, self.cap = _range_of_features(experiment, features)
        self.threshold = cache(lambda features: stability_threshold(self._sized(features)))
        self.eigenvalues = cache(self._eigenvalues)

    def run(self, features: int, steps: int, peak: float, bits: Precisions) -> Experiment:
        training, changes = self._experiment.training, dict[str, Any]()
        if training.tail_from is not None:
            changes["tail_from"] = int(Fraction(training.tail_from, training.steps) * steps)
        return self._sized(features).with_(
            steps=steps,
            lr=with_peak(self._lr, peak),
            forward_bits=bits.forward,
            backward_bits=bits.backward,
            **changes,
        )

    def trial(self, run: Experiment) -> Risk:
        """By a sketch, where there is one."""
        if self.is_closed:
            with np.errstate(all="ignore"):
                if solution := sketch(run):
                    return report(run, "leap", None, solution)[0]
        return self.risk(run)

    def risk(self, run: Experiment) -> Risk:
        """By the quickest method. A trial may overflow, which is an answer and no cause for a warning."""
        method = "leap"
        if run.training.is_rounded and not self.is_closed:
            is_small = run.training.steps * (run.problem.features + 32) ** 3 <= _DENSE_UP_TO
            method = "dense" if is_small else "estimate"
        if not self.is_closed:
            seconds = seconds_to_solve(run, stages_of(run.training), method == "estimate")
            require_affordable(
                "problem", "plan with fewer features, or no rounding", seconds=_TRIALS * seconds
            )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", StabilityWarning)
            return risk(run, method=method)

    def _sized(self, features: int) -> Experiment:
        experiment = self._experiment
        return experiment if features == experiment.problem.features else experiment.with_(features=features)

    def _eigenvalues(self, features: int) -> list[float]:
        """Descending. Of an exact power law, only the first few."""
        problem = self._sized(features).problem
        if isinstance(problem, PowerLaw) and self.is_closed:
            first = [float(mu) for mu in np.arange(1.0, min(features, 32) + 1) ** -problem.a]
            if is_typical(problem):
                first[0] = float(equivalent_of(problem).eigenvalues[0])
            return first
        return [float(mu) for mu in problem.spectrum().eigenvalues]


def _range_of_features(experiment: Experiment, features: int | None) -> tuple[int, int, str]:
    """The fewest, the most, and what sets the most."""
    problem = experiment.problem
    if not isinstance(problem, PowerLaw):
        if features not in (None, problem.features):
            raise InputError("features", f"an explicit covariance keeps its {readable(problem.features)}")
        return problem.features, problem.features, ""
    if features is not None:
        require_at_most("features", features, min(problem.dimension or features, MAX_SCALE_FEATURES))
        return features, features, ""
    caps = [(MAX_SCALE_FEATURES, "the limit of 2^60")]
    if problem.dimension:
        caps.insert(0, (problem.dimension, "the problem's dimension"))
    if problem.dimension and needs_decomposing(problem):
        # The last keeps the eigenvalues within the span that float64 can decompose.
        most = min(MOST_GAUSSIAN_FEATURES, MAX_LAYER_ENTRIES // problem.dimension, 10 ** (16 / problem.a))
        caps.append((max(int(most), 1), "the planner's limit for this gaussian layer"))
    return 1, *min(caps, key=lambda cap: cap[0])


def _stretchable(field: str, schedule: Any, steps: int) -> Any:
    """The same schedule with its durations as fractions of the run."""

    def fraction(duration: float) -> float:
        return duration if duration < 1 else min(duration / steps, _ALMOST_ALL)

    if isinstance(schedule, Sequence | Piecewise):
        if isinstance(schedule, Piecewise):
            values, at = list(schedule.values), sorted(map(fraction, schedule.at))
        else:
            lengths, values = map(list, zip(*runs_of(schedule), strict=True))
            at = [fraction(time) for time in accumulate(lengths[:-1])]
        _require_few_pieces(field, len(values))
        return Piecewise(values=values, at=at) if at else values[0]
    if not isinstance(schedule, Schedule):
        return schedule
    fields = dict(schedule)
    schedule = schedule.with_(
        **{key: fraction(fields[key]) for key in ("warmup", "decay", "every") if key in fields}
    )
    if isinstance(schedule, Step) and schedule.factor < 1:
        _require_few_pieces(field, math.ceil(min((1 - schedule.warmup) / schedule.every, 1e60)))
    if isinstance(schedule, WarmupStableDecay) and schedule.warmup + schedule.decay >= _ALMOST_ALL:
        # It has no stable part, and its two durations, each rounded, might not fit in another run.
        return Linear(peak=schedule.peak, warmup=schedule.warmup, final=schedule.final)
    return schedule


def _require_few_pieces(field: str, pieces: int) -> None:
    if pieces > MOST_PIECES:
        raise InputError(
            field,
            f"has {readable(pieces)} constant pieces, and a plan can stretch at most {MOST_PIECES}; "
            'use fewer, or for a rate a smooth schedule such as { schedule = "cosine", peak = 0.1 }',
        )


def with_peak(lr: Any, peak: float) -> Any:
    if isinstance(lr, Piecewise):
        return lr.with_(values=[value / max(lr.values) * peak for value in lr.values])
    if not isinstance(lr, Schedule):
        return peak
    rates = {key: value for key, value in lr if key in ("peak", "final")}
    return lr.with_(**{key: value / max(rates.values()) * peak for key, value in rates.items()})


def _shifted(bits: Any, more: int) -> Any:
    if not more:
        return bits
    if isinstance(bits, Piecewise) and any(bits.values):
        return bits.with_(values=[value and _shifted(value, more) for value in bits.values])
    if not isinstance(bits, int) or not 1 <= bits + more <= MAX_BITS:
        raise InputError("bits", "there is no such precision")
    return bits + more
