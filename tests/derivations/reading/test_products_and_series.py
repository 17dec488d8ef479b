"""Products and infinite sums, as they are read, against numbers worked out apart from the checker."""

from fractions import Fraction
from math import prod

import pytest
import sympy as sp
from sympy import Product, Rational, Sum, oo

from sgdlaws import prove
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.reading import Reading

i, j, n = sp.symbols("i j n", integer=True)
x, y = sp.symbols("x y", real=True)


@pytest.mark.parametrize("last", [0, 1, 2, 30])
@pytest.mark.parametrize(
    ("written", "value"),
    [
        (Product(1 - x / i, (i, 1, n)), lambda x, n: prod(1 - x / i for i in range(1, n + 1))),
        (Product(i + x, (i, n, 2 * n)), lambda x, n: prod(i + x for i in range(n, 2 * n + 1))),
        (
            Sum(Product(x + i * j, (j, i + 1, n)), (i, 1, n)),
            lambda x, n: sum(prod(x + i * j for j in range(i + 1, n + 1)) for i in range(1, n + 1)),
        ),
        (
            Product(x + j, (j, 1, i), (i, 1, n)),
            lambda x, n: prod(x + j for i in range(1, n + 1) for j in range(1, i + 1)),
        ),
    ],
)
def test_a_product_has_the_value_of_its_factors(written, value, last):
    found = Evaluator({x: Rational(2, 7), n: last}).rational(Reading().term(written))
    assert found == sp.S(value(Fraction(2, 7), last))


def test_equal_products_are_one_term_and_others_are_not():
    term = Reading().term
    assert term(Product(x + i, (i, 1, n))) == term(Product(x + j, (j, 1, n)))
    assert term(Product(x + i * y, (i, 1, n))) != term(Product(y + i * x, (i, 1, n)))


@pytest.mark.parametrize(
    ("written", "message"),
    [
        (Product(x, (i, 1, n)), "undefined"),
        (Product(1 / i, (i, 0, n**2)), "undefined"),
        (Product(x, (i, 1, oo)), "two finite limits"),
    ],
)
def test_a_product_with_no_value_is_refused(written, message):
    with pytest.raises(ValueError, match=message):
        prove(sp.Ge(written**2, 0, evaluate=False))
