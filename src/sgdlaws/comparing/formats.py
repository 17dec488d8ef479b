"""`compare`: its options, the experiments that they make, and the theory's value for each."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sgdlaws.comparing.causes import FAR, find_causes, measures_in_excess, runs_to_trace
from sgdlaws.comparing.departures import explain, lifted
from sgdlaws.comparing.pairing import Panel, estimates_of, ratio_of
from sgdlaws.comparing.results import Comparison, Outcome
from sgdlaws.sim.experiments import Experiment, InputError, StabilityWarning, describe_bits
from sgdlaws.sim.experiments.experiment import require_experiment
from sgdlaws.sim.experiments.precisions import Precision, bits_of, read_rounding
from sgdlaws.sim.experiments.problems import require_drawn
from sgdlaws.sim.experiments.sites import SITES
from sgdlaws.sim.experiments.training import PLACES
from sgdlaws.sim.moments import risk
from sgdlaws.sim.simulators import Estimate, working_digits
from sgdlaws.sim.simulators.options import read_options, read_workers, require_runnable
from sgdlaws.sim.simulators.workers import tally_runs
from sgdlaws.sim.stability import warn_if_unstable, warn_of_overflow
from sgdlaws.sim.validation.fields import checked, is_list, list_of, one_of, refusal
from sgdlaws.sim.validation.limits import Progress, require_at_most

MAX_FORMATS = 32
FIELDS_OF = {"both": PLACES[:2]} | {site.label: (site.field,) for site in SITES}


def compare(
    experiment: Experiment,
    formats: Sequence[Any],
    *,
    where: str = "both",
    engine: str = "fast",
    runs: int = 200,
    seed: int = 0,
    theory: bool = True,
    causes: bool = True,
    workers: int = 1,
    progress: Progress | None = None,
) -> Comparison:
    """Simulate an experiment with each of `formats`, all on the same data and the same random numbers.

    A format is a number of bits, "exact", a name, or any `Rounding`. Here every name is the real format.
    It is put in `where`: "both" passes, "forward", "backward", the served "weights", the "gradient", the
    "master" or the optimiser's "state". The rest stays as it is.
    `theory=False` leaves out the exact rounding variance, which is slow for a large, dense covariance.
    A format that does far worse than its ideal is run again to find its `causes`, unless that is False.
    """
    require_experiment(experiment)
    require_drawn(experiment.problem)
    precisions = checked("formats", _read_formats, formats)
    where = checked("where", one_of(*FIELDS_OF), where)
    engine, runs, seed = read_options(engine, runs, seed)
    workers = checked("workers", read_workers, workers)
    varied = [_with_format(experiment, precision, where) for precision in precisions]
    pairs = [(each, lifted(lifted(each, "shared copy"), "noise")) for each in varied]
    distinct = list(dict.fromkeys(each for pair in pairs for each in pair))
    digits = max(map(working_digits, distinct)) if engine == "mpmath" else None
    for each in distinct:  # as if all cost as much as this one
        require_runnable(each, engine, runs * len(distinct), False, False, digits)
    panel = Panel(pairs, digits)
    warn_if_unstable(experiment)

    tallies = tally_runs(panel, runs, seed, workers, progress or (lambda fraction: None))
    theories = {
        ideal: _theory(ideal) if theory else (None, None) for ideal in dict.fromkeys(i for _, i in pairs)
    }
    notes = [*varied[0].training.caveats, *(note for _, note in theories.values() if note)]
    outcomes = []
    for number, found in enumerate(estimates_of(tallies)):
        precision, (real, ideal) = precisions[number], pairs[number]
        outcome = _outcome(precision, theories[ideal][0], found)
        outcome, note = _diagnosed(outcome, real, found, runs, seed, workers) if causes else (outcome, None)
        outcomes.append(outcome)
        notes += [note] if note else []
        if tallies[f"{number} rounding"].is_dominated:
            notes.append(f"One run makes much of the distance of {describe_bits(precision)}; use more runs.")
    if any(outcome.excess.mean == math.inf for outcome in outcomes):
        warn_of_overflow(varied[0])
    return Comparison(tuple(outcomes), where, engine, runs, seed, tuple(dict.fromkeys(notes)))


def _read_formats(formats: Any) -> tuple[Precision, ...]:
    if not is_list(formats) or not len(formats):
        raise refusal('a list such as ["float8_e4m3fn", "mxfp4"]', formats)
    require_at_most("", len(formats), MAX_FORMATS, "formats")
    precisions = list_of(read_rounding)(formats)
    for number, precision in enumerate(precisions):
        if precision in precisions[:number]:
            raise InputError("", f"{describe_bits(precision)} is given twice")
    return precisions


def _with_format(experiment: Experiment, precision: Precision, where: str) -> Experiment:
    try:
        return experiment.with_(**dict.fromkeys(FIELDS_OF[where], precision))
    except InputError as error:
        raise InputError("formats", f"{describe_bits(precision)} in {where}: {error.cause}") from None


def _diagnosed(
    outcome: Outcome, real: Experiment, found: dict[str, Estimate], runs: int, seed: int, workers: int
) -> tuple[Outcome, str | None]:
    """With its causes and a note on them, if it is far from its ideal."""
    ratio, label, ideal = outcome.ratio, outcome.label, outcome.ideal.mean
    if not (measures := measures_in_excess(found, ratio, runs)):
        doubt = f"The ratio of {label} is above {FAR}, but that may be the luck of the runs; use more runs."
        return outcome, doubt if ratio and ratio.mean > FAR else None
    finding = f"{label} overflows, and ideal rounding does not."
    if ratio:
        adds = f", and adds {1 + found['surplus'].mean / ideal:,.1f} times its risk" * ("added" in measures)
        finding = f"{label} has {ratio.mean:,.1f} times the distance of ideal rounding{adds}."
    try:
        causes = find_causes(real, measures, runs_to_trace(real, found, measures, runs), seed, workers)
    except InputError as error:
        return outcome, f"{finding} The cause was not measured, which takes the fast engine: {error}."
    return replace(outcome, causes=tuple(causes)), f"{finding} {explain(causes, real)}"


def _theory(ideal: Experiment) -> tuple[float | None, str | None]:
    """The rounding variance, and anything to be said about it."""
    if ideal.training.weight_levels:
        return None, "The theory keeps the weights exact, so it has no value for rounded ones."
    try:
        with warnings.catch_warnings(action="ignore", category=StabilityWarning):  # given once already
            exact = risk(ideal)
    except InputError as error:
        return None, f"The theory's value was not computed: {error}."
    is_estimate = exact.method.name == "estimate"
    return float(exact.rounding), "The theory's value is an estimate; see risk." if is_estimate else None


def _outcome(precision: Precision, theory: float | None, found: dict[str, Estimate]) -> Outcome:
    return Outcome(
        format="exact" if precision is None else str(precision),
        bits=bits_of(precision),
        theory=theory,
        ideal=found["ideal"],
        distance=found["rounding"],
        ratio=ratio_of(found["rounding"], found["ideal"], found["gap"]),
        added=found["added"],
        excess=found["excess"],
        versus_first=found["versus_first"],
        served=found.get("served"),
        changed=found.get("changed"),
        lag=found.get("lag"),
    )
