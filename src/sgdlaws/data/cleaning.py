"""From a table as it was saved to centred rows with an invertible covariance. Every change is reported."""

import re
from dataclasses import dataclass

import numpy as np

from sgdlaws.data.columns import Dropped, Table, listed, plain, shortened
from sgdlaws.data.limits import LEAST_ROWS, MAX_EXPERIMENT_FEATURES
from sgdlaws.data.options import Options
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.numerics.arithmetic import Array

# A column is collinear if the earlier ones leave less than this share of its variance. That catches a sum
# that was saved to six digits, and leaves correlations that an experiment accepts.
_COLLINEAR, _LEAST_EIGENVALUE = 1e-10, 2e-11
_ROUNDOFF = 4 * np.finfo(float).eps
_INDEX_NAME = re.compile(r"(.*[ _.])?(id|idx|index)|row|#|no\.?|nr\.?|unnamed: \d+")
# What pandas, readr and R call row names that were saved and read back. These may repeat.
_ROW_NAMES = re.compile(r"unnamed: 0(\.\d+)?|\.\.\.1|row[ _.]?names?")
_LEAST_RUN = 8  # fewer rows could count upwards by chance
# Standard deviations that an experiment can hold, and a ratio of them that is worth a warning.
_SCALES, _WIDEST_RATIO, _UNEVEN = (1e-20, 1e20), 1e10, 100
_WHY = {
    "asked": "as asked",
    "index": "as an index, which --keep would keep",
    "constant": "as constant",
    "copy of the target": "as a copy of the target, perhaps in other units",
    "collinear": "as collinear with other columns",
}


@dataclass(frozen=True)
class Cleaned:
    """Centred columns. The first `modelled` are the experiment's; the spectrum is that of them all."""

    features: Array
    labels: Array | None
    names: tuple[str, ...]
    modelled: int
    dropped: tuple[Dropped, ...]
    notes: tuple[str, ...]


def clean(table: Table, options: Options) -> Cleaned:
    rows, names = len(table.features), table.names
    if rows < LEAST_ROWS:
        raise InputError(
            table.source, f"has {rows} row{'s' * (rows != 1)} of data, and a fit needs {LEAST_ROWS}"
        )
    centred, deviations = _centre(table.features)
    reasons = {n: "constant" for n in range(len(names)) if not deviations[n]}
    reasons |= {
        n: "index"
        for n, name in enumerate(names)
        if n not in table.kept and _is_index(name, table.features[:, n])
    }
    units = np.where(deviations > 0, deviations, 1)
    labels = _centred_labels(table)
    if labels is not None:
        correlations = (labels / labels.std()) @ centred / units / rows
        copies = np.flatnonzero(1 - correlations**2 < _COLLINEAR)
        reasons |= dict.fromkeys(copies.tolist(), "copy of the target")
    usable = [n for n in range(len(names)) if n not in reasons]
    if not usable:
        gone = [*(f"{each.column}: {each.reason}" for each in table.dropped)]
        gone += [f"{names[n]}: {reason}" for n, reason in reasons.items()]
        raise InputError(
            table.source, "has no column left to be a feature" + (f" ({listed(gone)})" if gone else "")
        )

    notes: list[str] = []
    if usable[0] == 0 and 0 not in table.kept and _may_name_rows(names[0], table.features[:, 0]):
        first = shortened(names[0])
        notes.append(f"Each row has its own whole number in {first}. If it only names the rows, --drop it.")
    chosen, surplus, spread = usable, [], float(np.ptp(np.log10(deviations[usable])))
    if labels is not None:
        # With the columns at one scale, the triangle of a QR factorisation has all their correlations.
        triangle = np.asarray(np.linalg.qr(centred[:, usable] / (units[usable] * rows**0.5), mode="r"))
        places, spare, why = _choose(triangle, rows, options.features)
        chosen, surplus = [usable[n] for n in places], [usable[n] for n in spare]
        reasons |= dict.fromkeys(set(usable) - set(chosen), "collinear") | dict.fromkeys(surplus, "surplus")
        if surplus:
            notes.append(
                f"The experiment has the first {len(chosen):,} of {len(chosen) + len(surplus):,} columns, "
                f"{why}. What the others explain counts as noise. The exponents are of them all."
            )
        spread = max(spread, float(np.log10(np.linalg.cond(triangle[:, places] * units[chosen]))))
    elif options.features is not None:
        raise InputError("features", "is the size of an experiment, and that needs a target")

    order = chosen + surplus
    scaled, remark = _scaling(deviations[order], [names[n] for n in order], spread, options.standardise)
    features = np.ascontiguousarray(centred[:, order])
    if scaled:
        features /= deviations[order]
    dropped = (*table.dropped, *(Dropped(names[n], reason) for n, reason in sorted(reasons.items())))
    centring = (
        "The data is centred: each column's mean is subtracted, as if the model had an exact intercept."
    )
    notes = [*table.notes, centring, *remark, *_describe(dropped), *notes]
    return Cleaned(features, labels, tuple(names[n] for n in order), len(chosen), dropped, tuple(notes))


def _centre(values: Array) -> tuple[Array, Array]:
    """Centred columns and their standard deviations, which are 0 for those that vary by roundoff at most."""
    centred = np.array(values, order="F")  # one layout, so that sums are the same from every kind of file
    centred -= values[0]  # this is exact under a huge offset, where a mean would not be
    centred -= centred.mean(axis=0)
    deviations = np.zeros(values.shape[1])
    for n, column in enumerate(centred.T):
        if (reach := np.abs(column).max()) > _ROUNDOFF * abs(values[0, n]):
            deviations[n] = reach * (column / reach).std()  # the squares themselves may underflow
    return centred, deviations


def _centred_labels(table: Table) -> Array | None:
    if table.labels is None:
        return None
    centred, (deviation,) = _centre(table.labels[:, None])
    name = shortened(table.target or "")
    if not deviation:
        raise InputError(
            "target", f"{name} is {table.labels[0]:g} in every row, so there is nothing to learn"
        )
    if not _SCALES[0] <= deviation <= _SCALES[1]:
        raise InputError(
            "target", f"{name} has the standard deviation {deviation:.3g}; rescale it to nearer 1"
        )
    return centred[:, 0]


def _is_index(name: str, values: Array) -> bool:
    """Whole numbers that count the rows, or that are all different under a name such as "id"."""
    if _ROW_NAMES.fullmatch(plain(name)):
        return True
    if values[0] % 1 or (values % 1).any():
        return False
    if _INDEX_NAME.fullmatch(plain(name)):
        return len(np.unique(values)) == len(values)
    return len(values) >= _LEAST_RUN and bool((np.diff(values) == 1).all())


def _may_name_rows(name: str, values: Array) -> bool:
    """Row numbers that are out of order, and have no header or an ordinary one, look like a feature."""
    telling = len(values) >= _LEAST_RUN or name in ("column 1", "X")
    return telling and not (values % 1).any() and len(np.unique(values)) == len(values)


def _choose(columns: Array, rows: int, asked: int | None) -> tuple[list[int], list[int], str]:
    """The columns of the experiment, those that there is no room for, and why not. The labels have no say."""
    most, why = (asked, "as asked") if asked else (MAX_EXPERIMENT_FEATURES, "which is the limit")
    chosen = _independent(columns, most)
    if len(chosen) >= rows - 1:
        most = (rows - 1) // 2
        chosen, why = chosen[:most], f"since with only {rows:,} rows all of them would fit any labels exactly"
    surplus = list(range(chosen[-1] + 1, columns.shape[1])) if len(chosen) == most else []
    # Columns can be nearly dependent together although no one of them is, on those before it.
    while True:
        eigenvalues, vectors = np.linalg.eigh(columns[:, chosen].T @ columns[:, chosen])
        weak = vectors[:, eigenvalues < _LEAST_EIGENVALUE]
        if not weak.size:
            return chosen, surplus, why
        worst = set(np.abs(weak).argmax(axis=0).tolist())
        chosen = [n for place, n in enumerate(chosen) if place not in worst]


def _independent(columns: Array, most: int) -> list[int]:
    """In order, the unit columns that add a direction to those before them."""
    basis, chosen = np.empty((min(most, *columns.shape), len(columns))), list[int]()
    for n, rest in enumerate(columns.T):
        if len(chosen) == len(basis):
            break
        known = basis[: len(chosen)]
        for _ in range(2):  # once leaves too much roundoff
            rest = rest - (known @ rest) @ known
        if (share := rest @ rest) > _COLLINEAR:
            basis[len(chosen)] = rest / share**0.5
            chosen.append(n)
    return chosen


def _scaling(deviations: Array, names: list[str], decades: float, asked: bool) -> tuple[bool, list[str]]:
    """Whether to standardise, and what to say. The roots of the eigenvalues span so many `decades`."""
    least, most = deviations.argmin(), deviations.argmax()
    span = (
        f"The standard deviations run from {deviations[least]:.3g} ({shortened(names[least])}) "
        f"to {deviations[most]:.3g} ({shortened(names[most])})"
    )
    if asked:
        return True, ["Each feature is divided by its standard deviation."]
    if decades > np.log10(_WIDEST_RATIO) or deviations[least] < _SCALES[0] or deviations[most] > _SCALES[1]:
        return True, [f"{span}, which is too extreme to compute with. So each feature is divided by its own."]
    if deviations[most] > _UNEVEN * deviations[least]:
        return False, [
            f"{span}. SGD will hardly learn the small ones; --standardise gives them all one scale."
        ]
    return False, []


def _describe(dropped: tuple[Dropped, ...]) -> list[str]:
    groups = {why: [each.column for each in dropped if each.reason == reason] for reason, why in _WHY.items()}
    return [f"Dropped {why}: {listed(names)}." for why, names in groups.items() if names]
