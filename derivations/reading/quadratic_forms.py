"""sympy writes `(x.T * A * x)[0, 0]` as a sum over entries. This puts it back as traces."""

from functools import cache

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.normal import normal
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import Entries
from sgdlaws.derivations.matrices.notation import Notation
from sgdlaws.derivations.tactics import Proof


def is_sum_of_entries(node: Term) -> bool:
    return isinstance(node, sp.Sum) and node.has(sp.MatrixExpr)


def _masked(node: Term, indices: set[Term], masks: dict[Term, Term]) -> Term:
    """With a symbol for each number that no index reaches, so that those come back as they were written."""
    if node.is_Rational or node in indices:
        return node
    if not node.has(*indices):
        return masks.setdefault(node, sp.Dummy(real=True))
    if isinstance(node, sp.Sum):
        return sp.Sum(_masked(node.function, indices, masks), *node.limits)
    if isinstance(node, sp.KroneckerDelta) and node.delta_range:
        return MatrixElement(sp.Identity(node.delta_range[1] + 1), *node.args[:2])
    if node.is_Add or node.is_Mul or node.is_Pow:
        return node.func(*(_masked(x, indices, masks) for x in node.args))
    return node


@cache
def _as_traces(total: Term) -> Term:
    masks, indices = dict[Term, Term](), {x for each in total.atoms(sp.Sum) for x in each.variables}
    try:
        entries = Entries(masked := _masked(total, indices, masks))
        term = entries.number(masked)
        needs = set(entries.conditions)
        found = Notation(entries.sources).scalar(normal(term, needs))
        sides = {entries.number(side) for x in masked.atoms(MatrixElement) for side in x.parent.shape}
        sizes = Proof(*(tm.relation(sp.Le, 1, side) for side in sides))
        for need in needs:
            sizes.obvious(need)
        if not found.has(sp.Sum, sp.MatrixSlice):
            return found.xreplace({mask: in_traces(number) for number, mask in masks.items()})
    except KernelError:
        pass
    raise KernelError(
        f"the checker reads a sum of entries only if it is a trace or a quadratic form: {total}"
    )


def in_traces(node: Term) -> Term:
    """`node` with each sum of entries replaced. No relation is evaluated."""
    if is_sum_of_entries(node):
        return _as_traces(node)
    if not isinstance(node, sp.Basic) or not any(map(is_sum_of_entries, node.atoms(sp.Sum))):
        return node
    parts = [in_traces(part) for part in node.args]
    if node.is_Function or node.is_Pow or isinstance(node, sp.Min | sp.Max):
        return node.func(*parts, evaluate=False)
    return tm.rebuild(node, parts)
