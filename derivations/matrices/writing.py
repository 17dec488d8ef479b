"""A term of the kernel in the reader's own symbols, sum by sum. The reverse of `entries.py`, and trusted."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, count

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import KEPT
from sgdlaws.derivations.matrices.symbols import is_matrix

_HEADS = {own: theirs for theirs, own in KEPT.items()}
_HEADS |= {tm.Inv: lambda x: 1 / x, tm.Power: sp.Pow, tm.Min: sp.Min, tm.Max: sp.Max}


def unused_letters(sources: Mapping[Term, Term], preferred: Sequence[Term] = ()) -> Iterator[Term]:
    taken = {str(x) for source in sources.values() for x in (source, *sp.preorder_traversal(source))}
    names = (letter + "'" * primes for primes in count() for letter in "nlrq")
    letters = chain(preferred, (sp.Symbol(name, integer=True) for name in names))
    return (letter for letter in letters if letter.name not in taken)


def written(
    term: Term,
    sources: Mapping[Term, Term],
    element: Callable[..., Term] | None = None,
    letters: Sequence[Term] = (),
) -> Term:
    """`element(matrix, j, k)` writes an entry, counted from 1. By default sympy does, counting from 0."""
    if term.is_Symbol or term.is_Rational:
        return sources.get(term, term)
    if isinstance(term, tm.Total):
        body, index, *ends = term.args
        letter = next(unused_letters(sources, letters))
        shift = int(element is None and any(_is_entry_at(x, index, sources) for x in body.atoms(sp.Function)))
        inner = written(body, {**sources, index: letter + shift}, element, letters)
        return sp.Sum(inner, (letter, *(written(end, sources, element) - shift for end in ends)))
    args = [written(arg, sources, element, letters) for arg in term.args]
    if (source := sources.get(type(term))) is None:
        return _HEADS.get(type(term), term.func)(*args)
    if is_matrix(source):
        return element(source, *args) if element else source[args[0] - 1, args[1] - 1]
    return source[tuple(args)] if isinstance(source, sp.IndexedBase) else source(*args)


def _is_entry_at(call: Term, index: Term, sources: Mapping[Term, Term]) -> bool:
    return is_matrix(sources.get(type(call))) and index in call.args
