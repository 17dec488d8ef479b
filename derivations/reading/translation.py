"""The translation of one reader's terms, with the record of what their names became."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import singledispatch

import sympy as sp
from sympy.core.relational import Relational

from sgdlaws.derivations.kernel import formal, formula, obligations
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import KernelError, Term
from sgdlaws.derivations.reading.assumptions import Facts, facts_of, sort_of

_AS_THEY_ARE = (tm.Operation, tm.Mean, tm.Conj, tm.Disj, sp.Add, sp.Mul, Relational)
_KERNEL_SORTS = [sp.Symbol("x", real=True).assumptions0, sp.Symbol("n", integer=True).assumptions0]


@singledispatch
def translate(node: Term, reading: Reading) -> Term:
    """The kernel's term or formula for `node`. A rule reads the parts with `reading.term` or `.formula`."""
    if isinstance(node, _AS_THEY_ARE):
        part = reading.formula if isinstance(node, tm.Conj | tm.Disj) else reading.term
        return tm.rebuild(node, map(part, node.args))
    if node.is_Rational:
        return node
    raise KernelError(f"{type(node).__name__} is not a number that the checker knows: {node}")


def is_undeclared(symbol: Term) -> bool:
    return bool(symbol.assumptions0 == {"commutative": True})


class Reading:
    """Symbols in `indices` are integers, and count from 0 if nothing is declared of them."""

    def __init__(self, indices: Collection[Term] = ()) -> None:
        self.written: dict[Term, Term] = {}  # the reader's symbol, array or function for each of the kernel's
        self.calls: dict[Term, tuple[Facts, list[Term]]] = {}  # of each array and function
        self.hypotheses: dict[Term, Term] = {}  # that rules have added, each with the form to show
        self.notes: dict[str, None] = {}  # for the reader, in order
        self.cancelled: list[Term] = []  # what keeps defined the parts that have cancelled, as in 1/x - 1/x
        self.has_draws = False  # whether a rule has worked out the mean of something random
        self._parts: list[Term] = []  # of the node that is being read
        self._indices = indices
        self._owners: dict[tuple[bool, str], Term] = {}
        self._symbols: dict[Term, Term] = {}
        self._bound: dict[Term, Term] = {}

    def term(self, node: object) -> Term:
        outer, self._parts = self._parts, []
        result = formal(self._translated(node))
        if type(node) in (sp.Add, sp.Mul, sp.Pow) and (needs := set().union(*map(obligations, self._parts))):
            self.cancelled += sorted(needs - obligations(result), key=tm.ORDER)
        self._parts = [*outer, result]
        return result

    @contextmanager
    def scope(self, close: Callable[[Term], Term]) -> Iterator[None]:
        """What cancels within need be defined only as `close` says: in a range, or under a premise."""
        count = len(self.cancelled)
        yield
        self.cancelled[count:] = [close(need) for need in self.cancelled[count:]]

    def formula(self, node: object) -> Term:
        return formula(self._translated(node))

    def _translated(self, node: object) -> object:
        if isinstance(node, bool | sp.logic.boolalg.BooleanAtom) or not isinstance(node, sp.Basic | float):
            return node  # for the kernel to admit or refuse
        return translate(sp.S(node), self)

    def note(self, text: str) -> None:
        self.notes[text] = None

    def assume(self, hypothesis: Term, shown: Term) -> None:
        """Add a formula of the kernel to what is given. It must follow from what the reader declared."""
        self.hypotheses.setdefault(formula(hypothesis), shown)

    def own(self, thing: Term) -> None:
        """A reader cannot tell apart two things that have one name, and nor could the kernel."""
        is_symbol = isinstance(thing, sp.Symbol)
        if (
            not isinstance(thing, sp.Dummy)
            and self._owners.setdefault((is_symbol, thing.name), thing) != thing
        ):
            kind = "symbols" if is_symbol else "functions"
            raise KernelError(f"two different {kind} are both named {thing.name}")

    def facts(self, symbol: Term) -> Facts:
        """What is known of a free or quantified symbol."""
        declared = symbol.assumptions0
        if symbol in self._indices and declared not in _KERNEL_SORTS:
            declared = {"integer": True, **({"nonnegative": True} if is_undeclared(symbol) else declared)}
        return facts_of(symbol, declared)

    def symbol(self, symbol: Term) -> Term:
        if symbol in self._bound:
            return self._bound[symbol]
        if symbol not in self._symbols:
            self._symbols[symbol] = self._renamed(symbol, sort_of(self.facts(symbol)))
            self.written[self._symbols[symbol]] = symbol
        return self._symbols[symbol]

    def _renamed(self, symbol: Term, sort: Facts) -> Term:
        self.own(symbol)
        plain = type(symbol)(symbol.name, **sort)
        return symbol if plain.assumptions0 == symbol.assumptions0 else plain

    @contextmanager
    def index(self, symbol: Term, first: Term, last: Term) -> Iterator[Term]:
        """The kernel's index for a sum or a product, within which `symbol` means it. Read the limits outside.

        The limits alone give its range. But sympy has simplified the terms by the index's declared sign.
        """
        if not isinstance(symbol, sp.Symbol):
            raise KernelError(f"{symbol} is not a variable, so it cannot be an index")
        facts = facts_of(symbol, {"integer": True, **symbol.assumptions0})
        sign, edge = (1, first) if facts.get("nonnegative") else (-1, last)
        if facts.get("nonnegative") or facts.get("nonpositive"):
            if (sign * edge).is_nonpositive and not edge.is_zero:
                raise KernelError(
                    f"the index {symbol} reaches {edge}, against its declared sign, by which sympy may have "
                    "simplified the terms. Declare it with integer=True alone"
                )
            within = (sign * edge).is_positive if facts.get("nonzero") else (sign * edge).is_nonnegative
        else:
            within = not facts.get("nonzero")
        if not within or "even" in facts:
            self.note(f"{symbol} takes every value within its limits, whatever sympy assumed of it")
        outer, index, count = self._bound, self._renamed(symbol, {"integer": True}), len(self.cancelled)
        self._bound = {**outer, symbol: index}
        try:
            yield index
        finally:
            self._bound = outer
        if needs := self.cancelled[count:]:
            ends = [
                (self.term(x), sign)
                for x, sign in ((first, sp.Ge), (last, sp.Le))
                if not x.has(sp.oo, -sp.oo)
            ]
            inside = tm.Conj(*(tm.relation(sign, index, end) for end, sign in ends))
            self.cancelled[count:] = [tm.ForAll(index, tm.Imp(inside, need)) for need in needs]

    def call(self, thing: Term, function: Term, facts: Facts, arguments: tuple[Term, ...]) -> Term:
        """An entry of the reader's array or function `thing`, which is the kernel's `function`."""
        self.own(thing)
        self.written[function] = thing
        entry = function(*map(self.term, arguments))
        self.calls.setdefault(function, (facts, []))[1].append(entry)
        return entry

    def entry(self, function: Term, arguments: tuple[Term, ...]) -> Term:
        """The reverse of `call`."""
        thing: Term = self.written.get(function, function)
        return thing[arguments] if isinstance(thing, sp.IndexedBase) else thing(*arguments)
