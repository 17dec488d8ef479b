"""Small concrete problems, in exact rationals, that serve as witnesses and counterexamples."""

from collections.abc import Callable, Sequence

import sympy as sp

from sgdlaws.derivations.claim import Point
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.assumptions import xor
from sgdlaws.derivations.model.modes import U, mu
from sgdlaws.derivations.model.process import K, backward_bits, eta, forward_bits, optimum, rate, weight
from sgdlaws.derivations.quantity import OTHER, phi, psi, sigma
from sgdlaws.derivations.tactics.writing import B, M, T, i, i2, j, k, m, n, s, t, u, u2

Q = sp.Rational


def _table(values: Sequence[Term], first: int) -> Callable[[int], Term]:
    entries = {place: Q(value) for place, value in enumerate(values, first)}
    return lambda place: entries[place]


def _schedule(values: Term, steps: int) -> Callable[[int], Term]:
    return _table(
        values if isinstance(values, Sequence) and not isinstance(values, str) else [values] * steps, 0
    )


def scene(
    basis: Term,
    spectrum: Sequence[Term],
    target: Sequence[Term],
    *,
    weights: Sequence[Term],
    lr: Term,
    batch: int = 1,
    bits: tuple[Term, Term] = (1, 1),
    noise: Term = 1,
) -> Point:
    """A problem with eigenvectors `basis`, trained with both passes rounded for len(weights) − 1 steps."""
    steps, size = len(weights) - 1, len(spectrum)
    covariance = basis * sp.diag(*map(Q, spectrum)) * basis.T
    rates = _schedule(lr, steps)
    return {
        **{M: size, B: batch, T: steps, phi: 1, psi: 1, sigma: Q(noise), eta: rates(0)},
        **{i: 1, i2: 1, j: 1, k: size, m: 1, n: size, s: 0, t: steps - 1, u: steps, u2: 1},
        **dict(zip(OTHER, (0, 0, Q(noise)), strict=True)),
        K.function: lambda row, column: covariance[row - 1, column - 1],
        U.function: lambda row, column: basis[row - 1, column - 1],
        xor.function: lambda row, other: ((row - 1) ^ (other - 1)) + 1,
        mu.function: _table(spectrum, 1),
        optimum.function: _table(target, 1),
        weight.function: _table(weights, 0),
        rate.function: rates,
        forward_bits.function: _schedule(bits[0], steps),
        backward_bits.function: _schedule(bits[1], steps),
    }


def tail_weights(steps: int, start: int = 0) -> list[Term]:
    """The mean of iterates start .. steps − 1."""
    return [Q(int(start <= place < steps), steps - start) for place in range(steps + 1)]


def last_weights(steps: int) -> list[Term]:
    return [0] * steps + [1]


TURN = sp.Matrix([[3, -4], [4, 3]]) / 5
HADAMARD_4 = sp.Matrix([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]]) / 2
LINE = sp.eye(1)

TILTED = scene(
    TURN, [1, "1/4"], [1, -2], weights=["1/6", "1/3", "1/2"], lr=["3/4", "1/2"], batch=2, bits=([2, 1], 1)
)
ALIGNED = scene(sp.eye(2), [1, "1/4"], [1, -2], weights=last_weights(2), lr="3/4", batch=2)
ROTATED = scene(HADAMARD_4, [1, "1/4", "1/9", "1/16"], [2, 1, -1, 1], weights=tail_weights(2), lr="3/4")
GENTLE = scene(
    TURN, [1, "1/4"], [1, -2], weights=["1/6", "1/3", "1/2"], lr=["1/2", "2/5"], batch=2, bits=([2, 1], 1)
)


def calm(weights: Sequence[Term], lr: Term = "1/4", target: Sequence[Term] = (1, -2)) -> Point:
    """A tilted problem whose steps are small enough for the closed-form bounds."""
    return scene(TURN, [1, "1/4"], target, weights=weights, lr=lr, batch=2)


CALM = calm(last_weights(2))
CALM_ROTATED = scene(HADAMARD_4, [1, "1/4", "1/9", "1/16"], [2, 1, -1, 1], weights=tail_weights(2), lr="1/4")
