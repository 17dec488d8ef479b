"""The variance and the rounding variance each have a positive recursion of their own."""

from typing import NamedTuple

from sgdlaws.derivations.claims.moments.averaging import start, weighted_average
from sgdlaws.derivations.claims.moments.coupling import noise_never_helps
from sgdlaws.derivations.claims.moments.diagonal import (
    PASSES,
    mode_step,
    next_moment,
    noise_in_modes,
    risk_in_modes,
)
from sgdlaws.derivations.kernel.terms import Term, substitute
from sgdlaws.derivations.lemma import Goals, Lemma, Steps, lemma
from sgdlaws.derivations.model.assumptions import AVERAGED
from sgdlaws.derivations.model.modes import N, R, c, mu, q
from sgdlaws.derivations.model.moments import loss, rounding, variance
from sgdlaws.derivations.model.process import rate
from sgdlaws.derivations.quantity import (
    NOISELESS,
    OTHER,
    RUN,
    UNROUNDED,
    Quantity,
    Run,
    define,
    sigma,
    switched,
)
from sgdlaws.derivations.tactics import Proof, eq, le, over, rhs
from sgdlaws.derivations.tactics.writing import B, m, n, s, t, u


class Difference(NamedTuple):
    """What one more kind of noise adds to the moments, with the facts that its bounds need."""

    moment: Quantity
    L: Term  # twice what it adds to r at step t
    facts: Lemma


def _difference(term: Quantity, noisy: Run, quiet: Run, source: Term) -> Difference:
    name = term.function.__name__
    moment = define(
        f"c_{name}",
        [t, m],
        c(t, m, run=noisy) - c(t, m, run=quiet),
        rf"c^\mathrm{{{{{name}}}}}_{{{{{{0}},{{1}}}}}}",
        f"the {name}'s part of c",
    )
    L = over(n, 2 * mu(n) * moment(t, n))
    noise = N(t, m, run=noisy) - N(t, m, run=quiet)

    own, most = mu(m) ** 2 * moment(t, m), mu(m) * L + source

    def felt(each_step: Term) -> Term:
        return over(s, m, q(s, m) * substitute(each_step, {t: s}))

    @lemma(
        {
            "start": eq(moment(0, m), 0),
            "noise": eq(noise, own + mu(m) * L / 2 + source),
            "recursion": eq(moment(t + 1, m), next_moment(moment(t, m), noise)),
            "sign": le(0, moment(u, m)),
            "step": le(moment(t + 1, m), next_moment(moment(t, m), most)),
            "formula": eq(term(), felt(noise)),
            "lower": le(felt(source), term()),
            "upper": le(term(), felt(most)),
        },
        AVERAGED,
    )
    def facts(proof: Proof, goal: Goals) -> Steps:
        """Subtract the recursions of the noisier and the quieter run. The difference is not negative, and
        obeys the recursion of plain SGD with the extra noise as its source.
        """
        yield "start", (zero := proof.by_rewriting(goal["start"], moment, c, start()))
        silent = [proof.equal(R(t, m, run=run), 0, R, *PASSES) for run in (noisy, quiet) if run != RUN]
        parts = proof.by_rewriting(goal["noise"], noise_in_modes(), *silent, loss, risk_in_modes(), moment)
        yield "noise", parts
        yield "recursion", (step := proof.by_rewriting(goal["recursion"], moment, mode_step()))
        if noisy == UNROUNDED:  # the diagonal recursion alone keeps the sign
            walk = proof.induction(goal["sign"], u, m)
            following = walk.here.nonnegative(next_moment(moment(t, m), rhs(parts)))
            sign = walk.by(base=[zero], step=[step, proof.times(parts, rate(t) ** 2 / B), following])
        else:  # the sign of R needs the range of β, which the coupling does not
            larger = proof.at(noise_never_helps["c"], {**switched(noisy), **switched(quiet, OTHER)})
            sign = proof.by(goal["sign"], larger, proof.at(moment.definition, {t: u}))
        yield "sign", proof.note(sign)
        above = proof.by(le(noise, most), parts, proof.times(proof.one_term(L, m), mu(m)))
        below = proof.by(le(source, noise), parts, proof.nonnegative(own + mu(m) * L / 2))
        yield "step", proof.upper(step, above)
        yield "formula", (formula := proof.by_rewriting(goal["formula"], term, weighted_average()))
        yield "lower", proof.lower(formula, below)
        yield "upper", proof.upper(formula, above)

    return Difference(moment, L, facts)


LABEL_NOISE = _difference(variance, UNROUNDED, NOISELESS, mu(m) * sigma**2)
ROUNDING_NOISE = _difference(rounding, RUN, UNROUNDED, R(t, m))
