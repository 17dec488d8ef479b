"""Served copies as the simulator makes and counts them. Only the master comes from the claim's point."""

from functools import cache
from typing import Literal

import mpmath
import numpy as np

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import grid, process, served
from sgdlaws.derivations.tactics.writing import M, T
from sgdlaws.evidence.errors import NotSimulableError
from sgdlaws.evidence.interpreter import Value
from sgdlaws.evidence.readings import Readings, ample_digits, require_enough_runs, require_resolved
from sgdlaws.evidence.statistics import leave_one_out
from sgdlaws.sim.experiments import Rounding
from sgdlaws.sim.numerics.arithmetic import Array
from sgdlaws.sim.simulators import RandomSource, ServedCopy, neighbours, round_number

_EXPORT_STREAM = 1  # the sampled sawtooth, with which an export is compared, has stream 0


class _Copies:
    """The simulator's copies of the point's masters."""

    def __init__(
        self, symbols: dict[Term, Value], inputs: Readings, runs: int, seed: int, precise: bool
    ) -> None:
        self._symbols, self._inputs = symbols, inputs
        self._runs, self._seed, self._precise = runs, seed, precise
        self._errors = cache(self._export_errors)

    def _number(self, value: Value) -> Value:
        return value if self._precise else float(value)

    def _places(self, size: Term, *functions: Term) -> range:
        for needed in (size, *functions):
            if needed not in self._symbols and needed not in self._inputs:
                raise NotSimulableError(f"nothing gives {needed} a value")
        return range(1, self._symbols[size] + 1)

    def nearest(self, bits: int, x: Value) -> Value:
        require_resolved(bits, self._precise)
        with ample_digits():
            rounded = round_number(mpmath.mpf(x), Rounding(format=bits, mode="nearest"), mpmath.mp.zero)
        return self._number(rounded)

    def spacing(self, bits: int, x: Value) -> Value:
        """The gap above |x|. Zero has none, and is left to the definition."""
        require_resolved(bits, self._precise)
        low, _ = neighbours(abs(x), bits)
        _, high = neighbours(low + mpmath.ldexp(low, -bits - 1), bits)
        return self._number(high - low) if x else None

    def _follow(
        self, bits: int, mode: Literal["nearest", "error_feedback"], steps: int | None = None
    ) -> ServedCopy:
        require_resolved(bits, self._precise)
        places, copy = self._places(T, served.master.function), ServedCopy(1)
        master, rounding = self._inputs[served.master.function], Rounding(format=bits, mode=mode)
        copy.path = [[mpmath.mpf(self.nearest(bits, master(0)))]]  # training starts at zero; a claim need not
        with ample_digits():
            for now in places[:steps]:
                copy.export([mpmath.mpf(master(now))], rounding, [mpmath.mp.zero], mpmath.mp.zero)
        return copy

    def changed(self, bits: int) -> Value:
        return self._follow(bits, "nearest").changed

    def lag(self, bits: int) -> Value:
        return self._follow(bits, "nearest").lag

    def residue(self, now: int, bits: int) -> Value:
        return self._number(self._follow(bits, "error_feedback", now).residue[0])

    def feedback_path(self, bits: int) -> list[Value]:
        return [self._number(weight) for (weight,) in self._follow(bits, "error_feedback").path]

    def _export_errors(self, bits: int) -> tuple[Array, Array]:
        """q − v* and K (q − v*), with a row for each export."""
        require_resolved(bits, self._precise)
        require_enough_runs(self._runs)
        names = served.held.function, process.optimum.function, process.K.function
        features, source = self._places(M, *names), RandomSource(self._seed, _EXPORT_STREAM)
        held, optimum, K = (self._inputs[name] for name in names)
        copy, kind = ServedCopy(len(features)), object if self._precise else float
        with ample_digits():
            weights = [mpmath.mpf(held(j)) for j in features]
            for _ in range(self._runs):
                copy.export(weights, bits, [source.uniform() for _ in features], mpmath.mp.zero)
        errors = np.array(copy.path[1:], dtype=kind) - np.array(list(map(optimum, features)), dtype=kind)
        return errors, errors @ np.array([[K(j, k) for k in features] for j in features], dtype=kind)

    def gradient(self, feature: int, bits: int) -> Value:
        return leave_one_out(self._errors(bits)[1][:, feature - 1])

    def risk(self, bits: int) -> Value:
        errors, gradients = self._errors(bits)
        return leave_one_out((errors * gradients).sum(axis=1))


SERVED = frozenset(x.function for x in (served.nearest, served.served_gradient, served.served_risk))


def from_copies(
    symbols: dict[Term, Value], inputs: Readings, runs: int, seed: int, precise: bool
) -> Readings:
    """`symbols` and `inputs` are those of the point."""
    copies = _Copies(symbols, inputs, runs, seed, precise)
    feedback_path = cache(copies.feedback_path)
    return {
        grid.spacing.function: copies.spacing,
        served.nearest.function: copies.nearest,
        served.changed.function: copies.changed,
        served.lag.function: copies.lag,
        served.residue.function: copies.residue,
        served.fed.function: lambda now, bits: feedback_path(bits)[now],
        served.served_gradient.function: copies.gradient,
        served.served_risk.function: copies.risk,
    }
