"""`diagonal` writes its sums with the reader's own indices."""

import pytest
from sympy import IndexedBase, MatrixSymbol, Sum, symbols

from sgdlaws.derivations.kernel import KernelError
from sgdlaws.symbolic import diagonal

M, j, k, m = symbols("M j k m", positive=True, integer=True)
X, x = MatrixSymbol("X", M, M), IndexedBase("X")


def test_a_sum_takes_the_index_that_is_offered():
    assert diagonal(X * X, m, over=[j, k]) == Sum(x[m, j] * x[j, m], (j, 1, M))


def test_an_index_that_is_in_use_is_passed_over():
    assert diagonal(X * X, j, over=[j, k]) == Sum(x[j, k] * x[k, j], (k, 1, M))


def test_further_sums_get_letters_of_their_own():
    found = diagonal(X * X * X, m, over=[j])
    assert j in found.variables
    assert len(set(found.variables)) == 2
    assert found.subs(M, 2).doit().expand() == diagonal(X * X * X, m).subs(M, 2).doit().expand()


def test_an_index_must_be_an_integer():
    with pytest.raises(KernelError, match="integer=True"):
        diagonal(X * X, m, over=[symbols("y")])
