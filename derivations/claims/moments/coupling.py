"""Two runs on the same data: the noisier one averages to the quieter, so their risks differ by a square."""

from collections.abc import Callable

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.foundations.gaussian import weighted_covariance
from sgdlaws.derivations.claims.moments.averaging import averaged, excess_in_modes, memory
from sgdlaws.derivations.claims.moments.mean import error_step, gradient_in_errors
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.assumptions import AVERAGED, BASIC, EIGENBASIS, QUIETER, SPECTRAL
from sgdlaws.derivations.model.expectation import expectations
from sgdlaws.derivations.model.modes import c, mode, mu
from sgdlaws.derivations.model.moments import KCK, C, V, excess, rounding
from sgdlaws.derivations.model.process import K, error, optimum, output_error, v
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.quantity import OTHER, RUN, UNROUNDED, Run, switched
from sgdlaws.derivations.tactics import Proof, eq, le, over
from sgdlaws.derivations.tactics.writing import j, k, m, n, t, u, u2


def distance(run: Run) -> Term:
    """The mean squared K-distance between the outputs of the general run and `run`."""
    gap_j, gap_k = (output_error(x) - output_error(x, run=run) for x in (j, k))
    return E(over(j, k, gap_j * K(j, k) * gap_k))


def _weights_from_errors(proof: Proof) -> Theorem:
    return proof.equal(v(t, j), error(t, j) + optimum(j), error)


@Derivation
def same_mean() -> Steps:
    proof = Proof(*BASIC)
    walk = proof.induction(eq(E(error(u, j)), E(error(u, j, run=OTHER))), u, j)
    step = walk.here.equal(
        *walk.following.args, error_step(), gradient_in_errors(), *expectations(t), walk.hypothesis
    )
    yield "mean", walk.conclude(proof.equal(*walk.first.args, error, v.initial_value), step)


@Derivation
def orthogonal() -> Steps:
    """What the extra noise has done to the iterate is uncorrelated with the quieter iterate."""
    proof = Proof(*BASIC, *QUIETER)
    yield "mean", same_mean()
    walk = proof.induction(
        eq(E(error(u, j) * error(u, k, run=OTHER)), E(error(u, j, run=OTHER) * error(u, k, run=OTHER))),
        u,
        j,
        k,
    )
    here, (mixed, quiet) = walk.here, walk.following.args
    gap = here.simplify(
        mixed - quiet, error_step(), gradient_in_errors(), weighted_covariance(), *expectations(t), *QUIETER
    )
    gap = here.equal(gap, 0, _weights_from_errors(proof), walk.hypothesis, same_mean())
    yield (
        "orthogonal",
        walk.conclude(proof.equal(*walk.first.args, error, v.initial_value), here.by(walk.following, gap)),
    )


def no_smaller(
    proof: Proof, moment: Callable[[Run], Term], root: Callable[[Run], Term], *rules: Term
) -> Theorem:
    """A second moment, E root², of the noisier run is the quieter run's plus a square."""
    gap = E((root(RUN) - root(OTHER)) ** 2)
    pythagoras = proof.equal(moment(RUN), moment(OTHER) + gap, *rules, orthogonal(), same_mean())
    return proof.by(le(moment(OTHER), moment(RUN)), pythagoras, proof.nonnegative(gap))


@Derivation
def noise_never_helps() -> Steps:
    """Each second moment that feeds the gradient noise is larger in the noisier run."""
    proof = Proof(*EIGENBASIS, *QUIETER)
    yield (
        "V",
        no_smaller(
            proof, lambda run: V(u, j, run=run), lambda run: v(u, j, run=run), V, _weights_from_errors(proof)
        ),
    )
    yield (
        "KCK",
        no_smaller(
            proof,
            lambda run: KCK(u, j, j, run=run),
            lambda run: over(k, K(j, k) * error(u, k, run=run)),
            KCK,
            C,
        ),
    )
    yield "c", no_smaller(proof, lambda run: c(u, m, run=run), lambda run: mode(u, m, run=run), c, mode)


@Derivation
def pythagoras() -> Steps:
    proof = Proof(*AVERAGED, *QUIETER)
    yield "one time", orthogonal()
    goal = eq(E(mode(u, m) * mode(u2, m, run=OTHER)), E(mode(u, m, run=OTHER) * mode(u2, m, run=OTHER)))
    proofs = []
    for early, late, first in ((u2, u, RUN), (u, u2, OTHER)):
        here = proof.given(le(early, late))
        order = {u: late, u2: early, n: m}
        mixed = here.at(
            memory(), {**order, **switched(first), **switched(OTHER if first == RUN else RUN, OTHER)}
        )
        quiet = here.at(memory(), {**order, **switched(OTHER)})
        sides = here.equal(mixed, quiet.conclusion.rhs, mode, orthogonal())
        proofs.append(here.by(goal, sides, quiet))
    yield "two times", (times := proof.cases(proofs[0], proofs[1], le(u2, u), le(u, u2)))
    squares = over(m, mu(m) * E((averaged() - averaged(OTHER)) ** 2))
    yield "squares", (gap := proof.equal(excess() - excess(run=OTHER), squares, excess_in_modes(), times))
    yield "sign", proof.by(le(excess(run=OTHER), excess()), gap, proof.nonnegative(squares))
    yield "distance", proof.equal(gap, distance(OTHER), excess_in_modes["output"], mode, SPECTRAL)


@Derivation
def rounding_is_a_distance() -> Steps:
    proof = Proof(*AVERAGED)
    yield (
        "identity",
        proof.by(IDENTITY.statement, rounding.definition, proof.at(pythagoras(), switched(UNROUNDED, OTHER))),
    )


PYTHAGORAS = Claim(
    "coupling",
    "Extra noise adds its own squared distance to the risk",
    (*AVERAGED, *QUIETER),
    eq(excess() - excess(run=OTHER), distance(OTHER)),
    pythagoras,
    {**TILTED, **switched(Run(0, 0, 0), OTHER)},
    eq(excess() + excess(run=OTHER), distance(OTHER)),
    "the two runs are uncorrelated",
    topic="coupling",
)
IDENTITY = Claim(
    "rounding-distance",
    "The rounding variance is the distance to the unrounded run",
    AVERAGED,
    eq(rounding(), distance(UNROUNDED)),
    rounding_is_a_distance,
    TILTED,
    eq(2 * rounding(), distance(UNROUNDED)),
    "the distance counts the noise twice",
    topic="coupling",
)
CLAIMS = (PYTHAGORAS, IDENTITY)
