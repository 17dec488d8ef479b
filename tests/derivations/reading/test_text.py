"""Text is read as its author meant it, or refused with the cause."""

import json
import random
import re

import pytest
import sympy as sp

from sgdlaws import calc, prove
from sgdlaws.claims import claim
from sgdlaws.cli import main
from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.checker.questions import Question
from sgdlaws.derivations.kernel import KernelError


def as_read(statement, *given):
    question = Question(statement, given)
    return "; ".join(plain(x, in_order=True) for x in (question.statement, *question.as_read()["given"]))


READINGS = {
    r"$(1-x)^n \le e^{-nx}$.": "(1 - x)**n <= exp(-n*x)",
    "(1-ηλ)² ≤ 2ηλ⁻¹": "(1 - eta*lambda)**2 <= 2*eta/lambda",
    r"\sum_{t=1}^T \frac{1}{\sqrt t} \leq 2\sqrt{T}": "Sum(1/sqrt(t), (t, 1, T)) <= 2*sqrt(T); T >= 0",
    r"\prod_{i=1}^{3}\left(1-\eta a_i\right) + b > 0": "Product(1 - eta*a[i], (i, 1, 3)) + b > 0",
    r"(\sum_{i=1}^3 a_i) - a_i > 0": "Sum(a[i], (i, 1, 3)) - a[i] > 0; i >= 0",
    "2ab <= a^2 + b**2 < a(1 + b)": "2*a*b <= a**2 + b**2 and a**2 + b**2 < a*(1 + b)",
    "-x^2 = 2^3^2": "-x**2 = 2**(3**2)",
    "||x| - |y|| <= |x - y|": "Abs(Abs(x) - Abs(y)) <= Abs(x - y)",
    r"\frac12 \log^2 x \ge Le^x": "1/2*log(x)**2 >= L*exp(x)",
    r"\lambda_{\max} x_{avg} \ne \sigma^2_1": "lambda_max*x_avg != sigma_1**2",
    r"a &\le b \\ &\quad + c": "a <= b + c",
    "0.1 + 1e-3 > x/x": "1/10 + 1/1000 > x/x",
    r"x^n > 0 \text{ where } x \in \mathbb{R}_{>0}, n \ge 1 integer": "x**n > 0; x > 0; n >= 1",
    "x^n > 0 if x in (0, 1] and n is a positive integer": "x**n > 0; n >= 1; 0 < x and x <= 1",
    "x > n for x > n, n in Z": "for all x: for all integer n: x > n implies x > n",
    "Gamma(x) > gamma": "Gamma(x) > gamma",
    "a_1 > 0 where a_i > 0, a_i < 1 for i = 1..2": (
        "a[1] > 0; for all integer i: (1 <= i and i <= 2) implies a[i] > 0; "
        "for all integer i: (1 <= i and i <= 2) implies a[i] < 1"
    ),
}
REFUSALS = {
    "two ways": ["1/2x > 0", "T^1/2 > 0", "e^2x > 0", "a^nb^n > 0", "$2e-1 > 4$", "x > 0 if 0 < x, y < 1"],
    "lacks the index": [r"\prod_{i=1}^n (1 - a_i) x > 0", r"\prod_{i=1}^n a_i \prod_{i=1}^n b_i > 0"],
    "goes on past": [r"\sum_{i=1}^n a_i + b_i > 0"],
    "in braces": [r"\sum_{i=0}^n-1 a_i > 0"],
    "its limits": [r"\sum_i a_i > 0"],
    "in brackets": [r"\log 2x > 0", "x^n_i > 0"],
    "not understood": ["x >= 0 always", "$x > 0$ so $y > 0$", "__import__('os') > 0", "x.real > 0"],
    "a new line": [r"a \le b \\ c \le d"],
    "took a backslash": ["\frac{1}{2} > 0", "x > \theta", "x \neq 0"],
    "orders of magnitude": ["x = O(1/n)", r"x \lesssim y"],
    "does not know": [r"\pi > 3", "sin(x) <= 1", "f'(x) > 0"],
    "what is random": [r"\mathbb{E}[g^2] \ge 0", "E[g] = 0"],
    "as an inequality": ["x > 0 where x in R^+"],
    "not a statement": ["x + 1"],
    "ends too soon": ["x <=", "x > 0 where"],
    "empty": ["", "$ $"],
    "2000 characters": ["x+" * 1000 + "x > 0"],
    "nested more than": ["(" * 900 + "x" + ")" * 900 + " > 0", "exp(" * 30 + "x" + ")" * 30 + " > 0"],
    "12000 bits": ["9^9^9 > 0", "1e99999999 > 0"],
}


@pytest.mark.parametrize("text", READINGS)
def test_a_reading(text):
    assert as_read(text) == READINGS[text]


@pytest.mark.parametrize("cause", REFUSALS)
def test_a_refusal_names_its_cause(cause):
    for text in REFUSALS[cause]:
        with pytest.raises(KernelError, match=cause):
            as_read(text)


def test_damaged_text_is_read_or_refused():
    draw = random.Random(0)
    texts = [re.findall(r"\\?[a-zA-Z]+|.", text) for text in READINGS]
    pieces = [piece for text in texts for piece in text]
    outcomes = set()
    for _ in range(600):
        text = [*draw.choice(texts)]
        for _ in range(draw.randint(1, 3)):
            place = draw.randrange(len(text) + 1)
            text[place : place + draw.choice((0, 1, 1, 9))] = draw.choices(pieces, k=draw.randint(0, 1))
        try:
            as_read(*draw.choice([["".join(text)], ["x > 0", "".join(text)]]))
            outcomes.add("read")
        except KernelError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


def test_sympy_evaluates_nothing_in_text():
    assert sp.floor(sp.log(2**53 - 1, 2)) == 53
    assert prove("floor(log(2^53 - 1, 2)) x > 52 x", "x > 0").status == "refuted"
    for text in ("x/x = 1", "sqrt(x)^2 = x", "1/x - 1/x = 0", "0 log(x) = 0"):
        with pytest.raises(KernelError, match="undefined at"):
            prove(text)


def test_text_means_the_symbols_that_come_with_it():
    x = sp.Symbol("x", positive=True)
    assert prove(x**2 <= x, "x <= 1")
    assert prove("x^2 <= x", "x <= 1").counterexample["x"] < 0


def test_a_hypothesis_that_says_less_than_it_seems_gets_a_note():
    assert "another letter" in repr(prove("u(n) <= 2", "u(0) = 1, u(n+1) = u(n)/2 + 1"))
    assert "does not restrict" in repr(prove("x^2 <= x for all x >= 0", "x <= 1"))
    assert "Euler" in repr(claim("mine", "e^x > 0"))


def test_a_chain_in_text():
    chain = calc(["x^3 <= x^2", ("<= x", "again"), "<= 1 < 2x"], "0 <= x <= 1")
    assert [step.status for step in chain.steps] == ["proved", "proved", "proved", "refuted"]
    assert chain.steps[-1].counterexample["x"] <= sp.S.Half


def test_the_command(capsys):
    assert main(["prove", "-x<=x^2", "--given", "-1>=x"]) == 0
    assert capsys.readouterr().out.startswith("proved: -x <= x**2 (derived by the kernel)\n  given: -1 >= x")
    assert main(["prove", "n^2 > n", "--given", "n positive integer", "--json"]) == 1
    answer = json.loads(capsys.readouterr().out)
    assert (answer["status"], answer["statement"]) == ("refuted", "n**2 > n")
    assert (answer["counterexample"], answer["given"]) == ({"n": "1"}, ["n >= 1"])
    assert main(["prove", "1/2x > 0"]) == 2
    assert capsys.readouterr().err.startswith("error: a/bc can be read in two ways")
