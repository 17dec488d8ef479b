"""Where the claims about rounding, moments and bounds are simulated."""

from dataclasses import replace

import numpy as np
import sympy as sp

from sgdlaws.derivations.claims.bounds.growth import folds
from sgdlaws.derivations.model.closed_forms import H, P, W
from sgdlaws.derivations.model.comparison import LOWER, UPPER
from sgdlaws.derivations.model.grid import p, x
from sgdlaws.derivations.model.moments import p2
from sgdlaws.derivations.quantity import OTHER
from sgdlaws.derivations.tactics.writing import i, j, j2, k, k2, m, n, t, u, u2
from sgdlaws.evidence.catalogue.building import at, coupled, pooled, setup, varied
from sgdlaws.evidence.setups import Setup
from sgdlaws.sim.experiments import Explicit, PowerLaw


def _isotropic(features: int) -> Explicit:
    """Starts at the optimum, so that label noise makes all the error."""
    return Explicit(covariance=np.eye(features).tolist(), optimum=[0] * features, noise=1)


_ONE_NUMBER = (
    Setup(None, 20_000, {p: 2, x: sp.Rational(-13, 10)}),
    Setup(None, 2000, {p: 53, x: sp.Rational(13, 10)}),
    Setup(None, 2000, {p: 113, x: sp.Rational(5, 3)}),
)

# Every schedule varies. The weak mode starts at its optimum, so its moments are mostly rounding noise.
_SCHEDULED = setup(
    1200,
    Explicit(covariance=[[0.55, 0.45], [0.45, 0.5]], optimum=[1, 1], noise=0.5),
    steps=3,
    batch=8,
    lr=[0.75, 0.5, 0.625],
    forward_bits=[2, 1, 1],
    output="ema",
    decay=0.5,
)
_DRAWS = pooled(at(_SCHEDULED, {p: 2}), t, i)

# Little label noise and soon converged, so that the forward pass makes most of what noise is left.
_CONVERGED = setup(
    600, Explicit(covariance=[[1, 0], [0, 0.5]], optimum=[2, 0.25], noise=0.1), steps=6, batch=8, lr=0.75
)

# A steep spectrum, whose last mode gets more noise from the backward pass than from the data.
_STEEP = pooled(setup(600, PowerLaw(a=3, b=7, features=4, noise=2), steps=5, batch=4, lr=0.5), t)

_GAUSSIAN = setup(
    400,
    PowerLaw(a=2, b=1.5, features=4, layer="gaussian", dimension=32, seed=0, noise=0.25),
    bits=2,
    steps=16,
    batch=2,
    lr={"schedule": "cosine", "peak": 0.25},
    output="tail",
    tail_from=8,
)

# The bounds are tried on a rotated power law, with each output that has a corollary.
_POWER_LAW = PowerLaw(a=1.5, b=2.5, features=4, noise=0.25)
_UNIFORM = coupled(setup(400, _POWER_LAW, 2, steps=32, batch=2, lr=0.3125, output="uniform"))
_LAST = coupled(setup(300, _POWER_LAW, 2, steps=12, batch=4, lr=0.5))
# Each feature's α is 0.0092 here.
_BRACKETED = at(_LAST, {LOWER.reads.function: lambda *_: 0.008, UPPER.reads.function: lambda *_: 0.01})
_TAIL = at(varied(_LAST, output="tail", tail_from=6), {W: 6})
_HALVING = at(varied(_LAST, lr={"schedule": "step", "peak": 0.5, "every": 4}), {P: 4, H: 3})

# The published bounds are for one sample a step, without rounding.
_PLAIN = coupled(
    setup(300, PowerLaw(a=2, b=1.5, features=2, noise=0.25), None, steps=24, lr=0.125, output="uniform")
)
_PLAIN_TAIL = replace(at(varied(_PLAIN, output="tail", tail_from=12), {W: 12}), runs=700)

# float64 and binary128. Subtracting two risks would lose a term of relative size 4⁻ᵖ in the noise of either.
_HARDWARE = tuple(
    coupled(setup(600, _POWER_LAW.with_(noise=4), bits, steps=6, batch=6, lr=0.5, output="uniform"))
    for bits in (53, 113)
)
_ANY_PROBLEM = (coupled(_SCHEDULED), coupled(_GAUSSIAN), _UNIFORM)

SETUPS: dict[str, tuple[Setup, ...]] = {
    **dict.fromkeys(("rounding-variance", "rounding-bound"), _ONE_NUMBER),
    "gaussian-fourth-moment": (at(_DRAWS, {j2: 1, k2: 2}),),
    "gaussian-sawtooth": (at(_DRAWS, {k: 1, k2: 2}),),
    **dict.fromkeys(
        ("alpha-range", "beta-range", "sawtooth-square", "joint-range"), (at(_SCHEDULED, {p: 8, p2: 2}),)
    ),
    "unbiased-gradient": (pooled(_CONVERGED, i), pooled(_CONVERGED, t, i)),
    "hidden-ridge": (pooled(_CONVERGED, t),),
    "hidden-ridge-path": (_CONVERGED,),
    "second-moment": (pooled(_SCHEDULED, t), pooled(_GAUSSIAN, t)),
    "mode-step": (pooled(_SCHEDULED, t), pooled(at(_SCHEDULED, {m: 2}), t)),
    "diagonal-unrounded": (pooled(_SCHEDULED, t), pooled(_GAUSSIAN, t, m)),
    "diagonal-aligned": (pooled(_CONVERGED, t, j),),
    "diagonal-rotated": (at(_STEEP, {m: 4}), _STEEP),
    "mean-path": (at(_SCHEDULED, {u: 2}), _GAUSSIAN),
    "squared-norm": (_SCHEDULED, _GAUSSIAN),
    "two-times": (at(_SCHEDULED, {u: 2, u2: 1, n: 1}), _GAUSSIAN),
    "weighted-average": (_SCHEDULED, _GAUSSIAN),
    "coupling": (at(_SCHEDULED, {OTHER.sigma: 0}), at(_GAUSSIAN, {OTHER.forward: 1})),
    "rounding-distance": (_CONVERGED, *(replace(each, terms="exact") for each in _HARDWARE)),
    "split": (_SCHEDULED, _UNIFORM),
    "stable": (pooled(setup(500, _isotropic(2), None, steps=3, batch=8, lr=1), m),),
    "unstable-together": (setup(500, _isotropic(4), None, steps=2, batch=6, lr=1.125),),
    "unstable-alone": (setup(800, _isotropic(1), None, steps=2, batch=8, lr=2.5),),
    "noise-sandwich": (pooled(_SCHEDULED, t), pooled(at(_GAUSSIAN, {m: 4}), t)),
    **dict.fromkeys(("matched-bias", "matched-variance", "matched-excess"), _ANY_PROBLEM),
    **dict.fromkeys(("compared-unrounded", "compared-excess", "compared-rounding"), (_BRACKETED,)),
    **dict.fromkeys(("matched-forward", "matched-backward", "matched-rounding"), (*_ANY_PROBLEM, *_HARDWARE)),
    **dict.fromkeys(("one-condition", "ratio-excess", "ratio-rounding", "gain-closed-form"), (_CONVERGED,)),
    **dict.fromkeys(("steady-variance", "steady-rounding", "steady-excess"), (_UNIFORM, _HALVING)),
    **dict.fromkeys(("last-variance", "last-rounding", "last-excess"), (_LAST,)),
    **dict.fromkeys(("uniform-bias", "uniform-variance", "uniform-excess"), (_UNIFORM,)),
    **dict.fromkeys(("tail-bias", "tail-variance", "tail-rounding", "tail-excess"), (_TAIL,)),
    **dict.fromkeys(("step-decay-variance", "step-decay-rounding", "step-decay-excess"), (_HALVING,)),
    **dict.fromkeys(("last-bias", "steady-cross"), (_LAST,)),
    "growing-excess": (at(_UNIFORM, {folds: 2}),),
    "rotated-levels": (at(replace(_STEEP, pooled=()), {m: 4}),),
    "uniform-rounding": (_UNIFORM, *_HARDWARE),
    **dict.fromkeys(("zou-bias", "zou-variance"), (_PLAIN_TAIL, _TAIL)),
    "zou-uniform": (_PLAIN,),
    "zou-tail": (_PLAIN_TAIL,),
}
