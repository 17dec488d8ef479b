"""Every term lies between its values in two simpler recursions, whatever the step size."""

from collections.abc import Callable
from functools import cache

import sympy as sp

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.bounds.noise import (
    RANGED,
    around_the_mean_path,
    bounding,
    fluctuation_step,
    rounding_noise,
)
from sgdlaws.derivations.claims.moments.averaging import mean_path, weighted_average
from sgdlaws.derivations.claims.moments.coupling import noise_never_helps
from sgdlaws.derivations.claims.moments.diagonal import PASSES, eigenvector, noise_in_modes, risk_in_modes
from sgdlaws.derivations.claims.moments.second_moment import recursion
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Conj, Delta, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma, sides
from sgdlaws.derivations.model.assumptions import (
    AVERAGED,
    COMPLETE,
    EIGENBASIS,
    JOINT_LOWER,
    ORTHONORMAL,
    SAWTOOTH_RANGES,
    SPECTRAL,
)
from sgdlaws.derivations.model.comparison import (
    AROUND_ALPHA,
    BRACKETED,
    LOWER,
    NOT_NEGATIVE,
    UPPER,
    Side,
    commutes,
    label_fluctuation,
    squared_weight,
)
from sgdlaws.derivations.model.feedback import d, fluctuation
from sgdlaws.derivations.model.modes import N, R, U, c, decay, mode, mu, theta
from sgdlaws.derivations.model.moments import (
    KCK,
    C,
    F,
    Gamma,
    V,
    alpha_f,
    bias,
    excess,
    loss,
    r,
    rounding,
    variance,
)
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import error, optimum, rate, v
from sgdlaws.derivations.quantity import NOISELESS, OTHER, UNROUNDED, Run, phi, switched
from sgdlaws.derivations.tactics import Proof, eq, le, over
from sgdlaws.derivations.tactics.writing import B, j, j2, k, m, n, t, u

_POINT = {
    **two_modes(steps=4, batch=2),
    LOWER.reads.function: lambda *_: sp.Rational(1, 100),
    UPPER.reads.function: lambda *_: sp.Rational(1, 70),
}


def _from_labels(moment: Callable[..., Term], *indices: Term) -> Term:
    return moment(*indices, run=UNROUNDED) - moment(*indices, run=NOISELESS)


def _pair(time: Term, first: Term, second: Term, run: Run) -> Term:
    return over(j, k, U(j, first) * C(time, j, k, run=run) * U(k, second))


def _split_moment(proof: Proof) -> Theorem:
    """⊢ a mode's second moment is its squared mean plus its fluctuation."""
    return proof.equal(c(t, m), theta(m) ** 2 * decay(t, 0, m) ** 2 + fluctuation(t, m), fluctuation)


_LABELS = over(m, U(j, m) ** 2 * label_fluctuation(t, m))


@lemma(le(_LABELS, V(t, j)), EIGENBASIS)
def label_part(proof: Proof, goal: Goal) -> Steps:
    """Label noise has a covariance in proportion to K, so by induction what it adds to the second moment is
    diagonal in the eigenbasis. The rest of V is at least its value in the noiseless run, which is not
    negative.
    """
    keeps = (1 - rate(t) * mu(m)) * (1 - rate(t) * mu(n)) + rate(t) ** 2 / B * mu(m) * mu(n)
    noise = Delta(m, n) * mu(m) * loss(t, run=UNROUNDED)
    following = keeps * _pair(t, m, n, UNROUNDED) + rate(t) ** 2 / B * noise
    step = proof.rewrite(_pair(t + 1, m, n, UNROUNDED), recursion())
    step = proof.equal(step, following, Gamma, KCK, *PASSES, eigenvector(), ORTHONORMAL)
    yield "step", step

    added = _from_labels(_pair, u, m, n)
    walk = proof.induction(eq(added, Delta(m, n) * label_fluctuation(u, m)), u, m, n)
    here = walk.here
    risk = proof.equal(_from_labels(r, t), over(m, mu(m) * _from_labels(_pair, t, m, m)), r, SPECTRAL)
    diagonal = here.total(here.times(here.at(walk.hypothesis, {n: m}), mu(m)), m)
    share = rate(t) ** 2 / B * Delta(m, n) * mu(m)
    known = (
        *(proof.at(step, switched(run)) for run in (UNROUNDED, NOISELESS)),
        *(proof.times(proof.at(loss.definition, switched(run)), share) for run in (UNROUNDED, NOISELESS)),
        here.times(walk.hypothesis, keeps),
        *(here.times(fact, share) for fact in (risk, diagonal)),
        proof.times(label_fluctuation.definition, Delta(m, n)),
    )
    first = proof.by_rewriting(walk.first, C, error, v.initial_value, label_fluctuation.initial_value)
    yield "diagonal", (diagonal := walk.conclude(first, here.by(walk.following, *known)))

    turned = proof.total(proof.times(proof.at(diagonal, {u: t}), U(j2, m) * U(j2, n)), m, n)
    same_mean = proof.equal(E(error(t, j)), over(m, U(j, m) * E(mode(t, m))), mode, COMPLETE)
    same_mean = proof.rewrite(same_mean, mean_path())
    square = proof.equal(V(t, j), C(t, j, j) + 2 * optimum(j) * E(error(t, j)) + optimum(j) ** 2, V, C, error)
    square = proof.rewrite(square, same_mean)
    entry = proof.equal(turned.conclusion.lhs, _from_labels(C, t, j2, j2), COMPLETE)
    parts = (
        *(proof.at(x, {j2: j}) for x in (turned, entry)),
        *(proof.at(square, switched(run)) for run in (UNROUNDED, NOISELESS)),
        proof.at(noise_never_helps["V"], {**switched(UNROUNDED, OTHER), u: t}),
        proof.nonnegative(V(t, j, run=NOISELESS)),
    )
    yield "below", proof.by(goal, *parts)


@cache
def in_modes(side: Side) -> Lemma:
    by_feature = over(j, side.reads(t, j) * (V(t, j) - _LABELS))
    by_mode = over(n, side.reads(t, n) * (squared_weight(fluctuation) - label_fluctuation(t, n)))

    @lemma(eq(by_feature, by_mode), EIGENBASIS, commutes(side))
    def weighted_norm(proof: Proof, goal: Goal) -> Steps:
        """Expand the weights in the eigenbasis. Coefficients that commute with the eigenvectors see only
        the diagonal there, so a sum over features becomes a sum over modes.
        """
        along = mode(t, m) + theta(m)
        turned = proof.equal(v(t, j), over(m, U(j, m) * along), mode, theta, error, COMPLETE)
        diagonal = over(m, side.reads(t, m) * (E(along**2) - label_fluctuation(t, m)))
        yield "diagonal", (norm := proof.equal(by_feature, diagonal, V, turned, commutes(side), ORTHONORMAL))
        yield "norm", proof.equal(norm, by_mode, fluctuation, c, mean_path(), around_the_mean_path["learned"])

    return weighted_norm


@lemma(
    {"lower": le(LOWER.noise_of(fluctuation), N(t, m)), "upper": le(N(t, m), UPPER.noise_of(fluctuation))},
    RANGED,
    JOINT_LOWER,
    BRACKETED,
    context=bounding,
)
def noise_between(proof: Proof, goal: Goals) -> Steps:
    """The forward variance f needs the second moment of every feature, which the modes do not give. Bracket
    each α by coefficients that commute with the eigenvectors, and bound the β and X terms by their ranges.
    Both sides are evaluated at the true fluctuation.
    """
    forward = proof.rewrite(F(t), F, alpha_f)
    proof.having(proof.by(le(0, V(t, j) - _LABELS), label_part()))
    least, most = (
        proof.times(proof.total(proof.times(link, V(t, j) - _LABELS), j), phi**2)
        for link in proof.links(proof.at(AROUND_ALPHA, t, j))
    )
    joint = rounding_noise["both lower"]
    signs = [proof.nonnegative(rounding_noise[part].conclusion.lhs) for part in ("forward", "backward")]
    limits = [rounding_noise[part] for part in ("forward", "backward", "both")]
    moments = proof.rewrite(risk_in_modes(), _split_moment(proof))
    for name, side, read, known in (
        ("lower", LOWER, least, [joint, *signs]),
        ("upper", UPPER, most, limits),
    ):
        share = (1 + side.slope) * mu(m) + side.joint * d(t, m)
        reads = forward, read, proof.times(in_modes(side)(), phi**2)
        scaled = (
            *(proof.times(fact, share) for fact in reads),
            proof.times(loss.definition, mu(m) + d(t, m)),
            proof.times(moments, mu(m) + (1 + side.slope) * d(t, m)),
            proof.times(fluctuation.definition, mu(m) ** 2),
        )
        yield name, proof.by(goal[name], noise_in_modes(), rounding_noise["parts"], *known, *scaled)


@claim("compared-excess", "The excess risk lies between those of two recursions on the modes")
@lemma(
    sides(le(LOWER.excess(), excess(), UPPER.excess())),
    AVERAGED,
    SAWTOOTH_RANGES,
    JOINT_LOWER,
    BRACKETED,
    context=bounding,
)
@witness(_POINT, false_variant=le(excess(), UPPER.excess() / B), mistake="the batch divides all of it")
def excess_between(proof: Proof, goal: Goals) -> Steps:
    """This is a comparison argument. The true noise lies between two functions of the modes' fluctuations,
    and both are increasing, so by induction the true fluctuation stays between those of the two recursions.
    The risk sums the noise with weights that are not negative.
    """
    proof.note(proof.at(NOT_NEGATIVE, t, j))
    proof.note(proof.by(le(0, UPPER.reads(t, j)), proof.at(NOT_NEGATIVE, t, j), proof.at(AROUND_ALPHA, t, j)))
    halves = {}
    for name, side, bound in (("lower", LOWER, Proof.lower), ("upper", UPPER, Proof.upper)):
        pair = side.fluctuation(u, m), fluctuation(u, m)
        walk = proof.induction(le(*pair) if side is LOWER else le(*reversed(pair)), u, m)
        step = bound(walk.here, bound(walk.here, fluctuation_step(), noise_between[name]), walk.hypothesis)
        starts = fluctuation_step["start"], side.fluctuation.initial_value
        yield f"{name} fluctuation", (ordered := walk.by(starts, [step, side.fluctuation.definition]))
        risk = bound(proof, bound(proof, weighted_average(), noise_between[name]), ordered)
        halves[name] = proof.by(goal[name], risk, proof.rewrite(side.excess.definition, side.noise))
        yield name, halves[name]
    yield "both", proof.by(goal["both"], *halves.values())


@cache
def without_rounding(side: Side) -> Lemma:
    @lemma(eq(excess(run=UNROUNDED), side.excess(run=UNROUNDED)), AVERAGED)
    def exact(proof: Proof, goal: Goal) -> Steps:
        """Without rounding the noise is a function of the modes' fluctuations alone, so by induction the
        comparison recursion is the true one.
        """
        plain = switched(UNROUNDED)
        silent = proof.equal(R(t, m, run=UNROUNDED), 0, R, *PASSES)
        moment = proof.at(_split_moment(proof), plain)
        noise = proof.rewrite(proof.at(noise_in_modes(), plain), silent, loss, risk_in_modes(), moment)
        walk = proof.induction(
            eq(fluctuation(u, m, run=UNROUNDED), side.fluctuation(u, m, run=UNROUNDED)), u, m
        )
        same = walk.by_rewriting(
            base=[fluctuation_step["start"], side.fluctuation.initial_value],
            step=[fluctuation_step(), noise, side.fluctuation, d],
        )
        yield "fluctuation", same
        yield "excess", proof.by_rewriting(goal, weighted_average(), noise, same, side.excess, side.noise, d)

    return exact


def _added(side: Side) -> Term:
    return side.excess() - side.excess(run=UNROUNDED)


_NOISELESS = LOWER.excess(run=NOISELESS)


@claim("compared-unrounded", "Without rounding, those recursions give the bias and the variance exactly")
@lemma(Conj(eq(bias(), _NOISELESS), eq(variance(), LOWER.excess(run=UNROUNDED) - _NOISELESS)), AVERAGED)
@witness(
    _POINT,
    false_variant=eq(variance(), LOWER.excess(run=UNROUNDED)),
    mistake="the variance includes the bias",
)
def unrounded_terms(proof: Proof, goal: Goal) -> Steps:
    """Without rounding, the comparison recursion has the same start and the same step as the true one, so
    the two agree by induction. Apply this with and without label noise, and subtract.
    """
    noisy = without_rounding(LOWER)()
    noiseless = proof.at(noisy, switched(NOISELESS))
    yield "both", proof.by(goal, noisy, noiseless, bias.definition, variance.definition)


@claim("compared-rounding", "What rounding adds lies between what it adds to those recursions")
@lemma(le(_added(LOWER), rounding(), _added(UPPER)), AVERAGED, SAWTOOTH_RANGES, JOINT_LOWER, BRACKETED)
@witness(_POINT, false_variant=le(rounding(), _added(LOWER) / B), mistake="the batch divides it twice")
def rounding_between(proof: Proof, goal: Goal) -> Steps:
    """The rounded excess lies between those of the two recursions, and the unrounded excess equals both.
    Subtract the second statement from the first. With one pass switched off, this bounds the other's term.
    """
    exact = (without_rounding(side)() for side in (LOWER, UPPER))
    yield "both", proof.by(goal, excess_between(), *exact, rounding.definition)


CLAIMS = claims_on("compared", unrounded_terms, excess_between, rounding_between)
