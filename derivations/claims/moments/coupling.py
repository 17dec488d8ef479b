"""Two runs on the same data: the noisier one averages to the quieter, so their risks differ by a square."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.foundations.gaussian import weighted_covariance
from sgdlaws.derivations.claims.moments.averaging import averaged, excess_in_modes, memory
from sgdlaws.derivations.claims.moments.mean import error_step, gradient_in_errors
from sgdlaws.derivations.kernel import Mean as E
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term, substitute
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma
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


@lemma(eq(E(error(u, j)), E(error(u, j, run=OTHER))), BASIC)
def same_mean(proof: Proof, goal: Goal) -> Steps:
    """The gradient is unbiased whatever the noise, so both means follow the same recursion from the same
    start.
    """
    walk = proof.induction(goal, u, j)
    step = error_step(), gradient_in_errors(), *expectations(t)
    yield "mean", walk.by_rewriting(base=[error, v.initial_value], step=step)


@lemma(
    eq(E(error(u, j) * error(u, k, run=OTHER)), E(error(u, j, run=OTHER) * error(u, k, run=OTHER))),
    BASIC,
    QUIETER,
)
def orthogonal(proof: Proof, goal: Goal) -> Steps:
    """What the extra noise has done to the iterate is uncorrelated with the quieter iterate. By induction
    over the steps, the mixed moment of the two runs obeys the same recursion as the quieter run's own.
    """
    yield "mean", same_mean()
    walk = proof.induction(goal, u, j, k)
    here, (mixed, quiet) = walk.here, walk.following.args
    gap = here.simplify(
        mixed - quiet, error_step(), gradient_in_errors(), weighted_covariance(), *expectations(t), *QUIETER
    )
    gap = here.equal(gap, 0, _weights_from_errors(proof), walk.hypothesis, same_mean())
    base = proof.by_rewriting(walk.first, error, v.initial_value)
    yield "orthogonal", walk.conclude(base, here.by(walk.following, gap))


def no_smaller(proof: Proof, goal: Goal, root: Term, *rules: Term) -> Theorem:
    """A second moment, E root², of the noisier run is the quieter run's plus a square."""
    gap = E((root - substitute(root, switched(OTHER))) ** 2)
    pythagoras = proof.equal(goal.rhs, goal.lhs + gap, *rules, orthogonal(), same_mean())
    return proof.by(goal, pythagoras, proof.nonnegative(gap))


@lemma(
    {
        "V": le(V(u, j, run=OTHER), V(u, j)),
        "KCK": le(KCK(u, j, j, run=OTHER), KCK(u, j, j)),
        "c": le(c(u, m, run=OTHER), c(u, m)),
    },
    EIGENBASIS,
    QUIETER,
)
def noise_never_helps(proof: Proof, goal: Goals) -> Steps:
    """By Pythagoras' theorem, each second moment of the noisier run is that of the quieter run plus a mean
    square.
    """
    yield "V", no_smaller(proof, goal["V"], v(u, j), V, _weights_from_errors(proof))
    yield "KCK", no_smaller(proof, goal["KCK"], over(k, K(j, k) * error(u, k)), KCK, C)
    yield "c", no_smaller(proof, goal["c"], mode(u, m), c, mode)


@claim("coupling", "Extra noise adds its own squared distance to the risk")
@lemma(
    {"sign": le(excess(run=OTHER), excess()), "distance": eq(excess() - excess(run=OTHER), distance(OTHER))},
    AVERAGED,
    QUIETER,
)
@witness(
    {**TILTED, **switched(Run(0, 0, 0), OTHER)},
    false_variant=eq(excess() + excess(run=OTHER), distance(OTHER)),
    mistake="the two runs are uncorrelated",
)
def pythagoras(proof: Proof, goal: Goals) -> Steps:
    """Run both on the same data. The extra noise has mean zero given everything else, so the difference
    between the runs is uncorrelated with the quieter one, at equal times and then at any two times. The
    rest is Pythagoras' theorem in the norm of K.
    """
    yield "one time", orthogonal()
    same = eq(E(mode(u, m) * mode(u2, m, run=OTHER)), E(mode(u, m, run=OTHER) * mode(u2, m, run=OTHER)))
    proofs = []
    for early, late, first in ((u2, u, RUN), (u, u2, OTHER)):
        here = proof.given(le(early, late))
        order = {u: late, u2: early, n: m}
        mixed = here.at(
            memory(), {**order, **switched(first), **switched(OTHER if first == RUN else RUN, OTHER)}
        )
        quiet = here.at(memory(), {**order, **switched(OTHER)})
        sides = here.equal(mixed, quiet.conclusion.rhs, mode, orthogonal())
        proofs.append(here.by(same, sides, quiet))
    later, earlier = proofs
    yield "two times", (times := proof.cases(later, earlier, le(u2, u), le(u, u2)))
    squares = over(m, mu(m) * E((averaged() - averaged(OTHER)) ** 2))
    yield "squares", (gap := proof.equal(excess() - excess(run=OTHER), squares, excess_in_modes(), times))
    yield "sign", proof.by(goal["sign"], gap, proof.nonnegative(squares))
    yield "distance", proof.equal(gap, distance(OTHER), excess_in_modes["output"], mode, SPECTRAL)


@claim("rounding-distance", "The rounding variance is the distance to the unrounded run")
@lemma(eq(rounding(), distance(UNROUNDED)), AVERAGED)
@witness(
    TILTED,
    false_variant=eq(2 * rounding(), distance(UNROUNDED)),
    mistake="the distance counts the noise twice",
)
def rounding_is_a_distance(proof: Proof, goal: Goal) -> Steps:
    """Rounding is an extra noise of mean zero on top of the unrounded run, so apply the coupling to these
    two runs.
    """
    yield "identity", proof.by(goal, rounding.definition, proof.at(pythagoras(), switched(UNROUNDED, OTHER)))


CLAIMS = claims_on("coupling", pythagoras, rounding_is_a_distance)
