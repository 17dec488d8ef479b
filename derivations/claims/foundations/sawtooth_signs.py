"""The signs of α, β and X, for the proofs that bound the noise."""

from sgdlaws.derivations.claims.foundations.rounding import never_negative
from sgdlaws.derivations.derivation import Derivation, Steps
from sgdlaws.derivations.model.assumptions import BACKWARD_RANGE, BASIC, FORWARD_RANGE, SAWTOOTH_RANGES
from sgdlaws.derivations.model.moments import beta_b, beta_f
from sgdlaws.derivations.model.process import K
from sgdlaws.derivations.tactics import Proof, le
from sgdlaws.derivations.tactics.writing import j, t


@Derivation
def beta_signs() -> Steps:
    proof = Proof(*BASIC, *SAWTOOTH_RANGES)
    for name, slope, assumed in (("forward", beta_f, FORWARD_RANGE), ("backward", beta_b, BACKWARD_RANGE)):
        yield (
            name,
            proof.by(le(0, slope(t, j)), proof.at(assumed, t, j), proof.positive(K(j, j)), theory="real"),
        )


def knowing_signs(proof: Proof) -> Proof:
    """Let `proof` see for itself that α and X are not negative, nor β where its range is assumed."""
    for theorem in (never_negative(), *beta_signs.steps.values()):
        proof.note(theorem)
    return proof
