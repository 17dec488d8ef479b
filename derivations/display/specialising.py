"""A theorem about any run, restated for one. The kernel takes every step, so the result is a theorem too."""

from collections.abc import Mapping
from contextlib import suppress

from sgdlaws.derivations import kernel
from sgdlaws.derivations.display.order import passes
from sgdlaws.derivations.kernel import KernelError, Theorem, formal
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.assumptions import SIZES
from sgdlaws.derivations.quantity import QUANTITIES, Run, switched
from sgdlaws.derivations.tactics import Conversion, Proof, rhs, specialise
from sgdlaws.derivations.tactics.context import cut


def context_of(theorem: Theorem) -> Proof:
    """A proof that assumes what `theorem` does."""
    return Proof(*SIZES, *sorted(theorem.hypotheses, key=str))


def at_values(theorem: Theorem, values: Mapping[Term, Term]) -> Theorem:
    """Put values for variables, and drop each hypothesis that they make obvious."""
    special, bare = specialise(theorem, {x: formal(value) for x, value in values.items()}), Proof(*SIZES)
    for hypothesis in sorted(special.hypotheses - theorem.hypotheses, key=tm.ORDER):
        with suppress(KernelError):
            special = cut(special, bare.obvious(hypothesis))
    return special


def _empty(term: Term) -> Theorem | None:
    return kernel.algebra(term) if term.args[0] == 0 else None


def at_run(theorem: Theorem, run: Run) -> Theorem:
    """Set the switches, and drop from the right side whatever is owed to a pass that is not rounded."""
    theorem = at_values(theorem, switched(run))
    if not theorem.conclusion.is_Relational:
        return theorem
    proof = context_of(theorem)
    owed = [
        quantity
        for quantity in QUANTITIES.values()
        if (role := tm.role(quantity.function)) and passes(quantity.function(*role.variables))
    ]

    def vanishing(call: Term) -> Theorem | None:
        unfolded = proof.simplify(call, *owed)
        return unfolded if rhs(unfolded) == 0 else None

    rules = [Conversion(quantity.function, vanishing) for quantity in owed]
    return proof.rewrite(theorem, *rules, Conversion(tm.Total, _empty), Conversion(tm.Mean, _empty))
