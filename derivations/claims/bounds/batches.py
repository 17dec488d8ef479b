"""How far a batch lets the rate grow, and the critical batch size past which it stops helping."""

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.moments.stability import MARGINS, kernel_norm, margin
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.kernel import Parameter
from sgdlaws.derivations.kernel.terms import Conj, Min, Term
from sgdlaws.derivations.model.assumptions import EIGENBASIS
from sgdlaws.derivations.model.modes import mu, trace
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.scenes import TURN, last_weights, scene
from sgdlaws.derivations.quantity import define
from sgdlaws.derivations.tactics import Proof, every, le, lt
from sgdlaws.derivations.tactics.writing import B, m, n

mu_max = Parameter("mu_max", real=True)
LARGEST = (lt(0, mu_max), every(m, le(mu(m), mu_max)))
critical_batch = define("B_critical", [], 2 + trace() / mu_max, r"B_\mathrm{{crit}}", "critical batch size")


def safe_rate(batch: Term, largest: Term = mu_max) -> Term:
    """Within a factor of two of the stability threshold, and below it."""
    return 2 * batch / (trace() + (batch + 1) * largest)


@Derivation
def sufficient() -> Steps:
    proof = Proof(*SUFFICIENT.given)
    room, kernel_norm_of_all = 2 * B - (B + 1) * eta * mu_max, eta * trace()
    below = proof.by(
        lt(kernel_norm_of_all, room),
        SUFFICIENT.given[-1],
        proof.nonnegative(trace()),
        lt(0, mu_max),
        le(1, B),
        theory="real",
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
    yield "both", proof.by(SUFFICIENT.statement, positive, light)


@Derivation
def necessary() -> Steps:
    proof = Proof(*NECESSARY.given)
    small = proof.by(
        le(margin(n), 2 * B), proof.at(margin.definition, {m: n}), proof.nonnegative((B + 1) * eta * mu(n))
    )
    share = proof.total(proof.times(small, eta * mu(n) / margin(n)), n)
    facts = (
        share,
        proof.times(kernel_norm.definition, B),
        proof.times(trace.definition, eta),
        proof.times(le(kernel_norm(), 1), B),
    )
    yield "trace", (whole := proof.by(le(eta * trace(), 2 * B), *facts))
    yield "mode", (alone := proof.by(lt((B + 1) * eta * mu(m), 2 * B), margin.definition))
    known = proof.nonnegative(trace()), lt(0, mu(m)), le(1, B)
    yield "both", proof.by(NECESSARY.statement, whole, alone, *known, theory="real")


@Derivation
def speed_up() -> Steps:
    proof = Proof(*CRITICAL.given)
    known = critical_batch.definition, proof.nonnegative(trace()), lt(0, mu_max), le(1, B)
    yield "both", proof.by(CRITICAL.statement, *known, theory="real")


def _at_rate(lr: str, batch: int = 2) -> dict[Term, object]:
    return {**scene(TURN, [1, "1/4"], [1, -2], weights=last_weights(1), lr=lr, batch=batch), mu_max: 1}


_LINEAR = Min(B, critical_batch()) * safe_rate(1)
SUFFICIENT = Claim(
    "batch-safe-rate",
    "Any rate below 2B/(tr K + (B + 1) μ_max) is stable",
    (*EIGENBASIS, *LARGEST, lt(0, eta), lt(eta, safe_rate(B))),
    Conj(lt(0, margin(m)), lt(kernel_norm(), 1)),
    sufficient,
    _at_rate("9/10"),
    lt(2 * kernel_norm(), 1),
    "twice the rate would do",
    topic="batches",
)
NECESSARY = Claim(
    "batch-largest-rate",
    "No stable rate is twice the safe rate",
    (*EIGENBASIS, lt(0, eta), MARGINS, lt(kernel_norm(), 1)),
    lt(eta, 2 * safe_rate(B, mu(m))),
    necessary,
    _at_rate("19/20"),
    lt(eta, safe_rate(B, mu(m))),
    "the safe rate is the threshold",
    topic="batches",
)
CRITICAL = Claim(
    "critical-batch",
    "The safe rate grows with the batch only up to 2 + tr K/μ_max",
    (*EIGENBASIS, *LARGEST),
    le(_LINEAR / 2, safe_rate(B), _LINEAR),
    speed_up,
    _at_rate("1/2", 16),
    le(B * safe_rate(1) / 2, safe_rate(B)),
    "the rate can always grow with the batch",
    topic="batches",
)
CLAIMS = (SUFFICIENT, NECESSARY, CRITICAL)
