"""Where the claims about schedules of precisions and of rates are simulated."""

import numpy as np

from sgdlaws.derivations.claims.schedules import rate_schedules
from sgdlaws.derivations.model.power_law import a
from sgdlaws.derivations.model.schedules import multiplier, pace
from sgdlaws.evidence.catalogue.building import at, coupled, setup
from sgdlaws.evidence.setups import Setup
from sgdlaws.sim.experiments import Explicit, PowerLaw

_TILTED = Explicit(covariance=[[0.6, 0.3], [0.3, 0.5]], optimum=[0.25, -0.25], noise=1)

# Few samples for so many features, so that most of the rounding variance is sampling noise that it causes.
_FEEDING_BACK = coupled(
    setup(
        700,
        Explicit(covariance=np.eye(4).tolist(), optimum=[0] * 4, noise=1),
        None,
        steps=3,
        batch=3,
        lr=0.5,
        backward_bits=[1, 4, 4],
    )
)


def _scheduled(output: str, forward: list[int], backward: list[int]) -> Setup:
    """The bits go where this output needs them, so that other sensitivities would predict more noise."""
    return coupled(
        setup(500, _TILTED, forward, steps=5, batch=2, lr=0.5, backward_bits=backward, output=output)
    )


_FALLING = _scheduled("uniform", [1, 3, 3, 2, 1], [4, 4, 4, 3, 1])  # the best bits for this multiplier:
_MULTIPLIER = 1e-5
_RISING = _scheduled("last", [1, 3, 3, 4, 4], [1, 2, 3, 4, 5])


def _decaying(noise: rate_schedules.Noise, h: float, steps: int) -> Setup:
    """The power schedule for this noise, on a rotated layer with a = 3."""
    power = float(noise.power.subs(a, 3))
    rates = (power + 1) * h * (1 + h * np.arange(steps, 0, -1)) ** power
    problem = PowerLaw(a=3, b=7, features=4, noise=16)
    base = setup(2800 // steps, problem, None, steps=steps, batch=3, lr=rates.tolist(), backward_bits=2)
    return at(coupled(base), {a: 3, pace: h})


_STEEP, _FLAT = _decaying(rate_schedules.LABEL, 1 / 28, 4), _decaying(rate_schedules.BACKWARD, 1 / 6, 8)

SETUPS: dict[str, tuple[Setup, ...]] = {
    "adjoint": (_FEEDING_BACK,),
    "bit-stakes": (_FALLING, _RISING),
    "bit-stakes-ceiling": (_FALLING,),
    "best-bits": (at(_FALLING, {multiplier: _MULTIPLIER}),),
    "when-last": (_RISING,),
    "when-uniform": (_FALLING,),
    **dict.fromkeys(("least-label-noise", "label-noise-decay"), (_STEEP,)),
    **dict.fromkeys(("least-backward-noise", "backward-noise-decay"), (_FLAT,)),
}
