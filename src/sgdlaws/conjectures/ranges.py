"""The range of each parameter: what the conjecture states, and where the search looks if it states none."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy

from sgdlaws.conjectures import symbols
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.validation.limits import MAX_BITS, MAX_FEATURES, MAX_SCALE_STEPS


@dataclass(frozen=True)
class Range:
    low: float  # the search draws from low..high
    high: float
    least: float  # and the conjecture speaks of least..most
    most: float
    whole: bool = False
    origin: float = 0  # draws are uniform in the logarithm of the distance from here

    def at(self, share: float) -> Any:
        if share <= 0 or share >= 1 or self.low == self.high:
            value = self.low if share <= 0 else self.high
        else:
            far = self.high - self.origin
            near = self.low - self.origin or far * 1e-6
            value = min(max(self.origin + near * (far / near) ** share, self.low), self.high)
        return round(value) if self.whole else float(value)

    def share(self, value: float) -> float:
        far = self.high - self.origin
        near = self.low - self.origin or far * 1e-6
        if not self.low < value < self.high:
            return float(value > self.low)
        return max(math.log((value - self.origin) / near) / math.log(far / near), 0)

    def allows(self, value: float) -> bool:
        slop = 0 if self.whole else 1e-14 * abs(value)  # an eigenvalue or a norm is computed
        return self.least - slop <= value <= self.most + slop

    def capped(self, high: float) -> "Range":
        return replace(self, high=max(min(self.high, high), self.low))


_EXPONENT = Range(1.05, 4, 1 + 1e-9, 20, origin=1)
_BITS = Range(1, 11, 1, MAX_BITS, whole=True)
DEFAULTS = {
    "M": Range(1, 64, 1, MAX_FEATURES, whole=True),
    "T": Range(1, 10**4, 1, MAX_SCALE_STEPS, whole=True),
    "B": Range(1, 64, 1, 10**12, whole=True),
    "s": Range(0, MAX_SCALE_STEPS, 0, MAX_SCALE_STEPS, whole=True, origin=-1),
    "eta": Range(1e-5, 4, 1e-100, 1e100),  # until one is stated, this range is of η·λ_max
    "label_noise": Range(0, 100, 0, 1e50),
    "lam_max": Range(0.01, 100, 1e-30, 1e30),
    "norm2": Range(0, 100, 0, 1e50),
    "a": _EXPONENT,
    "b": _EXPONENT,
    "decay": Range(0, 0.999, 0, 1 - 1e-12),
    "p_f": _BITS,
    "p_b": _BITS,
}
_NEEDS = {"p_f": {"forward", "cross", "rounding"}, "p_b": {"backward", "cross", "rounding"}}


def _name_of(key: Any) -> str | None:
    if isinstance(key, sympy.Symbol):
        name = "label_noise" if key.name == "sigma^2" else key.name
        return name if name in DEFAULTS else None
    return "lam_max" if key == symbols.lam_max else "norm2" if key == symbols.norm2 else None


def _stated(name: str, usual: Range, least: float | None, most: float | None) -> Range:
    """A stated end is searched. The other moves out of its way, if it is not stated too."""
    room = 2 if name in ("a", "b", "p_f", "p_b") else 10 if name in ("M", "B") else 100
    if least is not None and least <= usual.least and not usual.whole and usual.least:
        least = None  # such as η > 0 or a > 1, which no experiment can reach
    floor = usual.least if least is None else max(least, usual.least)
    ceiling = usual.most if most is None else min(most, usual.most)
    if usual.whole:
        floor, ceiling = math.ceil(floor), math.floor(ceiling)
    high = min(max(usual.high, floor * room), ceiling) if most is None else ceiling
    low = min(usual.low, usual.origin + (high - usual.origin) / room) if least is None else floor
    if name == "eta" and (least is None or most is None):
        low, high = (high * 1e-6, high) if least is None else (low, low * 1e6)
    return replace(usual, low=max(low, floor), high=high, least=floor, most=ceiling)


def _ends(name: str, value: Any) -> tuple[float, float]:
    field, usual = f"over[{name}]", DEFAULTS[name]
    ends = list(value) if isinstance(value, tuple | list) else [value, value]
    numbers = [symbols.expression(field, end) for end in ends]
    if len(ends) != 2 or not all(getattr(end, "is_comparable", False) for end in numbers):
        raise InputError(field, "must be a number or a pair of numbers; put a relation in `given`")
    low, high = (int(end) if end.is_Integer else float(end) for end in numbers)
    if low > high:
        raise InputError(field, f"runs backwards, from {low:g} to {high:g}")
    if low < math.floor(usual.least) or high < usual.least or high > usual.most:
        raise InputError(field, f"must lie between {usual.least:.10g} and {usual.most:.12g}")
    if usual.whole and math.ceil(low) > high:
        raise InputError(field, "holds no whole number")
    return low, high


def ranges_of(over: Any, given: tuple[Any, ...], names: set[str]) -> dict[str, Range]:
    """A range for each parameter. A pass that is not rounded has none."""
    if not isinstance(over, Mapping):
        raise InputError("over", "must be a dict, such as {T: (1, 1000)}")
    lows: dict[str, list[float]] = {}
    highs: dict[str, list[float]] = {}
    exact = set()
    for key, value in over.items():
        if (name := _name_of(key)) is None:
            raise InputError("over", f"its keys are the symbols {', '.join(DEFAULTS)}, sigma2; not {key!r}")
        if value is None and name in _NEEDS and name not in names:
            exact.add(name)
        else:
            lows[name], highs[name] = ([end] for end in _ends(name, value))
    for condition in given:
        relation = condition.canonical if condition.is_Relational else None
        if relation is None or not relation.rhs.is_comparable or (name := _name_of(relation.lhs)) is None:
            continue
        if relation.rel_op in (">", ">=", "==") and str(relation.lhs) != "sigma^2":
            lows.setdefault(name, []).append(float(relation.rhs))
        if relation.rel_op in ("<", "<=", "=="):
            highs.setdefault(name, []).append(float(relation.rhs))

    ranges = dict(DEFAULTS)
    for name in (*lows, *highs):
        least, most = max(lows.get(name, ()), default=None), min(highs.get(name, ()), default=None)
        if least is not None or most is not None:
            ranges[name] = _stated(name, DEFAULTS[name], least, most)
    named = names | set(lows) | set(highs)
    if "B" not in named:
        ranges["B"] = Range(1, 1, 1, 1, whole=True)
    for bits, terms in _NEEDS.items():
        if bits in exact or named.isdisjoint({bits, *terms}):
            del ranges[bits]
    return ranges
