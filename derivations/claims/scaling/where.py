"""Which pass needs more bits: averaging changes the answer."""

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.scaling.bits import BACKWARD_EXTRA
from sgdlaws.derivations.claims.scaling.build_up import LONG_ENOUGH
from sgdlaws.derivations.claims.scaling.lower_rates import lower_rate
from sgdlaws.derivations.claims.scaling.phases import by_phase
from sgdlaws.derivations.claims.scaling.power_law_facts import LAW, RUN_OF, STARTED, TERMS, noisy, rounds
from sgdlaws.derivations.claims.scaling.upper_rates import comfortably_small_steps, upper_rate
from sgdlaws.derivations.kernel.terms import Log, Power, Term
from sgdlaws.derivations.lemma import Lemma, Steps, lemma
from sgdlaws.derivations.model.moments import backward, forward
from sgdlaws.derivations.model.power_law import NOISY, a, b, omega, rho_b, rho_f
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT, Output, k
from sgdlaws.derivations.quantity import RUN, sigma
from sgdlaws.derivations.tactics import eq, le, lhs, lt, rhs


def _where(output: Output, title: str, cheap: str, dear: str, ratio: Term, power: int) -> Lemma:
    """At equal precisions, the `dear` pass costs at least `ratio` times the `cheap` one."""
    rho = {"forward": rho_f(), "backward": rho_b()}
    given = *LAW, *output.weights, STARTED, *rounds(RUN), *NOISY, LONG_ENOUGH

    @claim(f"where-{output.name}", title)
    @lemma(
        le(ratio * TERMS[cheap]() / rho[cheap], omega**power * TERMS[dear]() / rho[dear]),
        given,
        stable=comfortably_small_steps(RUN_OF[cheap]),
    )
    @witness(
        two_modes(output),
        false_variant=eq(forward(), backward()),
        mistake="at equal precisions the two passes cost the same",
    )
    def costs_more(stable: Term) -> Steps:
        known = noisy(RUN).given(*given, stable)
        yield cheap, (most := upper_rate(output, cheap))
        yield dear, (least := lower_rate(output, dear))
        proof = known.proof
        proof.note(proof.by(lt(0, rhs(least)), least, proof.positive(lhs(least))))
        known = known.knowing(least).noting(proof.at(by_phase(Log(k))))
        yield "ratio", known.at_most(proof.times(most, ratio / rho[cheap]), TERMS[dear]() / rho[dear], power)

    return costs_more


CLAIMS = claims_on(
    "where",
    _where(
        UNIFORM_OUTPUT,
        "The average needs more bits in the backward pass",
        "forward",
        "backward",
        Power(k, BACKWARD_EXTRA),
        29,
    ),
    _where(
        LAST_OUTPUT,
        "For b < a, the last iterate needs more bits in the forward pass",
        "backward",
        "forward",
        Power(k, a - b) / sigma**2,
        33,
    ),
)
