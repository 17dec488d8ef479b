"""The cross term has a recursion of its own, driven by what each pass hands to the other."""

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.bounds.matched import stays_below
from sgdlaws.derivations.claims.bounds.noise import around_the_mean_path, bounding, cauchy_schwarz
from sgdlaws.derivations.claims.bounds.steady import EXCESS, plain_gain, steady
from sgdlaws.derivations.claims.bounds.steady_rounding import steady_rounding
from sgdlaws.derivations.claims.moments.averaging import squared_norm, start
from sgdlaws.derivations.claims.moments.coupling import no_smaller, noise_never_helps
from sgdlaws.derivations.claims.moments.diagonal import mode_step, next_moment, risk_in_modes
from sgdlaws.derivations.claims.moments.differences import ROUNDING_NOISE
from sgdlaws.derivations.claims.moments.split import cross_sign, interaction
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model import closed_forms as cf
from sgdlaws.derivations.model.assumptions import (
    AVERAGED,
    BACKWARD_RANGE,
    BETA_LIMIT,
    EIGENBASIS,
    FORWARD_RANGE,
    JOINT_LIMIT,
    JOINT_LOWER,
    JOINT_RANGE,
    QUIETER,
    SAWTOOTH_RANGES,
    SPECTRAL,
)
from sgdlaws.derivations.model.closed_forms import STEADY_ROUNDING, noise_gain, plain_gamma, saturation
from sgdlaws.derivations.model.feedback import FORWARD_COST, A, d, gain, nu, unit_response
from sgdlaws.derivations.model.modes import N, U, c, mode, mu, norm, q
from sgdlaws.derivations.model.moments import KCK, F, V, X, alpha_b, alpha_f, beta_b, beta_f, cross, r
from sgdlaws.derivations.model.process import K, error
from sgdlaws.derivations.model.scenes import CALM
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, OTHER, UNROUNDED, Run, define, switched
from sgdlaws.derivations.tactics import Proof, eq, flip, le, lhs, lt, over, rhs
from sgdlaws.derivations.tactics.writing import j, k, m, n, s, t, u

cross_moment = define(
    "c_cross", [t, m], interaction(c, t, m), r"c^\mathrm{{cross}}_{{{0},{1}}}", "the cross term's part of c"
)
cross_noise = define(
    "N_cross", [t, m], interaction(N, t, m), r"N^\mathrm{{cross}}_{{{0},{1}}}", "the cross term's part of N"
)
FORWARD_MOMENT, BACKWARD_MOMENT = (ROUNDING_NOISE.moment(t, n, run=x) for x in (FORWARD_ONLY, BACKWARD_ONLY))
WALK = over(n, cross_moment(t, n) + BACKWARD_MOMENT)  # the squared norm that backward rounding adds


@Derivation
def extra_risk() -> Steps:
    """Feature j explains at most all of the risk that more noise adds."""
    proof, squares = Proof(*EIGENBASIS, *QUIETER), cauchy_schwarz["squares"]

    def root(run: Run) -> Term:
        return K(j, j) * mode(t, m, run=run) - U(j, m) * over(k, K(j, k) * error(t, k, run=run))

    each = no_smaller(proof, lambda run: E(root(run) ** 2), root, mode)
    more = KCK(t, j, j) - KCK(t, j, j, run=OTHER), K(j, j) * (r(t) - r(t, run=OTHER))
    known = proof.total(proof.times(each, mu(m)), m), squares, proof.at(squares, switched(OTHER))
    scaled = proof.by(le(more[0] * K(j, j), more[1] * K(j, j)), *known)
    yield "bound", proof.by(le(*more), proof.times(scaled, 1 / K(j, j)))


@Derivation
def cross_recursion() -> Steps:
    proof = Proof(*AVERAGED, *SAWTOOTH_RANGES)
    yield "start", proof.equal(cross_moment(0, m), 0, cross_moment, c, start())
    following = next_moment(cross_moment(t, m), cross_noise(t, m))
    yield "step", proof.equal(cross_moment(t + 1, m), following, cross_moment, cross_noise, mode_step())
    sign = proof.at(cross_moment.definition, {t: u})
    yield "sign", proof.by(le(0, cross_moment(u, m)), sign, cross_sign["moments"])
    yield "formula", proof.equal(cross_sign["formula"], over(s, m, q(s, m) * cross_noise(s, m)), cross_noise)


def more(proof: Proof, quantity: Term, label: str, run: Run, *indices: Term) -> Term:
    """What the general run has of a second moment beyond `run`, noted not to be negative."""
    difference = quantity(t, *indices) - quantity(t, *indices, run=run)
    larger = proof.at(noise_never_helps[label], {u: t, **switched(run, OTHER)})
    proof.note(proof.by(le(0, difference), larger))
    return difference


@Derivation
def cross_sources() -> Steps:
    """Forward rounding reads the norm that backward rounding adds, and backward rounding reads f and r."""
    proof = bounding(*AVERAGED, *SAWTOOTH_RANGES)
    proof.note(cross_recursion["sign"])
    weights, explained = more(proof, V, "V", FORWARD_ONLY, j), more(proof, KCK, "KCK", BACKWARD_ONLY, j, j)
    rules = cross_moment, ROUNDING_NOISE.moment
    yield "norm", (walk := proof.equal(over(j, weights), WALK, flip(norm.definition), squared_norm(), *rules))
    risk = over(n, mu(n) * (cross_moment(t, n) + FORWARD_MOMENT))
    more_risk = proof.equal(r(t) - r(t, run=BACKWARD_ONLY), risk, risk_in_modes(), *rules)
    proof.note(ROUNDING_NOISE.facts["sign"])

    fed = over(n, mu(n) * cross_moment(t, n))
    read, own = mu(m) * over(j, alpha_f(t, j) * weights), mu(m) ** 2 * cross_moment(t, m)
    slopes = mu(m) ** 2 * U(j, m) ** 2 * beta_f(t, j) * weights, U(j, m) ** 2 * beta_b(t, j) * explained
    both = over(j, k, U(j, m) ** 2 * X(t, j, k) * V(t, k))
    rest = own + mu(m) * fed + d(t, m) * risk + over(j, sum(slopes))
    same = proof.equal(rhs(cross_sign["noise"]), read + both + rest, d, alpha_b, *rules)
    parts = proof.by(
        eq(cross_noise(t, m), read + both + rest), cross_noise.definition, cross_sign["noise"], same
    )
    yield "parts", parts
    yield "sign", proof.by(le(0, cross_noise(t, m)), parts, proof.nonnegative(read + both + rest))

    least = proof.given(JOINT_LOWER).lower(both, JOINT_LOWER)
    joint = proof.equal(lhs(least), d(t, m) * F(t), d, alpha_b, F)
    lowest = le(read + d(t, m) * F(t), cross_noise(t, m))
    yield "lower", proof.given(JOINT_LOWER).by(lowest, parts, least, joint, proof.nonnegative(rest))

    variance = proof.at(SPECTRAL, j, j)
    share = proof.by(le(mu(m) * U(j, m) ** 2, K(j, j)), variance, proof.one_term(rhs(variance), m))
    slope = proof.upper(proof.times(share, beta_f(t, j)), FORWARD_RANGE)
    largest = proof.times(around_the_mean_path["largest"], mu(m) * weights)
    explained_risk = proof.by(
        le(explained, K(j, j) * risk),
        proof.at(extra_risk(), switched(BACKWARD_ONLY, OTHER)),
        proof.times(more_risk, K(j, j)),
    )
    backward = proof.upper(proof.times(explained_risk, U(j, m) ** 2 * beta_b(t, j)), BACKWARD_RANGE)
    known = (
        proof.total(proof.times(slope, mu(m) * weights), j),
        proof.total(largest, j),
        proof.times(walk, mu(m) * A(t)),
        proof.equal(proof.total(backward, j), BETA_LIMIT * d(t, m) * risk, d, alpha_b),
        proof.equal(proof.upper(both, JOINT_RANGE), JOINT_LIMIT * d(t, m) * F(t), d, alpha_b, F),
        proof.times(proof.one_term(fed, m), mu(m)),
    )
    highest = mu(m) * (2 * fed + FORWARD_COST * A(t) * WALK) + d(t, m) * (
        FORWARD_COST * risk + JOINT_LIMIT * F(t)
    )
    yield "upper", proof.by(le(cross_noise(t, m), highest), parts, *known)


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


@Derivation
def one_pass_is_stable() -> Steps:
    proof = steady(*CROSS.given)
    for name, run in (("forward", FORWARD_ONLY), ("backward", BACKWARD_ONLY)):
        off = proof.equal(d(0, m, run=run), 0, d) if run.backward == 0 else proof.equal(A(0, run=run), 0, A)
        gap = proof.simplify(plain_gamma() - plain_gamma(run=run), plain_gamma, gain, nu, off)
        smaller = le(plain_gamma(run=run), plain_gamma())
        yield name, proof.by(smaller, gap, proof.nonnegative(rhs(gap)))


@Derivation
def cross_upper() -> Steps:
    proof = steady(*CROSS.given)
    for name, smaller in one_pass_is_stable.steps.items():
        yield f"{name} alone", proof.note(proof.by(lt(lhs(smaller), 1), smaller))
    proof.note(cross_recursion["sign"])
    proof.note(ROUNDING_NOISE.facts["sign"])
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
    yield "upper", proof.equal(upper, CROSS.statement.rhs, noise_gain)


def fed_back(proof: Proof, noise: Theorem, L: Term) -> Theorem:
    """⊢ the effective noise that the cross moments feed back never passes their feedback."""
    direct, total = over(m, gain(0, m) * saturation(m) * SOURCE), Y_cross()
    plain = proof.at(plain_gain["response"], switched(UNROUNDED))
    response = proof.rewrite(plain, nu, d)
    closed = proof.times(Y_cross.definition, 1 - plain_gamma())
    solved = proof.by(
        eq(direct + plain_gamma() * total, total),
        closed,
        proof.times(proof.inverse(1 - plain_gamma()), direct),
    )

    def fed_back_noise(here: Proof, below: Theorem) -> Theorem:
        fed = here.equal(
            here.upper(L, below, response), direct + plain_gamma() * total, plain_gamma, saturation
        )
        return here.by(le(L, total), fed, solved)

    unit = unit_response(t, m, run=UNROUNDED)
    highest = (shaped_source() + (d(0, m) * flat_source() + nu(0, m) * total) / mu(m)) * unit
    silent = proof.equal(nu(t, m, run=UNROUNDED), mu(m), nu, d)
    rules = unit_response, unit_response.initial_value, silent, cross_recursion["start"]
    return fed_back_noise(
        proof,
        stays_below(
            proof, proof.upper(cross_recursion["step"], noise), highest, *rules, feedback=fed_back_noise
        ),
    )


CROSS = Claim(
    "steady-cross",
    "The cross term, through the noise gain of each mode",
    EXCESS.given,
    le(cross(), over(m, (SOURCE + nu(0, m) * Y_cross()) * noise_gain(m))),
    cross_upper,
    CALM,
    le(cross(), 0),
    "the two passes do not interact",
    topic="interaction",
)
CLAIMS = (CROSS,)
