"""Everything that the mpmath simulator did in many runs, kept for whoever wants to examine it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from mpmath import mp, workdps

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators.coupling import bits_to_resolve, samples_of, squared_errors
from sgdlaws.sim.simulators.precise import Inputs, PreciseSimulator, working_digits
from sgdlaws.sim.simulators.precise_samples import Vector
from sgdlaws.sim.simulators.precise_steps import sgd_step
from sgdlaws.turns import TURN

# Past this, float64 would keep too little of a difference between a rounded and an unrounded number.
MAX_FLOAT_BITS = 12

Recording = dict[str, Array]
"""Arrays by name, whose last index is the run. With t a step, i a sample and j a feature:

    features, forward copy, backward copy [t, i, j]    residuals [t, i]
    NAME iterates [t, j]    NAME output [j]    for each process of `coupled_processes`, and any "served" copy
    NAME states [t, l, j]                      the optimiser's vectors l, unless it is plain SGD
    TERM                                       each term's sample, as `simulate` measures it
    gradients [t, i, j]    shared iterates [t, j]    on request

If the batch changes, the smaller ones are filled up with zeros.
"""


@dataclass(frozen=True)
class Recorder:
    """Records runs of one experiment. A run depends only on the experiment, the seed and its number."""

    experiment: Experiment
    seed: int = 0
    gradients: bool = False  # of each sample, in the rounded process
    shared_copy: bool = False  # also train with the forward copy in both passes
    iterates_only: bool = False

    @property
    def _split(self) -> bool:
        training = self.experiment.training
        return not (training.rounded_vectors or training.shared_copy)

    @property
    def digits(self) -> int:
        return working_digits(self.experiment, self._split)

    @property
    def kept_digits(self) -> int | None:
        """The precision of the recording: None for float64, where that is ample."""
        return self.digits if bits_to_resolve(self.experiment, split=False) > MAX_FLOAT_BITS else None

    def record(self, runs: range) -> Recording:
        simulator, shared = PreciseSimulator(self.experiment, split=self._split), None
        if self.shared_copy:
            same_bits = self.experiment.with_(backward_bits=self.experiment.training.forward_bits)
            shared = PreciseSimulator(same_bits, shared_copy=True, digits=self.digits)
        with TURN, workdps(self.digits):
            return joined(self._record_run(simulator, shared, run) for run in runs)

    def _record_run(
        self, simulator: PreciseSimulator, shared: PreciseSimulator | None, run: int
    ) -> Recording:
        steps: list[Inputs] = []
        exports = simulator.draw_exports(self.seed, run)
        result = simulator.run(simulator.draw(self.seed, run), steps.append, exports=exports)
        kind = object if self.kept_digits else float
        iterates = {f"{name} iterates": path for name, path in result.iterates.items()}
        if self.iterates_only:
            return {name: np.array(path, dtype=kind)[..., None] for name, path in iterates.items()}
        outputs = {name: np.array([output]) for name, output in result.outputs.items()}
        terms = samples_of(outputs, simulator.geometry.optimum, simulator.geometry.squared_norms, False)
        entries = {
            "features": self._filled(step.batch.features for step in steps),
            "residuals": self._filled(step.batch.residuals for step in steps),
            "forward copy": self._filled(step.forward for step in steps),
            "backward copy": self._filled(step.backward for step in steps),
            **{f"{name} states": path for name, path in result.states.items()},
            **iterates,
            **{f"{name} output": output for name, output in result.outputs.items()},
            **{term: sample for term, (sample,) in terms.items()},
        }
        if self.gradients:
            taken_at = result.iterates.get("served", result.iterates["rounded"])
            entries["gradients"] = list(map(_sample_gradients, taken_at, steps))
        if shared:
            again = shared.run((step.batch for step in steps), exports=shared.draw_exports(self.seed, run))
            entries["shared iterates"] = again.iterates["rounded"]
        return {name: np.array(values, dtype=kind)[..., None] for name, values in entries.items()}

    def _filled(self, batches: Iterable[Sequence[Any]]) -> list[list[Any]]:
        size = self.experiment.training.batch_sizes[-1]
        return [
            [*batch, *[np.zeros(np.shape(batch[0])).tolist()] * (size - len(batch))]
            if len(batch) < size
            else [*batch]
            for batch in batches
        ]


def _sample_gradients(v: Vector, step: Inputs) -> list[Vector]:
    """How far the simulator's own step moves v on each sample alone, at rate 1."""
    samples = zip(step.forward, step.backward, step.labels, strict=True)
    moved = (sgd_step(v, [forward], [backward], [label], mp.one) for forward, backward, label in samples)
    return [[before - after for before, after in zip(v, new, strict=True)] for new in moved]


def stopped_early(recording: Recording, experiment: Experiment, digits: int | None) -> Recording:
    """The iterates, outputs and terms of `experiment`, from the iterates of longer runs of it."""
    weights, geometry = experiment.training.weights(digits), experiment.problem.geometry(digits)
    paths = {
        name.removesuffix(" iterates"): path[: len(weights)]
        for name, path in recording.items()
        if name.endswith(" iterates")
    }
    outputs = {name: np.tensordot(weights, path, 1) for name, path in paths.items()}
    by_run = {name: output.T for name, output in outputs.items()}
    return {
        **{f"{name} iterates": path for name, path in paths.items()},
        **{f"{name} output": output for name, output in outputs.items()},
        **squared_errors(by_run, geometry.optimum, geometry.factor),
    }


def joined(parts: Iterable[Recording]) -> Recording:
    """One recording of all their runs, in order."""
    first, *others = parts
    return {name: np.concatenate([part[name] for part in (first, *others)], axis=-1) for name in first}


def seconds_per_run(experiment: Experiment) -> float:
    """A rough cost from the sizes alone, so that whatever rests on it is the same on every machine."""
    features, training = experiment.problem.features, experiment.training
    M = min(features, 4 + features / 3)  # arithmetic on whole vectors makes each further feature cheaper
    step = (0.5 + 0.3 * M) * (1 if training.is_plain else 4)
    return 1e-4 * (2 + M + training.steps * (step + training.samples / training.steps * (0.7 + 0.45 * M)))
