"""Formulas are typeset as papers write them, and keep their value."""

from random import Random

import pytest
import sympy as sp

from sgdlaws.derivations.checker.printing import latex
from sgdlaws.derivations.reading.text import parse
from sgdlaws.symbolic import expect, past, tidy

x, y, n, m = *sp.symbols("x y", positive=True), *sp.symbols("n m", positive=True, integer=True)
a = sp.IndexedBase("alpha^f")


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (1 - x * y, "1 - x y"),
        (-y / (x - 1), r"\frac{y}{1 - x}"),
        (n - y / (x - 1), r"n + \frac{y}{1 - x}"),
        (y * sp.Symbol("tr(K)"), r"\operatorname{tr}(K) y"),
        (y / (x - 1), r"\frac{y}{x - 1}"),
        (y * (x - 1) ** 2, r"y \left(1 - x\right)^{2}"),
        (y * (n - 1) ** 2, r"y \left(n - 1\right)^{2}"),
        (a[m] ** 2, r"\left(\alpha^{f}_{m}\right)^{2}"),
        (x * sp.Sum(a[m], (m, 1, n)) / 2, r"\frac{x}{2} \sum_{m=1}^{n} \alpha^{f}_{m}"),
    ],
)
def test_signs_and_order(term, expected):
    assert latex(term) == expected


def random_term(random, depth):
    if not depth:
        return random.choice([x, y, n, x - 1, n - 1, 2 - x * y, sp.Rational(-3, 2), -x - y])
    left, right = random_term(random, depth - 1), random_term(random, depth - 1)
    return random.choice([left + right, left - right, left * right, -left * right**2, left / (right**2 + 1)])


@pytest.mark.parametrize("seed", range(40))
def test_what_is_typeset_reads_back_with_the_same_value(seed):
    term = sp.factor(random_term(Random(seed), 2))
    (read,) = parse([f"{latex(term)} = 0"], []).statements
    point = {"x": sp.Rational(3, 7), "y": sp.Rational(5, 3), "n": sp.S(4)}
    before, after = (v.xreplace({s: point[s.name] for s in v.free_symbols}).doit() for v in (term, read.lhs))
    assert before == after


def test_an_entry_of_an_array_is_a_number_whatever_its_shape():
    shaped = sp.IndexedBase("c", shape=(n,))
    assert latex(shaped[m] <= a[m]) == r"c_{m} \leq \alpha^{f}_{m}"
    assert tidy(x * shaped[m], using={shaped[m]: a[m]}) == x * a[m]
    assert expect(past("e", mean=a[m])) == a[m]
