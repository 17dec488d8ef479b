"""One experiment with both sides of the statement, and the confirmation of a counterexample in mpmath."""

import math
from dataclasses import dataclass
from typing import Any

import mpmath
import sympy

from sgdlaws.conjectures import symbols
from sgdlaws.conjectures.conditions import meets
from sgdlaws.conjectures.conjecture import Conjecture
from sgdlaws.conjectures.costs import in_mpmath
from sgdlaws.conjectures.formulas import Formulas
from sgdlaws.conjectures.judging import Judgement, UndefinedError, UnsureError, free_constant, judge
from sgdlaws.conjectures.readings import read, terms_of
from sgdlaws.conjectures.schedules import Shaped, with_listed_rates
from sgdlaws.derivations.evaluation.balls import Ball
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.moments import TERMS
from sgdlaws.turns import TURN

DIGITS = 30


@dataclass(frozen=True)
class Case:
    """At one experiment the statement reads `left relation right`. A number past float64 is an mpf."""

    experiment: Experiment
    left: Any
    relation: str
    right: Any
    ratio: float | None  # of the side that should be smaller to the other, if both are positive
    error: Any  # of left − right
    digits: int | None  # of mpmath, or None for float64
    values: dict[str, Any]  # of the terms, the cut-offs and the free constant
    conditions: tuple[tuple[Any, str, Any], ...]  # the two sides of each relation that is given


def _plain(value: Any) -> Any:
    return float(value) if not value or 1e-300 < abs(value) < 1e300 or not mpmath.isfinite(value) else value


def case_of(experiment: Experiment, formulas: Formulas, conjecture: Conjecture, judgement: Judgement) -> Case:
    named = [sympy.Symbol(name) for name in TERMS if name in conjecture.names]
    named += [symbols.eta] * isinstance(conjecture.schedule, Shaped)  # the listed rates do not show it
    if (constant := free_constant(conjecture)) is not None:
        value = formulas.balls.number(math.exp(judgement.direction * judgement.score))
        formulas, named = formulas.where(constant, Ball(value, 0.0)), [*named, constant]
    cutoffs = sympy.ordered(conjecture.statement.atoms(symbols.Cutoff))
    named += [each for each in cutoffs if not each.has(symbols.i, symbols.j)]
    pair = conjecture.sides[judgement.pair]
    parts = sympy.And.make_args(conjecture.statement)
    relation = next(part for part in sympy.ordered(parts) if set(part.args) == set(pair))
    left, right, smaller, larger = map(formulas.value, (*relation.args, *pair))
    given = [each for each in conjecture.given if each.is_Relational]

    def number(formula: Any) -> Any:
        return _plain(formulas.value(formula).value)

    return Case(
        experiment=with_listed_rates(experiment),
        left=_plain(left.value),
        relation=relation.rel_op,
        right=_plain(right.value),
        ratio=float(smaller.value / larger.value) if smaller.value > 0 and larger.value > 0 else None,
        error=_plain(left.error + right.error),
        digits=formulas.balls.digits,
        values={str(each): number(each) for each in named},
        conditions=tuple((number(each.lhs), each.rel_op, number(each.rhs)) for each in given),
    )


def confirmed(experiment: Experiment, conjecture: Conjecture) -> Case | None:
    """The counterexample, if in mpmath the conditions hold and the statement fails beyond its error."""
    with TURN, mpmath.workdps(DIGITS):
        try:
            terms = terms_of(in_mpmath(experiment, DIGITS).run(), conjecture.half, DIGITS)
            formulas = read(experiment, DIGITS, **terms)
            if not all(meets(formulas, condition) for condition in conjecture.given):
                return None
            judgement = judge(formulas, conjecture)
        except (InputError, UndefinedError, UnsureError):
            return None
        return case_of(experiment, formulas, conjecture, judgement) if judgement.is_false else None
