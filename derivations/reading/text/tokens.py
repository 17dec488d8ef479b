"""From plain text, Unicode or LaTeX to tokens, in which each thing has one spelling."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Literal, NamedTuple

from sgdlaws.derivations.kernel.terms import KernelError
from sgdlaws.derivations.reading.text.vocabulary import GREEK, SPELLINGS, UNSUPPORTED, WORDS

LONGEST = 2000  # characters

_PIECE = re.compile(
    r"""(?P<space> \s+ | \\[,;:!\ \\] | \\q?quad\b | \\(?:begin|end)\{(?:align|aligned|equation|split)\*?\} )
      | (?P<layout> \$ | \\[()\[\]] | \\label\{[\w:.-]*\}
          | \\(?:left|right|[bB]igg?[lr]?|displaystyle|limits|nonumber|notag)(?![a-zA-Z]) )
      | \\(?:text|textrm|mbox|mathrm|operatorname)\s*\{(?P<words> [^{}]* )\}
      | \\(?P<accent> bar|hat|tilde )(?![a-zA-Z])\s*(?P<brace>\{\s*)?
          (?P<accented> \\[a-zA-Z]+|[a-zA-Z] )(?(brace)\s*\})
      | \\mathbb\s*(?:\{(?P<set> [A-Z] )\}|(?P<bare_set> [A-Z] ))
      | (?P<dots> (?:,\s*)?(?:\.\.\.?|…|\\[lc]?dots)(?:\s*,)? )
      | (?P<number> (?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)? )
      | (?P<word> \\[a-zA-Z]+'* | [a-zA-Z][a-zA-Z0-9]*'* )
      | (?P<raised> [⁰¹²³⁴-⁹⁺⁻ⁿⁱᵏᵗᵀᵖ]+ ) | (?P<lowered> [₀-₉₊₋ᵢⱼₖₘₙₜ]+ )
      | (?P<mark> <=> | ==> | \*\* | [<>=!]= | => | -> | \\. | . )""",
    re.VERBOSE | re.DOTALL,
)
# What would otherwise be read in silence, and perhaps not as it was meant.
_DOUBTFUL = {
    r"[\a\b\f\v\t\r][a-z]|(?<![,;\n])\n(?:u|eq?|eg)\b": (
        'Python took a backslash here: write the string as r"..."'
    ),
    r"\\\\(?![\s&]*(?:\\q?quad\s*)*(?:[-+=<>≤≥$]|\\(?:[lg]eq?|[lg]eqslant|cdot|times|end)\b|\Z))": (
        "a new line must go on with a relation or an operator"
    ),
}
_DOUBTFUL_IN_LATEX = {
    r"(?<=\d)e[+-]\d": r"this can be read in two ways: write 2 \cdot 10^{-1}, or 2e - 1 with spaces",
    r"(?<=\S)!=": r"this can be read in two ways: write \neq, or put a space after the factorial",
}
_MARKS = {*"+-*/^_!=<>()[]{}|,;:⌊⌋⌈⌉", "**", "<=", ">=", "!=", "..", r"\{", r"\}", r"\lvert", r"\rvert"}


class UnreadableError(KernelError):
    """The text is not a formula that can be checked."""


class Token(NamedTuple):
    kind: Literal["number", "name", "mark", "end"]  # a word of the vocabulary is a mark
    text: str
    source: str
    place: int
    spaced: bool = False  # from the token before it

    def refusal(self, cause: str) -> UnreadableError:
        start = max(self.place - 30, 0)
        before, after = self.source[start : self.place], self.source[self.place : self.place + 30]
        shown = "…" * (start > 0) + f"{before}▸{after}" + "…" * (len(self.source) > self.place + 30)
        line = "".join(x if x.isprintable() else " " for x in shown)
        return UnreadableError(f'{cause}, at character {self.place + 1} of "{line}"')


def is_latex(source: str) -> bool:
    return "\\" in source or "$" in source


def _greek(letter: str) -> str:
    """η as eta, and Δ as Delta."""
    full = unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "").replace("LAMDA", "LAMBDA")
    if not (found := re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", full)):
        return letter
    return found[2].lower() if found[1] == "SMALL" else found[2].title()


def _classified(token: Token) -> Token:
    written = token.text
    if re.fullmatch("[LG][et]|Ne|Eq", written) and not token.source.startswith("(", token.place + 2):
        return token._replace(kind="name")  # Le^x is a product, and Le(x, y) is sympy's
    word = SPELLINGS.get(written) or (_greek(written) if len(written) == 1 else written)
    if word not in _MARKS:
        word = SPELLINGS.get(word.lstrip("\\"), word.lstrip("\\"))
    if cause := UNSUPPORTED.get(written) or UNSUPPORTED.get(word):
        raise token.refusal(cause)
    if word in _MARKS or word in WORDS:
        return token._replace(kind="mark", text=word)
    if word.rstrip("'") in GREEK or re.fullmatch(r"[a-zA-Z][a-zA-Z0-9]*'*", written):
        return token._replace(kind="name", text=word)
    raise token.refusal(f"{written if written.isprintable() else ascii(written)} is not understood")


def _scan(source: str, text: str, offset: int) -> Iterator[Token]:
    spaced, has_commands = False, "\\" in source
    for found in _PIECE.finditer(text):
        token = Token("mark", found[0], source, offset + found.start(), spaced)
        if found["space"] or (has_commands and found[0] in "&~"):
            spaced = True
            continue
        if found["layout"]:
            continue
        if found["words"] is not None:  # a backslash keeps a name of several letters in one piece
            for inner in _scan(source, found["words"], offset + found.start("words")):
                yield inner._replace(text="\\" + inner.text) if inner.kind == "name" else inner
        elif found["accent"]:
            letter = _classified(token._replace(text=found["accented"]))
            yield token._replace(kind="name", text=f"\\{letter.text}{found['accent']}")
        elif letter_of_set := found["set"] or found["bare_set"]:
            yield _classified(token._replace(text=rf"\mathbb{{{letter_of_set}}}"))
        elif found["dots"]:
            yield token._replace(text="..")
        elif found["number"]:
            yield token._replace(kind="number")
        elif found["raised"] or found["lowered"]:
            script = f"{'^' if found['raised'] else '_'}{{{unicodedata.normalize('NFKC', found[0])}}}"
            yield from (x._replace(place=token.place) for x in _scan(source, script, token.place))
        elif found["word"] and "$" in text and len(re.findall(r"\$+", text[: found.start()])) % 2 == 0:
            word = _classified(token)  # outside the dollars
            yield word._replace(text="\\" + word.text) if word.kind == "name" else word
        else:  # in LaTeX, a square bracket is never a subscript
            yield _classified(token._replace(spaced=spaced or (has_commands and found[0] == "[")))
        spaced = False


def tokens_of(source: str) -> list[Token]:
    """Without a full stop or a comma at the end. A name that starts with a backslash is not to be split."""
    if len(source) > LONGEST:
        raise UnreadableError(f"the text has more than {LONGEST} characters")
    for pattern, cause in (_DOUBTFUL | (_DOUBTFUL_IN_LATEX if is_latex(source) else {})).items():
        if found := re.search(pattern, source):
            raise Token("mark", "", source, found.start()).refusal(cause)
    return list(_scan(source, re.sub(r"(?<![.\\])[.,](?=[\s$]*$)", "", source), 0))
