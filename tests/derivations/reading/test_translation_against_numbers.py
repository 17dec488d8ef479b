"""The translators are trusted, so random terms must keep their values through them.

Each term is built four times over: as a number in mpmath, in sympy, as plain text and as LaTeX.
"""

import random
from fractions import Fraction
from typing import NamedTuple

import mpmath as mp
import pytest
import sympy as sp

from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.checker.printing import latex, plain
from sgdlaws.derivations.checker.questions import Question

POINT = {"x": Fraction(7, 11), "y": Fraction(-13, 17), "eta": Fraction(23, 19), "n": 3}
SYMBOLS = {name: sp.Symbol(name) for name in POINT}
SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a term binds


class Term(NamedTuple):
    value: object  # a function of the point
    sympy: object
    text: str
    tex: str
    binds: int = ATOM

    def within(self, binds):
        """With brackets only where they are needed, so that precedence is tested."""
        if self.binds >= binds:
            return self
        return self._replace(text=f"({self.text})", tex=rf"\left({self.tex}\right)", binds=ATOM)


def positive(a):
    a = a.within(ATOM)
    return Term(lambda at: a.value(at) ** 2 + 1, a.sympy**2 + 1, f"{a.text}^2 + 1", f"{a.tex}^2 + 1", SUM)


def leaf(draw, names):
    if draw.random() < 0.75:
        name = draw.choice(names)
        return Term(lambda at: at[name], sp.Symbol(name), name, "\\" * (name == "eta") + name)
    digits = draw.choice(["2", "3", "10", "0.25", "1.1"])
    return Term(lambda at: mp.mpf(digits), sp.Rational(digits), digits, digits)


def call(a, function, head, name, tex):
    return Term(lambda at: function(a.value(at)), head(a.sympy), f"{name}({a.text})", tex % a.tex, POWER)


def term(draw, depth, names=tuple(POINT)):
    if not depth:
        return leaf(draw, names)
    a, b = term(draw, depth - 1, names), term(draw, draw.randrange(depth), names)

    def joined(operation, left, right, text, tex, binds):
        value = lambda at: operation(left.value(at), right.value(at))  # noqa: E731
        parts = text % (left.text, right.text), tex % (left.tex, right.tex)
        return Term(value, operation(left.sympy, right.sympy), *parts, binds)

    match draw.randrange(14):
        case 0:
            return joined(lambda p, q: p + q, a, b, "%s + %s", "%s + %s", SUM)
        case 1:
            return joined(lambda p, q: p - q, a, b.within(PRODUCT), "%s - %s", "%s - %s", SUM)
        case 2:
            tex = r"%s \cdot %s" if b.tex[0].isdigit() or a.binds == ATOM else r"%s \, %s"
            return joined(lambda p, q: p * q, a.within(PRODUCT), b.within(POWER), "%s*%s", tex, PRODUCT)
        case 3:
            above, below = a.within(PRODUCT), positive(b).within(POWER)
            return joined(lambda p, q: p / q, above, below, "%s/%s", r"\frac{%s}{%s}", PRODUCT)
        case 4:
            base, exponent = positive(a).within(ATOM), leaf(draw, names)
            return joined(lambda p, q: p**-q, base, exponent, "%s**-%s", "%s^{-%s}", POWER)
        case 5:
            a = a.within(PRODUCT)
            return Term(lambda at: -a.value(at), -a.sympy, f"-{a.text}", f"-{a.tex}", SUM)
        case 6:
            return call(positive(a), mp.log, sp.log, "ln", r"\log(%s)")
        case 7:
            return call(positive(a), mp.sqrt, sp.sqrt, "sqrt", r"\sqrt{%s}")
        case 8:
            return call(a, abs, sp.Abs, "abs", r"\lvert %s\rvert ")
        case 9:
            return call(a, mp.tanh, sp.tanh, "tanh", r"\tanh(%s)")
        case 10:
            value = lambda at: min(a.value(at), b.value(at))  # noqa: E731
            parts = f"min({a.text}, {b.text})", rf"\min\{{{a.tex}, {b.tex}\}}"
            return Term(value, sp.Min(a.sympy, b.sympy, evaluate=False), *parts, POWER)
        case 11:  # the shift keeps it off the jumps, where mpmath could round either way
            shift = Term(lambda at: mp.mpf("0.123457"), sp.Rational("0.123457"), "0.123457", "0.123457")
            a = joined(lambda p, q: p + q, a, shift, "%s + %s", "%s + %s", SUM)
            return call(a, mp.ceil, sp.ceiling, "ceil", r"\lceil %s\rceil ")
    index = "ijk"[depth - 1]
    body = term(draw, depth - 1, (*names, index, index))
    fold, head, name = draw.choice([(mp.fsum, sp.Sum, "sum"), (mp.fprod, sp.Product, "prod")])
    body = body.within(PRODUCT if name == "sum" else POWER)
    return Term(
        lambda at: fold(body.value({**at, index: mp.mpf(i)}) for i in range(2, POINT["n"] + 2)),
        head(body.sympy, (sp.Symbol(index), 2, SYMBOLS["n"] + 1)),
        f"{name}({body.text}, {index} = 2..n + 1)",
        rf"\left(\{name}_{{{index}=2}}^{{n+1}} {body.tex}\right)",
    )


def value_as_read(written):
    statement = (
        f"{written} <= z" if isinstance(written, str) else sp.Le(written, sp.Symbol("z"), evaluate=False)
    )
    question = Question(statement, [])
    at = Evaluator(question.point({name: sp.S(value) for name, value in POINT.items()}))
    return float(at.enclosure(question.goal.lhs).mid()), question.statement.lhs


@pytest.mark.parametrize("seed", range(4))
def test_a_random_term_keeps_its_value(seed):
    draw = random.Random(seed)
    point = {name: mp.mpf(value.numerator) / value.denominator for name, value in POINT.items()}
    for _ in range(25):
        made = term(draw, 3)
        expected = pytest.approx(float(made.value(point)), rel=1e-9, abs=1e-12)
        assert value_as_read(made.sympy)[0] == expected, made.sympy
        assert value_as_read(f"{{{made.tex}}}")[0] == expected, made.tex
        value, read = value_as_read(made.text)
        assert value == expected, made.text
        # What is shown as read must be what was read.
        for shown in (plain(read, in_order=True), latex(read, in_order=True)):
            assert value_as_read(shown)[0] == expected, shown
