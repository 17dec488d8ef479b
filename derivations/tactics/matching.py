"""Finding the values at which a pattern becomes a given term. The kernel checks whatever is found."""

from collections.abc import Iterator, Sequence

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term

Values = dict[Term, Term]


@tm.remembered
def heads(term: Term) -> frozenset[Term]:
    """The functions that `term` applies: a cheap test of whether a pattern can occur in it."""
    own = {type(term)} if term.is_Function or isinstance(term, (tm.Mean, tm.Total)) else set()
    return frozenset(own).union(*map(heads, term.args))


def open_sum(whole: Term, taken: frozenset[Term] = frozenset()) -> tuple[tm.Range, Term]:
    """The range of a sum under a fresh index, and its body."""
    body, index, first, last = whole.args
    new = tm.fresh(index, taken | tm.free(whole))
    return (new, first, last), tm.canonical(tm.substitute(body, {index: new}))


def matches(pattern: Term, term: Term, unknown: frozenset[Term], found: Values) -> Iterator[Values]:
    """Each way to extend `found`, over the `unknown` variables, so that `pattern` becomes `term`."""
    open_variables = (tm.free(pattern) & unknown) - found.keys()
    if not open_variables:
        if tm.canonical(tm.substitute(pattern, found)) == term:
            yield found
    elif pattern.is_Symbol:
        if tm.is_integer(term) or not tm.is_integer(pattern):
            yield {**found, pattern: term}
    elif pattern.is_Add and (split := pattern.as_coeff_Add())[1].is_Symbol:
        # t + 1 matches s + 1 and s + 2 but not s, or a recursion would unfold for ever.
        if term.as_coeff_Add()[0] / split[0] >= 1:
            yield from matches(split[1], term - split[0], unknown, found)
    elif pattern.is_Mul:
        wanted, offered = tm.factors(pattern), tm.factors(term)
        if len(wanted) == len(offered):
            yield from (values for values, _ in choices(wanted, offered, unknown, found))
    elif pattern.func == term.func and len(pattern.args) == len(term.args):
        if isinstance(pattern, tm.Total):
            yield from _matching_sums(pattern, term, unknown, found)
        elif pattern.is_Add or isinstance(pattern, tm.Symmetric):
            yield from (values for values, _ in choices(pattern.args, term.args, unknown, found))
        else:
            yield from _in_order(pattern.args, term.args, unknown, found)


def choices(
    patterns: Sequence[Term], terms: Sequence[Term], unknown: frozenset[Term], found: Values
) -> Iterator[tuple[Values, list[Term]]]:
    """Each way to match every pattern to a different one of `terms`, with those left over."""
    if not patterns:
        yield found, list(terms)
        return
    first = min(range(len(patterns)), key=lambda place: patterns[place].is_Symbol)
    later = [*patterns[:first], *patterns[first + 1 :]]
    for place, term in enumerate(terms):
        for values in matches(patterns[first], term, unknown, found):
            yield from choices(later, [*terms[:place], *terms[place + 1 :]], unknown, values)


def occurrences(pattern: Term, term: Term, unknown: frozenset[Term]) -> Iterator[tuple[Values, Term]]:
    """Each way to write `term` as an instance of `pattern` times a cofactor."""
    if pattern.is_Mul or pattern.is_Pow:
        for values, rest in choices(tm.factors(pattern), tm.factors(term), unknown, {}):
            yield values, sp.Mul(*rest)
    else:
        yield from ((values, sp.S.One) for values in matches(pattern, term, unknown, {}))


def _in_order(
    patterns: Sequence[Term], terms: Sequence[Term], unknown: frozenset[Term], found: Values
) -> Iterator[Values]:
    if not patterns:
        yield found
        return
    for values in matches(patterns[0], terms[0], unknown, found):
        yield from _in_order(patterns[1:], terms[1:], unknown, values)


def _matching_sums(pattern: Term, term: Term, unknown: frozenset[Term], found: Values) -> Iterator[Values]:
    taken = (tm.free(pattern) | unknown).union(*map(tm.free, found.values()))
    (index, *ends), body = open_sum(term, taken)
    inner = tm.canonical(tm.substitute(pattern.args[0], {pattern.args[1]: index}))
    for values in _in_order([inner, *pattern.args[2:]], [body, *ends], unknown, found):
        if not any(index in tm.free(value) for value in values.values()):
            yield values
