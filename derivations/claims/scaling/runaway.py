"""With both passes rounded, the slow modes feed each other, and the noise grows exponentially in g."""

import sympy as sp

from sgdlaws.derivations.claims.bounds.noise import fluctuation_step, rounding_noise
from sgdlaws.derivations.claims.moments.diagonal import noise_in_modes
from sgdlaws.derivations.claims.scaling.around_the_path import around_the_path, forward_reads
from sgdlaws.derivations.claims.scaling.plans import really_rounds, with_precisions
from sgdlaws.derivations.claims.scaling.power_law_facts import trace_size, well_mixed
from sgdlaws.derivations.claims.scaling.unlearned import ANY_RUN, any_run, least_noise, sizes
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Exp, Floor, Max, Power, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import CONSTANT_RATE, JOINT_LOWER
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.feedback import d, fluctuation
from sgdlaws.derivations.model.modes import BOTH_PASSES, N, R, mu, norm, theta
from sgdlaws.derivations.model.moments import F, loss
from sgdlaws.derivations.model.plans import label_noise
from sgdlaws.derivations.model.power_law import ALPHA_LIMITS, SPECTRUM, a, omega, rho_b, rho_f
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rate_bounds import EVEN_BACKWARD, MEAN_VARIANCE, SPREADS, A_least, d_least
from sgdlaws.derivations.quantity import RUN, phi, psi
from sgdlaws.derivations.tactics import Proof, eq, le, lhs, over, rhs
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.writing import B, M, m, t, u

_LEAST, _ = ALPHA_LIMITS
READ, WRITTEN = (_LEAST * rho / (omega**2 * M) for rho in (rho_f(), rho_b()))  # the least α of each pass
GROWTH = rho_f() * rho_b() * eta**2 / (80 * omega**4 * B * M)  # e-folds a step; T of them are g/(80ω⁴)
OUTRUNS = le(omega * eta * Power(2 / M, a), GROWTH)  # the slower half of the modes contracts by less


def least_alpha(proof: Proof, switch: Term) -> Theorem:
    """⊢ READ ≤ A⁻ or WRITTEN ≤ d⁻, if that pass is switched on."""
    name, quantity, least = ("forward", A_least, READ) if switch == phi else ("backward", d_least, WRITTEN)
    lowest = Max(0, MEAN_VARIANCE - SPREADS[name].below())
    mixed = proof.times(proof.by(le(MEAN_VARIANCE / omega, lowest), well_mixed[name]), least * omega**2 * M)
    on = proof.times(proof.by(eq(switch**2, 1), eq(switch, 1), theory="real"), least * omega**2 * M * lowest)
    return proof.by(
        le(least, quantity()), quantity.definition, on, mixed, proof.scaled(trace_size(), least * omega).lower
    )


def least_written(proof: Proof) -> Theorem:
    """⊢ WRITTEN ≤ d."""
    return proof.by(le(WRITTEN, d(t, m)), least_alpha(proof, psi), proof.at(EVEN_BACKWARD, t, m))


def least_read(proof: Proof, part: Theorem) -> Theorem:
    """From a lower bound on the squared norm, conclude READ times that is at most f."""
    facts = proof.times(part, READ), proof.times(least_alpha(proof, phi), norm(t)), forward_reads["lower"]
    return proof.by(le(READ * lhs(part), F(t)), *facts)


@lemma(
    le(WRITTEN * label_noise * Exp(GROWTH * t), N(t, m)),
    ANY_RUN,
    really_rounds(RUN),
    JOINT_LOWER,
    OUTRUNS,
    context=any_run,
)
def runaway(proof: Proof, goal: Goal) -> Steps:
    """The slower half of the modes barely contract. Forward rounding turns their fluctuation into effective
    noise, and backward rounding feeds that back to each of them. So every step multiplies it by a factor
    above 1.
    """
    first = Floor(M / 2) + 1
    span, known = (m, first, M), with_precisions(sizes(proof), RUN)
    proof.note(fluctuation_step["sign"])

    def L(time: sp.Expr) -> sp.Expr:
        return label_noise + READ * over(span, fluctuation(time, m))

    rest = over(m, theta(m) ** 2 * lam(t, m) ** 2) + over((m, 1, first - 1), fluctuation(t, m))
    parts = (
        around_the_path["norm"],
        proof.split(over(m, fluctuation(t, m)), first - 1),
        proof.nonnegative(rest),
    )
    slow = proof.by(le(over(span, fluctuation(t, m)), norm(t)), *parts)
    forward = proof.by(le(L(t), loss(t) + F(t)), least_read(proof, slow), least_noise["labels"])
    yield "forward", forward

    rest = rhs(noise_in_modes()) - R(t, m) + rhs(rounding_noise["parts"]) - BOTH_PASSES - d(t, m) * loss(t)
    pieces = noise_in_modes(), rounding_noise["parts"], rounding_noise["both lower"], proof.nonnegative(rest)
    scaled = proof.times(least_written(proof), L(t)), proof.times(forward, d(t, m))
    yield "backward", (noise := proof.by(le(WRITTEN * L(t), N(t, m)), *pieces, *scaled))

    there, share = proof.inside(*span), eta * mu(m)
    slower_half = sizes(there).knowing(le(M / 2, m), powers=(a,))
    contracts = slower_half.shows(le(share, GROWTH), there.at(SPECTRUM, m), OUTRUNS)
    steps = there.rewrite(fluctuation_step(), CONSTANT_RATE), there.times(noise, eta**2 / B)
    kept = there.times(contracts, 2 * fluctuation(t, m)), there.nonnegative(share**2 * fluctuation(t, m))
    each = le((1 - 2 * GROWTH) * fluctuation(t, m) + eta**2 / B * WRITTEN * L(t), fluctuation(t + 1, m))
    total = proof.times(proof.total(there.by(each, *steps, *kept), span), READ)
    many = proof.times(le(M / 2, M - first + 1), eta**2 / B * READ * WRITTEN * L(t))
    spare = proof.nonnegative(GROWTH * label_noise), proof.nonnegative(GROWTH * L(t))
    yield "one step", (step := proof.by(le((1 + 2 * GROWTH) * L(t), L(t + 1)), total, many, *spare))

    small = proof.by(le(GROWTH, sp.S.Half), known.shows(le(1280 * GROWTH, 1)))
    walk = proof.induction(le(label_noise * Exp(GROWTH * u), L(u)), u)
    now, later = Exp(GROWTH * t), Exp(GROWTH * (t + 1))
    slower = proof.times(logs.exp_tangent(GROWTH * (t + 1), GROWTH * t), 1 + 2 * GROWTH)
    rises = proof.by(le(later, (1 + 2 * GROWTH) * now), slower, proof.times(small, 2 * GROWTH * later))
    base = proof.times(logs.exp_zero(), label_noise), proof.nonnegative(L(0) - label_noise)
    grown = walk.by(
        base, [step, proof.times(rises, label_noise), walk.here.times(walk.hypothesis, 1 + 2 * GROWTH)]
    )
    yield "all steps", proof.by(goal, noise, proof.times(proof.at(grown, {u: t}), WRITTEN))
