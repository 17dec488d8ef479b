"""The best run for a budget, under either way of charging for it."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import product
from typing import Literal, TypeAlias

from sgdlaws.planning.family import Family, Precisions
from sgdlaws.planning.hardware import Menu
from sgdlaws.planning.rates import BRISK, PATIENT, Trial, best_rate
from sgdlaws.planning.sizes import Start, best_size

Cost: TypeAlias = Literal["steps", "bits"]
MOST_COMPUTE = 10**40
MOST_BITS = 53  # that a plan chooses for itself
_ONE_BIT = ((-1, 0), (1, 0), (0, -1), (0, 1))
# The risk depends on each precision and on their sum, so a valley may also run along a constant sum.
_MOVES = (*_ONE_BIT, (-1, 1), (1, -1))


@dataclass(frozen=True)
class Spent:
    """A budget and the best run for it."""

    budget: Fraction
    best: Trial
    searched: Trial  # the same before its rate was let nearer the edge; what other searches compare with
    rivals: dict[Precisions, Trial]  # the best runs at other precisions, as far as they were tried


class Spender:
    """Each search starts from what the nearest budgets so far have found."""

    def __init__(self, family: Family, cost: Cost, menu: Menu) -> None:
        """An empty `menu` offers every precision, at the price of its significand."""
        self.family, self.cost, self.menu = family, cost, menu
        self._cheapest = Precisions(*[min(menu, key=lambda bits: menu[bits].width, default=1)] * 2)
        self._history: list[Spent] = []

    def unit_cost(self, bits: Precisions) -> Fraction:
        """Of one feature for one step."""
        if self.cost == "steps":
            return Fraction(self.family.batch)
        return self.family.batch * Fraction(sum(self.menu[p].width if self.menu else p for p in bits), 2)

    @property
    def least_budget(self) -> Fraction:
        return self.family.fewest * self.unit_cost(self._cheapest)

    @property
    def quantum(self) -> Fraction:
        """What every cost is a multiple of."""
        if self.cost == "steps":
            return self.least_budget
        return Fraction(self.family.batch, 2 * math.lcm(*(x.width.denominator for x in self.menu.values())))

    def spend(self, budget: Fraction) -> Spent:
        start, bits, near = self._guess(budget)
        while not self._affords(budget, bits):
            bits = self._cheapest if self.menu else Precisions(*(max(p - 1, 1) for p in bits))
        rivals = {bits: best_size(self.family, budget // self.unit_cost(bits), bits, start, near=near)}
        choose = self._choose_formats if self.menu else self._choose_bits
        searched = choose(budget, rivals) if self.cost == "bits" else rivals[bits]
        self._history.append(Spent(budget, self._finished(searched), searched, rivals))
        return self._history[-1]

    def moves_from(self, bits: Precisions) -> list[tuple[int, int]]:
        """To each other format on one pass, or else by one bit."""
        if not self.menu:
            return list(_ONE_BIT)
        forward, backward = ([other - own for other in self.menu if other != own] for own in bits)
        return [*((more, 0) for more in forward), *((0, more) for more in backward)]

    def rival(
        self, budget: Fraction, to: Trial, move: tuple[int, int], tried: dict[Precisions, Trial]
    ) -> Trial | None:
        """The best run with so many more bits on each pass, if there is one."""
        bits = to.bits.shifted(*move)
        if bits is None or not self._affords(budget, bits) or (self.cost == "bits" and max(bits) > MOST_BITS):
            return None
        if bits not in tried:
            slack = 1 if self.cost == "bits" else 8  # for a rival that is only reported, and cannot be chosen
            work = budget // self.unit_cost(bits)
            tried[bits] = best_size(self.family, work, bits, Start.at(to), near=not self.menu, slack=slack)
        return tried[bits]

    def _affords(self, budget: Fraction, bits: Precisions) -> bool:
        return self.family.fewest * self.unit_cost(bits) <= budget

    def _choose_formats(self, budget: Fraction, tried: dict[Precisions, Trial]) -> Trial:
        """Every pair is tried, since uneven widths can leave the error with several minima."""
        (best,) = tried.values()
        for forward, backward in product(self.menu, repeat=2):
            move = forward - best.bits.forward, backward - best.bits.backward
            if (other := self.rival(budget, best, move, tried)) and other.error < best.error:
                best = other
        return best

    def _choose_bits(self, budget: Fraction, tried: dict[Precisions, Trial]) -> Trial:
        """A pattern search, which doubles a move for as long as it gains."""
        (best,) = tried.values()
        thorough = {best.bits}
        while True:
            before = best
            for forward, backward in _MOVES:
                stride = 1
                while (other := self.rival(budget, best, (stride * forward, stride * backward), tried)) and (
                    other.error < best.error
                ):
                    best, stride = other, 2 * stride
            if best is before:
                if best.bits in thorough:
                    return best
                thorough.add(best.bits)
                again = best_size(self.family, budget // self.unit_cost(best.bits), best.bits, Start.at(best))
                best = tried[best.bits] = min(best, again, key=lambda trial: trial.error)

    def _finished(self, trial: Trial) -> Trial:
        if not trial.at_ceiling or trial.lr * self.family.eigenvalues(trial.features)[0] < 0.99 * BRISK:
            return trial
        further = best_rate(
            self.family, trial.features, trial.steps, trial.bits, trial.odds + 1, 0.5, PATIENT
        )
        return min(further, replace(trial, at_ceiling=False), key=lambda each: each.error)

    def _guess(self, budget: Fraction) -> tuple[Start | None, Precisions, bool]:
        """Where to start, at which precisions, and whether that is sure to be close."""
        nearest = sorted(self._history, key=lambda spent: abs(math.log(spent.budget / budget)))
        if not nearest:
            some = min(2 + int(math.log10(budget) / 6), 8)
            first = self._cheapest if self.menu else Precisions(some, some)
            return None, first if self.cost == "bits" else self.family.precisions, False
        trial, distance = nearest[0].searched, math.log(budget / nearest[0].budget)
        growth, drift = 0.4, -0.3 * (trial.odds < 0)
        if others := [spent for spent in nearest if abs(math.log(spent.budget / nearest[0].budget)) > 1]:
            other, run = others[0].searched, math.log(others[0].budget / nearest[0].budget)
            growth = min(max(math.log(other.features / trial.features) / run, 0), 1)
            drift = min(max((other.odds - trial.odds) / run, -1), 0.5)
        start = Start(trial.features * math.exp(growth * distance), trial.odds + drift * distance, trial.step)
        return start, trial.bits, abs(distance) < 0.5
