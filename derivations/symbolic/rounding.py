"""Stochastically rounded copies of a Gaussian vector, and the names of the integrals that they bring."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import cast

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, Mean
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import ONE, Entries, new_index
from sgdlaws.derivations.matrices.symbols import RandomVector, diag, is_matrix
from sgdlaws.derivations.model import grid
from sgdlaws.derivations.symbolic.draws import DRAWS, SERIAL, Draw, centred, declare, law
from sgdlaws.derivations.tactics import eq, lt
from sgdlaws.turns import TURN


@dataclass(frozen=True)
class _Copy:
    label: str
    variance: Term


_COPIES: dict[Term, _Copy] = {}


class RoundingMoment(sp.MatrixSymbol):
    """α, β or X. It equals no matrix that a reader happens to have given the same name."""


class Rounded(RandomVector):
    """A rounded copy of z. Given z, the errors in its entries are independent and have mean 0."""

    @property
    def variance(self) -> Term:
        """The random column s whose entry s_j is the variance of the error in z_j, given z."""
        return _COPIES[self].variance

    @property
    def alpha(self) -> Term:
        """The column α = E s."""
        return RoundingMoment(f"alpha{_COPIES[self].label}", self.rows, 1)

    @property
    def beta(self) -> Term:
        """The column β for which E z_j² s_j = α_j K_jj + β_j K_jj²."""
        return RoundingMoment(f"beta{_COPIES[self].label}", self.rows, 1)

    def error_given_parent(self) -> Term:
        """The rounding error while z is held fixed."""
        return centred(f"xi{_COPIES[self].label}", diag(self.variance), self.rows, {})

    def joint(self, other: "Rounded") -> Term:
        """The matrix X of E s_j s'_k, for another copy of z with the variances s'."""
        first, second = sorted((self, other), key=lambda copy: _COPIES[copy].label)
        labels = (_COPIES[copy].label for copy in (first, second))
        name = "X" if (pair := "".join(x.rpartition("^")[2] for x in labels)) == "bf" else f"X^{pair}"
        return RoundingMoment(name, self.rows, self.rows) if first == self else other.joint(self).T


@cache
def _rounding_noise(family: Term) -> tuple[Term, Term]:
    names = (f"xi#{next(SERIAL)}", f"saw#{next(SERIAL)}")
    outcomes = (grid.chance(grid.p, grid.x), grid.DOWN, grid.UP)
    return kernel.two_point_noise(
        names, family, grid.p, grid.x, outcomes, 4 * grid.RELATIVE**2, grid.fairness()
    )


def _copies_of(z: Term) -> list[Term]:
    return [copy for copy in _COPIES if DRAWS[copy].parent == z]


@TURN
def rounded(z: Term, label: str | None = None) -> Term:
    """A fresh stochastically rounded copy of a `gaussian` vector, at any precision.

    The label marks the copy and its moments: `rounded(z, "f")` is z^f, with α^f and β^f.
    """
    if not (is_matrix(z) and z in DRAWS and tm.kind(first := DRAWS[z].entry(ONE, ONE)) == "gaussian"):
        raise KernelError(
            f"rounded takes a vector made by gaussian, not {z}. To round anything else, add an error of "
            "known variances, as in noise('xi', variance=diag(s))"
        )
    mark = label or str(len(_copies_of(z)) + 1)
    (error, sawtooth), feature = _rounding_noise(first.func), DRAWS[z].entry
    number, bits = next(SERIAL), sp.Dummy("bits", integer=True)
    covariance = cast(tm.Role, tm.role(first.func)).covariance

    def variance(i: Term, j: Term) -> Term:
        return sawtooth(bits, feature(i, j))

    def laws(entries: Entries) -> Iterator[Term]:
        """They only give names to integrals. Where K_jj = 0 nothing is rounded, and any β_j will do."""
        rows = [(j := new_index(), ONE, entries.size(z.rows))]
        alpha, beta = (entries.entry(x, j, ONE) for x in (copy.alpha, copy.beta))
        weighted = Mean(feature(ONE, j) ** 2 * variance(ONE, j))
        yield tm.for_each(rows, lt(0, covariance(j, j)))
        yield tm.for_each(rows, eq(Mean(variance(ONE, j)), alpha))
        yield tm.for_each(rows, eq(weighted, alpha * covariance(j, j) + beta * covariance(j, j) ** 2))

    spread = declare(f"s^{mark}", z.rows, Draw(variance, laws, parent=z))
    draw = Draw(lambda i, j: feature(i, j) + error(0, i, j, number, bits), lambda _: [], parent=z)
    copy = declare(f"{z.name}^{mark}", z.rows, draw, Rounded)
    _COPIES[copy] = _Copy(f"^{label}" if label else f"_{z.name}^{mark}", spread)
    return copy


def joint_laws(entries: Entries, draws: list[Term]) -> Iterator[Term]:
    """The name of E s_j s'_k for each pair of copies of one vector, whose variances are among `draws`."""
    copies = [copy for copy, record in _COPIES.items() if record.variance in draws]
    if len({_COPIES[copy].label for copy in copies}) < len(copies):
        raise KernelError("two different rounded copies have one label, so their α and β would be confused")
    for place, first in enumerate(copies):
        for second in (x for x in copies[place:] if DRAWS[x].parent == DRAWS[first].parent):
            s, other = (DRAWS[copy.variance].entry for copy in (first, second))
            yield law(entries, lambda j, k, s=s, r=other: Mean(s(ONE, j) * r(ONE, k)), first.joint(second))  # type: ignore[misc]
