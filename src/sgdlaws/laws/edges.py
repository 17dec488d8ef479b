"""Where the table of rates ends: steep targets, and the feedback loop of the two roundings."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sgdlaws.derivations.model import leading
from sgdlaws.derivations.model.mode_sums import k
from sgdlaws.laws.predictions import (
    experiment_at,
    modes_learned,
    power_law_of,
    prefactor_of,
    symbols_of,
    value_of,
)
from sgdlaws.laws.runs import along_run
from sgdlaws.sim.experiments import Experiment, InputError
from sgdlaws.sim.moments import risk
from sgdlaws.sim.numerics.arithmetic import Array

_WIDE = {"features": 2**60, "noise": 0, "backward_bits": None}
_WHOLE_BATCH = 10**30  # leaves the mean path alone


def _steep_target(a: float, b: float, modes: float) -> dict[str, float]:
    last = experiment_at(modes, a=a, b=b, output="last", **_WIDE)
    average, exact = last.with_(output="uniform", forward_bits=None), risk(last, method="leap")
    # The last iterate's forward term is a known multiple of the squared norm.
    multiple = prefactor_of(leading.laws("last")["forward"]["learned"], symbols_of(last))
    return {
        "bias of the last iterate": exact.bias,
        "bias of the average": risk(average, method="leap").bias,
        "mean path of the average": risk(average.with_(batch=_WHOLE_BATCH), method="leap").bias,
        "learned norm": exact.forward / multiple,
    }


def steep_targets(a: float, b: float, ks: Iterable[float]) -> dict[str, Array]:
    """The quantities that a steep target changes, at each k, for any b. There is no label noise."""
    rows = [_steep_target(a, b, each) for each in ks]
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def powers_against_b(a: float, bs: Iterable[float], modes: float = 1e6) -> dict[str, Array]:
    """The power of k in each of those, measured between `modes` and twice as many, for each b."""
    rows = [steep_targets(a, b, (modes, 2 * modes)) for b in bs]
    return {name: np.array([math.log2(row[name][1] / row[name][0]) for row in rows]) for name in rows[0]}


def saturated_powers(a: float, bs: Iterable[float]) -> dict[str, Array]:
    """What those should be. Each follows the table until the first modes, or their feedback, take over."""
    b = np.array(list(bs), dtype=float)
    return {
        "bias of the last iterate": 1 - np.minimum(b, 2 * a),
        "bias of the average": 1 - np.minimum(b, 2 * a),
        "mean path of the average": 1 - np.minimum(b, 2 * a + 1),
        "learned norm": 1 + a - np.minimum(b, a + 1),
    }


def logarithms(a: float, ks: Iterable[float]) -> dict[str, Array]:
    """Two quantities that should each be ln k plus a constant."""
    modes = np.array(list(ks), dtype=float)
    mean_path = steep_targets(a, 2 * a + 1, modes)["mean path of the average"]
    return {
        "learned norm at b = a + 1": steep_targets(a, a + 1, modes)["learned norm"],
        "k²ᵃ × mean path of the average at b = 2a + 1": mean_path * modes ** (2 * a),
    }


@dataclass(frozen=True)
class Growth:
    """The cross term as the loop of the two roundings takes hold."""

    g: Array  # ρ_f ρ_b (η/B) k^a / M
    e_folds: Array  # the derived constant times g
    k: Array
    ratio: Array  # of the exact cross term to its laws of first order

    @property
    def slopes(self) -> Array:
        """d ln(ratio) / dg, which tends to `constant`."""
        return np.asarray(np.gradient(np.log(self.ratio), self.g))

    @property
    def constant(self) -> float:
        return float(self.e_folds[0] / self.g[0])


def cross_growth(experiment: Experiment, e_folds: Iterable[float]) -> Growth:
    """Run until the squared norm should have grown by each number of `e_folds`."""
    values, a = symbols_of(experiment), power_law_of(experiment)[0].a
    if not (per_time := value_of(leading.LOOP, values | {k: 1.0})):
        raise InputError("training", "there is no cross term unless both passes are rounded")
    run = along_run(experiment, [(each / per_time) ** (1 / a) for each in e_folds], ["cross"])
    g = float(leading.LOOP.rate.xreplace(values)) * (run.k / modes_learned(experiment)) ** a
    return Growth(g, per_time * run.k**a, run.k, run.ratios["cross"])
