"""Claims of one's own. Run `sgdlaws verify examples/my_claims.py`.

docs/guide/checking-statements.md explains each part. docs/guide/extending-the-ledger.md explains lemmas.
"""

from sympy import Eq, Sum, exp

from sgdlaws.claims import claim, constants, integers, lemma, model, reals, recurrence
from sgdlaws.conjectures import Conjecture
from sgdlaws.conjectures import symbols as paper

eta, mu = reals("eta mu")
k, n = integers("k n")
STABLE = [n >= 1, eta > 0, mu > 0, eta * mu <= 1]

# A statement and its assumptions are enough.
forgetting = claim("forgetting", (1 - eta * mu) ** (2 * n) <= exp(-2 * n * eta * mu), STABLE)

# A false variant shows that the constant matters.
noise = Sum(eta**2 * mu * (1 - eta * mu) ** (2 * k), (k, 0, n - 1))
noise_floor = claim(
    "noise-floor", noise <= eta, STABLE, false_variant=noise <= eta / 2, mistake="half the floor"
)

# A recursion of one's own, with a step that leads the way.
shrink, noise_in = constants("q b")
moment = recurrence("a", 0, lambda a, t: shrink * a + noise_in)
plateau = claim(
    "plateau",
    moment(n) <= noise_in / (1 - shrink),
    [n >= 0, shrink >= 0, shrink < 1, noise_in >= 0],
    steps=[Eq((1 - shrink) * moment(n), noise_in * (1 - shrink**n))],
)

# A proof by hand opens with its statement and its assumptions, by name, and is held to them.
factor = 1 - eta * mu


@lemma(factor**2 <= factor, positive_rate=eta > 0, positive_curvature=mu > 0, no_overshoot=eta * mu <= 1)
def contracts(proof, goal, no_overshoot):
    yield "scaled", (scaled := proof.times(no_overshoot, eta * mu))
    yield "expanded", proof.by(goal, scaled)


contraction = claim("contraction", contracts.statement, contracts.given, proof=contracts)

# A claim about the process is simulated too. This one follows from a claim of the ledger.
harm = claim(
    "noise-never-helps", model.bias() <= model.excess(), model.assumptions_of("split"), using=["split"]
)

# A bound on the risk is searched for a counterexample, so at best it is checked.
floor = Conjecture(
    "last-iterate-floor",
    paper.variance <= paper.eta * paper.sigma2 * paper.trace,
    given=[3 * paper.eta * paper.trace <= 1],
)

CLAIMS = [forgetting, noise_floor, plateau, contraction, harm, floor]
