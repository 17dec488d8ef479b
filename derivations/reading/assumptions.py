"""sympy's own assumptions, such as `positive=True`, as a sort and as relations."""

from collections.abc import Callable, Mapping

import sympy as sp
from sympy.core.facts import InconsistentAssumptions

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import KernelError, Term, relation

Facts = Mapping[str, bool]

# Of each group only the first that holds is used, since it implies the later ones that hold.
_SIGNS: dict[str, Callable[[Term], Term]] = {
    "zero": lambda x: relation(sp.Eq, x, 0),
    "positive": lambda x: relation(sp.Gt, x, 0),
    "negative": lambda x: relation(sp.Lt, x, 0),
    "nonnegative": lambda x: relation(sp.Ge, x, 0),
    "nonpositive": lambda x: relation(sp.Le, x, 0),
    "nonzero": lambda x: relation(sp.Ne, x, 0),
}
_PARITIES: dict[str, Callable[[Term], Term]] = {
    "even": lambda x: relation(sp.Eq, sp.Mod(x, 2, evaluate=False), 0),
    "odd": lambda x: relation(sp.Eq, sp.Mod(x, 2, evaluate=False), 1),
}


def _closure(**facts: bool) -> Facts:
    return dict(sp.Symbol("x", **facts).assumptions0)


def facts_of(name: object, declared: Facts) -> Facts:
    """All that follows for a real number so declared. Refuses what no hypothesis here can say."""
    try:
        facts = _closure(**{"real": True, **declared})
        known = _closure(real=True, **{x: True for x in ("integer", *_SIGNS, *_PARITIES) if facts.get(x)})
    except (InconsistentAssumptions, ValueError):
        facts, known = declared, {}
    lost = {x: value for x, value in facts.items() if known.get(x) != value}
    if declared.get("complex") and not declared.get("real"):
        lost = {"imaginary" if declared.get("imaginary") else "complex": True}
    if lost:
        usual = ("prime", "composite", "irrational", "rational", "integer", "infinite", "real")
        fact = min(lost, key=lambda x: (not lost[x], x not in usual, x))
        raise KernelError(
            f"{name} is declared {fact}={lost[fact]}, which the checker cannot express. "
            "It knows real and integer, the signs, even and odd"
        )
    return facts


def sort_of(facts: Facts) -> dict[str, bool]:
    return {"integer" if facts.get("integer") else "real": True}


def conditions(value: Term, facts: Facts) -> list[Term]:
    """What `facts` say of `value`, beyond its sort."""
    if facts.get("integer") and facts.get("positive"):
        signs = [tm.relation(sp.Ge, value, 1)]
    else:
        signs = [say(value) for fact, say in _SIGNS.items() if facts.get(fact)][:1]
    return signs + [
        say(value) for fact, say in _PARITIES.items() if facts.get(fact) and not facts.get("zero")
    ]
