"""Products of a logarithm with a, b and their extremes, case by case, for linear arithmetic to use."""

import sympy as sp

from sgdlaws.derivations.kernel import Theorem, formal
from sgdlaws.derivations.kernel.terms import Conj, Disj, Log, Max, Min, Term
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.power_law import EXPONENTS, GAPS, LARGE_OMEGA, OMEGA_BOUNDS_A, a, b, omega
from sgdlaws.derivations.tactics import Proof, eq, le, lt, specialise
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.log_forms import log_form
from sgdlaws.derivations.tactics.orders import Orders

_size = sp.Symbol("size_1", real=True)


def _case(sign: int, small: Term, large: Term) -> Term:
    extremes = eq(Min(a, b) * _size, small * _size), eq(Max(a, b) * _size, large * _size)
    return Conj(
        le(small, large), *extremes, *(le(0, sign * gap * _size) for gap in (1, large - small, *GAPS))
    )


@lemma(Disj(_case(1, a, b), _case(1, b, a), _case(-1, a, b), _case(-1, b, a)), EXPONENTS)
def _cases(proof: Proof, goal: Goal) -> Steps:
    yield "cases", proof.by(goal, *EXPONENTS, theory="real")


def by_phase(size: Term) -> Theorem:
    """⊢ what the sign of `size` and the order of a and b say of their products."""
    return specialise(_cases(), {_size: formal(size)})


def root_of(known: Orders, base: Term, cost: Term) -> tuple[Orders, Term]:
    """The form of log x, where x^cost = base ≥ 1, and `known` with the facts about it."""
    proof, whole = known.proof, log_form(formal(base))
    size = formal(whole.form / cost)
    begun = proof.by(
        le(0, whole.form),
        logs.log_order(1, base),
        logs.log_one(),
        whole.equation,
        known.at_least(base, 1, power=0),
    )
    undone = proof.by(eq(cost * size, whole.form), proof.times(proof.inverse(cost), whole.form))
    return known.noting(*whole.side, undone, proof.times(begun, 1 / cost), proof.at(by_phase(size))), size


@lemma(le(a, 2 * omega), EXPONENTS, LARGE_OMEGA)
def modest_exponent(proof: Proof, goal: Goal) -> Steps:
    half = proof.times(proof.by(le(1, 2 * Log(2)), logs.log_chord(2)), a)
    yield "bound", proof.by(goal, logs.log_below_power(2, a), half, OMEGA_BOUNDS_A)


def at_least_one(known: Orders, size: Term) -> Theorem:
    """⊢ 1 ≤ log size, for a size that is known to be at least 4."""
    facts = (
        logs.log_order(4, size),
        logs.log_product(2, 2),
        logs.log_chord(2),
        known.at_least(size, 4, power=0),
    )
    return known.proof.by(le(1, Log(size)), *facts)


def with_logarithm(known: Orders, size: Term) -> Orders:
    """Knowing that 1 ≤ log size ≤ √size, for a size of at least 4."""
    proof, large = known.proof, at_least_one(known, size)
    proof.note(proof.by(lt(0, Log(size)), large))
    return known.knowing(large).noting(below_its_root(proof, size))


def below_its_root(proof: Proof, size: Term) -> Theorem:
    """⊢ log size ≤ √size, in logarithms."""
    halved = logs.log_tangent(Log(size) / 2), logs.log_product(2, Log(size) / 2), logs.log_tangent(2)
    slow, whole = proof.by(le(2 * Log(Log(size)), Log(size)), *halved), log_form(formal(size))
    return proof.by(le(2 * Log(Log(size)), whole.form), slow, whole.equation)


def logarithm_below(proof: Proof, size: Term, log_x: Term, cost: Term, gap: Term, *facts: Theorem) -> Theorem:
    """⊢ log size ≤ 6ω² · gap · log x, from `facts` that log size ≤ cost · log x, if gap ≥ 1/ω."""
    known = (
        proof.times(proof.by(le(cost, 6 * omega), modest_exponent(), *EXPONENTS, le(4, omega)), log_x),
        proof.times(le(1, omega * gap), 6 * omega * log_x),
    )
    return proof.by(le(Log(size), 6 * omega**2 * gap * log_x), *known, *facts)
