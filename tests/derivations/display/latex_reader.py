"""Reads displayed LaTeX back into a kernel term, by the conventions of docs/reference/notation.md alone."""

import re
from contextlib import suppress
from functools import cache

import sympy as sp

from sgdlaws.derivations.display.letters import final_count
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.model.process import backward_bits, forward_bits, xi
from sgdlaws.derivations.quantity import OTHER, QUANTITIES, RUN, Run, sigma, switched
from sgdlaws.derivations.tactics.writing import B, M, T

LIMITS = {
    **dict.fromkeys("jklmn", (1, M)),
    **{"i": (1, B), "s": (0, T - 1), "t": (0, T - 1), "u": (0, T)},
}
LABELS = {
    "unrounded": Run(0, 0, sigma),
    "noiseless": Run(0, 0, 0),
    "fwd": Run(RUN.forward, 0, sigma),
    "bwd": Run(0, RUN.backward, sigma),
    "rounded": Run(1, 1, sigma),
}
PHRASES = {
    "without rounding": LABELS["unrounded"],
    "without rounding or label noise": LABELS["noiseless"],
    "rounding the forward pass only": LABELS["fwd"],
    "rounding the backward pass only": LABELS["bwd"],
    "rounding both passes": LABELS["rounded"],
    "in the other run": OTHER,
}
RELATIONS = {"=": sp.Eq, r"\le": sp.Le, "<": sp.Lt, r"\ne": sp.Ne}
CONNECTIVES = {r"\text{and}": tm.Conj, r"\text{or}": tm.Disj, r"\implies": tm.Imp}
FUNCTIONS = {
    r"\exp(#0)": tm.Exp,
    r"\ln(#0)": tm.Log,
    r"\Gamma(#0)": tm.GammaFunction,
    r"\lfloor#0\rfloor": tm.Floor,
    r"\lvert#0\rvert": tm.Abs,
    r"\min(#0,#1)": tm.Min,
    r"\max(#0,#1)": tm.Max,
    r"\mathbf{1}_{#0=#1}": tm.Delta,
    r"\mathbb{E}[#0]": tm.Mean,
    r"\frac{#0}{#1}": lambda above, below: above * inverse(below),
    r"\xi^\mathrm{f}_{#0,#1,#2}": lambda t, i, j: xi(t, i, j, 0, forward_bits(t)),
    r"\xi^\mathrm{b}_{#0,#1,#2}": lambda t, i, j: xi(t, i, j, 1, backward_bits(t)),
}
SPACING = {r"\big", r"\Big", r"\bigg", r"\left", r"\right", r"\,", r"\;", r"\quad", "\\\\", "&"}


class MisreadError(Exception):
    pass


def inverse(term):
    return sp.Mul(*(1 / x if x.is_Rational else tm.Inv(x) for x in tm.factors(term)))


@cache
def tokens(latex):
    latex = latex.replace(
        r"\,(", r"\cdot("
    )  # a factor's bracket has a space before it, and an argument's none
    return [x for x in re.findall(r"\\[a-zA-Z]+|\\.|#\d|\S", latex) if x not in SPACING]


@cache
def templates(count):
    """The symbols of the first `count` quantities, longest first, by their first token."""
    slots, found = [f"#{n}" for n in range(9)], {}
    for quantity in sorted([*QUANTITIES.values()][:count], key=lambda each: -len(each.latex)):
        template = tokens(quantity.latex.format(*slots))
        found.setdefault(template[0], []).append((template, quantity))
    return found


def read(latex, symbols):
    """The term that `latex` shows, given the free symbols that it may mention."""
    body, _, notes = latex.removesuffix(r"\end{aligned}").partition(r"\qquad{\color{gray}")
    run = next((run for phrase, run in PHRASES.items() if rf"\text{{{phrase}}}" in notes), RUN)
    reader = Reader(
        body.removeprefix(r"\begin{aligned}").replace(r"\quad {}", "").replace("{}[", "["), symbols, run
    )
    term = reader.first_of(reader.formula, reader.sum)
    if reader.place < len(reader.tokens):
        raise MisreadError("".join(reader.tokens[reader.place :]))
    return term


class Reader:
    def __init__(self, latex, symbols, run):
        self.tokens, self.place, self.run = tokens(latex), 0, run
        self.symbols = {sp.latex(sp.Symbol(x.name.rstrip("'"))) + "'" * x.name.count("'"): x for x in symbols}
        self.templates = templates(len(QUANTITIES))

    def peek(self):
        return self.tokens[self.place] if self.place < len(self.tokens) else ""

    def take(self, latex):
        wanted = tokens(latex)
        found = self.tokens[self.place : self.place + len(wanted)] == wanted
        self.place += found * len(wanted)
        return found

    def first_of(self, *ways):
        start = self.place
        for way in ways:
            with suppress(MisreadError):
                return way()
            self.place = start
        raise MisreadError(self.tokens[start : start + 20])

    def match(self, template):
        template, found = tokens(template) if isinstance(template, str) else template, {}
        for before, token, after in zip(["", *template], template, [*template[1:], ""], strict=False):
            if token.startswith("#"):
                found[token] = self.atom(one_digit=True) if "#" in before + after else self.sum()
            elif not self.take(token):
                raise MisreadError(token)
        return [found[slot] for slot in sorted(found)]

    def formula(self):
        parts, head = [self.clause()], None
        while word := next((word for word in CONNECTIVES if self.take(word)), None):
            if head not in (None, CONNECTIVES[word]):
                raise MisreadError("mixed connectives")
            head = CONNECTIVES[word]
            parts.append(self.clause())
        return head(*parts) if head else parts[0]

    def clause(self):
        return self.first_of(self.quantified, self.chain, self.bracketed_formula)

    def bracketed_formula(self):
        self.match("(")
        inside = self.formula()
        self.match(")")
        return inside

    def quantified(self):
        self.match(r"\forall")
        name = self.name()
        real = self.take(r"\in\mathbb{R}")
        variable = sp.Dummy(real=True) if real else sp.Dummy(integer=True)
        ranges = []
        if not real and not self.take(r"\in\mathbb{Z}"):
            limits = self.match(r"=#0\ldots#1") if self.peek() == "=" else LIMITS[name[0]]
            ranges = [(variable, *limits)]
        self.match(":")
        body = self.binding({name: variable}, self.formula)
        return tm.for_each(ranges, body) if ranges else tm.ForAll(variable, body)

    def chain(self):
        left, links = self.sum(), []
        while sign := next((sign for sign in RELATIONS if self.take(sign)), None):
            links.append(tm.relation(RELATIONS[sign], left, left := self.sum()))
        if not links:
            raise MisreadError("no relation")
        return tm.Conj(*links) if len(links) > 1 else links[0]

    def sum(self):
        total = -self.product() if self.take("-") else self.product()
        while self.peek() in ("+", "-"):
            total += (1 if self.take("+") or not self.take("-") else -1) * self.product()
        return total

    def product(self):
        factors = [self.factor()]
        while (factor := self.first_of(self.factor, lambda: None)) is not None:
            factors.append(factor)
        return sp.Mul(*factors)

    def factor(self):
        self.take(r"\cdot")
        if self.take(r"\sum_{"):
            return self.total()
        base = self.atom()
        if self.peek() != "^":
            return base
        (exponent,) = self.match("^{#0}")
        return base**exponent if exponent.is_Integer and exponent > 0 else tm.Power(base, exponent)

    def name(self):
        name, self.place = self.peek(), self.place + 1
        while self.take("'"):
            name += "'"
        if self.peek() == "_" and self.tokens[self.place + 2].isdigit():
            name += f"_{{{self.match('_{#0}')[0]}}}"
        return name

    def binding(self, variables, parse):
        outer, self.symbols = self.symbols, self.symbols | variables
        try:
            return parse()
        finally:
            self.symbols = outer

    def total(self):
        names = [self.name()]
        while self.take(","):
            names.append(self.name())
        limits = [LIMITS[name[0]] for name in names] if self.take("}") else [self.match("=#0}^{#1}")]
        variables = {name: sp.Dummy(integer=True) for name in names}
        ranges = [(x, *pair) for x, pair in zip(variables.values(), limits, strict=True)]
        return tm.total(ranges, self.binding(variables, self.product))

    def atom(self, one_digit=False):
        if self.peek().isdigit():
            digits = "" if not one_digit else self.peek()
            self.place += one_digit
            while not one_digit and (self.peek().isdigit() or self.peek() == "."):
                digits, self.place = digits + self.peek(), self.place + 1
            return sp.Rational(digits)
        functions = [
            lambda template=template, make=make: make(*self.match(template))
            for template, make in FUNCTIONS.items()
            if template.startswith(self.peek() or " ")
        ]
        return self.first_of(*functions, self.quantity, self.symbol, lambda: self.match("(#0)")[0])

    def symbol(self):
        for name, symbol in self.symbols.items():
            if ("_" in name and self.take(name)) or self.take(rf"\mathrm{{{name}}}"):
                return symbol
        if (name := self.name()) not in self.symbols:
            raise MisreadError(name)
        return self.symbols[name]

    def unlabelled(self):
        def complete(template, quantity):
            count = final_count(quantity)
            return quantity, [*([] if count is None else [count]), *self.match(template)]

        def unfinished():
            self.match("[")
            quantity, indices = self.unlabelled()
            return quantity, [*self.match("]_{<#0}"), *indices[1:]]

        known = self.templates.get(self.peek(), [])
        return self.first_of(*(lambda entry=entry: complete(*entry) for entry in known), unfinished)

    def label(self, quantity):
        if self.take(r"^{\prime}"):
            return [switched(OTHER)[switch] for switch in quantity.switches]
        for label, run in LABELS.items():
            if self.take(rf"^{{\mathrm{{{label}}}}}"):
                return [switched(run)[switch] for switch in quantity.switches]
        return self.match("^{[" + ",".join(f"#{n}" for n in range(len(quantity.switches))) + "]}")

    def quantity(self):
        def labelled(opening, closing):
            self.match(opening)
            quantity, indices = self.unlabelled()
            self.match(closing)
            return quantity.function(*indices, *self.label(quantity))

        def plain():
            quantity, indices = self.unlabelled()
            return quantity(*indices, run=self.run)

        return self.first_of(lambda: labelled("", ""), plain, lambda: labelled("(", ")"))
