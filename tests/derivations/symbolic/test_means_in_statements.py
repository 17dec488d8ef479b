"""`prove` reads the mean of declared noise, and looks only at moments that some law has."""

import pytest
import sympy as sp

import sgdlaws
from sgdlaws.symbolic import Mean, gaussian, noise, past

a, s, k, m = sp.symbols("a s k m", real=True)
g, h = noise("g", variance=s), noise("h", variance=s, moments={4: k})
z, x = gaussian("z", s), past("x", m, s)


@pytest.mark.parametrize(
    "statement",
    [
        Mean(g) ** 2 <= Mean(g**2),
        Mean((a + g) ** 2) >= a**2,
        Mean(h**2) ** 2 <= Mean(h**4),
        Mean(x) ** 2 <= Mean(x**2),
        sp.Eq(Mean(z**4), 3 * Mean(z**2) ** 2),
        Mean((x - Mean(x)) ** 2) <= Mean((x - a) ** 2),
    ],
    ids=str,
)
def test_what_holds_of_every_law_is_proved(statement):
    assert sgdlaws.prove(statement).status == "proved"


@pytest.mark.parametrize(
    "statement",
    [Mean(g**2) <= Mean(g) ** 2, Mean(h**4) <= 3 * Mean(h**2) ** 2, Mean(x**2) <= Mean(x) ** 2],
    ids=str,
)
def test_noise_is_not_taken_for_a_constant(statement):
    answer = sgdlaws.prove(statement)
    assert answer.status == "refuted"
    assert answer.counterexample[s] > 0


@pytest.mark.parametrize(
    ("statement", "given", "message"),
    [
        (Mean(g**4) >= 0, [], r"needs E\[g\^4\]"),
        (Mean(g**2) <= 1, [g**2 <= 1], "only inside Mean"),
        (sp.Eq(Mean(g / a), 0), [], "undefined at"),
        (Mean(noise("y", 1, moments={6: k}) ** 6) >= 1, [], "up to four moments"),
    ],
)
def test_what_cannot_be_read_is_refused(statement, given, message):
    with pytest.raises(ValueError, match=message):
        sgdlaws.prove(statement, given)
