"""Small problems in exact rationals, at which a claim about the process is tried and then simulated."""

from collections.abc import Sequence
from functools import cache
from itertools import zip_longest

import sympy as sp

from sgdlaws.derivations.checker.soundness import named_things
from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.display.letters import usual_indices
from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import scenes
from sgdlaws.derivations.model.process import K
from sgdlaws.derivations.quantity import QUANTITIES
from sgdlaws.derivations.tactics.writing import RANGES
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.validation.fields import checked, one_of, whole

_MOST_STEPS = 100  # the exact evaluator gives up long before


def small_problem(
    spectrum: Sequence[Term],
    optimum: Sequence[Term],
    *,
    lr: Term,
    steps: int = 2,
    batch: int = 1,
    bits: int = 1,
    sigma: Term = 1,
    output: str = "last",
) -> Point:
    """A witness with a diagonal covariance. Write fractions as `"1/4"` or as a `Rational`."""
    if not spectrum or len(spectrum) != len(optimum):
        raise InputError("optimum", "must have one entry for each eigenvalue, and there must be at least one")
    steps = checked("steps", whole(1, _MOST_STEPS), steps)
    batch, bits = checked("batch", whole(1), batch), checked("bits", whole(1), bits)
    uniform = checked("output", one_of("last", "uniform"), output) == "uniform"
    weights = scenes.tail_weights(steps) if uniform else scenes.last_weights(steps)
    basis, precisions = sp.eye(len(spectrum)), (bits, bits)
    try:
        return scenes.scene(
            basis, spectrum, optimum, weights=weights, lr=lr, batch=batch, bits=precisions, noise=sigma
        )
    except (TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError("small_problem", f"its numbers must be rationals: {error}") from None


@cache
def _usual_problems() -> list[Point]:
    """Tilted and aligned, for each output: with gentle rates, with bold ones, and without label noise."""
    settings = [("1/4", 2, 1), ("3/4", 2, 1), ("1/16", 1, 1), ("1/4", 1, 0), ("1", 1, 4)]
    outputs = scenes.last_weights(2), scenes.tail_weights(2)
    return [
        scenes.scene(basis, [1, "1/4"], [1, -2], weights=weights, lr=lr, batch=batch, noise=noise)
        for lr, batch, noise in settings
        for basis, weights in [(scenes.TURN, x) for x in outputs] + [(sp.eye(2), x) for x in outputs]
    ] + [scenes.TILTED]


def _counted(letter: Term) -> frozenset[Term]:
    """The size that bounds an index letter: M, B or T."""
    return tm.free(RANGES[letter][1]) if letter in RANGES else frozenset()


def indices_in(*formulas: Term) -> list[Term]:
    """The free index letters that stand in an argument of one of the model's quantities.

    Each will be given its usual range, so one that stands where another kind of index belongs is refused.
    """
    free, used = frozenset().union(*map(tm.free, formulas)), set[Term]()
    for call in (x for each in formulas for x in sp.preorder_traversal(each) if type(x) in QUANTITIES):
        for slot, argument in zip_longest(usual_indices(QUANTITIES[type(call)]), call.args):
            for letter in tm.free(argument) & free & RANGES.keys():
                if _counted(letter) != _counted(slot):
                    first, last = RANGES[letter]
                    fitting = slot if slot in RANGES else "another"
                    raise KernelError(
                        f"the letter {letter} always runs from {first} to {last}, which is not the range of "
                        f"its place in {type(call).__name__}; use {fitting} there"
                    )
                used.add(letter)
    return [letter for letter in RANGES if letter in used]


def problems_for(formulas: Sequence[Term], known: Sequence[Point] = ()) -> list[Point]:
    """The `known` problems and the usual ones, or none if the formulas do not speak of the model."""
    usual = _usual_problems()
    if not any(thing in usual[0] and thing in QUANTITIES for thing in named_things(*formulas)):
        return []
    others = RANGES.keys() - indices_in(*formulas)
    problems = [*(point for point in known if K.function in point), *usual]
    return [{key: value for key, value in point.items() if key not in others} for point in problems]
