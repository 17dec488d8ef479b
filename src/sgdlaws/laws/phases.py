"""The exponent programme and its solution, as tables and as numbers."""

import numpy as np
import sympy as sp

from sgdlaws.derivations.display.cards import Card
from sgdlaws.derivations.display.formulas import inline
from sgdlaws.derivations.display.styles import Latex, Text
from sgdlaws.derivations.kernel import formal
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.exponents import exponent, optimum, programme
from sgdlaws.derivations.model.power_law import a, b
from sgdlaws.derivations.model.rates import OUTPUTS
from sgdlaws.laws.tables import Table
from sgdlaws.sim.numerics.arithmetic import Array

REGIMES = {
    "nothing": (False, False),
    "forward": (True, False),
    "backward": (False, True),
    "both": (True, True),
}


def _card(head: tuple[str, ...], rows: dict[str, list[Term]]) -> Card:
    marked, plain = [], ["; ".join(head)]
    for name, cells in rows.items():
        terms = [formal(cell) for cell in cells]
        marked.append([name, *(f"${inline(term, Latex())}$" for term in terms)])
        plain.append(f"{name}: " + "; ".join(inline(term, Text()) for term in terms))
    return Card(repr(Table(head, marked)), "\n".join(plain))


def rates_table(*terms: str) -> Card:
    """The rates that the claims prove, for both outputs."""
    rows = {term: [output.rates[term] for output in OUTPUTS] for term in terms or OUTPUTS[0].rates}
    return _card(("term", *(output.title for output in OUTPUTS)), rows)


def programme_table(forward: bool, backward: bool) -> Card:
    """For each source of error, the largest of its linear forms, which must not be positive."""
    rows = {
        name: [sp.Max(*forms, evaluate=False) if len(forms) > 1 else forms[0]]
        for name, forms in programme(forward, backward).items()
    }
    return _card(("source", "must not be positive"), rows)


def optimum_table() -> Card:
    """The solution of the programme for each choice of rounded passes."""
    rows = {name: [*optimum(*passes), exponent(a, b, *passes)] for name, passes in REGIMES.items()}
    return _card(("rounded", "power of x in the compute", "in the fewest features", "in the most", "r"), rows)


def share_kept(regime: str, a_values: Array, b_values: Array) -> Array:
    """The exponent in one of the `REGIMES`, over the exponent without rounding."""
    share = optimum(False, False).cost / optimum(*REGIMES[regime]).cost
    return np.asarray(sp.lambdify((a, b), share)(a_values, b_values))
