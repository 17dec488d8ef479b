"""A term of the kernel in matrix notation. The kernel confirms that the two agree, entry by entry."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.contraction import Network, NoMatrixFormError
from sgdlaws.derivations.matrices.entries import ONE, Entries
from sgdlaws.derivations.matrices.symbols import SymmetricMatrix, is_matrix
from sgdlaws.derivations.matrices.writing import unused_letters, written


class Notation(Entries):
    """Works on placeholders, so that sympy simplifies nothing before the kernel has confirmed it."""

    def __init__(self, sources: Mapping[Term, Term]) -> None:
        super().__init__()
        self.sources = dict(sources)
        self._placeholders: dict[Term, Term] = {}  # for each of the kernel's atoms and functions
        self._terms: dict[Term, Term] = {}  # the reverse
        self._meanings: dict[Term, Term] = {}  # in the reader's symbols

    def leaf(self, source: Term, *indices: Term) -> Term:
        return self._terms[source](*indices) if indices else self._terms[source]

    def _named(self, term: Term, meaning: Callable[[], Term], *shape: Term, symmetric: bool = False) -> Term:
        if term not in self._placeholders:
            value = meaning()
            name = sp.Dummy(
                str(getattr(value, "name", "x")), integer=tm.is_integer(term) if not shape else None
            )
            made = (SymmetricMatrix if symmetric else sp.MatrixSymbol)(name, *shape) if shape else name
            self._placeholders[term], self._terms[made], self._meanings[made] = made, term, value
        return self._placeholders[term]

    def _scalar(self, term: Term) -> Term:
        if term.is_Rational or term.is_Add or term.is_Mul or term.is_Pow:
            return term.func(*map(self._scalar, term.args)) if term.args else term
        return self._named(term, partial(self._trace_or_written, term))

    def _trace_or_written(self, term: Term) -> Term:
        if any(is_matrix(self.sources.get(type(x))) for x in term.atoms(sp.Function)):
            if type(term) in tm.BUILT_IN:
                holes = {sp.Dummy(): self._restored(self._scalar(arg)) for arg in term.args}
                return written(term.func(*holes), holes)
            if isinstance(term, tm.Total):
                with suppress(NoMatrixFormError):
                    product = sp.Mul(*self._network([term], {}).numbers)
                    kernel.algebra(self.number(product), term)
                    return self._restored(product)
        return written(term, self.sources)

    def _network(self, parts: list[Term], free: dict[Term, Term]) -> Network:
        """The product of `parts` with all of its sums done."""
        network = Network(dict(free))
        for part in (parts := list(parts)):
            if isinstance(part, tm.Total):
                body, _, first, last = part.args
                if first != 1 or body.is_Add or tm.free(last) & network.sizes.keys():
                    raise NoMatrixFormError
                parts += tm.factors(tm.canonical(network.inside(part, self._scalar(last))))
            elif not tm.free(part) & network.sizes.keys():
                network.numbers.append(self._scalar(part))
            elif isinstance(part, tm.Delta) and set(part.args) == free.keys():
                network.is_diagonal = True
            else:
                network.add(*self._edge(part, network.sizes))
        network.contract()
        return network

    def _edge(self, call: Term, sizes: dict[Term, Term]) -> tuple[Term, Term | None, Term | None]:
        head = type(call)
        source: Term = self.sources.get(head)
        places = [x if x in sizes else None for x in call.args]
        if any(tm.free(x) & sizes.keys() for x in call.args if x not in sizes):
            raise NoMatrixFormError
        if isinstance(source, sp.IndexedBase) and len(places) == 1:
            size = sizes[places[0]]
            column = self._named(head, lambda: sp.MatrixSymbol(source, self._restored(size), 1), size, ONE)
            self._terms[column] = lambda j, _: head(j)
            return column, places[0], None
        if not is_matrix(source):
            raise NoMatrixFormError
        shape = [self._size(side) for side in source.shape]
        matrix = self._named(head, lambda: source, *shape, symmetric=issubclass(head, tm.Symmetric))
        if any(place is not None and sizes[place] != side for place, side in zip(places, shape, strict=True)):
            raise NoMatrixFormError
        if 1 in shape or None not in places:
            return matrix, places[0], places[1]
        cuts = [
            self._scalar(x) if place is None else None for x, place in zip(call.args, places, strict=True)
        ]
        ends = [(0, side) if cut is None else (cut - 1, cut) for cut, side in zip(cuts, shape, strict=True)]
        return sp.MatrixSlice(matrix, *ends), places[0], places[1]

    def _size(self, size: Term) -> Term:
        return self._scalar(Entries(sp.Identity(size)).number(size))

    def _restored(self, part: Term) -> Term:
        if part in self._meanings or not part.args:
            return self._meanings.get(part, part)
        args = list(map(self._restored, part.args))
        whole = part.func(*args)
        if is_matrix(whole) or (isinstance(whole, sp.Trace) and isinstance(args[0], sp.MatrixBase)):
            return whole.doit(deep=isinstance(whole, sp.Trace))
        return whole

    def scalar(self, term: Term) -> Term:
        """A term in normal form, with traces for its sums."""
        return self._restored(self._scalar(term))

    def matrix(self, term: Term, j: Term, k: Term, shape: tuple[Term, Term]) -> Term:
        """The matrix whose entry (j, k) is `term`, which is in normal form."""
        if shape == (1, 1):
            return sp.MatAdd(*map(_one_by_one, sp.Add.make_args(self.scalar(term)))).doit(deep=False)
        sizes = dict(zip((j, k), map(self._size, shape), strict=True))
        coefficients: dict[Term, Term] = {}
        for monomial in sp.Add.make_args(term) if term != 0 else ():
            varying = [x for x in tm.factors(monomial) if tm.free(x) & {j, k}]
            constant = sp.Mul(*(x for x in tm.factors(monomial) if x not in varying))
            try:
                network = self._network(varying, sizes)
                found, scale = network.matrix(j, k), sp.Mul(*network.numbers)
                places = (ONE if sizes[x] == 1 else x for x in (j, k))
                kernel.algebra(self.number(scale) * self.entry(found, *places), sp.Mul(*varying))
            except NoMatrixFormError:
                found, scale = self._by_entries(sp.Mul(*varying), sizes), ONE
            coefficients[found] = coefficients.get(found, 0) + scale * self._scalar(constant)
        terms = [self._restored(sp.factor(scale)) * self._restored(x) for x, scale in coefficients.items()]
        return sum(terms, sp.ZeroMatrix(*shape))

    def _by_entries(self, term: Term, sizes: dict[Term, Term]) -> Term:
        places = dict(zip(sizes, unused_letters(self.sources), strict=False))
        entry = written(term, self.sources | {index: x + 1 for index, x in places.items()})
        whole = sp.FunctionMatrix(*map(self._restored, sizes.values()), sp.Lambda((*places.values(),), entry))
        return self._named(term, lambda: whole, *sizes.values())


def _one_by_one(product: Term) -> Term:
    for factor in sp.Mul.make_args(product):
        if isinstance(factor, sp.Trace) and factor.arg.shape == (1, 1):
            return (product / factor) * factor.arg
    return product * sp.Identity(1)
