"""A conjecture's schedule: one with a name, or a formula in t and T."""

from functools import lru_cache
from typing import Any

import numpy as np
import sympy

from sgdlaws.conjectures import symbols
from sgdlaws.conjectures.formulas import Formulas, require_known_functions
from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.evaluation.balls import Ball, Balls
from sgdlaws.derivations.reading.text import parse_term
from sgdlaws.refusals import refusing
from sgdlaws.sim.experiments import Constant, Cosine, Experiment, InputError, Linear
from sgdlaws.sim.experiments.schedules import Schedule
from sgdlaws.sim.numerics.arithmetic import Arithmetic, Array
from sgdlaws.sim.numerics.sequences import RateSpan, runs_of

_NAMED = {"constant": Constant(peak=1), "linear": Linear(peak=1), "cosine": Cosine(peak=1)}
_LETTERS = (symbols.t, symbols.T, symbols.eta)


@lru_cache(maxsize=64)
def _values(formula: Any, first: int, steps: int, eta: float = 1.0) -> np.ndarray:
    known = {"t": np.arange(first, first + steps, 1.0), "T": float(steps), "eta": eta}
    with np.errstate(all="ignore"):
        value = Formulas(lambda name: Ball(known[name], 0.0), Balls(None)).value(formula).value
    return np.full(steps, value, dtype=float)


class Shaped(Constant):
    """`peak` times a formula. It lives only within a search, whose results list their rates."""

    formula: Any
    first: int  # the t of the first step

    def listed(self, steps: int) -> list[float]:
        shape = _values(self.formula, self.first, steps)
        if len(faults := np.flatnonzero(~(np.isfinite(shape) & (shape >= 0)))):
            where = f"t = {self.first + faults[0]}, T = {steps}"
            raise InputError("schedule", f"is negative or undefined at {where}")
        return list(map(float, shape * self.peak))

    def rates(self, steps: int, numbers: Arithmetic) -> Array:
        return numbers.array(self.listed(steps))

    def spans(self, steps: int) -> list[RateSpan]:
        return [RateSpan(*run) for run in runs_of(self.listed(steps))]

    def __str__(self) -> str:
        shown = plain(self.formula, in_order=True)
        rate = shown if _has_eta(self.formula) else f"eta*({shown})"
        return f"the rate is {rate} for t = {'1..T' if self.first else '0..T-1'}"


def _has_eta(formula: Any) -> bool:
    return any(x.name == "eta" for x in formula.free_symbols)


def _formula(value: Any) -> Any:
    with refusing("schedule"):
        formula = (
            parse_term(value, _LETTERS) if isinstance(value, str) else symbols.expression("schedule", value)
        )
    if not isinstance(formula, sympy.Expr) or formula.has(sympy.Sum, sympy.Indexed, symbols.Cutoff):
        raise InputError("schedule", "must be a formula in t and T, with no sum and no table")
    if strangers := {x.name for x in formula.free_symbols} - {x.name for x in _LETTERS}:
        names = ", ".join(_NAMED)
        raise InputError("schedule", f"must be {names}, or a formula in t and T, but it has {min(strangers)}")
    require_known_functions("schedule", formula)
    return formula


def schedule_of(value: Any, steps: int) -> Schedule:
    """A formula is tried on a run of `steps`. Its t counts from 0, or from 1 if it is undefined at 0."""
    if isinstance(value, Schedule) and hasattr(value, "peak"):
        return value
    if isinstance(value, str) and (name := value.strip().lower()) in _NAMED:
        return _NAMED[name]
    formula = _formula(value)
    shaped = Shaped(peak=1, formula=formula, first=int(not np.isfinite(_values(formula, 0, steps)[0])))
    rates = np.array(shaped.listed(steps))
    for eta in (1e-6, 0.3, 1e6) if _has_eta(formula) else ():
        if not np.allclose(_values(formula, shaped.first, steps, eta), eta * rates, rtol=1e-9, atol=0):
            raise InputError("schedule", "must be eta times a formula in t and T")
    return shaped


def with_listed_rates(experiment: Experiment) -> Experiment:
    """The same run, in a form that a file can hold."""
    lr = experiment.training.lr
    return experiment.with_(lr=lr.listed(experiment.training.steps)) if isinstance(lr, Shaped) else experiment
