"""Choosing the claims that cover an experiment, checking their conditions and evaluating them."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, NamedTuple, get_args

from sgdlaws.bounding.compared import compared_bounds
from sgdlaws.bounding.conditions import matrix_notes, pass_levels, sawtooth_ranges
from sgdlaws.bounding.inputs import feature_variances, layer, tables
from sgdlaws.bounding.results import ROUNDED_TERMS, TERMS, Bounds, Condition, Interval, all_hold
from sgdlaws.bounding.tables import TABLE_CELLS, Tables
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.kernel.terms import Term, substitute
from sgdlaws.derivations.model.closed_forms import plain_gamma
from sgdlaws.derivations.model.feedback import gamma
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, NOISELESS, RUN, UNROUNDED, Run, switched
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.experiments.experiment import require_experiment
from sgdlaws.sim.experiments.problems import has_closed_spectrum, require_drawn
from sgdlaws.sim.validation.limits import (
    MAX_FEATURES,
    MAX_GIGABYTES,
    MAX_SCALE_STEPS,
    Progress,
    require_affordable,
    require_at_most,
)

Method = Literal["auto", "compared", "matched", "closed-form"]
_PATIENCE = 60  # seconds that the matched bounds may take before a closed form is preferred
_ROUNDOFF = (
    1e-11  # covers that of a closed form, whose powers reach exp(-745); a recursion adds more each step
)
_GAINS = {
    "without rounding": (UNROUNDED, ("bias", "variance")),
    "with forward rounding": (FORWARD_ONLY, ("forward",)),
    "with backward rounding": (BACKWARD_ONLY, ("backward",)),
    "with both passes rounded": (RUN, ("rounding", "excess")),
}


class _Source(NamedTuple):
    """A claim of the form lower ≤ term ≤ upper, and the run at which to read it."""

    claim: Claim
    run: Run = RUN


def bounds(experiment: Experiment, *, method: Method = "auto", progress: Progress | None = None) -> Bounds:
    """Proved lower and upper bounds on each term, with the conditions that they need.

    "compared" runs two simpler recursions, and takes any size that `risk` does.
    "matched" is the theorem about the feedback's gain, and takes time in steps × features.
    "closed-form" is its corollary for a constant rate and precisions, and takes any number of steps.
    "auto" takes the first. On a layer where another can be narrower, it keeps the narrower for each term.
    """
    require_experiment(experiment)
    experiment.training.require_covered()
    require_drawn(experiment.problem)
    if method not in get_args(Method):
        raise InputError("method", f"must be auto, compared, matched or closed-form, not {method!r}")
    if method in ("matched", "closed-form"):
        return _through_the_gain(experiment, method, progress)
    if method == "auto" and experiment.training.steps > MAX_SCALE_STEPS:
        return _through_the_gain(experiment, "closed-form", progress)
    compared = compared_bounds(experiment, progress)
    if (
        method == "compared"
        or has_closed_spectrum(experiment.problem)
        or not experiment.training.forward_levels
    ):
        return compared
    # The comparison knows only the least and the largest forward α, where the others follow the mean path.
    seconds, size = _cost(experiment)
    if seconds <= _PATIENCE and size <= MAX_GIGABYTES * 1e9:
        return _narrower(compared, _through_the_gain(experiment, "matched", None))
    if not _no_closed_form(experiment):
        return _narrower(compared, _through_the_gain(experiment, "closed-form", None))
    return compared


def _narrower(first: Bounds, second: Bounds) -> Bounds:
    chosen = {
        term: min(first.intervals[term], second.intervals[term], key=lambda x: x.ratio) for term in TERMS
    }
    borrowed = {term for term in TERMS if chosen[term] is not first.intervals[term]}
    names = {condition.name for condition in first.conditions}
    more = (
        replace(condition, terms=terms)
        for condition in second.conditions
        if condition.name not in names and (terms := tuple(x for x in condition.terms if x in borrowed))
    )
    return Bounds(**chosen, conditions=(*first.conditions, *more), method=first.method, notes=first.notes)


def _through_the_gain(experiment: Experiment, method: str, progress: Progress | None) -> Bounds:
    require_at_most(
        "problem.features", experiment.problem.features, MAX_FEATURES, "for bounds that sum over each"
    )
    if method == "matched":
        seconds, size = _cost(experiment)
        require_affordable(
            "training.steps × features", "use fewer, or the compared bounds", seconds=seconds, size=size
        )
        sources = {term: _Source(CLAIMS[f"matched-{term}"]) for term in TERMS}
    elif reason := _no_closed_form(experiment):
        raise InputError("method", f"the closed-form bounds need {reason}")
    else:
        sources = _closed_forms(experiment)

    value = tables(experiment)
    # The matched lower bounds are derived without the step-size condition, so they outlive it.
    gains = _gains(experiment, value, gamma if method == "matched" else plain_gamma)
    others = sawtooth_ranges(feature_variances(experiment), pass_levels(experiment.training), ROUNDED_TERMS)
    others += [] if method == "matched" else [_no_overshoot(experiment)]
    intervals = {}
    margin = _ROUNDOFF + (2**-50 * experiment.training.steps if method == "matched" else 0)
    for done, term in enumerate(TERMS, 1):
        upper = all_hold(gains + others, term)
        lower = upper or (method == "matched" and all_hold(others, term))
        intervals[term] = _interval(value, sources[term], margin, lower, upper)
        if progress:
            progress(done / len(TERMS))
    return Bounds(**intervals, conditions=(*gains, *others), method=method, notes=matrix_notes(experiment))


def _cost(experiment: Experiment) -> tuple[float, float]:
    """About how many seconds and bytes the matched bounds take."""
    steps, features = experiment.training.steps, experiment.problem.features
    cells = float(steps) * features
    # With a full covariance, the mean path is tabulated anew for each group of features.
    groups = 0 if layer(experiment) in ("rotated", "aligned") else min(features, cells / TABLE_CELLS)
    return cells * (5e-6 + 1e-7 * groups), 7e8 + 1500.0 * steps


def _interval(value: Tables, source: _Source, margin: float, *wanted: bool) -> Interval:
    """Each side is moved outwards by the relative `margin`, since a bound can be attained."""
    below, above = substitute(source.claim.statement, switched(source.run)).args
    lower, upper = (
        value(side) if holds else math.nan for side, holds in zip((below.lhs, above.rhs), wanted, strict=True)
    )
    lower, upper = lower - margin * abs(lower), upper + margin * abs(upper)
    return Interval(
        lower if math.isfinite(lower) else None, upper if math.isfinite(upper) else None, source.claim.id
    )


def _no_closed_form(experiment: Experiment) -> str | None:
    training = experiment.training
    if not (isinstance(training.lr, float) and training.lr > 0):
        return "one positive number for lr"
    if not all(
        bits is None or isinstance(bits, int) for bits in (training.forward_bits, training.backward_bits)
    ):
        return "constant precisions"
    return "the last iterate, or a uniform or tail average" if training.output == "ema" else None


def _closed_forms(experiment: Experiment) -> dict[str, _Source]:
    output = experiment.training.output
    sources = {term: _Source(CLAIMS[f"{output}-{term}"]) for term in ("variance", "excess")}
    sources["bias"] = (
        _Source(sources["excess"].claim, NOISELESS) if output == "last" else _Source(CLAIMS[f"{output}-bias"])
    )
    # Off the rotated layer, the uniform average is read as a tail that starts at once.
    rounded = "tail" if output == "uniform" and layer(experiment) != "rotated" else output
    runs = {"forward": FORWARD_ONLY, "backward": BACKWARD_ONLY, "rounding": RUN}
    return sources | {term: _Source(CLAIMS[f"{rounded}-rounding"], run) for term, run in runs.items()}


def _gains(experiment: Experiment, value: Tables, gain: Callable[..., Term]) -> list[Condition]:
    """One condition for each distinct way in which the terms round; an exact pass makes some coincide."""
    training = experiment.training
    rounded = bool(training.forward_levels), bool(training.backward_levels)
    grouped: dict[tuple[bool, ...], tuple[str, Run, tuple[str, ...]]] = {}
    for name, (run, terms) in _GAINS.items():
        passes = tuple(on and switch != 0 for on, switch in zip(rounded, run, strict=False))
        name, run, earlier = grouped.get(passes, (name, run, ()))
        grouped[passes] = name, run, earlier + terms
    conditions = []
    for name, run, terms in grouped.values():
        size = value(gain(run=run))
        conditions.append(
            Condition(f"feedback gain {name}", math.inf if math.isnan(size) else size, 1.0, size < 1, terms)
        )
    return conditions


def _no_overshoot(experiment: Experiment) -> Condition:
    pace = float(experiment.training.lr * experiment.problem.spectrum().eigenvalues[0])
    return Condition("lr × largest eigenvalue", pace, 1.0, pace <= 1, TERMS)
