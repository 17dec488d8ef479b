"""The grammar of numbers. What could be read in two ways, such as 1/2x, is refused."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import partial

import sympy as sp

from sgdlaws.derivations.kernel.terms import LARGEST_HEIGHT, Term, height
from sgdlaws.derivations.reading.indices import free_symbols
from sgdlaws.derivations.reading.text import vocabulary as nodes
from sgdlaws.derivations.reading.text.names import Names
from sgdlaws.derivations.reading.text.tokens import Token
from sgdlaws.derivations.reading.text.vocabulary import BIG_OPERATORS, FUNCTIONS, NOTHING_RANDOM

_TOO_LARGE = f"this number has more than {LARGEST_HEIGHT} bits, which is the limit"
_BRACKET_IT = "this can be read in two ways: put the exponent in brackets"
_BRACKETS = {"(": ")", "[": "]", "{": "}", r"\{": r"\}"}
_FENCES = {"|": ("|", "abs"), r"\lvert": (r"\rvert", "abs"), "⌊": ("⌋", "floor"), "⌈": ("⌉", "ceiling")}
_OPENERS = {*_BRACKETS, *_FENCES, *FUNCTIONS, *BIG_OPERATORS, "frac"}


def exactly(digits: str) -> Term:
    return sp.Rational(Fraction(Decimal(digits)))


def _last_factor(term: Term) -> Term:
    return _last_factor(term.args[-1]) if term.is_Mul else term


class Terms:
    """Reads one list of tokens. A bracket may hold a formula, which is the business of `whole`."""

    def __init__(
        self, tokens: Sequence[Token], names: Names, number: Callable[[str], Term] = exactly
    ) -> None:
        last = tokens[-1]
        self.tokens = [
            *tokens,
            Token("end", "", last.source, min(last.place + len(last.text), len(last.source))),
        ]
        self.names, self.place = names, 0
        self._number, self._in_bars = number, False
        self._open_ended: dict[Term, Term] = {}  # the index of each sum or product that no bracket ends
        self._row: list[Term] = []  # the factors of the product that was read last
        self._values: dict[Term, Term] = {}  # of the parts that are rational, to bound their size

    def peek(self, ahead: int = 0) -> Token:
        return self.tokens[min(self.place + ahead, len(self.tokens) - 1)]

    def take(self) -> Token:
        token, self.place = self.peek(), self.place + 1
        return token

    def accept(self, *marks: str) -> Token | None:
        return self.take() if self.peek().kind == "mark" and self.peek().text in marks else None

    def expect(self, mark: str) -> None:
        if not self.accept(mark):
            raise self.peek().refusal(f"expected {'a comma' if mark == ',' else mark}")

    def whole(self) -> Term:
        return self.sum()

    def finished(self, result: Term) -> Term:
        if self.peek().text == ",":
            raise self.peek().refusal(
                'a comma is out of place: join statements by "and", put "where" before conditions, '
                'and end a "for" with ";"'
            )
        if self.peek().kind != "end":
            raise self.peek().refusal(f"{self.peek().text} is out of place")
        return result

    def number(self, read: Callable[[], Term]) -> Term:
        start = self.peek()
        return self._numeric(read(), start)

    def _numeric(self, node: Term, start: Token) -> Term:
        if not isinstance(node, sp.Expr):
            raise start.refusal("expected a number, and this is a statement")
        return node

    def _bounded(self, node: Term, at: Token) -> Term:
        """`node`, unless it is a rational that is too large to work out."""
        values: list[Term] = [x if x.is_Rational else self._values.get(x) for x in node.args]
        if not (node.is_Add or node.is_Mul or node.is_Pow) or any(x is None for x in values):
            return node
        if node.is_Pow:
            base, exponent = values
            if (height(base) - 1) * abs(exponent) > LARGEST_HEIGHT:
                raise at.refusal(_TOO_LARGE)
            if not exponent.is_Integer or base == 0:
                return node
        self._values[node] = node.func(*values)
        if height(self._values[node]) > LARGEST_HEIGHT:
            raise at.refusal(_TOO_LARGE)
        return node

    def sum(self) -> Term:
        start, terms = self.peek(), [self.product()]
        while self.peek().text in ("+", "-"):
            self._numeric(terms[0], start)
            sign, term = self.peek(), self.number(self.product)
            if any(self._open_ended.get(x) in free_symbols(term) for x in map(_last_factor, terms)):
                raise sign.refusal("the index goes on past this sign: put what it ranges over in brackets")
            terms.append(term)
        return self._bounded(sp.Add(*terms, evaluate=False), start) if terms[1:] else terms[0]

    def _signed(self, read: Callable[[], Term]) -> Term:
        start, is_negative = self.peek(), False
        while sign := self.accept("+", "-"):
            is_negative ^= sign.text == "-"
        node = read()
        return self._bounded(nodes.negative(self._numeric(node, start)), start) if is_negative else node

    def _factor_follows(self) -> bool:
        token = self.peek()
        if token.kind == "number" and self.peek(1).text not in ("^", "**"):
            raise token.refusal("an operator is missing")
        is_closing = token.text == "|" and self._in_bars
        return token.kind in ("name", "number") or (token.text in _OPENERS and not is_closing)

    def product(self) -> Term:
        return self._signed(self._factors)

    def _factors(self) -> Term:
        start = last = self.peek()
        factors = [self.power()]
        while (sign := self.accept("*", "/")) or self._factor_follows():
            self._numeric(factors[0], start)
            for x in () if sign else (last, self.peek()):
                if x.kind == "name" and self.names.is_word(x.text):
                    raise x.refusal(f"{x.text} is not understood. If it is a name, write * beside it")
            last = self.peek()
            factor = self.number(lambda: self._signed(self.power))
            if not sign and last.text == "frac" and factors[-1].is_Integer and factor.is_Rational:
                raise last.refusal("this may be a mixed number or a product: write + or * before it")
            if not (sign and sign.text == "/"):
                factors.append(factor)
            elif self._factor_follows() and self.peek().text not in BIG_OPERATORS:
                raise self.peek().refusal("a/bc can be read in two ways: write a/(b c) or (a/b) c")
            elif len(factors) == 1 and (folded := nodes.quotient(factors[0], factor)).is_Rational:
                factors = [folded]
            else:
                factors.append(self._bounded(nodes.inverse(factor), sign))
        self._row = factors
        return self._bounded(nodes.product(*factors), start) if factors[1:] else factors[0]

    def power(self, *, in_script: bool = False) -> Term:
        start, base = self.peek(), self._atom(in_script)
        if mark := self.accept("!"):
            if self.peek().text == "!":
                raise mark.refusal("the checker does not know double factorials")
            base = sp.factorial(self._numeric(base, start), evaluate=False)
        if mark := self.accept("^", "**"):
            if mark.text == "^" and base.is_Symbol and (self.peek().kind, self.peek(1).text) == ("name", "_"):
                raise mark.refusal("write the subscript before the power, or put the exponent in brackets")
            if [self.peek(x).text for x in (0, 1, 3, 4)] == ["{", "(", ")", "}"]:
                raise mark.refusal("this may be an iterate or a power: use a subscript, or drop the brackets")
            is_signed = self.peek().text == "-"
            if mark.text == "^" and self.peek().kind == "name" and self.names.is_word(self.peek().text):
                raise mark.refusal(_BRACKET_IT)
            exponent = self.number(lambda: self._signed(partial(self.power, in_script=mark.text == "^")))
            if self._runs_on(exponent, is_doubtful=is_signed or base is sp.E):
                raise mark.refusal(_BRACKET_IT)
            base = self._bounded(nodes.power(self._numeric(base, start), exponent), mark)
        return base

    def _is_run_together(self) -> bool:
        return not self.peek().spaced and self.tokens[self.place - 1].kind != "mark"

    def _runs_on(self, exponent: Term, *, is_doubtful: bool) -> bool:
        """As in T^1/2, e^2x and q^-nx, though not in x^2y."""
        is_fraction = exponent in (1, -1) and (self.peek().text, self.peek(1).kind) == ("/", "number")
        return self._is_run_together() and (is_fraction or (is_doubtful and self.peek().kind == "name"))

    def _enclosed(self, closer: str, read: Callable[[], Term]) -> Term:
        outer, self._in_bars = self._in_bars, closer == "|"
        inside, self._in_bars = read(), outer
        self.expect(closer)
        if isinstance(inside, sp.Expr):
            self._open_ended.pop(_last_factor(inside), None)
        return inside

    def _listed(self) -> list[Term]:
        items = [self.number(self.sum)]
        while self.accept(","):
            items.append(self.number(self.sum))
        return items

    def _atom(self, in_script: bool = False) -> Term:
        token = self.take()
        if token.kind == "number":
            _, _, exponent = token.text.lower().partition("e")
            if len(token.text) + abs(int(exponent or 0)) > LARGEST_HEIGHT * 0.3:
                raise token.refusal(_TOO_LARGE)
            return self._number(token.text)
        if token.text in FUNCTIONS and (token.kind == "mark" or self._is_called(token, in_script)):
            return self._function(token)
        if token.text in BIG_OPERATORS or (token.text in ("Sigma", "Pi") and self._has_limits()):
            return self._big_operator(sp.Sum if token.text in ("sum", "Sigma") else sp.Product)
        if token.kind == "name":
            return self._named(token, in_script)
        if token.text in _BRACKETS:
            return self._enclosed(_BRACKETS[token.text], self.whole)
        if token.text in _FENCES:
            closer, name = _FENCES[token.text]
            return FUNCTIONS[name][1](self._enclosed(closer, lambda: self.number(self.sum)))
        if token.text == "frac" and self.peek().text != "(":
            above, below = self._argument(), self._argument()
            self._bounded(nodes.inverse(below), token)
            return self._bounded(nodes.quotient(above, below), token)
        if token.text == "..":
            raise token.refusal("write the dots as a sum or a product, as in sum_{i=1}^n")
        if token.text == "oo":
            return sp.oo
        raise token.refusal(
            "the text ends too soon" if token.kind == "end" else f"{token.text} is out of place"
        )

    def _argument(self) -> Term:
        """Of a LaTeX command: a group, or one character, as in \\frac12."""
        token = self.peek()
        if token.text.isdigit() and token.text[1:]:
            self.tokens[self.place] = token._replace(text=token.text[1:], place=token.place + 1)
            return sp.Integer(token.text[0])
        return self._script()

    def _script(self) -> Term:
        """A limit, a base or an argument, which never takes a subscript or a bracket that follows it."""
        if self.peek().kind == "name":
            return self.names.symbol(token := self.take(), token.text)
        return self.number(lambda: self._signed(partial(self._atom, in_script=True)))

    def _is_called(self, name: Token, in_script: bool) -> bool:
        return self.peek().text == "(" and not in_script and self.names.is_function(name.text)

    def _named(self, name: Token, in_script: bool) -> Term:
        following = self.peek()
        if name.text == "E" and following.text in ("(", "[") and not following.spaced:
            raise name.refusal(NOTHING_RANDOM)
        if name.text != "e" and self._is_called(name, in_script):
            self.take()
            return self.names.function(name)(*self._enclosed(")", self._listed))
        if following.text == "(" and not (following.spaced or in_script) and self.peek(2).text in (")", ","):
            raise name.refusal(f"{name.text} is a number elsewhere, and here it looks like a function")
        if following.text == "[" and not following.spaced:
            self.take()
            return self.names.array(name)[tuple(self._enclosed("]", self._listed))]
        if following.text == "^" and self.peek(1).kind != "name":
            self._subscript_first()
        return self._subscripted(name) if self.accept("_") else self.names.symbol(name, name.text)

    def _script_end(self, start: int) -> int:
        depth = 0
        for place in range(start, len(self.tokens)):
            depth += (self.tokens[place].text == "{") - (self.tokens[place].text == "}")
            if depth <= 0:
                break
        return min(place + 1, len(self.tokens) - 1)

    def _subscript_first(self) -> None:
        """a^2_i is a_i^2."""
        start, middle = self.place, self._script_end(self.place + 1)
        if self.tokens[middle].text == "_":
            end = self._script_end(middle + 1)
            self.tokens[start:end] = self.tokens[middle:end] + self.tokens[start:middle]

    def _subscripted(self, name: Token) -> Term:
        end = self._script_end(self.place)
        inside = [x for x in self.tokens[self.place : end] if x.text not in ("{", "}")]
        label = f"{name.text}_{''.join(x.text for x in inside)}"
        are_words = all(x.kind == "name" or x.text in ("min", "max", "*") for x in inside) and inside
        is_numbered = len(inside) == 1 and inside[0].text.isdigit() and not self.names.is_array(name.text)
        is_label = are_words and not all(self.names.is_index(x.text) for x in inside)
        if ("symbol", label) in self.names.known or is_numbered or is_label:
            self.place = end
            return self.names.symbol(name, label)
        if are_words:  # K_{jk}
            self.place, indices = end, [self.names.symbol(x, x.text) for x in inside]
        else:
            indices = self._enclosed("}", self._listed) if self.accept("{") else [self._script()]
        return self.names.array(name)[tuple(indices)]

    def _function(self, name: Token) -> Term:
        counts, build = FUNCTIONS[name.text]
        base = [self._script()] if name.text == "log" and self.accept("_") else []
        if name.text == "sqrt" and self.accept("["):
            root = nodes.quotient(sp.S.One, self._enclosed("]", lambda: self.number(self.sum)))
            return nodes.power(self._argument(), root)
        exponent = self._script() if self.accept("^") else None
        if exponent is not None and not (exponent.is_Rational and exponent > 0):
            raise name.refusal(f"write the power after the bracket, as in {name.text}(x)^p")
        if opener := self.accept(*_BRACKETS):
            arguments = self._enclosed(_BRACKETS[opener.text], self._listed)
        else:
            arguments = [self.number(self.power)]
            if self._factor_follows() and self.peek().text not in (*FUNCTIONS, *BIG_OPERATORS):
                raise self.peek().refusal(f"put the argument of {name.text} in brackets")
        if len(arguments + base) not in counts:
            raise name.refusal(f"{name.text} has the wrong number of arguments")
        node = build(*arguments, *base)
        if name.text == "Rational":
            self._bounded(node, name)
        return node if exponent is None else nodes.power(self._numeric(node, name), exponent)

    def _has_limits(self) -> bool:
        return [self.peek(x).text for x in (0, 1, 3)] == ["_", "{", "="]

    def variable(self) -> Term:
        token = self.take()
        if token.kind != "name" or not (symbol := self.names.symbol(token, token.text)).is_Symbol:
            raise token.refusal("expected the name of a variable")
        return symbol

    def _range(self) -> list[Term]:
        """i = 1, i = 1..n, 1 <= i <= n, or sympy's i, 1, n."""
        if self.peek(1).text not in ("=", ","):
            first = self.number(self.sum)
            if not self.accept("<="):
                raise self.peek().refusal("a sum or a product needs its limits, as in sum_{i=1}^n")
            index = self.variable()
            self.expect("<=")
            return [index, first, self.number(self.sum)]
        index, _, first = self.variable(), self.take(), self.number(self.sum)
        return [index, first, *([self.number(self.sum)] if self.accept("..", ",") else [])]

    def _big_operator(self, head: Term) -> Term:
        start = self.peek()
        ranges: list[Term] = []
        if is_closed := self.accept("("):
            body = self._enclosed(",", lambda: self.number(self.sum))
            while not ranges or self.accept(","):
                ranges.append(self._enclosed(")", self._range) if self.accept("(") else self._range())
            self.expect(")")
        else:
            last = [self._script()] if self.accept("^") else []
            if not (self.accept("_") and (opener := self.accept("{", "("))):
                raise start.refusal("a sum or a product needs its limits, as in sum_{i=1}^n")
            ranges = [self._enclosed(_BRACKETS[opener.text], self._range)]
            ranges[0] += last + ([self._script()] if self.accept("^") else [])
            if self.peek().text in ("+", "-") and self._is_run_together():
                raise self.peek().refusal("put the whole limit in braces, as in sum_{i=0}^{n-1}")
            body = self.number(self.product)
            if head is sp.Product and self._row[1:] and ranges[0][0] not in free_symbols(self._row[-1]):
                raise start.refusal(
                    "the last factor lacks the index: put it before the product, or bracket all the factors"
                )
        if any(len(limits) != 3 for limits in ranges):
            raise start.refusal("a sum or a product needs a first and a last value of its index")
        node = nodes.unevaluated(head, body, *(sp.Tuple(*limits) for limits in ranges))
        if not is_closed:
            self._open_ended[node] = ranges[0][0]
        return node
