"""Which run of SGD a quantity belongs to, told by a name in place of its switches."""

from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import (
    BACKWARD_ONLY,
    FORWARD_ONLY,
    NOISELESS,
    OTHER,
    QUANTITIES,
    RUN,
    UNROUNDED,
    Run,
    sigma,
    switched,
)


class RunName(NamedTuple):
    label: str  # on a symbol
    phrase: str  # beside a formula that is about this run alone


NAMES = {
    RUN: RunName("", ""),
    UNROUNDED: RunName("unrounded", "without rounding"),
    NOISELESS: RunName("noiseless", "without rounding or label noise"),
    FORWARD_ONLY: RunName("fwd", "rounding the forward pass only"),
    BACKWARD_ONLY: RunName("bwd", "rounding the backward pass only"),
    Run(1, 1, sigma): RunName("rounded", "rounding both passes"),
    OTHER: RunName("'", "in the other run"),
}


def indices(call: Term) -> tuple[Term, ...]:
    """The arguments of a quantity, less its switches."""
    return tuple(call.args[: len(call.args) - len(QUANTITIES[type(call)].switches)])


def settings(call: Term) -> dict[Term, Term]:
    """The value of each switch that a quantity depends on."""
    return dict(zip(QUANTITIES[type(call)].switches, call.args[len(indices(call)) :], strict=True))


def run_of(*calls: Term) -> Run | None:
    """The first named run that all of `calls` belong to."""
    wanted = {setting for call in calls for setting in settings(call).items()}
    return next((run for run in NAMES if wanted <= set(switched(run).items())), None)


def only_run(term: Term) -> Run:
    """The run that can be named once for the whole of `term`; if there is none, the general run."""
    calls = {part for part in sp.preorder_traversal(term) if type(part) in QUANTITIES and settings(part)}
    return (run_of(*calls) or RUN) if len(calls) > 1 else RUN
