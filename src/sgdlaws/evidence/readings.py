"""The symbols whose values are read: from the point, from the simulator, or from the numeric integrals.

Nothing here applies the symbolic update rule, or the symbolic law of rounding.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, lru_cache
from numbers import Integral
from typing import Any

import mpmath
import numpy as np
import sympy as sp

from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import grid, moments, optimizers, process
from sgdlaws.evidence.errors import NotSimulableError
from sgdlaws.evidence.interpreter import Reading, Value
from sgdlaws.evidence.setups import MIN_RUNS, Setup, lookup, pass_bits
from sgdlaws.evidence.statistics import leave_one_out
from sgdlaws.sim import moments as exact
from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import RandomSource, neighbours, round_stochastic
from sgdlaws.sim.simulators.precise import DEFAULT_DIGITS
from sgdlaws.sim.simulators.recording import Recording
from sgdlaws.turns import TURN

Readings = dict[Term, Reading]

DRAWS = frozenset(x.function for x in (process.z, process.epsilon, process.xi, process.v, process.v_shared))
ROUNDING = frozenset(x.function for x in (grid.below, grid.above, grid.chance, process.saw))
INTEGRALS = frozenset(x.function for x in (moments.alpha, moments.beta, moments.joint))

_SPARE_BITS = 20  # of the working precision, beyond the rounding under study
_PROCESSES = {(0, 0): "unrounded", (1, 0): "forward", (0, 1): "backward", (1, 1): "rounded"}
_COPIES = {process.FORWARD: "forward copy", process.BACKWARD: "backward copy"}
_TERMS = (moments.variance, moments.forward, moments.backward, moments.cross, moments.rounding)


def from_point(point: Point, precise: bool) -> tuple[dict[Term, Value], Readings]:
    """The point's symbols and its functions, in the interpreter's numbers."""

    def number(value: Any) -> Value:
        if isinstance(value, Integral):
            return int(value)
        return mpmath.mpmathify(value) if precise else float(value)

    def reading(name: Term, function: Callable[..., Any]) -> Reading:
        def read(*arguments: Value) -> Value:
            try:
                return number(function(*(x if isinstance(x, int) else sp.Rational(x) for x in arguments)))
            except LookupError:
                raise NotSimulableError(f"the point gives no value for {name}{arguments}") from None

        return read

    symbols = {key: number(value) for key, value in point.items() if not callable(value)}
    return symbols, {key: reading(key, value) for key, value in point.items() if callable(value)}


# Many claims share an experiment, and with it these integrals.
_alpha, _beta, _product_mean = (lru_cache(1024)(f) for f in (exact.alpha, exact.beta, exact.product_mean))


@lru_cache(1024)
def _joint(first: float, covariance: float, second: float, bits: int, other_bits: int) -> float:
    pair = [[first, covariance], [covariance, second]]
    return float(exact.cross_matrix(pair, forward_bits=other_bits, backward_bits=bits).value[0, 1])


def from_integrals(K: Reading) -> Readings:
    """α, β and χ by the numeric side's quadrature."""

    def joint(bits: int, other_bits: int, j: int, k: int) -> float:
        if j == k:
            return float(_product_mean(float(K(j, j)), bits, other_bits))
        return _joint(float(K(j, j)), float(K(j, k)), float(K(k, k)), bits, other_bits)

    return {
        moments.alpha.function: lambda bits, j: float(_alpha(float(K(j, j)), bits)),
        moments.beta.function: lambda bits, j: float(_beta(float(K(j, j)), bits)),
        moments.joint.function: joint,
    }


@lru_cache(maxsize=16)
def _neighbours_of_each(numbers: tuple[Value, ...], bits: int, kind: type) -> Array:
    return np.array([neighbours(number, bits) for number in numbers], dtype=kind)


@contextmanager
def ample_digits() -> Iterator[None]:
    with TURN, mpmath.workdps(max(DEFAULT_DIGITS, mpmath.mp.dps)):
        yield


def require_resolved(bits: int, precise: bool) -> None:
    if not 1 <= bits <= (mpmath.mp.prec if precise else 53) - _SPARE_BITS:
        raise NotSimulableError(f"this setup cannot resolve a rounding to {bits} bits")


def require_enough_runs(runs: int) -> None:
    if runs < MIN_RUNS:
        raise NotSimulableError(f"a stochastic rounding needs at least {MIN_RUNS} runs, not {runs}")


def from_rounding(runs: int, seed: int, precise: bool) -> Readings:
    """The simulator's neighbours of a number, and the frequencies with which it rounds to them."""
    kind = object if precise else float

    def neighbour(side: int) -> Reading:
        def read(bits: int, x: Value) -> Value:
            require_resolved(bits, precise)
            if isinstance(x, np.ndarray):
                return _neighbours_of_each(tuple(x.tolist()), bits, kind)[:, side]
            pair = neighbours(x, bits)
            # On the grid the simulator needs no upper neighbour, and names none.
            return None if side and pair[0] == pair[1] else np.array(pair, dtype=kind).tolist()[side]

        return read

    @cache
    def errors(bits: int, x: Value) -> Array:
        require_resolved(bits, precise)
        require_enough_runs(runs)
        source = RandomSource(seed)
        with ample_digits():
            z = mpmath.mpf(x)
            return np.array(
                [round_stochastic(z, bits, source.uniform()) - z for _ in range(runs)], dtype=kind
            )

    def mean_of(sample: Callable[[Array], Array]) -> Reading:
        # At a random x the law is a function of the draw, which its definition gives from the neighbours.
        return lambda bits, x: None if isinstance(x, np.ndarray) else leave_one_out(sample(errors(bits, x)))

    return {
        grid.below.function: neighbour(0),
        grid.above.function: neighbour(1),
        grid.chance.function: mean_of(lambda error: (error > 0).astype(float)),
        process.saw.function: mean_of(lambda error: error**2),
    }


def from_features(recording: Recording) -> Readings:
    """For the integrals, which take one typical sample: every sample of every step counts as a run."""
    samples = np.moveaxis(recording["features"], 2, 0)
    return {process.z.function: lookup(samples.reshape(1, 1, len(samples), -1), 0, 1, 1)}


class _Runs:
    """One recording, addressed as the claims address the process."""

    def __init__(self, recording: Recording, experiment: Experiment, digits: int | None) -> None:
        self._recording, self._precisions = recording, pass_bits(experiment.training)
        self._is_plain = experiment.training.is_plain
        self._deviation = experiment.problem.spectrum(digits).effective_noise ** 0.5
        self._optimum = lookup(experiment.problem.geometry(digits).optimum, 1)

    def z(self, t: int, i: int, j: int) -> Value:
        return lookup(self._recording["features"], 0, 1, 1)(t, i, j)

    def epsilon(self, t: int, i: int) -> Value:
        residuals = lookup(self._recording["residuals"], 0, 1)(t, i)
        return residuals / self._deviation if self._deviation else residuals

    def xi(self, t: int, i: int, j: int, copy: int, bits: int) -> Value:
        feature = self.z(t, i, j)
        if copy not in _COPIES or self._precisions[t][copy] not in (bits, None):
            raise NotSimulableError(f"step {t} makes no copy {copy} with {bits} bits")
        return lookup(self._recording[_COPIES[copy]], 0, 1, 1)(t, i, j) - feature

    def v(self, t: int, j: int, *switches: Value) -> Value:
        return lookup(self._recording[f"{self._plain_process(*switches)} iterates"], 0, 1)(t, j)

    def state(self, t: int, h: int, j: int, *switches: Value) -> Value:
        name = self._process(*switches)
        states = (
            self._recording[f"{name} iterates"][:, None]
            if self._is_plain
            else self._recording[f"{name} states"]
        )
        return lookup(states, 0, 1, 1)(t, h, j)

    def v_shared(self, t: int, j: int, phi: Value, sigma: Value) -> Value:
        self._require_general(phi, int(self._precisions[0][1] is not None), sigma)
        return lookup(self._recording["shared iterates"], 0, 1)(t, j)

    def gradient(self, t: int, i: int, j: int, *switches: Value) -> Value:
        self._require_general(*switches)
        return lookup(self._recording["gradients"], 0, 1, 1)(t, i, j)

    def output_error(self, j: int, *switches: Value) -> Value:
        return lookup(self._recording[f"{self._plain_process(*switches)} output"], 1)(j) - self._optimum(j)

    def _process(self, phi: Value, psi: Value, sigma: Value) -> str:
        if (phi, psi) in _PROCESSES and math.isclose(sigma, self._deviation, rel_tol=1e-12):
            return _PROCESSES[phi, psi]
        if phi == psi == sigma == 0:
            return "noiseless"
        raise NotSimulableError(f"the simulator runs no process with φ = {phi}, ψ = {psi} and σ = {sigma}")

    def _plain_process(self, *switches: Value) -> str:
        if not self._is_plain:
            raise NotSimulableError("v stands for plain SGD from zero with a constant batch, and this is not")
        return self._process(*switches)

    def _require_general(self, *switches: Value) -> None:
        forward, backward = (bits is not None for bits in self._precisions[0])
        if self._plain_process(*switches) != _PROCESSES[forward, backward]:
            raise NotSimulableError("gradients and shared copies are recorded only with all the noise on")


def _no_optimizer(*_: Value) -> Value:
    raise NotSimulableError("a point's A, b and c name no optimiser to simulate; give the claim a setup")


def from_recording(
    recording: Recording, setup: Setup, digits: int | None, symbols: dict[Term, Value]
) -> Readings:
    """The draws, iterates, gradients and outputs of the simulator's runs."""
    assert setup.experiment is not None
    experiment, runs = setup.experiment, _Runs(recording, setup.experiment, digits)
    readings: Readings = {
        process.z.function: runs.z,
        process.epsilon.function: runs.epsilon,
        process.xi.function: runs.xi,
        process.v.function: runs.v,
        process.v_shared.function: runs.v_shared,
        process.gradient.function: runs.gradient,
        optimizers.state.function: _no_optimizer if setup.is_witness else runs.state,
    }
    if not setup.is_witness:  # whose weights need not be any that an experiment can name
        readings[process.output_error.function] = runs.output_error

    def term(quantity: Any) -> Reading:
        name, general = quantity.function.__name__, tuple(symbols[switch] for switch in quantity.switches)

        def read(*switches: Value) -> Value:
            if switches != general or not experiment.training.is_plain:
                return None
            if setup.terms == "exact":
                return getattr(exact.risk(experiment), name)
            return leave_one_out(recording[name])

        return read

    if setup.terms != "subtracted":
        readings |= {quantity.function: term(quantity) for quantity in _TERMS}
    return readings
