"""The assumptions that claims make. Each is about the problem or the schedule, and none about SGD."""

import sympy as sp

from sgdlaws.derivations.kernel.terms import Delta
from sgdlaws.derivations.model.modes import U, mu
from sgdlaws.derivations.model.moments import X, alpha_b, alpha_f, beta_b, beta_f
from sgdlaws.derivations.model.process import K, backward_bits, eta, forward_bits, rate, weight
from sgdlaws.derivations.quantity import OTHER, RUN, given
from sgdlaws.derivations.tactics import eq, every, le, lt, over
from sgdlaws.derivations.tactics.writing import B, M, T, j, k, m, n, t, u

SIZES = (le(1, M), le(1, B), le(1, T))
NO_DEAD_FEATURE = every(j, lt(0, K(j, j)))
BASIC = (*SIZES, NO_DEAD_FEATURE)

# Every positive definite K has such an eigenbasis, so these only name it.
SPECTRAL = every(j, k, eq(K(j, k), over(m, U(j, m) * mu(m) * U(k, m))))
ORTHONORMAL = every(m, n, eq(over(j, U(j, m) * U(j, n)), Delta(m, n)))
COMPLETE = every(j, k, eq(over(m, U(j, m) * U(k, m)), Delta(j, k)))
EIGENBASIS = (*BASIC, SPECTRAL, ORTHONORMAL, COMPLETE, every(m, lt(0, mu(m))))

WEIGHTS_SUM_TO_ONE = eq(over(u, weight(u)), 1)
AVERAGED = (*EIGENBASIS, WEIGHTS_SUM_TO_ONE)

# The other run feels each noise exactly as this one does, or not at all.
*QUIETER_ROUNDING, QUIETER_LABELS = (
    eq(mine * other, other**2) for mine, other in zip(RUN, OTHER, strict=True)
)
QUIETER = (*QUIETER_ROUNDING, QUIETER_LABELS)

CONSTANT_RATE = every(t, eq(rate(t), eta))
CONSTANT_FORWARD_BITS = every(t, eq(forward_bits(t), forward_bits(0)))
CONSTANT_BACKWARD_BITS = every(t, eq(backward_bits(t), backward_bits(0)))
CONSTANT_BITS = (CONSTANT_FORWARD_BITS, CONSTANT_BACKWARD_BITS)

DIAGONAL = every(j, k, eq(K(j, k), Delta(j, k) * mu(j)))

# The Sylvester-Hadamard matrix: its entries are ±1/√M, and the product of two rows is a third row.
xor = given("xor", r"({0}\oplus {1})", "the row that is the product of rows j and k", integer=True)
FLAT = every(j, m, eq(U(j, m) ** 2, 1 / M))
ROW_PRODUCT = every(j, k, m, eq(U(xor(j, k), m) * U(k, m), U(j, m) * U(1, m)))
HADAMARD = (
    FLAT,
    ROW_PRODUCT,
    every(j, k, le(1, xor(j, k), M)),
    every(j, k, eq(xor(xor(j, k), k), j)),
)

BETA_LIMIT, JOINT_LIMIT = sp.Rational(206, 100), sp.Rational(43, 10)


FORWARD_RANGE = every(t, j, le(0, beta_f(t, j) * K(j, j), BETA_LIMIT * alpha_f(t, j)))
BACKWARD_RANGE = every(t, j, le(0, beta_b(t, j) * K(j, j), BETA_LIMIT * alpha_b(t, j)))
JOINT_RANGE = every(t, j, k, le(X(t, j, k), JOINT_LIMIT * alpha_b(t, j) * alpha_f(t, k)))
JOINT_LOWER = every(t, j, k, le(alpha_b(t, j) * alpha_f(t, k), X(t, j, k)))
SAWTOOTH_RANGES = (FORWARD_RANGE, BACKWARD_RANGE, JOINT_RANGE)
