"""The status of a statement about matrices. `proved` trusts how this file judges the tactic's theorems."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from numbers import Rational
from typing import Any, NamedTuple

import sympy as sp
from flint import fmpq, fmpq_mat

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.answers import Answer, Values
from sgdlaws.derivations.checker.attempts import proved, refuted, within
from sgdlaws.derivations.checker.matrices.examples import Examples
from sgdlaws.derivations.checker.matrices.instances import Instance, explicit
from sgdlaws.derivations.checker.matrices.proving import Prover
from sgdlaws.derivations.checker.printing import plain
from sgdlaws.derivations.checker.soundness import mismatch
from sgdlaws.derivations.checker.vacuity import cases
from sgdlaws.derivations.kernel import KernelError, Theorem, formula, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.symbols import OrthogonalMatrix, SymmetricMatrix
from sgdlaws.derivations.reading.assumptions import conditions
from sgdlaws.derivations.reading.decided import refuse_decided, to_assume
from sgdlaws.derivations.reading.indices import free_symbols
from sgdlaws.derivations.reading.matrices import Assumptions, Condition, MatrixReading, Part
from sgdlaws.derivations.reading.quadratic_forms import in_traces
from sgdlaws.derivations.reading.statements import conjuncts
from sgdlaws.derivations.reading.text import parse

_QUICK, _THOROUGH = range(300), range(300, 4000)


class Goal(NamedTuple):
    written: Term
    parts: list[Part]
    duties: list[Term]
    inverses: list[Term]


def _written_out(value: Term) -> object:
    if value.is_Matrix and value.rows > 2 and value.is_square and value.is_diagonal():
        return f"diag{tuple(value.diagonal())}"
    return value.tolist() if value.is_Matrix else value


def _listed(point: Mapping[Term, Term]) -> str:
    return ", ".join(f"{name} = {_written_out(value)}" for name, value in point.items())


class MatrixQuestion:
    """Statements under the same hypotheses. Each is known by its place among the `statements`."""

    def __init__(self, statements: Sequence[Term], given: Sequence[Term], witness: Any = None) -> None:
        tm.require_evaluation()
        given = list(conjuncts(*to_assume(given)))
        for each in (*statements, *given):
            refuse_decided(each)
            if not isinstance(each, sp.Basic):
                raise KernelError(f"expected a sympy statement, got {type(each).__name__}")
        self.reading = reading = MatrixReading(statements, given)
        self._written = [*self._declared(*statements, *given), *given]
        self.given = [x for each in self._written for x in reading.parts(each, assumed=True)]
        self._invertible = dict.fromkeys(reading.inverses)
        if self._invertible:
            reading.note("a hypothesis with an inverse in it says that the inverse exists")
        self.goals = list(map(self._goal, statements))
        self._assumptions, self._offered = Assumptions(reading), witness
        for part in self.given:
            self._assumptions.add(part)
        self._examples = Examples(reading, self.given)

    def _declared(self, *written: Term) -> list[Term]:
        """The hypotheses that the declarations of symbols and matrices stand for."""
        symbols, found = free_symbols(*written), []
        for symbol in symbols:
            is_size = symbol in self.reading.sizes
            signs = conditions(symbol, self.reading.facts(symbol))
            found += [x for x in signs if not (is_size and isinstance(x, sp.Ge))]
            found += [tm.relation(sp.Ge, symbol, 1)] * is_size
        for matrix in sorted({x for each in written for x in each.atoms(sp.MatrixSymbol)}, key=str):
            if matrix.name in {x.name for x in symbols if x != matrix.args[0]}:
                raise KernelError(f"a number and a matrix are both named {matrix.name}")
            kinds = {SymmetricMatrix: sp.Q.symmetric, OrthogonalMatrix: sp.Q.orthogonal}
            found += [kinds[type(matrix)](matrix)] if type(matrix) in kinds else []
        return found

    def _goal(self, written: Term) -> Goal:
        reading = self.reading
        reading.duties, reading.inverses, reading.cancelled = [], [], []
        parts = [x for each in conjuncts(written) for x in reading.parts(each, assumed=False)]
        duties = dict.fromkeys(map(formula, [*reading.duties, *reading.cancelled]))
        return Goal(in_traces(written), parts, list(duties), list(dict.fromkeys(reading.inverses)))

    def as_read(self) -> dict[str, Any]:
        """The fields of an `Answer` that say how the input was understood."""
        whole = sorted((x for ours, x in self.reading.written.items() if tm.is_integer(ours)), key=str)
        given = tuple(map(in_traces, self._written))
        return {"given": given, "integers": tuple(whole), "notes": tuple(self.reading.notes)}

    def _values(self, at: Instance) -> dict[Term, Term]:
        numbers = {x: at.numbers[ours] for ours, x in self.reading.written.items() if ours in at.numbers}
        matrices = {x: explicit(at.matrix(ours)) for ours, x in self.reading.letters.items()}
        return Values({x: part[x] for part in (numbers, matrices) for x in sorted(part, key=str)})

    def _shown(self, term: Term) -> str:
        names = self.reading.written | self.reading.shown
        return plain(tm.substitute(term, {x: names[x] for x in tm.free(term) if x in names}))

    def _from_witness(self, point: Mapping[Term, Any]) -> Instance:
        def exact(name: Term, value: object) -> fmpq:
            if not isinstance(value, Rational):
                raise KernelError(f"the witness must give {name} an exact rational value")
            return fmpq(int(value.numerator), int(value.denominator))

        def choose(at: Instance, letter: Term) -> fmpq_mat:
            value = point.get(name := self.reading.letters[letter])
            if not isinstance(value, sp.MatrixBase) or value.shape != at.shape(letter):
                raise KernelError(f"the witness must give {name} a Matrix of shape {at.shape(letter)}")
            return fmpq_mat(int(value.rows), int(value.cols), [exact(name, x) for x in value])

        numbers = {ours: sp.Rational(str(exact(x, point.get(x)))) for ours, x in self.reading.written.items()}
        at = Instance(self.reading, numbers, choose)
        whole = all(x.is_Integer for ours, x in numbers.items() if tm.is_integer(ours))
        if not whole or not self._examples.meets_all(at):
            raise KernelError("the witness is not known to meet all that is given")
        return at

    @cached_property
    def witness(self) -> Instance:
        if self._offered:
            return self._from_witness(self._offered)
        if found := self._examples.find(bool, range(_THOROUGH.stop)):
            return found
        raise KernelError(
            "no witness: no rational matrices were found that meet all that is given, which may be "
            "contradictory. If you know some, pass them as witness={n: ..., A: Matrix(...)}"
        )

    def _find(self, wanted: Callable[[Instance], bool], tries: range) -> Instance | None:
        return self.witness if wanted(self.witness) else self._examples.find(wanted, tries)

    def _conclusion(self, parts: Sequence[Part]) -> Term:
        found = list(map(self.reading.conclusion, parts))
        return found[0] if len(found) == 1 else tm.Conj(*found)

    def theorem(self, parts: Sequence[Part], lemmas: Sequence[Theorem] = ()) -> Theorem | None:
        """A proof from what is given, or by transitivity from the `lemmas` if there are any."""
        goal = self._conclusion(parts)
        with suppress(KernelError):
            if lemmas:
                definitions = map(kernel.assume, self.reading.definitions.values())
                found = Prover(self._assumptions).settled(kernel.arith(goal, *lemmas, *definitions))
            else:
                found = Prover(self._assumptions).prove(goal)
            return None if mismatch(found, goal, self._assumptions.everything) else found
        return None

    def _invert(self, letter: Term) -> bool:
        """Whether the inverse is known to exist. If so, its laws are assumed from here on."""
        matrix = self.reading.meanings[letter].arg
        definite = Condition("definite", matrix)
        if not self._invertible.get(letter):
            is_definite = definite in self.given or (
                not self._find(lambda at: not at.truth(definite), _QUICK) and self.theorem([definite])
            )
            orthogonal = self.reading.parts(sp.Q.orthogonal(self.reading.shown[letter].arg), assumed=True)
            if not (is_definite or letter in self._invertible or set(orthogonal) <= set(self.given)):
                return False
            self._invertible[letter] = True
            for law in self.reading.inverse_laws(letter) + [Condition("definite", letter)] * bool(
                is_definite
            ):
                self._assumptions.add(law)
        return True

    def _refuse_undefined(self, is_undefined: Callable[[Instance], bool], needs: str, tries: range) -> None:
        if at := self._find(is_undefined, tries):
            where = _listed(self._values(at))
            raise KernelError(
                f"the statement is undefined at {where}: it needs {needs}. Rule that out in `given`"
            )

    def _open_duty(self, goal: Goal) -> str:
        """A condition for the statement to be defined that is not proved. Raises if one is false."""
        for letter in dict.fromkeys([*self._invertible, *goal.inverses]):
            if not self._invert(letter):
                exists = Condition("zero", sp.MatMul(sp.S.Zero, letter))
                needs = plain(sp.Q.invertible(self.reading.shown[letter].arg))
                self._refuse_undefined(partial(lambda x, at: not at.truth(x), exists), needs, _QUICK)
                return needs
        for duty in goal.duties:
            fails = partial(self._fails, [duty])
            self._refuse_undefined(fails, self._shown(duty), range(30))
            if not self.theorem([duty]):
                self._refuse_undefined(fails, self._shown(duty), range(_THOROUGH.stop))
                return self._shown(duty)
        return ""

    @staticmethod
    def _fails(parts: Sequence[Part], at: Instance) -> bool:
        truths = list(map(at.truth, parts))
        return False in truths and None not in truths

    def _vacuity(self, goal: Goal) -> str:
        for part in goal.parts:
            for premises, is_needed in () if isinstance(part, Condition) else cases(part):
                denial = [tm.Imp(tm.Conj(*premises), tm.FALSE)]
                if is_needed and not self._find(partial(self._fails, denial), range(_THOROUGH.stop)):
                    return f"it may be vacuous: no point was found at which {self._shown(tm.Conj(*premises))}"
        return ""

    def _settle(self, goal: Goal) -> Theorem | Instance | str:
        fails, duty = partial(self._fails, goal.parts), self._open_duty(goal)
        if at := self._find(fails, _QUICK):
            return at
        reason = f"it is defined only if {duty}" if duty else (
            "no proof by sums of squares and Cauchy-Schwarz was found, and no counterexample among small "
            "matrices. Try it in steps, with calc"
        )  # fmt: skip
        try:
            with time_limit(0.7 * check_time()):
                if not duty and (theorem := self.theorem(goal.parts)):
                    return self._vacuity(goal) or theorem
        except TimeoutError:
            reason = "the tactics reached their time limit, and no counterexample was found"
        with suppress(TimeoutError):
            return self._find(fails, _THOROUGH) or reason
        return reason

    def answer(self, place: int, seconds: float) -> Answer:
        goal, example = self.goals[place], None

        def settle() -> Theorem | Instance | str:
            nonlocal example
            example = self._values(self.witness)
            return self._settle(goal)

        found = within(seconds, settle)
        as_read = Answer("undecided", goal.written, "", witness=example, **self.as_read())
        if isinstance(found, Theorem):
            return proved(as_read, found)
        if isinstance(found, Instance):
            point = self._values(found)
            return refuted(as_read, point, _listed(point))
        return replace(as_read, reason=found)


def prove_matrices(statement: Term, given: Sequence[Term], seconds: float, witness: Any) -> Answer:
    """The premise of an implication is one more hypothesis, which a witness must meet."""
    parsed = parse([statement], list(given))
    (statement,), given = parsed.statements, list(parsed.given)
    while isinstance(statement, sp.Implies | tm.Imp) and statement.args[1] != tm.FALSE:
        premise, statement = statement.args
        given.append(premise)
    read = within(seconds, lambda: (MatrixQuestion([statement], given, witness), check_time()))
    if isinstance(read, str):
        return Answer("undecided", statement, read)
    question, left = read
    with time_limit(left):
        return question.answer(0, seconds)
