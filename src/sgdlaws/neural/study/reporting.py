"""The study's tables, as cells of text and as Markdown."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from sgdlaws.neural.study.design import OUTPUTS
from sgdlaws.neural.study.predictions import PREDICTIONS, Finding, Prediction, findings
from sgdlaws.neural.study.table import Row
from sgdlaws.series.intervals import interval
from sgdlaws.sim.experiments import describe_bits

Cells = list[list[str]]  # the first line holds the headings

FORMATS = f"The precisions are {describe_bits(2)}, {describe_bits(4)} and {describe_bits(8)}."


def column(rows: Iterable[Row], network: str, arm: str, output: str, field: str = "cost") -> list[float]:
    """One field of one arm, seed by seed."""
    return [
        getattr(row, field) for row in rows if (row.network, row.arm, row.output) == (network, arm, output)
    ]


def verdict_cells(rows: Sequence[Row], topic: str | None = None) -> Cells:
    """Each prediction beside what each network did."""
    found = {(each.claim, each.network): each for each in findings(rows)}
    networks = _networks(rows)
    return [["prediction", "statistic", *networks]] + [
        [
            prediction.claim,
            f"{prediction.statistic} {_predicted(prediction)}",
            *(_finding(found[prediction.claim, network], prediction) for network in networks),
        ]
        for prediction in PREDICTIONS
        if topic in (None, prediction.topic)
    ]


def level_cells(rows: Sequence[Row]) -> Cells:
    """How good the unrounded networks are, and how large the costs are beside their loss."""
    cells = [["network", "output", "accuracy", "loss", "cost, FP4 forward", "cost, FP4 backward"]]
    for network in _networks(rows):
        for output in OUTPUTS:
            accuracy, loss = (
                np.mean(column(rows, network, "exact", output, f)) for f in ("accuracy", "loss")
            )
            costs = (interval(column(rows, network, arm, output))[0] for arm in ("forward 2", "backward 2"))
            cells.append([network, output, f"{accuracy:.1%}", f"{loss:.3f}", *(f"{c:.1e}" for c in costs)])
    return cells


def markdown(cells: Cells) -> str:
    lines = [cells[0], ["---"] * len(cells[0]), *cells[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _networks(rows: Iterable[Row]) -> list[str]:
    return list(dict.fromkeys(row.network for row in rows))


def _predicted(prediction: Prediction) -> str:
    low, high = prediction.low, prediction.high
    return f"> {low:g}" if high == math.inf else f"in [{low:g}, {high:g}]"


def _finding(finding: Finding, prediction: Prediction) -> str:
    spec = ".2f" if prediction.is_ratio else ".4f"
    mean, low, high = (format(value, spec) for value in (finding.mean, finding.low, finding.high))
    return f"{finding.verdict}: {mean} [{low}, {high}]"
