"""`expect` against quadrature, which is exact for polynomials and knows nothing of Isserlis' theorem."""

import random
from itertools import product

import numpy as np
import pytest
import sympy as sp
from sympy.matrices.expressions.diagonal import DiagMatrix, DiagonalOf

from sgdlaws.derivations.kernel import KernelError
from sgdlaws.symbolic import (
    batch_mean,
    confirm,
    diag,
    diagonal,
    dot,
    expect,
    gaussian,
    noise,
    orthogonal,
    past,
    rounded,
    symmetric,
    tidy,
    to_eigenbasis,
)

M, B, m = sp.symbols("M B m", positive=True, integer=True)
eta, sigma = sp.symbols("eta sigma", positive=True)
K, C = symmetric("K", M), symmetric("C", M)
A, v = sp.MatrixSymbol("A", M, M), sp.MatrixSymbol("v", M, 1)
z, eps = gaussian("z", K), noise("epsilon", sigma**2)
ROOT = np.array([[1.0, 0.0], [0.6, 0.5]])
AT = {
    M: 2,
    sigma: 0.7,
    K: ROOT @ ROOT.T,
    A: np.array([[0.3, -1.1], [0.8, 0.5]]),
    v: np.array([[0.9], [-0.4]]),
}


def value(x, at):
    if x in at:
        return at[x]
    if x.is_Number:
        return float(x)
    if isinstance(x, sp.Identity | sp.OneMatrix | sp.ZeroMatrix):
        shape = [int(value(side, at)) for side in x.shape]
        return np.eye(*shape) if x.is_Identity else np.full(shape, float(isinstance(x, sp.OneMatrix)))
    first, *rest = (value(arg, at) for arg in x.args)
    if isinstance(x, sp.Mul | sp.HadamardProduct):
        for part in rest:
            first = first @ part if x.is_MatMul and np.ndim(first) and np.ndim(part) else first * part
        return first
    rules = [
        (sp.Add, lambda: sum(rest, first)),
        (sp.MatPow, lambda: np.linalg.matrix_power(first, int(rest[0]))),
        (sp.Pow | sp.HadamardPower, lambda: first ** rest[0]),
        (sp.Transpose, lambda: first.T),
        (sp.Trace, lambda: np.trace(first)),
        (DiagMatrix, lambda: np.diag(first.ravel())),
        (DiagonalOf, lambda: np.diag(first)[:, None]),
    ]
    return next(rule for kind, rule in rules if isinstance(x, kind))()


def samples(points=5):
    """Weights and values of (z, ε), exact up to the degree 2·points − 1 in z."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(points)
    for i, j, sign in product(range(points), range(points), (-1, 1)):
        yield weights[i] * weights[j] / (4 * np.pi), {z: ROOT @ nodes[[i, j], None], eps: sign * AT[sigma]}


def random_column(rng, depth):
    if depth == 0:
        return rng.choice([z, z, z, v])
    a, b = (random_column(rng, depth - 1) for _ in range(2))
    return rng.choice([a + 2 * b, A * a, A.T * a - b, diag(a) * b, sp.HadamardProduct(a, b), dot(a, b) * v])


@pytest.mark.parametrize("seed", range(12))
def test_a_random_polynomial(seed):
    rng = random.Random(seed)
    a, b = random_column(rng, 2) + eps * z, random_column(rng, 1)
    x = rng.choice([a * b.T, dot(a, b), diag(a * b.T * A), sp.HadamardProduct(a * b.T, A)])
    mean = sum(weight * value(x, AT | draw) for weight, draw in samples())
    np.testing.assert_allclose(value(expect(x), AT), mean, atol=1e-10)


def test_a_moment_of_order_eight():
    x = dot(z, A * z) ** 3 * z * z.T
    mean = sum(weight * value(x, AT | draw) for weight, draw in samples())
    np.testing.assert_allclose(value(expect(x), AT), mean, rtol=1e-10)


def test_a_batch_has_independent_samples():
    g = z * z.T * v - eps * z
    drawn = [(weight, value(g, AT | draw)) for weight, draw in samples(3)]
    mean = sum(p * q * (a + b) @ (a + b).T / 4 for (p, a), (q, b) in product(drawn, drawn))
    found = expect(batch_mean(g, B) * batch_mean(g, B).T)
    np.testing.assert_allclose(value(found, AT | {B: 2}), mean, rtol=1e-10)


def test_the_fourth_moment_of_a_batch_of_noise():
    kappa = sp.Symbol("kappa")
    found = expect(batch_mean(noise("x", sigma**2, moments={4: kappa}), B) ** 4)
    assert sp.simplify(found - (kappa + 3 * (B - 1) * sigma**4) / B**3) == 0


def test_an_explicit_covariance():
    y = gaussian("y", sp.Matrix([[2, 1], [1, 3]]))
    assert expect(y[0] ** 2 * y[1] ** 2) == 2 * 3 + 2
    assert sp.Matrix(expect(y * y.T * y * y.T)) == sp.Matrix([[20, 15], [15, 35]])


def test_the_past_is_shared_and_can_be_given():
    e = past("e", v, C)
    assert expect(z * z.T * e, given=[e]) == K * e
    assert expect(z * z.T * e) == K * v
    assert expect(batch_mean(e, B) * batch_mean(e, B).T) == C


def test_two_copies_are_rounded_independently():
    forward, backward = rounded(z, "f"), rounded(z, "b")
    assert expect(forward * backward.T) == K
    assert expect(forward * forward.T) == K + diag(forward.alpha)
    assert expect(forward * forward.T, given=[z]) == z * z.T + diag(forward.variance)


def test_a_matrix_of_the_readers_is_not_taken_for_a_moment_of_the_rounding():
    with pytest.raises(KernelError, match="rename your own"):
        expect((q := rounded(z, "f")) * q.T * sp.MatrixSymbol("alpha^f", M, 1))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: expect(eps**4), r"E\[epsilon\^4\]"),
        (lambda: expect(noise("x") ** 2), r"E\[x\^2\]"),
        (lambda: expect(past("a", 0, 1) * past("b", 0, 1)), r"E\[a b\]"),
        (lambda: expect(dot(q := rounded(z, "r") - z, q) ** 2), r"z\^r - z"),
        (lambda: expect(sp.exp(eps)), "polynomials"),
        (lambda: expect(1 / (1 + eps**2)), "polynomials"),
        (lambda: expect((K + z * z.T).inv()), "polynomials"),
        (lambda: expect("eps**2"), "expected a sympy expression"),
        (lambda: expect(eps * noise("epsilon", 1)), "two different symbols"),
        (lambda: expect(batch_mean(eps, 2) * batch_mean(eps, 3)), "one size"),
        (lambda: gaussian("y", sp.Matrix([[1, 2], [2, 1]])), "semidefinite"),
        (lambda: noise("y", eps), "which is random"),
        (lambda: rounded(v), "made by gaussian"),
    ],
)
def test_the_error_names_the_cause(make, message):
    with pytest.raises(KernelError, match=message):
        make()


def second_moment_after(step):
    following = step(past("e", v, C))
    return expect(following * following.T)


def test_only_the_right_recursion_is_confirmed():
    right = second_moment_after(lambda e: e - eta * batch_mean(z * z.T * e - eps * z, B))
    assert confirm("second-moment", right)
    for wrong in (right.subs(B, 1), right.subs(sigma, 0), right.subs(eta, 2 * eta), right + K, A):
        assert not confirm("second-moment", wrong)


def test_the_eigenbasis_keeps_the_value():
    x, U, D = K * C * K + sp.Trace(K * C) * K, orthogonal("U", M), symmetric("D", M)
    mu, c = sp.IndexedBase("mu", shape=(M,)), sp.IndexedBase("c")
    entry = diagonal(to_eigenbasis(x, U, {K: diag(mu), C: D}), m, {D: c}).subs({M: 2, m: 2}).doit()
    (spectrum, basis), second = np.linalg.eigh(AT[K]), AT[A] @ AT[A].T
    turned = np.diag(basis.T @ second @ basis)
    named = [(mu.subs(M, 2), spectrum), (c, turned)]
    at = {name[n + 1]: numbers[n] for name, numbers in named for n in range(2)}
    assert float(entry.subs(at)) == pytest.approx((basis.T @ value(x, AT | {C: second}) @ basis)[1, 1])


def test_tidy_does_not_commute_matrices():
    assert tidy(A * K - K * A) != sp.ZeroMatrix(M, M)
    assert tidy(sp.Trace(A * K) - sp.Trace(K * A.T)) == 0
