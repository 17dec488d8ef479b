"""A result displayed as a paper would: a name, an equals sign, and lines that fit the page."""

from dataclasses import dataclass

import sympy as sp

from sgdlaws.derivations.checker.printing import latex
from sgdlaws.derivations.display.formulas import COLUMN_EM, aligned, hanging
from sgdlaws.derivations.display.layout import BREAK, latex_width, lines
from sgdlaws.derivations.kernel.terms import Term


def _summands(value: Term) -> list[str]:
    """Shortest first, each with its sign."""
    if not isinstance(value, sp.Add):
        return [latex(value)]
    parts = sorted(map(latex, value.args), key=lambda x: (latex_width(x.lstrip("- ")), x))
    if positive := next((x for x in parts if not x.startswith("-")), None):
        parts.insert(0, parts.pop(parts.index(positive)))
    return [parts[0], *(f" {x}" if x.startswith("-") else f" + {x}" for x in parts[1:])]


@dataclass(frozen=True, repr=False)
class Equation:
    left: Term
    right: Term

    def _repr_latex_(self) -> str:
        left = self.left if isinstance(self.left, str) else latex(self.left)
        first, *rest = lines(BREAK.join(_summands(self.right)), latex_width, COLUMN_EM - latex_width(left))
        rows = hanging(left, f"= {first}", *rest)
        return f"$\\displaystyle {aligned(rows)}$"

    def __repr__(self) -> str:
        return f"{self.left} = {self.right}"


def equation(left: Term | str, right: Term) -> Equation:
    """For display only: nothing is checked. `left` is an expression, or LaTeX."""
    return Equation(left, right)


def factored(expression: Term) -> Term:
    """As `sympy.factor`, with the signs of a paper: η/(1 − ρ), and not −η/(ρ − 1)."""
    small = dict.fromkeys(expression.free_symbols, sp.Rational(1, 10))
    number, product = sp.factor(expression).as_coeff_Mul()
    factors = []
    for base, power in (part.as_base_exp() for part in sp.Mul.make_args(product)):
        sign = -1 if power.is_Integer and base.is_Add and base.subs(small).is_negative else 1
        number *= sp.S(sign) ** power
        factors.append((sign * base) ** power)
    return sp.Mul(number, *factors)
