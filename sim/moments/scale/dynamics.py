"""One panel of the moment recursions. As step by step, each term has its own, which only adds."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from sgdlaws.sim.moments.recursion import BACKWARD, BIAS, CROSS, FORWARD, PARTS, VARIANCE
from sgdlaws.sim.moments.scale.lines import LOSS, Line, Lines
from sgdlaws.sim.moments.scale.modes import Modes
from sgdlaws.sim.moments.scale.panels import Recursion, Solver, rule_for, solver
from sgdlaws.sim.numerics.arithmetic import Array, Real


class Moments(NamedTuple):
    """An iterate, as columns over the modes, or the iterates at a panel's nodes side by side."""

    error: Array  # E v − v*
    learned: Array  # E v, kept apart because v* + error cancels in a mode that is not yet learned
    parts: Array  # the variances, split along the first axis as in PARTS

    @classmethod
    def at_start(cls, modes: Modes) -> "Moments":
        target = modes.target[:, None]
        return cls(-target, np.zeros_like(target), np.zeros((len(PARTS), *target.shape)))

    def terms(self, modes: Modes) -> Array:
        """The excess risk of each iterate, split along the first axis as in PARTS."""
        weights = modes.counts * modes.eigenvalues
        terms: Array = weights @ self.parts
        terms[BIAS] += weights @ self.error**2
        return terms


@dataclass(frozen=True)
class _Map:
    """A sum of lines as arrays."""

    own: Array | None
    feeds: Array
    readouts: Array

    def __call__(self, variances: Array) -> Array:
        fed: Array = self.feeds @ (self.readouts @ variances)
        return fed if self.own is None else fed + self.own * variances


def _sum_of(lines: Lines, *chosen: Line | None) -> _Map:
    present = [line for line in chosen if line]
    names = [name for name in lines.readouts if any(name in line.feeds for line in present)]
    feeds = [sum(line.feeds.get(name, 0) for line in present) for name in names]
    own = np.sum([line.own for line in present], axis=0)
    readouts = np.array([lines.readouts[name] for name in names])
    return _Map(own[:, None] if own.any() else None, np.array(feeds).T, readouts)


class Dynamics:
    """The recursions at one pair of precisions.

    What rounding feeds from a mode into itself is left out if it is a `negligible` share of what sampling
    does, since the parts can then share their solvers' matrices.
    """

    def __init__(self, modes: Modes, lines: Lines, batch: int, negligible: float = 1e-9) -> None:
        self.lines, self._batch, self._noise = lines, float(batch), modes.effective_noise
        self.eigenvalues = modes.eigenvalues[:, None]
        sampling, forward, backward, both = lines.sampling, lines.forward, lines.backward, lines.both
        self._alone = {id(line): _sum_of(lines, line) for line in (sampling, forward, backward, both) if line}
        self.needs_signs = any(line.of_mean for line in (forward, backward) if line)
        plain = self._alone[id(sampling)]
        # What each part feeds back into itself.
        self._feedback = [
            plain,
            plain,
            _sum_of(lines, sampling, forward) if forward else plain,
            _sum_of(lines, sampling, backward) if backward else plain,
            _sum_of(lines, sampling, forward, backward, both),
        ]
        if np.all(sum(line.own for line in (forward, backward, both) if line) <= negligible * sampling.own):
            self._feedback = [x if x is plain else replace(x, own=plain.own) for x in self._feedback]

    def recursion(self, part: int, rates: Real) -> Recursion:
        feedback, pull, gain = self._feedback[part], self.eigenvalues * rates, rates * rates / self._batch
        return Recursion(pull * (2 - pull) - feedback.own * gain, gain, feedback.feeds, feedback.readouts)

    def fed_by(self, parts: Array) -> Array:
        """Marks the parts that are marked in `parts`, and those that they feed."""
        fed, plain = parts.copy(), parts[BIAS] or parts[VARIANCE]
        forward, backward = bool(self.lines.forward), bool(self.lines.backward)
        fed[FORWARD] |= plain and forward
        fed[BACKWARD] |= plain and backward
        fed[CROSS] |= (fed[BACKWARD] and forward) or (fed[FORWARD] and backward)
        return fed

    def solvers(self, rates: Real, length: int, *, abrupt: bool = False) -> Callable[[int], Solver]:
        """Each part's solver for a panel, made when it is first needed."""
        made = cache(lambda part: solver(self.recursion(part, rates), length, abrupt=abrupt))
        return lambda part: made(BIAS if self._feedback[part] is self._feedback[BIAS] else part)

    def advance(self, start: Moments, rates: Real, length: int, lost: Array) -> tuple[Moments, Moments]:
        """The moments at a panel's nodes and after it. Parts that are `lost` to overflow stay at zero."""
        (error, error_after), (learned, learned_after) = self.means(start, rates, length)
        squares = (error, learned) if self.needs_signs else (error * error, learned * learned)
        parts, after = self.variances(start.parts, *squares, rates, self.solvers(rates, length), lost)
        return Moments(error, learned, parts), Moments(error_after, learned_after, after)

    def variances(
        self,
        start: Array,
        error: Array,
        learned: Array,
        rates: Real,
        solvers: Callable[[int], Solver],
        lost: Array,
    ) -> tuple[Array, Array]:
        """The parts at the nodes and after the panel. The two means come squared, unless it `needs_signs`."""
        parts, after = np.zeros((len(PARTS), *error.shape)), np.zeros_like(start)
        lines, gain, started = self.lines, rates * rates / self._batch, np.asarray(start.any(axis=(1, 2)))
        present = np.zeros(len(PARTS), dtype=bool)

        def solve(part: int, *sources: Array | None) -> Array:
            given = [source for source in sources if source is not None]
            present[part] = bool(given or started[part]) and not lost[part]
            if present[part]:
                source = sum(given[1:], given[0]) * gain if given else np.zeros_like(self.eigenvalues)
                parts[part], after[part] = solvers(part)(start[part], source)
            return np.asarray(parts[part])

        bias = solve(BIAS, self._through(lines.sampling, error * error if self.needs_signs else error))
        variance = solve(VARIANCE, self._label_noise(lines.sampling))
        plain = bias + variance
        read = plain if lines.variance_read is None else bias + variance * lines.variance_read[:, None]
        forward = solve(FORWARD, self._through(lines.forward, read, learned))
        backward = solve(
            BACKWARD, self._through(lines.backward, plain, error), self._label_noise(lines.backward)
        )
        if not lost[CROSS]:
            solve(
                CROSS,
                self._through(lines.forward, backward) if present[BACKWARD] else None,
                self._through(lines.backward, forward) if present[FORWARD] else None,
                self._through(lines.both, read + forward + backward, learned) if lines.both else None,
            )
        return parts, after

    def _through(self, line: Line | None, variances: Array, mean: Array | None = None) -> Array | None:
        if line is None:
            return None
        apply = self._alone[id(line)]
        if mean is None:
            return apply(variances)
        return apply(variances) + line.of_mean(mean) if line.of_mean else apply(variances + mean)

    def _label_noise(self, line: Line | None) -> Array | None:
        return line.feeds[LOSS][:, None] * self._noise if line and self._noise else None

    def means(self, start: Moments, rates: Real, length: int) -> tuple[tuple[Array, Array], ...]:
        """The error and the learned mean, each at the nodes and after the panel."""
        error, learned, pull = start.error, start.learned, self.eigenvalues * rates
        if length == 1:
            return (error, (1 - pull) * error), (learned, learned - pull * error)
        # A mode that overshoots has died out before a panel is used, so its sign no longer matters.
        rule, shrink = rule_for(length), np.minimum(pull, 2 - pull)
        if pull.shape[1] == 1:
            logs = np.log1p(-np.minimum(shrink, 1 - 1e-16)) * (np.append(rule.nodes, 1) * float(length))
        else:
            # So has one whose factor passes through zero, where its logarithm is no polynomial.
            each = np.log1p(-np.minimum(shrink, 0.9)) * float(length)
            logs = each @ np.column_stack([rule.running, rule.weights])
        errors = error * np.exp(np.clip(logs, -745, 700))
        learneds = learned + error * np.expm1(np.clip(logs, -40, 700))
        return (errors[:, :-1], errors[:, -1:]), (learneds[:, :-1], learneds[:, -1:])
