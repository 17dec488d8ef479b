"""The leading term of every part of the risk, on the rotated layer at a constant rate, for 1 ≪ k ≪ M.

Noise has two shapes. Label noise and forward rounding go *along* the spectrum, μ_m times a number. Backward
rounding is *flat*, the same in every mode. Each law here is the output's response to one of the two.

A sum that the modes near k decide is a Gamma function. One that the first few modes decide is not, and nor
is an integral of the sawtooth: those stay as the symbols below, in a law's `head`.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import sympy as sp

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import mode_sums as sums
from sgdlaws.derivations.model.mode_sums import ModeSum, k, tidied
from sgdlaws.derivations.model.power_law import a, b

M, N, B, eta, sigma, rho_f, rho_b = sp.symbols("M N B eta sigma rho_f rho_b", positive=True)
trace = sp.zeta(a)
# Σ_m f_m (μ_m / tr K)^j for j = 0, 1, 2, with f_m = ημ_m / (2B − (B+1)ημ_m). F is near η tr K / 2B.
F, F1, F2 = sp.symbols("F F_1 F_2", positive=True)
kappa_f, kappa_b = sp.symbols("kappa_f kappa_b", positive=True)  # α / (ρ K_jj), from 0.325 to 0.363
beta_f, beta_b = sp.symbols("betahat_f betahat_b", positive=True)  # β K_jj / α, from 1.94 to 2.06
chi = sp.Symbol("chihat", positive=True)  # the mean entry of X over the product of the two α, from 1 to 4.3
Lambda = sp.Symbol("Lambda", positive=True)  # that, and what the first modes add to it: LAMBDA below


@dataclass(frozen=True)
class Law:
    """constant · head · scale · k^growth, where all of `margins` are positive."""

    constant: Term = sp.S.One  # in a and b alone
    head: Term = sp.S.One  # the factor that has no Gamma form
    scale: Term = sp.S.One
    growth: Term = sp.S.Zero
    margins: tuple[Term, ...] = ()

    @classmethod
    def of(cls, modes: ModeSum) -> Law:
        return cls(modes.constant, growth=modes.growth, margins=modes.margins)

    def __mul__(self, other: Law) -> Law:
        return Law(
            self.constant * other.constant,
            self.head * other.head,
            self.scale * other.scale,
            sp.expand(self.growth + other.growth),
            tuple(dict.fromkeys(self.margins + other.margins)),
        )

    @property
    def rate(self) -> Term:
        return self.scale * k**self.growth

    @property
    def value(self) -> Term:
        return self.constant * self.head * self.rate


def time_integral(source: Law, memory: Law) -> Term:
    """The mean over the run of two powers of time: one counted from its start, and one back from its end."""
    u = sp.Symbol("u", positive=True)
    early, late = source.growth / a, memory.growth / a
    beta = 1 / sp.factor(early + late + 1)
    if early != 0 and late != 0:
        first, second, both = (sp.gamma(sp.factor(w)) for w in (early + 1, late + 1, early + late + 2))
        beta = first * second / both
    return sp.Eq(sp.Integral(u**early * (1 - u) ** late, (u, 0, 1)), beta, evaluate=False)


def accumulated(source: Law, memory: Law) -> Law:
    """∫ source(s) memory(ηT − s) ds over the run, which is ηT = k^a long."""
    beta = Law(time_integral(source, memory).rhs, growth=a, margins=(source.growth + a, memory.growth + a))
    return source * memory * beta


def settled(along: Term, squared: Term = 0) -> dict[str, Term]:
    """The first modes' steady state under the noise along · μ + squared · μ² / tr K.

    Mode m holds f_m / μ_m² times its noise, and the `loss` that results comes back as noise along μ.
    """
    loss = sp.Symbol("r")
    (loss,) = sp.solve(sp.Eq(loss, F * (along + loss) + F1 * squared), loss)
    loss, effective = (tidied(sp.factor(each)) for each in (loss, along + loss))
    return {"loss": loss, "effective": effective, "gradient": F1 * effective + F2 * squared}


_LABEL, _FORWARD = settled(1), settled(1, beta_f)  # per unit of σ², and of α n
_FEEDBACK, _STEP = Law(head=_LABEL["effective"]), Law(scale=eta / B)
_ALPHA_F, _ALPHA_B = Law(head=kappa_f * trace, scale=rho_f / M), Law(head=kappa_b * trace, scale=rho_b / M)

# The flat noise that backward rounding makes of a unit of σ², and that both passes make of a unit of n.
_BACKWARD = _ALPHA_B * Law(head=tidied(sp.factor(_LABEL["effective"] + beta_b * _LABEL["gradient"])))
_BOTH = _ALPHA_F * _ALPHA_B * Law(head=Lambda)
LAMBDA = chi + _FORWARD["loss"] + beta_b * _FORWARD["gradient"]


def _along(source: Law, state: dict[str, Term], output: str) -> Law:
    if output == "last":  # the first modes decide this, so only the last moment's noise counts
        return source * _STEP * Law(head=state["loss"] * B / eta)
    averaged = accumulated(source, Law.of(sums.DIMENSION)) * Law(scale=1 / N, growth=-a)
    return averaged * Law(head=state["effective"])


def _flat(source: Law, output: str) -> Law:
    if output == "last":
        return accumulated(source, Law.of(sums.MEMORY)) * _STEP * _FEEDBACK
    return accumulated(source, Law.of(sums.FLAT_DIMENSION)) * Law(scale=1 / N, growth=-a)


def _walk(source: Law) -> Law:
    """The squared norm that flat noise builds: nearly all of the M modes forget nothing."""
    return accumulated(source, Law(scale=M)) * _STEP


# One step's noise fades as k^(1−2a). Past b = 2a, the feedback of the first steps outlasts the mean path.
_OUTLASTS_THE_FEEDBACK = Law(margins=(2 * a - b,))
_NOISE, _MEAN_RISK = Law(scale=sigma**2), Law.of(sums.UNLEARNED_RISK)

LOOP = _walk(_BOTH)  # a constant times g; n grows like its exponential
NORM = {
    "learned": Law.of(sums.LEARNED_NORM),
    "label noise": accumulated(_NOISE * _FEEDBACK, Law.of(sums.MEMORY)) * _STEP,
    "walk": _walk(_NOISE * _BACKWARD),
}


@cache
def laws(output: str, noiseless: bool = False) -> dict[str, dict[str, Law]]:
    """Each term of the risk as a sum of named laws, for "uniform" or "last". Cross is to first order in g.

    σ² is the residual's variance, approximation included. If that is all of it, the run is `noiseless`, and
    what backward rounding rounds is the loss of the mean path.
    """
    if output not in ("uniform", "last"):
        raise ValueError(f'output must be "uniform" or "last", not {output!r}')
    bias = _MEAN_RISK * _FEEDBACK if output == "last" else Law.of(sums.AVERAGED_RISK) * Law(growth=-2 * a)
    backward = (_MEAN_RISK if noiseless else _NOISE) * _BACKWARD
    norm = {name: NORM[name] for name in (["learned"] if noiseless else ["learned", "label noise"])}
    learned, walk = NORM["learned"], _walk(backward)  # in cross, label noise's norm is k/M times too small
    return {
        "approximation": {"unseen modes": Law(1 / (b - 1), scale=M ** (1 - b), margins=(b - 1,))},
        "bias": {"mean path": bias * _OUTLASTS_THE_FEEDBACK},
        "variance": {"label noise": _along(_NOISE, _LABEL, output)},
        "forward": {name: _along(_ALPHA_F * n, _FORWARD, output) for name, n in norm.items()},
        "backward": {"mean path" if noiseless else "label noise": _flat(backward, output)},
        "cross": {
            "learned, flat": _flat(_BOTH * learned, output),  # (ρ_f n / Mσ²) · backward
            "walk, flat": _flat(_BOTH * walk, output),  # g · backward
            "walk, along": _along(_ALPHA_F * walk, _FORWARD, output),  # g · variance
            "learned, along": _along(_ALPHA_F * _walk(_BOTH * learned), _FORWARD, output),  # g · forward
        },
    }
