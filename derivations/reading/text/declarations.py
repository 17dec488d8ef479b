"""The hypotheses in one text, and those among them that declare a name: "n, k positive integers, x > 0"."""

from collections.abc import Iterator, Sequence

from sgdlaws.derivations.reading.text.names import Names
from sgdlaws.derivations.reading.text.tokens import Token
from sgdlaws.derivations.reading.text.vocabulary import ADJECTIVES, RELATIONS, SETS

_NESTING = {**dict.fromkeys(["(", "[", "{", r"\{"], 1), **dict.fromkeys([")", "]", "}", r"\}"], -1)}
_FACTS = {"ℝ": ["real"], "ℤ": ["integer"], "ℕ": ["integer", "nonnegative"]}


def with_sets(tokens: Sequence[Token]) -> list[Token]:
    """After "in", the letters R, Z and N are the sets."""
    sets = dict(zip("RZN", _FACTS, strict=True))
    return [
        x._replace(kind="mark", text=sets[x.text])
        if x.text in sets and place and tokens[place - 1].text == "in"
        else x
        for place, x in enumerate(tokens)
    ]


def _pieces(tokens: Sequence[Token]) -> list[list[Token]]:
    """Parted by semicolons and commas, except the commas of "for" and "if"."""
    pieces, depth, is_clause = [list[Token]()], 0, False
    for place, token in enumerate(tokens):
        depth += _NESTING.get(token.text, 0)
        is_clause |= any(x.text in ("for", "if") for x in tokens[place : place + 1 + (token.text == ",")])
        if not depth and (token.text == ";" or (token.text == "," and not is_clause)):
            pieces.append([])
            is_clause = False
        else:
            pieces[-1].append(token)
    return [piece for piece in pieces if piece]


def _subject(piece: Sequence[Token]) -> int:
    """How many tokens the name at the start has, with its subscript."""
    words = [x.text for x in piece]
    if piece[0].kind != "name":
        return 0
    if words[1:3] == ["_", "{"] and "}" in words:
        return words.index("}") + 1
    return 3 if words[1:2] == ["_"] else 1


def _with_predicates(pieces: list[list[Token]]) -> Iterator[list[Token]]:
    """x, y > 0 is x > 0, y > 0."""
    waiting: list[list[Token]] = []
    for piece in pieces:
        if _subject(piece) == len(piece):
            waiting.append(piece)
            continue
        predicate = piece[_subject(piece) :]
        if predicate and predicate[0].text in (*RELATIONS, *ADJECTIVES, "in", "is"):
            waiting = [subject + predicate for subject in waiting]
        yield from (*waiting, piece)
        waiting = []
    yield from waiting


def _declared(piece: list[Token], names: Names) -> list[Token]:
    """Record what `piece` declares, and return the rest of it."""
    subject, facts = piece[: _subject(piece)], list[str]()
    rest = piece[len(subject) :]
    if len(rest) > 1 and rest[0].text == "in" and rest[1].text in SETS:
        facts, rest = _FACTS[rest[1].text], rest[2:]
        if [x.text for x in rest if x.text not in ("{", "}")] in (["_", "+"], ["^", "+"]):
            facts, rest = [*facts, "positive" if "integer" in facts else "nonnegative"], []
    while rest and rest[0].text in (*ADJECTIVES, "is", "a", "an") and (subject or rest[0].kind == "mark"):
        facts, rest = facts + [rest[0].text] * (rest[0].text in ADJECTIVES), rest[1:]
    if facts and not subject and rest:  # "integer n"
        subject, rest = rest[: _subject(rest)], rest[_subject(rest) :]
    if not (facts and subject):
        return piece
    script = "".join(x.text for x in subject[2:] if x.text not in ("{", "}"))
    is_whole = not script or names.is_index(script)
    names.declare(subject[0], subject[0].text if is_whole else f"{subject[0].text}_{script}", facts)
    if rest and rest[0].text not in RELATIONS:
        raise rest[0].refusal("a declaration ends here: put a comma before the next hypothesis")
    return subject + rest if rest else []


def hypotheses_in(tokens: Sequence[Token], names: Names) -> list[list[Token]]:
    return [rest for piece in _with_predicates(_pieces(tokens)) if (rest := _declared(piece, names))]


def declare_quantified(tokens: Sequence[Token], names: Names) -> None:
    """The variables of "for all n in Z", "for all integer n" and "for i = 1..n" are integers."""
    for start in (place for place, x in enumerate(tokens) if x.text == "for"):
        variables, words = [], [x.text for x in tokens[start + 1 :]]
        for token in tokens[start + 1 :]:
            if token.kind != "name" and token.text not in ("all", "integer", ","):
                break
            variables.append(token)
        after = words[len(variables) : len(variables) + 2]
        is_counted = after[:1] == ["="] or (after[:1] == ["in"] and after[-1] in ("ℤ", "ℕ", "{", r"\{"))
        if is_counted or "integer" in words[:2]:
            named = [x for x in variables if x.kind == "name"]
            for variable in named if is_counted else named[:1]:
                names.declare(variable, variable.text, ["integer"])
