"""The risk of a mean of the iterates, a panel at a time.

With S_t the sum of the iterates before step t, P_t = Cov(S_t, v_t) and c_t = Var v_t, each mode has

    P_{t+1} = (1 − η_t μ)(P_t + c_t)        Var S_{t+1} = Var S_t + 2 P_t + c_t

All are stored divided by the number of iterates, or by its square, to stay within float64's range.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sgdlaws.sim.moments.recursion import BIAS, PARTS
from sgdlaws.sim.moments.scale.dynamics import Moments
from sgdlaws.sim.moments.scale.modes import Modes
from sgdlaws.sim.moments.scale.panels import Recursion, rule_for, solver
from sgdlaws.sim.numerics.arithmetic import Array, Real


@dataclass(frozen=True)
class Average:
    modes: Modes
    count: int
    error: Array  # E S / count − v*
    with_iterate: Array  # P / count, for each part
    spread: Array  # Σ μ Var S / count², for each part

    @classmethod
    def empty(cls, modes: Modes) -> Self:
        size = len(modes.eigenvalues)
        return cls(modes, 0, np.zeros((size, 1)), np.zeros((len(PARTS), size, 1)), np.zeros((len(PARTS), 1)))

    def terms(self) -> Array:
        return self._terms(self.error, self.spread)[:, 0]

    def extended(
        self, iterates: Moments, rates: Real, length: int, *, abrupt: bool = False
    ) -> tuple[Self, Array]:
        """The average with a panel's iterates added, and its terms at the panel's start and nodes.

        Those terms are of the sum divided by the final count, which is a polynomial where the mean is not.
        """
        mu, count = self.modes.eigenvalues[:, None], self.count + length
        old, new, pull = self.count / count, length / count, mu * rates
        solve = solver(Recursion.diagonal(pull), length, abrupt=abrupt)
        loss, with_iterate = self.modes.counts * mu[:, 0], np.zeros_like(self.with_iterate)
        added = loss @ iterates.parts / float(count)
        for part in np.flatnonzero(added.any(axis=1) | self.with_iterate.any(axis=(1, 2))):
            source = iterates.parts[part] * ((1 - pull) / float(count))
            at_nodes, with_iterate[part] = solve(self.with_iterate[part] * old, source)
            added[part] += 2 * loss @ at_nodes

        if length == 1:
            sums = np.array([[0.0, 1.0]])
        else:
            rule = rule_for(length)
            sums = np.column_stack([np.zeros_like(rule.weights), rule.running, rule.weights])
        errors = self.error * old + iterates.error @ (sums * new)
        spreads = self.spread * old**2 + added @ (sums * new)
        after = type(self)(self.modes, count, errors[:, -1:], with_iterate, spreads[:, -1:])
        return after, self._terms(errors[:, :-1], spreads[:, :-1])

    def _terms(self, errors: Array, spreads: Array) -> Array:
        terms = spreads.copy()
        terms[BIAS] += (self.modes.counts * self.modes.eigenvalues) @ errors**2
        return terms
