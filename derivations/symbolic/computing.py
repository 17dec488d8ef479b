"""One kernel computation on the entries of an expression: translate, simplify, and write the result."""

from collections.abc import Iterable

import sympy as sp

from sgdlaws.derivations.kernel import KernelError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import ONE, Entries, new_index
from sgdlaws.derivations.matrices.notation import Notation
from sgdlaws.derivations.matrices.symbols import is_matrix
from sgdlaws.derivations.tactics import Conversion, Proof, rhs


def as_expression(value: object) -> Term:
    """Text is refused, since sympy would run it."""
    try:
        expression = sp.sympify(value, strict=True)
    except sp.SympifyError:
        expression = None
    if not isinstance(expression, sp.Expr):
        raise KernelError(f"expected a sympy expression or matrix, got {type(value).__name__}")
    return expression


class Computation:
    """`term` is the general entry of an expression, at row `j` and column `k`, or the number itself."""

    def __init__(self, entries: Entries, expression: Term, j: Term = None, k: Term = None) -> None:
        self.entries, self.shape = entries, expression.shape if is_matrix(expression) else ()
        self.j, self.k = (new_index() if x is None else x for x in (j, k))
        places = [ONE if side == 1 else x for x, side in zip((self.j, self.k), self.shape, strict=False)]
        self._ranges = [
            tm.within(x, ONE, entries.size(side)) for x, side in zip(places, self.shape, strict=True)
        ]
        self.term = entries.entry(expression, *places) if places else entries.number(expression)

    def simplified(self, term: Term, laws: Iterable[Term], *stages: Iterable[Conversion | Term]) -> Term:
        """A normal form that the kernel proves equal to `term`, by the rules of one stage after another."""
        proof = Proof(*laws, *self.entries.identities, *self.entries.conditions, *self._ranges)
        for rules in stages:
            term = proof.simplify(term, *rules, *self.entries.identities)
        return rhs(term)

    def in_matrices(self, term: Term) -> Term:
        notation = Notation(self.entries.sources)
        return notation.matrix(term, self.j, self.k, self.shape) if self.shape else notation.scalar(term)
