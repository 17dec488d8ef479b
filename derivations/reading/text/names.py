"""What each name stands for. It is settled over all the texts of a question at once, so that they agree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import dropwhile, pairwise

import sympy as sp
from sympy.core.function import AppliedUndef

from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.text.tokens import Token, is_latex
from sgdlaws.derivations.reading.text.vocabulary import GREEK, ORDERS

_INDEX_LETTERS = frozenset("ijklmnstKMNT")


def _things(written: object) -> Iterator[Term]:
    if isinstance(written, sp.Symbol | sp.IndexedBase | sp.MatrixSymbol):
        yield written
    elif isinstance(written, sp.Basic):
        if isinstance(written, AppliedUndef):
            yield type(written)
        for part in written.args:
            yield from _things(part)


def _is_in_label(tokens: Sequence[Token], place: int) -> bool:
    """Whether this name is in a subscript of letters alone, as in x_{avg}."""
    before = [x.text for x in dropwhile(lambda x: x.kind == "name", reversed(tokens[:place]))]
    after = [x.text for x in dropwhile(lambda x: x.kind == "name", tokens[place:])]
    return before[:2] == ["{", "_"] and after[:1] == ["}"]


class Names:
    """A name in text means the thing of that name in the sympy that came with it, if there is one."""

    def __init__(self, written: Iterable[object]) -> None:
        self.known: dict[tuple[str, str], Term] = {}  # by kind and name
        for thing in (x for each in written for x in _things(each)):
            kind = {sp.IndexedBase: "array", sp.MatrixSymbol: "matrix"}.get(type(thing), "symbol")
            self.known.setdefault(("function" if isinstance(thing, type) else kind, thing.name), thing)
        self.declared: dict[str, dict[str, bool]] = {}
        self.notes: dict[str, None] = {}
        self.numbers = {name for kind, name in self.known if kind == "symbol"}  # names that stand alone
        self._arrays = {name for kind, name in self.known if kind == "array"}

    def split(self, texts: Sequence[list[Token]]) -> list[list[Token]]:
        """nx is n times x if n and x occur by themselves. In LaTeX, so are any two or three letters."""
        names = [x for text in texts for x in text if x.kind == "name"]
        whole = {name for _, name in self.known} | GREEK
        letters = {x for x in (*whole, *(x.text for x in names)) if len(x) == 1}
        words = (x.text for x in names if len(x.text) > 3 or not is_latex(x.source))
        whole |= {word for word in words if not set(word) <= letters}

        def pieces(token: Token, before: Token | None) -> list[Token]:
            if token.kind != "name":
                return [token]
            is_pair = before and before.text in ("_", "{") and re.fullmatch("[i-n]{2}", token.text)  # K_{ij}
            is_whole = token.text.rstrip("'") in whole and not is_pair
            if token.text.startswith("\\") or is_whole or len(token.text) == 1:
                return [token._replace(text=token.text.lstrip("\\"))]
            parts = [
                Token("number" if x[0].isdigit() else "name", x[0], token.source, token.place + x.start())
                for x in re.finditer(r"\d+|\w'*", token.text)
            ]
            if before and before.text in ("^", "**") and not is_latex(token.source):
                raise token.refusal("this can be read in two ways: put the exponent in brackets")
            if before and before.text == "_" and not is_latex(token.source):
                return [token._replace(kind="mark", text="{"), *parts, token._replace(kind="mark", text="}")]
            return [parts[0]._replace(spaced=token.spaced), *parts[1:]]

        return [
            [x for before, token in pairwise([None, *text]) if token for x in pieces(token, before)]
            for text in texts
        ]

    def survey(self, tokens: Sequence[Token]) -> None:
        """x(1 - x) is a product since x also stands alone. x_1 is an entry only if x has other subscripts."""
        words = ["", *(x.text for x in tokens), "", "", "", ""]
        for place, token in enumerate(tokens):
            if token.kind != "name":
                continue
            before, _, after, *script = words[place : place + 6]
            attached = after in ("(", "[") and not tokens[place + 1].spaced and before not in ("^", "_")
            if after == "_":
                is_number = script[0].isdigit() or (
                    script[0] == "{" and script[1].isdigit() and script[2] == "}"
                )
                self._arrays |= set() if is_number else {token.text}
            elif attached:
                self._arrays |= {token.text} if after == "[" else set()
            elif before != "_" and not _is_in_label(tokens, place):
                self.numbers.add(token.text)

    def is_index(self, name: str) -> bool:
        """Otherwise, as a subscript, it is a label: the f of p_f."""
        return name in _INDEX_LETTERS or name in self.numbers

    def is_word(self, name: str) -> bool:
        """Beside another factor, it is likelier to be prose or a product than a name."""
        stem = re.sub(r"(bar|hat|tilde)?[\d']*$", "", name) or name
        return len(stem) > 1 and stem not in GREEK and all(name != known for _, known in self.known)

    def is_array(self, name: str) -> bool:
        return name in self._arrays

    def is_function(self, name: str) -> bool:
        return ("function", name) in self.known or name not in self.numbers

    def declare(self, token: Token, name: str, facts: Iterable[str]) -> None:
        declared = self.declared.setdefault(name, {})
        declared |= dict.fromkeys(facts, True)
        try:
            sp.Symbol(name, **declared)
        except ValueError:
            raise token.refusal(f"{name} cannot be {' and '.join(declared)}") from None
        for (kind, other), thing in self.known.items():
            value = thing(0) if kind == "function" else thing
            if other == name and not all(getattr(value, f"is_{fact}") for fact in declared):
                raise token.refusal(f"{name} is also written in sympy, so declare it there")

    def symbol(self, token: Token, name: str) -> Term:
        if ("matrix", name) in self.known:
            raise token.refusal(f"{name} is a matrix, and text is about numbers")
        if ("symbol", name) in self.known:
            return self.known["symbol", name]
        if name in ("e", "E") and name not in self.declared:
            self.notes[f"{name} is read as Euler's number"] = None
            return sp.E
        return sp.Symbol(name, **self.declared.get(name) or self.declared.get(name.split("_")[0], {}))

    def array(self, token: Token) -> Term:
        facts = self.declared.get(token.text, {})
        return self.known.get(("array", token.text)) or sp.IndexedBase(token.text, **facts)

    def function(self, token: Token) -> Term:
        name = token.text
        if ("function", name) in self.known:
            return self.known["function", name]
        if name in ("O", "o", "Theta", "Omega") and name not in self.declared:
            raise token.refusal(ORDERS)
        if name.endswith("'"):
            raise token.refusal("the checker does not know derivatives")
        if len(name) > 1 and name not in GREEK and name not in self.declared:
            raise token.refusal(f'{name} is no known function. For one of your own, give "{name} real"')
        self.notes[f"{name} is read as any function; a product is written {name}*(...)"] = None
        return sp.Function(name, **self.declared.get(name, {}))
