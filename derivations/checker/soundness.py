"""What stands between a theorem and a `proved` status. Tactics find proofs; these judge them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import sympy as sp

from sgdlaws.derivations.kernel import KernelError, Theorem, formula, obligations
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.kernel.theorem import conclusion_of
from sgdlaws.derivations.reading.statements import conjuncts
from sgdlaws.derivations.tactics import Proof


def mismatch(theorem: Theorem, statement: Term, assumptions: Iterable[Term]) -> str | None:
    """Why `theorem` does not establish `statement` from `assumptions`, if it does not."""
    if (conclusion := conclusion_of(theorem)) != formula(statement):
        return f"the proof ends on another statement: {conclusion}"
    if stray := set(conjuncts(*theorem.hypotheses)) - set(conjuncts(*map(formula, assumptions))):
        return f"the proof rests on {min(stray, key=tm.ORDER)}, which is not assumed"
    return None


def named_things(*terms: Term) -> Iterator[Term]:
    """The free symbols and the functions in `terms`, and in the definitions that they use."""
    seen: set[Term] = set()
    pending = list(terms)
    yield from frozenset().union(*map(tm.free, terms))
    while pending:
        for node in sp.preorder_traversal(pending.pop()):
            thing = type(node) if node.is_Function else node
            if thing in seen or not (node.is_Function or isinstance(node, tm.Parameter)):
                continue
            seen.add(thing)
            yield thing
            if role := tm.role(type(node)):
                pending += [part for part in (role.body, role.start, role.base) if part is not None]
                yield from filter(None, (role.covariance, role.parent, role.variance))


def name_clash(*statements: Term) -> str | None:
    """A reader cannot tell apart two things that have one name."""
    owners: dict[tuple[bool, str], Term] = {}
    written = (x for statement in statements for x in statement.atoms(sp.Symbol) if not x.is_Dummy)
    for thing in (*named_things(*map(formula, statements)), *written):
        is_function = isinstance(thing, type)
        name = thing.__name__ if is_function else thing.name
        if owners.setdefault((is_function, name), thing) != thing:
            return f"two different {'functions' if is_function else 'symbols'} are both named {name}"
    return None


def duties(statement: Term) -> list[Term]:
    """The conditions under which `statement` is defined, in the same order in every run."""
    return sorted(set(map(formula, obligations(formula(statement)))), key=tm.ORDER)


def definedness(
    statement: Term, assumptions: Sequence[Term], steps: Sequence[Theorem] = ()
) -> dict[Term, Theorem | None]:
    """For each condition under which `statement` is defined, its proof from `assumptions`, or None."""
    plain, informed = Proof(*assumptions), None
    proofs: dict[Term, Theorem | None] = {}
    for duty in duties(statement):
        ready = (
            step for step in steps if conclusion_of(step) == duty and not mismatch(step, duty, assumptions)
        )
        proofs[duty] = next(ready, None) or _obvious(plain, duty, assumptions)
        if proofs[duty] is None and steps:
            informed = informed or _knowing(assumptions, steps)
            proofs[duty] = _obvious(informed, duty, assumptions)
    return proofs


def _obvious(proof: Proof, duty: Term, assumptions: Sequence[Term]) -> Theorem | None:
    with suppress(KernelError):
        if not mismatch(theorem := proof.settle(proof.obvious(duty)), duty, assumptions):
            return theorem
    return None


def _knowing(assumptions: Sequence[Term], steps: Sequence[Theorem]) -> Proof:
    proof = Proof(*assumptions)
    for step in steps:
        with suppress(KernelError):
            proof.note(step)
    return proof
