"""Coupled SGD in plain NumPy, vectorised over runs, samples and features: the peer of the fast engine."""

from collections.abc import Iterable, Iterator

import numpy as np

from sgdlaws.sim.experiments import Bits, Experiment
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators.coupling import coupled_processes, squared_errors
from sgdlaws.sim.simulators.fast import Batches


def round_array(z: Array, bits: Bits, uniforms: Array) -> Array:
    """Stochastic rounding, entry by entry. Every operation here is exact."""
    if bits is None:
        return z
    fraction, exponent = np.frexp(z)
    cells = fraction * 2.0**bits
    lo = np.floor(cells)
    return np.asarray(np.ldexp(lo + (uniforms < cells - lo), exponent - bits))


class NumpySimulator:
    def __init__(self, experiment: Experiment) -> None:
        self.processes = coupled_processes(experiment, split=False)
        self.geometry, self._training = experiment.problem.geometry(), experiment.training
        self._rates, self._weights = self._training.rates(), self._training.weights()
        self._precisions = self._training.precisions()

    def run(self, batches: Iterable[Batches], runs: int) -> dict[str, Array]:
        """Train every process on the same batches. Returns the outputs by process, with one row a run."""
        optimum = self.geometry.optimum
        iterates = {process: np.zeros((runs, len(optimum))) for process in self.processes.values()}
        outputs = {process: np.zeros_like(v) for process, v in iterates.items()}  # w_0 v_0 is 0
        for batch, rate, bits, weight in zip(
            batches, self._rates, self._precisions, self._weights[1:], strict=True
        ):
            exact = batch.features
            forward = round_array(exact, bits[0], batch.forward_uniforms)
            backward = round_array(exact, bits[1], batch.backward_uniforms)
            clean_labels = np.einsum("rbj,j->rb", exact, optimum)
            labels = clean_labels + batch.residuals
            for process, v in iterates.items():
                predictions = np.einsum("rbj,rj->rb", forward if process.forward else exact, v)
                errors = predictions - (labels if process.residual else clean_labels)
                gradients = np.einsum("rbj,rb->rj", backward if process.backward else exact, errors)
                v -= rate / self._training.batch * gradients
                if weight:
                    outputs[process] += weight * v
        return {name: outputs[process] for name, process in self.processes.items()}

    def draw(self, seed: int, runs: range) -> Iterator[Batches]:
        """The batches of one block of runs."""
        generator = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=[runs.start]))
        B, M, steps = self._training.batch, len(self.geometry.optimum), self._training.steps
        shape = (len(runs), B, M)
        for _ in range(steps):
            yield Batches(
                features=(generator.standard_normal((len(runs) * B, M)) @ self.geometry.factor.T).reshape(
                    shape
                ),
                residuals=generator.standard_normal(shape[:2]) * self.geometry.effective_noise**0.5,
                forward_uniforms=generator.random(shape),
                backward_uniforms=generator.random(shape),
            )

    def measure(self, seed: int, runs: range) -> dict[str, Array]:
        """Each term's sample from each of these runs."""
        outputs = self.run(self.draw(seed, runs), len(runs))
        return squared_errors(outputs, self.geometry.optimum, self.geometry.factor)
