"""On seeded random terms, the kernel and the evaluator, which share no reasoning, must agree."""

from collections import Counter
from contextlib import suppress
from random import Random

import pytest
import sympy as sp

from sgdlaws import prove
from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import Evaluator
from sgdlaws.derivations.checker.automatic import Automatic
from sgdlaws.derivations.kernel import KernelError, Mean, axioms
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.model.process import epsilon, saw, v, xi, z
from sgdlaws.derivations.model.scenes import TILTED
from sgdlaws.derivations.tactics import eq, le, lt, ne

x, y = sp.symbols("x y", real=True)
a, b, c, d = sp.symbols("a1 a2 a3 a4", integer=True)
f = sp.Function("f")


def random_term(random, depth):
    """Bound and free variables share their names, so that a capture would show."""

    def index():
        return random.choice([a, b, c, a + 1, sp.S(1), sp.S(2)])

    def part():
        return random_term(random, depth - 1)

    if depth == 0:
        return random.choice([x, y, index(), f(index()), tm.Delta(index(), index()), sp.Rational(-3, 2)])
    return random.choice(
        [
            lambda: part() + part(),
            lambda: part() - part(),
            lambda: part() * part(),
            lambda: part() * tm.Delta(index(), index()),
            lambda: part() ** 2,
            lambda: tm.total(
                [(random.choice([a, b]), random.choice([0, 1, c]), random.choice([d, b, 2]))], part()
            ),
            lambda: tm.total([(a, 1, d), (b, 1, d)], part()),
            lambda: random.choice([tm.Inv, tm.Abs, tm.Floor])(part()),
            lambda: random.choice([tm.Min, tm.Max])(part(), part()),
            lambda: tm.Power(part(), index()),
        ]
    )()


def random_point(random):
    table = [sp.Rational(random.randint(-4, 4), 2) for _ in range(7)]
    reals = {symbol: sp.Rational(random.randint(-4, 4), 2) for symbol in (x, y)}
    return {**reals, **{n: random.randint(-1, 3) for n in (a, b, c, d)}, f: lambda n: table[n % 7]}


def truths(theorem, points):
    """The conclusion's truth at each point that meets the hypotheses."""
    evaluators = map(Evaluator, points)
    return [at.truth(theorem.conclusion) for at in evaluators if all(map(at.truth, theorem.hypotheses))]


def test_a_normal_form_has_the_value_of_its_term():
    random, seen = Random(1), Counter()
    for _ in range(400):
        theorem = kernel.algebra(random_term(random, 3))
        found = truths(theorem, [random_point(random) for _ in range(5)])
        assert False not in found, theorem
        seen.update(found)
    assert seen[True] > 1000


def test_no_statement_is_both_proved_and_false_at_a_point():
    """The tactics are run with no search for a counterexample, which would hide a faulty rule."""
    random, seen = Random(2), Counter()
    for _ in range(120):
        left, right, other = (random_term(random, random.choice([1, 1, 2])) for _ in range(3))
        right = random.choice([right, left + right**2, left + other, left + tm.Abs(right)])
        goal, given = random.choice([le, le, lt, eq, ne])(left, right), le(0, other)
        points = [random_point(random) for _ in range(20)]
        seen["false"] += any(Evaluator(point).truth(tm.Imp(given, goal)) is False for point in points)
        with suppress(KernelError, TimeoutError), kernel.time_limit(1):
            theorem = Automatic(given).prove(goal)
            seen["proved"] += 1
            assert False not in truths(theorem, points), theorem
    assert seen["proved"] > 15
    assert seen["false"] > 30


def test_the_verdicts_of_prove_agree_with_sympys_arithmetic():
    random, seen = Random(3), Counter()
    grid = [{x: sp.Rational(m, 2), y: sp.Rational(n, 3)} for m in range(5) for n in range(-3, 4)]
    for _ in range(30):
        monomials = random.sample([1, x, y, x * y, x**2, y**2, x**3, x * y**2], 3)
        gap = sum(random.choice([-1, 1, 2, 3]) * monomial for monomial in monomials)
        answer = prove(le(0, gap), [x >= 0])
        seen[answer.status] += 1
        if answer.status == "refuted":
            assert gap.subs(answer.counterexample) < 0 <= answer.counterexample[x]
        else:
            assert min(gap.xreplace(point) for point in grid) >= 0
    assert set(seen) == {"proved", "refuted"}


def test_expect_agrees_with_integration():
    random, used = Random(4), Counter()

    def draw():
        return z(random.choice([1, 1, 1, a]), 1, random.choice([1, 2, b]))

    for _ in range(250):
        parts = [
            random.choice([draw(), draw(), draw(), epsilon(1, c)])
            for _ in range(random.choice([0, 2, 2, 3, 4]))
        ]
        noises = [
            xi(1, 1, random.choice([1, b]), random.choice([0, 0, 1]), random.choice([2, d])) for _ in "ab"
        ]
        parts += random.choice([[draw(), draw()], [saw(2, draw())], noises, [v(1, b), v(a, 1)]])
        theorem = kernel.expect(Mean(sp.Mul(*parts)), 1)
        point = {**TILTED, **{n: random.randint(1, 2) for n in (a, b, c, d)}}
        found = truths(theorem, [point])
        assert False not in found, theorem
        used.update(theorem.axioms if found == [True] else ())
    assert (
        min(used[name] for name in ("independence", "tower rule", "Isserlis", "Gaussian conditioning")) > 15
    )


def test_exchanged_draws_have_the_same_mean_only_under_equal_covariances():
    theorem = kernel.same_law(saw(2, z(0, 1, 1)) * z(0, 1, 1) ** 2, {z(0, 1, 1): z(1, 2, a)})
    assert truths(theorem, [{**TILTED, a: 1}, {**TILTED, a: 2}]) == [True]
    assert Evaluator({**TILTED, a: 2}).truth(theorem.conclusion) is False


@pytest.mark.parametrize("name", axioms.POWER_LAWS)
def test_a_law_of_powers_holds_at_random_points(name):
    random, law, met = Random(5), kernel.power_law(name).conclusion, 0
    premise, claim = law.args if isinstance(law, tm.Imp) else (tm.Conj(), law)
    for _ in range(200):
        point = {
            s: sp.Rational(random.randint(-4, 9), 1 if s.is_integer else 3)
            for s in sorted(tm.free(law), key=str)
        }
        at = Evaluator(point)
        if at.truth(premise):
            met += 1
            truth = at.truth(claim)
            assert truth or (truth is None and at.enclosure(claim.lhs - claim.rhs).abs_upper() < 1e-60), point
    assert met > 5
