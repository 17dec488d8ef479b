"""The hypotheses in one text, and those among them that declare a name: "n, k positive integers, x > 0"."""

from collections.abc import Iterator, Sequence

from sgdlaws.derivations.reading.text.names import Names
from sgdlaws.derivations.reading.text.tokens import Token
from sgdlaws.derivations.reading.text.vocabulary import ADJECTIVES, RELATIONS, SETS

_NESTING = {**dict.fromkeys(["(", "[", "{", r"\{"], 1), **dict.fromkeys([")", "]", "}", r"\}"], -1)}
_FACTS = {"ℝ": ["real"], "ℤ": ["integer"], "ℕ": ["integer", "nonnegative"]}
_SCRIPTS = {"+": "positive", "++": "positive", ">0": "positive", ">=1": "positive", ">=0": "nonnegative"}


def with_sets(tokens: Sequence[Token]) -> list[Token]:
    """After "in", the letters R, Z and N are the sets."""
    sets = dict(zip("RZN", _FACTS, strict=True))
    return [
        x._replace(kind="mark", text=sets[x.text])
        if x.text in sets and place and tokens[place - 1].text == "in"
        else x
        for place, x in enumerate(tokens)
    ]


def _is_shared_range(piece: Sequence[Token], rest: Sequence[Token]) -> bool:
    if len(piece) < 3 or piece[0].kind != "number" or piece[1].text not in ("<", "<="):
        return False
    if _subject(piece[2:]) != len(piece) - 2:
        return False
    while rest[1:] and rest[0].text == "," and (length := _subject(rest[1:])):
        rest = rest[1 + length :]
    return bool(rest) and rest[0].text in ("<", "<=")


def _pieces(tokens: Sequence[Token]) -> list[list[Token]]:
    """Parted by semicolons, commas and "and", except where those belong to a "for", an "if" or the like."""
    is_plain = not any(x.text in ("or", "not", "implies", "iff") for x in tokens)
    commas = (",", "and") if is_plain else (",",)
    pieces, depth, is_clause = [list[Token]()], 0, False
    for place, token in enumerate(tokens):
        depth += _NESTING.get(token.text, 0)
        is_clause |= any(x.text in ("for", "if") for x in tokens[place : place + 1 + (token.text == ",")])
        if not depth and (token.text == ";" or (token.text in commas and not is_clause)):
            if token.text == "," and _is_shared_range(pieces[-1], tokens[place:]):
                raise token.refusal('"0 < x, y < 1" can be read in two ways: part the hypotheses by ";"')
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


def _with_ranges(pieces: list[list[Token]]) -> list[list[Token]]:
    """The range in "a_i > 0, b_i > 0 for i = 1..n" is that of both."""
    result, clause, index = list[list[Token]](), list[Token](), ""
    for piece in reversed(pieces):
        words = [x.text for x in piece]
        if "for" in words:
            clause = piece[words.index("for") :] if words[0] != "for" else []
            index = next((x.text for x in clause if x.kind == "name"), "")
        elif index not in words or words[0] == index:
            clause = []
        result.insert(0, piece if "for" in words else piece + clause)
    return result


def _declared(piece: list[Token], names: Names) -> list[Token]:
    """Record what `piece` declares, and return the rest of it."""
    subject, facts = piece[: _subject(piece)], list[str]()
    rest = piece[len(subject) :]
    if len(rest) > 1 and rest[0].text == "in" and rest[1].text in SETS:
        facts, rest = _FACTS[rest[1].text], rest[2:]
        if rest and rest[0].text in ("_", "^"):
            script = "".join(x.text for x in rest[1:] if x.text not in ("{", "}"))
            if script not in _SCRIPTS or (script == "+" and "real" in facts):
                raise rest[0].refusal("write this set as an inequality, such as x > 0 or x >= 0")
            facts, rest = [*facts, _SCRIPTS[script]], []
    while subject and rest[2:] and rest[0].text in RELATIONS and rest[-1].text in ADJECTIVES:
        facts, rest = [*facts, rest[-1].text], rest[:-1]  # n >= 1 integer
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


def with_conditions(tokens: list[Token]) -> tuple[list[Token], list[Token]]:
    """A statement, and what follows its "where", or an "if" that has no "then"."""
    words, depth = [x.text for x in tokens], 0
    for place, word in enumerate(words):
        depth += _NESTING.get(word, 0)
        if not depth and place and (word == "where" or (word == "if" and "then" not in words[place:])):
            if not tokens[place + 1 :]:
                raise tokens[place].refusal("the text ends too soon")
            return tokens[: place - (place > 1 and words[place - 1] == ",")], tokens[place + 1 :]
    return tokens, []


def with_every_for(tokens: Sequence[Token]) -> list[Token]:
    """So that "p for x > 0, n = 1..9" is "p for x > 0 for n = 1..9" too."""
    result, depth, has_condition = [*tokens], 0, None
    for place, token in enumerate(tokens):
        depth += _NESTING.get(token.text, 0)
        if depth:
            continue
        if token.text == "for" and place and tokens[place - 1].text not in (":", "and", "or", "implies"):
            has_condition = False
        elif token.text in (";", ":"):
            has_condition = None
        elif has_condition is not None and token.text in (*RELATIONS, "in"):
            has_condition = True
        elif has_condition and token.text in (",", "and") and _is_clause(tokens[place + 1 :]):
            result[place], has_condition = token._replace(text="for"), False
    return result


def _is_clause(tokens: Sequence[Token]) -> bool:
    return bool(tokens[1:]) and tokens[0].kind == "name" and tokens[1].text in (*RELATIONS, "in", ",")


def hypotheses_in(tokens: Sequence[Token], names: Names) -> list[list[Token]]:
    pieces = _with_predicates(_pieces(tokens))
    return _with_ranges([rest for piece in pieces if (rest := _declared(piece, names))])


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
