"""The ways in which a real rounding departs from the theory's: how to lift each, and what to do about it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from sgdlaws.comparing.results import Cause
from sgdlaws.sim.experiments import Experiment, InputError, Piecewise, Rounding
from sgdlaws.sim.experiments.sites import BACKWARD, FORWARD, SITES, Site
from sgdlaws.sim.simulators.fast_formats import Unlimited

# In the order in which they are lifted. Only after the first can the two passes differ.
KINDS = ("shared copy", "clipping", "underflow", "bias", "noise")
_MEANINGS = {
    "shared copy": "the sharing of one rounded copy",
    "clipping": "clipping (overflow)",
    "underflow": "underflow",
    "bias": "the rounding mode's bias",
    "noise": "unbiased noise from the scale",
}


def lifted(experiment: Experiment, kind: str) -> Experiment:
    """Without this departure at any site. "noise" is all that is left, so lifting it leaves only bits."""
    if kind == "shared copy":
        return experiment.with_(shared_copy=False)
    return experiment.with_(**{x.field: _lifted(getattr(experiment.training, x.field), kind) for x in SITES})


def sites_with(experiment: Experiment, kind: str) -> list[Site]:
    if kind == "shared copy":
        return [FORWARD, BACKWARD]
    return [x for x in SITES if any(_lifted(p, kind) != p for p in experiment.training.distinct(x.field))]


def _lifted(precision: Any, kind: str) -> Any:
    if isinstance(precision, Piecewise):
        return precision.with_(values=_lifted(precision.values, kind))
    if isinstance(precision, Sequence):
        return [_lifted(each, kind) for each in precision]
    if not isinstance(precision, Rounding):
        return precision
    if kind == "noise":
        return precision.bits
    if kind == "bias":
        return precision.with_(mode="stochastic", random_bits=None, scheme="corrected")
    if isinstance(precision.format, int):
        return precision
    return Unlimited(**dict(precision)).with_(**{"clips" if kind == "clipping" else "underflows": False})


def explain(causes: Sequence[Cause], experiment: Experiment) -> str:
    """What was measured, and then what to do."""
    findings, advice = [], list[str]()
    for number, cause in enumerate(causes):
        sites = [site for site in SITES if site.label in cause.sites]
        places = " and ".join(f"the {x.label}" + " pass" * (x in (FORWARD, BACKWARD)) for x in sites)
        which = "Another" if number and causes[number - 1].measure == cause.measure else "The"
        findings.append(
            f"{which} cause of the {'added risk' if cause.measure == 'added' else 'distance'} is "
            f"{_MEANINGS[cause.kind]} in {places}: with none, {cause.before:,.1f} times the ideal's falls to "
            f"{cause.after:,.1f}, on {cause.runs:,} runs."
        )
        used = (each for site in sites for each in experiment.training.distinct(site.field))
        advice += _advice(cause.kind, [each for each in used if isinstance(each, Rounding)])
    return " ".join([*findings, *dict.fromkeys(advice)]) or "No one cause stands out."


def _advice(kind: str, roundings: list[Rounding]) -> Iterator[str]:
    if kind == "shared copy":
        yield "Round a copy for each pass."
    elif kind == "noise":
        yield "Use a scale that is a power of two, or more bits."
    elif kind == "bias":
        for rounding in roundings:
            if _lifted(rounding, kind) != rounding:
                yield "Use more random bits." if rounding.random_bits else "Round stochastically."
    else:
        yield from (_wider(kind, rounding) for rounding in roundings if isinstance(rounding.format, str))


def _wider(kind: str, rounding: Rounding) -> str:
    with suppress(InputError):  # a wide format takes no scale
        if not rounding.scale:
            return f"Give it a scale, as in {rounding.with_(scale='tensor')}."
        up = rounding.with_(scale="e8m0_up", block=rounding.block_size)
        if kind == "clipping":
            return f"Use a scale that never clips, as in {up}."
        if rounding.scale == "tensor":
            return f"Give each block a scale, as in {up}, or use more exponent bits."
        return "Use smaller blocks or more exponent bits, or rotate the values so that none stands out."
    return "Rescale the problem, or use more exponent bits."
