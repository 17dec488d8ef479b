"""Breaking a long formula into lines. The printer marks where it may break, and what belongs together."""

import re
from collections.abc import Callable, Iterator
from typing import TypeAlias

OPEN, BREAK, CLOSE = "\x01", "\x02", "\x03"
Measure: TypeAlias = Callable[[str], float]

# Widths in em, close to those of Computer Modern.
_WIDTHS = {
    **dict.fromkeys(["=", "<", r"\le", r"\ne"], 1.35),
    **dict.fromkeys("+-", 1.25),
    **dict.fromkeys("()[]|,.'ijlt", 0.38),
    **dict.fromkeys([r"\mathrm", r"\mathbb", r"\mathbf", r"\text", r"\operatorname", r"\bar", r"\tilde"], 0),
    **dict.fromkeys([r"\big", r"\Big", r"\bigg", r"\left", r"\right", r"\,", r"\;"], 0.17),
    **{r"\sum": 1.6, r"\quad": 1, r"\qquad": 2, r"\implies": 2.8, "m": 0.88, " ": 0},
}
_TIGHTER = 0.85  # typeset in a browser, since scripts stack and commas in them get no space


def group(*pieces: str) -> str:
    """Pieces that stay on one line if they can, and may otherwise be parted."""
    return OPEN + BREAK.join(pieces) + CLOSE


def unbroken(marked: str) -> str:
    return re.sub(f"[{OPEN}{BREAK}{CLOSE}]", "", marked)


def _next_width(tokens: Iterator[str], token: str) -> float:
    if token == "{":
        return sum(_next_width(tokens, inner) for inner in iter(lambda: next(tokens, "}"), "}"))
    if token in "_^":
        return 0.72 * _next_width(tokens, next(tokens, " "))
    if token == r"\frac":
        return 0.3 + max(_next_width(tokens, next(tokens, " ")) for _ in range(2))
    return _WIDTHS.get(token, 0.85 if token.isupper() else 0.56)


def latex_width(latex: str) -> float:
    """An estimate of the typeset width, in em."""
    return _TIGHTER * _next_width(iter(re.findall(r"\\[a-zA-Z]+|\\.|.", latex)), "{")


def _reach(pieces: list[str]) -> int:
    """How many pieces after a break belong together: up to the next break of that group, or its end."""
    depth = 0
    for count, piece in enumerate(pieces, 1):
        for mark in piece:
            depth += (mark == OPEN) - (mark == CLOSE)
            if depth < 0:
                return count
        if depth == 0:
            return count
    return len(pieces)


def lines(marked: str, measure: Measure, limit: float) -> list[str]:
    """Fill lines, and start a new one before any part that does not fit on this one as a whole."""
    pieces, filled = marked.split(BREAK), [""]
    for place, piece in enumerate(pieces):
        part = unbroken("".join(pieces[place : place + _reach(pieces[place:])]))
        if filled[-1] and measure(filled[-1] + part) > limit:
            filled.append("")
        filled[-1] += unbroken(piece)
    return filled
