"""The quantities of SGD, their indices and the usual assumptions, for claims about the process or its risk.

docs/reference/notation.md says what each means.
Call a quantity with its indices, or with none: `c(u, m)`, `bias()`.
"""

from sgdlaws.claims.problems import small_problem
from sgdlaws.derivations.kernel import Mean
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.assumptions import (
    AVERAGED,
    BASIC,
    CONSTANT_BITS,
    CONSTANT_RATE,
    DIAGONAL,
    EIGENBASIS,
)
from sgdlaws.derivations.model.closed_forms import LAST, NO_OVERSHOOT, averaging, dimension
from sgdlaws.derivations.model.modes import U, c, decay, mode, mu, theta, trace
from sgdlaws.derivations.model.moments import (
    C,
    backward,
    bias,
    cross,
    excess,
    forward,
    loss,
    r,
    rounding,
    variance,
)
from sgdlaws.derivations.model.process import (
    K,
    backward_bits,
    error,
    eta,
    forward_bits,
    gradient,
    optimum,
    rate,
    v,
    weight,
    z,
)
from sgdlaws.derivations.quantity import NOISELESS, UNROUNDED, sigma
from sgdlaws.derivations.tactics.writing import B, M, T, i, j, k, m, n, s, t, u
from sgdlaws.evidence.gathering import find_claim

UNIFORM = averaging(T)


def assumptions_of(name: str) -> tuple[Term, ...]:
    """What a claim of the ledger assumes, for a claim that is `using` it."""
    return tuple(find_claim(name).given)


__all__ = [
    "AVERAGED",
    "BASIC",
    "CONSTANT_BITS",
    "CONSTANT_RATE",
    "DIAGONAL",
    "EIGENBASIS",
    "LAST",
    "NOISELESS",
    "NO_OVERSHOOT",
    "UNIFORM",
    "UNROUNDED",
    "B",
    "C",
    "K",
    "M",
    "Mean",
    "T",
    "U",
    "assumptions_of",
    "backward",
    "backward_bits",
    "bias",
    "c",
    "cross",
    "decay",
    "dimension",
    "error",
    "eta",
    "excess",
    "forward",
    "forward_bits",
    "gradient",
    "i",
    "j",
    "k",
    "loss",
    "m",
    "mode",
    "mu",
    "n",
    "optimum",
    "r",
    "rate",
    "rounding",
    "s",
    "sigma",
    "small_problem",
    "t",
    "theta",
    "trace",
    "u",
    "v",
    "variance",
    "weight",
    "z",
]  # fmt: skip
