"""The tactic for matrices: arithmetic on the traces, with the few inequalities between them that it needs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, partial

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import instances
from sgdlaws.derivations.checker.library import Fact
from sgdlaws.derivations.checker.matrices.candidates import Candidates
from sgdlaws.derivations.checker.matrices.polynomials import Polynomial, polynomial
from sgdlaws.derivations.checker.matrices.traces import Traces
from sgdlaws.derivations.checker.selection import Family, Selection
from sgdlaws.derivations.kernel import KernelError, Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.matrices import Assumptions
from sgdlaws.derivations.tactics import Proof, eq
from sgdlaws.derivations.tactics.context import cut

_ROUNDS = 2


class Prover:
    def __init__(self, assumptions: Assumptions) -> None:
        self._assumptions, self._reading = assumptions, assumptions.reading
        self._traces, self._plain = Traces(assumptions), Proof(*assumptions.formulas)
        self._value = cache(self._value_of)
        self._sides: dict[Term, Theorem | None] = {}

    def _names(self, *terms: Term) -> list[Term]:
        """The variables for traces and entries in `terms`, and in the definitions of those."""
        names, wanted = [], frozenset().union(*map(tm.free, terms))
        for name, definition in reversed(self._reading.definitions.items()):
            if name in wanted:
                names.append(name)
                wanted |= tm.free(definition)
        return names

    def _matrix(self, name: Term) -> Polynomial | None:
        return polynomial(x.arg) if isinstance(x := self._reading.meanings[name], sp.Trace) else None

    def _expanded(self, term: Term) -> Term:
        names = tm.free(term) & self._reading.definitions.keys()
        return sp.expand(tm.substitute(term, {x: self._value(x) for x in names}))

    def _value_of(self, name: Term) -> Term:
        return name if (matrix := self._matrix(name)) is None else self._expanded(self._traces.of(matrix))

    def _equation(self, name: Term) -> Fact:
        definition = kernel.assume(self._reading.definitions[name])
        if (matrix := self._matrix(name)) is None:
            return Fact(definition.conclusion, lambda: definition)
        statement = formula(eq(name, self._traces.of(matrix)))
        links = partial(self._traces.links, self._traces.literal(matrix))
        return Fact(statement, lambda: kernel.arith(statement, definition, *links()))

    def _sums(self, names: Sequence[Term]) -> Iterator[Polynomial]:
        for name in names:
            for part in sp.preorder_traversal(self._reading.meanings[name]):
                if isinstance(part, sp.MatAdd):
                    yield polynomial(part)

    def _side_condition(self, condition: Term) -> Theorem | None:
        if condition not in self._sides:
            self._sides[condition] = None  # so that no search goes round in a circle
            with suppress(KernelError):
                self._sides[condition] = self._plain.obvious(condition)
            if self._sides[condition] is None and condition.is_Relational:
                with suppress(KernelError):
                    self._sides[condition] = self.prove(condition)
        return self._sides[condition]

    def _selected(self, goal: Term) -> Theorem:
        formulas = self._assumptions.formulas
        names = self._names(goal, *formulas, *self._assumptions.zeros.values())
        present = instances.atoms_of(goal, *formulas)
        scalar = instances.equations(present)
        atoms = list(dict.fromkeys([*present, *instances.atoms_of(*(x.statement for x in scalar))]))
        gaps = [self._expanded(x.args[1] - x.args[0]) for x in instances.relations(goal)]
        candidates = Candidates(self._traces, [*gaps, *map(self._value, names)], list(self._sums(names)))
        families: list[Family] = [partial(instances.signs, atoms), *[candidates.facts] * _ROUNDS]
        selection = Selection(
            goal, list(map(kernel.assume, formulas)), lambda x: bool(self._side_condition(x))
        )
        equations = [*map(self._equation, names), *scalar]
        return selection.prove(equations, [*families, *instances.inequalities(atoms, present)])

    def prove(self, goal: Term) -> Theorem:
        """Raises `KernelError` if no proof is found."""
        if isinstance(goal, tm.Conj):
            return kernel.arith(goal, *map(self.prove, goal.args))
        return self.settled(self._traces.closed(self._selected(goal)))

    def settled(self, theorem: Theorem) -> Theorem:
        """With each side condition proved away."""
        for condition in sorted(theorem.hypotheses.difference(self._assumptions.everything), key=tm.ORDER):
            if (proof := self._side_condition(condition)) is None:
                raise KernelError("nothing shows that", condition)
            theorem = cut(theorem, proof)
        return theorem
