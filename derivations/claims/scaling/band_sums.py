"""Power laws that hold mode by mode also hold in the sums over bands, which is all that the rates assume."""

from functools import cache

from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.claims.scaling.power_law_facts import LAW, like_a_power, modes_learned, power_law
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Conj, Floor, Min, Power, Term
from sgdlaws.derivations.lemma import Goals, Steps, lemma
from sgdlaws.derivations.model import envelopes as env
from sgdlaws.derivations.model.bands import (
    AVERAGED_RISK,
    BANDS_AT_MOST,
    HEAD,
    NO_LARGE_MODE,
    NORM,
    TAIL,
    UPPER_BANDS,
    Weight,
    in_head,
    in_tail,
)
from sgdlaws.derivations.model.envelopes import k, q, y
from sgdlaws.derivations.model.modes import mu
from sgdlaws.derivations.model.power_law import SPECTRUM, STARTED, a, omega
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.tactics import Proof, le, lt, over, power_sums
from sgdlaws.derivations.tactics.products import Products
from sgdlaws.derivations.tactics.writing import M, m

POSITIVE = (lt(0, q), lt(0, y))


@lemma(
    {
        "head": le(env.head_least(q, y), over(m, Power(m, q - 1) * in_head(y))),
        "tail": le(env.tail_least(q, y), over(m, Power(m, -q - 1) * in_tail(y))),
    },
    LAW,
    POSITIVE,
    context=power_law,
)
def powers_at_least(proof: Proof, goal: Goals) -> Steps:
    """Bound each eigenvalue by its power law, cut the sum where the summand vanishes, and compare it with
    an integral.
    """
    whole, root = goal["head"].rhs, Power(y / omega, 1 / a)
    cut, (term, *_) = Min(M, root), whole.args
    some, none, end = le(1, cut), le(cut, 1), Floor(cut)
    here = proof.given(some)
    there = here.inside(m, 1, end)
    known = Products(there).knowing(le(cut, root), powers=(a,)).knowing(there.at(SPECTRUM, m))
    share = there.by(
        le(1 - Power(m / cut, a), in_head(y)), known.shows(le(1 / (y * mu(m)), Power(m / cut, a)))
    )
    facts = here.total(there.times(share, Power(m, q - 1)), (m, 1, end)), power_sums.head_lower(cut, q, a)
    rest = here.split(whole, end), here.nonnegative(over((m, end + 1, M), term)), here.nonnegative(whole)
    long = here.by(goal["head"], env.head_least.definition, *facts, *rest)
    here = proof.given(none)
    small = here.times(Products(here).knowing(none, powers=(q,)).shows(le(Power(cut, q), 1)), 1 / q)
    signs = here.nonnegative(whole), here.nonnegative(Power(cut, q) / (q + a))
    empty = here.by(goal["head"], env.head_least.definition, small, *signs)
    yield "head", proof.cases(long, empty, some, none)

    whole, cut = goal["tail"].rhs, Power(omega * y, 1 / a)
    (term, *_), some, none, end = whole.args, lt(cut, M), le(M, cut), Floor(cut)
    proof.having(proof.positive(cut))
    here = proof.given(some)
    there = here.inside(m, end + 1, M)
    smaller = Products(there).shows(le(y * mu(m), Power(cut / m, a)), there.at(SPECTRUM, m))
    share = there.by(le(1 - Power(cut / m, a), in_tail(y)), smaller)
    facts = (
        here.total(there.times(share, Power(m, -q - 1)), (m, end + 1, M)),
        power_sums.tail_lower(cut, M, q, a),
    )
    rest = here.split(whole, end), here.nonnegative(over((m, 1, end), term)), here.nonnegative(whole)
    short = here.by(goal["tail"], env.tail_least.definition, *facts, *rest)
    here = proof.given(none)
    known = Products(here).knowing(le(M + 1, cut + 1), powers=(q,))
    past = known.shows(le(Power(cut + 1, -q), Power(M + 1, -q)))
    signs = here.nonnegative(whole), here.nonnegative(Power(cut + 1, -q) / (q + a))
    empty = here.by(goal["tail"], env.tail_least.definition, here.times(past, 1 / q), *signs)
    yield "tail", proof.cases(short, empty, some, none)


@cache
def sized(weight: Weight) -> Theorem:
    return like_a_power(weight.size, weight.power - 1, weight.slack)


_ABOVE = {f"{band.part} of m^({band.weight.power - 1})": band for band in UPPER_BANDS}
_BELOW = {
    f"{label}, from below": x._replace(rates=y) for label, x in _ABOVE.items() if x.weight != AVERAGED_RISK
}


@lemma(
    {"largest": NO_LARGE_MODE, **{label: band.obeys for label, band in _ABOVE.items()}},
    LAW,
    STARTED,
    context=power_law,
)
def from_above(proof: Proof, goal: Goals) -> Steps:
    """Bound each term by its power of m, and compare the sum with an integral."""
    largest = Products(proof).knowing(le(1, m), powers=(a,)).shows(le(mu(m), omega), proof.at(SPECTRUM, m))
    yield "largest", proof.every(largest, m)
    for label, band in _ABOVE.items():
        weight, (power,) = band.weight, band.closed.args
        if band.part == "head":
            span, quantity, plain = HEAD, env.head_most, power_sums.head_upper(k, power)
        else:
            span, quantity, plain = TAIL, env.tail_most, power_sums.tail_upper(k, M, power)
        known = (proof.times(x, weight.slack) for x in (plain, proof.at(quantity.definition, {q: power})))
        yield label, proof.by(goal[label], proof.total(proof.links(sized(weight)).upper, span), *known)


@claim("power-law-bands", "A power law in every mode is a power law in every band")
@lemma(
    Conj(*BANDS_AT_MOST, *(band.obeys for band in _BELOW.values())),
    LAW,
    STARTED,
    some=lt(0, y),
    context=power_law,
)
@witness(
    {**two_modes(), y: 3},
    false_variant=le(env.head_most(NORM.power) / NORM.slack, over(HEAD, NORM.size)),
    mistake="one closed form serves on both sides",
)
def law_in_bands(proof: Proof, goal: Term) -> Steps:
    """Bound each term of a band by its power of m, up to the factor ω, and compare the sum of powers with
    an integral. The lower sums may be cut at any y. So the rates, which assume only these sums, hold for a
    power law.
    """
    yield from modes_learned.steps.items()
    yield from from_above.steps.items()
    below = []
    for label, band in _BELOW.items():
        power, _ = band.closed.args
        plain = proof.times(proof.at(powers_at_least[band.part], {q: power}), 1 / band.weight.slack)
        each = proof.scaled(sized(band.weight), in_head(y) if band.part == "head" else in_tail(y)).lower
        yield label, (least := proof.by(band.obeys, plain, proof.total(each, m)))
        below.append(least)
    yield "all", proof.by(goal, *from_above.steps.values(), *below)


CLAIMS = claims_on("rates", law_in_bands)
