"""The rule for samples of an unknown law, against a law with three outcomes."""

import random
from itertools import product

import pytest
import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, Mean
from sgdlaws.derivations.kernel import terms as tm

x = kernel.identical_samples("three outcomes")
i, j = sp.symbols("i j", integer=True)
OUTCOMES = [(2, -1), (0, 3), (5, 1)]  # equally likely, each with an entry for two labels


def exact(mean):
    draws = mean.atoms(x)
    samples = sorted({draw.args[:2] for draw in draws}, key=str)
    laws = [dict(zip(samples, chosen, strict=True)) for chosen in product(OUTCOMES, repeat=len(samples))]
    values = [mean.args[0].xreplace({d: law[d.args[:2]][d.args[3]] for d in draws}) for law in laws]
    return sp.S(sum(values)) / len(values)


@pytest.mark.parametrize("seed", range(10))
def test_the_rule_holds_whichever_samples_coincide(seed):
    rng = random.Random(seed)
    draws = [x(rng.choice([0, 0, 1]), rng.choice([i, j, 1]), 1, rng.choice([0, 1])) for _ in range(4)]
    theorem = kernel.expect(Mean(sp.Mul(*draws)))
    assert theorem.axioms == {"identical samples"}
    for a, b in product((1, 2), (1, 2, 3)):
        gap = (theorem.conclusion.lhs - theorem.conclusion.rhs).xreplace({i: sp.S(a), j: sp.S(b)})
        gap = gap.replace(tm.Delta, lambda p, q: sp.S(int(p == q)))
        assert gap.xreplace({mean: exact(mean) for mean in gap.atoms(Mean)}) == 0


def test_a_function_of_a_sample_is_not_split_off():
    with pytest.raises(KernelError, match="may have no expectation"):
        kernel.expect(Mean(x(0, i, 1, 0) * tm.Exp(x(0, j, 1, 0))))
