"""The numerical search for counterexamples: random points, then a descent from the tightest."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from random import Random

from sgdlaws.derivations.checker.trials import FAILURES, Choice, Trial
from sgdlaws.derivations.checker.values import working_precision
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term

_WORK = 40_000  # terms visited for each unit of effort
_OVERHEAD = 150  # what drawing a point costs, in the same unit
_REACHES = (1, 1, 2, 2, 3, 4.3)
_MOVES = 60


class Descent:
    """Points that seem to meet `given` and to break `claim`. Its effort is counted, and never timed."""

    def __init__(self, given: Sequence[Term], claim: Term, effort: int) -> None:
        self._given, self._claim, self._effort = given, claim, effort
        self._work, self._random = 0, Random(effort)

    def _tried(self, seed: int, reach: float, choices: Mapping[Hashable, Choice]) -> tuple[float, Trial]:
        check_time()
        trial, margin = Trial(self._given, seed, reach, choices, _WORK * self._effort // 8), math.inf
        with working_precision(), suppress(*FAILURES):
            if trial.meets_hypotheses():
                margin = trial.margin(self._claim, {}, range(12))
        self._work += trial.work + _OVERHEAD
        return margin, trial

    def _moved(self, trial: Trial) -> dict[Hashable, Choice]:
        """One choice changed, or two together, since a bound is often tight along a curve such as x = 1/n."""
        random, choices = self._random, dict(trial.choices)
        step = random.gauss(0, random.choice((0.02, 0.1, 0.4, 1)))
        for key in random.sample(list(choices), min(len(choices), random.choice((1, 1, 2)))):
            from_above, size, _ = choices[key]
            size = max(size, -3) + step * random.choice((1, -1))
            choices[key] = Choice(from_above != (random.random() < 0.1), size, 3)
            if random.random() < 0.08:
                choices[key] = Choice(from_above, -math.inf)
        return choices

    def _simplified(self, trial: Trial) -> Trial:
        """With smaller integers and fewer digits, as long as the claim stays false."""
        wholes = {x.name for x in trial.symbols if tm.is_integer(x)}
        for key in [*sorted(wholes), *list(trial.choices)[:12]]:
            for _ in range(12 if key in wholes else 1):
                old = trial.choices[key]
                new = old._replace(size=old.size - 0.3 * (key in wholes), digits=1)
                if new == old or (key in wholes and old.size < 0):
                    break
                margin, simpler = self._tried(trial.seed, trial.reach, trial.choices | {key: new})
                if margin >= 0:
                    break
                trial = simpler
        return trial

    def __iter__(self) -> Iterator[Trial]:
        budget, seed, starts = _WORK * self._effort, 1000 * self._effort, []
        while self._work < budget / 2:
            seed += 1
            margin, trial = self._tried(seed, self._random.choice(_REACHES[: 3 + self._effort // 2]), {})
            if margin < 0:
                yield self._simplified(trial)
            elif (
                1e-7 < margin < math.inf
            ):  # a smaller one is mostly a limit in which the claim is an equation
                starts.append((margin, trial))
        starts.sort(key=lambda pair: pair[0])
        while starts and self._work < budget:
            least, best = starts.pop(int(len(starts) * self._random.random() ** 3))
            for _ in range(_MOVES):
                margin, trial = self._tried(best.seed, best.reach, self._moved(best))
                if margin < 0:
                    yield self._simplified(trial)
                if margin < 0 or self._work > budget:
                    break
                if 1e-12 < margin < least:
                    least, best = margin, trial
