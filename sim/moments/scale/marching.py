"""Through a run in panels that lengthen as the moments settle.

After any change the moments move on the scale of the time since that change, so a stage of T steps takes
about log T panels. A panel is kept only if its polynomials resolve every term, relative to that term alone.
"""

import math
from collections import deque
from collections.abc import Callable, Iterable

import numpy as np

from sgdlaws.sim.experiments.training import Bits, Training
from sgdlaws.sim.moments.recursion import BIAS, CROSS, PARTS
from sgdlaws.sim.moments.scale.averages import Average
from sgdlaws.sim.moments.scale.dynamics import Dynamics, Moments
from sgdlaws.sim.moments.scale.leaping import PANELS, leap
from sgdlaws.sim.moments.scale.modes import Modes
from sgdlaws.sim.moments.scale.panels import NODES, SHORTEST, rule_for
from sgdlaws.sim.moments.scale.stages import HUGE, Stage
from sgdlaws.sim.numerics.arithmetic import Array, Real
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.limits import Progress

TOLERANCE = 3e-6  # on a panel's highest coefficients; the error is far smaller
_TINY = 1e-305
_RANGE = 1500  # e-folds, more than float64 spans
_MOST_STRETCH = 4
_SEEDING = 3  # steps, by which every part that will be fed has been
_MOST_GROWTH = 4.0  # e-folds in a panel. Collocation would damp much faster growth, as it does decay.
_MOST_TRIES = 5000  # in one stage; crossing all of float64's range takes a few hundred


class March:
    """One pass through a run, which notes the terms at each horizon as it goes by."""

    def __init__(
        self, modes: Modes, training: Training, horizons: Iterable[int], *, leaps: bool, stable: bool
    ) -> None:
        self._modes, self._leaps, self._stable = modes, leaps, stable
        self._averaged_from = math.inf if training.output == "last" else training.tail_from or 0
        # Until its tail starts, a run's output is its latest iterate, which is the one before the horizon.
        lag = training.output != "last"
        self._stops = deque(t - lag if t <= self._averaged_from else t for t in horizons)
        self._readouts = np.array([modes.counts * modes.eigenvalues, modes.counts])
        self._t, self._rows = 0, list[Array]()
        self._now = Moments.at_start(modes)
        self._average = Average.empty(modes)
        self._lost = np.zeros(len(PARTS), dtype=bool)  # the parts that have overflowed
        self._seeded = np.zeros(len(PARTS), dtype=bool)  # those that are positive, even if they underflowed
        self._summed: Real = 0.0  # the signals, summed over the average so far
        # What underflow may take from each signal in a step.
        self._underflow = 1e3 * _TINY * np.append(np.tile(self._readouts.sum(axis=1), len(PARTS)), 1)
        self.cross_elasticity = 0.0  # the steepest slope of ln cross against the logarithm of time

    def run(
        self,
        stages: Iterable[Stage],
        dynamics_at: Callable[[Bits, Bits], Dynamics],
        progress: Progress | None,
    ) -> list[Array]:
        """The terms at each horizon, as in PARTS."""
        end = self._stops[-1]
        reached = [stage for stage in stages if stage.start < end]
        self._note_stops_here()
        for done, stage in enumerate(reached):
            stop = min(stage.stop, end)
            for _ in self._cross(stage, stop, dynamics_at(*stage.bits)):
                if progress:
                    within = math.log(1 + self._t - stage.start, 1 + stop - stage.start)
                    progress((done + within) / len(reached))
        return self._rows

    def _cross(self, stage: Stage, stop: int, dynamics: Dynamics) -> Iterable[None]:
        """Goes to `stop`, and yields after each panel or step."""
        self._lose(self._lost, dynamics)
        ringing = stage.ringing_steps(self._modes.eigenvalues[0])
        rung_out, singly_until = self._t + max(_SEEDING, ringing), self._t + max(SHORTEST, ringing)
        may_leap = self._leaps and stage.is_constant and not dynamics.needs_signs
        peak = max(stage.rate(self._t), stage.rate(stop - 1))
        # The last part's feedback is the strongest.
        may_grow = dynamics.recursion(CROSS, peak).grows_faster_than(_MOST_GROWTH / (stop - self._t))
        wish, tries = float(SHORTEST), 0
        while self._t < stop:
            # Single steps make up what does not divide into the leap's panels.
            if may_leap and self._t >= rung_out and self._stops[0] >= stop and (stop - self._t) % PANELS == 0:
                may_leap = False
                if self._leapt(stage, stop, dynamics, may_grow):
                    yield
                    return
            length = self._length(stage, stop, wish) if self._t >= singly_until else 1
            if length == 1:
                rate = stage.rate(self._t)
                self._keep(*dynamics.advance(self._now, rate, 1, self._lost), rate, 1, dynamics)
                yield
                continue
            if (tries := tries + 1) > _MOST_TRIES:
                raise InputError("training.lr", "is too near the edge of stability for float64; lower it")
            self._foresee(stage, dynamics, may_grow)
            rates, misfit = stage.rate(self._t, rule_for(length).nodes * float(length)), math.inf
            if np.ptp(rates) <= 1e-13 * np.max(rates):
                rates = np.mean(rates)
            if not (may_grow and self._outgrown(dynamics, np.max(rates), _MOST_GROWTH / length).any()):
                iterates, after = dynamics.advance(self._now, rates, length, self._lost)
                signals = self._signals(iterates)
                misfit = self._misfit(signals, length, self._summed)
            wish = length * min(max(0.9 * (TOLERANCE / max(misfit, 1e-30)) ** (1 / (NODES - 3)), 0.3), 4)
            if misfit <= TOLERANCE:
                stretch = length / (self._t - stage.start)
                self._watch_cross(signals, stretch)
                if self._t >= self._averaged_from:
                    self._summed = self._summed + signals @ rule_for(length).weights * float(length)
                self._keep(iterates, after, rates, length, dynamics)
                wish = min(wish * (1 + stretch), _MOST_STRETCH * length)
                yield
            elif length < 2 * SHORTEST and wish < SHORTEST:
                singly_until = self._t + SHORTEST
            wish = max(wish, SHORTEST)

    def _leapt(self, stage: Stage, stop: int, dynamics: Dynamics, may_grow: bool) -> bool:
        """Tries to leap to `stop`. The last panel shows whether all that was unresolved has died out."""
        rate, length = stage.rate(self._t), (stop - self._t) // PANELS
        if length < SHORTEST:
            return False
        self._foresee(stage, dynamics, may_grow, at_once=True)
        if may_grow and self._outgrown(dynamics, rate, _MOST_GROWTH / length).any():
            return False
        average, summed = self._average, self._summed
        for panel in leap(dynamics, self._now, [rate] * PANELS, length, self._lost):
            _, iterates, after = panel
            signals = self._signals(iterates)
            if self._t >= self._averaged_from:
                average = average.extended(iterates, rate, length, abrupt=True)[0]
                summed = summed + np.abs(signals @ rule_for(length).weights) * float(length)
        if not self._misfit(signals, length, summed) <= TOLERANCE:
            return False
        self._watch_cross(signals, 1 / (PANELS - 1))
        self._t, self._average, self._summed = stop, average, summed
        self._arrive(after, dynamics)
        return True

    def _length(self, stage: Stage, stop: int, wish: float) -> int:
        longest, left = min(wish, _MOST_STRETCH * (self._t - stage.start)), stage.stop - self._t
        if not stage.is_constant:
            # A rate that falls to zero freezes one mode after another, ever closer to the end.
            rate, final = stage.rate(self._t), stage.rate(stage.stop - 1)
            if rate > 2 * final and rate * self._modes.eigenvalues[0] * left > 1e-3:
                longest = min(longest, max(0.6 * left, SHORTEST))
        if longest >= stop - self._t:
            return stop - self._t if stop - self._t >= SHORTEST else 1
        # Few lengths are used, so that their rules are made once.
        return max(int(2 ** (math.floor(4 * math.log2(longest)) / 4)), SHORTEST)

    def _outgrown(self, dynamics: Dynamics, rate: float, exponent: float, underflowed: bool = False) -> Array:
        """Marks the parts that can grow by more than the fraction `exponent` a step."""
        growing = np.zeros(len(PARTS), dtype=bool)
        for part in np.flatnonzero(
            (self._seeded if underflowed else self._now.parts.any(axis=(1, 2))) & ~self._lost
        ):
            growing[part] = dynamics.recursion(int(part), rate).grows_faster_than(exponent)
        return growing

    def _foresee(self, stage: Stage, dynamics: Dynamics, may_grow: bool, at_once: bool = False) -> None:
        """Skips an exponential that is sure to leave float64's range before anyone looks at it."""
        t, ahead = self._t, min(self._stops[0], stage.stop) - self._t
        # A rate that creeps through the threshold may overflow a part sooner than float64 resolves time.
        reach = ahead // 2 if stage.is_constant else min((t - stage.start) // 1000, ahead // 2)
        if may_grow and reach > _RANGE:
            least = min(stage.rate(t + reach), stage.rate(t + 2 * reach - 1))
            self._lose(
                self._outgrown(dynamics, least, math.expm1(_RANGE / reach), underflowed=True), dynamics
            )
        error, learned, parts = self._now
        if t < self._averaged_from and ahead > 2 * _RANGE and parts[BIAS].any():
            # Marching waits until the mean has arrived, since a jump would cost more panels than it saves.
            arrived = at_once or np.all(np.abs(error) <= 1e-13 * np.abs(learned))
            rates, decay = {stage.rate(t), stage.rate(t + ahead // 2)}, -_RANGE / (ahead // 2)
            if arrived and not any(self._outgrown(dynamics, rate, decay).any() for rate in rates):
                learned -= error
                error[:] = parts[BIAS] = 0

    def _signals(self, iterates: Moments) -> Array:
        """The loss and the squared norm of each part in turn, then the squared norm of the mean."""
        signals = self._readouts @ iterates.parts
        signals[BIAS, 0] += self._readouts[0] @ iterates.error**2
        learned = self._readouts[1] @ iterates.learned**2
        return np.vstack([signals.reshape(-1, NODES), learned])

    def _misfit(self, signals: Array, length: int, summed: Real) -> float:
        # What adds next to nothing to an average need not be followed down, unless it may grow back.
        floor = summed * (1e-4 * self._stable / float(length)) + self._underflow * float(length)
        highest = np.abs(signals @ rule_for(length).highest).sum(axis=1)
        misfit = float((highest / (np.maximum(signals.min(axis=1), 0) + floor)).max())
        return misfit if misfit == misfit else math.inf

    def _watch_cross(self, signals: Array, stretch: float) -> None:
        first, last = signals[2 * CROSS, [0, -1]]
        if last > first > 0:
            self.cross_elasticity = max(self.cross_elasticity, math.log(last / first) / math.log1p(stretch))

    def _keep(self, iterates: Moments, after: Moments, rates: Real, length: int, dynamics: Dynamics) -> None:
        start, terms, before = self._t, None, self._now
        if start >= self._averaged_from:
            self._average, terms = self._average.extended(iterates, rates, length)
        self._t += length
        while self._stops[0] < self._t:
            done, scale = self._stops.popleft() - start, 1.0
            if terms is None:
                values = np.column_stack([before.terms(self._modes), iterates.terms(self._modes)])
            else:
                values, scale = terms, (self._average.count / (self._average.count - length + done)) ** 2
            self._note(rule_for(length).interpolate(values[:, 0], values[:, 1:], done / length) * scale)
        self._arrive(after, dynamics)

    def _arrive(self, after: Moments, dynamics: Dynamics) -> None:
        after.parts[after.parts < _TINY] = 0  # subnormal numbers are slow, and roundoff is not a variance
        after.error[np.abs(after.error) < 1e-160] = 0
        self._now = after
        self._seeded |= after.parts.any(axis=(1, 2))
        overflowed = ~((self._readouts @ after.parts).max(axis=(1, 2)) < HUGE)
        overflowed[BIAS] |= not np.abs(after.error).max() < HUGE**0.5
        if overflowed.any():
            self._lose(overflowed, dynamics)
        self._note_stops_here()

    def _lose(self, parts: Array, dynamics: Dynamics) -> None:
        self._lost = dynamics.fed_by(self._lost | parts)
        self._now.parts[self._lost] = self._average.with_iterate[self._lost] = 0
        if self._lost[BIAS]:
            self._now.error[:] = self._now.learned[:] = 0

    def _note_stops_here(self) -> None:
        while self._stops and self._stops[0] == self._t:
            self._stops.popleft()
            self._note(self._average.terms() if self._average.count else self._now.terms(self._modes)[:, 0])

    def _note(self, terms: Array) -> None:
        self._rows.append(np.where(self._lost | np.isnan(terms), math.inf, np.maximum(terms, 0)))
