"""What is random. A draw is a sympy symbol, with the kernel's family that it stands for and its known law."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, Mean
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import ONE, Entries, new_index
from sgdlaws.derivations.matrices.symbols import RandomVector, is_matrix, shape_of
from sgdlaws.derivations.tactics import eq

Entry = Callable[[Term, Term], Term]  # of a sample and a row


@dataclass(frozen=True)
class Draw:
    entry: Entry
    laws: Callable[[Entries], Iterable[Term]]  # what was declared, as hypotheses for the kernel
    symmetric: tuple[Term, ...] = ()  # the matrices that these make second moments
    is_past: bool = False
    parent: Term = None  # the draw that it is made from
    moments: Mapping[int, Term] | None = None  # by order, of a number about which nothing else was declared


DRAWS: dict[Term, Draw] = {}
SERIAL = count()  # sympy sorts functions by name, so each of the kernel's families gets its own
_PAST = kernel.identical_samples("past")  # one family, since the past's parts depend on each other


class RandomNumber(sp.Dummy):
    def _sympystr(self, printer: Any) -> str:
        return str(self.name)


def declare(name: str, size: Term | None, draw: Draw, kind: type = RandomVector) -> Term:
    """A symbol unequal to all others, so that running a cell again does not change what was made before."""
    if not isinstance(name, str) or not name:
        raise KernelError(f"a random quantity needs a name, as text, not {name!r}")
    symbol = RandomNumber(name, real=True) if size is None else kind(sp.Dummy(name), size, 1)
    DRAWS[symbol] = draw
    return symbol


def draws_in(expression: Term) -> list[Term]:
    return list(dict.fromkeys(x for x in sp.preorder_traversal(expression) if x in DRAWS))


def law(entries: Entries, moment: Callable[[Term, Term], Term], value: Term) -> Term:
    """That `moment(j, k)` is entry (j, k) of `value` throughout, or that moment(1, 1) is the number."""
    if not is_matrix(value):
        return eq(moment(ONE, ONE), entries.number(value))
    j, k = (ONE if side == 1 else new_index() for side in value.shape)
    ranges = [(x, ONE, entries.size(side)) for x, side in zip((j, k), value.shape, strict=True) if x != 1]
    return tm.for_each(ranges, eq(moment(j, k), entries.entry(value, j, k)))


def _fixed(value: object, what: str) -> Term:
    try:
        moment = sp.ImmutableMatrix(value) if hasattr(value, "tolist") else sp.sympify(value, strict=True)
    except (sp.SympifyError, TypeError):
        raise KernelError(f"{what} must be a sympy number or matrix, not {value!r}") from None
    if random := draws_in(moment):
        raise KernelError(f"{what} cannot depend on {random[0]}, which is random")
    return moment


def _second_moment(value: object, what: str) -> tuple[Term, Term | None]:
    """The value, if it can be one, and the length of a vector that has it."""
    moment = _fixed(value, what)
    if not is_matrix(moment):
        if moment.is_negative:
            raise KernelError(f"{what} cannot be negative")
        return moment, None
    if not moment.is_square:
        raise KernelError(f"{what} must be square, and it is {moment.rows} × {moment.cols}")
    if isinstance(moment, sp.MatrixBase):
        exact = moment.xreplace({x: sp.Rational(str(x)) for x in moment.atoms(sp.Float)})
        if not exact.is_symmetric() or (not exact.free_symbols and exact.is_positive_semidefinite is False):
            raise KernelError(f"{what} must be symmetric and positive semidefinite")
    return moment, moment.rows


def gaussian(name: str, K: Term) -> Term:
    """A random column vector, N(0, K), independent of all other draws. If K is a number, a random number."""
    K, size = _second_moment(K, f"the covariance of {name}")
    family, covariance = kernel.gaussian_vectors(f"{name}#{next(SERIAL)}", f"cov {name}#{next(SERIAL)}")
    draw = Draw(lambda i, j: family(0, i, j), lambda entries: [law(entries, covariance, K)], (K,))
    return declare(name, size, replace(draw, moments={2: K}) if size is None else draw)


def _known_by_moments(entry: Entry, mean: Term | None, second: Term | None) -> Callable[..., list[Term]]:
    def laws(entries: Entries) -> list[Term]:
        moments = [
            (lambda j, _: Mean(entry(ONE, j)), mean),
            (lambda j, k: Mean(entry(ONE, j) * entry(ONE, k)), second),
        ]
        return [law(entries, moment, value) for moment, value in moments if value is not None]

    return laws


def noise(name: str, variance: Term = None, *, moments: Mapping[int, Term] | None = None) -> Term:
    """A random number of mean 0, independent of all other draws, with nothing else known.

    `moments={3: 0, 4: kappa}` declares higher moments. If `variance` is a matrix, the noise is a vector.
    """
    second, size = (None, None) if variance is None else _second_moment(variance, f"the variance of {name}")
    higher = {order: _fixed(value, f"a moment of {name}") for order, value in (moments or {}).items()}
    if higher and (size is not None or not all(isinstance(order, int) and order > 2 for order in higher)):
        raise KernelError("moments= takes the orders from 3 up, and only for a random number")
    return centred(name, second, size, higher)


def centred(name: str, second: Term | None, size: Term | None, higher: Mapping[int, Term]) -> Term:
    family = kernel.identical_samples(f"{name}#{next(SERIAL)}")

    def entry(i: Term, j: Term) -> Term:
        return family(0, i, j, 0)

    def laws(entries: Entries) -> list[Term]:
        known = _known_by_moments(entry, sp.S.Zero if size is None else sp.ZeroMatrix(size, 1), second)
        return known(entries) + [eq(Mean(entry(ONE, ONE) ** n), entries.number(x)) for n, x in higher.items()]

    moments = {2: second, **higher} if size is None else None
    return declare(name, size, Draw(entry, laws, (second,), moments=moments))


def past(
    name: str, mean: Term = None, second: Term = None, *, cross: Mapping[Term, Term] | None = None
) -> Term:
    """A random vector or number x that earlier steps made: independent of the draws, but not of other pasts.

    `mean` is E x, `second` is E xxᵀ, and `cross={y: S}` says that E xyᵀ = S for an earlier past y.
    """
    if mean is None and second is None:
        raise KernelError(f"declare the mean or the second moment of {name}")
    mean = None if mean is None else _fixed(mean, f"the mean of {name}")
    size = mean.rows if is_matrix(mean) else None
    if second is not None:
        second, size = _second_moment(second, f"the second moment of {name}")
    others = {y: _fixed(value, f"a moment of {name}") for y, value in (cross or {}).items()}
    if not all(y in DRAWS and DRAWS[y].is_past for y in others):
        raise KernelError("cross= takes quantities made by past; all others are independent of the past")
    own = () if size is None else (size, 1)
    wanted = [(mean, own), *((x, own and (size, getattr(y, "rows", 1))) for y, x in others.items())]
    for value, shape in wanted:
        if value is not None and shape_of(value) != shape:
            raise KernelError(f"the moment {value} of {name} must have the shape {shape or 'of a number'}")
    label = next(SERIAL)

    def entry(_: Term, j: Term) -> Term:
        return _PAST(0, 1, j, label)

    def laws(entries: Entries) -> Iterable[Term]:
        yield from _known_by_moments(entry, mean, second)(entries)
        for y, value in others.items():
            yield law(entries, lambda j, k, y=y: Mean(entry(ONE, j) * DRAWS[y].entry(ONE, k)), value)  # type: ignore[misc]

    moments = {1: mean, 2: second} if size is None and not others else None
    return declare(name, size, Draw(entry, laws, (second,), is_past=True, moments=moments))
