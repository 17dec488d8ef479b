"""Each rule refuses what would make it unsound, or records the condition that makes it sound."""

import ast
import copy
import pickle
from pathlib import Path
from types import SimpleNamespace

import pytest
import sympy as sp
from sympy.core.function import AppliedUndef

from sgdlaws.derivations import kernel as k
from sgdlaws.derivations.kernel import ForAll, KernelError, Mean, Parameter, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.model import grid
from sgdlaws.derivations.model.process import epsilon, saw, v, xi, z
from sgdlaws.derivations.tactics import eq, le, lt, ne

ROOT = Path(__file__).parents[3]
x, y = sp.symbols("x y", real=True)
i, n, t = sp.symbols("i n t", integer=True)
f, g = sp.Function("f"), sp.Function("g")
draw = z(0, 1, 1)
BOUND = k.formal(sp.Sum(f(i), (i, 0, 1))).args[1]
LOOK_ALIKE = SimpleNamespace(conclusion=tm.FALSE, hypotheses=frozenset(), axioms=frozenset())
LAW = (grid.chance(grid.p, grid.x), grid.DOWN, grid.UP)


class Vanishing(AppliedUndef):
    is_zero = True


def for_all(symbol, identity):
    return k.generalise(symbol, k.arith(identity))


def noise(law=LAW, parent=z.function, growth=4 * grid.RELATIVE**2, proof=grid.fairness):
    return k.two_point_noise(("error", "spread"), parent, grid.p, grid.x, law, growth, proof())


def assumed_fair():
    return k.assume(grid.fairness().conclusion)


REFUSALS = {
    "cannot be random": [lambda: k.assume(le(0, draw))],
    "expected a proof of": [lambda: k.apply(k.discharge(x > 0, k.assume(x > 0)), k.assume(x > -1))],
    "expected Imp": [lambda: k.apply(k.assume(x > 0), k.assume(x > 0))],
    "expected Eq": [
        lambda: k.congruence(f(x), {x: k.assume(le(x, y))}),
        lambda: k.compare_sums(k.arith(lt(0, 1)), i, 1, n),
        lambda: k.compare_means(k.arith(ne(0, 1))),
    ],
    "not arbitrary": [
        lambda: k.generalise(x, k.assume(x > 0)),
        lambda: k.compare_sums(k.assume(le(0, f(i))), i, 1, n),
        lambda: k.compare_sums(k.arith(le(i, 5), k.assume(tm.within(i, 1, 5))), i, 1, n),
    ],
    "not a variable": [
        lambda: k.induction(le(0, n), Parameter("P", integer=True), 0),
        lambda: k.congruence(f(x), {f(x): k.algebra(x)}),
        lambda: k.define("h", [x + 1], x),
    ],
    "not known to be an integer": [
        lambda: k.instantiate(for_all(n, ne(2 * n, 1)), sp.Rational(1, 2)),
        lambda: k.induction(le(0, x), x, 0),
        lambda: k.split_sum(sp.Sum(f(i), (i, 0, n)), x),
    ],
    "stands for a constant": [lambda: k.instantiate(for_all(x, eq(Mean(x), x)), draw)],
    "may have no expectation": [
        lambda: k.formal(1 / draw),
        lambda: k.formal(saw(2, 2 * draw)),
        lambda: k.instantiate(k.generalise(x, k.algebra(k.define("h", [x], Mean(x * draw))(x))), draw),
    ],
    "cannot start at": [lambda: k.induction(le(0, n), n, n)],
    "cannot mention it": [lambda: k.compare_sums(k.algebra(i), i, 0, i)],
    "is not a sum": [lambda: k.split_sum(x, 0)],
    "must be integers": [
        lambda: k.formal(tm.total([(i, 0, x)], i)),
        lambda: k.formal(tm.total([(x, 0, 1)], x)),
    ],
    "takes an integer": [lambda: k.formal(z(x, 1, 1))],
    "differ by": [
        lambda: k.algebra((x + y) ** 2, x**2 + y**2),
        lambda: k.algebra(Mean(draw**2), Mean(draw) ** 2),
    ],
    "does not establish": [
        lambda: k.arith(le(0, x * y), theory="real"),
        lambda: k.arith(ne(2 * x, 1), theory="integer"),
        lambda: k.arith(eq(x, sp.Symbol("x", integer=True))),
        lambda: k.arith(eq(k.define("h", [], 0)(), k.define("h", [], 1)())),
        lambda: k.arith(ne(tm.Inv(x), 0), theory="real"),
    ],
    "theory must be": [lambda: k.arith(le(0, 1), theory="reals")],
    "distinct variables": [lambda: k.define("h", [x, x], x)],
    "depends on y": [lambda: k.define("h", [x], y), lambda: k.recursion(g(t), 0, 0, y)],
    "from the same start": [
        lambda: k.recursion(g(t), 0, 0, g(t + 1) + 1),
        lambda: k.recursion(g(t), 0, 0, sp.Sum(g(t), (t, 1, 1)) + 1),
        lambda: k.recursion(g(t, n), n, 0, g(t, n + 1)),
    ],
    "cannot refer to the recursion": [lambda: k.recursion(g(t), 0, g(0) + 1, 0)],
    "does not mention it": [lambda: k.recursion(g(t), 0, t, 0), lambda: k.recursion(g(x), 0, 0, 0)],
    "undefined real function": [lambda: k.recursion(sp.Function("h", integer=True)(t), 0, sp.S.Half, 0)],
    # The first would give g(1) = g(1) + 1, and the second call the draws of step 8 known at step 0.
    "name of a bound variable": [
        lambda: k.recursion(g(BOUND), 0, 0, 1 + sp.Sum(g(i), (i, 1, 1))),
        lambda: k.define("h", [BOUND], tm.total([(i, 9, 9)], epsilon(i - 1, 1))),
    ],
    "has no definition": [lambda: k.definition(f), lambda: k.definition(z.function)],
    "not a recursion": [lambda: k.initial_value(grid.below.function)],
    "no law called": [lambda: k.power_law("Fermat")],
    "not the expectation of a product": [
        lambda: k.expect(Mean(draw + 1)),
        lambda: k.expect(Mean(k.define("h", [t], z(t, 1, 1))(0) * draw), 0),
    ],
    "not an expectation": [lambda: k.expect(draw)],
    "at which integer step": [lambda: k.expect(Mean(v(1, 1) * draw))],
    "first two moments": [
        lambda: k.expect(Mean(xi(0, 1, 1, 0, 2) ** 3)),
        lambda: k.expect(Mean(xi(0, 1, 1, 0, 2) * xi(0, 1, 1, n, 2))),
    ],
    "no axiom simplifies": [lambda: k.expect(Mean(saw(2, draw) ** 2))],
    "only Gaussian draws": [lambda: k.same_law(v(1, 1), {v(1, 1): v(2, 1)})],
    "every draw must be exchanged": [lambda: k.same_law(draw * z(0, 1, 2), {draw: z(1, 1, 1)})],
    "not been proved fair": [
        lambda: noise(law=(sp.S.Half, grid.DOWN, grid.UP)),
        lambda: noise(proof=assumed_fair),
    ],
    "not a family of Gaussian vectors": [lambda: noise(parent=epsilon.function)],
    "growth free of it": [lambda: noise(growth=grid.x**2)],
    "is not a theorem": [
        lambda: k.arith(tm.FALSE, LOOK_ALIKE),
        lambda: k.generalise(x, LOOK_ALIKE),
        lambda: k.discharge(x > 0, object.__new__(Theorem)),
    ],
    "only the kernel's rules": [
        lambda: Theorem(),
        lambda: type("Forged", (Theorem,), {}),
        lambda: copy.copy(k.algebra(x)),
        lambda: pickle.loads(pickle.dumps(k.algebra(x))),
    ],
    "a sign is a hypothesis": [
        lambda: k.formal(sp.Function("h", positive=True)(x)),
        lambda: k.formal(sp.Function("h", __dict__={"is_zero": True})(x)),
        lambda: k.formal(sp.Symbol("c", commutative=False)),
    ],
    "not a number that the checker knows": [lambda: k.formal(Vanishing(x)), lambda: k.formal(sp.I * x)],
}


@pytest.mark.parametrize(
    ("cause", "attempt"),
    [
        pytest.param(cause, x, id=f"{cause} {n}")
        for cause, group in REFUSALS.items()
        for n, x in enumerate(group)
    ],
)
def test_a_rule_refuses(cause, attempt):
    with pytest.raises(KernelError, match=cause):
        attempt()


@pytest.mark.parametrize(
    ("rule", "condition"),
    [
        (lambda: k.algebra(x * tm.Inv(x), 1), ne(x, 0)),
        (lambda: k.algebra(sp.Sum(x, (i, 1, n)), n * x), le(0, n)),
        (lambda: k.algebra(sp.Sum(tm.Delta(i, t) * f(i), (i, 1, n)), f(t)), tm.within(t, 1, n)),
        (lambda: k.split_sum(sp.Sum(f(i), (i, 1, n)), t), tm.within(t, 0, n)),
        (lambda: k.expect(Mean(v(t, 1) * draw), 0), le(t, 0)),
        (lambda: k.definition(v.function), le(0, t)),
    ],
)
def test_a_side_condition_becomes_a_hypothesis(rule, condition):
    assert rule().hypotheses == {formula(condition)}


def test_the_kernel_refuses_while_sympy_does_not_evaluate():
    half = tm.Inv(2 * y)
    with sp.evaluate(False), pytest.raises(KernelError, match="evaluate"):
        k.algebra(half)
    assert k.algebra(half).conclusion.rhs == tm.Inv(y) / 2


def test_a_definition_cannot_be_changed():
    role = tm.role(k.define("h", [x], x))
    with pytest.raises(AttributeError):
        object.__setattr__(role, "body", x + 1)
    assert not hasattr(role, "__dict__")


def test_a_noise_carries_the_axioms_that_made_its_law_fair():
    assert k.expect(Mean(xi(0, 1, 1, 0, 2))).axioms == {"tower rule", "real powers"}


def test_obligations_reach_inside_definitions():
    assert k.obligations(k.define("h", [x], 1 / x)(y + 1)) == {ne(y + 1, 0)}
    inverted = k.recursion(g(t), 0, 1, 1 / g(t))
    steps = tm.for_each([(t, 0, n - 1)], ne(inverted(t), 0))
    assert set(map(formula, k.obligations(inverted(n)))) == {le(0, n), formula(steps)}
    drifting = k.recursion(g(t, x), 0, 1 / x, g(t, x - 1))
    assert ForAll(x, ne(x, 0)) in k.obligations(drifting(1, 1))
    assert k.obligations(xi(0, 1, 1, 0, 2)) == k.obligations(saw(2, draw)) != frozenset()
    assert k.obligations(1 / x > 0) == {ne(x, 0)}


def private_names(tree):
    for node in ast.walk(tree):
        names = [alias.name for alias in node.names] if isinstance(node, ast.ImportFrom) else []
        if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") != "self":
            names.append(node.attr)
        yield from (name for name in names if name.startswith("_") and not name.endswith("__"))


def test_only_the_kernel_and_the_enclosure_make_theorems():
    def parse(file):
        return ast.parse(file.read_text(encoding="utf-8"))

    folder, secrets = ROOT / "derivations" / "kernel", set()
    for node in (node for file in folder.glob("*.py") for node in parse(file).body):
        targets = getattr(node, "targets", [getattr(node, "target", node)])
        secrets |= {getattr(target, "id", getattr(target, "name", "")) for target in targets}
    assert {"_derive", "_declare", "_CONTENT", "_ROLES"} <= secrets
    for file in (file for top in ("derivations", "src", "sim") for file in (ROOT / top).rglob("*.py")):
        if file.parent != folder:
            allowed = {"_derive"} if file == ROOT / "derivations" / "enclosure" / "theorems.py" else set()
            assert set(private_names(parse(file))) & secrets == allowed, file


def test_equal_terms_that_sympy_orders_differently_are_not_taken_for_different():
    # Functions with one name tie in sympy's order, so these two sums are equal but not `==`.
    first, second = (sp.Function("h", **sort) for sort in ({}, {"real": True}))
    a, b = tm.Floor(first(x)), tm.Floor(second(x))
    assert a + b != b + a
    for one in (tm.Delta(a + b, b + a), tm.Total(sp.S.One, i, a + b, b + a)):
        assert k.normal.normal(one, set()) == 1
