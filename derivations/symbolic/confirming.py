"""`confirm`: whether a formula that a reader computed is the one in a claim of the ledger."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations, product

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import Answer
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.display.cards import Card
from sgdlaws.derivations.display.catalogue import claim_named, quantity_named
from sgdlaws.derivations.display.letters import usual_indices
from sgdlaws.derivations.display.runs import NAMES
from sgdlaws.derivations.kernel import KernelError, Mean, Parameter, Theorem, formal, formula, time_limit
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
from sgdlaws.turns import TURN

Names = Mapping[Term, str | Callable[..., Term]]
Formula = Term | Answer
_USUAL_NAMES = {"eta": "rate", "ell": "loss", "v^*": "optimum", "f": "F", "w": "weight"}
_USUAL_NAMES |= {"gammahat": "gamma_hat", "lambda": "lam", "tr(K)": "trace"}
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
        if isinstance(term, tm.Power) and self._side.has(inverted := tm.Power(1 / args[0], -args[1])):
            return inverted  # sympy has made 2^(-H) of (1/2)^H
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


def _relations(statement: Term) -> list[Term]:
    """Those that it joins by "and", each written with =, < or ≤."""
    if isinstance(statement, tm.Conj | sp.And):
        return [x for part in statement.args for x in _relations(part)]
    if isinstance(statement, sp.Ge | sp.Gt):
        return [statement.reversed]
    return [statement] if isinstance(statement, sp.Eq | sp.Le | sp.Lt) else []


def _one_branch(term: Term) -> Term:
    """With each minimum as the branch that it takes where all its quantities are large."""

    def size(branch: Term) -> Term:
        return branch.xreplace(dict.fromkeys(branch.atoms(sp.Function, sp.Symbol), sp.S(1009)))

    return term.replace(tm.Inv, lambda x: 1 / x).replace(tm.Min, lambda *args: min(args, key=size))


def _multiples(proof: Proof, gap: Term) -> Iterator[Theorem]:
    """⊢ one sum is a multiple of another, term by term. Sums of minima have no normal form."""
    sums = sorted((x for x in gap.atoms(tm.Total) if x.has(tm.Min) and tm.free(x) <= tm.free(gap)), key=str)
    for one, other in combinations(sums, 2):
        index, limits = sp.Dummy("index", integer=True), one.args[2:]
        left, right = (tm.substitute(x.args[0], {x.args[1]: index}) for x in (one, other))
        ratio = sp.cancel(_one_branch(left) / _one_branch(right))
        if limits == other.args[2:] and not ratio.has(index):
            with suppress(KernelError):
                each = proof.inside(index, *limits).by(eq(left, formal(ratio) * right), theory="real")
                yield proof.total(each, (index, *limits))


def _agree(proof: Proof, left: Term, right: Term) -> bool:
    """Unfold the latest definition first, since it may be made of quantities that the other side names."""
    rules = [CONSTANT_RATE] if formula(CONSTANT_RATE) in proof.assumed else []
    order, gap = list(QUANTITIES), proof.simplify(left - right, *rules)
    while rhs(gap) != 0:
        if multiples := list(_multiples(proof, rhs(gap))):
            gap = proof.simplify(gap, *multiples)
        if not (defined := [x for x in heads(rhs(gap)) if x in QUANTITIES and _definition_of(x) is not None]):
            break
        gap = proof.simplify(gap, kernel.definition(max(defined, key=order.index)), *rules)
    with suppress(KernelError):  # fractions have no normal form
        proof.settle(kernel.arith(eq(left, right), gap, theory="real", seconds=5))
        return True
    return False


def _general_entry(expression: Term, letters: Sequence[Term]) -> tuple[Term, Mapping[Term, Term]]:
    """At the claim's own index letters, with what each of its variables and functions stands for."""
    if is_matrix(expression) and sum(side != 1 for side in expression.shape) != len(letters):
        raise KernelError("it has another shape")
    work = Computation(Entries(expression), expression)
    places = [x for x, side in zip((work.j, work.k), work.shape, strict=False) if side != 1]
    entry = tm.substitute(work.simplified(work.term, [], []), dict(zip(places, letters, strict=False)))
    return entry, work.entries.sources


def _targets(mine: Term, statement: Term) -> list[tuple[str, Sequence[Term]]]:
    """What an expression or a relation might be, in words and side by side."""
    if isinstance(mine, sp.Expr):
        return [(words, [side]) for words, side in _sides(statement)]
    theirs = _relations(statement)
    words = [f"relation {place + 1}" if len(theirs) > 1 else "the statement" for place in range(len(theirs))]
    return [(name, x.args) for name, x in zip(words, theirs, strict=True) if x.func == mine.func]


def _place(claim: Claim, statement: Term, mine: Term, names: Names) -> str:
    """Which part of `statement` the reader's expression or relation is. Raises `KernelError` if none."""
    proof = Proof(*claim.assumptions)
    letters = sorted((x for x in tm.free(statement) if RANGES.get(x) == (1, M)), key=str)
    entries = [_general_entry(x, letters) for x in ([mine] if isinstance(mine, sp.Expr) else mine.args)]
    own = [RUN, UNROUNDED, FORWARD_ONLY, BACKWARD_ONLY] if set(RUN[:2]) & tm.free(statement) else [UNROUNDED]
    candidates = []
    for run, (words, general) in product(own, _targets(mine, statement)):
        sides = [tm.substitute(x, switched(run)) for x in general]
        dictionary = _Dictionary(claim, sp.Tuple(*sides), run, names)
        pairs = [(dictionary.translated(*x), side) for x, side in zip(entries, sides, strict=True)]
        words = words if run == own[0] else f"{words} ({NAMES[run].phrase})"
        candidates.append((own.index(run), sum(x != side for x, side in pairs), words, pairs, dictionary))
    for *_, words, pairs, dictionary in sorted(candidates, key=lambda x: x[:2]):  # a failure is slow
        # In a run where α vanishes, any mistake in the terms that hold it would vanish too.
        switched_off = (x for x in dictionary.calls.values() if 0 in x.args)
        with suppress(KernelError):
            if any(_agree(proof, x, sp.S.Zero) for x in switched_off):
                continue
            if all(_agree(proof, *pair) for pair in pairs):
                return words
    raise KernelError("the kernel does not find the two equal")


def _parts(value: Formula | Iterable[Formula]) -> Iterator[Term]:
    """Expressions and single relations. Anything else is refused."""
    for each in value if isinstance(value, list | tuple) else [value]:
        found = each.statement if isinstance(each, Answer) else each
        if isinstance(found, sp.And | tm.Conj):
            yield from _parts(list(found.args))
        elif isinstance(found, bool | sp.logic.boolalg.BooleanAtom):
            yield sp.S(found)
        else:
            yield from _relations(found) or [as_expression(found)]


def _outcome(claim: Claim, parts: Sequence[Term], given: Sequence[Term], names: Names) -> str:
    if sp.true in parts or sp.false in (*parts, *given):
        raise KernelError("sympy decided the relation before the kernel saw it")
    places = [_place(claim, formula(claim.statement), x, names) for x in parts]
    assumed = tm.Conj(*(x for each in claim.assumptions for x in _relations(formula(each))))
    for condition in (x for x in given if x is not sp.true):
        try:
            _place(claim, assumed, condition, names)
        except KernelError:
            raise KernelError("the kernel does not find that condition among its assumptions") from None
    return " and ".join(dict.fromkeys(places))


@TURN
def confirm(
    claim: Claim | str,
    expression: Formula | Sequence[Formula],
    names: Names | None = None,
    *,
    given: Sequence[Term] = (),
) -> Confirmation:
    """Have the kernel compare an expression, a relation, or a list of them with a claim.

    A difference is reported, and is no error. What `prove` or `calc` returns stands for its statement, if
    it is proved. Each relation in `given` must be an assumption of the claim. A symbol means the ledger's
    quantity of the same name. `names={m: "mean of e", D: "C"}` says otherwise.
    """
    items = expression if isinstance(expression, list | tuple) else [expression]
    claim, parts, conditions = claim_named(claim), list(_parts(items)), list(_parts(given))
    if not parts or any(isinstance(x, sp.Expr) for x in conditions):
        raise KernelError("confirm needs a formula to compare, and `given` takes only relations")
    try:
        if not all(x for x in items if isinstance(x, Answer)):
            raise KernelError("your statement was not proved")
        with time_limit(120):
            confirmed, words = True, _outcome(claim, parts, conditions, names or {})
    except KernelError as error:
        confirmed, words = False, str(error)
    except TimeoutError:
        confirmed, words = False, "the comparison reached its time limit"
    text = f"**Confirmed** by the kernel: this is {words} of the claim `{claim.id}`"
    text += ", which assumes what is given here." if conditions else "."
    if not confirmed:
        text = f"**Not confirmed** as the claim `{claim.id}`: {words}. If you changed the model, expect that."
    return Confirmation(text, text.replace("**", "").replace("`", ""), confirmed)
