"""The quantities that say when bits matter, and what a schedule of rates costs in noise."""

import sympy as sp

from sgdlaws.derivations.kernel import Parameter
from sgdlaws.derivations.kernel.terms import Floor, Log, Max, Power, Term
from sgdlaws.derivations.model.assumptions import SAWTOOTH_RANGES
from sgdlaws.derivations.model.feedback import d
from sgdlaws.derivations.model.modes import BOTH_PASSES, U, mu, q
from sgdlaws.derivations.model.moments import KCK, V, alpha_b, alpha_f, beta_b, beta_f, loss
from sgdlaws.derivations.model.power_law import ALPHA_LIMITS, a
from sgdlaws.derivations.model.process import K, backward_bits, forward_bits, rate
from sgdlaws.derivations.quantity import UNROUNDED, Quantity, define, phi, psi, recur
from sgdlaws.derivations.tactics import eq, every, le, lt, over
from sgdlaws.derivations.tactics.writing import B, M, T, j, m, n, s, t, u

Q = sp.Rational

# --- One pass backwards over the unrounded recursion.
_later, _now = sp.Function("later"), T - 1 - t


def _felt(index: Term) -> Term:
    return q(_now, index) + rate(_now) ** 2 / B * _later(t, index)


later = recur(
    _later(t, m),
    0,
    (1 - rate(_now) * mu(m)) ** 2 * _later(t, m) + mu(m) ** 2 * _felt(m) + mu(m) * over(n, mu(n) * _felt(n)),
    r"\overleftarrow Z_{{{0},{1}}}",
    "Z, counted back from the last iterate",
)
aftermath = define(
    "Z", [u, m], later(T - u, m), "Z_{{{0},{1}}}", "risk that a unit of c causes through later sampling noise"
)
sensitivity = define(
    "S",
    [t, m],
    q(t, m) + rate(t) ** 2 / B * aftermath(t + 1, m),
    "S_{{{0},{1}}}",
    "risk per unit of noise in step t, with all that it causes later",
)

# --- What the bits of each step cost.
LEAST_ALPHA, MOST_ALPHA = ALPHA_LIMITS
USUAL_ALPHA, LEAST_BETA = Q(36, 100), Q(194, 100)


def coarseness(bits: Term) -> Term:
    return Power(4, -bits)


FORWARD_SCALE, BACKWARD_SCALE = phi**2 * coarseness(forward_bits(t)), psi**2 * coarseness(backward_bits(t))
FORWARD_ALPHA, BACKWARD_ALPHA = (
    every(t, j, le(LEAST_ALPHA * scale * K(j, j), alpha(t, j), MOST_ALPHA * scale * K(j, j)))
    for scale, alpha in ((FORWARD_SCALE, alpha_f), (BACKWARD_SCALE, alpha_b))
)
FORWARD_BETA, BACKWARD_BETA = (
    every(t, j, le(LEAST_BETA * alpha(t, j), beta(t, j) * K(j, j)))
    for alpha, beta in ((alpha_f, beta_f), (alpha_b, beta_b))
)
NARROW_RANGES = (*SAWTOOTH_RANGES, FORWARD_ALPHA, BACKWARD_ALPHA, FORWARD_BETA, BACKWARD_BETA)

forward_unit = define(
    "R_unit_f",
    [t, m],
    USUAL_ALPHA * over(j, (mu(m) * K(j, j) + 2 * mu(m) ** 2 * U(j, m) ** 2) * V(t, j)),
    r"\hat F_{{{0},{1}}}",
    "forward noise in mode m per unit of 4⁻ᵖ",
)
backward_unit = define(
    "R_unit_b",
    [t, m],
    USUAL_ALPHA * over(j, U(j, m) ** 2 * (K(j, j) * loss(t) + 2 * KCK(t, j, j))),
    r"\hat B_{{{0},{1}}}",
    "backward noise in mode m per unit of 4⁻ᵖ",
)

# The budget's Lagrange multiplier: a bit is taken if it saves 3ζ of risk.
multiplier = Parameter("zeta", real=True)


def _sensitivity(name: str, switch: Term, unit: Quantity) -> Quantity:
    body = switch**2 * over(m, sensitivity(t, m) * unit(t, m, run=UNROUNDED))
    latex = rf"\Omega^\mathrm{{{{{name[0]}}}}}_{{{{{{0}}}}}}"
    return define(f"sensitivity_{name[0]}", [t], body, latex, f"risk per unit of 4⁻ᵖ in step t's {name} pass")


def whole_bits(omega: Term) -> Term:
    """½ log₂(Ω/ζ), rounded down, but at least one bit."""
    return Max(1, Floor(Log(Max(1, omega / multiplier)) / Log(4)))


def _best(name: str, omega: Quantity) -> Quantity:
    latex = rf"\hat p^\mathrm{{{{{name[0]}}}}}_{{{{{{0}}}}}}"
    return define(f"best_{name[0]}", [t], whole_bits(omega(t)), latex, f"best {name} precision of step t")


forward_sensitivity, backward_sensitivity = (
    _sensitivity("forward", phi, forward_unit),
    _sensitivity("backward", psi, backward_unit),
)
best_forward, best_backward = _best("forward", forward_sensitivity), _best("backward", backward_sensitivity)


def _cost(forward: Quantity, backward: Quantity) -> Term:
    return over(
        t, forward_sensitivity(t) * coarseness(forward(t)) + backward_sensitivity(t) * coarseness(backward(t))
    )


bit_cost = define("J", [], _cost(forward_bits, backward_bits), "J", "rounding variance to first order")
best_cost = define("J_best", [], _cost(best_forward, best_backward), r"\hat J", "J at the best precisions")
second_order = define(
    "J_second",
    [],
    over(
        t,
        m,
        sensitivity(t, m)
        * (
            FORWARD_SCALE * (forward_unit(t, m) - forward_unit(t, m, run=UNROUNDED))
            + BACKWARD_SCALE * (backward_unit(t, m) - backward_unit(t, m, run=UNROUNDED))
            + BOTH_PASSES
        ),
    ),
    "J_2",
    "what takes two roundings: the one enlarges the moments that the other feels",
)
overspent = define(
    "overspent",
    [],
    over(t, forward_bits(t) + backward_bits(t) - best_forward(t) - best_backward(t)),
    r"\mathrm{{overspent}}",
    "bits spent beyond those of the best precisions",
)
direct_sensitivity = define(
    "sensitivity_direct",
    [t],
    psi**2 * over(m, j, q(t, m) * U(j, m) ** 2 * K(j, j)),
    r"\Omega^\circ_{{{0}}}",
    "the backward pass's sensitivity per unit of label noise, without later sampling noise",
)

# --- Schedules of rates.
pace = Parameter("h", real=True)  # sets the size of the rates in a power schedule
steepness, power = sp.symbols("vartheta varkappa", real=True)

POWER_LAW = every(m, eq(mu(m), Power(m, -a)))
EVEN_ROUNDING = every(t, m, eq(d(t, m), d(0, 1)))  # as on the rotated layer at a constant precision
RATES_NOT_NEGATIVE = every(t, le(0, rate(t)))

to_come = define(
    "tau", [u], over((s, u, T - 1), rate(s)), r"\tau_{{{0}}}", "sum of the rates still to come at iterate u"
)
rate_cost = define(
    "rate_cost",
    [steepness],
    over(t, rate(t) ** 2 * Power(1 + to_come(t + 1), -steepness)),
    r"\mathrm{{cost}}({0})",
    "noise left by the rates, if a step's noise fades as this power of τ",
)
least_cost = define(
    "least_cost",
    [power],
    (power + 1) ** 2 * (Power(1 + to_come(0), 1 / (power + 1)) - 1) ** 2 / T,
    r"\mathrm{{least}}({0})",
    "bound on the cost of all rates with this sum, which a decay of this power nears",
)

# The layer is at least twice as wide as the number of modes that the run learns.
WIDE = le(2 * Power(2 * (1 + to_come(0)), 1 / a), M)


def decays_as(exponent: Term) -> Term:
    """The rate falls as this power of the steps left, counted to 1/h steps past the end."""
    return every(t, eq(rate(t), (exponent + 1) * pace * Power(1 + pace * (T - t), exponent)))


def power_schedule(exponent: Term) -> tuple[Term, Term]:
    return lt(0, pace), decays_as(exponent)
