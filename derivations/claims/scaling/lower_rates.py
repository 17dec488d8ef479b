"""The lower half of the rates: a noise builds up early in the run, and the output feels it late.

None of it needs a step-size condition.
"""

from functools import cache

from sgdlaws.derivations.claims.bounds.interaction import (
    READ,
    cross_moment,
    cross_noise,
    cross_recursion,
    cross_sources,
)
from sgdlaws.derivations.claims.bounds.matched import at_time, before, one_more
from sgdlaws.derivations.claims.bounds.noise import fluctuation_step, rounding_noise, sandwich
from sgdlaws.derivations.claims.bounds.steady import X, learning
from sgdlaws.derivations.claims.moments.averaging import weighted_average
from sgdlaws.derivations.claims.moments.differences import LABEL_NOISE, ROUNDING_NOISE
from sgdlaws.derivations.claims.moments.split import MORE_V, each_pass_adds
from sgdlaws.derivations.claims.scaling.around_the_path import (
    around_the_path,
    both_add,
    forward_reads,
    on_the_path,
    reads_around_the_path,
)
from sgdlaws.derivations.claims.scaling.feedback import GAINED, KEPT
from sgdlaws.derivations.claims.scaling.mode_sums import (
    if_in_bands,
    in_bands,
    learned_sums,
    sums_lower,
    with_signs,
)
from sgdlaws.derivations.claims.scaling.output_gains import least_gains, mean_output
from sgdlaws.derivations.claims.scaling.power_law_facts import BANDED, STEADY, TERMS, evenly, one_pass
from sgdlaws.derivations.claims.scaling.shares import BY_THEN, left, less_left, summed_lefts
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Floor, Term
from sgdlaws.derivations.lemma import Goal, Goals, Lemma, Steps, lemma
from sgdlaws.derivations.model import envelopes as env
from sgdlaws.derivations.model import rate_bounds as rb
from sgdlaws.derivations.model.assumptions import CONSTANT_RATE, JOINT_LOWER, SAWTOOTH_RANGES
from sgdlaws.derivations.model.bands import NORM, RISK, bands_at_least
from sgdlaws.derivations.model.closed_forms import lam
from sgdlaws.derivations.model.envelopes import w
from sgdlaws.derivations.model.feedback import d, fluctuation
from sgdlaws.derivations.model.modes import N, R, mean_part, mu, norm, q
from sgdlaws.derivations.model.moments import F, bias, excess, loss, r
from sgdlaws.derivations.model.power_law import LONG_ENOUGH
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.model.rate_bounds import EVEN_BACKWARD, EVEN_FORWARD, MEAN_NORM, A_least, d_least
from sgdlaws.derivations.model.rates import LAST_OUTPUT, Output
from sgdlaws.derivations.quantity import (
    BACKWARD_ONLY,
    FORWARD_ONLY,
    NOISELESS,
    RUN,
    UNROUNDED,
    Run,
    sigma,
    switched,
)
from sgdlaws.derivations.tactics import Proof, le, lhs, lt, over, rhs
from sgdlaws.derivations.tactics.writing import B, T, j, m, s, t, u

MEAN_RISK = over(m, RISK * left(t))
_EARLY = MEAN_RISK - at_time(MEAN_RISK, T)  # what r̄ has above its final value
_BACKWARD_MOMENT = ROUNDING_NOISE.moment(t, m, run=BACKWARD_ONLY)


def _knowing(*assumptions: Term) -> Proof:
    return with_signs(*assumptions).noting(fluctuation_step["sign"])


@lemma(le(mean_part(), excess()), STEADY, SAWTOOTH_RANGES, context=_knowing)
def mean_part_below(proof: Proof, goal: Goal) -> Steps:
    """The excess is that of the mean output plus a weighted sum of noises, none of which is negative."""
    proof.note(sandwich["sign"])
    yield "mean", proof.by(goal, weighted_average(), proof.nonnegative(rhs(weighted_average()) - mean_part()))


@lemma(
    {
        "sign": le(0, _EARLY),
        "loss": if_in_bands(le(sigma**2 + env.final_risk() + _EARLY, loss(t))),
        "early": if_in_bands(le(env.early_risk(w), before(_EARLY, u)), BY_THEN),
    },
    BANDED,
    context=_knowing,
)
def least_loss(proof: Proof, goal: Goals) -> Steps:
    """Drop the fluctuation, and split the mean path's risk into its final value and a part that fades."""
    yield "sign", proof.by(goal["sign"], proof.total(proof.times(less_left(proof, t, T), RISK), m))
    spread = proof.nonnegative(over(m, mu(m) * fluctuation(t, m)))
    known = loss.definition, around_the_path["risk"], spread, sums_lower["final"]
    yield "loss", in_bands(proof, goal["loss"]).by(goal["loss"], *known)
    ended = proof.total(proof.times(less_left(proof, u, T), u * RISK), m)
    yield "early", in_bands(proof, goal["early"], *BY_THEN).by(goal["early"], sums_lower["early"], ended)


@lemma(
    {
        "labels": le(sigma**2 * env.spread_least(w), over(m, fluctuation(t, m))),
        "norm": le(rb.norm_least(w), norm(t)),
    },
    BANDED,
    bands_at_least(rb.norm_least(w)),
    SAWTOOTH_RANGES,
    later=(lt(0, w), le(w, t)),
    context=_knowing,
)
def least_norm(proof: Proof, goal: Goals) -> Steps:
    """The weights hold what the mean has learned, and the fluctuation that label noise leaves."""
    anytime, unit = _knowing(*BANDED, *SAWTOOTH_RANGES), sigma**2 * eta / (2 * B)
    spare = anytime.nonnegative(mu(m) * (r(t) + F(t)) + d(t, m) * loss(t))
    noise = anytime.by(
        le(mu(m) * sigma**2, N(t, m)), sandwich["lower"], spare, anytime.times(loss.definition, mu(m))
    )
    walk = anytime.induction(le(unit * (1 - left(u)), fluctuation(u, m)), u)
    known = (
        anytime.rewrite(fluctuation_step(), CONSTANT_RATE),
        anytime.times(noise, GAINED),
        walk.here.times(walk.hypothesis, KEPT),
        anytime.times(summed_lefts["step"], unit),
        anytime.nonnegative(unit * X**2),
    )
    start = anytime.equal(walk.first.lhs, 0, learning["start"])
    yield "fluctuation", (spread := walk.by([start, fluctuation_step["start"]], known))
    closed = proof.times(proof.at(sums_lower["fluctuation"], {u: t}), sigma**2)
    yield "labels", (labels := proof.by(goal["labels"], proof.total(proof.at(spread, {u: t}), m), closed))
    parts = around_the_path["norm"], proof.at(sums_lower["norm"], {u: t}), labels
    yield "norm", proof.by(goal["norm"], *parts, rb.norm_least.definition)


def _read_at_least(late: Proof, steps: Term, run: Run) -> list[Theorem]:
    """What bounds f by `reads_least` from these steps on, and A times any further fluctuation."""
    return [
        late.at(reads_around_the_path["lower"], switched(run)),
        late.times(late.at(sums_lower["norm"], {u: t, w: steps}), rb.PATH_LEAST),
        late.times(late.at(least_norm["labels"], {w: steps, **switched(FORWARD_ONLY)}), A_least()),
        late.at(rb.reads_least.definition, {w: steps}),
    ]


def _own_rounding(proof: Proof, run: Run) -> Theorem:
    """⊢ a run that rounds one pass has at least the α part of that pass's noise."""
    shaped, flat = mu(m) * F(t, run=run), d(t, m, run=run) * loss(t, run=run)
    least = proof.at(rounding_noise["lower"], switched(run))
    own, other = (shaped, flat) if run == FORWARD_ONLY else (flat, shaped)
    return proof.by(le(own, R(t, m, run=run)), least, proof.nonnegative(other))


def _backward_noise(proof: Proof) -> Theorem:
    run = BACKWARD_ONLY
    rounded = proof.at(least_loss["loss"], switched(run))
    even = proof.scaled(proof.at(EVEN_BACKWARD, t, m), loss(t, run=run)).lower
    known = _own_rounding(proof, run), even, proof.times(rounded, d_least())
    return proof.by(le(d_least() * lhs(rounded), R(t, m, run=run)), *known)


def _crossing(proof: Proof) -> tuple[Theorem, Theorem]:
    """⊢ the cross noise ≥ what forward rounding reads of the walk, and backward rounding of f or the norm."""
    proof.note(each_pass_adds["V"])
    reads = proof.total(proof.scaled(proof.at(EVEN_FORWARD, t, j), MORE_V).lower, j)
    shaped = proof.times(reads, mu(m)), proof.times(cross_sources["norm"], mu(m) * A_least())
    flat, reads = proof.scaled(proof.at(EVEN_BACKWARD, t, m), F(t)).lower, proof.nonnegative(READ)
    whole = le(A_least() * mu(m) * rhs(cross_sources["norm"]) + d_least() * F(t), cross_noise(t, m))
    both = le(A_least() * d_least() * norm(t), cross_noise(t, m))
    norms = proof.times(forward_reads["lower"], d_least())
    return (
        proof.by(whole, cross_sources["lower"], *shaped, flat),
        proof.by(both, cross_sources["lower"], reads, flat, norms),
    )


@lemma(
    le(rb.walk_least(w), over(m, cross_moment(t, m) + _BACKWARD_MOMENT)),
    BANDED,
    bands_at_least(rb.walk_least(w)),
    evenly(RUN),
    JOINT_LOWER,
    later=(lt(1, w), le(w, t)),
    context=_knowing,
)
def least_walk(proof: Proof, goal: Goal) -> Steps:
    """Backward noise is the same in every mode. A mode that is too slow to forget keeps all that it has
    had, as a random walk does, so count those modes.
    """
    anytime = _knowing(*BANDED, *bands_at_least(env.final_risk()), *evenly(RUN), JOINT_LOWER)
    anytime.note(ROUNDING_NOISE.facts["sign"])
    y, run, (_, flat) = cross_moment(t, m) + _BACKWARD_MOMENT, BACKWARD_ONLY, _crossing(anytime)
    added = N(t, m, run=run) - N(t, m, run=UNROUNDED)
    start, step, parts = (
        anytime.at(ROUNDING_NOISE.facts[label], switched(run)) for label in ("start", "recursion", "noise")
    )
    lasting = sigma**2 + env.final_risk() + A_least() * MEAN_NORM
    source = d_least() * (lasting + _EARLY)
    spare = (
        anytime.nonnegative(rhs(parts) - R(t, m, run=run)),
        anytime.nonnegative(A_least() * d_least() * over(m, fluctuation(t, m))),
    )
    norms = anytime.times(around_the_path["norm"], A_least() * d_least())
    known = parts, _backward_noise(anytime), flat, norms
    yield "noise", (noise := anytime.by(le(source, cross_noise(t, m) + added), *known, *spare))

    sign = anytime.by(
        le(0, source), anytime.nonnegative(d_least() * lasting), anytime.times(least_loss["sign"], d_least())
    )
    walk = anytime.induction(le(GAINED * left(u) * before(source, u), at_time(y, u)), u)
    here, kept = walk.here, lam(t + 1, m) * (2 - lam(t + 1, m))
    one_step = (
        *(anytime.rewrite(fact, CONSTANT_RATE) for fact in (step, cross_recursion["step"])),
        anytime.times(noise, GAINED),
        here.times(walk.hypothesis, KEPT),
        anytime.times(summed_lefts["step"], GAINED * before(source, t)),
        one_more(here, source, t, GAINED * left(t + 1)),
        anytime.times(sign, GAINED * kept),
    )
    yield "one mode", (each := proof.at(walk.by([cross_recursion["start"], start], one_step), {u: t}))

    least = d_least() * (
        w * (sigma**2 + env.final_risk())
        + env.early_risk(w)
        + A_least() * (w - 1) * env.averaged_least(env.NORM_POWER, w - 1)
    )
    sums = (
        proof.times(le(w, t), d_least() * (sigma**2 + env.final_risk())),
        proof.times(proof.at(least_loss["early"], {u: t}), d_least()),
        proof.times(proof.at(learned_sums(NORM)["summed lower"], {u: t, w: w - 1}), d_least() * A_least()),
    )
    summed = proof.times(proof.by(le(least, before(source, t)), *sums), GAINED * left(t))
    each = proof.by(
        le(GAINED * least * left(T), y), each, summed, proof.times(less_left(proof, t, T), GAINED * least)
    )
    slow = proof.times(sums_lower["walk"], GAINED * least)
    yield "walk", proof.by(goal, proof.total(each, m), slow, rb.walk_least.definition)


def _felt_late(
    proof: Proof, output: Output, start: Term, steps: Term, least: Theorem, sizes: rb.Gains
) -> list[Theorem]:
    """From μ · shaped + flat ≤ noise at every step from `start` on, what bounds Σ q · noise from below."""
    late, weighed = (s, start, T - 1), over(m, q(s, m) * at_time(rhs(least), s))
    there = proof.inside(*late)
    each = there.total(there.times(there.at(least, {t: s}), q(s, m)), m)
    facts = [proof.total(each, late)]
    for label, size in sizes._asdict().items():
        if size != 0:
            facts.append(proof.times(proof.at(least_gains(output)[label], {u: T - start, w: steps}), size))
    if start != 0:
        facts += proof.split(over(s, weighed), start - 1), proof.nonnegative(over((s, 0, start - 1), weighed))
    return facts


def _felt_early(proof: Proof, output: Output) -> list[Theorem]:
    """What bounds Σ q times the part of r̄ that fades."""
    response, fading = rb.RESPONSES[output], at_time(_EARLY, s)
    count = T if output == LAST_OUTPUT else Floor(response.early) + 1
    there, sign = proof.inside(s, 0, count - 1), proof.at(least_loss["sign"], {t: s})
    each = there.having(sign).times(least_gains(output)["early"], fading)
    facts = [
        proof.total(each, (s, 0, count - 1)),
        proof.times(proof.at(least_loss["early"], {u: count, w: response.early}), response.early_gain),
    ]
    if output != LAST_OUTPUT:
        gain = over(m, q(s, m))
        facts += [
            proof.split(over(s, gain * fading), count - 1),
            proof.total(proof.times(sign, gain), (s, count, T - 1)),
        ]
    return [proof.times(fact, d_least()) for fact in facts]


def assumed(output: Output, term: str) -> tuple[Term, ...]:
    own = {"bias": (), "cross": (LONG_ENOUGH, JOINT_LOWER)}.get(term, (LONG_ENOUGH,))
    return (
        *BANDED,
        *bands_at_least(rb.least(output, term)),
        *output.weights,
        *own,
        *on_the_path(rb.SOURCES[term].run),
    )


@cache
def lower_rate(output: Output, term: str) -> Lemma:
    run, warm_up = rb.SOURCES[term].run, rb.RESPONSES[output].warm_up * T

    @lemma(le(rb.least(output, term), TERMS[term]()), assumed(output, term), evenly(run), context=_knowing)
    def at_least(proof: Proof, goal: Goal) -> Steps:
        """Drop all feedback, and keep only the term's own source, as it stands after an early part of the
        run. Multiply by a lower bound on what the output keeps of the later steps' noise.
        """
        start, late = Floor(warm_up) + 1, proof.given(le(Floor(warm_up) + 1, t))
        window = proof, output, start, T - warm_up - 2
        if term == "bias":
            noiseless = proof.at(mean_part_below(), switched(NOISELESS))
            facts = [mean_output(output)["lower"], noiseless, bias.definition]
        elif term == "variance":
            noise = mu(m) * sigma**2
            felt = _felt_late(proof, output, 0, T - 1, proof.by(le(noise, noise)), rb.Gains(sigma**2, 0))
            facts = [LABEL_NOISE.facts["lower"], *felt]
        elif term == "cross":
            proof.note(cross_sources["sign"])
            yield "walk", (walk := late.at(least_walk(), {w: warm_up}))
            norms = (late.at(around_the_path["norm"], switched(each)) for each in (RUN, FORWARD_ONLY))
            added = (late.times(fact, A_least()) for fact in (walk, both_add(), *norms))
            reads = le(rb.reads_least(warm_up) + A_least() * lhs(walk), F(t))
            yield "f", (size := late.by(reads, *_read_at_least(late, warm_up, RUN), *added))
            sizes = rb.Gains(A_least() * lhs(walk), d_least() * lhs(size))
            crossing, _ = _crossing(late)
            known = crossing, late.times(walk, A_least() * mu(m)), late.times(size, d_least())
            least = late.by(le(mu(m) * sizes.shaped + sizes.flat, cross_noise(t, m)), *known)
            yield "noise", least
            facts = [cross_recursion["formula"], *_felt_late(*window, least, sizes)]
        else:
            facts = [one_pass(proof, term), proof.at(ROUNDING_NOISE.facts["lower"], switched(run))]
            own = _own_rounding(proof, run)
            proof.note(proof.by(le(0, rhs(own)), own, proof.nonnegative(lhs(own))))
            if term == "forward":
                reads = le(rb.reads_least(warm_up), F(t, run=run))
                yield "f", (size := late.by(reads, *_read_at_least(late, warm_up, run)))
                least = late.by(le(mu(m) * lhs(size), rhs(own)), own, late.times(size, mu(m)))
                yield "noise", least
                facts += _felt_late(*window, least, rb.Gains(lhs(size), 0))
            else:
                yield "noise", (least := _backward_noise(proof))
                lasting = d_least() * (sigma**2 + env.final_risk())
                facts.append(proof.total(proof.times(proof.at(least, {t: s}), q(s, m)), s, m))
                facts += _felt_late(
                    proof, output, 0, T - 1, proof.by(le(lasting, lasting)), rb.Gains(0, lasting)
                )
                facts += _felt_early(proof, output)
        yield "lower", proof.by(goal, *facts)

    return at_least
