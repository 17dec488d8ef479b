"""Plain text and LaTeX, as sympy nodes that nothing has evaluated. It is parsed, and never run."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.text.declarations import (
    declare_quantified,
    hypotheses_in,
    with_conditions,
    with_every_for,
    with_sets,
)
from sgdlaws.derivations.reading.text.formulas import PREVIOUS, Formulas
from sgdlaws.derivations.reading.text.names import Names
from sgdlaws.derivations.reading.text.terms import Terms, exactly
from sgdlaws.derivations.reading.text.tokens import Token, UnreadableError, tokens_of

__all__ = ["PREVIOUS", "Parsed", "UnreadableError", "parse", "parse_term"]

DEEPEST = 25  # operations within each other


class Parsed(NamedTuple):
    statements: list[Any]
    given: list[Any]
    notes: list[str]
    has_text: bool


def _depth(node: Term) -> int:
    return 1 + max(map(_depth, node.args), default=-1)


def _finished(parser: Terms, read: Callable[[], Term]) -> Term:
    try:
        if _depth(found := parser.finished(read())) <= DEEPEST:
            return found
    except RecursionError:
        pass
    raise parser.tokens[0].refusal(f"it is nested more than {DEEPEST} deep")


def _refuse_transposes(texts: Sequence[Sequence[Token]], names: Names) -> None:
    """x^T y would pass for a power. T is a number if it is anywhere but in such an exponent."""
    tokens = [x for text in texts for x in text if x.text not in ("{", "}")]
    pairs = [(before, x) for before, x in zip([tokens[-1], *tokens], tokens, strict=False) if x.text == "T"]
    if pairs and ("symbol", "T") not in names.known and all(x.text in ("^", "**") for x, _ in pairs):
        raise pairs[0][1].refusal('text has no transposes. If T is a number, say so, as in given=["T >= 0"]')


def _tokens(texts: Sequence[str], names: Names) -> list[list[Token]]:
    if not all(found := [with_sets(tokens_of(text)) for text in texts]):
        raise UnreadableError("a text is empty")
    _refuse_transposes(found := names.split(found), names)
    return found


def parse(statements: Sequence[Any], given: Sequence[Any], *, as_links: bool = False) -> Parsed:
    """Read those that are text, and leave the others. `as_links` also admits a term, and "<= b"."""
    texts = list(dict.fromkeys(x for x in (*statements, *given) if isinstance(x, str)))
    if not texts:
        return Parsed([*statements], [*given], [], has_text=False)
    names = Names([*statements, *given])
    tokens = dict(zip(texts, _tokens(texts, names), strict=True))
    pieces = {x: hypotheses_in(tokens[x], names) for x in given if isinstance(x, str)}
    conditions: list[Token] = []
    if isinstance(first := statements[0] if statements else None, str) and not as_links:
        tokens[first], conditions = with_conditions(tokens[first])
    attached = hypotheses_in(conditions, names)
    asserted = {x: with_every_for(tokens[x]) for x in statements if isinstance(x, str)}
    for each in (*asserted.values(), *chain(*pieces.values()), *attached):
        names.survey(each)
        declare_quantified(each, names)

    def read(text: list[Token], is_link: bool = False) -> Term:
        parser = Formulas(text, names)
        return _finished(parser, parser.link if is_link else lambda: parser.statement(parser.whole))

    found = [read(asserted[x], as_links) if isinstance(x, str) else x for x in statements]
    hypotheses = [x for each in given for x in (map(read, pieces[each]) if isinstance(each, str) else [each])]
    return Parsed(found, [*hypotheses, *map(read, attached)], list(names.notes), has_text=True)


def parse_term(text: str, symbols: Sequence[Term], number: Callable[[str], Term] = exactly) -> Term:
    """A number-valued formula, in which the names of `symbols` mean them. `number` reads each numeral."""
    names = Names(symbols)
    (tokens,) = _tokens([text], names)
    names.survey(tokens)
    parser = Terms(tokens, names, number)
    return _finished(parser, lambda: parser.number(parser.sum))
