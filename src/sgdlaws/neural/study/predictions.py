"""What the theory predicts for each arm, and the rule that turns the runs into a verdict.

A prediction is a statistic of one seed's runs, and a range for its mean. The runs of a seed share their start
and their batches, so the statistic is paired. Its interval is Student's over the seeds, on logarithms for a
ratio. The prediction holds if the interval is inside the range, fails if it is outside, and is otherwise
inconclusive.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from sgdlaws.neural.study.design import ARMS, OUTPUTS
from sgdlaws.neural.study.table import Row
from sgdlaws.series.intervals import interval
from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.moments import risk

SLACK = 1.25  # a predicted number stands for the range within this factor of it

Verdict = Literal["holds", "fails", "inconclusive"]
Runs = Mapping[tuple[str, str], Row]  # one seed's, by arm and output


@dataclass(frozen=True)
class Prediction:
    topic: str
    claim: str
    statistic: str
    measure: Callable[[Runs], float]
    low: float
    high: float = math.inf
    is_ratio: bool = True


@dataclass(frozen=True)
class Finding:
    network: str
    claim: str
    seeds: int
    mean: float
    low: float
    high: float
    verdict: Verdict


def _over(top: float, bottom: float) -> float:
    return top / bottom if bottom else math.nan


def _ratio(top: str, bottom: str, output: str) -> Callable[[Runs], float]:
    return lambda runs: _over(runs[top, output].cost, runs[bottom, output].cost)


def _ratio_of(top: Callable[[Runs], float], bottom: Callable[[Runs], float]) -> Callable[[Runs], float]:
    return lambda runs: _over(top(runs), bottom(runs))


def _per_bit(name: str, output: str, few: int, many: int) -> Prediction:
    fall = _ratio(f"{name} {few}", f"{name} {many}", output)
    return Prediction(
        "how many",
        f"From {few} to {many} bits the {name} cost falls by 4 a bit ({output})",
        "factor a bit",
        lambda runs: math.pow(fall(runs), 1 / (many - few)),
        4 / SLACK,
        4 * SLACK,
    )


def _adds_up(output: str) -> Prediction:
    def measure(runs: Runs) -> float:
        apart = runs["forward 4", output].cost + runs["backward 4", output].cost
        return _over(runs["both 4", output].cost, apart)

    claim = f"The costs of the two passes add ({output})"
    return Prediction("where", claim, "both / (forward + backward)", measure, 1 / SLACK, SLACK)


def _raises_the_loss(name: str, output: str) -> Prediction:
    return Prediction(
        "loss",
        f"Two {name} bits raise the held-out loss ({output})",
        "rounded − unrounded",
        lambda runs: runs[f"{name} 2", output].loss - runs["exact", output].loss,
        0,
        is_ratio=False,
    )


_PASSES = ("forward", "backward")
PREDICTIONS = (
    Prediction(
        "where",
        "Backward rounding costs the average more than forward",
        "backward / forward",
        _ratio("backward 4", "forward 4", "uniform"),
        1,
    ),
    Prediction(
        "where",
        "Forward rounding costs the last iterate more, if b < a",
        "forward / backward",
        _ratio("forward 4", "backward 4", "last"),
        1,
    ),
    Prediction(
        "where",
        "Averaging removes more of the forward cost than of the backward",
        "backward / forward, uniform over last",
        _ratio_of(_ratio("backward 4", "forward 4", "uniform"), _ratio("backward 4", "forward 4", "last")),
        1,
    ),
    *(_adds_up(output) for output in OUTPUTS),
    *(_per_bit(name, output, *bits) for bits in ((2, 4), (4, 8)) for name in _PASSES for output in OUTPUTS),
    Prediction(
        "when",
        "Late bits matter more to the last iterate",
        "late / early",
        _ratio("late", "early", "last"),
        1,
    ),
    Prediction(
        "when", "Early bits matter more to the average", "early / late", _ratio("early", "late", "uniform"), 1
    ),
    Prediction(
        "when",
        "A decaying rate shifts the last iterate's cost earlier",
        "early / late, decaying over constant",
        _ratio_of(_ratio("early, decay", "late, decay", "last"), _ratio("early", "late", "last")),
        1,
    ),
    Prediction(
        "when",
        "Under decay, early bits matter more to the last iterate",
        "early / late",
        _ratio("early, decay", "late, decay", "last"),
        1,
    ),
    *(_raises_the_loss(name, output) for name in _PASSES for output in OUTPUTS),
)


def verdict(prediction: Prediction, low: float, high: float) -> Verdict:
    if prediction.low < low and high < prediction.high:
        return "holds"
    return "fails" if high < prediction.low or prediction.high < low else "inconclusive"


def findings(rows: Iterable[Row]) -> list[Finding]:
    """A finding for each network and each prediction whose arms were run."""
    networks: dict[str, dict[int, dict[tuple[str, str], Row]]] = {}
    for row in rows:
        networks.setdefault(row.network, {}).setdefault(row.seed, {})[row.arm, row.output] = row
    found = []
    for prediction in PREDICTIONS:
        for network, seeds in networks.items():
            try:
                values = [prediction.measure(runs) for runs in seeds.values()]
            except KeyError:
                continue
            mean, low, high = interval(values, prediction.is_ratio)
            outcome = verdict(prediction, low, high)
            found.append(Finding(network, prediction.claim, len(values), mean, low, high, outcome))
    return found


def on_the_linear_model(experiment: Experiment) -> dict[str, float]:
    """The exact value of each prediction's statistic, with the rounding variance as the cost."""
    runs = {}
    for name, arm in ARMS.items():
        for output in OUTPUTS:
            exact = risk(arm.applied_to(experiment).with_(output=output))
            runs[name, output] = Row("linear", 0, name, output, exact.total, math.nan, exact.rounding)
    return {prediction.claim: prediction.measure(runs) for prediction in PREDICTIONS}
