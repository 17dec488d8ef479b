"""`calc`: a chain passes only if every link holds and the links fit together."""

import pytest
from sympy import E, Eq, Function, IndexedBase, Le, Lt, Min, Ne, Symbol, exp, sqrt, symbols
from sympy.core.cache import clear_cache

from sgdlaws import InputError, calc
from sgdlaws.claims import claim, model, reals
from sgdlaws.derivations.kernel import formula

x, y, z = reals("x y z")
p, n = symbols("p", positive=True), symbols("n", positive=True, integer=True)


def test_a_chain_proves_its_first_term_against_its_last():
    chain = calc(
        [(x + y) ** 2 <= 2 * x**2 + 2 * y**2, (2 * x**2 + 2 * y**2 < 5, "both are small")],
        [x**2 <= 1, y**2 <= 1],
    )
    assert (chain.status, [step.status for step in chain.steps]) == ("proved", ["proved", "proved"])
    assert chain.statement == ((x + y) ** 2 < 5)
    assert chain.theorem.conclusion == formula(chain.statement)
    assert repr(chain).splitlines()[1:] == [
        "  (x + y)**2 <= 2*x**2 + 2*y**2",
        "             <  5                 both are small",
        "  given: x**2 <= 1; y**2 <= 1",
    ]


def test_the_signs_of_symbols_are_hypotheses():
    chain = calc([p * (1 - p) ** n <= p * exp(-n * p), p * exp(-n * p) <= 1 / (E * n)], given=[p <= 1])
    assert chain
    assert {str(x) for x in chain.given} == {"n >= 1", "p > 0", "p <= 1"}


def test_the_first_false_link_is_named_though_the_conclusion_is_true():
    chain = calc([x, ("<=", x + 1), ("<=", 2 * x), ("<=", x), ("<=", 2 * x + 3)], [x >= 0])
    assert [step.status for step in chain.steps] == ["proved", "refuted", "refuted", "proved"]
    assert (chain.status, chain.theorem, bool(chain)) == ("refuted", None, False)
    assert chain.reason.startswith("link 2 is false at x = ")
    assert chain.counterexample == chain.steps[1].counterexample
    assert 0 <= chain.counterexample[x] < 1


def test_an_undecided_link_leaves_the_chain_undecided():
    chain = calc([Le(0, 1 / (x**2 - 2) ** 2, evaluate=False), ("<", 1 / (x**2 - 2) ** 2 + 1)], seconds=1)
    assert (chain.status, chain.reason[:19]) == ("undecided", "link 1 is undecided")


@pytest.mark.parametrize(
    ("links", "statement"),
    [
        ([x, ("=", x), (">=", x - y, "drop y")], x >= x - y),
        ([Eq((x + 1) ** 2, x * (x + 2) + 1), x**2 + 2 * x + 1 >= 2 * x - y], (x + 1) ** 2 >= 2 * x - y),
        ([1 <= x**2 + y + 1, x**2 + y + 1 < x**2 + y + z], Lt(1, x**2 + y + z)),  # noqa: SIM300
    ],
)
def test_other_ways_to_write_a_link(links, statement):
    chain = calc(links, [y >= 0, z > 1])
    assert chain
    assert chain.statement == statement


@pytest.mark.parametrize(
    ("links", "cause"),
    [
        ([x <= y, z <= 1], "link 2 starts at z, but link 1 ends at y"),
        ([x <= y, y + z**2 <= 1], "link 2 starts at"),
        ([x <= y, y >= z], "links 1 and 2 point in opposite directions"),
        ([x <= y, x**2 >= 0], "link 2 is a bare True.*evaluate=False"),
        ([Ne(x, y)], "link 1 is not one relation"),
        ([("<=", x)], "no left side"),
        ([(x <= y, 3)], "reason in words"),
        ([], "at least one link"),
        ([x], "at least one link"),
        (None, "expected a sympy expression"),
        ([x**2, (">=", 0), (">=", -sqrt(z))], "link 2: the statement is undefined at"),
    ],
)
def test_what_is_no_chain_is_refused(links, cause):
    with pytest.raises(InputError, match=cause):
        calc(links)


def test_contradictory_hypotheses_prove_no_chain():
    with pytest.raises(InputError, match="calc: no witness"):
        calc([x <= y], [x > 1, x < 0])


def test_a_hypothesis_on_an_index_of_any_link_is_about_that_index_alone():
    u, t = Function("u", real=True), symbols("t", integer=True)
    assert calc([u(5) <= 1], [u(t) <= 1]).status == "proved"
    assert calc([u(5) <= 1, ("<=", 1 + u(t) ** 2)], [u(t) <= 1]).status == "refuted"


def test_a_chain_draws_on_claims_and_on_the_model():
    square = claim("square", model.c(model.u, model.m) >= 0, model.EIGENBASIS)
    chain = calc([model.c(model.u, model.m), (">=", 0), (">", -1)], model.EIGENBASIS, using=[square])
    assert chain
    assert "U and μ diagonalise K" in repr(chain)
    assert r"c_{u,m} &\geq 0" in chain._repr_latex_()


def test_a_reason_stays_text():
    shown = calc([x, ("<", x + 1, "50% of $x_1} \\input{a}\n<b>")])._repr_latex_()
    assert r"\text{50}\%\text{ of }\$\text{x}\_\text{1}\}\text{ }\backslash \text{input}\{" in shown
    assert r"x &< x + 1 &&" in shown
    assert "<b>" not in shown


def test_an_induction_may_start_at_a_bound_that_is_a_symbol():
    share = symbols("a", positive=True)
    early, late = symbols("t T", positive=True, integer=True)
    chord = early / late * (1 - (1 - share) ** late)
    assert calc([chord <= 1 - (1 - share) ** early], given=[share <= 1, early <= late]).status == "proved"


def test_links_are_put_together_where_a_denominator_cancels():
    rate, (steps, window) = Symbol("rate", positive=True), symbols("T W", positive=True, integer=True)
    ours = (window + Min(1, rate * (steps - window)) / rate) * Min(1, rate * window) ** 2 / window**2
    theirs = 2 * Min(1, rate * window, rate**2 * steps * window) / window
    assert calc([ours, ("<=", theirs)], [window <= steps]).status == "proved"


@pytest.mark.parametrize("name", ["mu", "weight"])
def test_an_array_or_function_is_not_the_models_quantity_of_that_name(name):
    m = symbols("m", positive=True, integer=True)
    for entry in (IndexedBase(name, positive=True)[m], Function(name, positive=True)(m)):
        chain = calc([entry**2 <= entry], given=[entry <= 1])
        assert chain.status == "proved"
        assert not any(x.name == "M" for each in chain.given for x in each.free_symbols)


def test_a_function_is_itself_after_sympy_has_forgotten_it():
    """sympy then makes a second class of that name, which is equal to the first but not identical."""
    m = symbols("m", positive=True, integer=True)
    first = Function("size", positive=True)
    given, a, b = [first(m) ** 2 <= 4], IndexedBase("a")[m], IndexedBase("b")[m]
    goal = first(m) * a <= first(m) * b
    clear_cache()
    again = Function("size", positive=True)
    assert again is not first
    assert calc([goal, ("<=", again(m) * (b + 1))], [*given, a <= b]).status == "proved"
