"""One pass backwards over the unrounded recursion weighs the rounding noise of every step."""

from sgdlaws.derivations.claim import claim, witness
from sgdlaws.derivations.claims.moments.diagonal import mode_step, next_moment
from sgdlaws.derivations.claims.moments.differences import ROUNDING_NOISE
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goal, Goals, Steps, lemma
from sgdlaws.derivations.model.assumptions import AVERAGED, EIGENBASIS
from sgdlaws.derivations.model.modes import N, R, mu, q
from sgdlaws.derivations.model.moments import rounding
from sgdlaws.derivations.model.process import rate
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.model.schedules import aftermath, later, sensitivity
from sgdlaws.derivations.quantity import UNROUNDED
from sgdlaws.derivations.tactics import Proof, eq, le, over, rhs
from sgdlaws.derivations.tactics.writing import T, m, n, s, t, u

added = ROUNDING_NOISE.moment


def _extra_noise(step: Term) -> Term:
    return N(step, m) - N(step, m, run=UNROUNDED)


@lemma({"later": le(0, later(u, m)), "sign": le(0, sensitivity(t, m))}, EIGENBASIS)
def sensitivity_sign(proof: Proof, goal: Goals) -> Steps:
    """The backward recursion starts from zero and adds only terms that are not negative."""
    walk = proof.induction(goal["later"], u, m)
    step = later.definition, walk.here.nonnegative(rhs(later.definition))
    yield "later", proof.note(walk.by([later.initial_value], step))
    yield "sign", proof.nonnegative(sensitivity(t, m))


@claim("adjoint", "One backward pass weighs the rounding noise of every step")
@lemma(eq(rounding(), over(t, m, sensitivity(t, m) * R(t, m))), AVERAGED)
@witness(
    TILTED,
    false_variant=eq(rounding(), over(t, m, q(t, m) * R(t, m))),
    mistake="rounding noise causes no sampling noise in later steps",
)
def adjoint(proof: Proof, goal: Goal) -> Steps:
    """This is the adjoint method, as in backpropagation. What rounding adds obeys a linear recursion with
    the source R, so run its transpose backwards to find the risk that a unit of each moment will still
    cause. The risk so far plus the risk still to come then grows in each step by just the sensitivity times
    R.
    """
    facts = ROUNDING_NOISE.facts
    yield "formula", facts["formula"]
    yield "noise", facts["noise"]
    yield "end", (end := proof.equal(aftermath(T, m), 0, aftermath, later.initial_value))
    fed = mu(m) ** 2 * sensitivity(t, m) + mu(m) * over(n, mu(n) * sensitivity(t, n))
    rules = sensitivity, aftermath, proof.at(later.definition, {t: T - 1 - t})
    back = proof.equal(aftermath(t, m), (1 - rate(t) * mu(m)) ** 2 * aftermath(t + 1, m) + fed, *rules)
    yield "backwards", back

    # The risk so far, plus what the present moments will still cause, grows by S·R alone.
    def owed(time: Term) -> Term:
        return over(m, aftermath(time, m) * added(time, m))

    forwards = proof.equal(added(t + 1, m), next_moment(added(t, m), _extra_noise(t)), added, mode_step())
    parts = (
        proof.times(forwards, aftermath(t + 1, m)),
        proof.times(back, added(t, m)),
        proof.times(facts["noise"], sensitivity(t, m)),
        proof.times(sensitivity.definition, _extra_noise(t)),
    )
    balance = eq(
        over(m, q(t, m) * _extra_noise(t)) + owed(t + 1), owed(t) + over(m, sensitivity(t, m) * R(t, m))
    )
    yield "one step", (balance := proof.by(balance, *(proof.total(part, m) for part in parts)))

    paid, weighted = (
        over((s, 0, u - 1), m, body) for body in (q(s, m) * _extra_noise(s), sensitivity(s, m) * R(s, m))
    )
    walk = proof.induction(eq(paid + owed(u), weighted), u)
    lasts = [walk.last_term(whole.subs(u, t + 1)) for whole in (paid, weighted)]
    whole = proof.at(walk.by([proof.by_rewriting(walk.first, facts["start"])], [balance, *lasts]), {u: T})
    yield "sum", proof.by(goal, facts["formula"], whole, proof.equal(owed(T), 0, end))
