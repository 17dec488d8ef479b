"""Both engines, with their Gaussian samples replaced by rows. The steps and the rounding are their own."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from mpmath import mpf, workdps

from sgdlaws.sim.experiments.experiment import Experiment
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators.fast import FastSimulator
from sgdlaws.sim.simulators.fast_formats import RealRuns
from sgdlaws.sim.simulators.precise import Batch, PreciseSimulator
from sgdlaws.sim.simulators.randomness import RandomSource
from sgdlaws.sim.validation.limits import Progress

if TYPE_CHECKING:
    from sgdlaws.sim.compiled.sampling import Samples

_Arrays = dict[str, Array]
_WINDOW_ENTRIES = 2**15  # drawn at a time; this decides which numbers a seed draws


class FastOnRows(FastSimulator):
    def __init__(self, experiment: Experiment, features: Array, residuals: Array, **options: Any) -> None:
        super().__init__(experiment, **options)
        self._rows, self._residuals = features, residuals

    def _outputs(self, seed: int, runs: range, progress: Progress | None) -> tuple[_Arrays, _Arrays]:
        from sgdlaws.sim.compiled.descent import learn

        M, B, sources = self._rows.shape[1], self._training.batch, _sources(seed, runs)
        state, copies, window = self._start(len(runs)), np.empty((2, M)), max(_WINDOW_ENTRIES // M, 1)
        for start in range(0, self._samples, window):
            stop = min(start + window, self._samples)
            stretch = self._stretch(range(start // B, -(-stop // B)))
            for run, source in enumerate(sources):
                learn(
                    self._setting,
                    stretch,
                    self._sample(source, stop - start),
                    start,
                    stop,
                    state,
                    run,
                    copies,
                )
            if progress:
                progress(stop / self._samples)
        return self._by_name(state.outputs), {}

    def _real_outputs(self, seed: int, runs: range, progress: Progress | None) -> tuple[_Arrays, _Arrays]:
        training, state, sources = self._training, self._start(len(runs)), _sources(seed, runs)
        real = RealRuns(training, self._setting, state, self.draw_exports(seed, runs))
        for t in range(training.steps):
            real.step(t, [self._sample(source, training.batch) for source in sources])
            if progress:
                progress((t + 1) / training.steps)
        return self._by_name(state.outputs) | real.served_outputs, real.counts

    def _sample(self, source: np.random.Generator, count: int) -> "Samples":
        from sgdlaws.sim.compiled.sampling import Samples

        drawn = source.integers(len(self._rows), size=count)
        forward, backward = source.random((2, count * self._rows.shape[1]))
        return Samples(self._rows[drawn].reshape(-1), self._residuals[drawn], forward, backward)


def _sources(seed: int, runs: range) -> list[np.random.Generator]:
    return [np.random.Generator(np.random.SFC64([run, seed])) for run in runs]


class PreciseOnRows(PreciseSimulator):
    """A row is its float64 value exactly, so rounding it to 53 bits or more changes nothing."""

    def __init__(self, experiment: Experiment, features: Array, residuals: Array, **options: Any) -> None:
        super().__init__(experiment, **options)
        self._rows, self._residuals = features, residuals

    def draw(self, seed: int, run: int, progress: Progress | None = None) -> Iterator[Batch]:
        source, training = RandomSource(seed, run), self._training
        (count, M), B = self._rows.shape, training.batch
        for t in range(training.steps):
            with workdps(self.digits):
                drawn = [int(source.uniform() * count) % count for _ in range(B)]
                batch = Batch(
                    features=[list(map(mpf, row)) for row in self._rows[drawn].tolist()],
                    residuals=list(map(mpf, self._residuals[drawn].tolist())),
                    forward_uniforms=[[source.uniform() for _ in range(M)] for _ in drawn],
                    backward_uniforms=[[source.uniform() for _ in range(M)] for _ in drawn],
                )
            yield batch
            if progress:
                progress((t + 1) / training.steps)
