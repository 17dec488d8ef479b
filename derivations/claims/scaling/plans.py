"""The plans that attain the compute-optimal exponents."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claim import Point, claim, claims_on, witness
from sgdlaws.derivations.claims.scaling.phases import by_phase, root_of
from sgdlaws.derivations.claims.scaling.power_law_facts import LAW, STARTED, noisy, rounds, with_approximation
from sgdlaws.derivations.claims.scaling.upper_rates import excess_upper, gain_upper
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Conj, Imp, Log, Power, Term
from sgdlaws.derivations.lemma import Lemma, Steps, lemma
from sgdlaws.derivations.model.assumptions import CONSTANT_BITS
from sgdlaws.derivations.model.closed_forms import plain_gamma
from sgdlaws.derivations.model.exponents import optimum
from sgdlaws.derivations.model.power_law import (
    APPROXIMATION,
    BOUNDED_NOISE,
    NOISY,
    a,
    approximation,
    b,
    compute,
    delta,
    omega,
    shortfall,
)
from sgdlaws.derivations.model.power_scenes import two_modes
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rates import UNIFORM_OUTPUT, Output, k
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, RUN, UNROUNDED, Run, switched
from sgdlaws.derivations.tactics import le, lhs, lt, rhs
from sgdlaws.derivations.tactics.orders import Orders
from sgdlaws.derivations.tactics.writing import M, T

Preparation = Callable[[Orders], Orders]


class Powers(NamedTuple):
    """The powers of ω in the two bounds that a plan promises."""

    gain: int
    error: int


class Plan(NamedTuple):
    """Sizes as powers of x, the number of modes that the plan sets out to learn: x^cost = base."""

    run: Run
    base: Term
    cost: Term
    conditions: tuple[Term, ...] = ()  # comparisons of positive terms
    output: Output = UNIFORM_OUTPUT

    def x(self, power: Term) -> Term:
        return Power(self.base, sp.S(power) / self.cost)

    def features(self, fewest: Term, most: Term) -> Plan:
        return self.asking(le(self.x(fewest) / 2, M, omega * self.x(most)))

    def asking(self, *conditions: Term) -> Plan:
        return self._replace(conditions=(*self.conditions, *conditions))

    @property
    def tuning(self) -> tuple[Term, ...]:
        """The rates add up to the share δ of what it takes to learn x modes."""
        return le(delta, 1), le(delta * self.x(a) / 2, eta * T, delta * self.x(a))

    @property
    def given(self) -> tuple[Term, ...]:
        problem = *LAW, *self.output.weights, STARTED, *CONSTANT_BITS, *rounds(self.run), *NOISY
        plan = lt(0, delta), *self.tuning, *self.conditions
        return tuple(dict.fromkeys((*problem, BOUNDED_NOISE, APPROXIMATION, *plan)))

    def promise(self, gain: Term, powers: Powers) -> Term:
        """A small δ meets the step-size condition, and under that the error is x^(1−b)."""
        error = le(shortfall(run=self.run), omega**powers.error * self.x(1 - b) / delta)
        return Conj(le(gain, omega**powers.gain * delta), Imp(le(gain, sp.S.Half), error))

    def known(self, prepare: Preparation | None = None) -> Orders:
        """`prepare` adds what must be known first, such as the sign of a logarithm in the base."""
        known = with_approximation(noisy(self.run).given(*self.given))
        known, size = root_of(prepare(known) if prepare else known, self.base, self.cost)
        known = known.knowing(BOUNDED_NOISE, *self.tuning).knowing(*self.conditions, raised=True)
        return known.noting(known.proof.at(by_phase(size - Log(k))))


def attained(known: Orders, plan: Plan, gain: Theorem, excess: Theorem, powers: Powers) -> Steps:
    yield "gain", gain
    yield "stable", (small := known.at_most(gain, delta, powers.gain))
    yield "excess", excess
    condition = le(lhs(gain), sp.S.Half)
    here = known.given(condition)
    total = here.proof.at(shortfall.definition, switched(plan.run))
    total = here.proof.by(le(lhs(total), approximation + rhs(excess)), total, excess)
    yield "error", (error := here.at_most(total, plan.x(1 - b) / delta, powers.error))
    yield "both", known.proof.by(plan.promise(lhs(gain), powers), small, kernel.discharge(condition, error))


def plan_claim(
    name: str,
    title: str,
    plan: Plan,
    powers: Powers,
    point: Point,
    prepare: Preparation | None = None,
) -> Lemma:
    @claim(name, title)
    @lemma(plan.promise(plain_gamma(run=plan.run), powers), plan.given)
    @witness(
        point,
        false_variant=le(shortfall(run=plan.run), 1 / compute()),
        mistake="the error falls like 1/compute",
    )
    def promise_kept() -> Steps:
        known = plan.known(prepare)
        for size in plan.base.atoms(Log):
            yield "logarithm", known.proof.positive(size)
        yield from attained(known, plan, gain_upper(plan.run), excess_upper(plan.output, plan.run), powers)

    return promise_kept


def _best_plan(name: str, words: str, run: Run, powers: Powers, share: str) -> Lemma:
    best = optimum(run.forward != 0, run.backward != 0)
    plan = Plan(run, compute(), best.cost).features(best.fewest, best.most)
    return plan_claim(
        f"plan-{name}", f"The compute-optimal plan with {words}", plan, powers, two_modes(share=share)
    )


CLAIMS = claims_on(
    "plans",
    _best_plan("unrounded", "no rounding", UNROUNDED, Powers(5, 12), "1/4"),
    _best_plan("forward", "forward rounding", FORWARD_ONLY, Powers(6, 14), "1/4"),
    _best_plan("backward", "backward rounding", BACKWARD_ONLY, Powers(6, 12), "1/3"),
    _best_plan("both", "both passes rounded and a bounded loop", RUN, Powers(8, 15), "1/3"),
)
