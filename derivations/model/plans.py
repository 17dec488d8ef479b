"""The constants of the scaling laws: what a plan attains, and what no plan can beat.

Both are written in x, a number of modes. A plan sets out to learn x of them, and its error is a constant
times x^(1−b). A limit says that the budget cannot pay for learning more than x.
"""

from functools import reduce

import sympy as sp

from sgdlaws.derivations.kernel import Parameter
from sgdlaws.derivations.kernel.terms import Log, Max, Min, Power, Term
from sgdlaws.derivations.model.envelopes import NORM_POWER
from sgdlaws.derivations.model.power_law import a, approximation, b, omega, rho_b, rho_f
from sgdlaws.derivations.model.rates import LAST_OUTPUT, UNIFORM_OUTPUT, Output
from sgdlaws.derivations.quantity import UNROUNDED, define, phi, psi, sigma
from sgdlaws.derivations.tactics import eq, le, lt
from sgdlaws.derivations.tactics.writing import M

Q = sp.Rational
budget = Parameter("budget", real=True)  # the most that a run may cost
label_noise = Parameter("label_noise", real=True)  # the variance of the labels' own noise
x, y, z = sp.symbols("x y z", real=True)

# The approximation error of the rotated layer when d is infinite: see the claim rate-approximation.
APPROXIMATION = le(Power(M + 1, 1 - b) / omega / (b - 1), approximation, omega * Power(M, 1 - b) / (b - 1))
RESIDUAL = eq(sigma**2, label_noise + approximation)
NOISY_LABELS = lt(0, label_noise)
PROBLEM = (APPROXIMATION, RESIDUAL, NOISY_LABELS)

# --- Plans.
NEARLY_ALL = Q(9, 10)  # of the budget that a plan spends, and of x^a that its rates add up to
trace_bound = define("trace_bound", [], omega**2 * a / (a - 1), r"\bar\tau", "bound on ω tr K at any width")
safe_share = define(
    "delta",
    [],
    8 / trace_bound() / (trace_bound() + 42),
    r"\delta",
    "the η/B up to which the gain is at most ½",
)
SHARE = NEARLY_ALL / 2 * safe_share()  # of the budget, if the width may be twice what it should
planned_modes = define(
    "x_plan",
    [y, z],
    Power(SHARE * y, 1 / z),
    r"x^+({0},{1})",
    "the modes that a budget y learns, if x cost x^z",
)


def sum_constant(rise: Term, fall: Term) -> Term:
    """A sum over the modes is at most this times its power of k, if its head rises and its tail falls so."""
    return 2 + 1 / sp.S(rise) + 1 / sp.S(fall)


def learned_constant(power: Term) -> Term:
    return omega**2 * sum_constant(power, 2 * a - power)


MEAN_CONSTANT = omega**3 * sum_constant(NORM_POWER + a, b - 1)
path_constant = define(
    "c_path",
    [],
    omega**2 * sum_constant(NORM_POWER, b - 1),
    r"c_r",
    "the mean path's average risk, over k^(1−b)",
)
GAIN_CONSTANTS = {
    UNIFORM_OUTPUT: (learned_constant(1), learned_constant(1 + a)),
    LAST_OUTPUT: (trace_bound(), omega * (2 + 1 / (a - 1))),
}
PATH_COUNTS = {UNIFORM_OUTPUT: 2, LAST_OUTPUT: 6}  # how many times the mean path's risk counts as noise


def noise_constant(output: Output, path: Term) -> Term:
    """All the noise times all the gain, if each tabled rate is at most 1 and the mean path adds `path`."""
    shaped, flat = GAIN_CONSTANTS[output]
    forward = Q(7, 25) * phi**2 * trace_bound() * learned_constant(NORM_POWER)
    noise = label_noise + omega / (b - 1) + path + forward
    return noise * (shaped + Q(7, 50) * psi**2 * trace_bound() * flat)


PLAN_CONSTANTS = {
    output: define(
        f"c_{output.name}",
        [z],
        (omega / (b - 1) + MEAN_CONSTANT + 2 * safe_share() * noise_constant(output, z)) / NEARLY_ALL,
        rf"c^+_\mathrm{{{{{output.name}}}}}({{0}})",
        f"a plan's error over x^(1−b) for {output.title}, where the mean path adds z to the noise",
    )
    for output in (UNIFORM_OUTPUT, LAST_OUTPUT)
}


def promised(output: Output, modes: Term, run: Term) -> Term:
    """The most error of a plan that learns these modes."""
    error = Power(modes, 1 - b)
    return PLAN_CONSTANTS[output](PATH_COUNTS[output] * path_constant() / NEARLY_ALL * error, run=run) * error


allowed_folds = define(
    "folds_allowed",
    [],
    1 + Min(a - b, b - 1) * Log(SHARE * budget) / (4 * a),
    r"\Theta^*",
    "the e-folds of growth that the best plan allows",
)

# --- Limits.
EXACT_COST, BACKWARD_COST = 1 + Max(a, b), a + b  # x modes cost x to these powers
LIMIT_CONSTANT = 1 / (3 * omega) / (b - 1)
limit_scale = define(
    "c_limit", [], omega**2 * Max(1, 23 / label_noise), "c^-", "by how much a limit multiplies the budget"
)
last_scale = define(
    "c_limit_last",
    [],
    Max(1, 12 * omega**3 / (b - 1) / label_noise),
    r"c^-_\mathrm{{last}}",
    "the same for the last iterate",
)
forward_scale = define(
    "c_limit_forward",
    [],
    50 * omega**5 * NORM_POWER * (9 * omega**2 * Power(2, a)) ** 3 / (b - 1),
    r"c^-_\mathrm{{f}}",
    "the same with forward rounding",
)
loop_scale = define(
    "c_limit_loop",
    [],
    480 * Power(2, a) * omega**6,
    r"c^-_\mathrm{{loop}}",
    "the same with both passes rounded",
)


def loop_folds(compute: Term) -> Term:
    """How many e-folds of growth it takes to spoil a run, up to a factor."""
    return Log(last_scale() * compute / (rho_f() * rho_b()))


def least_error(modes: Term) -> Term:
    """The error that is left if no mode past this number is worth learning."""
    return LIMIT_CONSTANT * Power(1 + modes, 1 - b)


def limit_modes(cost_of_modes: Term, cost: Term) -> Term:
    return Power(cost_of_modes, 1 / cost)


# --- Where a limit passes a plan.
def margin(run: Term) -> Term:
    """A plan beats a limit once it has this many times the modes, and both have many."""
    return Q(11, 10) * Power(PLAN_CONSTANTS[UNIFORM_OUTPUT](1, run=run) / LIMIT_CONSTANT, 1 / (b - 1))


MANY_MODES = Power(
    2 * path_constant() / NEARLY_ALL, 1 / (b - 1)
)  # then the mean path adds under 1 to the noise
_AHEAD = Power(Power(margin(UNROUNDED), BACKWARD_COST) * limit_scale() / rho_b(), EXACT_COST)
passing = define(
    "passing",
    [],
    Power(_AHEAD / Power(SHARE, BACKWARD_COST), 1 / (BACKWARD_COST - EXACT_COST)),
    r"\mathcal{{C}}_\mathrm{{pass}}",
    "the compute from which the exact plan learns enough more modes than backward rounding allows",
)
# From these budgets on, the exact plan is ahead by the margin, it has many modes, and so has the limit.
CROSSOVERS = (
    passing(),
    Power(MANY_MODES, EXACT_COST) / SHARE,
    Power(10, BACKWARD_COST),
)
crossover = define(
    "crossover",
    [],
    reduce(Max, CROSSOVERS),
    r"\mathcal{{C}}^*",
    "the compute from which backward rounding provably costs more than exact arithmetic",
)
