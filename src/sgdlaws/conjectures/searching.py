"""`search`: look for a counterexample to a conjecture, and say what was found."""

import math
import os
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import sympy

from sgdlaws.conjectures.cases import DIGITS, case_of, confirmed
from sgdlaws.conjectures.conjecture import Conjecture, names_in
from sgdlaws.conjectures.costs import in_mpmath
from sgdlaws.conjectures.edges import probe_edges
from sgdlaws.conjectures.exploring import climb, climb_from_many_starts, explore
from sgdlaws.conjectures.judging import LIMIT, free_constant
from sgdlaws.conjectures.outcomes import Outcome, require_replaceable, shown
from sgdlaws.conjectures.readings import read
from sgdlaws.conjectures.schedules import Shaped, with_listed_rates
from sgdlaws.conjectures.shrinking import descend, simplify
from sgdlaws.conjectures.trials import Trial, Trials
from sgdlaws.sim.experiments import InputError, StabilityWarning
from sgdlaws.sim.moments import TERMS
from sgdlaws.sim.validation.fields import checked, real, whole

_CLEAR = 0.01  # a counterexample is shrunk only while it fails by this share, if it ever did
_SECONDS_TO_CONFIRM = 60
Verdict = Callable[..., Outcome]


def search(
    conjecture: Conjecture, *, seed: int = 0, effort: float = 1, save: str | os.PathLike[str] | None = None
) -> Outcome:
    """Test a conjecture against the exact risk, in a few seconds times `effort`.

    If it is refuted, the counterexample is written to `save`, as a file for `sgdlaws risk`.
    """
    if not isinstance(conjecture, Conjecture):
        raise InputError("conjecture", f"must be a Conjecture, not {type(conjecture).__name__}")
    seed = checked("seed", whole(0), seed)
    effort = checked("effort", real("between 0.1 and 300", lambda x: 0.1 <= x <= 300), effort)
    if save is not None:
        require_replaceable(save)
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore", StabilityWarning)  # unstable runs are searched on purpose
        outcome = _search(Trials(conjecture, effort), seed)
    if isinstance(conjecture.schedule, Shaped):
        suspect = outcome.suspect and with_listed_rates(outcome.suspect)
        outcome = replace(outcome, suspect=suspect, notes=(str(conjecture.schedule), *outcome.notes))
    if save is None or outcome.counterexample is None:
        return outcome
    outcome.save(save)
    return replace(outcome, file=str(save))


def _search(trials: Trials, seed: int) -> Outcome:
    def verdict(status: str, reason: str, **fields: object) -> Outcome:
        return Outcome(trials.conjecture, status, reason, len(trials.kept), seed, **fields)  # type: ignore[arg-type]

    for name, span in trials.conjecture.ranges.items():
        if span.least > span.most:
            return verdict("undecided", f"no value of {name} meets the conditions")
    with trials.allowing(1.5):
        explore(trials, np.random.default_rng(seed))
    if (best := trials.best()) is None:
        return _nothing_judged(trials, verdict)

    growing: tuple[str, ...] = ()
    if not best.is_false:
        climb_from_many_starts(trials)
        growing = probe_edges(trials, best := trials.best() or best)
    if (best := trials.best() or best).is_false:
        return _refutation(trials, best, verdict)
    return _survival(trials, best, growing, verdict)


def _nothing_judged(trials: Trials, verdict: Verdict) -> Outcome:
    if trials.undefined:
        return _undefined(trials, verdict)
    if trials.unsure:
        return verdict("undecided", "the statement could not be evaluated accurately at any point")
    why = "".join(f"; most draws {reason}" for reason, _ in trials.set_aside.most_common(1))
    return verdict("undecided", f"no point that meets the conditions was found{why}")


def _undefined(trials: Trials, verdict: Verdict) -> Outcome:
    reason = "the statement is undefined at a point that meets the conditions; add one that excludes it"
    return verdict("undecided", reason, suspect=trials.undefined)


def _refutation(trials: Trials, found: Trial, verdict: Verdict) -> Outcome:
    if found.cube is not None:  # a wide margin leaves room to shrink
        with trials.allowing(0.3):
            found = climb(trials, found, ("M", "T"), lambda trial: trial.is_false and trial.score > 0.3)
    margin = min(_CLEAR, found.score / 2)

    def will_do(trial: Trial) -> bool:
        return trial.is_false and trial.score >= margin

    smaller = descend(trials, found, will_do)
    with trials.allowing(2):
        trail = [found, *simplify(trials, smaller, will_do)]
    limit = _SECONDS_TO_CONFIRM * trials.effort
    trail.reverse()
    affordable = [trial for trial in trail if in_mpmath(trial.experiment, DIGITS).seconds <= limit]
    for trial in affordable[:3]:
        if case := confirmed(trial.experiment, trials.conjecture):
            always = " for every C" if free_constant(trials.conjecture) else ""
            reason = f"false{always} at the experiment found, in mpmath with {DIGITS} digits"
            return verdict("refuted", reason, counterexample=case)
    why = (
        "mpmath does not confirm it" if affordable else "it is too large to confirm in mpmath at this effort"
    )
    return verdict("undecided", f"it seems false in float64, but {why}", suspect=trail[0].experiment)


def _survival(trials: Trials, best: Trial, growing: tuple[str, ...], verdict: Verdict) -> Outcome:
    conjecture, coverage = trials.conjecture, _coverage(trials)
    if trials.undefined:
        return _undefined(trials, verdict)
    if trials.unsure > len(trials.kept):
        return verdict("undecided", "the statement could not be evaluated accurately at most points")
    if best.score == -LIMIT:
        reason = "no counterexample was found; the sides have no ratio, and a tie does not count as one"
        return verdict("checked", reason, notes=coverage)
    with trials.allowing(0.6):
        plain = simplify(trials, best, lambda trial: not trial.is_false and trial.score > best.score - 2e-3)[
            -1
        ]
    if (worst := trials.best() or best).is_false:
        return _refutation(trials, worst, verdict)
    formulas = read(plain.experiment, None, **trials.terms(plain.experiment))
    tightest = case_of(plain.experiment, formulas, conjecture, plain.judgement)
    found = partial(verdict, tightest=tightest, growing=growing, notes=coverage)
    trend = f" as {' and as '.join(growing)}" if growing else ""

    if free_constant(conjecture) is None:
        ratio = math.exp(worst.score)
        slack, factor = round(1 - ratio, 6), _best_factor(trials, ratio)
        reason = f"no counterexample was found, and the least slack is {shown(100 * round(slack, 3))}%"
        if factor is not None and slack > 1e-3:
            reason += f"; the bound times {shown(factor)} would still hold"
        reason += f"; but the slack keeps shrinking{trend}" * bool(growing)
        return found("checked", reason, slack=slack, constant=factor)
    directions = {trial.judgement.direction for trial in trials.kept} - {0}
    if worst.score == LIMIT:
        reason = "no C between 1e-30 and 1e30 is enough"
        return verdict("undecided", reason, suspect=plain.experiment, growing=growing, notes=coverage)
    if len(directions) > 1:
        return verdict("undecided", "some points need a large C and others a small one; give it a value")
    constant = math.exp(worst.judgement.direction * worst.score)
    need = f"C {'>=' if worst.judgement.direction > 0 else '<='} {shown(constant)}"
    if growing:
        return found("undecided", f"it needs {need}, which does not level off{trend}")
    return found("checked", f"no counterexample was found for {need}", constant=constant)


def _best_factor(trials: Trials, ratio: float) -> float | None:
    """What the bound could be multiplied by. It is the side with no term of the risk, or else the right."""
    statement = trials.conjecture.statement
    if isinstance(statement, sympy.And | sympy.Eq) or not all(x.judgement.is_plain for x in trials.kept):
        return None
    bound = statement.lhs if names_in(statement.lhs).isdisjoint(TERMS) else statement.rhs
    return ratio if bound == statement.gts else 1 / ratio


def _coverage(trials: Trials) -> tuple[str, ...]:
    """What was searched, and what was stated but out of reach."""
    families = [space.family for space in trials.spaces if any(x.space is space for x in trials.kept)]
    why = "; only the spectrum matters here" * (len(trials.spaces) < len(trials.conjecture.problems))
    notes = [f"problems searched: {', '.join(families)}{why}"]
    for name in ("M", "T"):
        stated, short = trials.conjecture.ranges[name].high, []
        for space in trials.spaces:
            sizes = [space.get(name, trial.experiment) for trial in trials.kept if trial.space is space]
            if sizes and 4 * max(sizes) <= stated:
                short.append(f"{max(sizes):g} on {space.family}")
        if short:
            notes.append(f"of {name} up to {stated:g}, the search reached only {', '.join(short)}")
    if len(trials.kept) < 100:
        notes.append("fewer than 100 points were judged; raise the effort or narrow the ranges")
    if trials.unsure > len(trials.kept) / 10:
        notes.append("over a tenth of the points overflowed or were too close to call, and were left out")
    return tuple(notes)
