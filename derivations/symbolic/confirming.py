"""`confirm`: whether a formula that a reader computed is the one in a claim of the ledger."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.display.cards import Card
from sgdlaws.derivations.display.catalogue import claim_named, quantity_named
from sgdlaws.derivations.display.letters import usual_indices
from sgdlaws.derivations.display.runs import NAMES
from sgdlaws.derivations.kernel import KernelError, Mean, Parameter, formula, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import Entries
from sgdlaws.derivations.matrices.symbols import is_matrix
from sgdlaws.derivations.model.assumptions import CONSTANT_RATE
from sgdlaws.derivations.quantity import (
    BACKWARD_ONLY,
    FORWARD_ONLY,
    QUANTITIES,
    RUN,
    UNROUNDED,
    Run,
    switched,
)
from sgdlaws.derivations.symbolic.computing import Computation, as_expression
from sgdlaws.derivations.tactics import Proof, eq, rhs
from sgdlaws.derivations.tactics.matching import heads
from sgdlaws.derivations.tactics.writing import RANGES, M

Names = Mapping[Term, str | Callable[..., Term]]
_USUAL_NAMES = {"eta": "rate", "ell": "loss", "v^*": "optimum", "f": "F", "w": "weight"}
_MEAN = "mean of "


@dataclass(frozen=True, repr=False)
class Confirmation(Card):
    confirmed: bool

    def __bool__(self) -> bool:
        return self.confirmed


def _definition_of(head: Term) -> Term | None:
    """Unfolding stops at recursions and at what is random."""
    role = tm.role(head)
    return role.body if role and role.kind == "fixed" and role.start is None else None


def _symbols(term: Term) -> frozenset[Term]:
    """Those free in `term`, and the parameters of the definitions that it uses."""
    bodies = [body for head in heads(term) if (body := _definition_of(head)) is not None]
    return tm.free(term) | {x for body in bodies for x in _symbols(body) if isinstance(x, Parameter)}


class _Dictionary:
    """Reads each of the reader's symbols as the ledger's symbol or quantity of that name, in one run."""

    def __init__(self, claim: Claim, side: Term, run: Run, names: Names) -> None:
        self._side, self._run, self._names = side, run, names
        whole = tm.Conj(*map(formula, (claim.statement, *claim.assumptions)))
        self._letters = {x.name: x for x in (M, *RUN, *_symbols(whole))}
        self.calls: dict[Term, Term] = {}  # one for each quantity that was read

    def translated(self, term: Term, sources: Mapping[Term, Term]) -> Term:
        args = [self.translated(arg, sources) for arg in term.args]
        if (source := sources.get(term if term.is_Symbol else type(term))) is not None:
            return self._meaning(source, args)
        return term.func(*args) if args else term

    def _meaning(self, source: Term, indices: list[Term]) -> Term:
        name = self._names.get(source, str(getattr(source, "name", source)))
        indices = indices[:1] if is_matrix(source) and source.cols == 1 else indices
        if callable(name):
            return name(*indices)
        if name in self._letters and not indices:
            return tm.substitute(self._letters[name], switched(self._run))
        own = name.removeprefix(_MEAN)
        try:
            quantity = quantity_named(_USUAL_NAMES.get(own, own.replace("^", "_")))
        except KeyError:
            raise KernelError(f"it has {source}, which the claim has not") from None
        usual = usual_indices(quantity)
        room = sum(RANGES.get(x) == (1, M) for x in usual) if is_matrix(source) else len(usual)
        if len(indices) == 2 and room == 1 and indices[0] == indices[1]:  # the ledger names the diagonal
            indices = indices[:1]
        if len(indices) > room:
            raise KernelError(f"it gives {source} more indices than the ledger does")
        # Indices that the reader leaves out, such as the step, are those at which the claim has it.
        calls = sorted(
            (x for x in sp.preorder_traversal(self._side) if type(x) is quantity.function), key=str
        )
        leading = (calls[0].args if calls else usual)[: len(usual) - len(indices)]
        self.calls[source] = quantity(*usual, run=self._run)
        call = quantity(*leading, *indices, run=self._run)
        return call if own == name else Mean(call)


def _sides(statement: Term) -> Iterator[tuple[str, Term]]:
    if isinstance(statement, sp.Eq):
        yield "the right side", statement.rhs
    elif isinstance(statement, sp.Le | sp.Lt):
        yield from (("the larger side", statement.rhs), ("the smaller side", statement.lhs))
    elif isinstance(statement, tm.Conj):
        for place, part in enumerate(statement.args, 1):
            yield from ((f"{words} of relation {place}", side) for words, side in _sides(part))


def _agree(proof: Proof, left: Term, right: Term) -> bool:
    """Unfold the latest definition first, since it may be made of quantities that the other side names."""
    rules = [CONSTANT_RATE] if formula(CONSTANT_RATE) in proof.assumed else []
    order, gap = list(QUANTITIES), proof.simplify(left - right, *rules)
    while rhs(gap) != 0:
        if not (defined := [x for x in heads(rhs(gap)) if x in QUANTITIES and _definition_of(x) is not None]):
            break
        gap = proof.simplify(gap, kernel.definition(max(defined, key=order.index)), *rules)
    with suppress(KernelError):  # fractions have no normal form
        proof.settle(kernel.arith(eq(left, right), gap, theory="real", seconds=5))
        return True
    return False


def _outcome(claim: Claim, expression: Term, names: Names) -> tuple[bool, str]:
    statement, proof = formula(claim.statement), Proof(*claim.assumptions)
    letters = sorted((x for x in tm.free(statement) if RANGES.get(x) == (1, M)), key=str)
    if is_matrix(expression) and sum(side != 1 for side in expression.shape) != len(letters):
        return False, "it has another shape"
    work = Computation(Entries(expression), expression)
    entry = work.simplified(work.term, [], [])
    places = [x for x, side in zip((work.j, work.k), work.shape, strict=False) if side != 1]
    entry = tm.substitute(entry, dict(zip(places, letters, strict=False)))
    own = [RUN, UNROUNDED, FORWARD_ONLY, BACKWARD_ONLY] if set(RUN[:2]) & tm.free(statement) else [UNROUNDED]
    for run, (words, general) in product(own, _sides(statement)):
        dictionary = _Dictionary(claim, side := tm.substitute(general, switched(run)), run, names)
        try:
            term = dictionary.translated(entry, work.entries.sources)
        except KernelError as error:
            return False, str(error)
        # In a run where α vanishes, any mistake in the terms that hold it would vanish too.
        switched_off = (x for x in dictionary.calls.values() if 0 in x.args)
        with suppress(KernelError):
            if any(_agree(proof, x, sp.S.Zero) for x in switched_off):
                continue
            if _agree(proof, term, side):
                return True, words if run == own[0] else f"{words} ({NAMES[run].phrase})"
    return False, "the kernel does not find the two equal"


def confirm(claim: Claim | str, expression: Term, names: Names | None = None) -> Confirmation:
    """Have the kernel compare `expression` with a claim. A difference is reported, and is no error.

    A symbol means the ledger's quantity of the same name. `names={m: "mean of e", D: "C"}` says otherwise.
    """
    claim, expression = claim_named(claim), as_expression(expression)
    try:
        with time_limit(120):
            confirmed, words = _outcome(claim, expression, names or {})
    except TimeoutError:
        confirmed, words = False, "the comparison reached its time limit"
    text = f"**Confirmed** by the kernel: this is {words} of the claim `{claim.id}`."
    if not confirmed:
        text = f"**Not confirmed** as the claim `{claim.id}`: {words}. If you changed the model, expect that."
    return Confirmation(text, text.replace("**", "").replace("`", ""), confirmed)
