"""A formula as a list of comparisons between its sides, each with the verdict of the runs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import sympy as sp
from sympy.core.relational import Relational

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.process import backward_bits, forward_bits, rate
from sgdlaws.derivations.tactics.writing import ranged
from sgdlaws.evidence.errors import NotSimulableError
from sgdlaws.evidence.interpreter import Interpreter, Scope, Value
from sgdlaws.evidence.statistics import CRITICAL_Z, Spread, markov_z

_SCHEDULE = {x.function for x in (rate, forward_bits, backward_bits)}
ROUNDOFF = 1e-11  # of the larger side; no gap is resolved more finely, since the inputs are float64


@dataclass(frozen=True)
class Comparison:
    """One equation or inequality. The estimate is of left − right, from paired samples."""

    relation: str  # "=" or "<="; a simulation cannot tell < from ≤
    left: float
    right: float
    estimate: float
    stderr: float  # zero if the gap is the same in every run, up to roundoff
    skewness: float  # of the estimate; past about 0.3, a few runs make much of it
    interval: tuple[float, float]
    z: float
    slack: float = 1.0  # the ratio of bound to measurement, or its inverse for a lower bound

    @property
    def objection(self) -> float:
        """The z-score, signed so that a larger one speaks against the relation."""
        if math.isnan(self.z):
            return math.inf
        return abs(self.z) if self.relation == "=" else self.z

    @property
    def rejected(self) -> bool:
        return self.objection > CRITICAL_Z


def compare(
    statement: Term, interpreter: Interpreter, pool: Sequence[Scope] = ({},)
) -> tuple[Comparison, ...]:
    """A comparison for each relation that `statement` asserts, with its sides averaged over the `pool`."""
    asserted = [list(_asserted(statement, scope, interpreter)) for scope in pool]
    relations = [relation for relation, _ in asserted[0]]
    if not relations:
        raise NotSimulableError("the statement asserts nothing in this setting")
    if any([relation for relation, _ in parts] != relations for parts in asserted):
        raise NotSimulableError("what the statement asserts changes with the pooled indices")
    return tuple(
        _compare(relation, [parts[place][1] for parts in asserted], interpreter)
        for place, relation in enumerate(relations)
    )


def _asserted(formula: Term, scope: Scope, interpreter: Interpreter) -> Iterator[tuple[Term, Scope]]:
    if isinstance(formula, tm.Conj):
        for part in formula.args:
            yield from _asserted(part, scope, interpreter)
    elif isinstance(formula, tm.ForAll):
        for inner in _instances(formula, scope, interpreter):
            yield from _asserted(formula.args[1], inner, interpreter)
    elif isinstance(formula, tm.Imp):
        if holds(formula.args[0], interpreter, scope):
            yield from _asserted(formula.args[1], scope, interpreter)
    elif isinstance(formula, sp.Eq | sp.Le | sp.Lt):
        yield formula, scope
    else:
        raise NotSimulableError("only equations and inequalities, joined by 'and', can be simulated")


def _instances(formula: Term, scope: Scope, interpreter: Interpreter) -> list[Scope]:
    if (found := ranged(formula)) is None or not tm.is_integer(formula.args[0]):
        raise NotSimulableError("a ∀ can be tried only between two whole numbers")
    (index, first, last), _ = found
    return [{**scope, index: n} for n in interpreter.span(first, last, scope)]


def _compare(relation: Term, pool: Sequence[Scope], interpreter: Interpreter) -> Comparison:
    sides = [
        sum(np.atleast_1d(interpreter.value(side, scope)) for scope in pool) / len(pool)
        for side in relation.args
    ]
    lefts, rights = np.broadcast_arrays(*sides)
    gaps, is_equation = lefts - rights, isinstance(relation, sp.Eq)
    if tm.is_random(relation):  # it must hold in every run, so the worst one decides
        place, spread = int(np.argmax(abs(gaps) if is_equation else gaps)), Spread(0.0, 0.0)
    else:
        place, spread = 0, Spread.of(gaps[1:]) if len(gaps) > 1 else Spread(0.0, 0.0)
    left, right, gap = (float(values[place]) for values in (lefts, rights, gaps))
    sign, floor = "=" if is_equation else "<=", ROUNDOFF * max(abs(left), abs(right))
    found = partial(Comparison, sign, left, right, gap, slack=_slack(relation, left, right))
    if not math.isfinite(gap + spread.stderr):
        return found(math.inf, math.nan, (-math.inf, math.inf), math.nan)
    if spread.stderr > floor:
        bounds_a_mean = not is_equation and right > 0 and not np.ptp(rights)
        certain = markov_z(lefts, right) if bounds_a_mean else 0.0
        return found(*spread, spread.interval(gap), certain if certain > CRITICAL_Z else spread.z(gap))
    reach = CRITICAL_Z * floor
    z = math.copysign(math.inf, gap) if abs(gap) > reach else 0.0
    return found(0.0, 0.0, (gap - reach, gap + reach), z)


def _slack(relation: Term, left: float, right: float) -> float:
    """An equation has none to give, and nor has a statement about a sign."""
    if isinstance(relation, sp.Eq) or 0 in relation.args or left == right:
        return 1.0
    if left < 0 and right < 0:
        return left / right
    return right / left if left > 0 else math.inf


def holds(formula: Term, interpreter: Interpreter, scope: Scope | None = None) -> bool:
    """Whether a formula with nothing random in it is true, up to roundoff."""
    scope = scope or {}
    if isinstance(formula, Relational):
        return _relation_holds(type(formula), *(interpreter.value(side, scope) for side in formula.args))
    if isinstance(formula, tm.ForAll):
        inner = _instances(formula, scope, interpreter)
        if (inputs := _inputs_at(formula.args[1].args[1], formula.args[0])) is not None:
            inner = list({tuple(interpreter.value(x, each) for x in inputs): each for each in inner}.values())
        return all(holds(formula.args[1], interpreter, instance) for instance in inner)
    truths = (holds(part, interpreter, scope) for part in formula.args)
    if isinstance(formula, tm.Imp):
        return not next(truths) or next(truths)
    return all(truths) if isinstance(formula, tm.Conj) else any(truths)


@cache
def _inputs_at(term: Term, step: Term) -> frozenset[Term] | None:
    """The settings of the schedule through which alone `term` depends on `step`, or None if there is more.

    Steps with equal settings then need to be tried only once.
    """
    if step not in tm.free(term):
        return frozenset()
    if type(term) in _SCHEDULE and term.args == (step,):
        return frozenset([term])
    parts = term.args
    if term == step or step in parts:
        role = tm.role(type(term))
        if role is None or role.body is None or role.start is not None:
            return None
        parts = [tm.substitute(role.body, dict(zip(role.variables, parts, strict=True)))]
    found = [inputs for part in parts if (inputs := _inputs_at(part, step)) is not None]
    return frozenset().union(*found) if len(found) == len(parts) else None


def _relation_holds(kind: Term, left: Value, right: Value) -> bool:
    if isinstance(left, np.ndarray) or isinstance(right, np.ndarray):
        raise NotSimulableError("a condition on the draws or on their means cannot be confirmed by sampling")
    # A side that should be zero gives no scale, as in Σ U_jm U_jn = 0.
    slack = ROUNDOFF * (max(abs(left), abs(right)) if left and right else 1)
    if kind in (sp.Eq, sp.Ne):
        return bool(abs(left - right) <= slack) == (kind is sp.Eq)
    return bool(left < right if kind is sp.Lt else left <= right + (slack if left and right else 0))
