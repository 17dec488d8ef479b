"""How far a batch lets the rate grow, and the critical batch size past which it stops helping."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.moments.stability import MARGINS, kernel_norm, margin
from sgdlaws.derivations.kernel import Parameter
from sgdlaws.derivations.kernel.terms import Conj, Min, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import EIGENBASIS
from sgdlaws.derivations.model.closed_forms import POSITIVE_RATE
from sgdlaws.derivations.model.modes import mu, trace
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.scenes import TURN, last_weights, scene
from sgdlaws.derivations.quantity import define
from sgdlaws.derivations.tactics import Proof, every, le, lt
from sgdlaws.derivations.tactics.writing import B, m

mu_max = Parameter("mu_max", real=True)
LARGEST = (lt(0, mu_max), every(m, le(mu(m), mu_max)))
critical_batch = define("B_critical", [], 2 + trace() / mu_max, r"B_\mathrm{{crit}}", "critical batch size")


def safe_rate(batch: Term, largest: Term = mu_max) -> Term:
    """Within a factor of two of the stability threshold, and below it."""
    return 2 * batch / (trace() + (batch + 1) * largest)


def _at_rate(lr: str, batch: int = 2) -> dict[Term, object]:
    return {**scene(TURN, [1, "1/4"], [1, -2], weights=last_weights(1), lr=lr, batch=batch), mu_max: 1}


@claim("batch-safe-rate", "Any rate below 2B/(tr K + (B + 1) μ_max) is stable")
@lemma(
    Conj(lt(0, margin(m)), lt(kernel_norm(), 1)),
    EIGENBASIS,
    LARGEST,
    POSITIVE_RATE,
    safe=lt(eta, safe_rate(B)),
)
@witness(_at_rate("9/10"), false_variant=lt(2 * kernel_norm(), 1), mistake="twice the rate would do")
def sufficient(proof: Proof, goal: Goal, safe: Term) -> Steps:
    """Every margin is at least that of the largest eigenvalue, 2B − (B + 1) η μ_max, and the condition on η
    says that this exceeds η tr K. So the margins are positive, and the kernel norm, which sums ημ over the
    margin, is below 1.
    """
    room, kernel_norm_of_all = 2 * B - (B + 1) * eta * mu_max, eta * trace()
    below = proof.by(
        lt(kernel_norm_of_all, room), safe, proof.nonnegative(trace()), lt(0, mu_max), le(1, B), theory="real"
    )
    yield "room", below
    proof.note(proof.by(lt(0, room), below, proof.nonnegative(kernel_norm_of_all)))
    least = proof.by(le(room, margin(m)), margin.definition, proof.times(le(mu(m), mu_max), (B + 1) * eta))
    yield "margins", (positive := proof.note(proof.by(lt(0, margin(m)), least, lt(0, room))))
    share = proof.total(proof.times(least, eta * mu(m) / margin(m)), m)
    scaled = proof.by(
        le(kernel_norm() * room, kernel_norm_of_all),
        share,
        proof.times(kernel_norm.definition, room),
        proof.times(trace.definition, eta),
    )
    yield "kernel norm", (light := proof.by(lt(kernel_norm(), 1), scaled, below, lt(0, room), theory="real"))
    yield "both", proof.by(goal, positive, light)


@claim("batch-largest-rate", "No stable rate is twice the safe rate")
@lemma(
    lt(eta, 2 * safe_rate(B, mu(m))), EIGENBASIS, POSITIVE_RATE, MARGINS, below_threshold=lt(kernel_norm(), 1)
)
@witness(
    _at_rate("19/20"), false_variant=lt(eta, safe_rate(B, mu(m))), mistake="the safe rate is the threshold"
)
def necessary(proof: Proof, goal: Goal) -> Steps:
    """No margin exceeds 2B, so a kernel norm below 1 forces η tr K ≤ 2B. A positive margin in mode m says
    that (B + 1) ημ < 2B. Add the two.
    """
    small = proof.by(le(margin(m), 2 * B), margin.definition, proof.nonnegative((B + 1) * eta * mu(m)))
    share = proof.total(proof.times(small, eta * mu(m) / margin(m)), m)
    facts = (
        share,
        proof.times(kernel_norm.definition, B),
        proof.times(trace.definition, eta),
        proof.times(le(kernel_norm(), 1), B),
    )
    yield "trace", (whole := proof.by(le(eta * trace(), 2 * B), *facts))
    yield "mode", (alone := proof.by(lt((B + 1) * eta * mu(m), 2 * B), margin.definition))
    known = proof.nonnegative(trace()), lt(0, mu(m)), le(1, B)
    yield "both", proof.by(goal, whole, alone, *known, theory="real")


_LINEAR = Min(B, critical_batch()) * safe_rate(1)


@claim("critical-batch", "The safe rate grows with the batch only up to 2 + tr K/μ_max")
@lemma(le(_LINEAR / 2, safe_rate(B), _LINEAR), EIGENBASIS, LARGEST)
@witness(
    _at_rate("1/2", 16),
    false_variant=le(B * safe_rate(1) / 2, safe_rate(B)),
    mistake="the rate can always grow with the batch",
)
def speed_up(proof: Proof, goal: Goal) -> Steps:
    """The safe rate is 2B over a denominator that is linear in B. Below the critical batch the constant
    part of that denominator dominates, and above it the part that grows with B, each to within a factor of
    two. What is left is a polynomial inequality.
    """
    known = critical_batch.definition, proof.nonnegative(trace()), lt(0, mu_max), le(1, B)
    yield "both", proof.by(goal, *known, theory="real")


CLAIMS = claims_on("batches", sufficient, necessary, speed_up)
