"""The search for small rational matrices that meet the hypotheses. Nothing here is trusted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from random import Random

import sympy as sp
from flint import fmpq, fmpq_mat

from sgdlaws.derivations.checker.matrices.instances import Instance, diagonal
from sgdlaws.derivations.checker.matrices.polynomials import Polynomial, polynomial
from sgdlaws.derivations.checker.search import Search
from sgdlaws.derivations.evaluation import NoValueError, UndefinedError
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.symbols import SymmetricMatrix
from sgdlaws.derivations.reading.matrices import LARGEST_SIZE, Condition, MatrixReading, Part

_SIMPLE = 150  # the first tries keep to small integers, since those are easiest to read
_SCALES = [fmpq(*x) for x in ((1, 1), (1, 1), (1, 2), (2, 1), (1, 4), (3, 1), (1, 10), (10, 1), (1, 100))]
Solution = tuple[Term, str, Polynomial, Term]  # a letter X, what c·X + rest must be, that rest, and c


def _solutions(condition: Condition) -> Iterator[Solution]:
    whole = polynomial(condition.matrix)
    for word, coefficient in whole.terms:
        rest = Polynomial(tuple(x for x in whole.terms if x[0] != word), whole.rows, whole.cols)
        if len(word) == 1 and not rest.matrix().has(word[0]):
            yield word[0], condition.kind, rest, coefficient


class _Draw:
    """One try. Most hypotheses are met by solving them for a letter, since few guesses would meet them."""

    def __init__(self, random: Random, number: int, solutions: list[list[Solution]]) -> None:
        self._random, self._is_simple = random, number < _SIMPLE
        self._is_diagonal = random.random() < 0.25  # so that they commute
        self._largest = random.choice((1, 1, 2) if self._is_simple else (1, 2, 3, 9))
        self._solutions: dict[Term, list[Solution]] = {}
        for each in solutions:
            if each and (each[0][1] == "zero" or len(each[0][2].terms) == 0 or random.random() < 0.8):
                self._solutions.setdefault((x := random.choice(each))[0], []).append(x)
        self._size = 1 + number // 10 if number < 20 else random.choice((2, 2, 2, 2, 3, 3, 1, 4))
        # What fails only in many dimensions, as a rule, fails at I.
        if not self._is_simple and number % 10 == 0:
            self._size, self._is_diagonal = 5 + (number - _SIMPLE) // 20 % (LARGEST_SIZE - 4), True
            self._is_simple, self._largest = number % 20 == 0, 1

    def number(self, symbol: Term, *, is_size: bool) -> Term:
        random = self._random
        if is_size:
            return sp.S(self._size if random.random() < 0.7 else random.randint(1, 3))
        sign = random.choice((1, 1, 1, 1, 1, -1, 0))
        if tm.is_integer(symbol):
            return sp.S(sign * random.randint(1, 3 * self._largest))
        above, below = (
            random.randint(1, 2 * self._largest),
            random.choice((1, 1, 2, 4, 10)[: 2 + self._largest]),
        )
        return sp.Rational(sign * above, below)

    def _integers(self, rows: int, cols: int) -> fmpq_mat:
        low = self._random.choice((0, -self._largest, -self._largest))
        draw = [self._random.randint(low, self._largest) for _ in range(rows * cols)]
        return fmpq_mat(rows, cols, draw)

    def _reflection(self, size: int) -> fmpq_mat:
        normal = self._integers(size, 1)
        length = (normal.transpose() * normal)[0, 0] or 1
        return diagonal([1] * size) - normal * normal.transpose() * 2 / length

    def _scaled(self, matrix: fmpq_mat) -> fmpq_mat:
        return matrix if self._is_simple else matrix * self._random.choice(_SCALES)

    def _semidefinite(self, size: int, kind: str) -> fmpq_mat:
        random, one, chance = self._random, diagonal([1] * size), self._random.random()
        if self._is_diagonal:
            matrix = (
                one if chance < 0.3 else diagonal([random.randint(0, self._largest) for _ in range(size)])
            )
        elif chance < 0.1 and not self._is_simple:  # a projection
            matrix = (one + self._reflection(size) * random.choice((1, -1))) / 2
        else:
            factor = self._integers(size, random.randint(1, size))
            matrix = factor * factor.transpose()
        if kind == "definite" and matrix.det() == 0:
            matrix += one / (1 if self._is_simple else random.choice((1, 10, 100)))
        return self._scaled(matrix)

    def _any(self, letter: Term, rows: int, cols: int) -> fmpq_mat:
        is_symmetric, chance = isinstance(letter, SymmetricMatrix), self._random.random()
        if rows == cols and self._is_diagonal:
            return self._scaled(diagonal(self._integers(rows, 1).entries()))
        if chance < 0.2 and not self._is_simple and rows >= cols:  # with orthonormal columns
            turn = self._reflection(rows) * (1 if is_symmetric else self._reflection(rows))
            return fmpq_mat([row[:cols] for row in turn.tolist()])
        if rows == cols and chance < 0.4:
            return self._semidefinite(rows, "semidefinite")
        matrix = self._integers(rows, cols)
        if is_symmetric:
            matrix = fmpq_mat([[matrix[min(j, k), max(j, k)] for k in range(cols)] for j in range(rows)])
        return self._scaled(matrix)

    def matrix(self, at: Instance, letter: Term) -> fmpq_mat:
        rows, cols = at.shape(letter)
        if solutions := self._solutions.pop(letter, None):
            equations = [x for x in solutions if x[1] == "zero"]
            _, kind, rest, coefficient = self._random.choice(equations or solutions)
            whole = fmpq_mat(rows, cols) if equations else self._semidefinite(rows, kind)
            scale, others = at.number(coefficient), at.matrix(rest.matrix())
            if letter in at.matrices:  # it was needed for the rest, and has been guessed
                return at.matrices[letter]
            value = (whole - others) / (scale or 1)
            if scale and (not isinstance(letter, SymmetricMatrix) or value == value.transpose()):
                return value
        return self._any(letter, rows, cols)


class Examples:
    """A seeded search among the instances that meet `given`."""

    def __init__(self, reading: MatrixReading, given: Sequence[Part]) -> None:
        self._reading, self._given = reading, given
        self._solutions = [list(_solutions(x)) for x in given if isinstance(x, Condition)]
        formulas = [x for x in given if not isinstance(x, Condition)]
        self._plain = [x for x in formulas if not tm.free(x) & reading.meanings.keys()]
        self._equations = [x.args[::way] for x in formulas if isinstance(x, sp.Eq) for way in (1, -1)]
        self._sizes = {reading.symbol(x) for x in reading.sizes}
        self._symbols = [x for x in reading.written if isinstance(x, sp.Symbol)]

    @cached_property
    def _known(self) -> dict[Term, Term]:
        """Numbers that meet the hypotheses with no matrix in them."""
        found = Search(self._plain).find()
        return {x: sp.S(value) for x, value in found.reader.point.items()} if found else {}

    def _numbers(self, draw: _Draw, random: Random) -> dict[Term, Term]:
        """Each is drawn again while a hypothesis on numbers fails."""
        numbers = {x: draw.number(x, is_size=x in self._sizes) for x in self._symbols}
        for _ in range(8):
            at = Instance(self._reading, numbers, draw.matrix)
            failing = (x for x in self._plain if not isinstance(x, sp.Eq) and not at.truth(x))
            if (failed := next(failing, None)) is None:
                return numbers
            numbers |= {x: draw.number(x, is_size=x in self._sizes) for x in numbers if x in tm.free(failed)}
        return numbers | self._known

    def _drawn(self, number: int) -> Instance:
        draw = _Draw(random := Random(number), number, self._solutions)
        numbers = self._numbers(draw, random)
        if any(isinstance(x, sp.Eq) for x in self._plain) and number % 5 == 4:
            numbers |= self._known
        at = Instance(self._reading, numbers, draw.matrix)
        for symbol, value in self._equations:
            if symbol in numbers and not tm.is_integer(symbol):
                with suppress(NoValueError, UndefinedError):
                    solved = at.number(value)
                    numbers[symbol] = sp.Rational(int(solved.p), int(solved.q))
                    chosen = {x: y for x, y in at.matrices.items() if x in self._reading.letters}
                    at = Instance(self._reading, numbers, draw.matrix)
                    at.matrices |= chosen
        return at

    def meets_all(self, at: Instance) -> bool:
        return all(map(at.truth, chain(self._plain, self._given)))

    def find(self, wanted: Callable[[Instance], bool], tries: range) -> Instance | None:
        """An instance that meets all that is given and is `wanted`, or None, which shows nothing."""
        for number in tries:
            check_time()
            at = self._drawn(number)
            if all(at.numbers[x] <= LARGEST_SIZE for x in self._sizes) and self.meets_all(at) and wanted(at):
                return at
        return None
