"""Input that could pass for something simpler than it is gets its own value, or a message."""

import pytest
from sympy import Eq, IndexedBase, Matrix, MatrixSymbol, Piecewise, Sum, Trace, floor, symbols

from sgdlaws import prove
from sgdlaws.symbolic import (
    Mean,
    batch_mean,
    confirm,
    diagonal,
    dot,
    expect,
    gaussian,
    sum_geometric,
    symmetric,
    unroll,
)

t, i, j = symbols("t i j", integer=True)
M, B, m, n, T = symbols("M B m n T", positive=True, integer=True)
a, c, K = IndexedBase("a"), IndexedBase("c"), symmetric("K", M)
z, g, varying = gaussian("z", K), gaussian("g", 1), gaussian("h", IndexedBase("v", positive=True)[i])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: unroll(Eq(a[t + 1], a[t] - Piecewise((1, a[t] > 0), (-1, True))), 5), "not of the form"),
        (lambda: unroll(Eq(a[t + 1], a[t] + floor(a[t]))), "not of the form"),
        (lambda: unroll(Eq(a[t + 1, t], 2 * a[t, t])), "only one index"),
        (lambda: unroll(Eq(a[t + 1], 2 * a[t]), MatrixSymbol("v", 2, 1)), "takes numbers"),
        (lambda: sum_geometric(Sum(2**i * K, (i, 0, n))), "takes numbers"),
        (lambda: sum_geometric(Sum(i**j, (j, 0, n), (i, 0, 3)), [i >= 2]), "might be 1"),
        (lambda: expect(Sum(varying**2, (i, 1, 3))), "which a sum runs over"),
        (lambda: expect(Sum(z[i, 0] ** 2, (i, 1, M))), "counts entries from 0"),
        (lambda: prove(dot(z, z) <= Trace(K)), "z is random"),
        (lambda: prove("x^{(2)} >= 0"), "an iterate or a power"),
        (lambda: prove(r"2\frac{1}{2} = 1"), "a mixed number"),
    ],
)
def test_it_is_refused_with_its_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_sum_does_not_capture_the_letter_of_a_name():
    found = diagonal(Trace(K) * K, m, {K: lambda k: c[n, k]})
    assert found.subs(M, 2).doit() == c[n, m] * (c[n, 1] + c[n, 2])


def test_a_strict_bound_is_not_the_claims_weak_one():
    mu, lam, (eta, sigma, variance) = IndexedBase("mu"), IndexedBase("lambda"), symbols("eta sigma variance")
    least = sigma**2 * eta / (2 * B) * Sum(mu[n] * lam[T, n], (n, 1, M))
    assert confirm("last-variance", least <= variance)
    assert not confirm("last-variance", least < variance)


def test_a_batch_stands_in_a_mean_and_in_an_explicit_matrix():
    assert prove(Eq(Mean(batch_mean(g, B) ** 2), 1 / B)).status == "proved"
    assert expect(batch_mean(Matrix([[g, 1]]), B) * Matrix([g, 1]))[0, 0].expand() == 1 + 1 / B


def test_the_range_of_a_hypothesis_for_every_index_is_shown():
    assert "for all n > 0: a[n] > 0" in repr(prove(a[0] > 0, given=[a[n] > 0]))


def test_two_index_letters_are_two_indices_in_plain_text():
    assert prove("K_{1,2} >= 0", given="K_{ij} >= 0").status == "proved"
