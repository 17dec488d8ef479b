"""Past the step-size condition: an effective noise that may grow by some e-folds needs only a weaker one."""

import sympy as sp

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.noise import around_the_mean_path, fluctuation_step, sandwich
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT
from sgdlaws.derivations.claims.bounds.steady import X, constants, mean_path_L, steady
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Exp, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import CONSTANT_BITS, CONSTANT_RATE, SAWTOOTH_RANGES
from sgdlaws.derivations.model.closed_forms import L_path, noise_gain
from sgdlaws.derivations.model.feedback import L, fluctuation, gain, nu
from sgdlaws.derivations.model.modes import mean_part
from sgdlaws.derivations.model.moments import excess
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.scenes import CALM
from sgdlaws.derivations.quantity import define
from sgdlaws.derivations.tactics import Proof, eq, le, lt, over
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.writing import B, T, m, t, u

folds = sp.Symbol("Theta", real=True)  # how many e-folds of growth are allowed over the run
growing_saturation = define(
    "h_growing",
    [folds, m],
    eta**2 * T / (B * (folds + T * X)),
    r"\tilde h_{{{1}}}({0})",
    "fluctuation in mode m per unit of a noise that grows by so many e-folds",
)
growing_gamma = define(
    "gamma_growing",
    [folds],
    over(m, gain(0, m) * nu(0, m) * growing_saturation(folds, m)),
    r"\hat\gamma({0})",
    "gain of the feedback, for an effective noise that grows by so many e-folds",
)
_START = L_path() / (1 - growing_gamma(folds))


def _grown(time: Term) -> Term:
    return Exp(folds * time / T)


@claim("growing-excess", "The excess, when the noise may grow exponentially")
@lemma(
    le(excess(), mean_part() + Exp(folds) * _START * over(m, nu(0, m) * noise_gain(m))),
    CONSTANT,
    SAWTOOTH_RANGES,
    CONSTANT_BITS,
    some_growth=lt(0, folds),
    small_gain=lt(growing_gamma(folds), 1),
    context=steady,
)
@witness(
    {**CALM, folds: sp.S.One},
    false_variant=le(excess(), mean_part()),
    mistake="the output is as good as its mean",
)
def growing_L(proof: Proof, goal: Goal) -> Steps:
    """This is a discrete Grönwall argument: guess that the effective noise grows no faster than exp(Θt/T),
    and check the guess by induction. Against a growing bound old noise is discounted, so the loop has a
    smaller gain than γ̂, and only that gain need be below 1. The price is the factor exp(Θ).
    """
    response = growing_saturation(folds, m)
    whole = proof.times(proof.inverse(folds + T * X), eta**2 / B)
    named = proof.times(growing_saturation.definition, folds / T + X)
    balance = proof.by(eq((folds / T + X) * response, eta**2 / B), whole, named)
    yield "response", balance
    closed = proof.times(proof.inverse(1 - growing_gamma(folds)), L_path() * _grown(t))
    begun = proof.by(
        le(1, _grown(t)), logs.exp_order(0, folds * t / T), logs.exp_zero(), proof.nonnegative(folds * t / T)
    )

    def L_from(here: Proof, below: Theorem) -> Theorem:
        fed = here.upper(
            here.rewrite(around_the_mean_path["effective noise"], *constants(proof)), below, mean_path_L()
        )
        fed = here.equal(fed, L_path() + growing_gamma(folds) * _START * _grown(t), growing_gamma)
        return here.by(le(L(t), _START * _grown(t)), fed, closed, here.times(begun, L_path()))

    scale = nu(0, m) * _START
    walk = proof.induction(le(fluctuation(u, m), scale * response * _grown(u)), u, m)
    here = walk.here
    step = proof.rewrite(proof.upper(fluctuation_step(), sandwich["upper"]), CONSTANT_RATE, *constants(proof))
    known = (
        here.upper(step, L_from(here, walk.hypothesis), walk.hypothesis),
        here.times(balance, scale * _grown(t)),
        here.nonnegative(X * (1 - X) * scale * response * _grown(t)),
        here.times(logs.exp_tangent(folds * t / T, folds * (t + 1) / T), scale * response),
    )
    base = proof.by(walk.first, fluctuation_step["start"], proof.nonnegative(walk.first.rhs))
    yield "fluctuation", (spread := walk.conclude(base, here.by(walk.following, *known)))
    yield "effective noise", (bound := L_from(proof, spread))
    ended = proof.by(
        le(_grown(t), Exp(folds)), logs.exp_order(folds * t / T, folds), proof.times(le(t, T), folds / T)
    )
    highest = proof.upper(weighted_average(), sandwich["upper"], proof.upper(bound, ended))
    yield "excess", proof.equal(highest, goal.rhs, noise_gain, *constants(proof))


CLAIMS = claims_on("growth", growing_L)
