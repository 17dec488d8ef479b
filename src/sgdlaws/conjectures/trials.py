"""The record of a search: each experiment that was tried, how it fared, and the work spent."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import mpmath

from sgdlaws.conjectures.conditions import Conditions, meets
from sgdlaws.conjectures.conjecture import Conjecture
from sgdlaws.conjectures.costs import in_float64, overhead
from sgdlaws.conjectures.formulas import Formulas
from sgdlaws.conjectures.judging import Judgement, UndefinedError, UnsureError, judge
from sgdlaws.conjectures.readings import read, terms_of
from sgdlaws.conjectures.space import Cube, Space
from sgdlaws.derivations.evaluation.balls import Ball
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.experiments.problems import has_closed_spectrum
from sgdlaws.turns import TURN

_MOST_SECONDS_A_POINT = 5


class StageOverError(Exception):
    """Ends a stage of the search, from within an optimiser if need be."""


@dataclass(frozen=True)
class Trial:
    experiment: Experiment
    space: Space
    judgement: Judgement
    cube: Cube | None  # if it came from there

    @property
    def score(self) -> float:
        return self.judgement.score

    @property
    def is_false(self) -> bool:
        return self.judgement.is_false


class Trials:
    def __init__(self, conjecture: Conjecture, effort: float) -> None:
        self.conjecture, self.effort = conjecture, effort
        spaces = [Space(conjecture, family) for family in conjecture.problems]
        if not spaces[0].sees_coordinates:  # then only the spectrum matters, and these two repeat others
            twin = {"dense": "diagonal", "rotated": "aligned"}
            spaces = [space for space in spaces if twin.get(space.family) not in conjecture.problems]
        self.spaces = spaces
        self.kept: list[Trial] = []  # those that meet the conditions
        self.undefined: Experiment | None = None
        self.set_aside: Counter[str] = Counter()  # why the others were
        self.unsure = 0
        self.work, self._deadline = 0.0, math.inf
        self._conditions = {space: Conditions(space) for space in spaces}
        self._seen: dict[Experiment, Judgement | None] = {}

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        """A stage, which ends once about so much work is done. It may hold shorter ones."""
        outer = self._deadline
        self._deadline = min(outer, self.work + seconds * self.effort)
        try:
            with suppress(StageOverError):
                yield
        finally:
            self._deadline = outer

    @property
    def seconds_left(self) -> float:
        """Of this stage, at an effort of 1."""
        return (self._deadline - self.work) / self.effort

    def best(self) -> Trial | None:
        return max(self.kept, key=lambda x: (x.is_false, x.score), default=None)

    def at(self, space: Space, cube: Cube, affordable: float = math.inf) -> Trial | None:
        return self.of(space, lambda: space.experiment(cube), cube, affordable)

    def of(
        self,
        space: Space,
        build: Callable[[], Experiment],
        cube: Cube | None = None,
        affordable: float = math.inf,
    ) -> Trial | None:
        """Try the experiment, or the nearest that meets the conditions. None if there is nothing to judge."""
        if self.work > self._deadline:
            raise StageOverError
        self.work += 2e-4
        conditions = self._conditions[space]
        try:
            conditions.readings, experiment = 0, build()
            self.work += overhead(experiment)
            experiment = conditions.repaired(experiment)
            self.work += 3e-4 * conditions.readings
            if (failed := conditions.failed(experiment)) is not None or not space.allows(experiment):
                self.set_aside["were outside the ranges" if failed is None else f"failed {failed}"] += 1
                return None
            is_new = experiment not in self._seen
            if is_new:
                if (seconds := in_float64(experiment).seconds) > min(
                    affordable, _MOST_SECONDS_A_POINT * self.effort
                ):
                    self.set_aside["would take too long"] += 1
                    return None
                self.work += seconds + 2e-3 * ("C" in self.conjecture.names)
                self._seen[experiment] = self._judged(experiment)
        except InputError as error:
            self.set_aside[f"were refused for their {error.field}"] += 1
            return None
        if (judgement := self._seen[experiment]) is None:
            return None
        trial = Trial(experiment, space, judgement, cube)
        if is_new:
            self.kept.append(trial)
        return trial

    def terms(self, experiment: Experiment) -> dict[str, Ball]:
        return terms_of(in_float64(experiment).run(), self.conjecture.half)

    def _judged(self, experiment: Experiment) -> Judgement | None:
        terms = self.terms(experiment)
        try:
            return self._if_it_applies(read(experiment, None, **terms))
        except UnsureError:
            pass
        except UndefinedError:
            if self.undefined is None and all(term.value < math.inf for term in terms.values()):
                return self._judged_without_overflow(experiment, terms)
        self.unsure += 1
        return None

    def _judged_without_overflow(self, experiment: Experiment, terms: dict[str, Ball]) -> Judgement | None:
        """float64 also makes NaN of ∞ × 0, where mpmath finds a value."""
        size = experiment.problem.features
        if has_closed_spectrum(experiment.problem) or size <= 8:
            self.work += 5e-3 + 3e-5 * size * min(size, 8) ** 2
            with TURN, mpmath.workdps(20), suppress(UnsureError):
                wide = {name: Ball(*map(mpmath.mpf, term)) for name, term in terms.items()}
                try:
                    return self._if_it_applies(read(experiment, 20, **wide))
                except UndefinedError:
                    self.undefined = experiment
                    return None
        self.unsure += 1
        return None

    def _if_it_applies(self, formulas: Formulas) -> Judgement | None:
        for condition in self.conjecture.given:
            if not meets(formulas, condition):
                self.set_aside[f"failed {condition}"] += 1
                return None
        return judge(formulas, self.conjecture)
