"""A relation of the ledger in matrix notation. The kernel confirms each product, entry by entry."""

import re
from collections.abc import Iterable
from contextlib import suppress

import sympy as sp
from sympy.printing.latex import LatexPrinter

from sgdlaws.derivations import kernel
from sgdlaws.derivations.display import order
from sgdlaws.derivations.display.formulas import COLUMN_EM, aligned, hanging
from sgdlaws.derivations.display.layout import group, latex_width, lines, unbroken
from sgdlaws.derivations.display.letters import FEATURES, USUAL_RANGES, usual_indices, with_letters
from sgdlaws.derivations.display.printer import Printer
from sgdlaws.derivations.display.styles import Latex
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.contraction import Network, NoMatrixFormError
from sgdlaws.derivations.matrices.entries import ONE, Entries, new_index
from sgdlaws.derivations.matrices.symbols import SymmetricMatrix
from sgdlaws.derivations.quantity import QUANTITIES
from sgdlaws.derivations.tactics.writing import M

_STYLE = Latex()
_PRINTER = Printer(_STYLE)
_BLANK = sp.Symbol("Ж", integer=True)  # an index that is printed and then struck out


def _is_over_features(term: Term) -> bool:
    return isinstance(term, tm.Total) and term.args[1] in FEATURES and term.args[2:] == (1, M)


def _sums_over_features(term: Term) -> bool:
    return any(map(_is_over_features, term.atoms(tm.Total)))


def _distributed(product: Term) -> list[Term]:
    """A sum over the features of several terms, as several sums."""
    for part in filter(_is_over_features, sp.Mul.make_args(product)):
        if part.args[0].is_Add:
            pieces = [product / part * tm.Total(x, *part.args[1:]) for x in order.summands(part.args[0])]
            kernel.algebra(sp.Add(*pieces), product)
            return pieces
    return [product]


def _plainest(trace: Term) -> Term:
    """With the fewest transposes. A number that needs ∘ reads better as a sum."""
    if trace.has(sp.HadamardProduct, sp.HadamardPower, sp.OneMatrix):
        raise NoMatrixFormError
    return min(trace, sp.Trace(trace.arg.T), key=lambda x: x.count(sp.Transpose))


class _Matrices(Entries, LatexPrinter):  # type: ignore[misc]
    """Symbols for the vectors and matrices of one formula, each with its LaTeX and its entries."""

    def __init__(self) -> None:
        Entries.__init__(self)
        LatexPrinter.__init__(self)
        self._latex: dict[Term, str] = {}
        self._entries: dict[Term, tuple[Term, list[Term]]] = {}

    def leaf(self, source: Term, *indices: Term) -> Term:
        if not indices:
            return source
        entry, places = self._entries[source]
        return tm.substitute(entry, dict(zip(places, indices, strict=False)))

    def _print_MatrixSymbol(self, symbol: Term) -> str:
        return self._latex[symbol]

    def _print_Transpose(self, turned: Term) -> str:
        inside = self._print(turned.arg)
        return _STYLE.power(inside if turned.arg in self._latex else _STYLE.brackets(inside), r"\top")

    def _print_Trace(self, trace: Term) -> str:
        inside = str(self._print(trace.arg))
        return inside if trace.arg.shape == (1, 1) else rf"\operatorname{{tr}}{_STYLE.brackets(inside)}"

    def _factor(self, part: Term, indices: list[Term]) -> tuple[Term, Term, Term | None]:
        """A symbol for a factor that has some of the indices, with its row and its column."""
        if type(part) in QUANTITIES:
            slots = [n for n, x in enumerate(usual_indices(QUANTITIES[type(part)])) if x in FEATURES[:2]]
            at, places = [part.args[n] for n in slots], [new_index() for _ in slots]

            def filled(values: list[Term]) -> Term:
                return part.func(
                    *(dict(zip(slots, values, strict=False)).get(n, x) for n, x in enumerate(part.args))
                )

            if not set(at) <= set(indices) or tm.free(entry := filled(places)) & set(indices):
                raise NoMatrixFormError
            name = re.sub(rf",{_BLANK}+|{_BLANK}+,?", "", _PRINTER.flat(filled([_BLANK] * 2))).replace(
                "_{}", ""
            )
        else:
            at = places = [x for x in indices if x in tm.free(part)]
            if len(at) > 2:
                raise NoMatrixFormError
            entry, name = part, self._enclosed(part, at)
        kind = SymmetricMatrix if isinstance(part, tm.Symmetric) else sp.MatrixSymbol
        symbol = kind(name, M, M if at[1:] else 1)
        self._latex[symbol], self._entries[symbol] = name, (entry, places)
        return symbol, at[0], at[1] if at[1:] else None

    def _enclosed(self, part: Term, free: list[Term]) -> str:
        if isinstance(part, tm.Mean):
            return _STYLE.mean(unbroken(self.written(part.args[0], free)))
        if part.is_Add:
            return _STYLE.brackets(unbroken(self.written(part, free)))
        if part.is_Pow and not free:
            return _STYLE.power(self._enclosed(part.base, free), str(part.exp))
        if isinstance(part, tm.Total) and not _is_over_features(part):
            sign = _PRINTER.flat(tm.Total(_BLANK, *part.args[1:])).removesuffix(_BLANK.name)
            body = part.args[0]
            inside = self._enclosed(body, free) if body.is_Add else unbroken(self.written(body, free))
            return _STYLE.brackets(sign + inside)
        if _is_over_features(part):
            return _STYLE.brackets(unbroken(self.written(part, free)))
        raise NoMatrixFormError

    def _monomial(self, monomial: Term, free: list[Term]) -> str:
        network, numbers = Network(dict.fromkeys(free, M)), []
        for part in (parts := list(sp.Mul.make_args(monomial))):
            if _is_over_features(part):
                parts += sp.Mul.make_args(network.inside(part, M))
            elif not tm.free(part) & network.sizes.keys():
                numbers.append(part)
            elif part.is_Pow:
                parts += [part.base] * int(part.exp)
            elif isinstance(part, tm.Delta) and set(part.args) == set(free):
                network.is_diagonal = True
            else:
                network.add(*self._factor(part, list(network.sizes)))
        network.contract()
        network.numbers = list(map(_plainest, network.numbers))
        row, column = [*free, ONE, ONE][:2]
        network.sizes[ONE] = ONE
        matrices = [network.matrix(row, column)] if free else []
        values = [
            *numbers,
            *map(self.number, network.numbers),
            *(self.entry(x, row, column) for x in matrices),
        ]
        kernel.algebra(sp.Mul(*values), monomial)

        plain = sp.Mul(*(x for x in numbers if not _sums_over_features(x)))
        shown = [self._enclosed(x, []) for x in numbers if _sums_over_features(x)]
        shown += [self._print(x) for x in (*network.numbers, *matrices)]
        scale = _STYLE.brackets(_PRINTER.flat(plain)) if plain.is_Add else _PRINTER.flat(plain)
        return _STYLE.times.join([scale] * (plain != 1) + shown)

    def written(self, term: Term, free: list[Term]) -> str:
        """The number, column or matrix that has `term` at the `free` indices."""
        if not free and not _sums_over_features(term):
            return _PRINTER(term)
        signed: list[str] = []
        for part in (y for x in (order.summands(term) if term.is_Add else [term]) for y in _distributed(x)):
            is_negative = order.is_negative(part)
            sign = (" - " if is_negative else " + ") if signed else "-" * is_negative
            size = -part if is_negative else part
            signed.append(sign + (self._monomial(size, free) if size != 0 else "0"))
        return group(*signed)


def matrix_form(statement: Term, assumed: Iterable[Term] = ()) -> str:
    """LaTeX, or "" unless it is one relation with a sum over the features that matrices can write."""
    statement = with_letters(statement)
    free = [x for x in FEATURES if x in tm.free(statement)]
    if any(tm.free(x) & {*free} for x in set(assumed) - USUAL_RANGES):  # it holds for some entries only
        return ""
    # An inequality between entries is not one between matrices.
    is_fit = len(free) <= 2 if statement.is_Equality else statement.is_Relational and not free
    if is_fit and (_sums_over_features(statement) or free[1:]):
        with suppress(NoMatrixFormError):
            left, right = (_Matrices().written(side, free) for side in statement.args)
            left, sign = unbroken(left), _STYLE.words[type(statement).__name__]
            wrapped = lines(f" {sign} {right}", latex_width, COLUMN_EM - 2 - latex_width(left))
            return aligned(hanging(left, *wrapped))
    return ""
