"""The ranges of α, β and χ, at every precision of one bit or more and every covariance."""

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claim import claim, claims_on, witness
from sgdlaws.derivations.enclosure import theorems as enclosure
from sgdlaws.derivations.enclosure.theorems import ONE_FEATURE, REMAINDER, SECOND_ORDER, TWO_FEATURES
from sgdlaws.derivations.lemma import Goal, Steps, lemma
from sgdlaws.derivations.model.assumptions import BETA_LIMIT, JOINT_LIMIT
from sgdlaws.derivations.model.grid import p
from sgdlaws.derivations.model.moments import alpha, beta, joint, p2, typical
from sgdlaws.derivations.model.process import K, saw
from sgdlaws.derivations.model.schedules import LEAST_ALPHA, LEAST_BETA, MOST_ALPHA
from sgdlaws.derivations.tactics import Proof, flip, le, lt, rhs, square
from sgdlaws.derivations.tactics.writing import M, j, k

Q = sp.Rational
_ONE = {M: 1, j: 1, p: 8, K.function: lambda row, column: 1}
_TWO = {M: 2, j: 1, k: 2, p: 4, p2: 8, K.function: lambda row, column: row if row == column else Q(9, 10)}
_SECOND = {p: p2, j: k}
_SCALE, _SLOPE = 4**-p * K(j, j), beta(p, j) * K(j, j)
_SQUARE, _BOTH = joint(p, p, j, j), alpha(p, j) * alpha(p2, k)


@claim("alpha-range", "The mean rounding variance is 0.325 to 0.363 times 4⁻ᵖ times the feature's variance")
@lemma(le(LEAST_ALPHA * _SCALE, alpha(p, j), MOST_ALPHA * _SCALE), ONE_FEATURE)
@witness(
    _ONE,
    false_variant=le(alpha(p, j), _SCALE / 3),
    mistake="the error is uniform, with a spacing of 2¹⁻ᵖ |z|",
)
def alpha_range(proof: Proof, goal: Goal) -> Steps:
    """Doubling a number doubles its grid, so α over 4⁻ᵖK is periodic in log K. Ball arithmetic sums its first
    few harmonics over one whole period, and bounds the others, which fall exponentially. It does so
    for each of 1 to 9 bits, and once more for all higher precisions together, whose coefficients are within
    a multiple of 4⁻ᵖ of their limits.
    """
    yield "enclosure", enclosure.mean_enclosed()
    yield "range", proof.by(goal, enclosure.mean_enclosed(), proof.positive(_SCALE))


@lemma(lt(0, alpha(p, j)), ONE_FEATURE)
def alpha_is_positive(proof: Proof, goal: Goal) -> Steps:
    """It is at least a positive multiple of the feature's variance."""
    yield "sign", proof.by(goal, alpha_range(), proof.positive(_SCALE))


@claim("beta-range", "β times the feature's variance is 1.94 to 2.06 times α")
@lemma(le(LEAST_BETA * alpha(p, j), _SLOPE, BETA_LIMIT * alpha(p, j)), ONE_FEATURE)
@witness(
    _ONE, false_variant=le(_SLOPE, alpha(p, j)), mistake="the rounding variance grows like |z|, not like z²"
)
def beta_range(proof: Proof, goal: Goal) -> Steps:
    """If the rounding variance were a fixed multiple of z², the ratio would be exactly 2. The true ratio
    is periodic in log K, and ball arithmetic encloses it over one period, at every precision.
    """
    yield "enclosure", enclosure.slope_enclosed()
    yield "range", proof.by(goal, enclosure.slope_enclosed(), alpha_is_positive())


@claim("sawtooth-square", "The mean square of the rounding variance is at most 4.28 α²")
@lemma(le(_SQUARE, Q(428, 100) * alpha(p, j) ** 2), ONE_FEATURE)
@witness(
    _ONE,
    false_variant=le(_SQUARE, 3 * alpha(p, j) ** 2),
    mistake="the rounding variance is a fixed multiple of z²",
)
def square_range(proof: Proof, goal: Goal) -> Steps:
    """A fixed multiple of z² would give 3, and the teeth add to that. The ratio is periodic in log K, and
    ball arithmetic encloses it over one period, at every precision.
    """
    yield "enclosure", enclosure.square_enclosed()
    yield "bound", proof.by(goal, enclosure.square_enclosed(), square(alpha(p, j)))


@lemma(le(0, enclosure.higher_orders(p, j), _SLOPE**2 / 2), ONE_FEATURE)
def second_order_dominates(proof: Proof, goal: Goal) -> Steps:
    """In units of α², the squares of all the Hermite coefficients add up to at most 4.28. Order 0 takes 1
    of that, and order 2 at least 1.94²/2, which is more than half of what is left.
    """
    facts = beta_range(), square_range(), enclosure.square_enclosed(), alpha_is_positive()
    yield "share", proof.by(goal, *facts, theory="real")


@claim(
    "joint-range", "The mean product of two rounding variances is 1 to 4.3 times the product of their means"
)
@lemma(le(_BOTH, joint(p, p2, j, k), JOINT_LIMIT * _BOTH), TWO_FEATURES)
@witness(
    _TWO,
    false_variant=le(joint(p, p2, j, k), _BOTH),
    mistake="the rounding variances of correlated features are uncorrelated",
)
def joint_range(proof: Proof, goal: Goal) -> Steps:
    """The upper side is Cauchy-Schwarz, with the bound on each mean square. For the lower side, expand in
    powers of the features' correlation by Mehler's formula. The term of order 0 is the product of the means,
    and that of order 2 is not negative and outweighs all the later ones together.
    """
    at_least, at_most = goal.args
    proof.note(alpha_is_positive())
    a, b = alpha(p, j), alpha(p2, k)
    gap = kernel.compare_means(square(b * saw(p, typical(j)) - a * saw(p2, typical(k))))
    gap = proof.simplify(gap, flip(joint.definition))
    yield "square", (gap := proof.by(le(0, rhs(gap)), gap))
    squares = proof.times(square_range(), b**2), proof.times(proof.at(square_range(), _SECOND), a**2)
    scaled = proof.by(le(joint(p, p2, j, k) * _BOTH, JOINT_LIMIT * _BOTH**2), gap, *squares, square(_BOTH))
    yield "upper", (upper := proof.by(at_most, scaled, proof.positive(_BOTH), theory="real"))

    yield "Mehler", enclosure.mehler()
    mine, other = (
        proof.links(second_order_dominates()),
        proof.links(proof.at(second_order_dominates(), _SECOND)),
    )
    proof.having(mine.lower, other.lower)
    variances = K(j, j) * K(k, k)
    steps = (
        proof.times(mine.upper, K(j, k) ** 4 * enclosure.higher_orders(p2, k)),
        proof.times(other.upper, K(j, k) ** 4 * _SLOPE**2 / 2),
    )
    small = proof.by(
        le((REMAINDER * variances) ** 2, (SECOND_ORDER * variances) ** 2), enclosure.mehler(), *steps
    )
    yield "remainder", small
    proof.note(proof.by(le(0, beta(p, j)), beta_range(), alpha_is_positive(), *ONE_FEATURE, theory="real"))
    x, y, c = sp.symbols("x y c", real=True)
    premises = le((x * c) ** 2, (y * c) ** 2), le(0, y), lt(0, c)
    root = proof.given(*premises).by(le(-y, x), *premises, theory="real")
    lower = proof.having(small).at(root, {x: REMAINDER, y: SECOND_ORDER, c: variances})
    yield "lower", (lower := proof.by(at_least, lower))
    yield "range", proof.by(goal, lower, upper)


CLAIMS = claims_on("sawtooth ranges", alpha_range, beta_range, square_range, joint_range)
ALPHA, BETA, SQUARE, JOINT = CLAIMS
