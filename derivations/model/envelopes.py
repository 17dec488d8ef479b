"""Closed forms above and below the sums over the modes of a power law.

A sum has a *head*, the modes that the run has learned, and a *tail*, those that it has not. On each, its
terms are nearly a power of m, and so it is nearly an integral.
"""

import sympy as sp

from sgdlaws.derivations.kernel.terms import Max, Min, Power, Term
from sgdlaws.derivations.model.power_law import a, b, learned_modes, omega
from sgdlaws.derivations.model.process import eta
from sgdlaws.derivations.quantity import Quantity, define
from sgdlaws.derivations.tactics import power_sums
from sgdlaws.derivations.tactics.writing import B, M, T

q = sp.Symbol("q", real=True)  # the power of k in a sum
y = sp.Symbol("y", real=True)  # a sum of rates, which learns y^(1/a) modes
w = sp.Symbol("w", real=True)  # a number of steps, which need not be whole
k = learned_modes()
NORM_POWER = 1 + a - b


def _bound(name: str, side: str, arguments: list[Term], body: Term, latex: str, meaning: str) -> Quantity:
    sign = "+" if side == "upper" else "-"
    listed = ",".join(f"{{{place}}}" for place in range(len(arguments)))
    written = f"{latex}^{sign}" + (f"({listed})" if arguments else "")
    return define(f"{name}_{side}", arguments, body, written, f"{side} bound on {meaning}")


def upper(name: str, arguments: list[Term], body: Term, latex: str, meaning: str) -> Quantity:
    return _bound(name, "upper", arguments, body, latex, meaning)


def lower(name: str, arguments: list[Term], body: Term, latex: str, meaning: str) -> Quantity:
    return _bound(name, "lower", arguments, body, latex, meaning)


# --- Sums of powers.
_HEAD, _TAIL = r"\mathrm{{head}}", r"\mathrm{{tail}}"
head_most = upper("head", [q], power_sums.head_at_most(k, q), _HEAD, "Σ m^(q−1) over the learned modes")
tail_most = upper("tail", [q], power_sums.tail_at_most(k, M, q), _TAIL, "Σ m^(−q−1) over the others")
head_least = lower(
    "head",
    [q, y],
    Max(0, power_sums.head_at_least(Min(M, Power(y / omega, 1 / a)), q, a)),
    _HEAD,
    "Σ m^(q−1) (1 − 1/yμ) where that is positive",
)
tail_least = lower(
    "tail",
    [q, y],
    Max(0, power_sums.tail_at_least(Power(omega * y, 1 / a) + 1, M + 1, q, a)),
    _TAIL,
    "Σ m^(−q−1) (1 − yμ) where that is positive",
)

# --- The learned share λ², summed with the weight m^(q−1): after w steps, and over all the steps before.
_LEARNED, _AVERAGED, _RATES = "S", r"\bar S", eta * w
learned_most = upper(
    "learned",
    [q],
    omega**2 * (head_most(q) + Power(k, a) ** 2 * tail_most(2 * a - q)),
    _LEARNED,
    "Σ m^(q−1) λ² at the end",
)
averaged_most = upper(
    "averaged",
    [q],
    omega**2 * (head_most(q) + Power(k, a) ** 2 * tail_most(2 * a - q) / 3),
    _AVERAGED,
    "the time average of Σ m^(q−1) λ²",
)
learned_least = lower(
    "learned",
    [q, w],
    (head_least(q, 4 * _RATES / 3) + _RATES**2 * tail_least(2 * a - q, _RATES)) / omega**2,
    _LEARNED,
    "Σ m^(q−1) λ² after w steps",
)
averaged_least = lower(
    "averaged",
    [q, w],
    (head_least(q, 2 * _RATES / 3) + _RATES**2 * tail_least(2 * a - q, 3 * _RATES / 4) / 3) / omega**2,
    _AVERAGED,
    "the average of Σ m^(q−1) λ² over w steps",
)

# --- The risk of the mean path: its tail lasts, and its head fades.
lasting_risk = upper("r_tail", [], omega * tail_most(b - 1), r"r_\mathrm{{tail}}", "the tail's risk")
fading_risk = upper(
    "r_head",
    [],
    omega**2 * head_most(NORM_POWER) / (2 - eta * omega) / (eta * T),
    r"r_\mathrm{{head}}",
    "the time average of the head's risk",
)
final_risk = lower("r_final", [], tail_least(b - 1, 2 * eta * T) / omega, r"\bar r_T", "the final r̄")
early_risk = lower(
    "r_early",
    [w],
    head_least(NORM_POWER, 2 * _RATES) / (2 * eta * omega**2),
    r"r_\mathrm{{early}}",
    "what r̄ has above its final value, summed over w steps",
)

# --- The fluctuation that steady noise leaves in the weights.
settled = upper("h", [], eta / B / (2 - eta * omega), "h", "a mode's fluctuation per unit of shaped noise")
spread_most = upper(
    "spread",
    [],
    settled() * k + omega * eta / B * Power(k, a) * tail_most(a - 1),
    r"\Phi",
    "the total fluctuation per unit of shaped noise",
)
spread_least = lower(
    "spread", [w], eta / (2 * B) * head_least(1, 5 * _RATES), r"\Phi", "the same after w steps"
)
slow_modes = lower(
    "slow",
    [],
    Max(0, M - k - 2 * omega * Power(k, a) * tail_most(a - 1)),
    "M",
    "how many modes forget nothing during the run",
)
