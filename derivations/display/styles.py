"""How each kind of node is spelt, in LaTeX and in plain text."""

import re
from collections.abc import Sequence
from typing import ClassVar

import sympy as sp

from sgdlaws.derivations.display.layout import unbroken
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import Quantity

Limits = tuple[str, str] | None  # None for the usual ones
_ONE_FACTOR = r"[\w.']+(\[[^][]*\])?(\^\w+)?"


class Text:
    """Plain text, with the names that the quantities have in the code."""

    times, dot = " ", "· "
    words: ClassVar = {
        "Equality": "=", "Unequality": "≠", "LessThan": "≤", "StrictLessThan": "<",
        "Conj": "and", "Disj": "or", "Imp": "⇒", "true": "true", "false": "false",
    }  # fmt: skip
    functions: ClassVar = {
        "Exp": "exp({})", "Log": "ln({})", "Floor": "floor({})", "Abs": "abs({})",
        "Min": "min({}, {})", "Max": "max({}, {})", "Delta": "delta({}, {})",
    }  # fmt: skip

    def symbol(self, symbol: Term) -> str:
        return str(symbol.name)

    def call(self, name: str, arguments: Sequence[str]) -> str:
        return f"{name}({', '.join(arguments)})"

    def quantity(self, quantity: Quantity, indices: Sequence[str]) -> str:
        return str(quantity.function.__name__) + (f"[{', '.join(indices)}]" if indices else "")

    def rounding_error(self, copy: str, indices: Sequence[str]) -> str:
        return f"xi_{copy}[{', '.join(indices)}]"

    def in_run(self, symbol: str, label: str | Sequence[str]) -> str:
        return f"{symbol}@{label if isinstance(label, str) else self.call('', label)}"

    def unfinished(self, maximum: str, count: str) -> str:
        return maximum

    def brackets(self, inside: str) -> str:
        return f"({inside})"

    def mean(self, inside: str) -> str:
        return f"E[{inside}]"

    def power(self, base: str, exponent: str) -> str:
        return f"{base}^{exponent}" if exponent.isalnum() else f"{base}^({exponent})"

    def fraction(self, above: str, below: str) -> str:
        above, below = (part if re.fullmatch(_ONE_FACTOR, part) else f"({part})" for part in (above, below))
        return f"{above}/{below}"

    def total(self, letters: Sequence[str], limits: Limits) -> str:
        return f"Σ_{{{','.join(letters)}{'={}..{}'.format(*limits) if limits else ''}}} "

    def every(self, letter: str, limits: Limits, domain: str | None) -> str:
        scope = "={}..{}".format(*limits) if limits else f"∈{domain}" if domain else ""
        return f"∀{letter}{scope}: "


class Latex(Text):
    """LaTeX that MathJax and KaTeX both read. Brackets have fixed sizes, so a line may break inside them."""

    times, dot = r"\,", r"\cdot "
    words: ClassVar = {
        "Equality": "=", "Unequality": r"\ne", "LessThan": r"\le", "StrictLessThan": "<",
        "Conj": r"\quad\text{and}\quad", "Disj": r"\quad\text{or}\quad", "Imp": r"\implies",
        "true": r"\text{true}", "false": r"\text{false}",
    }  # fmt: skip
    functions: ClassVar = {
        "Exp": r"\exp({})", "Log": r"\ln({})", "Floor": r"\left\lfloor {}\right\rfloor",
        "Abs": r"\lvert {}\rvert", "Min": r"\min\left({}, {}\right)", "Max": r"\max\left({}, {}\right)",
        "Delta": r"\mathbf{{1}}_{{{}={}}}",
    }  # fmt: skip

    def symbol(self, symbol: Term) -> str:
        stem = symbol.name.rstrip("'")
        spelt = sp.latex(sp.Symbol(stem))
        is_word = len(stem) > 1 and spelt == stem  # in italics it would read as a product
        return str((rf"\mathrm{{{stem}}}" if is_word else spelt) + symbol.name[len(stem) :]).replace(
            "&", r"\&"
        )

    def call(self, name: str, arguments: Sequence[str]) -> str:
        return super().call(sp.latex(sp.Symbol(name)).replace("&", r"\&"), arguments)

    def quantity(self, quantity: Quantity, indices: Sequence[str]) -> str:
        # In K_{jk} nothing parts the indices, so one that is more than a letter needs brackets.
        crowded = {int(slot) for pair in re.findall(r"\{(\d)\}\{(\d)\}", quantity.latex) for slot in pair}
        return quantity.latex.format(
            *(
                f"({index})" if slot in crowded and not re.fullmatch(r"\w'*|\([^()]*\)", index) else index
                for slot, index in enumerate(indices)
            )
        )

    def rounding_error(self, copy: str, indices: Sequence[str]) -> str:
        return rf"\xi^\mathrm{{{copy}}}_{{{','.join(indices)}}}"

    def in_run(self, symbol: str, label: str | Sequence[str]) -> str:
        if not isinstance(label, str):
            return self.power(symbol, f"[{','.join(label)}]")
        return self.power(symbol, r"\prime" if label == "'" else rf"\mathrm{{{label}}}")

    def unfinished(self, maximum: str, count: str) -> str:
        return f"[{maximum}]_{{<{count}}}"

    def _size(self, inside: str) -> str:
        tall = r"\sum" in inside or r"\frac" in inside
        return r"\bigg" if tall and r"\Big" in inside else r"\Big" if tall else ""

    def brackets(self, inside: str) -> str:
        return f"{self._size(inside)}({inside}{self._size(inside)})"

    def mean(self, inside: str) -> str:
        return rf"\mathbb{{E}}{self._size(inside)}[{inside}{self._size(inside)}]"

    def power(self, base: str, exponent: str) -> str:
        outermost = unbroken(base)
        while (shorter := re.sub(r"\{[^{}]*\}|\([^()]*\)|\[[^][]*\]", "", outermost)) != outermost:
            outermost = shorter
        raised_already = "^" in outermost or "'" in outermost
        return f"{self.brackets(base) if raised_already else base}^{{{exponent}}}"

    def fraction(self, above: str, below: str) -> str:
        return rf"\frac{{{above}}}{{{below}}}"

    def total(self, letters: Sequence[str], limits: Limits) -> str:
        return rf"\sum_{{{','.join(letters)}" + ("={}}}^{{{}}} ".format(*limits) if limits else "} ")

    def every(self, letter: str, limits: Limits, domain: str | None) -> str:
        scope = r"={}\ldots {}".format(*limits) if limits else rf"\in\mathbb{{{domain}}}" if domain else ""
        return rf"\forall {letter}{scope}:\;"
