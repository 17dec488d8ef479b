"""The upper half of the rates: find the sources of each term, and let `feedback` bound what they build up."""

from functools import cache
from typing import NamedTuple

from sgdlaws.derivations.claims.bounds.closed_form import constant_rate_path
from sgdlaws.derivations.claims.bounds.interaction import (
    cross_moment,
    cross_noise,
    cross_recursion,
    cross_sources,
)
from sgdlaws.derivations.claims.bounds.last_bias import final_excess
from sgdlaws.derivations.claims.bounds.matched import at_time
from sgdlaws.derivations.claims.bounds.noise import FORWARD_SLOPE, fluctuation_step, rounding_noise, sandwich
from sgdlaws.derivations.claims.bounds.noise_gains import last_iterate
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.claims.moments.diagonal import PASSES
from sgdlaws.derivations.claims.moments.differences import LABEL_NOISE, ROUNDING_NOISE
from sgdlaws.derivations.claims.moments.split import MORE_V, each_pass_adds
from sgdlaws.derivations.claims.scaling.around_the_path import (
    around_the_path,
    both_add,
    forward_reads,
    on_the_path,
    reads_around_the_path,
    rounding_adds,
)
from sgdlaws.derivations.claims.scaling.feedback import (
    GAINED,
    KEPT,
    RUNNING,
    Bound,
    Fading,
    Moments,
    Noise,
    fed_back,
    under_fading,
    under_steady,
    written,
)
from sgdlaws.derivations.claims.scaling.mode_sums import (
    head_risk,
    response_size,
    response_to_shaped,
    squared,
    sums_upper,
    with_signs,
)
from sgdlaws.derivations.claims.scaling.output_gains import AVERAGING, PEAK, average_gains, mean_output
from sgdlaws.derivations.claims.scaling.power_law_facts import TERMS, evenly, one_pass
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Term, substitute
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma
from sgdlaws.derivations.model import rate_bounds as rb
from sgdlaws.derivations.model.assumptions import (
    BETA_LIMIT,
    CONSTANT_RATE,
    FORWARD_RANGE,
    JOINT_LIMIT,
    SPECTRAL,
)
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.feedback import BACKWARD_COST, FORWARD_COST, L, d, fluctuation, nu
from sgdlaws.derivations.model.modes import N, R, mean_part, mu, norm, q, trace
from sgdlaws.derivations.model.moments import F, V, beta_f, bias, excess, loss, r, rounding
from sgdlaws.derivations.model.process import K
from sgdlaws.derivations.model.rate_bounds import EVEN_BACKWARD, EVEN_FORWARD
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.quantity import BACKWARD_ONLY, FORWARD_ONLY, RUN, UNROUNDED, Run, sigma, switched
from sgdlaws.derivations.tactics import Proof, le, over, rhs
from sgdlaws.derivations.tactics.writing import B, T, j, m, s, t, u


def assumed(run: Run) -> tuple[Term, ...]:
    """What the upper bounds assume of a run."""
    return *RUNNING, *evenly(run), rb.stable(run)


@lemma(
    {
        "forward": le(rb.feedback(run=UNROUNDED), rb.feedback(run=FORWARD_ONLY), rb.feedback()),
        "backward": le(rb.feedback(run=UNROUNDED), rb.feedback(run=BACKWARD_ONLY), rb.feedback()),
    },
    RUNNING,
    context=with_signs,
)
def quieter(proof: Proof, goal: Goals) -> Steps:
    """Switching a pass off removes terms from the gain, none of which is negative."""
    for name, chain in goal.items():
        gaps = [proof.simplify(link.rhs - link.lhs, rb.feedback, rb.A_most, rb.d_most) for link in chain.args]
        yield name, proof.by(chain, *gaps, *(proof.nonnegative(rhs(gap)) for gap in gaps))


def stable_without(run: Run) -> Steps:
    """Each run that rounds less is stable too."""
    others = {"unrounded": UNROUNDED, "forward alone": FORWARD_ONLY, "backward alone": BACKWARD_ONLY}
    for name, other in others.items():
        if run == RUN or (other == UNROUNDED and run in (FORWARD_ONLY, BACKWARD_ONLY)):
            proof = Proof(*RUNNING, rb.stable(run))
            yield name, proof.by(rb.stable(other), rb.stable(run), *quieter.steps.values())


@cache
def stable_run(run: Run) -> Proof:
    proof = with_signs(*assumed(run)).noting(fluctuation_step["sign"])
    return proof.having(*dict(stable_without(run)).values())


class Built(NamedTuple):
    y: Term
    noise: Theorem  # ⊢ its gradient noise ≤ the steady noise plus the rest
    bound: Bound


def _build(
    proof: Proof,
    y: Term,
    start: Term,
    step: Term,
    noise: Term,
    sources: rb.Sources,
    facts: list[Term],
    fading: Fading | None = None,
) -> Built:
    """The `facts` show that the `noise` in y's recursion comes from these sources, and from y itself."""
    run, extra = sources.run, fading.source if fading else 0
    shaped, flat = (extra, 0) if sources.fading_shaped != 0 else (0, extra)
    most = Noise(fed_back(y, run) + sources.shaped + shaped, sources.flat + flat, run)
    bounded = proof.by(le(noise, most.in_mode), *facts)
    following = le(at_time(y, t + 1), KEPT * y + GAINED * most.in_mode)
    step = proof.by(following, proof.rewrite(proof.at(step), CONSTANT_RATE), proof.times(bounded, GAINED))
    moments = Moments(y, proof.by(le(at_time(y, 0), 0), start), step)
    bound = under_fading(proof, moments, sources, fading) if fading else under_steady(proof, moments, sources)
    whole = bound.steady.in_mode + (bound.rest.source if bound.rest else 0)
    return Built(
        y, proof.by(le(noise, whole), bounded, proof.times(bound.effective, mu(m) + written(run))), bound
    )


@cache
def whole_fluctuation(run: Run) -> Built:
    """The fluctuation of a run about its mean path, which label noise and the mean path drive."""
    proof, values = stable_run(run), switched(run)
    y, sources = fluctuation(t, m, run=run), rb.mean_path_sources(run)
    facts = [L.definition, around_the_path["risk"]]
    facts = [*(proof.at(fact, values) for fact in facts), sums_upper["lasting"]]
    if run.forward == 0:
        facts.append(proof.equal(F(t, run=run), 0, *PASSES))
    else:
        size = around_the_path["norm"], proof.at(sums_upper["norm"], {u: t})
        facts += [forward_reads["upper"], *(proof.times(fact, rb.A_most()) for fact in size)]
    effective = le(L(t, run=run), fed_back(y, run) + sources.shaped + 2 * head_risk(t))
    effective, unit = proof.by(effective, *facts), mu(m) + written(run)
    most = [proof.at(EVEN_BACKWARD, t, m)] if run.backward != 0 else []
    each = proof.by(
        le(nu(t, m, run=run), unit), proof.simplify(nu(t, m, run=run), nu, *([] if most else [d])), *most
    )
    known = [
        proof.at(sandwich["upper"], values),
        proof.times(each, L(t, run=run)),
        proof.times(effective, unit),
    ]
    fading = Fading(2 * head_risk(t), *(proof.times(sums_upper[label], 2) for label in ("fading", "late")))
    start, step = (proof.at(fluctuation_step[label], values) for label in ("start", "step"))
    return _build(proof, y, start, step, N(t, m, run=run), sources, known, fading)


@cache
def norm_upper(run: Run) -> Lemma:
    @lemma(
        {
            "fluctuation": le(over(m, fluctuation(t, m, run=run)), rb.fluctuation_at_most(run)),
            "norm": le(norm(t, run=run), rb.norm_at_most(run)),
        },
        assumed(run),
    )
    def at_most(goal: Goals) -> Steps:
        """The fluctuation stays under the fixed point of its feedback, plus what the mean path's early risk
        leaves. Sum that over the modes, and add what the mean has learned.
        """
        proof, bound = stable_run(run), whole_fluctuation(run).bound
        assert bound.early
        spread = bound.steady.weighed(
            proof, *(proof.at(sums_upper[x], {u: t}) for x in ("fluctuation", "walk"))
        )
        parts = proof.at(around_the_path["norm"], switched(run)), proof.at(sums_upper["norm"], {u: t})
        walk = proof.times(trace.definition, rb.WALK * bound.early.effective)
        total = proof.by(goal["fluctuation"], proof.total(bound.moment, m), *spread, walk)
        yield "fluctuation", total
        yield "norm", proof.by(goal["norm"], *parts, total)

    return at_most


@cache
def reading_run(run: Run) -> Proof:
    return stable_run(run).given(*on_the_path(run))


def read_at_most(proof: Proof, run: Run) -> list[Theorem]:
    """What bounds f by `reads_most`, and A times what rounding adds to the squared norm."""
    norms = (proof.at(around_the_path["norm"], switched(each)) for each in (run, UNROUNDED))
    return [
        proof.at(reads_around_the_path["upper"], switched(run)),
        proof.times(proof.at(sums_upper["norm"], {u: t}), rb.PATH_MOST),
        *(proof.times(fact, rb.A_most()) for fact in (*norms, norm_upper(UNROUNDED)["fluctuation"])),
        proof.times(proof.at(rounding_adds["norm"], switched(FORWARD_ONLY)), rb.A_most()),
        rb.reads_most.definition,
    ]


def _added(term: str, facts: list[Term], fading: Fading | None = None) -> Built:
    """What label noise or one pass adds to the moments."""
    sources = rb.SOURCES[term]
    difference = LABEL_NOISE if term == "variance" else ROUNDING_NOISE
    proof, values = reading_run(sources.run), switched(sources.run)
    start, step = (proof.at(difference.facts[label], values) for label in ("start", "step"))
    return _build(
        proof, difference.moment(t, m, run=sources.run), start, step, _driven(term), sources, facts, fading
    )


def _driven(term: str) -> Term:
    """Its own noise, and twice the risk that it has added."""
    run = rb.SOURCES[term].run
    moment = (LABEL_NOISE if term == "variance" else ROUNDING_NOISE).moment(t, m, run=run)
    return mu(m) * fed_back(moment, UNROUNDED) + (
        mu(m) * sigma**2 if term == "variance" else R(t, m, run=run)
    )


def _rounding_parts(proof: Proof, run: Run) -> list[Theorem]:
    """R, term by term, less those of the pass that is off."""
    parts = [
        proof.at(rounding_noise[label], switched(run)) for label in ("parts", "forward", "backward", "both")
    ]
    off = proof.equal(F(t, run=run), 0, *PASSES) if run.forward == 0 else proof.equal(d(t, m, run=run), 0, d)
    factors = (mu(m), d(t, m)) if run.forward == 0 else (F(t, run=run), r(t, run=run), loss(t, run=run))
    return [*parts, *(proof.times(off, factor) for factor in factors)]


@lemma(
    le(
        F(t, run=FORWARD_ONLY),
        rb.reads_most() + rb.A_most() * over(m, ROUNDING_NOISE.moment(t, m, run=FORWARD_ONLY)),
    ),
    assumed(FORWARD_ONLY),
    on_the_path(FORWARD_ONLY),
)
def forward_source(goal: Goal) -> Steps:
    """Forward rounding acts on the squared norm. Split that into its value in the unrounded run and what
    forward rounding itself has added.
    """
    proof = reading_run(FORWARD_ONLY)
    yield "f", proof.by(goal, *read_at_most(proof, FORWARD_ONLY))


def _backward() -> Built:
    proof, plain = stable_run(BACKWARD_ONLY), whole_fluctuation(UNROUNDED).bound
    assert plain.fading
    run, scale = BACKWARD_ONLY, written(BACKWARD_ONLY)
    rounded = sigma**2 + FORWARD_COST * r(t, run=run)
    added = over(m, mu(m) * ROUNDING_NOISE.moment(t, m, run=run))
    facts = (
        proof.at(rounding_adds["risk"], switched(run)),
        proof.at(around_the_path["risk"], switched(UNROUNDED)),
        sums_upper["lasting"],
        plain.effective,
        rb.loss_most.definition,
        proof.times(proof.inverse(1 - rb.feedback(run=UNROUNDED)), sigma**2),
    )
    size = proof.by(
        le(rounded, rb.loss_most() + BACKWARD_COST * plain.fading.source + FORWARD_COST * added), *facts
    )
    known = [
        *_rounding_parts(proof, run),
        proof.times(proof.at(loss.definition, switched(run)), d(t, m)),
        proof.scaled(proof.at(EVEN_BACKWARD, t, m), rounded).upper,
        proof.times(size, rb.d_most()),
    ]
    source, summed, late = plain.fading
    return _added(
        "backward", known, Fading(scale * source, proof.times(summed, scale), proof.times(late, scale))
    )


@lemma(le(over(m, ROUNDING_NOISE.moment(t, m, run=BACKWARD_ONLY)), rb.walk_most()), assumed(BACKWARD_ONLY))
def walk(goal: Goal) -> Steps:
    """Nearly every mode keeps all the backward noise that it gets, as a random walk does."""
    proof, bound = stable_run(BACKWARD_ONLY), built("backward").bound
    assert bound.early
    kept = proof.times(proof.at(response_size["walk"], {u: t}), bound.steady.in_mode)
    shaped = proof.times(trace.definition, rb.WALK * (bound.steady.effective + bound.early.effective))
    totals = proof.total(bound.moment, m), proof.total(kept, m)
    yield "walk", proof.by(goal, *totals, shaped, rb.walk_most.definition)


def _cross() -> Built:
    """Forward rounding reads the norm that backward rounding adds, and backward rounding reads f and r."""
    signs = cross_recursion["sign"], ROUNDING_NOISE.facts["sign"], each_pass_adds["V"]
    proof = reading_run(RUN).given().noting(*signs)
    y, sources = cross_moment(t, m), rb.SOURCES["cross"]
    read_off = proof.total(proof.scaled(proof.at(EVEN_FORWARD, t, j), MORE_V).upper, j)
    added = over(m, mu(m) * (y + ROUNDING_NOISE.moment(t, m, run=FORWARD_ONLY)))
    rounded = FORWARD_COST * added + JOINT_LIMIT * F(t)
    facts = (
        *read_at_most(proof, RUN),
        *(proof.times(fact, rb.A_most()) for fact in (both_add(), walk())),
        built("forward").bound.effective,
        rb.forward_noise.definition,
        proof.nonnegative(F(t)),
    )
    size = proof.by(
        le(rounded, BACKWARD_COST * (fed_back(y, RUN) + sources.shaped + rb.forward_noise())), *facts
    )
    known = [
        cross_sources["by feature"],
        proof.times(read_off, mu(m)),
        proof.times(cross_sources["norm"], mu(m) * rb.A_most()),
        proof.times(walk(), mu(m) * rb.A_most()),
        proof.scaled(proof.at(EVEN_BACKWARD, t, m), rounded).upper,
        proof.times(size, rb.d_most()),
    ]
    return _build(
        proof, y, cross_recursion["start"], cross_recursion["step"], cross_noise(t, m), sources, known
    )


@cache
def built(term: str) -> Built:
    if term == "forward":
        proof = reading_run(FORWARD_ONLY)
        return _added(term, [*_rounding_parts(proof, FORWARD_ONLY), proof.times(forward_source(), mu(m))])
    return {"variance": lambda: _added(term, []), "backward": _backward, "cross": _cross}[term]()


def _felt(proof: Proof, output: Output, made: Built) -> list[Theorem]:
    """What bounds Σ μ y(T) for the last iterate, or Σ q · noise for the average."""
    bound = made.bound
    if output == LAST_OUTPUT:
        gains = (proof.at(fact, {u: T}) for fact in (response_to_shaped(), sums_upper["fluctuation"]))
        return [proof.total(proof.times(bound.final, mu(m)), m), *bound.last.weighed(proof, *gains)]
    facts = [
        proof.total(proof.times(proof.at(made.noise, {t: s}), q(s, m)), s, m),
        *bound.steady.weighed(proof, average_gains["shaped"], average_gains["flat"]),
    ]
    if bound.rest and bound.early:
        facts += [
            proof.total(proof.times(average_gains["peak"], at_time(bound.rest.source, s)), s, m),
            proof.total(proof.times(proof.at(bound.rest.summed, {u: T}), PEAK), m),
            *bound.early.weighed(proof, average_gains["early shaped"], average_gains["early flat"]),
        ]
    return facts


@cache
def excess_upper(output: Output, run: Run) -> Lemma:
    most = rb.RESPONSES[output].mean_most + rb.felt_at_most(output, rb.mean_path_sources(run))

    @lemma(le(excess(run=run), most), assumed(run), output.weights)
    def at_most(goal: Goal) -> Steps:
        """The excess is that of the mean output plus what the output keeps of the fluctuation, which stays
        under the fixed point of its feedback.
        """
        proof, made = stable_run(run).given(*output.weights), whole_fluctuation(run)
        if output == LAST_OUTPUT:
            rules = final_excess(), last_iterate["mean"], fluctuation, constant_rate_path["left"]
            formula = proof.equal(excess(run=run), mean_part() + over(m, mu(m) * at_time(made.y, T)), *rules)
        else:
            formula = proof.at(weighted_average(), switched(run))
        yield "formula", formula
        yield "upper", proof.by(goal, formula, mean_output(output)["upper"], *_felt(proof, output, made))

    return at_most


def _forward_on_average(proof: Proof) -> list[Theorem]:
    """The β part of forward noise sums over the modes to a multiple of f, and no mode's μq is above 1/BT²."""
    made, run, noise = built("forward"), FORWARD_ONLY, rb.forward_noise()
    slope, f = substitute(FORWARD_SLOPE, switched(run)), F(t, run=run)
    proof.note(ROUNDING_NOISE.facts["sign"])
    common = f + fed_back(made.y, UNROUNDED)
    parts = proof.by(le(_driven("forward"), mu(m) * common + slope), *_rounding_parts(proof, run))
    solved = proof.times(proof.inverse(1 - rb.feedback(run=run)), rb.SOURCES["forward"].shaped)
    facts = forward_source(), made.bound.effective, rb.forward_noise.definition
    most = rb.reads_most() + rb.feedback(run=run) * noise
    spare = proof.nonnegative(rb.A_most() * over(m, made.y))
    fed = proof.times(rb.forward_noise.definition, rb.feedback(run=run))
    shaped = proof.by(le(common, most), *facts, spare, solved, fed)
    weighed = over(j, beta_f(t, j) * K(j, j) * V(t, j, run=run))
    turned = proof.equal(over(m, slope / mu(m)), weighed, SPECTRAL)
    ranged = proof.equal(proof.upper(weighed, FORWARD_RANGE), BETA_LIMIT * f, F)
    slopes = proof.by(
        le(over(m, slope / mu(m)), noise), turned, ranged, *facts, spare, proof.nonnegative(common)
    )
    full = proof.times(squared(proof, proof.obvious(le(lam(T, m), 1))), AVERAGING)
    weight = proof.by(le(q(s, m), AVERAGING), average_gains["peak"], full)
    return [
        proof.total(proof.times(proof.at(parts, {t: s}), q(s, m)), s, m),
        proof.total(proof.times(proof.at(shaped, {t: s}), mu(m) * q(s, m)), s, m),
        proof.times(average_gains["shaped"], most),
        proof.total(proof.times(weight, at_time(slope, s)), s, m),
        proof.total(proof.times(slopes, 1 / (B * T**2)), t),
    ]


@cache
def upper_rate(output: Output, term: str) -> Lemma:
    run = UNROUNDED if term == "bias" else rb.SOURCES[term].run

    @lemma(le(TERMS[term](), rb.most(output, term)), assumed(run), on_the_path(run), output.weights)
    def at_most(goal: Goal) -> Steps:
        """Split the term's source into a steady part and one that fades. A gain below 1 holds the moments
        that they drive under a fixed point, which the output's noise gains turn into risk.
        """
        proof = reading_run(run).given(*output.weights)
        if term == "bias":
            yield "mean", mean_output(output)["upper"]
            yield "upper", proof.by(goal, proof.at(excess_upper(output, run)(), {sigma: 0}), bias.definition)
            return
        made = built(term)
        yield "effective noise", made.bound.effective
        if output == LAST_OUTPUT:
            moments = LABEL_NOISE.moment, ROUNDING_NOISE.moment, cross_moment
            rules = *TERMS.values(), rounding, final_excess(), *moments
            formula = [proof.equal(goal.lhs, over(m, mu(m) * at_time(made.y, T)), *rules)]
        elif term in ("forward", "backward"):
            formula = [one_pass(proof, term), proof.at(ROUNDING_NOISE.facts["upper"], switched(run))]
        else:
            formula = [LABEL_NOISE.facts["upper"] if term == "variance" else cross_recursion["formula"]]
        if (output, term) == (UNIFORM_OUTPUT, "forward"):
            felt = _forward_on_average(proof)
        else:
            felt = _felt(proof, output, made)
        yield "upper", proof.by(goal, *formula, *felt)

    return at_most
