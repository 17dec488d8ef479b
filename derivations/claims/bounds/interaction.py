"""The cross term has a recursion of its own, driven by what each pass hands to the other."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.matched import stays_below
from sgdlaws.derivations.claims.bounds.noise import (
    UNEXPLAINED,
    around_the_mean_path,
    bounding,
    cauchy_schwarz,
    rounding_noise,
)
from sgdlaws.derivations.claims.bounds.steady import STEADY_RUN, plain_gain, plainly_small_steps, steady
from sgdlaws.derivations.claims.bounds.steady_rounding import steady_rounding
from sgdlaws.derivations.claims.moments.averaging import squared_norm, start
from sgdlaws.derivations.claims.moments.coupling import no_smaller
from sgdlaws.derivations.claims.moments.diagonal import mode_step, next_moment, risk_in_modes
from sgdlaws.derivations.claims.moments.differences import ROUNDING_NOISE
from sgdlaws.derivations.claims.moments.split import MORE_KCK, MORE_V, cross_sign, each_pass_adds, interaction
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term, substitute
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma, provided
from sgdlaws.derivations.model import closed_forms as cf
from sgdlaws.derivations.model.assumptions import (
    AVERAGED,
    BACKWARD_RANGE,
    BETA_LIMIT,
    EIGENBASIS,
    JOINT_LIMIT,
    JOINT_LOWER,
    QUIETER,
    SAWTOOTH_RANGES,
)
from sgdlaws.derivations.model.closed_forms import STEADY_ROUNDING, noise_gain, plain_gamma, saturation
from sgdlaws.derivations.model.feedback import FORWARD_COST, A, d, gain, nu, unit_response
from sgdlaws.derivations.model.modes import BOTH_PASSES, N, U, c, mode, mu, norm, q
from sgdlaws.derivations.model.moments import KCK, F, alpha_b, alpha_f, beta_b, beta_f, cross, r
from sgdlaws.derivations.model.process import K
from sgdlaws.derivations.model.scenes import CALM
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, OTHER, UNROUNDED, Run, define, switched
from sgdlaws.derivations.tactics import Proof, eq, flip, le, lhs, lt, over, rhs
from sgdlaws.derivations.tactics.writing import j, m, n, s, t, u

cross_moment = define(
    "c_cross", [t, m], interaction(c, t, m), r"c^\mathrm{{cross}}_{{{0},{1}}}", "the cross term's part of c"
)
cross_noise = define(
    "N_cross", [t, m], interaction(N, t, m), r"N^\mathrm{{cross}}_{{{0},{1}}}", "the cross term's part of N"
)
FORWARD_MOMENT, BACKWARD_MOMENT = (ROUNDING_NOISE.moment(t, n, run=x) for x in (FORWARD_ONLY, BACKWARD_ONLY))
WALK = over(n, cross_moment(t, n) + BACKWARD_MOMENT)  # the squared norm that backward rounding adds


@lemma(le(KCK(t, j, j) - KCK(t, j, j, run=OTHER), K(j, j) * (r(t) - r(t, run=OTHER))), EIGENBASIS, QUIETER)
def extra_risk(proof: Proof, goal: Goal) -> Steps:
    """Apply the proof of Cauchy–Schwarz to the difference of two runs. The part of the error that feature j
    does not explain has a mean square that more noise can only raise.
    """
    squares = cauchy_schwarz["squares"]
    square = E(UNEXPLAINED**2)
    each = no_smaller(proof, le(substitute(square, switched(OTHER)), square), UNEXPLAINED, mode)
    known = proof.total(proof.times(each, mu(m)), m), squares, proof.at(squares, switched(OTHER))
    scaled = proof.by(le(goal.lhs * K(j, j), goal.rhs * K(j, j)), *known)
    yield "bound", proof.by(goal, proof.times(scaled, 1 / K(j, j)))


@lemma(
    {
        "start": eq(cross_moment(0, m), 0),
        "step": eq(cross_moment(t + 1, m), next_moment(cross_moment(t, m), cross_noise(t, m))),
        "sign": le(0, cross_moment(u, m)),
        "formula": eq(cross(), over(s, m, q(s, m) * cross_noise(s, m))),
    },
    AVERAGED,
    SAWTOOTH_RANGES,
)
def cross_recursion(proof: Proof, goal: Goals) -> Steps:
    """The recursion of a mode is linear in its moment and its noise. So the cross term, a signed sum of
    four runs, obeys it too, and starts from zero.
    """
    yield "start", proof.by_rewriting(goal["start"], cross_moment, c, start())
    yield "step", proof.by_rewriting(goal["step"], cross_moment, cross_noise, mode_step())
    sign = proof.at(cross_moment.definition, {t: u})
    yield "sign", proof.by(goal["sign"], sign, cross_sign["moments"])
    yield "formula", proof.equal(cross_sign["formula"], goal["formula"].rhs, cross_noise)


READ = mu(m) * over(j, alpha_f(t, j) * MORE_V)  # forward noise from the norm that backward rounding adds
_FED = over(n, mu(n) * cross_moment(t, n))
_RISK = over(n, mu(n) * (cross_moment(t, n) + FORWARD_MOMENT))
_SHAPED, _FLAT = 2 * _FED + FORWARD_COST * A(t) * WALK, FORWARD_COST * _RISK + JOINT_LIMIT * F(t)


@lemma(
    {
        "norm": eq(over(j, MORE_V), WALK),
        "sign": le(0, cross_noise(t, m)),
        "lower": provided(le(READ + d(t, m) * F(t), cross_noise(t, m)), JOINT_LOWER),
        "by feature": le(cross_noise(t, m), 2 * mu(m) * _FED + FORWARD_COST * READ + d(t, m) * _FLAT),
        "upper": le(cross_noise(t, m), mu(m) * _SHAPED + d(t, m) * _FLAT),
    },
    AVERAGED,
    SAWTOOTH_RANGES,
    context=bounding,
)
def cross_sources(proof: Proof, goal: Goals) -> Steps:
    """Forward rounding acts on the squared norm that backward rounding adds, and backward rounding acts on
    the residual that forward rounding adds. The ranges of β and X bound the other terms by multiples of
    these.
    """
    proof.noting(cross_recursion["sign"], each_pass_adds["V"], each_pass_adds["KCK"])
    rules = cross_moment, ROUNDING_NOISE.moment
    yield "norm", (walk := proof.by_rewriting(goal["norm"], flip(norm.definition), squared_norm(), *rules))
    more_risk = proof.equal(r(t) - r(t, run=BACKWARD_ONLY), _RISK, risk_in_modes(), *rules)
    proof.note(ROUNDING_NOISE.facts["sign"])

    own = mu(m) ** 2 * cross_moment(t, m)
    slopes = mu(m) ** 2 * U(j, m) ** 2 * beta_f(t, j) * MORE_V, U(j, m) ** 2 * beta_b(t, j) * MORE_KCK
    rest = own + mu(m) * _FED + d(t, m) * _RISK + over(j, sum(slopes))
    same = proof.equal(rhs(cross_sign["noise"]), READ + BOTH_PASSES + rest, d, alpha_b, *rules)
    parts = proof.by(
        eq(cross_noise(t, m), READ + BOTH_PASSES + rest), cross_noise.definition, cross_sign["noise"], same
    )
    yield "parts", parts
    yield "sign", proof.by(goal["sign"], parts, proof.nonnegative(READ + BOTH_PASSES + rest))

    joint = rounding_noise["both lower"]
    yield "lower", proof.given(JOINT_LOWER).by(goal["lower"], parts, joint, proof.nonnegative(rest))

    largest = proof.times(around_the_mean_path["largest"], mu(m) * MORE_V)
    explained_risk = proof.by(
        le(MORE_KCK, K(j, j) * _RISK),
        proof.at(extra_risk(), switched(BACKWARD_ONLY, OTHER)),
        proof.times(more_risk, K(j, j)),
    )
    backward = proof.upper(proof.times(explained_risk, U(j, m) ** 2 * beta_b(t, j)), BACKWARD_RANGE)
    known = (
        proof.total(proof.times(rounding_noise["slope"], mu(m) * MORE_V), j),
        proof.equal(proof.total(backward, j), BETA_LIMIT * d(t, m) * _RISK, d, alpha_b),
        rounding_noise["both"],
        proof.times(proof.one_term(_FED, m), mu(m)),
    )
    yield "by feature", (most := proof.by(goal["by feature"], parts, *known))
    yield "upper", proof.by(goal["upper"], most, proof.total(largest, j), proof.times(walk, mu(m) * A(t)))


def _most_added(run: Run) -> Term:
    return (saturation(n) * (mu(n) * cf.worst_forward(run=run) + cf.worst_backward(n, run=run))).expand()


shaped_source = define(
    "S_shaped",
    [],
    FORWARD_COST * A(0) * over(n, _most_added(BACKWARD_ONLY)),
    r"S^\mathrm{{f}}",
    "bound on the forward noise that the norm added by backward rounding makes, per unit of μ",
)
flat_source = define(
    "S_flat",
    [],
    FORWARD_COST * over(n, mu(n) * _most_added(FORWARD_ONLY)) + JOINT_LIMIT * cf.worst_F(),
    r"S^\mathrm{{b}}",
    "bound on the backward noise that the residual added by forward rounding makes, per unit of d",
)
SOURCE = mu(m) * shaped_source() + d(0, m) * flat_source()
Y_cross = define(
    "Y_cross",
    [],
    over(m, gain(0, m) * (saturation(m) * SOURCE).expand()) / (1 - plain_gamma()),
    r"Y^\mathrm{{cross}}",
    "bound on the effective noise that those two feed back",
)


@lemma(
    {
        "forward": le(plain_gamma(run=FORWARD_ONLY), plain_gamma()),
        "backward": le(plain_gamma(run=BACKWARD_ONLY), plain_gamma()),
    },
    STEADY_RUN,
    context=steady,
)
def one_pass_is_stable(proof: Proof, goal: Goals) -> Steps:
    """Switching a pass off removes terms from γ̂, none of which is negative."""
    for name, run in (("forward", FORWARD_ONLY), ("backward", BACKWARD_ONLY)):
        off = proof.equal(d(0, m, run=run), 0, d) if run.backward == 0 else proof.equal(A(0, run=run), 0, A)
        gap = proof.simplify(plain_gamma() - plain_gamma(run=run), plain_gamma, gain, nu, off)
        yield name, proof.by(goal[name], gap, proof.nonnegative(rhs(gap)))


@claim("steady-cross", "The cross term, through the noise gain of each mode")
@lemma(
    le(cross(), over(m, (SOURCE + nu(0, m) * Y_cross()) * noise_gain(m))),
    STEADY_RUN,
    plainly_small_steps(),
    context=steady,
)
@witness(CALM, false_variant=le(cross(), 0), mistake="the two passes do not interact")
def cross_upper(proof: Proof, goal: Goal) -> Steps:
    """The cross term obeys the recursion of a mode, with a source that each pass hands to the other. Bound
    that source by the steady bounds for each pass alone, and sum its feedback as a geometric series of
    ratio γ̂. The noise gain turns the resulting constant bound on the noise into risk.
    """
    for name, smaller in one_pass_is_stable.steps.items():
        yield f"{name} alone", proof.note(proof.by(lt(lhs(smaller), 1), smaller))
    proof.noting(cross_recursion["sign"], ROUNDING_NOISE.facts["sign"])
    yield "recursion", cross_recursion["step"]
    yield "sources", cross_sources["upper"]
    L = over(n, gain(0, n) * cross_moment(t, n))
    alone = [proof.at(steady_rounding["moments"], switched(run)) for run in (FORWARD_ONLY, BACKWARD_ONLY)]
    noise = proof.upper(proof.rewrite(cross_sources["upper"], *STEADY_ROUNDING), *alone, steady_rounding["f"])
    spare = FORWARD_COST**2 / 2 * A(0) * d(0, m) * over(n, cross_moment(t, n))
    same = proof.equal(rhs(noise) + spare, SOURCE + nu(0, m) * L, shaped_source, flat_source, nu, gain)
    noise = proof.by(le(cross_noise(t, m), SOURCE + nu(0, m) * L), noise, same, proof.nonnegative(spare))
    yield "noise", noise
    yield "feedback", (fed_back_noise := fed_back(proof, noise, L))
    upper = proof.upper(cross_recursion["formula"], noise, fed_back_noise)
    yield "upper", proof.equal(upper, goal.rhs, noise_gain)


def fed_back(proof: Proof, noise: Theorem, L: Term) -> Theorem:
    """⊢ the effective noise that the cross moments feed back never passes their feedback."""
    direct, total = over(m, gain(0, m) * saturation(m) * SOURCE), Y_cross()
    response = proof.rewrite(proof.at(plain_gain["response"], switched(UNROUNDED)), nu, d)
    closed = proof.times(Y_cross.definition, 1 - plain_gamma())
    cancel = proof.times(proof.inverse(1 - plain_gamma()), direct)

    def fed_back_noise(here: Proof, below: Theorem) -> Theorem:
        fed = here.equal(
            here.upper(L, below, response), direct + plain_gamma() * total, plain_gamma, saturation
        )
        return here.by(le(L, total), fed, closed, cancel)

    unit = unit_response(t, m, run=UNROUNDED)
    highest = (shaped_source() + (d(0, m) * flat_source() + nu(0, m) * total) / mu(m)) * unit
    silent = proof.equal(nu(t, m, run=UNROUNDED), mu(m), nu, d)
    rules = unit_response, unit_response.initial_value, silent, cross_recursion["start"]
    step = proof.upper(cross_recursion["step"], noise)
    return fed_back_noise(proof, stays_below(proof, step, highest, *rules, feedback=fed_back_noise))


CLAIMS = claims_on("interaction", cross_upper)
