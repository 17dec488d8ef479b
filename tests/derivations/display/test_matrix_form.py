"""The ledger's relations in matrix notation, and those that must stay as sums."""

import pytest

from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.display.catalogue import quantity_named
from sgdlaws.derivations.display.matrix_form import matrix_form
from sgdlaws.derivations.kernel import KernelError, formula
from sgdlaws.derivations.matrices.contraction import Network
from sgdlaws.derivations.tactics import eq, le, ne
from sgdlaws.derivations.tactics.writing import j, k, over, t

K, X, e = map(quantity_named, ("K", "X", "e"))


def body(statement, assumed=()):
    return " ".join(matrix_form(formula(statement), map(formula, assumed)).splitlines()[1:-1])


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        (CLAIMS["unbiased-gradient"].statement, r"\mathbb{E}[g_{t,i}] & = K \mathbb{E}[e_{t}]"),
        (quantity_named("r").definition.conclusion, r"r_{t} & = \operatorname{tr}(K C_{t})"),
        (quantity_named("C").definition.conclusion, r"C_{t} & = \mathbb{E}[e_{t} e_{t}^{\top}]"),
        (eq(e(t, j), over(k, X(t, k, j) * e(t, k))), r"e_{t} & = X_{t}^{\top} e_{t}"),
        (eq(e(t, j), over(k, X(t, j, k) * e(t, k))), r"e_{t} & = X_{t} e_{t}"),
    ],
)
def test_sums_over_features_become_products(statement, expected):
    assert body(statement) == expected


def test_what_holds_of_entries_alone_is_not_said_of_matrices():
    assert body(eq(K(j, k), X(t, j, k))) == r"K & = X_{t}"
    assert body(eq(K(j, k), X(t, j, k)), [ne(j, k)]) == ""
    assert body(le(K(j, k), X(t, j, k))) == ""
    assert body(eq(e(j, j), over(k, K(j, k)))) == ""


def test_the_kernel_refuses_a_wrong_product(monkeypatch):
    right = Network.matrix
    monkeypatch.setattr(Network, "matrix", lambda *given, **named: right(*given, **named).T)
    with pytest.raises(KernelError):
        matrix_form(formula(eq(K(j, k), X(t, j, k))))
