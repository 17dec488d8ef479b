"""The ranges in the forms that other claims assume. They hold whenever each pass has at least one bit."""

from sgdlaws.derivations.claims.foundations.sawtooth_ranges import (
    alpha_is_positive,
    alpha_range,
    beta_range,
    joint_range,
)
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.lemma import Goals, Steps, lemma
from sgdlaws.derivations.model import assumptions as assumed
from sgdlaws.derivations.model import power_law, schedules
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.moments import X, alpha_b, alpha_f, beta_b, beta_f, p2
from sgdlaws.derivations.model.process import K, backward_bits, forward_bits
from sgdlaws.derivations.quantity import phi, psi
from sgdlaws.derivations.tactics import Proof, every, le
from sgdlaws.derivations.tactics.writing import j, k, t

AT_LEAST_ONE_BIT = (every(t, le(1, forward_bits(t))), every(t, le(1, backward_bits(t))))
RANGES = {
    "forward α at the start": power_law.FORWARD_ALPHA.each_feature,
    "backward α at the start": power_law.BACKWARD_ALPHA.each_feature,
    "forward α": schedules.FORWARD_ALPHA,
    "backward α": schedules.BACKWARD_ALPHA,
    "forward β": assumed.FORWARD_RANGE,
    "backward β": assumed.BACKWARD_RANGE,
    "least forward β": schedules.FORWARD_BETA,
    "least backward β": schedules.BACKWARD_BETA,
    "least X": assumed.JOINT_LOWER,
    "most X": assumed.JOINT_RANGE,
}
_PASSES = {
    "forward": (forward_bits, phi, power_law.rho_f, alpha_f, beta_f),
    "backward": (backward_bits, psi, power_law.rho_b, alpha_b, beta_b),
}


@lemma(RANGES, assumed.BASIC, AT_LEAST_ONE_BIT)
def assumed_ranges(proof: Proof, goal: Goals) -> Steps:
    """Put each pass's precision for p, and multiply by the square of its switch."""

    def instance(label: str, indices: tuple[Term, ...], *facts: Term) -> tuple[str, Theorem]:
        body = proof.given(goal[label]).at(goal[label], *indices).conclusion
        return label, proof.every(proof.by(body, *facts), *indices)

    for name, (bits, switch, rho, alpha, beta) in _PASSES.items():
        first = proof.at(alpha_range(), {p: bits(0)})
        yield instance(f"{name} α at the start", (j,), first, proof.times(rho.definition, K(j, j)))
        means, slopes = (
            proof.scaled(proof.at(x(), {p: bits(t)}), switch**2) for x in (alpha_range, beta_range)
        )
        yield instance(f"{name} α", (t, j), *means, alpha.definition)
        sign = proof.times(proof.at(alpha_is_positive(), {p: bits(t)}), switch**2)
        defined = alpha.definition, proof.times(beta.definition, K(j, j))
        yield instance(f"{name} β", (t, j), *slopes, sign, *defined)
        yield instance(f"least {name} β", (t, j), *slopes, *defined)
    both = proof.scaled(proof.at(joint_range(), {p: backward_bits(t), p2: forward_bits(t)}), phi**2 * psi**2)
    product = proof.rewrite(alpha_b(t, j) * alpha_f(t, k), alpha_b, alpha_f)
    for label in ("least X", "most X"):
        yield instance(label, (t, j, k), *both, product, X.definition)
