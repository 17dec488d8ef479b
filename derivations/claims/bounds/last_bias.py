"""Without label noise, the last iterate is about as good as the iterates are on average."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.closed_form import constant_rate_path, time_averages
from sgdlaws.derivations.claims.bounds.matched import before, one_more
from sgdlaws.derivations.claims.bounds.noise import fluctuation_step, sandwich
from sgdlaws.derivations.claims.bounds.noise_gains import CONSTANT, LAST_MEAN
from sgdlaws.derivations.claims.bounds.steady import X, by_the_end, learning, plainly_small_steps, steady
from sgdlaws.derivations.claims.moments.averaging import excess_in_modes
from sgdlaws.derivations.claims.moments.diagonal import mode_step, risk_in_modes
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import CONSTANT_RATE
from sgdlaws.derivations.model.closed_forms import LAST, L_average, lam, path_risk, plain_gamma, saturation
from sgdlaws.derivations.model.feedback import A, L, d, fluctuation, gain, nu
from sgdlaws.derivations.model.modes import c, mu
from sgdlaws.derivations.model.moments import F, alpha_f, bias, excess, r
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.scenes import CALM
from sgdlaws.derivations.quantity import NOISELESS, UNROUNDED, switched
from sgdlaws.derivations.tactics import Proof, eq, le, over
from sgdlaws.derivations.tactics.writing import B, T, m, s, t, u

GAIN = plain_gamma(run=UNROUNDED)
_RISK = r(t, run=NOISELESS)
_SUMMED = over(s, r(s, run=NOISELESS))
_PEAK = _SUMMED / (1 - GAIN)  # no (t + 1) r(t) is larger


def _moment(time: Term) -> Term:
    return c(time, m, run=NOISELESS)


def _over_modes(proof: Proof, weighted: Theorem, time: Term) -> Theorem:
    """Sum a bound on time · c over the modes."""
    total = proof.total(proof.times(weighted, mu(m)), m)
    total = total if time == T else proof.upper(total, by_the_end(proof))
    rules = risk_in_modes(), plain_gamma, gain, nu, A, d, saturation
    return proof.equal(total, before(_RISK, time) + GAIN * _PEAK, *rules)


@lemma(eq(excess(), over(m, mu(m) * c(T, m))), CONSTANT, LAST)
def final_excess(proof: Proof, goal: Goal) -> Steps:
    """Only the last iterate has any weight in the output."""
    yield "last", proof.equal(proof.simplify(excess_in_modes(), proof.peel(T), *LAST), goal.rhs, c)


@claim("last-bias", "The bias of the last iterate")
@lemma(
    le(LAST_MEAN, bias(), path_risk() / (1 - GAIN) ** 2),
    CONSTANT,
    LAST,
    plainly_small_steps(UNROUNDED),
    context=steady,
)
@witness(CALM, false_variant=le(bias(), LAST_MEAN), mistake="without label noise, SGD is gradient descent")
def last_bias(proof: Proof, goal: Goal) -> Steps:
    """The lower bound drops the fluctuation. For the upper bound, induction on t times the second moment
    shows that t times the risk never exceeds the risk summed over the run, divided by 1 − γ̂. So the last
    iterate is about as good as the average step, whose risk is known in closed form.
    """
    quiet = switched(NOISELESS)
    yield "last", (final := proof.rewrite(bias.definition, final_excess()))
    spread = over(m, mu(m) * fluctuation(T, m, run=NOISELESS))
    proof.note(fluctuation_step["sign"])
    apart = proof.equal(final, LAST_MEAN + spread, fluctuation, constant_rate_path["left"])
    yield "lower", (lower := proof.by(le(LAST_MEAN, bias()), apart, proof.nonnegative(spread)))

    plain = L, nu, d, F, alpha_f
    step = proof.upper(proof.rewrite(proof.at(mode_step(), quiet), CONSTANT_RATE), sandwich["upper"])
    step = proof.simplify(step, *plain)
    closed = proof.by(eq(_SUMMED + GAIN * _PEAK, _PEAK), proof.times(proof.inverse(1 - GAIN), _SUMMED))
    walk = proof.induction(le(u * _moment(u), before(_moment(t), u) + 2 * _PEAK * eta * lam(u, m) / B), u, m)
    here = walk.here
    peak = here.by(
        le((t + 1) * _RISK, _PEAK),
        _over_modes(here, walk.hypothesis, t),
        here.times(here.at(risk_in_modes(), quiet), t),
        closed,
        one_more(here, _RISK, t),
        here.split(_SUMMED, t),
        here.nonnegative(over((s, t + 1, T - 1), r(s, run=NOISELESS))),
    )
    unit, kept = 2 * _PEAK * eta / B, (1 - X) ** 2
    known = (
        here.times(step, t + 1),
        here.times(peak, 2 * eta**2 * mu(m) / B),
        here.times(walk.hypothesis, kept),
        here.times(learning["step"], unit),
        here.nonnegative(unit * X * (1 - X) * lam(t, m)),
        here.times(here.by(le(kept, 1), le(0, X, 1), theory="real"), before(_moment(t), t) + _moment(t)),
        one_more(here, _moment(t), t),
    )
    yield "weighted", (weighted := walk.by([proof.nonnegative(unit * lam(0, m))], known))
    ended = _over_modes(proof, proof.at(weighted, {u: T}), T)
    yield "average", (ended := proof.by(le(T * bias(), _PEAK), ended, closed, proof.times(final, T)))
    average = proof.simplify(proof.at(time_averages["effective noise"], quiet), L_average, A)
    summed_L = proof.equal(over(s, L(s, run=NOISELESS)), 2 * _SUMMED, *plain)
    average = proof.by(le(_SUMMED, T * path_risk() / (1 - GAIN)), average, summed_L)
    upper = proof.times(proof.upper(ended, average), 1 / T)
    yield "both", proof.by(goal, lower, upper)


CLAIMS = claims_on("last bias", last_bias)
