"""The words that text may use, and the nodes that they stand for. None is evaluated by sympy."""

from collections.abc import Callable
from functools import partial

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term


def power(base: Term, exponent: Term) -> Term:
    return sp.exp(exponent, evaluate=False) if base is sp.E else sp.Pow(base, exponent, evaluate=False)


def inverse(term: Term) -> Term:
    return sp.Pow(term, -1, evaluate=False)


def product(*factors: Term) -> Term:
    return sp.Mul(*factors, evaluate=False)


def quotient(above: Term, below: Term) -> Term:
    return (
        above / below if above.is_Integer and below.is_Integer and below else product(above, inverse(below))
    )


def negative(term: Term) -> Term:
    first, *rest = term.args if term.is_Mul else [term]
    return product(-first, *rest) if first.is_Rational else product(sp.S.NegativeOne, first, *rest)


def logarithm(x: Term, base: Term = None) -> Term:
    natural = sp.log(x, evaluate=False)
    return natural if base is None else quotient(natural, logarithm(base))


def unevaluated(head: Term, *args: Term) -> Term:
    """For the heads whose constructors simplify even when told not to."""
    node = sp.Expr.__new__(head, *args)
    if head in (sp.Sum, sp.Product):
        node.is_commutative = True
    else:
        node._argset = frozenset(args)
    return node


def negation(formula: Term) -> Term:
    return tm.Imp(formula, tm.FALSE)


RELATIONS = {"=": sp.Eq, "!=": sp.Ne, "<=": sp.Le, "<": sp.Lt, ">=": sp.Ge, ">": sp.Gt}
_OF_ONE = {"exp": sp.exp, "abs": sp.Abs, "floor": sp.floor, "ceiling": sp.ceiling, "factorial": sp.factorial}
_OF_ONE |= {"harmonic": sp.harmonic, "cosh": sp.cosh, "sinh": sp.sinh, "tanh": sp.tanh, "Gamma": sp.gamma}
_MANY = range(2, 100)
# For each, the numbers of arguments that it takes, and the node.
FUNCTIONS: dict[str, tuple[range, Callable[..., Term]]] = {
    **{name: (range(1, 2), partial(head, evaluate=False)) for name, head in _OF_ONE.items()},
    "log": (range(1, 3), logarithm),
    "log2": (range(1, 2), partial(logarithm, base=sp.S(2))),
    "log10": (range(1, 2), partial(logarithm, base=sp.S(10))),
    "sqrt": (range(1, 2), partial(power, exponent=sp.S.Half)),
    "min": (_MANY, partial(unevaluated, sp.Min)),
    "max": (_MANY, partial(unevaluated, sp.Max)),
    "Rational": (range(2, 3), quotient),
    **{x.__name__: (range(2, 3), partial(tm.relation, x)) for x in RELATIONS.values()},
}
BIG_OPERATORS = {"sum": sp.Sum, "prod": sp.Product}
ADJECTIVES = {
    "real",
    "integer",
    "positive",
    "negative",
    "nonnegative",
    "nonpositive",
    "nonzero",
    "even",
    "odd",
}
SETS = {"ℝ", "ℤ", "ℕ"}
_LOGIC = {"and", "or", "not", "implies", "iff", "if", "then", "for", "all", "in", "is", "where"}
WORDS = {*FUNCTIONS.keys() - {"Gamma"}, *BIG_OPERATORS, *ADJECTIVES, *SETS, *_LOGIC, "frac", "oo"}

_OTHER_SPELLINGS = {
    "<=": r"≤ ⩽ \le \leq \leqslant", ">=": r"≥ ⩾ \ge \geq \geqslant", "!=": r"≠ \ne \neq", "=": "==",
    "<": r"\lt", ">": r"\gt", "-": "− –", "*": r"· ⋅ × \cdot \times", "/": r"÷ \div", "|": r"\vert",
    "⌊": r"\lfloor", "⌋": r"\rfloor", "⌈": r"\lceil", "⌉": r"\rceil", ":": r"\colon",
    "and": r"∧ & \land \wedge", "or": r"∨ \lor \vee", "not": r"¬ \neg \lnot", "iff": r"<=> ⇔ \Leftrightarrow",
    "implies": r"=> ==> -> ⇒ ⟹ \Rightarrow \Longrightarrow", "for": "∀ forall", "all": "every each any",
    "where": "when whenever with given provided assuming",
    "in": "∈", "is": "are", "integer": "integers", "real": "reals", "oo": "∞ infty inf infinity",
    "sum": "Sum ∑", "prod": "Product product ∏", "frac": r"\dfrac \tfrac", "sqrt": "√", "log": "ln",
    "abs": "Abs", "ceiling": "ceil", "min": "Min", "max": "Max",
    "Equality": "Eq", "Unequality": "Ne", "LessThan": "Le", "StrictLessThan": "Lt", "GreaterThan": "Ge",
    "StrictGreaterThan": "Gt", "ℝ": r"\mathbb{R}", "ℤ": r"\mathbb{Z}", "ℕ": r"\mathbb{N}",
}  # fmt: skip
SPELLINGS = {other: word for word, others in _OTHER_SPELLINGS.items() for other in others.split()}
SPELLINGS |= {name: name for name in SETS}

_SMALL = """alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi rho
    sigma tau upsilon phi varphi chi psi omega ell"""
GREEK = {*_SMALL.split(), *_SMALL.title().split(), "Pi"}

NOTHING_RANDOM = "text cannot say what is random: declare it with sgdlaws.symbolic, and write this in sympy"
ORDERS = "the checker knows no orders of magnitude: state an inequality with its constant"
# Read as names, these would be arbitrary numbers and functions, and true statements would be refuted.
_UNKNOWN = """pi sin cos tan cot arcsin arccos arctan asin acos atan erf sign sgn binom binomial lim sup int
    mod nan zoo True False"""
_ROUGH = r"\lesssim \gtrsim \approx \sim \asymp \ll \gg ≲ ≳ ≈"
UNSUPPORTED = {
    **{name: f"the checker does not know {name}" for name in _UNKNOWN.split()},
    **dict.fromkeys(_ROUGH.split(), ORDERS),
    **dict.fromkeys([r"\mathbb{E}", "𝔼", "Mean", "Var"], NOTHING_RANDOM),
    **dict.fromkeys([r"\|", "‖", "lVert", "tr", "Tr", "trace", "Trace", "det", "top", "preceq", "succeq"],
                    "text is about numbers: write vectors and matrices in sympy, with MatrixSymbol"),
}  # fmt: skip
